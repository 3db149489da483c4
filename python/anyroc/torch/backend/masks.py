"""Keeps attention on its fused kernels, and drops the masks that say nothing that a flag cannot.

While they are traced, models spell out masks that eager mode skips, since skipping means reading their values.
"""

from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch.fx import Graph, Node

from anyroc.torch.backend.trial import constant_of, on_real_tensors
from anyroc.torch.operators import attention
from anyroc.torch.operators.composite import aten_operator

_KERNELS = [aten_operator(one.name) for one in attention.OPERATORS]
_MASKS = "attn_mask", "attn_bias"
# What PyTorch makes of a boolean mask's `False` for cuDNN. Its other kernels get minus infinity.
_HIDDEN = torch.finfo(torch.float16).min


def pack_operands(graph: Graph) -> None:
    """In Dynamo's graph. On a GPU, PyTorch takes attention apart unless each operand's last dimension is dense."""
    for node in graph.find_nodes(op="call_function", target=F.scaled_dot_product_attention):
        for operand in node.all_input_nodes:
            value = operand.meta.get("example_value")
            if isinstance(value, Tensor) and value.is_cuda and not value.is_nested and value.stride()[-1:] != (1,):
                with graph.inserting_before(node):
                    node.replace_input_with(operand, graph.call_method("contiguous", (operand,)))


def _is_foreseeable(node: Node) -> bool:
    if not isinstance(node.target, torch._ops.OpOverload):
        return node.op == "get_attr"
    is_random = torch.Tag.nondeterministic_seeded in node.target.tags or "rand" in str(node.target)
    is_pure = not is_random and not node.target._schema.is_mutable and "empty" not in str(node.target)
    return is_pure and node.target.namespace in ("aten", "prims")


def _value(node: Node) -> Tensor | None:
    """Of a node that depends on no input."""
    needed, waiting = {node}, [node]
    while waiting:
        if not _is_foreseeable(one := waiting.pop()):
            return None
        waiting += [source for source in one.all_input_nodes if source not in needed]
        needed.update(one.all_input_nodes)
    values: dict[Node, Any] = {}
    for one in sorted(needed):
        args, kwargs = torch.fx.map_arg((one.args, one.kwargs), values.__getitem__)
        values[one] = constant_of(one) if one.op == "get_attr" else one.target(*args, **kwargs)
    return values[node]


def _as_flag(node: Node, is_square: bool) -> bool | None:
    """The `is_causal` that can take this additive mask's place."""
    try:
        if (mask := _value(node)) is None or not mask.is_floating_point():
            return None
        mask = mask[tuple(slice(None if step or at >= mask.dim() - 2 else 1) for at, step in enumerate(mask.stride()))]
        if not mask.any():
            return False
        is_seen = torch.ones(mask.shape[-2:], dtype=torch.bool, device=mask.device).tril()
        is_causal = torch.where(is_seen, mask == 0, mask <= _HIDDEN).all()
        return True if is_square and is_causal else None
    except torch.OutOfMemoryError:
        return None


def drop_masks(graph: Graph) -> None:
    """In the graph of both passes, which must agree."""
    flags: dict[tuple[Node, bool], bool | None] = {}
    for node in [node for kernel in _KERNELS for node in graph.find_nodes(op="call_function", target=kernel)]:
        schema = node.target._schema.arguments
        given = dict(zip((one.name for one in schema), node.args), **node.kwargs)
        name = next((name for name in _MASKS if given.get(name) is not None), None)
        if name is None:
            continue
        lengths = [given[one].meta["val"].shape[-2] for one in ("query", "key")] + [*given[name].meta["val"].shape[-2:]]
        key = given[name], all(type(one) is int for one in lengths) and lengths == lengths[:1] * 4
        if key not in flags:
            with on_real_tensors():
                flags[key] = _as_flag(*key)
        if (flag := flags[key]) is not None:
            given |= {name: None, "is_causal": flag or given.get("is_causal", False)}
            node.args = tuple(given.pop(one.name, one.default_value) for one in schema if not one.kwarg_only)
            node.kwargs = given
            node.meta.pop("eager_input_vals", None)
    if any(flag is not None for flag in flags.values()):
        graph.eliminate_dead_code()
