"""Runs expressions on NumPy arrays whose bytes may stand for types that NumPy lacks."""

import ctypes
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from device import ALIGNMENT, ARENA_BYTES, Device, Tensor, argument, suite_device
from formats import DTYPES, STORED_AS, Array, Shape, decode, encode, round_to

ALL_DTYPES = (*DTYPES, "cf32", "cf64", "e4m3", "e5m2", "i4", "u4")
LIBRARY = Path(os.environ["OCBLAS_TEST_LIBRARY"])


def devices() -> list[Device]:
    """Returns the suite's device, and the simulator of each target that has kernels of its own."""
    first = suite_device(LIBRARY)
    if not first.kind.startswith("sim"):
        return [first]
    return [Device(LIBRARY, f"sim:{sm}") for sm in (90, 75, 80, 89, 120)]


def fp8_values(dtype: str) -> Array:
    """Returns the number that each byte stands for."""
    fraction_bits, bias = (3, 7) if dtype == "e4m3" else (2, 15)
    field, fraction = np.divmod(np.arange(128), 2**fraction_bits)
    sizes = np.ldexp(fraction / 2**fraction_bits + (field > 0), np.maximum(field, 1) - bias)
    sizes[127 if dtype == "e4m3" else 124 :] = np.nan
    if dtype == "e5m2":
        sizes[124] = np.inf
    return np.concatenate([sizes, -sizes])


@dataclass
class Typed:
    """`memory` is dense, and the view starts `offset` bytes into it."""

    dtype: str
    memory: Array
    shape: Shape
    strides: Shape
    offset: int = 0

    def values(self) -> Array:
        if self.dtype in DTYPES:
            return decode(self.memory, self.dtype).reshape(self.shape)
        return np.asarray(fp8_values(self.dtype)[self.memory].reshape(self.shape))


def holding(memory: Array, dtype: str) -> Typed:
    """Takes the array's layout as it is, which may be transposed."""
    strides = tuple(stride // memory.itemsize for stride in memory.strides)
    return Typed(dtype, memory.ravel("K").copy(), memory.shape, strides)


def rounded(values: Array, dtype: str) -> Typed:
    held = round_to(values, dtype) if dtype in DTYPES[:4] else values
    return holding(encode(held, dtype), dtype)


def output(dtype: str, *shape: int) -> Typed:
    return holding(np.zeros(shape, STORED_AS.get(dtype, np.uint8)), dtype)


class Run:
    """Runs the text once. The arguments then hold what it left in them."""

    def __init__(self, device: Device, text: str, /, **given: Typed | float) -> None:
        ocblas, end = device.ocblas, device.arena
        tensors: dict[str, Any] = dict(given)
        arrays = {name: each for name, each in given.items() if isinstance(each, Typed)}
        for name, each in arrays.items():
            start, size = end, each.memory.nbytes
            end += -(-size // ALIGNMENT) * ALIGNMENT
            assert end <= device.arena + ARENA_BYTES
            ocblas.call("memcpy", start, each.memory.ctypes.data, size)
            facts = (ALL_DTYPES.index(each.dtype), len(each.shape), each.shape, each.strides)
            tensors[name] = Tensor(start + each.offset, start, size, *facts)
        expr = ocblas.parse(text)
        try:
            self.launches, self.scratch_bytes = explained(device, expr, tensors)
            ocblas.check(ocblas.bind_run(expr, **tensors)())
        finally:
            ocblas.library.ocblas_expr_destroy(expr)
        for name, each in arrays.items():
            ocblas.call("memcpy", each.memory.ctypes.data, tensors[name].base, each.memory.nbytes)


def explained(device: Device, expr: Any, tensors: dict[str, Any]) -> tuple[list[str], int]:
    """Returns the name of each launch's kernel, and the bytes of scratch."""
    names: list[str] = []
    visitor = ctypes.CFUNCTYPE(None, ctypes.c_void_p, ctypes.POINTER(ctypes.c_char_p))
    visit = visitor(lambda _, launch: names.append(launch[0].decode()))
    each = [argument(*pair) for pair in tensors.items()]
    args = (type(each[0]) * len(each))(*each)
    scratch = ctypes.c_size_t()
    count = ctypes.c_int32(len(each))
    device.ocblas.call("expr_explain", expr, count, args, visit, None, ctypes.byref(scratch))
    return names, scratch.value
