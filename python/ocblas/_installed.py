"""The C library and the two commands, which the wheel holds too."""

import os
import signal
import sys


def install_prefix() -> str:
    """Returns the folder that has include/, lib/ and bin/, for CMAKE_PREFIX_PATH or a compiler."""
    return os.path.dirname(os.path.abspath(__file__))


def _become(command: str) -> None:
    # Python ignores these two, and a program would inherit that.
    for number in (signal.SIGPIPE, signal.SIGXFSZ):
        signal.signal(number, signal.SIG_DFL)
    os.execv(os.path.join(install_prefix(), "bin", command), [command, *sys.argv[1:]])


def dump() -> None:
    _become("ocblas-dump")


def run() -> None:
    _become("ocblas-run")
