"""An expression with everything that it is run on, and the layouts that its tensors may have."""

import math
from dataclasses import dataclass, field, replace

import numpy as np
from formats import STORED_AS, Array, Shape, decode, encode, random_memory
from numpy.lib.stride_tricks import as_strided


@dataclass(frozen=True)
class Buffer:
    """A tensor in its memory. The offset and the strides count elements."""

    dtype: str
    memory: Array
    shape: Shape
    strides: Shape
    offset: int = 0

    def view(self) -> Array:
        strides = [stride * self.memory.itemsize for stride in self.strides]
        return as_strided(self.memory[self.offset :], self.shape, strides)

    def values(self) -> Array:
        return decode(self.view(), self.dtype)

    def holding(self, values: Array) -> "Buffer":
        result = replace(self, memory=self.memory.copy())
        result.view()[...] = encode(values, self.dtype)
        return result

    def __str__(self) -> str:
        return f"{self.dtype} {self.shape}, strides {self.strides}, offset {self.offset}"


@dataclass
class Case:
    text: str = ""
    tensors: dict[str, Buffer] = field(default_factory=dict)
    scalars: dict[str, float] = field(default_factory=dict)

    def __str__(self) -> str:
        bound = [f"{name}: {value}" for name, value in (self.tensors | self.scalars).items()]
        return "\n".join(f"    {line}" for line in [*self.text.splitlines(), *bound])


def dense(dtype: str, shape: Shape) -> Buffer:
    strides = tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
    return Buffer(dtype, np.zeros(math.prod(shape), STORED_AS[dtype]), shape, strides)


def random_buffer(
    rng: np.random.RandomState, dtype: str, shape: Shape, *, wild: float, odd: float
) -> Buffer:
    """With chance `odd`, the axes may be permuted, padded, stepped, reversed and misaligned."""
    is_odd = rng.rand() < odd

    def twist() -> bool:
        return is_odd and rng.rand() < 0.35

    order = list(range(len(shape)))[::-1]
    if twist():
        rng.shuffle(order)
    strides = [0] * len(shape)
    offset, span = int(twist()), 1 + twist()
    for axis in order:
        strides[axis] = span
        if twist() and twist():
            strides[axis] = -span
            offset += span * (shape[axis] - 1)
        span = span * shape[axis] + 3 * twist()
    return Buffer(dtype, random_memory(rng, dtype, span + 4, wild), shape, tuple(strides), offset)


def broadcast_source(rng: np.random.RandomState, shape: Shape) -> Shape:
    """Returns a shape that broadcasts to the given one, and is mostly that one."""
    if rng.rand() < 0.7:
        return shape
    return tuple(1 if rng.rand() < 0.25 else n for n in shape[rng.randint(len(shape) + 1) :])
