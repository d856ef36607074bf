"""What the native module needs to know of each kind of array. No framework is imported here."""

import numbers
import sys
from functools import cache
from typing import Any

from ocblas import _core, _dtypes
from ocblas._array import CPU, Array
from ocblas._errors import ArgumentError, Status


def _first_line(error: BaseException) -> str:
    return str(error).partition("\n")[0]


def _on_cpu(name: str, remedy: str) -> ArgumentError:
    return ArgumentError(
        f"{name} is on the CPU; move it to the GPU with {remedy}", Status.INVALID_POINTER
    )


class _HostExport:
    """Offers the simulator's memory as what it is, which is the host's."""

    def __init__(self, view: _core.View) -> None:
        self._view = view

    def __dlpack_device__(self) -> tuple[int, int]:
        return CPU, 0

    def __dlpack__(self, *, max_version: tuple[int, int] | None = None, **_: Any) -> Any:
        return self._view.to_dlpack(max_version is not None, True)


class DLPackArrays:
    """Serves any array with DLPack. The other adapters replace what their framework does better."""

    # Without `bounds`, the driver's allocation is the limit.
    bounds: Any = None
    # Without `current_stream`, the array is ordered with CUDA's default stream.
    current_stream: Any = None
    # Without `empty`, a result is our memory, and goes through `adopt`.
    empty: Any = None
    is_read_only = False
    # The owner of an array cannot know when our kernel has finished with it.
    needs_wait = True
    # This goes to __dlpack__, where 1 is the default stream.
    consumer_stream = 1

    def export(self, name: str, array: Any) -> Any:
        try:
            is_on_cpu = array.__dlpack_device__()[0] == CPU
            if not is_on_cpu or _core.takes_host_memory():
                return self._capsule(array, None if is_on_cpu else self.consumer_stream)
        except Exception as error:
            raise ArgumentError(
                f"{name} did not give its memory by DLPack ({_first_line(error)}); pass a live, "
                f"dense array on one GPU, of one of {', '.join(_dtypes.LONG_NAMES)}",
                Status.NOT_SUPPORTED,
            ) from error
        raise _on_cpu(name, "ocblas.asarray")

    @staticmethod
    def _capsule(array: Any, stream: int | None) -> Any:
        try:
            return array.__dlpack__(stream=stream, max_version=(1, 0))
        except TypeError:  # This is how DLPack tells an older producer.
            return array.__dlpack__(stream=stream)

    def adopt(self, like: Any, view: _core.View, is_on_host: bool) -> Any:
        if not hasattr(like, "__array_namespace__"):
            return Array(view)
        return like.__array_namespace__().from_dlpack(
            _HostExport(view) if is_on_host else Array(view)
        )


class JaxArrays(DLPackArrays):
    is_read_only = True


class OwnArrays(DLPackArrays):
    needs_wait = False

    def export(self, name: str, array: Any) -> Any:
        return array._view

    def adopt(self, like: Any, view: _core.View, is_on_host: bool) -> Any:
        return Array(view)


class CupyArrays(DLPackArrays):
    needs_wait = False
    # The call is ordered with CuPy's current stream already.
    consumer_stream = -1

    def bounds(self, array: Any) -> tuple[int, int]:
        # CuPy only guesses the size of memory that it took from another library.
        memory = array.data.mem
        is_own = isinstance(memory, sys.modules["cupy"].cuda.memory.PooledMemory)
        return (memory.ptr, memory.size) if is_own else (0, 0)

    def current_stream(self, device: int) -> Any:
        return sys.modules["cupy"].cuda.get_current_stream(device).ptr

    def empty(self, like: Any, shape: tuple[int, ...], dtype: int) -> Any:
        name = _dtypes.LONG_NAMES[dtype]
        try:
            known = sys.modules["cupy"].dtype(name)
        except TypeError:
            raise ArgumentError(
                f"the result is {name}, which CuPy has only once ml_dtypes is imported",
                Status.NOT_SUPPORTED,
            ) from None
        with like.device:
            return sys.modules["cupy"].empty(shape, known)


class TorchTensors:
    """Gives native/torch_framework.cpp its functions, and the reasons for its refusals."""

    def __init__(self) -> None:
        self.torch = torch = sys.modules["torch"]
        self.dtypes = [getattr(torch, name, None) for name in _dtypes.LONG_NAMES]
        self.to_dlpack = torch.utils.dlpack.to_dlpack
        self.raw_stream = getattr(torch._C, "_cuda_getCurrentRawStream", None)
        # Version 1 lacks both. It has no such modes, and tells of a trace more slowly.
        self.dispatch_modes = getattr(torch._C, "_len_torch_dispatch_stack", int)
        self.is_tracing = getattr(torch._C, "_is_tracing", torch.jit.is_tracing)
        guards = getattr(getattr(torch._C, "_dynamo", None), "guards", None)
        self.empty_on_cpu = getattr(guards, "_empty_strided_cpu", None)
        self.empty_on_gpu = getattr(guards, "_empty_strided_cuda", None)
        self.current_device = getattr(torch._C, "_cuda_getDevice", None)
        self.storage_method = sys.intern(
            "untyped_storage" if hasattr(torch.Tensor, "untyped_storage") else "storage"
        )
        # Before 2.1, only a write through a view raises the version counter.
        self.note_write = getattr(
            torch.autograd.graph, "increment_version", lambda t: t.detach()[None][:0].zero_()
        )

    def check_watched(self, name: str, tensor: Any) -> None:
        """Refuses a call that a tracer would miss, or that would drop a tangent."""
        if self.dispatch_modes() or self.is_tracing():
            raise ArgumentError(
                f"PyTorch is tracing {name}, and would not see this call; use torch.compile",
                Status.NOT_SUPPORTED,
            )
        if self.torch.autograd.forward_ad.unpack_dual(tensor).tangent is not None:
            raise ArgumentError(
                f"{name} has a tangent, and the result would have none; pass .detach()"
            )

    def explain(self, name: str, tensor: Any, cause: BaseException | None) -> None:
        """Raises the reason why a tensor cannot be used, if it is PyTorch's own."""
        if tensor.is_meta:
            fault = "is a meta tensor, which has no data; make it on a GPU"
        elif tensor.is_nested:
            fault = "is a nested tensor; pass .to_padded_tensor(0)"
        elif tensor.layout != self.torch.strided:
            fault = f"has the layout {tensor.layout}; pass .to_dense()"
        elif tensor.is_quantized:
            fault = "is quantized; pass .dequantize()"
        elif tensor.is_conj():
            fault = "is a lazily conjugated view; pass .resolve_conj()"
        elif tensor.is_neg():
            fault = "is a lazily negated view; pass .resolve_neg()"
        elif tensor.is_cpu and not _core.takes_host_memory():
            raise _on_cpu(name, ".cuda()")
        elif tensor.requires_grad and self.torch.is_grad_enabled():
            raise needs_no_gradient(name)
        elif tensor.dtype not in self.dtypes:
            choices = ", ".join(_dtypes.LONG_NAMES)
            fault = f"has the type {tensor.dtype}; convert it with .to() to one of {choices}"
        elif cause is not None:
            fault = f"has no memory to read ({_first_line(cause)}); pass a plain dense tensor"
        else:
            return
        raise ArgumentError(f"{name} {fault}", Status.NOT_SUPPORTED)


def needs_no_gradient(name: str) -> ArgumentError:
    return ArgumentError(
        f"{name} requires a gradient, and the result would have none; call this under "
        "torch.no_grad(), or pass .detach()"
    )


@cache
def _adapter(kind: type) -> Any:
    return kind()


def _is_instance(value: Any, module: str, name: str) -> bool:
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def is_number(value: Any) -> bool:
    return isinstance(value, numbers.Complex) or _is_instance(value, "numpy", "bool_")


def plain_number(value: Any) -> int | float | complex:
    if isinstance(value, numbers.Complex) and not isinstance(value, numbers.Real):
        return complex(value)
    is_whole = isinstance(value, numbers.Integral) or not isinstance(value, numbers.Real)
    return int(value) if is_whole else float(value)


def adapter_for(name: str, value: Any) -> Any:
    """Returns the adapter for all values of this one's type, or None for numbers."""
    if is_number(value):
        return None
    if isinstance(value, Array):
        return _adapter(OwnArrays)
    if _is_instance(value, "torch", "Tensor"):
        if type(value).__torch_dispatch__ is not sys.modules["torch"].Tensor.__torch_dispatch__:
            raise ArgumentError(
                f"{name} is a {type(value).__name__}, whose values PyTorch works out on each use; "
                "pass a plain tensor, as a DTensor's .to_local() is",
                Status.NOT_SUPPORTED,
            )
        return _adapter(TorchTensors)
    if _is_instance(value, "cupy", "ndarray"):
        return _adapter(CupyArrays)
    if _is_instance(value, "jax.core", "Tracer"):
        raise ArgumentError(
            f"{name} is being traced by JAX; call ocblas outside jax.jit, grad and vmap",
            Status.NOT_SUPPORTED,
        )
    if _is_instance(value, "jax", "Array"):
        return _adapter(JaxArrays)
    if hasattr(value, "__dlpack__") and hasattr(value, "__dlpack_device__"):
        return _adapter(DLPackArrays)
    raise ArgumentError(
        f"{name} is of type {type(value).__name__}; pass a number or a GPU array with "
        "DLPack, as ocblas.asarray makes",
        Status.NOT_SUPPORTED,
    )
