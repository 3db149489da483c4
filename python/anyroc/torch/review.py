"""Withdraws the operators that cost the host more than they save.

PyTorch turns each call's arguments into Python objects, whichever kernel then runs. So once no new kinds of call turn up,
the operators that save less than that costs leave the dispatcher. They return when a remaining one meets a new kind.
"""

import collections
import threading
from collections.abc import Callable
from dataclasses import dataclass, field

import torch

from anyroc.torch import counting
from anyroc.torch._native import Counter
from anyroc.torch.dynamo import hidden_from_dynamo
from anyroc.torch.operator import Operator

# The review looks in after this many calls. It is prime, so as not to fall in step with a network's layers.
_PERIOD = 13
# The calls without a new kind, after which a whole step has probably been seen.
_QUIET_CALLS = 480
# The calls by which the model of the last verdict is known again.
_KNOWN_CALLS = 3 * _PERIOD
_NEVER = 1 << 62
# What a call costs the host beyond PyTorch's own, inside a model. On a busy GPU, this much a call is lost at most.
_DETOUR_SECONDS = {"cpu": 3e-6, "cuda": 1e-5}
_SENTINEL_SHARE = 0.25

_REASON = "withdrawn, since its calls cost the host more than they saved, and no longer counted"


@dataclass(slots=True, eq=False)
class Account:
    """One operator on one kind of device."""

    operator: Operator
    kind: str
    # Each signature's calls, and the seconds that each of them saves.
    tallies: dict[Counter, float] = field(default_factory=dict)

    def calls(self) -> int:
        return sum(tally.calls for tally in self.tallies)

    def pays(self) -> bool:
        """A composite always stays, since its choice must not change within a step."""
        gain = sum((saved - _DETOUR_SECONDS[self.kind]) * tally.calls for tally, saved in self.tallies.items())
        return bool(self.operator.trains) or gain > 0


class Review:
    """`apply` takes the operators that must be out of the dispatcher, and puts all others in."""

    def __init__(self, apply: Callable[[set[Operator]], None]) -> None:
        self._apply, self._accounts = apply, set[Account]()
        # The last verdict, and the signatures that it rests on.
        self._losers, self._judged = list[Account](), set[Counter]()
        # The routers count it down, and call `sample` at 0.
        self.countdown = Counter()
        self.begin()

    def begin(self) -> None:
        """All operators have just been put in, perhaps for another model."""
        self._has_withdrawn, self._threads = False, dict[int, bool]()
        self._quiet_calls, self.countdown.calls = 0, _PERIOD
        for account in self._accounts:
            for tally in account.tallies:
                tally.calls = 0

    def watch(self, account: Account, saved: float) -> Counter:
        """The tally for a signature that has been settled."""
        self._accounts.add(account)
        account.tallies[tally := Counter()] = saved
        return tally

    def _is_alone(self) -> bool:
        """The dispatcher's tables have no lock for readers. One thread's backward pass runs while that thread waits."""
        self._threads.setdefault(threading.get_ident(), torch._C._current_graph_task_id() >= 0)
        return max(collections.Counter(self._threads.values()).values()) == 1

    def note_news(self) -> None:
        """A call is of a new kind."""
        if self._has_withdrawn and self._is_alone():
            self._apply(set())
            self.begin()
        self._judged.clear()
        self._quiet_calls, self.countdown.calls = 0, _PERIOD

    def _called(self) -> set[Counter]:
        return {tally for account in self._accounts for tally in account.tallies if tally.calls}

    @hidden_from_dynamo
    def sample(self) -> None:
        self._quiet_calls += _PERIOD
        self.countdown.calls = _PERIOD
        if not self._is_alone():
            self.countdown.calls = _NEVER
        elif self._quiet_calls == _KNOWN_CALLS and self._judged and self._called() <= self._judged:
            self._withdraw()
        elif self._quiet_calls >= _QUIET_CALLS:
            self._judge()
            self._withdraw()

    def _judge(self) -> None:
        calls = {account: account.calls() for account in self._accounts if account.calls()}
        # An operator stays whole if it pays on either device.
        kept = {account.operator for account in calls if account.pays()}
        # One that is seldom called stays in any case, to notice when the model changes.
        rarest = min(calls, key=calls.__getitem__, default=None)
        if rarest and not kept and calls[rarest] <= _SENTINEL_SHARE * sum(calls.values()):
            kept.add(rarest.operator)
        self._losers, self._judged = [account for account in calls if account.operator not in kept], self._called()

    def _withdraw(self) -> None:
        for account in self._losers:
            counting.count_for(account.operator.name, account.kind, _REASON).calls += 1
        self._has_withdrawn, self.countdown.calls = bool(self._losers), _NEVER
        self._apply({account.operator for account in self._losers})
