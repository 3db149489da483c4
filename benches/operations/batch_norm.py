"""Spatial batch norm with f32 parameters: `infer`, `train` and `bwd`, and inference with a ReLU.

Training and the backward pass sum over the whole batch before they can write, so their limits
count two passes over the tensors that they read.
"""

import ctypes as C
from typing import Any

import torch
from torch import Tensor

from benches.case import Case, Results
from benches.library import ONE, ZERO, Call, Library, in_turn
from benches.operations.elementwise import RELU, bind_activation
from benches.workload import Row

aten = torch.ops.aten
SPATIAL, EPSILON, MOMENTUM = 1, 1e-5, 0.1


class Layer:
    def __init__(self, row: Row) -> None:
        shape = row.numbers("shape")
        self.x, self.y = row.random(*shape), row.random(*shape)
        self.parameters = [row.random(shape[1], dtype=torch.float32) for _ in range(4)]
        self.scale, self.bias, self.mean, self.variance = self.parameters
        self.variance.uniform_(0.5, 2)
        self.saved = [torch.empty_like(self.mean) for _ in range(2)]  # mean, 1 / deviation
        self.native_saved = [torch.empty_like(self.mean) for _ in range(2)]

    def describe_parameters(self, lib: Library) -> C.c_void_p:
        return lib.describe(self.scale.view(1, -1, 1, 1))

    def forward(self, lib: Library, training: bool) -> Call:
        name = "miopenBatchNormalizationForward" + ("Training" if training else "Inference")
        head = lib.miopen, SPATIAL, ONE, ZERO, *lib.operands(self.x, self.y)
        affine = self.describe_parameters(lib), self.scale, self.bias
        running = self.mean, self.variance, C.c_double(EPSILON)
        tail = (C.c_double(MOMENTUM), *running, *self.saved) if training else running
        return lib.bind(name, *head, *affine, *tail)

    def fused_with_relu(self, lib: Library) -> Call:
        plan = lib.create("miopenCreateFusionPlan", 0, lib.describe(self.x))
        norm, relu = C.c_void_p(), C.c_void_p()
        desc = self.describe_parameters(lib)
        lib.call("miopenCreateOpBatchNormInference", plan, C.byref(norm), SPATIAL, desc)
        lib.call("miopenCreateOpActivationForward", plan, C.byref(relu), RELU)
        lib.call("miopenCompileFusionPlan", lib.miopen, plan)
        args = lib.create("miopenCreateOperatorArgs")
        values = *self.parameters, C.c_double(EPSILON)
        lib.call("miopenSetOpArgsBatchNormInference", args, norm, ONE, ZERO, *values)
        lib.call("miopenSetOpArgsActivForward", args, relu, ONE, ZERO, *[C.c_double(0)] * 3)
        operands = lib.operands(self.x, self.y)
        return lib.bind("miopenExecuteFusionPlan", lib.miopen, plan, *operands, args)

    def eager(self, training: bool) -> Any:
        """What `torch.nn.BatchNorm2d` runs: y, two saved statistics, a workspace, the back end."""
        settings = training, MOMENTUM, EPSILON, True
        return aten._batch_norm_impl_index(self.x, *self.parameters, *settings)

    def native(self, training: bool) -> Tensor:
        """PyTorch's own kernel, which need not allocate its output."""
        outputs = {"out": self.y, "save_mean": self.native_saved[0], "save_invstd": self.native_saved[1]}
        settings = training, MOMENTUM, EPSILON
        return aten.native_batch_norm.out(self.x, *self.parameters, *settings, **outputs)[0]

    def exact(self, training: bool) -> tuple[Tensor, ...]:
        wide = (t.double() for t in (self.x, *self.parameters))
        return aten.native_batch_norm(*wide, training, MOMENTUM, EPSILON)


def batch_norm(row: Row) -> Case:
    layer = Layer(row)
    if row.direction == "bwd":
        return backward(layer)
    training = {"infer": False, "train": True}[row.direction]
    return Case(
        inputs=[layer.x],
        outputs=[layer.y],
        ours=lambda lib: layer.forward(lib, training),
        peer=lambda: layer.eager(training)[0],
        exact=lambda: layer.exact(training)[0],
        other_peers=[lambda: layer.native(training)],
        other_traffic=[layer.x] if training else [],
    )


def backward(layer: Layer) -> Case:
    x, dy, scale = layer.x, torch.randn_like(layer.y), layer.scale
    dx, dscale, dbias = map(torch.empty_like, (x, scale, scale))
    kept_by_peer: list[Any] = []

    def peer_forward() -> None:
        kept_by_peer[:] = layer.eager(True)[1:]

    after_draw: list[Call] = [peer_forward]

    def ours(lib: Library) -> Call:
        after_draw.append(layer.forward(lib, True))
        return lib.bind(
            "miopenBatchNormalizationBackward",
            *(lib.miopen, SPATIAL, ONE, ZERO, ONE, ZERO, *lib.operands(x, dy, dx)),
            *(layer.describe_parameters(lib), scale, dscale, dbias),
            *(C.c_double(EPSILON), *layer.saved),
        )

    def peer() -> Results:
        *saved, workspace, backend = kept_by_peer
        tensors = x, dy, scale, layer.mean, layer.variance, *saved
        settings = True, EPSILON, [True] * 3, workspace
        return aten._batch_norm_impl_index_backward(backend, *tensors, *settings)

    def exact() -> Results:
        tensors = dy.double(), x.double(), scale.double(), None, None, *layer.exact(True)[1:]
        return aten.native_batch_norm_backward(*tensors, True, EPSILON, [True] * 3)

    return Case(
        inputs=[x, dy],
        outputs=[dx, dscale, dbias],
        ours=ours,
        peer=peer,
        exact=exact,
        after_draw=after_draw,
        other_traffic=[x, dy],
    )


def batch_norm_relu(row: Row) -> Case:
    layer = Layer(row)

    def unfused(lib: Library) -> Call:
        return in_turn(layer.forward(lib, False), bind_activation(lib, RELU, layer.y, layer.y))

    return Case(
        inputs=[layer.x],
        outputs=[layer.y],
        ours=layer.fused_with_relu if row.direction == "fused" else unfused,
        peer=lambda: layer.eager(False)[0].relu_(),
        exact=lambda: layer.exact(False)[0].relu_(),
        other_peers=[lambda: layer.native(False).relu_()],
    )
