"""The C API through ctypes, for the tests that are written in Python."""

import ctypes
from collections.abc import Callable
from ctypes import byref, c_char_p, c_double, c_int32, c_int64, c_size_t, c_void_p
from functools import partial
from pathlib import Path
from typing import Any

ARG_TENSOR, ARG_REAL, ARG_INTEGER = 1, 2, 3

Call = Callable[[], int]


class Tensor(ctypes.Structure):
    _fields_ = (
        ("data", c_void_p),
        ("base", c_void_p),
        ("capacity", c_size_t),
        ("dtype", c_int32),
        ("rank", c_int32),
        ("shape", c_int64 * 8),
        ("strides", c_int64 * 8),
    )


class Arg(ctypes.Structure):
    _fields_ = (
        ("name", c_char_p),
        ("kind", c_int32),
        ("tensor", ctypes.POINTER(Tensor)),
        ("real", c_double),
        ("integer", c_int64),
    )


def argument(name: str, value: Tensor | float) -> Arg:
    if isinstance(value, Tensor):
        return Arg(name.encode(), ARG_TENSOR, ctypes.pointer(value))
    if isinstance(value, int):
        return Arg(name.encode(), ARG_INTEGER, integer=value)
    return Arg(name.encode(), ARG_REAL, real=value)


class CallError(Exception):
    """A call's status by name, such as INVALID_VALUE, and its message."""

    def __init__(self, status: str, message: str) -> None:
        super().__init__(f"{status}: {message}")
        self.status = status


class Ocblas:
    """The library and one handle, on the device that OCBLAS_DEVICE names."""

    def __init__(self, path: Path) -> None:
        self.library = ctypes.CDLL(str(path.resolve()))
        self.library.ocblas_last_error.restype = c_char_p
        self.library.ocblas_status_name.restype = c_char_p
        self.handle = c_void_p()
        self.check(self.library.ocblas_create_on(byref(self.handle), 0))

    def check(self, status: int) -> None:
        if status != 0:
            name = self.library.ocblas_status_name(status).decode().removeprefix("OCBLAS_STATUS_")
            raise CallError(name, self.library.ocblas_last_error().decode())

    def bind(self, name: str, *arguments: Any) -> Call:
        """Addresses and sizes both go as 64 bits."""
        wide = [c_int64(each) if isinstance(each, int) else each for each in arguments]
        return partial(getattr(self.library, f"ocblas_{name}"), self.handle, *wide)

    def call(self, name: str, *arguments: Any) -> None:
        self.check(self.bind(name, *arguments)())

    def parse(self, text: str) -> c_void_p:
        expr = c_void_p()
        self.check(self.library.ocblas_expr_create(text.encode(), byref(expr)))
        return expr

    def bind_run(self, expr: c_void_p, /, **values: Tensor | float) -> Call:
        args = (Arg * len(values))(*(argument(*each) for each in values.items()))
        return self.bind("expr_run", expr, c_int32(len(args)), args)

    def expression(self, text: str, /, **values: Tensor | float) -> Call:
        return self.bind_run(self.parse(text), **values)

    def allocate(self, size: int) -> int:
        address = c_int64()
        self.call("malloc", size, byref(address))
        return address.value
