"""python3 -m benches.fit TOOL [SEED COUNT] | --log FILE: fits the convolutions' cost model to this GPU.

TOOL is the `anyroc` program. It runs Find on random layers, and its log has the counts and the time of each plan that
Find tries. The fit starts from the weights in `crates/gpu/src/conv/weights.rs`, and rewrites them.
"""

import os
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]

WEIGHTS = Path(__file__).parent.parent / "crates/gpu/src/conv/weights.rs"
ARM = re.compile(r"\(Method::(\w+), Class::(\w+)\) => &\[([^\]]*)\]")
COUNTS = re.compile(r"(\S+ variant \d+) counts as (\w+) (\w+): (.*)")
TIME = re.compile(r"(\S+ variant \d+) (wins|loses) at ([\d.]+)(ns|µs|ms|s)")
NANOSECONDS = {"ns": 1.0, "µs": 1e3, "ms": 1e6, "s": 1e9}

# See `Unit` in `crates/gpu/src/conv/cost.rs`.
UNITS = ("Serial", "Loads", "Math", "L2", "Dram")

# Errors in the logarithm of a time count less beyond this, so that a few outliers do not bend the fit.
HUBER = 0.12
# What the differences between one layer's plans count for, beside the times themselves. They pick the tiling.
WITHIN_LAYER = 2.0
# How strongly a weight is pulled toward its old value, which decides where the layers say little.
PRIOR = 0.06
# A model with fewer keeps its weights.
MIN_SAMPLES = 10


@dataclass
class Sample:
    layer: int
    model: tuple[str, str]  # a method and a class
    units: list[int]
    counts: list[float]
    nanoseconds: float


def samples(log: Iterable[str]) -> Iterator[Sample]:
    layer, counted = 0, {}
    for line in log:
        if found := COUNTS.search(line):
            counted[found[1]] = found
        elif found := TIME.search(line):
            if plan := counted.get(found[1]):
                terms = [term.split("=") for term in plan[4].split()]
                units, counts = [UNITS.index(unit) for unit, _ in terms], [float(count) for _, count in terms]
                yield Sample(layer, (plan[2], plan[3]), units, counts, float(found[3]) * NANOSECONDS[found[4]])
            if found[2] == "wins":
                layer, counted = layer + 1, {}


def predict(group: list[Sample], weights: Floats) -> tuple[Floats, Floats]:
    """Each sample's time, and the derivative of its logarithm by that of each weight."""
    parts, units = np.array([sample.counts for sample in group]) * weights, np.array(group[0].units)
    times = np.stack([parts[:, units == unit].sum(1) for unit in range(len(UNITS))], 1)
    overlapped = np.linalg.norm(times[:, 1:], axis=1, keepdims=True) + 1e-9
    total = times[:, :1] + overlapped
    slopes = np.concatenate([np.ones_like(total), times[:, 1:] / overlapped], 1)
    return total[:, 0], parts * slopes[:, units] / total


def fit(group: list[Sample], old: Floats | None) -> Floats:
    """Gauss-Newton on the logarithms of the weights, which keeps them positive."""
    counts = np.array([sample.counts for sample in group])
    measured = np.array([sample.nanoseconds for sample in group])
    layers = np.unique([sample.layer for sample in group], return_inverse=True)[1]
    # A layer counts the same however many plans it has, and a plan far behind the layer's best counts for little.
    best = np.full(layers.max() + 1, np.inf)
    np.minimum.at(best, layers, measured)
    sizes = np.bincount(layers)[layers]
    importance = np.sqrt(best[layers] / measured / np.sqrt(sizes))

    def from_layer_mean(values: Floats) -> Floats:
        sums = np.zeros((len(best), values.shape[1]))
        np.add.at(sums, layers, values)
        return np.asarray(values - sums[layers] / sizes[:, None])

    def robust(rows: Floats) -> Floats:
        factors = importance * np.sqrt(HUBER / np.maximum(abs(rows[:, -1]), HUBER))
        return np.asarray(rows * factors[:, None])

    # The weight with which one term alone would give the whole time.
    alone = np.array([np.quantile(measured[c > 0] / c[c > 0], 0.1) if c.any() else 0 for c in counts.T])
    start = alone / len(alone) if old is None or len(old) != len(alone) else np.maximum(old, alone / 200)
    logs = first = np.log(start + 1e-30)
    for _ in range(40):
        times, slopes = predict(group, np.exp(logs))
        rows = np.column_stack([slopes, np.log(measured / times)])
        prior = PRIOR * np.column_stack([np.eye(len(logs)), first - logs])
        system = np.concatenate([robust(rows), WITHIN_LAYER * robust(from_layer_mean(rows)), prior])
        a, b = system[:, :-1], system[:, -1]
        logs = logs + np.clip(np.linalg.solve(a.T @ a + 0.01 * np.eye(len(logs)), a.T @ b), -0.5, 0.5)
    is_negligible = (predict(group, np.exp(logs))[1].max(0) < 0.01) & (counts.any(0) | (start == 0))
    return np.where(is_negligible, 0, np.exp(logs))


def read_weights() -> dict[tuple[str, str], Floats]:
    arms = ARM.findall(WEIGHTS.read_text())
    return {(method, kind): np.array(re.findall(r"[\d.e-]+", text), float) for method, kind, text in arms}


def write_weights(weights: dict[tuple[str, str], Floats]) -> None:
    def arm(found: re.Match[str]) -> str:
        lines = [""]
        for weight in weights[found[1], found[2]]:
            word = f" {float(f'{weight:.3g}')},"
            lines[-1:] = [lines[-1] + word] if len(lines[-1] + word) < 109 else [lines[-1], word]
        body = "".join(f"\n{'':11}{line}" for line in lines)
        return f"(Method::{found[1]}, Class::{found[2]}) => &[{body}\n{'':8}]"

    WEIGHTS.write_text(ARM.sub(arm, WEIGHTS.read_text()))


def search_log(tool: str, seed: int = 1, count: int = 1000) -> list[str]:
    from benches import choice, workload  # They need PyTorch.

    commands = [choice.convolution(row) for row in workload.rows("random", "cuda", seed, count) if row.op == "conv"]
    # With an empty cache every Find searches.
    with tempfile.TemporaryDirectory() as cache:
        settings = os.environ | {"ANYROC_LOG": "1", "ANYROC_CACHE_DIR": cache}
        lines = "\n".join(commands)
        run = subprocess.run([tool, "bench"], input=lines, capture_output=True, text=True, env=settings, check=False)
    return run.stderr.splitlines()


def main() -> None:
    match sys.argv[1:]:
        case ["--log", path]:
            log = Path(path).read_text().splitlines()
        case [tool, *numbers] if len(numbers) in (0, 2):
            log = search_log(tool, *map(int, numbers))
        case _:
            sys.exit(__doc__)
    groups, weights = defaultdict(list), read_weights()
    for sample in samples(log):
        groups[sample.model].append(sample)
    if not groups:
        sys.exit("\n".join([*log[-5:], "The log has no times of plans: the fit needs an NVIDIA GPU from Ampere on."]))
    for model, group in sorted(item for item in groups.items() if len(item[1]) >= MIN_SAMPLES):
        weights[model] = fit(group, weights.get(model))
        errors = abs(np.log(predict(group, weights[model])[0] / [sample.nanoseconds for sample in group]))
        print(
            f"{' '.join(model):24}{len(group):6} plans, off by {np.exp(errors.mean()):.2f}, at worst {np.exp(errors.max()):.1f}"
        )
    write_weights(weights)


if __name__ == "__main__":
    main()
