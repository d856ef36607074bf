"""Mixed calls over four streams beside PyTorch's kernels, with exact results and flat memory.

Each stream repeats a round in which PyTorch steps an array, ocblas works out results from it, and
PyTorch adds them to running totals. All are small integers, so one wrong result spoils a total.
"""

import argparse
import ctypes
import os
import sys
import time
from array import array
from collections.abc import Callable
from ctypes import byref, c_double, c_float, c_int32, c_int64
from functools import partial
from pathlib import Path

sys.path.append(str(Path(__file__).resolve().parents[1] / "support"))
from binding import CallError, Ocblas, Tensor

STREAMS = 4
PHASES = 8
CHECKPOINTS = 10
MOST_GROWTH = 2 << 20
F32, F64 = 0, 1
HOST, DEVICE = 0, 1

Step = Callable[[], object]


def tensor(address: int, *shape: int, dtype: int = F32) -> Tensor:
    strides = (*shape[1:], 1)
    return Tensor(address, None, 0, dtype, len(shape), shape, strides)


def upload(ocblas: Ocblas, address: int, values: list[int]) -> None:
    floats = array("f", values)
    ocblas.call("memcpy", address, floats.buffer_info()[0], 4 * len(floats))


class PyTorchSide:
    """A stream with its arrays, and the kernels that are not ocblas's."""

    def __init__(self, n: int, count: int) -> None:
        import torch

        stream = torch.cuda.Stream()
        x, results = torch.zeros(n, device="cuda"), torch.zeros(count, device="cuda")
        totals = torch.zeros(count, dtype=torch.float64, device="cuda")
        torch.cuda.synchronize()
        self.stream: int = stream.cuda_stream
        self.x, self.results, self.totals = (int(t.data_ptr()) for t in (x, results, totals))
        self.enter: Step = partial(torch.cuda.set_stream, stream)
        self.step: Step = partial(x.add_, 1)
        self.add_up: Step = partial(totals.add_, results)
        self.device_bytes: Callable[[], int] = lambda: -int(torch.cuda.mem_get_info()[0])


class StandInSide:
    """The same from ocblas, where there is no GPU."""

    def __init__(self, ocblas: Ocblas, n: int, count: int) -> None:
        stream = c_int64()
        ocblas.call("stream_create", byref(stream))
        self.stream = stream.value
        self.x, self.results, self.totals = map(ocblas.allocate, (4 * n, 4 * count, 8 * count))
        upload(ocblas, self.results, [0] * count)
        upload(ocblas, self.totals, [0] * 2 * count)
        self.enter: Step = lambda: None
        self.step = ocblas.expression("x += 1", x=tensor(self.x, n))
        self.add_up = ocblas.expression(
            "t += r", t=tensor(self.totals, count, dtype=F64), r=tensor(self.results, count)
        )
        self.device_bytes: Callable[[], int] = lambda: 0


def pattern(n: int, phase: int) -> list[int]:
    period = [(i * i % 37 + phase) % PHASES for i in range(37)]
    return (period * (n // 37 + 1))[:n]


def expected_results(n: int, s: int, phase: int) -> list[int]:
    x = pattern(n, phase)
    y = [v * v - 3 * v for v in x]
    rows = range(s)
    product = [sum(x[i * s + k] * y[k * s + j] for k in rows) for i in rows for j in rows]
    return [
        *product,
        *(max(v - 1000, 0) for v in product),
        *(sum(x[i * s + k] * y[k] for k in rows) for i in rows),
        *(sum(x[i * s + k] - y[i * s + k] for k in rows) for i in rows),
        sum(map(abs, y)),
        sum(v * v for v in x),
    ]


class Lane:
    """One stream's work. x has n elements, and the first s * s are a matrix too."""

    def __init__(
        self, ocblas: Ocblas, side: PyTorchSide | StandInSide, n: int, s: int, phase: int
    ) -> None:
        self.ocblas, self.side, self.n, self.phase = ocblas, side, n, phase
        self.rounds_by_phase = [0] * PHASES
        self.enter = ocblas.bind("set_stream", side.stream)
        ocblas.check(self.enter())
        x, y, one = side.x, ocblas.allocate(4 * n), ocblas.allocate(12)
        zero, minus_three = one + 4, one + 8
        upload(ocblas, x, pattern(n, phase))
        upload(ocblas, one, [1, 0, -3])
        starts = (0, s * s, 2 * s * s, 2 * s * (s + 1) - s, 2 * s * (s + 1), 2 * s * (s + 1) + 1)
        product, fused, column, sums, asum, dot = (side.results + 4 * i for i in starts)
        a, b = tensor(x, s, s), tensor(y, s, s)
        plain, transposed = c_int32(0), c_int32(1)
        self.calls = [
            ocblas.expression(f"x = where(x < {PHASES}, x, 0)", x=tensor(x, n)),
            ocblas.bind("mul", n, x, x, y),
            ocblas.bind("saxpy", n, minus_three, x, 1, y, 1),
            ocblas.bind("sgemm", plain, plain, s, s, s, one, y, s, x, s, zero, product, s),
            ocblas.expression(
                "h = relu(f32(f16(a) @ f16(b)) - 1000)", a=a, b=b, h=tensor(fused, s, s)
            ),
            ocblas.bind("sgemv", transposed, s, s, one, x, s, y, 1, zero, column, 1),
            ocblas.expression("r = sum(a - b, axis=-1)", a=a, b=b, r=tensor(sums, s)),
            ocblas.bind("sasum", n, y, 1, asum),
            ocblas.bind("sdot", n, x, 1, x, 1, dot),
        ]

    def run_round(self) -> None:
        self.ocblas.check(self.enter())
        self.side.enter()
        self.side.step()
        for call in self.calls:
            if status := call():
                self.ocblas.check(status)
        self.side.add_up()
        self.phase = (self.phase + 1) % PHASES
        self.rounds_by_phase[self.phase] += 1

    def check(self, expected: list[list[int]]) -> None:
        self.ocblas.check(self.enter())
        dot = c_float()
        self.ocblas.call("set_pointer_mode", c_int32(HOST))
        self.ocblas.call("sdot", self.n, self.side.x, 1, self.side.x, 1, byref(dot))
        self.ocblas.call("set_pointer_mode", c_int32(DEVICE))
        if dot.value != expected[self.phase][-1]:
            sys.exit(f"A dot for the host is {dot.value}, not {expected[self.phase][-1]}")
        totals = (c_double * len(expected[0]))()
        self.ocblas.call("memcpy", totals, self.side.totals, ctypes.sizeof(totals))
        for i, total in enumerate(totals):
            wanted = sum(
                r * each[i] for r, each in zip(self.rounds_by_phase, expected, strict=True)
            )
            if total != wanted:
                sys.exit(f"Total {i} is {total}, not {wanted}")


def host_bytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def main() -> None:
    parser = argparse.ArgumentParser(prog="scripts/soak", description=__doc__)
    parser.add_argument("library", type=Path, help="libocblas.so; the script gives it")
    parser.add_argument("--calls", type=int, help="of ocblas: a million, or 360 with --small")
    parser.add_argument("--small", action="store_true", help="on the simulator, without PyTorch")
    options = parser.parse_args()
    os.environ["OCBLAS_DEVICE"] = "sim" if options.small else "cuda"
    # Sums of this many are split over blocks, and still exact in f32.
    n, s, calls = (256, 16, 360) if options.small else (1 << 18, 32, 1_000_000)
    expected = [expected_results(n, s, phase) for phase in range(PHASES)]

    ocblas = Ocblas(options.library)
    ocblas.call("set_pointer_mode", c_int32(DEVICE))
    results = len(expected[0])
    sides: list[PyTorchSide | StandInSide] = [
        StandInSide(ocblas, n, results) if options.small else PyTorchSide(n, results)
        for _ in range(STREAMS)
    ]
    lanes = [Lane(ocblas, side, n, s, i) for i, side in enumerate(sides)]
    each_round = STREAMS * len(lanes[0].calls)
    rounds = max(-(-(options.calls or calls) // (CHECKPOINTS * each_round)), 1)

    start = time.monotonic()
    first = None
    for checkpoint in range(1, CHECKPOINTS + 1):
        for _ in range(rounds):
            for lane in lanes:
                lane.run_round()
        for lane in lanes:
            lane.check(expected)
        now = (host_bytes(), lanes[0].side.device_bytes())
        first = first or now
        host, device = now[0] - first[0], now[1] - first[1]
        made = checkpoint * rounds * each_round
        print(
            f"{made:9,} calls right in {time.monotonic() - start:.1f} s;"
            f" growth: host {host >> 10} KiB, device {device >> 10} KiB",
            flush=True,
        )
    if max(host, device) > MOST_GROWTH:
        sys.exit(f"Memory grew by more than {MOST_GROWTH >> 10} KiB")


if __name__ == "__main__":
    try:
        main()
    except CallError as error:
        sys.exit(str(error))
