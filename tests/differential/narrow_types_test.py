"""Holds FP8, the 4-bit types, `view` and the products of bytes to NumPy."""

import itertools
import unittest

import numpy as np
from bytewise import Run, Typed, devices, fp8_values, holding, output, rounded
from device import CallError

DEVICES = devices()
DEVICE = DEVICES[0]
RNG = np.random.RandomState(0)
FP8 = ("e4m3", "e5m2")


def nearest_fp8(values, dtype):
    """Searches the finite numbers. Of two that are as near, the one with the even byte wins."""
    sizes = fp8_values(dtype)[:128]
    sizes = sizes[np.isfinite(sizes)]
    held = np.minimum(np.abs(np.nan_to_num(values)), sizes[-1])
    distances = np.abs(held[:, None] - sizes)
    is_nearest = distances == distances.min(1, keepdims=True)
    result = np.copysign(sizes[np.argmax(is_nearest * (2 - np.arange(len(sizes)) % 2), 1)], values)
    return np.where(np.isfinite(values), result, values if dtype == "e5m2" else np.nan)


def assert_same(got, wanted):
    np.testing.assert_array_equal(got, wanted)
    np.testing.assert_array_equal(np.signbit(got)[got == got], np.signbit(wanted)[got == got])


def nibbles(memory, dtype):
    values = np.stack([memory & 15, memory >> 4], -1).reshape(*memory.shape[:-1], -1).astype(int)
    return (values ^ 8) - 8 if dtype == "i4" else values


def random_bytes(*shape):
    return RNG.randint(256, size=shape).astype(np.uint8)


class Fp8(unittest.TestCase):
    def test_every_byte_widens(self):
        for device, dtype in itertools.product(DEVICES[:2], FP8):
            y = output("f32", 256)
            Run(device, "y = x", x=holding(np.arange(256, dtype=np.uint8), dtype), y=y)
            assert_same(y.values(), fp8_values(dtype))

    def test_casts_round_to_nearest_even_and_saturate(self):
        for device, dtype, source in itertools.product(DEVICES[:2], FP8, ("f32", "f64")):
            sizes = np.sort(fp8_values(dtype)[:124])
            ties = ((sizes[1:] + sizes[:-1]) / 2).astype("f4" if source == "f32" else "f8")
            near = [np.nextafter(ties, side, dtype=ties.dtype) for side in (0, np.inf)]
            far = [448, 464, 465, 480, 57344, 61440, 1e38, np.inf, np.nan, 1e-40]
            values = np.concatenate([sizes, ties, *near, far])
            values = np.concatenate([values, -values, [1]])
            x, y = rounded(values, source), output(dtype, len(values))
            Run(device, "y = x", x=x, y=y)
            assert_same(y.values(), nearest_fp8(x.values().astype(float), dtype))

    def test_the_host_rounds_as_kernels_do(self):
        cases = {465: 448, "inf": np.nan, 17: 16, 19: 20, 2**-10: 0, -1e9: -448, 0.0029: 2**-9}
        for given, wanted in cases.items():
            y = output("f32", 1)
            Run(DEVICE, f"y = e4m3({given})", y=y)
            np.testing.assert_array_equal(y.values(), [wanted])
        Run(DEVICE, "y = e5m2(-1e9) + e5m2(inf) ** -1", y=y)
        np.testing.assert_array_equal(y.values(), [-57344])

    def test_alone_it_is_f32_and_beside_a_float_it_is_that(self):
        x = holding(np.full((32, 32), 0x39, np.uint8), "e4m3")
        h = rounded(np.eye(32) * 1.001, "f16")
        y, z = output("f32", 32, 32), output("f32", 32, 32)
        Run(DEVICE, "y = (x * 1.001) @ h; z = (x * h) @ h", x=x, h=h, y=y, z=z)
        scale = float(h.values()[0, 0])
        self.assertEqual(
            y.values()[0, 0], np.float32(1.125) * np.float32(1.001) * np.float32(scale)
        )
        self.assertEqual(z.values()[0, 0], float(np.float16(1.125 * scale)) * scale)

    def test_quantising_rows_is_one_launch(self):
        x = rounded(RNG.randn(5, 256), "bf16")
        s, q = output("f32", 5, 1), output("e4m3", 5, 256)
        run = Run(DEVICE, "s = max(abs(f32(x)), axis=-1) / 448; q = e4m3(x / s)", x=x, s=s, q=q)
        self.assertEqual(len(run.launches), 1)
        assert_same(q.values().ravel(), nearest_fp8((x.values() / s.values()).ravel(), "e4m3"))


class Nibbles(unittest.TestCase):
    def test_the_low_half_comes_first(self):
        y = output("i32", 5)
        Run(DEVICE, "y = x", x=Typed("i4", np.uint8([0x78, 0x0F, 0xF5]), (5,), (1,)), y=y)
        np.testing.assert_array_equal(y.values(), [-8, 7, -1, 0, 5])

    def test_every_kind_of_kernel_reads_them(self):
        k, f = RNG.randint(-40, 40, 24), RNG.randint(3, size=(40, 40))
        texts = {
            "x": lambda x: x,
            "x.T": lambda x: x.T,
            "x[:, 1:]": lambda x: x[:, 1:],
            "x[::-1, ::-1]": lambda x: x[::-1, ::-1],
            "x[3, 1::3]": lambda x: x[3, 1::3],
            "reshape(x, -1)[3:]": lambda x: x.ravel()[3:],
            "x[k]": lambda x: x[k],
            "x[k, 1:33]": lambda x: x[k, 1:33],
            "x[:, k]": lambda x: x[:, k],
            "sum(x[:, 1:], axis=1, keepdims=False)": lambda x: x[:, 1:].sum(1),
            "max(x, axis=0, keepdims=False)": lambda x: x.max(0),
            "cumsum(x, axis=1)": lambda x: x.cumsum(1),
            "topk(x, 3)": lambda x: np.sort(x)[:, :-4:-1],
            "f @ f + x[:, 1:41]": lambda x: f @ f + x[:, 1:41],
            "f @ f + x[:, :40]": lambda x: f @ f + x[:, :40],
        }
        for dtype, (text, model) in itertools.product(("i4", "u4"), texts.items()):
            for offset in (0, 1):
                with self.subTest(dtype=dtype, text=text, offset=offset):
                    memory = random_bytes(40 * 32 + offset)
                    wanted = model(nibbles(memory[offset:], dtype).reshape(40, 64))
                    given = {"x": Typed(dtype, memory, (40, 64), (64, 1), offset)}
                    given |= {"k": rounded(k, "i32")} if "k]" in text or "[k" in text else {}
                    given |= {"f": rounded(f, "f16")} if "@" in text else {}
                    y = output("i32" if "sum" in text or "@" in text else "i8", *wanted.shape)
                    Run(DEVICE, f"y = {text}", y=y, **given)
                    np.testing.assert_array_equal(y.values(), wanted)

    def test_a_cast_wraps_an_integer_and_saturates_a_float(self):
        x, y = rounded(np.array([-9, -1, 7, 8, 17]), "i32"), output("i32", 4, 5)
        Run(
            DEVICE,
            "y = concat(i4(x)[None], u4(x)[None], i4(f32(x))[None], u4(f32(x))[None])",
            x=x,
            y=y,
        )
        wanted = [[7, -1, 7, -8, 1], [7, 15, 7, 8, 1], [-8, -1, 7, 7, 7], [0, 0, 7, 8, 15]]
        np.testing.assert_array_equal(y.values(), wanted)

    def test_sizes_are_checked_in_halves_of_bytes(self):
        y, three = output("i8", 7), random_bytes(3)
        with self.assertRaisesRegex(CallError, "^BUFFER_TOO_SMALL: .*holds 6 elements of u4"):
            Run(DEVICE, "y = x", x=Typed("u4", three, (7,), (1,)), y=y)
        with self.assertRaisesRegex(CallError, "^BUFFER_TOO_SMALL: .*before the buffer's start"):
            Run(DEVICE, "y = x", x=Typed("u4", three, (7,), (-1,), 2), y=y)
        y = output("i8", 5)
        Run(DEVICE, "y = x", x=Typed("u4", three, (5,), (-1,), 2), y=y)
        np.testing.assert_array_equal(y.values(), nibbles(three, "u4")[4::-1])

    def test_an_output_is_refused(self):
        with self.assertRaisesRegex(
            CallError, "^NOT_SUPPORTED: .*line 1, column 8: y is an output of u4"
        ):
            Run(DEVICE, "t = 1; y = t", y=Typed("u4", random_bytes(2), (4,), (1,)))


class Views(unittest.TestCase):
    def test_they_mean_what_numpys_do(self):
        raw = random_bytes(6, 36)
        texts = {
            "x.view(i32)": raw.view(np.int32),
            "x[1:, 4:20].view(i32).T": raw[1:, 4:20].view(np.int32).T,
            "x.T.view(i8)": raw.T.view(np.int8),
            "x.view(i32)[::2, 1:].view(u8)": raw[::2, 4:],
            "x.view(i32)[..., None].view(i4)": nibbles(raw, "i4").reshape(6, 9, 8),
            "x.view(u4)[:, 2:6].view(u8)": raw[:, 1:3],
            "x.view(i32)[arange(3) * 2]": raw.view(np.int32)[::2],
        }
        for text, wanted in texts.items():
            with self.subTest(text):
                y = output("i64", *wanted.shape)
                Run(DEVICE, f"y = {text}", x=holding(raw, "u8"), y=y)
                np.testing.assert_array_equal(y.values(), wanted)

    def test_a_tensor_may_be_stored_to_from_its_own_bytes(self):
        values = RNG.randint(-(2**31), 2**31, 3000).astype(np.int32)
        x = holding(values, "i32")
        Run(DEVICE, "x = x.view(u8)[:3000]", x=x)
        np.testing.assert_array_equal(x.values(), values.view(np.uint8)[:3000])

    def test_refusals_name_the_cause(self):
        cases = [
            ("x.view(i64)", "INVALID_VALUE", "288 bits of u8, which are no whole number of i64"),
            ("x[:, 1:5].view(i32)", "INVALID_VALUE", "multiple of the 32 bits of i32.* 8 bits"),
            ("x[:, :8].view(i64)", "INVALID_VALUE", "stride of 288 bits"),
            ("x[:, ::2].view(f16)", "INVALID_VALUE", "its stride is 2"),
            ("x[0, 0].view(u4)", "INVALID_VALUE", "its operand has none"),
            ("(x + 1).view(u4)", "NOT_SUPPORTED", "column 16: view reads a tensor's memory"),
            ("x[x[0] % 2].view(u4)", "NOT_SUPPORTED", "gathered"),
            ("x.view(6, -1)", "INVALID_VALUE", "reshape"),
        ]
        for text, status, message in cases:
            with self.subTest(text), self.assertRaisesRegex(CallError, f"^{status}: .*{message}"):
                Run(DEVICE, f"y = sum({text})", x=output("u8", 6, 36), y=output("f32"))
        with self.assertRaisesRegex(CallError, "^INVALID_VALUE: .*multiple of the 16 bits of f16"):
            Run(
                DEVICE,
                "y = x.view(f16)",
                x=Typed("u8", random_bytes(3), (2,), (1,), 1),
                y=output("f32", 1),
            )
        with self.assertRaisesRegex(CallError, "^OVERLAP: .*cannot be an output too"):
            Run(DEVICE, "x = x.view(u4)[::2]", x=output("u8", 4))


def factor(dtype, rows, columns, is_transposed):
    """Returns finite values, and the tensor that holds them."""
    memory = random_bytes(columns, rows).T if is_transposed else random_bytes(rows, columns)
    if dtype in FP8:
        memory &= 0xBF
        return fp8_values(dtype)[memory], holding(memory, dtype)
    return memory.view("i1" if dtype == "i8" else "u1").astype(np.int64), holding(memory, dtype)


# These reach TMA, single loads, a split of k, a thin side and a sum along one row.
SHAPES = [
    (72, 136, 272, False, True),
    (33, 20, 45, True, False),
    (16, 64, 4096, False, True),
    (70, 9, 512, False, True),
    (1, 40, 96, False, False),
]


class ProductsOfBytes(unittest.TestCase):
    def test_integers_are_exact(self):
        pairs = itertools.cycle(itertools.product(("i8", "u8"), repeat=2))
        for device, (m, n, k, *layouts) in itertools.product(DEVICES[:3], SHAPES):
            for types in itertools.islice(pairs, 2 + (device is DEVICE) * 2):
                with self.subTest(device=device.kind, shape=(m, n, k), types=types):
                    a, x = factor(types[0], m, k, layouts[0])
                    b, w = factor(types[1], k, n, layouts[1])
                    y = output("i32", m, n)
                    Run(device, "y = x @ w", x=x, w=w, y=y)
                    np.testing.assert_array_equal(y.values(), a @ b)

    def test_the_ends_of_the_range(self):
        y = output("i32")
        Run(
            DEVICE,
            "y = x @ w",
            x=rounded(np.array([250, 251]), "u8"),
            w=rounded(np.array([120, 121]), "i8"),
            y=y,
        )
        self.assertEqual(y.values(), 60371)
        Run(DEVICE, "y = x @ x", x=rounded(np.full(4, -128), "i8"), y=y)
        self.assertEqual(y.values(), 65536)

    def test_four_bits_count_as_i8(self):
        a, x = factor("u8", 20, 64, False)
        packed, y = random_bytes(48, 32), output("i32", 20, 48)
        Run(DEVICE, "y = x @ w.view(i4).T", x=x, w=holding(packed, "u8"), y=y)
        np.testing.assert_array_equal(y.values(), a @ nibbles(packed, "i4").T)

    def test_fp8_with_scales_is_one_launch(self):
        pairs = itertools.cycle([*itertools.product(FP8, repeat=2), FP8])
        for device, (m, n, k, *layouts) in itertools.product(DEVICES, SHAPES):
            for types in itertools.islice(pairs, 1 + (device is DEVICE) * 3):
                with self.subTest(device=device.kind, shape=(m, n, k), types=types):
                    a, x = factor(types[0], m, k, layouts[0])
                    b, w = factor(types[1], k, n, layouts[1])
                    s, t = rounded(1 + RNG.rand(m, 1), "f32"), rounded(1 + RNG.rand(n), "f32")
                    y = output("f32", m, n)
                    run = Run(device, "y = (x @ w) * s * t", x=x, w=w, s=s, t=t, y=y)
                    self.assertEqual(len(run.launches), 1)
                    error = np.abs(y.values() / s.values() / t.values() - a @ b)
                    np.testing.assert_array_less(error, 2**-10 * (np.abs(a) @ np.abs(b)))

    def test_a_long_sum_of_fp8_keeps_its_small_terms(self):
        memory = np.full((128, 2048), 0x38, np.uint8)
        memory[:, 0] = 0x7E
        x, y = holding(memory, "e4m3"), output("f32", 128, 128)
        for device in DEVICES[:4:3]:
            Run(device, "y = x @ x.T", x=x, y=y)
            # Only the ones that share a step with 448^2 may be lost beside it.
            np.testing.assert_allclose(y.values(), 448**2 + 2047, atol=128, rtol=0)


if __name__ == "__main__":
    unittest.main()
