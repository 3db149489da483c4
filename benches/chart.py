"""python3 -m benches.chart ROWS.tsv: draws each row's speed-up in a run of one list, as SVG on stdout."""

import csv
import math
import statistics
import sys
from collections import defaultdict

LEFT, OCTAVE, LINE = 170, 90, 28
TICKS = (0.4, 0.5, 1, 2, 4, 8, 16, 32)


def x_of(speedup: float) -> int:
    """Rows beyond the axis lie at its ends."""
    return round(LEFT + OCTAVE * math.log2(min(max(speedup, TICKS[0]), TICKS[-1]) / TICKS[0]))


def main() -> None:
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    groups = defaultdict(list)
    with open(sys.argv[1]) as table:
        for row in csv.DictReader(table, delimiter="\t"):
            groups[row["group"]].append(float(row["speedup"]))
    width, bottom = x_of(TICKS[-1]) + 30, LINE * (len(groups) + 1)
    print(f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {bottom + LINE}" font-family="sans-serif">')
    print('<rect width="100%" height="100%" fill="white"/><g font-size="13">')
    for tick in TICKS[1:]:
        print(f'<path d="M{x_of(tick)} {LINE // 2}V{bottom}" stroke="{"#333" if tick == 1 else "#ddd"}"/>')
        print(f'<text x="{x_of(tick)}" y="{bottom + 18}" text-anchor="middle">{tick}&#215;</text>')
    for line, (name, speedups) in enumerate(sorted(groups.items()), 1):
        y, mean = LINE * line, statistics.geometric_mean(speedups)
        print(f'<text x="10" y="{y + 4}">{name}</text>')
        print("".join(f'<circle cx="{x_of(each)}" cy="{y}" r="4" fill="#27b" opacity=".5"/>' for each in speedups))
        print(f'<path d="M{x_of(mean)} {y - 10}v20" stroke="#c31" stroke-width="3"/>')
    print("</g></svg>")


if __name__ == "__main__":
    main()
