"""Operators that PyTorch makes of others. They are taken over above autograd, with backward passes of our own."""

import functools
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch._C import DispatchKey, DispatchKeySet
from torch.autograd import forward_ad

from anyroc.library import Error
from anyroc.torch.operator import NAMED
from anyroc.torch.tensors import tensors_in

# The outputs, and what the backward pass needs beside the inputs.
Forward = tuple[Sequence[Tensor], Sequence[Tensor]]


def aten_operator(name: str) -> Any:
    packet, _, overload = name.partition(".")
    return getattr(getattr(torch.ops.aten, packet), overload or "default")


def decomposition(name: str) -> Callable[..., Any]:
    """PyTorch's own kernel of a composite operator. It is one for all devices, and its parts pass through autograd."""
    return functools.partial(aten_operator(name)._handle.redispatch_boxed, DispatchKeySet(DispatchKey.CPU))


def needs_gradients(args: Sequence[Any]) -> bool:
    return torch.is_grad_enabled() and any(tensor.requires_grad for tensor in tensors_in(args))


def describe(args: Sequence[Any]) -> object:
    return args, needs_gradients(args)


def obstacle(args: Sequence[Any]) -> str | None:
    if forward_ad._current_level >= 0:
        return "forward-mode differentiation is on"
    # Checkpointing runs an operator twice, and the two runs must save the same tensors.
    if torch._C._autograd._top_saved_tensors_default_hooks(True):
        return "saved tensors have hooks"
    return next((reason for flag, reason in NAMED.items() if any(map(flag, tensors_in(args)))), None)


class Passes(NamedTuple):
    # From whether a backward pass may follow and the inputs.
    forward: Callable[..., Forward]
    # From the inputs, what was saved and the outputs' gradients, it gives each input's gradient.
    backward: Callable[..., Sequence[Tensor | None]]
    # The outputs by PyTorch's own kernels, from the inputs.
    reference: Callable[..., Sequence[Tensor]]

    def apply(self, *inputs: Tensor | None) -> Sequence[Tensor]:
        if needs_gradients(inputs):
            return _Differentiable.apply(self, *inputs)
        return self.forward(False, *inputs)[0]


def is_plain(tensor: Tensor) -> bool:
    return type(tensor) is Tensor and torch._C._has_storage(tensor) and not tensor.is_neg()


class _Differentiable(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, passes: Passes, *inputs: Tensor | None) -> tuple[Tensor, ...]:
        outputs, saved = passes.forward(True, *inputs)
        context.passes, context.inputs = passes, len(inputs)
        context.save_for_backward(*inputs, *saved)
        return tuple(outputs)

    @staticmethod
    def backward(context: Any, *gradients: Tensor) -> tuple[Tensor | None, ...]:
        tensors, is_recorded = context.saved_tensors, torch.is_grad_enabled()
        inputs, saved = tensors[: context.inputs], tensors[context.inputs :]
        if not is_recorded and all(map(is_plain, gradients)):
            try:
                return None, *context.passes.backward(inputs, saved, gradients)
            except Error:
                pass
        # Double backward, vmap and refusals: PyTorch runs the forward pass again, and differentiates that.
        with torch.enable_grad():
            own = [None if one is None else one.view_as(one) for one in inputs]
            wanted = [one for one, needs in zip(own, context.needs_input_grad[1:]) if needs and one is not None]
            outputs = context.passes.reference(*own)
        found = iter(torch.autograd.grad(outputs, wanted, gradients, create_graph=is_recorded, allow_unused=True))
        return tuple(next(found) if needs else None for needs in context.needs_input_grad)
