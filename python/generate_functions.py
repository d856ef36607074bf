"""Writes ocblas/_functions.py from the library's tables, with a definition for each function.

Usage: generate_functions.py LIBRARY OUTPUT
"""

import ctypes
import re
import sys
from itertools import count, takewhile
from pathlib import Path

ELEMENTWISE, REDUCTION, ALONG_AXIS, ALONG_ROWS = range(4)
# A norm's weights and biases may be None.
NEUTRAL = {"w": 1, "b": 0}
HEADER = '''"""This file is generated from the tables of libocblas."""

from __future__ import annotations

import builtins
from typing import Any

from ocblas._named import along, named, reduce
from ocblas._program import run

Axes = int | tuple[int, ...]
'''
MIXIN = '''
class Reductions:
    """Gives an array its reductions as methods."""

    __slots__ = ()
'''


class Row(ctypes.Structure):
    """This mirrors ocblas_function_t."""

    _fields_ = (
        ("name", ctypes.c_char_p),
        ("parameters", ctypes.c_char_p),
        ("summary", ctypes.c_char_p),
        ("kind", ctypes.c_int),
    )


def in_python(text: bytes) -> str:
    """Renames the parameter `in`, which is a keyword."""
    return re.sub(r"\bin\b", "x", text.decode())


def plain(name: str, parameters: list[str], summary: str, has_neutrals: bool = False) -> str:
    template = f"{name}({', '.join(f'{{{each}}}' for each in parameters)})"
    optional = [each for each in parameters if has_neutrals and each in NEUTRAL]
    values = ", ".join(
        f'"{each}": {NEUTRAL[each]} if {each} is None else {each}'
        if each in optional
        else f'"{each}": {each}'
        for each in parameters
    )
    note = f" {' and '.join(optional)} may be None." if optional else ""
    return f'''
_{name.upper()} = named("{name}", "{template}")


def {name}({", ".join(f"{each}: Any" for each in parameters)}, *, out: Any = None) -> Any:
    """Returns {summary}.{note}"""
    return run(_{name.upper()}, {{{values}}}, out)
'''


def reduction(name: str, summary: str, pairwise: str | None) -> str:
    options = "axis: Axes | None = None, keepdims: builtins.bool = False, out: Any = None"
    if pairwise is None:
        return f'''
def {name}(x: Any, {options.replace(", keepdims", ", *, keepdims")}) -> Any:
    """Returns {summary}, along `axis` or of everything."""
    return reduce("{name}", x, axis, keepdims, out)
'''
    return f'''
_{name.upper()} = named("{name}", "{name}({{a}}, {{b}})")


def {name}(a: Any, b: Any = None, *, {options}) -> Any:
    """Of one array, returns {summary}. Of two, returns for each pair {pairwise}."""
    if b is None or axis is not None or keepdims:
        return reduce("{name}", a, axis, keepdims, out, b)
    return run(_{name.upper()}, {{"a": a, "b": b}}, out)
'''


def along_axis(name: str, summary: str) -> str:
    return f'''
def {name}(x: Any, axis: Axes = -1, *, out: Any = None) -> Any:
    """Returns {summary}, along `axis`."""
    return along("{name}", x, axis, out)
'''


def method(name: str, summary: str) -> str:
    return f'''
    def {name}(self, axis: Axes | None = None, *, keepdims: builtins.bool = False) -> Any:
        """Returns {summary}, along `axis` or of everything."""
        return reduce("{name}", self, axis, keepdims, None)
'''


def module_text(library: ctypes.CDLL) -> str:
    library.ocblas_function_at.restype = ctypes.POINTER(Row)
    library.ocblas_dtype_name.restype = ctypes.c_char_p
    rows = [each.contents for each in takewhile(bool, map(library.ocblas_function_at, count()))]
    definitions: dict[str, str] = {}
    elementwise: dict[str, str] = {}
    methods = ""
    for row in rows:
        name, summary = row.name.decode(), in_python(row.summary)
        parameters = in_python(row.parameters).split(", ")
        if row.kind == ELEMENTWISE:
            elementwise[name] = summary
            definitions[name] = plain(name, parameters, f"for each element: {summary}")
        elif row.kind == REDUCTION:
            definitions[name] = reduction(name, summary, elementwise.get(name))
            methods += method(name, summary)
        elif row.kind == ALONG_AXIS:
            definitions[name] = along_axis(name, summary)
        else:
            definitions[name] = plain(name, parameters, f"{summary}, along the last axis", True)
    for dtype in map(bytes.decode, takewhile(bool, map(library.ocblas_dtype_name, count()))):
        definitions[dtype] = plain(dtype, ["x"], f"x as {dtype}")
    mixin = MIXIN + methods
    return "\n".join([f"{HEADER}\n__all__ = {list(definitions)}\n", *definitions.values(), mixin])


if __name__ == "__main__":
    Path(sys.argv[2]).write_text(module_text(ctypes.CDLL(sys.argv[1])))
