"""The calls of a snapshot. They reach every kernel family and every way of fusing."""

import ctypes
import itertools
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from cases import Case
from device import CallError, Ocblas, Tensor, describe
from formats import DTYPES, Shape
from kernels import random_kernel
from programs import random_program

RANDOM_CASES = 250
OPTION_POINTER_CHECKS = 0
FLOATS = ("f32", "f64", "f16", "bf16")
ROW_SHAPES = ((7, 100), (4096, 1024), (1024, 50257), (64, 131072), (2, 1 << 22), (1 << 20, 24))
ROW_TEXTS = (
    "y = softmax(x)",
    "y = log_softmax(x, axis=0)",
    "y = rms_norm(x, w, eps)",
    "y = layer_norm(x * eps, w, w, 1e-5)",
    "y = x - mean(x, axis=1, keepdims=True)",
    "y = x * var(x, axis=0) + argmax(x)",
    "y = x + sum(x * w, axis=0, keepdims=False)",
)
# These are m, n and k.
PRODUCT_SIZES = (
    (4096, 4096, 4096),
    (1600, 2768, 2944),
    (2047, 2049, 2051),
    (256, 256, 16384),
    (8, 4096, 4096),
    (1, 4096, 4096),
    (4096, 1, 1000),
    (33, 17, 9),
)
PRODUCT_TEXTS = (
    "y = x @ w",
    "y += gelu(eps * (x @ w) + b)",
    "y = silu(x @ w) * (x @ v)",
    "y = softmax(relu(x) @ w)",
)
LAYOUT_SHAPES = ((1 << 13, 1 << 12), (4095, 4097), (3, 50176), (1 << 17, 1 << 15))

Bound = dict[str, Tensor | float]


def address(number: int) -> int:
    return (1 << 52) + (number << 40)


def matrix(number: int, dtype: str, shape: Shape, by_columns: bool = False) -> Tensor:
    strides = tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))
    if by_columns:
        strides = (*strides[:-2], 1, shape[-2])
    return Tensor(address(number), None, 0, DTYPES.index(dtype), len(shape), shape, strides)


def bound_of(case: Case) -> Bound:
    tensors = enumerate(case.tensors.items())
    return {name: describe(buffer, address(i)) for i, (name, buffer) in tensors} | case.scalars


def large_expressions() -> Iterator[tuple[str, Bound]]:
    dtypes = itertools.cycle((*FLOATS, "bf16"))
    for text, shape in itertools.product(ROW_TEXTS, ROW_SHAPES):
        dtype = next(dtypes)
        x, y, w = matrix(0, dtype, shape), matrix(1, dtype, shape), matrix(2, dtype, shape[1:])
        yield text, {"x": x, "y": y, "w": w, "eps": 1e-6}
    layouts = itertools.cycle(itertools.product((False, True), repeat=2))
    for text, (m, n, k), batch in itertools.product(PRODUCT_TEXTS, PRODUCT_SIZES, ((), (), (3,))):
        dtype, (left, right) = next(dtypes), next(layouts)
        factors = {"x": matrix(0, dtype, (*batch, m, k), left)}
        factors |= {name: matrix(i, dtype, (k, n), right) for i, name in enumerate("wv", 1)}
        others = {"y": matrix(3, dtype, (*batch, m, n)), "b": matrix(4, "f32", (n,))}
        yield text, {**factors, **others, "eps": 0.5}
    for shape, dtype, by_columns in itertools.product(LAYOUT_SHAPES, DTYPES, (False, True)):
        x, y = matrix(0, dtype, shape, by_columns), matrix(1, dtype, shape)
        yield "y = x * b + x", {"x": x, "y": y, "b": matrix(2, dtype, shape[1:])}
    # The second call reads what the first wrote, and so goes through it backward.
    vectors = {name: matrix(i, "f32", (1 << 24,)) for i, name in enumerate("xy")}
    for text in ("y = x + 1", "x = y * 2", "x += 1; y = x"):
        yield text, dict(vectors)


def blas_calls(alpha: Any, beta: Any) -> Iterator[tuple[Any, ...]]:
    x, y, z = (address(i) for i in range(3))
    for p in "sd":
        for n, incx, incy in ((1 << 22, 1, 1), (1000, 2, -3), (100, 1, 0), (100, 0, 0)):
            yield f"{p}axpy", n, alpha, x, incx, y, incy
            yield f"{p}rot", n, x, incx, y, incy, alpha, beta
            yield f"{p}rotm", n, x, incx, y, incy, alpha
            yield f"{p}swap", n, x, incx, y, incy
        for op, m, n, k in ((0, *size) for size in PRODUCT_SIZES):
            yield f"{p}gemm", op, 1, m, n, k, alpha, x, m, y, n, beta, z, m
            yield f"{p}gemv", m % 2, m, k, alpha, x, m, y, 1, beta, z, 1
        yield f"{p}ger", 500, 300, alpha, x, 1, y, 1, z, 500
    half = DTYPES.index("f16")
    for m, n, k in PRODUCT_SIZES:
        yield "gemm_ex", 0, 0, m, n, k, alpha, x, half, m, y, half, k, beta, z, half, m


def device_calls() -> Iterator[tuple[Any, ...]]:
    """These give their results to device memory."""
    x, y, z, u, v = (address(i) for i in range(5))
    for p, n in itertools.product("sd", (1000, 1 << 26)):
        yield f"{p}dot", n, x, 1, y, 1, z
        yield f"{p}nrm2", n, x, 1, z
        yield f"i{p}amax", n, x, 1, z
        yield f"{p}rotg", x, y, z, u
        yield f"{p}rotmg", x, y, z, u, v


def named_calls() -> Iterator[tuple[Any, ...]]:
    x, y, z = (address(i) for i in range(3))
    for dtype, offset in itertools.product(range(len(DTYPES) - 1), (0, 8)):
        yield "relu_ex", dtype, 1 << 24, x + offset, y
        yield "add_ex", dtype, 1 << 24, x, y + offset, z
        yield "clamp_ex", dtype, 1000, ctypes.c_double(1), ctypes.c_double(9), x, y + offset
        yield "cast", dtype, DTYPES.index("f16"), 77, x, y + offset


def report(ocblas: Ocblas, status: int) -> None:
    try:
        ocblas.check(status)
    except CallError as error:
        print(error)


def run_expression(ocblas: Ocblas, text: str, bound: Bound) -> None:
    print(f"## {text}")
    names = set("".join(c if c.isalnum() or c == "_" else " " for c in text).split())
    try:
        run = ocblas.expression(text, **{name: bound[name] for name in bound if name in names})
    except CallError as error:
        print(error)
        return
    report(ocblas, run())


def run_functions(ocblas: Ocblas, calls: Iterator[tuple[Any, ...]]) -> None:
    for name, *arguments in calls:
        print(f"## {name}")
        report(ocblas, ocblas.bind(name, *arguments)())


def make_calls(library: Path) -> None:
    ocblas = Ocblas(library)
    # No address here is real memory.
    ocblas.call("set_option", OPTION_POINTER_CHECKS, 0)
    for seed, generate in itertools.product(range(RANDOM_CASES), (random_kernel, random_program)):
        case = generate(seed)
        run_expression(ocblas, case.text, bound_of(case))
    for allows_tf32 in (1, 0):
        ocblas.call("set_math_mode", allows_tf32)
        for text, bound in large_expressions():
            run_expression(ocblas, text, bound)
    run_functions(ocblas, named_calls())
    # The low half of each is an ordinary f32 too.
    alpha, beta = (ctypes.c_uint64 * 5)(*[0x3FF1_0000_3F90_0000] * 5), ctypes.c_double(0.3)
    run_functions(ocblas, blas_calls(alpha, ctypes.pointer(beta)))
    ocblas.call("set_pointer_mode", 1)
    run_functions(ocblas, blas_calls(address(5), address(6)))
    run_functions(ocblas, device_calls())
