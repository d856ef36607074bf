"""The programs of examples/ as users of PyTorch would write them."""

import functools
from collections.abc import Callable

import torch
from pytorch_operations import view
from torch import Tensor
from torch.nn import functional

WIDTH, HIDDEN = 4096, 14336
Work = Callable[[], object]


def mlp(x: Tensor, norm: Tensor, gate: Tensor, up: Tensor, down: Tensor) -> Tensor:
    n = functional.rms_norm(x, (WIDTH,), norm, 1e-5)
    h = functional.silu(functional.linear(n, gate)) * functional.linear(n, up)
    return x + functional.linear(h, down)


def replayed(work: Work) -> Work:
    stream = torch.cuda.Stream()
    with torch.cuda.stream(stream):
        work()
    torch.cuda.synchronize()
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph, stream=stream):
        work()
    replay: Work = graph.replay
    return replay


def mlp_of(is_compiled: bool, tokens: int, arrays: tuple[int, ...]) -> Work:
    """The arrays hold the three weights, x, and the norm's weights."""
    gate, up, down = view(arrays[0], "bf16", 3 * WIDTH * HIDDEN).view(3, HIDDEN, WIDTH)
    x = view(arrays[1], "bf16", tokens * WIDTH).view(tokens, WIDTH)
    arguments = x, view(arrays[2], "bf16", WIDTH), gate, up, down.view(WIDTH, HIDDEN)
    function = torch.compile(mlp, dynamic=False, fullgraph=True) if is_compiled else mlp
    return replayed(lambda: function(*arguments))


@functools.lru_cache(maxsize=2)
def program(name: str, n: int, arrays: tuple[int, ...]) -> Work:
    """The name is "mlp eager" or "mlp compiled"."""
    return mlp_of(name.endswith("compiled"), n, arrays)
