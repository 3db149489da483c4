"""Batch norm, under PyTorch's own name and those of cuDNN and MIOpen."""

import functools
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import torch
from torch import Tensor

from anyroc.calls import bind, describe, factor, operands
from anyroc.library import Late
from anyroc.torch.operator import Operator, Plan, signature_of
from anyroc.torch.tensors import address, like, require, view

SPATIAL = 1


def _describe_all(*parameters: Tensor) -> list[object]:
    require(all(one.dim() == 1 and one.is_contiguous() for one in parameters), "a parameter is not contiguous")
    return [describe(view(one)) for one in parameters]


def _default(value: float, model: Tensor) -> Callable[[Tensor | None], Tensor]:
    """Gives a parameter, or one like `model` in the place of an absent one."""
    make = functools.partial(torch.full, model.shape, value, dtype=model.dtype, device=model.device)
    return lambda given: make() if given is None else given


def forward(results: Sequence[Tensor], x: Tensor, w: Tensor | None, b: Tensor | None, *rest: Any) -> Plan:
    mean, variance, trains, _, epsilon = rest
    y, saved_mean, saved_rstd, *reserve = results
    require(epsilon > 0, "eps is not positive")
    require((mean is None) == (variance is None), "there is only one running statistic")
    require(not any(one.numel() for one in reserve), "cuDNN's backward pass needs its reserve")
    statistics = (saved_mean, saved_rstd) if trains else (mean, variance)
    weight_or_ones, bias_or_zeros = _default(1, statistics[0]), _default(0, statistics[0])
    data = SPATIAL, factor(1, view(y)), factor(0, view(y)), *operands(view(x), view(y))
    common = *data, *_describe_all(weight_or_ones(w), bias_or_zeros(b), *statistics), Late.POINTER, Late.POINTER
    makers = [like(result) for result in results]

    if trains:
        require(x.numel() > x.shape[1], "a channel has only one value")
        if mean is not None:
            _describe_all(mean, variance)
            require(mean.dtype == variance.dtype == saved_mean.dtype, "running and saved statistics differ in type")
        running = [Late.NULL if mean is None else Late.POINTER] * 2
        arguments = Late.DOUBLE, *running, epsilon, Late.POINTER, Late.POINTER
        call = bind("miopenBatchNormalizationForwardTraining_V2", *common, *arguments)
    else:
        call = bind("miopenBatchNormalizationForwardInference_V2", *common, Late.POINTER, Late.POINTER, epsilon)
    # PyTorch's own GPU kernel also saves the estimates. That takes four launches, so without autograd we leave them
    # empty, as its other kernels do.
    saves_estimates = not trains and saved_mean.numel() > 0
    quick_makers = [makers[0], *(like(one[:0]) for one in results[1:])] if saves_estimates else makers

    def run(
        handle: int, x: Tensor, w: Tensor | None, b: Tensor | None, mean: Any, variance: Any, *rest: Any
    ) -> tuple[Any, ...]:
        saves = saves_estimates and torch.is_grad_enabled()
        results, w, b = [make() for make in (makers if saves else quick_makers)], weight_or_ones(w), bias_or_zeros(b)
        pointers = handle, x.data_ptr(), results[0].data_ptr(), w.data_ptr(), b.data_ptr()
        if trains:
            call(*pointers, rest[1], address(mean), address(variance), results[1].data_ptr(), results[2].data_ptr())
        else:
            call(*pointers, mean.data_ptr(), variance.data_ptr())
        if saves:
            results[1].copy_(mean)
            torch.add(variance.to(results[2].dtype), epsilon, out=results[2]).rsqrt_()
        return tuple(results)

    return Plan(run, [call])


def _backward(results: Sequence[Any], dy: Tensor, x: Tensor, w: Tensor | None, mean: Any, rstd: Any) -> Plan:
    """Its `run` takes the same tensors."""
    dx, has_dw, has_db = results[0], results[1] is not None, results[2] is not None
    require(dx is not None, "only the parameters need gradients")
    require(mean is not None and rstd is not None, "no statistics were saved")
    weight_or_ones = _default(1, mean)
    gradient = next(one for one in (*results[1:], mean) if one is not None)
    require(not has_db or results[2].dtype == gradient.dtype, "the parameters differ in type")
    scales = [factor(value, view(dx)) for value in (1, 0, 1, 0)]
    parameters = _describe_all(weight_or_ones(w), gradient, mean, rstd)
    arguments = *operands(view(x), view(dy), view(dx)), *parameters, *[Late.POINTER] * 3, 0.0, *[Late.POINTER] * 2
    call = bind("miopenBatchNormalizationBackward_V2", SPATIAL, *scales, *arguments)
    make_dx, make_gradient = like(dx), like(gradient)

    def run(
        handle: int, dy: Tensor, x: Tensor, w: Tensor | None, mean: Tensor, rstd: Tensor
    ) -> tuple[Tensor | None, ...]:
        dx, dw, db = make_dx(), make_gradient(), make_gradient()
        tensors = x, dy, dx, weight_or_ones(w), dw, db, mean, rstd
        call(handle, *[tensor.data_ptr() for tensor in tensors])
        return dx, dw if has_dw else None, db if has_db else None

    return Plan(run, [call])


def native_backward(results: Sequence[Any], dy: Tensor, x: Tensor, w: Tensor | None, *rest: Any) -> Plan:
    _, _, mean, rstd, trains, _, wanted = rest
    require(trains, "the statistics are frozen")
    run, bound = _backward([one if wants else None for one, wants in zip(results, wanted)], dy, x, w, mean, rstd)
    return Plan(lambda handle, dy, x, w, *rest: run(handle, dy, x, w, *rest[2:4]), bound)


def vendor_backward(results: Sequence[Any], x: Tensor, dy: Tensor, w: Tensor, *rest: Any) -> Plan:
    run, bound = _backward(results, dy, x, w, *rest[2:4])
    return Plan(lambda handle, x, dy, w, *rest: run(handle, dy, x, w, *rest[2:4]), bound)


def _without_momentum(args: Sequence[Any]) -> Hashable:
    """A cumulative average has another one in every step."""
    return signature_of((*args[:6], args[7]))


OPERATORS = [
    *(
        Operator(f"{who}_batch_norm", forward, _without_momentum, mutated=(3, 4))
        for who in ("native", "cudnn", "miopen")
    ),
    Operator("native_batch_norm_backward", native_backward),
    *(Operator(f"{who}_batch_norm_backward", vendor_backward) for who in ("cudnn", "miopen")),
]
