"""Python functions that run as one expression."""

from __future__ import annotations

import functools
import itertools
import numbers
import types
import weakref
from collections.abc import Callable
from operator import is_
from typing import Any

from ocblas import _trace
from ocblas._core import Program
from ocblas._errors import ArgumentError, BadIndexError
from ocblas._explanation import Explanation, explain
from ocblas._frameworks import is_number
from ocblas._program import Spec, is_compiling, parsed, run
from ocblas._source import Recording

# An argument of one of these types is not traced, and the function may branch on it.
_CONSTANT_TYPES = (type(None), bool, str)
# Each argument stands in a trace's key as itself if it is a constant, and else as one of these.
_ARRAY, _INTEGER, _REAL, _COMPLEX = 2, 3, 4, 5
_NUMBER_TYPES = {_INTEGER: int, _REAL: float, _COMPLEX: complex}
_Kinds = tuple[Any, ...]
# This is what to run, and each parameter that it uses with its name in the text.
_Trace = tuple[Spec, tuple[tuple[str, str], ...]]

_serials = itertools.count()
# torch.compile can keep a function's number in a graph, but not the function.
by_number: weakref.WeakValueDictionary[int, Fused] = weakref.WeakValueDictionary()


def _global_names(code: types.CodeType) -> set[str]:
    inner = (each for each in code.co_consts if isinstance(each, types.CodeType))
    return set(code.co_names).union(*map(_global_names, inner))


def _kind_of(value: Any) -> Any:
    if type(value) in _CONSTANT_TYPES:
        return value
    if isinstance(value, numbers.Real):
        return _INTEGER if isinstance(value, numbers.Integral) else _REAL
    return _COMPLEX if isinstance(value, numbers.Complex) else _ARRAY


class Fused:
    """This is a function that `ocblas.fuse` has decorated."""

    __module__ = "ocblas"

    def __init__(self, function: Callable[..., Any]) -> None:
        import inspect

        if not isinstance(function, types.FunctionType):
            raise ArgumentError(f"ocblas.fuse: {function!r} must be made by def or lambda")
        functools.update_wrapper(self, function)
        self._function = function
        self._label = function.__name__
        parameters = inspect.signature(function).parameters.values()
        for each in parameters:
            if each.kind in (each.VAR_POSITIONAL, each.VAR_KEYWORD):
                raise ArgumentError(f"ocblas.fuse: {self._label} has {each}; name each parameter")
        self._names = tuple(each.name for each in parameters)
        if self._names[:1] == ("self",):
            raise ArgumentError(
                f"ocblas.fuse: {self._label} is a method; fuse a function of the arrays, and call "
                "it from the method"
            )
        self._positional = tuple(each.name for each in parameters if each.kind != each.KEYWORD_ONLY)
        self._defaults = {e.name: e.default for e in parameters if e.default is not e.empty}
        self._globals = tuple(sorted(_global_names(function.__code__)))
        self._traces: dict[_Kinds, tuple[list[Any], _Trace]] = {}
        # A call that gives every parameter by position, and no constant, is known by its types.
        self._by_types: dict[tuple[type, ...], tuple[list[Any], Program, _Kinds]] = {}
        self._latest = tuple(_kind_of(self._defaults.get(name, self)) for name in self._names)
        self._number = next(_serials)
        by_number[self._number] = self

    def _bind(self, args: tuple[Any, ...], kwargs: dict[str, Any]) -> dict[str, Any]:
        given = dict(zip(self._positional, args))  # noqa: B905
        if len(args) == len(self._names) == len(given) and not kwargs:
            return given
        signature = f"{self._label}({', '.join(self._names)})"
        if len(args) > len(given):
            raise ArgumentError(f"{signature}: {len(args)} arguments by position are too many")
        for name in kwargs:
            if name in given or name not in self._names:
                fault = "is given twice" if name in given else "is not one of its parameters"
                raise ArgumentError(f"{signature}: {name!r} {fault}")
        given = {**self._defaults, **given, **kwargs}
        for name in self._names:
            if name not in given:
                raise ArgumentError(f"{signature}: {name!r} is missing from the arguments")
        return {name: given[name] for name in self._names}

    def _surroundings(self, callers: tuple[Fused, ...] = ()) -> list[Any]:
        """Returns the globals and enclosed variables that it and the fused functions in it name."""
        function = self._function
        values = [function.__globals__.get(name) for name in self._globals]
        for cell in function.__closure__ or ():
            values.append(cell.cell_contents)
        for each in tuple(values):
            if type(each) is Fused and each is not self and each not in callers:
                values += each._surroundings((*callers, self))
        return values

    def _traced(self, kinds: _Kinds) -> _Trace:
        recording = Recording(self._names)
        values = dict(zip(self._names, kinds, strict=True))
        nodes = {
            name: recording.parameter(name, _NUMBER_TYPES.get(kind))
            for name, kind in values.items()
            if type(kind) is int
        }
        values.update((name, _trace.Traced(node, recording)) for name, node in nodes.items())
        with _trace.tracing(recording):
            result = self._function(*[values.pop(name) for name in self._positional], **values)
            is_single = not isinstance(result, tuple | list | None)
            returned = [result] if is_single else result or []
            for each in returned:
                if not isinstance(each, _trace.Traced) and not is_number(each):
                    raise ArgumentError(
                        f"ocblas.fuse: {self._label} returns a value of type "
                        f"{type(each).__name__}; return traced values, or a tuple of them"
                    )
            results = [_trace.node_of(each) for each in returned]
        spec, live = recording.write(self._label, results)
        if not spec.source:
            raise ArgumentError(
                f"ocblas.fuse: {self._label} returns nothing and writes to no parameter; return "
                "its value, or update one with -= or [...] ="
            )
        spec = spec._replace(returns=spec.returns[0]) if is_single else spec
        return spec, tuple((name, node.template) for name, node in nodes.items() if node in live)

    def trace_for(self, kinds: _Kinds) -> _Trace:
        """Traces the function, unless that was done while its surroundings were as they are."""
        now = self._surroundings()
        known = self._traces.get(kinds)
        if known is None or not all(map(is_, known[0], now)):
            known = self._traces[kinds] = now, self._traced(kinds)
        self._latest = kinds
        return known[1]

    def _prepare(
        self, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[Spec, dict[str, Any]]:
        given = self._bind(args, kwargs)
        kinds = tuple([_kind_of(each) for each in given.values()])
        if is_compiling():
            from ocblas import _torch_ops

            spec, used = _torch_ops.trace_of(self._number, kinds, self._surroundings())
        else:
            spec, used = self.trace_for(kinds)
            is_plain = len(args) == len(used) == len(kinds) and all(a == b for a, b in used)
            if is_plain and _ARRAY in kinds:
                self._by_types[tuple(map(type, args))] = (
                    self._traces[kinds][0],
                    parsed(spec)[0],
                    kinds,
                )
        return spec, {name: given[parameter] for parameter, name in used}

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if not is_compiling():
            known = None if kwargs else self._by_types.get(tuple(map(type, args)))
            if known and (not known[0] or all(map(is_, known[0], self._surroundings()))):
                self._latest = known[2]
                # A refused call has done nothing, so the long way can make it again and say why.
                try:
                    result = known[1].run(dict(zip(self._names, args)))  # noqa: B905
                    if result is not NotImplemented:
                        return result
                except BadIndexError:
                    raise
                except ArgumentError:
                    pass
            if _trace.is_tracing():
                return self._function(*args, **kwargs)
        return run(*self._prepare(args, kwargs))

    @property
    def source(self) -> str:
        """This is the text of the latest call. Before any, arguments are defaults or arrays."""
        return self.trace_for(self._latest)[0].source

    def explain(self, /, *args: Any, **kwargs: Any) -> Explanation:
        """Returns the launches that this call would make. It compiles them, and runs nothing."""
        return explain(*self._prepare(args, kwargs))[0]

    def ptx(self, /, *args: Any, **kwargs: Any) -> str:
        """Returns the PTX of each of those launches."""
        return explain(*self._prepare(args, kwargs))[1]

    def __reduce__(self) -> str:
        return self._function.__qualname__

    def __repr__(self) -> str:
        return f"<ocblas.fuse of {self._function.__qualname__}>"


def fuse(function: Callable[..., Any]) -> Fused:
    """Makes a function of arrays and numbers run as one expression.

    The function is traced at its first call, and may use operators and ocblas's functions. It may
    update a parameter in place, as in `p -= lr * g`, and may not branch on one.
    """
    return Fused(function)
