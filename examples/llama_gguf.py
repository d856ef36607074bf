"""Reads a model and its tokenizer from a GGUF file as llama.cpp writes it, for llama.py."""

import re
from pathlib import Path
from typing import Any

import gguf
import numpy as np
from llama_model import Config
from llama_weights import Checkpoint, ModelError, Stored
from tokenizers import Regex, Tokenizer, decoders, normalizers, pre_tokenizers, processors
from tokenizers.models import BPE

NAMES = {
    **{"token_embd": "embed", "output_norm": "norm", "output": "head", "attn_output": "out"},
    **{"attn_norm": "attend_norm", "ffn_norm": "mix_norm"},
    **{f"attn_{name}": name for name in "qkv"},
    **{f"ffn_{name}": name for name in ("gate", "up", "down")},
}
LLAMA3_WORDS = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)


def byte_tokenizer(fields: dict[str, Any], vocabulary: dict[str, int]) -> Tokenizer:
    kind = fields.get("pre", "gpt-2")
    splits = {
        "gpt-2": [],
        "smollm": [pre_tokenizers.Digits(individual_digits=True)],
        "llama-bpe": [pre_tokenizers.Split(Regex(LLAMA3_WORDS), "isolated")],
    }
    if kind not in splits:
        raise ModelError(f"its pre-tokenizer is {kind}, and not one of {', '.join(splits)}")
    is_llama3 = kind == "llama-bpe"
    merges = [tuple(merge.split(" ")) for merge in fields["merges"]]
    tokenizer = Tokenizer(BPE(vocabulary, merges, ignore_merges=is_llama3))
    as_bytes = pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=not is_llama3)
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence([*splits[kind], as_bytes])
    tokenizer.decoder = decoders.ByteLevel()
    return tokenizer


def sentence_piece_tokenizer(fields: dict[str, Any], vocabulary: dict[str, int]) -> Tokenizer:
    """SentencePiece has no list of merges. It joins the pair that gives the best score."""
    ranked = sorted(vocabulary, key=lambda token: -fields["scores"][vocabulary[token]])
    pairs = ((token[:i], token[i:]) for token in ranked for i in range(1, len(token)))
    merges = [pair for pair in pairs if pair[0] in vocabulary and pair[1] in vocabulary]
    tokenizer = Tokenizer(BPE(vocabulary, merges, byte_fallback=True))
    prefix = [normalizers.Prepend("▁")] if fields.get("add_space_prefix", True) else []
    tokenizer.normalizer = normalizers.Sequence([*prefix, normalizers.Replace(" ", "▁")])
    steps = [decoders.Replace("▁", " "), decoders.ByteFallback(), decoders.Fuse()]
    tokenizer.decoder = decoders.Sequence(steps)
    return tokenizer


def tokenizer_of(fields: dict[str, Any]) -> Tokenizer:
    makers = {"gpt2": byte_tokenizer, "llama": sentence_piece_tokenizer}
    if fields["model"] not in makers:
        raise ModelError(f"its tokenizer is {fields['model']}, and not gpt2 or llama")
    tokens = fields["tokens"]
    tokenizer = makers[fields["model"]](fields, {token: i for i, token in enumerate(tokens)})
    kinds = list(zip(tokens, fields["token_type"], strict=True))
    tokenizer.add_special_tokens([token for token, kind in kinds if kind == gguf.TokenType.CONTROL])
    tokenizer.add_tokens([token for token, kind in kinds if kind == gguf.TokenType.USER_DEFINED])
    if fields.get("add_bos_token", fields["model"] == "llama" or fields.get("pre") == "llama-bpe"):
        first = [("first", fields["bos_token_id"])]
        tokenizer.post_processor = processors.TemplateProcessing("first $A", special_tokens=first)
    return tokenizer


def fields_of(reader: Any, prefix: str) -> dict[str, Any]:
    own = {name: field for name, field in reader.fields.items() if name.startswith(prefix)}
    return {name.removeprefix(prefix): field.contents() for name, field in own.items()}


def read_tensors(reader: Any, head: int) -> dict[str, Stored]:
    tensors = {}
    for tensor in reader.tensors:
        name = tensor.name
        if match := re.fullmatch(r"(?:blk\.(\d+\.))?(.*)\.weight", name):
            name = (match[1] or "") + NAMES.get(match[2], match[2])
        shape = tuple(int(size) for size in tensor.shape[::-1])
        data = tensor.data.view(np.uint8)
        if name.endswith((".q", ".k")):
            # The file has each pair of a head side by side, where the model has two halves.
            data = data.reshape(-1, head // 2, 2, data.shape[-1]).swapaxes(1, 2).reshape(data.shape)
        tensors[name] = Stored(tensor.name, tensor.tensor_type.name, shape, data)
    return tensors


def read_gguf(path: Path) -> Checkpoint:
    reader = gguf.GGUFReader(path)
    if fields_of(reader, "split.").get("count", 1) > 1:
        raise ModelError("it is one part of several, which llama-gguf-split --merge joins")
    if (architecture := fields_of(reader, "general.")["architecture"]) != "llama":
        raise ModelError(f"its architecture is {architecture}, and not llama")
    sizes, words = fields_of(reader, "llama."), fields_of(reader, "tokenizer.ggml.")
    heads = sizes["attention.head_count"]
    head = sizes.get("attention.key_length", sizes["embedding_length"] // heads)
    scaling = sizes.get("rope.scaling.type", "linear")
    if scaling not in ("none", "linear") or sizes.get("rope.dimension_count", head) != head:
        raise ModelError(f"its rotary embedding is partial, or scaled by {scaling}")
    tensors = read_tensors(reader, head)
    frequencies = sizes.get("rope.freq_base", 1e4) ** (-np.arange(0, head, 2) / head)
    if scaling == "linear":
        frequencies /= sizes.get("rope.scaling.factor") or sizes.get("rope.scale_linear") or 1
    if "rope_freqs" in tensors:
        frequencies /= tensors.pop("rope_freqs").data.view(np.float32)
    kind = tensors["embed"].type
    config = Config(
        layers=sizes["block_count"],
        width=sizes["embedding_length"],
        hidden=sizes["feed_forward_length"],
        heads=heads,
        key_heads=sizes.get("attention.head_count_kv", heads),
        head=head,
        vocabulary=len(words["tokens"]),
        eps=sizes["attention.layer_norm_rms_epsilon"],
        frequencies=tuple(frequencies),
        dtype=kind.lower() if kind in ("F32", "BF16") else "f16",
    )
    ends = {words[name] for name in ("eos_token_id", "eot_token_id") if name in words}
    return Checkpoint(config, tensors, tokenizer_of(words), ends, sizes["context_length"])
