"""Convolution of every kind, and its gradients."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor

from anyroc import calls
from anyroc.calls import Geometry
from anyroc.torch.operator import Operator, Plan, is_deterministic
from anyroc.torch.tensors import address, for_each_dim, like, optional_view, view


def geometry_of(w: Tensor, settings: Sequence[Any]) -> Geometry:
    """`settings` are the operator's arguments from the stride to the groups."""
    stride, padding, dilation, is_transposed, output_padding, groups = settings
    stride, padding, dilation, output_padding = (
        for_each_dim(values, w.dim() - 2) for values in (stride, padding, dilation, output_padding)
    )
    return Geometry(stride, padding, dilation, groups, output_padding if is_transposed else None, is_deterministic())


def fused(
    y: Tensor, x: Tensor, w: Tensor, bias: Tensor | None, residual: Tensor | None, activation: str, *settings: Any
) -> Plan:
    """`activation(convolution + bias + residual)`."""
    inputs = view(x), view(w), optional_view(bias), optional_view(residual)
    call, make = calls.convolution(geometry_of(w, settings[:6]), *inputs, view(y), activation), like(y)

    def run(handle: int, x: Tensor, w: Tensor, bias: Tensor | None, residual: Tensor | None, *_: Any) -> Tensor:
        y = make()
        call(handle, x.data_ptr(), w.data_ptr(), address(bias), address(residual), y.data_ptr())
        return y

    return Plan(run, [call])


def forward(y: Tensor, x: Tensor, w: Tensor, bias: Tensor | None, *settings: Any) -> Plan:
    run, bound = fused(y, x, w, bias, None, "none", *settings)
    return Plan(lambda handle, x, w, bias, *_: run(handle, x, w, bias, None), bound)


def backward(results: Sequence[Tensor], dy: Tensor, x: Tensor, w: Tensor, _: object, *rest: Any) -> Plan:
    geometry, (wants_dx, wants_dw, wants_db) = geometry_of(w, rest[:6]), rest[6]
    of_x = wants_dx and calls.convolution_gradient("Data", geometry, view(dy), view(w), view(results[0]))
    of_w = wants_dw and calls.convolution_gradient("Weights", geometry, view(dy), view(x), view(results[1]))
    of_bias = wants_db and calls.bias_gradient(view(dy), view(results[2]))
    make_dx, make_dw, make_db = (like(result if wanted else None) for result, wanted in zip(results, rest[6]))

    def run(handle: int, dy: Tensor, x: Tensor, w: Tensor, *_: Any) -> tuple[Tensor | None, ...]:
        dx, dw, db = make_dx(), make_dw(), make_db()
        if of_x:
            of_x(handle, dy.data_ptr(), w.data_ptr(), dx.data_ptr())
        if of_w:
            of_w(handle, dy.data_ptr(), x.data_ptr(), dw.data_ptr())
        if of_bias:
            of_bias(handle, dy.data_ptr(), db.data_ptr())
        return dx, dw, db

    return Plan(run, [call for call in (of_x, of_w, of_bias) if call])


OPERATORS = [
    Operator("convolution", forward, family="conv"),
    Operator("convolution_backward", backward, family="conv"),
]
