"""Measures attention in bf16 beside cuDNN, FlexAttention and the copy's bandwidth, on a GPU.

It prints each row with its target, and exits with 1 if one is missed. An argument picks rows by a
regular expression. FlexAttention's time to be ready counts only with empty caches, so give
TORCHINDUCTOR_CACHE_DIR and TRITON_CACHE_DIR new folders, and set CUDA_CACHE_DISABLE=1.
"""

import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from itertools import product
from typing import Any, NamedTuple

import torch
from graph_timing import CYCLED_BYTES, Row, Tensors, medians, normal, report, seconds_per_byte
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.attention.flex_attention import create_block_mask, flex_attention
from torch.nn.functional import scaled_dot_product_attention

import ocblas

HEADS = 32
TOKENS = 16384
POSITIONS = "j = arange(k.shape[-2]); i = j[:, None]; "
PLAIN = "o = softmax(q @ k.T * scale) @ v"
CAUSAL = POSITIONS + "o = softmax(where(j <= i, q @ k.T * scale, -inf)) @ v"
DECODING = "o = softmax(where(arange(k.shape[-2]) < used, q @ k.T * scale, -inf)) @ v"
PAGES = """k = transpose(reshape(keys[table], q.shape[0], -1, 8, 128), 1, 2)[:, :, None]
v = transpose(reshape(values[table], q.shape[0], -1, 8, 128), 1, 2)[:, :, None]; """


def bf16(*shape: int) -> Any:
    return normal(*shape, dtype=torch.bfloat16)


def factors(length: int, head: int, batch: int = 0) -> Tensors:
    return {name: bf16(batch or TOKENS // length, HEADS, length, head) for name in "qkv"}


def pytorch(backend: Any, q: Any, k: Any, v: Any, **options: bool) -> Any:
    with sdpa_kernel(backend):
        return scaled_dot_product_attention(q, k, v, **options)


def prefill(length: int, head: int, is_causal: bool) -> list[float]:
    given = factors(length, head)
    expr = ocblas.Expr(CAUSAL if is_causal else PLAIN)
    ours = partial(expr, o=torch.empty_like(given["q"]), scale=head**-0.5, **given)
    theirs = partial(pytorch, SDPBackend.CUDNN_ATTENTION, is_causal=is_causal, **given)
    return medians([ours] * 2, [theirs] * 2)


class Variant(NamedTuple):
    """This is one formula, as our text and as FlexAttention's two functions."""

    text: str
    tensors: Tensors
    mask: Callable[..., Any]
    score: Callable[..., Any] | None = None


def variant(name: str, length: int) -> Variant:
    def causal(_b: Any, _h: Any, i: Any, j: Any) -> Any:
        return j <= i

    slopes = 2 ** (-8 * torch.arange(1, HEADS + 1, device="cuda") / HEADS)
    starts = torch.rand(length, device="cuda", generator=torch.Generator("cuda")) < 1 / 1024
    ids = starts.cumsum(0).int()
    return {
        "window": Variant(
            "where((j <= i) & (i - j < 1024), s, -inf)",
            {},
            lambda _b, _h, i, j: (j <= i) & (i - j < 1024),
        ),
        "ALiBi": Variant(
            "where(j <= i, s + slopes[:, None, None] * (j - i), -inf)",
            {"slopes": slopes},
            causal,
            lambda s, _b, h, i, j: s + slopes[h] * (j - i),
        ),
        "soft cap": Variant(
            "where(j <= i, 50 * tanh(s / 50), -inf)",
            {},
            causal,
            lambda s, _b, _h, _i, _j: 50 * torch.tanh(s / 50),
        ),
        "documents": Variant(
            "where((j <= i) & (ids == ids[:, None]), s, -inf)",
            {"ids": ids},
            lambda _b, _h, i, j: (j <= i) & (ids[j] == ids[i]),
        ),
    }[name]


def variant_calls(name: str, head: int, length: int = 8192) -> list[Callable[[], Any]]:
    """FlexAttention's mask of blocks is made beforehand, and is in none of its times."""
    own, given = variant(name, length), factors(length, head)
    expr = ocblas.Expr(f"{POSITIONS}s = q @ k.T * scale; bf16(softmax({own.text}) @ v)")
    blocks = create_block_mask(own.mask, None, None, length, length)
    flex = torch.compile(flex_attention, dynamic=False)
    return [
        partial(expr, scale=head**-0.5, **given, **own.tensors),
        partial(flex, *given.values(), score_mod=own.score, block_mask=blocks),
    ]


def ready(name: str) -> list[float]:
    """Returns the time to the first result, and checks that the two sides agree on it."""
    times, results = [], []
    for call in variant_calls(name, 128):
        start = time.perf_counter()
        result = call()
        torch.cuda.synchronize()
        times.append(time.perf_counter() - start)
        results.append(result)
    torch.testing.assert_close(results[0], results[1], atol=0.03, rtol=0.02)
    return times


def beside_flex(name: str) -> list[float]:
    return medians(*([call] * 2 for call in variant_calls(name, 128)))


def caches(batch: int, length: int, is_paged: bool) -> list[Tensors]:
    """Returns sets of keys and values for 8 heads, in pages of 16 that lie in a random order."""
    pages = batch * length // 16
    table = torch.randperm(pages, device="cuda").int().reshape(batch, -1)
    return [
        {"keys": bf16(pages, 16, 8, 128), "values": bf16(pages, 16, 8, 128), "table": table}
        if is_paged
        else {name: bf16(batch, 8, 1, length, 128) for name in "kv"}
        for _ in range(CYCLED_BYTES // (pages << 16) + 2)
    ]


def decoding(batch: int, length: int, peer: str) -> list[float]:
    q, sets = bf16(batch, 8, 4, 1, 128), caches(batch, length, peer == "paged")
    used = torch.full((batch, 1, 1, 1, 1), length, device="cuda", dtype=torch.int32)
    expr = ocblas.Expr(PAGES + DECODING if peer == "paged" else DECODING)
    ours = [
        partial(expr, o=torch.empty_like(q), q=q, used=used, scale=0.088, **own) for own in sets
    ]
    if peer != "cuDNN":
        return [*medians(list(ours * 2)), batch * length * 4096 * seconds_per_byte()]
    cudnn = partial(pytorch, SDPBackend.CUDNN_ATTENTION, q.view(batch, 32, 1, 128), enable_gqa=True)
    return medians(
        list(ours), [partial(cudnn, own["k"][:, :, 0], own["v"][:, :, 0]) for own in sets]
    )


def errors(head: int, is_causal: bool) -> list[float]:
    """Returns the rms errors against f64, of ours and of PyTorch's flash kernel."""
    given = factors(2048, head, 1)
    wide = {name: x.double() for name, x in given.items()}
    wanted = pytorch(SDPBackend.MATH, is_causal=is_causal, **wide)
    ours = torch.empty_like(given["q"])
    ocblas.Expr(CAUSAL if is_causal else PLAIN)(o=ours, scale=head**-0.5, **given)
    theirs = pytorch(SDPBackend.FLASH_ATTENTION, is_causal=is_causal, **given)
    return [float((found - wanted).square().mean().sqrt()) for found in (ours, theirs)]


def rows() -> Iterator[Row]:
    for head, is_causal, length in product((64, 128), (False, True), (1024, 4096, 16384)):
        name = f"prefill {length}x{head}{' causal' * is_causal}"
        yield Row(name, "cuDNN", 0.85, partial(prefill, length, head, is_causal))
    for name in ("window", "ALiBi", "soft cap", "documents"):
        yield Row(f"flex {name}, first result", "Flex", 10, partial(ready, name))
        yield Row(f"flex {name} 8192x128", "Flex", 1.2, partial(beside_flex, name))
    for batch, length in [(32, 4096), (1, 65536)]:
        name = f"decoding {batch}x{length}"
        yield Row(name, "the copy", 0.9, partial(decoding, batch, length, "copy"))
        yield Row(name + " in pages", "the copy", 0.85, partial(decoding, batch, length, "paged"))
    yield Row("decoding 1x4096", "cuDNN", 0.9, partial(decoding, 1, 4096, "cuDNN"))
    for head, is_causal in product((64, 128), (False, True)):
        name = f"error at 2048x{head}{' causal' * is_causal}"
        yield Row(name, "flash", 1 / 1.5, partial(errors, head, is_causal), "ppm")


if __name__ == "__main__":
    sys.exit(report(rows()))
