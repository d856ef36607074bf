"""Reads a model from a folder as transformers saves it, for llama.py."""

import json
import re
from pathlib import Path
from typing import Any

import numpy as np
import safetensors
from llama_model import Config
from llama_weights import Checkpoint, ModelError, Stored
from tokenizers import Tokenizer

NAMES = {
    "embed_tokens": "embed",
    "lm_head": "head",
    "input_layernorm": "attend_norm",
    "post_attention_layernorm": "mix_norm",
    "self_attn.o_proj": "out",
    **{f"self_attn.{name}_proj": name for name in "qkv"},
    **{f"mlp.{name}_proj": name for name in ("gate", "up", "down")},
}


def frequencies_of(settings: dict[str, Any], head: int) -> Any:
    rope = settings.get("rope_parameters") or settings.get("rope_scaling") or {}
    plain = rope.get("rope_theta", settings.get("rope_theta", 1e4)) ** (
        -np.arange(0, head, 2) / head
    )
    kind = rope.get("rope_type", rope.get("type", "default"))
    if kind == "default":
        return plain
    if kind == "linear":
        return plain / rope["factor"]
    if kind != "llama3":
        raise ModelError(f"its rotary embedding is scaled by {kind}, and not by linear or llama3")
    # A pair that turns often within the first context stays, and one that turns seldom is slowed.
    turns = plain * rope["original_max_position_embeddings"] / (2 * np.pi)
    kept = np.interp(turns, [rope["low_freq_factor"], rope["high_freq_factor"]], [0, 1])
    return plain * (kept + (1 - kept) / rope["factor"])


def read_tensors(folder: Path) -> dict[str, Stored]:
    index = folder / "model.safetensors.index.json"
    files = json.loads(index.read_bytes())["weight_map"].values() if index.exists() else []
    tensors = {}
    for file in sorted(set(files)) or ["model.safetensors"]:
        for written, tensor in safetensors.deserialize((folder / file).read_bytes()):
            name = written
            if match := re.fullmatch(r"(?:model\.)?(?:layers\.(\d+\.))?(.*)\.weight", name):
                name = (match[1] or "") + NAMES.get(match[2], match[2])
            shape = tuple(tensor["shape"])
            data = np.frombuffer(tensor["data"], np.uint8).reshape(*shape[:-1], -1)
            if not name.endswith("inv_freq"):
                tensors[name] = Stored(written, tensor["dtype"], shape, data)
    return tensors


def read_folder(folder: Path) -> Checkpoint:
    settings = json.loads((folder / "config.json").read_bytes())
    kind = (settings["model_type"], settings.get("hidden_act", "silu"))
    if kind not in (("llama", "silu"), ("mistral", "silu")):
        raise ModelError(f"it is a {kind[0]} model with {kind[1]}, and not a Llama with silu")
    tensors = read_tensors(folder)
    if settings.get("tie_word_embeddings"):
        tensors.pop("head", None)
    elif "head" not in tensors:
        raise ModelError("it lacks the tensor lm_head.weight")
    heads = settings["num_attention_heads"]
    head = settings.get("head_dim") or settings["hidden_size"] // heads
    config = Config(
        layers=settings["num_hidden_layers"],
        width=settings["hidden_size"],
        hidden=settings["intermediate_size"],
        heads=heads,
        key_heads=settings.get("num_key_value_heads") or heads,
        head=head,
        vocabulary=settings["vocab_size"],
        eps=settings["rms_norm_eps"],
        frequencies=tuple(frequencies_of(settings, head)),
        dtype=tensors["embed"].type.lower(),
    )
    generation = folder / "generation_config.json"
    ends = (json.loads(generation.read_bytes()) if generation.exists() else settings).get(
        "eos_token_id"
    )
    tokenizer = Tokenizer.from_buffer((folder / "tokenizer.json").read_bytes())
    # Within a sliding window, attention is plain.
    context = settings.get("sliding_window") or settings["max_position_embeddings"]
    return Checkpoint(config, tensors, tokenizer, set(np.ravel(ends).tolist()), context)
