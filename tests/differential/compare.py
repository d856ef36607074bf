"""Runs seeded random kernels on the GPU and on the simulator, and compares their bits.

The simulator runs a kernel as it was written, so a difference is a fault in the driver's compiler
or in the simulator. The exit status is 1 if there is one, and 2 without a GPU.
"""

import argparse
import os
import sys
import time
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import cache, partial
from multiprocessing import get_context
from pathlib import Path
from typing import NamedTuple

import numpy as np
from cases import Buffer, Case
from device import CallError, Device
from formats import same_bits
from kernels import random_kernel

REFUSALS = ("INVALID_VALUE", "NOT_SUPPORTED")
AGREE, DIFFER, REFUSED = "agree", "differ", "refused"


class Verdict(NamedTuple):
    kind: str
    detail: str = ""


def attempt(device: Device, case: Case) -> dict[str, Buffer] | CallError:
    try:
        return device.run(case)
    except CallError as error:
        return error


def difference(case: Case, name: str, got: Buffer, wanted: Buffer) -> str:
    wrong = np.argwhere(~same_bits(got.view(), wanted.view(), got.dtype))
    if len(wrong) == 0:
        return f"{name} differs outside its view"
    at = tuple(int(i) for i in wrong[0])
    inputs = "".join(
        f"; {other} is {np.broadcast_to(buffer.values(), got.shape)[at]!s}"
        for other, buffer in case.tensors.items()
        if not other.startswith("y") and np.broadcast_shapes(buffer.shape, got.shape) == got.shape
    )
    return (
        f"{name} differs in {len(wrong)} of {got.view().size} elements. At {at} it is"
        f" {got.values()[at]!s}, and {wanted.values()[at]!s} on the simulator{inputs}"
    )


def compare(case: Case, tested: Device, simulator: Device) -> Verdict:
    got, wanted = attempt(tested, case), attempt(simulator, case)
    if isinstance(got, CallError) or isinstance(wanted, CallError):
        statuses = {each.status if isinstance(each, CallError) else "" for each in (got, wanted)}
        if len(statuses) == 1 and statuses.issubset(REFUSALS):
            return Verdict(REFUSED, str(got))
        gpu, sim = (each if isinstance(each, CallError) else "ran" for each in (got, wanted))
        return Verdict(DIFFER, f"GPU: {gpu}\nSimulator: {sim}")
    differences = [
        difference(case, name, got[name], wanted[name])
        for name, buffer in case.tensors.items()
        if not same_bits(got[name].memory, wanted[name].memory, buffer.dtype).all()
    ]
    return Verdict(DIFFER if differences else AGREE, "\n".join(differences))


@cache
def devices(library: Path) -> tuple[Device, Device]:
    return Device(library, "cuda"), Device(library, "sim")


def compare_seed(library: Path, seed: int) -> Verdict:
    return compare(random_kernel(seed), *devices(library))


def report(seeds: range, verdicts: list[Verdict]) -> int:
    """Prints the differences and the totals, and returns the exit status."""
    first_refusal = next((each.detail for each in verdicts if each.kind == REFUSED), None)
    for seed, verdict in zip(seeds, verdicts, strict=True):
        if verdict.kind == DIFFER:
            print(f"scripts/compare --seed {seed} --count 1")
            print(f"{random_kernel(seed)}\n{verdict.detail}\n")
    if first_refusal:
        print(f"The first refusal: {first_refusal}")
    counts = Counter(verdict.kind for verdict in verdicts)
    print(
        f"Of {len(seeds):,} kernels, {counts[AGREE]:,} agree, {counts[DIFFER]:,} differ"
        f" and {counts[REFUSED]:,} are refused on both devices"
    )
    return 0 if counts[AGREE] > 0 and counts[DIFFER] == 0 else 1


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/compare", description=__doc__)
    parser.add_argument(
        "--library", type=Path, required=True, help="libocblas.so; without it the script builds one"
    )
    parser.add_argument("--count", type=int, default=5000, help="of kernels (%(default)s)")
    parser.add_argument("--seed", type=int, default=0, help="the first kernel's (%(default)s)")
    parser.add_argument("--jobs", type=int, default=min(len(os.sched_getaffinity(0)), 16))
    options = parser.parse_args()
    seeds = range(options.seed, options.seed + options.count)
    if min(options.count, options.jobs) < 1 or seeds.start < 0 or seeds.stop > 2**32:
        parser.error("--count and --jobs must be positive, and every seed from 0 to 2^32 - 1")

    # The driver's cache on disk would fill with kernels that nobody needs again.
    os.environ["CUDA_CACHE_DISABLE"] = "1"
    try:
        devices(options.library)
    except (CallError, OSError) as error:
        print(f"Nothing was compared. {error}", file=sys.stderr)
        return 2

    start = time.monotonic()
    # CUDA does not survive a fork.
    with ProcessPoolExecutor(options.jobs, get_context("spawn")) as workers:
        verdicts = list(workers.map(partial(compare_seed, options.library), seeds, chunksize=8))
    status = report(seeds, verdicts)
    print(f"That took {time.monotonic() - start:.0f} s")
    return status


if __name__ == "__main__":
    sys.exit(main())
