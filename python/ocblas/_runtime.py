"""Settings and waits that concern the whole process."""

from typing import Literal

from ocblas import _core
from ocblas._errors import ArgumentError


def synchronize() -> None:
    """Waits for all work on each device that ocblas has used, on whatever stream."""
    _core.synchronize()


def empty_cache() -> None:
    """Gives the memory of dead Arrays back to the driver, so that a framework can have it."""
    _core.empty_cache()


def set_options(
    *,
    math_mode: Literal["default", "tf32"] | None = None,
    pointer_checks: bool | None = None,
    dependent_launch: bool | None = None,
) -> None:
    """Changes the C API's settings of these names, for every thread. None leaves one as it is.

    Without pointer checks, the simulator also takes arrays that are on the CPU.
    """
    if math_mode not in (None, "default", "tf32"):
        raise ArgumentError(f"math_mode is {math_mode!r}; it must be 'default' or 'tf32'")
    for name, value in (("pointer_checks", pointer_checks), ("dependent_launch", dependent_launch)):
        if value is not None and not isinstance(value, bool):
            raise ArgumentError(f"{name} is {value!r}; it must be True or False")
    wanted = (None if math_mode is None else math_mode == "tf32", pointer_checks, dependent_launch)
    pairs = zip(_core.options(), wanted, strict=True)
    _core.set_options(*(old if new is None else new for old, new in pairs))
