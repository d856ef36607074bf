"""The exceptions that the package raises."""

import enum
import re
from typing import Any


class Status(enum.IntEnum):
    """These are the values of the C API's ocblas_status_t."""

    SUCCESS = 0
    INVALID_VALUE = 1
    BUFFER_TOO_SMALL = 2
    INVALID_POINTER = 3
    OVERLAP = 4
    NO_DEVICE = 5
    NOT_SUPPORTED = 6
    LIMIT_EXCEEDED = 7
    ALLOC_FAILED = 8
    COMPILE_FAILED = 9
    EXECUTION_FAILED = 10
    INTERNAL_ERROR = 11


class Error(Exception):
    """A call failed. `status` says how."""

    __module__ = "ocblas"

    def __init__(self, message: str, status: Status = Status.INVALID_VALUE) -> None:
        super().__init__(message)
        self.status = status

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.args[0], self.status)


class ArgumentError(Error, ValueError, TypeError):
    """A call was refused for its arguments or its text, and has written nothing."""

    __module__ = "ocblas"


class BadIndexError(ArgumentError, IndexError):
    """An index is out of range, here or in an earlier call's kernel, or there are too many."""

    __module__ = "ocblas"


def from_library(code: int, text: bytes) -> Error:
    status = Status(code)
    # The C function's name means nothing to a Python user.
    message = re.sub(r"^ocblas_\w+: ", "", text.decode(errors="replace"))
    if message.startswith("an earlier expression had an index"):
        return BadIndexError(message, status)
    is_refusal = status <= Status.LIMIT_EXCEEDED and status != Status.NO_DEVICE
    return (ArgumentError if is_refusal else Error)(message, status)
