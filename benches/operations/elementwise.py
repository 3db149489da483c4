"""Activations, OpTensor and layout changes."""

import ctypes as C
from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

from benches.case import Case
from benches.library import ONE, ZERO, Call, Library
from benches.workload import Row

IDENTITY, RELU = 0, 3
ACTIVATIONS: dict[str, tuple[int, Callable[..., Tensor]]] = {
    "logistic": (1, torch.sigmoid),
    "tanh": (2, torch.tanh),
    "relu": (RELU, lambda x, out=None: torch.clamp_min(x, 0, out=out)),
    "elu": (9, lambda x, out=None: F.elu(x) if out is None else torch.ops.aten.elu.out(x, out=out)),
}
TENSOR_OPS: dict[str, tuple[int, Callable[..., Tensor]]] = {
    "add": (0, torch.add),
    "mul": (1, torch.mul),
}


def describe_activation(lib: Library, mode: int) -> C.c_void_p:
    desc = lib.create("miopenCreateActivationDescriptor")
    lib.call("miopenSetActivationDescriptor", desc, mode, *[C.c_double(1)] * 3)
    return desc


def bind_activation(lib: Library, mode: int, x: Tensor, y: Tensor) -> Call:
    operands = ONE, *lib.operands(x), ZERO, *lib.operands(y)
    return lib.bind("miopenActivationForward", lib.miopen, describe_activation(lib, mode), *operands)


def activation(row: Row) -> Case:
    x, y = (row.random(*row.numbers("shape")) for _ in range(2))
    mode, function = ACTIVATIONS[row.settings["mode"]]
    return Case(
        inputs=[x],
        outputs=[y],
        ours=lambda lib: bind_activation(lib, mode, x, y),
        peer=lambda: function(x, out=y),
        exact=lambda: function(x.double()),
    )


def op_tensor(row: Row) -> Case:
    a, c = (row.random(*row.numbers("shape")) for _ in range(2))
    b = row.random(*row.numbers("b" if "b" in row.settings else "shape"))
    op, function = TENSOR_OPS[row.settings["mode"]]

    def ours(lib: Library) -> Call:
        operands = ONE, *lib.operands(a), ONE, *lib.operands(b), ZERO, *lib.operands(c)
        return lib.bind("miopenOpTensor", lib.miopen, op, *operands)

    return Case(
        inputs=[a, b],
        outputs=[c],
        ours=ours,
        peer=lambda: function(a, b, out=c),
        exact=lambda: function(a.double(), b.double()),
    )


def contiguous(row: Row) -> Case:
    x = row.random(*row.numbers("shape")).permute(row.numbers("order"))
    y = row.random(*x.shape)
    return Case(
        inputs=[x],
        outputs=[y],
        ours=lambda lib: lib.bind("contiguous", lib.miopen, *lib.operands(x, y)),
        peer=lambda: y.copy_(x),
        exact=x.double,
        tolerance=None,
    )
