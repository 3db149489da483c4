"""Runs a function with and without anyroc, and judges both by float64."""

import os
import re
import subprocess
import sys
from collections.abc import Callable, Iterable
from typing import Any, TypeVar

import pytest
import torch
from torch import Tensor
from torch.utils._pytree import tree_leaves, tree_map_only

import anyroc.torch

T = TypeVar("T")

# As in the solver harness. At 200 every sample runs.
SCALE = float(os.environ.get("ANYROC_TEST_CASES", "1"))
# Beside twice PyTorch's own error, a result may be off by this much of its largest element.
FLOORS = {torch.float64: 1e-12, torch.float32: 4e-6, torch.float16: 2e-3, torch.bfloat16: 1.6e-2}
_MAY_HAVE_SHORTCUT = re.compile("conv|^mm|addmm|linear|norm|attention")

needs_gpu = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU")


def some(items: Iterable[T], count: int) -> list[T]:
    """A seeded sample, which `ANYROC_TEST_CASES` scales."""
    pool = list(items)
    order = torch.randperm(len(pool), generator=torch.Generator().manual_seed(len(pool)))
    return [pool[at] for at in sorted(order[: max(1, round(count * SCALE))].tolist())]


def ran() -> set[str]:
    """The operators that have run on anyroc in this test."""
    return {row.operator for row in anyroc.torch.counts() if row.reason is None}


def reasons(operator: str) -> set[str | None]:
    return {row.reason for row in anyroc.torch.counts() if row.operator == operator}


def tensors(values: Any) -> list[Tensor]:
    return [leaf for leaf in tree_leaves(values) if isinstance(leaf, Tensor)]


def copied(values: Any, dtype: torch.dtype | None = None) -> Any:
    """New leaves with the same strides, gaps included."""

    def copy(tensor: Tensor) -> Tensor:
        whole = tensor.new_empty(0).set_(tensor.untyped_storage())
        whole = whole.to(dtype if dtype and tensor.is_floating_point() else tensor.dtype, copy=True)
        new = whole.as_strided(tensor.shape, tensor.stride(), tensor.storage_offset())
        return new.detach().requires_grad_(tensor.requires_grad)

    return tree_map_only(Tensor, copy, values)


def with_gradients(function: Callable[..., Any], args: Any, dtype: torch.dtype | None = None) -> list[Tensor]:
    """The outputs, the gradients of a fixed sum of them, and the arguments as the call left them."""
    torch.manual_seed(1)
    args = copied(args, dtype)
    outputs, leaves = tensors(function(*args)), [tensor for tensor in tensors(args) if tensor.requires_grad]
    ends = [output for output in outputs if output.requires_grad]
    # Multiples of 1/8, which every type holds exactly.
    weights = [(torch.arange(end.numel()) * 5 % 13 / 8 - 0.5).view(end.shape).to(end) for end in ends]
    gradients = torch.autograd.grad(ends, leaves, weights, allow_unused=True) if ends else ()
    return [tensor.detach() for tensor in tensors([outputs, gradients, args])]


def assert_as_good(ours: list[Tensor], theirs: list[Tensor], exact: list[Tensor], label: object, atol: float) -> None:
    for at, (own, peer, truth) in enumerate(zip(ours, theirs, exact, strict=True)):
        where = f"result {at} of {label}"
        assert (own.shape, own.dtype, own.device) == (peer.shape, peer.dtype, peer.device), where
        assert all(n < 2 or a == b for n, a, b in zip(own.shape, own.stride(), peer.stride())), where
        if not own.is_floating_point():
            assert torch.equal(own, peer), where
            continue
        floor, (own, peer, truth) = FLOORS[own.dtype], (one.cpu().double() for one in (own, peer, truth))
        is_finite = peer.isfinite() & truth.isfinite()
        is_same = [(own == other) | (own.isnan() & other.isnan()) for other in (peer, truth)]
        assert (is_finite | is_same[0] | is_same[1] | (truth.isfinite() & own.isfinite())).all(), where
        if is_finite.any():
            error, peer_error, size = (one[is_finite].abs().max() for one in (own - truth, peer - truth, truth))
            assert error <= max(2 * peer_error + floor * max(size, 1), atol), (
                f"{where}: {error:.1e}, not {peer_error:.1e}"
            )


def compare(
    function: Callable[..., Any], *args: Any, label: object = "", is_random: bool = False, atol: float = 0
) -> None:
    """Values, gradients, mutations and layouts. A GPU's dropout depends on the type, so float64 cannot judge it."""
    theirs = with_gradients(function, args)
    exact = theirs if is_random else with_gradients(function, args, torch.float64)
    with anyroc.torch.enabled(force=True):
        first = with_gradients(function, args)
        # A signature's first call passes through the dispatcher, and its second takes any shortcut.
        second = with_gradients(function, args) if any(map(_MAY_HAVE_SHORTCUT.search, ran())) else first
    assert_as_good(first, theirs, exact, label, atol)
    if not all(
        a.stride() == b.stride() and a.dtype == b.dtype and a.equal(b) for a, b in zip(first, second, strict=True)
    ):
        assert_as_good(second, theirs, exact, label, atol)


def run_python(*words: str, **settings: str) -> subprocess.CompletedProcess[str]:
    done = subprocess.run(
        [sys.executable, *words], env=os.environ | settings, capture_output=True, text=True, timeout=300, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done
