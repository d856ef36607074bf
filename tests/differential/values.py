"""The model's values, their types and their conversions, as docs/expressions.md defines them."""

from dataclasses import dataclass, field, replace
from enum import Enum

import numpy as np
from formats import FLOATS, HALVES, HELD_AS, INTEGERS, Array, Shape, limits, round_to, ulp

# Every array is padded to this rank, because NumPy 1 and 2 promote arrays of rank 0 differently.
RANK = 4

# An untyped real, and an integer literal or scalar, which is held as a Python int.
REAL, WHOLE = "real", "whole"
CARRIED_IN = HELD_AS | {"f16": np.float32, REAL: np.float64, WHOLE: object}


class Row(Enum):
    """The ways in which the model may depart from NumPy. Each heads a row of the manual's table."""

    MIXED = "Mixed types"
    REAL_FUNCTIONS = "Real functions"
    HALVES = "16 bits"
    MISSING_TYPES = "No i16 or u64"
    BOOLS = "Bools"
    POWERS = "Powers"
    COMPARISONS = "Comparisons"
    CASTS = "Casts"
    ZEROS = "Zeros"
    RANGE = "Range"
    KEPT_AXES = "Kept axes"
    UNCLEAR_AXES = "Unclear axes"
    SLIPS = "Likely slips"


class RefusalError(Exception):
    """ocblas must refuse the text. Without a row, NumPy must refuse it too."""

    def __init__(self, reason: str, row: Row | None = None) -> None:
        super().__init__(reason)
        self.row = row


@dataclass(frozen=True)
class Axes:
    """A value's rank, and what the rules on kept axes need to know. Axes count from the end."""

    rank: int = 0
    # A reduction without keepdims= left these at size 1.
    kept: frozenset[int] = frozenset()
    # Each pair is an axis of an operand of lower rank, and the one that NumPy would match it with.
    crossed: frozenset[frozenset[int]] = frozenset()
    # Each set holds the axes of one tensor that entered outside any reduction.
    spans: frozenset[frozenset[int]] = frozenset()


@dataclass(frozen=True)
class Value:
    dtype: str
    array: Array
    # ocblas may be this far off. Where it is 0 the bits must match, and infinity allows anything.
    slack: Array = field(default_factory=lambda: np.zeros((1,) * RANK))
    axes: Axes = Axes()
    is_scalar: bool = False
    is_literal: bool = False
    # This is the value as f32 would give it, if the rule for pixels lets f32 serve.
    in_f32: Array | None = None
    # A function went into it, which may take a cheaper method on the way to 16 bits.
    has_function: bool = False
    # The bit operators take it for a bool, whatever its type.
    is_truth: bool = False
    # These integer scalars are among the sides of a `where`, and an integer output must hold them.
    choices: tuple[int, ...] = ()

    @property
    def shape(self) -> Shape:
        return self.array.shape[RANK - self.axes.rank :]

    @property
    def is_bool(self) -> bool:
        return self.is_truth or self.dtype == "bool"

    @property
    def is_real(self) -> bool:
        return self.dtype in (*FLOATS, REAL)


def padded(array: Array) -> Array:
    return array.reshape((1,) * (RANK - array.ndim) + array.shape)


def scalar(number: float, is_literal: bool) -> Value:
    dtype = {bool: "bool", int: WHOLE, float: REAL}[type(number)]
    array = np.full((1,) * RANK, number, CARRIED_IN[dtype])
    return Value(dtype, array, is_scalar=True, is_literal=is_literal)


def fits(value: Value, dtype: str) -> bool:
    low, high = limits(dtype)
    return bool(low <= value.array.item() <= high)


def common_type(values: list[Value], rows: set[Row]) -> str:
    types = {value.dtype for value in values}
    if floats := types.intersection(FLOATS):
        if any(value.dtype in ("i32", "i64", REAL) and not value.is_scalar for value in values):
            rows.add(Row.MIXED)
        return "f64" if "f64" in floats else floats.pop() if len(floats) == 1 else "f32"
    if REAL in types:
        return REAL
    if types.issuperset(("i8", "u8")):
        rows.add(Row.MISSING_TYPES)
        types.add("i32")
    for dtype in ("i64", "i32", "i8", "u8"):
        if dtype in types:
            return dtype
    if WHOLE not in types:
        return "bool"
    return WHOLE if all(value.is_scalar for value in values) else default_integer(values, rows)


def default_integer(values: list[Value], rows: set[Row]) -> str:
    """Returns the type of arithmetic on nothing but bools and integer scalars."""
    if all(v.is_literal and fits(v, "i32") for v in values if v.dtype == WHOLE):
        rows.add(Row.BOOLS)
        return "i32"
    return "i64"


def saturate(array: Array, dtype: str) -> Array:
    low, high = limits(dtype)
    whole = np.trunc(np.where(np.isnan(array), 0, array).astype(np.longdouble))
    bounds = np.array([low, high], np.int64).astype(np.longdouble)
    return np.asarray(np.clip(whole, bounds[0], bounds[1])).astype(HELD_AS[dtype])


def rounded(array: Array, slack: Array, dtype: str) -> tuple[Array, Array]:
    """Rounds reals that are known to within `slack`, and returns them with what is left of it."""
    result = round_to(array, dtype)
    low, high = (round_to(array.astype(np.longdouble) + side * slack, dtype) for side in (-1, 1))
    spread = np.maximum(high.astype(np.float64) - result, result - low.astype(np.float64))
    spread = np.where(np.isnan(spread), np.inf, spread)
    # A zero that is not exact may have either sign.
    spread = np.where(result == 0, np.maximum(spread, 5e-324), spread)
    is_exact = (slack == 0) | (np.isfinite(slack) & ~np.isfinite(array))
    return result, np.where(is_exact | ((low == high) & (result != 0)), 0, spread)


def to_float(value: Value, dtype: str) -> tuple[Array, Array]:
    if not value.is_real:
        is_huge = value.dtype == WHOLE and not fits(value, "i64")
        return round_to(value.array.astype(np.float64 if is_huge else np.int64), dtype), value.slack
    slack = value.slack
    if dtype in HALVES and value.has_function:
        margin = 0.05 * ulp(value.array.astype(np.float64), dtype)
        slack = np.where(value.array == 0, slack, np.maximum(slack, margin))
    array, slack = rounded(value.array, slack, dtype)
    if value.dtype == REAL and value.in_f32 is not None and dtype != "f64":
        other = round_to(value.in_f32, dtype)
        gap = np.abs(other.astype(np.float64) - array)
        is_same = (other == array) & (np.signbit(other) == np.signbit(array))
        is_same |= np.isnan(other) & np.isnan(array)
        slack = np.maximum(slack, np.where(is_same, 0, np.where(gap > 0, gap, np.inf)))
    return array, slack


def cast(value: Value, dtype: str, rows: set[Row]) -> Value:
    """Converts as a cast or a store does."""
    slack = np.where(value.slack > 0, np.inf, 0)
    if dtype in FLOATS:
        array, slack = to_float(value, dtype)
        if dtype in HALVES:
            rows.add(Row.HALVES)
    elif dtype in INTEGERS and value.is_real:
        array = saturate(value.array, dtype)
        if np.any(array != np.trunc(value.array)) or np.any(array == limits("i64")[1]):
            rows.add(Row.CASTS)
    elif dtype in INTEGERS and value.dtype == WHOLE and not fits(value, dtype):
        raise RefusalError(f"{value.array.item()} does not fit {dtype}")
    else:
        array = value.array
    return Value(dtype, array.astype(CARRIED_IN[dtype]), slack, value.axes)


def carried(value: Value, dtype: str) -> Value:
    """Converts an operand to the type that an operation of type `dtype` is worked in."""
    if value.dtype == dtype:
        return value
    if dtype == WHOLE:
        return scalar(int(value.array.item()), value.is_literal)
    working = "f64" if dtype == REAL else "f32" if dtype in HALVES else dtype
    return replace(cast(value, working, set()), dtype=dtype)
