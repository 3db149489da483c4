"""The matrix products. `linear` and `matmul` come down to these."""

import functools

import torch
from torch import Tensor

from anyroc import calls
from anyroc.calls import View
from anyroc.torch.operator import NAMED, Operator
from anyroc.torch.operators import frozen
from anyroc.torch.plan import Apply, Launch, Recipe
from anyroc.torch.tensors import optional_view, require, view


def _matrix(tensor: Tensor) -> View:
    """A vector is one column."""
    return view(tensor).unsqueeze(1) if tensor.dim() == 1 else view(tensor)


def fused(
    d: Tensor,
    a: Tensor,
    b: Tensor,
    bias: Tensor | None,
    c: Tensor | None,
    activation: str,
    is_frozen: bool = False,
    scales: tuple[float, float] = (1, 1),
) -> Recipe:
    """`activation(alpha * a @ b + beta * c + bias)`."""
    # BLAS libraries differ on whether an alpha of 0 hides a NaN.
    require(scales[0] != 0, "alpha is 0")
    factors = [one if _matrix(one).suits_matmul() else one.contiguous() for one in (a, b)]
    packing = [Apply(own, Tensor.contiguous, given) for own, given in zip(factors, (a, b)) if own is not given]
    shift = _matrix(bias) if bias is not None and d.dim() == 1 else optional_view(bias)
    right: View | None = _matrix(factors[1])
    left = _matrix(factors[0])
    if is_frozen and factors[1] is b:
        packing.append(step := frozen.prepare(b, _matrix(b)))
        factors[1], right = step.result, None
    call = calls.matmul(left, right, None if c is None else _matrix(c), shift, _matrix(d), scales, activation)
    return Recipe(d, *packing, Launch(call, *factors, c, bias, d))


def product(d: Tensor, a: Tensor, b: Tensor) -> Recipe:
    return fused(d, a, b, None, None, "none")


def with_addend(
    d: Tensor, addend: Tensor, a: Tensor, b: Tensor, beta: float = 1, alpha: float = 1, activation: str = "none"
) -> Recipe:
    is_c = beta != 0 and addend.shape == d.shape and _matrix(addend).is_dense_along(-1, -2) and d.is_contiguous()
    is_bias = beta != 0 and not is_c
    require(not is_bias or beta == 1, "a broadcast addend is scaled")
    return fused(d, a, b, addend if is_bias else None, addend if is_c else None, activation, False, (alpha, beta))


def with_activation(d: Tensor, *operands: Tensor, beta: float = 1, alpha: float = 1, use_gelu: bool = False) -> Recipe:
    """PyTorch's GELU here is the approximation by tanh on a GPU, and the exact one on the CPU."""
    addend, a, b = operands
    activation = ("gelu" if d.is_cpu else "gelu_tanh") if use_gelu else "relu"
    return with_addend(d, addend, a, b, beta, alpha, activation)


_operator = functools.partial(Operator, flags=NAMED, family="matmul", favoured=(torch.float32,))

OPERATORS = [
    *(_operator(name, product) for name in ("mm", "bmm", "mv")),
    *(_operator(name, with_addend) for name in ("addmm", "baddbmm", "addmv")),
    _operator("_addmm_activation", with_activation),
]
