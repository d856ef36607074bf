"""Checks that each file of the libraries and commands compiles without the rest of its unit.

Usage: alone.py CONFIGURED_BUILD

The build's compiler must be clang.
"""

import re
import subprocess
import sys
from functools import cache
from pathlib import Path

from units import Unit, all_pass, pass_mark, units_of

LEFT_OUT = ("benches", "examples", "python", "tests")

# Parsing these takes most of the time. A file gets the first set, precompiled, whose headers it
# includes anyway.
FEW = ("algorithm", "array", "optional", "span", "string", "vector")
MANY = (*FEW, "functional", "map", "variant")
HEADER_SETS = ((*MANY, "fmt/format.h"), (*FEW, "fmt/format.h"), MANY, FEW)


@cache
def included_by(file: Path) -> frozenset[str]:
    """Returns the names that a file includes, itself or through the project's headers."""
    names = set(re.findall(r'^#include ["<](.*)[">]', file.read_text(), re.MULTILINE))
    ours = (Path(name) for name in names if name.endswith(".hpp") and Path(name).exists())
    return frozenset(names.union(*map(included_by, ours)))


def precompile(unit: Unit, names: tuple[str, ...], header: Path) -> str:
    header.write_text("".join(f"#include <{name}>\n" for name in names))
    flags = [*unit.flags, "-fpch-instantiate-templates"]
    subprocess.run([unit.compiler, *flags, header, "-o", f"{header}.pch"], check=True)
    return f"{header}.pch"


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    units = [
        unit
        for unit in units_of(build)
        if len(unit.sources) > 1
        and unit.sources[0].relative_to(Path.cwd()).parts[0] not in LEFT_OUT
    ]
    # A precompiled header serves only files that define its macros, and the first room has fewest.
    precompiled = {
        names: precompile(units[0], names, build / f"headers{i}.hpp")
        for i, names in enumerate(HEADER_SETS)
    }

    def compiles(unit: Unit, source: Path) -> bool:
        command = [unit.compiler, *unit.flags, "-fsyntax-only", str(source)]
        if names := next(filter(included_by(source).issuperset, HEADER_SETS), None):
            command += ["-include-pch", precompiled[names]]
        return subprocess.run(command).returncode == 0

    def check(unit: Unit) -> bool:
        mark = pass_mark(build, unit, __file__)
        if not mark.exists() and all_pass(lambda source: compiles(unit, source), unit.sources):
            mark.touch()
        return mark.exists()

    return 0 if all([check(unit) for unit in units]) else 1


if __name__ == "__main__":
    sys.exit(main())
