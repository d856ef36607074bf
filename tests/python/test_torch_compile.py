"""Calls inside torch.compile, which must cause no graph break."""

import pytest

import ocblas

torch = pytest.importorskip("torch", "2.4")
STEP = ocblas.Expr("m = b*m + (1-b)*g; p -= lr*m")
NORMED = ocblas.Expr("h += r; y = rms_norm(h, 1, 1e-5)  # '''\"\"\"\\", returns=["y", "h"])
SCALE = 2.0


@ocblas.fuse
def gated(x, w1, w3, bias=None):
    y = ocblas.silu(x @ w1) * (x @ w3) * SCALE
    return y if bias is None else y + bias


@pytest.fixture
def compiled():
    torch._dynamo.reset()
    return lambda function: torch.compile(function, fullgraph=True)


@pytest.mark.parametrize(
    "function",
    [
        lambda x: ocblas.gelu(x * 2) + 1,
        lambda x: ocblas.clamp(x, -1, 0.5),
        lambda x: ocblas.argmax(x, axis=0) + 1,
        lambda x: ocblas.max(x, axis=1, keepdims=True) + ocblas.max(x, 0.5),
        lambda x: ocblas.layer_norm(ocblas.softmax(x), None, None, 1e-5),
        lambda x: ocblas.cast(x, torch.float16),
        lambda x: ocblas.matmul(x.T, x),
        lambda x: ocblas.relu(x, out=torch.empty_like(x)),
        lambda x: ocblas.eval("t = x * k; t > s", x=x, k=2, s=0.5),
        lambda x: ocblas.Expr("y = -x; s = sum(y)", returns=["y", "s"])(x=x)[1],
        lambda x: gated(x, x.T, w3=x.T),
        lambda x: gated(x, x.T, x.T, 1.5),
    ],
)
def test_a_call_gives_what_it_gives_outside(device, compiled, function):
    x = torch.randn(3, 5, device=device)
    torch.testing.assert_close(compiled(function)(x), function(x))


def test_writes_in_place_are_kept(device, compiled):
    def update(m, p, g, t):
        STEP(m=m, p=p[1:], g=g, b=0.5, lr=t)
        y, same = NORMED(h=m, r=g)
        return y + same, p * 2

    eager = [torch.randn(size, device=device) for size in (4, 5, 4)]
    traced = [each.clone() for each in eager]
    function = compiled(update)
    for t in range(1, 12):
        torch.testing.assert_close(function(*traced, t), update(*eager, t))
        torch.testing.assert_close(traced, eager)


def test_one_graph_serves_every_size(device):
    graphs = []

    def counting(graph, _):
        graphs.append(graph)
        return graph

    torch._dynamo.reset()
    w = torch.randn(8, 6, device=device)
    function = torch.compile(
        lambda x, y: gated(ocblas.add(x, y), w, w).sum(0), fullgraph=True, backend=counting
    )
    for rows in (3, 4, 6, 8, 20):
        x, y = (torch.randn(rows, 8, device=device) for _ in range(2))
        torch.testing.assert_close(function(x, y), gated(x + y, w, w).sum(0))
    assert len(graphs) == 2
    assert sum("ocblas" in str(node.target) for node in graphs[1].graph.nodes) == 2


def test_a_changed_global_is_seen(device, compiled, monkeypatch):
    x = torch.randn(2, 2, device=device)
    function = compiled(lambda x: gated(x, x, x))
    before = function(x)
    for factor in (2, 4):
        monkeypatch.setitem(globals(), "SCALE", 2.0 * factor)
        torch.testing.assert_close(function(x), before * factor)


def test_pytorchs_other_tracers_see_the_operator(device):
    from torch.fx.experimental.proxy_tensor import make_fx

    class Layer(torch.nn.Module):
        def forward(self, x):
            return gated(ocblas.relu(x), x, x) + 1

    x, y = torch.randn(2, 3, 3, device=device)
    for traced in (make_fx(Layer())(x), torch.export.export(Layer(), (x,)).module()):
        torch.testing.assert_close(traced(y), Layer()(y))


def test_refusals_reach_the_user(device, compiled):
    x = torch.ones(2, device=device)
    with pytest.raises(Exception, match="do not broadcast"):
        compiled(lambda x: ocblas.add(x, torch.cat([x, x])))(x)
    with pytest.raises(Exception, match="requires a gradient"):
        compiled(lambda x: ocblas.relu(x))(x.requires_grad_())


@pytest.mark.filterwarnings("ignore")
def test_complex_numbers_and_lazy_conjugates(device, compiled):
    function = compiled(lambda a, b: ocblas.fma(a.conj(), 1 + 2j, b))
    z = torch.tensor([3 + 1j], device=device)
    assert function(z, z).tolist() == [8 + 6j]
    assert function(z.conj(), z.conj()).tolist() == [4 + 6j]
