"""What an operator tells the rest of the package about itself."""

import functools
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

import torch
from torch import Tensor

from anyroc.torch.plan import Plan, Recipe

HALVES = (torch.float16, torch.bfloat16)
# Kernels pass on the names of dimensions, in the versions of PyTorch that have those.
NAMED: dict[Any, str | None] = (
    {Tensor.has_names: "a tensor has named dimensions"} if hasattr(Tensor, "has_names") else {}
)
DETERMINISM = torch._C._get_deterministic_algorithms, torch._C._get_cudnn_deterministic


def is_deterministic() -> bool:
    return any(switch() for switch in DETERMINISM)


def precision_of(backend: str, operation: str) -> Callable[[], str]:
    return functools.partial(torch._C._get_fp32_precision_getter, backend, operation)


@dataclass(frozen=True, eq=False)
class Operator:
    # In `torch.ops.aten`, with its overload unless that is the default.
    name: str
    # Takes PyTorch's results and then the operator's arguments. It may raise `Unsupported` or `Error`, as may its plan.
    plan: Callable[..., Recipe | Plan]
    # The places of the arguments that are no part of a call's signature.
    ignored: tuple[int, ...] = ()
    # What stands for the arguments in a signature, if they do not stand for themselves.
    describe: Callable[[Sequence[Any]], object] | None = None
    # Tests of a tensor whose answers are part of a signature. With a reason, a tensor that meets one goes to PyTorch.
    flags: Mapping[Callable[[Tensor], bool], str | None] = field(default_factory=dict)
    # Why a call must go to PyTorch, if it must. Without `describe`, that depends on its signature alone.
    obstacle: Callable[[Sequence[Any]], str | None] | None = None
    # The states of PyTorch that its plans depend on.
    switches: tuple[Callable[[], object], ...] = ()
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
    # Whether a call draws random numbers. Then nothing is timed, since a seed must give the same masks in every run.
    is_random: Callable[[Sequence[Any]], bool] | None = None
    # Whether only the CPU's calls are taken, since a GPU's come to another operator.
    is_cpu_only: bool = False
