"""Records what a fused function does with its parameters."""

from __future__ import annotations

import math
import operator
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, NoReturn

from ocblas import _core, _dtypes, _functions
from ocblas._errors import ArgumentError, Status
from ocblas._frameworks import is_number, plain_number
from ocblas._indexing import call_template, cumsum, key_template, spread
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


class View(NamedTuple):
    """This says how to read a view anew, once the value that it shows has changed."""

    base: Traced
    template: str
    operands: dict[str, Node]

    @property
    def is_subscript(self) -> bool:
        return self.template.startswith("{x}[")

    def read(self) -> Node:
        return self.base.recording.add(self.template, {"x": self.base.node, **self.operands})

    def write(self, value: Node) -> None:
        base = self.base
        if not self.is_subscript or base.origin is not None:
            refuse(
                f"it writes through a view of {base.node.describe()}; write to one subscript of "
                "the array itself, as in x[i, j] = value",
                Status.NOT_SUPPORTED,
            )
        node = base.recording.add("{x}", {"x": base.node, "value": value, **self.operands})
        node.patch = self.template.removeprefix("{x}") + " = {value}"
        if base.node.is_parameter:
            base.recording.store(base.node, node)
        else:
            base.node = node


class Sizes:
    """Stands for a traced value's shape."""

    def __init__(self, of: Traced) -> None:
        self._of = of

    def __getitem__(self, axis: Any) -> Traced:
        if isinstance(axis, slice):
            len(self)
        operands = {"x": node_of(self._of), "axis": node_of(axis)}
        return Traced(self._of.recording.add("{x}.shape[{axis}]", operands), self._of.recording)

    def __len__(self) -> NoReturn:
        refuse(
            f"the rank of {self._of.node.describe()} is not known inside a fused function; take "
            "one size at a time, as in x.shape[-1]",
            Status.NOT_SUPPORTED,
        )

    __iter__ = __len__


class Traced(Operators):
    """Stands for a parameter, or a value computed from some. It may be an array or a number."""

    __slots__ = ("_node", "origin", "recording")

    def __init__(self, node: Node, recording: Recording, view: View | None = None) -> None:
        self._node = node
        self.recording = recording
        self.origin = view

    @property
    def node(self) -> Node:
        """A view shares its base's elements, as in NumPy, and so sees every later write to them."""
        view, node = self.origin, self._node
        if view and (
            node.epoch != self.recording.epoch or node.operands["x"] is not view.base.node
        ):
            self._node = view.read()
        return self._node

    @node.setter
    def node(self, node: Node) -> None:
        self._node = node

    __bool__ = _refusal("it branches on", "write ocblas.where, or &, | and ~")
    __index__ = __int__ = __float__ = __complex__ = _refusal(
        "Python needs the number in", "use ocblas's functions on it, or make it a constant"
    )
    __hash__ = _refusal("it looks up", "write ocblas.where, or make it a constant")
    __array__ = _refusal("NumPy needs the elements of", "use ocblas's functions on it")
    __iter__ = __len__ = _unsupported("the length")
    ndim = size = property(_unsupported("the rank or the size"))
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

    def _view(self, template: str, values: dict[str, Any]) -> View:
        node_of(self)
        return View(self, template, {k: node_of(each) for k, each in values.items() if k != "x"})

    def _viewed(self, template: str, values: dict[str, Any]) -> Traced:
        view = self._view(template, values)
        # An array of indices makes a copy.
        is_shared = all(each.number_type is not None for each in view.operands.values())
        return Traced(view.read(), self.recording, view if is_shared else None)

    def __getitem__(self, key: Any) -> Traced:
        text, values = key_template(key)
        return self._viewed("{x}" + text, values)

    def __setitem__(self, key: Any, value: Any) -> None:
        text, values = key_template(key)
        if text in ("[...]", "[:]") and (self.origin or self.node.is_parameter):
            record(COPY, {"value": value, "out": self})
            return
        view = self._view("{x}" + text, values)
        shown = value.origin if isinstance(value, Traced) else None
        # Python ends `x[a:b] += 1` by storing the view to itself.
        if shown and shown.base is self and _same_subscript(shown, view):
            return
        view.write(node_of(value))

    @property
    def shape(self) -> Sizes:
        return Sizes(self)

    @property
    def mT(self) -> Traced:
        return self._viewed("{x}.T", {})

    T = mT

    def reshape(self, *shape: Any) -> Traced:
        return self._viewed(*call_template("reshape", [self, *spread(shape)]))

    def view(self, dtype: Any, *sizes: Any) -> Traced:
        if sizes:
            refuse("view takes a type, as NumPy's does; for sizes write x.reshape(...)")
        return self._viewed(f"{{x}}.view({_dtypes.NAMES[_dtypes.code_of(dtype)]})", {})

    def cumsum(self, axis: int | None = None) -> Any:
        return cumsum(self, axis)

    def swapaxes(self, a: Any, b: Any) -> Traced:
        return self._viewed(*call_template("transpose", [self, a, b]))

    def transpose(self, *axes: Any) -> Traced:
        order = [operator.index(axis) for axis in spread(axes)]
        # NumPy leaves a matrix as it is for those two pairs, where PyTorch swaps its axes.
        if len(order) == 2 and order not in ([0, 1], [-2, -1]):
            return self.swapaxes(*order)
        if len(order) <= 2 or sorted(order) != list(range(len(order))):
            refuse(
                f"transpose{tuple(order)} is unclear while ranks are unknown; write x.mT or "
                "x.swapaxes(a, b), or give every axis from 0",
                Status.NOT_SUPPORTED,
            )
        result, now = self, sorted(order)
        for place, axis in enumerate(order):
            if (other := now.index(axis)) != place:
                now[place], now[other] = axis, now[place]
                result = result.swapaxes(place, other)
        return result

    def __repr__(self) -> str:
        return f"<traced {self.node.describe()}>"


def _same_subscript(a: View, b: View) -> bool:
    return a.template == b.template and all(
        one is other or (not one.operands and one.template == other.template)
        for one, other in zip(a.operands.values(), b.operands.values(), strict=True)
    )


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
    if out.origin is not None:
        base = out.origin.base.node
        node.replaces = (base if base.is_parameter else out.node) if spec.updates else None
        out.origin.write(node)
        return out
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
