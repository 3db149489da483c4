#!/usr/bin/env python3
"""Compiles a sample of the recorded kernel sources with the real hipRTC and NVRTC.

Each family of kernels is compiled for each target that asked for it. The sample is chosen so that, over one vendor's
targets, as many values of each constant as possible are seen. A kernel file or header that is in no sample is a failure.

So is a kernel whose wgmma instructions ptxas serialises. That depends on its version, so the oldest NVRTC that anyroc
supports compiles the kernels that have any too.
"""

import argparse
import ctypes
import functools
import hashlib
import math
import os
import re
import sys
from collections import Counter, defaultdict
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass
from pathlib import Path

KERNELS = Path(__file__).resolve().parents[2] / "crates/gpu/src"

# A family that few targets run still gets this many specialisations.
MIN_PER_VENDOR = 3

# What a specialisation holds: a constant with its value, or a file.
Feature = tuple[str, str]


@dataclass(frozen=True)
class Recording:
    path: Path
    target: str
    family: str
    features: frozenset[Feature]

    @staticmethod
    def read(path: Path) -> "Recording":
        text = path.read_text()
        target = re.findall(r"^\S+=(\w+)", text)[0]
        family, specialisation = re.findall(r"#define ENTRY (\w+)\n(.*?)#include", text, re.DOTALL)[0]
        defines = re.findall(r"(?:#define|constexpr auto|using) (\w+)(.*)", specialisation)
        files = [("file", name) for name in re.findall(r"\f(.+)", text)]
        return Recording(path, target, family, frozenset(defines + files))

    @property
    def compiler(self) -> str:
        return "hiprtc" if self.target.startswith("gfx") else "nvrtc"

    def __str__(self) -> str:
        defines = " ".join(name + value for name, value in sorted(self.features) if name != "file")
        return f"{self.family} for {self.target} with {defines}"


def choose(recordings: list[Recording], per_target: int) -> list[Recording]:
    groups = defaultdict(list)
    for recording in recordings:
        groups[recording.family, recording.target].append(recording)
    seen: defaultdict[tuple[str, str], set[Feature]] = defaultdict(set)

    def novelty(recording: Recording) -> tuple[int, int]:
        unseen = recording.features - seen[recording.family, recording.compiler]
        return sum(name == "file" for name, _ in unseen), len(unseen)

    targets = Counter((group[0].family, group[0].compiler) for group in groups.values())
    chosen = []
    for _, group in sorted(groups.items()):
        count = max(per_target, math.ceil(MIN_PER_VENDOR / targets[group[0].family, group[0].compiler]))
        for _ in range(min(count, len(group))):
            best = max(group, key=novelty)
            group.remove(best)
            seen[best.family, best.compiler] |= best.features
            chosen.append(best)
    return chosen


@functools.cache
def load(library: Path) -> ctypes.CDLL:
    # NVRTC opens its other half by name.
    for builtins in library.parent.glob("libnvrtc-builtins.so.*"):
        ctypes.CDLL(str(builtins))
    return ctypes.CDLL(str(library))


def compile_one(recording: Recording, library: Path, passed: Path) -> str:
    """Gives the compiler's complaint, if it has one. A source that has passed before is not compiled again."""
    text = recording.path.read_bytes()
    stamp = passed / hashlib.sha256(bytes(library.resolve()) + text).hexdigest()
    if stamp.exists():
        return ""

    def call(name: str, *arguments: object) -> int:
        return int(getattr(load(library), recording.compiler + name)(*arguments))

    (first_line, source), *headers = (part.split(b"\n", 1) for part in text.split(b"\f"))
    paths, texts = ((ctypes.c_char_p * len(headers))(*column) for column in zip(*headers, strict=True))
    options, program, size = first_line.split(), ctypes.c_void_p(), ctypes.c_size_t()
    call("CreateProgram", ctypes.byref(program), source, b"kernel.hip", len(headers), texts, paths)
    status = call("CompileProgram", program, len(options), (ctypes.c_char_p * len(options))(*options))
    call("GetProgramLogSize", program, ctypes.byref(size))
    log = ctypes.create_string_buffer(size.value + 1)
    call("GetProgramLog", program, log)
    call("DestroyProgram", ctypes.byref(program))
    complaints = log.value.decode()
    if status:
        return f"{recording} does not compile with {library} (status {status}):\n{complaints[:3000]}"
    if serialised := re.search(r".*wgmma.* serialized.*", complaints):
        return f"{recording} is slow with {library}:\n{serialised[0]}"
    stamp.touch()
    return ""


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("recorded", type=Path, help="the recorder's folder")
    parser.add_argument("targets", nargs="+", help="the targets, each of which must have asked for kernels")
    parser.add_argument("--hiprtc", type=Path, required=True, help="the library")
    parser.add_argument("--nvrtc", type=Path, required=True, help="the library")
    parser.add_argument("--oldest-nvrtc", type=Path, required=True, help="the library")
    parser.add_argument("--passed", type=Path, required=True, help="a folder that remembers what has compiled")
    parser.add_argument("--per-target", type=int, required=True, help="specialisations of a family for each target")
    arguments = parser.parse_args()
    arguments.passed.mkdir(parents=True, exist_ok=True)

    recordings = [Recording.read(path) for path in sorted(arguments.recorded.iterdir())]
    chosen = choose(recordings, arguments.per_target)
    with ProcessPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        work = [(one, getattr(arguments, one.compiler)) for one in chosen]
        work += [(one, arguments.oldest_nvrtc) for one in chosen if ("file", "tile/wgmma.h") in one.features]
        jobs = [pool.submit(compile_one, one, library, arguments.passed) for one, library in work]
        faults = [fault for job in jobs if (fault := job.result())]

    for target in arguments.targets:
        families = [one.family for one in chosen if one.target == target]
        print(f"{target}: {len(families)} specialisations of {len(set(families))} families")
        if not families:
            faults.append(f"no kernel was planned for {target}")
    covered = {value for one in chosen for name, value in one.features if name == "file"}
    files = {str(path.relative_to(KERNELS)) for path in KERNELS.rglob("*.h*") if "jit" not in path.parts}
    faults += [f"{name} is in no specialisation that a solver test plans" for name in sorted(files - covered)]
    print(*faults, sep="\n\n", end="\n" if faults else "")
    print(f"{len(chosen)} of {len(recordings)} specialisations, from {len(covered)} files: {len(faults)} faults")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
