"""Batch norm, under PyTorch's own name and those of cuDNN and MIOpen."""

import functools
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from anyroc.calls import bind, describe, describe_activation, factor, operands
from anyroc.library import Late
from anyroc.torch.operator import Operator
from anyroc.torch.plan import Apply, Argument, Launch, Recipe, Step
from anyroc.torch.tensors import require, view, wanted

SPATIAL = 1
# The place of the momentum, of which a cumulative average has another in every step.
MOMENTUM = 6


def _describe_all(*parameters: Tensor) -> list[object]:
    require(all(one.dim() == 1 and one.is_contiguous() for one in parameters), "a parameter is not contiguous")
    return [describe(view(one)) for one in parameters]


def _or_constant(given: Tensor | None, value: float, model: Tensor, steps: list[Step]) -> Tensor:
    """A parameter, or one like `model` in the place of an absent one."""
    if given is None:
        make = functools.partial(torch.full, model.shape, value, dtype=model.dtype, device=model.device)
        steps.append(Apply(given := make(), make))
    return given


def _save_estimates(saved_mean: Tensor, saved_rstd: Tensor, mean: Tensor, variance: Tensor, epsilon: float) -> None:
    saved_mean.copy_(mean)
    torch.add(variance.to(saved_rstd.dtype), epsilon, out=saved_rstd).rsqrt_()


def forward(results: Sequence[Tensor], x: Tensor, w: Tensor | None, b: Tensor | None, *rest: Any) -> Recipe:
    """The compile back end gives an activation last, in training."""
    mean, variance, trains, _, epsilon, *extra = rest
    activation = extra[0] if extra else "none"
    y, saved_mean, saved_rstd, *reserve = results
    require(epsilon > 0, "eps is not positive")
    require((mean is None) == (variance is None), "there is only one running statistic")
    require(not any(one.numel() for one in reserve), "cuDNN's backward pass needs its reserve")
    statistics, steps = (saved_mean, saved_rstd) if trains else (mean, variance), list[Step]()
    w, b = _or_constant(w, 1, statistics[0], steps), _or_constant(b, 0, statistics[0], steps)
    data = SPATIAL, factor(1, view(y)), factor(0, view(y)), *operands(view(x), view(y))
    common = *data, *_describe_all(w, b, *statistics), Late.POINTER, Late.POINTER

    if trains:
        require(x.numel() > x.shape[1], "a channel has only one value")
        if mean is not None:
            _describe_all(mean, variance)
            require(mean.dtype == variance.dtype == saved_mean.dtype, "running and saved statistics differ in type")
        running = [Late.NULL if mean is None else Late.POINTER] * 2
        arguments = Late.DOUBLE, *running, epsilon, Late.POINTER, Late.POINTER
        call = bind("miopenBatchNormForwardTrainingActivation", *common, *arguments, describe_activation(activation))
        return Recipe(results, *steps, Launch(call, x, y, w, b, Argument(MOMENTUM), mean, variance, *statistics))

    call = bind("miopenBatchNormalizationForwardInference_V2", *common, Late.POINTER, Late.POINTER, epsilon)
    steps.append(Launch(call, x, y, w, b, mean, variance))
    # PyTorch's own GPU kernel also saves the estimates. That takes four launches, so without autograd we leave them
    # empty, as its other kernels do.
    if saved_mean.numel() and torch.is_grad_enabled():
        return Recipe(results, *steps, Apply(None, _save_estimates, saved_mean, saved_rstd, mean, variance, epsilon))
    return Recipe((y, *(one[:0] if one.numel() else one for one in results[1:])), *steps)


def backward(results: Sequence[Any], x: Tensor, w: Tensor | None, b: Tensor | None, *rest: Any) -> Recipe:
    """Only an activation's gradient needs the bias."""
    (mean, rstd, dy, activation), dx, steps = rest, results[0], list[Step]()
    require(dx is not None, "only the parameters need gradients")
    require(mean is not None and rstd is not None, "no statistics were saved")
    w, model = _or_constant(w, 1, mean, steps), next(one for one in (*results[1:], mean) if one is not None)
    dw, db = (torch.empty_like(model) if one is None else one for one in results[1:])
    require(dw.dtype == db.dtype, "the parameters differ in type")
    scales = [factor(value, view(dx)) for value in (1, 0, 1, 0)]
    parameters = _describe_all(w, dw, mean, rstd)
    arguments = (
        *operands(view(x), view(dy), view(dx)),
        *parameters,
        Late.POINTER,
        Late.NULL if b is None else Late.POINTER,
    )
    rest = Late.POINTER, Late.POINTER, 0.0, Late.POINTER, Late.POINTER, describe_activation(activation)
    call = bind("miopenBatchNormBackwardActivation", SPATIAL, *scales, *arguments, *rest)
    return Recipe(results, *steps, Launch(call, x, dy, dx, w, b, dw, db, mean, rstd))


def native_backward(results: Sequence[Any], dy: Tensor, x: Tensor, w: Tensor | None, *rest: Any) -> Recipe:
    _, _, mean, rstd, trains, _, mask = rest
    require(trains, "the statistics are frozen")
    return backward(wanted(results, mask), x, w, None, mean, rstd, dy, "none")


def vendor_backward(results: Sequence[Any], x: Tensor, dy: Tensor, w: Tensor, *rest: Any) -> Recipe:
    return backward(results, x, w, None, *rest[2:4], dy, "none")


OPERATORS = [
    *(
        Operator(f"{who}_batch_norm", forward, ignored=(MOMENTUM,), switches=(torch.is_grad_enabled,), mutated=(3, 4))
        for who in ("native", "cudnn", "miopen")
    ),
    Operator("native_batch_norm_backward", native_backward),
    *(Operator(f"{who}_batch_norm_backward", vendor_backward) for who in ("cudnn", "miopen")),
]
