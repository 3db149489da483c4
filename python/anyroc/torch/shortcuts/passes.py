"""Plans a whole call: autocast's casts, the forward pass, and in training one node of autograd for the backward pass."""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad

from anyroc.library import Error
from anyroc.torch import counting
from anyroc.torch.dynamo import hidden_from_dynamo
from anyroc.torch.operators.composite import is_plain
from anyroc.torch.plan import Recipe, Step, calls_in, replay_of
from anyroc.torch.shortcuts.functions import Function, Gradients, conversion
from anyroc.torch.tensors import like, require, tensors_in

# Autocast casts a weight once for all its uses, and a shortcut once for each. So it gives way beyond this many.
_MAX_USES = 4


class _Hole:
    """The place of a tensor among a call's arguments."""


class Form:
    """A call without its tensors."""

    def __init__(self, function: Function, args: Sequence[Any], kwargs: dict[str, Any]) -> None:
        self.function, self._names = function, list(kwargs)
        # A list could change after the call.
        values = (tuple(one) if isinstance(one, list) else one for one in (*args, *kwargs.values()))
        self._values = [_Hole if isinstance(one, Tensor) else one for one in values]

    def apply(self, target: Callable[..., Any], tensors: Sequence[Tensor]) -> Any:
        following = iter(tensors)
        values = [next(following) if one is _Hole else one for one in self._values]
        count = len(values) - len(self._names)
        return target(*values[:count], **dict(zip(self._names, values[count:])))

    def usual(self, *tensors: Tensor) -> Any:
        """`__call__` passes the shortcuts by."""
        return self.apply(self.function.built_in.__call__, tensors)


def _named(steps: Sequence[Step]) -> dict[int, Tensor]:
    return {id(one): one for step in steps for one in tensors_in(step.operands)}


class Passes:
    """`run` takes the call's tensors, and gives its result, or a tuple that starts with that.

    PyTorch's own passes run first, on `tensors`, to raise its errors and to show the results' strides and types.
    """

    def __init__(self, form: Form, tensors: Sequence[Tensor], first: Tensor) -> None:
        y, kind = form.usual(*tensors), first.device.type
        self._form, self.trains = form, y.requires_grad
        # For a signature that the usual way serves better.
        self.give_way: Callable[[], None] = lambda: None
        casts = torch.is_autocast_enabled(kind)
        self._autocast = functools.partial(torch.autocast, kind, torch.get_autocast_dtype(kind), casts, False)
        is_cast = [casts and one.dtype != y.dtype and (form.function.casts_all or one is first) for one in tensors]
        operands = [torch.empty_like(one, dtype=y.dtype) if cast else one for one, cast in zip(tensors, is_cast)]
        steps: list[Step] = [conversion(one, own) for one, own in zip(tensors, operands) if own is not one]
        if not self.trains:
            steps += form.apply(functools.partial(form.function.plan, y, None), operands)
            self.run: Callable[..., Any] = replay_of(Recipe(y, *steps), tensors)
            self.calls = calls_in(steps)
            return

        dy, leaves = like(y)().zero_(), [one for one in tensors if one.requires_grad]
        with torch._C._DisableAutocast():
            found = iter(torch.autograd.grad(y, leaves, dy))
        # PyTorch may give `dy` itself, or a broadcast of it.
        gradients = [torch.empty_like(next(found)) if one.requires_grad else None for one in tensors]
        back = Gradients(y, dy, {id(own): one for own, one in zip(operands, gradients) if one is not None})
        steps += form.apply(functools.partial(form.function.plan, y, back), operands)
        require(not back.unclaimed, "an argument has no gradient here")
        made, back_steps = _named(steps), back.steps + back.conversions
        saved = [one for key, one in _named(back_steps).items() if key in made]
        places = {id(one): at for at, one in enumerate(saved)}
        # Each operand is a saved tensor's place, or makes a stand-in, since no gradient depends on it.
        self._operands = [places.get(id(one), like(one)) for one in operands]
        # A saved cast is an output too, which joins a second derivative to the tensor that it was cast from.
        self._linked = [at for at, one in enumerate(operands) if is_cast[at] and id(one) in places]
        self._linked = [at for at in self._linked if tensors[at].requires_grad]
        outputs = y, *(operands[at] for at in self._linked)
        self._forward, self._outputs = replay_of(Recipe([*outputs, *saved], *steps), tensors), len(outputs)
        self._backward = replay_of(Recipe(gradients, *back_steps), [dy, *saved])
        self.calls = calls_in(steps + back_steps)
        self._make_dy, self._is_like_y = like(y), {y.stride(): True}
        self._weight: int | None = None
        self._weights, self._uses = set[int](), 0
        self._is_cast, name = is_cast, form.function.built_in.__name__
        self._count = counting.count_for(f"{name} backward", kind, None)
        methods = {"forward": staticmethod(self._run_forward), "backward": staticmethod(self._run_backward)}
        node: Any = type(f"Anyroc{name.title().replace('_', '')}", (torch.autograd.Function,), methods)
        # The public `apply` adds only the handling of functorch, whose calls go the usual way.
        self.run = super(torch.autograd.Function, node).apply  # type: ignore[misc]

    def watch_weight(self, tensors: Sequence[Tensor]) -> None:
        """From a real call, it learns which tensor autocast would keep a cast of."""
        if self.trains:
            kept = (at for at, one in enumerate(tensors) if self._is_cast[at] and one.is_leaf and one.requires_grad)
            self._weight = max(kept, key=lambda at: isinstance(tensors[at], torch.nn.Parameter), default=None)

    @hidden_from_dynamo
    def _run_forward(self, context: Any, *tensors: Tensor) -> tuple[Tensor, ...]:
        results = self._forward(*tensors)
        context.save_for_backward(*results[self._outputs :])
        if self._linked:
            context.set_materialize_grads(False)
        if self._weight is not None:
            self._weights.add(id(tensors[self._weight]))
            self._uses += 1
            if self._uses > _MAX_USES * len(self._weights):
                self.give_way()
        return results[: self._outputs]

    @hidden_from_dynamo
    def _run_backward(self, context: Any, dy: Tensor, *of_casts: Tensor | None) -> Sequence[Tensor | None]:
        saved, is_recorded = context.saved_tensors, torch.is_grad_enabled()
        if self._uses:
            self._weights, self._uses = set(), 0
        # PyTorch's nodes have second derivatives of their own, and skip the gradients that `inputs=` leaves out.
        if is_recorded or not torch.autograd._is_checkpoint_valid():
            self.give_way()
        is_usual = not is_recorded and of_casts.count(None) == len(of_casts) and forward_ad._current_level < 0
        if is_usual and is_plain(dy):
            try:
                gradients = self._backward(dy if self._is_like_y.get(dy.stride()) else self._like_y(dy), *saved)
            except Error:
                pass
            else:
                self._count.calls += 1
                return gradients
        gradients = [None] * len(self._operands) if dy is None else self._again(context, dy, saved, is_recorded)
        for at, gradient in zip(self._linked, of_casts):
            if gradient is not None:
                gradients[at] = gradient if gradients[at] is None else gradients[at] + gradient
        return tuple(gradients)

    def _like_y(self, dy: Tensor) -> Tensor:
        """The stride of a dimension of length 1 means nothing."""
        own = self._make_dy()
        if all(length == 1 or a == b for length, a, b in zip(dy.shape, dy.stride(), own.stride())):
            self._is_like_y[dy.stride()] = True
            return dy
        return own.copy_(dy)

    def _again(self, context: Any, dy: Tensor, saved: Sequence[Tensor], is_recorded: bool) -> list[Any]:
        """Double backward, vmap and refusals: PyTorch runs the forward pass again, and differentiates that."""
        with torch.enable_grad(), self._autocast():
            operands = [
                saved[one].view_as(saved[one]) if isinstance(one, int) else one().zero_().requires_grad_(is_needed)
                for one, is_needed in zip(self._operands, context.needs_input_grad)
            ]
            y = self._form.usual(*operands)
        wanted = [one for one, is_needed in zip(operands, context.needs_input_grad) if is_needed]
        found = iter(torch.autograd.grad(y, wanted, dy, create_graph=is_recorded))
        return [next(found) if is_needed else None for is_needed in context.needs_input_grad]
