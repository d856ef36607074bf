"""JAX's arrays. On the simulator they are on the CPU."""

import os

import numpy as np
import pytest
from support import refused

import ocblas

os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
jax = pytest.importorskip("jax")


@pytest.fixture
def jnp(device):
    with jax.default_device(jax.devices(device)[0]):
        yield jax.numpy


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "float16", "int32", "uint8"])
def test_results_are_jaxs(jnp, dtype):
    x = jnp.arange(12, dtype=dtype).reshape(3, 4)
    y = ocblas.add(x, x)
    assert isinstance(y, jax.Array) and y.dtype == x.dtype and y.devices() == x.devices()
    assert (y == x + x).all() and (ocblas.eval("x > 5", x=x) == (x > 5)).all()
    assert ocblas.argmax(x) == 11 and ocblas.relu(x[:0]).shape == (0, 4)


def test_a_chain_through_both_libraries_stays_in_order(jnp):
    x = jnp.zeros((64, 64))
    for _ in range(150):
        x = ocblas.add(x @ jnp.eye(64), 1) * 1
    assert np.array_equal(x, np.full((64, 64), 150))


def test_arrays_are_read_only(jnp):
    x = jnp.ones(2)
    with refused("out is read-only"):
        ocblas.neg(x, out=x)
    with refused("x is read-only"):
        ocblas.eval("x += 1", x=x)
    with refused("inside ocblas.capture"):
        ocblas.capture(lambda: ocblas.neg(x))
    assert x.tolist() == [1, 1]


def test_traced_and_deleted_arrays_are_refused(jnp):
    x = jnp.ones(2)
    with refused("x is being traced", "jax.jit"):
        jax.jit(ocblas.relu)(x)
    x.delete()
    with refused("x did not give its memory", "pass a live"):
        ocblas.relu(x)
