"""CUDA graphs of ocblas's calls."""

from collections.abc import Callable
from typing import Any

from ocblas import _core
from ocblas._errors import ArgumentError


class Graph:
    """These are the calls that `ocblas.capture` recorded. It keeps their arrays alive."""

    __module__ = "ocblas"

    def __init__(self, recorded: _core.Graph, result: Any) -> None:
        self._recorded = recorded
        self._result = result

    @property
    def result(self) -> Any:
        """This is what the function returned. Each launch writes its arrays anew."""
        return self._result

    def launch(self) -> None:
        """Runs the calls again, on the current stream of their arrays."""
        self._recorded.launch()


def capture(function: Callable[[], Any]) -> Graph:
    """Calls the function once, and records its ocblas calls instead of running them.

    Other libraries' work in the function runs at once, and is not recorded. Numbers keep the
    values that they had, so pass one that changes as an array without axes.
    """
    if not callable(function):
        raise ArgumentError("ocblas.capture: it takes a function, as in capture(lambda: step(...))")
    recorded = _core.Graph()
    recorded.begin()
    try:
        result = function()
    finally:
        has_calls = recorded.end()
    if not has_calls:
        raise ArgumentError("ocblas.capture: the function made no ocblas call on this thread")
    return Graph(recorded, result)
