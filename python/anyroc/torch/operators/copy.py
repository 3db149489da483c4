"""Permuting copies. `contiguous` and `reshape` make theirs with `clone`."""

from collections.abc import Sequence
from typing import Any

from torch import Tensor

from anyroc import calls
from anyroc.calls import TYPE_OF_SIZE, View
from anyroc.torch.operator import Operator, Plan, has_names
from anyroc.torch.tensors import like, require


def clone(y: Tensor, x: Tensor, memory_format: object = None) -> Plan:
    require(x.numel(), "a tensor is empty")
    require(x.element_size() in TYPE_OF_SIZE, "an element has 16 bytes")
    moves = any(length > 1 and own != new for length, own, new in zip(x.shape, x.stride(), y.stride()))
    require(moves, "it is a plain copy")
    views = (View(TYPE_OF_SIZE[x.element_size()], tuple(one.shape), one.stride()) for one in (x, y))
    call, make = calls.contiguous(*views), like(y)

    def run(handle: int, x: Tensor, **_: Any) -> Tensor:
        y = make()
        call(handle, x.data_ptr(), y.data_ptr())
        return y

    return Plan(run, [call])


def _is_lazy(args: Sequence[Any]) -> str | None:
    """Other operators get such tensors resolved, and it is `clone` that resolves them."""
    x = args[0]
    is_lazy = isinstance(x, Tensor) and (x.is_neg() or x.is_conj() or x._is_zerotensor())
    return "the tensor is a lazy view" if is_lazy else has_names(args)


OPERATORS = [Operator("clone", clone, obstacle=_is_lazy)]
