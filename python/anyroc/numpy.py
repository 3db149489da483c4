"""Convolution, matmul and contiguous copies of NumPy's arrays, on the CPU. Views are read where they lie."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from anyroc import calls
from anyroc.calls import Geometry, View
from anyroc.library import Object, library

__all__ = ["contiguous", "convolution", "matmul"]

Array = NDArray[Any]

_MAX_RANK = 8
_cached = functools.lru_cache(maxsize=256)
_bind_convolution = _cached(calls.convolution)
_bind_matmul = _cached(calls.matmul)
_bind_contiguous = _cached(calls.contiguous)


@functools.cache
def _handle() -> Object:
    return library().handle("cpu", stream=calls.PER_THREAD_STREAM)


def _is_describable(array: Array) -> bool:
    size = array.itemsize
    return array.ctypes.data % size == 0 and all(stride >= 0 and stride % size == 0 for stride in array.strides)


def _view(array: Array) -> View:
    strides = tuple(stride // array.itemsize for stride in array.strides)
    return View(calls.TYPE_OF_SIZE[array.itemsize], array.shape, strides)


def _floats(*given: ArrayLike) -> list[Array]:
    """The arrays in their common type. Only those that the library cannot read are copied."""
    arrays = [np.asarray(one) for one in given]
    dtype = np.result_type(*arrays).newbyteorder("=")
    if dtype not in (np.float16, np.float32, np.float64):
        raise TypeError(f"the arrays' common type is {dtype}, but must be float16, float32 or float64")
    return [array.astype(dtype, copy=not _is_describable(array)) for array in arrays]


def _each(name: str, value: int | Sequence[int], rank: int, least: int) -> tuple[int, ...]:
    values = tuple(int(one) for one in np.ravel(value))
    values = values * rank if len(values) == 1 else values
    if len(values) != rank or min(values) < least:
        raise ValueError(f"{name} is {value}, but must be 1 or {rank} numbers of at least {least}")
    return values


def convolution(
    x: ArrayLike,
    w: ArrayLike,
    bias: ArrayLike | None = None,
    stride: int | Sequence[int] = 1,
    padding: int | Sequence[int] = 0,
    dilation: int | Sequence[int] = 1,
    groups: int = 1,
) -> Array:
    """The cross-correlation of `x`, [batch, channels, ...], with `w`, [filters, channels / groups, ...].

    There are one to three spatial dimensions. The result has its channels last in memory if `x` has.
    """
    images, filters, *biases = _floats(x, w, *([] if bias is None else [bias]))
    rank = images.ndim - 2
    if not 1 <= rank <= 3 or filters.ndim != images.ndim:
        raise ValueError(f"x and w have {images.ndim} and {filters.ndim} dimensions, but both need 3, 4 or 5")
    if groups < 1 or images.shape[1] != groups * filters.shape[1] or len(filters) % groups or not filters.size:
        raise ValueError(f"x of shape {images.shape} and w of shape {filters.shape} do not fit in {groups} groups")
    if biases and biases[0].shape != filters.shape[:1]:
        raise ValueError(f"bias has shape {biases[0].shape}, but needs {filters.shape[:1]}")
    steps = _each("stride", stride, rank, 1), _each("padding", padding, rank, 0), _each("dilation", dilation, rank, 1)
    dims = zip(images.shape[2:], filters.shape[2:], *steps)
    lengths = [(length + 2 * pad - gap * (taps - 1) - 1) // step + 1 for length, taps, step, pad, gap in dims]
    if min(lengths) < 1 or 0 in images.shape[2:]:
        raise ValueError(f"w of shape {filters.shape} is larger than x of shape {images.shape} with its padding")

    if images.shape[1] > 1 and images.strides[1] == images.itemsize:
        y = np.moveaxis(np.empty((len(images), *lengths, len(filters)), images.dtype), -1, 1)
    else:
        y = np.empty((len(images), len(filters), *lengths), images.dtype)
    if not y.size:
        return y
    shift, address = (_view(biases[0]), biases[0].ctypes.data) if biases else (None, None)
    call = _bind_convolution(Geometry(*steps, groups), _view(images), _view(filters), shift, None, _view(y))
    call(_handle().token, images.ctypes.data, filters.ctypes.data, address, None, y.ctypes.data)
    return y


def matmul(a: ArrayLike, b: ArrayLike) -> Array:
    """`numpy.matmul` of float arrays. float16 is summed in float32."""
    left, right = _floats(a, b)
    if not left.ndim or not right.ndim or left.shape[-1] != right.shape[-min(right.ndim, 2)]:
        raise ValueError(f"arrays of shapes {left.shape} and {right.shape} cannot be multiplied")
    if left.ndim == 1:
        return matmul(left[None], right).take(0, axis=-min(right.ndim, 2))
    if right.ndim == 1:
        return matmul(left, right[:, None])[..., 0]
    batch, (m, k), n = np.broadcast_shapes(left.shape[:-2], right.shape[:-2]), left.shape[-2:], right.shape[-1]
    count = math.prod(batch)
    if 0 in (count, m, n, k):
        return np.zeros((*batch, m, n), left.dtype)

    def stacked(array: Array) -> Array:
        stack = np.broadcast_to(array, (*batch, *array.shape[-2:])).reshape(count, *array.shape[-2:])
        return stack if _view(stack).suits_matmul() else stack.copy()

    left, right, product = stacked(left), stacked(right), np.empty((count, m, n), left.dtype)
    call = _bind_matmul(_view(left), _view(right), None, None, _view(product), (1, 0))
    call(_handle().token, left.ctypes.data, right.ctypes.data, None, None, product.ctypes.data)
    return product.reshape(*batch, m, n)


def contiguous(x: ArrayLike) -> Array:
    """A copy in C order, of any type. NumPy copies what the library cannot describe, such as a reversed view."""
    array = np.asarray(x)
    is_plain = array.size and array.ndim <= _MAX_RANK and not array.dtype.hasobject
    if not is_plain or array.itemsize not in calls.TYPE_OF_SIZE or not _is_describable(array):
        return array.copy()
    copy = np.empty(array.shape, array.dtype)
    _bind_contiguous(_view(array), _view(copy))(_handle().token, array.ctypes.data, copy.ctypes.data)
    return copy
