"""The named functions, against NumPy."""

import inspect
import math

import numpy as np
import pytest
from support import assert_close, normal, refused

import ocblas
from ocblas import _functions, asarray

erf = np.vectorize(math.erf)


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def gelu(x):
    return x / 2 * (1 + np.tanh(math.sqrt(2 / math.pi) * (x + 0.044715 * x**3)))


def gelu_erf(x):
    return x / 2 * (1 + erf(x / math.sqrt(2)))


def backward(function):
    return lambda x, dy: (function(x + 1e-6) - function(x - 1e-6)) / 2e-6 * dy


LIKE_NUMPY = """tanh add abs sign square reciprocal sqrt exp exp2 expm1 log log2 log1p sin cos tan
    floor ceil round trunc fmax fmin greater less greater_equal less_equal equal not_equal where"""
# Each takes its arguments in the order that the function should.
REFERENCES = {name: getattr(np, name) for name in LIKE_NUMPY.split()} | {
    "relu": lambda x: np.maximum(x, 0),
    "gelu": gelu,
    "gelu_erf": gelu_erf,
    "sigmoid": sigmoid,
    "silu": lambda x: x * sigmoid(x),
    "scale": np.multiply,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "fill": lambda value: value,
    "neg": np.negative,
    "rsqrt": lambda x: x**-0.5,
    "erf": erf,
    "erfc": lambda x: 1 - erf(x),
    "add_scalar": np.add,
    "pow": np.power,
    "pow_scalar": np.power,
    "powi": np.power,
    "clamp": np.clip,
    "leaky_relu": lambda x, slope: np.where(x > 0, x, slope * x),
    "elu": lambda x, alpha: np.where(x > 0, x, alpha * np.expm1(x)),
    "softplus": lambda x: np.logaddexp(0, x),
    "mish": lambda x: x * np.tanh(np.logaddexp(0, x)),
    "hard_sigmoid": lambda x: np.clip(x / 6 + 0.5, 0, 1),
    "hard_swish": lambda x: x * np.clip(x / 6 + 0.5, 0, 1),
    "max": np.maximum,
    "min": np.minimum,
    "axpby": lambda a, b, alpha, beta: alpha * a + beta * b,
    "swiglu": lambda a, b: a * sigmoid(a) * b,
    "geglu": lambda a, b: gelu(a) * b,
    "close": lambda a, b, tol: abs(a - b) <= tol,
    "fma": lambda a, b, c: a * b + c,
    "safe_div": lambda a, b, eps: np.where(abs(b) > eps, a / b, 0),
    "safe_log": lambda x, eps: np.where(x > eps, np.log(x), -np.inf),
    "safe_sqrt": lambda x: np.sqrt(np.maximum(x, 0)),
    "relu_backward": lambda x, dy: (x > 0) * dy,
    "leaky_relu_backward": lambda x, dy, slope: np.where(x > 0, 1, slope) * dy,
    "gelu_backward": backward(gelu),
    "gelu_erf_backward": backward(gelu_erf),
    "silu_backward": backward(lambda x: x * sigmoid(x)),
    "sigmoid_backward": backward(sigmoid),
    "tanh_backward": backward(np.tanh),
}
SCALARS = dict(alpha=0.75, beta=-2.0, p=1.5, k=3, lo=-0.5, hi=0.25, slope=0.1, tol=0.5, eps=0.3)
REDUCTIONS = ["sum", "mean", "var", "max", "min", "argmax", "argmin"]


@pytest.mark.parametrize("name", REFERENCES)
def test_an_elementwise_function_matches_its_reference(name):
    function = getattr(ocblas, name)
    parameters = inspect.signature(function).parameters.values()
    names = [each.name for each in parameters if each.kind != each.KEYWORD_ONLY]
    values = [SCALARS.get(n) or normal(3, 7, seed=i, dtype=float) for i, n in enumerate(names)]
    arguments = [each if np.isscalar(each) else asarray(each) for each in values]
    with np.errstate(all="ignore"):
        expected = REFERENCES[name](*values)
    assert_close(function(*arguments), expected, 1e-7)
    out = ocblas.empty((3, 7), "f32")
    assert function(**dict(zip(names, arguments, strict=True)), out=out) is out
    assert_close(out, expected)


def test_every_function_has_a_docstring_and_a_test():
    casts = {name for name in _functions.__all__ if name in ocblas._dtypes.NAMES}
    rows = {"softmax", "log_softmax", "rms_norm", "layer_norm"}
    assert len(casts) >= 9
    assert all(getattr(ocblas, name).__doc__ for name in _functions.__all__)
    assert {*REFERENCES, *REDUCTIONS, *rows, *casts} <= set(_functions.__all__)


@pytest.mark.parametrize("name", REDUCTIONS)
@pytest.mark.parametrize("axis", [None, 0, 1, -1])
@pytest.mark.parametrize("keepdims", [False, True])
def test_a_reduction_has_numpys_shape(name, axis, keepdims):
    x = normal(3, 1, 5)
    expected = getattr(np, name)(x, axis=axis, keepdims=keepdims)
    assert_close(getattr(ocblas, name)(asarray(x), axis=axis, keepdims=keepdims), expected)
    assert_close(getattr(asarray(x), name)(axis, keepdims=keepdims), expected)


def test_the_softmaxes_and_norms():
    x, w, b = normal(4, 9), normal(9, seed=1), normal(9, seed=2)
    a = asarray(x)
    assert_close(ocblas.softmax(a), np.exp(x) / np.exp(x).sum(-1, keepdims=True))
    assert_close(ocblas.log_softmax(a, axis=0), x - np.log(np.exp(x).sum(0)))
    scaled = x / np.sqrt((x * x).mean(-1, keepdims=True) + 0.1)
    assert_close(ocblas.rms_norm(a, asarray(w), 0.1), scaled * w)
    assert_close(ocblas.rms_norm(a, None, eps=0.1), scaled)
    centred = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 0.1)
    assert_close(ocblas.layer_norm(a, asarray(w), asarray(b), 0.1), centred * w + b)
    assert_close(ocblas.layer_norm(a, None, None, 0.1), centred)


@pytest.mark.parametrize(
    "left, right",
    [((3, 4), (4, 5)), ((4,), (4, 5)), ((3, 4), (4,)), ((4,), (4,)), ((2, 1, 3, 4), (5, 4, 2))]
    + [((3, 0), (0, 2)), ((0, 4), (4, 2))],
)
def test_matmul_has_numpys_shapes(left, right):
    a, b = normal(*left), normal(*right, seed=1)
    assert_close(ocblas.matmul(asarray(a), asarray(b)), a @ b)


def test_results_have_the_inferred_type():
    k, h = asarray([0, 51, 255], "u8"), asarray([1, 2, 3], "bf16")
    assert (k / 255).dtype == "f32" and (k / 255).tolist()[1] == np.float32(0.2)
    assert [(h * 0.5).dtype, (k > h).dtype, k.sum().dtype] == ["bf16", "bool", "i64"]
    assert ocblas.cast(k, np.float16).dtype == ocblas.f16(k).dtype == "f16"
    assert ocblas.cast(asarray([300.0, -1.0]), "u8").tolist() == [255, 0]
    assert ocblas.sqrt(4).item() == 2


def test_numbers_of_any_kind_pass_exactly():
    k = asarray([0], "i64")
    assert (k + (2**63 - 1)).item() == 2**63 - 1
    assert (k + np.int16(3)).tolist() == [3] and (k + np.True_).tolist() == [1]
    assert (np.float32(0.5) + k).tolist() == [0.5]
    with refused("b does not fit i64"):
        k + 2**63
    with refused("b is of type str"):
        k + "1"


def test_div_refuses_two_integers_and_writes_nothing():
    k, out = asarray([7], "i32"), asarray([5.0])
    for other in (k, 2, k > 0):
        with refused("ocblas.div", "a / b", "a // b"):
            ocblas.div(k, other, out=out)
    assert out.tolist() == [5]
    assert ocblas.div(k, 2.0).tolist() == [3.5]


def test_a_bad_axis_or_output_is_refused():
    x = asarray(normal(2, 3))
    with refused("ocblas.sum: axis=2 is out of range"):
        ocblas.sum(x, axis=2)
    with refused("axis is '0); y = (x'"):
        ocblas.sum(x, axis="0); y = (x")
    with refused("takes no axis"):
        ocblas.max(x, x, axis=0)
    with refused("out has shape (3)"):
        ocblas.relu(x, out=x[0])
    with refused("out is a number"):
        ocblas.relu(x, out=1.0)
    with refused("share elements", status="OVERLAP"):
        ocblas.relu(x[:, :2], out=x[:, 1:])


def test_the_math_mode_reaches_the_product():
    a, b = ocblas.empty((512, 512)), ocblas.empty((512, 512))
    product = ocblas.Expr("a @ b")
    assert "tf32" not in product.ptx(a=a, b=b)
    ocblas.set_options(math_mode="tf32")
    try:
        assert "tf32" in product.ptx(a=a, b=b)
        ocblas.set_options(math_mode="fma")
        assert "gemm_fma" in product.ptx(a=a, b=b)
    finally:
        ocblas.set_options(math_mode="default")
    with refused("math_mode is 'fast'"):
        ocblas.set_options(math_mode="fast")
