"""A Llama-family model in four expressions, for llama.py."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import numpy as np

import ocblas

# Each turns the tensor `{w}` into a matrix. A quantised one has bytes, by row and by block.
FORMATS = {
    "plain": "{w}",
    "Q8_0": "{w}[..., 2:].view(i8) * {w}[..., :2].view(f16)",
    "Q4_0": "(reshape({w}[..., 2:].view(u4), {n}, 16, 2).T - 8) * {w}[..., None, :2].view(f16)",
    "Q6_K": """
        (reshape(reshape({w}[..., :128].view(u4), {n}, 2, 64, 2).T, {n}, 2, 4, 2, 16) - 32 +
         (reshape({w}[..., 128:192], {n}, 2, 1, 2, 16) >> i32(arange(0, 8, 2))[:, None, None] & 3)
         * 16)
        * (reshape({w}[..., 192:208].view(i8), {n}, 2, 4, 2, 1)
           * f32({w}[..., None, None, None, 208:].view(f16)))""",
}

# A head is two halves, which the rotary embedding turns into each other. Values are turned by 0.
ATTEND = """
    b = x.shape[0]; t = x.shape[1]; heads = q.shape[2]
    keyed = cache.shape[1] // 2; d = 2 * q.shape[4]
    a = reshape({cast}(rms_norm(x, norm, eps)) @ {qkv}.T, b, t, -1, 2, d // 2)
    turn = turns[where(arange(a.shape[2]) < heads + keyed, positions[..., None], 0)]
    a = a * turn[..., 0, :, :] + a[..., ::-1, :] * turn[..., 1, :, :]
    q[...] = a[:, :, :heads]
    cache[arange(b)[:, None], :, positions] = a[:, :, heads:]
    kv = reshape(cache, b, 2 * keyed, 1, -1, d)
    s = transpose(transpose(reshape(q, b, t, keyed, -1, d), 1, 2), 2, 3) @ kv[:, :keyed].T
    seen = arange(kv.shape[3]) <= positions[:, None, None, :, None]
    o = softmax(where(seen, s * d**-0.5, -inf)) @ kv[:, keyed:]"""
MIX = """
    x += o @ {out}.T
    h = {cast}(rms_norm(x, norm, eps))
    x += {cast}(silu(h @ {gate}.T) * (h @ {up}.T)) @ {down}.T"""


@dataclass(frozen=True)
class Config:
    layers: int
    width: int
    hidden: int
    heads: int
    key_heads: int
    head: int
    vocabulary: int
    eps: float
    # These are the angles by which each position turns a head's pairs.
    frequencies: tuple[float, ...]
    # The products take their rows in this type.
    dtype: str


class Weight(NamedTuple):
    format: str
    array: ocblas.Array


class Model:
    """`weights` has embed, norm and head, and a layer's as in "0.qkv"."""

    def __init__(
        self, config: Config, weights: Mapping[str, Weight], batch: int, context: int
    ) -> None:
        self.config, self.weights = config, weights
        angles = np.arange(context)[:, None, None] * np.array(config.frequencies)
        turns = np.stack([np.cos(angles) * [[1], [1]], np.sin(angles) * [[-1], [1]]], axis=1)
        self.turns = ocblas.asarray(turns, "f32")
        shape = (batch, 2 * config.key_heads, context, 2, config.head // 2)
        self.caches = [ocblas.empty(shape, config.dtype) for _ in range(config.layers)]
        for cache in self.caches:
            cache[...] = 0

    def bind(self, text: str, layer: str = "", norm: str = "") -> Callable[..., Any]:
        """Puts in each matrix that the text names, in its own format."""
        tensors: dict[str, Any] = {}
        matrices = {}
        for name in ("embed", "head", "qkv", "out", "gate", "up", "down"):
            if f"{{{name}}}" in text:
                form, tensors[name] = self.weights[layer + name]
                matrix = FORMATS[form].format(w=name, n=f"{name}.shape[0], -1")
                matrices[name] = f"{self.config.dtype}(reshape({matrix}, {name}.shape[0], -1))"
        if norm:
            tensors |= {"norm": self.weights[layer + norm].array, "eps": self.config.eps}
        return partial(ocblas.Expr(text.format(cast=self.config.dtype, **matrices)), **tensors)

    def logits(self, tokens: ocblas.Array, positions: ocblas.Array) -> ocblas.Array:
        """Adds tokens of shape (batch, count) to the caches, and returns what follows the last."""
        c, rows = self.config, tokens.shape
        x = ocblas.empty((*rows, c.width), "f32")
        q = ocblas.empty((*rows, c.heads, 2, c.head // 2), c.dtype)
        o = ocblas.empty((*rows, c.heads * c.head), c.dtype)
        by_head = o.reshape(*rows, c.key_heads, -1, c.head).transpose(0, 2, 3, 1, 4)
        self.bind("x = {embed}[tokens]")(x=x, tokens=tokens)
        for layer, cache in enumerate(self.caches):
            attend = self.bind(ATTEND, f"{layer}.", "attend_norm")
            attend(x=x, q=q, o=by_head, cache=cache, positions=positions, turns=self.turns)
            self.bind(MIX, f"{layer}.", "mix_norm")(x=x, o=o)
        logits = ocblas.empty((rows[0], c.vocabulary), "f32")
        text = "y = {cast}(rms_norm(x[:, -1], norm, eps)) @ {head}.T"
        self.bind(text, norm="norm")(x=x, y=logits)
        return logits
