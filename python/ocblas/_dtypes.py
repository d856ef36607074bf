"""The library's element types. Each goes by its short name, such as "bf16"."""

from typing import Any

from ocblas import _core
from ocblas._errors import ArgumentError, Status

# Each of these is indexed by ocblas_dtype_t. The long names are those of NumPy and PyTorch.
NAMES: tuple[str, ...]
LONG_NAMES: tuple[str, ...]
BITS: tuple[int, ...]
NAMES, LONG_NAMES, BITS = zip(*_core.dtypes(), strict=True)


def code_of(dtype: Any) -> int:
    """Takes a short or a long name, a cast such as `ocblas.f16`, or a framework's dtype."""
    name = dtype if isinstance(dtype, str) else getattr(dtype, "__name__", None) or str(dtype)
    name = name.removeprefix("torch.").removesuffix("_")
    for names in (NAMES, LONG_NAMES):
        if name in names:
            return names.index(name)
    raise ArgumentError(
        f"dtype is {dtype!r}; it must be one of {', '.join(NAMES)}", Status.NOT_SUPPORTED
    )


def is_packed(code: int) -> bool:
    return BITS[code] < 8
