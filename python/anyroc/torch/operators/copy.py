"""Copies. `contiguous` and `reshape` make their permuting ones with `clone`."""

from torch import Tensor

from anyroc import calls
from anyroc.calls import TYPE_OF_SIZE, View
from anyroc.torch.operator import NAMED, Operator
from anyroc.torch.plan import Launch, Recipe
from anyroc.torch.tensors import require

# Other operators get such tensors resolved, and it is `clone` that resolves them.
_LAZY = dict.fromkeys((Tensor.is_neg, Tensor.is_conj, Tensor._is_zerotensor), "the tensor is a lazy view")


def clone(y: Tensor, x: Tensor, memory_format: object = None) -> Recipe:
    require(x.numel(), "a tensor is empty")
    require(x.element_size() in TYPE_OF_SIZE, "an element has 16 bytes")
    views = (View(TYPE_OF_SIZE[x.element_size()], tuple(one.shape), one.stride()) for one in (x, y))
    return Recipe(y, Launch(calls.contiguous(*views), x, y))


OPERATORS = [Operator("clone", clone, flags=_LAZY | NAMED)]
