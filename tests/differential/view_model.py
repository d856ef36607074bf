"""Runs a program with views in NumPy, whose syntax and rules for them are the language's."""

import ast
from typing import Any

import numpy as np
from formats import Array

# Every type holds whole numbers up to this exactly.
LARGEST = 100
FUNCTIONS: dict[str, Any] = {
    "f32": lambda x: np.asarray(x, np.float64),
    "i32": lambda x: np.asarray(x).astype(np.int64),
    "arange": np.arange,
    "concat": lambda *values, axis: np.concatenate(values, axis),
    "reshape": lambda x, *sizes: np.reshape(x, sizes),
    "transpose": np.swapaxes,
    "where": np.where,
    "max": np.maximum,
    "sum": np.sum,
    "cumsum": np.cumsum,
    "topk": lambda x, k: np.sort(x)[..., ::-1][..., np.arange(k)],
    "argtopk": lambda x, k: np.argsort(-x, kind="stable")[..., np.arange(k)],
    "any": np.any,
    "all": np.all,
}


class UndecidedError(Exception):
    """The program has no one answer, or one that a narrow type would round."""


class Model:
    """A name that starts with y becomes a tensor when it is first assigned."""

    def __init__(self, tensors: dict[str, Array], scalars: dict[str, int]) -> None:
        self.tensors = {name: values.copy() for name, values in tensors.items()}
        self.scalars = dict(scalars)
        self.temporaries: dict[str, Array] = {}

    def value(self, text: str) -> Any:
        names = FUNCTIONS | self.tensors | self.scalars | self.temporaries | {"KEY": np.s_}
        return eval(text.replace(".T", ".swapaxes(-1, -2)"), names)

    def run(self, statement: str) -> None:
        tree: Any = ast.parse(statement).body[0]
        is_update = isinstance(tree, ast.AugAssign)
        target = tree.target if is_update else tree.targets[0]
        value = np.array(self.value(ast.unparse(tree.value)), np.float64)
        if is_update:
            value = value + self.value(ast.unparse(target))
        if np.abs(value).max(initial=0) > LARGEST:
            raise UndecidedError
        if isinstance(target, ast.Subscript):
            name = ast.unparse(target.value)
            array = (self.tensors | self.temporaries)[name]
            key = self.value("KEY" + ast.unparse(target)[len(name) :])
            places = np.arange(array.size).reshape(array.shape)[key]
            np.empty(places.shape)[...] = value
            if np.unique(places).size < places.size:
                raise UndecidedError
            array.flat[places] = np.broadcast_to(value, np.broadcast(places, value).shape)
        elif target.id in self.tensors:
            self.tensors[target.id][...] = value
        else:
            (self.tensors if target.id.startswith("y") else self.temporaries)[target.id] = value
