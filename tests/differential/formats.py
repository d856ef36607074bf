"""The nine types as NumPy holds them, and values that reach their corners.

NumPy has no bf16, so its values are held as f32 and its memory as 16-bit integers.
"""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]
Shape = tuple[int, ...]

# In the order of ocblas_dtype_t.
HELD_AS: dict[str, Any] = {
    "f32": np.float32,
    "f64": np.float64,
    "f16": np.float16,
    "bf16": np.float32,
    "i32": np.int32,
    "i64": np.int64,
    "i8": np.int8,
    "u8": np.uint8,
    "bool": np.bool_,
}
DTYPES = tuple(HELD_AS)
FLOATS, HALVES, INTEGERS = DTYPES[:4], DTYPES[2:4], DTYPES[4:8]
STORED_AS = HELD_AS | {"bf16": np.uint16, "bool": np.uint8}

# The bits of the significand, and the exponents of the least and the greatest normal numbers.
PRECISION = {"f32": 24, "f64": 53, "f16": 11, "bf16": 8}
EXPONENTS = {"f32": (-126, 127), "f64": (-1022, 1023), "f16": (-14, 15), "bf16": (-126, 127)}


def limits(dtype: str) -> tuple[int, int]:
    if dtype == "bool":
        return 0, 1
    info = np.iinfo(HELD_AS[dtype])
    return int(info.min), int(info.max)


def largest(dtype: str) -> float:
    return math.ldexp(2 - 2.0 ** (1 - PRECISION[dtype]), EXPONENTS[dtype][1])


def ulp(values: Array, dtype: str) -> Array:
    """Returns the spacing of a float type at each of some f64 values."""
    exponent = np.where(values == 0, -2000, np.frexp(values)[1] - 1)
    return np.asarray(np.ldexp(1.0, np.clip(exponent, *EXPONENTS[dtype]) + 1 - PRECISION[dtype]))


def round_to(values: Array, dtype: str) -> Array:
    """Rounds once to a float type, to nearest with ties to even."""
    with np.errstate(all="ignore"):
        if dtype in ("f32", "f64"):
            return values.astype(HELD_AS[dtype])
        if values.dtype == np.int64:
            # Low bits that f64 would round away are folded into one, which still breaks ties.
            folded = np.where(values & 0x7FF != 0, values & ~0x7FF | 0x800, values)
            values = np.where(np.abs(values.astype(np.float64)) < 2.0**53, values, folded)
        wide = values.astype(np.float64)
        step = ulp(wide, dtype)
        return np.asarray(np.rint(wide / step) * step).astype(HELD_AS[dtype])


def encode(values: Array, dtype: str) -> Array:
    if dtype == "bf16":
        return np.asarray(values.view(np.uint32) >> np.uint32(16)).astype(np.uint16)
    return values.astype(STORED_AS[dtype])


def decode(memory: Array, dtype: str) -> Array:
    if dtype == "bf16":
        return np.asarray(memory.astype(np.uint32) << np.uint32(16)).view(np.float32)
    return memory.astype(HELD_AS[dtype])


def same_bits(a: Array, b: Array, dtype: str) -> Array:
    """Compares two memories element by element. Any NaN is the same as any other."""
    bits = f"u{a.itemsize}"
    same = a.view(bits) == b.view(bits)
    if dtype in FLOATS:
        same |= np.isnan(decode(a, dtype)) & np.isnan(decode(b, dtype))
    return np.asarray(same)


def extremes(dtype: str) -> Array:
    """Returns the ends of a type's range, and its values at the ends of the other types'."""
    edges = [2**k + d for k in (0, 3, 5, 6, 7, 8, 11, 16, 24, 31, 32, 53, 63) for d in (-1, 0, 1)]
    if dtype not in FLOATS:
        low, high = limits(dtype)
        inside = [v for edge in edges for v in (edge, -edge) if low <= v <= high]
        return np.array(inside + [low, low + 1, high] * 4, HELD_AS[dtype])
    normal = 2.0 ** EXPONENTS[dtype][0]
    epsilon = 2.0 ** (1 - PRECISION[dtype])
    ends = [0, math.inf, math.nan, largest(dtype), normal, normal * epsilon, 1 + epsilon]
    sizes = np.array([*edges, *ends * 3, 0.1, 0.5, 1.5, 2.5, 1e9, 65504, 65520], np.float64)
    return round_to(np.concatenate([sizes, -sizes]), dtype)


def random_memory(rng: np.random.RandomState, dtype: str, count: int, wild: float) -> Array:
    """Returns modest values, with a share `wild` of extreme ones and of random bits."""
    bits = np.frombuffer(rng.bytes(8 * count), STORED_AS[dtype], count)
    if dtype == "bool":
        return np.where(rng.rand(count) < wild, bits | 1, 1).astype(np.uint8) * (bits > 127)
    modest = rng.randint(0 if dtype == "u8" else -9, 10, count).astype(HELD_AS[dtype])
    if dtype in FLOATS:
        fractions = round_to(rng.randn(count) * 3, dtype)
        modest = np.where(rng.rand(count) < 0.5, modest / HELD_AS[dtype](2), fractions)
    extreme = encode(rng.choice(extremes(dtype), count), dtype)
    draw = rng.rand(count)
    return np.where(draw >= wild, encode(modest, dtype), np.where(draw < wild / 2, extreme, bits))
