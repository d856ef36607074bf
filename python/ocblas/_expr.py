"""Expressions given as text."""

from collections.abc import Iterable
from typing import Any

from ocblas._errors import ArgumentError
from ocblas._explanation import Explanation, explain
from ocblas._program import Spec, is_compiling, parsed, run


def _check_text(label: str, name: str, text: Any) -> None:
    if not isinstance(text, str):
        raise ArgumentError(f"{label}: {name} is of type {type(text).__name__}; it must be a str")


class Expr:
    """Text such as "m = b*m + (1-b)*g; p -= lr*m", to call with its names as keywords.

    An assigned name that is given an array is written in place. `returns` is a name, or a list of
    names, whose values a call returns; it allocates those that it is not given. Text that ends in
    a bare value returns that. `cuda_functions` has `__device__` functions for the text to call.
    """

    __module__ = "ocblas"

    def __init__(
        self, source: str, returns: str | Iterable[str] = (), cuda_functions: str | None = None
    ) -> None:
        _check_text("ocblas.Expr", "source", source)
        if cuda_functions is not None:
            _check_text("ocblas.Expr", "cuda_functions", cuda_functions)
        if isinstance(returns, str) or not isinstance(returns, Iterable):
            _check_text("ocblas.Expr", "returns", returns)
        else:
            returns = tuple(returns)
            for name in returns:
                _check_text("ocblas.Expr", "a name in returns", name)
        self._spec = Spec("ocblas.Expr", source, returns, cuda_functions)
        if not is_compiling():
            parsed(self._spec)

    @property
    def source(self) -> str:
        return self._spec.source

    def __call__(self, /, *positional: Any, **values: Any) -> Any:
        if positional:
            raise ArgumentError("ocblas.Expr: give each value by its name, as in expr(x=x)")
        return run(self._spec, values, values.pop("out", None))

    def explain(self, /, **values: Any) -> Explanation:
        """Returns the launches that this call would make. It compiles them, and runs nothing."""
        return explain(self._spec, values)[0]

    def ptx(self, /, **values: Any) -> str:
        """Returns the PTX of each of those launches."""
        return explain(self._spec, values)[1]

    def __repr__(self) -> str:
        returns = f", returns={self._spec.returns!r}" if self._spec.returns else ""
        return f"ocblas.Expr({self.source!r}{returns})"


def eval(source: str, /, **values: Any) -> Any:
    """Runs text as `Expr(source)(**values)` does, and returns the bare value that ends it."""
    _check_text("ocblas.eval", "source", source)
    return run(Spec("ocblas.eval", source), values, values.pop("out", None))
