"""PyTorch's own samples of the operators that reach cuBLAS or cuSOLVER, against its CPU in f64."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from scoring import TOLERANCES, Cases, share_of_tolerance, weighted_sum
from torch.testing._internal.common_methods_invocations import op_db
from torch.utils._pytree import tree_leaves, tree_map_only

NAMES = """
    __rmatmul__ addbmm addmm addmv addr baddbmm bmm cdist cholesky cholesky_inverse cholesky_solve
    corrcoef cov dot einsum geqrf inner logdet lu lu_solve lu_unpack matmul matrix_exp mm mv ormqr
    pinverse qr svd tensordot triangular_solve vdot nn.functional.bilinear nn.functional.linear
""".split()

# A decomposition is unique only up to signs and order, so its product is compared.
PRODUCTS: dict[str, Callable[..., Any]] = {
    "svd": lambda u, s, v: (u[..., : s.shape[-1]] * s[..., None, :]) @ v[..., : s.shape[-1]].mH,
    "linalg.svd": lambda u, s, v: (u[..., : s.shape[-1]] * s[..., None, :])
    @ v[..., : s.shape[-1], :],
    "linalg.eigh": lambda w, v: (v * w[..., None, :]) @ v.mH,
    "linalg.eig": lambda w, v: (v * w[..., None, :]) @ torch.linalg.inv(v),
    "linalg.eigvals": lambda *w: w[0].exp().sum(-1),
    "qr": lambda q, r: q @ r,
    "linalg.qr": lambda q, r: q @ r,
}


def widened(tensor: Any) -> Any:
    tensor = tensor.detach().cpu()
    if tensor.is_complex():
        return tensor.to(torch.complex128).resolve_conj()
    return tensor.double().resolve_neg() if tensor.is_floating_point() else tensor


def evaluate(op: Any, arguments: Any, is_backward: bool) -> list[Any]:
    first, rest, keywords = arguments
    results = tree_leaves(op.op(first, *rest, **keywords))
    if op.name in PRODUCTS:
        results = [PRODUCTS[op.name](*results)]
    if is_backward:
        inputs = [each for each in tree_leaves(arguments) if getattr(each, "requires_grad", False)]
        loss = sum(weighted_sum(each) for each in results if each.requires_grad)
        results = torch.autograd.grad(loss, inputs, allow_unused=True, materialize_grads=True)
    return [widened(each) for each in results]


def judge_sample(op: Any, sample: Any, dtype: str, is_backward: bool) -> float:
    arguments = (sample.input, sample.args, sample.kwargs)
    on_cpu = tree_map_only(
        torch.Tensor, lambda each: widened(each).requires_grad_(each.requires_grad), arguments
    )
    got = evaluate(op, arguments, is_backward)
    return share_of_tolerance(got, evaluate(op, on_cpu, is_backward), dtype)


def cases(device: str, shard: int, shards: int) -> Cases:
    ops = [op for op in op_db if op.name in NAMES or op.name.startswith("linalg.")]
    for op, dtype in [(op, dtype) for op in ops for dtype in TOLERANCES][shard::shards]:
        for direction, supported in (
            ("forward", op.supported_dtypes(device)),
            ("backward", op.supported_backward_dtypes(device) if op.supports_autograd else ()),
        ):
            if getattr(torch, dtype) not in supported:
                continue
            is_backward = direction == "backward"
            torch.manual_seed(0)
            samples = op.sample_inputs(device, getattr(torch, dtype), requires_grad=is_backward)
            for index, sample in enumerate(list(samples)):
                name = f"{op.full_name} {dtype} {direction} {index}"
                yield name, partial(judge_sample, op, sample, dtype, is_backward)
