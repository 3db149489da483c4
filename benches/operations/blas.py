"""Matrix products. Sizes are rocBLAS's, which is column-major."""

import ctypes as C

import numpy as np
import torch
from torch import Tensor

from benches.case import Case
from benches.library import Call, Library
from benches.workload import Row

ROCBLAS_TYPE = {torch.float16: 150, torch.float32: 151, torch.float64: 152, torch.bfloat16: 168}
ROCBLAS_OP = {"N": 111, "T": 112}


def numpy_peers(*tensors: Tensor) -> list[Call]:
    if tensors[0].is_cuda or tensors[0].element_size() < 4:
        return []
    a, b, out = (t.numpy() for t in tensors)
    return [lambda: np.matmul(a, b, out=out)]


def scalar(value: float, dtype: torch.dtype) -> object:
    return C.byref(C.c_double(value) if dtype == torch.float64 else C.c_float(value))


def gemm(row: Row) -> Case:
    m, n, k, batch = map(row.number, ("m", "n", "k", "batch"))
    ta, tb = tuple(row.settings.get("trans", "NN"))
    # A column-major matrix is its own transpose in row-major, so C' = op(B)' op(A)'.
    a = row.random(batch, k, m) if ta == "N" else row.random(batch, m, k)
    b = row.random(batch, n, k) if tb == "N" else row.random(batch, k, n)
    c = row.random(batch, n, m)
    left, right = (b if tb == "N" else b.mT), (a if ta == "N" else a.mT)
    compute = torch.promote_types(row.dtype, torch.float32)

    def matrix(t: Tensor) -> tuple[object, ...]:
        return t, ROCBLAS_TYPE[t.dtype], t.shape[2], C.c_int64(t.stride(0))

    def ours(lib: Library) -> Call:
        return lib.bind(
            "rocblas_gemm_strided_batched_ex",
            *(lib.rocblas, ROCBLAS_OP[ta], ROCBLAS_OP[tb], m, n, k),
            *(scalar(1, compute), *matrix(a), *matrix(b)),
            *(scalar(0, compute), *matrix(c), *matrix(c)),
            *(batch, ROCBLAS_TYPE[compute], 0, 0, 0),
        )

    first, second, out = (t[0] if batch == 1 else t for t in (left, right, c))
    return Case(
        inputs=[a, b],
        outputs=[c],
        ours=ours,
        peer=lambda: torch.matmul(first, second, out=out),
        exact=lambda: left.double() @ right.double(),
        other_peers=numpy_peers(first, second, out),
        flops=2 * batch * m * n * k,
    )


def gemv(row: Row) -> Case:
    m, n, trans = row.number("m"), row.number("n"), row.settings["trans"]
    a = row.random(n, m)
    matrix = a.T if trans == "N" else a
    x, y = row.random(matrix.shape[1]), row.random(matrix.shape[0])
    routine = {torch.float32: "rocblas_sgemv", torch.float64: "rocblas_dgemv"}[row.dtype]
    operands = scalar(1, row.dtype), a, m, x, 1, scalar(0, row.dtype), y, 1
    return Case(
        inputs=[a, x],
        outputs=[y],
        ours=lambda lib: lib.bind(routine, lib.rocblas, ROCBLAS_OP[trans], m, n, *operands),
        peer=lambda: torch.mv(matrix, x, out=y),
        exact=lambda: matrix.double() @ x.double(),
        other_peers=numpy_peers(matrix, x, y),
        flops=2 * m * n,
    )
