"""The library under test, through its C interface."""

import ctypes as C
from collections.abc import Callable

import torch

from anyroc import library
from anyroc.library import ints

MIOPEN_TYPE = {torch.float16: 0, torch.float32: 1, torch.int8: 3, torch.bfloat16: 5, torch.float64: 6}
ONE, ZERO = C.byref(C.c_float(1)), C.byref(C.c_float(0))

Call = Callable[[], object]


class _Pointer(C.c_void_p):
    """It keeps its tensor alive."""

    def __init__(self, tensor: torch.Tensor) -> None:
        super().__init__(tensor.data_ptr())
        self.tensor = tensor


class Library(library.Library):
    """With a handle of each kind on the process's back end. Tensors pass as pointers."""

    def __init__(self, path: str) -> None:
        super().__init__(path)
        self.miopen = self.create("miopenCreate")
        self.rocblas = self.create("rocblas_create_handle")

    def bind(self, name: str, *arguments: object) -> library.Call:
        return super().bind(name, *(_Pointer(one) if isinstance(one, torch.Tensor) else one for one in arguments))

    def describe(self, t: torch.Tensor) -> C.c_void_p:
        desc = self.create("miopenCreateTensorDescriptor")
        layout = t.dim(), ints(t.shape), ints(t.stride())
        self.call("miopenSetTensorDescriptor", desc, MIOPEN_TYPE[t.dtype], *layout)
        return desc

    def operands(self, *tensors: torch.Tensor) -> list[object]:
        """Each tensor as MIOpen takes it: a descriptor, then a pointer."""
        return [part for t in tensors for part in (self.describe(t), t)]


def in_turn(*calls: Call) -> Call:
    def run() -> None:
        for call in calls:
            call()

    return run
