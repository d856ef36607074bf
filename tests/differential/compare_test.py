"""Tests scripts/compare without a GPU, on simulators that have been given faults."""

import ast
import contextlib
import io
import os
import re
import subprocess
import sys
import unittest
from collections.abc import Callable
from dataclasses import replace
from itertools import product
from pathlib import Path

import numpy as np
from cases import Buffer, Case, dense
from compare import AGREE, DIFFER, REFUSED, Verdict, compare, report
from device import CallError, Device
from formats import DTYPES, FLOATS, HELD_AS
from kernels import random_kernel

LIBRARY = Path(os.environ["OCBLAS_TEST_LIBRARY"])


class Miscompiling(Device):
    """Runs another text than it is given."""

    def __init__(self, rewrite: Callable[[str], str]) -> None:
        super().__init__(LIBRARY, "sim")
        self.rewrite = rewrite

    def run(self, case: Case) -> dict[str, Buffer]:
        return super().run(replace(case, text=self.rewrite(case.text)))


class Scribbling(Device):
    """Flips the lowest bit of one element of y0's memory."""

    def __init__(self, element: int) -> None:
        super().__init__(LIBRARY, "sim")
        self.element = element

    def run(self, case: Case) -> dict[str, Buffer]:
        tensors = super().run(case)
        memory = tensors["y0"].memory
        memory.view(np.uint8)[self.element * memory.itemsize] ^= 1
        return tensors


class Failing(Device):
    def __init__(self, status: str) -> None:
        self.status = status

    def run(self, case: Case) -> dict[str, Buffer]:
        raise CallError(self.status, "it failed")


def is_i32(node: ast.AST) -> bool:
    return set(re.findall("|".join(DTYPES), ast.unparse(node))) == {"i32"}


def form_of_sign(node: ast.expr) -> str | None:
    match node:
        case ast.UnaryOp(ast.USub()):
            return "-x"
        case ast.BinOp(ast.Constant(0), ast.Sub()):
            return "0 - x"
        case ast.BinOp(_, ast.Mult(), factor) if ast.unparse(factor) == "i32(-1)":
            return "x * -1"
        case ast.BinOp(ast.UnaryOp(ast.Invert()), ast.Add(), ast.Constant(1)):
            return "~x + 1"
        case ast.Call(ast.Name("abs")):
            return "abs(x)"
    return None


def signed_uses(node: ast.AST) -> list[tuple[str, int, str]]:
    """Returns a call's function and its count of arguments, with each form of i32 sign in them."""
    if not isinstance(node, ast.Call):
        return []
    forms = [form for each in node.args if (form := form_of_sign(each)) and is_i32(each)]
    return [(ast.unparse(node.func), len(node.args), form) for form in forms]


def lose_negations(text: str) -> str:
    """Drops the sign in max(max(-a, b), c) and its like for i32, as ptxas 13.0 does."""

    def operands(node: ast.AST, function: str) -> list[ast.expr]:
        if isinstance(node, ast.Call) and ast.unparse(node.func) == function:
            return node.args if len(node.args) == 2 else []
        return []

    tree = ast.parse(text)
    for outer, function in product(ast.walk(tree), ("max", "min")):
        for inner in operands(outer, function):
            for each in operands(inner, function):
                if isinstance(each, ast.UnaryOp) and isinstance(each.op, ast.USub) and is_i32(each):
                    each.op = ast.UAdd()
    return ast.unparse(tree)


def copy_case(dtype: str, *values: float) -> Case:
    """Copies the values to every other element of y0."""
    x = dense(dtype, (len(values),)).holding(np.array(values, HELD_AS[dtype]))
    y = replace(dense(dtype, (2 * len(values),)), shape=x.shape, strides=(2,))
    return Case("y0 = x", {"x": x, "y0": y})


class Compare(unittest.TestCase):
    simulator = Device(LIBRARY, "sim")

    def verdict(self, case: Case, device: Device) -> Verdict:
        return compare(case, device, self.simulator)

    def test_kernels_are_accepted_and_repeat(self) -> None:
        for seed in range(40):
            with self.subTest(seed=seed):
                self.assertEqual(self.verdict(random_kernel(seed), self.simulator), Verdict(AGREE))
                self.assertEqual(str(random_kernel(seed)), str(random_kernel(seed)))

    def test_each_form_of_i32_negation_meets_each_bound_within_1000_kernels(self) -> None:
        trees = (ast.parse(random_kernel(seed).text) for seed in range(1000))
        found = {use for tree in trees for node in ast.walk(tree) for use in signed_uses(node)}
        # With one argument, max and min are reductions.
        for call in (("max", 1), ("min", 1), ("max", 2), ("min", 2), ("clamp", 3)):
            for form in ("-x", "0 - x", "x * -1", "~x + 1", "abs(x)"):
                self.assertTrue((*call, form) in found, (*call, form))

    def test_a_lost_negation_shows_within_300_kernels(self) -> None:
        device = Miscompiling(lose_negations)
        for first in (0, 300, 600):
            cases = map(random_kernel, range(first, first + 300))
            hit = (c for c in cases if lose_negations(c.text) != ast.unparse(ast.parse(c.text)))
            self.assertIn(DIFFER, (self.verdict(case, device).kind for case in hit))

    def test_one_bit_differs_in_every_type(self) -> None:
        for dtype in DTYPES:
            verdict = self.verdict(copy_case(dtype, 0, 1, 1), Scribbling(2))
            self.assertEqual(verdict.kind, DIFFER)
            self.assertIn("1 of 3 elements. At (1,)", verdict.detail)

    def test_a_store_outside_the_view_differs(self) -> None:
        verdict = self.verdict(copy_case("i32", 5, 6), Scribbling(1))
        self.assertEqual(verdict, Verdict(DIFFER, "y0 differs outside its view"))

    def test_the_sign_of_zero_counts_and_a_nans_payload_does_not(self) -> None:
        negating = Miscompiling(lambda _: "y0 = -x")
        for dtype in FLOATS:
            self.assertEqual(self.verdict(copy_case(dtype, 0), negating).kind, DIFFER)
            self.assertEqual(self.verdict(copy_case(dtype, np.nan), Scribbling(0)).kind, AGREE)

    def test_only_a_refusal_on_both_devices_is_let_pass(self) -> None:
        case = copy_case("f32", 1)
        self.assertEqual(self.verdict(replace(case, text="y0 = x +"), self.simulator).kind, REFUSED)
        self.assertEqual(self.verdict(case, Failing("INVALID_VALUE")).kind, DIFFER)
        broken = Failing("INTERNAL_ERROR")
        self.assertEqual(compare(case, broken, broken).kind, DIFFER)

    def test_the_report_gives_the_status_and_the_way_to_repeat(self) -> None:
        with contextlib.redirect_stdout(io.StringIO()) as printed:
            self.assertEqual(report(range(2), [Verdict(AGREE), Verdict(REFUSED)]), 0)
            self.assertEqual(report(range(1), [Verdict(REFUSED)]), 1)
            self.assertEqual(report(range(6, 8), [Verdict(AGREE), Verdict(DIFFER)]), 1)
        self.assertIn(f"--seed 7 --count 1\n{random_kernel(7)}", printed.getvalue())

    def test_without_a_gpu_the_status_is_2(self) -> None:
        script = Path(__file__).with_name("compare.py")
        result = subprocess.run(
            [sys.executable, script, "--library", LIBRARY],
            env=os.environ | {"CUDA_VISIBLE_DEVICES": ""},
            capture_output=True,
            text=True,
        )
        self.assertEqual(result.returncode, 2)
        self.assertIn("Nothing was compared. NO_DEVICE", result.stderr)


if __name__ == "__main__":
    unittest.main()
