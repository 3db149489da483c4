"""Counts the calls that ran where, and prints the report."""

import contextlib
import itertools
from collections.abc import Iterator
from dataclasses import dataclass
from typing import TextIO

from anyroc.torch._native import Counter


@dataclass(slots=True)
class Count:
    """The calls of one operator on one kind of device that went the same way."""

    operator: str
    device: str
    # Why they went to PyTorch, or `None` if they ran on anyroc.
    reason: str | None
    calls: int


# The reason for calls that go on to other operators of ours, and are counted there.
PASSED_ON = "passed on"
# The library's refusals name sizes, so there could be any number of reasons.
_MAX_COUNTS = 1000

_counts: dict[tuple[str, str, str | None], Counter] = {}


def count_for(operator: str, device: str, reason: str | None) -> Counter:
    if reason and len(_counts) >= _MAX_COUNTS and (operator, device, reason) not in _counts:
        reason = "other reasons"
    return _counts.setdefault((operator, device, reason), Counter())


@contextlib.contextmanager
def paused() -> Iterator[None]:
    """For calls that are only timed."""
    before = {key: count.calls for key, count in _counts.copy().items()}
    try:
        yield
    finally:
        for key, count in _counts.copy().items():
            count.calls = before.get(key, 0)


def counts(*, reset: bool = False) -> list[Count]:
    """The rows of the report. With `reset`, counting starts again."""
    rows = [Count(*key, count.calls) for key, count in _counts.copy().items() if count.calls and key[2] != PASSED_ON]
    for count in _counts.copy().values() if reset else ():
        count.calls = 0
    return sorted(rows, key=lambda row: (row.device, row.operator, -row.calls))


def report(*, reset: bool = False, file: TextIO | None = None) -> None:
    """Prints how many calls of each operator ran on anyroc and on PyTorch, and why any fell back."""
    table = [["operator", "device", "anyroc", "PyTorch", "why PyTorch"]]
    for (device, operator), group in itertools.groupby(counts(reset=reset), lambda row: (row.device, row.operator)):
        rows = list(group)
        fallen = [row for row in rows if row.reason]
        ours, theirs = sum(row.calls for row in rows if not row.reason), sum(row.calls for row in fallen)
        reasons = "; ".join(f"{row.reason} ({row.calls})" if len(fallen) > 1 else f"{row.reason}" for row in fallen)
        table.append([operator, device, str(ours), str(theirs), reasons])
    if len(table) == 1:
        print("anyroc has seen no operator. See anyroc.torch.enable().", file=file)
        return
    width = max(len(line[0]) for line in table)
    for operator, device, ours_text, theirs_text, reasons in table:
        print(f"{operator:{width}}  {device:6}  {ours_text:>7}  {theirs_text:>7}  {reasons}".rstrip(), file=file)
