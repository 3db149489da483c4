"""The library under test, through its C interface."""

import ctypes as C
import os
from collections.abc import Callable, Sequence

import torch

MIOPEN_TYPE = {torch.float16: 0, torch.float32: 1, torch.bfloat16: 5, torch.float64: 6}
ONE, ZERO = C.byref(C.c_float(1)), C.byref(C.c_float(0))

Call = Callable[[], object]


class Library:
    """Calls raise on a non-zero status; tensors pass as pointers."""

    def __init__(self, path: str) -> None:
        self.dll = C.CDLL(os.path.abspath(path))
        self.dll.anyroc_last_error.restype = C.c_char_p
        self.miopen = self.create("miopenCreate")
        self.rocblas = self.create("rocblas_create_handle")

    def bind(self, name: str, *args: object) -> Call:
        """Converts the arguments once, so that a timed call does little but cross into C."""
        function = getattr(self.dll, f"anyroc_{name}")
        raw = [C.c_void_p(a.data_ptr()) if isinstance(a, torch.Tensor) else a for a in args]

        def call(_keep_alive: object = args) -> None:
            if status := function(*raw):
                cause = self.dll.anyroc_last_error().decode()
                raise RuntimeError(f"{name} returned {status}: {cause}")

        return call

    def call(self, name: str, *args: object) -> None:
        self.bind(name, *args)()

    def create(self, name: str, *args: object) -> C.c_void_p:
        handle = C.c_void_p()
        self.call(name, C.byref(handle), *args)
        return handle

    def describe(self, t: torch.Tensor) -> C.c_void_p:
        desc = self.create("miopenCreateTensorDescriptor")
        layout = t.dim(), ints(t.shape), ints(t.stride())
        self.call("miopenSetTensorDescriptor", desc, MIOPEN_TYPE[t.dtype], *layout)
        return desc

    def operands(self, *tensors: torch.Tensor) -> list[object]:
        """Each tensor as MIOpen takes it: a descriptor, then a pointer."""
        return [part for t in tensors for part in (self.describe(t), t)]


def ints(values: Sequence[int]) -> object:
    return (C.c_int * len(values))(*values)


def in_turn(*calls: Call) -> Call:
    def run() -> None:
        for call in calls:
            call()

    return run
