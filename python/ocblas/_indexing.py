"""Subscripts as text, and the functions of positions and shapes."""

import operator
from collections.abc import Sequence
from typing import Any

from ocblas._errors import ArgumentError, Status
from ocblas._named import checked_axis, named
from ocblas._program import run


def key_template(key: Any) -> tuple[str, dict[str, Any]]:
    """Returns text such as "[{k0}:, ...]", and the value for each pair of braces."""
    values: dict[str, Any] = {}

    def part(value: Any) -> str:
        if value is None:
            return ""
        if isinstance(value, bool | float | str | list | tuple):
            raise ArgumentError(
                f"a subscript has a {type(value).__name__}; it takes integers, slices, None, ... "
                "and arrays of integers",
                Status.NOT_SUPPORTED,
            )
        name = f"k{len(values)}"
        values[name] = value
        return f"{{{name}}}"

    def text(item: Any) -> str:
        if isinstance(item, slice):
            return f"{part(item.start)}:{part(item.stop)}:{part(item.step)}".removesuffix(":")
        return "..." if item is ... else part(item) or "None"

    items = key if isinstance(key, tuple) else (key,)
    return f"[{', '.join(map(text, items)) or '...'}]", values


def call_template(name: str, values: Sequence[Any], *keywords: str) -> tuple[str, dict[str, Any]]:
    """Returns the text of a call with these arguments, and the value for each pair of braces."""
    by_name = {f"x{place or ''}": value for place, value in enumerate(values)}
    return f"{name}({', '.join([*(f'{{{each}}}' for each in by_name), *keywords])})", by_name


def spread(given: tuple[Any, ...]) -> Sequence[Any]:
    """NumPy takes one tuple or list, where PyTorch takes its items too."""
    return given[0] if len(given) == 1 and isinstance(given[0], tuple | list) else given


def _call(name: str, values: Sequence[Any], out: Any, *keywords: str) -> Any:
    template, by_name = call_template(name, values, *keywords)
    return run(named(name, template), by_name, out)


def arange(start: Any, stop: Any = None, step: Any = 1, *, out: Any = None) -> Any:
    """Returns the i64 of range(start), or of range(start, stop, step)."""
    bounds = [0, start] if stop is None else [start, stop]
    return _call("arange", bounds if type(step) is int and step == 1 else [*bounds, step], out)


def concat(*values: Any, axis: int = 0, out: Any = None) -> Any:
    """Joins arrays along an axis. They may come as one tuple or list, which the axis may follow."""
    if len(values) == 2 and isinstance(values[0], tuple | list):
        return concat(values[0], axis=values[1], out=out)
    return _call("concat", spread(values), out, f"axis={checked_axis('concat', axis)}")


def reshape(x: Any, *shape: Any, out: Any = None) -> Any:
    """Returns the elements in another shape, in which one size may be -1."""
    return _call("reshape", [x, *spread(shape)], out)


def transpose(x: Any, a: int, b: int, *, out: Any = None) -> Any:
    """Returns the elements with axes a and b swapped."""
    return _call("transpose", [x, operator.index(a), operator.index(b)], out)


def cumsum(x: Any, axis: int | None = None, *, out: Any = None) -> Any:
    """Returns the running sums along `axis`, or of the flattened array."""
    keywords = [] if axis is None else [f"axis={checked_axis('cumsum', axis)}"]
    return _call("cumsum", [x], out, *keywords)


def topk(x: Any, k: Any, *, out: Any = None) -> Any:
    """Returns the k largest of each row, largest first."""
    return _call("topk", [x, k], out)


def argtopk(x: Any, k: Any, *, out: Any = None) -> Any:
    """Returns the positions of the k largest of each row. Of equals, the first comes first."""
    return _call("argtopk", [x, k], out)


def uniform(seed: Any, index: Any, *, out: Any = None) -> Any:
    """Returns an f32 in (0, 1) for each pair of integers, which depends on nothing else."""
    return _call("uniform", [seed, index], out)
