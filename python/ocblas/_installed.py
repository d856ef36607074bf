"""The C library and the dump tool, which the wheel holds too."""

import os
import sys


def install_prefix() -> str:
    """Returns the folder that has include/, lib/ and bin/, for CMAKE_PREFIX_PATH or a compiler."""
    return os.path.dirname(os.path.abspath(__file__))


def dump() -> None:
    os.execv(os.path.join(install_prefix(), "bin", "ocblas-dump"), ["ocblas-dump", *sys.argv[1:]])
