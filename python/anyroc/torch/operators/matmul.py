"""The matrix products. `linear` and `matmul` come down to these."""

import functools
from typing import Any

import torch
from torch import Tensor

from anyroc import calls
from anyroc.calls import View
from anyroc.torch.operator import Operator, Plan, has_names
from anyroc.torch.tensors import address, like, optional_view, require, view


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
    scales: tuple[float, float] = (1, 1),
) -> Plan:
    """`activation(alpha * a @ b + beta * c + bias)`."""
    # BLAS libraries differ on whether an alpha of 0 hides a NaN.
    require(scales[0] != 0, "alpha is 0")
    packs_a, packs_b = (not _matrix(one).suits_matmul() for one in (a, b))
    factors = _matrix(a.contiguous() if packs_a else a), _matrix(b.contiguous() if packs_b else b)
    shift = _matrix(bias) if bias is not None and d.dim() == 1 else optional_view(bias)
    call = calls.matmul(*factors, None if c is None else _matrix(c), shift, _matrix(d), scales, activation)
    make = like(d)

    def run(handle: int, a: Tensor, b: Tensor, bias: Tensor | None = None, c: Tensor | None = None, *_: Any) -> Tensor:
        a, b, d = a.contiguous() if packs_a else a, b.contiguous() if packs_b else b, make()
        call(handle, a.data_ptr(), b.data_ptr(), address(c), address(bias), d.data_ptr())
        return d

    return Plan(run, [call])


def product(d: Tensor, a: Tensor, b: Tensor) -> Plan:
    return fused(d, a, b, None, None, "none")


def with_addend(
    d: Tensor, addend: Tensor, a: Tensor, b: Tensor, beta: float = 1, alpha: float = 1, activation: str = "none"
) -> Plan:
    is_c = beta != 0 and addend.shape == d.shape and _matrix(addend).is_dense_along(-1, -2) and d.is_contiguous()
    is_bias = beta != 0 and not is_c
    require(not is_bias or beta == 1, "a broadcast addend is scaled")
    run, bound = fused(d, a, b, addend if is_bias else None, addend if is_c else None, activation, (alpha, beta))

    def run_with_addend(handle: int, addend: Tensor, a: Tensor, b: Tensor, **_: Any) -> Tensor:
        return run(handle, a, b, addend if is_bias else None, addend if is_c else None)

    return Plan(run_with_addend, bound)


def with_activation(d: Tensor, *operands: Tensor, beta: float = 1, alpha: float = 1, use_gelu: bool = False) -> Plan:
    """PyTorch's GELU here is the approximation by tanh on a GPU, and the exact one on the CPU."""
    addend, a, b = operands
    activation = ("gelu" if d.is_cpu else "gelu_tanh") if use_gelu else "relu"
    return with_addend(d, addend, a, b, beta, alpha, activation)


_operator = functools.partial(Operator, obstacle=has_names, family="matmul", favoured=(torch.float32,))

OPERATORS = [
    *(_operator(name, product) for name in ("mm", "bmm", "mv")),
    *(_operator(name, with_addend) for name in ("addmm", "baddbmm", "addmv")),
    _operator("_addmm_activation", with_activation),
]
