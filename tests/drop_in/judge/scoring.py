"""What the judge's suites share."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

# A case returns its error, as a share of what it is allowed.
Case = tuple[str, Callable[[], float]]
Cases = Iterator[Case]

# These allow for the conditioning of random matrices. A wrong call is off by about 1.
TOLERANCES = {
    "float16": 2e-2,
    "bfloat16": 1e-1,
    "float32": 1e-3,
    "complex64": 1e-3,
    "float64": 1e-9,
    "complex128": 1e-9,
}


def share_of_tolerance(got: Sequence[Any], expected: Sequence[Any], dtype: str) -> float:
    """Compares each array with its reference, relative to the largest element or to 1."""
    worst = 0.0
    for ours, theirs in zip(got, expected, strict=True):
        a, b = (np.asarray(each).astype(np.complex128) for each in (ours, theirs))
        if a.shape != b.shape or not np.array_equal(np.isfinite(a), np.isfinite(b)):
            return np.inf
        a, b = a[np.isfinite(b)], b[np.isfinite(b)]
        worst = max(worst, np.abs(a - b).max(initial=0) / np.abs(b).max(initial=1))
    return worst / TOLERANCES[dtype]


def weighted_sum(tensor: Any) -> Any:
    """Returns a loss whose gradient varies, and is exact in every type."""
    import torch

    weights = torch.arange(tensor.numel(), device=tensor.device) % 7 - 2
    return (tensor.real.flatten() * weights).sum()
