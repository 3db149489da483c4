"""Layer, group and RMS norm."""

import ctypes as C
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from anyroc.calls import bind, operands
from anyroc.torch.operator import Operator
from anyroc.torch.operators import composite
from anyroc.torch.plan import Launch, Plan, Recipe, planned
from anyroc.torch.tensors import like, optional_view, require, view, wanted

# `anyroc_norm_t`.
LAYER, RMS, GROUP = range(3)
# `MIOPEN_WEIGHT_BIAS_FUSED_ADD`.
WEIGHTED_SUM = 3


def forward(kind: int, split: int, epsilon: float, *tensors: Tensor | None) -> Launch:
    """The tensors are x, the weight, the bias, y, the mean and rstd."""
    return Launch(bind("norm_forward", kind, split, float(epsilon), *operands(*map(optional_view, tensors))), *tensors)


def backward(kind: int, split: int, inputs: Sequence[Tensor | None], results: Sequence[Any]) -> Recipe:
    """The inputs are dy, x, the weight, the mean and rstd, and the results dx, dw and perhaps db."""
    require(results[0] is not None, "only the parameters need gradients")
    tensors = *inputs, *(*results, None)[:3]
    return Recipe(
        results, Launch(bind("norm_backward", kind, split, *operands(*map(optional_view, tensors))), *tensors)
    )


def layer(
    results: Sequence[Tensor], x: Tensor, shape: list[int], w: Tensor | None, b: Tensor | None, epsilon: float
) -> Recipe:
    return Recipe(results, forward(LAYER, x.dim() - len(shape), epsilon, x, w, b, *results))


def add_layer(y: Tensor, x: Tensor, residual: Tensor, w: Tensor, b: Tensor, epsilon: float) -> Recipe:
    """The layer norm of `x + residual`."""
    inputs, outputs = operands(*map(view, (x, residual, w, b))), operands(view(y), None, None)
    call = bind("miopenAddLayerNormForward", WEIGHTED_SUM, *inputs, C.c_float(epsilon), x.dim() - w.dim(), *outputs)
    return Recipe(y, Launch(call, x, residual, w, b, y, None, None))


def layer_backward(results: Sequence[Tensor], dy: Tensor, x: Tensor, shape: list[int], *rest: Any) -> Recipe:
    mean, rstd, w, _, mask = rest
    return backward(LAYER, x.dim() - len(shape), (dy, x, w, mean, rstd), wanted(results, mask))


def group(results: Sequence[Tensor], x: Tensor, w: Tensor | None, b: Tensor | None, *rest: Any) -> Recipe:
    batch, channels, _, groups, epsilon = rest
    require(x.shape[:2] == (batch, channels), "the sizes are not those of the input")
    return Recipe(results, forward(GROUP, groups, epsilon, x, w, b, *results))


def group_backward(results: Sequence[Tensor], dy: Tensor, x: Tensor, mean: Tensor, rstd: Tensor, *rest: Any) -> Recipe:
    w, batch, channels, _, groups, mask = rest
    require(x.shape[:2] == (batch, channels), "the sizes are not those of the input")
    return backward(GROUP, groups, (dy, x, w, mean, rstd), wanted(results, mask))


def rms(results: Sequence[Tensor], x: Tensor, shape: list[int], w: Tensor | None, epsilon: float | None) -> Recipe:
    y, rstd = results
    epsilon = torch.finfo(rstd.dtype).eps if epsilon is None else epsilon
    return Recipe(results, forward(RMS, x.dim() - len(shape), epsilon, x, w, None, y, None, rstd))


def rms_backward(results: Sequence[Any], dy: Tensor, x: Tensor, shape: list[int], rstd: Tensor, *rest: Any) -> Recipe:
    w, mask = rest
    return backward(RMS, x.dim() - len(shape), (dy, x, w, None, rstd), wanted(results, mask))


def whole_rms(y: Tensor, x: Tensor, shape: list[int], w: Tensor | None = None, epsilon: float | None = None) -> Plan:
    """On the CPU, PyTorch has no kernel to take the place of."""
    view(x)
    rstd = x.new_empty(x.shape[: x.dim() - len(shape)], dtype=torch.promote_types(x.dtype, torch.float32))
    run_forward, bound = planned(rms, (y, rstd), x, shape, w, epsilon)
    dw = None if w is None else w.new_empty(w.shape)
    run_backward = planned(rms_backward, (y, dw), y, x, shape, rstd, w, (True, w is not None)).run
    make_dy = like(y)

    def forward(_: bool, x: Tensor, w: Tensor | None) -> composite.Forward:
        y, rstd = run_forward(x, shape, w, epsilon)
        return (y,), (rstd,)

    def backward(inputs: Sequence[Any], saved: Sequence[Tensor], gradients: Sequence[Tensor]) -> Any:
        (x, w), dy = inputs, make_dy()
        dy = gradients[0] if gradients[0].stride() == dy.stride() else dy.copy_(gradients[0])
        return run_backward(dy, x, shape, saved[0], w, None)

    whole = composite.decomposition("rms_norm")
    passes = composite.Passes(forward, backward, lambda x, w: (whole(x, shape, w, epsilon),))
    return Plan(lambda x, _, w=None, *__: passes.apply(x, w)[0], bound)


OPERATORS = [
    Operator("native_layer_norm", layer),
    Operator("native_layer_norm_backward", layer_backward),
    Operator("native_group_norm", group),
    Operator("native_group_norm_backward", group_backward),
    Operator("_fused_rms_norm", rms),
    Operator("_fused_rms_norm_backward", rms_backward),
    Operator(
        "rms_norm",
        whole_rms,
        describe=composite.describe,
        obstacle=composite.obstacle,
        trains=lambda _: True,
        is_cpu_only=True,
    ),
]
