"""Chooses between our kernel and PyTorch's, once for each signature.

A new signature goes to PyTorch's kernel first. That raises PyTorch's errors, and shows the strides and types that its
results have. Then our kernel is planned to match, and the two are timed. Where shapes keep changing, as in text
generation, the times of similar signatures stand in.
"""

import functools
from collections.abc import Callable, Hashable, Sequence
from typing import Any

import torch
from torch import Tensor

from anyroc.library import Error
from anyroc.torch import compiling, counting, timing
from anyroc.torch.devices import Device, Gpu, device_at
from anyroc.torch.operator import Operator, Plan, is_deterministic, precision_of, signature_of
from anyroc.torch.review import Review
from anyroc.torch.tensors import Unsupported, require, tensors_in

# With fewer elements in all its tensors, a call cannot save what it costs to make it from Python.
_MIN_ELEMENTS = {"cpu": 1 << 12, "cuda": 1 << 18}
# This many signatures of a bucket are timed, and then speak for the rest.
_TRIALS = 2
_PLANNING_SECONDS = 5e-4
_MAX_CASES = 4096

_AS_FAST = "PyTorch is as fast"

Args = Sequence[Any]


def _bucket(part: object) -> Hashable:
    """A signature with its lengths rounded to powers of two, and with only the smallest strides and settings."""
    if isinstance(part, torch.Size):
        return tuple(length if length <= 8 else (length.bit_length(), length % 8 == 0) for length in part)
    if isinstance(part, tuple):
        return tuple(map(_bucket, part))
    return min(part, 9) if isinstance(part, int) else None if isinstance(part, bytes) else part


class Case:
    """What is known about one signature. It is settled once it has a `count`, and is ours if it also has a `run`."""

    __slots__ = ("count", "device", "jobs", "meetings", "plan", "run", "saved", "times")

    def __init__(self, times: list[timing.Times]) -> None:
        # Those of its bucket.
        self.times = times
        self.count: counting.Count | None = None
        self.run: Callable[..., Any] | None = None
        self.device: Device
        # The seconds that a call saves.
        self.saved = 0.0
        self.meetings = 0
        self.plan: Plan | None = None
        self.jobs: compiling.Jobs = []

    def estimate(self) -> timing.Times | None:
        if len(self.times) < _TRIALS:
            return None
        return timing.Times(*(sum(side) / len(side) for side in zip(*self.times)))


class Chooser:
    """One operator on one kind of device. `theirs` is PyTorch's kernel. With `is_forced` nothing is timed."""

    def __init__(
        self, operator: Operator, kind: str, theirs: Callable[..., Any], is_forced: bool, review: Review | None = None
    ) -> None:
        self._review = review or Review(lambda _: None)
        self._account = self._review.open_account(operator, kind)
        self.operator, self.kind, self.theirs, self.is_forced = operator, kind, theirs, is_forced
        self._cases: dict[Hashable, Case] = {}
        self._buckets: dict[Hashable, list[timing.Times]] = {}
        self._precision = operator.family and precision_of("cuda" if kind == "cuda" else "mkldnn", operator.family)
        # What can change the speed of PyTorch's kernel, or its results' strides.
        self._switches: list[Callable[[], Hashable]] = [torch.get_num_threads] if kind == "cpu" else []
        if self._precision:
            self._switches.append(self._precision)
        if operator.family in ("conv", "rnn"):
            of_cuda = [torch._C._get_cudnn_enabled, torch._C._get_cudnn_benchmark]
            self._switches += of_cuda if kind == "cuda" else [torch._C._get_mkldnn_enabled]

    def __call__(self, args: Args, kwargs: dict[str, Any]) -> Any:
        key = [self.operator.signature(args), is_fixed := is_deterministic()]
        for switch in self._switches:
            key.append(switch())
        if kwargs:
            key += *kwargs, signature_of(list(kwargs.values()))
        case = self._cases.get(whole := tuple(key))
        if case is None or (count := case.count) is None:
            return self._meet(whole, args, kwargs)
        if not (is_fixed or self.is_forced):
            self._account.calls += 1
            self._account.saved += case.saved
            self._review.countdown -= 1
            if self._review.countdown <= 0:
                self._review.sample(self._account, case.device, args)
        if case.run is None:
            count.calls += 1
            return self.theirs(*args, **kwargs)
        if self.operator.obstacle and (reason := self.operator.obstacle(args)):
            return self.fall_back(reason, args, kwargs)
        try:
            results = case.run(case.device.handle(), *args, **kwargs)
        except (Error, Unsupported) as refusal:
            # The library refuses before it writes. It may lack scratch memory that PyTorch's allocator holds.
            reason = str(refusal)
        else:
            count.calls += 1
            return results
        return self.fall_back(reason, args, kwargs)

    @property
    def is_timed(self) -> bool:
        return not self.is_forced and not is_deterministic()

    def _count(self, reason: str | None) -> counting.Count:
        return counting.count_for(self.operator.name, self.kind, reason)

    def fall_back(self, reason: str, args: Args, kwargs: dict[str, Any]) -> Any:
        self._count(reason).calls += 1
        return self.theirs(*args, **kwargs)

    def _meet(self, key: Hashable, args: Args, kwargs: dict[str, Any]) -> Any:
        if (case := self._cases.get(key)) is None:
            for table in (self._cases, self._buckets):
                if len(table) >= _MAX_CASES:
                    table.clear()
            if _bucket(key) not in self._buckets:
                self._review.note_news()
            case = self._cases[key] = Case(self._buckets.setdefault(_bucket(key), []))
        if reason := self._reason_to_wait(case, args):
            return self.fall_back(reason, args, kwargs)

        trial = list(args)
        for at in self.operator.mutated:
            trial[at] = None if args[at] is None else args[at].clone()
        with counting.paused():
            results = (self.operator.results or self.theirs)(*trial, **kwargs)
            try:
                reason = self._choose(case, results, trial, kwargs)
            except (Error, Unsupported) as refusal:
                case.count = self._count(reason := str(refusal))
            except torch.OutOfMemoryError:
                case.count = self._count(reason := "there was no memory to time both")
            except Exception as error:
                # PyTorch has taken the call, so a form that a planner does not expect must not fail it.
                if self.is_forced:
                    raise
                case.count = self._count(reason := f"planning failed with {error!r}")
        if reason is None:
            del results, trial
            return self(args, kwargs)
        if self.operator.mutated or self.operator.results:
            return self.fall_back(reason, args, kwargs)
        self._count(reason).calls += 1
        return results

    def _reason_to_wait(self, case: Case, args: Args) -> str | None:
        if self.operator.obstacle and (reason := self.operator.obstacle(args)):
            return reason
        if (first := next(tensors_in(args), None)) is None:
            return "the argument is a number"
        case.device = device_at(first.get_device())
        if case.device.is_capturing():
            return "it was new during a graph's capture"
        if case.plan or not (times := case.estimate()):
            return None
        if not times.is_win():
            case.count = self._count(_AS_FAST)
            return _AS_FAST
        # A signature is planned once the time that it has missed would have paid for that.
        case.meetings += 1
        has_paid = case.meetings * (times.theirs - times.ours) > times.ours + _PLANNING_SECONDS
        return None if has_paid else "its shapes keep changing"

    def _choose(self, case: Case, results: Any, args: Args, kwargs: dict[str, Any]) -> str | None:
        """Settles the case as ours, or says why it must wait, or raises the reason that settles it as PyTorch's."""
        is_timed = self.is_timed
        if case.plan is None:
            self.screen(results, args)
            case.plan = self.operator.plan(results, *args, **kwargs)
            if isinstance(case.device, Gpu):
                case.jobs = compiling.start(case.device, case.plan.calls)
                # A composite's two kernels leave different graphs, so its choice must not change within a step.
                if is_timed and not self.operator.trains and not compiling.are_done(case.jobs, compiling.BRIEF_SECONDS):
                    return "its kernels were being compiled"
        compiling.finish(case.jobs)
        if is_timed:
            times = case.estimate() or self._time(case, case.plan, args, kwargs)
            require(times.is_win(), _AS_FAST)
            case.saved = times.theirs - times.ours
            self._account.best = max(self._account.best, case.saved)
        case.run, case.count = case.plan.run, self._count(None)
        return None

    def _time(self, case: Case, plan: Plan, args: Args, kwargs: dict[str, Any]) -> timing.Times:
        sides: list[Callable[..., Any]] = [functools.partial(plan.run, case.device.handle()), self.theirs]
        if self.operator.trains and self.operator.trains(args):
            ours, theirs = (timing.with_backward(side, args) for side in sides)
        else:
            ours, theirs = (functools.partial(side, *args, **kwargs) for side in sides)
        case.times.append(times := timing.compare(case.device, ours, theirs))
        self._review.note_news()
        return times

    def screen(self, results: Any, args: Args) -> None:
        """Raises the reason why a call is not worth planning, if there is one."""
        tensors: list[Tensor] = list(tensors_in([args, results]))
        devices = {tensor.device for tensor in tensors if tensor.is_floating_point() and tensor.numel()}
        require(len(devices) <= 1, "the tensors are on several devices")
        if self.is_forced:
            return
        require(sum(tensor.numel() for tensor in tensors) >= _MIN_ELEMENTS[self.kind], "it is too small to gain")
        if not self.is_timed:
            dtype = tensors[0].dtype
            is_rounded = dtype == torch.float32 and self._precision and self._precision() in ("tf32", "bf16")
            is_favoured = dtype in self.operator.favoured and (self.kind == "cuda" or dtype == torch.float32)
            require(is_favoured and not is_rounded, "determinism forbids timing, and PyTorch may be faster")
