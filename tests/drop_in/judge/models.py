"""Whole models with random weights, and cuDNN's layers, against PyTorch's CPU in f64."""

import copy
from collections.abc import Callable
from functools import partial
from typing import Any

import torch
import transformers
from scoring import Cases, share_of_tolerance, weighted_sum

SIZES = {"num_hidden_layers": 2, "num_attention_heads": 4, "hidden_size": 256, "vocab_size": 1001}


def language_model(config: Any, kind: Any = transformers.AutoModelForCausalLM) -> tuple[Any, Any]:
    return kind.from_config(config), torch.randint(SIZES["vocab_size"], (3, 77))


# Each gives a model and its input.
MODELS: dict[str, Callable[[], tuple[Any, Any]]] = {
    "gpt2": lambda: language_model(transformers.GPT2Config(**SIZES, use_cache=False)),
    "bert": lambda: language_model(
        transformers.BertConfig(**SIZES, intermediate_size=1024), transformers.AutoModelForMaskedLM
    ),
    "llama": lambda: language_model(
        transformers.LlamaConfig(**SIZES, intermediate_size=688, use_cache=False)
    ),
    "convolution": lambda: (torch.nn.Conv2d(64, 96, 3), torch.randn(8, 64, 30, 30)),
    "pointwise convolution": lambda: (torch.nn.Conv2d(256, 512, 1), torch.randn(8, 256, 14, 14)),
    "lstm": lambda: (torch.nn.LSTM(128, 256, 2), torch.randn(20, 16, 128)),
}


def step(model: Any, given: Any, dtype: str) -> list[Any]:
    """Returns the output, and the gradient of each parameter."""
    in_16_bits = dtype.endswith("16")
    low = getattr(torch, dtype) if in_16_bits else None
    with torch.autocast(given.device.type, low, enabled=in_16_bits, cache_enabled=False):
        output = model(given)
    output = output if torch.is_tensor(output) else output[0]
    loss = weighted_sum(output.to(next(model.parameters()).dtype)) / 64
    gradients = torch.autograd.grad(loss, list(model.parameters()), materialize_grads=True)
    return [output.detach(), *gradients]


def replayed(work: Callable[[], list[Any]]) -> list[Any]:
    stream = torch.cuda.Stream()
    stream.wait_stream(torch.cuda.current_stream())
    with torch.cuda.stream(stream):
        work()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        results = work()
    for _ in range(2):
        graph.replay()
    return results


def judge_model(name: str, device: str, dtype: str, is_captured: bool) -> float:
    torch.manual_seed(0)
    model, given = MODELS[name]()
    for module in model.modules():
        # cuDNN's LSTM goes backward only in training, and dropout would differ from the CPU's.
        module.train(name == "lstm")
    wide = given.double() if given.is_floating_point() else given
    expected = step(copy.deepcopy(model).double(), wide, "float64")
    work = partial(step, model.to(device), given.to(device), dtype)
    got = replayed(work) if is_captured else work()
    return share_of_tolerance([each.double().cpu() for each in got], expected, dtype)


def cases(device: str, shard: int, shards: int) -> Cases:
    torch.backends.cudnn.allow_tf32 = False
    for name in list(MODELS)[shard::shards]:
        for dtype in ("float32", "bfloat16", "float16"):
            for way in ("eager", "graph"):
                yield (
                    f"{name} {dtype} {way}",
                    partial(judge_model, name, device, dtype, way == "graph"),
                )
