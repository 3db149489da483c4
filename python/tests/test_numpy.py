from typing import Any

import numpy as np
import pytest
import torch

import anyroc
import anyroc.numpy as anp
from anyroc.library import library

RANDOM = np.random.default_rng(0)


def integers(*shape: int, dtype: Any = np.float32) -> Any:
    """Small ones, so that every sum is exact."""
    return RANDOM.integers(-3, 4, shape).astype(dtype)


def views_of(array: Any) -> list[Any]:
    wide = np.repeat(array, 2, -1)
    return [
        array,
        np.asfortranarray(array),
        wide[..., ::2],
        array[::-1].copy()[::-1],
        array.astype(array.dtype.newbyteorder()),
    ]


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.float64])
@pytest.mark.parametrize(
    "shapes",
    [[(5, 7), (7, 3)], [(7,), (7,)], [(7,), (2, 7, 3)], [(2, 5, 7), (7,)], [(2, 1, 5, 7), (3, 7, 1)], [(4, 0), (0, 2)]],
)
def test_matmul(shapes: list[tuple[int, ...]], dtype: Any) -> None:
    a, b = (integers(*shape, dtype=dtype) for shape in shapes)
    for left in views_of(a):
        for right in views_of(b):
            np.testing.assert_array_equal(anp.matmul(left, right), a @ b, strict=True)


@pytest.mark.parametrize("rank", [1, 2, 3])
def test_convolution(rank: int) -> None:
    x, w, bias = integers(2, 4, *[9] * rank), integers(6, 2, *[2] * rank), integers(6)
    settings: dict[str, Any] = {"stride": 2, "padding": [1, 0, 2][:rank], "dilation": 3, "groups": 2}
    expected = getattr(torch, f"conv{rank}d")(*map(torch.from_numpy, (x, w, bias)), **settings).numpy()
    channels_last = np.moveaxis(np.moveaxis(x, 1, -1).copy(), -1, 1)
    for images in (*views_of(x), channels_last):
        np.testing.assert_array_equal(anp.convolution(images, w, bias, **settings), expected, strict=True)
    unbiased = anp.convolution(channels_last, w, **settings)
    np.testing.assert_array_equal(unbiased, expected - bias.reshape(-1, *[1] * rank))
    assert unbiased.strides[1] == 4
    assert anp.convolution(x[:0], w, **settings).shape == (0, *expected.shape[1:])


@pytest.mark.parametrize("dtype", [bool, np.int16, np.float32, np.complex64, np.complex128, object])
def test_contiguous(dtype: Any) -> None:
    array = integers(5, 6, 7, dtype=dtype)
    for view in (
        array.transpose(2, 0, 1),
        array[::-1, 1:, ::2],
        np.broadcast_to(array[0, 0], (3, 7)),
        array[0, 0, 0, ...],
    ):
        copy = anp.contiguous(view)
        np.testing.assert_array_equal(copy, view, strict=True)
        assert copy.flags.c_contiguous and not np.shares_memory(copy, array)


def test_bad_input_is_named() -> None:
    with pytest.raises(TypeError, match="int64"):
        anp.matmul([[1]], [[1]])
    with pytest.raises(ValueError, match="cannot be multiplied"):
        anp.matmul(integers(2, 3), integers(2, 3))
    with pytest.raises(ValueError, match="do not fit in 1 groups"):
        anp.convolution(integers(1, 3, 5), integers(1, 2, 1))
    with pytest.raises(ValueError, match="larger than x"):
        anp.convolution(integers(1, 1, 2), integers(1, 1, 3))
    with pytest.raises(ValueError, match="stride is 0"):
        anp.convolution(integers(1, 1, 2), integers(1, 1, 1), stride=0)
    with pytest.raises(anyroc.Error, match="backend is tpu"):
        library().handle("tpu")
