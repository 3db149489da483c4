"""Softmax, log-softmax and their gradients."""

import functools

from torch import Tensor

from anyroc.calls import View, bind, factor, operands
from anyroc.torch.operator import NAMED, Operator
from anyroc.torch.plan import Launch, Recipe
from anyroc.torch.tensors import require, view

# `miopenSoftmaxAlgorithm_t` and `miopenSoftmaxMode_t`.
PLAIN, LOGARITHMIC = 1, 2
ALONG_CHANNELS = 1


def _with_dim_as_channels(dim: int, *tensors: Tensor) -> list[View]:
    require(len({tensor.dtype for tensor in tensors}) == 1, "the result has another type")
    rank = max(tensors[0].dim(), 1)
    order = [0, dim % rank + 1, *(other + 1 for other in range(rank) if other != dim % rank)]
    return [view(tensor).with_rank(rank + 1).permute(order) for tensor in tensors]


def forward(algorithm: int, y: Tensor, x: Tensor, dim: int, _: bool) -> Recipe:
    source, result = _with_dim_as_channels(dim, x, y)
    data = factor(1, result), *operands(source), factor(0, result), *operands(result)
    return Recipe(y, Launch(bind("miopenSoftmaxForward_V2", *data, algorithm, ALONG_CHANNELS), x, y))


def backward(algorithm: int, dx: Tensor, dy: Tensor, y: Tensor, dim: int, _: object) -> Recipe:
    *sources, result = _with_dim_as_channels(dim, y, dy, dx)
    data = factor(1, result), *operands(*sources), factor(0, result), *operands(result)
    return Recipe(dx, Launch(bind("miopenSoftmaxBackward_V2", *data, algorithm, ALONG_CHANNELS), y, dy, dx))


OPERATORS = [
    Operator(name + suffix, functools.partial(plan, algorithm), flags=NAMED)
    for name, algorithm in (("_softmax", PLAIN), ("_log_softmax", LOGARITHMIC))
    for suffix, plan in (("", forward), ("_backward_data", backward))
]
