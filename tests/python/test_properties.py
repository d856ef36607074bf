"""Random views, operators and traced functions, against NumPy."""

import operator

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

import ocblas
from ocblas import asarray

SHAPES = arrays.array_shapes(min_dims=0, max_dims=4, min_side=0, max_side=4)
DTYPES = st.sampled_from(["float32", "float64", "float16", "int32", "int64", "int8", "uint8", "?"])
COMPARISONS = ["lt", "le", "gt", "ge", "eq", "ne"]


def assert_same(array, expected):
    actual, expected = array.numpy(), np.asarray(expected)
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype)
    np.testing.assert_array_equal(actual, expected)


@settings(max_examples=200)
@given(st.data())
def test_chains_of_views_match_numpys(data):
    whole = data.draw(arrays.arrays(DTYPES, SHAPES))
    ours = base = asarray(whole)
    theirs = whole
    for _ in range(3):
        key = data.draw(arrays.basic_indices(theirs.shape, allow_newaxis=True, max_dims=6))
        # An ellipsis makes NumPy give a view, and not a number.
        key = key if isinstance(key, tuple) else (key,)
        ours, theirs = ours[key], theirs[key if ... in key else (*key, ...)]
        axes = data.draw(st.permutations(range(theirs.ndim)))
        ours, theirs = ours.transpose(axes), theirs.transpose(axes)
        assert_same(ours, theirs)
    shape = data.draw(st.permutations(theirs.shape))
    assert_same(ours.reshape(shape), theirs.reshape(shape))
    ours[...] = theirs[...] = True
    assert_same(base, whole)


@settings(max_examples=200)
@given(st.data())
def test_operators_broadcast_as_numpys(data):
    dtype = np.dtype(data.draw(DTYPES))
    names = COMPARISONS + {
        "f": ["add", "sub", "mul", "truediv"],
        "b": ["and_", "or_", "xor", "mul"],
    }.get(dtype.kind, ["add", "sub", "mul", "floordiv", "mod", "and_", "or_", "xor", "rshift"])
    apply = getattr(operator, data.draw(st.sampled_from(names)))
    shapes = data.draw(arrays.mutually_broadcastable_shapes(num_shapes=2, min_side=0, max_side=3))
    a, b = (data.draw(arrays.arrays(dtype, shape)) for shape in shapes.input_shapes)
    with np.errstate(all="ignore"):
        assert_same(apply(asarray(a), asarray(b)), apply(a, b))


@settings(max_examples=100)
@given(st.data())
def test_reductions_of_reductions_have_numpys_shape(data):
    shapes = arrays.array_shapes(min_dims=2, max_dims=4, max_side=3)
    x = data.draw(arrays.arrays("int64", shapes, elements=st.integers(-99, 99)))
    inner, outer = (data.draw(st.sampled_from(["sum", "max", "argmin"])) for _ in range(2))
    first, second = (data.draw(st.integers(-rank, rank - 1)) for rank in (x.ndim, x.ndim - 1))
    assert_same(ocblas.eval(f"{inner}(x, axis={first})", x=asarray(x)), getattr(x, inner)(first))

    def both(x):
        return getattr(getattr(x, inner)(first), outer)(second)

    assert_same(ocblas.fuse(both)(asarray(x)), both(x))


INDEX = st.integers(0, 30)
STEPS = st.tuples(
    st.sampled_from(["add", "sub", "mul", "xor", "and_", "floordiv"]),
    INDEX,
    st.one_of(INDEX.map(lambda place: [place]), st.integers(-5, 5)),
    st.sampled_from(["new", "reflected", "in place", "assigned"]),
)


@settings(max_examples=150)
@given(st.lists(STEPS, min_size=1, max_size=10), st.lists(INDEX, min_size=1, max_size=3))
def test_a_traced_function_does_what_it_does_to_numpys_arrays(steps, returned):
    def program(a, b):
        values = [a, b]
        for name, left, right, way in steps:
            x = values[left % len(values)]
            y = values[right[0] % len(values)] if isinstance(right, list) else right
            if way == "in place":
                getattr(operator, f"i{name.rstrip('_')}")(x, y)
            elif way == "assigned":
                values[left % 2][...] = y
            else:
                values.append(getattr(operator, name)(*((x, y) if way == "new" else (y, x))))
        return [values[place % len(values)] for place in returned]

    theirs = [np.array([3, -7, 100, 0]), np.array([5, 2, -9, 1])]
    ours = [asarray(each) for each in theirs]
    results = ocblas.fuse(program)(*ours)
    with np.errstate(all="ignore"):
        expected = program(*theirs)
    for actual, wanted in zip([*results, *ours], [*expected, *theirs], strict=True):
        assert_same(actual, wanted)
