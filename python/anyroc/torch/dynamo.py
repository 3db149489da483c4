"""Keeps Dynamo out of the functions that PyTorch's kernels call."""

from typing import Any, TypeVar

import torch

Function = TypeVar("Function")


def hidden_from_dynamo(function: Function, *, callees: bool = True) -> Function:
    """As `torch.compiler.disable`, but with no cost to a call and without importing Dynamo."""
    frames: Any = torch._C._dynamo.eval_frame
    skip, default = frames._FrameAction.SKIP, frames._FrameAction.DEFAULT
    if code := getattr(function, "__code__", None):
        frames.set_code_exec_strategy(code, frames._FrameExecStrategy(skip, skip if callees else default))
    return function


@hidden_from_dynamo
def backend_of(callback: Any) -> object:
    """The back end behind what Dynamo calls for each frame."""
    while inner := getattr(callback, "_torchdynamo_orig_backend", None):
        callback = inner
    return getattr(callback, "compiler_fn", callback)
