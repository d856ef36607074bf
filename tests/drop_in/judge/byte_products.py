"""PyTorch's products of FP8 and int8, judged by products in f64."""

from functools import partial
from itertools import product
from typing import Any

import torch
from scoring import Cases

SIZES = [(16, 32, 48), (48, 4096, 1024), (1040, 2064, 1200)]
E4M3, E5M2 = torch.float8_e4m3fn, torch.float8_e5m2


def scaled_error(device: str, sizes: tuple[int, ...], left: Any, output: Any, form: str) -> float:
    m, n, k = sizes
    a, b = torch.randn(m, k, device=device).to(left), torch.randn(n, k, device=device).to(E4M3).T
    a_scale = torch.rand((m, 1) if form == "rows" else (), device=device) + 0.5
    b_scale = torch.rand((1, n) if form == "rows" else (), device=device) + 0.5
    bias = torch.randn(n, device=device, dtype=torch.bfloat16) if form == "bias" else None
    result = torch._scaled_mm(a, b, a_scale, b_scale, bias, out_dtype=output)
    exact = a.double() @ b.double() * a_scale * b_scale + (0 if bias is None else bias)
    tolerance = torch.finfo(output).eps * exact.abs() + 0.01 * k**0.5
    return float(((result.double() - exact).abs() / tolerance).max())


def integer_error(device: str, sizes: tuple[int, ...], is_transposed: bool) -> float:
    m, n, k = sizes
    draw = partial(torch.randint, -128, 128, device=device, dtype=torch.int8)
    a, b = draw((m + 8, k)), draw((n, k)).T if is_transposed else draw((k, n))
    return 2 * float((torch._int_mm(a, b) - a.double() @ b.double()).abs().max())


def cases(device: str, _shard: int, _shards: int) -> Cases:
    torch.manual_seed(0)
    outputs = [torch.bfloat16, torch.float16, torch.float32, E4M3]
    for case in product(SIZES, [E4M3, E5M2], outputs, ["tensors", "rows", "bias"]):
        yield f"_scaled_mm {case}", partial(scaled_error, device, *case)
    for sizes, is_transposed in product(SIZES, [False, True]):
        yield (
            f"_int_mm {sizes} {is_transposed}",
            partial(integer_error, device, sizes, is_transposed),
        )
