"""Seeded random programs over all types, with mixed operands, scalars and reductions."""

import ast
import math
import random
import re
from dataclasses import replace

import numpy as np
from cases import Case, broadcast_source, random_buffer
from elementwise import ERROR_BOUNDS
from formats import DTYPES, FLOATS, INTEGERS, Shape
from model import Model
from plain import COMPARISONS, REDUCTIONS, ROUNDINGS
from values import RefusalError, Value

SHAPES: list[Shape] = [(64,), (131,), (5, 16), (9, 7), (6, 6), (40, 3), (3, 4, 8), (4, 4, 4)]
SHAPES += [(2, 300), (2, 3, 2, 5)]

SMALL_INTEGERS = [0, 1, 1, 2, 2, 3, 5, 7, 8, 31, 32, 63, 64, 100, 127, -1, -1, -2, -3, -7]
LARGE_INTEGERS = [128, 255, 256, 300, 2049, -128, -129, 65536, 2**24 + 1, 2**31 - 1, 2**31]
LARGE_INTEGERS += [-(2**31), 2**32 + 1, 2**53 + 1, 2**63 - 1, -(2**63)]
REALS = [0.0, -0.0, 0.1, 0.1, 0.5, -0.5, 1.0, 1.5, -2.5, 3.0, 1 / 3, 255.0, 0.999, 65520.0, 1e9]
REALS += [2.0**24, 2.0**31, 2.0**53, 2.0**63, 1e-40, 1e-310, 1e30, 1e300, math.inf, math.nan]

# A and B are operands, of which one may be a scalar. V is not a scalar, and K is one.
ARITHMETIC = ["A + B", "A - B", "A * B", "A // B", "A % B"] * 2 + ["-V", "abs(V)", "sign(V)"]
ARITHMETIC += ["square(V)", "V ** 2", "div(A, B)", "max(A, B)", "min(A, B)", "clamp(V, K, K)"]
ARITHMETIC += ["clamp(V, A, B)", "where(C, A, B)", "where(C, A, B)", "where(C, K, K)"]
BITS = ["A & B", "A | B", "A ^ B", "~V", "A << B", "A >> B"]
REAL_STEPS = ["A / B"] * 6 + ["sqrt(V)", "sqrt(V)", "reciprocal(V)", "fmax(A, B)", "fmin(A, B)"]
REAL_STEPS += ["A ** B", *(f"{name}(V)" for name in ROUNDINGS)]
TESTS = [f"A {symbol} B" for symbol in COMPARISONS] * 2
TESTS += ["A and B", "A or B", "not V", "A < V <= B", "A == V != B"]
INEXACT = ["A ** B"] * 4 + [f"{name}(V)" for name in ERROR_BOUNDS]
SCALAR_TERMS = ["{} + {}", "{} - {}", "{} * {}", "{} / {}", "{} // {}", "{} % {}"]
ASSIGNMENTS = ["+=", "-=", "*=", "/="]


class Generator:
    def __init__(self, source: random.Random) -> None:
        self.random = source
        self.rng = np.random.RandomState(source.getrandbits(32))
        self.case = Case()
        self.shape = source.choice(SHAPES)
        self.reduces = self.chance(0.35)
        self.types = source.sample(DTYPES, source.randint(1, 4))
        self.wild = source.choice([0, 0.1, 0.5, 0.9])
        self.odd = source.choice([0, 0.7])
        self.temporaries: list[str] = []

    def chance(self, p: float) -> bool:
        return self.random.random() < p

    def bind(self, name: str, dtype: str, shape: Shape) -> None:
        self.case.tensors[name] = random_buffer(
            self.rng, dtype, shape, wild=self.wild, odd=self.odd
        )

    def tensor(self, is_whole: bool) -> str:
        if self.temporaries and self.chance(0.4):
            return self.random.choice(self.temporaries)
        types = [dtype for dtype in self.types if not is_whole or dtype not in FLOATS]
        dtype = self.random.choice(types or INTEGERS)
        name = f"{self.random.choice('abc')}_{dtype}"
        if name not in self.case.tensors:
            self.bind(name, dtype, broadcast_source(self.rng, self.shape))
        return name

    def scalar(self, is_whole: bool) -> str:
        number: float
        if self.chance(0.04):
            return self.random.choice(["True", "False"])
        if is_whole or self.chance(0.55):
            number = self.random.choice(LARGE_INTEGERS if self.chance(0.3) else SMALL_INTEGERS)
        else:
            number = self.random.choice(REALS) * self.random.choice([1, 1, 1, -1])
        if self.chance(0.3):
            name = f"k{len(self.case.scalars)}"
            self.case.scalars[name] = number
            return name
        if abs(number) < 1000 and self.chance(0.15):
            term = self.random.choice(SCALAR_TERMS)
            return f"({term.format(f'({number})', self.random.choice([2, 3, -7, 255]))})"
        if isinstance(number, int) and self.chance(0.2):
            # The mark makes a name of it, which ast.unparse does not rewrite in decimal.
            return f"({'-' * (number < 0)}HEX{abs(number):#x})"
        return str(2**64 - 59) if self.chance(0.01) else f"({number})"

    def reduction(self, depth: int, is_whole: bool) -> str:
        names = [name for name in REDUCTIONS if not is_whole or name not in ("mean", "var")]
        name = self.random.choice(names + ["sum", "max"] + ["softmax"] * (not is_whole))
        arguments = [self.value(depth - 1, is_whole)]
        if name in ("mean", "var") and self.chance(0.2):
            arguments[0] = f"f32({arguments[0]} != 0) * {3e38 if name == 'mean' else 3e19}"
        if self.chance(0.8):
            arguments.append(f"axis={self.random.randrange(-len(self.shape), len(self.shape))}")
        if name != "softmax" and self.chance(0.5):
            arguments.append(f"keepdims={self.chance(0.4)}")
        return f"{name}({', '.join(arguments)})"

    def value(self, depth: int, is_whole: bool) -> str:
        """Returns a term that is not a scalar, and is mostly an integer if `is_whole`."""
        if depth == 0 or self.chance(0.1):
            return self.tensor(is_whole)
        if self.reduces and self.chance(0.35):
            return self.reduction(depth, is_whole)
        kind = self.random.choices(range(5), [6, 2, 2, 1.5, 0 if is_whole else 3])[0]
        if kind == 3:
            dtype = self.random.choice(DTYPES[len(FLOATS) * is_whole :])
            return f"{dtype}({self.value(depth - 1, False)})"
        steps = [ARITHMETIC, BITS, TESTS, [], REAL_STEPS][kind]
        is_whole = self.chance(0.97) if steps is BITS else is_whole and steps is not TESTS
        return self.fill(self.random.choice(steps), depth - 1, is_whole)

    def fill(self, step: str, depth: int, is_whole: bool) -> str:
        scalar = self.random.choice("AB_BB___")

        def operand(match: re.Match[str]) -> str:
            if match[0] in ("K", scalar):
                return self.scalar(is_whole)
            if match[0] == "C" and self.chance(0.7):
                return self.fill(self.random.choice(TESTS), 0, False)
            return self.value(self.random.randint(depth // 2, depth), is_whole)

        return f"({re.sub('[ABCKV]', operand, step)})"

    def statement(self, name: str) -> str:
        depth = self.random.randint(1, 3) + self.reduces
        if self.chance(0.1):
            value = self.fill(self.random.choice(INEXACT), depth - 1, False)
        else:
            value = self.scalar(False) if self.chance(0.03) else self.value(depth, False)
        # Only the brackets that Python's precedence needs are left.
        return f"{name} = {ast.unparse(ast.parse(value)).replace('HEX', '')}"

    def bind_output(self, name: str, value: Value | None) -> None:
        """Binds a tensor that mostly shows all of the value's digits."""
        dtype = "f64" if value is None or value.is_real else "i64"
        if self.chance(0.3):
            dtype = self.random.choice(DTYPES)
        shape = self.shape if value is None or value.is_scalar else value.shape
        if value is not None and name == "y" and self.chance(0.5):
            shape = tuple(n for i, n in enumerate(shape, -len(shape)) if i not in value.axes.kept)
        self.bind(name, dtype, shape)

    def add_statement(self, name: str, is_output: bool) -> Value | None:
        """Returns the value, or None if the program must be refused."""
        self.case.text = f"{self.case.text}\n{self.statement(name)}".strip()
        value = predict(self.case, name)
        if is_output:
            self.bind_output(name, value)
        return value

    def program(self) -> Case:
        if self.chance(0.25):
            first = self.add_statement("t", self.chance(0.5))
            self.temporaries += ["t"] if first is not None and not first.is_scalar else []
        value = self.add_statement("y", True)
        if value is not None and not value.axes.kept and self.chance(0.1):
            self.case.text = self.case.text.replace("y =", f"y {self.random.choice(ASSIGNMENTS)}")
        if len(re.findall(r"\bt\b", self.case.text)) == 1 and "t" not in self.case.tensors:
            self.case.text = self.case.text.splitlines()[1]
        names = set(re.findall(r"\w+", self.case.text))
        return replace(
            self.case,
            tensors={name: each for name, each in self.case.tensors.items() if name in names},
            scalars={name: each for name, each in self.case.scalars.items() if name in names},
        )


def predict(case: Case, name: str) -> Value | None:
    try:
        return Model(case).run()[name]
    except RefusalError:
        return None


def random_program(seed: int) -> Case:
    """Its outputs are y and perhaps t. Most programs that must be refused are drawn again."""
    source = random.Random(seed)
    while True:
        case = Generator(source).program()
        if source.random() < 0.4 or predict(case, "y") is not None:
            return case
