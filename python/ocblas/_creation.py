"""The functions that make Arrays."""

from typing import Any

from ocblas import _dtypes, _views
from ocblas._array import CPU, PINNED, Array, numpy_dtype
from ocblas._core import View
from ocblas._errors import ArgumentError, Status


def empty(shape: Any, dtype: Any = "f32", device: int = 0) -> Array:
    """Returns a row-major Array whose elements have no values yet."""
    if not isinstance(device, int) or not 0 <= device < 1 << 31:
        raise ArgumentError(f"device is {device!r}; it must be a GPU's number, such as 0")
    code = _dtypes.code_of(dtype)
    if _dtypes.is_packed(code):
        raise ArgumentError(
            f"{_dtypes.NAMES[code]} is only read; make an array of u8 and take its view",
            Status.NOT_SUPPORTED,
        )
    return Array(View.empty(device, code, _views.integers("shape", shape)))


def _uploaded(values: Any, device: int) -> Array:
    import numpy

    host = numpy.asarray(values, values.dtype.newbyteorder("="), order="C")
    result = empty(host.shape, host.dtype.name, device)
    result._view.upload(host.ctypes.data)
    return result


def _packed(values: Array, dtype: Any) -> Array:
    import numpy

    halves = numpy.append(values.astype(dtype).numpy() & 15, [0] * (values.size % 2))
    pairs = _uploaded((halves[::2] + 16 * halves[1::2].astype(int)).astype("uint8"), values.device)
    return pairs.view(dtype)[: values.size].reshape(values.shape)


def _from_host(values: Any, dtype: Any, device: int) -> Array:
    import numpy

    if isinstance(values, numpy.ma.MaskedArray):
        raise ArgumentError("values is masked, and an Array has no mask; pass values.filled()")
    # NumPy refuses a Python number that the type cannot hold, where a cast would change it.
    is_plain = dtype is not None and isinstance(values, list | tuple | int | float | complex)
    try:
        host = numpy.asarray(values, numpy_dtype(_dtypes.code_of(dtype)) if is_plain else None)
    except (OverflowError, RuntimeError, TypeError, ValueError) as error:
        raise ArgumentError(f"values cannot be read: {error}") from error
    if host.dtype.name not in _dtypes.LONG_NAMES:
        if dtype is None or host.dtype.kind not in "iuf":
            raise ArgumentError(
                f"values has the type {host.dtype.name}; pass numbers, with one of "
                f"{', '.join(_dtypes.NAMES)} as dtype",
                Status.NOT_SUPPORTED,
            )
        host = host.astype(numpy_dtype(_dtypes.code_of(dtype)) or numpy.float64)
    return _uploaded(host, device)


def _is_on_gpu(values: Any) -> bool:
    return hasattr(values, "__dlpack_device__") and values.__dlpack_device__()[0] not in (
        CPU,
        PINNED,
    )


def asarray(values: Any, dtype: Any = None, device: int | None = None) -> Array:
    """Copies a NumPy array, a list, a number or a framework's array into a new Array.

    An Array that already has this type and device is returned as it is.
    """
    if isinstance(values, Array):
        result = values
    elif _is_on_gpu(values):
        result = Array(View.empty_like("values", values))
        result[...] = values
    else:
        # NumPy cannot read these types of PyTorch's, and gives a 4-bit number a whole byte.
        own = str(getattr(values, "dtype", ""))
        if own.startswith(("torch.bfloat16", "torch.float8")):
            values, dtype = values.float(), dtype or own
        elif own in ("int4", "uint4"):
            values, dtype = values.astype("int8"), dtype or own
        result = _from_host(values, dtype, device or 0)
    if device not in (None, result.device):
        raise ArgumentError(f"values is on device {result.device}; move it through the host")
    if dtype is None or _dtypes.code_of(dtype) == result._view.dtype:
        return result
    if _dtypes.is_packed(_dtypes.code_of(dtype)):
        return _packed(result, dtype)
    converted: Array = result.astype(dtype)
    return converted
