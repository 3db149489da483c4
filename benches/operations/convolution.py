"""Convolution in each direction, and followed by a bias and a ReLU."""

import ctypes as C
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor

from benches.case import CONVOLUTION_TOLERANCE, Case
from benches.library import ONE, ZERO, Call, Library, in_turn, ints
from benches.operations.elementwise import RELU, bind_activation, describe_activation
from benches.workload import Row


@dataclass
class Geometry:
    stride: int = 1
    pad: int = 0
    dilation: int = 1
    groups: int = 1
    rank: int = 2

    def output_length(self, length: int, taps: int) -> int:
        return (length + 2 * self.pad - self.dilation * (taps - 1) - 1) // self.stride + 1

    def for_torch(self) -> tuple[Any, ...]:
        steps = ([value] * self.rank for value in (self.stride, self.pad, self.dilation))
        return *steps, False, [0] * self.rank, self.groups

    def describe(self, lib: Library) -> C.c_void_p:
        desc = lib.create("miopenCreateConvolutionDescriptor")
        steps = (ints([value] * self.rank) for value in (self.pad, self.stride, self.dilation))
        lib.call("miopenInitConvolutionNdDescriptor", desc, self.rank, *steps, 0)
        lib.call("miopenSetConvolutionGroupCount", desc, self.groups)
        return desc


class AlgoPerf(C.Structure):
    _fields_ = (("algo", C.c_int), ("time", C.c_float), ("memory", C.c_size_t))


class Found:
    """A convolution after its Find, unless `find` is false: `a` and `b` give `result` in the direction `name`."""

    def __init__(
        self, lib: Library, name: str, geometry: Geometry, a: Tensor, b: Tensor, result: Tensor, find: bool = True
    ) -> None:
        self.lib, self.name, self.result = lib, name, result
        desc = geometry.describe(lib)
        da, db, dr = map(lib.describe, (a, b, result))
        self.problem, self.output = (da, a, db, b, desc), (dr, result)
        size, count, best = C.c_size_t(), C.c_int(), AlgoPerf()
        query = (db, da, desc, dr) if name == "Forward" else (da, db, desc, dr)
        lib.call(f"miopenConvolution{name}GetWorkSpaceSize", lib.miopen, *query, C.byref(size))
        self.workspace = torch.empty(size.value, dtype=torch.uint8, device=a.device), size
        if find:
            lib.call(
                f"miopenFindConvolution{name}Algorithm",
                *(lib.miopen, *self.problem, *self.output),
                *(1, C.byref(count), C.byref(best), *self.workspace, C.c_bool(False)),
            )
        self.algo = best.algo

    def plain(self) -> Call:
        operands = ONE, *self.problem, self.algo, ZERO, *self.output, *self.workspace
        return self.lib.bind(f"miopenConvolution{self.name}", self.lib.miopen, *operands)

    def fused(self, bias: Tensor, mode: int, residual: Tensor | None = None) -> Call:
        lib = self.lib
        addend = (ZERO, *self.output) if residual is None else (ONE, *lib.operands(residual))
        return lib.bind(
            "miopenConvolutionBiasActivationForward",
            *(lib.miopen, ONE, *self.problem, self.algo, *self.workspace),
            *(*addend, *lib.operands(bias.view(1, -1, 1, 1))),
            *(describe_activation(lib, mode), *self.output),
        )

    def unfused(self, bias: Tensor, mode: int) -> Call:
        lib = self.lib
        operands = ONE, *lib.operands(bias.view(1, -1, 1, 1)), ZERO, *self.output
        add_bias = lib.bind("miopenConvolutionForwardBias", lib.miopen, *operands)
        return in_turn(self.plain(), add_bias, bind_activation(lib, mode, self.result, self.result))


def problem(row: Row) -> tuple[Geometry, Tensor, Tensor, Tensor]:
    n, c, k, stride, dilation, groups = map(row.number, ("n", "c", "k", "stride", "dilation", "groups"))
    image, taps = row.numbers("image"), row.numbers("filter")
    geometry = Geometry(stride, row.number("pad", 0), dilation, groups, len(image))
    x, w = row.random(n, c, *image), row.random(k, c // groups, *taps)
    return geometry, x, w, row.random(n, k, *map(geometry.output_length, image, taps))


def conv(row: Row) -> Case:
    geometry, x, w, y = problem(row)
    settings = geometry.for_torch()
    name, a, b, result = {
        "fwd": ("Forward", x, w, y),
        "bwd": ("BackwardData", y, w, x),
        "wrw": ("BackwardWeights", y, x, w),
    }[row.direction]

    def with_torch(x: Tensor, w: Tensor, y: Tensor) -> Tensor:
        if row.direction == "fwd":
            return torch.convolution(x, w, None, *settings)
        wanted = [row.direction == "bwd", row.direction == "wrw", False]
        gradients = torch.ops.aten.convolution_backward(y, x, w, None, *settings, wanted)
        return gradients[wanted.index(True)]

    return Case(
        inputs=[a, b],
        outputs=[result],
        ours=lambda lib: Found(lib, name, geometry, a, b, result, bool(row.number("find"))).plain(),
        peer=lambda: with_torch(x, w, y),
        exact=lambda: with_torch(*(t.double().contiguous() for t in (x, w, y))),
        flops=2 * y.numel() * w[0].numel(),
        tolerance=CONVOLUTION_TOLERANCE,
    )


def conv_bias_relu(row: Row) -> Case:
    geometry, x, w, y = problem(row)
    settings, bias = geometry.for_torch(), row.random(len(w))

    def with_torch(x: Tensor, w: Tensor, bias: Tensor) -> Tensor:
        return torch.convolution(x, w, bias, *settings).relu_()

    def ours(lib: Library) -> Call:
        found = Found(lib, "Forward", geometry, x, w, y)
        return found.fused(bias, RELU) if row.direction == "fused" else found.unfused(bias, RELU)

    return Case(
        inputs=[x, w, bias],
        outputs=[y],
        ours=ours,
        peer=lambda: with_torch(x, w, bias),
        exact=lambda: with_torch(*(t.double().contiguous() for t in (x, w, bias))),
        flops=2 * y.numel() * w[0].numel(),
        tolerance=CONVOLUTION_TOLERANCE,
    )
