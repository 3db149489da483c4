"""Withdraws the operators that cost the host more than they save.

PyTorch turns each call's arguments into Python objects, whichever kernel then runs. So once no new kinds of call turn up,
the operators that save less than that costs leave the dispatcher. They return when a remaining one meets a new kind.
"""

import threading
from collections import Counter
from collections.abc import Callable
from dataclasses import dataclass, field

import torch

from anyroc.torch import counting
from anyroc.torch.dynamo import hidden_from_dynamo
from anyroc.torch.operator import Operator

# One call in this many is sampled. It is prime, so as not to fall in step with a network's layers.
_PERIOD = 5
_SAMPLES = 24
# The calls without a new kind, after which a whole step has probably been seen.
_QUIET_CALLS = 480
_NEVER = 1 << 62
# What a call costs the host beyond PyTorch's own, inside a model. On a busy GPU, this much a call is lost at most.
_DETOUR_SECONDS = {"cpu": 5e-6, "cuda": 1e-5}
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

    def pays(self) -> bool:
        """A composite always stays, since its choice must not change within a step."""
        cost = _DETOUR_SECONDS[self.kind]
        return bool(self.operator.trains) or sum((tally.saved - cost) * tally.calls for tally in self.tallies) > 0


class Review:
    """`apply` takes the operators that must be out of the dispatcher, and puts all others in."""

    def __init__(self, apply: Callable[[set[Operator]], None]) -> None:
        self._apply = apply
        self._quiet_calls = 0
        self.begin()

    def begin(self) -> None:
        """All operators have just been put in, perhaps for another model."""
        self._has_withdrawn = False
        self._threads: dict[int, bool] = {}
        self._sampled: Counter[Account] = Counter()
        # The routers count it down, and call `sample` at 0.
        self.countdown = _PERIOD

    def _is_alone(self) -> bool:
        """The dispatcher's tables have no lock for readers. One thread's backward pass runs while that thread waits."""
        self._threads.setdefault(threading.get_ident(), torch._C._current_graph_task_id() >= 0)
        return max(Counter(self._threads.values()).values()) == 1

    def note_news(self) -> None:
        """A call is of a new kind."""
        if self._has_withdrawn and self._is_alone():
            self._apply(set())
            self.begin()
        self._quiet_calls, self.countdown = 0, _PERIOD

    @hidden_from_dynamo
    def sample(self, account: Account) -> None:
        self._sampled[account] += 1
        self._quiet_calls += _PERIOD
        self.countdown = _PERIOD if self._is_alone() else _NEVER
        if self.countdown == _PERIOD and self._quiet_calls >= _QUIET_CALLS and self._sampled.total() >= _SAMPLES:
            self.countdown = _NEVER
            self._withdraw()

    def _withdraw(self) -> None:
        # An operator stays whole if it pays on either device.
        kept = {account.operator for account in self._sampled if account.pays()}
        # One that is seldom called stays in any case, to notice when the model changes.
        rarest, samples = self._sampled.most_common()[-1]
        if not kept and samples <= _SENTINEL_SHARE * self._sampled.total():
            kept.add(rarest.operator)
        losers = [account for account in self._sampled if account.operator not in kept]
        for account in losers:
            counting.count_for(account.operator.name, account.kind, _REASON).calls += 1
        self._has_withdrawn = bool(losers)
        self._apply({account.operator for account in losers})
