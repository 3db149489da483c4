"""Plans a whole call: autocast's casts, the forward pass, and in training one node of autograd for the backward pass."""

import contextlib
import ctypes as C
import functools
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad

from anyroc.library import Error
from anyroc.torch import counting
from anyroc.torch._native import Node
from anyroc.torch.dynamo import hidden_from_dynamo
from anyroc.torch.operators.composite import is_plain
from anyroc.torch.plan import Launch, Part, Recipe, Step, calls_in, replay_of
from anyroc.torch.shortcuts.functions import Function, Gradients, conversion
from anyroc.torch.tensors import like, require, span, tensors_in

_ALIGNMENT = 256
# Makes any callable bind to an instance, as a Python function does.
_as_method = C.PYFUNCTYPE(C.py_object, C.py_object)(("PyInstanceMethod_New", C.pythonapi))
IS_NOT_FORWARD_MODE = functools.partial(getattr, forward_ad, "_current_level"), -1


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


def _named(steps: Iterable[Step]) -> dict[int, Tensor]:
    return {id(one): one for step in steps for one in tensors_in(step.operands)}


def _pack(candidates: Iterable[Tensor], steps: Sequence[Step]) -> dict[int, Part]:
    """Puts those that only the library touches into one tensor, since an allocation takes as long as a launch."""
    made = {id(step.result) for step in steps if not isinstance(step, Launch)}
    in_python = _named(step for step in steps if not isinstance(step, Launch)).keys() | made
    packed = [one for one in candidates if id(one) not in in_python]
    if len(packed) < 2:
        return {}
    sizes = [-(-span(one) * one.element_size() // _ALIGNMENT) * _ALIGNMENT for one in packed]
    whole = packed[0].new_empty(sum(sizes), dtype=torch.uint8)
    parts = {id(one): Part(whole, sum(sizes[:at])) for at, one in enumerate(packed)}
    for step in steps:
        step.operands = tuple(parts.get(id(one), one) for one in step.operands)
    return parts


def _unpack(place: int, offset: int, form: tuple[Any, ...], saved: Sequence[Tensor]) -> Tensor:
    return saved[place][offset:].view(form[0]).as_strided(*form[1:])


def _finder(operand: Tensor, parts: dict[int, Part], saved: Sequence[Tensor]) -> Callable[[Sequence[Tensor]], Tensor]:
    """Gets an operand back from a call's saved tensors. No gradient depends on one that is not among them."""
    places, part = {id(one): at for at, one in enumerate(saved)}, parts.get(id(operand))
    if part and id(part.whole) in places:
        form = operand.dtype, operand.shape, operand.stride()
        return functools.partial(_unpack, places[id(part.whole)], part.offset, form)
    place, make = places.get(id(operand)), like(operand)
    return lambda saved: make().zero_() if place is None else saved[place].view_as(saved[place])


class Passes:
    """`run` takes the call's tensors, and gives its result, or a tuple that starts with that.

    PyTorch's own passes run first, on `tensors`, to raise its errors and to show the results' strides and types.
    """

    def __init__(self, form: Form, tensors: Sequence[Tensor], first: Tensor, is_parameter: Sequence[bool]) -> None:
        y, kind = form.usual(*tensors), first.device.type
        casts = torch.is_autocast_enabled(kind)
        is_cast = [casts and one.dtype != y.dtype and (form.function.casts_all or one is first) for one in tensors]
        operands = [torch.empty_like(one, dtype=y.dtype) if cast else one for one, cast in zip(tensors, is_cast)]
        steps: list[Step] = [conversion(one, own) for one, own in zip(tensors, operands) if own is not one]
        self.training = Training(form, y, tensors, operands, is_parameter, steps) if y.requires_grad else None
        if self.training:
            self.run, self.calls = self.training.run, self.training.calls
            return
        steps += form.apply(functools.partial(form.function.plan, y, None), operands)
        _pack((one for one, cast in zip(operands, is_cast) if cast), steps)
        self.run, self.calls = replay_of(Recipe(y, *steps), tensors), calls_in(steps)


class Training:
    """A call that needs gradients. `steps` make `operands` of `tensors`. Its `Node` reads the public attributes."""

    dy_class, is_lazy = Tensor, staticmethod(Tensor.is_neg)
    conditions = (torch.is_grad_enabled, False), (torch.autograd._is_checkpoint_valid, True), IS_NOT_FORWARD_MODE

    def __init__(
        self,
        form: Form,
        y: Tensor,
        tensors: Sequence[Tensor],
        operands: Sequence[Tensor],
        is_parameter: Sequence[bool],
        steps: list[Step],
    ) -> None:
        dy, kind, name = like(y)().zero_(), y.device.type, form.function.built_in.__name__
        with torch._C._DisableAutocast():
            found = iter(torch.autograd.grad(y, [one for one in tensors if one.requires_grad], dy))
        # PyTorch may give `dy` itself, or a broadcast of it.
        gradients = [torch.empty_like(next(found)) if one.requires_grad else None for one in tensors]
        back = Gradients(y, dy, {id(own): one for own, one in zip(operands, gradients) if one is not None})
        steps += form.apply(functools.partial(form.function.plan, y, back), operands)
        require(not back.unclaimed, "an argument has no gradient here")
        back_steps = back.steps + back.conversions
        made, read = _named(steps), _named(back_steps)

        # A second derivative must lead from a saved cast to its source. That is a leaf, or the cast is an output too.
        cast = [at for at, one in enumerate(tensors) if one.requires_grad and operands[at] is not one]
        self._leaves = [at for at in cast if is_parameter[at] and id(operands[at]) in read]
        self._linked = [at for at in cast if not is_parameter[at] and id(operands[at]) in read]
        outputs = y, *(operands[at] for at in self._linked)
        visible = set(map(id, (*tensors, *outputs)))
        own = [one for key, one in made.items() if key not in visible and (key in read or one.dim() == 1)]
        parts = _pack(own, steps + back_steps)
        made = _named(steps)
        saved = [one for key, one in _named(back_steps).items() if key in made]

        self.forward, self.outputs = replay_of(Recipe([*outputs, *saved], *steps), tensors), len(outputs)
        self.backward = replay_of(Recipe(gradients, *back_steps), [dy, *saved])
        self.weight = next((at for at in cast if is_parameter[at]), None)
        self.dy_lengths, self.dy_strides = tuple(y.shape), y.stride()
        self.count, self.calls = counting.count_for(f"{name} backward", kind, None), calls_in(steps + back_steps)
        # Sends the signature the usual way from now on.
        self.close: Callable[[], None] = lambda: None
        self._form, self._make_dy, self._finders = form, like(y), [_finder(one, parts, saved) for one in operands]
        self._autocast = kind, torch.get_autocast_dtype(kind), torch.is_autocast_enabled(kind), False
        node = Node(self)
        methods = {"forward": staticmethod(node.forward), "backward": staticmethod(node.backward)}
        function: Any = type(f"Anyroc{name.title().replace('_', '')}", (torch.autograd.Function,), methods)
        # The engine calls this method, which would otherwise look `backward` up each time.
        function._backward_cls.apply = _as_method(node.backward)
        # The public `apply` adds only the handling of functorch, whose calls go the usual way.
        self.run: Callable[..., Any] = super(torch.autograd.Function, function).apply  # type: ignore[misc]

    @hidden_from_dynamo
    def give_way(self) -> None:
        self.close()

    @hidden_from_dynamo
    def unusual_backward(self, context: Any, saved: Sequence[Tensor], given: Sequence[Any]) -> Sequence[Any]:
        (dy, *of_casts), is_recorded = given, torch.is_grad_enabled()
        # PyTorch's nodes have second derivatives of their own, and skip the gradients that `inputs=` leaves out.
        if is_recorded or not torch.autograd._is_checkpoint_valid():
            self.close()
        gradients = [None] * len(self._finders) if dy is None else self._from_dy(context, dy, saved, is_recorded)
        for at, gradient in zip(self._linked, of_casts):
            if gradient is not None:
                gradients[at] = gradient if gradients[at] is None else gradients[at] + gradient
        return tuple(gradients)

    def _from_dy(self, context: Any, dy: Tensor, saved: Sequence[Tensor], is_recorded: bool) -> list[Any]:
        if not is_recorded and forward_ad._current_level < 0 and is_plain(dy):
            with contextlib.suppress(Error):
                gradients = self.backward(dy if dy.stride() == self.dy_strides else self._make_dy().copy_(dy), *saved)
                self.count.calls += 1
                return list(gradients)
        # Double backward, vmap and refusals: PyTorch runs the forward pass again, and differentiates that.
        with torch.enable_grad(), torch.autocast(*self._autocast):
            operands = [find(saved) for find in self._finders]
            for at in self._leaves:
                leaf = context.next_functions[at][0].variable
                operands[at] = operands[at] + (leaf - leaf.detach()).to(operands[at].dtype)
            wanted = [one.requires_grad_() for one, is_needed in zip(operands, context.needs_input_grad) if is_needed]
            y = self._form.usual(*operands)
        found = iter(torch.autograd.grad(y, wanted, dy, create_graph=is_recorded))
        return [next(found) if is_needed else None for is_needed in context.needs_input_grad]
