"""Fuses a batch norm in training with its activation, and in inference a layer norm with the residual before it.

Inductor takes norms apart before its graphs reach our pass, so this one works on Dynamo's graph.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch._inductor import ir
from torch._subclasses.fake_tensor import FakeTensor
from torch.fx import Graph, Node
from torch.fx.operator_schemas import normalize_function

from anyroc.torch.backend.custom import ACTIVATIONS, define
from anyroc.torch.operator import Operator
from anyroc.torch.operators import batch_norm, norm
from anyroc.torch.tensors import FLOATS

_ACTIVATIONS = {F.relu: "relu", torch.relu: "relu", "relu": "relu", F.relu6: "relu6", F.silu: "silu", F.gelu: "gelu"}


def _statistics_like(x: Tensor, w: Tensor, *_: Any) -> tuple[Tensor, Tensor, Tensor]:
    return torch.empty_like(x), torch.empty_like(w), torch.empty_like(w)


def _batch_norm(x: Tensor, *rest: Any) -> tuple[Tensor, ...]:
    y, mean, rstd = torch.native_batch_norm(x, *rest[:-1])
    return torch.empty_like(x).copy_(ACTIVATIONS[rest[-1]](y)), mean, rstd


def _batch_norm_backward(x: Tensor, w: Tensor, b: Tensor, mean: Tensor, rstd: Tensor, *rest: Any) -> tuple[Tensor, ...]:
    (dy, activation), shape = rest, (-1, *[1] * (x.dim() - 2))
    z = (x - mean.view(shape)) * (rstd * w).view(shape) + b.view(shape)
    dz = _GRADIENTS[activation](dy.to(z.dtype), z).to(x.dtype)
    dx, dw, db = torch.ops.aten.native_batch_norm_backward(dz, x, w, None, None, mean, rstd, True, 0.0, [True] * 3)
    return torch.empty_like(x).copy_(dx), dw, db


_GRADIENTS: dict[str, Callable[[Tensor, Tensor], Tensor]] = {
    "none": lambda dy, _: dy,
    "relu": lambda dy, z: torch.ops.aten.threshold_backward(dy, z, 0),
    "relu6": lambda dy, z: torch.ops.aten.hardtanh_backward(dy, z, 0, 6),
    "silu": torch.ops.aten.silu_backward,
    "gelu": torch.ops.aten.gelu_backward,
}


def _in_layout_of_x(node: Node, x: Any, *rest: Any) -> Any:
    """x keeps the layout that Inductor has given it, which need not be the traced one."""
    x = ir.ExternKernel.realize_input(x)
    ir.as_storage_and_layout(x, freeze=True)
    order = ir.get_stride_order(x.get_stride())

    def constrain(one: Any) -> Any:
        if not isinstance(one, ir.IRNode):
            return one
        is_image = len(one.get_size()) > 1
        return ir.ExternKernel.require_stride_order(one, order) if is_image else ir.ExternKernel.require_contiguous(one)

    return (x, *map(constrain, rest)), {}


_BATCH_NORM = define(
    "batch_norm",
    "(Tensor x, Tensor w, Tensor b, Tensor(a!)? mean, Tensor(b!)? variance, bool trains, float momentum, float eps, "
    "str activation) -> (Tensor, Tensor, Tensor)",
    Operator("batch_norm", batch_norm.forward, results=_statistics_like),
    _batch_norm,
    _in_layout_of_x,
).target
_BATCH_NORM_BACKWARD = define(
    "batch_norm_backward",
    "(Tensor x, Tensor w, Tensor b, Tensor mean, Tensor rstd, Tensor dy, str activation) -> (Tensor, Tensor, Tensor)",
    Operator("batch_norm_backward", batch_norm.backward, results=_statistics_like),
    _batch_norm_backward,
    _in_layout_of_x,
).target
_LAYER_NORM = define(
    "add_layer_norm",
    "(Tensor x, Tensor residual, Tensor w, Tensor b, float eps) -> Tensor",
    Operator("add_layer_norm", norm.add_layer, results=lambda x, *_: x.new_empty(x.shape)),
    lambda x, residual, w, b, epsilon: F.layer_norm(x + residual, w.shape, w, b, epsilon).contiguous(),
    lambda _, *args: ((*map(ir.ExternKernel.require_contiguous, args[:4]), args[4]), {}),
).target


class _BatchNorm(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, *args: Any) -> Tensor:
        y, mean, rstd = _BATCH_NORM(*args)
        context.save_for_backward(*args[:3], mean, rstd)
        context.activation = args[-1]
        return y

    @staticmethod
    def backward(context: Any, dy: Tensor) -> tuple[Tensor | None, ...]:
        return *_BATCH_NORM_BACKWARD(*context.saved_tensors, dy, context.activation), *[None] * 6


def _fused_batch_norm(*args: Any) -> Tensor:
    return _BatchNorm.apply(*args)


def _named_arguments(node: Node) -> Sequence[Any]:
    """All of them, in order."""
    found = normalize_function(node.target, node.args, node.kwargs, normalize_to_only_use_kwargs=True)  # type: ignore[arg-type]
    return list(found.kwargs.values())  # type: ignore[union-attr]


def _values(*nodes: Any) -> list[Any] | None:
    """Their examples, if all are plain float tensors of fixed shapes on one device."""
    values = [node.meta.get("example_value") if isinstance(node, Node) else None for node in nodes]

    def is_plain(value: Any) -> bool:
        if type(value) is not FakeTensor or value.layout != torch.strided or value.dtype not in FLOATS:
            return False
        is_fixed = all(isinstance(length, int) and length for length in value.shape)
        return is_fixed and value.device == values[0].device and value.device.type in ("cpu", "cuda")  # type: ignore[union-attr]

    return values if all(map(is_plain, values)) else None


def _replace(graph: Graph, place: Node, first: Node, last: Node, target: Any, args: tuple[Any, ...]) -> None:
    with graph.inserting_before(place):
        fused = graph.call_function(target, args)
    fused.meta.update(last.meta)
    last.replace_all_uses_with(fused)
    for old in dict.fromkeys((last, first)):
        graph.erase_node(old)


def _with_activation(node: Node) -> tuple[Node, str]:
    if len(node.users) == 1:
        (user,) = node.users
        is_plain = user.args[1:] in ((), (True,), (False,)) and user.kwargs.get("approximate", "none") == "none"
        if is_plain and user.target in _ACTIVATIONS:
            return user, _ACTIVATIONS[user.target]
    return node, "none"


def _fuse_batch_norm(graph: Graph, node: Node) -> None:
    x, mean, variance, w, b, trains, momentum, epsilon = _named_arguments(node)
    last, activation = _with_activation(node)
    values = _values(last, x, w, b, *([] if mean is None else [mean, variance]))
    if not values or trains is not True or not all(isinstance(one, float) for one in (momentum, epsilon)):
        return
    y, image, *parameters = values
    wide = torch.promote_types(y.dtype, torch.float32)
    if y.dtype == image.dtype and y.requires_grad and all(one.dtype == wide for one in parameters):
        args = x, w, b, mean, variance, trains, momentum, epsilon, activation
        _replace(graph, node, node, last, _fused_batch_norm, args)


def _fuse_layer_norm(graph: Graph, node: Node) -> None:
    total, _, w, b, epsilon = _named_arguments(node)
    if total.target not in (operator.add, torch.add) or total.kwargs or len(total.users) > 1:
        return
    # Dynamo's graph may write in place, so nothing must run between the two.
    between = total.next
    while between.op in ("placeholder", "get_attr"):
        between = between.next
    values = _values(node, *total.args, w, b)
    if between is not node or not values or not isinstance(epsilon, float) or values[0].requires_grad:
        return
    y, x, residual, *_ = values
    if x.shape == residual.shape and len({one.dtype for one in values}) == 1 and y.dtype != torch.float64:
        _replace(graph, node, total, node, _LAYER_NORM, (*total.args, w, b, epsilon))


def fuse_norms(graph: Graph) -> None:
    # The fused operators have no forward-mode derivative.
    if torch.autograd.forward_ad._current_level >= 0 or any("dual" in str(node.target) for node in graph.nodes):
        return
    for target, fuse in ((F.batch_norm, _fuse_batch_norm), (F.layer_norm, _fuse_layer_norm)):
        for node in graph.find_nodes(op="call_function", target=target):
            fuse(graph, node)
