"""anyroc for Python.

`anyroc.torch` speeds PyTorch models up, `anyroc.numpy` works on NumPy's arrays, and `anyroc.library` calls any function
of the C interface.
"""

from anyroc.library import Error

__all__ = ["Error"]
