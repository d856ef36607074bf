"""Runs AdamW on PyTorch's own tensors and stream, and checks it against PyTorch's.

Usage: adamw.py [ELEMENTS]

With OCBLAS_DEVICE=sim the tensors are on the CPU.
"""

import os
import sys

import torch

import ocblas

IS_SIMULATED = os.environ.get("OCBLAS_DEVICE", "").startswith("sim")
# These are PyTorch's defaults.
SETTINGS = {"lr": 1e-3, "b1": 0.9, "b2": 0.999, "eps": 1e-8, "decay": 0.01}

# A step is one launch. The host works out its scalar terms, in f64.
adamw = ocblas.Expr("""
    m = b1*m + (1 - b1)*g
    v = b2*v + (1 - b2)*g**2
    p = p*(1 - lr*decay) - lr/(1 - b1**t) * m / (sqrt(v) * (1 - b2**t)**-0.5 + eps)
""")


def largest_difference(elements: int, steps: int) -> float:
    """Returns the distance between the two optimisers' parameters, in units of one step's size."""
    torch.manual_seed(1)
    theirs = 0.02 * torch.randn(elements, device="cpu" if IS_SIMULATED else "cuda")
    p, m, v = theirs.clone(), torch.zeros_like(theirs), torch.zeros_like(theirs)
    options = {} if IS_SIMULATED else {"fused": True}
    optimiser = torch.optim.AdamW([theirs], **options)
    for t in range(1, steps + 1):
        theirs.grad = torch.randn_like(theirs)
        adamw(p=p, m=m, v=v, g=theirs.grad, t=t, **SETTINGS)
        optimiser.step()
    return float((p - theirs).abs().max()) / SETTINGS["lr"]


def main() -> int:
    words = sys.argv[1:] or [str(1 << 26)]
    if len(words) > 1 or not words[0].isdecimal() or int(words[0]) < 1:
        sys.exit("adamw.py: the one argument is a positive number of elements")
    steps = 10
    ocblas.set_options(pointer_checks=not IS_SIMULATED)
    # Any stream will do; None keeps the current one.
    with torch.cuda.stream(None if IS_SIMULATED else torch.cuda.Stream()):
        difference = largest_difference(int(words[0]), steps)
    print(f"After {steps} steps, each parameter is within {difference:.2g} steps of PyTorch's")
    return 0 if difference < 2e-4 else 1


if __name__ == "__main__":
    sys.exit(main())
