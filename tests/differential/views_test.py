"""Holds views, gathers and stores to subscripts to NumPy's.

OCBLAS_TEST_SEEDS sets how many programs are tried, and OCBLAS_TEST_FIRST_SEED where they start.
"""

import os
import unittest
from collections import Counter
from pathlib import Path

import numpy as np
from bytewise import Run, output, rounded
from device import CallError, suite_device
from view_model import UndecidedError
from view_programs import MOST_TENSORS, Program

DEVICE = suite_device(Path(os.environ["OCBLAS_TEST_LIBRARY"]))


def fault_in(case, model, expr=None):
    """Returns what is wrong with a run, in its results or in the gaps between them."""
    try:
        results = DEVICE.run(case, expr)
        DEVICE.ocblas.call("synchronize")
    except CallError as error:
        # This is the one thing that NumPy does and the language refuses.
        return "" if "a product cannot be made in place" in str(error) else str(error)
    for name, got in results.items():
        if not np.array_equal(got.values(), model.tensors[name]):
            return f"{name} is\n{got.values()}\nand not\n{model.tensors[name]}"
        if case.tensors[name].holding(got.values()).memory.tobytes() != got.memory.tobytes():
            return f"{name} is written outside its view"
    return ""


class Views(unittest.TestCase):
    def test_random_programs(self):
        first = int(os.environ.get("OCBLAS_TEST_FIRST_SEED", "0"))
        seeds = range(first, first + int(os.environ.get("OCBLAS_TEST_SEEDS", "400")))
        counts = Counter()
        for seed in seeds:
            program = Program(seed)
            if len(program.used(program.model.tensors)) > MOST_TENSORS:
                continue
            # One expression takes all the runs, so that each may meet the others' schedules.
            expr = DEVICE.ocblas.parse("\n".join(program.statements))
            given = (program.used(program.inputs), program.used(program.model.scalars))
            for inputs, scalars in [given, *(program.varied() for _ in range(3)), given]:
                try:
                    case, model = program.case(inputs, scalars)
                except (ValueError, IndexError, UndecidedError):
                    continue
                counts["runs"] += 1
                with self.subTest(seed=seed):
                    self.assertEqual(fault_in(case, model, expr), "", f"\n{case}")
            DEVICE.ocblas.library.ocblas_expr_destroy(expr)
        self.assertGreater(counts["runs"], 3 * len(seeds))

    def test_a_large_call_takes_several_vectors_a_thread(self):
        rng = np.random.RandomState(0)
        values, places = rng.randint(99, size=(4099, 520)), rng.permutation(4099)
        inputs = {"x": rounded(values, "f16"), "p": rounded(places, "i32")}
        for text, order in [("y = x[p]", places), ("y[p] = x", np.argsort(places))]:
            y = output("f16", 4099, 520)
            Run(DEVICE, text, y=y, **inputs)
            np.testing.assert_array_equal(y.values(), values[order])

    def test_a_wrong_result_is_noticed(self):
        program = Program(0)
        case, model = program.case(
            program.used(program.inputs), program.used(program.model.scalars)
        )
        self.assertEqual(fault_in(case, model), "")
        max(model.tensors.values(), key=np.size).flat[0] += 1
        self.assertIn("and not", fault_in(case, model))


if __name__ == "__main__":
    unittest.main()
