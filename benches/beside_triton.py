"""Times the kernels for sm_80 beside a plain Triton product that uses mma.sync too.

It needs a GPU, the ocblas package, PyTorch and Triton. The exit status is 1 if ocblas is slower.
"""

import functools
import os
import sys
from typing import Any

os.environ["OCBLAS_MAX_SM"] = "80"
os.environ["DISABLE_MMA_V3"] = "1"

import torch
import triton
import triton.language as tl

import ocblas

SHAPES = (
    (4096, 4096, 4096),
    (8192, 8192, 8192),
    (1100, 2048, 2048),
    (300, 6144, 4096),
    (48, 4096, 14336),
)
# These are the tile's rows, columns and depth, and then the warps and the stages.
TILES = (
    (128, 256, 64, 8, 3),
    (128, 128, 64, 4, 3),
    (128, 128, 32, 4, 4),
    (64, 128, 64, 4, 4),
    (64, 64, 64, 4, 4),
    (64, 32, 128, 4, 5),
)


@triton.jit  # type: ignore[misc]
def product(
    x: tl.tensor,
    w: tl.tensor,
    y: tl.tensor,
    m: tl.tensor,
    n: tl.tensor,
    k: tl.tensor,
    rows: tl.constexpr,
    columns: tl.constexpr,
    depth: tl.constexpr,
) -> None:
    # Tiles go down bands of eight, which share their factors in the L2 cache.
    band = tl.program_id(0) // (8 * tl.cdiv(n, columns))
    in_band = tl.program_id(0) % (8 * tl.cdiv(n, columns))
    height = tl.minimum(tl.cdiv(m, rows) - 8 * band, 8)
    i = (8 * band + in_band % height) * rows + tl.arange(0, rows)[:, None]
    j = in_band // height * columns + tl.arange(0, columns)[None, :]
    left = x + i % m * k + tl.arange(0, depth)[None, :]
    right = w + tl.arange(0, depth)[:, None] * n + j
    sums = tl.zeros((rows, columns), tl.float32)
    for _ in range(k // depth):
        sums = tl.dot(tl.load(left), tl.load(right), sums)
        left += depth
        right += depth * n
    tl.store(y + i * n + j, sums.to(tl.float16), mask=i < m)


def by_triton(x: Any, w: Any, y: Any, tile: tuple[int, ...]) -> None:
    rows, columns, depth, warps, stages = tile
    (m, k), n = x.shape, w.shape[1]
    grid = (triton.cdiv(m, rows) * (n // columns),)
    product[grid](x, w, y, m, n, k, rows, columns, depth, num_warps=warps, num_stages=stages)


def microseconds(work: Any) -> float:
    """Returns the median time, with the L2 cache flushed before each run."""
    return 1e3 * float(triton.testing.do_bench(work, warmup=10, rep=50, return_mode="median"))


def main() -> int:
    print(torch.cuda.get_device_name())
    misses = 0
    for m, n, k in SHAPES:
        x, w, y, theirs = (
            torch.randn(shape, dtype=torch.float16, device="cuda")
            for shape in ((m, k), (k, n), (m, n), (m, n))
        )
        peers = [functools.partial(by_triton, x, w, theirs, tile) for tile in TILES]
        best = min(peers, key=microseconds)
        sides = (functools.partial(ocblas.matmul, x, w, out=y), best)
        rounds = [[microseconds(side) for side in sides] for _ in range(3)]
        ours, peer = (sorted(times)[1] for times in zip(*rounds, strict=True))
        torch.testing.assert_close(y, theirs, rtol=2e-3, atol=0.05)
        verdict = "  MISSED" if ours > peer else ""
        misses += ours > peer
        print(
            f"f16 {m}x{n}x{k}: {ours:.1f} µs, Triton {peer:.1f}, ratio {peer / ours:.3f}{verdict}"
        )
    return 1 if misses else 0


if __name__ == "__main__":
    sys.exit(main())
