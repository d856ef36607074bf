"""The custom operators that stand for ocblas's calls inside torch.compile.

Importing this module registers them, which happens when torch.compile first meets a call.
"""

import json
from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Any
from urllib.parse import quote, unquote

import torch
from torch.fx.experimental.symbolic_shapes import guard_scalar, statically_known_true

from ocblas import _dtypes, _fuse
from ocblas._errors import Error
from ocblas._frameworks import needs_no_gradient
from ocblas._program import Spec, add_label, parsed

# `call` is a Spec and the name of each value, so that a cached graph runs in a new process.
_VALUES = "str call, Tensor[] inputs, Tensor{}[] outputs, SymInt[] integers, float[] reals"
_NUMBERS = (int, float)
# A complex number goes as two reals. The second has the first's name with this after it.
_IMAGINARY = ".imag"
_library = torch.library.Library("ocblas", "DEF")
# PyTorch cannot both change and return tensors in one operator. So a call that does both takes
# its results from `allocate`, and has `assign` write them too.
_library.define(f"evaluate({_VALUES.format('')}) -> Tensor[]")
_library.define(f"allocate({_VALUES.format('')}) -> Tensor[]")
_library.define(f"assign({_VALUES.format('(a!)')}) -> ()")


def _as_tuples(value: Any) -> Any:
    return tuple(map(_as_tuples, value)) if isinstance(value, list) else value


@lru_cache(maxsize=1024)
def _decoded(call: str) -> tuple[Spec, tuple[str, ...]]:
    fields, names = _as_tuples(json.loads(unquote(call)))
    return Spec(*fields), names


def _bound(call: str, groups: Sequence[Sequence[Any]]) -> tuple[Spec, dict[str, Any]]:
    spec, names = _decoded(call)
    values = dict(zip(names, (value for group in groups for value in group), strict=True))
    for second in [name for name in names if name.endswith(_IMAGINARY)]:
        first = second.removesuffix(_IMAGINARY)
        values[first] = complex(values[first], values.pop(second))
    return spec, values


def _new_names(spec: Spec, values: dict[str, Any]) -> list[str]:
    return [name for name in dict.fromkeys(parsed(spec)[1].returns) if name not in values]


def _evaluate(call: str, *groups: Sequence[Any]) -> list[Any]:
    spec, values = _bound(call, groups)
    program, names = parsed(spec)
    try:
        with torch.no_grad():
            results = program.run(values)
    except Error as error:
        add_label(error, spec)
        raise
    by_name = dict(zip(names.returns, [results] if names.is_single else results or (), strict=True))
    return [by_name[name] for name in _new_names(spec, values)]


def _assign(call: str, *groups: Sequence[Any]) -> None:
    _evaluate(call, *groups)


def _inferred(spec: Spec, values: dict[str, Any], are_equal: Callable[[Any], Any]) -> list[Any]:
    """Infers with a stand-in for each size, since without views only which are equal matters."""
    program, names = parsed(spec)
    sizes: dict[int, Any] = {0: 0, 1: 1}
    tensors = [value for value in values.values() if isinstance(value, torch.Tensor)]
    sizes.update((size, size) for each in tensors for size in each.shape if isinstance(size, int))

    def stand_in(size: Any) -> int:
        if program.has_views:
            return int(size)
        for number, known in sizes.items():
            if are_equal(size == known):
                return number
        sizes[max(sizes) + 1] = size
        return max(sizes)

    def described(value: Any) -> Any:
        if isinstance(value, torch.Tensor):
            return _dtypes.code_of(value.dtype), [stand_in(size) for size in value.shape]
        if isinstance(value, complex):
            return value
        kind = int if isinstance(value, int | torch.SymInt) else float
        return kind(value if program.has_views else 0)

    layouts = program.infer({name: described(value) for name, value in values.items()})
    by_name = dict(zip(names.returns, layouts, strict=True))
    return [
        tensors[0].new_empty(
            shape if program.has_views else [sizes[number] for number in shape],
            dtype=getattr(torch, _dtypes.LONG_NAMES[dtype]),
        )
        for dtype, shape in map(by_name.__getitem__, _new_names(spec, values))
    ]


def _holds_now(equality: Any) -> bool:
    """Guards only an equality that holds, since sizes that differ now may be equal later."""
    return (isinstance(equality, bool) or bool(equality.node.hint)) and bool(equality)


def _allocate(call: str, *groups: Sequence[Any]) -> list[Any]:
    spec, values = _bound(call, groups)
    try:
        # Asking whether two symbols are equal adds a guard, so that waits until it is needed.
        return _inferred(spec, values, statically_known_true)
    except Error:
        pass
    try:
        return _inferred(spec, values, _holds_now)
    except Error as error:
        add_label(error, spec)
        raise


for _name, _real in (("evaluate", _evaluate), ("allocate", _allocate), ("assign", _assign)):
    _library.impl(_name, _real, "CompositeExplicitAutograd")
    _fake = (lambda *_: None) if _real is _assign else _allocate
    torch.library.register_fake(f"ocblas::{_name}", _fake, lib=_library)


def _encoded(fields: tuple[Any, ...], names: tuple[str, ...]) -> str:
    # The text ends up inside generated code, where quotes and line ends could break out.
    return quote(json.dumps([fields, names]), safe=" ()[],=+-*/@<>")


def _names_of(fields: tuple[Any, ...]) -> tuple[Any, ...]:
    return tuple(parsed(Spec(*fields))[1])


def _refuse_gradient(name: str) -> None:
    raise needs_no_gradient(name)


def _trace_of(number: int, kinds: Any, *guarded: Any) -> tuple[Any, ...]:
    spec, used = _fuse.by_number[number].trace_for(kinds)
    return tuple(spec), used


# torch.compile calls these while it traces, and does not read them.
for _function in (_encoded, _names_of, _refuse_gradient, _trace_of):
    torch.compiler.assume_constant_result(_function)


def trace_of(number: int, kinds: Any, surroundings: list[Any]) -> tuple[Spec, Any]:
    """Returns a fused function's trace, and makes the graph depend on the numbers around it."""
    guarded = [guard_scalar(each) for each in surroundings if isinstance(each, _NUMBERS)]
    fields, used = _trace_of(number, kinds, *guarded)
    return Spec(*fields), used


def _apply(operator: Any, spec: Spec, assigned: tuple[str, ...], values: dict[str, Any]) -> Any:
    groups: list[dict[str, Any]] = [{}, {}, {}, {}]
    for name, value in values.items():
        if isinstance(value, torch.Tensor):
            groups[1 if name in assigned else 0][name] = value
        elif isinstance(value, complex):
            groups[3][name] = value.real
            groups[3][name + _IMAGINARY] = value.imag
        else:
            groups[2 if isinstance(value, int) else 3][name] = value
    names = tuple([name for group in groups for name in group])
    return operator(_encoded(tuple(spec), names), *[list(group.values()) for group in groups])


def call(spec: Spec, values: dict[str, Any]) -> Any:
    """torch.compile reads this function in place of the native call."""
    assigned, returns, is_single = _names_of(tuple(spec))
    writes = False
    for name, value in values.items():
        if isinstance(value, torch.Tensor):
            if value.requires_grad and torch.is_grad_enabled():
                _refuse_gradient(name)
            writes = writes or name in assigned
    new = [name for name in dict.fromkeys(returns) if name not in values]
    if new or not writes:
        operator = torch.ops.ocblas.allocate if writes else torch.ops.ocblas.evaluate
        values = {**values, **dict(zip(new, _apply(operator, spec, assigned, values)))}  # noqa: B905
    if writes:
        _apply(torch.ops.ocblas.assign, spec, assigned, values)
    results = tuple([values[name] for name in returns])
    return results[0] if is_single else results or None
