"""The model's reductions, and the rules of docs/reductions.md on the axes that they keep."""

from dataclasses import replace

import numpy as np
from elementwise import precision_of, within
from formats import EXPONENTS, PRECISION, Array, largest
from plain import REDUCTIONS
from values import RANK, REAL, Axes, RefusalError, Row, Value, carried, padded


def own_axes(value: Value) -> list[int]:
    """Returns the axes that the value would have in NumPy."""
    return [axis for axis in range(-value.axes.rank, 0) if axis not in value.axes.kept]


def tensor_axes(rank: int, array: Array, kept: frozenset[int] = frozenset()) -> Axes:
    long_axes = frozenset(axis for axis in range(-rank, 0) if array.shape[axis] > 1)
    return Axes(rank, kept, spans=frozenset([long_axes]))


def broadcast_axes(values: list[Value]) -> Axes:
    try:
        np.broadcast_shapes(*(value.shape for value in values))
    except ValueError as error:
        raise RefusalError("the shapes do not broadcast") from error
    crossed = {
        frozenset((axis, max(left)))
        for value in values
        for axis in value.axes.kept
        if (left := [each for each in range(-RANK, axis) if value.array.shape[each] > 1])
        and any(v.axes.rank < value.axes.rank and v.array.shape[axis] > 1 for v in values)
    }
    kept = frozenset(axis for value in values for axis in value.axes.kept)
    return Axes(
        max(value.axes.rank for value in values),
        kept.difference(*map(own_axes, values)),
        frozenset(crossed).union(*(value.axes.crossed for value in values)),
        frozenset(span for value in values for span in value.axes.spans),
    )


def picked_axis(value: Value, axis: int | None, target: Axes) -> int | None:
    """Checks that a value may be reduced along an axis, and counts that axis from the end."""
    rank, own = value.axes.rank, own_axes(value)
    if axis is not None and not -rank <= axis < rank:
        raise RefusalError(f"there is no axis {axis}")
    spans = value.axes.spans | target.spans
    if any(not any(pair <= span for span in spans) for pair in value.axes.crossed):
        raise RefusalError("a kept axis meets an operand of lower rank", Row.UNCLEAR_AXES)
    if axis is None:
        return None
    if not -len(own) <= axis < len(own) or own[axis] != axis % rank - rank:
        raise RefusalError(f"axis {axis} is another without the kept one", Row.UNCLEAR_AXES)
    return own[axis]


def is_exactly_summable(x: Array, axis: int | None, dtype: str) -> Array:
    """Says where every partial sum, in any order, is a number of the type."""
    total = np.sum(np.abs(x), axis, keepdims=True)
    quantum = np.ldexp(np.ones_like(total), np.frexp(total)[1] - PRECISION[dtype])
    return np.asarray(np.all(x % quantum == 0, axis, keepdims=True))


def real_sum(name: str, value: Value, axis: int | None, rows: set[Row]) -> Value:
    dtype = value.dtype if value.is_real else REAL
    precision = precision_of(dtype)
    x = carried(value, dtype).array.astype(np.longdouble)
    reference = REDUCTIONS[name](x, axis, keepdims=True)
    finite = np.where(np.isfinite(x), x, 0)
    total = np.sum(np.abs(finite), axis, keepdims=True)
    count = x.size // total.size
    # The error grows no faster than that of pairwise summation.
    relative = (np.log2(count) + 4) * 2.0 ** -PRECISION[precision]
    tiny = 2.0 ** (EXPONENTS[precision][0] + 1 - PRECISION[precision])
    if name == "sum":
        is_exact = is_exactly_summable(finite, axis, precision) & (reference != 0)
        bound = np.where(is_exact, 0, relative * total + tiny)
        bound = np.where(total > largest(precision), np.inf, bound)
    elif name == "mean":
        bound = relative * total / count + tiny
        if np.any(total > largest(precision)):
            rows.add(Row.RANGE)
    else:
        bound = 4 * relative * np.where(np.isfinite(reference), reference, 0) + 2 * tiny
        rows.add(Row.RANGE)
    if name != "sum":
        # Only finite inputs are promised to be safe from overflow.
        is_finite = np.all(np.isfinite(x), axis, keepdims=True)
        bound = np.where(~is_finite & (total > largest(precision)), np.inf, bound)
    return within(bound, reference, dtype, [replace(value, slack=np.zeros(1))])


def reduced(name: str, value: Value, axis: int | None, rows: set[Row]) -> Value:
    """Reduces with keepdims=True."""
    x = value.array
    if name in ("mean", "var") or (name == "sum" and value.is_real):
        result = real_sum(name, value, axis, rows)
    elif name == "sum":
        if value.dtype == "u8":
            rows.add(Row.MISSING_TYPES)
        result = Value("i64", REDUCTIONS[name](x.astype(np.int64), axis, keepdims=True))
    elif name in ("argmax", "argmin"):
        result = Value("i64", REDUCTIONS[name](x, axis, keepdims=True))
    else:
        array = REDUCTIONS[name](x, axis, keepdims=True)
        if value.is_real and np.any(array == 0):
            rows.add(Row.ZEROS)
            wins = np.any((x == 0) & (np.signbit(x) == (name == "min")), axis, keepdims=True)
            zero = np.where(wins == (name == "min"), -0.0, 0.0).astype(x.dtype)
            array = np.where(array == 0, zero, array)
        result = Value(value.dtype, array, is_truth=value.is_truth)
    inexact = np.any(np.broadcast_to(value.slack > 0, x.shape), axis, keepdims=True)
    return replace(result, slack=np.where(inexact, np.inf, result.slack), has_function=True)


def with_axes(result: Value, source: Axes, axis: int | None, keepdims: bool | None) -> Value:
    """Gives a reduction's result the rank that `keepdims` asks for."""
    gone = frozenset(range(-source.rank, 0) if axis is None else [axis])
    if keepdims is None:
        return replace(result, axes=tensor_axes(source.rank, result.array, source.kept | gone))
    if keepdims:
        return replace(result, axes=tensor_axes(source.rank, result.array, source.kept))
    left = [each for each in range(-RANK, 0) if each not in gone]
    kept = frozenset(left.index(each) - len(left) for each in source.kept - gone)
    array, slack = (
        padded(np.squeeze(np.broadcast_to(each, result.array.shape), tuple(gone)))
        for each in (result.array, result.slack)
    )
    axes = tensor_axes(source.rank - len(gone), array, kept)
    return replace(result, array=array, slack=slack, axes=axes)


def softmax(value: Value, axis: int) -> Value:
    dtype = value.dtype if value.is_real else REAL
    precision = precision_of(dtype)
    x = carried(value, dtype).array.astype(np.longdouble)
    distance = np.max(x, axis, keepdims=True) - x
    reference = np.exp(-distance) / np.sum(np.exp(-distance), axis, keepdims=True)
    # The subtraction's rounding error is magnified by the exponential.
    relative = (16 + 2 * np.fmin(distance, 1000)) * 2.0 ** -PRECISION[precision]
    tiny = 2.0 ** (EXPONENTS[precision][0] + 2 - PRECISION[precision])
    inexact = np.any(np.broadcast_to(value.slack > 0, x.shape), axis, keepdims=True)
    bound = np.where(np.isnan(reference), 0, relative * reference + tiny)
    result = within(bound, reference, dtype, [replace(value, slack=inexact)])
    return replace(result, axes=value.axes, has_function=True)
