"""Convolution of every kind, and its gradients."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor

from anyroc import calls
from anyroc.calls import Geometry
from anyroc.torch.operator import Operator, is_deterministic
from anyroc.torch.operators import frozen
from anyroc.torch.plan import Launch, Recipe
from anyroc.torch.tensors import for_each_dim, optional_view, view, wanted


def geometry_of(w: Tensor, settings: Sequence[Any]) -> Geometry:
    """`settings` are the operator's arguments from the stride to the groups."""
    stride, padding, dilation, is_transposed, output_padding, groups = settings
    stride, padding, dilation, output_padding = (
        for_each_dim(values, w.dim() - 2) for values in (stride, padding, dilation, output_padding)
    )
    return Geometry(stride, padding, dilation, groups, output_padding if is_transposed else None, is_deterministic())


def fused(
    y: Tensor, x: Tensor, w: Tensor, bias: Tensor | None, residual: Tensor | None, activation: str, *settings: Any
) -> Recipe:
    """`activation(convolution + bias + residual)`. The compile back end's last setting says whether `w` is frozen."""
    steps = [frozen.prepare(w, view(w))] if any(settings[7:]) else []
    inputs = view(x), None if steps else view(w), optional_view(bias), optional_view(residual)
    call = calls.convolution(geometry_of(w, settings[:6]), *inputs, view(y), activation)
    return Recipe(y, *steps, Launch(call, x, steps[0].result if steps else w, bias, residual, y))


def forward(y: Tensor, x: Tensor, w: Tensor, bias: Tensor | None, *settings: Any) -> Recipe:
    return fused(y, x, w, bias, None, "none", *settings)


def backward(results: Sequence[Tensor], dy: Tensor, x: Tensor, w: Tensor, _: object, *rest: Any) -> Recipe:
    geometry, (dx, dw, db) = geometry_of(w, rest[:6]), wanted(results, rest[6])
    steps = [
        Launch(calls.convolution_gradient(by, geometry, view(dy), view(other), view(output)), dy, other, output)
        for by, other, output in (("Data", w, dx), ("Weights", x, dw))
        if output is not None
    ]
    if db is not None:
        steps.append(Launch(calls.bias_gradient(view(dy), view(db)), dy, db))
    return Recipe((dx, dw, db), *steps)


OPERATORS = [
    Operator("convolution", forward, family="conv"),
    Operator("convolution_backward", backward, family="conv"),
]
