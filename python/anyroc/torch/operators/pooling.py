"""Max and average pooling in two and three dimensions, which also serve PyTorch's 1-D pooling."""

import functools
import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from torch import Tensor

from anyroc.calls import View, bind, describe, factor, operands
from anyroc.library import Late, Object, ints, library
from anyroc.torch.operator import NAMED, Operator
from anyroc.torch.plan import Launch, Recipe
from anyroc.torch.tensors import for_each_dim, require, view, with_defaults

# `miopenPoolingMode_t`, then PyTorch's indices: 64 bits that count the positions of the image.
MAX, AVERAGE, AVERAGE_WITH_PADDING = range(3)
INDEX_TYPE, INDEX_MODE = 3, 1


class Windows(NamedTuple):
    mode: int
    lengths: tuple[int, ...]
    padding: tuple[int, ...]
    stride: tuple[int, ...]
    # A factor of the result.
    scale: float = 1

    def describe(self) -> Object:
        lib, made = library(), library().descriptor("Pooling")
        lib.call("miopenSetNdPoolingDescriptor", made, self.mode, len(self.lengths), *map(ints, self[1:4]))
        lib.call("miopenSetPoolingIndexType", made, INDEX_TYPE)
        lib.call("miopenSetPoolingWorkSpaceIndexMode", made, INDEX_MODE)
        lib.call("set_pooling_propagates_nan", made, True)
        return made

    def view(self, tensor: Tensor) -> View:
        """With a batch dimension."""
        return view(tensor).with_rank(len(self.lengths) + 2)


def _sliding(mode: int, rank: int, lengths: list[int], stride: Sequence[int], padding: Sequence[int]) -> Windows:
    return Windows(
        mode, for_each_dim(lengths, rank), for_each_dim(padding, rank), for_each_dim(stride or lengths, rank)
    )


# Each of these three takes the image's and the pooled tensor's spatial lengths, and then the operator's settings.


def maxima(image: Any, _: Any, lengths: Any, *settings: Any) -> Windows:
    stride, padding, dilation = with_defaults(settings[:3], (), 0, 1)
    require(set(for_each_dim(dilation, 1)) == {1}, "the window is dilated")
    return _sliding(MAX, len(image), lengths, stride, padding)


def averages(image: Any, pooled: Any, lengths: Any, *settings: Any) -> Windows:
    stride, padding, _, counts_padding, divisor = with_defaults(settings, (), 0, False, True, None)
    windows = _sliding(AVERAGE_WITH_PADDING, len(image), lengths, stride, padding)
    if divisor is not None:
        return windows._replace(scale=math.prod(windows.lengths) / divisor)
    if not counts_padding or not any(windows.padding):
        return windows._replace(mode=AVERAGE)
    # PyTorch counts the padding, but not what lies beyond it.
    dims = zip(image, pooled, *windows[1:4])
    fits = all((count - 1) * step + window <= length + 2 * pad for length, count, window, pad, step in dims)
    require(fits, "a window hangs over the padding")
    return windows


def adaptive(mode: int, image: Any, pooled: Any, *_: Any) -> Windows:
    require(all(count and length % count == 0 for length, count in zip(image, pooled)), "the windows differ in size")
    lengths = tuple(length // count for length, count in zip(image, pooled))
    return Windows(mode, lengths, (0,) * len(image), lengths)


def _layout_of(indices: Tensor, pooled: View) -> View:
    """The library's indices have no gaps, and their channels come last if those of the pooled tensor do."""
    layout = View(pooled.type, tuple(indices.shape), indices.stride()).with_rank(len(pooled.shape))
    order = [0, *range(2, len(pooled.shape)), 1] if _has_channels_last(layout) else range(len(pooled.shape))
    packed = 1
    for length, stride in reversed(list(zip(*layout.permute(order)[1:]))):
        require(length == 1 or stride == packed, "the indices are not contiguous")
        packed *= length
    return layout


def _has_channels_last(tensor: View) -> bool:
    return tensor.shape[1] > 1 and tensor.strides[1] == 1


def forward(windows_of: Any, rank: int, results: Any, x: Tensor, *settings: Any) -> Recipe:
    y, indices = results if isinstance(results, tuple) else (results, None)
    windows = windows_of(x.shape[-rank:], y.shape[-rank:], *settings)
    image, pooled, has_indices = windows.view(x), windows.view(y), indices is not None
    if indices is not None:
        is_alike = _has_channels_last(_layout_of(indices, pooled)) == _has_channels_last(pooled)
        require(is_alike, "the indices and the result differ in layout")
    data = factor(windows.scale, pooled), *operands(image), factor(0, pooled), *operands(pooled)
    workspace = has_indices, Late.POINTER if has_indices else Late.NULL, 0
    return Recipe(results, Launch(bind("miopenPoolingForward", windows.describe(), *data, *workspace), x, y, indices))


def backward(windows_of: Any, rank: int, dx: Tensor, dy: Tensor, _: Tensor, *settings: Any) -> Recipe:
    windows = windows_of(dx.shape[-rank:], dy.shape[-rank:], *settings)
    image, gradient, has_indices = windows.view(dx), windows.view(dy), windows.mode == MAX
    pooled = _layout_of(settings[-1], gradient) if has_indices else gradient
    inputs = factor(windows.scale, image), describe(pooled), None, *operands(gradient), describe(image), None
    workspace = Late.POINTER if has_indices else Late.NULL
    call = bind("miopenPoolingBackward", windows.describe(), *inputs, factor(0, image), *operands(image), workspace)
    return Recipe(dx, Launch(call, dy, dx, settings[-1] if has_indices else None))


_KINDS = {
    "max_pool{}d_with_indices": maxima,
    "avg_pool{}d": averages,
    "adaptive_max_pool{}d": functools.partial(adaptive, MAX),
    "_adaptive_avg_pool{}d": functools.partial(adaptive, AVERAGE),
}

OPERATORS = [
    Operator(name.format(rank) + suffix, functools.partial(plan, windows_of, rank), flags=NAMED)
    for name, windows_of in _KINDS.items()
    for rank in (2, 3)
    for suffix, plan in (("", forward), ("_backward", backward))
]
