"""The shortcuts in front of PyTorch's Python functions: what they take, and all that must not notice them."""

import contextlib
import sys
from collections.abc import Callable
from typing import Any

import pytest
import torch
import torch.nn.functional as F
from support import compare, ran, with_gradients
from torch import Tensor, nn
from torch.autograd import forward_ad
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.overrides import TorchFunctionMode
from torch.utils.flop_counter import FlopCounterMode

import anyroc.torch
from anyroc.torch import timing


def random(device: str, *shape: int) -> Tensor:
    return torch.randn(shape, device=device, requires_grad=True)


def taken(name: str = "linear") -> int:
    return sum(row.calls for row in anyroc.torch.counts(reset=True) if row.operator == name)


class Block(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.features = nn.Sequential(
            nn.Conv2d(3, 16, 3, padding="same"), nn.BatchNorm2d(16), nn.ConvTranspose2d(16, 16, 2)
        )
        self.norm, self.qkv = nn.LayerNorm(16), nn.Linear(16, 96)
        self.w, self.b = nn.Parameter(torch.randn(32, 8)), nn.Parameter(torch.randn(8))

    def forward(self, x: Tensor) -> Tensor:
        x = self.norm(self.features(x).flatten(2).mT)
        y = F.scaled_dot_product_attention(
            *self.qkv(x).view(len(x), -1, 3, 2, 16).permute(2, 0, 3, 1, 4), is_causal=True
        )
        return torch.addmm(self.b, y.transpose(1, 2).reshape(-1, 32), self.w)


@pytest.mark.parametrize("layout", [torch.contiguous_format, torch.channels_last])
@pytest.mark.parametrize("casts", [False, True])
@pytest.mark.parametrize("trains", [False, True])
def test_a_model(device: str, layout: torch.memory_format, casts: bool, trains: bool) -> None:
    block = Block().to(device, memory_format=layout).train(trains)
    # Before a batch norm, its gradient is rounding alone.
    block.features[0].bias.requires_grad_(False)
    x = torch.randn(4, 3, 7, 7, device=device).contiguous(memory_format=layout)

    def run(state: dict[str, Tensor], x: Tensor) -> Tensor:
        with torch.set_grad_enabled(trains), torch.autocast(device, torch.bfloat16, casts):
            return torch.func.functional_call(block, state, (x,))

    expected = [
        with_gradients(run, (dict(block.named_parameters()) | dict(block.named_buffers()), x), dtype)
        for dtype in (None, torch.float64)
    ]
    with anyroc.torch.enabled(force=True):
        for _ in range(2):
            ours = with_gradients(run, (dict(block.named_parameters()) | dict(block.named_buffers()), x))
    for own, peer, exact in zip(ours, *expected, strict=True):
        assert (own.dtype, own.stride()) == (peer.dtype, peer.stride())
        error, peer_error = ((one.double() - exact).norm() for one in (own, peer))
        assert error <= 2 * peer_error + 1e-5 * exact.double().norm()
    names = {
        "conv2d",
        "conv_transpose2d",
        "batch_norm",
        "layer_norm",
        "linear",
        "addmm",
        "scaled_dot_product_attention",
    }
    assert names | {f"{name} backward" for name in names if trains} <= ran()


def test_functions_keep_their_identity_and_a_known_call_runs_no_python() -> None:
    x, w, known = torch.randn(3, 6), torch.randn(2, 6), {F.linear: "linear"}
    frames: list[str] = []
    with anyroc.torch.enabled(force=True):
        F.linear(x, w), F.linear(x, weight=w), F.linear(x, w), F.linear(x, weight=w)
        sys.setprofile(lambda frame, event, _: frames.append(frame.f_code.co_name) if event == "call" else None)
        results = F.linear(x, w), F.linear(x, weight=w)
        sys.setprofile(None)
        assert not frames and taken() == 4 and known[F.linear] == "linear"
        assert "aten::linear" in str(torch.jit.script(nn.Linear(6, 2)).graph)
        assert [node.target for node in torch.fx.symbolic_trace(lambda x, w: F.linear(x, w)).graph.nodes][2] is F.linear
        for _ in range(3):
            with pytest.raises(RuntimeError, match="cannot be multiplied"):
                F.linear(x, w.T)
    torch.testing.assert_close(results, (x @ w.T,) * 2)
    assert F.linear(x, w) is not None and not taken()


class Doubling(TorchFunctionMode):
    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        return function(*args, **(kwargs or {})) * (2 if function is F.linear else 1)


class Marked(Tensor):
    pass


def _flops(x: Tensor, w: Tensor) -> int:
    with FlopCounterMode(display=False) as counter:
        F.linear(x, w)
    return counter.get_total_flops()


def _tangent(x: Tensor, w: Tensor) -> Any:
    with forward_ad.dual_level():
        return forward_ad.unpack_dual(F.linear(forward_ad.make_dual(x, x), w)).tangent


def _profiled(x: Tensor, w: Tensor) -> bool:
    with torch.autograd.profiler.profile() as profile:
        F.linear(x, w)
    return any(event.name == "aten::linear" for event in profile.function_events)


def _inside(context: Callable[[], Any]) -> Callable[[Tensor, Tensor], Tensor]:
    def run(x: Tensor, w: Tensor) -> Tensor:
        with context():
            return F.linear(x, w)

    return run


OBSERVERS: dict[str, Callable[[Tensor, Tensor], Any]] = {
    "function mode": _inside(Doubling),
    "dispatch mode": _flops,
    "forward mode": _tangent,
    "profiler": _profiled,
    "subclass": lambda x, w: type(F.linear(x.as_subclass(Marked), w)) is Marked,
    "negative view": lambda x, w: F.linear(torch._neg_view(x), w),
    "vmap": lambda x, w: torch.vmap(F.linear, (0, None))(x.expand(2, -1, -1), w),
    "trace": lambda x, w: torch.jit.trace(F.linear, (x, w))(x + 1, w),
    "gradient": lambda x, w: F.linear(x, w.detach().requires_grad_()).requires_grad,
    "inference mode": lambda x, w: _inside(torch.inference_mode)(x, w).is_inference(),
    "bf16": _inside(lambda: torch.autocast("cpu", torch.bfloat16)),
    "f16 after bf16": lambda x, w: [
        _inside(lambda dtype=dtype: torch.autocast("cpu", dtype))(x, w).dtype == dtype  # type: ignore[misc]
        for dtype in (torch.bfloat16, torch.bfloat16, torch.float16)
    ],
}


@pytest.mark.parametrize("name", OBSERVERS)
def test_a_known_signature_in_another_state(name: str) -> None:
    x, w = torch.randn(5, 4), torch.randn(3, 4)
    expected = OBSERVERS[name](x, w)
    with anyroc.torch.enabled(force=True):
        F.linear(x, w), F.linear(x, w)
        assert taken()
        torch.testing.assert_close([OBSERVERS[name](x, w) for _ in range(3)], [expected] * 3)


def test_a_tensor_that_stands_for_a_number() -> None:
    x = torch.randn(4, 6)
    with anyroc.torch.enabled(force=True):
        results = [torch.layer_norm(x, [6], eps=torch.tensor(eps)) for eps in (1.0, 1.0, 5.0)]  # type: ignore[arg-type]
    torch.testing.assert_close(results[2], F.layer_norm(x, [6], eps=5))


def test_only_what_pytorch_saves_must_stay_as_it_is(device: str) -> None:
    def overwriting(x: Tensor, w: Tensor, casts: bool) -> Tensor:
        with torch.autocast(device, torch.bfloat16, casts):
            y = F.linear(own := x * 1, w)
        own.zero_()
        return y.relu_()

    x, w = random(device, 3, 5, 8), random(device, 8, 8)
    compare(overwriting, x, w.detach(), False)
    assert taken("linear backward") == 1
    with anyroc.torch.enabled(force=True):
        for _ in range(2):
            overwriting(x, w, True).sum().backward()
            with pytest.raises(RuntimeError, match="modified by an inplace operation"):
                overwriting(x, w, False).sum().backward()
        assert taken("linear backward") == 2


@pytest.mark.parametrize(
    ("casts", "kind"), [(False, Tensor.requires_grad_), (True, Tensor.requires_grad_), (True, nn.Parameter)]
)
def test_second_derivatives(device: str, casts: bool, kind: Any) -> None:
    def penalty(x: Tensor, w: Tensor, b: Tensor) -> list[Tensor]:
        with torch.autocast(device, torch.bfloat16, casts):
            y = F.linear(x * 2, w, b).square()
        slopes = torch.autograd.grad(y.sum(), (x, w), create_graph=True)
        return list(torch.autograd.grad(sum(one.square().sum() for one in slopes), (x, w, b)))

    args = random(device, 6, 7), kind(random(device, 4, 7)), kind(random(device, 4))
    expected = penalty(*args)
    with anyroc.torch.enabled(force=True):
        for _ in range(2):
            for own, peer in zip(penalty(*args), expected):
                assert (own - peer).norm() <= (2e-2 if casts else 1e-5) * peer.norm()
    assert "linear" in ran()


def test_attention_that_pytorch_takes_apart_keeps_its_second_derivative(device: str) -> None:
    def slope(q: Tensor, k: Tensor, v: Tensor) -> Any:
        with sdpa_kernel(SDPBackend.MATH):
            y = F.scaled_dot_product_attention(q, k, v)
        return torch.autograd.grad(y.square().sum(), q, create_graph=True)

    compare(slope, *(random(device, 1, 2, 9, 8) for _ in range(3)))


@pytest.fixture
def winning(monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setattr(timing, "compare", lambda _, ours, *__: (ours(), timing.Times(1, 2))[1])


@pytest.mark.usefixtures("winning")
def test_timing_moves_running_statistics_once_a_call() -> None:
    x, norms = random("cpu", 9, 3, 5), [nn.BatchNorm1d(3) for _ in range(2)]
    for norm in norms:
        with anyroc.torch.enabled() if norm is norms[1] else contextlib.nullcontext():
            for _ in range(3):
                norm(x).square().sum().backward()
    torch.testing.assert_close(*([*norm.buffers(), norm.weight.grad] for norm in norms))
    assert taken("batch_norm backward") == 2


@pytest.mark.usefixtures("winning")
def test_a_shortcut_gives_way_where_pytorchs_nodes_do_less() -> None:
    cell, x = nn.Linear(11, 11), random("cpu", 2, 11)
    with anyroc.torch.enabled():
        with torch.autocast("cpu", torch.bfloat16):
            for _ in range(20):
                cell(x)
        assert taken() == 5
        for _ in range(5):
            torch.autograd.grad(cell(y := random("cpu", 3, 11)).sum(), y)
        assert taken() == 1


@pytest.mark.usefixtures("winning")
def test_shapes_that_keep_changing_are_planned_only_if_they_recur() -> None:
    w = torch.randn(3, 13)
    with anyroc.torch.enabled():
        for rows in [*range(129, 256, 8)] * 3:
            F.linear(torch.randn(rows, 13), w)
        assert taken() == 2 * 8
        for _ in range(300):
            F.linear(torch.randn(249, 13), w)
        assert taken() > 0
