"""ResNet-50 inference end to end, with random weights.

The library runs it as examples-c/classify.c does: batch norm folded into the filters, which are prepared
weights, and one fused call a convolution. The peer is eager PyTorch in its faster layout, on the network
as published (`dir=eager`) or on the same folded filters (`dir=folded`). With `dir=engines` it is the
faster of OpenVINO and ONNX Runtime.
"""

import ctypes as C
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from itertools import cycle
from typing import TypeVar

import torch
import torch.nn.functional as F
from torch import Tensor

from benches.case import CONVOLUTION_TOLERANCE, Case
from benches.library import Call, Library, in_turn
from benches.operations.convolution import Found, Geometry
from benches.operations.engines import Graph, with_onnx_runtime, with_openvino
from benches.operations.pooling import Pool
from benches.workload import Row

STAGES = ((64, 3), (128, 4), (256, 6), (512, 3))  # width, blocks
SIDE, CLASSES, EPSILON = 224, 1000, 1e-5

Value = TypeVar("Value")


@dataclass(frozen=True)
class Conv:
    """A convolution, batch norm, an optional residual and an optional ReLU."""

    name: str
    channels: int
    taps: int = 1
    stride: int = 1
    relu: bool = True


def network(x: Value, conv: Callable[..., Value], pool: Callable[[Pool, Value], Value]) -> Value:
    x = pool(Pool("max", 3, 2, 1), conv(Conv("stem", 64, 7, 2), x))
    for stage, (width, blocks) in enumerate(STAGES):
        for block in range(blocks):
            name, stride = f"{stage}.{block}", 2 if stage and not block else 1
            y = conv(Conv(f"{name}.reduce", width), x)
            y = conv(Conv(f"{name}.filter", width, 3, stride), y)
            if not block:
                x = conv(Conv(f"{name}.shortcut", 4 * width, 1, stride, relu=False), x)
            x = conv(Conv(f"{name}.expand", 4 * width), y, x)
    return conv(Conv("classes", CLASSES, relu=False), pool(Pool("average", SIDE // 32, 1, 0), x))


class Weights:
    """One set of random f32 parameters, which each runner rounds to its own type."""

    def __init__(self, device: str) -> None:
        self.device = device
        self.drawn: dict[Conv, list[Tensor]] = {}

    def published(self, layer: Conv, inputs: int) -> list[Tensor]:
        """The filter, then batch norm's mean, variance, scale and bias."""
        if layer not in self.drawn:
            w = torch.randn(layer.channels, inputs, layer.taps, layer.taps, device=self.device)
            # Scales average 1, and the filters keep the signal's size, so that f16 has room.
            ranges = (-0.1, 0.1), (0.5, 1.5), (0.5, 1.5), (-0.1, 0.1)
            norm = [w.new_empty(layer.channels).uniform_(*bounds) for bounds in ranges]
            self.drawn[layer] = [w / w[0].numel() ** 0.5, *norm]
        return self.drawn[layer]

    def folded(self, layer: Conv, inputs: int) -> list[Tensor]:
        w, mean, variance, scale, bias = self.published(layer, inputs)
        gain = scale / (variance + EPSILON).sqrt()
        return [w * gain.view(-1, 1, 1, 1), bias - mean * gain]


def laid_out(t: Tensor, dtype: torch.dtype, channels_last: bool) -> Tensor:
    layout = torch.channels_last if channels_last and t.dim() == 4 else torch.contiguous_format
    return t.to(dtype).contiguous(memory_format=layout)


def eager(weights: Weights, x: Tensor, channels_last: bool, fold: bool) -> Callable[[], Tensor]:
    @cache
    def parameters(layer: Conv, inputs: int) -> list[Tensor]:
        folded = fold or layer.name == "classes"
        tensors = (weights.folded if folded else weights.published)(layer, inputs)
        return [laid_out(t, x.dtype, channels_last) for t in tensors]

    def conv(layer: Conv, x: Tensor, residual: Tensor | None = None) -> Tensor:
        w, *rest = parameters(layer, x.shape[1])
        if layer.name == "classes":
            return F.linear(x.flatten(1), w.flatten(1), rest[0])[..., None, None]
        y = F.conv2d(x, w, rest[0] if fold else None, layer.stride, layer.taps // 2)
        if not fold:
            y = F.batch_norm(y, rest[0], rest[1], rest[2], rest[3], eps=EPSILON)
        if residual is not None:
            y += residual
        return y.relu_() if layer.relu else y

    def pool(window: Pool, x: Tensor) -> Tensor:
        return window(x) if window.is_max else F.adaptive_avg_pool2d(x, 1)

    images = laid_out(x, x.dtype, channels_last)
    return torch.inference_mode()(lambda: network(images, conv, pool))


def exported(weights: Weights, x: Tensor) -> bytes:
    """As an ONNX model, with batch norm folded."""
    graph, channels = Graph(), {"x": x.shape[1]}

    def conv(layer: Conv, x: str, residual: str | None = None) -> str:
        w, bias = weights.folded(layer, channels[x])
        if layer.name == "classes":
            return graph.add("Gemm", graph.add("Flatten", x), w.flatten(1), bias, transB=1)
        y = graph.add("Conv", x, w, bias, strides=[layer.stride] * 2, pads=[layer.taps // 2] * 4)
        y = y if residual is None else graph.add("Add", y, residual)
        y = graph.add("Relu", y) if layer.relu else y
        channels[y] = layer.channels
        return y

    def pool(window: Pool, x: str) -> str:
        sizes = {"kernel_shape": window.window, "strides": window.stride, "pads": window.pad * 2}
        y = graph.add("MaxPool", x, **sizes) if window.is_max else graph.add("GlobalAveragePool", x)
        channels[y] = channels[x]
        return y

    return graph.model(x, network("x", conv, pool))


def recorded(lib: Library, weights: Weights, row: Row, x: Tensor, logits: Tensor) -> Call:
    """Prepares every layer, with Find on a GPU, and gives the calls that then make one pass."""
    calls: list[Call] = []
    filters: list[Tensor] = []
    # Few buffers stay in cache. None of the tensors is larger than the stem's output.
    buffers = [x.new_empty(len(x) * 64 * (SIDE // 2) ** 2) for _ in range(4)]
    # The last three outputs hold all that is still needed, so the oldest buffer is always free.
    rotation = cycle(buffers)

    def output(channels: int, side: int) -> Tensor:
        free = next(rotation)[: len(x) * channels * side**2]
        if row.channels_last:
            return free.view(len(x), side, side, channels).movedim(3, 1)
        return free.view(len(x), channels, side, side)

    def conv(layer: Conv, x: Tensor, residual: Tensor | None = None) -> Tensor:
        tensors = weights.folded(layer, x.shape[1])
        w, bias = (laid_out(t, row.dtype, row.channels_last) for t in tensors)
        geometry = Geometry(layer.stride, layer.taps // 2)
        side = geometry.output_length(x.shape[2], layer.taps)
        y = logits if layer.name == "classes" else output(layer.channels, side)
        if x.is_cuda:
            Found(lib, "Forward", geometry, x, w, y)
        prepared = C.c_void_p()
        lib.call("create_weights", lib.miopen, C.byref(prepared), *lib.operands(w))
        filters.append(w)
        addends = *lib.operands(bias.view(1, -1, 1, 1)), *([None] * 2 if residual is None else lib.operands(residual))
        operands = geometry.describe(lib), *lib.operands(x), prepared, *addends, int(layer.relu), *lib.operands(y)
        calls.append(lib.bind("convolution_prepared", lib.miopen, *operands))
        return y

    def pool(window: Pool, x: Tensor) -> Tensor:
        y = output(x.shape[1], window(x[:1, :1]).shape[2])
        calls.append(window.forward(lib, x, y))
        return y

    network(x, conv, pool)
    # The last keeps the filters alive, since prepared weights borrow them.
    return in_turn(*calls, lambda: filters)


def resnet50(row: Row) -> Case:
    batch, weights = row.number("n"), Weights(row.device)
    x, logits = row.random(batch, 3, SIDE, SIDE), row.random(batch, CLASSES, 1, 1)
    if row.direction == "engines":
        # The engines take NCHW images and convert them to layouts of their own.
        images, model = x.contiguous(), exported(weights, x)
        engines = with_openvino(model, images), with_onnx_runtime(model, images)
        after_draw: list[Call] = [lambda: images.copy_(x)]
        peers = [lambda: engines[0]().view_as(logits), engines[1]]
    else:
        fold, after_draw = {"eager": False, "folded": True}[row.direction], []
        peers = [eager(weights, x, last, fold) for last in (row.channels_last, not row.channels_last)]
    return Case(
        inputs=[x],
        outputs=[logits],
        ours=lambda lib: recorded(lib, weights, row, x, logits),
        peer=peers[0],
        exact=lambda: eager(weights, x.double(), channels_last=False, fold=False)(),
        other_peers=peers[1:],
        after_draw=after_draw,
        flops=batch * 8.18e9,
        tolerance=CONVOLUTION_TOLERANCE,
    )
