"""`backend="anyroc"`: which operators Inductor gets, and their results."""

import copy
from collections import Counter
from collections.abc import Iterator
from typing import Any

import pytest
import torch
import torch.nn.functional as F
from support import needs_gpu, ran, reasons
from torch import Tensor, nn
from torch._inductor import config

import anyroc.torch
from anyroc.torch import backend
from anyroc.torch.backend import graphs, norms
from anyroc.torch.backend.custom import ACTIVATIONS
from anyroc.torch.operators import frozen


class Block(nn.Module):
    """Two convolutions meet in one sum."""

    def __init__(self) -> None:
        super().__init__()
        self.first = nn.Sequential(nn.Conv2d(4, 8, 3, padding=1, bias=False), nn.BatchNorm2d(8), nn.SiLU())
        self.second, self.shortcut = nn.Conv2d(8, 8, 3, 2, 1, groups=2), nn.Conv2d(4, 8, 1, 2)

    def forward(self, x: Tensor) -> Tensor:
        return F.relu(self.second(self.first(x)) + self.shortcut(x))


class Mixer(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.up, self.down, self.head = nn.Linear(16, 32), nn.Linear(32, 16), nn.Linear(16, 8, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        # Not being contiguous, it makes `linear` add its bias apart.
        x = F.scaled_dot_product_attention(x, x, x).contiguous().transpose(0, 1)
        return F.gelu(self.head(self.down(F.gelu(self.up(x))) + x), approximate="tanh")


@pytest.fixture
def calls(monkeypatch: pytest.MonkeyPatch) -> Iterator[Counter[str]]:
    """Our operators in the graphs, each with its epilogue."""
    seen: Counter[str] = Counter()

    def noting(graph: torch.fx.Graph, *args: Any, rewrite: Any = backend.rewrite) -> None:
        rewrite(graph, *args)
        for node in graph.nodes:
            if (name := str(node.target)).startswith("anyroc."):
                given = dict(zip((one.name for one in node.target._schema.arguments), node.args), **node.kwargs)
                seen.update(["masks"] if given.get("attn_mask") or given.get("attn_bias") else [])
                is_fused = name.split(".")[1] in ("convolution", "matmul")
                seen[name.split(".")[1] + (f"{' +' * bool(node.args[3])} {node.args[4]}" if is_fused else "")] += 1

    monkeypatch.setattr(backend, "rewrite", noting)
    torch.compiler.reset()
    with config.patch(fx_graph_cache=False), torch._functorch.config.patch(enable_autograd_cache=False):
        yield seen


@pytest.fixture
def always_records(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(graphs, "_MIN_HOST_SECONDS", 0)


def compiled(model: Any, mode: str | None = None, dynamic: bool | None = None) -> Any:
    options = {"anyroc.force": True, "anyroc.fuse_norms": True, "triton.cudagraphs": mode == "graphs"}
    return torch.compile(model, backend="anyroc", dynamic=dynamic, options=options)


def test_frozen_convolutions_fold_and_fuse(device: str, calls: Counter[str]) -> None:
    model, x = Block().to(device), torch.randn(2, 4, 12, 12, device=device)
    model(x * 2 + 1)
    fast = compiled(model.eval(), "graphs")
    with torch.no_grad(), config.patch(freezing=True):
        for scale in (1, 2, 3):
            torch.testing.assert_close(fast(x * scale), model(x * scale), check_stride=True)
    assert calls == {"convolution silu": 1, "convolution + relu": 1, "convolution none": 1}
    assert ran() == {"compiled convolution"}


@pytest.mark.parametrize(("dtype", "freezing"), [(torch.float32, False), (torch.float32, True), (torch.bfloat16, True)])
def test_matmuls_fuse(device: str, calls: Counter[str], dtype: torch.dtype, freezing: bool) -> None:
    model, x = Mixer().to(device, dtype).eval(), torch.randn(2, 2, 24, 16, device=device, dtype=dtype)
    tolerance = 1e-5 if dtype == torch.float32 else 2e-2
    with torch.no_grad(), config.patch(freezing=freezing):
        torch.testing.assert_close(compiled(model)(x), model(x), atol=tolerance, rtol=tolerance)
    assert {"matmul gelu", "matmul gelu_tanh"} <= set(calls) and len(ran()) == 2, calls
    assert freezing or calls["matmul + none"] == 1, calls


def test_frozen_weights_are_packed_once_and_freed(calls: Counter[str]) -> None:
    x, known = torch.randn(2, 4, 9, 9), set(frozen._prepared)
    for _ in range(2):
        model = nn.Sequential(nn.Conv2d(4, 4, 3), nn.Conv2d(4, 4, 3), nn.Flatten(), nn.Linear(100, 7)).eval()
        with torch.no_grad(), config.patch(freezing=True):
            fast = compiled(model)
            for scale in (1, 2):
                torch.testing.assert_close(fast(x * scale), model(x * scale))
        assert len(set(frozen._prepared) - known) == 3
        known = set(frozen._prepared)
        torch.compiler.reset()
    w = torch.randn(9, 5)
    torch.testing.assert_close(torch.ops.anyroc.matmul(x[0, 0], w, None, None, "none", True), x[0, 0] @ w)
    (key,) = set(frozen._prepared) - known
    del w
    assert key not in frozen._prepared


def test_training(device: str, calls: Counter[str]) -> None:
    model = nn.Sequential(Block(), nn.Conv2d(8, 2, 1), Mixer()).to(device)
    plain, fast = copy.deepcopy(model), compiled(model, "graphs")
    for _ in range(3):
        x = torch.randn(2, 4, 32, 32, device=device)
        for side in (plain, fast):
            side.zero_grad()
            side(x).square().sum().backward()
        for own, other in zip(model.parameters(), plain.parameters(), strict=True):
            torch.testing.assert_close(own.grad, other.grad, atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(list(model.buffers()), list(plain.buffers()))
    assert calls["convolution_backward"] == 6 and len(ran()) == 7 and "compiled batch_norm_backward" in ran()


@pytest.mark.parametrize("activation", ["relu", "relu6", "silu", "gelu"])
def test_fused_batch_norm_and_what_stands_in_for_it(device: str, activation: str) -> None:
    x, dy = torch.randn(2, 4, 5, 6, 7, device=device).unbind()
    w, b = (4 * torch.randn(5, device=device, requires_grad=True) for _ in range(2))
    y = ACTIVATIONS[activation](F.batch_norm(x.requires_grad_(), None, None, w, b, True))
    expected = y, *torch.autograd.grad(y, (x, w, b), dy)
    ours = torch.ops.anyroc.batch_norm, torch.ops.anyroc.batch_norm_backward
    for forward, backward in (ours, (norms._batch_norm, norms._batch_norm_backward)):
        with torch.no_grad():
            y, mean, rstd = forward(x, w, b, None, None, True, 0.1, 1e-5, activation)
            torch.testing.assert_close((y, *backward(x, w, b, mean, rstd, dy, activation)), expected, atol=1e-4, rtol=0)
    assert len(ran()) == 2


def test_a_residual_joins_its_layer_norm(device: str, calls: Counter[str]) -> None:
    norm, (x, r) = nn.LayerNorm(24, 0.1, device=device), torch.randn(2, 3, 24, 5, device=device).mT.unbind()
    nn.init.normal_(norm.bias)

    def model(x: Tensor, r: Tensor) -> Tensor:
        total = norm(x + r) + r
        # This sum must see r as it was.
        r.mul_(2)
        return norm(total)

    with torch.no_grad():
        torch.testing.assert_close(compiled(model)(x, r.clone()), model(x, r))
    assert calls == {"add_layer_norm": 1} and ran() == {"compiled add_layer_norm"}


def test_dynamic_shapes_beside_eager_mode(device: str, calls: Counter[str]) -> None:
    model = nn.Sequential(nn.Conv2d(4, 8, 3), nn.ReLU6(), nn.Softmax(-1)).to(device)
    fast = compiled(model, dynamic=True)
    for batch, side in ((2, 9), (3, 12)):
        x = torch.randn(batch, 4, side, side, device=device)
        expected = model(x)
        with torch.no_grad(), anyroc.torch.enabled():
            torch.testing.assert_close(fast(x), expected)
    assert calls == {"convolution relu6": 1}


def test_the_choice_is_timed(device: str, calls: Counter[str]) -> None:
    model = nn.Sequential(nn.Linear(512, 512), nn.Linear(512, 2, bias=False)).to(device)
    x = torch.randn(256, 512, device=device)
    with torch.no_grad():
        torch.testing.assert_close(torch.compile(model, backend="anyroc")(x), model(x))
    assert sum(row.calls for row in anyroc.torch.counts() if row.operator == "compiled matmul") == 2


def replays() -> int:
    return sum(row.calls for row in anyroc.torch.counts() if row.operator == "CUDA graph" and not row.reason)


@needs_gpu
def test_replays_leave_earlier_results_alone(always_records: None) -> None:
    first, second = (Mixer().cuda().eval() for _ in range(2))

    def forward(model: Mixer, x: Tensor, total: Tensor) -> tuple[Tensor, ...]:
        y = model(x[..., ::2])
        total += y.sum()
        return y, y[0], x[1]

    fast, totals = torch.compile(forward, backend="anyroc"), torch.zeros(2, 1, device="cuda")
    calls = [(model, torch.randn(2, 2, 24, 32, device="cuda")) for model in (first, second) * 5]
    with torch.inference_mode():
        kept = [fast(model, x, totals[0]) for model, x in calls]
        torch.testing.assert_close(kept, [forward(model, x, totals[1]) for model, x in calls])
    assert replays() == 7 and kept[-1][0].data_ptr() == kept[-1][1].data_ptr()
    assert kept[-1][2].data_ptr() == calls[-1][1][1].data_ptr()
    torch.testing.assert_close(totals[0], totals[1], atol=1e-3, rtol=1e-4)


@needs_gpu
def test_replays_in_any_order_of_passes(always_records: None) -> None:
    """With an optimiser, accumulated gradients, dropout, and forward passes whose backward passes come late."""
    model = nn.Sequential(Block(), nn.Conv2d(8, 2, 1), Mixer()).cuda()
    plain, fast = copy.deepcopy(model), torch.compile(model, backend="anyroc")
    inputs = torch.randn(12, 2, 4, 32, 32, device="cuda")
    for side in (plain, fast):
        optimiser, late = torch.optim.SGD(side.parameters(), 0.01), None
        for step, x in enumerate(inputs):
            loss = side(x).square().mean()
            if step == 7:
                late = loss
                continue
            loss.backward()
            if step == 9 and late is not None:
                late.backward()
            if step in (1, 5, 9):
                optimiser.step()
                optimiser.zero_grad()
    for own, other in zip(model.parameters(), plain.parameters(), strict=True):
        torch.testing.assert_close((own, own.grad), (other, other.grad), atol=1e-4, rtol=1e-4)
    torch.testing.assert_close(list(model.buffers()), list(plain.buffers()))
    assert replays() >= 12 and "an earlier call's saved tensors were in use" in reasons("CUDA graph")
    dropped = torch.compile(nn.Dropout(), backend="anyroc")
    masks = [dropped(inputs[0]) for _ in range(6)]
    assert not torch.equal(masks[4], masks[5])


def test_rnns_are_taken_inside_our_compiled_calls_alone(device: str) -> None:
    lstm, x = nn.LSTM(8, 8, device=device), torch.randn(5, 2, 8, device=device)
    expected = lstm(x)[0]
    torch.compile(lstm, backend="eager")(x)
    assert not reasons("lstm.input")
    for model in (lstm, lambda x: lstm(x.view_as(x))):
        torch.testing.assert_close(torch.compile(model, backend="anyroc")(x)[0], expected)
    assert sum(row.calls for row in anyroc.torch.counts() if row.operator == "lstm.input") == 2


@pytest.mark.parametrize("kind", ["all", "causal", "half causal", "window", "given"])
def test_masks_that_a_flag_can_say_are_dropped(device: str, calls: Counter[str], kind: str) -> None:
    dtype, tolerance = (torch.float16, 5e-2) if "half" in kind else (torch.float32, 1e-4)
    kind = kind.removeprefix("half ")

    def attend(x: Tensor) -> Tensor:
        gaps = torch.arange(16, device=device)[:, None] - torch.arange(16, device=device)
        masks = {"all": gaps[:, :1] >= 0, "causal": gaps >= 0, "window": (gaps >= 0) & (gaps < 4)}
        mask = masks.get(kind, (gaps >= 0) | (x[0, 0] > 0))
        return F.scaled_dot_product_attention(x, x, x, mask.expand(2, 1, 16, 16))

    x = torch.randn(2, 2, 16, 16, device=device, dtype=dtype, requires_grad=True)
    ours, theirs = (torch.autograd.grad(side(x).square().sum(), x) for side in (compiled(attend), attend))
    torch.testing.assert_close(ours, theirs, atol=tolerance, rtol=tolerance)
    assert len(ran()) == 2 and calls["masks"] == (0 if kind in ("all", "causal") else 2), calls
