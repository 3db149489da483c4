"""Withdraws the operators that cost the host more than they save.

A call passes through Python even if PyTorch's kernel then runs. That is free while a GPU has work queued, and otherwise
it slows the model. So once no new kinds of call turn up, each operator's savings are set against that cost, and those
that lose leave the dispatcher. They return when a remaining operator meets a new kind of call.
"""

import statistics
import threading
import time
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import torch

from anyroc.torch import counting
from anyroc.torch.devices import Device
from anyroc.torch.operator import Operator

# One call in this many is sampled. It is prime, so as not to fall in step with a network's layers.
_PERIOD = 5
_SAMPLES = 32
_NEVER = 1 << 62
# The whole detour through Python, in units of the time that a signature takes.
_DETOUR = 4
# The savings that an operator needs on a GPU, as a multiple of its cost, if at least this share of the samples finds the
# GPU idle. Savings on a GPU that waits for the host are worth little.
_NEEDED = ((0.5, 20.0), (0.25, 3.0), (0.0, 0.5))
# The GPU may be busy again once this share of the calls is out, so a round stops there, unless it is nearly always idle.
_CALL_SHARE, _HOPELESS_SHARE = 0.4, 0.85
_SENTINEL_SHARE = 0.25

_REASON = "withdrawn, since the detour through Python cost more than it saved, and no longer counted"


@dataclass(slots=True, eq=False)
class Account:
    """One operator's calls on one kind of device, and the seconds that our kernels saved in them."""

    operator: Operator
    kind: str
    calls: int = 0
    saved: float = 0
    # The most that one call saves. A round may be too short to meet that call, so each count starts with it.
    best: float = 0


class Review:
    """`apply` takes the operators that must be out of the dispatcher, and puts all others in."""

    def __init__(self, apply: Callable[[set[Operator]], None]) -> None:
        self._apply = apply
        self._withdrawn: set[Account] = set()
        self._threads: dict[int, bool] = {}
        # A caller counts it down, and calls `sample` at 0.
        self.countdown = _NEVER
        self._accounts: list[Account] = []
        self._has_judged = False
        # The calls up to the first withdrawal.
        self._mix: Counter[Account] = Counter()
        self._restart()

    def _restart(self, quiet_rounds: int = 0) -> None:
        self._sampled: Counter[Account] = Counter()
        self._seconds: list[float] = []
        self._idle = 0
        self._quiet_rounds = quiet_rounds
        # A passing stall of the host must not cost a long run its operators.
        self.countdown = _PERIOD if quiet_rounds < 2 else _NEVER

    def _is_alone(self) -> bool:
        """The dispatcher's tables have no lock for readers. One thread's backward pass runs while that thread waits."""
        self._threads.setdefault(threading.get_ident(), torch._C._current_graph_task_id() >= 0)
        return max(Counter(self._threads.values()).values()) == 1

    def open_account(self, operator: Operator, kind: str) -> Account:
        self._accounts.append(account := Account(operator, kind))
        return account

    def begin(self) -> None:
        """All operators have just been put in, perhaps for another model."""
        self._threads.clear()
        for account in self._accounts:
            account.calls, account.saved = 0, account.best
        self._withdrawn, self._has_judged = set(), False
        self._restart()

    def note_news(self) -> None:
        """A call is of a new kind, or was timed, which drains a GPU."""
        if self._has_judged and self._is_alone():
            self._apply(set())
            self.begin()
        self._restart()

    def sample(self, account: Account, device: Device, args: Sequence[Any]) -> None:
        self.countdown = _PERIOD
        if device.is_capturing() or not self._is_alone():
            return
        start = time.perf_counter()
        account.operator.signature(args)
        self._seconds.append(time.perf_counter() - start)
        self._idle += account.kind == "cuda" and device.is_idle()
        self._sampled[account] += 1
        if len(self._seconds) >= _SAMPLES:
            self._has_judged = True
            self._restart(0 if self._withdraw(self._losers()) else self._quiet_rounds + 1)

    def _withdraw(self, losers: set[Account]) -> bool:
        """Says whether that changed anything."""
        if not self._withdrawn:
            self._mix = Counter({account: account.calls for account in self._accounts if account.calls})
        before, after = self._withdrawn, self._withdrawn | losers
        # One that is seldom called stays in any case, to notice when the model changes.
        for rarest, calls in self._mix.most_common()[-1:]:
            if after >= set(self._mix) and calls <= _SENTINEL_SHARE * self._mix.total():
                after.remove(rarest)
        for account in after - before:
            counting.count_for(account.operator.name, account.kind, _REASON).calls += 1
        self._withdrawn = after
        self._apply({account.operator for account in after})
        return after != before

    def _losers(self) -> set[Account]:
        cost = _DETOUR * statistics.median(self._seconds)
        ratios = {account: account.saved / max(account.calls, 1) / cost for account in self._sampled}
        on_gpu, losers = next(ratio for share, ratio in _NEEDED if self._idle >= share * _SAMPLES), list[Account]()
        for account in sorted(ratios, key=ratios.__getitem__):
            is_enough = sum(self._sampled[loser] for loser in losers) >= _CALL_SHARE * _SAMPLES
            is_enough &= self._idle < _HOPELESS_SHARE * _SAMPLES
            needed = 1 if account.kind == "cpu" else _NEEDED[-1][1] if is_enough else on_gpu
            if ratios[account] < needed and not account.operator.trains:
                losers.append(account)
        # An operator stays whole if it pays on either device.
        kept = {account.operator for account in ratios if account not in losers}
        return {account for account in losers if account.operator not in kept}
