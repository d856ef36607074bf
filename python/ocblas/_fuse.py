"""Python functions that run as one expression."""

from __future__ import annotations

import functools
import itertools
import types
import weakref
from collections.abc import Callable
from operator import is_
from typing import Any

from ocblas import _trace
from ocblas._errors import ArgumentError
from ocblas._explanation import Explanation, explain
from ocblas._frameworks import is_number
from ocblas._program import Spec, is_compiling, run
from ocblas._source import Recording

# An argument of one of these types is not traced, and the function may branch on it.
_CONSTANT_TYPES = (type(None), bool, str)
_Constants = tuple[tuple[str, Any], ...]
# This is what to run, and each parameter that it uses with its name in the text.
_Trace = tuple[Spec, tuple[tuple[str, str], ...]]

_numbers = itertools.count()
# torch.compile can keep a function's number in a graph, but not the function.
by_number: weakref.WeakValueDictionary[int, Fused] = weakref.WeakValueDictionary()


def _global_names(code: types.CodeType) -> set[str]:
    inner = (each for each in code.co_consts if isinstance(each, types.CodeType))
    return set(code.co_names).union(*map(_global_names, inner))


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
        self._positional = tuple(each.name for each in parameters if each.kind != each.KEYWORD_ONLY)
        self._defaults = {e.name: e.default for e in parameters if e.default is not e.empty}
        self._globals = tuple(sorted(_global_names(function.__code__)))
        self._traces: dict[_Constants, tuple[list[Any], _Trace]] = {}
        self._number = next(_numbers)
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

    def _surroundings(self) -> list[Any]:
        """Returns the globals and enclosed variables that the function names."""
        function = self._function
        values = [function.__globals__.get(name) for name in self._globals]
        for cell in function.__closure__ or ():
            values.append(cell.cell_contents)
        return values

    def _traced(self, constants: _Constants) -> _Trace:
        recording = Recording(self._names)
        nodes = {n: recording.parameter(n) for n in self._names if n not in dict(constants)}
        values = {name: _trace.Traced(node, recording) for name, node in nodes.items()}
        values.update(constants)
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
        source, returns, quotients, live = recording.write(results)
        if not source:
            raise ArgumentError(
                f"ocblas.fuse: {self._label} returns nothing and writes to no parameter; return "
                "its value, or update one with -= or [...] ="
            )
        spec = Spec(
            self._label, source, returns[0] if is_single else tuple(returns), None, tuple(quotients)
        )
        return spec, tuple((name, node.template) for name, node in nodes.items() if node in live)

    def trace_for(self, constants: _Constants) -> _Trace:
        """Traces the function, unless that was done while its surroundings were as they are."""
        now = self._surroundings()
        known = self._traces.get(constants)
        if known is None or not all(map(is_, known[0], now)):
            known = self._traces[constants] = now, self._traced(constants)
        return known[1]

    def _prepare(
        self, args: tuple[Any, ...], kwargs: dict[str, Any]
    ) -> tuple[Spec, dict[str, Any]]:
        given = self._bind(args, kwargs)
        constants = tuple([each for each in given.items() if type(each[1]) in _CONSTANT_TYPES])
        if is_compiling():
            from ocblas import _torch_ops

            spec, used = _torch_ops.trace_of(self._number, constants, self._surroundings())
        else:
            spec, used = self.trace_for(constants)
        return spec, {name: given[parameter] for parameter, name in used}

    def __call__(self, /, *args: Any, **kwargs: Any) -> Any:
        if not is_compiling() and _trace.is_tracing():
            return self._function(*args, **kwargs)
        return run(*self._prepare(args, kwargs))

    @property
    def source(self) -> str:
        """This is the expression's text, where each default that is not traced is taken."""
        defaults = self._defaults.items()
        constants = tuple(each for each in defaults if type(each[1]) in _CONSTANT_TYPES)
        return self.trace_for(constants)[0].source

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
