"""The products and linear algebra of CuPy and JAX, against NumPy in f64."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from scoring import TOLERANCES, Cases, share_of_tolerance

Function = Callable[[Any, Any, Any], Any]


def gram(x: Any, a: Any) -> Any:
    return a @ x.conj(x.swapaxes(a, -1, -2))


# Each takes the array module and two batches of well-conditioned square matrices.
PRODUCTS: dict[str, Function] = {
    "matmul": lambda x, a, b: a[0] @ b[0],
    "ragged": lambda x, a, b: a[0, 1:, 2:].T @ b[0, 1:, ::2],
    "batch": lambda x, a, b: a @ b,
    "broadcast": lambda x, a, b: a[:, None] @ b[None, :2],
    "vector": lambda x, a, b: a[0] @ b[0, 1],
    "vdot": lambda x, a, b: x.vdot(a[0, 0], b[0, 0]),
    "tensordot": lambda x, a, b: x.tensordot(a, b, axes=((0, 2), (0, 1))),
    "einsum": lambda x, a, b: x.einsum("bij,bkj->bki", a, b),
    "gram": lambda x, a, b: gram(x, a),
    "bias": lambda x, a, b: a[0] @ b[0] + b[1, 0],
    "relu": lambda x, a, b: x.maximum(x.real(a[0] @ b[0] + b[1, 0]), 0),
}
ALGEBRA: dict[str, Function] = {
    "solve": lambda x, a, b: x.linalg.solve(a[0], b[0]),
    "solve batch": lambda x, a, b: x.linalg.solve(a, b),
    "inv": lambda x, a, b: x.linalg.inv(a[0]),
    "inv batch": lambda x, a, b: x.linalg.inv(a),
    "slogdet": lambda x, a, b: x.linalg.slogdet(a)[1],
    "cholesky": lambda x, a, b: x.linalg.cholesky(gram(x, a[0])),
    "qr": lambda x, a, b: x.matmul(*x.linalg.qr(a[0, :, 1:])),
    "qr batch": lambda x, a, b: x.matmul(*x.linalg.qr(a)),
    "lstsq": lambda x, a, b: x.linalg.lstsq(a[0, :, 1:], b[0], rcond=None)[0],
    "singular values": lambda x, a, b: x.linalg.svd(a[0], compute_uv=False),
    "eigvalsh": lambda x, a, b: x.linalg.eigvalsh(gram(x, a[0])),
    "pinv": lambda x, a, b: x.linalg.pinv(a[0, 1:]),
    "power": lambda x, a, b: x.linalg.matrix_power(a[0], 3),
}


def judge_function(run: Callable[..., Any], function: Function, dtype: str, n: int) -> float:
    real, imaginary = np.random.default_rng(n).standard_normal((2, 2, 3, n, n)) / (4 * n**0.5)
    is_complex = dtype.startswith("complex")
    a, b = (np.eye(n) + (real + 1j * imaginary if is_complex else real)).astype(dtype)
    wide = np.complex128 if is_complex else np.float64
    expected = function(np, a.astype(wide), b.astype(wide))
    return share_of_tolerance([run(function, a, b)], [expected], dtype)


def cases_of(run: Callable[..., Any], shard: int, shards: int) -> Cases:
    for name, function in list((PRODUCTS | ALGEBRA).items())[shard::shards]:
        for dtype in TOLERANCES:
            if dtype == "bfloat16" or (dtype == "float16" and name in ALGEBRA):
                continue
            for n in (7, 300):
                yield f"{name} {dtype} {n}", partial(judge_function, run, function, dtype, n)


def cupy_cases(device: str, shard: int, shards: int) -> Cases:
    import cupy

    def run(function: Function, a: Any, b: Any) -> Any:
        return function(cupy, cupy.asarray(a), cupy.asarray(b)).get()

    return cases_of(run, shard, shards)


def jax_cases(device: str, shard: int, shards: int) -> Cases:
    import jax

    jax.config.update("jax_platforms", device)
    jax.config.update("jax_enable_x64", True)
    jax.config.update("jax_default_matmul_precision", "highest")
    return cases_of(lambda f, a, b: jax.jit(partial(f, jax.numpy))(a, b), shard, shards)
