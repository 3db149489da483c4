"""Withdraws the operators that cost the host more than they save.

PyTorch turns each call's arguments into Python objects, whichever kernel then runs. That is free while a GPU has work
queued, and otherwise it slows the model. So a model's first calls are sampled, and the operators that lose leave the
dispatcher. They return when a remaining operator meets a new kind of call.
"""

import itertools
import statistics
import threading
import time
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

import torch

from anyroc.torch import counting
from anyroc.torch.devices import Device
from anyroc.torch.dynamo import hidden_from_dynamo
from anyroc.torch.operator import Operator

# One call in this many is sampled. It is prime, so as not to fall in step with a network's layers.
_PERIOD = 3
_SAMPLES = 32
# Sampling ends after this many rounds without a change, so that a passing stall cannot cost a long run its operators.
_QUIET_ROUNDS = 3
_NEVER = 1 << 62
# What a call costs the host beyond PyTorch's own, inside a model.
_DETOUR_SECONDS = {"cpu": 5e-6, "cuda": 1.5e-5}
# A GPU is idle at the start of any step.
_USUAL_IDLE_SHARE = 0.15
_SENTINEL_SHARE = 0.25

_REASON = "withdrawn, since its calls cost the host more than they saved, and no longer counted"


@dataclass(slots=True)
class Tally:
    """One signature's calls, and the seconds that each saves."""

    saved: float
    calls: int = 0


@dataclass(slots=True, eq=False)
class Account:
    """One operator on one kind of device."""

    operator: Operator
    kind: str
    tallies: list[Tally] = field(default_factory=list)

    def calls(self) -> int:
        return sum(tally.calls for tally in self.tallies)

    def saved(self) -> float:
        """In an average call."""
        return sum(tally.saved * tally.calls for tally in self.tallies) / max(self.calls(), 1)


class Review:
    """`apply` takes the operators that must be out of the dispatcher, and puts all others in."""

    def __init__(self, apply: Callable[[set[Operator]], None]) -> None:
        self._apply = apply
        self._withdrawn: set[Account] = set()
        self._threads: dict[int, bool] = {}
        # The samples up to the first withdrawal.
        self._seen: Counter[Account] = Counter()
        self._restart()

    def _restart(self, quiet_rounds: int = 0) -> None:
        # Each has an account, the time, and whether the GPU was idle.
        self._samples: list[tuple[Account, float, bool]] = []
        self._quiet_rounds = quiet_rounds
        # The routers count it down, and call `sample` at 0.
        self.countdown = _PERIOD if quiet_rounds < _QUIET_ROUNDS else _NEVER

    def _is_alone(self) -> bool:
        """The dispatcher's tables have no lock for readers. One thread's backward pass runs while that thread waits."""
        self._threads.setdefault(threading.get_ident(), torch._C._current_graph_task_id() >= 0)
        return max(Counter(self._threads.values()).values()) == 1

    def begin(self) -> None:
        """All operators have just been put in, perhaps for another model."""
        self._threads, self._withdrawn, self._seen = {}, set(), Counter()
        self._restart()

    def note_news(self) -> None:
        """A call is of a new kind, or was timed, which drains a GPU."""
        if self._withdrawn and self._is_alone():
            self._apply(set())
            self.begin()
        self._restart()

    @hidden_from_dynamo
    def sample(self, account: Account, device: Device) -> None:
        self.countdown = _PERIOD
        if not self._is_alone() or device.is_capturing():
            return
        self._samples.append((account, time.perf_counter(), device.is_idle()))
        if len(self._samples) >= _SAMPLES:
            self._restart(0 if self._withdraw(self._losers()) else self._quiet_rounds + 1)

    def _losers(self) -> set[Account]:
        """On a GPU, an operator loses if what it saves would fit into the time that the GPU waits for the host."""
        accounts, times, idle = zip(*self._samples)
        sampled, losers = Counter[Account](accounts), set()
        if not self._withdrawn:
            self._seen += sampled
        period = statistics.median(later - earlier for earlier, later in itertools.pairwise(times))
        slack = (sum(idle) - _USUAL_IDLE_SHARE * _SAMPLES) * period
        for account in sorted(sampled, key=Account.saved):
            calls, saved, cost = sampled[account] * _PERIOD, account.saved(), _DETOUR_SECONDS[account.kind]
            if saved < cost if account.kind == "cpu" else saved * calls < slack:
                losers.add(account)
                slack -= (saved + cost) * calls
        # An operator stays whole if it pays on either device, and a composite's choice must not change within a step.
        kept = {account.operator for account in sampled if account not in losers or account.operator.trains}
        return {account for account in losers if account.operator not in kept}

    def _withdraw(self, losers: set[Account]) -> bool:
        """Says whether that changed anything."""
        before, after = self._withdrawn, self._withdrawn | losers
        # One that is seldom called stays in any case, to notice when the model changes.
        rarest, samples = self._seen.most_common()[-1]
        if after >= set(self._seen) and samples <= _SENTINEL_SHARE * self._seen.total():
            after.remove(rarest)
        for account in after - before:
            counting.count_for(account.operator.name, account.kind, _REASON).calls += 1
        self._withdrawn = after
        self._apply({account.operator for account in after})
        return after != before
