"""ocblas.Array, for use without a framework."""

from __future__ import annotations

import math
from collections.abc import Iterator
from typing import Any

from ocblas import _dtypes, _views
from ocblas._core import View
from ocblas._errors import ArgumentError, Error
from ocblas._indexing import cumsum, key_template
from ocblas._named import named
from ocblas._operators import COPY, Operators
from ocblas._program import Spec, run

# These are DLPack's device types.
CPU, CUDA, PINNED = 1, 2, 3


def numpy_dtype(code: int) -> Any:
    """Returns None for a type that NumPy lacks, even if an extension has added it."""
    import numpy

    scalar_type = getattr(numpy, _dtypes.LONG_NAMES[code].replace("bool", "bool_"), None)
    return None if scalar_type is None else numpy.dtype(scalar_type)


def _has_array(key: Any) -> bool:
    return any(isinstance(item, Array) for item in (key if isinstance(key, tuple) else (key,)))


class Array(Operators):
    """An array in GPU memory. Make one with `ocblas.asarray` or `ocblas.empty`.

    Subscripts, `T`, `mT`, `transpose` and `reshape` give views, as in NumPy, and a subscript with
    an Array of indices gives a copy. Its work goes on CUDA's default stream.
    """

    __slots__ = ("__weakref__", "_view")
    __module__ = "ocblas"

    def __init__(self, view: View) -> None:
        if not isinstance(view, View):
            raise ArgumentError("make an Array with ocblas.asarray or ocblas.empty")
        self._view = view

    @property
    def shape(self) -> tuple[int, ...]:
        return self._view.shape

    @property
    def strides(self) -> tuple[int, ...]:
        """These count elements, as PyTorch's do."""
        return self._view.strides

    @property
    def dtype(self) -> str:
        """This is a name such as "f32" or "bf16"."""
        return _dtypes.NAMES[self._view.dtype]

    @property
    def device(self) -> int:
        return self._view.device

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    @property
    def nbytes(self) -> int:
        return (self.size * _dtypes.BITS[self._view.dtype] + 7) // 8

    def __len__(self) -> int:
        if not self.shape:
            raise ArgumentError("an array without axes has no length")
        return self.shape[0]

    def __iter__(self) -> Iterator[Array]:
        return map(self.__getitem__, range(len(self)))

    def __getitem__(self, key: Any) -> Array:
        if not _has_array(key):
            return Array(_views.subscripted(self._view, key))
        text, values = key_template(key)
        gathered: Array = run(named("Array", "{x}" + text), {"x": self, **values})
        return gathered

    def __setitem__(self, key: Any, value: Any) -> None:
        if not _has_array(key):
            run(COPY, {"value": value}, self[key])
            return
        text, values = key_template(key)
        source = f"x{text} = value".replace("{", "").replace("}", "")
        run(Spec("ocblas.Array", source), {"x": self, "value": value, **values})

    def transpose(self, *axes: Any) -> Array:
        """Returns a view whose axis i is `axes[i]`. Without `axes`, they are reversed."""
        order = _views.integers("axes", axes[0] if len(axes) == 1 else axes)
        return Array(_views.permuted(self._view, order or range(self.ndim)[::-1]))

    @property
    def mT(self) -> Array:
        """This is a view with the last two axes swapped."""
        if self.ndim < 2:
            return self[...]
        return self.transpose(*range(self.ndim - 2), -1, -2)

    @property
    def T(self) -> Array:
        """This is a view with the axes reversed."""
        return self.transpose()

    def reshape(self, *shape: Any) -> Array:
        """Returns a view if some strides give this shape, and else a copy. One size may be -1."""
        given = _views.integers("shape", shape[0] if len(shape) == 1 else shape)
        sizes = _views.resolved(given, self.size)
        view = self._view.reshaped(sizes)
        if view is None:
            view = View.empty(self.device, self._view.dtype, sizes)
            Array(view).reshape(self.shape)[...] = self
        return Array(view)

    def view(self, dtype: Any) -> Array:
        """Returns the same bytes as another type. The last axis changes its length to suit."""
        return Array(_views.retyped(self._view, _dtypes.code_of(dtype)))

    def cumsum(self, axis: int | None = None) -> Any:
        """Returns the running sums along `axis`, or of the flattened array."""
        return cumsum(self, axis)

    def copy(self) -> Array:
        """Returns a row-major copy."""
        result = Array(View.empty(self.device, self._view.dtype, self.shape))
        result[...] = self
        return result

    __copy__ = copy

    def __reduce__(self) -> tuple[Any, ...]:
        from ocblas._creation import asarray

        return asarray, (self.numpy(), self.dtype, self.device)

    def numpy(self) -> Any:
        """Waits, and returns a copy on the host. What NumPy lacks comes as float32 or int8."""
        import numpy

        dtype = numpy_dtype(self._view.dtype)
        if dtype is None:
            return self.astype("i8" if _dtypes.is_packed(self._view.dtype) else "f32").numpy()
        result = numpy.empty(self.shape, dtype)
        dense = self if _views.is_row_major(self._view) else self.copy()
        dense._view.download(result.ctypes.data)
        return result

    def __array__(self, dtype: Any = None, copy: bool | None = None) -> Any:
        if copy is False:
            raise ArgumentError("an Array is in GPU memory, so NumPy must copy it")
        return self.numpy() if dtype is None else self.numpy().astype(dtype)

    def tolist(self) -> Any:
        """Waits, and returns the elements as nested lists."""
        return self.numpy().tolist()

    def item(self) -> Any:
        """Waits, and returns the only element as a Python number."""
        if self.size != 1:
            raise ArgumentError(f"an array of shape {self.shape} is not one number")
        return self.numpy().item()

    def __bool__(self) -> bool:
        return bool(self.item())

    def __int__(self) -> int:
        return int(self.item())

    def __float__(self) -> float:
        return float(self.item())

    def __complex__(self) -> complex:
        return complex(self.item())

    def __format__(self, form: str) -> str:
        return format(self.item(), form) if form else repr(self)

    def __repr__(self) -> str:
        import numpy

        facts = f"shape={self.shape}, dtype={self.dtype!r}"
        facts += f", device={self.device}" if self.device != 0 else ""
        try:
            values = self.numpy()
        except Error as error:
            return f"ocblas.Array(<{error}>, {facts})"
        text = numpy.array2string(values, separator=", ", prefix="ocblas.Array(")
        return f"ocblas.Array({text}, {facts})"

    def __dlpack_device__(self) -> tuple[int, int]:
        return CUDA, self.device

    def __dlpack__(
        self,
        *,
        stream: int | None = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any:
        if dl_device is not None and tuple(dl_device) != self.__dlpack_device__():
            if tuple(dl_device) != (CPU, 0) or copy is False:
                raise BufferError(f"an Array on device {self.device} cannot go to {dl_device}")
            return self.numpy().__dlpack__(max_version=max_version)
        view = self.copy()._view if copy else self._view
        # -1 asks for no ordering, and 0 and 1 are the stream that the Array is on.
        if stream is not None and stream > 1:
            view.order_before(stream)
        return view.to_dlpack(max_version is not None and max_version[0] >= 1, False)

    @property
    def __cuda_array_interface__(self) -> dict[str, Any]:
        dtype = numpy_dtype(self._view.dtype)
        if dtype is None:
            raise AttributeError(f"__cuda_array_interface__ has no {self.dtype}; use DLPack")
        self._view.mark_exported()
        strides = tuple(stride * dtype.itemsize for stride in self.strides)
        return {
            "version": 3,
            "shape": self.shape,
            "typestr": dtype.str,
            "data": (self._view.address if self.size else 0, False),
            "strides": None if _views.is_row_major(self._view) else strides,
            "stream": 1,
        }
