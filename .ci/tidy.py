"""Runs clang-tidy on every unit of a build that changed since it last passed.

Usage: tidy.py CONFIGURED_BUILD
"""

import re
import shutil
import subprocess
import sys
from pathlib import Path

from units import Unit, all_pass, pass_mark, units_of

TIDY = shutil.which("clang-tidy-22") or "clang-tidy-22"


def join_sources(unit: Unit, joined: Path) -> list[str]:
    """Writes the sources as one file, and returns where each of its lines came from.

    Some checks and warnings look only at the main file, so they would miss what it includes.
    """
    texts = {source: source.read_text().splitlines() for source in unit.sources}
    joined.write_text("".join(f"{line}\n" for lines in texts.values() for line in lines))
    return [f"{source}:{i + 1}" for source, lines in texts.items() for i in range(len(lines))]


def check(build: Path, unit: Unit) -> bool:
    mark = pass_mark(build, unit, TIDY, ".clang-tidy", __file__)
    if mark.exists():
        return True
    joined = mark.with_suffix(unit.sources[0].suffix)
    places = join_sources(unit, joined)
    folders = sorted({f"-iquote{source.parent}" for source in unit.sources})
    command = [TIDY, "--quiet", "--config-file=.clang-tidy", str(joined), "--"]
    result = subprocess.run([*command, *unit.flags, *folders], capture_output=True, text=True)
    joined.unlink()
    if result.returncode != 0:
        place = re.compile(rf"{re.escape(str(joined))}:(\d+)")
        report = place.sub(lambda found: places[int(found[1]) - 1], result.stdout + result.stderr)
        print(report, flush=True)
        return False
    mark.touch()
    return True


def main() -> int:
    build = Path(sys.argv[1]).resolve()
    # The longest come first, so that the cores finish together.
    units = sorted(units_of(build), key=lambda unit: -len(unit.sources))
    return 0 if all_pass(lambda unit: check(build, unit), units) else 1


if __name__ == "__main__":
    sys.exit(main())
