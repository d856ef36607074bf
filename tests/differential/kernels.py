"""Seeded random kernels whose bits must be the same on every device.

A compiler goes wrong where it fuses a few neighbouring instructions, and an even draw from all
operations seldom puts any given three side by side. So each kernel first draws a few families of
operations and a few types, and makes long chains of those alone (swarm testing).
"""

import random
import re
from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from cases import Case, broadcast_source, random_buffer
from formats import DTYPES, FLOATS, HALVES, INTEGERS, Shape, limits


class Family(NamedTuple):
    """Steps of a chain. V is its value so far, A and B are other values, and T is their type.

    K is a constant, and N a shift count. None of the steps is approximate.
    """

    weight: int
    for_all: str = ""
    for_integers: str = ""
    for_floats: str = ""


FAMILIES = {
    "bounds": Family(
        4,
        "max(V, A); min(V, A); max(A, V); min(A, V); max(V, K); min(V, K); relu(V);"
        "clamp(V, 1, 9); clamp(V, A, B); clamp(A, V, K)",
        for_floats="fmax(V, A); fmin(A, V)",
    ),
    "signs": Family(
        4,
        "-V; -V; 0 - V; (1 - V) - 1; K - V; abs(V); -abs(V); sign(V); A - (V + A)",
        "V * T(-1); V // T(-1); div(V, T(-1))",
        "V * -1",
    ),
    "complements": Family(1, for_integers="~V + 1; ~(V - 1); ~V; -(~V); A + ~V"),
    "sums": Family(2, "V + A; V - A; A - V; V + K; V - K; V + V"),
    "products": Family(
        2, "V * A; V * K; V * A + B; B - V * A; square(V)", for_floats="fma(V, A, B); fma(A, K, V)"
    ),
    "quotients": Family(
        2, "V // A; V % A; A // V; A % V; V // K; V % K; K % V", "div(V, A); div(V, K)"
    ),
    "bits": Family(
        2,
        "where((V > 0) ^ (A < B) | ~(A > K), A, V)",
        "V & A; V | A; V ^ A; V & K; V | K; K ^ V; ~V; V & ~A",
    ),
    "shifts": Family(
        2, for_integers="V << N; V >> N; V << A; V >> A; A >> (V & 31); (V << N) | (A >> N); 1 << V"
    ),
    "selects": Family(
        3,
        "where(V < A, V, A); where(V >= A, B, V); where(V > K, V, K); where(V < 0, -V, V);"
        "where(A, V, B); where(V == A, K, V); where(A <= K or V != B, V, A);"
        "where(V > 0 and A < B, A, V); V + (V > A); V * (not A); T(V <= A) - T(V > B)",
        "where(V < 2.5, A, V)",
        "where(V != V, A, V)",
    ),
    "rounding": Family(1, for_floats="floor(V); ceil(V); round(V); trunc(V); T(V)"),
    "division": Family(1, for_floats="V / A; A / V; V / K; sqrt(abs(V)); reciprocal(V)"),
    "reals": Family(
        1,
        for_integers="T(V / A); T(V / K); T(V * 0.1 + A); T(f32(V / 255) * 9); T(sqrt(V));"
        "T(V ** 2); where(V < f32(A), V, B); where(V * 0.5 == A, B, V); less(V, A) + V",
    ),
}
# A division that goes to 16 bits takes a cheaper method, which is exact only for 16-bit operands.
HALF_DIVISION = ["T(T(V) / T(A))", "T(sqrt(T(abs(V))))"]

# A compiler turns each of these into a sign or an absolute value on another instruction's operand.
SIGNS = ["-V", "-V", "abs(V)", "-abs(V)", "0 - V", "V * T(-1)"]
INTEGER_SIGNS = [*SIGNS, "~V + 1", "~(V - 1)"]

# R is the reduction's axis argument. Floats are summed only as small whole numbers, since the
# order of addition differs between devices.
REDUCTIONS = ["max(V R)", "min(V R)"] * 3 + ["argmax(V R)", "argmin(V R)", "sum(V > A R)"]
INTEGER_SUMS = ["sum(V R)", "sum(V R)", "mean(i8(V) R)"]
FLOAT_SUMS = ["sum(T(i8(V)) R)", "mean(T(i8(V)) R)"]

SHAPES: list[Shape] = [(256,), (259,), (1031,), (8, 32), (7, 37), (33, 8), (67, 3), (3, 5, 16)]
LONG_SHAPES: list[Shape] = [(2, 1024), (3, 1501), (600, 4), (9000,), (64, 64)]
REALS = ["0.0", "-0.0", "0.1", "0.5", "1", "-1", "2", "3", "255", "1e30", "1e-40", "inf"]


class Generator:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.rng = np.random.RandomState(seed)
        self.case = Case()
        weights = [family.weight for family in FAMILIES.values()]
        self.families = self.random.choices(list(FAMILIES), weights, k=self.random.randint(2, 4))
        # Most of a GPU's fused instructions are for i32.
        self.types = self.random.choices(
            [*INTEGERS, *FLOATS], [6, 2, 1, 1, 3, 1, 1, 1], k=self.random.choice([1, 1, 2, 3])
        )
        self.has_halves = any(dtype in HALVES for dtype in self.types)
        self.shape = self.random.choice(LONG_SHAPES if self.chance(0.08) else SHAPES)
        self.wild = self.random.choice([0.02, 0.3, 0.9])
        self.odd = self.random.choice([0, 0, 0.5, 1])

    def chance(self, p: float) -> bool:
        return self.random.random() < p

    def bind(self, name: str, dtype: str, shape: Shape) -> str:
        if name not in self.case.tensors:
            self.case.tensors[name] = random_buffer(
                self.rng, dtype, shape, wild=self.wild, odd=self.odd
            )
        return name

    def tensor(self, dtype: str, letter: str) -> str:
        """Those with the letter a have the kernel's whole shape."""
        shape = self.shape if letter == "a" else broadcast_source(self.rng, self.shape)
        return self.bind(f"{letter}_{dtype}", dtype, shape)

    def constant(self, dtype: str) -> str:
        if self.chance(0.1):
            self.case.scalars.setdefault("k", self.random.randint(0, 40))
            return "k"
        if dtype in FLOATS:
            return self.random.choice(REALS)
        low, high = limits(dtype)
        power = 1 << self.random.randrange(high.bit_length())
        choices = [0, 1, 1, 2, 3, 7, 10, -1, -1, -2, -3, power, power - 1, -power, low + 1, high]
        return str(self.random.choice([value for value in choices if value >= low]))

    def operand(self, dtype: str, earlier: list[str], depth: int) -> str:
        if depth > 0 and self.chance(0.35):
            return self.chain(dtype, self.random.randint(1, 2), depth - 1, "abc")
        if len(earlier) > 1 and self.chance(0.25):
            return self.random.choice(earlier[:-1][:3])
        if self.chance(0.05):
            return f"{dtype}({self.tensor('bool', 'a')})"
        others = [letter for letter in "abc" if f"{letter}_{dtype}" != earlier[-1]]
        name = self.tensor(dtype, self.random.choice(others))
        return self.perhaps_signed(name, dtype)

    def perhaps_signed(self, value: str, dtype: str) -> str:
        if self.chance(0.65):
            return value
        step = self.random.choice(SIGNS if dtype in FLOATS else INTEGER_SIGNS)
        return self.fill(step, dtype, [value], 0)

    def steps(self, family: str, dtype: str) -> list[str]:
        if family == "division" and self.has_halves:
            return HALF_DIVISION if dtype in HALVES else []
        _, for_all, for_integers, for_floats = FAMILIES[family]
        steps = f"{for_all};{for_floats if dtype in FLOATS else for_integers}".split(";")
        return [step.strip() for step in steps if step]

    def fill(self, step: str, dtype: str, earlier: list[str], depth: int) -> str:
        makers: dict[str, Callable[[], str]] = {
            "V": lambda: earlier[-1],
            "A": lambda: self.operand(dtype, earlier, depth),
            "B": lambda: self.operand(dtype, earlier, depth),
            "K": lambda: self.constant(dtype),
            "N": lambda: str(self.random.choice([0, 1, 1, 2, 3, 4, 7, 8, 16, 24, 31, 32, 63, 64])),
            "T": lambda: dtype,
        }
        parts = {letter: make() for letter, make in makers.items() if letter in step}
        text = re.sub("[VABKNT]", lambda match: parts[match[0]], step)
        return text if re.fullmatch(r"\w+\([^()]*\)", step) else f"({text})"

    def chain(self, dtype: str, length: int, depth: int, letters: str = "a") -> str:
        """Returns a value of the given type, which may have passed through another."""
        source = self.random.choice(self.types)
        if source != dtype and self.chance(0.6):
            head = self.random.randint(0, length)
            earlier = [f"{dtype}({self.chain(source, head, depth, letters)})"]
            length -= head
        else:
            earlier = [self.perhaps_signed(self.tensor(dtype, self.random.choice(letters)), dtype)]
        choices = [steps for family in self.families if (steps := self.steps(family, dtype))]
        step = ""
        for _ in range(length):
            # Two like steps in a row are what an instruction of three operands replaces.
            if "A" not in step or self.chance(0.6):
                step = self.random.choice(
                    self.random.choice(choices or [self.steps("sums", dtype)])
                )
            # A step may repeat the value, so the text could double each time.
            if len(earlier[-1]) < 400:
                earlier.append(self.fill(step, dtype, earlier, depth))
        return earlier[-1]

    def statement(self, name: str, axis: int | None, reduces: bool) -> str:
        dtype = stored = self.random.choice(self.types)
        value, shape = self.chain(dtype, self.random.randint(1 - reduces, 8), 2), self.shape
        if self.chance(0.15):
            stored = self.random.choice([t for t in DTYPES if self.has_halves or t not in HALVES])
        if reduces:
            step = self.random.choice(
                REDUCTIONS + (FLOAT_SUMS if dtype in FLOATS else INTEGER_SUMS)
            )
            step = step.replace(" R", "" if axis is None else f", axis={axis}")
            value = self.fill(step, dtype, [self.perhaps_signed(value, dtype)], 0)
            if step.startswith(("arg", "sum", "mean")):
                stored = "f64" if dtype in FLOATS or step.startswith("mean") else "i64"
            elif self.chance(0.3):
                value = f"{self.chain(dtype, 2, 0)} - {value}"
                return f"{self.bind(name, stored, shape)} = {value}"
            shape = tuple(1 if axis in (None, i) else n for i, n in enumerate(shape))
        return f"{self.bind(name, stored, shape)} = {value}"


def random_kernel(seed: int) -> Case:
    """The outputs are named y0, y1 and so on."""
    generator = Generator(seed)
    axis = generator.random.choice([None, *list(range(len(generator.shape))) * 2])
    reducing = generator.random.choice([0, 0, 0.7])
    generator.case.text = "\n".join(
        generator.statement(f"y{i}", axis, generator.chance(reducing))
        for i in range(generator.random.randint(2, 5))
    )
    return generator.case
