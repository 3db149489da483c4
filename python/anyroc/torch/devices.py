"""The library's handles for PyTorch's devices, on its streams and its threads."""

import ctypes as C
import functools
import os
import warnings
from collections.abc import Callable
from typing import Any

import torch

from anyroc.calls import PER_THREAD_STREAM
from anyroc.library import Error, Object, library
from anyroc.torch._native import scratch_allocator
from anyroc.torch.dynamo import hidden_from_dynamo

# A search that starts at PyTorch's own module finds the libraries that it uses, such as its OpenMP.
_PYTORCH = C.CDLL(torch._C.__file__)


def _address(name: str) -> int | None:
    return C.cast(getattr(_PYTORCH, name, 0), C.c_void_p).value


class Handles(dict[int, int]):
    """The handle for each stream or number of threads. `make` gives one that is missing."""

    def __init__(self, make: Callable[[int], int]) -> None:
        self._make = make

    @hidden_from_dynamo
    def __missing__(self, key: int) -> int:
        return self.setdefault(key, self._make(key))


class Cpu:
    def __init__(self) -> None:
        self._handle = library().handle("cpu", stream=PER_THREAD_STREAM)
        self.handles, self.current = Handles(self._with_threads), torch.get_num_threads
        os.register_at_fork(after_in_child=self._leave_openmp)

    def _leave_openmp(self) -> None:
        """GNU's OpenMP hangs in the child of a fork, which may go on to use the library without PyTorch."""
        self.handles.clear()
        library().call("set_host_threads", 0, None)

    def _with_threads(self, threads: int) -> Any:
        """The library has one number of threads, so only the latest is listed."""
        self.handles.clear()
        library().call("set_host_threads", threads, _address("GOMP_parallel"))
        return self._handle.token

    def is_capturing(self) -> bool:
        return False


class Gpu:
    def __init__(self, index: int) -> None:
        self.index, self._backend = index, "rocm" if torch.version.hip else "cuda"
        self._kept: list[Object] = []
        self.handles = Handles(self._on_stream)
        self.current = functools.partial(torch._C._cuda_getCurrentRawStream, index)
        try:
            library().handle(self._backend, index)
        except Error as error:
            warnings.warn(f"anyroc cannot use GPU {index}, so PyTorch's kernels will run: {error}", stacklevel=2)

    def _on_stream(self, stream: int) -> Any:
        self._kept.append(handle := library().handle(self._backend, self.index, stream))
        library().call("set_scratch_allocator", handle, *self._allocator)
        return handle.token

    @functools.cached_property
    def _allocator(self) -> list[int]:
        names = "empty_strided", "get_data_ptr", "delete_tensor_object"
        functions = [_address(f"aoti_torch_{name}") or 0 for name in names]
        kind = _PYTORCH.aoti_torch_dtype_uint8(), _PYTORCH.aoti_torch_device_type_cuda(), self.index
        return scratch_allocator(functions, kind) if all(functions) else [0] * 3

    @functools.cached_property
    def dry_run_handle(self) -> Object:
        handle = library().handle(self._backend, self.index)
        library().call("set_dry_run", handle, True)
        return handle

    def is_capturing(self) -> bool:
        if torch._C._cuda_getDevice() == self.index:
            return torch._C._cuda_isCurrentStreamCapturing()
        with torch.cuda.device(self.index):
            return torch.cuda.is_current_stream_capturing()


Device = Cpu | Gpu


@functools.cache
def device_at(index: int) -> Device:
    """The device that `Tensor.get_device` names."""
    return Cpu() if index < 0 else Gpu(index)


def handle_for(tensor: torch.Tensor) -> int:
    device = device_at(tensor.get_device())
    return device.handles[device.current()]
