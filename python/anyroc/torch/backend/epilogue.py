"""Finds the residual and the activation that follow a convolution or a matmul in a graph.

Inductor has decomposed the activations by now, in ways that change between versions. So each is traced through the same
decompositions, and the expressions are compared.
"""

import functools
import math
from collections.abc import Hashable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch._inductor.decomposition import select_decomp_table
from torch.fx import Node
from torch.fx.experimental.proxy_tensor import make_fx
from torch.fx.experimental.symbolic_shapes import statically_known_true, sym_eq

from anyroc.torch.backend.custom import ACTIVATIONS

aten = torch.ops.aten
_CONVERT = torch.ops.prims.convert_element_type.default
RESHAPES = aten.reshape.default, aten.view.default
_MAX_NODES = 16


class Epilogue(NamedTuple):
    # The nodes from the product to the result, in order.
    nodes: list[Node]
    residual: Node | None = None
    activation: str = "none"
    # One that is added apart from the product, as `linear` does with an input that is not contiguous.
    bias: Node | None = None


def _spelt_out_gelu(x: Tensor) -> Tensor:
    """As GPT-2 has it."""
    return 0.5 * x * (1.0 + torch.tanh(math.sqrt(2.0 / math.pi) * (x + 0.044715 * torch.pow(x, 3.0))))


def _expression(value: object, x: Node) -> Hashable:
    if not isinstance(value, Node):
        return repr(float(value) if isinstance(value, int) else value)
    if value is x:
        return "x"
    if value.target is _CONVERT:
        return _expression(value.args[0], x)
    return value.target, *(_expression(one, x) for one in (*value.args, *value.kwargs.values()))


@functools.cache
def _activations() -> dict[Hashable, str]:
    found = {}
    for name, function in [*ACTIVATIONS.items(), ("gelu_tanh", _spelt_out_gelu)]:
        traced = make_fx(lambda x: function(x), select_decomp_table(), "fake")(torch.empty(2, device="cpu"))  # noqa: B023
        x, *_, output = traced.graph.nodes
        found[_expression(output.args[0], x)] = name
    return found


def _activation_after(x: Node) -> tuple[list[Node], str]:
    """The longest activation of `x` whose values, but for the last, nothing else uses."""
    dtype, region = x.meta["val"].dtype, [x]
    found: tuple[list[Node], str] = [], "none"
    while len(region) <= _MAX_NODES:
        following = [user for node in region for user in node.users if user not in region]
        following = [user for user in following if set(user.all_input_nodes) <= set(region)]
        if not following or getattr((end := following[0]).meta.get("val"), "dtype", None) not in (dtype, torch.float32):
            break
        region.append(end)
        is_closed = all(user in region for node in region[:-1] for user in node.users)
        if is_closed and end.meta["val"].dtype == dtype and (name := _activations().get(_expression(end, x))):
            found = region[1:], name
    return found


def _only_user(node: Node, *targets: object) -> Node | None:
    user = next(iter(node.users)) if len(node.users) == 1 else None
    return user if user and user.target in targets else None


def _addend(node: Node, shape: Sequence[Any], claimed: set[Node]) -> tuple[list[Node], Node | None]:
    """The sum that is a node's only user, and its other term, if that has this shape and the node's type."""
    add = _only_user(node, aten.add.Tensor)
    if add and add not in claimed and not add.kwargs and len(add.all_input_nodes) == 2:
        (other,) = (term for term in add.all_input_nodes if term is not node)
        value: Any = other.meta.get("val")
        is_alike = isinstance(value, Tensor) and (value.dtype, value.dim()) == (node.meta["val"].dtype, len(shape))
        if is_alike and statically_known_true(sym_eq(value.shape, shape)):
            return [add], other
    return [], None


def after(product: Node, claimed: set[Node], is_matmul: bool, has_bias: bool) -> Epilogue:
    """`claimed` holds the nodes of other epilogues, since two products may meet in one sum."""
    nodes, bias, columns = [product], None, product.meta["val"].shape[-1:]
    if is_matmul and (reshape := _only_user(product, *RESHAPES)):
        # The addends are flattened to match the product, which they can only be if they have its columns.
        shape = reshape.meta["val"].shape
        nodes += [reshape] if shape and statically_known_true(sym_eq(shape[-1:], columns)) else []
    if is_matmul and not has_bias:
        sums, bias = _addend(nodes[-1], columns, claimed)
        nodes += sums
    sums, residual = _addend(nodes[-1], nodes[-1].meta["val"].shape, claimed)
    region, activation = _activation_after((nodes + sums)[-1])
    return Epilogue(nodes + sums + region, residual, activation, bias)
