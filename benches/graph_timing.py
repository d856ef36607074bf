"""Times calls beside their peers, and prints each row with its target.

Each side is timed as a CUDA graph, whose calls take turns at enough sets of operands to overflow
the L2 cache.
"""

import argparse
import json
import re
import statistics
import sys
from collections.abc import Callable, Iterable
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import torch

import ocblas

Works = list[Callable[[], Any]]
Tensors = dict[str, Any]

CYCLED_BYTES = 256 << 20


class Row(NamedTuple):
    """`measure` returns our time and the peer's, whose time over ours must reach `target`."""

    name: str
    peer: str
    target: float
    measure: Callable[[], list[float]]
    # Both are shown in millionths.
    unit: str = "µs"


def graph_of(works: Works) -> Any:
    for work in works:
        work()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        for work in works:
            work()
    return graph


def medians(*sides: Works) -> list[float]:
    """Returns the seconds of one call. The sides take turns, so a drift of the clocks hits all."""
    graphs = [graph_of(works) for works in sides]
    times: list[list[float]] = [[] for _ in sides]
    for _ in range(8):
        for graph, works, own in zip(graphs, sides, times, strict=True):
            start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
            graph.replay()
            start.record()
            graph.replay()
            stop.record()
            stop.synchronize()
            own.append(start.elapsed_time(stop) / 1e3 / len(works))
    return [statistics.median(own) for own in times]


@cache
def seconds_per_byte() -> float:
    source = torch.randn(1 << 28, device="cuda")
    copy = partial(ocblas.cast, source, "f32", out=torch.empty_like(source))
    theirs = partial(torch.empty_like(source).copy_, source)
    return min(medians([copy] * 2, [theirs] * 2)) / (2 << 30)


def normal(*shape: int, dtype: Any = torch.float16) -> Any:
    return torch.randn(shape, device="cuda").to(dtype)


def report(rows: Iterable[Row]) -> int:
    """Measures the rows that the command line picks. Returns 1 if one is missed."""
    parser = argparse.ArgumentParser()
    parser.add_argument("pattern", nargs="?", default="", help="a regular expression for rows")
    parser.add_argument("--json", type=Path, help="also write the rows to this file")
    given = parser.parse_args()
    device = torch.cuda.get_device_name()
    print(f"{device}; the copy moves {1e-9 / seconds_per_byte():.0f} GB/s")
    results: list[dict[str, Any]] = []
    for name, peer, target, measure, unit in rows:
        if not re.search(given.pattern, name):
            continue
        ours, theirs = measure()
        ratio = theirs / ours
        group = Path(sys.argv[0]).stem
        results.append(
            {"group": group, "name": name, "peer": peer, "ratio": ratio, "target": target}
        )
        print(
            f"{name:36}{ours * 1e6:11.1f} {unit}{peer:>12}{theirs * 1e6:11.1f} {unit}"
            f"{ratio:7.3f}x, target {target:.3g}{'  MISSED' if ratio < target else ''}"
        )
    if given.json:
        given.json.write_text(json.dumps({"device": device, "rows": results}))
    return int(any(row["ratio"] < row["target"] for row in results))
