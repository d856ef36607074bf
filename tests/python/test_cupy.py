"""CuPy's arrays, which need a GPU."""

import pytest
from support import needs_gpu, refused

import ocblas

cupy = pytest.importorskip("cupy")
pytestmark = needs_gpu


def keep_busy():
    cupy.RawKernel(
        'extern "C" __global__ void spin() { for (auto t = clock64(); clock64() - t < 1e8;); }',
        "spin",
    )((1,), (1,), ())


@pytest.mark.parametrize("dtype", ["float32", "float64", "float16", "int32", "int8", "uint8"])
def test_results_come_from_cupys_pool(dtype):
    x = cupy.arange(12).astype(dtype).reshape(3, 4).T[::-1]
    y = ocblas.add(x, x)
    assert type(y) is cupy.ndarray and y.dtype == x.dtype and (y == x + x).all()
    assert isinstance(y.data.mem, cupy.cuda.memory.PooledMemory)
    assert ocblas.eval("x > 5", x=x).dtype == bool
    assert ocblas.sum(x[:0]) == 0


def test_the_pools_chunk_bounds_the_array():
    x = cupy.ones(128, "float32")
    with refused("x holds 128 elements of f32, 129 are needed"):
        ocblas.relu(cupy.lib.stride_tricks.as_strided(x, (129,), (4,)))


def test_calls_follow_the_current_stream_and_its_capture():
    x = cupy.zeros((64, 64), "float32")
    square = ocblas.Expr("(x + 1) @ x")
    square(x=x)
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        x += 0
        keep_busy()
        x += 1
        assert (square(x=x) == 128).all()
        stream.begin_capture()
        ocblas.neg(x, out=x)
        stream.end_capture().launch()
        assert (x == -1).all()


def test_arrays_pass_to_cupy_without_a_copy():
    a = ocblas.asarray([1.0, 2.0, 3.0])
    cupy.asarray(a)[0] = 7
    cupy.from_dlpack(a[1:])[0] = 8
    assert a.tolist() == [7, 8, 3]


def test_two_frameworks_streams_are_ordered():
    torch = pytest.importorskip("torch")
    x, y = torch.zeros(4, device="cuda"), cupy.zeros(4, "float32")
    ocblas.add(x, y, out=x)
    torch.cuda.synchronize()
    with cupy.cuda.Stream(non_blocking=True), torch.cuda.stream(torch.cuda.Stream()):
        keep_busy()
        y.data.copy_from_device_async(cupy.ones(4, "float32").data, y.nbytes)
        assert ocblas.add(x, y).tolist() == [1] * 4
