"""Holds ocblas to NumPy, but for the differences that docs/expressions.md lists.

OCBLAS_TEST_SEEDS sets how many programs are tried, and OCBLAS_TEST_FIRST_SEED where they start.
"""

import os
import re
import unittest
from collections import Counter
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple
from unittest import mock

import numpy as np
import plain
from cases import Buffer, Case, dense
from device import CallError, suite_device
from elementwise import RULES
from formats import DTYPES, HELD_AS, Array, same_bits
from model import Model, UnlistedDepartureError, matches
from programs import random_program
from values import RefusalError, Row, Value

MANUAL = Path(__file__).resolve().parents[2] / "docs" / "expressions.md"
DEVICE = suite_device(Path(os.environ["OCBLAS_TEST_LIBRARY"]))
REFUSALS = ("INVALID_VALUE", "NOT_SUPPORTED")


def wrong_elements(name: str, value: Value, case: Case, got: Buffer) -> str:
    wanted = value.array
    # The output may leave out kept axes, or be larger than the value.
    array = got.values().reshape(wanted.shape if wanted.size == got.view().size else got.shape)
    wrong = np.argwhere(~matches(value, array))
    if len(wrong) == 0:
        return ""
    at = tuple(int(i) for i in wrong[0])
    shape = np.broadcast_shapes(wanted.shape, array.shape)

    def element(each: Array) -> object:
        return np.broadcast_to(each, shape)[at].item()

    inputs = "".join(
        f"; {other} is {element(buffer.values())}"
        for other, buffer in case.tensors.items()
        if all(n in (1, m) for n, m in zip(buffer.shape[::-1], shape[::-1], strict=False))
    )
    return (
        f"{name} is wrong in {len(wrong)} of {array.size} elements. One is {element(array)}, not"
        f" {element(wanted)} ± {element(value.slack)}. Before the run{inputs}"
    )


def disagreement(case: Case, outputs: dict[str, Value] | RefusalError) -> str:
    """Runs a case, and says how the result differs from the model's, if it does."""
    try:
        tensors = DEVICE.run(case)
    except CallError as error:
        is_right = isinstance(outputs, RefusalError) and error.status in REFUSALS
        return "" if is_right else str(error)
    if isinstance(outputs, RefusalError):
        return f"It ran, but {outputs}"
    for name, got in tensors.items():
        untouched = replace(got, memory=case.tensors[name].memory.copy())
        if name in outputs:
            with np.errstate(all="ignore"):
                if wrong := wrong_elements(name, outputs[name], case, got):
                    return wrong
            untouched.view()[...] = got.view()
        if not same_bits(got.memory, untouched.memory, got.dtype).all():
            return f"{name}'s memory was written where it should not be"
    return ""


def prediction(model: Model) -> dict[str, Value] | RefusalError:
    try:
        return model.run()
    except RefusalError as refusal:
        return refusal


class RandomPrograms(unittest.TestCase):
    def test_ocblas_agrees_with_the_model(self) -> None:
        first = int(os.environ.get("OCBLAS_TEST_FIRST_SEED", 0))
        count = int(os.environ.get("OCBLAS_TEST_SEEDS", 4000 if DEVICE.kind == "sim" else 1000))
        departures: set[Row] = set()
        totals: Counter[str] = Counter()
        for seed in range(first, first + count):
            with self.subTest(seed=seed):
                case = random_program(seed)
                model = Model(case)
                outputs = prediction(model)
                departures |= model.departures
                if isinstance(outputs, RefusalError):
                    totals["refused"] += 1
                else:
                    slack = np.broadcast_to(outputs["y"].slack, outputs["y"].array.shape)
                    totals["elements"] += slack.size
                    totals["exact"] += int(np.sum(slack == 0))
                    totals["unchecked"] += int(np.sum(np.isinf(slack)))
                if found := disagreement(case, outputs):
                    self.fail(f"\n{case}\n{found}")
        print(f"{count:,} programs on {DEVICE.kind}: {dict(totals)}")
        # The rarest difference takes thousands of programs to come up.
        if count >= 4000:
            self.assertEqual(departures, set(Row))
        if count >= 1000:
            self.assertLess(totals["refused"], 0.2 * count)
            self.assertGreater(totals["exact"], 0.8 * totals["elements"])
            self.assertLess(totals["unchecked"], 0.1 * totals["elements"])


class Example(NamedTuple):
    heading: str
    tensors: dict[str, Buffer]
    text: str
    # None stands for a refusal.
    in_numpy: Array | None
    in_ocblas: Array | None

    def case(self) -> Case:
        shape = () if self.in_ocblas is None else self.in_ocblas.shape
        return Case(f"y = {self.text}", self.tensors | {"y": dense("f64", shape)})


def numbers(text: str, dtype: str) -> Array:
    return np.array(eval(text, {"inf": np.inf}), HELD_AS[dtype])


def examples() -> list[Example]:
    section = MANUAL.read_text().partition("## Differences from NumPy\n")[2].partition("\n## ")[0]
    found = []
    for line in [line for line in section.splitlines() if line.startswith("|")][2:]:
        difference, given, text, *results = (cell.strip() for cell in line.split(" | "))
        tensors = {}
        for dtype, name, literal in re.findall(r"(\w+) `(\w+) = ([^`]+)`", given):
            values = numbers(literal, dtype)
            tensors[name] = dense(dtype, values.shape).holding(values)
        in_numpy, in_ocblas = (
            None if "refused" in cell else numbers(cell.strip("`| "), "f64") for cell in results
        )
        heading = difference.split("**")[1].rstrip(".")
        found.append(Example(heading, tensors, text.strip("`"), in_numpy, in_ocblas))
    return found


class Table(unittest.TestCase):
    def test_its_rows_are_the_models_departures(self) -> None:
        self.assertCountEqual([each.heading for each in examples()], [row.value for row in Row])

    def test_numpy_gives_what_it_says(self) -> None:
        for example in examples():
            # Arrays of rank 0 would be promoted by their values in NumPy 1.
            names: dict[str, Any] = {
                name: np.atleast_1d(buffer.values()) for name, buffer in example.tensors.items()
            }
            with self.subTest(example.heading), np.errstate(all="ignore"):
                result = eval(example.text, plain.ELEMENTWISE | plain.REDUCTIONS | names)
                np.testing.assert_array_equal(result.astype(np.float64), example.in_numpy)
                self.assertNotEqual(repr(example.in_numpy), repr(example.in_ocblas))

    def test_ocblas_gives_what_it_says(self) -> None:
        for example in examples():
            with self.subTest(example.heading):
                if example.in_ocblas is None:
                    self.assertRaisesRegex(CallError, "^INVALID_VALUE", DEVICE.run, example.case())
                else:
                    result = DEVICE.run(example.case())["y"].values()
                    np.testing.assert_array_equal(result, example.in_ocblas)

    def test_the_model_departs_by_that_row(self) -> None:
        for example in examples():
            with self.subTest(example.heading):
                model = Model(example.case())
                self.assertEqual(disagreement(model.case, prediction(model)), "")
                self.assertIn(Row(example.heading), model.departures)

    def test_a_departure_without_a_row_fails(self) -> None:
        example = next(each for each in examples() if each.heading == Row.BOOLS.value)
        add = RULES["+"]
        with mock.patch.dict(RULES, {"+": lambda name, values, _: add(name, values, set())}):
            self.assertRaises(UnlistedDepartureError, Model(example.case()).run)


class Judge(unittest.TestCase):
    def test_a_wrong_result_or_refusal_is_noticed(self) -> None:
        for dtype in DTYPES:
            x = dense(dtype, (2,)).holding(np.array([0, 1], HELD_AS[dtype]))
            case = Case("y = x", {"x": x, "y": dense(dtype, (2,))})
            outputs = Model(case).run()
            self.assertEqual(disagreement(case, outputs), "")
            self.assertIn("1 of 2", disagreement(replace(case, text="y = x * 0"), outputs))
            self.assertIn("written", disagreement(replace(case, text="y = x; x = 0"), outputs))
            self.assertIn("INVALID_VALUE", disagreement(replace(case, text="y = "), outputs))
            self.assertIn("It ran", disagreement(case, RefusalError("it should not")))


if __name__ == "__main__":
    unittest.main()
