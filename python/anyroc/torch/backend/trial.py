"""Times a candidate beside the call that Inductor would make, on random tensors."""

import contextlib
import functools
from collections.abc import Hashable, Iterator
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor
from torch._dispatch.python import no_python_dispatcher
from torch._guards import tracing
from torch.fx import Node
from torch.utils._python_dispatch import _disable_current_modes
from torch.utils._pytree import tree_map

from anyroc.torch import compiling, counting, timing
from anyroc.torch.backend.candidates import Candidate, Operand
from anyroc.torch.choice import Chooser
from anyroc.torch.devices import Gpu, device_at
from anyroc.torch.plan import planned
from anyroc.torch.tensors import require, span, tensors_in

_READERS = 2


def constant_of(node: Node) -> Any:
    """The value of a node that is one of the graph's attributes."""
    return functools.reduce(getattr, str(node.target).split("."), node.graph.owning_module)


@contextlib.contextmanager
def on_real_tensors() -> Iterator[None]:
    """Steps out of the compiler's modes."""
    with _disable_current_modes(), tracing(None), no_python_dispatcher(), torch.no_grad(), torch._C._DisableAutocast():
        yield


def _hint(size: Any) -> Any:
    if not isinstance(size, torch.SymInt | torch.SymFloat):
        return size
    require(size.node.hint is not None, "a size depends on the data")
    return size.node.hint


def _real(value: Any, generator: torch.Generator | None) -> Any:
    """A value like the fake one. A tensor has no data unless there is a generator."""
    if not isinstance(value, Tensor):
        return _hint(value)
    shape, strides = [_hint(size) for size in value.shape], [_hint(step) for step in value.stride()]
    data = torch.empty(span(torch.empty_strided(shape, strides, device="meta")), dtype=value.dtype, device=value.device)
    if generator and data.is_floating_point() and data.device == generator.device:
        data.uniform_(-0.5, 0.5, generator=generator)
    elif generator:
        data.zero_()
    return data.as_strided(shape, strides)


def _argument(one: Any, generator: torch.Generator | None) -> Any:
    if isinstance(one, Node):
        is_packed = one.op == "get_attr" and getattr(constant_of(one), "is_mkldnn", False)
        return constant_of(one) if is_packed else _real(one.meta["val"], generator)
    if not isinstance(one, Operand):
        return [_argument(item, generator) for item in one] if isinstance(one, list | tuple) else one
    tensor = _argument(one.node, generator)
    tensor = tensor.to_dense() if tensor.is_mkldnn else tensor
    tensor = tensor.flatten(end_dim=-2) if one.is_flattened else tensor.t() if one.is_transposed else tensor
    if not one.layout or tensor.is_contiguous(memory_format=one.layout):
        return tensor
    return (torch.clone if generator else torch.empty_like)(tensor, memory_format=one.layout)


def _signature(value: Any) -> Hashable:
    if isinstance(value, Tensor):
        return value.shape, value.stride(), value.dtype, value.device
    return tuple(map(_signature, value)) if isinstance(value, list) else value


class Trial:
    """Planning starts the compiler's threads, so all trials are made before the first is judged."""

    def __init__(self, candidate: Candidate, is_forced: bool) -> None:
        self._candidate, operator = candidate, candidate.custom.operator
        args, kwargs = self._arguments(candidate.args, None)
        self._device = next(tensors_in(args)).device
        require(self._device.type in ("cpu", "cuda"), f"the device is {self._device.type}")
        if operator.results:
            results = operator.results(*args)
        else:
            inputs = tensors_in([node.meta["val"] for node in candidate.nodes[0].all_input_nodes])
            require(all(isinstance(size, int) for one in inputs for size in one.shape), "its shapes are dynamic")
            results = tree_map(lambda value: _real(value, None), candidate.nodes[0].meta["val"])
        chooser = Chooser(operator, self._device.type, candidate.custom.target, is_forced)
        chooser.screen(results, args)
        self._is_timed, self._plan = chooser.is_timed(args), planned(operator.plan, results, *args, **kwargs)
        self._ours = device_at(self._device.index if self._device.type == "cuda" else -1)
        self._jobs = compiling.start(self._ours, self._plan.calls) if isinstance(self._ours, Gpu) else []
        peer = str(candidate.nodes[0].target), candidate.spares_pass, candidate.costs_pass
        self.key: Hashable = peer, _signature([*args, *kwargs.values()])

    def _arguments(self, args: tuple[Any, ...], generator: torch.Generator | None) -> tuple[list[Any], dict[str, Any]]:
        kwargs = {name: _argument(one, generator) for name, one in self._candidate.kwargs.items()}
        return [_argument(one, generator) for one in args], kwargs

    def wins(self, host_weight: float) -> bool:
        compiling.finish(self._jobs)
        if not self._is_timed:
            return True
        candidate, generator = self._candidate, torch.Generator(self._device)
        args, kwargs = self._arguments(candidate.args, generator)
        peer_args, _ = self._arguments(candidate.peer_args, generator)
        peer = candidate.peer or candidate.nodes[0].target
        residual = args[3] if candidate.spares_pass else None

        def theirs() -> None:
            result = peer(*peer_args, **kwargs)
            if candidate.spares_pass:
                result.relu_() if residual is None else result.add_(residual.view_as(result))

        def ours() -> None:
            result = self._plan.run(*args, **kwargs)
            # It stands for an activation that we lack, which Inductor computes again for each of its readers.
            for _ in range(_READERS * candidate.costs_pass):
                F.hardswish(result)

        with counting.paused():
            theirs()
            return timing.compare(self._ours, ours, theirs, host_weight).is_win()
