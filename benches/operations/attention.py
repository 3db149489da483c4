"""Attention, on the layout that a projection leaves: [batch, length, heads, size] in memory.

`masked=1` pads each sample by up to half its keys, with an additive mask of [batch, 1, queries, keys].
"""

import ctypes as C
import math
from collections.abc import Callable
from contextlib import suppress

import torch
from torch import Tensor
from torch.nn.attention import SDPBackend, sdpa_kernel
from torch.nn.functional import scaled_dot_product_attention

from anyroc.calls import AttentionOptions
from benches.case import Case
from benches.library import Call, Library, in_turn
from benches.workload import Row


def attention(row: Row) -> Case:
    batch, heads, size, queries = (row.number(key) for key in ("n", "heads", "size", "queries"))
    key_heads, keys, causal = row.number("key_heads", heads), row.number("keys", queries), row.number("causal", 0)
    q, o, do, dq = (row.random(batch, queries, heads, size).transpose(1, 2) for _ in range(4))
    k, v, dk, dv = (row.random(batch, keys, key_heads, size).transpose(1, 2) for _ in range(4))
    accumulator = torch.promote_types(row.dtype, torch.float32)
    stats = torch.empty(batch, heads, queries, dtype=accumulator, device=row.device)
    options = C.byref(AttentionOptions(scale=size**-0.5, causal=causal, log_sum_exp=1))
    flops = 4 * batch * heads * queries * keys * size / (1 + causal)
    mask = None
    if row.number("masked", 0):
        lengths = torch.randint(keys // 2, keys + 1, (batch, 1, 1, 1), device=row.device)
        is_padding = torch.arange(keys, device=row.device) >= lengths
        mask = q.new_zeros(batch, 1, queries, keys).masked_fill_(is_padding, -math.inf)

    def attend(query: Tensor, *others: Tensor) -> Tensor:
        # On a GPU, f32 with grouped heads would leave PyTorch only its kernel that stores all the scores.
        repeats = key_heads < heads and query.dtype == torch.float32 and query.is_cuda
        key, value = (t.repeat_interleave(heads // key_heads, 1) if repeats else t for t in others)
        is_grouped = key_heads < heads and not repeats
        added = mask if mask is None else mask.to(query.dtype)
        return scaled_dot_product_attention(query, key, value, added, is_causal=bool(causal), enable_gqa=is_grouped)

    def bind(lib: Library, direction: str, *rest: object) -> Call:
        masking = (None, None) if mask is None else lib.operands(mask)
        shared = *lib.operands(q, k, v), *masking, *lib.operands(o), stats
        return lib.bind(f"attention_{direction}", lib.miopen, options, *shared, *rest)

    def leaves(*inputs: Tensor) -> list[Tensor]:
        return [t.detach().requires_grad_() for t in inputs]

    def by_head(work: Callable[..., tuple[Tensor, ...]]) -> list[Tensor]:
        """In float64, one head of K and V at a time, since that stores all its scores."""
        parts = zip(*(t.chunk(key_heads, 1) for t in (q, k, v, do)), strict=True)
        results = [work(*(t.double() for t in part)) for part in parts]
        return [torch.cat(pieces, 1) for pieces in zip(*results, strict=True)]

    def step(*tensors: Tensor) -> tuple[Tensor, ...]:
        inputs = leaves(*tensors[:3])
        with torch.enable_grad():
            return torch.autograd.grad(attend(*inputs), inputs, tensors[3])

    def alternatives(peer: Call) -> list[Call]:
        """PyTorch's first choice of kernel is not always its fastest."""
        calls: list[Call] = []
        for backend in (SDPBackend.CUDNN_ATTENTION, SDPBackend.FLASH_ATTENTION) if row.device == "cuda" else ():

            def call(backend: SDPBackend = backend) -> object:
                with sdpa_kernel(backend):
                    return peer()

            with suppress(RuntimeError):
                call()
                calls.append(call)
        return calls

    if row.direction == "fwd":
        return Case(
            inputs=[q, k, v],
            outputs=[o],
            ours=lambda lib: bind(lib, "forward"),
            peer=lambda: attend(q, k, v),
            other_peers=alternatives(lambda: attend(q, k, v)),
            exact=lambda: by_head(lambda *tensors: (attend(*tensors[:3]),)),
            flops=flops,
        )

    return Case(
        inputs=[q, k, v, do],
        outputs=[dq, dk, dv],
        ours=lambda lib: in_turn(
            bind(lib, "forward"), bind(lib, "backward", *lib.operands(do, dq, dk, dv), None, None)
        ),
        peer=lambda: step(q, k, v, do),
        other_peers=alternatives(lambda: step(q, k, v, do)),
        exact=lambda: by_head(step),
        flops=3.5 * flops,
        other_traffic=[o],
    )
