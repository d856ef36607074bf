"""Checks that docs/drop-in.md lists the functions of the built drop-in, or rewrites that list.

Usage: table.py DROP_IN_FOLDER OBJECTS_FOLDER [--write]
"""

import re
import subprocess
import sys
from collections import defaultdict
from pathlib import Path

DOC = Path(__file__).parents[2] / "docs/drop-in.md"
TABLE = re.compile(r"^\| Part \| Functions.*?\n\n", re.MULTILINE | re.DOTALL)
TYPED = re.compile(r"(Xt|I(?=.am..$)|)(HS[HS]|TS[TS]|[SDCZH]|[sdcz])([a-z].*)")
ACCESSOR = re.compile(r"(\w*?)(Get|Set)([A-Z]\w+)")
ORDER_OF_TYPES = str.maketrans("SDCZHsdcz", "HIJKLhijk")
PARTS = {
    "handles": "Handles and modes",
    "library": "Versions, statuses and logs",
    "copies": "Copies",
    "level1": "Level 1",
    "level1_ex": "Level 1, with types",
    "level2": "Level 2",
    "level3": "Level 3",
    "products": "Products",
    "factorizations": "Factorisations",
}


def functions_in(*arguments: str | Path) -> set[str]:
    symbols = subprocess.check_output(["nm", "--defined-only", *arguments], text=True)
    return set(re.findall(r" T cublas(\w+)", symbols))


def spell(names: set[str]) -> str:
    """Joins the names that differ only in a type, a width or being a setter."""
    types = defaultdict(list)
    stems = {re.sub(r"(_v2)?(_64)?$", "", name) for name in names}
    for name in sorted(stems, key=lambda stem: stem.translate(ORDER_OF_TYPES)):
        if match := ACCESSOR.fullmatch(name) or TYPED.fullmatch(name):
            types[match[1], match[3]].append(match[2])
        else:
            types[name, ""].append("")
    return ", ".join(
        f"`{start}{'{' + ','.join(each) + '}' if each[1:] else each[0]}{end}`"
        for (start, end), each in sorted(types.items(), key=lambda item: "".join(item[0]))
    )


def table(libraries: Path, objects: Path) -> str:
    def of(part: str, file: str) -> set[str]:
        return functions_in(next(objects.glob(f"**/{part}/{file}.cpp.o")))

    rows = {title: of("blas", file) for file, title in PARTS.items()}
    refused = of("blas", "unsupported") | of("lt", "unsupported")
    rows["Lt"] = functions_in("-D", libraries / "libcublasLt.so.13") - refused
    exported = functions_in("-D", libraries / "libcublas.so.13") | rows["Lt"]
    if missing := exported.difference(refused, *rows.values()):
        sys.exit(f"No part has {sorted(missing)}")
    public = {name for name in refused if re.match("Xt|Uint8|LtGrouped", name)}
    lines = [f"| {title} | {spell(names)} |" for title, names in rows.items()]
    others = f"{len(refused - public)} that no header declares"
    lines.append(f"| **Not supported** | {spell(public)}, and {others} |")
    return "| Part | Functions, after `cublas` |\n| --- | --- |\n" + "\n".join(lines) + "\n\n"


def main() -> None:
    text = DOC.read_text()
    fresh, count = TABLE.subn(table(Path(sys.argv[1]), Path(sys.argv[2])), text)
    if count != 1:
        sys.exit(f"{DOC} has no table of functions")
    if "--write" in sys.argv:
        DOC.write_text(fresh)
    elif fresh != text:
        sys.exit(f"{DOC} is out of date; run {' '.join(sys.argv)} --write")


if __name__ == "__main__":
    main()
