"""Runs clang-tidy on every file of a build's compile commands that changed since it last passed.

Usage: tidy.py CONFIGURED_BUILD BUILT_BUILD

The first build has clang's commands without precompiled headers. The second one's dependency log
says which headers each file reads, so that a pass is remembered by the contents of all of them.
"""

import hashlib
import json
import os
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

TIDY, CLANG = "clang-tidy-22", "clang++-22"
STANDARD_HEADERS = (
    "algorithm any array atomic bit chrono cmath functional map memory mutex numeric optional "
    "set span string variant vector"
)
# Parsing these takes most of the time, so each group of files has them precompiled.
PRECOMPILED = {
    "tests": f"{STANDARD_HEADERS} random gmock/gmock.h",
    "library": f"{STANDARD_HEADERS} fmt/format.h",
}
# A precompiled header serves only files that agree with it in these, so all get the same.
SHARED_FLAGS = ["-fPIC", "-O0", "-DFMT_HEADER_ONLY=1", "-DGTEST_HAS_PTHREAD=1"]


@cache
def digest_of(path: str) -> bytes:
    return hashlib.sha256(Path(path).read_bytes()).digest()


def headers_by_source(build: Path) -> dict[str, list[str]]:
    log = subprocess.check_output(["ninja", "-C", build, "-t", "deps"], text=True)
    records = (record.splitlines()[1:] for record in log.split("\n\n"))
    paths = ([os.path.join(build, line.strip()) for line in lines] for lines in records if lines)
    return {each[0]: each for each in paths}


def precompile(build: Path, group: str) -> list[str]:
    header = build / f"{group}.hpp"
    header.write_text("".join(f"#include <{name}>\n" for name in PRECOMPILED[group].split()))
    flags = ["-std=c++20", "-fvisibility=hidden", "-fvisibility-inlines-hidden", "-w"]
    flags.append("-fpch-instantiate-templates")
    subprocess.run([CLANG, *flags, *SHARED_FLAGS, header, "-o", f"{header}.pch"], check=True)
    return [*SHARED_FLAGS, "-include-pch", f"{header}.pch"]


def main() -> int:
    configured, built = (Path(each).resolve() for each in sys.argv[1:])
    passes = configured / "passes"
    passes.mkdir(exist_ok=True)
    entries = json.loads((configured / "compile_commands.json").read_text())
    ours = (e for e in entries if "/site-packages/" not in e["file"])
    commands = {e["file"]: e["command"] for e in ours if e["file"].endswith((".c", ".cpp"))}
    headers = headers_by_source(built)
    version = subprocess.check_output([TIDY, "--version"])
    settings = version + digest_of(".clang-tidy") + digest_of(__file__)
    precompiled = {group: precompile(configured, group) for group in PRECOMPILED}

    def check(source: str) -> bool:
        contents = b"".join(digest_of(path) for path in headers.get(source, ()))
        mark = passes / hashlib.sha256(settings + commands[source].encode() + contents).hexdigest()
        # A file that the other build left out is always checked.
        if source in headers and mark.exists():
            return True
        group = "tests" if "GTEST" in commands[source] else "library"
        flags = precompiled[group] if source.endswith(".cpp") else []
        command = [TIDY, "-p", str(configured), "--quiet", *(f"--extra-arg={f}" for f in flags)]
        result = subprocess.run([*command, source], capture_output=True, text=True, check=False)
        if result.returncode != 0:
            print(result.stdout + result.stderr, flush=True)
            return False
        mark.touch()
        return True

    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as workers:
        return 0 if all(list(workers.map(check, commands))) else 1


if __name__ == "__main__":
    sys.exit(main())
