"""Reads what a build would compile, and remembers which checks of it have passed."""

import hashlib
import json
import os
import re
import shlex
import subprocess
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TypeVar

Item = TypeVar("Item")


@dataclass(frozen=True)
class Unit:
    """One run of the compiler. In a unity build, `file` only includes the `sources`."""

    compiler: str
    flags: tuple[str, ...]
    file: Path
    sources: tuple[Path, ...]


def units_of(build: Path) -> list[Unit]:
    """Returns the project's own C and C++ units."""
    units = []
    for entry in json.loads((build / "compile_commands.json").read_text()):
        file = Path(entry["file"])
        sources = [file]
        if file.parent.name == "Unity":
            sources = [Path(name) for name in re.findall('#include "(.*)"', file.read_text())]
        # CMake's commands end in: -o OBJECT -c SOURCE.
        compiler, *flags = shlex.split(entry["command"])[:-4]
        if sources[0].suffix in (".c", ".cpp") and "site-packages" not in sources[0].parts:
            units.append(Unit(compiler, tuple(flags), file, tuple(sources)))
    return units


@cache
def digest_of(path: str) -> bytes:
    return hashlib.sha256(Path(path).read_bytes()).digest()


def pass_mark(build: Path, unit: Unit, *settings: str) -> Path:
    """Names a file after the unit's flags and the contents of what it and the check read."""
    command = [unit.compiler, *unit.flags, "-M", str(unit.file)]
    rule = subprocess.check_output(command, text=True)
    read = shlex.split(rule.replace("\\\n", " "))[1:]
    contents = b"".join(digest_of(path) for path in (*read, *settings, __file__))
    (build / "passes").mkdir(exist_ok=True)
    return build / "passes" / hashlib.sha256(repr(command).encode() + contents).hexdigest()


def all_pass(check: Callable[[Item], bool], items: Iterable[Item]) -> bool:
    """Checks every item, on all cores, and goes on after a failure."""
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as workers:
        return all(list(workers.map(check, items)))
