"""Helpers that the tests share."""

import os
import subprocess
import sys
import textwrap
from contextlib import contextmanager

import numpy as np
import pytest

import ocblas

IS_SIMULATED = os.environ["OCBLAS_DEVICE"].startswith("sim")
needs_gpu = pytest.mark.skipif(IS_SIMULATED, reason="it needs a GPU")


def normal(*shape, seed=0, dtype=np.float32):
    return np.asarray(np.random.default_rng(seed).standard_normal(shape), dtype)


def assert_close(array, expected, tolerance=1e-5):
    actual, expected = array.numpy(), np.asarray(expected)
    assert actual.shape == expected.shape
    np.testing.assert_allclose(actual, expected, rtol=tolerance, atol=tolerance)


@contextmanager
def refused(*parts, status=None):
    with pytest.raises(ocblas.Error) as caught:
        yield
    assert isinstance(caught.value, ValueError | TypeError)
    for part in parts:
        assert part in str(caught.value)
    assert status is None or caught.value.status.name == status


def run_python(code, **variables):
    """Runs code in a new interpreter, which must end well and silently, and returns its output."""
    result = subprocess.run(
        [sys.executable, "-c", textwrap.dedent(code)],
        env={**os.environ, **variables},
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert (result.returncode, result.stderr) == (0, "")
    return result.stdout.strip()
