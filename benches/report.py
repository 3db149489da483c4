"""The table of rows, and its summary in geometric means."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator

from benches.measure import Measurement
from benches.workload import Row

HEADER = "row\tlimit_us\tpeer_us\tpeer_error\tours_us\tours_error\tspeedup\tgroup"


def line(m: Measurement) -> str:
    return (
        f"{m.row.label}\t{m.limit * 1e6:.1f}\t{m.peer * 1e6:.1f}\t{m.peer_error:.1e}"
        f"\t{m.ours * 1e6:.1f}\t{m.ours_error:.1e}\t{m.peer / m.ours:.2f}\t{group_of(m.row)}"
    )


def summary(results: list[Measurement]) -> Iterator[str]:
    groups = defaultdict(list)
    for result in results:
        groups[group_of(result.row)].append(result)
    width = max(16, *map(len, groups))
    yield f"{'group':{width}} rows  peer/limit  ours/limit  speedup  worst  under 0.8"
    for group, members in (*sorted(groups.items()), ("all", results)):
        speedups = measured(m.peer / m.ours for m in members)
        yield (
            f"{group:{width}} {len(members):4}"
            f"  {geomean(m.peer / m.limit for m in members):10.2f}"
            f"  {geomean(m.ours / m.limit for m in members):10.2f}"
            f"  {geomean(speedups):7.2f}  {min(speedups, default=math.nan):5.2f}"
            f"  {sum(speedup < 0.8 for speedup in speedups):9}"
        )
    if layers := [m for m in results if m.row.op == "conv" and "count" in m.row.settings]:
        peer = sum(m.row.number("count") * m.peer for m in layers)
        ours = sum(m.row.number("count") * m.ours for m in layers)
        yield f"all the layers: {ours * 1e3:.2f} ms against {peer * 1e3:.2f} ms, a speed-up of {peer / ours:.2f}"


def group_of(row: Row) -> str:
    if row.op == "conv" and "groups" in row.settings:
        return "conv-grouped"
    if row.op in ("conv", "gemm", "resnet50"):
        return f"{row.op} {row.variant}"
    return f"{row.op} {row.direction}".strip()


def measured(values: Iterable[float]) -> list[float]:
    return [value for value in values if not math.isnan(value)]


def geomean(values: Iterable[float]) -> float:
    known = measured(values)
    return statistics.geometric_mean(known) if known else math.nan
