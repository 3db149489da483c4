"""One CUDA graph of a compiled graph, with the copies of its inputs and results."""

import functools
import gc
import weakref
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch._C._dynamo.guards import _reinterpret_tensor

from anyroc.torch.tensors import like, require, span, tensors_in

_storage = torch._C._storage_address


class Roles(NamedTuple):
    # The inputs that are used where they are: weights, saved tensors and those that are written.
    resident: Sequence[int]
    # The others are copied in.
    copied: Sequence[int]
    # This many results come first and reach the caller. The rest are saved for the backward pass.
    visible: int
    saves: bool
    is_backward: bool


class _View(NamedTuple):
    """A result, in a call's list of inputs, copies and saved memory. Without a layout, it is that input itself."""

    source: int
    layout: tuple[Any, ...] | None


def _flat(*aliases: Tensor) -> Tensor:
    """The part of a storage that holds these tensors."""
    require(len({one.dtype for one in aliases}) == 1, "results share memory in several types")
    start, end = min(one.storage_offset() for one in aliases), max(one.storage_offset() + span(one) for one in aliases)
    return _reinterpret_tensor(aliases[0], (end - start,), (1,), start - aliases[0].storage_offset())


def _borrowed(flat: Tensor) -> Tensor:
    """The same without owning its memory, so that later captures can use that too."""
    storage = torch._C._construct_storage_from_data_pointer(flat.data_ptr(), flat.device, flat.nbytes)
    return torch.empty(0, dtype=flat.dtype, device=flat.device).set_(storage)


def _place(
    results: Sequence[Any], inputs: Sequence[Tensor], aliased: Sequence[int], first: int
) -> tuple[list[Any], list[Tensor]]:
    """Each result as a view of one of the `aliased` inputs, or of a flat tensor. Those are numbered from `first`."""
    sources: dict[int, tuple[int, Tensor]] = {_storage(inputs[at]): (at, inputs[at]) for at in aliased}
    groups: dict[int, list[Tensor]] = {}
    for result in tensors_in(results):
        require(result.is_cuda and not result.is_conj() and not result.is_neg(), "a result is no plain GPU tensor")
        if _storage(result) not in sources:
            groups.setdefault(_storage(result), []).append(result)
    flats = [_flat(*aliases) for aliases in groups.values()]
    sources |= zip(groups, enumerate(flats, first))
    same = {id(inputs[at]): at for at in aliased}
    return [_view(one, same, sources) if isinstance(one, Tensor) else one for one in results], flats


def _view(result: Tensor, same: Mapping[int, int], sources: Mapping[int, tuple[int, Tensor]]) -> _View:
    if id(result) in same:
        return _View(same[id(result)], None)
    source, base = sources[_storage(result)]
    require(base.dtype == result.dtype, "a result views an input in another type")
    return _View(source, (tuple(result.shape), result.stride(), result.storage_offset() - base.storage_offset()))


class _Capturer:
    """A device's stream for captures."""

    def __init__(self, index: int) -> None:
        self._stream, self._anchors = torch.cuda.Stream(index), list[torch.cuda.CUDAGraph]()
        self._operands = torch.zeros(2, 8, 8, dtype=torch.float32, device=index).unbind()

    def _capture(self, work: Callable[[], Any], pool: Any) -> tuple[torch.cuda.CUDAGraph, Any]:
        graph, current, collects = torch.cuda.CUDAGraph(), torch.cuda.current_stream(), gc.isenabled()
        # A capture starts by resetting the generator's state on the GPU, which replays use.
        self._stream.wait_stream(current)
        # Destroying another graph would end it.
        gc.disable()
        try:
            with torch.cuda.stream(self._stream):
                graph.capture_begin(pool, capture_error_mode="thread_local")
                try:
                    return graph, work()
                finally:
                    graph.capture_end()
        finally:
            current.wait_stream(self._stream)
            if collects:
                gc.enable()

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
# Graphs that save nothing leave nothing in their memory, so those of a device share it.
_sharing: "weakref.WeakKeyDictionary[torch.cuda.CUDAGraph, int]" = weakref.WeakKeyDictionary()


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
        index, own = torch.cuda.current_device(), list(args)

        @torch.inference_mode(torch.is_inference_mode_enabled())
        @torch.no_grad()
        def work() -> Any:
            for at in roles.copied:
                own[at] = like(args[at])()
            return run(list(own))

        partner = next((graph for graph, device in _sharing.items() if device == index and not roles.saves), None)
        # What is written at each replay must be writable in any mode.
        with torch.inference_mode(False):
            self._graph, results = _capturer(index)(work, partner and partner.pool())
            self._inputs = [_borrowed(_flat(own[at])) for at in roles.copied]
            # A backward pass may write a gradient over a saved tensor, and that is no view for the caller.
            aliased = [] if roles.is_backward else range(len(own))
            visible, copied = _place(results[: roles.visible], own, aliased, len(own))
            saved, self._saved = _place(results[roles.visible :], own, roles.resident, len(own) + len(copied))
            self._outputs = list(map(_borrowed, copied))
        self._results, self._makers = visible + saved, list(map(like, copied))
        self._given = [(at, flat.shape) for at, flat in zip(roles.copied, self._inputs)]
        self._groups = _by_type(self._inputs), _by_type(self._outputs)
        own.clear()
        del results, copied
        self._watched = list(map(_storage, self._saved))
        self._idle_counts = list(map(torch._C._storage_Use_Count, self._watched))
        if not roles.saves:
            _sharing[self._graph] = index

    def is_free(self) -> bool:
        """Whether nothing uses the tensors that the last replay saved."""
        return list(map(torch._C._storage_Use_Count, self._watched)) == self._idle_counts

    def replay(self, args: list[Any]) -> list[Any]:
        _copy(self._groups[0], self._inputs, [_reinterpret_tensor(args[at], size, (1,), 0) for at, size in self._given])
        self._graph.replay()
        copies = [make() for make in self._makers]
        _copy(self._groups[1], copies, self._outputs)
        sources = [*args, *copies, *self._saved]
        args.clear()
        return [
            (_reinterpret_tensor(sources[one.source], *one.layout) if one.layout else sources[one.source])
            if type(one) is _View
            else one
            for one in self._results
        ]
