"""Chooses between a shortcut and the usual way, at the second call of a signature."""

import collections
import contextlib
import functools
import inspect
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor
from torch._C import DispatchKey, DispatchKeySet
from torch._C._dynamo.guards import TensorGuards

from anyroc.torch import compiling, counting, timing
from anyroc.torch._native import Counter, Shortcuts
from anyroc.torch.choice import bucket_of
from anyroc.torch.devices import Device, Gpu, device_at
from anyroc.torch.dynamo import hidden_from_dynamo
from anyroc.torch.operator import DETERMINISM, precision_of
from anyroc.torch.review import Review
from anyroc.torch.shortcuts.functions import Function
from anyroc.torch.shortcuts.passes import IS_NOT_FORWARD_MODE, Form, Passes
from anyroc.torch.tensors import FLOATS, is_misaligned, require, tensors_in

# The calls that pass before the next meeting: if PyTorch's state is in the way, and if the signature itself is.
_LATER, _MUCH_LATER = 100, 100_000
# Beyond this many signatures of a bucket, shapes keep changing. One must then recur more often than a model has layers.
_MAX_IN_BUCKET, _RECURRENCES = 8, 250
_MAX_BUCKETS = 4096
# On the CPU, a larger call takes so long that a shortcut would not repay its timing.
_MAX_CPU_ELEMENTS = 1 << 19
# Less than an operator's, since more of the host's time is at stake, and it must not excuse a slower kernel.
_HOST_WEIGHT = 0.4
_MAX_SLOWDOWN = 1.02

_PLAIN_KEYS = functools.reduce(
    DispatchKeySet.add,
    (getattr(DispatchKey, f"{layer}{kind}") for layer in ("", "Autograd", "Autocast") for kind in ("CPU", "CUDA")),
    DispatchKeySet(DispatchKey.BackendSelect).add(DispatchKey.ADInplaceOrView),
).raw_repr()
_saved_tensors_hooks = functools.partial(torch._C._autograd._top_saved_tensors_default_hooks, True)

Conditions = list[tuple[Callable[[], object], object]]


@dataclass(frozen=True)
class Route:
    guard: Callable[..., bool]
    conditions: Conditions
    run: Callable[..., Any]
    count: Counter


def _is_plain(tensor: Tensor) -> bool:
    """Whether nothing but autograd and autocast stands between this thread's calls and the tensor's data."""
    keys = torch._C._dispatch_keys(tensor) | torch._C._dispatch_tls_local_include_set()
    return not keys.raw_repr() & ~_PLAIN_KEYS and not is_misaligned(tensor)


def _wins(device: Device, times: timing.Times) -> bool:
    """A GPU's tie goes to the shortcut, whose saving on the host is sure, though a backward pass's noise may hide it."""
    if not isinstance(device, Gpu):
        return times.is_win()
    return times.ours + _HOST_WEIGHT * min(times.saved_on_host, 0) <= _MAX_SLOWDOWN * times.theirs


@contextlib.contextmanager
def _without_cached_casts() -> Iterator[None]:
    """In training, each step casts its weights anew."""
    before = torch.is_autocast_cache_enabled()
    torch.set_autocast_cache_enabled(before and not torch.is_grad_enabled())
    try:
        yield
    finally:
        torch.set_autocast_cache_enabled(before)


class ShortcutChooser:
    """One function. Without a review it is forced, and nothing is timed. `shortcuts` reads the public attributes."""

    classes = Tensor, torch.nn.Parameter
    singletons = ()
    switch = torch.is_grad_enabled

    def __init__(self, function: Function, review: Review | None) -> None:
        self._function, self._review, self._parameters = function, review, inspect.signature(function.plan)
        self.watch = review and (review.countdown, review.sample)
        # A route's guard sees all that changes a tensor's or the thread's dispatch keys. These are the other observers.
        self.conditions: Conditions = [
            *((switch, False) for switch in DETERMINISM),
            (torch._C._is_torch_function_mode_enabled, False),
            (torch._C._are_functorch_transforms_active, False),
            (torch._C._autograd._profiler_enabled, False),
            IS_NOT_FORWARD_MODE,
        ]
        self._buckets = collections.Counter[Hashable]()
        self.shortcuts = Shortcuts(self)

    @hidden_from_dynamo
    def meet(self, key: bytes, misses: int, args: Sequence[Any], kwargs: dict[str, Any] | None) -> int:
        kwargs = kwargs or {}
        tensors = [one for one in (*args, *kwargs.values()) if isinstance(one, Tensor)]
        try:
            named = self._parameters.bind(None, None, *args, **kwargs).arguments
            self._screen(tensors, named)
            device = device_at(tensors[0].get_device())
            # Checkpointing runs a function twice, and the two runs must save the same tensors.
            if not all(map(_is_plain, tensors)) or device.is_capturing() or _saved_tensors_hooks():
                return _LATER if self._review else 0
            if not self._is_worth_planning(tensors, misses):
                return _RECURRENCES
            with counting.paused(), _without_cached_casts():
                self._choose(key, Form(self._function, args, kwargs), tensors, named, device)
        except Exception:  # noqa: BLE001
            # The usual way raises PyTorch's errors, and the report has its reasons.
            return _MUCH_LATER
        return 0

    def _screen(self, tensors: Sequence[Tensor], named: dict[str, Any]) -> None:
        # A tensor can also stand for a number, and its value is no part of the signature.
        are_operands = all(one.dim() and one.dtype in FLOATS for one in tensors_in(list(named.values())))
        require(are_operands and len({one.device for one in tensors}) == 1, "an argument is no operand")
        require(len(set(map(id, tensors))) == len(tensors), "a guard refuses a tensor that comes twice")
        require(not named.get("dropout_p"), "it draws random numbers")
        is_small = sum(map(Tensor.numel, tensors)) <= _MAX_CPU_ELEMENTS
        require(
            tensors[0].is_cuda or (tensors[0].is_cpu and (is_small or not self._review)), "it would gain too little"
        )

    def _is_worth_planning(self, tensors: Sequence[Tensor], misses: int) -> bool:
        if not self._review:
            return True
        if len(self._buckets) >= _MAX_BUCKETS:
            self._buckets.clear()
        if (bucket := (bucket_of(tensors), torch.is_grad_enabled())) not in self._buckets:
            self._review.note_news()
        self._buckets[bucket] += 1
        return self._buckets[bucket] <= _MAX_IN_BUCKET or misses > _RECURRENCES

    def _choose(self, key: bytes, form: Form, tensors: list[Tensor], named: dict[str, Any], device: Device) -> None:
        written = {id(named.get(name)) for name in ("running_mean", "running_var")}
        trial = [one.detach().requires_grad_(one.requires_grad) for one in tensors]
        trial = [own.clone() if id(one) in written else own for one, own in zip(tensors, trial)]
        require(all(own.stride() == one.stride() for one, own in zip(tensors, trial)), "a statistic has gaps")
        first = next(own for one, own in zip(tensors, trial) if one is named.get("input", one))
        passes = Passes(form, trial, first, [type(one) is torch.nn.Parameter for one in tensors])
        if isinstance(device, Gpu):
            compiling.finish(compiling.start(device, passes.calls))

        ours, theirs = (functools.partial(side, *trial) for side in (passes.run, form.usual))
        if passes.training:
            sides = (lambda *own: next(tensors_in(passes.run(*own)))), form.usual
            ours, theirs = (timing.with_backward(side, trial) for side in sides)  # type: ignore[assignment]
        if self._review:
            require(_wins(device, timing.compare(device, ours, theirs, _HOST_WEIGHT)), "the usual way is as fast")
            if passes.training:
                passes.training.close = functools.partial(self.shortcuts.close, key)
        guard = TensorGuards(*tensors, dynamic_dims_sizes=None, dynamic_dims_strides=None).check
        count = counting.count_for(self._function.built_in.__name__, first.device.type, None)
        self.shortcuts.add(key, Route(guard, self._states(first, bool(passes.training)), passes.run, count))

    def _states(self, first: Tensor, trains: bool) -> Conditions:
        kind, family, switches = first.device.type, self._function.family, list(self._function.switches)
        if torch.is_autocast_enabled(kind):
            switches.append(functools.partial(torch.get_autocast_dtype, kind))
        elif family and first.dtype == torch.float32:
            switches.append(precision_of("cuda" if kind == "cuda" else "mkldnn", family))
        switches += [_saved_tensors_hooks] * trains + [torch.get_num_threads] * (kind == "cpu")
        return [(switch, switch()) for switch in switches]
