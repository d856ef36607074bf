"""The views of an Array, which follow NumPy's rules."""

import math
import operator
from collections.abc import Sequence
from typing import Any

from ocblas import _dtypes
from ocblas._core import View
from ocblas._errors import ArgumentError, BadIndexError, Status


def integers(name: str, given: Any) -> list[int]:
    """Takes one integer or a sequence of them."""
    try:
        each = given if isinstance(given, Sequence) else [given]
        numbers = [operator.index(number) for number in each]
    except TypeError:
        raise ArgumentError(f"{name} is {given!r}; it must be made of integers") from None
    if any(abs(number) >> 63 for number in numbers):
        raise ArgumentError(f"{name} is {given!r}, which is too large", Status.LIMIT_EXCEEDED)
    return numbers


def _expanded(key: Any, rank: int) -> list[Any]:
    """Returns a subscript's items, with one for every axis and no ellipsis."""
    items = list(key) if isinstance(key, tuple) else [key]
    ellipses = [place for place, item in enumerate(items) if item is ...]
    missing = rank - sum(item is not None and item is not ... for item in items)
    if missing < 0 or len(ellipses) > 1:
        raise BadIndexError(f"the subscript {key!r} has too many items for {rank} axes")
    place = ellipses[0] if ellipses else len(items)
    return items[:place] + [slice(None)] * missing + items[place + 1 :]


def _position(item: Any, size: int) -> int:
    if isinstance(item, bool) or not hasattr(item, "__index__") or getattr(item, "ndim", 0) != 0:
        raise ArgumentError(
            f"a subscript has a {type(item).__name__}; it takes integers, slices, None, ... "
            "and Arrays of integers",
            Status.NOT_SUPPORTED,
        )
    index = operator.index(item)
    if not -size <= index < size:
        raise BadIndexError(f"the index {index} is out of range for an axis of size {size}")
    return index % size


def subscripted(view: View, key: Any) -> View:
    axes = zip(view.shape, view.strides, strict=True)
    offset, shape, strides = 0, [], []
    for item in _expanded(key, len(view.shape)):
        size, stride = (1, 0) if item is None else next(axes)
        if item is None or isinstance(item, slice):
            picked = range(size)[item or slice(None)]
            offset += stride * picked.start if picked else 0
            shape.append(len(picked))
            strides.append(stride * picked.step if len(picked) > 1 else stride)
        else:
            offset += stride * _position(item, size)
    return view.restrided(offset, shape, strides)


def permuted(view: View, axes: Sequence[int]) -> View:
    rank = len(view.shape)
    if sorted(axis + rank if axis < 0 else axis for axis in axes) != list(range(rank)):
        raise ArgumentError(f"axes is {tuple(axes)}; it must have each of the {rank} axes once")
    return view.restrided(0, [view.shape[a] for a in axes], [view.strides[a] for a in axes])


def retyped(view: View, dtype: int) -> View:
    old, new = _dtypes.BITS[view.dtype], _dtypes.BITS[dtype]
    if old == new:
        return view.retyped(dtype)
    shape, strides = view.shape, view.strides
    if not shape or (shape[-1] > 1 and strides[-1] != 1):
        raise ArgumentError(
            "view needs a last axis whose elements lie side by side, and the shape is "
            f"{shape} with the strides {strides}"
        )
    steps = [stride * old if size > 1 else 0 for size, stride in zip(shape, strides, strict=True)]
    if any(bits % new for bits in (8 * view.address, shape[-1] * old, *steps[:-1])):
        raise ArgumentError(
            f"view needs rows that start and end on a multiple of the {new} bits of "
            f"{_dtypes.NAMES[dtype]}, and the shape is {shape} with the strides {strides} at the "
            f"address {view.address:#x}"
        )
    return view.retyped(dtype).restrided(
        0, [*shape[:-1], shape[-1] * old // new], [*(bits // new for bits in steps[:-1]), 1]
    )


def resolved(shape: list[int], size: int) -> list[int]:
    """Returns a new shape for so many elements, with its -1 worked out."""
    known = math.prod(each for each in shape if each != -1)
    result = [size // known if each == -1 and known > 0 else each for each in shape]
    if shape.count(-1) > 1 or min(result, default=0) < 0 or math.prod(result) != size:
        raise ArgumentError(f"shape is {tuple(shape)}, which does not hold {size} elements")
    return result


def is_row_major(view: View) -> bool:
    expected = 1
    for size, stride in zip(reversed(view.shape), reversed(view.strides), strict=True):
        if size != 1 and stride != expected:
            return False
        expected *= size
    return True
