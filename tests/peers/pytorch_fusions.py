"""The benchmark's expressions as users of torch.compile and CuPy would write them."""

import importlib.util
import time
from collections.abc import Callable

import torch
from pytorch_operations import Operation, view
from torch import Tensor
from torch.nn import functional


def bias_gelu(x: Tensor, bias: Tensor) -> Tensor:
    return functional.gelu(x + bias, approximate="tanh")


def swiglu(h: Tensor) -> Tensor:
    gate, up = h.chunk(2, dim=-1)
    return functional.silu(gate) * up


def adamw(g: Tensor, m: Tensor, p: Tensor, v: Tensor) -> None:
    b1, b2, lr, decay, eps, t = 0.9, 0.999, 1e-3, 0.01, 1e-8, 10
    g = g.float()
    m.copy_(b1 * m + (1 - b1) * g)
    v.copy_(b2 * v + (1 - b2) * g**2)
    p.copy_(p * (1 - lr * decay) - lr / (1 - b1**t) * m / (v.sqrt() * (1 - b2**t) ** -0.5 + eps))


def snake(x: Tensor) -> Tensor:
    return x + torch.sin(0.5 * x) ** 2 / 0.5


def add(a: Tensor, b: Tensor) -> Tensor:
    return a + b


# By the first word of their name, with their number of arrays.
OF_VECTORS: dict[str, tuple[Callable[..., Tensor | None], int]] = {
    "adamw": (adamw, 4),
    "f16": (add, 2),
    "cuda": (snake, 1),
}


def compiled(name: str, dtype: str, rows: int, columns: int, arrays: list[int]) -> Operation:
    """`rows`, `columns` and `dtype` are those of the expression's first tensor."""
    function: Callable[..., Tensor | None]
    if name.startswith("bias + gelu"):
        x = view(arrays[0], dtype, rows * columns).view(rows, columns)
        function, arguments = bias_gelu, [x, view(arrays[1], dtype, columns)]
    elif name.startswith("swiglu"):
        function, arguments = swiglu, [view(arrays[0], dtype, 2 * rows * columns).view(rows, -1)]
    else:
        function, count = OF_VECTORS[name.split()[0]]
        arguments = [view(arrays[i], "f32" if i > 0 else dtype, rows) for i in range(count)]
    fused: Callable[..., Tensor] = torch.compile(function, dynamic=False, fullgraph=True)
    return lambda: fused(*arguments)


CUPY_TEXTS = {
    "arithmetic": "y = max(K*a + b, 0.f) * (a - b) + abs(a*b - 1) * a",
    "activations": "y = tanh(K*a + b) / (1 + exp(-b)) + exp(-a*a) - b",
    "root and quotient": "y = a - K * (0.9f*a + b) / (sqrt(a*a + b*b) + 1e-8f)",
}


def cupy_first_result(kind: str, k: float, n: int, arrays: list[int]) -> float | None:
    """The seconds from new text to its result, if CuPy is installed."""
    if importlib.util.find_spec("cupy") is None:
        return None
    import cupy

    a, b, y = (cupy.asarray(view(address, "f32", n)) for address in arrays)
    start = time.perf_counter()
    text = CUPY_TEXTS[kind].replace("K", f"{k}f")
    cupy.ElementwiseKernel("float32 a, float32 b", "float32 y", text, "fused")(a, b, y)
    cupy.cuda.Device().synchronize()
    return time.perf_counter() - start
