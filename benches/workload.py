"""Workload lists: one line of text becomes one row for each variant and direction."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import product
from pathlib import Path

import torch

from benches import draw

LISTS = ("random", "core", "networks", "blas", "norms", "matmul", "rnn", "attention")
DTYPES = {"f64": torch.float64, "f32": torch.float32, "f16": torch.float16, "bf16": torch.bfloat16}
DTYPES |= {"c64": torch.complex128, "c32": torch.complex64, "i8": torch.int8}


@dataclass
class Row:
    name: str
    op: str
    variant: str  # an element type, then perhaps a layout: f16-nhwc
    direction: str
    settings: dict[str, str]
    device: str

    @property
    def label(self) -> str:
        return "/".join(filter(None, (self.op, self.name, self.variant, self.direction)))

    @property
    def dtype(self) -> torch.dtype:
        return DTYPES[self.variant.split("-")[0]]

    @property
    def channels_last(self) -> bool:
        return self.variant.endswith("nhwc")

    def number(self, key: str, default: int = 1) -> int:
        return int(self.settings.get(key, default))

    def numbers(self, key: str) -> list[int]:
        return [int(n) for n in re.split("[x,]", self.settings[key])]

    def random(self, *shape: int, dtype: torch.dtype | None = None) -> torch.Tensor:
        """Normal values, or any bytes, in this row's type and, for an image or a filter, in its layout."""
        dtype = dtype or self.dtype
        values = torch.empty(shape, dtype=dtype, device=self.device)
        values = values.random_(-128, 128) if dtype == torch.int8 else values.normal_()
        if not self.channels_last or len(shape) < 4:
            return values
        layout = torch.channels_last if len(shape) == 4 else torch.channels_last_3d
        return values.contiguous(memory_format=layout)


def rows(source: str, device: str, seed: int = 0, count: int = 98) -> Iterator[Row]:
    """The rows of one of `LISTS` at this device's sizes, or of a file. `seed` and `count` are for `random`."""
    ours = Path(__file__).parent / "workloads" / f"{source}-{device}.txt"
    path = ours if source in LISTS else Path(source)
    lines = draw.lines(device, seed, count) if source == "random" else path.read_text().splitlines()
    for number, line in enumerate(lines, 1):
        if not (words := line.split("#")[0].split()):
            continue
        try:
            name, op, *pairs = words
            settings = dict(pair.split("=") for pair in pairs)
            variants, directions = settings["as"].split(","), settings.get("dir", "").split(",")
        except (ValueError, KeyError):
            raise ValueError(f"{path}:{number}: expected NAME OP KEY=VALUE... as=TYPE") from None
        for variant, direction in product(variants, directions):
            yield Row(name, op, variant, direction, settings, device)
