"""The functions whose text depends on their arguments, and what the generated ones share."""

import operator
from typing import Any

from ocblas import _dtypes
from ocblas._errors import ArgumentError, Error
from ocblas._program import Spec, run


def named(name: str, template: str) -> Spec:
    source = "out = " + template.replace("{", "").replace("}", "")
    return Spec(f"ocblas.{name}", source, "out", None, ("out",) if name == "div" else (), template)


def checked_axis(name: str, axis: Any) -> int:
    try:
        return operator.index(axis)
    except Error:
        raise
    except TypeError:
        raise ArgumentError(f"ocblas.{name}: axis is {axis!r}; it must be an integer") from None


def _axes_text(name: str, axis: Any) -> str:
    if not isinstance(axis, tuple | list):
        return str(checked_axis(name, axis))
    return f"({', '.join(str(checked_axis(name, each)) for each in axis)})"


def reduce(name: str, x: Any, axis: Any, keepdims: bool, out: Any, second: Any = None) -> Any:
    if second is not None:
        raise ArgumentError(f"ocblas.{name}: b is given, so it takes no axis or keepdims")
    where = "" if axis is None else f", axis={_axes_text(name, axis)}"
    return run(named(name, f"{name}({{x}}{where}, keepdims={bool(keepdims)})"), {"x": x}, out)


def along(name: str, x: Any, axis: Any, out: Any) -> Any:
    return run(named(name, f"{name}({{x}}, axis={_axes_text(name, axis)})"), {"x": x}, out)


def cast(x: Any, dtype: Any, *, out: Any = None) -> Any:
    """Returns x as another type. A float saturates in an integer type, and an integer wraps."""
    return run(named("cast", _dtypes.NAMES[_dtypes.code_of(dtype)] + "({x})"), {"x": x}, out)


_MATMUL = named("matmul", "{a} @ {b}")


def matmul(a: Any, b: Any, *, out: Any = None) -> Any:
    """Returns the matrix product over the last two axes, and broadcasts over the others."""
    return run(_MATMUL, {"a": a, "b": b}, out)
