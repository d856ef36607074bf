"""Holds attention to NumPy in f64, under each mask, layout and kernel."""

import itertools
import re
import unittest
from pathlib import Path

import numpy as np
from bytewise import Run, Typed, devices, fp8_values, holding, output, rounded
from device import CallError

DEVICES = devices()
DEVICE = DEVICES[0]
RNG = np.random.RandomState(0)
# These are the units of rounding of the weights.
UNITS = {"f16": 2.0**-11, "bf16": 2.0**-8, "f32": 2.0**-19, "f64": 2.0**-48}
POSITIONS = "i = arange(q.shape[-2])[:, None]; j = arange(k.shape[-2]); "


def attention(scores, v):
    """Returns the result, what it would be with no cancelling, and the logsumexp."""
    with np.errstate(all="ignore"):
        peak = scores.max(-1, keepdims=True)
        weights = np.exp(scores - peak)
        total = weights.sum(-1, keepdims=True)
        logsumexp = np.where(np.isfinite(peak), peak + np.log(total), peak)
        return weights @ v / total, weights @ np.abs(v) / total, logsumexp[..., 0]


def factors(dtype, batch, m, n, depth, width=None, key_batch=None):
    keyed = batch if key_batch is None else key_batch
    shapes = {"q": (*batch, m, depth), "k": (*keyed, n, depth), "v": (*keyed, n, width or depth)}
    return {name: rounded(RNG.randn(*shape), dtype) for name, shape in shapes.items()}


def numbers(given):
    return {
        name: x.values().astype(float if "f" in x.dtype or "e" in x.dtype else int)
        if isinstance(x, Typed)
        else x
        for name, x in given.items()
    }


def scores_of(formula, q, k, **others):
    names = {name: getattr(np, name) for name in ("where", "tanh", "inf", "arange", "sqrt")}
    positions = {"i": np.arange(q.shape[-2])[:, None], "j": np.arange(k.shape[-2])}
    return eval(formula, names | positions | others | {"s": q @ k.swapaxes(-1, -2)})


class Case(unittest.TestCase):
    def compare(self, o, scores, v, dtype):
        wanted, size, _ = attention(scores, v)
        wanted = np.broadcast_to(wanted, o.shape)
        np.testing.assert_array_equal(np.isnan(o.values()), np.isnan(wanted))
        error = np.nan_to_num(np.abs(o.values() - wanted) / (size + 1e-30))
        self.assertLess(
            error.max(), 1.1 * UNITS[dtype] + 8 * UNITS["f64" if dtype == "f64" else "f32"]
        )

    def check(self, formula, given, kernel, device=DEVICE, dtype=None):
        """`formula` gives the scores from the products `s`, and is the same text in NumPy."""
        dtype = dtype or given["q"].dtype
        x = numbers(given)
        scores = scores_of(formula, **x)
        o = output("f64" if dtype == "f64" else "f32", *(scores @ x["v"]).shape)
        text = f"s = q @ k.T; o = softmax({formula}) @ v"
        words = set(formula.replace("(", " ").replace(")", " ").replace(",", " ").split())
        used = "".join(part + "; " for part in POSITIONS.split("; ") if part[:1] in words)
        run = Run(device, used + text, o=o, **given)
        self.compare(o, scores, x["v"], dtype)
        self.assertEqual(len(run.launches), 1)
        if device.kind in ("sim:90", "sim") or kernel != "wgmma" and device.kind != "sim:75":
            self.assertRegex(run.launches[0], f"attention_{kernel}")
        return run


# With these numbers of queries, sm_90 takes each of its kernels.
KERNELS = [("wgmma", 150), ("mma", 20), ("mma", 3)]


class Sizes(Case):
    def test_heads_and_lengths(self):
        heads = [(8, 8), (64, 64), (72, 40), (128, 128), (192, 128), (256, 256)]
        for (depth, width), (kernel, m) in itertools.product(heads, KERNELS):
            with self.subTest(depth=depth, m=m):
                dtype = "f16" if depth % 64 else "bf16"
                given = factors(dtype, (), m, RNG.randint(130, 300), depth, width)
                self.check("s * c", given | {"c": depth**-0.5}, kernel)

    def test_each_target(self):
        for device, dtype, (m, depth) in itertools.product(
            DEVICES[1:], ("f16", "bf16"), [(70, 64), (2, 256)]
        ):
            with self.subTest(device=device.kind, dtype=dtype, m=m):
                given = factors(dtype, (2,), m, 100, depth)
                self.check("where(j <= i + 40, s / 8, -inf)", given, "mma", device)

    def test_other_types_and_sizes_store_no_scores(self):
        for dtype, m, n, depth, width, kernel in [
            ("f32", 70, 90, 32, 32, "fma_f32"),
            ("f32", 2, 300, 5, 7, "fma_f32"),
            ("f64", 20, 70, 24, 70, "fma_f64"),
            ("bf16", 5, 40, 300, 270, "fma_f32"),
            ("f16", 40, 70, 13, 1, "mma_f16"),
        ]:
            with self.subTest(dtype=dtype, depth=depth):
                given = factors(dtype, (2,), m, n, depth, width)
                self.check("where(j >= i, s / 8, -inf)", given, kernel, dtype=kernel[4:])

    def test_many_work_tiles_share_a_block(self):
        given = factors("bf16", (7, 40), 34, 40, 8, key_batch=(7, 1))
        self.assertLessEqual(self.check("s", given, "wgmma").scratch_bytes, 256)

    def test_heads_that_share_keys_are_rows_of_one_tile(self):
        for m, n in [(1, 700), (5, 90)]:
            with self.subTest(m=m):
                given = factors("bf16", (2, 3, 4), m, n, 32, key_batch=(2, 3, 1))
                slopes = rounded(RNG.rand(3, 4, 1, 1) / 64, "f32")
                self.check("s / 4 + a * (j - i)", given | {"a": slopes}, "mma")

    def test_strides(self):
        for (kernel, m), order in itertools.product(KERNELS[:2], [(1, 0, 2), (2, 0, 1)]):
            with self.subTest(kernel=kernel, order=order):
                given = factors("f16", (3,), m, 77, 16)
                x = numbers(given)
                for name in "qkv":
                    memory = np.ascontiguousarray(x[name].astype(np.float16).transpose(order))
                    given[name] = holding(memory.transpose(np.argsort(order)), "f16")
                o = holding(np.zeros((m, 3, 16), np.float32).transpose(1, 0, 2), "f32")
                run = Run(DEVICE, "o = softmax(q @ k.T / 4) @ v", o=o, **given)
                found = rounded(o.memory.reshape(m, 3, 16).transpose(1, 0, 2).copy(), "f32")
                self.compare(found, scores_of("s / 4", **x), x["v"], "f16")
                self.assertEqual(len(run.launches), 1)


class Masks(Case):
    FORMULAS = (
        "where(j <= i, s * c, -inf)",
        "where(j > i + 100, -inf, s) * c",
        "where((j <= i + 130) & (i + 130 - j < w), s * c, -inf)",
        "where(abs(i - j) * 2 <= 40.5, s, -inf) / 4",
        "s * c + where((j < used) | (j == i), 0, -inf)",
        "where(j // 100 == i // 50, 3 * tanh(s / 3), -inf)",
        "where(ids == own, s * c + a * (j - i), -inf)",
        "where(allowed, s * c + bias, -inf)",
        "where(j < i, s * -c, fill)",
        "where(j < i, s * c, -1e30)",
        "where(s > 0, s, -inf) * c",
    )

    def test_each_formula(self):
        n = 400
        for formula, (kernel, m) in itertools.product(self.FORMULAS, KERNELS):
            with self.subTest(formula=formula, m=m):
                others = {
                    "c": 0.25,
                    "w": 70,
                    "fill": -np.inf,
                    "used": rounded(np.array([[[131]], [[7]]]), "i32"),
                    "ids": rounded(np.arange(n) // 140, "i32"),
                    "own": rounded(np.arange(m)[:, None] * 2 // m * 2, "i64"),
                    "a": rounded(RNG.rand(2, 1, 1) / 64, "f32"),
                    "allowed": rounded(RNG.rand(m, n) < 0.5, "bool"),
                    "bias": rounded(RNG.randn(2, m, n), "bf16"),
                }
                words = formula.translate(str.maketrans("(),-", "    ")).split()
                given = {name: x for name, x in others.items() if name in words}
                self.check(formula, factors("bf16", (2,), m, n, 16) | given, kernel)

    def test_a_hidden_key_does_not_reach_the_result(self):
        cases = [(m, "bf16") for _, m in KERNELS] + [(20, "f32"), (20, "f64"), (150, "f16")]
        for (m, dtype), mask in itertools.product(cases, ["j < used", "allowed"]):
            with self.subTest(m=m, dtype=dtype, mask=mask):
                x = numbers(factors(dtype, (), m, 300, 16))
                allowed = (RNG.rand(m, 300) < 0.7) & (RNG.rand(300) < 0.7)
                visible = allowed if mask == "allowed" else np.arange(300)[None] < 141
                hidden = ~visible.any(0)[:, None]
                given = {"q": rounded(x["q"], dtype)}
                for name in "kv":
                    filler = RNG.choice([np.nan, np.inf, -np.inf, 1], x[name].shape)
                    given[name] = rounded(np.where(hidden, filler, x[name]), dtype)
                given |= (
                    {"allowed": rounded(allowed, "bool")} if mask == "allowed" else {"used": 141}
                )
                o = output("f64" if dtype == "f64" else "f32", m, 16)
                condition = mask.replace("j", "arange(300)")
                Run(DEVICE, f"o = softmax(where({condition}, q @ k.T, -inf)) @ v", o=o, **given)
                self.compare(o, np.where(visible, scores_of("s", **x), -np.inf), x["v"], dtype)

    def test_a_visible_infinity_does(self):
        for _, m in KERNELS:
            q, k, v = np.zeros((m, 8)), np.zeros((200, 8)), np.ones((200, 8))
            v[130, 2], v[131, 3] = np.inf, np.nan
            o = output("f32", m, 8)
            given = {name: rounded(x, "f16") for name, x in zip("qkv", (q, k, v), strict=True)}
            Run(DEVICE, "o = softmax(where(arange(200) < 150, q @ k.T, -inf)) @ v", o=o, **given)
            np.testing.assert_allclose(o.values(), np.tile(v[:150].mean(0), (m, 1)), 1e-6)

    def test_all_keys_hidden_but_the_last(self):
        for _, m in KERNELS:
            given = factors("bf16", (), m, 4096, 8) | {"v": rounded(np.full((4096, 8), 5), "bf16")}
            o = output("bf16", m, 8)
            Run(DEVICE, "o = softmax(where(arange(4096) == 4095, q @ k.T, -inf)) @ v", o=o, **given)
            np.testing.assert_array_equal(o.values(), 5)

    def test_large_logits(self):
        for dtype, (_, m) in itertools.product(("f16", "bf16", "f32"), KERNELS):
            q, k, v = np.zeros((m, 8)), np.zeros((40, 8)), np.zeros((40, 8))
            q[:, :2], k[:2, :2], k[2:, 0], v[1] = [-256, 1], [[256, 0], [256, 1]], 512, 1
            o = output("f32", m, 8)
            given = {name: rounded(x, dtype) for name, x in zip("qkv", (q, k, v), strict=True)}
            Run(DEVICE, "o = softmax(q @ k.T) @ v", o=o, **given)
            np.testing.assert_allclose(o.values(), 0.731058579, 1e-6)


class Neighbours(Case):
    def test_logsumexp_and_an_epilogue_share_the_launch(self):
        before = "l = logsumexp(s, axis=-1); o += relu(softmax(s) @ v) * 2 + b"
        after = "o += relu(softmax(s) @ v) * 2 + b; l = logsumexp(s, axis=-1)"
        for text, (dtype, m) in itertools.product(
            (before, after), [("bf16", 150), ("bf16", 3), ("f64", 20)]
        ):
            with self.subTest(text=text, dtype=dtype, m=m):
                given = factors(dtype, (2,), m, 300, 16, 72) | {"b": rounded(RNG.randn(72), "f32")}
                x = numbers(given)
                o, found = rounded(np.ones((2, m, 72)), "f32"), output("f32", 2, m)
                scores = "s = where(j < i * 90, q @ k.T / 4, -inf); "
                run = Run(DEVICE, POSITIONS + scores + text, o=o, l=found, **given)
                self.assertEqual(len(run.launches), 1)
                wanted, _, logsumexp = attention(
                    scores_of("where(j < i * 90, s / 4, -inf)", **x), x["v"]
                )
                np.testing.assert_allclose(found.values(), logsumexp, 1e-6, 1e-5)
                np.testing.assert_allclose(
                    o.values(), 1 + np.maximum(wanted, 0) * 2 + x["b"], 0, 0.03
                )

    def test_chunks_of_keys_merge_in_place(self):
        manual = (Path(__file__).resolve().parents[2] / "docs/attention.md").read_text()
        (text,) = re.findall(r"```text\n(s = .*?)```", manual, re.DOTALL)
        text = text.replace("q @ k.T * scale", "where(arange(k.shape[0]) < n, q @ k.T / 4, -inf)")
        for dtype, m in [("f16", 150), ("f16", 3), ("f32", 140)]:
            x = numbers(factors(dtype, (), m, 600, 16, 136))
            o, so_far = rounded(np.zeros((m, 136)), "f32"), rounded(np.full((m, 1), -np.inf), "f32")
            for first, n in [(0, 0), (0, 300), (0, 0), (300, 300)]:
                given = {name: rounded(x[name][first : first + 300], dtype) for name in "kv"}
                run = Run(DEVICE, text, n=n, o=o, l=so_far, q=rounded(x["q"], dtype), **given)
                self.assertEqual(len(run.launches), 1)
            self.compare(o, scores_of("s / 4", **x), x["v"], dtype)

    def test_computed_factors_are_stored_first(self):
        given = factors("f16", (2,), 40, 50, 16)
        x = numbers(given)
        o = output("f32", 2, 40, 16)
        run = Run(DEVICE, "o = f16(softmax(f32((q * 2) @ (k / 8).T))) @ -v", o=o, **given)
        self.compare(o, scores_of("s / 4", **x), -x["v"], "f16")
        self.assertEqual(
            [name for name in run.launches if "attention" not in name and "gemm" in name], []
        )

    def test_a_key_is_stored_and_then_read(self):
        given = factors("bf16", (2,), 1, 90, 16)
        new = rounded(RNG.randn(2, 16), "bf16")
        x = numbers(given)
        x["k"][:, 70] = new.values()
        o = output("f32", 2, 1, 16)
        text = "k[:, p] = new; o = softmax(where(arange(90) <= p, q @ k.T, -inf)) @ v"
        Run(DEVICE, text, o=o, new=new, p=rounded(np.array(70), "i32"), **given)
        self.compare(o, scores_of("where(j <= 70, s, -inf)", **x), x["v"], "bf16")

    def test_one_query_may_be_a_vector(self):
        given = factors("f16", (), 1, 90, 16)
        x = numbers(given)
        o = output("f32", 16)
        run = Run(DEVICE, "o = softmax(q[0] @ k.T) @ v", o=o, **given)
        self.assertEqual(run.launches, ["attention_mma_f16"])
        self.compare(rounded(o.values()[None], "f32"), scores_of("s", **x), x["v"], "f16")


class Caches(Case):
    PAGED = """b = table.shape[0]; d = q.shape[-1]
        k = transpose(reshape(keys[table], b, -1, 2, d), 1, 2)[:, :, None]
        v = transpose(reshape(values[table], b, -1, 2, d), 1, 2)[:, :, None]
        o = softmax(where(arange(k.shape[-2]) < used, q @ k.T / 4, -inf)) @ v"""

    def paged(self, m, table, dtype="bf16", cache=None):
        pages = RNG.randint(-2, 3, (2, 50, 16, 2, 32)) if cache else RNG.randn(2, 50, 16, 2, 32)
        given = {
            "keys": rounded(pages[0], cache or dtype),
            "values": rounded(pages[1], cache or dtype),
        }
        given["q"] = rounded(RNG.randn(2, 2, 3, m, 32), dtype)
        given["used"] = rounded(np.array([200, 33]).reshape(2, 1, 1, 1, 1), "i32")
        x = numbers(given)
        for name, pages in zip("kv", (x["keys"], x["values"]), strict=True):
            x[name] = (
                pages[np.clip(table, -1, 49)].reshape(2, -1, 2, 1, 32).transpose(0, 2, 3, 1, 4)
            )
        o = output("f32", 2, 2, 3, m, 32)
        run = Run(DEVICE, self.PAGED, o=o, table=rounded(table, "i32"), **given)
        self.assertEqual(len(run.launches), 1)
        return o, scores_of("where(j < used, s / 4, -inf)", **x), x["v"]

    def test_pages_and_unused_entries_of_their_table(self):
        table = RNG.randint(50, size=(2, 20))
        table[0, 13:], table[1, 3:] = -1, 2**30
        for m, dtype, *cache in [(1, "bf16"), (40, "f16"), (1, "f32"), (2, "f16", "i8")]:
            self.compare(*self.paged(m, table, dtype, *cache), dtype)
            DEVICE.ocblas.call("synchronize")

    def test_a_bad_page_in_use_is_reported(self):
        table = RNG.randint(50, size=(2, 20))
        table[1, 2] = 50
        o, _, _ = self.paged(1, table)
        self.assertTrue(np.isnan(o.values()[1]).all() and not np.isnan(o.values()[0]).any())
        with self.assertRaisesRegex(CallError, "^INVALID_VALUE: .*(keys|values)"):
            DEVICE.ocblas.call("synchronize")

    def test_a_choice_of_zero_for_integer_values_stays_zero(self):
        given = factors("f16", (), 3, 70, 16) | {"v": rounded(RNG.randint(9, size=(70, 16)), "i8")}
        x, o, t = numbers(given), output("f32", 3, 16), RNG.permutation(70)
        text = "o = softmax(q @ k.T) @ where(t[:, None] < 30, v[t], 0)"
        Run(DEVICE, text, o=o, t=rounded(t, "i32"), **given)
        self.compare(o, scores_of("s", **x), np.where(t[:, None] < 30, x["v"][t], 0), "f16")

    def test_gathers_in_factors_whose_shapes_do_not_broadcast(self):
        given = factors("f16", (), 2, 8, 16)
        x, o, t = numbers(given), output("f32", 2, 16), RNG.permutation(8)
        text = "o = softmax(where(arange(8) <= arange(2)[:, None], q @ k[t].T, -inf)) @ (v[t] * 2)"
        Run(DEVICE, text, o=o, t=rounded(t, "i32"), **given)
        self.compare(
            o, scores_of("where(j <= i, s, -inf)", x["q"], x["k"][t]), x["v"][t] * 2, "f16"
        )
        a, i, j = RNG.randint(9, size=(8, 8)), RNG.randint(8, size=3), RNG.randint(8, size=5)
        indices, y = {"i": rounded(i, "i32"), "j": rounded(j, "i32")}, output("f32", 8, 5)
        Run(DEVICE, "y = a[:, i] @ a[i][:, j]", y=y, a=rounded(a, "f32"), **indices)
        np.testing.assert_array_equal(y.values(), a[:, i] @ a[i][:, j])

    def test_a_slot_or_a_head_is_picked_on_the_device(self):
        for kernel, m in KERNELS[:2]:
            given = factors("f16", (3,), m, 70, 16, key_batch=(5,))
            x = numbers(given)
            o, slots = output("f32", 3, m, 16), np.array([4, 0, 4])
            text = "o = softmax(q @ k[slots].T) @ v[slots]"
            run = Run(DEVICE, text, o=o, slots=rounded(slots, "i64"), **given)
            self.compare(o, scores_of("s", x["q"], x["k"][slots]), x["v"][slots], "f16")
            self.assertEqual(len(run.launches), 1, kernel)

    def test_bytes(self):
        for dtype, byte, m in [("bf16", "e4m3", 4), ("f16", "e5m2", 40), ("f16", "i8", 4)]:
            with self.subTest(byte=byte):
                given = factors(dtype, (2,), m, 150, 32)
                for name in "kv":
                    memory = RNG.randint(256, size=(2, 150, 32)).astype(np.uint8)
                    if byte != "i8":
                        memory[~(np.abs(fp8_values(byte)[memory]) < 128)] = 0
                    given[name] = holding(memory, byte)
                scales = rounded(RNG.rand(2, 1, 150) / 256, "f32")
                self.check("s * c", given | {"c": scales}, f"mma_{dtype}")


if __name__ == "__main__":
    unittest.main()
