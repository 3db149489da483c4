"""Softmax, log-softmax and their gradients."""

import functools
from typing import Any

from torch import Tensor

from anyroc.calls import View, bind, factor, operands
from anyroc.torch.operator import Operator, Plan, has_names
from anyroc.torch.tensors import like, require, view

# `miopenSoftmaxAlgorithm_t` and `miopenSoftmaxMode_t`.
PLAIN, LOGARITHMIC = 1, 2
ALONG_CHANNELS = 1


def _with_dim_as_channels(dim: int, *tensors: Tensor) -> list[View]:
    require(len({tensor.dtype for tensor in tensors}) == 1, "the result has another type")
    rank = max(tensors[0].dim(), 1)
    order = [0, dim % rank + 1, *(other + 1 for other in range(rank) if other != dim % rank)]
    return [view(tensor).with_rank(rank + 1).permute(order) for tensor in tensors]


def forward(algorithm: int, y: Tensor, x: Tensor, dim: int, _: bool) -> Plan:
    source, result = _with_dim_as_channels(dim, x, y)
    data = factor(1, result), *operands(source), factor(0, result), *operands(result)
    call, make = bind("miopenSoftmaxForward_V2", *data, algorithm, ALONG_CHANNELS), like(y)

    def run(handle: int, x: Tensor, *_: Any) -> Tensor:
        y = make()
        call(handle, x.data_ptr(), y.data_ptr())
        return y

    return Plan(run, [call])


def backward(algorithm: int, dx: Tensor, dy: Tensor, y: Tensor, dim: int, _: object) -> Plan:
    *sources, result = _with_dim_as_channels(dim, y, dy, dx)
    data = factor(1, result), *operands(*sources), factor(0, result), *operands(result)
    call, make = bind("miopenSoftmaxBackward_V2", *data, algorithm, ALONG_CHANNELS), like(dx)

    def run(handle: int, dy: Tensor, y: Tensor, *_: Any) -> Tensor:
        dx = make()
        call(handle, y.data_ptr(), dy.data_ptr(), dx.data_ptr())
        return dx

    return Plan(run, [call])


OPERATORS = [
    Operator(name + suffix, functools.partial(plan, algorithm), obstacle=has_names)
    for name, algorithm in (("_softmax", PLAIN), ("_log_softmax", LOGARITHMIC))
    for suffix, plan in (("", forward), ("_backward_data", backward))
]
