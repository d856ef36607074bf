"""Seeded random programs of views, gathers and stores to subscripts, over small whole numbers."""

import math
import re
from collections.abc import Sequence
from typing import Any, TypeVar

import numpy as np
from cases import Case, random_buffer
from formats import HELD_AS, Array, Shape
from view_model import LARGEST, Model, UndecidedError

SIZES = (1, 2, 3, 4, 4, 6, 8, 8, 16)
DATA_TYPES = ("f32", "f32", "f64", "f16", "bf16", "i32", "i64", "i8")
MOST_ELEMENTS = 1500
Choice = TypeVar("Choice")
MOST_TENSORS = 24


class Program:
    def __init__(self, seed: int) -> None:
        self.rng = np.random.RandomState(seed)
        self.model = Model({}, {})
        self.inputs: dict[str, Array] = {}
        self.dtypes: dict[str, str] = {}
        self.statements: list[str] = []
        for _ in range(self.rng.randint(1, 5)):
            self.attempt_statement()
        for name in list(self.model.temporaries):
            self.add(f"y{name} = {name}")

    def pick(self, choices: Sequence[Choice]) -> Choice:
        return choices[self.rng.randint(len(choices))]

    def chance(self, share: float) -> bool:
        return bool(self.rng.rand() < share)

    def shape(self, text: str) -> Shape:
        return np.shape(self.model.value(text))

    def tensor(self, stem: str, values: Array, dtype: str) -> str:
        name = f"{stem}{len(self.dtypes)}"
        self.dtypes[name] = dtype
        self.inputs[name], self.model.tensors[name] = values, values.copy()
        return name

    def data(self, shape: Shape) -> str:
        values = np.array(self.rng.randint(-9, 10, shape), np.float64)
        return self.tensor("x", values, self.pick(DATA_TYPES))

    def named(self) -> list[str]:
        return [name for name in self.model.tensors | self.model.temporaries if name[0] != "k"]

    def widened(self, name: str) -> str:
        return f"i32({name})" if self.dtypes.get(name) == "i8" else name

    def integer(self, value: int) -> str:
        if self.chance(0.7):
            return str(value)
        name = f"n{len(self.model.scalars)}"
        self.model.scalars[name] = value
        return name

    def of_shape(self, shape: Shape) -> str:
        """Returns a value of this shape, which is often a view of one that has a name."""
        for name in self.rng.permutation(self.named()):
            own = self.shape(name)
            if len(own) == len(shape) > 0 and all(a >= b for a, b in zip(own, shape, strict=True)):
                starts = [self.rng.randint(a - b + 1) for a, b in zip(own, shape, strict=True)]
                items = ", ".join(f"{s}:{s + n}" for s, n in zip(starts, shape, strict=True))
                return f"{self.widened(name)}[{items}]" + self.pick(["", "", "[::-1]"])
        return self.widened(self.data(shape))

    def slice(self, size: int) -> str:
        def bound() -> str:
            return self.integer(self.rng.randint(-size - 1, size + 2)) if self.chance(0.5) else ""

        if self.chance(0.3):
            return self.pick([":", f":{size // 2}", f"{size // 2}:", "1:", ":-1", "::-1"])
        return f"{bound()}:{bound()}" + (f":{self.pick([-2, -1, 2, 3])}" * self.chance(0.4))

    def indices(self, size: int, shape: Shape, are_unique: bool) -> str:
        count = math.prod(shape)
        if are_unique and count <= size:
            values = self.rng.permutation(size)[:count].reshape(shape)
        elif self.chance(0.25):
            return f"i32({self.of_shape(shape)}) % {size}"
        elif len(shape) == 1 and count <= size and self.chance(0.3):
            return f"arange({count})"
        else:
            values = np.array(self.rng.randint(size, size=shape))
        values = np.array(values - size * (self.rng.rand(*shape) < 0.3))
        return self.tensor("k", values, self.pick(["i32", "i64"]))

    def key(self, shape: Shape, is_target: bool = False) -> str:
        gathers = self.chance(0.4)
        common = tuple(self.pick([1, 2, 3, 8]) for _ in range(self.pick([0, 1, 1, 2])))
        items = []
        for size in shape:
            if size > 0 and gathers and self.chance(0.5):
                own = common[self.rng.randint(len(common) + 1) :] if self.chance(0.3) else common
                items.append(self.indices(size, own, is_target))
            elif size > 0 and self.chance(0.2):
                items.append(self.integer(self.rng.randint(-size, size)))
            else:
                items.append(self.slice(size))
        first, last = sorted(self.rng.randint(len(items) + 1, size=2))
        if self.chance(0.3) or not items:
            items[first:last] = ["..."]
        elif self.chance(0.3):
            items = items[: max(last, 1)]
        if self.chance(0.2):
            items.insert(self.rng.randint(len(items) + 1), "None")
        return f"[{', '.join(items)}]"

    def reshaped(self, x: str) -> str:
        count, sizes = math.prod(self.shape(x)), []
        for _ in range(self.rng.randint(3)):
            sizes.append(self.pick([d for d in range(1, 17) if count % d == 0]))
            count //= sizes[-1]
        texts = [self.integer(size) for size in sizes] + [self.pick([str(count), "-1"])]
        return f"reshape({x}, {', '.join(self.rng.permutation(texts))})"

    def joined(self, x: str) -> str:
        shape = self.shape(x)
        axis = self.rng.randint(-len(shape), len(shape))
        parts = [x]
        for _ in range(self.pick([1, 1, 2])):
            own = list(shape)
            own[axis] = self.pick([shape[axis], shape[axis], 0, 1, 3, 8])
            parts.insert(self.rng.randint(2), self.of_shape(tuple(own)))
        return f"concat({', '.join(parts)}, axis={axis})"

    def reduced(self, x: str) -> str:
        rank = len(self.shape(x))
        axes = tuple(int(a) for a in self.rng.permutation(rank)[: self.rng.randint(1, rank + 1)])
        function = self.pick(["sum", "sum", "any", "all"])
        return f"f32({function}({x}, axis={axes}, keepdims={self.chance(0.5)}))"

    def combined(self, x: str) -> str:
        shape = self.shape(x)
        other = self.of_shape(tuple(1 if self.chance(0.25) else n for n in shape))
        forms = [f"({x} + {other})", f"max({other}, {x})", f"where({other} > 0, {x}, 2)"]
        return self.pick(forms)

    def grown(self, x: str) -> str:
        shape = self.shape(x)
        choices = [lambda: x + self.key(shape)] * 4 + [lambda: self.combined(x)] * 2
        choices.append(lambda: self.reshaped(x))
        if shape:
            a, b = self.rng.randint(-len(shape), len(shape), size=2)
            choices += [
                lambda: self.joined(x),
                lambda: self.joined(x),
                lambda: self.reduced(x),
                lambda: f"cumsum({x}{self.pick(['', f', axis={a}', f', axis={b}'])})",
                lambda: f"{self.pick(['', 'arg'])}topk({x}, {self.rng.randint(shape[-1] + 1)})",
                lambda: f"transpose({x}, {a}, {b})",
                lambda: f"({x} + arange({x}.shape[-1]))",
                lambda: f"(f32({x}) @ f32({self.of_shape((shape[-1], self.pick(SIZES)))}))",
            ]
        if len(shape) > 1:
            choices.append(lambda: f"{x}.T")
        text = self.pick(choices)()
        value = np.asarray(self.model.value(text))
        if value.ndim > 5 or value.size > MOST_ELEMENTS or (value.size == 0 and self.chance(0.9)):
            return x
        return f"({text} % 7)" if np.abs(value).max(initial=0) > LARGEST else str(text)

    def start(self) -> str:
        if self.named() and self.chance(0.7):
            return str(self.pick(self.named()))
        return self.data(tuple(self.pick(SIZES) for _ in range(self.pick([1, 2, 2, 3]))))

    def expression(self, x: str) -> str:
        for _ in range(self.rng.randint(1, 5)):
            x = self.grown(x)
        return x

    def fitted(self, name: str, shape: Shape) -> str:
        """Returns a value that fits the shape, and is likely to read the name elsewhere."""
        for _ in range(6):
            text = self.expression(self.widened(name))
            own = self.shape(text)
            if math.prod(own) >= math.prod(shape) > 0 and self.chance(0.5):
                sizes = ", ".join(map(str, shape))
                return f"reshape(reshape({text}, -1)[:{math.prod(shape)}], {sizes})"
            if own == shape:
                return text
        if shape and shape[-1] > 1 and self.chance(0.5):
            halves = [self.of_shape((*shape[:-1], n)) for n in (shape[-1] // 2, -(-shape[-1] // 2))]
            return f"concat({', '.join(halves)}, axis=-1)"
        return self.of_shape(shape[self.chance(0.3) :])

    def add(self, statement: str) -> None:
        self.model.run(statement)
        self.statements.append(statement)
        for name in self.model.tensors:
            self.dtypes.setdefault(name, self.pick(DATA_TYPES))

    def attempt_statement(self) -> None:
        name, number = self.start(), len(self.statements)
        kind = self.pick(["output", "output", "temporary", "whole", "part", "part", "part"])
        if kind in ("output", "temporary"):
            target = ("y" if kind == "output" else "t") + str(number)
            statement = f"{target} = f32({self.expression(self.widened(name))})"
        else:
            key = self.key(self.shape(name), is_target=True) if kind == "part" else ""
            updates = not re.search("[kxyt]|arange", key) and self.chance(0.3)
            value = self.fitted(name, self.shape(name + key))
            statement = f"{name}{key} {'+=' if updates else '='} f32({value})"
            if not key and name in self.model.temporaries:
                statement = f"{name} = {name} + f32({value})"
        try:
            self.add(statement)
        except UndecidedError:
            self.add(f"y{number} = f32({name})")

    def used(self, values: dict[str, Any]) -> dict[str, Any]:
        words = set(re.findall(r"\w+", " ".join(self.statements)))
        return {name: value for name, value in values.items() if name in words}

    def case(self, inputs: dict[str, Array], scalars: dict[str, int]) -> tuple[Case, Model]:
        """Returns the program on these values in random layouts, and the model once it has run."""
        model = Model(inputs, scalars)
        for statement in self.statements:
            model.run(statement)
        case = Case("\n".join(self.statements), scalars=dict(scalars))
        for name, values in model.tensors.items():
            dtype = self.dtypes[name]
            buffer = random_buffer(self.rng, dtype, values.shape, wild=0, odd=0.4)
            given = inputs.get(name, np.full(values.shape, 77))
            case.tensors[name] = buffer.holding(given.astype(HELD_AS[dtype]))
        return case, model

    def varied(self) -> tuple[dict[str, Array], dict[str, int]]:
        """Returns the inputs with one size or scalar changed, for which the program may not fit."""
        inputs, scalars = self.used(self.inputs), self.used(self.model.scalars)
        if scalars and self.chance(0.6):
            scalars[self.pick(list(scalars))] += self.pick([-2, -1, 1, 2, 4])
        elif self.chance(0.7):
            old, new = self.pick(SIZES), self.pick(SIZES)
            for name, values in inputs.items():
                inputs[name] = np.resize(values, [new if n == old else n for n in values.shape])
        return inputs, scalars
