"""Softmax over channels. One pixel's channels fit in cache, so each tensor moves once."""

import torch
from torch import Tensor

from benches.case import Case
from benches.library import ONE, ZERO, Call, Library
from benches.workload import Row

aten = torch.ops.aten
ACCURATE, CHANNEL = 1, 1


def softmax(row: Row) -> Case:
    x, y = (row.random(*row.numbers("shape")) for _ in range(2))
    # PyTorch would copy a channels-last tensor first, so it gets a view that is contiguous.
    axis = 3 if row.channels_last else 1

    def view(t: Tensor) -> Tensor:
        return t.movedim(1, axis)

    def bind(lib: Library, direction: str, inputs: list[Tensor], output: Tensor) -> Call:
        operands = ONE, *lib.operands(*inputs), ZERO, *lib.operands(output)
        return lib.bind(f"miopenSoftmax{direction}_V2", lib.miopen, *operands, ACCURATE, CHANNEL)

    def peer_forward() -> Tensor:
        aten._softmax.out(view(x), axis, False, out=view(y))
        return y

    if row.direction == "fwd":
        return Case(
            inputs=[x],
            outputs=[y],
            ours=lambda lib: bind(lib, "Forward", [x], y),
            peer=peer_forward,
            exact=lambda: x.double().softmax(1),
        )

    dy, dx = torch.randn_like(y), torch.empty_like(x)

    def peer_backward() -> Tensor:
        aten._softmax_backward_data.out(view(dy), view(y), axis, row.dtype, grad_input=view(dx))
        return dx

    return Case(
        inputs=[dy],
        outputs=[dx],
        ours=lambda lib: bind(lib, "Backward", [y, dy], dx),
        peer=peer_backward,
        exact=lambda: aten._softmax_backward_data(dy.double(), y.double(), 1, torch.float64),
        after_draw=[x.normal_, peer_forward],
        other_traffic=[y],
    )
