"""Holds products with computed factors to NumPy, with each format's text as the manual has it."""

import itertools
import re
import unittest
from pathlib import Path

import numpy as np
from bytewise import Run, Typed, devices, fp8_values, holding, output, rounded
from device import CallError
from formats import round_to

DEVICES = devices()
DEVICE = DEVICES[0]
RNG = np.random.RandomState(0)
MANUAL = (Path(__file__).resolve().parents[2] / "docs/quantization.md").read_text()
TEXTS = dict(re.findall(r"^\| ([^|]+) \|[^|]+\| `([^|]*y = x @ w[.T]*)` \|$", MANUAL, re.MULTILINE))


def packed(values, axis, order=(0, 1, 2, 3, 4, 5, 6, 7)):
    """Puts eight 4-bit numbers along an axis into each i32."""
    eights = np.moveaxis(values, axis, -1).reshape(values.shape[1 - axis], -1, 8).astype(np.uint32)
    words = sum(eights[..., column] << np.uint32(4 * place) for place, column in enumerate(order))
    return holding(np.ascontiguousarray(np.moveaxis(words, -1, axis)).view(np.int32), "i32")


def scales_of(*shape):
    return (RNG.randn(*shape) / 8).astype(np.float16)


def grouped(k, n, size=64):
    return (
        RNG.randint(16, size=(k, n)),
        RNG.randint(16, size=(k // size, n)),
        scales_of(k // size, n),
    )


def gptq(k, n, is_shuffled=False):
    q, z, s = grouped(k, n, 128 if k % 128 == 0 else 32)
    groups = np.arange(k) * len(s) // k
    tensors = {"qweight": packed(q, 0), "qzeros": packed(z, 1), "scales": holding(s, "f16")}
    if is_shuffled:
        groups = RNG.permutation(groups)
        tensors["g_idx"] = rounded(groups, "i32")
    return (q - z[groups] - 1) * s[groups].astype(float), tensors


def awq(k, n):
    q, z, s = grouped(k, n, 32)
    order = (0, 2, 4, 6, 1, 3, 5, 7)
    tensors = {
        "qweight": packed(q, 1, order),
        "qzeros": packed(z, 1, order),
        "scales": holding(s, "f16"),
    }
    return (q - z.repeat(32, 0)) * s.repeat(32, 0).astype(float), tensors


def gguf(k, n, bits):
    q, d = RNG.randint(2**bits, size=(n, k // 32, 32)), scales_of(n, k // 32, 1)
    body = q[..., :16] | q[..., 16:] << 4 if bits == 4 else q
    blocks = np.concatenate([d.view(np.uint8), body.astype(np.uint8)], -1).reshape(n, -1)
    values = q - 8 if bits == 4 else q.astype(np.int8)
    return (values * d.astype(float)).reshape(n, k).T, {"blocks": holding(blocks, "u8")}


def q6_k(k, n):
    q = RNG.randint(64, size=(n, k // 256, 2, 4, 32))
    s, d = RNG.randint(-128, 128, (n, k // 256, 16)), scales_of(n, k // 256, 1) / 64
    low = q[..., :2, :] & 15 | (q[..., 2:, :] & 15) << 4
    high = sum(q[..., quarter, :] >> 4 << 2 * quarter for quarter in range(4))
    parts = [part.reshape(n, k // 256, -1).astype(np.uint8) for part in (low, high, s)]
    blocks = np.concatenate([*parts, d.view(np.uint8)], -1).reshape(n, -1)
    values = (q - 32).reshape(n, -1, 16, 16).astype(np.float32) * (s * np.float32(d))[..., None]
    return values.astype(float).reshape(n, k).T, {"blocks": holding(blocks, "u8")}


def bytes_with_scales(k, n, dtype):
    memory, s = RNG.randint(256, size=(n, k)).astype(np.uint8), scales_of(n, 1)
    if dtype != "i8":
        memory &= 0xBF
    values = memory.view(np.int8) if dtype == "i8" else fp8_values(dtype)[memory]
    return (values * s.astype(float)).T, {"q": holding(memory, dtype), "scales": holding(s, "f16")}


FORMATS = [
    ("GPTQ", gptq),
    ("GPTQ with `g_idx`", lambda k, n: gptq(k, n, True)),
    ("AWQ", awq),
    ("GGUF Q4_0", lambda k, n: gguf(k, n, 4)),
    ("GGUF Q8_0", lambda k, n: gguf(k, n, 8)),
    *(("int8 or FP8", lambda k, n, t=t: bytes_with_scales(k, n, t)) for t in ("i8", "e4m3")),
]


class Case(unittest.TestCase):
    def check(self, text, weights, tensors, m, dtype="f16", device=DEVICE):
        """The first rows pick single weights, which must be exact. Returns the run."""
        weights = round_to(weights, dtype).astype(float)
        rows = RNG.randn(m, len(weights))
        rows[: m // 2] = np.eye(len(weights))[RNG.choice(len(weights), m // 2)]
        x, y = rounded(rows, dtype), output("f32", m, weights.shape[1])
        run = Run(device, text, x=x, y=y, **tensors)
        rows = x.values().astype(float)
        np.testing.assert_array_equal(y.values()[: m // 2], (rows @ weights)[: m // 2])
        bound = len(weights) * 2.0**-24 * (np.abs(rows) @ np.abs(weights)) + 1e-40
        np.testing.assert_array_less(np.abs(y.values() - rows @ weights), bound)
        return run


class Formats(Case):
    def test_few_rows_take_one_launch_and_no_copy(self):
        for (name, make), (m, k, n) in itertools.product(
            FORMATS, [(1, 512, 128), (16, 256, 136), (35, 96, 24)]
        ):
            with self.subTest(name=name, m=m):
                run = self.check(TEXTS[name], *make(k, n), m)
                self.assertEqual(run.launches, ["prologue_multiply_f16"])

    def test_each_type_and_target(self):
        kinds = [
            ("bf16", DEVICE),
            ("f32", DEVICE),
            ("f16", DEVICES[-1 if len(DEVICES) == 1 else 1]),
        ]
        for (name, make), (dtype, device) in itertools.product(FORMATS, kinds):
            with self.subTest(name=name, dtype=dtype):
                weights, tensors = make(256, 64)
                text = TEXTS[name].replace("x @ w", f"x @ {dtype}(w)")
                run = self.check(text, weights, tensors, 6, dtype, device)
                self.assertEqual(run.launches, [f"prologue_multiply_{dtype}"])

    def test_many_rows_store_the_weights_once(self):
        for name, make in FORMATS:
            with self.subTest(name):
                run = self.check(TEXTS[name], *make(256, 136), 130)
                self.assertEqual(run.launches[0], "prologue_store_f16")
                self.assertEqual(len(run.launches), 2)

    def test_a_deep_product_is_split_and_keeps_only_sums_in_scratch(self):
        run = self.check(TEXTS["GGUF Q4_0"], *gguf(16384, 16, 4), 16)
        self.assertTrue(0 < run.scratch_bytes <= 8 * 16 * 128 * 4)

    def test_blocks_that_start_at_any_even_byte(self):
        for m, k, n in [(1, 256, 16), (1, 2048, 40), (16, 4096, 17), (3, 768, 32), (130, 512, 32)]:
            with self.subTest(m=m, k=k):
                run = self.check(TEXTS["GGUF Q6_K"], *q6_k(k, n), m)
                self.assertEqual(len(run.launches), 1 if m < 130 else 2)

    def test_two_products_of_blocks_share_a_launch(self):
        for (first, second), m in itertools.product([(4, 4), (8, 8)], (1, 9)):
            with self.subTest(first=first, second=second, m=m):
                (w, ours), (v, theirs) = gguf(1024, 40, first), gguf(1024, 40, second)
                text = TEXTS[f"GGUF Q{first}_0"].replace("y = x @ w.T", "u = w.T; ")
                text += TEXTS[f"GGUF Q{second}_0"].replace("blocks", "others") + "; z = x @ u"
                picked = RNG.choice(1024, m)
                x, y, z = (
                    rounded(np.eye(1024)[picked], "f16"),
                    *(output("f32", m, 40) for _ in "yz"),
                )
                run = Run(DEVICE, text, x=x, y=y, z=z, others=theirs["blocks"], **ours)
                self.assertEqual(len(run.launches), 1)
                np.testing.assert_array_equal(z.values(), round_to(w, "f16")[picked])
                np.testing.assert_array_equal(y.values(), round_to(v, "f16")[picked])

    def test_a_bad_group_index_is_reported(self):
        _, tensors = gptq(128, 32, True)
        tensors["g_idx"].memory[5] = 2**30
        y = output("f32", 1, 32)
        Run(DEVICE, TEXTS["GPTQ with `g_idx`"], x=rounded(np.ones((1, 128)), "f16"), y=y, **tensors)
        self.assertTrue(np.isnan(y.values()).all())
        with self.assertRaisesRegex(CallError, "^INVALID_VALUE: .*(scales|qzeros)"):
            DEVICE.ocblas.call("synchronize")


class AnyFactor(Case):
    def test_f32_rows_by_narrower_weights(self):
        for dtype, is_transposed, m in [
            ("bf16", True, 1),
            ("bf16", False, 16),
            ("f16", True, 20),
            ("i8", False, 3),
        ]:
            with self.subTest(dtype=dtype, is_transposed=is_transposed):
                w = rounded(
                    RNG.randn(70, 192) * 30 if is_transposed else RNG.randn(192, 70) * 30, dtype
                )
                weights = w.values().T if is_transposed else w.values()
                text = TEXTS["bf16 weights for f32 rows"] if is_transposed else "y = x @ w"
                run = self.check(text, weights.astype(float), {"w": w}, m, "f32")
                self.assertEqual(run.launches, ["prologue_multiply_f32"])

    def test_f32_keeps_its_range_and_special_values(self):
        rows = np.zeros((4, 64))
        rows[:, 3] = [2.0**-149, 3e38, np.inf, 1 + 2.0**-23]
        weights = np.ones((64, 16))
        weights[3, 1:4], weights[9, 5] = [0, 2.0**-133, -0.5], np.inf
        y = output("f32", 4, 16)
        x = rounded(rows, "f32")
        Run(DEVICE, "y = x @ w", x=x, w=rounded(weights, "bf16"), y=y)
        with np.errstate(all="ignore"):
            wanted = (x.values()[:, :, None].astype(float) * weights).sum(1).astype(np.float32)
        np.testing.assert_array_equal(y.values(), wanted)

    def test_sums_of_nibbles_in_each_form(self):
        texts = {
            "q * s": lambda q, z, s: q * s,
            "f16(q)": lambda q, z, s: q,
            "(q + z - 3) * s": lambda q, z, s: (q + z - 3) * s,
            "(z - q) * s": lambda q, z, s: (z - q) * s,
            "(q - z + 60) * s": lambda q, z, s: (q - z + 60) * s,
            "(q + 125) * s": lambda q, z, s: (q + 125).astype(np.int8) * s,
            "(q - i32(z) * 300) * s": lambda q, z, s: (q - z * 300) * s,
            "(q - f16(z) / 4) * s": lambda q, z, s: (q - z / 4) * s,
            "q * s + z": lambda q, z, s: q * s + z,
        }
        for (text, model), (half, dtype) in itertools.product(
            texts.items(), [("f16", "i4"), ("bf16", "u4")]
        ):
            with self.subTest(text=text, half=half):
                memories = [RNG.randint(256, size=size).astype(np.uint8) for size in (1024, 16)]
                q, z = (np.stack([m & 15, m >> 4], 1).astype(int) for m in memories)
                q, z = ((v ^ 8) - 8 if dtype == "i4" else v for v in (q.reshape(64, 32), z.ravel()))
                s = rounded(RNG.randn(32), half)
                tensors = {
                    "q": Typed(dtype, memories[0], (64, 32), (32, 1)),
                    "z": Typed(dtype, memories[1], (32,), (1,)),
                    "s": s,
                }
                used = {name: each for name, each in tensors.items() if name in text}
                self.check(
                    f"y = x @ {half}({text})", model(q, z, s.values().astype(float)), used, 8, half
                )

    def test_fields_of_bits_in_each_form(self):
        texts = [
            "q & 15",
            "(q >> 3 & 7) - 4",
            "(q >> c & 3) * 16 + (r & 15) - 32",
            "q >> c",
            "(q & 1) << 4 | r >> 4",
            "(q & c + 1) * 3 + r",
            "q * 255 + r",
            "q * 257 + r",
            "(q * 2 >> 1) + r",
            "q >> (r & 7)",
            "(q & 31) - (r & 3)",
            "(q & 127) + 100",
        ]
        counts = np.resize([0, 1, 4, 7, 8, 9, 16, 31], 32)
        for text, (dtype, scale) in itertools.product(
            texts, [("f16", "2**-4"), ("f16", ""), ("bf16", ""), ("f32", "")]
        ):
            if dtype == "f16" and not scale and "25" in text:
                continue
            with self.subTest(text=text, dtype=dtype, scale=scale):
                q, r = RNG.randint(256, size=(2, 32, 128))
                given = {"q": rounded(q, "u8"), "r": rounded(r, "u8")}
                given["c"] = rounded(counts[:, None], "i32")
                weights = eval(text, {"q": q, "r": r, "c": counts[:, None]}) * eval(scale or "1.0")
                wide = re.sub(r"\b[qr]\b", r"i32(\g<0>)", text)
                scaled = f"f32({wide}) * {scale}" if scale else wide
                used = {name: each for name, each in given.items() if name in text}
                run = self.check(f"y = x @ {dtype}({scaled}).T", weights.T, used, 8, dtype)
                self.assertEqual(len(run.launches), 1)

    def test_the_last_block_of_a_row_ends_inside_the_tensor(self):
        q, extra = RNG.randint(16, size=(16, 8, 256)), RNG.randint(9, size=(16, 8, 3))
        parts = [extra.astype(np.float16).view(np.uint8), q[..., ::2] | q[..., 1::2] << 4]
        blocks = holding(np.concatenate(parts, -1).astype(np.uint8), "u8")
        text = """e = b[..., :6].view(f16)
            w = b[..., 6:].view(u4) + e[..., :1] + e[..., 1:2] + e[..., 2:]
            y = x @ f16(reshape(w, 16, -1)).T"""
        weights = (q + extra.sum(-1, keepdims=True)).reshape(16, -1).T
        self.check(text, weights.astype(float), {"b": blocks}, 32)

    def test_views_that_break_alignment_or_tiles(self):
        memory = RNG.randint(256, size=(70, 70)).astype(np.uint8)
        q = np.stack([memory & 15, memory >> 4], -1).reshape(70, 140)
        keys = [
            "[:64, 1:38]",
            "[3:67, 2:130]",
            "[63::-1, 139:10:-3]",
            "[:64, ::2]",
            "[:50, :32]",
            "[:64, :9]",
        ]
        for key, turn in itertools.product(keys, ("", ".T")):
            with self.subTest(key=key, turn=turn):
                weights = eval(f"q{turn}{key}", {"q": q}).astype(float)
                self.check(
                    f"y = x @ q.view(u4){turn}{key}", weights, {"q": holding(memory, "u8")}, 4
                )

    def test_an_expert_is_picked_on_the_device(self):
        q, s = RNG.randint(-128, 128, (3, 32, 64)), scales_of(3, 32, 1)
        tensors = {"q": rounded(q, "i8"), "s": holding(s, "f16"), "e": rounded(np.array(2), "i32")}
        run = self.check("y = x @ (q[e] * s[e]).T", (q[2] * s[2].astype(float)).T, tensors, 4)
        self.assertEqual(len(run.launches), 1)

    def test_products_share_a_launch_with_their_epilogue(self):
        x, old = RNG.randint(-3, 4, (2, 3, 64)), RNG.randint(9, size=(2, 3, 50))
        w, v, b = (
            RNG.randint(-9, 9, (64, 50)),
            RNG.randint(-9, 9, (50, 64)),
            RNG.randint(9, size=50),
        )
        y = rounded(old, "f32")
        given = {
            "x": rounded(x, "bf16"),
            "w": rounded(w, "i8"),
            "v": rounded(v, "i8"),
            "b": rounded(b, "f16"),
        }
        run = Run(DEVICE, "y += relu(x @ (w * c)) * (x @ v.T) + b", y=y, c=2, **given)
        self.assertEqual(len(run.launches), 1)
        np.testing.assert_array_equal(y.values(), old + np.maximum(x @ w * 2, 0) * (x @ v.T) + b)

    def test_the_weights_may_be_on_the_left_or_meet_a_vector(self):
        w, b = RNG.randint(-9, 9, (64, 64)), RNG.randint(9, size=(64, 1))
        for text, shape in [
            ("w @ x + b", (64, 5)),
            ("w @ x + b", (64, 200)),
            ("w @ x + b", (2, 64, 3)),
            ("w @ x + b[:, 0]", (64,)),
            ("x @ w + b[:, 0]", (64,)),
        ]:
            with self.subTest(text=text, shape=shape):
                x = RNG.randint(-3, 4, shape)
                wanted = eval(text, {"w": w, "x": x, "b": b})
                y = output("f32", *wanted.shape)
                run = Run(
                    DEVICE,
                    f"y = {text}",
                    x=rounded(x, "f16"),
                    w=rounded(w, "i8"),
                    b=rounded(b, "f32"),
                    y=y,
                )
                self.assertEqual(len(run.launches), 2 if x.size > 64 * 5 else 1)
                np.testing.assert_array_equal(y.values(), wanted)


if __name__ == "__main__":
    unittest.main()
