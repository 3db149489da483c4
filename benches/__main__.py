"""The command line."""

import argparse
import os
import random
import re
import sys
from contextlib import nullcontext

import torch

import benches
from benches import report, workload
from benches.library import Library
from benches.machine import Machine
from benches.measure import measure


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        "python3 -m benches",
        description=benches.__doc__,
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument(
        "lists", nargs="*", default=workload.LISTS, help=f"{', '.join(workload.LISTS)} or a file (default: all)"
    )
    parser.add_argument("--device", choices=("cpu", "cuda"), help="default: cuda if there is one")
    parser.add_argument("--lib", help="the shared library to measure")
    parser.add_argument("--only", default="", help="rows whose label matches this regex")
    parser.add_argument("--seed", type=int, default=random.randrange(10**6), help="of the random list (default: new)")
    parser.add_argument("--count", type=int, default=98, help="rows in the random list (default: 98)")
    parser.add_argument("--tsv", help="write the rows here and print the summary alone")
    return parser.parse_args()


def main() -> int:
    args = arguments()
    device = args.device or ("cuda" if torch.cuda.is_available() else "cpu")
    if device == "cuda" and not torch.cuda.is_available():
        sys.exit("PyTorch finds no GPU here")
    os.environ["ANYROC_BACKEND"] = device
    try:
        only = re.compile(args.only)
        listed = {name: workload.rows(name, device, args.seed, args.count) for name in args.lists}
        lists = {name: [row for row in rows if only.search(row.label)] for name, rows in listed.items()}
        if not any(lists.values()):
            sys.exit(f"no row matches '{args.only}'")
        lib = Library(args.lib) if args.lib else None
        destination = open(args.tsv, "w") if args.tsv else nullcontext(sys.stdout)  # noqa: SIM115
    except (OSError, ValueError, RuntimeError, re.error) as fault:
        sys.exit(str(fault))

    machine = Machine(device)
    print(f"# {machine}")
    failed = False
    with destination as table:
        print(report.HEADER, file=table)
        for name, rows in lists.items():
            results = []
            for row in rows:
                results.append(result := measure(row, machine, lib))
                print(report.line(result), file=table, flush=True)
                if result.failure:
                    failed = True
                    print(f"FAILED {row.label}: {result.failure}", flush=True)
            if results:
                print(f"\n# {name}", *report.summary(results), sep="\n", flush=True)
    return int(failed)


if __name__ == "__main__":
    sys.exit(main())
