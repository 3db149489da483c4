"""Chooses between our kernel and PyTorch's, once for each signature.

A new signature goes to PyTorch's kernel first. That raises PyTorch's errors, and shows the strides and types that its
results have. Then our kernel is planned to match, and the two are timed. Where shapes keep changing, as in text
generation, the times of similar signatures stand in.
"""

import contextlib
import functools
import re
from collections.abc import Callable, Hashable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.autograd.graph import saved_tensors_hooks

from anyroc.library import Error
from anyroc.torch import compiling, counting, timing
from anyroc.torch._native import Counter, Router
from anyroc.torch.devices import Device, Gpu, device_at
from anyroc.torch.dynamo import hidden_from_dynamo
from anyroc.torch.operator import DETERMINISM, Operator, is_deterministic, precision_of
from anyroc.torch.plan import Plan, planned
from anyroc.torch.review import Account, Review
from anyroc.torch.tensors import Unsupported, is_misaligned, require, tensors_in

# This many signatures of a bucket are timed, and then speak for the rest.
_TRIALS = 2
_PLANNING_SECONDS = 5e-4
# What a call costs in Python while its signature has no route.
_MEETING_SECONDS = 2e-5
_MAX_CASES = 4096
# A longer list of numbers holds the lengths of sequences.
_MAX_SETTINGS = 5

_TIE = timing.Times(0, 0)
_AS_FAST = "PyTorch is as fast"

Args = Sequence[Any]
Kwargs = dict[str, Any]


def bucket_of(part: Any) -> Hashable:
    """A signature with its lengths rounded to powers of two, and with only the smallest strides and settings."""
    if isinstance(part, Tensor):
        lengths = tuple(length if length <= 8 else (length.bit_length(), length % 8 == 0) for length in part.shape)
        return lengths, tuple(min(stride, 9) for stride in part.stride()), part.dtype, part.get_device()
    if isinstance(part, list) and len(part) > _MAX_SETTINGS and isinstance(part[0], int):
        return None
    if isinstance(part, list | tuple):
        return tuple(map(bucket_of, part))
    return min(part, 9) if isinstance(part, int) else part


@contextlib.contextmanager
def _without_trace(index: int) -> Iterator[None]:
    """For a trial that neither the generator nor a checkpoint must notice."""
    with torch.random.fork_rng([index] if index >= 0 else []), saved_tensors_hooks(Tensor.detach, lambda saved: saved):
        yield


class Case:
    """What is known about a signature that has no route yet."""

    __slots__ = ("device", "is_timed", "jobs", "meetings", "plan", "times")

    def __init__(self, times: list[timing.Times], device: Device, is_timed: bool) -> None:
        self.device, self.is_timed = device, is_timed
        # Those of its bucket.
        self.times = times
        self.meetings = 0
        self.plan: Plan | None = None
        self.jobs: compiling.Jobs = []

    def estimate(self) -> timing.Times | None:
        if len(self.times) < _TRIALS:
            return None
        return timing.Times(*(sum(side) / len(side) for side in zip(*self.times)))


class Chooser:
    """One operator on one kind of device. `theirs` is PyTorch's kernel. With `is_forced` nothing is timed.

    Calls go to `router`, which reads the public attributes, and comes back to `meet` until a signature has its route.
    """

    singletons = torch.dtype, torch.memory_format

    def __init__(
        self, operator: Operator, kind: str, theirs: Callable[..., Any], is_forced: bool, review: Review | None = None
    ) -> None:
        self.operator, self.kind, self.theirs, self.is_forced = operator, kind, theirs, is_forced
        self._review, self._account = review, Account(operator, kind)
        self.watch = review and (review.countdown, review.sample)
        self.flags, self.ignored = list(operator.flags), operator.ignored
        self.describe = self._describe if operator.describe else None
        self._cases: dict[bytes, Case] = {}
        self._buckets: dict[Hashable, list[timing.Times]] = {}
        self._precision = operator.family and precision_of("cuda" if kind == "cuda" else "mkldnn", operator.family)
        self.switches = [*DETERMINISM, *operator.switches]
        # What can change the speed of PyTorch's kernel, or its results' strides.
        if kind == "cpu":
            self.switches.append(torch.get_num_threads)
        self.f32_switches = [self._precision] if self._precision and not operator.results else []
        if operator.family in ("conv", "rnn") and not operator.results:
            of_cuda = [torch._C._get_cudnn_enabled, torch._C._get_cudnn_benchmark]
            self.switches += of_cuda if kind == "cuda" else [torch._C._get_mkldnn_enabled]

    @functools.cached_property
    def router(self) -> Router:
        return Router(self)

    def _is_random(self, args: Args) -> bool:
        return bool(self.operator.is_random and self.operator.is_random(args))

    def is_timed(self, args: Args) -> bool:
        return not (self.is_forced or is_deterministic() or self._is_random(args))

    @hidden_from_dynamo
    def _describe(self, args: Args) -> object:
        describe, obstacle = self.operator.describe, self.operator.obstacle
        kept = describe(args) if describe else [one for at, one in enumerate(args) if at not in self.ignored]
        return kept, obstacle and obstacle(args)

    @hidden_from_dynamo
    def recover(self, error: BaseException, count: Counter | None, args: Args, kwargs: Kwargs | None) -> Any:
        """The route with this count has raised `error`. Without a count, the call has no signature."""
        if count is None and isinstance(error, Exception):
            reason = str(error).partition("\n")[0]
        elif count is self._count(None) and isinstance(error, Error | Unsupported):
            # The library refuses before it writes. With its address, each tensor would have a reason of its own.
            reason = re.sub(r" is 0x\w+, which", "", str(error))
        else:
            try:
                raise error
            finally:
                # A cycle through the traceback would keep the tensors.
                del error
        return self._fall_back(reason, args, kwargs or {})

    @hidden_from_dynamo
    def meet(self, key: bytes, args: Args, kwargs: Kwargs | None) -> Any:
        kwargs = kwargs or {}
        if reason := self._obstacle(args):
            self.router.add(key, self.theirs, self._count(reason), None)
            return self._fall_back(reason, args, kwargs)
        index = next(tensors_in(args)).get_device()
        case = self._cases.get(key) or self._open(key, device_at(index), args, kwargs)
        if reason := self._reason_to_wait(key, case):
            return self._fall_back(reason, args, kwargs)

        trial = list(args)
        for at in self.operator.mutated:
            trial[at] = None if args[at] is None else torch.empty_like(args[at]).copy_(args[at])
        is_random = self._is_random(args)
        with counting.paused(), _without_trace(index) if is_random else contextlib.nullcontext():
            results = (self.operator.results or self.theirs)(*trial, **kwargs)
            try:
                reason = self._choose(key, case, results, trial, kwargs)
            except (Error, Unsupported) as refusal:
                reason = self._settle(key, case, str(refusal))
            except torch.OutOfMemoryError:
                reason = self._settle(key, case, "there was no memory to time both")
            except Exception as error:
                # PyTorch has taken the call, so a form that a planner does not expect must not fail it.
                if self.is_forced:
                    raise
                reason = self._settle(key, case, f"planning failed with {error!r}")
        if reason is None:
            del results, trial
            return self.router(*args, **kwargs)
        if self.operator.mutated or self.operator.results or is_random:
            return self._fall_back(reason, args, kwargs)
        self._count(reason).calls += 1
        return results

    def _open(self, key: bytes, device: Device, args: Args, kwargs: Kwargs) -> Case:
        for table in (self.router, self._cases, self._buckets, self._account.tallies):
            if len(table) >= _MAX_CASES:
                table.clear()
        switches = self.switches + self.f32_switches
        bucket = bucket_of([self._describe(args), *kwargs.items()]), *(switch() for switch in switches)
        if self._review and bucket not in self._buckets:
            self._review.note_news()
        return self._cases.setdefault(key, Case(self._buckets.setdefault(bucket, []), device, self.is_timed(args)))

    def _count(self, reason: str | None) -> Counter:
        return counting.count_for(self.operator.name, self.kind, reason)

    def _route(
        self, key: bytes, case: Case, run: Callable[..., Any], reason: str | None, times: timing.Times = _TIE
    ) -> None:
        tally = self._review.watch(self._account, times) if self._review and case.is_timed else None
        self.router.add(key, run, self._count(reason), tally)
        self._cases.pop(key, None)

    def _settle(self, key: bytes, case: Case, reason: str) -> str:
        """Leaves a signature to PyTorch."""
        self._route(key, case, self.theirs, reason)
        return reason

    def _fall_back(self, reason: str, args: Args, kwargs: Kwargs) -> Any:
        self._count(reason).calls += 1
        return self.theirs(*args, **kwargs)

    def _obstacle(self, args: Args) -> str | None:
        if not (tensors := list(tensors_in(args))):
            return "the argument is a number"
        flagged = (reason for flag, reason in self.operator.flags.items() if reason and any(map(flag, tensors)))
        return next(flagged, None) or (self.operator.obstacle(args) if self.operator.obstacle else None)

    def _reason_to_wait(self, key: bytes, case: Case) -> str | None:
        if case.device.is_capturing():
            return "it was new during a graph's capture"
        if case.plan or not case.is_timed or not (times := case.estimate()):
            return None
        if not times.is_win():
            return self._settle(key, case, _AS_FAST)
        # A signature is planned once the time that it has missed would have paid for that.
        case.meetings += 1
        has_paid = case.meetings * (times.theirs - times.ours + _MEETING_SECONDS) > times.ours + _PLANNING_SECONDS
        return None if has_paid else "its shapes keep changing"

    def _choose(self, key: bytes, case: Case, results: Any, args: Args, kwargs: Kwargs) -> str | None:
        """Settles the signature as ours, or says why it must wait, or raises the reason that leaves it to PyTorch."""
        is_timed, device, times = case.is_timed, case.device, _TIE
        if case.plan is None:
            self.screen(results, args)
            case.plan = planned(self.operator.plan, results, *args, **kwargs)
            if isinstance(device, Gpu):
                case.jobs = compiling.start(device, case.plan.calls)
                # A composite's two kernels leave different graphs, so its choice must not change within a step.
                if is_timed and not self.operator.trains and not compiling.are_ready(case.jobs):
                    return "its kernels were being compiled"
        compiling.finish(case.jobs)
        if is_timed:
            times = (estimate := case.estimate()) or self._time(device, case.plan, args, kwargs)
            case.times += [] if estimate else [times]
            require(times.is_win(), _AS_FAST)
        self._route(key, case, case.plan.run, None, times)
        return None

    def _time(self, device: Device, plan: Plan, args: Args, kwargs: Kwargs) -> timing.Times:
        if self.operator.trains and self.operator.trains(args):
            ours, theirs = (timing.with_backward(side, args) for side in (plan.run, self.theirs))
        else:
            ours, theirs = (functools.partial(side, *args, **kwargs) for side in (plan.run, self.theirs))
        return timing.compare(device, ours, theirs, timing.HOST_WEIGHT)

    def screen(self, results: Any, args: Args) -> None:
        """Raises the reason why a call is not worth planning, if there is one."""
        tensors: list[Tensor] = list(tensors_in([args, results]))
        devices = {tensor.device for tensor in tensors if tensor.is_floating_point() and tensor.numel()}
        require(len(devices) <= 1, "the tensors are on several devices")
        require(not self.operator.results or not any(map(is_misaligned, args)), "a tensor is not aligned")
        if not self.is_forced and not self.is_timed(args):
            dtype = tensors[0].dtype
            is_rounded = dtype == torch.float32 and self._precision and self._precision() in ("tf32", "bf16")
            is_favoured = dtype in self.operator.favoured and (self.kind == "cuda" or dtype == torch.float32)
            require(is_favoured and not is_rounded, "determinism or dropout forbids timing, and PyTorch may be faster")
