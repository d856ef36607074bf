"""Measures quantised products, cumsum and topk beside PyTorch and the copy's bandwidth, on a GPU.

It prints each row with its target, and exits with 1 if one is missed. An argument picks rows by a
regular expression.
"""

import re
import sys
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from pathlib import Path
from typing import Any, NamedTuple

import torch
from graph_timing import (
    CYCLED_BYTES,
    Row,
    Tensors,
    Works,
    medians,
    normal,
    report,
    seconds_per_byte,
)

import ocblas

MANUAL = (Path(__file__).parents[1] / "docs/quantization.md").read_text()
TEXTS = dict(re.findall(r"^\| ([^|]+) \|[^|]+\| `([^|]*y = x @ w[.T]*)` \|$", MANUAL, re.MULTILINE))


def random_bytes(*shape: int, dtype: Any = torch.uint8) -> Any:
    size = (*shape[:-1], shape[-1] * dtype.itemsize)
    return torch.randint(256, size, device="cuda", dtype=torch.uint8).view(dtype)


def grouped(k: int, n: int, packed: tuple[int, int]) -> Tensors:
    return {
        "qweight": random_bytes(*packed, dtype=torch.int32),
        "qzeros": random_bytes(k // 128, n // 8, dtype=torch.int32),
        "scales": normal(k // 128, n) / 64,
    }


def shuffled(k: int, n: int) -> Tensors:
    return grouped(k, n, (k // 8, n)) | {"g_idx": (torch.randperm(k, device="cuda") // 128).int()}


def blocks(k: int, n: int, size: int) -> Tensors:
    scales = (normal(n, k // 32, 1) / 64).view(torch.uint8)
    return {"blocks": torch.cat([scales, random_bytes(n, k // 32, size - 2)], -1).reshape(n, -1)}


def scaled(k: int, n: int, dtype: Any) -> Tensors:
    return {"q": (normal(n, k) * 30).to(dtype), "scales": normal(n, 1) / 64}


class Format(NamedTuple):
    name: str
    text: str
    make: Callable[[int, int], Tensors]
    # These are for the small layer and the large one.
    targets: tuple[float, float]
    rows_dtype: Any = torch.float16


FORMATS = [
    Format("GPTQ", "GPTQ", lambda k, n: grouped(k, n, (k // 8, n)), (0.6, 0.75)),
    Format("GPTQ shuffled", "GPTQ with `g_idx`", shuffled, (0.45, 0.45)),
    Format("AWQ", "AWQ", lambda k, n: grouped(k, n, (k, n // 8)), (0.6, 0.75)),
    Format("Q4_0", "GGUF Q4_0", partial(blocks, size=18), (0.6, 0.75)),
    Format("Q8_0", "GGUF Q8_0", partial(blocks, size=34), (0.8, 0.9)),
    Format("int8", "int8 or FP8", partial(scaled, dtype=torch.int8), (0.8, 0.9)),
    Format("e4m3", "int8 or FP8", partial(scaled, dtype=torch.float8_e4m3fn), (0.8, 0.9)),
    Format(
        "f32 by bf16",
        "bf16 weights for f32 rows",
        lambda k, n: {"w": normal(n, k, dtype=torch.bfloat16)},
        (0.85, 0.85),
        torch.float32,
    ),
]


def layers(form: Format, rows: int, k: int, n: int) -> tuple[Works, int]:
    """Returns a call for each set of weights, and the bytes of one set."""
    first = form.make(k, n)
    size = sum(tensor.nbytes for tensor in first.values())
    expr = ocblas.Expr(TEXTS[form.text])
    x, y = normal(rows, k, dtype=form.rows_dtype), normal(rows, n, dtype=form.rows_dtype)
    sets = [{name: t.clone() for name, t in first.items()} for _ in range(CYCLED_BYTES // size + 2)]
    return [partial(expr, x=x, y=y, **weights) for weights in sets], size


def beside_copy(form: Format, rows: int, k: int, n: int) -> list[float]:
    works, size = layers(form, rows, k, n)
    return [*medians(works * 2), size * seconds_per_byte()]


def beside_plain(form: Format, rows: int, k: int, n: int) -> list[float]:
    x, w, y = (normal(*shape, dtype=torch.bfloat16) for shape in ((rows, k), (n, k), (rows, n)))
    return medians(layers(form, rows, k, n)[0][:4], [partial(ocblas.matmul, x, w.T, out=y)] * 4)


def weights() -> Iterator[Row]:
    for form in FORMATS:
        for (k, n), target in zip([(4096, 14336), (8192, 28672)], form.targets, strict=True):
            for rows in (1, 8, 16):
                measure = partial(beside_copy, form, rows, k, n)
                yield Row(f"{form.name} {rows}x{k}x{n}", "the copy", target, measure)
        if form.rows_dtype == torch.float16:
            measure = partial(beside_plain, form, 4096, 4096, 14336)
            yield Row(f"{form.name} 4096x4096x14336", "our bf16", 0.85, measure)


def of_bytes(side: int, dtype: Any) -> list[float]:
    sets = [[(normal(side, side) * 30).to(dtype) for _ in "ab"] for _ in range(4)]
    if dtype == torch.int8:
        return medians(
            [partial(ocblas.matmul, a, b.T) for a, b in sets],
            [partial(torch._int_mm, a, b.T) for a, b in sets],
        )
    s, t = torch.rand(side, 1, device="cuda"), torch.rand(1, side, device="cuda")
    expr = ocblas.Expr("bf16((a @ b.T) * s * t)")
    return medians(
        [partial(expr, a=a, b=b, s=s, t=t) for a, b in sets],
        [partial(torch._scaled_mm, a, b.T, s, t, out_dtype=torch.bfloat16) for a, b in sets],
    )


def running_sums(shape: tuple[int, ...]) -> list[float]:
    x, y = normal(*shape, dtype=torch.float32), torch.empty(shape, device="cuda")
    return [*medians([partial(ocblas.cumsum, x, -1, out=y)] * 2), 2 * x.nbytes * seconds_per_byte()]


def largest(rows: int) -> list[float]:
    sets = [normal(rows, 128256, dtype=torch.float32) for _ in range(8)]
    expr = ocblas.Expr("v = topk(x, 50); i = argtopk(x, 50)", returns=["v", "i"])
    return medians([partial(expr, x=x) for x in sets], [partial(torch.topk, x, 50) for x in sets])


def others() -> Iterator[Row]:
    kinds = [("FP8", torch.float8_e4m3fn, "_scaled_mm", 0.95), ("int8", torch.int8, "_int_mm", 1.2)]
    for (name, dtype, peer, target), side in product(kinds, (4096, 8192)):
        yield Row(f"{name} product {side}^3", peer, target, partial(of_bytes, side, dtype))
    for shape in [(1 << 28,), (1 << 11, 128256), (1 << 16, 4096), (1 << 21, 128)]:
        yield Row(f"cumsum {shape}", "the copy", 0.8, partial(running_sums, shape))
    for rows in (1, 64):
        yield Row(f"topk 50 of {rows}x128256", "torch.topk", 2, partial(largest, rows))


if __name__ == "__main__":
    sys.exit(report([*weights(), *others()]))
