"""Replays a compiled graph as a CUDA graph, wherever that pays and the caller cannot tell.

Inductor's own CUDA graphs overwrite one call's results in the next, so they cannot be a default. Here the results that a
caller sees are copies, and a call runs plainly while the tensors that an earlier one saved are still in use.
"""

import functools
import math
import operator
import re
import threading
import time
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch._guards import TracingContext
from torch._inductor import lowering
from torch._inductor.compile_fx import compile_fx_inner
from torch._inductor.utils import get_first_incompatible_cudagraph_node
from torch.fx import GraphModule, Node

from anyroc.torch import counting
from anyroc.torch.backend.recording import Recording, Roles
from anyroc.torch.dynamo import hidden_from_dynamo
from anyroc.torch.tensors import Unsupported, span, tensors_in

# Of the kernels that Inductor calls, these are known neither to wait for the GPU nor to leave work on the host.
_CALLED = re.compile(
    r"(anyroc|prims)\..*|aten\.\w*(convolution|attention|pool|upsample|_pad|norm|mm|sort|topk|cum|grid_sampler|view)[\w.]*"
    r"|aten\.(rand|randn|randint|uniform|zeros)\..*"
)
_HIGHER_ORDER = "flex_attention", "triton_kernel_wrapper"
# Tuning is over by then, and a graph that runs only a few times takes no memory.
_PLAIN_CALLS = 3
_MAX_RECORDINGS, _MAX_KEYS = 64, 256
# A replay's own work on the host takes about half of this.
_MIN_HOST_SECONDS = 2e-4
_COPIED_BYTES_A_SECOND = 1.5e12
# The copies may take this share of the time that the launches did, and the second if the GPU had to wait for those.
_COPY_SHARES = 0.05, 0.3
_MIN_FREE_SHARE = 1 / 8

_SEVERAL_DEVICES = "it does not keep to one GPU"

# Recordings share memory, so each is queued whole.
_lock = threading.Lock()
_count = functools.partial(counting.count_for, "CUDA graph", "cuda")


def _is_replayable(node: Node) -> bool:
    target: Any = node.args[0] if "auto_functionalized" in str(node.target) else node.target
    if not isinstance(target, torch._ops.OpOverload):
        return target is operator.getitem or str(target).startswith(_HIGHER_ORDER)
    # Efficient attention keeps its seed on the host, but in a capture on the GPU, so its passes would have to agree.
    given = dict(zip((one.name for one in target._schema.arguments), node.args), **node.kwargs)
    if "linalg" in str(target) or ("efficient_attention" in str(target) and given.get("dropout_p")):
        return False
    is_generated = target in lowering.lowerings and target not in lowering.fallbacks
    is_simple = is_generated or target.is_view or torch.Tag.pointwise in target.tags
    return (is_simple and target.namespace == "aten") or bool(_CALLED.fullmatch(str(target)))


def obstacle(module: GraphModule) -> str | None:
    """Why a graph cannot be recorded, if it cannot."""
    nodes = list(module.graph.nodes)
    inputs = [node.meta.get("val") for node in nodes if node.op == "placeholder"]
    if not all(isinstance(one, Tensor) and all(type(n) is int for n in (*one.shape, *one.stride())) for one in inputs):
        return "its shapes are dynamic"
    if {tensor.device.type for tensor in tensors_in(inputs)} - {"meta"} != {"cuda"}:
        return _SEVERAL_DEVICES
    odd = next((node for node in nodes if node.op == "call_function" and not _is_replayable(node)), None)
    odd = odd or get_first_incompatible_cudagraph_node(module)
    return odd and f"it has {odd.target}"


class Recorder:
    """Takes the place of Inductor's `run`, which empties the list of arguments that it is given."""

    def __init__(self, run: Callable[[list[Any]], Any], roles: Roles, index: int, copied_bytes: int) -> None:
        self._run, self._roles, self._index = run, roles, index
        self._copy_seconds = copied_bytes / _COPIED_BYTES_A_SECOND
        self._default_stream = torch.cuda.default_stream(index).cuda_stream
        # By the addresses of the resident inputs. `None` marks those that have been seen once.
        self._recordings: dict[tuple[int, ...], Recording | None] = {}
        self._calls, self._recorded, self._host_seconds, self._is_host_bound = 0, 0, math.inf, False
        self._events = [torch.cuda.Event(enable_timing=True) for _ in range(2)]
        self._last_seconds = 0.0
        self._refusal: str | None = None
        self._replays = _count(None)

    @hidden_from_dynamo
    def __call__(self, args: list[Any]) -> Any:
        self._calls += 1
        if not (reason := self._obstacle()):
            key = tuple([args[at].data_ptr() for at in self._roles.resident])
            with _lock:
                recording = self._recordings.get(key) or self._record(key, args)
                if recording and recording.is_free():
                    self._replays.calls += 1
                    return recording.replay(args)
            if not recording and not self._refusal:
                return self._timed_run(args)
            reason = "an earlier call's saved tensors were in use" if recording else self._refusal
        _count(reason).calls += 1
        return self._run(args)

    def _obstacle(self) -> str | None:
        """A capture is never on the default stream."""
        is_usual = torch._C._cuda_getCurrentRawStream(self._index) == self._default_stream
        if not is_usual or torch._C._cuda_getDevice() != self._index:
            return "the stream or the device is not the default"
        if torch._C._autograd._top_saved_tensors_default_hooks(True) or torch._C._len_torch_dispatch_stack():
            return "saved tensors or operators have hooks"
        return None

    def _timed_run(self, args: list[Any]) -> Any:
        _count("it was warming up, or a replay would not pay").calls += 1
        self._events[0].record()
        start = time.perf_counter()
        results = self._run(args)
        self._last_seconds = time.perf_counter() - start
        self._events[1].record()
        self._host_seconds = min(self._host_seconds, self._last_seconds)
        return results

    def _pays(self) -> bool:
        if self._events[1].query():
            self._is_host_bound = self._events[0].elapsed_time(self._events[1]) / 1e3 < 1.1 * self._last_seconds
        share = _COPY_SHARES[self._is_host_bound]
        return self._host_seconds > _MIN_HOST_SECONDS and self._copy_seconds < share * self._host_seconds

    def _has_memory(self) -> bool:
        free, total = torch.cuda.mem_get_info(self._index)
        return free > _MIN_FREE_SHARE * total

    def _record(self, key: tuple[int, ...], args: list[Any]) -> Recording | None:
        if key not in self._recordings:
            if len(self._recordings) >= _MAX_KEYS:
                self._recordings = {known: one for known, one in self._recordings.items() if one}
            self._recordings[key] = None
            return None
        if self._refusal or self._calls <= _PLAIN_CALLS or not self._pays():
            return None
        self._refusal = "the GPU's memory was short"
        if not self._has_memory():
            return None
        try:
            with counting.paused():
                recording = Recording(self._run, self._roles, args)
        except (RuntimeError, Unsupported) as error:
            self._refusal = f"its capture failed: {error}".partition("\n")[0]
        else:
            if self._has_memory():
                self._recordings[key], self._recorded = recording, self._recorded + 1
                self._refusal = None if self._recorded < _MAX_RECORDINGS else "its weights kept moving"
                return recording
            del recording
        torch.cuda.empty_cache()
        return None


def compile_inner(module: GraphModule, inputs: Sequence[Any], **options: Any) -> Any:
    """Inductor's compiler for a forward or backward graph."""
    reason = obstacle(module)
    outputs = [getattr(one, "meta", {}).get("val") for one in module.graph.output_node().args[0]]
    is_backward = bool(options.get("is_backward"))
    saves = not (options.get("is_inference") or is_backward)
    visible = TracingContext.get().fw_metadata.num_forward if saves else len(outputs)
    compiled = compile_fx_inner(module, inputs, **options)
    # A graph that calls nothing comes back as a plain function.
    if not hasattr(compiled, "current_callable"):
        return compiled
    is_spread = set(compiled.device_types) != {"cuda"} or len(compiled.device_idxs) != 1
    if reason := reason or compiled.disabled_cudagraphs_reason or (_SEVERAL_DEVICES if is_spread else None):
        _count(f"{reason.splitlines()[0]}, counted once a graph").calls += 1
        return compiled
    resident = {*(options.get("static_input_idxs") or ()), *compiled.mutated_input_idxs}
    places = [[at for at in range(len(inputs)) if (at in resident) == is_in] for is_in in (True, False)]
    roles = Roles(places[0], places[1], visible, saves, is_backward)
    copied = tensors_in([[inputs[at] for at in roles.copied], outputs[:visible]])
    (index,), size = compiled.device_idxs, sum(span(one) * one.element_size() for one in copied)
    compiled.current_callable = Recorder(compiled.current_callable, roles, index, size)
    return compiled
