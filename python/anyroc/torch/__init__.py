"""PyTorch on anyroc's kernels.

anyroc.torch.enable()                             # or: with anyroc.torch.enabled():
model = torch.compile(model, backend="anyroc")    # or this, for fusion too
"""

import torch as _torch

if _torch.__version__ < "2.11.0a0":
    raise ImportError(f"anyroc.torch needs PyTorch 2.11 or later, and this is {_torch.__version__}")

from anyroc.torch.counting import Count, counts, report
from anyroc.torch.eager import disable, enable, enabled, is_enabled

__all__ = ["Count", "counts", "disable", "enable", "enabled", "is_enabled", "report"]
