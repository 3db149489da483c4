"""Layer, group and RMS norm."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from anyroc.calls import bind, operands
from anyroc.torch.operator import Operator, Plan
from anyroc.torch.operators import composite
from anyroc.torch.tensors import address, like, optional_view, require, view

# `anyroc_norm_t`.
LAYER, RMS, GROUP = range(3)


def _forward(
    kind: int, split: int, epsilon: float, inputs: Sequence[Tensor | None], results: Sequence[Tensor | None]
) -> Plan:
    """The inputs are x, the weight and the bias, and the results y, the mean and rstd."""
    call = bind("norm_forward", kind, split, float(epsilon), *operands(*map(optional_view, (*inputs, *results))))
    make_y, make_mean, make_rstd = map(like, results)

    def run(handle: int, x: Tensor, w: Tensor | None, b: Tensor | None, *_: Any) -> tuple[Any, ...]:
        y, mean, rstd = make_y(), make_mean(), make_rstd()
        call(handle, x.data_ptr(), address(w), address(b), y.data_ptr(), address(mean), rstd.data_ptr())
        return y, mean, rstd

    return Plan(run, [call])


def _backward(
    kind: int, split: int, inputs: Sequence[Tensor | None], results: Sequence[Any], mask: Sequence[bool]
) -> Plan:
    """The inputs are dy, x, the weight, the mean and rstd, and the results dx, dw and db."""
    require(mask[0], "only the parameters need gradients")
    results = [one if wanted else None for one, wanted in zip(results, mask)]
    call = bind("norm_backward", kind, split, *operands(*map(optional_view, (*inputs, *results))))
    make_dx, make_dw, make_db = map(like, results)

    def run(handle: int, *inputs: Tensor | None) -> tuple[Any, ...]:
        results = make_dx(), make_dw(), make_db()
        call(handle, *map(address, inputs + results))
        return results

    return Plan(run, [call])


def layer(
    results: Sequence[Tensor], x: Tensor, shape: list[int], w: Tensor | None, b: Tensor | None, epsilon: float
) -> Plan:
    run, bound = _forward(LAYER, x.dim() - len(shape), epsilon, (x, w, b), results)
    return Plan(lambda handle, x, _, w, b, __: run(handle, x, w, b), bound)


def layer_backward(results: Sequence[Tensor], dy: Tensor, x: Tensor, shape: list[int], *rest: Any) -> Plan:
    mean, rstd, w, _, mask = rest
    run, bound = _backward(LAYER, x.dim() - len(shape), (dy, x, w, mean, rstd), results, mask)
    return Plan(lambda handle, dy, x, _, mean, rstd, w, *__: run(handle, dy, x, w, mean, rstd), bound)


def group(results: Sequence[Tensor], x: Tensor, w: Tensor | None, b: Tensor | None, *rest: Any) -> Plan:
    batch, channels, _, groups, epsilon = rest
    require(x.shape[:2] == (batch, channels), "the sizes are not those of the input")
    return _forward(GROUP, groups, epsilon, (x, w, b), results)


def group_backward(results: Sequence[Tensor], dy: Tensor, x: Tensor, mean: Tensor, rstd: Tensor, *rest: Any) -> Plan:
    w, batch, channels, _, groups, mask = rest
    require(x.shape[:2] == (batch, channels), "the sizes are not those of the input")
    run, bound = _backward(GROUP, groups, (dy, x, w, mean, rstd), results, mask)
    return Plan(lambda handle, dy, x, mean, rstd, w, *_: run(handle, dy, x, w, mean, rstd), bound)


def rms(results: Sequence[Tensor], x: Tensor, shape: list[int], w: Tensor | None, epsilon: float | None) -> Plan:
    epsilon = torch.finfo(results[1].dtype).eps if epsilon is None else epsilon
    run, bound = _forward(RMS, x.dim() - len(shape), epsilon, (x, w, None), (results[0], None, results[1]))
    return Plan(lambda handle, x, _, w, __: run(handle, x, w, None)[::2], bound)


def rms_backward(results: Sequence[Any], dy: Tensor, x: Tensor, shape: list[int], rstd: Tensor, *rest: Any) -> Plan:
    w, mask = rest
    run, bound = _backward(RMS, x.dim() - len(shape), (dy, x, w, None, rstd), (*results, None), (*mask, False))
    return Plan(lambda handle, dy, x, _, rstd, w, __: run(handle, dy, x, w, None, rstd)[:2], bound)


def whole_rms(y: Tensor, x: Tensor, shape: list[int], w: Tensor | None = None, epsilon: float | None = None) -> Plan:
    """On the CPU, PyTorch has no kernel to take the place of."""
    view(x)
    rstd = x.new_empty(x.shape[: x.dim() - len(shape)], dtype=torch.promote_types(x.dtype, torch.float32))
    run_forward, bound = rms((y, rstd), x, shape, w, epsilon)
    dw = None if w is None else w.new_empty(w.shape)
    run_backward = rms_backward((y, dw), y, x, shape, rstd, w, (True, w is not None)).run
    make_dy = like(y)

    def forward(handle: int, _: bool, x: Tensor, w: Tensor | None) -> composite.Forward:
        y, rstd = run_forward(handle, x, shape, w, epsilon)
        return (y,), (rstd,)

    def backward(handle: int, inputs: Sequence[Any], saved: Sequence[Tensor], gradients: Sequence[Tensor]) -> Any:
        (x, w), dy = inputs, make_dy()
        dy = gradients[0] if gradients[0].stride() == dy.stride() else dy.copy_(gradients[0])
        return run_backward(handle, dy, x, shape, saved[0], w, None)

    whole = composite.decomposition("rms_norm")
    passes = composite.Passes(forward, backward, lambda x, w: (whole(x, shape, w, epsilon),))
    return Plan(lambda handle, x, _, w=None, *__: passes.apply(handle, x, w)[0], bound)


OPERATORS = [
    Operator("native_layer_norm", layer),
    Operator("native_layer_norm_backward", layer_backward),
    Operator("native_group_norm", group),
    Operator("native_group_norm_backward", group_backward),
    Operator("_fused_rms_norm", rms),
    Operator("_fused_rms_norm_backward", rms_backward),
    Operator("rms_norm", whole_rms, composite.signature, composite.obstacle, trains=lambda _: True, is_cpu_only=True),
]
