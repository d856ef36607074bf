"""Complex arrays and numbers, against NumPy."""

import numpy as np
import pytest
from support import assert_close, normal, refused

import ocblas
from ocblas import asarray


def complex_normal(*shape, seed=0, dtype=np.complex64):
    return (normal(*shape, seed=seed) + 1j * normal(*shape, seed=seed + 100)).astype(dtype)


@pytest.mark.parametrize("dtype, tolerance", [(np.complex64, 1e-5), (np.complex128, 1e-13)])
@pytest.mark.parametrize(
    "formula",
    [
        lambda m, a, b: (a - 2j) * b.conj() / (b + 0.5),
        lambda m, a, b: m.exp(1j * m.real(a)) * abs(b) - a**2,
        lambda m, a, b: m.where(m.imag(a) > 0, b, 1 - 1j) + (a == b),
        lambda m, a, b: (a * m.conj(b)).sum(axis=1),
        lambda m, a, b: abs(a - a.mean(axis=0)),
        lambda m, a, b: a @ b + 1,
        lambda m, a, b: m.real(a) @ b,
        lambda m, a, b: abs(a @ m.conj(b)) + (a @ m.imag(b)) * (a @ b),
    ],
)
def test_formulas_give_what_numpy_does(formula, dtype, tolerance):
    a, b = complex_normal(5, 7, dtype=dtype), complex_normal(7, seed=1, dtype=dtype)
    expected = formula(np, a, b)
    fused = ocblas.fuse(lambda a, b: formula(ocblas, a, b))
    for result in (fused(asarray(a), asarray(b)), formula(ocblas, asarray(a), asarray(b))):
        assert result.numpy().dtype == expected.dtype
        assert_close(result, expected, tolerance)


@pytest.mark.parametrize("dtype, tolerance", [(np.complex64, 1e-4), (np.complex128, 1e-12)])
def test_products_of_matrices(dtype, tolerance):
    def formulas(m, a, b):
        return abs(a @ b), m.exp(m.real(a) @ b / 8j), (m.conj(a) @ b).sum(axis=0)

    a, b = complex_normal(33, 20, dtype=dtype), complex_normal(20, 17, seed=1, dtype=dtype)
    results = ocblas.fuse(lambda a, b: formulas(ocblas, a, b))(asarray(a), asarray(b))
    for result, expected in zip(results, formulas(np, a, b), strict=True):
        assert_close(result, expected, tolerance)


def test_arrays():
    values = complex_normal(3, 4)
    array = asarray(values)
    assert (array.dtype, array.nbytes) == ("cf32", 96)
    assert (array.T[::-1].numpy() == values.T[::-1]).all()
    assert array.__cuda_array_interface__["typestr"] == "<c8"
    assert asarray([1, 2j]).dtype == "cf64" and asarray([1], "complex64").tolist() == [1 + 0j]
    assert complex(ocblas.complex(asarray(1.0), 2)) == 1 + 2j
    with refused("'f32' does not take a complex value"):
        asarray(values, "f32")
    with refused("its output is f32"):
        ocblas.empty(1)[...] = 1j
    real = asarray([1.0])
    with refused("its output is f64"):
        real *= 1j


def test_numbers_have_no_type_of_their_own():
    x = asarray([2], "f32")
    for number in (1 + 2j, np.complex64(1 + 2j), np.complex128(1 + 2j)):
        assert (x * number).dtype == "cf32" and (x * number).tolist() == [2 + 4j]


def test_fused_functions_take_complex_numbers():
    @ocblas.fuse
    def scaled(x, s):
        s *= 2
        return ocblas.complex(x * s.real, s.imag) if isinstance(s, complex) else x * s

    x = asarray([3], "f32")
    assert [scaled(x, s).item() for s in (1 + 2j, 0.5, 2 - 1j)] == [6 + 4j, 3, 12 - 2j]
    literal = ocblas.fuse(lambda x: ocblas.where(x > 0, complex(-0.0, -np.inf), x))(x).item()
    assert np.signbit(literal.real) and literal.imag == -np.inf
