"""Prints the PTX and the launches of varied calls, from the library's log over the fake driver.

Usage: snapshot.py LIBOCBLAS FAKE_LIBCUDA
"""

import ctypes
import os
import re
import subprocess
import sys
from pathlib import Path

from snapshot_calls import make_calls

TARGETS = ("90", "80", "75")
LOG_PREFIX = re.compile(r"^\[[^]]*\] \[ocblas\] \[\w+\] ", re.MULTILINE)
TIMING = re.compile(r"^\w+ ready in .* ms\n", re.MULTILINE)


def log_of(target: str) -> str:
    """The library reads its variables once, so each target takes a process."""
    variables = {"OCBLAS_DEVICE": "cuda", "OCBLAS_LOG": "trace", "OCBLAS_MAX_SM": target}
    child = subprocess.run(
        [sys.executable, "-u", *sys.argv, "--child"],
        env=os.environ | variables,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        check=False,
    )
    if child.returncode != 0:
        sys.exit(child.stdout[-2000:])
    return TIMING.sub("", LOG_PREFIX.sub("", child.stdout))


def main() -> None:
    if sys.argv[-1] != "--child":
        for target in TARGETS:
            print(f"#### sm_{target}\n{log_of(target)}")
        return
    # The library then finds the fake, which is loaded under the driver's name.
    ctypes.CDLL(os.path.abspath(sys.argv[2]))
    make_calls(Path(sys.argv[1]))


if __name__ == "__main__":
    main()
