"""PyTorch's tensors. On the simulator they are on the CPU."""

import subprocess
import sys
from pathlib import Path

import pytest
from support import needs_gpu, refused

import ocblas

torch = pytest.importorskip("torch")
EXAMPLES = Path(__file__).parents[2] / "examples"
DTYPES = ["float32", "float64", "float16", "bfloat16", "int32", "int64", "int8", "uint8"]


def keep_busy():
    """Holds the current stream up, so that work on any other would overtake it."""
    torch.cuda._sleep(100_000_000)


@pytest.mark.parametrize("dtype", DTYPES)
def test_results_are_plain_tensors_of_the_inferred_type(device, dtype):
    x = torch.arange(12, device=device).to(getattr(torch, dtype)).reshape(3, 4).T[1:]
    y = ocblas.add(x, x)
    assert type(y) is torch.Tensor and y.device == x.device and y.is_contiguous()
    assert y.dtype == x.dtype and torch.equal(y, x + x)
    assert torch.equal(ocblas.eval("x > 5", x=x), x > 5)
    assert torch.equal(ocblas.argmax(x, axis=1), torch.full((3,), 2, device=device))


def test_empty_expanded_and_single_tensors(device):
    one = torch.tensor(2.0, device=device)
    assert ocblas.mul(one.expand(2, 3), one).tolist() == [[4] * 3] * 2
    assert ocblas.relu(torch.empty(0, 3, device=device)).shape == (0, 3)
    assert ocblas.sum(torch.empty(0, device=device)).item() == 0
    with refused("twice", status="OVERLAP"):
        ocblas.fill(1, out=one.expand(2))


def test_the_first_array_decides_the_kind(device):
    x, a = torch.ones(2, device=device), ocblas.asarray([1.0, 2.0])
    assert isinstance(ocblas.eval("s * x + a", s=2, x=x, a=a), torch.Tensor)
    assert isinstance(a + x, ocblas.Array) and (a + x).tolist() == [2, 3]
    assert ocblas.asarray(x.bfloat16()).dtype == "bf16"


def test_gradients_are_never_lost_silently(device):
    w = torch.nn.Parameter(torch.ones(2, device=device))
    with refused("x requires a gradient", "no_grad"):
        ocblas.relu(w)
    loss = (w * w).sum()
    with torch.no_grad():
        assert not ocblas.relu(w).requires_grad
        ocblas.eval("w -= 1", w=w)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_only_writes_raise_the_version(device):
    x, y = torch.ones(2, device=device), torch.ones(2, device=device)
    ocblas.relu(x, out=y[:])
    assert (x._version, y._version) == (0, 1)
    graph = ocblas.capture(lambda: ocblas.neg(x, out=y))
    graph.launch()
    assert (x._version, y._version, y.tolist()) == (0, 2, [-1, -1])
    with torch.inference_mode():
        z = torch.ones(2, device=device)
        assert ocblas.neg(z, out=z).tolist() == [-1, -1]


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize(
    "make, message",
    [
        (lambda x: x.to("meta"), "meta tensor"),
        (lambda x: x.to_sparse(), "to_dense"),
        (lambda x: x.to_sparse_csr(), "to_dense"),
        (lambda x: torch.complex(x, x).conj().imag, "resolve_neg"),
        (lambda x: torch.complex(x, x).conj(), "resolve_conj"),
        (lambda x: x.short(), "int16"),
        (lambda x: torch.nested.nested_tensor([x, x]), "nested"),
        (lambda x: torch.quantize_per_tensor(x, 1, 0, torch.qint8), "dequantize"),
        (lambda x: x.reshape([1] * 8 + [4]), "9 axes"),
    ],
)
def test_unusable_tensors_are_refused_by_name(device, make, message):
    x = torch.ones(2, 2, device=device)
    with refused("ocblas.add: b ", message):
        ocblas.add(x, make(x), out=x)
    assert x.sum() == 4 and x._version == 0


@pytest.mark.filterwarnings("ignore")
def test_calls_that_pytorch_would_not_see_are_refused(device):
    x = torch.ones(2, device=device)
    with refused("PyTorch is tracing x"):
        torch.jit.trace(lambda t: ocblas.relu(t), x)
    with torch.autograd.forward_ad.dual_level():
        assert ocblas.neg(x).tolist() == [-1, -1]
        with refused("x has a tangent"):
            ocblas.neg(torch.autograd.forward_ad.make_dual(x, x))


@pytest.mark.parametrize(
    "move", [lambda x: x.resize_(100_000), lambda x: setattr(x, "data", x + 1)]
)
def test_a_graph_refuses_a_tensor_that_has_moved(device, move):
    x = torch.ones(64, device=device)
    graph = ocblas.capture(lambda: ocblas.eval("total += 1", total=x))
    graph.launch()
    move(x)
    with refused("total no longer has the memory"):
        graph.launch()


def test_a_cpu_tensor_is_refused():
    with refused("x is on the CPU", ".cuda()"):
        ocblas.relu(torch.ones(2))


def test_tensors_without_their_own_values_are_refused(device):
    class Lazy(torch.Tensor):
        @classmethod
        def __torch_dispatch__(cls, *_):
            raise NotImplementedError

    x = torch.ones(2, 2, device=device)
    with refused("x is a Lazy"):
        ocblas.relu(torch.Tensor._make_subclass(Lazy, x))
    if hasattr(torch, "func"):
        with refused("x has no memory to read"):
            torch.func.vmap(ocblas.relu)(x)


@pytest.mark.parametrize("kept", [0, 90])
def test_the_storage_bounds_the_tensor(device, kept):
    x = torch.ones(100, device=device)
    storage = x.untyped_storage() if hasattr(x, "untyped_storage") else x.storage().untyped()
    storage.resize_(4 * kept)
    with refused("x "):
        ocblas.relu(x)
    # Version 1 refuses to export such a tensor at all.
    if kept and hasattr(x, "untyped_storage"):
        with refused("x holds 90 elements of f32, 100 are needed", status="BUFFER_TOO_SMALL"):
            ocblas.relu(x)


def test_scratch_comes_from_pytorch(device):
    x, y = torch.eye(16, device=device), torch.empty(16, 16, device=device)
    expr = ocblas.Expr("y = (x + 1) @ x")
    with torch.autograd.profiler.profile(profile_memory=True) as profile:
        expr(x=x, y=y)
    events = [each for each in profile.kineto_results.events() if each.name() == "[memory]"]
    taken, freed = (each.nbytes() for each in events)
    assert taken == -freed >= expr.explain(x=x, y=y).scratch_bytes > 0
    assert torch.equal(y, x + 1)


def test_pytorchs_own_error_says_that_memory_ran_out(device):
    tall = torch.ones(1, 1, device=device).expand(2**24, 2**24)
    out = torch.zeros(2**24, device=device)
    with pytest.raises(RuntimeError, match="allocate"):
        ocblas.relu(tall)
    with pytest.raises(RuntimeError, match="allocate"):
        ocblas.eval("sum((x + 1) @ x, axis=0)", x=tall[: 2**20, : 2**20], out=out[: 2**20])
    assert not out.any()


def test_the_adamw_example_checks_its_answer():
    subprocess.run([sys.executable, EXAMPLES / "adamw.py", "1001"], check=True)


def test_the_tensor_parallel_example_runs_with_two_ranks():
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc_per_node=2"]
    place = ["--rdzv_backend=c10d", "--rdzv_endpoint=127.0.0.1:0", "--nnodes=1"]
    # Version 1.13 fails under Python 3.11 unless these are given.
    place += ["--redirects=2", "--tee=2"]
    program = [EXAMPLES / "tensor_parallel_mlp.py", "8", "64", "128"]
    output = subprocess.check_output([*torchrun, *place, *program], text=True, timeout=200)
    assert "2 ranks" in output


@needs_gpu
def test_calls_follow_the_current_stream():
    x = torch.zeros(1 << 20, device="cuda")
    ocblas.add(x, 1)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        keep_busy()
        x += 1
        assert ocblas.add(x, 1).min().item() == 2


@needs_gpu
def test_an_array_is_ordered_with_the_current_stream():
    x, a = torch.zeros(4, device="cuda"), ocblas.asarray([0.0] * 4, "f32")
    ocblas.add(x, a, out=a)
    with torch.cuda.stream(torch.cuda.Stream()):
        keep_busy()
        x += 1
        ocblas.add(x, a, out=a)
    assert a.tolist() == [1] * 4
    keep_busy()
    a[...] = x
    ocblas.add(x, a, out=a)
    with torch.cuda.stream(torch.cuda.Stream()):
        assert torch.from_dlpack(a).tolist() == [2] * 4
    assert torch.as_tensor(a[::2], device="cuda").tolist() == [2] * 2


@needs_gpu
def test_pytorchs_graphs_capture_calls_on_their_first_use():
    x = torch.zeros(256, 256, device="cuda")
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        y = ocblas.eval("sum((x + 0.25) @ x)", x=x)
    for value in (1.0, 2.0):
        x.fill_(value)
        graph.replay()
        assert y.item() == (value + 0.25) * value * 256**3


@needs_gpu
def test_synchronize_waits_for_every_stream():
    ocblas.empty(1)
    stream = torch.cuda.Stream()
    with torch.cuda.stream(stream):
        keep_busy()
    ocblas.synchronize()
    assert stream.query()


def test_complex_tensors(device):
    z = torch.tensor([1 + 2j, 3 - 1j], device=device)
    result = ocblas.eval("conj(z) * s + x", z=z, s=2j, x=z.imag)
    assert result.dtype == torch.complex64 and result.tolist() == [6 + 2j, -3 + 6j]
    assert ocblas.abs(z.cdouble()).dtype == torch.float64
    with refused("out is a lazily conjugated view"):
        ocblas.neg(z, out=result.conj())
