"""Holds cumsum, topk and argtopk to NumPy, at sizes that reach each of their kernels."""

import unittest

import numpy as np
from bytewise import LIBRARY, Run, holding, output, rounded
from device import CallError, suite_device

DEVICE = suite_device(LIBRARY)
RNG = np.random.RandomState(0)


class Cumsum(unittest.TestCase):
    def test_each_kernel_gives_exact_sums_of_whole_numbers(self):
        cases = [
            ((700, 3), 1, "f32", "scan_along"),
            ((37, 100), 1, "f16", "scan_along"),
            ((5, 1001), 1, "i8", "scan_along"),
            ((3, 9000), 1, "f32", "scan_along"),
            ((300, 40), 0, "f64", "scan_across"),
            ((3, 150, 33), 1, "i32", "scan_across"),
            ((9, 70), 0, "f32", "scan_along"),
            ((2, 40000), 1, "f32", "scan_split"),
            ((20001, 2), 0, "i64", "scan_split"),
            # The chunks of this one come in more than two runs.
            ((1, 2048 * 520 + 1), 1, "f32", "scan_split"),
        ]
        for shape, axis, dtype, kernel in cases:
            with self.subTest(shape=shape, axis=axis):
                x = RNG.randint(-9, 10, shape)
                y = output({"f": "f32", "i": "i64"}[dtype[0]], *shape)
                run = Run(DEVICE, f"y = cumsum(x, axis={axis})", x=rounded(x, dtype), y=y)
                self.assertEqual(run.launches[-1], kernel)
                np.testing.assert_array_equal(y.values(), np.cumsum(x, axis))

    def test_it_fuses_with_its_neighbours_in_place(self):
        values, k = RNG.randint(-9, 10, (6, 520)), RNG.randint(6, size=6)
        x, t = rounded(values, "f32"), RNG.randint(9, size=(6, 520))
        text = "x = cumsum(2 * x + t[k], axis=1) - x"
        run = Run(DEVICE, text, x=x, t=rounded(t, "bf16"), k=rounded(k, "i32"))
        self.assertEqual(run.launches, ["scan_along"])
        np.testing.assert_array_equal(x.values(), np.cumsum(2 * values + t[k], 1) - values)

    def test_without_an_axis_it_flattens(self):
        values, y = RNG.randint(2, size=(7, 5)), output("i64", 35)
        Run(DEVICE, "y = cumsum(x.T)", x=rounded(values, "bool"), y=y)
        np.testing.assert_array_equal(y.values(), np.cumsum(values.T))

    def test_special_values_reach_only_later_sums(self):
        values = np.full((3, 300), -0.0)
        values[1, 200], values[2, 7], values[2, 290] = np.nan, np.inf, -np.inf
        y = output("f32", 3, 300)
        Run(DEVICE, "y = cumsum(x, axis=-1)", x=rounded(values, "f32"), y=y)
        with np.errstate(invalid="ignore"):
            np.testing.assert_array_equal(y.values(), np.cumsum(values, 1))
        self.assertTrue(np.signbit(y.values()[0]).all())

    def test_a_long_row_is_accurate_and_repeats(self):
        x = rounded(RNG.rand(100000), "f32")
        first, second = output("f32", 100000), output("f32", 100000)
        for y in (first, second):
            Run(DEVICE, "y = cumsum(x)", x=x, y=y)
        np.testing.assert_array_equal(first.memory, second.memory)
        np.testing.assert_allclose(first.values(), np.cumsum(x.values(), dtype=float), rtol=2e-6)


def best_first(values, k):
    """NaN comes first, and then the largest and the first of equals."""
    keys = np.where(values != values, 0, values)
    places = np.broadcast_to(np.arange(values.shape[-1]), values.shape)
    return np.lexsort((-places, keys, values != values))[..., ::-1][..., :k]


class Topk(unittest.TestCase):
    def test_each_size_and_type(self):
        cases = [
            ((5, 2), 1, "f32"),
            ((40, 64), 8, "bf16"),
            ((2, 3, 100), 100, "i8"),
            ((2, 300), 33, "f64"),
            ((1, 4096), 1024, "i32"),
            ((2, 5001), 50, "f16"),
            ((1, 9000), 1, "i64"),
            ((1, 20000), 700, "f32"),
            ((3, 50), 7, "bool"),
        ]
        for shape, k, dtype in cases:
            with self.subTest(shape=shape, k=k, dtype=dtype):
                values = RNG.randint(-100, 100, shape) * (2**40 if dtype == "i64" else 1)
                if dtype[-2:] in ("16", "32", "64") and dtype[0] != "i":
                    specials = RNG.choice([np.nan, -np.nan, np.inf, -np.inf, 0, -0.0], shape)
                    values = np.where(RNG.rand(*shape) < 5 / shape[-1], specials, values)
                x = rounded(values > 0 if dtype == "bool" else values, dtype)
                y, i = output(dtype, *shape[:-1], k), output("i64", *shape[:-1], k)
                run = Run(DEVICE, "y = topk(x, k); i = argtopk(x, k)", x=x, k=k, y=y, i=i)
                self.assertEqual(len(run.launches), 1 if shape[-1] <= 4096 else 2)
                np.testing.assert_array_equal(i.values(), best_first(x.values(), k))
                np.testing.assert_array_equal(
                    y.values(), np.take_along_axis(x.values(), i.values(), -1)
                )

    def test_the_best_may_all_be_in_one_group(self):
        values = -np.abs(RNG.randn(1, 16384))
        values[0, 5::256] = np.arange(64)
        values[0, -1] = -0.0
        for given in (values, np.zeros_like(values)):
            i = output("i64", 1, 70)
            Run(DEVICE, "i = argtopk(x, 70)", x=rounded(given, "f32"), i=i)
            np.testing.assert_array_equal(i.values(), best_first(given, 70))

    def test_its_operand_may_lie_any_way_and_its_results_feed_an_epilogue(self):
        values, t = RNG.permutation(600).reshape(200, 3).T, RNG.randint(9, size=200)
        y = output("f32", 3, 4)
        x = holding(values.astype(np.float32), "f32")
        run = Run(DEVICE, "y = 2 * topk(x, 4) + t[argtopk(x, 4)]", x=x, t=rounded(t, "f32"), y=y)
        self.assertEqual(run.launches, ["topk_selection"])
        best = best_first(values, 4)
        np.testing.assert_array_equal(y.values(), 2 * np.take_along_axis(values, best, 1) + t[best])


class Refusals(unittest.TestCase):
    def test_each_names_its_place_and_numbers(self):
        cases = [
            ("y = topk(x, 2001)", "INVALID_VALUE", "column 5: k is 2001.*shape \\(2, 2000\\)"),
            ("y = topk(x, -1)", "INVALID_VALUE", "k is -1"),
            ("y = argtopk(x, 1025)", "LIMIT_EXCEEDED", "1025 of 2000 .* at most 1024"),
            ("y = topk(x, 1.5)", "INVALID_VALUE", "k must be an integer"),
            ("y = topk(x[0, 0], 1)", "INVALID_VALUE", "its operand has none"),
            ("y = topk(x, 1, axis=0)", "INVALID_VALUE", "write topk\\(x, k\\)"),
            ("y = real(topk(x * 1j, 1))", "NOT_SUPPORTED", "does not take a complex"),
            ("y = cumsum(x, axis=2)", "INVALID_VALUE", "axis=2 is out of range"),
        ]
        for text, status, message in cases:
            with self.subTest(text), self.assertRaisesRegex(CallError, f"^{status}: .*{message}"):
                Run(DEVICE, text, x=output("f32", 2, 2000), y=output("f32", 2, 1))


if __name__ == "__main__":
    unittest.main()
