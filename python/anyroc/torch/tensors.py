"""PyTorch's tensors as the library's operands."""

import functools
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

import torch
from torch import Tensor

from anyroc.calls import Type, View

FLOATS = {torch.float16: Type.F16, torch.bfloat16: Type.BF16, torch.float32: Type.F32, torch.float64: Type.F64}


class Unsupported(Exception):
    """Leaves a call to PyTorch. The message is the reason that the report gives."""


def require(condition: object, reason: str) -> None:
    if not condition:
        raise Unsupported(reason)


def view(tensor: Tensor) -> View:
    require(tensor.dtype in FLOATS, f"the type is {str(tensor.dtype).removeprefix('torch.')}")
    require(tensor.numel(), "a tensor is empty")
    return View(FLOATS[tensor.dtype], tuple(tensor.shape), tensor.stride())


def optional_view(tensor: Tensor | None) -> View | None:
    return None if tensor is None else view(tensor)


def address(tensor: Tensor | None) -> int | None:
    return None if tensor is None else tensor.data_ptr()


def span(tensor: Tensor) -> int:
    """The elements from a tensor's first to its last."""
    return 1 + sum((size - 1) * step for size, step in zip(tensor.shape, tensor.stride())) if tensor.numel() else 0


def is_misaligned(value: object) -> bool:
    """Weights that are mapped from a file can be."""
    return isinstance(value, Tensor) and value.data_ptr() % value.element_size() != 0


def realigned(tensor: Tensor) -> Tensor:
    flat = tensor.as_strided((span(tensor),), (1,))
    return torch.empty_like(flat).copy_(flat).as_strided(tensor.shape, tensor.stride())


def like(example: Tensor) -> Callable[[], Tensor]:
    """Makes tensors of this layout and type with PyTorch's allocator."""
    layout, device = (tuple(example.shape), example.stride()), example.device
    # Inductor's own allocators take half the time, but know only the current device.
    quick = getattr(torch._C._dynamo.guards, f"_empty_strided_{device.type}", None)
    if quick and (device.type == "cpu" or torch.cuda.device_count() == 1):
        return functools.partial(quick, *layout, example.dtype)
    return functools.partial(torch.empty_strided, *layout, dtype=example.dtype, device=device)


def wanted(results: Sequence[Tensor], mask: Sequence[bool]) -> tuple[Any, ...]:
    """PyTorch may give a gradient that was not asked for, and we do not."""
    return tuple(result if is_wanted else None for result, is_wanted in zip(results, mask))


def tensors_in(values: Any) -> Iterator[Tensor]:
    if isinstance(values, Tensor):
        yield values
    elif isinstance(values, list | tuple):
        for value in values:
            yield from tensors_in(value)


def for_each_dim(values: int | Iterable[int], rank: int) -> tuple[int, ...]:
    """PyTorch lets one value stand for all spatial dimensions."""
    given = (values,) if isinstance(values, int) else tuple(values)
    return given * rank if len(given) == 1 else given


def with_defaults(given: Sequence[Any], *defaults: Any) -> list[Any]:
    """The dispatcher leaves out trailing arguments that have their default values."""
    return [*given, *defaults[len(given) :]]
