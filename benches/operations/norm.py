"""Layer, RMS and group norm with f32 statistics. A row fits in cache, so each tensor moves once.

Layer norm has the directions `fwd`, `add` (with a residual) and `bwd`, and RMS norm `fwd` and `bwd`.
"""

import ctypes as C
from collections.abc import Callable

import torch
from torch import Tensor
from torch.nn import functional

from benches.case import Case, Results
from benches.library import Call, Library
from benches.workload import Row

aten = torch.ops.aten
WEIGHT_BIAS, EPSILON = 1, 1e-5
NO_WORKSPACE = None, C.c_size_t(0)


def wide(*tensors: Tensor) -> list[Tensor]:
    return [t.double() for t in tensors]


def layer_norm(row: Row) -> Case:
    rows, width = row.numbers("shape")
    x, y, other = (row.random(rows, width) for _ in range(3))
    weight, bias = row.random(width), row.random(width)
    mean, rstd = (row.random(rows, dtype=torch.float32) for _ in range(2))

    def forward(lib: Library, name: str, *inputs: Tensor) -> Call:
        head = lib.miopen, WEIGHT_BIAS, *lib.operands(*inputs, weight, bias)
        return lib.bind(f"miopen{name}Forward", *head, C.c_float(EPSILON), 1, *lib.operands(y, mean, rstd))

    def peer(x: Tensor, weight: Tensor, bias: Tensor) -> tuple[Tensor, ...]:
        return tuple(aten.native_layer_norm(x, [width], weight, bias, EPSILON))

    if row.direction == "fwd":
        return Case(
            inputs=[x],
            outputs=[y],
            ours=lambda lib: forward(lib, "LayerNorm", x),
            peer=lambda: peer(x, weight, bias)[0],
            exact=lambda: peer(*wide(x, weight, bias))[0],
        )
    if row.direction == "add":
        return Case(
            inputs=[x, other],
            outputs=[y],
            ours=lambda lib: forward(lib, "AddLayerNorm", x, other),
            peer=lambda: peer(x + other, weight, bias)[0],
            exact=lambda: peer(x.double() + other, *wide(weight, bias))[0],
        )

    dy, gradients = other, [torch.empty_like(t) for t in (x, weight, bias)]
    saved: list[Tensor] = []

    def peer_forward() -> None:
        saved[:] = peer(x, weight, bias)[1:]

    after_draw: list[Call] = [peer_forward]

    def ours(lib: Library) -> Call:
        after_draw.append(forward(lib, "LayerNorm", x))
        head = lib.miopen, WEIGHT_BIAS, *NO_WORKSPACE, *lib.operands(dy, x, weight, mean, rstd)
        return lib.bind("miopenLayerNormBackward", *head, 1, *lib.operands(*gradients))

    def exact() -> Results:
        inputs = wide(x, weight, bias)
        statistics = peer(*inputs)[1:]
        return aten.native_layer_norm_backward(dy.double(), inputs[0], [width], *statistics, *inputs[1:], [True] * 3)

    return Case(
        inputs=[x, dy],
        outputs=gradients,
        ours=ours,
        peer=lambda: aten.native_layer_norm_backward(dy, x, [width], *saved, weight, bias, [True] * 3),
        exact=exact,
        after_draw=after_draw,
    )


def rms_norm(row: Row) -> Case:
    rows, width = row.numbers("shape")
    x, y, weight = row.random(rows, width), row.random(rows, width), row.random(width)
    rstd = row.random(rows, dtype=torch.float32)

    def forward(lib: Library) -> Call:
        head = lib.miopen, WEIGHT_BIAS, *lib.operands(x, weight)
        return lib.bind("miopenT5LayerNormForward", *head, C.c_float(EPSILON), *lib.operands(y, rstd))

    def peer(x: Tensor, weight: Tensor) -> Tensor:
        return functional.rms_norm(x, [width], weight, EPSILON)

    if row.direction == "fwd":
        return Case(
            inputs=[x], outputs=[y], ours=forward, peer=lambda: peer(x, weight), exact=lambda: peer(*wide(x, weight))
        )

    dy, gradients = torch.randn_like(y), [torch.empty_like(t) for t in (x, weight)]

    def backward_of(*inputs: Tensor) -> Callable[[], Results]:
        leaves = [t.detach().requires_grad_() for t in inputs]
        with torch.enable_grad():
            output = peer(*leaves)
        return lambda: torch.autograd.grad(output, leaves, dy.to(output.dtype), retain_graph=True)

    recorded = [backward_of(x, weight)]
    after_draw: list[Call] = [lambda: recorded.__setitem__(0, backward_of(x, weight))]

    def ours(lib: Library) -> Call:
        after_draw.append(forward(lib))
        operands = lib.operands(dy, x, weight, rstd, *gradients)
        return lib.bind("miopenT5LayerNormBackward", lib.miopen, WEIGHT_BIAS, *NO_WORKSPACE, *operands)

    return Case(
        inputs=[x, dy],
        outputs=gradients,
        ours=ours,
        peer=lambda: recorded[0](),
        exact=lambda: backward_of(*wide(x, weight))(),
        after_draw=after_draw,
    )


def group_norm(row: Row) -> Case:
    shape, groups = row.numbers("shape"), row.number("groups")
    x, y, weight, bias = row.random(*shape), row.random(*shape), row.random(shape[1]), row.random(shape[1])
    statistics = [row.random(shape[0], groups, dtype=torch.float32) for _ in range(2)]

    def ours(lib: Library) -> Call:
        head = lib.miopen, WEIGHT_BIAS, *lib.operands(x, weight, bias), C.c_uint64(groups), C.c_float(EPSILON)
        return lib.bind("miopenGroupNormForward", *head, *lib.operands(y, *statistics))

    def peer(x: Tensor, weight: Tensor, bias: Tensor) -> Tensor:
        return functional.group_norm(x, groups, weight, bias, EPSILON)

    return Case(
        inputs=[x],
        outputs=[y],
        ours=ours,
        peer=lambda: peer(x, weight, bias),
        exact=lambda: peer(*wide(x, weight, bias)),
    )
