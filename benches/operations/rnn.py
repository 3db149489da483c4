"""LSTM and GRU on sequences of equal length: inference, or all three passes of training."""

import copy
import ctypes as C
from collections.abc import Sequence

import torch
from torch import Tensor

from benches.case import CONVOLUTION_TOLERANCE, Case
from benches.library import MIOPEN_TYPE, Call, Library, in_turn
from benches.workload import Row

# Each cell's module, its MIOpen mode, and PyTorch's gate for each of MIOpen's.
CELLS = {"lstm": (torch.nn.LSTM, 2, [0, 1, 3, 2]), "gru": (torch.nn.GRU, 3, [1, 0, 2])}
LINEAR, WITH_BIAS, DEFAULT_ALGORITHM = 0, 1, 0


def flattened(module: torch.nn.RNNBase, tensors: Sequence[Tensor], gates: list[int]) -> Tensor:
    """One tensor for each of the module's parameters, as one in MIOpen's order."""
    named = dict(zip(dict(module.named_parameters()), tensors, strict=True))
    names = [
        f"{kind}_{source}_l{layer}{direction}"
        for kind in ("weight", "bias")
        for layer in range(module.num_layers)
        for source in ("ih", "hh")
        for direction in ["", "_reverse"][: 1 + module.bidirectional]
    ]
    return torch.cat([named[name].detach().reshape(len(gates), -1)[gates].flatten() for name in names])


def as_graph(call: Call) -> Call:
    graph = torch.cuda.CUDAGraph()
    call()
    with torch.cuda.graph(graph):
        call()
    return graph.replay


def rnn(row: Row) -> Case:
    hidden, batch, steps, layers, directions = map(row.number, ("hidden", "batch", "steps", "layers", "directions"))
    width, trains = row.number("input", hidden), row.direction == "train"
    kind, mode, gates = CELLS[row.op]
    module = kind(width, hidden, layers, bidirectional=directions == 2, device=row.device, dtype=row.dtype)
    x, dx = (row.random(steps, batch, width) for _ in range(2))
    y, dy = (row.random(steps, batch, directions * hidden) for _ in range(2))
    w = flattened(module, list(module.parameters()), gates)
    dw = torch.empty_like(w)

    def passes(network: torch.nn.RNNBase, dtype: torch.dtype) -> list[Tensor]:
        with torch.set_grad_enabled(trains):
            source = x.detach().to(dtype).requires_grad_(trains)
            output = network.train(trains)(source)[0]
            if not trains:
                return [output]
            return [output.detach(), *torch.autograd.grad(output, [source, *network.parameters()], dy.to(dtype))]

    def results(network: torch.nn.RNNBase, dtype: torch.dtype) -> list[Tensor]:
        found = passes(network, dtype)
        return [*found[:2], flattened(network, found[2:], gates)] if trains else found

    def plain() -> object:
        return passes(module, row.dtype)

    def ours(lib: Library) -> Call:
        desc = lib.create("miopenCreateRNNDescriptor")
        settings = LINEAR, directions - 1, mode, WITH_BIAS, DEFAULT_ALGORITHM, MIOPEN_TYPE[row.dtype]
        lib.call("miopenSetRNNDescriptor", desc, hidden, layers, *settings)
        xs, ys = ((C.c_void_p * steps)(*[lib.describe(t[0])] * steps) for t in (x, y))
        start, state = (lib.miopen, desc, steps), (lib.describe(y.new_empty(layers * directions, batch, hidden)), None)

        def space(query: str) -> tuple[Tensor, C.c_size_t]:
            lib.call(query, *start, xs, C.byref(size := C.c_size_t()))
            return torch.empty(size.value, dtype=torch.uint8, device=row.device), size

        forward = *start, xs, x, *state * 2, *lib.operands(w), ys, y, *state * 2
        workspace = space("miopenGetRNNWorkspaceSize")
        if not trains:
            return lib.bind("miopenRNNForwardInference", *forward, *workspace)
        spaces = *workspace, *space("miopenGetRNNTrainingReserveSize")
        data = *start, ys, y, ys, dy, *state * 2, *lib.operands(w), *state * 2, xs, dx, *state * 2
        return in_turn(
            lib.bind("miopenRNNForwardTraining", *forward, *spaces),
            lib.bind("miopenRNNBackwardData", *data, *spaces),
            lib.bind("miopenRNNBackwardWeights", *start, xs, x, *state, ys, y, *lib.operands(dw), *spaces),
        )

    return Case(
        inputs=[x, dy] if trains else [x],
        outputs=[y, dx, dw] if trains else [y],
        ours=ours,
        peer=lambda: results(module, row.dtype),
        # These spare the peer the reordering of its gradients, and cuDNN the host's cost of its launches for each step.
        other_peers=[as_graph(plain)] if x.is_cuda else [plain] if trains else [],
        exact=lambda: results(copy.deepcopy(module).double(), torch.float64),
        flops=(6 if trains else 2) * steps * batch * w.numel(),
        other_traffic=[w],
        tolerance=CONVOLUTION_TOLERANCE,
    )
