"""Holds each family of kernels to NumPy, with every type in each place."""

import itertools
import unittest

import numpy as np
from bytewise import ALL_DTYPES, Run, devices, fp8_values, holding, rounded
from device import CallError

DEVICES = devices()
RNG = np.random.RandomState(0)
SEEDS = range(200)
COMPLEX = {"cf32": np.complex64, "cf64": np.complex128}
WRITABLE = [dtype for dtype in ALL_DTYPES if dtype not in ("i4", "u4")]


def typed(values, dtype):
    """Every type has the small whole numbers of these tests."""
    if dtype in COMPLEX:
        return holding(values.astype(COMPLEX[dtype]), dtype)
    if dtype in ("e4m3", "e5m2"):
        codes = np.empty_like(values, np.uint8)
        codes[...] = (values[..., None] == fp8_values(dtype)).argmax(-1)
        return holding(codes, dtype)
    return rounded(values != 0 if dtype == "bool" else values, dtype)


def signs(*shape):
    """They are sparse enough for a sum along the last axis to be small."""
    return np.sign(RNG.randn(*shape)) * (RNG.rand(*shape) < 2 / np.sqrt(shape[-1]))


class EpilogueTypes(unittest.TestCase):
    def check(self, formula, wanted, kernel, targets=DEVICES[:1], **given):
        for device, dtype in itertools.product(targets, WRITABLE):
            with self.subTest(formula=formula, shape=wanted.shape, on=device.kind, dtype=dtype):
                c = RNG.randint(2, size=wanted.shape)
                y = typed(np.ones(wanted.shape), dtype)
                text = f"y = {dtype}(clamp({formula}, 0, 3) + c)"
                run = Run(device, text, y=y, c=typed(c, dtype), **given)
                expected = typed(c + np.clip(wanted, 0, 3).astype(int, order="C"), dtype)
                np.testing.assert_array_equal(y.memory, expected.memory)
                self.assertRegex(" ".join(run.launches), kernel)

    def check_product(self, dtype, m, n, k, kernel="gemm", targets=DEVICES[:1]):
        a, b = signs(m, k), signs(n, k)
        self.check("a @ b.T", a @ b.T, kernel, targets, a=typed(a, dtype), b=typed(b, dtype))

    def test_products_of_each_type(self):
        for dtype in ("bf16", "f32", "f64", "i8", "e4m3"):
            self.check_product(dtype, 72, 136, 64)

    def test_products_on_older_targets(self):
        self.check_product("f16", 40, 72, 64, targets=DEVICES[1:3])

    def test_ragged_split_and_narrow_products(self):
        self.check_product("f16", 67, 75, 64)
        self.check_product("bf16", 24, 64, 2048)
        self.check_product("bf16", 1, 72, 256, "reduction")

    def test_prologues(self):
        for rows in (1, 9):
            x, q, s = signs(rows, 256), signs(72, 256), RNG.randint(1, 3, (72, 1))
            given = {"x": typed(x, "bf16"), "q": typed(q, "i8"), "s": typed(s, "bf16")}
            self.check("x @ (q * s).T", x @ (q * s).T, "prologue", **given)

    def test_attention(self):
        for queries, keys in ((130, 64), (2, 600)):
            # Each query picks one key, by a margin that leaves the others no weight.
            picks, v = RNG.randint(32, size=queries), RNG.randint(4, size=(keys, 32))
            factors = {"q": 64 * np.eye(32)[picks], "k": np.eye(keys, 32), "v": v}
            given = {name: typed(each, "bf16") for name, each in factors.items()}
            self.check("round(softmax(q @ k.T) @ v)", v[picks], "attention", **given)

    def test_operations_along_an_axis(self):
        x, i = signs(40, 520), RNG.randint(40, size=9)
        for formula, wanted, kernel in [
            ("cumsum(x, axis=-1)", x.cumsum(-1), "scan"),
            ("cumsum(x, axis=0)", x.cumsum(0), "scan"),
            ("topk(x, 64)", -np.sort(-x)[:, :64], "select"),
            ("sum(x, axis=0)", x.sum(0, keepdims=True), "reduction"),
            ("sum(x, axis=-1)", x.sum(-1, keepdims=True), "reduction"),
            ("x + sum(x, axis=-1)", x + x.sum(-1, keepdims=True), "reduction"),
            ("x.T", x.T, "tiled"),
        ]:
            self.check(formula, wanted, kernel, x=typed(x, "bf16"))
        self.check("x[i]", x[i], "strided", x=typed(x, "bf16"), i=typed(i, "i32"))


# Each formula is the same text in NumPy, and each letter after it picks the size of an axis.
FORMS = [
    ("a @ b + c", "hmk", "kn", "n"),
    ("a @ b * c", "hmk", "hkn", "mn"),
    ("(a @ b) * (a @ c)", "mk", "kn", "kn"),
    ("a @ (b * c).T", "mk", "nk", "k"),
    ("a @ (b * c)", "mk", "kn", "n"),
    ("(a * c) @ b", "mk", "kn", "k"),
    ("cumsum(a * b, axis=-1) + c", "mk", "k", "mk"),
    ("cumsum(a * b, axis=0) + c", "mk", "k", "k"),
    ("a.T * b + c", "km", "mk", "k"),
]


class Mixtures(unittest.TestCase):
    def check(self, rng, formula, axes, dtypes, sizes, device):
        """Returns false if the language has no such operation for these types."""
        x, given = {}, {}
        for name, letters, dtype in zip("abc", axes, dtypes, strict=True):
            shape = [sizes[letter] for letter in letters]
            share = min(0.5, sizes["k"] ** -0.5) if name != "c" else 0.5
            x[name] = np.array(rng.rand(*shape) < share, int, order=rng.choice(["C", "C", "F"]))
            given[name] = typed(x[name], dtype)
        wanted = np.ascontiguousarray(eval(formula, {"cumsum": np.cumsum}, x).clip(0, 3))
        y = typed(np.ones(wanted.shape), dtypes[rng.randint(3)])
        try:
            Run(device, f"y = {y.dtype}(min(real({formula}), 3))", y=y, **given)
        except CallError as error:
            self.assertEqual(error.status, "NOT_SUPPORTED", error)
            return False
        np.testing.assert_array_equal(y.memory, typed(wanted, y.dtype).memory)
        return True

    def test_two_products_of_misaligned_bytes(self):
        for device, dtype in itertools.product(DEVICES, ("i8", "e4m3")):
            sizes = {"m": 35, "n": 41, "k": 131}
            self.assertTrue(self.check(RNG, FORMS[2][0], FORMS[2][1:], [dtype] * 3, sizes, device))

    def test_a_prologue_gathers_by_an_index_of_each_type(self):
        x, q, i = signs(8, 128), signs(128, 128), RNG.randint(2, size=128)
        for dtype in WRITABLE:
            with self.subTest(dtype=dtype):
                y = typed(np.ones((8, 128)), "f32")
                given = {"x": typed(x, "f16"), "q": typed(q, "i8"), "i": typed(i, dtype)}
                run = Run(DEVICES[0], "y = x @ f16(q[i32(real(i))])", y=y, **given)
                np.testing.assert_array_equal(y.values(), x @ q[i])
                self.assertRegex(run.launches[-1], "prologue")

    def test_a_choice_of_constants_is_shifted_out(self):
        """The driver's compiler works such shifts out itself."""
        b = np.arange(40) % 3 == 0
        for dtype, width in (("i8", 8), ("u8", 8), ("i32", 32), ("i64", 64)):
            for count in (width, width + 1, 64, 127) + (() if dtype == "u8" else (-1, -128)):
                with self.subTest(dtype=dtype, count=count):
                    y, z = (typed(np.ones(40), dtype) for _ in "yz")
                    text = f"x = {dtype}(where(b, i32(5), i32(-3))); "
                    text += f"y = {dtype}(b) << {count}; z = x >> {count}"
                    Run(DEVICES[0], text, b=typed(b, "bool"), y=y, z=z)
                    np.testing.assert_array_equal(y.values(), 0)
                    np.testing.assert_array_equal(z.values(), np.where(b | (dtype == "u8"), 0, -1))

    def test_seeded_types_sizes_and_layouts(self):
        ran = 0
        for seed in SEEDS:
            rng = np.random.RandomState(seed)
            formula, *axes = FORMS[rng.randint(len(FORMS))]
            usual = rng.choice(WRITABLE)
            dtypes = [usual if rng.rand() < 0.6 else rng.choice(WRITABLE) for _ in axes]
            sizes = dict(zip("mnk", rng.choice([1, 3, 8, 17, 64, 72, 130, 256], 3), strict=True))
            sizes["h"] = rng.randint(1, 3)
            with self.subTest(seed=seed, formula=formula, dtypes=dtypes, sizes=sizes):
                ran += self.check(rng, formula, axes, dtypes, sizes, DEVICES[seed % len(DEVICES)])
        self.assertGreater(ran, len(SEEDS) / 2)


if __name__ == "__main__":
    unittest.main()
