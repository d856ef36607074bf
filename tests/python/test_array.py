"""ocblas.Array, and arrays that offer only DLPack."""

import copy
import ctypes
import gc
import pickle

import numpy as np
import pytest
from support import normal, refused

import ocblas
from ocblas import asarray


class Foreign:
    """Stands for a library that ocblas does not know."""

    def __init__(self, array, is_old=False):
        self.array, self.is_old = array, is_old
        self.__dlpack_device__ = array.__dlpack_device__

    def __dlpack__(self, stream=None, **options):
        if self.is_old and options:
            raise TypeError("unexpected keyword")
        return self.array.__dlpack__(stream=stream, **options)


def test_values_survive_the_trip_in_any_host_layout():
    x = normal(3, 4)
    for host in (x, x.T, x[::-1, ::2], x.astype(">f8"), x > 0, x[0, 0], x[:0]):
        back = asarray(host).numpy()
        assert back.shape == np.shape(host) and back.dtype == host.dtype.newbyteorder("=")
        assert np.array_equal(back, host)


def test_types_go_by_any_of_their_names():
    for dtype in ("f16", "float16", np.float16, np.dtype("float16"), ocblas.f16):
        assert ocblas.empty((2, 3), dtype).dtype == "f16"
    assert asarray([1 + 2**-8 + 2**-30], "bf16").numpy().tolist() == [1 + 2**-7]
    assert asarray(np.array([-3], np.int16), "i32").tolist() == [-3]
    assert asarray(np.array([300], np.int16), "bf16").tolist() == [300]
    with refused("dtype is 'f128'", "bf16"):
        ocblas.empty(1, "f128")
    for values in (np.ones(1, np.int16), ["a"], None):
        with refused("values has the type"):
            asarray(values)
    with refused("masked"):
        asarray(np.ma.masked_less([1, 2], 2))


@pytest.mark.parametrize(
    "shape, message",
    [((-1,), "negative"), ((1,) * 9, "9 axes"), ((2**40, 2**40), "2^52"), (1.5, "integers")]
    + [(2**70, "too large")],
)
def test_a_bad_shape_is_refused(shape, message):
    with refused(message):
        ocblas.empty(shape)


def test_too_much_memory_or_a_missing_device_is_an_error():
    with pytest.raises(ocblas.Error, match="no room") as caught:
        ocblas.empty(2**50)
    assert caught.value.status == ocblas.Status.ALLOC_FAILED
    with refused("device is 99"):
        ocblas.empty(1, device=99)


def test_views_share_memory_and_keep_it():
    a = asarray(np.zeros((2, 3), np.int32))
    a[:, 1] = 5
    a.T[2] += asarray([1, 2], "i32")
    a.reshape(-1)[0] = -1
    row = a[1]
    assert a.tolist() == [[-1, 5, 1], [0, 5, 2]]
    del a
    gc.collect()
    asarray(np.full((2, 3), 9, np.int32))
    assert [each.item() for each in row] == [0, 5, 2]


def test_integers_are_not_changed_silently():
    k = asarray([4097, 50001], "i32")
    assert (k**2).tolist() == [4097**2, 50001**2]
    with refused("put f32 of shape (2) into i32"):
        k /= 2
    k //= 2
    assert k.tolist() == [2048, 25000] and f"{k[0]:05}" == "02048"
    with refused("values cannot be read"):
        asarray([2**70], "i64")


def test_bad_subscripts_are_refused():
    a = ocblas.empty((2, 3))
    for key in (2, (0, -4), (0, 0, 0), (..., ...)):
        with pytest.raises(IndexError):
            a[key]
    for key in ([0], True, 0.5, np.zeros(1, int)):
        with refused("a subscript has"):
            a[key]
    with refused("does not hold 6"):
        a.reshape(4, -1)
    with refused("each of the 2 axes"):
        a.transpose(0, 0)


def test_it_reads_like_an_array():
    a = asarray([[1.5, 2], [3, 4]], "bf16")
    assert repr(a) == (
        "ocblas.Array([[1.5, 2. ],\n              [3. , 4. ]], shape=(2, 2), dtype='bf16')"
    )
    assert (len(a), a.ndim, a.size, a.nbytes, a.strides, a.device) == (2, 2, 4, 8, (2, 1), 0)
    assert (float(a[0, 0]), int(a[1, 1]), bool(a[0, 0] > 2)) == (1.5, 4, False)
    assert np.asarray(a).tolist() == a.tolist()
    assert (a == None) is False  # noqa: E711
    with refused("not one number"):
        bool(a)
    for twin in (copy.copy(a), copy.deepcopy(a), pickle.loads(pickle.dumps(a))):
        twin += 1
        assert twin.dtype == "bf16" and (twin - a).tolist() == [[1, 1], [1, 1]]


def test_the_cuda_array_interface_counts_bytes():
    a = ocblas.empty((4, 6), "f16")
    whole, part = a.__cuda_array_interface__, a[1:, ::2].__cuda_array_interface__
    assert (whole["typestr"], whole["strides"], whole["version"]) == ("<f2", None, 3)
    assert (part["shape"], part["strides"]) == ((3, 3), (12, 4))
    assert part["data"] == (whole["data"][0] + 12, False)
    assert not hasattr(ocblas.empty(1, "bf16"), "__cuda_array_interface__")


@pytest.mark.parametrize("is_old", [False, True])
def test_any_dlpack_array_is_read_and_written_in_place(is_old):
    a = asarray(np.arange(6.0).reshape(2, 3))
    assert ocblas.neg(Foreign(a[:, ::-2], is_old)).tolist() == [[-2, 0], [-5, -3]]
    ocblas.fill(7, out=Foreign(a[1], is_old))
    assert asarray(Foreign(a, is_old)).tolist() == [[0, 1, 2], [7, 7, 7]]


def test_a_capsule_keeps_the_memory_and_frees_it_if_unused():
    a = asarray(np.ones(1000))
    address, capsule = a.__cuda_array_interface__["data"][0], a.__dlpack__()
    del a
    ocblas.empty_cache()
    holder = Foreign(ocblas.empty(1))
    holder.__dlpack__ = lambda **_: capsule
    assert ocblas.empty(1000, "f64").__cuda_array_interface__["data"][0] != address
    assert ocblas.sum(holder).item() == 1000


def test_freed_memory_is_used_again():
    for export in (lambda a: a, lambda a: a.__dlpack__()):
        addresses = set()
        for _ in range(400):
            a = ocblas.empty(12345)
            addresses.add(a._view.address)
            export(a)
        assert len(addresses) < 100


def test_bad_producers_are_refused():
    a = asarray([1.0])
    broken, elsewhere = Foreign(a), Foreign(a)
    broken.__dlpack__ = lambda **_: "no capsule"
    with refused("x's __dlpack__ gave no"):
        ocblas.relu(broken)
    elsewhere.__dlpack__ = lambda **_: 1 / 0
    with refused("x did not give its memory", "division by zero"):
        ocblas.relu(elsewhere)


def address_in(capsule):
    signature = ctypes.PYFUNCTYPE(ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
    return signature(("PyCapsule_GetPointer", ctypes.pythonapi))(capsule, b"dltensor_versioned")


@pytest.mark.parametrize("dtype, size", [("f16", 2), ("f32", 4), ("f64", 8)])
def test_a_negative_stride_is_read_as_cupy_writes_it(dtype, size):
    reversed_view = Foreign(asarray([1, 2, 3], dtype)[::-1])
    capsule = reversed_view.__dlpack__(max_version=(1, 0))
    strides = ctypes.c_void_p.from_address(address_in(capsule) + 64).value
    ctypes.c_int64.from_address(strides).value = (2**64 - size) // size
    reversed_view.__dlpack__ = lambda **_: capsule
    assert ocblas.neg(reversed_view).tolist() == [-3, -2, -1]


def edited(array, offset, value):
    """Returns an array whose DLManagedTensorVersioned has another 32-bit word at an offset."""
    capsule = array.__dlpack__(max_version=(1, 0))
    ctypes.c_int32.from_address(address_in(capsule) + offset).value = value
    result = Foreign(array)
    result.__dlpack__ = lambda **_: capsule
    return result


def test_what_a_capsule_says_is_honoured():
    version, flags, device_type, device, dtype = 0, 24, 40, 44, 52
    a = asarray([-1.0])
    for flag in (1, 2):
        with refused("out is read-only"):
            ocblas.relu(a, out=edited(a, flags, flag))
    assert ocblas.abs(edited(a, flags, 1)).item() == 1
    with refused("b is on device 1, and a is on device 0"):
        ocblas.add(a, edited(a, device, 1), out=a)
    with refused("x has the type int16", "float32", status="NOT_SUPPORTED"):
        ocblas.relu(edited(a, dtype, 0x1_10_00))
    with refused("x has DLPack's device type 10"):
        ocblas.relu(edited(a, device_type, 10))
    with refused("DLPack 0 or 1"):
        ocblas.relu(edited(a, version, 2))
    assert a.item() == -1
