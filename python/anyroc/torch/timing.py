"""Times our kernel beside PyTorch's, on a call's own tensors."""

import math
import resource
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from anyroc.torch.devices import Device, Gpu
from anyroc.torch.tensors import tensors_in

Work = Callable[[], object]

# A launch's time on the host counts this much, since the model around the call may be bound by the host.
HOST_WEIGHT = 0.7
# A tie goes to PyTorch.
_MIN_SPEEDUP = 1.02
# After each round, the timing ends if one side is this many times as fast. Long work gets only the first three.
_CPU_MARGINS = (4.0, 1.5, 1.2, 1.15, 1.1, 1.1, 1.1)
_GPU_MARGINS = (math.inf, 1.15, 1.1)
_LONG_SECONDS = 0.05
# Short work repeats within a round.
_MEASUREMENT_SECONDS = 5e-4
_MAX_REPEATS = 16
_GPU_REPEATS = 2
_GPU_HERTZ = 2e9
_MAX_DELAY_SECONDS = 5e-3


class Times(NamedTuple):
    """Each side's best, in seconds."""

    ours: float
    theirs: float
    # On a GPU, how long the host takes to launch ours, and how much less that is.
    on_host: float = math.inf
    saved_on_host: float = 0

    def is_win(self) -> bool:
        return self.theirs >= _MIN_SPEEDUP * self.ours


def _host_seconds(work: Work, repeats: int = 1) -> float:
    start = time.perf_counter()
    for _ in range(repeats):
        work()
    return (time.perf_counter() - start) / repeats


def _preemptions() -> int:
    return resource.getrusage(resource.RUSAGE_SELF).ru_nivcsw


def _on_cpu(sides: Sequence[Work]) -> Times:
    start, best, repeats, is_disturbed = time.perf_counter(), [math.inf, math.inf], 1, [True, True]
    for at, margin in enumerate(_CPU_MARGINS):
        for side, work in enumerate(sides):
            before = _preemptions()
            best[side] = min(best[side], _host_seconds(work, repeats))
            is_disturbed[side] &= _preemptions() > before
        repeats = max(1, min(int(_MEASUREMENT_SECONDS / min(best)), _MAX_REPEATS))
        is_long = time.perf_counter() - start > _LONG_SECONDS
        # On a busy machine, the side that loses may only have lost its core.
        if is_disturbed[best.index(max(best))] and min(best) < _LONG_SECONDS:
            continue
        if (max(best) > margin * min(best) and (at or is_long)) or (at >= 2 and is_long):
            break
    return Times(*best)


def _on_gpu(sides: Sequence[Work], host_weight: float) -> Times:
    """The GPU is held back until a round is queued, so its events see neither the host nor, mostly, other processes."""
    start, on_host, on_gpu = time.perf_counter(), list(map(_host_seconds, sides)), [math.inf, math.inf]
    for margin in _GPU_MARGINS:
        events = [torch.cuda.Event(enable_timing=True) for _ in range(2 * _GPU_REPEATS + 1)]
        torch.cuda._sleep(int(_GPU_HERTZ * min((_GPU_REPEATS + 2) * (sum(on_host) + 5e-5), _MAX_DELAY_SECONDS)))
        events[0].record()
        for at, event in enumerate(events[1:]):
            on_host[at % 2] = min(on_host[at % 2], _host_seconds(sides[at % 2]))
            event.record()
        events[-1].synchronize()
        for at in range(2 * _GPU_REPEATS):
            on_gpu[at % 2] = min(on_gpu[at % 2], events[at].elapsed_time(events[at + 1]) / 1e3)
        best = [gpu + host_weight * host for gpu, host in zip(on_gpu, on_host)]
        if (
            max(best) > margin * min(best)
            or min(_GPU_REPEATS * sum(on_gpu), time.perf_counter() - start) > _LONG_SECONDS
        ):
            break
    return Times(best[0], best[1], on_host[0], on_host[1] - on_host[0])


def compare(device: Device, ours: Work, theirs: Work, host_weight: float) -> Times:
    """Theirs has run before. On a GPU, the host's time to launch a kernel counts by `host_weight`."""
    ours()
    if not isinstance(device, Gpu):
        return _on_cpu((ours, theirs))
    with torch.cuda.device(device.index):
        return _on_gpu((ours, theirs), host_weight)


def _detached(value: Any) -> Any:
    if isinstance(value, Tensor):
        return value.detach().requires_grad_(value.requires_grad)
    return [_detached(one) for one in value] if isinstance(value, list) else value


def with_backward(function: Callable[..., Any], args: Sequence[Any]) -> Work:
    """Both passes, apart from the caller's graph and hooks. As in a model, autocast acts on the forward pass alone."""
    own = _detached(list(args))
    leaves = [tensor for tensor in tensors_in(own) if tensor.requires_grad]

    def work() -> None:
        if outputs := [tensor for tensor in tensors_in(function(*own)) if tensor.requires_grad]:
            with torch._C._DisableAutocast():
                torch.autograd.grad(outputs, leaves, [output.detach() for output in outputs], allow_unused=True)

    return work
