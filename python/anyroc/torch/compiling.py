"""Compiles GPU kernels on all cores, while PyTorch's kernels carry the first step."""

import functools
import os
import sys
import time
from collections.abc import Sequence
from concurrent import futures

from anyroc.library import Call
from anyroc.torch.devices import Gpu

Jobs = list["futures.Future[None]"]

_BRIEF_SECONDS = 0.05
_QUIET_SECONDS = 1.0
# A log file gets a line this often, and a terminal has one line that changes.
_LINE_SECONDS = 10.0

_started, _finished, _last_line = 0, 0, -_LINE_SECONDS


@functools.cache
def _pool() -> futures.ThreadPoolExecutor:
    return futures.ThreadPoolExecutor(len(os.sched_getaffinity(0)), "anyroc-compile")


def _note_finished(_: object) -> None:
    global _finished
    _finished += 1


def start(gpu: Gpu, calls: Sequence[Call]) -> Jobs:
    global _started
    jobs = [_pool().submit(call.dry_run, gpu.dry_run_handle.token or 0) for call in calls]
    _started += len(jobs)
    for job in jobs:
        job.add_done_callback(_note_finished)
    return jobs


def are_ready(jobs: Jobs) -> bool:
    """Waits long enough for the disk cache, unless earlier kernels are being compiled."""
    return _are_done(jobs, _BRIEF_SECONDS if _started - _finished <= len(jobs) else 0)


def _are_done(jobs: Jobs, seconds: float) -> bool:
    return not futures.wait(jobs, seconds).not_done


def finish(jobs: Jobs) -> None:
    """Waits, with progress on stderr if that takes long, and raises any refusal."""
    global _last_line
    is_terminal, has_line = sys.stderr.isatty(), False
    while not _are_done(jobs, _QUIET_SECONDS / 4 if has_line else _QUIET_SECONDS):
        text = f"anyroc: compiling kernels, which are kept for later runs: {_finished} of {_started} so far"
        if is_terminal:
            print(f"\r{text}", end="", file=sys.stderr, flush=True)
            has_line = True
        elif time.monotonic() - _last_line > _LINE_SECONDS:
            print(text, file=sys.stderr, flush=True)
            _last_line = time.monotonic()
    if has_line:
        print("\r\x1b[K", end="", file=sys.stderr, flush=True)
    for job in jobs:
        job.result()
