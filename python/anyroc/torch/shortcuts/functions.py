"""The functions that have shortcuts. Each planner has PyTorch's parameters, after the result and the gradients."""

import functools
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from anyroc import calls
from anyroc.calls import View
from anyroc.torch.operators import attention, batch_norm, convolution, norm
from anyroc.torch.plan import Argument, Launch, Step
from anyroc.torch.tensors import Unsupported, for_each_dim, optional_view, require, view


def conversion(source: Tensor, target: Tensor) -> Launch:
    return Launch(calls.convert(view(source), view(target)), source, target)


class Gradients:
    """The examples for a backward pass, whose planner puts its steps in `steps`."""

    def __init__(self, y: Tensor, dy: Tensor, wanted: dict[int, Tensor]) -> None:
        """`wanted` has the gradient for each operand's `id`, in the type from before autocast."""
        self.of_pytorch, self.dy, self.unclaimed = y.grad_fn, dy, wanted
        self.steps: list[Step] = []
        self.conversions: list[Step] = []

    def of(self, operand: Tensor | None, may_widen: bool = False) -> Any:
        """It has the operand's type, unless the kernel can write f32 instead. `None` if it is not wanted."""
        final = self.unclaimed.pop(id(operand), None)
        if operand is None or final is None or final.dtype in (operand.dtype, may_widen and torch.float32):
            return final
        self.conversions.append(conversion(own := torch.empty_like(final, dtype=operand.dtype), final))
        return own

    def of_all(self, *operands: Tensor | None) -> list[Any]:
        return list(map(self.of, operands))


Back = Gradients | None
Steps = Sequence[Step]


def _convolve(y: Tensor, back: Back, x: Tensor, w: Tensor, bias: Tensor | None, *settings: Any) -> Steps:
    require(x.dim() == w.dim(), "there is no batch dimension")
    if back:
        results = back.of(x), back.of(w), back.of(bias, may_widen=True)
        mask = [one is not None for one in results]
        back.steps += convolution.backward(results, back.dy, x, w, None, *settings, mask).steps
    return convolution.forward(y, x, w, bias, *settings).steps


def _convolution(
    y: Tensor,
    back: Back,
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Any = 1,
    padding: Any = 0,
    dilation: Any = 1,
    groups: int = 1,
) -> Steps:
    if isinstance(padding, str):
        taps = zip(weight.shape[2:], for_each_dim(dilation, weight.dim() - 2))
        totals = [gap * (count - 1) * (padding == "same") for count, gap in taps]
        require(not any(total % 2 for total in totals), "the padding is uneven")
        padding = [total // 2 for total in totals]
    return _convolve(y, back, input, weight, bias, stride, padding, dilation, False, 0, groups)


def _transposed_convolution(
    y: Tensor,
    back: Back,
    input: Tensor,
    weight: Tensor,
    bias: Tensor | None = None,
    stride: Any = 1,
    padding: Any = 0,
    output_padding: Any = 0,
    groups: int = 1,
    dilation: Any = 1,
) -> Steps:
    return _convolve(y, back, input, weight, bias, stride, padding, dilation, True, output_padding, groups)


def _rows(tensor: Tensor, is_transposed: bool = False) -> View:
    """As a matrix, with all dimensions but the last as one."""
    try:
        rows = view(tensor.view(-1, tensor.shape[-1]))
    except RuntimeError:
        raise Unsupported("the rows are not evenly spaced") from None
    return rows.permute((1, 0)) if is_transposed else rows


def _product(*factors: tuple[Tensor, bool], bias: Tensor | None = None) -> Launch:
    """Of the first two, into the third. Each comes with whether it is transposed."""
    a, b, d = (_rows(*factor) for factor in factors)
    call = calls.matmul(a, b, None, optional_view(bias), d, (1, 0))
    return Launch(call, factors[0][0], factors[1][0], None, bias, factors[2][0])


def _affine(y: Tensor, back: Back, x: Tensor, w: Tensor, is_transposed: bool, bias: Tensor | None) -> Steps:
    require(w.dim() == 2 and (bias is None or bias.shape == y.shape[-1:]), "the weight or the bias is broadcast")
    if back:
        if (dx := back.of(x, may_widen=True)) is not None:
            back.steps.append(_product((back.dy, False), (w, not is_transposed), (dx, False)))
        if (dw := back.of(w, may_widen=True)) is not None:
            back.steps.append(_product((x, True), (back.dy, False), (dw, is_transposed)))
        if (db := back.of(bias, may_widen=True)) is not None:
            back.steps.append(Launch(calls.bias_gradient(_rows(back.dy), view(db)), back.dy, db))
    return [_product((x, False), (w, is_transposed), (y, False), bias=bias)]


def _linear(y: Tensor, back: Back, input: Tensor, weight: Tensor, bias: Tensor | None = None) -> Steps:
    return _affine(y, back, input, weight, True, bias)


def _addmm(y: Tensor, back: Back, input: Tensor, mat1: Tensor, mat2: Tensor) -> Steps:
    return _affine(y, back, mat1, mat2, False, input)


def _statistic(x: Tensor, *shape: int) -> Tensor:
    return x.new_empty(shape, dtype=torch.promote_types(x.dtype, torch.float32))


def _batch_norm(
    y: Tensor,
    back: Back,
    input: Tensor,
    weight: Tensor | None,
    bias: Tensor | None,
    running_mean: Tensor | None,
    running_var: Tensor | None,
    training: bool,
    momentum: float,
    eps: float,
    cudnn_enabled: bool,
) -> Steps:
    mean, rstd = (_statistic(input, input.shape[1] * training) for _ in range(2))
    if back:
        require(training, "the statistics are frozen")
        results = back.of_all(input, weight, bias)
        back.steps += batch_norm.backward(results, input, weight, None, mean, rstd, back.dy, "none").steps
    settings = running_mean, running_var, training, momentum, float(eps)
    steps = batch_norm.forward((y, mean, rstd), input, weight, bias, *settings).steps
    for step in steps:
        step.operands = tuple(float(momentum) if isinstance(one, Argument) else one for one in step.operands)
    return steps


def _norm(y: Tensor, back: Back, kind: int, split: int, eps: float, x: Tensor, *parameters: Tensor | None) -> Steps:
    mean = rstd = None
    if back:
        rows = (x.shape[0], split) if kind == norm.GROUP else x.shape[:split]
        mean, rstd = None if kind == norm.RMS else _statistic(x, *rows), _statistic(x, *rows)
        inputs = back.dy, x, parameters[0], mean, rstd
        back.steps += norm.backward(kind, split, inputs, back.of_all(x, *parameters)).steps
    return [norm.forward(kind, split, eps, x, *parameters, y, mean, rstd)]


def _layer_norm(
    y: Tensor,
    back: Back,
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
    cudnn_enable: bool = True,
) -> Steps:
    return _norm(y, back, norm.LAYER, input.dim() - len(normalized_shape), eps, input, weight, bias)


def _rms_norm(
    y: Tensor,
    back: Back,
    input: Tensor,
    normalized_shape: Sequence[int],
    weight: Tensor | None = None,
    eps: float | None = None,
) -> Steps:
    eps = torch.finfo(_statistic(input, 0).dtype).eps if eps is None else eps
    return _norm(y, back, norm.RMS, input.dim() - len(normalized_shape), eps, input, weight, None)


def _group_norm(
    y: Tensor,
    back: Back,
    input: Tensor,
    num_groups: int,
    weight: Tensor | None = None,
    bias: Tensor | None = None,
    eps: float = 1e-5,
    cudnn_enabled: bool = True,
) -> Steps:
    return _norm(y, back, norm.GROUP, num_groups, eps, input, weight, bias)


def _attention(
    y: Tensor,
    back: Back,
    query: Tensor,
    key: Tensor,
    value: Tensor,
    attn_mask: Tensor | None = None,
    dropout_p: float = 0,
    is_causal: bool = False,
    *,
    scale: float | None = None,
    enable_gqa: bool = False,
) -> Steps:
    shared = 1 if enable_gqa else 2
    is_whole = query.dim() == key.dim() == value.dim() == 4 and key.shape[:3] == value.shape[:3]
    require(is_whole and query.shape[:shared] == key.shape[:shared], "an operand is broadcast")
    given = {"query": query, "key": key, "value": value, "attn_mask": attn_mask, "is_causal": is_causal, "scale": scale}
    log_sums = back and _statistic(query, *query.shape[:3])
    if back:
        # A caller who has PyTorch take attention apart wants its second derivative.
        require("Attention" in type(back.of_pytorch).__name__, "PyTorch's kernel is not a fused one")
        saved = {"out": y, "logsumexp": log_sums, "grad_out": back.dy}
        back.steps += attention.backward(back.of_all(query, key, value), given | saved).steps
    return attention.forward((y, log_sums), given).steps


@dataclass(frozen=True, eq=False)
class Function:
    built_in: Any
    # Gives the forward pass's steps. A step reads only the address of a tensor that it names.
    plan: Callable[..., Steps]
    # "conv" or "matmul": whose `fp32_precision` PyTorch's kernel follows.
    family: str | None = None
    # Whether autocast gives all its tensors the result's type. A norm's parameters may keep theirs.
    casts_all: bool = True
    # Other states of PyTorch that decide which kernel it runs.
    switches: tuple[Callable[[], object], ...] = ()


_C = torch._C
_norm_function = functools.partial(Function, casts_all=False)
_CONVOLUTION_SWITCHES = _C._get_cudnn_enabled, _C._get_mkldnn_enabled
_ATTENTION_SWITCHES = tuple(
    getattr(_C, f"_get_{kind}_sdp_enabled") for kind in ("flash", "mem_efficient", "cudnn", "math")
)

FUNCTIONS = [
    *(
        Function(getattr(torch, f"{name}{rank}d"), plan, "conv", switches=_CONVOLUTION_SWITCHES)
        for rank in (2, 1, 3)
        for name, plan in (("conv", _convolution), ("conv_transpose", _transposed_convolution))
    ),
    Function(_C._nn.linear, _linear, "matmul"),
    Function(torch.addmm, _addmm, "matmul"),
    _norm_function(torch.batch_norm, _batch_norm),
    _norm_function(torch.layer_norm, _layer_norm),
    _norm_function(torch.rms_norm, _rms_norm),
    _norm_function(torch.group_norm, _group_norm),
    Function(_C._nn.scaled_dot_product_attention, _attention, switches=_ATTENTION_SWITCHES),
]
