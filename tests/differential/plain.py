"""What NumPy itself gives for each operation of the language.

Python's numbers are promoted here as NumPy 2 promotes them, so that NumPy 1 gives the same answers.
"""

import operator
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from formats import DTYPES, HELD_AS, Array
from values import REAL, WHOLE, Value

Function = Callable[..., Array]


def keeping_integers(function: Function) -> Function:
    """NumPy has rounded an integer to itself since version 2.1."""
    return lambda x: function(x) if x.dtype.kind == "f" else x


def wide_power(a: Array, b: Array) -> Array:
    # The x87 powl of glibc loses the sign of an exponent of -2^63.
    b = b.astype(np.longdouble)
    return np.asarray(np.power(a.astype(np.longdouble), np.where(b == -(2.0**63), 2 * b, b)))


def power(a: Array, b: Array) -> Array:
    """Goes round NumPy's vector code for floats, which misses exact results on some processors."""
    dtype = np.result_type(a.dtype, b.dtype)
    if dtype.kind != "f":
        return np.asarray(np.power(a, b))
    a, b = a.astype(dtype), b.astype(dtype)
    return np.where(b == 2, a * a, wide_power(a, b).astype(dtype))


def as_type(dtype: str, x: Array) -> Array:
    if dtype == "bf16":
        raise TypeError("NumPy has no bf16")
    return x.astype(HELD_AS[dtype])


COMPARISONS: dict[str, Function] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
LOGIC: dict[str, Function] = {"and": np.logical_and, "or": np.logical_or, "not": np.logical_not}
ROUNDINGS = {name: keeping_integers(getattr(np, name)) for name in ("floor", "ceil", "trunc")}
ROUNDINGS["round"] = keeping_integers(np.rint)
CASTS: dict[str, Function] = {dtype: partial(as_type, dtype) for dtype in DTYPES}
ELEMENTWISE: dict[str, Function] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.true_divide,
    "//": np.floor_divide,
    "%": np.remainder,
    "**": power,
    "&": np.bitwise_and,
    "|": np.bitwise_or,
    "^": np.bitwise_xor,
    "~": np.invert,
    "<<": np.left_shift,
    ">>": np.right_shift,
    "neg": np.negative,
    "max": np.maximum,
    "min": np.minimum,
    "clamp": lambda x, low, high: np.minimum(np.maximum(x, low), high),
    **{name: getattr(np, name) for name in ("abs", "sign", "square", "where", "fmax", "fmin")},
    **{name: getattr(np, name) for name in ("sqrt", "reciprocal", "exp", "log", "sin", "tanh")},
    **COMPARISONS,
    **LOGIC,
    **ROUNDINGS,
    **CASTS,
}
REDUCTIONS: dict[str, Function] = {
    name: getattr(np, name) for name in ("sum", "mean", "var", "max", "min", "argmax", "argmin")
}

# NumPy raises these for what it has no answer to.
NO_ANSWER = (KeyError, OverflowError, TypeError, ValueError)


def promoted(name: str, values: list[Value]) -> list[Array]:
    """Gives each Python number its partners' type, if that is of its kind or a higher one."""
    typed = [v.array.dtype for v in values if not v.is_scalar or v.dtype == "bool"]
    partner: Any = np.result_type(np.bool_, *typed)

    def array(value: Value) -> Array:
        if not value.is_scalar or value.dtype == "bool":
            return value.array
        if partner.kind == "f":
            return value.array.astype(partner)
        if value.dtype == REAL or name == "/":
            return value.array.astype(np.float64)
        if name in COMPARISONS or name in LOGIC:
            return value.array
        dtype = np.int64 if partner.kind == "b" else partner
        if not np.iinfo(dtype).min <= value.array.item() <= np.iinfo(dtype).max:
            raise OverflowError(f"a Python integer is out of bounds for {dtype}")
        return value.array.astype(dtype)

    return [array(value) for value in values]


def elementwise(name: str, values: list[Value]) -> Array:
    if name == "where":
        return np.where(values[0].array, *promoted(name, values[1:]))
    if name in CASTS and values[0].dtype == WHOLE and name[0] in "iu":
        zero = Value(name, np.zeros(1, HELD_AS[name]))
        return promoted(name, [values[0], zero])[0]
    if name in LOGIC:
        return LOGIC[name](*(value.array != 0 for value in values))
    operands = promoted(name, values)
    if name in ("fmax", "fmin"):
        # On some processors NumPy lets a signalling NaN win, and a product makes it quiet.
        operands = [x * x.dtype.type(1) for x in operands]
    return ELEMENTWISE[name](*operands)
