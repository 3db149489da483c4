"""One CUDA graph of a compiled graph, with the copies of its inputs and results."""

import functools
import weakref
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch._C._dynamo.guards import _reinterpret_tensor

from anyroc.torch.tensors import like, require


class Roles(NamedTuple):
    # The inputs that are used where they are: weights, saved tensors and those that are written.
    resident: Sequence[int]
    # The others are copied in.
    copied: Sequence[int]
    # This many results come first and reach the caller. The rest are saved for the backward pass.
    visible: int
    saves: bool


class _View(NamedTuple):
    """A result in a call's list of inputs and storages. Without a layout, it is that input itself."""

    source: int
    layout: tuple[Any, ...] | None


# Graphs that save nothing leave nothing in their memory, so those of a device share it.
_sharing: "weakref.WeakSet[Recording]" = weakref.WeakSet()


def span(tensor: Tensor) -> int:
    """The elements from a tensor's first to its last."""
    return 1 + sum((size - 1) * step for size, step in zip(tensor.shape, tensor.stride())) if tensor.numel() else 0


def _flat(tensor: Tensor) -> Tensor:
    return _reinterpret_tensor(tensor, (span(tensor),), (1,), 0)


def _storage(tensor: Tensor) -> int:
    return torch._C._storage_address(tensor)


def _whole_storage(tensor: Tensor) -> Tensor:
    return tensor.new_empty(0).set_(tensor.untyped_storage())


def _borrowed(tensor: Tensor) -> Tensor:
    """A flat tensor that does not own its memory, so that later captures can use that too."""
    storage = torch._C._construct_storage_from_data_pointer(tensor.data_ptr(), tensor.device, tensor.nbytes)
    return tensor.new_empty(0).set_(storage)


class _Capturer:
    """A device's stream for captures."""

    def __init__(self, index: int) -> None:
        self._stream, self._anchors = torch.cuda.Stream(index), list[torch.cuda.CUDAGraph]()
        self._operands = torch.zeros(2, 8, 8, dtype=torch.float32, device=index).unbind()

    def _capture(self, work: Callable[[], Any], pool: Any) -> tuple[torch.cuda.CUDAGraph, Any]:
        graph = torch.cuda.CUDAGraph()
        with torch.cuda.stream(self._stream):
            graph.capture_begin(pool, capture_error_mode="thread_local")
            try:
                return graph, work()
            finally:
                graph.capture_end()

    def _use_blas(self) -> None:
        a, out = self._operands
        torch.addmm(a[0], a, a, out=out)

    def __call__(self, work: Callable[[], Any], pool: Any) -> tuple[torch.cuda.CUDAGraph, Any]:
        # A thread makes its cuBLAS handle at its first use, which a capture forbids.
        self._use_blas()
        # All of a stream's graphs share cuBLAS's workspaces, so those must lie in a pool that is never freed.
        self._anchors.append(self._capture(self._use_blas, self._anchors[0].pool() if self._anchors else None)[0])
        return self._capture(work, pool)


_capturer = functools.cache(_Capturer)


def _by_type(tensors: Sequence[Tensor]) -> list[list[int]]:
    """One launch copies many tensors of one type."""
    return [[at for at, one in enumerate(tensors) if one.dtype == dtype] for dtype in {one.dtype for one in tensors}]


def _copy(groups: Sequence[Sequence[int]], targets: Sequence[Tensor], sources: Sequence[Tensor]) -> None:
    for group in groups:
        if len(group) == 1:
            targets[group[0]].copy_(sources[group[0]])
        else:
            torch._foreach_copy_([targets[at] for at in group], [sources[at] for at in group])


class Recording:
    """It is valid for calls on the current device whose resident inputs lie where those of `args` do."""

    def __init__(self, run: Callable[[list[Any]], Any], roles: Roles, args: Sequence[Tensor]) -> None:
        self._roles, self._index, own = roles, torch.cuda.current_device(), list(args)

        @torch.inference_mode(torch.is_inference_mode_enabled())
        @torch.no_grad()
        def work() -> Any:
            for at in roles.copied:
                own[at] = like(args[at])()
            return run(list(own))

        pool = next((one._graph.pool() for one in _sharing if one._index == self._index and not roles.saves), None)
        # What is written at each replay must be writable in any mode.
        with torch.inference_mode(False), torch.no_grad():
            self._graph, results = _capturer(self._index)(work, pool)
            hold = (lambda tensor: tensor) if roles.saves else _borrowed
            self._inputs = [hold(_flat(own[at])) for at in roles.copied]
            self._place(results, own)
            self._copied = list(map(hold, self._copied))
        self._spans = [one.shape for one in self._inputs]
        self._groups, self._makers = (_by_type(self._inputs), _by_type(self._copied)), list(map(like, self._copied))
        self._watched = list(map(_storage, self._saved))
        own.clear()
        del results
        self._idle_counts = list(map(torch._C._storage_Use_Count, self._watched))
        if not roles.saves:
            _sharing.add(self)

    def _place(self, results: Sequence[Any], inputs: Sequence[Tensor]) -> None:
        """Finds each result in an input, in a storage that is saved, or in one that is copied."""
        visible = self._roles.visible
        resident = {_storage(inputs[at]): at for at in self._roles.resident}
        given = {_storage(inputs[at]): at for at in self._roles.copied} | resident
        same = {id(inputs[at]): at for at in self._roles.resident}
        parts = [(results[:visible], given), (results[visible:], resident)]
        self._results: list[Any] = []
        wholes: list[Tensor] = []
        ends = []
        for part, known in parts:
            places: dict[int, int] = {}
            for result in part:
                if not isinstance(result, Tensor):
                    self._results.append(result)
                    continue
                if id(result) in same:
                    self._results.append(_View(same[id(result)], None))
                    continue
                if (source := known.get(storage := _storage(result), places.get(storage))) is None:
                    source = places[storage] = len(inputs) + len(wholes)
                    wholes.append(_whole_storage(result))
                base = inputs[source] if source < len(inputs) else wholes[source - len(inputs)]
                require(base.dtype == result.dtype and result.is_cuda, "a result is on the host or changes type")
                require(not result.is_conj() and not result.is_neg(), "a result is a lazy view")
                offset = result.storage_offset() - base.storage_offset()
                self._results.append(_View(source, (tuple(result.shape), result.stride(), offset)))
            ends.append(len(wholes))
        self._copied, self._saved = wholes[: ends[0]], wholes[ends[0] :]

    def is_free(self) -> bool:
        """Whether nothing uses the tensors that the last replay saved."""
        return list(map(torch._C._storage_Use_Count, self._watched)) == self._idle_counts

    def replay(self, args: list[Any]) -> list[Any]:
        given = [_reinterpret_tensor(args[at], size, (1,), 0) for at, size in zip(self._roles.copied, self._spans)]
        _copy(self._groups[0], self._inputs, given)
        self._graph.replay()
        copies = [make() for make in self._makers]
        _copy(self._groups[1], copies, self._copied)
        sources = [*args, *copies, *self._saved]
        args.clear()
        return [
            (_reinterpret_tensor(sources[one.source], *one.layout) if one.layout else sources[one.source])
            if type(one) is _View
            else one
            for one in self._results
        ]
