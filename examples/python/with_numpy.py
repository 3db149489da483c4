"""A convolution of a cropped, channels-last view, which anyroc reads where it lies."""

import numpy as np

import anyroc.numpy

random = np.random.default_rng(0)
photographs = random.standard_normal((4, 40, 40, 3), np.float32)
x = photographs[:, 4:36, 4:36].transpose(0, 3, 1, 2)
w = random.standard_normal((8, 3, 5, 5), np.float32)

y = anyroc.numpy.convolution(x, w)

windows = np.lib.stride_tricks.sliding_window_view(x.astype(np.float64), (5, 5), (2, 3))
np.testing.assert_allclose(y, np.einsum("nchwij,kcij->nkhw", windows, w), atol=1e-4)
print(f"a convolution of shape {y.shape} matches NumPy")
