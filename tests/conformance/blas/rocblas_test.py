#!/usr/bin/env python3
"""Run AMD's own rocblas-test program against libanyroc.so and count the passes, routine by routine.

    rocblas_test.py ROCM_DIR libanyroc.so [--only REGEX] [--skip PATTERNS] [--sample N] [--logs DIR]

ROCM_DIR comes from `tests/conformance/rocm/get-rocm ROCM_DIR --rocblas-tests`. ANYROC_BACKEND picks the back end. A function that
the library does not export answers "not implemented", so its tests fail. Left out: tests of rocBLAS's
private C++ interface, tests that launch the test program's own AMD kernels, and graph capture.
"""

import argparse
import mmap
import os
import random
import re
import subprocess
import sys
import tempfile
from collections import defaultdict
from pathlib import Path

PROGRAM = Path("usr/libexec/rocm/librocblas5-tests/rocblas-test")
DATA = Path("usr/share/librocblas5-tests/data/rocblas_gtest.data")
PRIVATE = re.compile("check_numerics|_operators|helper_utilities|logging|internal|multiheaded|ostream")
EXCLUDED = "-*_internal*:*graph_test*"

# The few private rocBLAS pieces that the test program needs in order to start and to print.
SUPPORT = """
#include <memory>
#include <sstream>
#include <unistd.h>
struct rocblas_internal_ostream {
    std::ostringstream text;
    std::shared_ptr<int> fd;
    bool flags[2] = {};
    explicit rocblas_internal_ostream(int);
    virtual ~rocblas_internal_ostream();
    void flush();
};
rocblas_internal_ostream::rocblas_internal_ostream(int to) : fd(new int(to)) {}
rocblas_internal_ostream::~rocblas_internal_ostream() { flush(); }
void rocblas_internal_ostream::flush() {
    if (!fd) return;
    auto pending = text.str();
    (void)!write(*fd, pending.data(), pending.size());
    text.str({});
}
std::string rocblas_internal_get_arch_name() { return "gfx942"; }
"""


def output(*command: object) -> str:
    return subprocess.run(list(map(str, command)), check=True, text=True, stdout=subprocess.PIPE).stdout


def symbols(path: Path, which: str) -> list[str]:
    return [line.split()[-1] for line in output("nm", "-D", which, path).splitlines()]


def build_shims(program: Path, library: Path, into: Path) -> None:
    """Write ROCm-named libraries whose functions jump to the library's anyroc_ ones."""
    exported = set(symbols(library, "--defined-only"))
    imports = symbols(program, "--undefined-only")
    (into / "support.cpp").write_text(SUPPORT)
    for soname, pattern, missing in (("librocblas.so.5", r"(_Z\d+)?rocblas_(?!internal_get_arch_name)", 2),
                                     ("libamdhip64.so.7", "_*hip", 801), ("librocm_smi64.so.7", "rsmi_", 0)):
        lines, versions = ['.section .note.GNU-stack,"",@progbits', ".text"], defaultdict(list)
        for symbol in filter(re.compile(pattern).match, imports):
            name, _, version = symbol.partition("@")
            versions[version].append(name)
            if f"anyroc_{name}" in exported:
                body = f"jmp anyroc_{name}@PLT"
            elif name == "rsmi_num_monitor_devices":
                body = "movl $1, (%rdi); xor %eax, %eax; ret"
            elif name == "rsmi_dev_pci_id_get":
                body = "movq $0, (%rsi); xor %eax, %eax; ret"
            else:
                body = f"mov ${0 if 'supports_xdl' in name else missing}, %eax; ret"
            lines.append(f".globl {name}; .type {name},@function; {name}: {body}")
        (into / "shim.s").write_text("\n".join(lines) + "\n")
        script = "".join(f"{v} {{ {'; '.join(names)}; }};\n" for v, names in versions.items() if v)
        (into / "shim.map").write_text(script or "{ *; };")
        output("g++", "-shared", "-fPIC", "-o", into / soname, into / "shim.s", library,
               *([into / "support.cpp"] if "rocblas" in soname else []),
               f"-Wl,-soname,{soname},--version-script,{into / 'shim.map'},-rpath,{library.parent}")


def read_cases(data: Path, tier: str) -> tuple[bytes, dict[str, list[bytes]]]:
    """The data file is a signed header, then fixed-size records: routine, name, tier, arguments."""
    with data.open("rb") as file, mmap.mmap(file.fileno(), 0, prot=mmap.PROT_READ) as view:
        size = view.find(b"ROCblas\0") - 8
        cases = defaultdict(list)
        for at in range(size + 16, len(view), size):
            routine, category = (view[i:i + 64].split(b"\0")[0].decode() for i in (at, at + 128))
            if category == tier and not PRIVATE.search(routine):
                cases[routine.removesuffix("_bad_arg")].append(view[at:at + size])
        return view[:size + 16], cases


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("rocm", type=Path)
    parser.add_argument("library", type=Path)
    parser.add_argument("--only", default="", help="routines that match, e.g. '^(gemm|dot)$'")
    parser.add_argument("--skip", default="", help="gtest name patterns to leave out, e.g. '*f32_c*:*_I64*'")
    parser.add_argument("--tier", default="quick", choices=("quick", "pre_checkin", "nightly"))
    parser.add_argument("--sample", type=int, help="at most this many cases a routine")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--timeout", type=int, default=7200, help="seconds a routine")
    parser.add_argument("--logs", type=Path, help="keep each routine's output here")
    args = parser.parse_args()
    header, cases = read_cases(args.rocm / DATA, args.tier)

    passed_total = run_total = 0
    unfinished = []
    with tempfile.TemporaryDirectory() as scratch:
        work = Path(scratch)
        logs = args.logs or work
        logs.mkdir(parents=True, exist_ok=True)
        build_shims(args.rocm / PROGRAM, args.library.resolve(), work)
        for routine in sorted(filter(re.compile(args.only).search, cases)):
            records = cases[routine]
            if args.sample and len(records) > args.sample:
                records = random.Random(args.seed).sample(records, args.sample)
            (work / "cases.data").write_bytes(header + b"".join(records))
            log = logs / f"{routine}.log"
            with log.open("w") as file:
                subprocess.run(["timeout", "-s", "KILL", str(args.timeout), args.rocm / "run", args.rocm / PROGRAM,
                                "--data", work / "cases.data", f"--gtest_filter={EXCLUDED}:{args.skip}"],
                               env=os.environ | {"BEFORE": scratch}, stdout=file, stderr=file, check=False)
            text = log.read_text(errors="replace")
            ran = re.search(r"\] (\d+) tests? from \d+ test \w+ ran", text)
            passed = re.search(r"\[  PASSED  \] (\d+)", text)
            good, count = (int(passed[1]), int(ran[1])) if ran and passed else (0, len(records))
            unfinished += [] if ran else [routine]
            passed_total, run_total = passed_total + good, run_total + count
            print(f"{routine:28} {good:7} / {count}{'' if ran else '  crashed or timed out'}", flush=True)
    print(f"{passed_total} passed, {run_total - passed_total} failed", *unfinished)
    return 0 if 0 < run_total == passed_total else 1


if __name__ == "__main__":
    sys.exit(main())
