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
from anyroc.torch.timing import HOST_WEIGHT, Times

# The review looks in after this many calls. It is prime, so as not to fall in step with a network's layers.
_PERIOD = 13
# The calls without a new kind, after which a whole step has probably been seen.
_QUIET_CALLS = 480
# The calls by which the model of the last verdict is known again.
_KNOWN_CALLS = 3 * _PERIOD
_NEVER = 1 << 62
# What a call costs the host beyond PyTorch's own, inside a model.
_DETOUR_SECONDS = {"cpu": 3e-6, "cuda": 4e-5}
# On a fast host it costs less: this many times the operator's quickest launch.
_DETOUR_LAUNCHES = 4
# Inside a model a launch finds its code out of the caches, and takes this many times as long as when it was timed.
_COLD_FACTOR = 2.5
# The host's time always counts a little, since a step starts with an idle GPU.
_MAX_BUSY_SHARE = 0.8
_SENTINEL_SHARE = 0.25

_REASON = "withdrawn, since its calls cost the host more than they saved, and no longer counted"


def _is_gpu_busy() -> bool:
    """A graph's replays will keep it so. The child of a fork does not count as initialised."""
    if not torch.cuda.is_initialized():
        return False
    return torch.cuda.is_current_stream_capturing() or not torch.cuda.current_stream().query()


@dataclass(slots=True, eq=False)
class Account:
    """One operator on one kind of device."""

    operator: Operator
    kind: str
    # Each signature's calls, and the times that chose its kernel.
    tallies: dict[Counter, Times] = field(default_factory=dict)

    def calls(self) -> int:
        return sum(tally.calls for tally in self.tallies)

    def _gain(self, times: Times, busy_share: float, detour: float) -> float:
        """A GPU's time counts while it has work queued, and otherwise the host's does."""
        saved = times.theirs - times.ours
        if self.kind == "cpu":
            return saved - detour
        on_gpu, on_host = saved - HOST_WEIGHT * times.saved_on_host, _COLD_FACTOR * times.saved_on_host - detour
        return busy_share * on_gpu + (1 - busy_share) * on_host

    def pays(self, busy_share: float) -> bool:
        """A composite always stays, since its choice must not change within a step."""
        detour = min(_DETOUR_SECONDS[self.kind], *(_DETOUR_LAUNCHES * times.on_host for times in self.tallies.values()))
        gain = sum(self._gain(times, busy_share, detour) * tally.calls for tally, times in self.tallies.items())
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
        self._quiet_calls, self._busy_calls, self.countdown.calls = 0, 0, _PERIOD
        for account in self._accounts:
            for tally in account.tallies:
                tally.calls = 0

    def watch(self, account: Account, times: Times) -> Counter:
        """The tally for a signature that has been settled."""
        self._accounts.add(account)
        account.tallies[tally := Counter()] = times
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
        self._quiet_calls, self._busy_calls, self.countdown.calls = 0, 0, _PERIOD

    def _called(self) -> set[Counter]:
        return {tally for account in self._accounts for tally in account.tallies if tally.calls}

    @hidden_from_dynamo
    def sample(self) -> None:
        self._quiet_calls += _PERIOD
        self.countdown.calls = _PERIOD
        self._busy_calls += _PERIOD * _is_gpu_busy()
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
        busy_share = min(self._busy_calls / self._quiet_calls, _MAX_BUSY_SHARE)
        kept = {account.operator for account in calls if account.pays(busy_share)}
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
