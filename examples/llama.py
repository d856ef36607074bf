"""Continues a prompt with a Llama-family model, through ocblas alone.

It needs: pip install safetensors gguf tokenizers huggingface_hub tqdm
"""

import argparse
import sys
import time
from collections.abc import Iterator
from pathlib import Path

import huggingface_hub
import numpy as np
from llama_gguf import read_gguf
from llama_model import Model
from llama_safetensors import read_folder
from llama_weights import Checkpoint, ModelError, upload

import ocblas

PROMPT_CHUNK = 2048
# A NaN counts as the largest logit, and then the token is -1.
GREEDY = ocblas.Expr("""
    peak = max(logits, axis=-1, keepdims=True); position += 1
    token = where(peak == peak, argmax(logits, axis=-1, keepdims=True), -1)""")
# Adding Gumbel noise and taking the largest draws from the softmax.
SAMPLE = ocblas.Expr("""
    top = topk(logits[0], k); noise = -log(-log(uniform(seed, position[0] * k + arange(k))))
    token = where(top[0] == top[0], argtopk(logits[0], k)[argmax(top / temperature + noise)], -1)
    position += 1""")


def locate(name: str) -> Path:
    parts = name.split("/")
    if Path(name).exists():
        return Path(name)
    if len(parts) > 2 and parts[0] not in ("", ".", "..") and name.endswith(".gguf"):
        return Path(huggingface_hub.hf_hub_download("/".join(parts[:2]), "/".join(parts[2:])))
    if len(parts) != 2 or parts[0] in ("", ".", "..") or name.endswith(".gguf"):
        raise ModelError("there is no such file or folder, and it is no name on the model hub")
    wanted = ["*.json", "model*.safetensors"]
    return Path(huggingface_hub.snapshot_download(name, allow_patterns=wanted))


def load(name: str) -> Checkpoint:
    try:
        path = locate(name)
        if path.suffix in (".safetensors", ".json"):
            path = path.parent
        return read_folder(path) if path.is_dir() else read_gguf(path)
    except ModelError:
        raise
    except KeyError as error:
        raise ModelError(f"it lacks {error}") from error
    except OSError as error:
        raise ModelError(f"it cannot be read: {error}") from error
    # The readers raise whatever their parsing runs into, down to a bare Exception.
    except Exception as error:
        raise ModelError(f"it is damaged, cut short or no model: {error}") from error


def generate(
    model: Model, prompt: list[int], temperature: float = 0, top: int = 50, seed: int = 0
) -> Iterator[int]:
    """Yields tokens for as long as it is asked. Each after the first is one launch of a graph."""
    for first in range(0, len(prompt), PROMPT_CHUNK):
        chunk = prompt[first : first + PROMPT_CHUNK]
        positions = ocblas.asarray(first + np.arange(len(chunk))[None], "i32")
        logits = model.logits(ocblas.asarray([chunk], "i32"), positions)
    token, position = ocblas.empty((1, 1), "i32"), ocblas.asarray([[len(prompt) - 1]], "i32")

    def choose(logits: ocblas.Array) -> None:
        state = {"logits": logits, "token": token, "position": position}
        if temperature == 0:
            GREEDY(**state)
        else:
            SAMPLE(temperature=temperature, k=min(top, logits.shape[1]), seed=seed, **state)

    def chosen() -> int:
        if (number := int(token.item())) < 0:
            raise ModelError(
                "its logits are NaN, so its weights are damaged or overflow their type"
            )
        return number

    choose(logits)
    yield chosen()
    step = ocblas.capture(lambda: choose(model.logits(token, position)))
    while True:
        step.launch()
        yield chosen()


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("model", help="a folder, a GGUF file, or on the model hub owner/name or owner/name/x.gguf")
    add("prompt", help="the text to continue, which may hold special tokens such as <|im_start|>")
    add("--tokens", type=int, default=256, help="the most tokens to add (default 256)")
    add("--temperature", type=float, default=0, help="0, the default, takes the likeliest token")
    add("--top", type=int, default=50, help="draw from so many tokens, up to 1024 (default 50)")
    add("--seed", type=int, default=0)
    given = parser.parse_args()
    if given.tokens < 1 or not 1 <= given.top <= 1024 or not given.temperature >= 0:
        parser.error(
            "--tokens must be 1 or more, --top from 1 to 1024, and --temperature 0 or more"
        )
    if not 0 <= given.seed < 2**63:
        parser.error("--seed must be from 0 to 2^63 - 1")
    return given


def run(given: argparse.Namespace) -> None:
    checkpoint = load(given.model)
    tokenizer = checkpoint.tokenizer
    prompt = tokenizer.encode(given.prompt).ids
    if not 0 < len(prompt) < checkpoint.context:
        raise ModelError(
            f"the prompt has {len(prompt)} tokens, and must have 1 to {checkpoint.context - 1}"
        )
    context = min(len(prompt) + given.tokens, checkpoint.context)
    model = Model(checkpoint.config, upload(checkpoint), 1, context)
    checkpoint.tensors.clear()
    tokens, times = list(prompt), []
    shown = len(tokenizer.decode(tokens))
    for token in generate(model, prompt, given.temperature, given.top, given.seed):
        times.append(time.perf_counter())
        if token in checkpoint.end_tokens:
            break
        tokens.append(token)
        # A character may take several tokens, and reads as U+FFFD until it has them all.
        text = tokenizer.decode(tokens).rstrip("\ufffd")
        print(text[shown:], end="", flush=True)
        shown = max(shown, len(text))
        if len(tokens) == context:
            break
    print()
    if len(tokens) == checkpoint.context:
        print(f"The model's context of {context} tokens is full.", file=sys.stderr)
    if len(times) > 2:
        print(f"{(len(times) - 2) / (times[-1] - times[1]):.4g} tokens a second", file=sys.stderr)


if __name__ == "__main__":
    arguments = parse_arguments()
    try:
        run(arguments)
    except (ModelError, ocblas.Error) as failure:
        sys.exit(f"llama.py: {arguments.model}: {failure}")
