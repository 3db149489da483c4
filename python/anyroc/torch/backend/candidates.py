"""The ways in which one of our operators could take the place of a node."""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch._prims_common import suggest_memory_format
from torch.fx import Node

from anyroc.torch.backend import epilogue
from anyroc.torch.backend.custom import CONVOLUTION, MATMUL, MIRRORS, Custom, memory_format
from anyroc.torch.backend.epilogue import RESHAPES, Epilogue
from anyroc.torch.tensors import for_each_dim

aten = torch.ops.aten

# With frozen weights on the CPU, Inductor has packed them and put these in the place of PyTorch's operators.
_PACKED_CONVOLUTION = "mkldnn._convolution_pointwise"
_PACKED_LINEAR = "mkldnn._linear_pointwise"
_MKL_LINEAR = "mkl._mkl_linear"
_PRODUCTS = (aten.mm.default, aten.bmm.default, aten.addmm.default)
_ONEDNN_ACTIVATIONS: dict[str, tuple[str, list[float], str]] = {
    "none": ("none", [], ""),
    "relu": ("relu", [], ""),
    "relu6": ("hardtanh", [0.0, 6.0], ""),
    "gelu": ("gelu", [], "none"),
    "gelu_tanh": ("gelu", [], "tanh"),
    "silu": ("swish", [], ""),
}


class Operand(NamedTuple):
    """A node's value in the form that our operator takes."""

    node: Node
    # Its dimensions but the last become one.
    is_flattened: bool = False
    is_transposed: bool = False
    layout: torch.memory_format | None = None


class Candidate(NamedTuple):
    custom: Custom
    # The nodes that it replaces, from the first one to the result.
    nodes: list[Node]
    args: tuple[Any, ...]
    kwargs: dict[str, Any]
    # PyTorch's call for the first node, as Inductor would make it.
    peer_args: tuple[Any, ...]
    # Whether Inductor would then make a pass over the result that we spare.
    spares_pass: bool = False
    # Whether ours leaves Inductor a pass that its own call may take in.
    costs_pass: bool = False
    # The operator that takes `peer_args`, if it is not the first node's.
    peer: Any = None


def _name(node: Node) -> str:
    return str(node.target).removesuffix(".default")


def _feeds_library(node: Node) -> bool:
    """Whether a library call reads the value, so that Inductor must store it."""
    return any(
        user.target in (aten.convolution.default, *_PRODUCTS)
        or _name(user) in (_PACKED_CONVOLUTION, _PACKED_LINEAR, _MKL_LINEAR)
        or (user.target in RESHAPES and _feeds_library(user))
        for user in node.users
    )


def _operand(node: Any, **form: Any) -> Operand | None:
    return None if node is None else Operand(node, **form)


def _is_frozen(w: Any) -> bool:
    """Only the CPU back end gains by knowing."""
    node = w.node if isinstance(w, Operand) else w
    return node.op == "get_attr" and node.meta["val"].is_cpu


def _convolution(node: Node, prefers_channels_last: bool) -> Callable[[Epilogue], Candidate]:
    x, w, bias, *rest = node.args
    result: Tensor = node.meta["val"]
    is_packed, rank = node.target is not aten.convolution.default, result.dim()
    stride, padding, dilation, is_transposed, output_padding, groups = (
        (rest[1], rest[0], rest[2], False, [0], rest[3]) if is_packed else rest
    )
    steps = [list(for_each_dim(values, rank - 2)) for values in (stride, padding, dilation, output_padding)]  # type: ignore[arg-type]
    is_channels_last = (prefers_channels_last and rank == 4) or suggest_memory_format(result) != torch.contiguous_format
    layout = memory_format(rank, is_channels_last)
    operands = _operand(x, layout=layout), _operand(w, layout=layout)
    # On a GPU, Inductor adds the bias in the pass that follows.
    peer_args = (operands[0], w, bias, *rest) if is_packed else (*operands, None if result.is_cuda else bias, *rest)

    def make(after: Epilogue) -> Candidate:
        settings = *steps[:3], is_transposed, steps[3], groups, is_channels_last, _is_frozen(w)
        args = *operands, bias, _operand(after.residual, layout=layout), after.activation, *settings
        return Candidate(CONVOLUTION, after.nodes, args, {}, peer_args)

    return make


def _matmul(node: Node) -> Callable[[Epilogue], Candidate]:
    bias: Any = None
    if node.target is aten.addmm.default:
        bias, a, b = node.args
    elif node.target in _PRODUCTS:
        a, b = node.args
    else:
        x, w, bias = (node.args[0], *node.args[2:4]) if _name(node) == _MKL_LINEAR else node.args[:3]
        a, b = _operand(x, is_flattened=True), _operand(w, is_transposed=True)  # type: ignore[assignment]

    def make(after: Epilogue) -> Candidate:
        residual = _operand(after.residual, is_flattened=True, layout=torch.contiguous_format)
        args = a, b, bias or after.bias, residual, after.activation, _is_frozen(b)
        return Candidate(MATMUL, after.nodes, args, {}, node.args)

    return make


def _against_onednn(fused: Candidate) -> Candidate:
    """oneDNN has epilogues too, and Inductor will give it this one."""
    (x, _, _, residual, activation), (_, *rest) = fused.args[:5], fused.peer_args[:-3]
    if residual is None:
        return fused._replace(peer_args=(x, *rest, *_ONEDNN_ACTIVATIONS[activation]))
    if fused.custom is MATMUL:
        return fused._replace(peer=torch.ops.mkldnn._linear_pointwise.binary, peer_args=(x, residual, *rest, "add"))
    args: tuple[Any, ...] = residual, x, *rest, "add", 1.0, None if activation == "none" else "relu", [], None
    return fused._replace(peer=torch.ops.mkldnn._convolution_pointwise_.binary, peer_args=args)


def candidates(node: Node, claimed: set[Node], prefers_channels_last: bool) -> Iterator[Candidate]:
    """The fused form first, if there is one, and then the plain one. The epilogue's nodes join `claimed`."""
    name = _name(node)
    if node.target in MIRRORS:
        yield Candidate(MIRRORS[node.target], [node], node.args, dict(node.kwargs), node.args)
        return
    is_packed = name in (_PACKED_CONVOLUTION, _PACKED_LINEAR)
    if node.kwargs or (is_packed and node.args[-3] != "none"):
        return
    is_convolution = node.target is aten.convolution.default or name == _PACKED_CONVOLUTION
    if is_convolution:
        make = _convolution(node, prefers_channels_last)
    elif node.target in _PRODUCTS or name in (_PACKED_LINEAR, _MKL_LINEAR):
        make = _matmul(node)
    else:
        return

    plain = make(Epilogue([node]))
    has_bias = plain.args[2] is not None
    after = epilogue.after(node, claimed, not is_convolution, has_bias)
    is_fusable = node.target is not aten.bmm.default
    # Without an activation, Inductor fuses the sum into whatever follows, unless that is a library call.
    is_own_pass = is_packed or after.activation != "none" or _feeds_library(after.nodes[-1])
    has_work = after.residual or after.bias or after.activation != "none"
    if is_fusable and is_own_pass and has_work:
        claimed.update(after.nodes)
        yield _against_onednn(make(after)) if is_packed else make(after)._replace(spares_pass=True)
    adds_bias_apart = is_convolution and has_bias and node.meta["val"].is_cuda and _feeds_library(node)
    is_followed = all(torch.Tag.pointwise in getattr(user.target, "tags", ()) for user in node.users)
    # Another product's epilogue has taken the sum that follows.
    is_followed &= bool(has_work) or claimed.isdisjoint(node.users)
    yield plain._replace(spares_pass=adds_bias_apart, costs_pass=is_packed and is_followed)
