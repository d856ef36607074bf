"""The operations of ocblas as a PyTorch user would write them, on raw device memory."""

from collections.abc import Callable

import torch
from torch.nn import functional

VERSION: str = torch.__version__

DTYPES = {
    "f32": torch.float32,
    "f64": torch.float64,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "i32": torch.int32,
    "i64": torch.int64,
    "i8": torch.int8,
    "u8": torch.uint8,
}

aten = torch.ops.aten

SAME_NAME = """relu sigmoid tanh add sub mul neg abs sign square reciprocal sqrt rsqrt exp exp2
    expm1 log log2 log1p sin cos tan erf erfc floor ceil round trunc pow fmax fmin greater less
    greater_equal less_equal not_equal"""

# These take the arrays alone.
OF_ARRAYS: dict[str, Callable[..., torch.Tensor]] = {
    **{name: getattr(torch, name) for name in SAME_NAME.split()},
    "gelu": lambda a: functional.gelu(a, approximate="tanh"),
    "silu": functional.silu,
    "div": lambda a, b: a.div(b, rounding_mode=None if a.is_floating_point() else "trunc"),
    "gelu_erf": functional.gelu,
    "softplus": functional.softplus,
    "mish": functional.mish,
    "hard_sigmoid": functional.hardsigmoid,
    "hard_swish": functional.hardswish,
    "max": torch.maximum,
    "min": torch.minimum,
    "swiglu": lambda a, b: functional.silu(a) * b,
    "geglu": lambda a, b: functional.gelu(a, approximate="tanh") * b,
    "equal": torch.eq,
    "fma": lambda a, b, c: torch.addcmul(c, a, b),
    "where": lambda a, b, c: torch.where(a != 0, b, c),
    "relu_backward": lambda x, dy: aten.threshold_backward(dy, x, 0),
    "gelu_backward": lambda x, dy: aten.gelu_backward(dy, x, approximate="tanh"),
    "gelu_erf_backward": lambda x, dy: aten.gelu_backward(dy, x),
    "silu_backward": lambda x, dy: aten.silu_backward(dy, x),
    "sigmoid_backward": lambda x, dy: aten.sigmoid_backward(dy, torch.sigmoid(x)),
    "tanh_backward": lambda x, dy: aten.tanh_backward(dy, torch.tanh(x)),
}

# These take the arrays, and then both scalars.
WITH_SCALARS: dict[str, Callable[..., torch.Tensor]] = {
    "scale": lambda a, s, _: a * s,
    "add_scalar": lambda a, s, _: a + s,
    "pow_scalar": lambda a, s, _: a.pow(s),
    "powi": lambda a, s, _: a.pow(int(s)),
    "clamp": torch.clamp,
    "leaky_relu": lambda a, s, _: functional.leaky_relu(a, s),
    "elu": lambda a, s, _: functional.elu(a, s),
    "sum": lambda a, before, length: a.view(int(before), int(length), -1).sum(1),
    "axpby": lambda a, b, s, t: torch.add(b * t, a, alpha=s),
    "leaky_relu_backward": lambda x, dy, s, _: aten.leaky_relu_backward(dy, x, s, False),
}

Operation = Callable[[], torch.Tensor]


class DeviceBytes:
    def __init__(self, address: int, size: int) -> None:
        self.__cuda_array_interface__ = {
            "shape": (size,),
            "typestr": "|u1",
            "data": (address, False),
            "version": 2,
        }


def view(address: int, dtype: str, n: int) -> torch.Tensor:
    raw = DeviceBytes(address, n * DTYPES[dtype].itemsize)
    return torch.as_tensor(raw, device="cuda").view(DTYPES[dtype])


def bind(
    name: str, dtype: str, n: int, inputs: list[int | None], s: float, t: float
) -> Operation | None:
    if name not in OF_ARRAYS and name not in WITH_SCALARS:
        return None
    arrays = [view(address, dtype, n) for address in inputs if address is not None]
    if name in OF_ARRAYS:
        return lambda: OF_ARRAYS[name](*arrays)
    return lambda: WITH_SCALARS[name](*arrays, s, t)


def store(operation: Operation, dtype: str, n: int, address: int) -> None:
    view(address, dtype, n).copy_(operation())
    torch.cuda.synchronize()


def seconds_each(operation: Operation, repeats: int) -> float:
    """The first run is not timed. It keeps the GPU busy while Python submits the rest."""
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    operation()
    start.record()
    for _ in range(repeats):
        operation()
    end.record()
    end.synchronize()
    return float(start.elapsed_time(end)) / 1e3 / repeats
