"""What an operator tells the rest of the package about itself."""

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor

from anyroc.library import Call

HALVES = (torch.float16, torch.bfloat16)


class Plan(NamedTuple):
    """`run` takes a handle and the operator's arguments. It keeps none of the tensors that it was planned with."""

    run: Callable[..., Any]
    # What `run` calls, so that their kernels can be compiled ahead.
    calls: Sequence[Call]


_PLAIN = frozenset([type(None), bool, int, float, complex, str, torch.dtype, torch.memory_format])


def signature_of(args: Sequence[Any]) -> Hashable:
    """All that a call's plan, its errors and its results' layouts can depend on. Lists hold no tensors."""
    return tuple(
        [
            one
            if (kind := type(one)) in _PLAIN
            else tuple(one)
            if kind is list
            else (one.shape, one.stride(), one.dtype, one.get_device())
            for one in args
        ]
    )


def is_deterministic() -> bool:
    return torch._C._get_deterministic_algorithms() or torch._C._get_cudnn_deterministic()


def precision_of(backend: str, operation: str) -> Callable[[], str]:
    getter = torch._C._get_fp32_precision_getter
    return lambda: getter(backend, operation)


def has_names(args: Sequence[Any]) -> str | None:
    """Kernels pass on the names of dimensions, in the versions of PyTorch that have those."""
    for one in args if hasattr(Tensor, "has_names") else ():
        if isinstance(one, Tensor) and one.has_names():
            return "a tensor has named dimensions"
    return None


@dataclass(frozen=True, eq=False)
class Operator:
    # In `torch.ops.aten`, with its overload unless that is the default.
    name: str
    # Takes PyTorch's results and then the operator's arguments. It may raise `Unsupported` or `Error`, as may its `run`.
    plan: Callable[..., Plan]
    signature: Callable[[Sequence[Any]], Hashable] = signature_of
    # Why one call must go to PyTorch whatever its signature, if it must.
    obstacle: Callable[[Sequence[Any]], str | None] | None = None
    # "conv", "matmul" or "rnn": whose `fp32_precision` PyTorch's kernel follows.
    family: str | None = None
    # Makes empty results, where those need not be learnt from PyTorch's kernel.
    results: Callable[..., Any] | None = None
    # The places of the arguments that it writes.
    mutated: tuple[int, ...] = ()
    # The types in which it usually beats PyTorch on a GPU. It runs in those where nothing may be timed.
    favoured: tuple[torch.dtype, ...] = (torch.float32, *HALVES)
    # For a composite operator, which is taken over above autograd: whether a call has a backward pass to time.
    trains: Callable[[Sequence[Any]], bool] | None = None
    # Whether only the CPU's calls are taken, since a GPU's come to another operator.
    is_cpu_only: bool = False
