"""Turns what a planner says about one call into a plan that native code replays on every call of that signature.

A planner names tensors by example. An argument stands for that argument, and any other tensor for a new one like it.
"""

import ctypes as C
import functools
import struct
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from torch import Tensor

from anyroc.library import Call, Late
from anyroc.torch._native import Replay
from anyroc.torch.devices import device_at
from anyroc.torch.dynamo import hidden_from_dynamo
from anyroc.torch.tensors import is_misaligned, like, realigned, tensors_in


class Argument(NamedTuple):
    """Stands for an argument that is no tensor, and that is no part of the signature."""

    place: int


class Part(NamedTuple):
    """Stands for the address this many bytes into a tensor."""

    whole: Tensor
    offset: int


class Launch:
    """A call of the library. The operands are its late arguments after the handle."""

    def __init__(self, call: Call, *operands: Tensor | Part | Argument | None) -> None:
        self.call, self.operands = call, operands


class Apply:
    """A call of a Python function. From then on the example `result` stands for what it returns."""

    def __init__(self, result: Tensor | None, function: Callable[..., Any], *operands: object) -> None:
        self.result, self.function, self.operands = result, function, operands


Step = Launch | Apply


class Recipe:
    """The operator's result or results, and the steps that compute them."""

    def __init__(self, results: Tensor | Sequence[object], *steps: Step) -> None:
        self.results, self.steps = results, steps


class Plan(NamedTuple):
    """`run` takes the operator's arguments. It keeps none of the tensors that it was planned with."""

    run: Callable[..., Any]
    # What `run` calls, so that their kernels can be compiled ahead.
    calls: Sequence[Call]


class _NativeLaunch:
    """With the attributes that `Replay` reads."""

    def __init__(self, call: Call, places: Sequence[int], operands: Sequence[object]) -> None:
        self.function, self.fail = C.cast(call.function, C.c_void_p).value, call.fail
        self.words: list[int] = []
        self.doubles: list[float] = []
        self.addresses: list[tuple[int, int]] = []
        self.numbers: list[tuple[int, int]] = []
        late = dict(zip([at for at, one in enumerate(call.fixed) if isinstance(one, Late)][1:], places, strict=True))
        offsets = {at: one.offset for at, one in zip(late, operands) if isinstance(one, Part)}
        for at, one in enumerate(call.fixed):
            if one is Late.POINTER:
                self.addresses.append((len(self.words), late[at]))
            elif one is Late.DOUBLE:
                self.numbers.append((len(self.doubles), late[at]))
            if isinstance(one, C.c_float):
                # A float takes the low half of a double's register.
                self.doubles.append(struct.unpack("d", bytes(one) + bytes(4))[0])
            elif one is Late.DOUBLE or isinstance(one, float):
                self.doubles.append(one if isinstance(one, float) else 0.0)
            else:
                self.words.append(one % 2**64 if isinstance(one, int) else offsets.get(at, 0))


class _Program:
    """Numbers the values as `Replay` does, and lists its steps."""

    def __init__(self, arguments: Sequence[Any], named: Sequence[Any]) -> None:
        self.constants = [one for one in named if not isinstance(one, Tensor | Part | Argument)]
        self.steps: list[object] = []
        self._values = [*arguments, *self.constants]
        self._places = {id(value): at for at, value in enumerate(self._values)}
        self._places |= {id(one): one.place for one in named if isinstance(one, Argument)}

    def add(self, step: Step) -> None:
        places = list(map(self.place_of, step.operands))
        if isinstance(step, Launch):
            self.steps.append(_NativeLaunch(step.call, places, step.operands))
            return
        function = step.function
        if isinstance(function, functools.partial) and not places and not function.keywords:
            self.steps.append((hidden_from_dynamo(function.func), function.args))
        else:
            self.steps.append((hidden_from_dynamo(function), places))
        if step.result is not None:
            self._places[id(step.result)] = len(self._values)
        self._values.append(step.result)

    def place_of(self, value: Any) -> int:
        value = value.whole if isinstance(value, Part) else value
        if id(value) not in self._places:
            self.add(Apply(value, like(value)))
        return self._places[id(value)]


def replay_of(recipe: Recipe, arguments: Sequence[Any]) -> Replay:
    results = [recipe.results] if isinstance(recipe.results, Tensor) else recipe.results
    program = _Program(arguments, [*results, *(operand for step in recipe.steps for operand in step.operands)])
    for step in recipe.steps:
        program.add(step)
    places, device = list(map(program.place_of, results)), device_at(next(tensors_in(arguments)).get_device())
    returned = places if results is recipe.results else places[0]
    return Replay(program.constants, program.steps, returned, device.handles, device.current)


def calls_in(steps: Sequence[Step]) -> list[Call]:
    return [step.call for step in steps if isinstance(step, Launch)]


def _alias(value: Any) -> Any:
    """One tensor may be two arguments, which in the next call are two tensors."""
    return value.detach().requires_grad_(value.requires_grad) if isinstance(value, Tensor) else value


def planned(planner: Callable[..., Recipe | Plan], results: Any, *args: Any, **kwargs: Any) -> Plan:
    args, kwargs = tuple(map(_alias, args)), {name: _alias(value) for name, value in kwargs.items()}
    aligned = [realigned(one.detach()).requires_grad_(one.requires_grad) if is_misaligned(one) else one for one in args]
    made = planner(results, *aligned, **kwargs)
    if isinstance(made, Plan):
        return made._replace(run=hidden_from_dynamo(made.run))
    made.steps = *(Apply(own, realigned, one) for own, one in zip(aligned, args) if own is not one), *made.steps
    return Plan(replay_of(made, [*args, *kwargs.values()]), calls_in(made.steps))
