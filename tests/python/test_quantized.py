"""FP8 and 4-bit Arrays, and GGUF's formats as the gguf package decodes them."""

import pickle
import re
from pathlib import Path

import numpy as np
import pytest
from support import refused

import ocblas
from ocblas import asarray

MANUAL = (Path(__file__).parents[2] / "docs/quantization.md").read_text()


@pytest.mark.parametrize("name", ["Q4_0", "Q8_0", "Q6_K"])
def test_the_manuals_line_decodes_as_gguf_does(name):
    gguf = pytest.importorskip("gguf")
    kind, random = gguf.GGMLQuantizationType[name], np.random.RandomState(0)
    if name == "Q6_K":
        # The package cannot quantise to this type. Bytes below 16 in its scale keep that finite.
        blocks = random.randint(256, size=(48, 210)).astype(np.uint8)
        blocks[:, 209] &= 15
    else:
        blocks = gguf.quantize(random.randn(48, 256).astype(np.float32), kind)
    (text,) = re.findall(rf"^\| GGUF {name} \|[^|]+\| `(.*)` \|$", MANUAL, re.MULTILINE)
    expr = ocblas.Expr(text, returns="y")
    arrays = {"x": asarray(np.eye(256)[::4], "f16"), "blocks": asarray(blocks)}
    assert len(expr.explain(**arrays).launches) == 1
    expected = gguf.dequantize(blocks, kind).T[::4].astype(np.float16)
    np.testing.assert_array_equal(expr(**arrays).numpy(), expected)


def test_a_view_shares_the_bytes_as_numpys_does():
    host = np.arange(48, dtype=np.uint8).reshape(3, 16)
    array = asarray(host)
    words = array[1:, 4:12].view("i32")
    np.testing.assert_array_equal(words.numpy(), host[1:, 4:12].copy().view(np.int32))
    words[0, 0] = 0x01020304
    assert array[1, 4:8].tolist() == [4, 3, 2, 1]
    for part, cause in [(array.T, "side by side"), (array[:, 1:5], "32"), (array[:, :6], "32")]:
        with refused(cause):
            part.view("i32")


def test_a_4_bit_array_is_read_as_i8():
    packed = asarray([0x78, 0x0F, 0xF5], "u8").view("i4")
    assert (packed.shape, packed.nbytes, packed.dtype) == ((6,), 3, "i4")
    assert packed[:5].tolist() == [-8, 7, -1, 0, 5]
    assert (packed[2::2] * 2).tolist() == [-2, 10]
    assert pickle.loads(pickle.dumps(packed[:5].reshape(5, 1))).tolist() == [
        [-8],
        [7],
        [-1],
        [0],
        [5],
    ]
    assert asarray([[15, 1, 9]], "u4").tolist() == [[15, 1, 9]]
    with refused("middle of a byte"):
        packed[1:]
    with refused("i4"):
        packed[...] = 0
    with refused("only read"):
        ocblas.empty(4, "u4")


def test_a_fused_function_views_its_parameter():
    low_halves = ocblas.fuse(lambda words: words.view(ocblas.u4)[::2] + 1)
    assert low_halves(asarray([0x76543210], "i32")).tolist() == [1, 3, 5, 7]


def test_fp8_rounds_and_saturates():
    values = asarray([465, np.inf, 17, 19, 2**-10], "float8_e4m3fn")
    assert values.dtype == "e4m3"
    np.testing.assert_array_equal(values.numpy(), [448, np.nan, 16, 20, 0])


def test_functions_along_an_axis():
    host = np.random.RandomState(0).permutation(24).reshape(4, 6).astype(np.int32)
    array = asarray(host)
    np.testing.assert_array_equal(ocblas.cumsum(array).numpy(), host.cumsum())
    np.testing.assert_array_equal(array.cumsum(0).numpy(), host.cumsum(0))
    best = ocblas.fuse(lambda x, k: (ocblas.topk(x, k).cumsum(-1), ocblas.argtopk(x, k)))
    for k in (2, 5):
        sums, places = best(array, k)
        np.testing.assert_array_equal(places.numpy(), np.argsort(-host)[:, :k])
        np.testing.assert_array_equal(sums.numpy(), -np.sort(-host)[:, :k].cumsum(-1))
