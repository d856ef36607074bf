"""Runs AdamW on PyTorch's own tensors and stream, through ctypes, and checks it against PyTorch's.

Usage: adamw.py [ELEMENTS]

libocblas.so.0 must be where the loader looks. With OCBLAS_DEVICE=sim the tensors are on the CPU.
"""

import ctypes
import os
import sys
from dataclasses import asdict, dataclass

import torch

DTYPES = {torch.float32: 0, torch.float64: 1, torch.float16: 2, torch.bfloat16: 3}
ARG_TENSOR, ARG_REAL = 1, 2
OPTION_POINTER_CHECKS = 0
IS_SIMULATED = os.environ.get("OCBLAS_DEVICE", "").startswith("sim")

library = ctypes.CDLL("libocblas.so.0")
library.ocblas_last_error.restype = ctypes.c_char_p


class View(ctypes.Structure):
    """This mirrors ocblas_tensor_t."""

    _fields_ = (
        ("data", ctypes.c_void_p),
        ("base", ctypes.c_void_p),
        ("capacity", ctypes.c_size_t),
        ("dtype", ctypes.c_int32),
        ("rank", ctypes.c_int32),
        ("shape", ctypes.c_int64 * 8),
        ("strides", ctypes.c_int64 * 8),
    )


class Argument(ctypes.Structure):
    """This mirrors ocblas_arg_t."""

    _fields_ = (
        ("name", ctypes.c_char_p),
        ("kind", ctypes.c_int32),
        ("tensor", ctypes.POINTER(View)),
        ("real", ctypes.c_double),
        ("integer", ctypes.c_int64),
    )


def check(status: int) -> None:
    if status != 0:
        raise RuntimeError(library.ocblas_last_error().decode())


def argument(name: str, value: torch.Tensor | float) -> Argument:
    if not isinstance(value, torch.Tensor):
        return Argument(name.encode(), ARG_REAL, None, value)
    # With its storage, a view is checked exactly, even inside a block of PyTorch's allocator.
    storage = value.untyped_storage() if hasattr(value, "untyped_storage") else value.storage()
    view = View(value.data_ptr(), storage.data_ptr(), storage.nbytes(), DTYPES[value.dtype])
    view.rank, view.shape, view.strides = value.dim(), tuple(value.shape), value.stride()
    return Argument(name.encode(), ARG_TENSOR, ctypes.pointer(view))


class Expression:
    """Runs on PyTorch's current stream."""

    def __init__(self, source: str) -> None:
        self.handle, self.expr = ctypes.c_void_p(), ctypes.c_void_p()
        check(library.ocblas_create(ctypes.byref(self.handle)))
        check(library.ocblas_expr_create(source.encode(), ctypes.byref(self.expr)))
        if IS_SIMULATED:  # The simulator must accept host memory.
            check(library.ocblas_set_option(self.handle, OPTION_POINTER_CHECKS, ctypes.c_int64(0)))

    def __call__(self, **values: torch.Tensor | float) -> None:
        if not IS_SIMULATED:
            stream = ctypes.c_void_p(torch.cuda.current_stream().cuda_stream)
            check(library.ocblas_set_stream(self.handle, stream))
        arguments = (Argument * len(values))(*(argument(*item) for item in values.items()))
        check(library.ocblas_expr_run(self.handle, self.expr, len(values), arguments))

    def close(self) -> None:
        check(library.ocblas_expr_destroy(self.expr))
        check(library.ocblas_destroy(self.handle))


@dataclass(frozen=True)
class Settings:
    """These are PyTorch's defaults."""

    lr: float = 1e-3
    b1: float = 0.9
    b2: float = 0.999
    eps: float = 1e-8
    decay: float = 0.01


class AdamW:
    """Updates one tensor. A step is one launch; the host works out its scalar terms in f64."""

    SOURCE = """
        m = b1*m + (1 - b1)*g
        v = b2*v + (1 - b2)*g**2
        p = p*(1 - lr*decay) - lr/(1 - b1**t) * m / (sqrt(v) * (1 - b2**t)**-0.5 + eps)
    """

    def __init__(self, p: torch.Tensor, settings: Settings) -> None:
        self.p, self.m, self.v = p, torch.zeros_like(p), torch.zeros_like(p)
        self.settings = asdict(settings)
        self.steps = 0
        self.update = Expression(self.SOURCE)

    def step(self, g: torch.Tensor) -> None:
        self.steps += 1
        self.update(p=self.p, g=g, m=self.m, v=self.v, t=self.steps, **self.settings)


def largest_difference(elements: int, steps: int) -> float:
    """Returns the distance between the two optimisers' parameters, in units of one step's size."""
    torch.manual_seed(1)
    theirs = 0.02 * torch.randn(elements, device="cpu" if IS_SIMULATED else "cuda")
    ours = AdamW(theirs.clone(), Settings())
    options = {} if IS_SIMULATED else {"fused": True}
    optimiser = torch.optim.AdamW([theirs], **options)
    for _ in range(steps):
        theirs.grad = torch.randn_like(theirs)
        ours.step(theirs.grad)
        optimiser.step()
    difference = float((ours.p - theirs).abs().max())
    ours.update.close()
    return difference / Settings.lr


def main() -> int:
    words = sys.argv[1:] or [str(1 << 26)]
    if len(words) > 1 or not words[0].isdecimal() or int(words[0]) < 1:
        sys.exit("adamw.py: the one argument is a positive number of elements")
    steps = 10
    # Any stream will do; None keeps the current one.
    with torch.cuda.stream(None if IS_SIMULATED else torch.cuda.Stream()):
        difference = largest_difference(int(words[0]), steps)
    print(f"After {steps} steps, each parameter is within {difference:.2g} steps of PyTorch's")
    return 0 if difference < 2e-4 else 1


if __name__ == "__main__":
    sys.exit(main())
