"""The CTC loss and its gradient by the logits. Samples have half to all of the labels."""

import ctypes as C

import torch
from torch import Tensor

from benches.case import Case
from benches.library import MIOPEN_TYPE, Call, Library, ints
from benches.workload import Row

aten = torch.ops.aten


def ctc(row: Row) -> Case:
    steps, samples, classes = row.numbers("shape")
    x, gradient, losses = row.random(steps, samples, classes), row.random(steps, samples, classes), row.random(samples)
    most = row.number("labels")
    label_lens = [most - most * sample // (2 * samples) for sample in range(samples)]
    step_lens, ones = [steps] * samples, torch.ones_like(losses)
    host_labels = torch.randint(1, classes, (sum(label_lens),), dtype=torch.int32)
    labels = host_labels.to(row.device).long()

    def ours(lib: Library) -> Call:
        descriptor = lib.create("miopenCreateCTCLossDescriptor")
        lib.call("miopenSetCTCLossDescriptor", descriptor, MIOPEN_TYPE[row.dtype], 0, True)
        inputs = *lib.operands(x), host_labels, ints(label_lens), ints(step_lens)
        return lib.bind(
            "miopenCTCLoss", lib.miopen, *inputs, losses, *lib.operands(gradient), 0, descriptor, None, C.c_size_t(0)
        )

    # PyTorch's gradient is by the logits already, so the softmax needs no backward pass.
    def native(logits: Tensor) -> list[Tensor]:
        inputs = logits.log_softmax(2), labels, step_lens, label_lens
        loss, alphas = aten._ctc_loss(*inputs, 0)
        return [loss, aten._ctc_loss_backward(ones.to(logits.dtype), *inputs, loss, alphas, 0)]

    def cudnn() -> object:
        return aten._cudnn_ctc_loss(x, host_labels, step_lens, label_lens, 0, True, False)

    has_cudnn = x.is_cuda and torch.version.hip is None and most < 256 and row.dtype == torch.float32
    return Case(
        inputs=[x],
        outputs=[losses, gradient],
        ours=ours,
        peer=lambda: native(x),
        exact=lambda: native(x.double()),
        other_peers=[cudnn] if has_cudnn else [],
    )
