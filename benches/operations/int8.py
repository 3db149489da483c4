"""GEMM and forward convolution in int8, which must be exact. The peers are oneDNN's, through PyTorch."""

import ctypes as C

import torch
from torch import Tensor

from benches.case import Case
from benches.library import Call, Library
from benches.operations.blas import ROCBLAS_OP
from benches.operations.convolution import Found, Geometry
from benches.workload import Row

ROCBLAS_I8, ROCBLAS_I32 = 160, 162


def int8_gemm(row: Row) -> Case:
    m, n, k = map(row.number, "mnk")
    ta, tb = tuple(row.settings.get("trans", "NN"))
    a, b = row.random(*((k, m) if ta == "N" else (m, k))), row.random(*((n, k) if tb == "N" else (k, n)))
    c = torch.empty(n, m, dtype=torch.int32, device=row.device)
    left, right = (b if tb == "N" else b.T), (a if ta == "N" else a.T)

    def ours(lib: Library) -> Call:
        inputs, output = (a, ROCBLAS_I8, a.shape[1], b, ROCBLAS_I8, b.shape[1]), (c, ROCBLAS_I32, m)
        return lib.bind(
            "rocblas_gemm_ex",
            *(lib.rocblas, ROCBLAS_OP[ta], ROCBLAS_OP[tb], m, n, k, C.byref(C.c_int(1)), *inputs),
            *(C.byref(C.c_int(0)), *output, *output, ROCBLAS_I32, 0, 0, 0),
        )

    return Case(
        inputs=[a, b],
        outputs=[c],
        ours=ours,
        peer=lambda: torch._int_mm(left, right, out=c),
        exact=lambda: left.double() @ right.double(),
        starts=[(c, torch.ones_like(c))],
        flops=2 * m * n * k,
        tolerance=None,
    )


def int8_conv(row: Row) -> Case:
    """The output is f32. The peer has its weights packed beforehand, and unsigned inputs with a zero point of 128."""
    n, c, k = map(row.number, "nck")
    image, taps = row.numbers("image"), row.numbers("filter")
    geometry = Geometry(row.number("stride"), row.number("pad", 0))
    x, w = row.random(n, c, *image), row.random(k, c, *taps)
    y = row.random(n, k, *map(geometry.output_length, image, taps), dtype=torch.float32)
    steps, scales, zeros = geometry.for_torch()[:3], torch.ones(k), torch.zeros(k, dtype=torch.long)
    operands: list[Tensor] = []

    def prepare() -> None:
        packed = torch.ops.onednn.qconv_prepack(w, scales, 1.0, 128, *steps, 1, x.shape)
        operands[:] = (x.int() + 128).to(torch.uint8), packed

    def peer() -> Tensor:
        factors, unscaled = (operands[0], 1.0, 128, operands[1], scales, zeros), (1.0, 0, torch.float32)
        result: Tensor = torch.ops.onednn.qconv_pointwise(*factors, None, *steps, 1, *unscaled, "none", [], "")
        return result

    return Case(
        inputs=[x, w],
        outputs=[y],
        ours=lambda lib: Found(lib, "Forward", geometry, x, w, y, find=False).plain(),
        peer=peer,
        exact=lambda: torch.convolution(x.double(), w.double(), None, *geometry.for_torch()),
        after_draw=[prepare],
        flops=2 * y.numel() * w[0].numel(),
        tolerance=None,
    )
