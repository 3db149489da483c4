"""One operation from several threads at once, as in a server. Each thread has its own tensors and handles."""

from collections import deque
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import TypeVar

from benches.case import Case
from benches.library import Library

Result = TypeVar("Result")

# Each thread's calls in one timing, enough to hide the cost of waking it.
CALLS = 8


def from_threads(cases: Sequence[Case]) -> Case:
    """The first thread's result is the one that is checked."""
    threads, calls = ThreadPoolExecutor(len(cases)), len(cases) * CALLS

    def together(each: Sequence[Callable[[], Result]]) -> Callable[[], Result]:
        def run() -> Result:
            first, *_ = threads.map(lambda call: deque((call() for _ in range(CALLS)), maxlen=1)[0], each)
            return first

        return run

    return replace(
        cases[0],
        ours=lambda lib: together([case.ours(Library(lib.dll._name)) for case in cases]),
        peer=together([case.peer for case in cases]),
        other_peers=(),
        flops=calls * cases[0].flops,
        least_bytes=calls * cases[0].bytes_moved,
    )
