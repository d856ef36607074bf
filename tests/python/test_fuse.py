"""Functions that are traced into expressions."""

import math
import sys

import numpy as np
import pytest
from support import assert_close, normal, refused

import ocblas
from ocblas import asarray

RATE = 2.0


@ocblas.fuse
def mlp(x, w1, w3):
    """Gates one product by another."""
    return ocblas.silu(x @ w1) * (x @ w3)


def test_a_function_is_one_launch_and_shows_its_text():
    x, w1, w3 = normal(3, 8), normal(8, 5, seed=1), normal(8, 5, seed=2)
    assert mlp.source == "result1 = silu(x @ w1) * (x @ w3)"
    assert (mlp.__name__, mlp.__doc__) == ("mlp", "Gates one product by another.")
    arrays = [asarray(each) for each in (x, w1, w3)]
    assert_close(mlp(*arrays), (x @ w1) / (1 + np.exp(-x @ w1)) * (x @ w3))
    assert len(mlp.explain(*arrays).launches) == 1
    assert ".entry" in mlp.ptx(*arrays)


def test_reductions_drop_their_axes():
    fused = ocblas.fuse(lambda x: (x - ocblas.max(x, axis=1), x.sum(1, keepdims=True)))
    x = normal(3, 3)
    for result, expected in zip(
        fused(asarray(x)), (x - x.max(1), x.sum(1, keepdims=True)), strict=True
    ):
        assert_close(result, expected)


def test_updates_write_in_place_and_in_order():
    @ocblas.fuse
    def step(p, g, log, lr=0.5):
        before = p * 10
        p -= lr * g
        alias = total = p + 0
        total += before
        log[...] = alias
        ocblas.neg(g, out=g)
        return p, before, g + 0

    p, g, log = asarray([4.0]), asarray([2.0]), ocblas.empty(1)
    same, before, negated = step(p, g, log=log)
    assert same is p
    assert [each.item() for each in (p, before, log, g, negated)] == [3, 40, 43, -2, -2]


def test_literals_and_names_keep_their_meaning():
    @ocblas.fuse
    def awkward(pi, größe, t1, unused):
        shared = pi ^ 6
        return shared * shared + (-2) ** größe, -(0 - t1) / -0.0, ocblas.min(t1, math.inf), 7, t1

    results = awkward(asarray([3], "i32"), asarray([2], "i32"), asarray([1.0]), object())
    assert [each.item() for each in results] == [29, -math.inf, 1, 7, 1]


def test_none_bools_and_text_are_not_traced():
    @ocblas.fuse
    def layer(x, bias=None, *, activation="relu", negate=False):
        y = getattr(ocblas, activation)(x if bias is None else x + bias)
        return -y if negate else y

    x = asarray([-2.0])
    assert layer(x).item() == 0
    assert layer(x, 5).item() == 3
    assert layer(x, activation="abs", negate=True).item() == -2
    assert layer.source == "result1 = -abs(x)"


def test_a_changed_global_or_enclosed_number_is_seen(monkeypatch):
    offset = 1
    fused = ocblas.fuse(lambda x: x * RATE + offset)
    x = asarray([1.0])
    assert fused(x).item() == 3
    monkeypatch.setitem(globals(), "RATE", 5.0)
    assert fused(x).item() == 6
    offset = 2
    assert fused(x).item() == 7


def test_an_inner_functions_global_is_seen_too(monkeypatch):
    inner = ocblas.fuse(lambda x: x * RATE)
    outer = ocblas.fuse(lambda x: inner(x) + 1)
    assert outer(WEIGHT).item() == 3
    monkeypatch.setitem(globals(), "RATE", 5.0)
    assert outer(WEIGHT).item() == 6


def test_numbers_behave_as_pythons():
    def series(x, b):
        total, power = 0, b
        for _ in range(3):
            total += x * power
            power *= b
        return total + b if isinstance(b, float) else total

    fused = ocblas.fuse(series)
    assert [fused(WEIGHT, b).item() for b in (2, 2.0, np.float32(2))] == [14, 16, 16]


def test_an_update_that_would_change_a_type_is_refused():
    @ocblas.fuse
    def temporary(a, b):
        t = a * 2
        t += b
        return t

    @ocblas.fuse
    def parameter(a, b):
        a *= b
        a += 1

    half, whole = asarray([1], "f16"), asarray([3], "i32")
    assert temporary(half, half).dtype == "f16"
    with refused("put f64 of shape (1) into f16"):
        temporary(half, WEIGHT)
    with refused("put f16 of shape (2) into f16 of shape (1)"):
        temporary(half, asarray([1, 2], "f16"))
    with refused("put f32 of shape (1) into i32"):
        parameter(whole, 0.5)
    parameter(half, WEIGHT)
    assert (half.item(), whole.item()) == (2, 3)


def test_fused_functions_nest_and_loops_unroll():
    inner = ocblas.fuse(lambda x: x + 1)

    @ocblas.fuse
    def outer(x):
        for _ in range(300):
            x = inner(x)
        return x

    assert outer(asarray([0], "i32")).item() == 300


def test_a_branch_is_refused_by_name_and_line():
    line = sys._getframe().f_lineno + 4

    @ocblas.fuse
    def branching(x, limit):
        if ocblas.sum(x) > limit:
            return x
        return -x

    with refused(f"branching, line {line} of {__file__}", "'limit' and 'x'", "ocblas.where"):
        branching(asarray([1.0]), 0)
    assert (asarray([1.0]) + 1).item() == 2


WEIGHT = asarray([1.0])


@pytest.mark.parametrize(
    "function, message",
    [
        (lambda x: max(x, 0), "branches"),
        (lambda x: 0 < x < 1, "branches"),
        (lambda x: math.exp(x), "Python needs the number in 'x'"),
        (lambda x: ocblas.sum(x, axis=x), "Python needs the number"),
        (lambda x: x[[0]], "a subscript has a list"),
        (lambda x: x.reshape(*x.shape), "the rank"),
        (lambda x: x.transpose(0, 1), "swapaxes"),
        (lambda x: x.T.__setitem__(0, 1), "through a view"),
        (lambda x: x * WEIGHT, "pass every array as an argument"),
        (lambda x: WEIGHT * x, "pass every array as an argument"),
        (lambda x: np.ones(1) * x, "pass every array as an argument"),
        (lambda x: ocblas.relu(x, out=WEIGHT), "no parameter"),
        (lambda x: ocblas.fill(0, out=x + 1), "has no memory"),
        (lambda x: ocblas.eval("x", x=x), "cannot be traced"),
        (lambda x: None, "returns nothing"),
        (lambda x: {"y": x}, "type dict"),
        (lambda x: 1.5 * ocblas.div(x, 2), "a // b"),
        (lambda x, y: x + y, "'y' is missing"),
        (lambda self: self, "is a method"),
        (lambda x: {1: 2}[x], "looks up"),
        (lambda: 1, "too many"),
        (lambda *x: x, "name each parameter"),
    ],
)
def test_what_cannot_be_traced_is_refused(function, message):
    with refused(message):
        ocblas.fuse(function)(asarray([1], "i32"))


def test_a_later_calls_refusal_names_the_function():
    fused = ocblas.fuse(lambda a, b: a + b)
    for _ in range(2):
        assert fused(WEIGHT, WEIGHT).item() == 2
    with refused("<lambda>: ", "do not broadcast"):
        fused(asarray([1, 2]), asarray([1, 2, 3]))


def test_wrong_keywords_are_refused():
    with refused("mlp(x, w1, w3): 'w2' is not one of its parameters"):
        mlp(WEIGHT, WEIGHT, w2=WEIGHT)
    with refused("'x' is given twice"):
        mlp(WEIGHT, WEIGHT, WEIGHT, x=WEIGHT)
