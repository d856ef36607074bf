"""Runs a Llama MLP block whose weights are split among ranks, and checks it against PyTorch.

Usage: torchrun --nproc_per_node=2 tensor_parallel_mlp.py [TOKENS WIDTH HIDDEN]

Each rank has some columns of the first two matrices and the same rows of the third, so one
all-reduce completes the block. It goes through NCCL if each rank has a GPU, and else through gloo.
With OCBLAS_DEVICE=sim the tensors are on the CPU.
"""

import os
import sys
from typing import Any

import torch
import torch.distributed as distributed

import ocblas

IS_SIMULATED = os.environ.get("OCBLAS_DEVICE", "").startswith("sim")
EPS = 1e-5


@ocblas.fuse
def partial_sum(x: Any, gain: Any, w1: Any, w3: Any, w2: Any) -> Any:
    """Returns this rank's share in f32, so that the ranks' sum is rounded only once."""
    normed = ocblas.rms_norm(x, gain, EPS)
    return ocblas.f32((ocblas.silu(normed @ w1) * (normed @ w3)) @ w2)


def block(x: Any, gain: Any, w1: Any, w3: Any, w2: Any) -> Any:
    share = partial_sum(x, gain, w1, w3, w2)
    distributed.all_reduce(share)
    return ocblas.add(x, share, out=torch.empty_like(x))


def reference(x: Any, gain: Any, w1: Any, w3: Any, w2: Any) -> Any:
    normed = x * torch.rsqrt(x.square().mean(-1, keepdim=True) + EPS) * gain
    return x + (torch.nn.functional.silu(normed @ w1) * (normed @ w3)) @ w2


def join_ranks() -> str:
    """Starts the process group, and returns this rank's device."""
    if IS_SIMULATED:
        ocblas.set_options(pointer_checks=False)
        distributed.init_process_group("gloo")
        return "cpu"
    gpus = torch.cuda.device_count()
    if gpus == 0:
        sys.exit("tensor_parallel_mlp.py: there is no GPU; OCBLAS_DEVICE=sim takes the simulator")
    torch.cuda.set_device(int(os.environ["LOCAL_RANK"]) % gpus)
    has_own_gpu = int(os.environ["LOCAL_WORLD_SIZE"]) <= gpus
    distributed.init_process_group("nccl" if has_own_gpu else "gloo")
    return "cuda"


def main() -> int:
    words = sys.argv[1:] or ["512", "4096", "14336"]
    if "RANK" not in os.environ or len(words) != 3 or not all(map(str.isdecimal, words)):
        sys.exit(__doc__)
    tokens, width, hidden = map(int, words)
    device = join_ranks()
    rank, ranks = distributed.get_rank(), distributed.get_world_size()

    # Every rank draws the same whole matrices, so that it can check the result.
    torch.manual_seed(1)
    shapes = [(tokens, width), (width,), (width, hidden), (width, hidden), (hidden, width)]
    scales = [1, 1, width**-0.5, width**-0.5, hidden**-0.5]
    whole = [
        (scale * torch.randn(shape)).to(device, torch.bfloat16)
        for shape, scale in zip(shapes, scales, strict=True)
    ]
    x, gain, w1, w3, w2 = whole
    own = slice(hidden * rank // ranks, hidden * (rank + 1) // ranks)
    result = block(x, gain, w1[:, own], w3[:, own], w2[own])

    expected = reference(*(each.float() for each in whole))
    error = float((result - expected).norm() / expected.norm())
    if rank == 0:
        print(f"With {ranks} ranks over {distributed.get_backend()}, the error is {error:.2g}")
    distributed.destroy_process_group()
    return 0 if error < 0.01 else 1


if __name__ == "__main__":
    sys.exit(main())
