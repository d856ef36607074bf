"""The model's elementwise operations: NumPy's, in the types that ocblas's manual gives.

Each rule adds to `rows` the rows of the manual's table by which it may depart from NumPy.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import reduce

import numpy as np
from formats import FLOATS, HALVES, Array, largest, limits, round_to, ulp
from plain import CASTS, COMPARISONS, ELEMENTWISE, LOGIC, ROUNDINGS, wide_power
from values import (
    REAL,
    WHOLE,
    RefusalError,
    Row,
    Value,
    carried,
    cast,
    common_type,
    default_integer,
    rounded,
    scalar,
)

Rule = Callable[[str, list[Value], set[Row]], Value]

# These are the bounds of docs/accuracy.md, in ULP.
ERROR_BOUNDS = {"exp": 1, "log": 1, "sin": 2, "tanh": 2}


def precision_of(dtype: str) -> str:
    return "f64" if dtype in ("f64", REAL) else "f32"


def result(dtype: str, array: Array, operands: list[Value]) -> Value:
    """An element is not checked if one of its operands is inexact."""
    inexact = reduce(np.logical_or, [operand.slack > 0 for operand in operands])
    return Value(dtype, array, np.where(inexact, np.inf, 0))


def worked_in(dtype: str, name: str, values: list[Value]) -> Value:
    operands = [carried(value, dtype) for value in values]
    return result(dtype, ELEMENTWISE[name](*(each.array for each in operands)), operands)


def within(bound: Array, reference: Array, dtype: str, operands: list[Value]) -> Value:
    """Returns a result that errs by at most `bound` from a reference of higher precision."""
    array, slack = rounded(reference, bound, precision_of(dtype))
    return Value(dtype, array, np.maximum(slack, result(dtype, array, operands).slack))


def number_type(values: list[Value], rows: set[Row]) -> str:
    dtype = common_type(values, rows)
    return default_integer(values, rows) if dtype == "bool" else dtype


def real_type(values: list[Value], rows: set[Row]) -> str:
    return common_type(values, rows) if any(value.is_real for value in values) else REAL


def as_pixels(value: Value) -> Array | None:
    if value.is_scalar:
        size = abs(value.array.item())
        may_serve = size == 0 or 2.0**-126 <= size <= largest("f32")
    else:
        may_serve = value.dtype in ("bool", "i8", "u8")
    return carried(value, "f32").array if may_serve else value.in_f32


def arithmetic(name: str, values: list[Value], rows: set[Row]) -> Value:
    dtype = real_type(values, rows) if name == "/" else number_type(values, rows)
    value = worked_in(dtype, name, values)
    pixels = [as_pixels(each) for each in values]
    if name not in ("+", "-", "*", "/", "neg") or any(each is None for each in pixels):
        return value
    in_f32 = ELEMENTWISE[name](*pixels) if dtype == REAL else value.array.astype(np.float32)
    return replace(value, in_f32=in_f32)


def truncating_division(_: str, values: list[Value], rows: set[Row]) -> Value:
    dtype = number_type(values, rows)
    if dtype in (*FLOATS, REAL):
        return arithmetic("/", values, rows)
    a, b = (carried(value, dtype) for value in values)
    return result(dtype, (a.array - np.fmod(a.array, b.array)) // b.array, [a, b])


def rounding(name: str, values: list[Value], rows: set[Row]) -> Value:
    return worked_in(values[0].dtype, name, values)


def sign(name: str, values: list[Value], rows: set[Row]) -> Value:
    value, x = arithmetic(name, values, rows), values[0].array
    if not value.is_real or not np.any((x == 0) & np.signbit(x)):
        return value
    rows.add(Row.ZEROS)
    return replace(value, array=np.where(x == 0, x, value.array))


def extremum(name: str, values: list[Value], rows: set[Row]) -> Value:
    dtype = number_type(values, rows)
    if name in ("fmax", "fmin") and not any(value.is_real for value in values):
        rows.add(Row.REAL_FUNCTIONS)
        dtype = REAL
    value = worked_in(dtype, name, values)
    if not value.is_real:
        return value
    a, b = (carried(each, dtype).array for each in values)
    mixed_zeros = (a == 0) & (b == 0) & (np.signbit(a) != np.signbit(b))
    if mixed_zeros.any():
        rows.add(Row.ZEROS)
    zero = np.full(a.shape, 0.0 if name.endswith("max") else -0.0, a.dtype)
    # NumPy lets a signalling NaN win fmax and fmin.
    array = np.where(np.isnan(a), b, np.where(np.isnan(b), a, value.array))
    return replace(value, array=np.where(mixed_zeros, zero, array if "f" in name else value.array))


def clamp(_: str, values: list[Value], rows: set[Row]) -> Value:
    x, low, high = values
    dtype = number_type(values, rows)
    if dtype not in (*FLOATS, REAL):
        least, greatest = limits(dtype)
        if low.dtype == WHOLE and low.array.item() <= least:
            low = scalar(least, low.is_literal)
        if high.dtype == WHOLE and high.array.item() >= greatest:
            high = scalar(greatest, high.is_literal)
    bounds = values[1:]
    if all(each.is_scalar for each in bounds) and bounds[0].array.item() > bounds[1].array.item():
        raise RefusalError("clamp's bounds are in the wrong order", Row.SLIPS)
    x, low, high = (carried(each, dtype) for each in (x, low, high))
    return extremum("min", [extremum("max", [x, low], rows), high], rows)


def where(_: str, values: list[Value], rows: set[Row]) -> Value:
    dtype = common_type(values[1:], rows)
    if dtype in (WHOLE, "bool"):
        dtype = default_integer(values[1:], rows)
    condition, a, b = values[0], carried(values[1], dtype), carried(values[2], dtype)
    slack = np.where(condition.slack > 0, np.inf, np.where(condition.array, a.slack, b.slack))
    choices = tuple(
        choice
        for side in values[1:]
        for choice in ((side.array.item(),) if side.dtype == WHOLE else side.choices)
    )
    return Value(dtype, np.where(condition.array, a.array, b.array), slack, choices=choices)


def bitwise(name: str, values: list[Value], rows: set[Row]) -> Value:
    if any(value.is_real for value in values):
        raise RefusalError(f"'{name}' takes integers and bools")
    if name not in ("<<", ">>"):
        if all(value.is_bool for value in values):
            rows.add(Row.BOOLS)
            return worked_in("bool", name, values)
        return worked_in(common_type(values, rows), name, values)
    x, count = values
    if count.dtype == WHOLE and not 0 <= count.array.item() < 64:
        count = scalar(64, count.is_literal)
    is_far = x.is_bool and count.is_literal and count.array.item() >= 31
    if is_far:
        rows.add(Row.BOOLS)
    return worked_in("i64" if is_far else number_type([x, count], rows), name, [x, count])


def logic(name: str, values: list[Value], _: set[Row]) -> Value:
    return result("bool", LOGIC[name](*(value.array != 0 for value in values)), values)


def to_half_unless_it_overflows(value: Value, dtype: str) -> Value:
    narrow, wide = cast(value, dtype, set()), carried(value, dtype)
    return replace(narrow, array=np.where(np.isinf(narrow.array), wide.array, narrow.array))


def comparison(name: str, values: list[Value], rows: set[Row]) -> Value:
    dtype = common_type(values, set())
    if any(not value.is_real and not value.is_scalar for value in values):
        if any(value.is_real for value in values) and any(v.dtype == "i64" for v in values):
            rows.add(Row.COMPARISONS)
        # Python compares its own integers and floats exactly.
        operands = [replace(value, array=value.array.astype(object)) for value in values]
    elif dtype in HALVES and any(value.is_scalar for value in values):
        rows.add(Row.HALVES)
        operands = [to_half_unless_it_overflows(value, dtype) for value in values]
    else:
        operands = [carried(value, common_type(values, rows)) for value in values]
    return result("bool", COMPARISONS[name](*(each.array for each in operands)), operands)


def real_function(name: str, values: list[Value], rows: set[Row]) -> Value:
    dtype = real_type(values, rows)
    if not values[0].is_real:
        rows.add(Row.REAL_FUNCTIONS)
    if name not in ERROR_BOUNDS:
        return worked_in(dtype, name, values)
    x = carried(values[0], dtype)
    reference = ELEMENTWISE[name](x.array.astype(np.longdouble))
    step = ulp(reference.astype(np.float64), precision_of(dtype))
    return within(ERROR_BOUNDS[name] * step, reference, dtype, [x])


def power(_: str, values: list[Value], rows: set[Row]) -> Value:
    base, exponent = values
    if not base.is_real and not exponent.is_real:
        rows.add(Row.POWERS)
    if exponent.is_literal and exponent.dtype == WHOLE and exponent.array.item() == 2:
        return worked_in(base.dtype if base.is_real else "i64", "square", [base])
    dtype = real_type(values, rows)
    operands = [carried(value, dtype) for value in values]
    a, b = (each.array.astype(np.longdouble) for each in operands)
    if exponent.dtype in ("i32", "i64"):
        if np.any(b != exponent.array.astype(np.longdouble)):
            rows.add(Row.POWERS)
        b = exponent.array.astype(np.longdouble)
    reference = wide_power(a, b)
    if not exponent.is_real:
        is_odd = exponent.array.astype(object) % 2 == 1
        if np.any(is_odd & (b % 2 == 0)):
            rows.add(Row.POWERS)
        reference = np.where(is_odd, np.copysign(reference, a), reference)
    nearest = round_to(reference, precision_of(dtype))
    is_exact = (nearest == reference) & (b == np.trunc(b))
    bound = np.where(is_exact, 0, ulp(nearest.astype(np.float64), precision_of(dtype)))
    return within(bound, reference, dtype, operands)


def conversion(name: str, values: list[Value], rows: set[Row]) -> Value:
    return cast(values[0], name, rows)


FUNCTIONS = ("sqrt", "reciprocal", *ERROR_BOUNDS)
RULES: dict[str, Rule] = {
    **dict.fromkeys(("+", "-", "*", "/", "//", "%", "neg", "abs", "square"), arithmetic),
    **dict.fromkeys(("&", "|", "^", "~", "<<", ">>"), bitwise),
    **dict.fromkeys(("max", "min", "fmax", "fmin"), extremum),
    **dict.fromkeys(FUNCTIONS, real_function),
    **dict.fromkeys(ROUNDINGS, rounding),
    **dict.fromkeys(COMPARISONS, comparison),
    **dict.fromkeys(LOGIC, logic),
    **dict.fromkeys(CASTS, conversion),
    "**": power,
    "div": truncating_division,
    "sign": sign,
    "clamp": clamp,
    "where": where,
}
