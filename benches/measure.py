"""One row: check the library's result, time it between two timings of the peer, check again."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import torch

from benches.case import Case, Results
from benches.data import DATA, TIMED
from benches.library import Call, Library
from benches.machine import Machine
from benches.operations import OPERATIONS
from benches.operations.callers import from_threads
from benches.workload import Row


@dataclass
class Measurement:
    """Times are in seconds, and NaN where a failure came first."""

    row: Row
    limit: float = math.nan
    peer: float = math.nan
    peer_error: float = math.nan
    ours: float = math.nan
    ours_error: float = math.nan
    failure: str = ""


def measure(row: Row, machine: Machine, lib: Library | None) -> Measurement:
    result = Measurement(row)
    try:
        cases = [OPERATIONS[row.op](row) for _ in range(row.number("callers"))]
        case = cases[0] if len(cases) == 1 else from_threads(cases)
        result.limit = machine.limit(case.flops, row.dtype.to_real(), case.bytes_moved)
        draw(row, case)
        result.peer_error = error_of(case.peer(), case)
        tolerance = max(case.tolerance[row.dtype.to_real()], 2 * result.peer_error) if case.tolerance else 0
        peers = [case.peer, *case.other_peers]
        result.peer = min(map(machine.seconds, peers))
        if lib:
            call = case.ours(lib) if machine.is_gpu else awaited(case.ours(lib), lib)
            verify(call, row, case, tolerance)
            if "timed" in row.settings:
                TIMED[row.settings["timed"]](case.inputs[0])
                result.peer = math.inf
            first = machine.seconds(call)
            result.peer = min(result.peer, *map(machine.seconds, peers))
            second = machine.seconds(call)
            result.ours_error, result.ours = verify(call, row, case, tolerance), min(first, second)
    except KeyError as fault:
        result.failure = f"{fault} is missing or unknown"
    except (RuntimeError, AttributeError, ValueError, ImportError) as fault:
        result.failure = str(fault)
    return result


def awaited(call: Call, lib: Library) -> Call:
    return lambda: (call(), lib.dll.anyroc_hipDeviceSynchronize())


def draw(row: Row, case: Case) -> None:
    for tensor in case.inputs:
        DATA[row.settings.get("data", "bytes" if tensor.dtype == torch.int8 else "normal")](tensor)
    for step in case.after_draw:
        step()
    for output, start in case.starts:
        output.copy_(start)


def verify(call: Call, row: Row, case: Case, tolerance: float) -> float:
    draw(row, case)
    for tensor in [] if case.starts else case.outputs:
        tensor.fill_(math.nan)
    call()
    if not (error := error_of(case.outputs, case)) <= tolerance:
        raise RuntimeError(f"wrong result, error {error:.1e}")
    return error


def error_of(results: Results, case: Case) -> float:
    """The largest relative L2 error of any output; NaN if any is."""
    # Autotuning a reference that runs three times would only cost GPU time.
    torch.backends.cudnn.benchmark = False
    try:
        exact = case.exact()
    finally:
        torch.backends.cudnn.benchmark = True
    pairs = zip(listed(results), listed(exact), strict=True)
    errors = [(got.double() - wanted).norm() / wanted.norm() for got, wanted in pairs]
    return torch.stack(errors).max().item()


def listed(results: Results) -> Sequence[torch.Tensor]:
    return [results] if isinstance(results, torch.Tensor) else results
