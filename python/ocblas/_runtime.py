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
    math_mode: Literal["default", "tf32", "fma"] | None = None,
    pointer_checks: bool | None = None,
    dependent_launch: bool | None = None,
) -> None:
    """Changes the C API's settings of these names, for every thread. None leaves one as it is.

    Without pointer checks, the simulator also takes arrays that are on the CPU.
    """
    modes = ("default", "tf32", "fma")
    if math_mode not in (None, *modes):
        raise ArgumentError(f"math_mode is {math_mode!r}; it must be 'default', 'tf32' or 'fma'")
    for name, value in (("pointer_checks", pointer_checks), ("dependent_launch", dependent_launch)):
        if value is not None and not isinstance(value, bool):
            raise ArgumentError(f"{name} is {value!r}; it must be True or False")
    old_mode, old_checks, old_launch = _core.options()
    _core.set_options(
        old_mode if math_mode is None else modes.index(math_mode),
        old_checks if pointer_checks is None else pointer_checks,
        old_launch if dependent_launch is None else dependent_launch,
    )
