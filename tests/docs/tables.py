"""Holds the manual's generated parts to ocblas-dump.

Usage: tables.py OCBLAS_DUMP [--update]

With --update it rewrites the table of operations, and does not only check it.
"""

import json
import re
import shlex
import subprocess
import sys
from pathlib import Path

DOCS = Path(__file__).resolve().parents[2] / "docs"
TABLE_HEAD = (
    "| Operation | Scalars | Inputs | Result | Integers too |\n| --- | --- | --- | --- | --- |\n"
)


def dump(*arguments: str) -> str:
    return subprocess.check_output([sys.argv[1], *arguments], text=True)


def operation_rows() -> str:
    rows = ""
    for op in json.loads(dump("--list", "--json")):
        cells = (
            f"`{op['op']}`",
            ", ".join(op["scalars"]),
            ", ".join(op["inputs"]),
            op["summary"].replace("*", r"\*"),
            "yes" if "i32" in op["dtypes"] else "",
        )
        # A cast has two types, and a section of its own.
        rows += "" if op["op"] == "cast" else f"| {' | '.join(cells)} |\n"
    return rows


def check_operations() -> list[str]:
    path = DOCS / "operations.md"
    text = path.read_text()
    before, after = text.split(TABLE_HEAD)
    wanted = before + TABLE_HEAD + operation_rows() + after[after.index("\n\n") + 1 :]
    if "--update" in sys.argv:
        path.write_text(wanted)
    elif text != wanted:
        return [f"The table in {path} is out of date; run this script with --update"]
    return []


def check_stages() -> list[str]:
    """Each block of output in the architecture's example must be in what its command prints."""
    text = (DOCS / "architecture.md").read_text()
    (command,) = re.findall(r"```sh\nocblas-dump (--stages[^`]*)```", text)
    printed = dump(*shlex.split(command.replace("\\\n", " ")))
    blocks = re.findall(r"```text\n(== [^`]*)```", text)
    missing = [part for block in blocks for part in block.split("  ...\n") if part not in printed]
    faults = [f"docs/architecture.md shows what is not printed:\n{part}" for part in missing]
    if len(blocks) != printed.count("\n== ") + 1:
        faults.append("docs/architecture.md does not show every stage")
    return faults


if __name__ == "__main__":
    sys.exit("\n".join(check_operations() + check_stages()) or None)
