"""The CTC loss."""

from collections.abc import Sequence
from typing import Any, TypeAlias

import torch
from torch import Tensor

from anyroc.calls import NO_WORKSPACE, bind, operands
from anyroc.library import Late, ints, library
from anyroc.torch.devices import handle_for
from anyroc.torch.operator import Operator
from anyroc.torch.operators import composite
from anyroc.torch.plan import Plan
from anyroc.torch.tensors import require, view, with_defaults

NONE, MEAN, SUM = range(3)
DETERMINISTIC_ALGORITHM = 0
Lengths: TypeAlias = Tensor | list[int]


def _listed(lengths: Lengths) -> list[int]:
    return lengths.flatten().tolist() if isinstance(lengths, Tensor) else lengths


def _concatenated(targets: Tensor, lengths: list[int]) -> Tensor:
    """The labels as C ints on the host."""
    targets = targets.cpu()
    if targets.dim() == 2:
        require(len(targets) == len(lengths) and max(lengths) <= targets.shape[1], "the targets are too short")
        targets = targets[torch.arange(targets.shape[1], device="cpu") < targets.new_tensor(lengths)[:, None]]
    require(targets.shape == (sum(lengths),), "the targets do not have their lengths")
    return targets.clamp(-1, 2**31 - 1).int().contiguous()


def plan(_: Tensor, x: Tensor, targets: Tensor, *settings: Any) -> Plan:
    blank, reduction, zeroes_infinity = with_defaults(settings[2:], 0, MEAN, False)
    require(x.dim() == 3, "there is no batch")
    require(not targets.is_floating_point(), "the targets are not integers")
    steps, batch, _classes = x.shape
    descriptor, packed = library().descriptor("CTCLoss"), view(torch.empty(x.shape, dtype=x.dtype, device="meta"))
    library().call("miopenSetCTCLossDescriptor", descriptor, packed.type, blank, True)
    arguments = *operands(view(x)), *[Late.POINTER] * 4, *operands(packed), DETERMINISTIC_ALGORITHM, descriptor
    call, whole = bind("miopenCTCLoss", *arguments, *NO_WORKSPACE), composite.decomposition("ctc_loss.IntList")

    def run(x: Tensor, targets: Tensor, given_steps: Lengths, given_labels: Lengths, *_: Any) -> Tensor:
        step_counts, label_counts = _listed(given_steps), _listed(given_labels)
        require(len(step_counts) == len(label_counts) == batch, "the lengths do not match the batch")
        labels = _concatenated(targets, label_counts)

        def forward(trains: bool, x: Tensor) -> composite.Forward:
            losses, gradient = x.new_empty(batch), x.new_zeros(x.shape)
            lengths = ints(label_counts), ints(step_counts)
            call(handle_for(x), x.data_ptr(), labels.data_ptr(), *lengths, losses.data_ptr(), gradient.data_ptr())
            # The library normalises each step, and PyTorch takes the inputs as they are.
            is_past_end = torch.arange(steps, device=x.device)[:, None] >= x.new_tensor(step_counts, dtype=torch.long)
            log_totals = x.logsumexp(2).masked_fill_(is_past_end, 0)
            losses -= log_totals.sum(0)
            if trains:
                gradient.addcmul_(x.exp(), log_totals.neg_().expm1_()[:, :, None], value=-1)
                is_ignored = is_past_end | losses.isposinf() if zeroes_infinity else is_past_end
                gradient.masked_fill_(is_ignored[:, :, None], 0)
            return (losses.masked_fill_(losses.isposinf(), 0) if zeroes_infinity else losses,), (gradient,)

        def reference(x: Tensor) -> Sequence[Tensor]:
            return (whole(x, targets, step_counts, label_counts, blank, NONE, zeroes_infinity),)

        (losses,) = composite.Passes(forward, _backward, reference).apply(x)
        if reduction == MEAN:
            return (losses / losses.new_tensor(label_counts).clamp_(min=1)).mean()
        return losses.sum() if reduction == SUM else losses

    # The library reads the labels even in a dry run, so the first call compiles.
    return Plan(run, [])


def _backward(_: Any, saved: Sequence[Tensor], gradients: Sequence[Tensor]) -> Sequence[Tensor]:
    return (saved[0] * gradients[0][:, None],)


def _describe(args: Sequence[Any]) -> object:
    """The lengths change with every batch, so each call checks its own."""
    x, targets, *lengths = args[:4]
    kinds = [(one.dtype, one.dim(), one.get_device()) for one in (targets, *lengths) if isinstance(one, Tensor)]
    return x, args[4:], kinds, targets.numel().bit_length(), composite.needs_gradients([x])


def _obstacle(args: Sequence[Any]) -> str | None:
    is_capturing = args[0].is_cuda and torch.cuda.is_current_stream_capturing()
    return "a graph is being captured" if is_capturing else composite.obstacle(args)


OPERATORS = [
    Operator(f"ctc_loss.{overload}", plan, describe=_describe, obstacle=_obstacle, favoured=(), trains=lambda _: True)
    for overload in ("IntList", "Tensor")
]
