"""Records what a fused function does with its parameters."""

from __future__ import annotations

import math
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NoReturn

from ocblas import _core, _functions
from ocblas._errors import ArgumentError, Status
from ocblas._frameworks import is_number, plain_number
from ocblas._operators import COPY, Operators
from ocblas._program import Spec
from ocblas._source import Node, Recording

_current = threading.local()


def refuse(fault: str, status: Status = Status.INVALID_VALUE) -> NoReturn:
    """Raises an error that names the user's function and line."""
    frame = sys._getframe()
    while frame.f_back is not None and frame.f_globals.get("__package__") == __package__:
        frame = frame.f_back
    code = frame.f_code
    raise ArgumentError(
        f"ocblas.fuse: {code.co_name}, line {frame.f_lineno} of {code.co_filename}: {fault}", status
    )


def _refusal(action: str, advice: str) -> Callable[..., Any]:
    def method(self: Traced, *_: Any, **__: Any) -> NoReturn:
        refuse(f"{action} {self.node.describe()}, which has no value while it is traced; {advice}")

    return method


def _unsupported(what: str) -> Callable[..., Any]:
    def method(self: Traced, *_: Any, **__: Any) -> NoReturn:
        refuse(
            f"{what} of {self.node.describe()} is not known inside a fused function; work it out "
            "before the call, and pass it in",
            Status.NOT_SUPPORTED,
        )

    return method


class Traced(Operators):
    """Stands for a parameter, or a value computed from some. It may be an array or a number."""

    __slots__ = ("node", "recording")

    def __init__(self, node: Node, recording: Recording) -> None:
        self.node = node
        self.recording = recording

    __bool__ = _refusal("it branches on", "write ocblas.where, or &, | and ~")
    __index__ = __int__ = __float__ = __complex__ = _refusal(
        "Python needs the number in", "use ocblas's functions on it, or make it a constant"
    )
    __hash__ = _refusal("it looks up", "write ocblas.where, or make it a constant")
    __array__ = _refusal("NumPy needs the elements of", "use ocblas's functions on it")
    __iter__ = __len__ = _unsupported("the length")
    __getitem__ = _unsupported("a subscript")
    reshape = transpose = _unsupported("a view")
    T = mT = property(_unsupported("the transpose"))
    shape = ndim = size = property(_unsupported("the shape"))
    dtype = property(_unsupported("the type"))

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """This makes isinstance(x, float) say what it would of the number itself."""
        return self.node.number_type or Traced

    @property
    def real(self) -> Any:
        return _functions.real(self)

    @property
    def imag(self) -> Any:
        return _functions.imag(self)

    def copy(self) -> Traced:
        return record(COPY, {"value": self})

    @classmethod
    def __torch_function__(cls, function: Any, *_: Any, **__: Any) -> NoReturn:
        refuse(
            f"it gives a traced value to PyTorch's {function.__name__}; use ocblas's functions, "
            "and pass every array as an argument"
        )

    def __setitem__(self, key: Any, value: Any) -> None:
        if key is not ... and not (isinstance(key, slice) and key == slice(None)):
            self[key]
        record(COPY, {"value": value, "out": self})

    def __repr__(self) -> str:
        return f"<traced {self.node.describe()}>"


def _literal(number: int | float | complex, is_mask: bool) -> str:
    # A sum of the parts would lose the sign of a zero, and has no form for an imaginary infinity.
    if not isinstance(number, int | float):
        return f"complex({number.real!r}, {number.imag!r})"
    # The language refuses a decimal after ^, which is often a slip for a power.
    text = hex(number) if is_mask and type(number) is int else repr(number)
    is_negative = number < 0 if isinstance(number, int) else math.copysign(1, number) < 0
    return f"({text})" if is_negative else text


def node_of(value: Any, is_mask: bool = False) -> Node:
    if isinstance(value, Traced):
        if value.recording is not _current.recording:
            refuse(f"{value.node.describe()} was kept from another function's trace")
        return value.node
    if not is_number(value):
        refuse(
            f"it uses a value of type {type(value).__name__} that is no parameter and no number; "
            "pass every array as an argument"
        )
    number = value if isinstance(value, bool) else plain_number(value)
    node = Node(_literal(number, is_mask))
    node.number_type = int if isinstance(number, int) else type(number)
    return node


def record(spec: Spec, values: dict[str, Any]) -> Traced:
    """Stands in for a call while a function is traced."""
    recording: Recording = _current.recording
    if spec.template is None:
        refuse(f"{spec.label} cannot be traced; write it with ocblas's functions and operators")
    out = values.pop("out", None)
    operands = {name: node_of(value, "^" in spec.template) for name, value in values.items()}
    node = recording.add(spec.template, operands, is_quotient=bool(spec.quotients))
    if out is None:
        return Traced(node, recording)
    if not isinstance(out, Traced):
        refuse("it writes to an array that is no parameter; pass every array as an argument")
    if node_of(out).number_type is not None:
        if not spec.updates:
            refuse(f"it writes into {out.node.describe()}, which is a number; pass an array")
        # A number never changes, so its other names keep their value.
        return Traced(node, recording)
    node.replaces = out.node if spec.updates else None
    if out.node.is_parameter:
        recording.store(out.node, node)
    elif spec is not COPY and any(each is out for each in values.values()):
        node.replaces, out.node = out.node, node
    else:
        refuse(f"it writes into {out.node.describe()}, which has no memory; give the value a name")
    return out


def is_tracing() -> bool:
    return getattr(_current, "recording", None) is not None


@contextmanager
def tracing(recording: Recording) -> Iterator[None]:
    outer = getattr(_current, "recording", None)
    _current.recording = recording
    _core.set_tracing(True)
    try:
        yield
    finally:
        _current.recording = outer
        _core.set_tracing(outer is not None)
