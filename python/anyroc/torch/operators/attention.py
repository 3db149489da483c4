"""The fused kernels among which `scaled_dot_product_attention` chooses.

Each saves a row's log-sum-exp, and so do we in its place. So the two passes can be chosen apart.
"""

import ctypes as C
import functools
import math
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor

from anyroc.calls import AttentionOptions, bind, operands
from anyroc.library import Late
from anyroc.torch.operator import Operator
from anyroc.torch.operators.composite import aten_operator
from anyroc.torch.plan import Apply, Launch, Recipe, Step
from anyroc.torch.tensors import like, optional_view, require, view, wanted

Named = dict[str, Any]

# The kernels' names for the same arguments.
_SYNONYMS = {"attn_bias": "attn_mask", "grad_out_": "grad_out"}


def _by_name(name: str, plan: Callable[[Any, Named], Recipe], results: Any, *args: Any, **kwargs: Any) -> Recipe:
    """Lets one planner serve kernels that order their arguments differently."""
    names = [_SYNONYMS.get(one.name, one.name) for one in aten_operator(name)._schema.arguments]
    given = dict(zip(names, args), **kwargs)
    is_square = given["query"].shape[-2] == given["key"].shape[-2]
    # FlashAttention aligns its causal mask to the bottom right, and cuDNN's has changed between versions.
    is_top_left = "cpu" in name or "efficient" in name
    require(is_square or is_top_left or not given.get("is_causal"), "a causal mask is not square")
    return plan(results, given)


def _shared(given: Named, o: Tensor) -> list[object]:
    """The arguments that both passes start with."""
    require(not given.get("dropout_p"), "its dropout is PyTorch's")
    require(not given.get("return_debug_mask"), "the weights are wanted")
    q, mask, scale = given["query"], given.get("attn_mask"), given.get("scale")
    options = AttentionOptions(
        scale=q.shape[-1] ** -0.5 if scale is None else scale, causal=given.get("is_causal", False), log_sum_exp=True
    )
    inputs = view(q), view(given["key"]), view(given["value"]), None if mask is None else view(mask).with_rank(4)
    return [C.pointer(options), *operands(*inputs, view(o))]


def _inputs(given: Named) -> tuple[Tensor | None, ...]:
    return given["query"], given["key"], given["value"], given.get("attn_mask")


def _statistics(q: Tensor, log_sums: Tensor) -> Tensor:
    """The library's are packed, as [batch, heads, queries]. PyTorch's serve as they are, unless padded or permuted."""
    require(q.is_cpu or not torch.version.hip, "the base of AOTriton's logarithms depends on its version")
    batch, heads, queries, _ = q.shape
    fits = log_sums.shape[:2] == (batch, heads) and log_sums.shape[2] >= queries and log_sums.shape[3:] in ((), (1,))
    require(
        fits and log_sums.dtype == torch.promote_types(q.dtype, torch.float32), "the log-sum-exp has an unknown form"
    )
    return log_sums if log_sums.is_contiguous() and log_sums.shape[2] == queries else log_sums.new_empty(q.shape[:3])


def _unpack(statistics: Tensor, log_sums: Tensor) -> None:
    if log_sums.shape[2] > statistics.shape[2]:
        log_sums.fill_(math.inf)
    log_sums.as_strided(statistics.shape, log_sums.stride()[:3]).copy_(statistics)


def _pack(statistics: Tensor, log_sums: Tensor) -> None:
    statistics.copy_(log_sums.as_strided(statistics.shape, log_sums.stride()[:3]))


def _make_seed(seed: Tensor, gpu: torch.device) -> Apply:
    """PyTorch has a seed on the CPU, but on the GPU while a graph is being captured."""
    usual, captured = like(seed), like(torch.empty_like(seed, device=gpu))
    return Apply(seed, lambda: captured() if torch.cuda.is_current_stream_capturing() else usual())


def forward(results: Sequence[Any], given: Named) -> Recipe:
    o, log_sums = results[:2]
    saves = log_sums is not None and log_sums.numel() > 0 and given.get("compute_log_sumexp", True)
    call = bind("attention_forward", *_shared(given, o), Late.POINTER if saves else Late.NULL)
    statistics = _statistics(given["query"], log_sums) if saves else None
    steps: list[Step] = [Launch(call, *_inputs(given), o, statistics)]
    if saves and statistics is not log_sums:
        steps.append(Apply(None, _unpack, statistics, log_sums))
    seeds = [_make_seed(one, o.device) for one in results if getattr(one, "device", o.device) != o.device]
    return Recipe(results, *steps, *seeds)


def backward(results: Sequence[Any], given: Named) -> Recipe:
    require(all(result is not None for result in results[:3]), "not all inputs need gradients")
    results = wanted(results, [True] * 3 + given.get("grad_input_mask", [False] * 4)[3:])
    dy, d_mask = given["grad_out"], results[3] if results[3:] else None
    gradients = operands(view(dy), *map(view, results[:3]), optional_view(d_mask))
    call = bind("attention_backward", *_shared(given, given["out"]), Late.POINTER, *gradients)
    statistics = _statistics(given["query"], given["logsumexp"])
    launch = Launch(call, *_inputs(given), given["out"], statistics, dy, *results[:3], d_mask)
    packing = [] if statistics is given["logsumexp"] else [Apply(None, _pack, statistics, given["logsumexp"])]
    return Recipe(results, *packing, launch)


OPERATORS = [
    Operator(
        name := f"_scaled_dot_product_{kernel}{suffix}",
        functools.partial(_by_name, name, plan),
        favoured=(torch.float32,),
    )
    for kernel in ("flash_attention_for_cpu", "flash_attention", "efficient_attention", "cudnn_attention")
    for suffix, plan in (("", forward), ("_backward", backward))
]
