"""Measures the example's model at Llama-3-8B's sizes with random weights, on a GPU.

It prints each row with its target, and exits with 1 if one is missed. An argument picks rows by a
regular expression. Both sides run from a graph, from the tokens to the last one's logits.
"""

import sys
from collections.abc import Callable
from functools import cache, partial
from pathlib import Path
from typing import Any

import torch
from graph_timing import Row, medians, normal, report, seconds_per_byte
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import linear, rms_norm, scaled_dot_product_attention, silu

sys.path.append(str(Path(__file__).parents[1] / "examples"))
from llama_model import Config, Model, Weight  # noqa: E402

KEYS = 1024
LAYER = {"qkv": (6144, 4096), "out": (4096, 4096), "down": (4096, 14336)}
LAYER |= {"gate": (14336, 4096), "up": (14336, 4096)}


def config(dtype: str) -> Config:
    frequencies = tuple(5e5 ** (-i / 64) for i in range(64))
    return Config(32, 4096, 14336, 32, 8, 128, 128256, 1e-5, frequencies, dtype)


def matrix(form: str, n: int, k: int) -> Weight:
    if form == "plain":
        return Weight(form, normal(n, k, dtype=torch.bfloat16) * k**-0.5)
    length, size, scale = (32, 18, slice(0, 2)) if form == "Q4_0" else (256, 210, slice(208, 210))
    blocks = torch.randint(256, (n, k // length, size), device="cuda", dtype=torch.uint8)
    blocks[..., scale] = (normal(n, k // length, 1) / (8 if form == "Q4_0" else 2048) / 64).view(
        torch.uint8
    )
    return Weight(form, blocks)


@cache
def weights(form: str) -> dict[str, Weight]:
    """As in llama.cpp's files, the head of a model in Q4_0 is in Q6_K."""
    ones = Weight("plain", torch.ones(4096, device="cuda", dtype=torch.bfloat16))
    head = matrix("Q6_K" if form == "Q4_0" else form, 128256, 4096)
    own = {"embed": matrix(form, 128256, 4096), "head": head, "norm": ones}
    for i in range(32):
        own |= {f"{i}.{name}": matrix(form, *shape) for name, shape in LAYER.items()}
        own |= {f"{i}.attend_norm": ones, f"{i}.mix_norm": ones}
    return own


def inputs(batch: int, count: int) -> tuple[Any, Any]:
    positions = torch.arange(max(KEYS, count), device="cuda", dtype=torch.int32)[-count:]
    return torch.randint(128256, (batch, count), device="cuda"), positions.expand(batch, count)


def ours(form: str, batch: int, count: int) -> Callable[[], Any]:
    model = Model(
        config("bf16" if form == "plain" else "f16"), weights(form), batch, max(KEYS, count)
    )
    for own in model.caches:
        own[...] = normal(*own.shape)
    return partial(model.logits, *inputs(batch, count))


def pytorch(backend: Any, batch: int, count: int) -> Callable[[], Any]:
    w: dict[str, Any] = {name: weight.array for name, weight in weights("plain").items()}
    tokens, positions = inputs(batch, count)
    caches = [normal(batch, 16, max(KEYS, count), 128, dtype=torch.bfloat16) for _ in range(32)]
    angles = positions[0, :, None] * torch.tensor(config("bf16").frequencies, device="cuda")
    cos, sin = (
        angles.cos().repeat(1, 2).bfloat16(),
        torch.cat([-angles.sin(), angles.sin()], 1).bfloat16(),
    )

    def logits() -> Any:
        x = w["embed"][tokens]
        for i, own in enumerate(caches):
            h = rms_norm(x, (4096,), w[f"{i}.attend_norm"], 1e-5)
            qkv = linear(h, w[f"{i}.qkv"]).view(batch, count, 48, 128).transpose(1, 2)
            turned = torch.addcmul(qkv[:, :40] * cos, qkv[:, :40].roll(64, -1), sin)
            own[:, :8, -count:], own[:, 8:, -count:] = turned[:, 32:], qkv[:, 40:]
            with sdpa_kernel(backend):
                o = scaled_dot_product_attention(
                    turned[:, :32], own[:, :8], own[:, 8:], is_causal=count > 1, enable_gqa=True
                )
            x = x + linear(o.transpose(1, 2).reshape(batch, count, -1), w[f"{i}.out"])
            h = rms_norm(x, (4096,), w[f"{i}.mix_norm"], 1e-5)
            x = x + linear(
                silu(linear(h, w[f"{i}.gate"])) * linear(h, w[f"{i}.up"]), w[f"{i}.down"]
            )
        return linear(rms_norm(x[:, -1], (4096,), w["norm"], 1e-5), w["head"])

    return logits


def beside_copy(form: str) -> list[float]:
    read = sum(weight.array.nbytes for name, weight in weights(form).items() if name != "embed")
    return [*medians([ours(form, 1, 1)]), (read + 32 * KEYS * 4096) * seconds_per_byte()]


def beside_pytorch(batch: int, count: int) -> list[float]:
    backends = (SDPBackend.CUDNN_ATTENTION, SDPBackend.FLASH_ATTENTION)
    peers = [[pytorch(backend, batch, count)] for backend in backends]
    own, *theirs = medians([ours("plain", batch, count)], *peers)
    return [own, min(theirs)]


ROWS = [
    Row("decoding, batch 1, bf16", "the copy", 0.88, partial(beside_copy, "plain")),
    Row("decoding, batch 1, Q4_0", "the copy", 0.5, partial(beside_copy, "Q4_0")),
    Row("decoding, batch 32", "PyTorch", 1.1, partial(beside_pytorch, 32, 1)),
    Row("prefill of 4096", "PyTorch", 1.05, partial(beside_pytorch, 1, 4096)),
]

if __name__ == "__main__":
    sys.exit(report(ROWS))
