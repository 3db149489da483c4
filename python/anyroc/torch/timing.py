"""Times our kernel beside PyTorch's, on a call's own tensors."""

import math
import time
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from anyroc.torch.devices import Device
from anyroc.torch.tensors import tensors_in

Work = Callable[[], object]

# A tie goes to PyTorch.
_MIN_SPEEDUP = 1.02
# The host's part of a time counts this much again, since the model around the call may be bound by the host.
_HOST_WEIGHT = 0.25
# After each round, the timing ends if one side is this many times as fast. Long work gets only the first three.
_MARGINS = (4.0, 1.5, 1.2, 1.15, 1.1, 1.1, 1.1)
_LONG_SECONDS = 0.05
# Short work repeats, so that on a GPU a time is the larger of the host's and the device's, and not their sum.
_MEASUREMENT_SECONDS = 5e-4
_MAX_REPEATS = 16


class Times(NamedTuple):
    """Each side's best, in seconds."""

    ours: float
    theirs: float

    def is_win(self) -> bool:
        return self.theirs >= _MIN_SPEEDUP * self.ours


def _seconds(device: Device, work: Work, repeats: int) -> float:
    device.wait()
    start = time.perf_counter()
    for _ in range(repeats):
        work()
    on_host = time.perf_counter() - start
    device.wait()
    return (time.perf_counter() - start + _HOST_WEIGHT * on_host) / repeats


def compare(device: Device, ours: Work, theirs: Work) -> Times:
    """Theirs has run before."""
    ours()
    start, best, repeats = time.perf_counter(), [math.inf, math.inf], 1
    for at, margin in enumerate(_MARGINS):
        best = [min(known, _seconds(device, work, repeats)) for known, work in zip(best, (ours, theirs))]
        repeats = max(1, min(int(_MEASUREMENT_SECONDS / min(best)), _MAX_REPEATS))
        is_long = time.perf_counter() - start > _LONG_SECONDS
        if (max(best) > margin * min(best) and (at or is_long)) or (at >= 2 and is_long):
            break
    return Times(*best)


def _detached(value: Any) -> Any:
    if isinstance(value, Tensor):
        return value.detach().requires_grad_(value.requires_grad)
    return [_detached(one) for one in value] if isinstance(value, list) else value


def with_backward(function: Callable[..., Any], args: Sequence[Any]) -> Work:
    """Both passes, apart from the caller's graph and hooks."""
    own = _detached(list(args))
    leaves = [tensor for tensor in tensors_in(own) if tensor.requires_grad]

    def work() -> None:
        if outputs := [tensor for tensor in tensors_in(function(*own)) if tensor.requires_grad]:
            torch.autograd.grad(outputs, leaves, [output.detach() for output in outputs], allow_unused=True)

    return work
