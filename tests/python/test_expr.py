"""Expressions given as text."""

import pickle

import numpy as np
import pytest
from support import assert_close, needs_gpu, normal, refused

import ocblas
from ocblas import asarray


def test_a_bare_value_is_returned():
    x, b = normal(2, 3), normal(3)
    assert_close(ocblas.eval("t = x + b; t * s", x=asarray(x), b=asarray(b), s=0.5), (x + b) / 2)
    assert_close(ocblas.eval("sum(x, axis=1)  # rows\n", x=asarray(x)), x.sum(1))


def test_out_takes_a_bare_value_unless_the_text_has_that_name():
    x, y = asarray([1.0, 2.0]), ocblas.empty(2, "i32")
    assert ocblas.eval("x * 2", x=x, out=y) is y
    assert ocblas.eval("out + 1", out=y).tolist() == [3, 5]
    assert y.tolist() == ocblas.eval("x * 2", x=x, out=None).tolist() == [2, 4]
    assert ocblas.eval("source + self", source=x, self=1).tolist() == [2, 3]


def test_assigned_names_are_written_in_place():
    m, p, g = (asarray([value]) for value in (1.0, 10.0, 3.0))
    step = ocblas.Expr("m = b*m + (1-b)*g; p -= lr*m")
    assert step(m=m, p=p, g=g, b=0.5, lr=2) is None
    assert (m.item(), p.item(), g.item()) == (2, 6, 3)


def test_returns_allocates_what_is_not_given():
    x = asarray([-1.0, 2.0, 3.0])
    both = ocblas.Expr("y = relu(x); s = sum(y)", returns=["y", "s"])
    y, s = both(x=x)
    assert (y.tolist(), s.tolist()) == ([0, 2, 3], 5)
    again, s = both(x=x + 1, y=y)
    assert again is y and s.item() == 7
    assert ocblas.Expr("y = -x", returns="y")(x=x).tolist() == [1, -2, -3]
    assert pickle.loads(pickle.dumps(both))(x=x)[1].item() == 5


def test_a_returned_names_earlier_values_are_not_rounded_to_its_type():
    expr = ocblas.Expr("y = x * 2.5; y_ = y; y = i32(sum(y * y_))  # done", returns="y")
    assert expr(x=asarray([1.0, 1.0])).item() == 12


def test_each_call_gets_its_own_shape_and_type():
    expr = ocblas.Expr("x + s")
    for shape, dtype, s, result in [(3, "i8", 1, "i8"), (3, "i8", 1.0, "f32"), (4, "i8", 1, "i8")]:
        y = expr(x=asarray(np.ones(shape), dtype), s=s)
        assert (y.tolist(), y.dtype) == ([2] * shape, result)


def test_wrong_names_are_refused_and_nothing_is_written():
    x = asarray([1.0])
    expr = ocblas.Expr("x += bias")
    with refused("'bias' is missing"):
        expr(x=x)
    with refused("'bais' is not a name", "x, bias"):
        expr(x=x, bais=1)
    with refused("by its name"):
        expr(x, 1)
    with refused("bias is of type NoneType"):
        expr(x=x, bias=None)
    with refused("bias is on the CPU", "ocblas.asarray", status="INVALID_POINTER"):
        expr(x=x, bias=np.ones(1))
    assert x.tolist() == [1]


@pytest.mark.parametrize(
    "arguments, message",
    [
        (("y = x ^ 2",), "line 1, column 7"),
        (("y = x\0 + 1",), "zero byte"),
        (("y = x + '\ud800'",), "not valid Unicode"),
        ((b"y = x",), "source is of type bytes"),
        (("y = x", ["z"]), "returns has 'z'"),
        (("y = x", "x"), "returns has 'x'"),
        (("y = x", [1]), "a name in returns"),
        (("y = x; y + 1", ["y"]), "bare value"),
        (("x; y = x",), "only the last statement"),
    ],
)
def test_a_bad_text_is_refused_at_once(arguments, message):
    with refused("ocblas.Expr", message):
        ocblas.Expr(*arguments)


def test_a_result_that_numpy_would_shape_otherwise_is_refused():
    x, b = asarray(normal(3, 3)), asarray(normal(3))
    with refused("keepdims=False"):
        ocblas.eval("b - sum(x, axis=1)", x=x, b=b)


def test_explain_shows_the_launches_and_runs_nothing():
    x, y = asarray(normal(8, 8)), asarray(np.zeros((8, 8), np.float32))
    expr = ocblas.Expr("y = relu(x @ x) @ x")
    plan = expr.explain(x=x, y=y)
    assert len(plan.launches) == len(plan.kernels) == 2 and plan.scratch_bytes >= 8 * 8 * 4
    assert str(plan).startswith("2 launches")
    assert all(f".entry {kernel}" in expr.ptx(x=x, y=y) for kernel in plan.kernels)
    assert not y.numpy().any()
    assert ocblas.Expr("x + 1").explain(x=x).scratch_bytes == 0


def test_an_error_survives_pickling():
    with pytest.raises(ocblas.Error) as caught:
        ocblas.eval("x @ x", x=asarray([[1]], "i32"))
    copy = pickle.loads(pickle.dumps(caught.value))
    assert (str(copy), copy.status) == (str(caught.value), ocblas.Status.NOT_SUPPORTED)


@needs_gpu
def test_a_text_calls_cuda_functions():
    expr = ocblas.Expr("twice(x)", cuda_functions="__device__ float twice(float x) { return 2*x; }")
    assert expr(x=asarray([3], "f32")).tolist() == [6]
