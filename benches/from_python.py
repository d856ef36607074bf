"""Measures the installed Python package beside PyTorch, CuPy and the C API, on a GPU.

It prints each row with its target, and exits with 1 if one is missed.
"""

import ctypes
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

# Each compiler starts with an empty cache, which it looks for when it is imported.
CACHES = tempfile.TemporaryDirectory()
for variable in ("TORCHINDUCTOR_CACHE_DIR", "TRITON_CACHE_DIR", "CUPY_CACHE_DIR"):
    os.environ[variable] = f"{CACHES.name}/{variable}"
os.environ["CUDA_CACHE_DISABLE"] = "1"
sys.path += [str(Path(__file__).parents[1] / each) for each in ("examples", "tests/support")]

import adamw  # noqa: E402
import binding  # noqa: E402
import cupy  # noqa: E402
import torch  # noqa: E402

import ocblas  # noqa: E402

Work = Callable[[], Any]


class Row(NamedTuple):
    """The peer's time over ours must be at least `target`."""

    name: str
    ours: float
    peer: str
    theirs: float
    target: float


def seconds(work: Work, calls: int = 1) -> float:
    """Returns the time of one call, on the host's clock, with the wait for the last one."""
    torch.cuda.synchronize()
    start = time.perf_counter()
    for _ in range(calls):
        work()
    torch.cuda.synchronize()
    return (time.perf_counter() - start) / calls


def medians(works: list[Work], calls: int) -> list[float]:
    """Times the sides in turns, so that a drift of the clocks reaches them all."""
    rounds = [[seconds(work, calls) for work in works] for _ in range(12)]
    return [statistics.median(times[1:]) for times in zip(*rounds, strict=True)]


def chain(a: Any, b: Any, c: Any, d: Any, e: Any) -> Any:
    return (a * b + c) * d - e


def small_calls() -> Iterator[Row]:
    x, *five = (torch.randn(1024, device="cuda") for _ in range(6))
    ours, theirs = medians([lambda: ocblas.relu(x), lambda: torch.relu(x)], 2000)
    yield Row("relu of 1,024", ours, "torch.relu", theirs, 1 / 1.2)
    fused, compiled = ocblas.fuse(chain), torch.compile(chain)
    torch.testing.assert_close(fused(*five), chain(*five))
    works: list[Work] = [lambda: fused(*five), lambda: chain(*five), lambda: compiled(*five)]
    ours, eager, through_compile = medians(works, 2000)
    yield Row("five tensors of 1,024", ours, "eager", eager, 2)
    yield Row("five tensors of 1,024", ours, "torch.compile", through_compile, 3)


def in_c(value: Any) -> Any:
    if not isinstance(value, torch.Tensor):
        return value
    dtype = {torch.float32: 0, torch.bfloat16: 3}[value.dtype]
    sizes = ctypes.c_int64 * 8
    return binding.Tensor(
        value.data_ptr(), None, 0, dtype, value.dim(), sizes(*value.shape), sizes(*value.stride())
    )


def large_cases() -> Iterator[tuple[str, str, list[str], dict[str, Any]]]:
    """Yields each name, text, results and inputs. The widest array is about 1 GiB."""

    def normal(*shape: int) -> Any:
        return torch.randn(shape, device="cuda", dtype=torch.bfloat16)

    x, row = normal(1 << 17, 4096), normal(4096)
    yield "bias + gelu", "y = gelu(x + bias)", ["y"], {"x": x, "bias": row}
    gate, up = normal(18724, 2 * 14336).chunk(2, dim=1)
    yield "SwiGLU", "y = silu(gate) * up", ["y"], {"gate": gate, "up": up}
    residual = {"x": x, "r": normal(*x.shape), "w": row}
    yield "residual + rms_norm", "h = x + r; y = rms_norm(h, w, 1e-5)", ["h", "y"], residual
    state = {name: normal(1 << 28).float().abs() for name in "mvp"}
    scalars = {"t": 10, **adamw.SETTINGS}
    yield "AdamW", adamw.adamw.source, [], {"g": normal(1 << 28), **state, **scalars}


def large_calls() -> Iterator[Row]:
    library = binding.Ocblas(Path(ocblas.install_prefix()) / "lib" / "libocblas.so.0")
    for name, text, returns, values in large_cases():
        expr = ocblas.Expr(text, returns)
        outputs = dict(zip(returns, expr(**values) or (), strict=True))
        from_c = library.expression(text, **{n: in_c(v) for n, v in (values | outputs).items()})
        library.check(from_c())
        ours, theirs = medians([partial(expr, **values), from_c], 40)
        yield Row(name, ours, "the C API", theirs, 0.99)


def optimiser_step() -> Iterator[Row]:
    p, g, m, v = (torch.rand(1 << 28, device="cuda") for _ in range(4))
    p.grad = g
    step = partial(adamw.adamw, p=p, g=g, m=m, v=v, t=10, **adamw.SETTINGS)
    ours, theirs = medians([step, torch.optim.AdamW([p], fused=True).step], 10)
    yield Row("AdamW of 2^28 f32", ours, "fused AdamW", theirs, 1)


def new_function(number: int) -> Any:
    """Returns a function that no compiler has seen, in its code or its constants."""
    names: dict[str, Any] = {}
    exec(f"def fresh(a, b, c): return (a * {number}.5 + b) * c - a * b", names)
    return names["fresh"]


def first_results() -> Iterator[Row]:
    tensors = [torch.randn(1 << 20, device="cuda") for _ in range(3)]
    arrays = [cupy.asarray(each) for each in tensors]

    def first_result(compiler: Any, arguments: list[Any]) -> float:
        times = [
            seconds(partial(lambda new: compiler(new)(*arguments), new_function(number)))
            for number in range(6)
        ]
        # The first function also pays for starting its compiler.
        return statistics.median(times[1:])

    ours = first_result(ocblas.fuse, tensors)
    yield Row("a new function", ours, "torch.compile", first_result(torch.compile, tensors), 20)
    yield Row("a new function", ours, "cupy.fuse", first_result(cupy.fuse, arrays), 4)


def importing() -> Iterator[Row]:
    code = "from time import perf_counter as now; t = now(); import ocblas; print(now() - t)"
    times = [float(subprocess.check_output([sys.executable, "-c", code])) for _ in range(9)]
    yield Row("import ocblas", statistics.median(times), "the target", 0.05, 1)


def main() -> int:
    print(torch.cuda.get_device_name())
    misses = 0
    for group in (small_calls, large_calls, optimiser_step, first_results, importing):
        for name, ours, peer, theirs, target in group():
            is_missed = theirs / ours < target
            misses += is_missed
            print(
                f"{name:24}{ours * 1e6:11.2f} µs{peer:>15}{theirs * 1e6:13.2f} µs"
                f"{theirs / ours:8.3f}x, target {target:.3g}{'  MISSED' if is_missed else ''}"
            )
    return int(misses > 0)


if __name__ == "__main__":
    sys.exit(main())
