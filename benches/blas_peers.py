"""cuBLAS and OpenBLAS, called directly with a rocBLAS routine's arguments. PyTorch and NumPy have loaded them."""

import ctypes as C
import functools
import re
from collections.abc import Callable, Sequence
from enum import Enum
from pathlib import Path
from typing import Any, TypeAlias

import numpy  # noqa: F401
import torch
from torch import Tensor

from benches.library import Call


class Option(Enum):
    """Fortran's letter, rocBLAS's number and cuBLAS's."""

    AS_STORED = "N", 111, 0
    TRANSPOSED = "T", 112, 1
    ADJOINT = "C", 113, 2
    UPPER = "U", 121, 1
    LOWER = "L", 122, 0
    NON_UNIT = "N", 131, 0
    LEFT = "L", 141, 0
    RIGHT = "R", 142, 1


Argument: TypeAlias = Option | int | Tensor


def loaded(pattern: str) -> C.CDLL:
    if not (found := re.search(rf"/\S*{pattern}\S*", Path("/proc/self/maps").read_text())):
        raise RuntimeError(f"the process has no library like {pattern}")
    return C.CDLL(found[0])


@functools.cache
def cublas_handle(results_on_device: bool) -> tuple[C.CDLL, C.c_void_p]:
    torch.cuda.current_blas_handle()
    library, handle = loaded(r"libcublas\.so"), C.c_void_p()
    if library.cublasCreate_v2(C.byref(handle)) or library.cublasSetPointerMode_v2(handle, int(results_on_device)):
        raise RuntimeError("cuBLAS does not start")
    return library, handle


def cublas(name: str, arguments: Sequence[Argument], result: Tensor | None) -> Call:
    library, handle = cublas_handle(result is not None)
    function = getattr(library, f"cublas{name.capitalize()}_v2")
    raw = [
        C.c_void_p(a.data_ptr()) if isinstance(a, Tensor) else a.value[2] if isinstance(a, Option) else a
        for a in (*arguments, result)
        if a is not None
    ]

    def call() -> None:
        if status := function(handle, *raw):
            raise RuntimeError(f"cuBLAS's {name} returned {status}")

    return call


def openblas_function(name: str) -> Any:
    library = loaded("openblas")
    symbols = [symbol for symbol in (f"scipy_{name}64_", f"{name}64_") if hasattr(library, symbol)]
    return getattr(library, symbols[0] if symbols else name)


def openblas_kernels() -> str:
    """The processor that OpenBLAS tunes for. OPENBLAS_CORETYPE or an old build can make it a slower one."""
    try:
        core_name = openblas_function("openblas_get_corename")
    except RuntimeError:
        return "no OpenBLAS"
    core_name.restype = C.c_char_p
    return f"OpenBLAS for {core_name().decode()}"


def openblas(name: str, arguments: Sequence[Argument], result: Tensor | None) -> Call:
    function = openblas_function(f"{name}_")

    def by_reference(a: Argument) -> object:
        if isinstance(a, Option):
            return a.value[0].encode()
        return C.c_void_p(a.data_ptr()) if isinstance(a, Tensor) else C.byref(C.c_int64(a))

    call: Callable[[], float] = functools.partial(function, *map(by_reference, arguments))
    if result is None:
        return call
    function.restype = {torch.float32: C.c_float, torch.float64: C.c_double, torch.int32: C.c_int}[result.dtype]
    return lambda: result.fill_(call())
