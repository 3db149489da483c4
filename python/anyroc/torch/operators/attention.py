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
from anyroc.torch.operator import Operator, Plan
from anyroc.torch.operators.composite import aten_operator
from anyroc.torch.tensors import address, allocator, like, require, view

Named = dict[str, Any]

# The kernels' names for the same arguments.
_SYNONYMS = {"attn_bias": "attn_mask", "grad_out_": "grad_out"}


def _by_name(name: str, plan: Callable[[Any, Named], Plan], results: Any, *args: Any, **kwargs: Any) -> Plan:
    """Lets one planner serve kernels that order their arguments differently."""
    names = [_SYNONYMS.get(one.name, one.name) for one in aten_operator(name)._schema.arguments]
    given = dict(zip(names, args), **kwargs)
    is_square = given["query"].shape[-2] == given["key"].shape[-2]
    # FlashAttention aligns its causal mask to the bottom right, and cuDNN's has changed between versions.
    is_top_left = "cpu" in name or "efficient" in name
    require(is_square or is_top_left or not given.get("is_causal"), "a causal mask is not square")
    run, bound = plan(results, given)
    return Plan(lambda handle, *args, **kwargs: run(handle, dict(zip(names, args), **kwargs)), bound)


def _shared(given: Named, o: Tensor) -> list[object]:
    """The arguments that both passes start with."""
    require(not given.get("dropout_p"), "dropout follows PyTorch's random numbers")
    require(not given.get("return_debug_mask"), "the weights are wanted")
    q, mask, scale = given["query"], given.get("attn_mask"), given.get("scale")
    options = AttentionOptions(
        scale=q.shape[-1] ** -0.5 if scale is None else scale, causal=given.get("is_causal", False)
    )
    inputs = view(q), view(given["key"]), view(given["value"]), None if mask is None else view(mask).with_rank(4)
    return [C.pointer(options), *operands(*inputs, view(o))]


def _addresses(given: Named) -> tuple[int | None, ...]:
    q, k, v = given["query"], given["key"], given["value"]
    return q.data_ptr(), k.data_ptr(), v.data_ptr(), address(given.get("attn_mask"))


def _statistics(q: Tensor, log_sums: Tensor) -> tuple[Callable[[], Tensor], Callable[[Tensor], Tensor]]:
    """What makes the library's statistics, and what views PyTorch's as [batch, heads, queries]."""
    require(q.is_cpu or not torch.version.hip, "the base of AOTriton's logarithms depends on its version")
    batch, heads, queries, _ = q.shape
    fits = log_sums.shape[:2] == (batch, heads) and log_sums.shape[2] >= queries and log_sums.shape[3:] in ((), (1,))
    require(fits, "the log-sum-exp has an unknown shape")
    strides = batch * heads * queries, heads * queries, queries, 1
    make = allocator((2, batch, heads, queries), strides, torch.promote_types(q.dtype, torch.float32), q.device)
    return make, lambda tensor: tensor.as_strided((batch, heads, queries), tensor.stride()[:3])


def _like_seed(seed: Tensor, gpu: torch.device) -> Callable[[], Tensor]:
    """PyTorch has a seed on the CPU, but on the GPU while a graph is being captured."""
    usual, captured = like(seed), allocator(seed.shape, seed.stride(), seed.dtype, gpu)
    return lambda: captured() if torch.cuda.is_current_stream_capturing() else usual()


def forward(results: Sequence[Any], given: Named) -> Plan:
    o, log_sums = results[:2]
    saves = log_sums is not None and log_sums.numel() > 0 and given.get("compute_log_sumexp", True)
    call = bind("attention_forward", *_shared(given, o), Late.POINTER if saves else Late.NULL)
    makers = [
        _like_seed(one, o.device) if getattr(one, "device", o.device) != o.device else like(one) for one in results
    ]
    if saves:
        make_statistics, rows_of = _statistics(given["query"], log_sums)
        is_padded = log_sums.shape[2] > o.shape[2]

    def run(handle: int, given: Named) -> tuple[Any, ...]:
        results, statistics = [make() for make in makers], make_statistics() if saves else None
        call(handle, *_addresses(given), results[0].data_ptr(), address(statistics))
        if statistics is not None:
            maxima, inverse_sums = statistics.unbind()
            rows = rows_of(results[1].fill_(math.inf) if is_padded else results[1])
            torch.sub(maxima, inverse_sums.log_(), out=rows)
            if given.get("attn_mask") is not None:
                # A query that sees no key has 0 in PyTorch, which makes its weights 0 in the backward pass.
                rows.masked_fill_(inverse_sums == -math.inf, 0)
        return tuple(results)

    return Plan(run, [call])


def backward(results: Sequence[Any], given: Named) -> Plan:
    wanted = given.get("grad_input_mask", [True] * 3)
    require(not any(wanted[3:]), "the mask needs a gradient")
    require(all(result is not None for result in results[:3]), "not all inputs need gradients")
    gradients = operands(view(given["grad_out"]), *map(view, results[:3]))
    call = bind("attention_backward", *_shared(given, given["out"]), Late.POINTER, *gradients, None, None)
    make_statistics, rows_of = _statistics(given["query"], given["logsumexp"])
    makers, absent = [like(result) for result in results[:3]], (None,) * len(results[3:])

    def run(handle: int, given: Named) -> tuple[Any, ...]:
        results, statistics = [make() for make in makers], make_statistics()
        maxima, inverse_sums = statistics.unbind()
        maxima.copy_(rows_of(given["logsumexp"]))
        inverse_sums.fill_(1)
        tensors = given["out"], statistics, given["grad_out"], *results
        call(handle, *_addresses(given), *[tensor.data_ptr() for tensor in tensors])
        return *results, *absent

    return Plan(run, [call])


OPERATORS = [
    Operator(name := f"_scaled_dot_product_{kernel}{suffix}", functools.partial(_by_name, name, plan), favoured=())
    for kernel in ("flash_attention_for_cpu", "flash_attention", "efficient_attention", "cudnn_attention")
    for suffix, plan in (("", forward), ("_backward", backward))
]
