"""The values that a row's inputs hold."""

import math
from collections.abc import Callable

import torch

Filler = Callable[[torch.Tensor], object]


def spread(least: int, greatest: int) -> Filler:
    return lambda tensor: tensor.normal_().mul_(torch.empty_like(tensor).uniform_(least, greatest).exp2_())


def scattered(value: float, share: float) -> Filler:
    return lambda tensor: tensor.masked_fill_(torch.rand_like(tensor) < share, value)


# `data=` fills every input, for the checks and the timing.
DATA: dict[str, Filler] = {
    "bytes": lambda tensor: tensor.random_(-128, 128),
    "normal": lambda tensor: tensor.normal_(),
    "positive": lambda tensor: tensor.uniform_(),
    "wide": spread(-30, 30),
}

# `timed=` then changes the first input for the timing alone, since a relative error says nothing about such values.
TIMED: dict[str, Filler] = {
    "nan": scattered(math.nan, 1e-4),
    "infinite": scattered(math.inf, 0.1),
    "fill": scattered(9.96921e36, 0.3),
    "subnormal": lambda tensor: tensor.mul_(1e-40),
    "every-exponent": spread(-140, 120),
}
