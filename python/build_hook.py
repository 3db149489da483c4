"""Runs `make`, and puts the library and the tool into the wheel as `anyroc/_dist`."""

import shutil
import subprocess
import sysconfig
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class MakeHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if missing := [tool for tool in ("make", "cargo", "cc") if not shutil.which(tool)]:
            raise RuntimeError(f"building anyroc needs Rust, make and a C compiler, but {missing[0]} is not on PATH")
        subprocess.run(["make", "python"], cwd=self.root, check=True)
        # The native module uses Python's stable ABI, so one wheel serves every Python from 3.10 on.
        build_data.update(pure_python=False, tag=f"cp310-abi3-{sysconfig.get_platform().replace('-', '_')}")
        if version == "editable":
            return
        dist = Path(self.root, "dist")
        # `anyroc run` needs the folder that is shaped like ROCm.
        for path in (dist / "bin/anyroc", dist / "lib/libanyroc.so.0", *(dist / "lib/anyroc").rglob("*")):
            if path.is_file():
                build_data["force_include"][str(path)] = f"anyroc/_dist/{path.relative_to(dist)}"
