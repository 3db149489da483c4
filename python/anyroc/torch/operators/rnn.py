"""LSTM, GRU and the plain RNNs, on padded and on packed sequences."""

import ctypes as C
import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from anyroc.calls import bind, describe
from anyroc.library import Late, Object, ints, library
from anyroc.torch.devices import handle_for
from anyroc.torch.operator import Operator
from anyroc.torch.operators import composite
from anyroc.torch.plan import Plan
from anyroc.torch.tensors import address, like, require, view

# Each cell's `miopenRNNMode_t`, and MIOpen's gates as ranges of PyTorch's. Each reordering is its own inverse.
_CELLS = {
    "rnn_relu": (0, [(0, 1)]),
    "rnn_tanh": (1, [(0, 1)]),
    "lstm": (2, [(0, 2), (3, 4), (2, 3)]),
    "gru": (3, [(1, 2), (0, 1), (2, 3)]),
}
# `miopenRNNBaseLayout_t`, then `miopenRNNFWDMode_t`.
PACKED, TIME_MAJOR, BATCH_MAJOR = 1, 2, 3
TRAINING, INFERENCE = 0, 1
POINTER = Late.POINTER


class Arguments(NamedTuple):
    x: Tensor
    # Only packed sequences have it.
    batch_sizes: Tensor | None
    # h, and an LSTM's c.
    states: list[Tensor]
    parameters: list[Tensor]
    has_biases: bool
    layers: int
    dropout: float
    trains: bool
    is_bidirectional: bool
    is_batch_first: bool = False

    @property
    def drops(self) -> bool:
        return self.dropout > 0 and self.trains and self.layers > 1

    def layer(self, at: int, x: Tensor) -> list[Any]:
        """The operator's arguments for one layer alone, on a time-major input."""
        directions, each = 1 + self.is_bidirectional, len(self.parameters) // self.layers
        states = [state[at * directions : (at + 1) * directions] for state in self.states]
        rest = self.parameters[at * each : (at + 1) * each], self.has_biases, 1, 0.0, True, self.is_bidirectional
        own = states if len(states) == 2 else states[0], *rest
        return [x, *own, False] if self.batch_sizes is None else [x, self.batch_sizes, *own]

    @staticmethod
    def of(is_packed: bool, args: Sequence[Any]) -> "Arguments":
        x, batch_sizes, states, *rest = args if is_packed else (args[0], None, *args[1:])
        return Arguments(x, batch_sizes, states if isinstance(states, list) else [states], *rest)


class Weights:
    """Moves parameters between PyTorch's list and MIOpen's one buffer."""

    def __init__(self, cell: str, given: Arguments) -> None:
        hidden, directions, each = given.states[0].shape[2], 1 + given.is_bidirectional, 4 if given.has_biases else 2
        require(len(given.parameters) == given.layers * directions * each, "the LSTM has projections")
        self._rows = [slice(start * hidden, end * hidden) for start, end in _CELLS[cell][1]]
        self._order = [
            (layer * directions + direction) * each + kind + source
            for kind in range(0, each, 2)
            for layer in range(given.layers)
            for source in (0, 1)
            for direction in range(directions)
        ]
        self._shapes = [given.parameters[at].shape for at in self._order]
        self.bytes = sum(one.numel() * one.element_size() for one in given.parameters)

    def pack(self, parameters: Sequence[Tensor]) -> Tensor:
        return torch.cat([parameters[at][rows].reshape(-1) for at in self._order for rows in self._rows])

    def unpack(self, buffer: Tensor) -> list[Tensor]:
        parts = (part.view(shape) for part, shape in zip(buffer.split([s.numel() for s in self._shapes]), self._shapes))
        found = {at: torch.cat([part[rows] for rows in self._rows]) for at, part in zip(self._order, parts)}
        return [found[at] for at in range(len(found))]


def _sequences(given: Arguments, layout: int, width: int) -> Object:
    batch = given.states[0].shape[1]
    if given.batch_sizes is None:
        lengths = [given.x.shape[given.is_batch_first]] * batch
    else:
        lengths = (given.batch_sizes[:, None] > torch.arange(batch, device="cpu")).sum(0).tolist()
    made, sizes = library().descriptor("SeqTensor"), ints([lengths[0], batch, width])
    library().call("miopenSetRNNDataSeqTensorDescriptor", made, view(given.x).type, layout, *sizes, ints(lengths), None)
    return made


def plan(cell: str, is_packed: bool, results: Sequence[Tensor], *args: Any) -> Plan:
    given, lib = Arguments.of(is_packed, args), library()
    if given.drops:
        return _with_dropout(cell, given, results)
    tensors = [given.x, *given.states, *given.parameters, *results]
    require(len({view(tensor).type for tensor in tensors}) == 1, "the tensors differ in type")
    require(all(state.is_contiguous() for state in results[1:]), "the states are not contiguous")
    weights, count, device = Weights(cell, given), len(given.states), given.x.device

    network = lib.descriptor("RNN")
    settings = given.is_bidirectional, _CELLS[cell][0], given.has_biases, 0, view(given.x).type
    lib.call("miopenSetRNNDescriptor", network, given.states[0].shape[2], given.layers, 0, *settings)
    # The input is made contiguous as it comes, and the output has PyTorch's strides.
    x_layout = PACKED if is_packed else BATCH_MAJOR if given.is_batch_first else TIME_MAJOR
    is_transposed = not results[0].is_contiguous()
    require(not is_transposed or results[0].transpose(0, 1).is_contiguous(), "the output is not contiguous")
    y_layout = TIME_MAJOR + BATCH_MAJOR - x_layout if is_transposed else x_layout
    xs, ys = _sequences(given, x_layout, given.x.shape[-1]), _sequences(given, y_layout, results[0].shape[-1])
    state, c = describe(view(results[1])), POINTER if count == 2 else Late.NULL

    mode = TRAINING if composite.needs_gradients(tensors) else INFERENCE
    work_bytes, reserve_bytes = sizes = C.c_size_t(), C.c_size_t()
    lib.call("miopenGetRNNTempSpaceSizes", handle_for(given.x), network, xs, mode, *map(C.byref, sizes))
    spaces = weights.bytes, POINTER, work_bytes.value, POINTER, reserve_bytes.value
    arguments = mode, xs, POINTER, state, POINTER, POINTER, state, c, c, ys, POINTER, POINTER
    bound = [bind("miopenRNNForward", network, *arguments, *spaces)]
    if mode == TRAINING:
        of_data = ys, None, POINTER, state, None, POINTER, POINTER, state, None, c, c, xs, POINTER, POINTER
        of_weights = xs, POINTER, state, None, ys, None, POINTER
        bound.append(bind("miopenRNNBackwardSeqData", network, *of_data, *spaces))
        bound.append(bind("miopenRNNBackwardWeightsSeqTensor", network, *of_weights, *spaces))
    makers, space = (
        [like(result) for result in results],
        functools.partial(torch.empty, dtype=torch.uint8, device=device),
    )

    def state_addresses(inputs: Sequence[Tensor], outputs: Sequence[Tensor]) -> list[int | None]:
        return [*(address(one) for pair in zip(inputs, outputs) for one in pair), None, None][:4]

    def forward(_: bool, x: Tensor, *rest: Tensor) -> composite.Forward:
        (y, *last), first = [make() for make in makers], [one.contiguous() for one in rest[:count]]
        x, w, work, reserve = (
            x.contiguous(),
            weights.pack(rest[count:]),
            space(work_bytes.value),
            space(reserve_bytes.value),
        )
        bound[0](handle_for(x), x.data_ptr(), *state_addresses(first, last), *map(address, (y, w, work, reserve)))
        return (y, *last), (x, w, reserve)

    def backward(inputs: Sequence[Tensor], saved: Sequence[Tensor], gradients: Sequence[Tensor]) -> Any:
        (x, w, reserve), work = saved, space(work_bytes.value)
        dy = (gradients[0].transpose(0, 1) if is_transposed else gradients[0]).contiguous()
        last, first = [one.contiguous() for one in gradients[1:]], [make() for make in makers[1:]]
        dx, dw = torch.empty_like(x), torch.empty_like(w)
        bound[1](handle_for(x), dy.data_ptr(), *state_addresses(last, first), *map(address, (dx, w, work, reserve)))
        if not any(one.requires_grad for one in inputs[1 + count :]):
            return dx, *first, *[None] * len(inputs[1 + count :])
        bound[2](handle_for(x), *map(address, (x, dw, work, reserve)))
        return dx, *first, *weights.unpack(dw)

    whole, batch_sizes = composite.decomposition(_name(cell, is_packed)), args[1:2] if is_packed else ()
    options = args[3 + is_packed :]

    def reference(x: Tensor, *rest: Tensor) -> Sequence[Tensor]:
        return whole(x, *batch_sizes, list(rest[:count]) if count == 2 else rest[0], list(rest[count:]), *options)

    passes = composite.Passes(forward, backward, reference)

    def run(*args: Any) -> tuple[Tensor, ...]:
        given = Arguments.of(is_packed, args)
        return tuple(passes.apply(given.x, *given.states, *given.parameters))

    return Plan(run, bound)


def _with_dropout(cell: str, given: Arguments, results: Sequence[Tensor]) -> Plan:
    """One layer at a time, with PyTorch's dropout between them. On the CPU that gives PyTorch's own masks."""
    is_packed, is_batch_first = given.batch_sizes is not None, given.is_batch_first

    def time_major(tensor: Tensor) -> Tensor:
        return tensor.transpose(0, 1) if is_batch_first else tensor

    y, is_contiguous = time_major(results[0]).contiguous(), results[0].is_contiguous()
    examples = y, *(state[: 1 + given.is_bidirectional] for state in results[1:])
    first, later = (x.detach().requires_grad_(y.requires_grad) for x in (time_major(given.x), y))
    layers = [plan(cell, is_packed, examples, *given.layer(at, later if at else first)) for at in range(given.layers)]
    runs = [layer.run for layer in layers]

    def run(*args: Any) -> tuple[Tensor, ...]:
        given, states = Arguments.of(is_packed, args), []
        x = time_major(given.x)
        for at, layer in enumerate(runs):
            x, *last = layer(*given.layer(at, torch.dropout(x, given.dropout, True) if at else x))
            states.append(last)
        return time_major(x).contiguous() if is_contiguous else time_major(x), *map(torch.cat, zip(*states))

    return Plan(run, [call for layer in layers for call in layer.calls])


def _name(cell: str, is_packed: bool) -> str:
    return f"{cell}.{'data' if is_packed else 'input'}"


def _describe_packed(args: Sequence[Any]) -> object:
    return composite.describe(args), args[1].flatten().tolist()


def _obstacle(args: Sequence[Any]) -> str | None:
    # PyTorch casts for the operators that it makes an RNN of, and differently for each.
    return "autocast is on" if torch.is_autocast_enabled(args[0].device.type) else composite.obstacle(args)


def _trains(is_packed: bool, args: Sequence[Any]) -> bool:
    return Arguments.of(is_packed, args).trains


def _drops(is_packed: bool, args: Sequence[Any]) -> bool:
    return Arguments.of(is_packed, args).drops


OPERATORS = [
    Operator(
        _name(cell, is_packed),
        functools.partial(plan, cell, is_packed),
        describe=_describe_packed if is_packed else composite.describe,
        obstacle=_obstacle,
        family="rnn",
        favoured=(torch.float32,),
        trains=functools.partial(_trains, is_packed),
        is_random=functools.partial(_drops, is_packed),
    )
    for cell in _CELLS
    for is_packed in (False, True)
]
