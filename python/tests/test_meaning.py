"""Where PyTorch's meaning differs from MIOpen's, and the cases that its own samples lack."""

import math
from typing import Any

import pytest
import torch
import torch.nn.functional as F
from support import compare, ran, reasons, with_gradients
from torch import Tensor, nn
from torch.nn.attention import SDPBackend, sdpa_kernel

import anyroc.torch


def random(device: str, *shape: int, dtype: torch.dtype = torch.float32) -> Tensor:
    return torch.randn(shape, device=device, dtype=dtype, requires_grad=True)


def channels_last(x: Tensor) -> Tensor:
    return x.detach().contiguous(memory_format=torch.channels_last).requires_grad_()


def test_max_pooling_propagates_nan(device: str) -> None:
    x = random(device, 2, 20, 13, 35).detach()
    x[torch.rand_like(x) < 0.1] = math.nan
    # In a window of nothing else, the index from PyTorch's channels-last GPU kernel lies outside the window.
    x[0, 0, 4:9, 4:9] = -math.inf if device == "cpu" else -1e30
    for image in (x.requires_grad_(), channels_last(x)):
        for settings in ((3, 2, 1), (2, 2, 0), (5, 3, 2)):
            compare(lambda x, s=settings: F.max_pool2d(x, *s, ceil_mode=True, return_indices=True), image)
    assert reasons("max_pool2d_with_indices") == reasons("max_pool2d_with_indices_backward") == {None}


def test_special_values(device: str) -> None:
    x = random(device, 6, 40).detach()
    x[0], x[1, 3], x[2, 5], x[3, ::2], x[4] = -math.inf, math.nan, math.inf, -math.inf, 1e4
    for function in (F.softmax, F.log_softmax):
        compare(lambda x, f=function: f(x, 1), x)
    compare(lambda x: F.layer_norm(x, [40]), x)
    compare(torch.mm, x, random(device, 40, 5))
    assert ran() == {"_softmax", "_log_softmax", "native_layer_norm", "layer_norm", "mm"}


def test_empty_batches(device: str) -> None:
    x = random(device, 0, 4, 8, 8)
    compare(F.conv2d, x, random(device, 3, 4, 3, 3), random(device, 3))
    compare(lambda x: F.max_pool2d(x, 2), x)
    compare(torch.mm, random(device, 3, 0), random(device, 0, 2))
    assert reasons("convolution") == {"a tensor is empty"}


def test_channels_last_results(device: str) -> None:
    x, ones = channels_last(random(device, 3, 8, 10, 10)), random(device, 8)
    compare(lambda *args: F.conv2d(*args, padding=1), x, random(device, 6, 8, 3, 3), random(device, 6))
    compare(lambda *args: F.conv_transpose2d(*args, stride=2, groups=2), x, random(device, 8, 3, 3, 3))
    compare(lambda x, w: F.batch_norm(x, None, None, w, w, True), x, ones)
    compare(lambda x, w: F.group_norm(x, 2, w, w), x, ones)
    compare(lambda x: F.avg_pool2d(x, 3, 2), x)
    assert {"convolution", "convolution_backward", "native_group_norm_backward", "avg_pool2d_backward"} <= ran()


def test_padded_average_pooling_with_channels_last(device: str) -> None:
    """The CPU is the judge, since PyTorch 2.11's GPU kernel for this gradient leaves the padding out."""
    x = channels_last(random(device, 3, 8, 10, 10))
    expected = with_gradients(lambda x: F.avg_pool2d(x.cpu(), 3, 2, 1).to(device), [x])
    with anyroc.torch.enabled(force=True):
        torch.testing.assert_close(with_gradients(lambda x: F.avg_pool2d(x, 3, 2, 1), [x]), expected)
    assert "avg_pool2d_backward" in ran()


def test_a_cumulative_average_has_one_signature(device: str) -> None:
    def steps(x: Tensor) -> list[Tensor]:
        norm = nn.BatchNorm1d(4, momentum=None, device=device, dtype=x.dtype)
        return [*(norm(x * scale) for scale in (1, 2, 3)), *norm.buffers()]

    compare(steps, random(device, 5, 4, 3))


def test_lazy_views_are_resolved(device: str) -> None:
    x = random(device, 4, 5, dtype=torch.complex64).detach()
    views = [x.T, x.conj().T, x.real.T, torch._neg_view(x.real).T, torch._efficientzerotensor((5, 4), device=device).T]
    expected = [view.contiguous() for view in views]
    with anyroc.torch.enabled(force=True):
        for view, same in [*zip(views, expected)] * 2:
            assert torch.equal(view.contiguous(), same)
    assert reasons("clone") >= {None, "the tensor is a lazy view"}


@pytest.mark.parametrize("use_gelu", [False, True])
def test_the_transformer_fast_paths_product(device: str, use_gelu: bool) -> None:
    args = [random(device, *shape).detach() for shape in ([24], [20, 16], [16, 24])]
    compare(lambda *args: torch._addmm_activation(*args, use_gelu=use_gelu), *args)
    assert ran() == {"_addmm_activation"}


ATTENTION_BACKENDS = {
    "cpu": [(SDPBackend.FLASH_ATTENTION, torch.float32), (SDPBackend.FLASH_ATTENTION, torch.bfloat16)],
    "cuda": [
        (SDPBackend.EFFICIENT_ATTENTION, torch.float32),
        (SDPBackend.FLASH_ATTENTION, torch.bfloat16),
        (SDPBackend.CUDNN_ATTENTION, torch.bfloat16),
    ],
}


def test_every_attention_kernel(device: str) -> None:
    for backend, dtype in ATTENTION_BACKENDS[device]:
        inputs = [random(device, 2, 72, 4, 64, dtype=dtype).transpose(1, 2) for _ in range(3)]
        mask = torch.rand(2, 1, 72, 72, device=device) < 0.7
        mask[0, 0, 5] = backend == SDPBackend.CUDNN_ATTENTION
        cases: list[dict[str, Any]] = [{}, {"is_causal": True, "scale": 0.2}]
        for options in cases + [{"attn_mask": mask}] * (device == "cpu" or backend != SDPBackend.FLASH_ATTENTION):

            def attend(*inputs: Tensor, backend: Any = backend, options: Any = options) -> Tensor:
                with sdpa_kernel(SDPBackend.MATH if inputs[0].dtype == torch.float64 else backend):
                    return F.scaled_dot_product_attention(*inputs, **options).contiguous()

            compare(attend, *inputs, label=(backend, list(options)))
    assert {row.reason for row in anyroc.torch.counts() if "attention" in row.operator} == {None}


def test_attention_passes_may_be_mixed(device: str) -> None:
    inputs, mask = [random(device, 2, 3, 40, 32) for _ in range(3)], torch.rand(40, 40, device=device) < 0.7
    mask[7] = False
    expected = torch.autograd.grad(F.scaled_dot_product_attention(*inputs, mask).square().sum(), inputs)
    with anyroc.torch.enabled(force=True):
        ours = F.scaled_dot_product_attention(*inputs, mask).square().sum()
    theirs = F.scaled_dot_product_attention(*inputs, mask).square().sum()
    torch.testing.assert_close(torch.autograd.grad(ours, inputs), expected)
    with anyroc.torch.enabled(force=True):
        torch.testing.assert_close(torch.autograd.grad(theirs, inputs), expected)
    assert len([name for name in ran() if "attention" in name]) == 2


@pytest.mark.parametrize("kind", [nn.LSTM, nn.GRU])
def test_packed_sequences(device: str, kind: Any) -> None:
    module = kind(5, 6, 2, bidirectional=True, device=device)

    def run(state: dict[str, Tensor], x: Tensor) -> Any:
        packed = nn.utils.rnn.pack_padded_sequence(x, [3, 7, 1, 7], enforce_sorted=False)
        y, last = torch.func.functional_call(module, state, (packed,))
        return y.data, last

    compare(run, dict(module.named_parameters()), random(device, 7, 4, 5))
    assert reasons(f"{kind.__name__.lower()}.data") == {None}


@pytest.mark.parametrize("zero_infinity", [False, True])
def test_ctc_takes_its_inputs_as_they_are(device: str, zero_infinity: bool) -> None:
    targets = torch.tensor([[1, 2, 2], [3, 1, 0], [1, 0, 0]], device=device)

    def loss(x: Tensor, steps: list[int], labels: list[int]) -> Tensor:
        return F.ctc_loss(x, targets, steps, labels, reduction="none", zero_infinity=zero_infinity)

    compare(loss, random(device, 9, 3, 4), [9, 5, 2], [3, 2, 0])
    assert reasons("ctc_loss.IntList") == {None}
    # The first sample's labels do not fit its steps.
    compare(loss, random(device, 9, 3, 4), [3, 5, 2], [3, 2, 1])
    with anyroc.torch.enabled(force=True), pytest.raises(RuntimeError, match="input_lengths"):
        loss(random(device, 9, 3, 4), [10, 5, 2], [3, 2, 0])


def test_dropout_follows_the_seed(device: str) -> None:
    """Whether or not a signature is new."""
    lstm, x = nn.LSTM(4, 4, 2, dropout=0.5, device=device), random(device, 1, 2, 8, 16)

    def draw(seed: int) -> list[Tensor]:
        torch.manual_seed(seed)
        return [F.scaled_dot_product_attention(x, x, x, dropout_p=0.5), lstm(x.view(8, 8, 4))[0], torch.rand_like(x)]

    with anyroc.torch.enabled(force=True):
        expected = draw(3)
    with anyroc.torch.enabled():
        for seed in (3, 4, 3):
            assert [torch.equal(*pair) for pair in zip(draw(seed), expected)] == [seed == 3] * 3
    assert reasons("scaled_dot_product_attention") == reasons("lstm.input") == {None}


@pytest.mark.parametrize(("kind", "is_packed"), [(nn.LSTM, False), (nn.GRU, True), (nn.RNN, False)])
def test_dropout_between_layers(device: str, kind: Any, is_packed: bool) -> None:
    """cuDNN has masks of its own, so the peer is PyTorch without it."""
    module = kind(5, 6, 3, dropout=0.4, bidirectional=True, batch_first=True, device=device)

    def run(state: dict[str, Tensor], x: Tensor) -> Any:
        given = nn.utils.rnn.pack_padded_sequence(x, [7, 5, 2], batch_first=True) if is_packed else x
        with torch.backends.cudnn.flags(enabled=False):
            y, last = torch.func.functional_call(module, state, (given,))
        return y.data if is_packed else y, last

    compare(run, dict(module.named_parameters()), random(device, 3, 7, 5), is_random=True)
    assert any(name.endswith((".input", ".data")) for name in ran())


def test_attentions_dropout(device: str) -> None:
    q, k, mask = random(device, 2, 4, 50, 16), random(device, 2, 2, 64, 16), random(device, 50, 64)
    # These values make the output the weights.
    v, dy = torch.eye(64, device=device).repeat(2, 2, 1, 1).requires_grad_(), random(device, 2, 4, 50, 64)
    with anyroc.torch.enabled(force=True):
        ours = F.scaled_dot_product_attention(q, k, v, mask, 0.25, enable_gqa=True)
        gradients = [torch.autograd.grad(ours, (q, k, v, mask), dy, True, again) for again in (False, True)]
    weights = (q @ k.repeat_interleave(2, 1).mT / 4 + mask).softmax(3) * (ours > 0) / 0.75
    expected = weights @ v.repeat_interleave(2, 1)
    torch.testing.assert_close(ours, expected)
    torch.testing.assert_close(gradients, [torch.autograd.grad(expected, (q, k, v, mask), dy)] * 2)
    assert abs((ours > 0).float().mean() - 0.75) < 0.015 and reasons("scaled_dot_product_attention") == {None}
