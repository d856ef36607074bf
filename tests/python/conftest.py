"""The tests run on the GPU if there is one, and else on the simulator."""

import os

import pytest
from hypothesis import HealthCheck, settings

import ocblas

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=[*HealthCheck]
)
settings.load_profile("seeded")

if "OCBLAS_DEVICE" not in os.environ:
    try:
        ocblas.empty(1)
        os.environ["OCBLAS_DEVICE"] = "cuda"
    except ocblas.Error:
        os.environ["OCBLAS_DEVICE"] = "sim"


@pytest.fixture
def device():
    """Gives PyTorch's name for where a framework's arrays go. The simulator takes the CPU's."""
    is_simulated = os.environ["OCBLAS_DEVICE"].startswith("sim")
    ocblas.set_options(pointer_checks=not is_simulated)
    yield "cpu" if is_simulated else "cuda"
    ocblas.set_options(pointer_checks=True)
