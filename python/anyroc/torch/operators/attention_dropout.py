"""`scaled_dot_product_attention` with dropout.

Its two passes must make the same mask, so it is taken over above autograd. The mask's seed is one draw from PyTorch's
generator, which stays on the device, so that a CUDA graph has a new mask on every replay.
"""

import ctypes as C
import math
from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad

from anyroc.calls import AttentionOptions, bind, operands
from anyroc.library import Call, Late
from anyroc.torch.counting import PASSED_ON
from anyroc.torch.devices import handle_for
from anyroc.torch.operator import NAMED, Operator
from anyroc.torch.operators import composite
from anyroc.torch.plan import Plan
from anyroc.torch.tensors import address, like, require, view, with_defaults

_MAX_HEAD = 256


def _bind(name: str, inputs: Sequence[Tensor | None], *rest: object) -> Call:
    """The inputs are q, k, v, the mask and the output."""
    views = (None if one is None else view(one).with_rank(4) for one in inputs)
    return bind(name, Late.POINTER, *operands(*views), *rest)


def _call(call: Call, options: AttentionOptions, seed: Tensor, *tensors: Tensor | None) -> None:
    own = AttentionOptions.from_buffer_copy(options)
    own.device_seed = seed.data_ptr()
    call(handle_for(seed), C.addressof(own), *map(address, tensors))


def _factors(q: Tensor, keys: int, dropout: float, seed: Tensor) -> Tensor:
    """What dropout multiplies each weight by. With equal scores, an identity matrix of values shows them."""
    queries, same_keys, parts = q.new_zeros((*q.shape[:3], 1)), q.new_zeros((*q.shape[:2], keys, 1)), []
    for columns in torch.eye(keys, dtype=q.dtype, device=q.device).split(_MAX_HEAD, 1):
        parts.append(part := q.new_empty((*q.shape[:3], columns.shape[1])))
        tensors = queries, same_keys, columns.expand(*q.shape[:2], -1, -1), None, part
        _call(_bind("attention_forward", tensors, None), AttentionOptions(dropout=dropout), seed, *tensors)
    return (torch.cat(parts, 3) > 0).to(q.dtype) / (1 - dropout)


def _additive(mask: Tensor | None, q: Tensor) -> Tensor | None:
    if mask is None or mask.dtype != torch.bool:
        return mask
    return q.new_full(mask.shape, -math.inf).masked_fill_(mask, 0)


def plan(o: Tensor, q: Tensor, k: Tensor, v: Tensor, *rest: Any, scale: float | None = None, **_: bool) -> Plan:
    given_mask, dropout, is_causal = with_defaults(rest, None, 0.0, False)
    require(dropout < 1, "every weight is dropped")
    is_batched = q.dim() == k.dim() == v.dim() == 4 and q.shape[:1] == k.shape[:1] and k.shape[:2] == v.shape[:2]
    require(is_batched, "the inputs are broadcast, or have no heads")
    inputs, scale = (q, k, v, _additive(given_mask, q)), q.shape[-1] ** -0.5 if scale is None else scale
    options, make_o = AttentionOptions(scale=scale, causal=is_causal, dropout=dropout), like(o)
    make_statistics = like(q.new_empty((2, *q.shape[:3]), dtype=torch.promote_types(q.dtype, torch.float32)))
    has_d_mask = given_mask is not None and given_mask.requires_grad
    examples = [torch.empty_like(one) for one in (q, k, v, *([given_mask] if has_d_mask else []))]
    gradients = [view(o), *(view(one).with_rank(4) for one in examples), None][:5]
    of_output = _bind("attention_forward", (*inputs, o), Late.POINTER)
    of_inputs = _bind("attention_backward", (*inputs, o), Late.POINTER, *operands(*gradients))
    makers = list(map(like, examples))

    def forward(_: bool, seed: Tensor, *inputs: Tensor) -> composite.Forward:
        o, statistics = make_o(), make_statistics()
        _call(of_output, options, seed, *inputs, o, statistics)
        return (o,), (o, statistics)

    def backward(inputs: Sequence[Tensor], saved: Sequence[Tensor], given: Sequence[Tensor]) -> Any:
        dy = given[0] if given[0].stride() == saved[0].stride() else make_o().copy_(given[0])
        results = [*(make() for make in makers), None][:4]
        _call(of_inputs, options, *inputs, *saved, dy, *results)
        return None, *results

    def reference(seed: Tensor, q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None) -> Sequence[Tensor]:
        k, v = (one.repeat_interleave(q.shape[1] // one.shape[1], 1) for one in (k, v))
        weights = torch._scaled_dot_product_attention_math(q, k, v, mask, 0.0, is_causal, scale=scale)[1]
        return ((weights * _factors(q, k.shape[2], dropout, seed)) @ v,)

    passes = composite.Passes(forward, backward, reference)

    def run(q: Tensor, k: Tensor, v: Tensor, mask: Tensor | None, *_: Any, **__: Any) -> Tensor:
        require(forward_ad._current_level < 0, "forward-mode differentiation is on")
        return passes.apply(torch.randint(1 << 62, (), device=q.device), q, k, v, _additive(mask, q))[0]

    # The library reads the options even in a dry run, so the first call compiles.
    return Plan(run, [])


def _drops(args: Sequence[Any]) -> bool:
    return len(args) > 4 and args[4] > 0


OPERATORS = [
    Operator(
        "scaled_dot_product_attention",
        plan,
        flags=NAMED | {Tensor.requires_grad.__get__: None},
        obstacle=lambda args: None if _drops(args) else PASSED_ON,
        favoured=(torch.float32,),
        trains=composite.needs_gradients,
        is_random=_drops,
    )
]
