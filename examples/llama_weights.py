"""Checks a model's tensors against its sizes, and copies them to the GPU, for llama.py."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from llama_model import Config, Weight
from tokenizers import Tokenizer
from tqdm import tqdm

import ocblas

# These are the elements and the bytes of each type's blocks.
BLOCKS = {
    **{"F32": (1, 4), "F16": (1, 2), "BF16": (1, 2)},
    **{"Q8_0": (32, 34), "Q4_0": (32, 18), "Q6_K": (256, 210)},
}


class ModelError(Exception):
    """The model's files are missing, damaged or of a kind that this example does not take."""


class Stored(NamedTuple):
    """This is a tensor as its file has it. `data` is its bytes, by row."""

    name: str
    type: str
    shape: tuple[int, ...]
    data: Any


@dataclass
class Checkpoint:
    """`tensors` has the names of `shapes_of`, and may leave out a head that is the embedding."""

    config: Config
    tensors: dict[str, Stored]
    tokenizer: Tokenizer
    end_tokens: set[int]
    context: int


def shapes_of(c: Config) -> dict[str, tuple[int, ...]]:
    queries, keys = c.heads * c.head, c.key_heads * c.head
    layer = {
        **{"attend_norm": (c.width,), "mix_norm": (c.width,), "out": (c.width, queries)},
        **{"q": (queries, c.width), "k": (keys, c.width), "v": (keys, c.width)},
        **{"gate": (c.hidden, c.width), "up": (c.hidden, c.width), "down": (c.width, c.hidden)},
    }
    ends = {"embed": (c.vocabulary, c.width), "norm": (c.width,), "head": (c.vocabulary, c.width)}
    return ends | {f"{i}.{name}": shape for i in range(c.layers) for name, shape in layer.items()}


def check(config: Config, tensors: dict[str, Stored]) -> None:
    sizes = (
        config.layers,
        config.width,
        config.hidden,
        config.heads,
        config.key_heads,
        config.head,
    )
    if min(sizes) < 1 or config.heads % config.key_heads or config.head % 2:
        raise ModelError(f"its layers, width, hidden width, heads, key heads and head are {sizes}")
    shapes = shapes_of(config)
    if extra := sorted(tensors.keys() - shapes.keys()):
        raise ModelError(
            f"it has the tensor {tensors[extra[0]].name}, which a Llama of its sizes has not"
        )
    if missing := sorted(shapes.keys() - tensors.keys() - {"head"}):
        raise ModelError(f"it lacks the tensor {missing[0]}")
    for own, (name, kind, shape, _) in tensors.items():
        if kind not in BLOCKS or (len(shape) == 1 and BLOCKS[kind][0] > 1):
            raise ModelError(
                f"{name} is of {kind}, and this example takes {', '.join(BLOCKS)}. "
                "Use the model's Q4_0 or Q8_0 file"
            )
        if shape != shapes[own]:
            raise ModelError(f"{name} has shape {shape}, and its sizes call for {shapes[own]}")


def uploaded(parts: list[Stored]) -> Weight:
    """Returns one matrix with the rows of all the parts."""
    _, kind, shape, _ = parts[0]
    if any(part.type != kind for part in parts):
        raise ModelError("a layer's q, k and v differ in type")
    array = ocblas.asarray(np.concatenate([part.data for part in parts]))
    if BLOCKS[kind][0] > 1:
        return Weight(kind, array.reshape(array.shape[0], -1, BLOCKS[kind][1]))
    return Weight("plain", array.view(kind.lower()).reshape(-1, *shape[1:]))


def upload(checkpoint: Checkpoint) -> dict[str, Weight]:
    check(checkpoint.config, checkpoint.tensors)
    groups: dict[str, list[Stored]] = {}
    for name in shapes_of(checkpoint.config):
        if name in checkpoint.tensors:
            group = name[:-1] + "qkv" if name[-2:] in (".q", ".k", ".v") else name
            groups.setdefault(group, []).append(checkpoint.tensors[name])
    weights = {}
    total = sum(tensor.data.nbytes for tensor in checkpoint.tensors.values())
    with tqdm(desc="Loading", total=total, unit="B", unit_scale=True, leave=False) as bar:
        for name, parts in groups.items():
            weights[name] = uploaded(parts)
            bar.update(weights[name].array.nbytes)
    weights.setdefault("head", weights["embed"])
    return weights
