"""Replaces those nodes of a graph for which one of our operators is faster."""

import operator
from collections.abc import Hashable
from typing import Any

import torch
from torch import Tensor
from torch._guards import detect_fake_mode
from torch._inductor.graph import GraphLowering
from torch.fx import Graph, Node

from anyroc.library import Error
from anyroc.torch import counting
from anyroc.torch.backend import graphs
from anyroc.torch.backend.candidates import Candidate, Operand, candidates
from anyroc.torch.backend.epilogue import RESHAPES
from anyroc.torch.backend.trial import Trial, constant_of, on_real_tensors
from anyroc.torch.tensors import Unsupported, is_misaligned, realigned, tensors_in
from anyroc.torch.timing import HOST_WEIGHT

aten = torch.ops.aten


def _may_change_layouts(graph: Graph) -> bool:
    """`as_strided` and other libraries' operators rely on the strides that the graph was traced with."""
    names = [str(node.target) for node in graph.nodes if isinstance(node.target, torch._ops.OperatorBase)]
    return all(name.startswith(("aten.", "prims.", "mkl")) and "as_strided" not in name for name in names)


def _trial(candidate: Candidate, is_forced: bool) -> Trial | str:
    try:
        return Trial(candidate, is_forced)
    except (Error, Unsupported) as refusal:
        return str(refusal)


def _reason_against(trial: Trial, host_weight: float) -> str | None:
    try:
        return None if trial.wins(host_weight) else "Inductor's call is as fast"
    except (Error, Unsupported) as refusal:
        return str(refusal)
    except torch.OutOfMemoryError:
        return "there was no memory to time both"


def _choose(graph: Graph, is_forced: bool, prefers_channels_last: bool, host_weight: float) -> list[Candidate]:
    claimed: set[Node] = set()
    offers = [list(candidates(node, claimed, prefers_channels_last)) for node in graph.nodes]
    trials = [[(candidate, _trial(candidate, is_forced)) for candidate in own] for own in offers if own]
    chosen, verdicts = [], dict[Hashable, str | None]()
    for own in trials:
        for candidate, trial in own:
            if isinstance(trial, Trial) and trial.key not in verdicts:
                verdicts[trial.key] = _reason_against(trial, host_weight)
            if not (reason := verdicts[trial.key] if isinstance(trial, Trial) else trial):
                chosen.append(candidate)
                break
        else:
            kind = next(tensors_in(candidate.nodes[0].meta["val"])).device.type
            counting.count_for(candidate.custom.operator.name, kind, f"{reason}, counted once a node").calls += 1
    return chosen


def _add(graph: Graph, target: Any, args: tuple[Any, ...], kwargs: dict[str, Any] | None = None) -> Node:
    node = graph.call_function(target, args, kwargs)
    args, kwargs = torch.fx.map_arg((args, node.kwargs), lambda one: one.meta["val"])
    with detect_fake_mode(args):  # type: ignore[union-attr]
        node.meta["val"] = target(*args, **kwargs)
    return node


def _plain(constant: Tensor, layout: torch.memory_format | None) -> Tensor | None:
    """A copy in the form that our kernels read, unless they can read the constant itself."""
    with on_real_tensors():
        if constant.is_mkldnn:
            return constant.to_dense().contiguous(memory_format=layout or torch.contiguous_format)
        return realigned(constant.detach()) if is_misaligned(constant) else None


def _argument(graph: Graph, one: Any) -> Any:
    if not isinstance(one, Node | Operand):
        return one
    one = Operand(one) if isinstance(one, Node) else one
    node = one.node
    if node.op == "get_attr" and (dense := _plain(constant_of(node), one.layout)) is not None:
        name, mode = f"{node.target}_dense".replace(".", "_"), node.meta["val"].fake_mode
        graph.owning_module.register_buffer(name, dense)  # type: ignore[union-attr]
        node = graph.get_attr(name)
        node.meta["val"] = mode.from_tensor(dense, static_shapes=True)
    if one.is_flattened and node.meta["val"].dim() != 2:
        return _add(graph, aten.reshape.default, (node, [-1, _size(graph, node, -1)]))
    return _add(graph, aten.permute.default, (node, [1, 0])) if one.is_transposed else node


def _split_gradients(graph: Graph) -> None:
    """A convolution's two gradients share no work, so each can have its own fastest kernel."""
    for node in graph.find_nodes(op="call_function", target=aten.convolution_backward.default):
        *settings, (of_data, *of_weights) = node.args
        users = [user for user in node.users if user.target is operator.getitem and user.args[1] == 0]
        if of_data and of_weights[0] and users:
            with graph.inserting_before(node):
                own = graph.call_function(node.target, (*settings, [True, False, False]))
            node.args, (dx, *rest) = (*settings, [False, *of_weights]), node.meta["val"]
            own.meta.update(node.meta, val=(dx, None, None))
            node.meta["val"] = None, *rest
            for user in users:
                user.replace_input_with(node, own)


def _size(graph: Graph, node: Node, dim: int) -> Any:
    size = node.meta["val"].shape[dim]
    return size if isinstance(size, int) else _add(graph, aten.sym_size.int, (node, dim))


def _replace(graph: Graph, candidate: Candidate) -> None:
    first, last = candidate.nodes[0], candidate.nodes[-1]
    with graph.inserting_before(last):
        args = tuple(_argument(graph, one) for one in candidate.args)
        node = _add(graph, candidate.custom.target, args, candidate.kwargs)
        reshape = next((one for one in candidate.nodes if one.target in RESHAPES), None)
        if reshape:
            node = _add(graph, aten.reshape.default, (node, reshape.args[1]))
        elif candidate.custom.operator.results and node.meta["val"].dim() != first.meta["val"].dim():
            x: Any = first.args[0]
            outer = [_size(graph, x, dim) for dim in range(x.meta["val"].dim() - 1)]
            node = _add(graph, aten.reshape.default, (node, [*outer, _size(graph, node, -1)]))
    # With the old value, Inductor sees any change of layout, and passes it on to the users.
    node.meta.update(last.meta)
    node.meta.pop("eager_input_vals", None)
    last.replace_all_uses_with(node)
    for old in reversed(candidate.nodes):
        graph.erase_node(old)


def rewrite(graph: Graph, is_forced: bool, is_inference: bool) -> None:
    module: Any = graph.owning_module
    _split_gradients(graph)
    prefers_channels_last = GraphLowering.decide_layout_opt(module, is_inference=is_inference)
    # A CUDA graph leaves the host nothing to launch.
    host_weight = HOST_WEIGHT if graphs.obstacle(module) else 0
    with on_real_tensors():
        chosen = _choose(graph, is_forced, prefers_channels_last and _may_change_layouts(graph), host_weight)
    # From the last on, since a candidate names the nodes of those before it.
    places = {node: at for at, node in enumerate(graph.nodes)}
    for candidate in sorted(chosen, key=lambda one: places[one.nodes[-1]], reverse=True):
        _replace(graph, candidate)
    for node in list(graph.find_nodes(op="get_attr")):
        if not node.users:
            graph.erase_node(node)
