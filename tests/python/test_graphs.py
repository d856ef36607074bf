"""ocblas.capture."""

import gc

import numpy as np
import pytest
from support import refused

import ocblas
from ocblas import asarray


def test_a_graph_runs_only_when_launched():
    p, g, rate = asarray([10.0]), asarray([1.0]), asarray(2.0)
    step = ocblas.Expr("p -= lr * g")
    graph = ocblas.capture(lambda: step(p=p, g=g, lr=rate))
    assert p.item() == 10
    graph.launch()
    rate[...] = 3
    graph.launch()
    ocblas.synchronize()
    assert p.item() == 5


def test_a_graph_keeps_its_arrays_and_renews_its_results():
    x = asarray(np.eye(3))
    graph = ocblas.capture(lambda: ocblas.eval("(a + 1) @ a", a=x * asarray(2.0)).sum())
    gc.collect()
    others = [asarray(np.full((3, 3), 7.0)) for _ in range(8)]
    graph.launch()
    assert graph.result.item() == 30
    x *= 0
    graph.launch()
    assert graph.result.item() == 0
    assert all((each.numpy() == 7).all() for each in others)


def test_a_failed_capture_leaves_calls_running():
    x = asarray([1.0])
    inner = ocblas.capture(lambda: x + 1)
    with pytest.raises(ZeroDivisionError):
        ocblas.capture(lambda: (ocblas.neg(x, out=x), 1 / 0))
    for action in (x.numpy, ocblas.synchronize, inner.launch, lambda: ocblas.capture(x.copy)):
        with refused("inside ocblas.capture"):
            ocblas.capture(lambda action=action: (x + 1, action()))
    with refused("takes a function"):
        ocblas.capture(None)
    with refused("no ocblas call"):
        ocblas.capture(lambda: None)
    assert (x + 1).item() == 2
