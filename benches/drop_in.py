"""Times PyTorch with and without ocblas-run, and holds the ratios to their targets.

Each measurement has a process of its own, and the two ways alternate.
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from typing import Any

Times = dict[str, float]

# These are the least speeds, as multiples of cuBLAS's. A name has the target of its first words.
TARGETS = {"train f32": 1.3, "train bf16": 1.0, "decode": 1.0, "linalg": 0.85, "host": 1.0}
LINALG_MEAN = 1.0
FIRST_START_SECONDS = 0.5

FIRST_PRODUCT = "import torch; a = torch.ones(512, 512, device='cuda'); (a @ a)[0, 0].item()"


def seconds(work: Callable[[], Any], calls: int = 1, waits: bool = True) -> float:
    """Returns the median time of a call, over five rounds after two that warm up."""
    import torch

    rounds = []
    for _ in range(7):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(calls):
            work()
        if waits:
            torch.cuda.synchronize()
        rounds.append((time.perf_counter() - start) / calls)
    return statistics.median(rounds[2:])


def training_step(model: Any, shape: tuple[int, int], in_bf16: bool) -> Callable[[], None]:
    import torch

    tokens = torch.randint(model.config.vocab_size, shape, device="cuda")
    optimiser = torch.optim.AdamW(model.parameters(), fused=True)

    def step() -> None:
        with torch.autocast("cuda", torch.bfloat16, enabled=in_bf16):
            loss = model(tokens, labels=tokens).loss
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()

    return step


def train() -> Times:
    import torch
    import transformers

    with torch.device("cuda"):
        gpt2 = transformers.GPT2LMHeadModel(transformers.GPT2Config())
        bert = transformers.BertForMaskedLM(transformers.BertConfig())
    return {
        f"train {dtype} {name}": seconds(training_step(model, shape, dtype == "bf16"))
        for name, model, shape in (("GPT-2", gpt2, (16, 1024)), ("BERT", bert, (32, 512)))
        for dtype in ("f32", "bf16")
    }


def decode() -> Times:
    """Times one token of eight layers of Llama 3 8B, without a cache of earlier ones."""
    import torch
    import transformers

    config = transformers.LlamaConfig(
        num_hidden_layers=8, intermediate_size=14336, num_key_value_heads=8, vocab_size=128256
    )
    with torch.device("cuda"), torch.no_grad():
        model = transformers.AutoModelForCausalLM.from_config(config, dtype=torch.bfloat16).eval()
        token = torch.ones(1, 1, dtype=torch.int64)
    with torch.no_grad():
        eager = seconds(lambda: model(token, use_cache=False), 20)
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.graph(graph):
            model(token, use_cache=False)
    return {"decode eager": eager, "decode from a graph": seconds(graph.replay, 50)}


def linalg() -> Times:
    import torch

    def of(dtype: str) -> Times:
        a = torch.randn(8192, 8192, dtype=getattr(torch, dtype), device="cuda")
        positive = a @ a.T + 8192 * torch.eye(8192, dtype=a.dtype, device="cuda")
        return {
            f"linalg cholesky {dtype}": seconds(lambda: torch.linalg.cholesky(positive)),
            f"linalg solve {dtype}": seconds(lambda: torch.linalg.solve(a, positive)),
            f"linalg qr {dtype}": seconds(lambda: torch.linalg.qr(a)),
        }

    return of("float32") | of("float64")


def host() -> Times:
    """Each round is short enough that the stream's queue never fills."""
    import torch

    def of(dtype: str) -> Times:
        a = torch.randn(64, 64, dtype=getattr(torch, dtype), device="cuda")
        bias = a[0].clone()
        linear = torch.nn.functional.linear
        return {
            f"host mm {dtype}": seconds(lambda: torch.mm(a, a), 300, waits=False),
            f"host linear {dtype}": seconds(lambda: linear(a, a, bias), 300, waits=False),
        }

    return of("float32") | of("bfloat16")


GROUPS = {function.__name__: function for function in (train, decode, linalg, host)}


def verdict(is_met: bool) -> str:
    return "" if is_met else "  MISSED"


def compare(group: str, launcher: str, rounds: int) -> bool:
    command = [sys.executable, __file__, "--measure", group]
    runs: list[Times] = [
        json.loads(subprocess.check_output(prefix + command).splitlines()[-1])
        for _ in range(rounds)
        for prefix in ([], [launcher])
    ]
    speeds, results = [], []
    for name in runs[0]:
        theirs, ours = (statistics.median(run[name] for run in runs[i::2]) for i in (0, 1))
        target = next(least for start, least in TARGETS.items() if name.startswith(start))
        speeds.append(theirs / ours)
        results.append(speeds[-1] >= target)
        times = f"cuBLAS {theirs * 1e3:9.4f} ms, ocblas {ours * 1e3:9.4f} ms"
        print(
            f"{name:26} {times}: {speeds[-1]:.3f}x of {target}x{verdict(results[-1])}", flush=True
        )
    if group == "linalg":
        mean = statistics.geometric_mean(speeds)
        results.append(mean >= LINALG_MEAN)
        print(f"linalg, geometric mean: {mean:.3f}x of {LINALG_MEAN}x{verdict(results[-1])}")
    return all(results)


def compare_starts(launcher: str, rounds: int) -> bool:
    def start(prefix: list[str], cache: str) -> float:
        begun = time.time()
        script = FIRST_PRODUCT + "; import time; print(time.time())"
        environment = os.environ | {"CUDA_CACHE_PATH": cache}
        ended = subprocess.check_output([*prefix, sys.executable, "-c", script], env=environment)
        return float(ended) - begun

    samples = []
    for _ in range(rounds + 1):
        with tempfile.TemporaryDirectory() as cache:
            samples.append([start(prefix, cache) for prefix in ([], [launcher], [launcher])])
    # The first round reads the files from the disk.
    theirs, first, second = (statistics.median(each) for each in zip(*samples[1:], strict=True))
    results = (first <= theirs + FIRST_START_SECONDS, second < theirs)
    print(
        f"start to first product: cuBLAS {theirs:.2f} s, ocblas {first:.2f} s{verdict(results[0])}"
    )
    print(f"the second time on a machine: ocblas {second:.2f} s{verdict(results[1])}")
    return all(results)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("launcher", help="the path of ocblas-run")
    parser.add_argument("--only", nargs="+", choices=[*GROUPS, "start"], default=[*GROUPS, "start"])
    parser.add_argument("--rounds", type=int, default=1)
    options = parser.parse_args()
    results = [
        compare_starts(options.launcher, options.rounds)
        if group == "start"
        else compare(group, options.launcher, options.rounds)
        for group in options.only
    ]
    return 0 if all(results) else 1


if __name__ == "__main__":
    if sys.argv[1:2] == ["--measure"]:
        print(json.dumps(GROUPS[sys.argv[2]]()))
    else:
        sys.exit(main())
