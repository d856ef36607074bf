"""Runs other projects' work on cuBLAS and on the drop-in, and fails where only cuBLAS passes."""

import argparse
import importlib
import json
import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import replaced

# Each has its module, its function, and how many processes share it.
SUITES = {
    "operators": ("operators", "cases", 11),
    "solvers": ("solvers", "cases", 4),
    "cupy": ("arrays", "cupy_cases", 2),
    "jax": ("arrays", "jax_cases", 2),
    "bytes": ("byte_products", "cases", 1),
    "models": ("models", "cases", 3),
}

# This maps each case to why it failed, or to "" if it passed.
Verdicts = dict[str, str]


def work(suite: str, device: str, shard: str, path: str) -> None:
    module, function, shards = SUITES[suite]
    cases = getattr(importlib.import_module(module), function)(device, int(shard), shards)
    with open(path, "w", buffering=1) as verdicts:
        for name, case in cases:
            try:
                error = case()
                verdict = "" if error <= 1 else f"{error:.3g} times the tolerance"
            except Exception as failure:
                verdict = repr(failure)[:200]
            print(json.dumps([name, verdict]), file=verdicts)


def run_shard(prefix: list[str], suite: str, device: str, shard: int) -> tuple[Verdicts, str]:
    """Returns the verdicts, and what the process wrote to standard error."""
    environment = os.environ | {"OMP_NUM_THREADS": "1", "XLA_PYTHON_CLIENT_PREALLOCATE": "false"}
    with tempfile.NamedTemporaryFile("r") as file:
        command = [
            *prefix,
            sys.executable,
            __file__,
            "--work",
            suite,
            device,
            str(shard),
            file.name,
        ]
        ended = subprocess.run(
            command, env=environment, capture_output=True, text=True, check=False
        )
        verdicts = dict(json.loads(line) for line in file)
    if ended.returncode != 0:
        print(f"{suite} {shard} ended with {ended.returncode}:\n{ended.stderr[-1500:]}", flush=True)
    return verdicts | {f"process {shard}": "it died" if ended.returncode else ""}, ended.stderr


def holds(suite: str, shards: list[tuple[tuple[Verdicts, str], tuple[Verdicts, str]]]) -> bool:
    theirs = {name: why for (verdicts, _), _ in shards for name, why in verdicts.items()}
    ours = {name: why for _, (verdicts, _) in shards for name, why in verdicts.items()}
    reports = [text for _, (_, text) in shards]
    counts = re.findall(r"^ocblas-run: (\d+) calls?, (\d+) refused", "\n".join(reports), re.M)
    calls, refused = (sum(int(pair[i]) for pair in counts) for i in (0, 1))
    passed = [name for name, why in theirs.items() if not why]
    lost = [name for name in passed if ours.get(name) != ""]
    print(
        f"{suite}: {len(passed)} of {len(theirs)} pass on cuBLAS, and {len(passed) - len(lost)} of "
        f"those on the drop-in; {calls} calls, {refused} refused"
    )
    for name in lost[:20]:
        print(f"  {name}: {ours.get(name, 'it never ran')}")
    for report in reports:
        print(report.partition("\nRefused:\n")[2][:1500], end="")
    is_whole = all(not why for name, why in theirs.items() if name.startswith("process"))
    return is_whole and not lost and calls > 0 and refused == 0


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("launcher", type=Path, help="the path of ocblas-run")
    parser.add_argument("--only", nargs="+", choices=[*SUITES, "replaced"])
    parser.add_argument("--device", default="cuda", help="cpu tries the cases, but not the drop-in")
    options = parser.parse_args()
    chosen = options.only or [*SUITES, "replaced"]
    launch = [str(options.launcher.resolve()), "--report"]

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        running = {
            suite: [
                [pool.submit(run_shard, way, suite, options.device, shard) for way in ([], launch)]
                for shard in range(shards)
            ]
            for suite, (_, _, shards) in SUITES.items()
            if suite in chosen
        }
        results = [
            holds(suite, [(theirs.result(), ours.result()) for theirs, ours in shards])
            for suite, shards in running.items()
        ]
    if "replaced" in chosen:
        results.append(replaced.trains(options.launcher, options.device))
        print(f"With NVIDIA's files replaced, PyTorch {'trains' if results[-1] else 'FAILS'}")
    return 0 if all(results) else 1


if __name__ == "__main__":
    if sys.argv[1:2] == ["--work"]:
        work(*sys.argv[2:])
    else:
        sys.exit(main())
