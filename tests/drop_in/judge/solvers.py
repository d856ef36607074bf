"""cuSOLVER and MAGMA at sizes where they work in blocks, judged by their residuals."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from scoring import Cases, share_of_tolerance
from torch import linalg

SQUARE, TALL, WIDE = (700, 700), (1300, 300), (300, 1300)


def svd(a: Any, driver: str) -> Any:
    u, s, vh = linalg.svd(a, full_matrices=False, driver=driver if a.is_cuda else None)
    return (u * s) @ vh


def eigh(a: Any) -> Any:
    values, vectors = linalg.eigh(a @ a.mH)
    return linalg.solve(a, (vectors * values) @ vectors.mH).mH


def eig(a: Any) -> Any:
    values, vectors = linalg.eig(a)
    return linalg.solve(vectors, vectors * values, left=False)


def lu(a: Any) -> Any:
    p, lower, upper = linalg.lu(a)
    return p @ lower @ upper


def ormqr(a: Any) -> Any:
    reflectors, tau = torch.geqrf(a)
    return torch.ormqr(reflectors, tau, reflectors.triu())


def ldl(a: Any) -> Any:
    symmetric = a @ a.mT
    return linalg.ldl_solve(*linalg.ldl_factor(symmetric), symmetric @ a)


# Each rebuilds its matrix, and has the shapes that it takes.
ROUND_TRIPS: dict[str, tuple[Callable[[Any], Any], list[tuple[int, int]]]] = {
    "gesvd": (partial(svd, driver="gesvd"), [SQUARE, TALL, WIDE]),
    "gesvdj": (partial(svd, driver="gesvdj"), [SQUARE, TALL, WIDE]),
    "gesvda": (partial(svd, driver="gesvda"), [TALL]),
    "eigh": (eigh, [SQUARE]),
    "eig": (eig, [(300, 300)]),
    "lu": (lu, [SQUARE, TALL, WIDE]),
    "qr": (lambda a: torch.matmul(*linalg.qr(a, "complete")), [SQUARE, TALL, WIDE]),
    "ormqr": (ormqr, [SQUARE, TALL]),
    "ldl": (ldl, [SQUARE]),
    "inv": (lambda a: linalg.inv(linalg.inv(a)), [SQUARE]),
    "lstsq": (lambda a: a @ linalg.lstsq(a, a).solution, [SQUARE, TALL]),
    "potri": (lambda a: a @ a.mH @ torch.cholesky_inverse(linalg.cholesky(a @ a.mH)) @ a, [SQUARE]),
    "potrs": (lambda a: torch.cholesky_solve(a @ a.mH @ a, linalg.cholesky(a @ a.mH)), [SQUARE]),
}


def judge_round_trip(
    name: str, shape: tuple[int, int], dtype: str, device: str, library: str
) -> float:
    torch.manual_seed(0)
    torch.backends.cuda.preferred_linalg_library(library if device == "cuda" else "default")
    noise = torch.randn(shape, dtype=getattr(torch, dtype)) / (4 * max(shape) ** 0.5)
    a = torch.eye(*shape) + noise
    rebuilt = ROUND_TRIPS[name][0](a.to(device))
    return share_of_tolerance([rebuilt.cpu().resolve_conj()], [a], dtype)


def cases(device: str, shard: int, shards: int) -> Cases:
    for dtype in ("float32", "float64", "complex64", "complex128")[shard::shards]:
        for library in ("cusolver", "magma"):
            for name, (_, shapes) in ROUND_TRIPS.items():
                # Only cuSOLVER has a choice of drivers.
                if library == "magma" and name.startswith("gesvd"):
                    continue
                for shape in shapes:
                    yield (
                        f"{name} {library} {dtype} {shape}",
                        partial(judge_round_trip, name, shape, dtype, device, library),
                    )
