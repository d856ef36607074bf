"""Holds each family of kernels to NumPy, with a tensor of each type read and written after it."""

import itertools
import unittest

import numpy as np
from bytewise import ALL_DTYPES, Run, devices, fp8_values, holding, rounded

DEVICES = devices()
RNG = np.random.RandomState(0)
COMPLEX = {"cf32": np.complex64, "cf64": np.complex128}
WRITABLE = [dtype for dtype in ALL_DTYPES if dtype not in ("i4", "u4")]


def typed(values, dtype):
    """Every type has the small whole numbers of these tests."""
    if dtype in COMPLEX:
        return holding(values.astype(COMPLEX[dtype]), dtype)
    if dtype in ("e4m3", "e5m2"):
        return holding((values[..., None] == fp8_values(dtype)).argmax(-1).astype(np.uint8), dtype)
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


if __name__ == "__main__":
    unittest.main()
