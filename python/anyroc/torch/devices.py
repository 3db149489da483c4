"""The library's handles for PyTorch's devices, on its streams and its threads."""

import ctypes as C
import functools
import os
import warnings
from typing import Any

import torch

from anyroc.calls import PER_THREAD_STREAM
from anyroc.library import Error, Object, library


class Cpu:
    def __init__(self) -> None:
        self._handle = library().handle("cpu", stream=PER_THREAD_STREAM)
        self._threads = 0
        # The search starts at PyTorch's own module, so it finds the OpenMP that PyTorch uses.
        fork = getattr(C.CDLL(torch._C.__file__), "GOMP_parallel", None)
        self._fork = C.cast(fork, C.c_void_p).value if fork else None
        os.register_at_fork(after_in_child=self._leave_openmp)

    def _leave_openmp(self) -> None:
        """GNU's OpenMP hangs in the child of a fork, which may go on to use the library without PyTorch."""
        self._threads = 0
        library().call("set_host_threads", 0, None)

    def handle(self) -> Any:
        if (threads := torch.get_num_threads()) != self._threads:
            library().call("set_host_threads", threads, self._fork)
            self._threads = threads
        return self._handle.token

    def wait(self) -> None:
        pass

    def is_idle(self) -> bool:
        return True

    def is_capturing(self) -> bool:
        return False


class Gpu:
    def __init__(self, index: int) -> None:
        self._index, self._backend = index, "rocm" if torch.version.hip else "cuda"
        self._handles: dict[int, Object] = {}
        self._streams: dict[int, torch.cuda.Stream] = {}
        try:
            library().handle(self._backend, index)
        except Error as error:
            warnings.warn(f"anyroc cannot use GPU {index}, so PyTorch's kernels will run: {error}", stacklevel=2)

    def handle(self) -> Any:
        stream = torch._C._cuda_getCurrentRawStream(self._index)
        if (handle := self._handles.get(stream)) is None:
            handle = self._handles.setdefault(stream, library().handle(self._backend, self._index, stream))
        return handle.token

    @functools.cached_property
    def dry_run_handle(self) -> Object:
        handle = library().handle(self._backend, self._index)
        library().call("set_dry_run", handle, True)
        return handle

    def _stream(self) -> torch.cuda.Stream:
        """`current_stream` takes longer than a launch."""
        raw = torch._C._cuda_getCurrentRawStream(self._index)
        if (stream := self._streams.get(raw)) is None:
            stream = self._streams[raw] = torch.cuda.current_stream(self._index)
        return stream

    def wait(self) -> None:
        self._stream().synchronize()

    def is_idle(self) -> bool:
        return self._stream().query()

    def is_capturing(self) -> bool:
        if torch._C._cuda_getDevice() == self._index:
            return torch._C._cuda_isCurrentStreamCapturing()
        with torch.cuda.device(self._index):
            return torch.cuda.is_current_stream_capturing()


Device = Cpu | Gpu


@functools.cache
def device_at(index: int) -> Device:
    """The device that `Tensor.get_device` names."""
    return Cpu() if index < 0 else Gpu(index)
