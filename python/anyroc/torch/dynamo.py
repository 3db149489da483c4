"""Keeps Dynamo out of the functions that PyTorch's kernels call."""

from typing import Any, TypeVar

import torch

Function = TypeVar("Function")


def hidden_from_dynamo(function: Function) -> Function:
    """As `torch.compiler.disable`, but with no cost to a call and without importing Dynamo."""
    frames: Any = torch._C._dynamo.eval_frame
    skip = frames._FrameAction.SKIP
    if code := getattr(function, "__code__", None):
        frames.set_code_exec_strategy(code, frames._FrameExecStrategy(skip, skip))
    return function
