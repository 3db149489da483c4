"""getrf and getrs beside cuBLAS's batched routines, or beside OpenBLAS's on one matrix.

A tensor here holds the transposes of a batch of column-major matrices.
"""

import ctypes as C

import torch
from torch import Tensor

from benches.blas_peers import Argument, Option, cublas_handle, openblas
from benches.case import Case
from benches.library import Call, Library, in_turn
from benches.operations.routines import LETTER, as_reals, wide
from benches.workload import Row


def pointers(batch: Tensor) -> Tensor:
    return batch.data_ptr() + torch.arange(len(batch), device=batch.device) * batch[0].nbytes


def make_dominant(a: Tensor) -> None:
    """Gives each column one large element, in a random row, so that rows move and no pivot is in doubt."""
    n = a.shape[-1]
    a.mul_(0.02 / n**0.5).add_(torch.eye(n, device=a.device)[torch.randperm(n)])


def peer_of(row: Row, arguments: list[object], fortran_arguments: list[Argument]) -> Call:
    name = LETTER[row.dtype] + row.op
    if row.device == "cpu":
        return openblas(name, fortran_arguments, None)
    library, handle = cublas_handle(False)
    function = getattr(library, f"cublas{name.capitalize()}Batched")
    raw = [
        C.c_void_p(a.data_ptr()) if isinstance(a, Tensor) else a.value[2] if isinstance(a, Option) else a
        for a in arguments
    ]
    return lambda: function(handle, *raw)


def lu(row: Row) -> Case:
    n, count, nrhs = row.number("n"), row.number("batch"), row.number("nrhs")
    a, b = row.random(count, n, n), row.random(count, nrhs, n)
    factors, x = a.clone(), b.clone()
    pivots = torch.zeros(count, n, dtype=torch.int32, device=row.device)
    # NumPy's OpenBLAS has 64-bit integers.
    wide_pivots, info = pivots.long(), torch.zeros(count, dtype=torch.int64, device=row.device)

    def draw_system() -> None:
        make_dominant(a)
        found, rows = torch.linalg.lu_factor(a.mT)
        for kept, value in (factors, found.mT), (pivots, rows), (wide_pivots, rows):
            kept.copy_(value)

    def exact() -> Tensor:
        matrices = wide(a).mT
        result = torch.linalg.lu_factor(matrices)[0] if row.op == "getrf" else torch.linalg.solve(matrices, wide(b).mT)
        return as_reals(result.mT)

    arguments: list[object]
    fortran_arguments: list[Argument]
    if row.op == "getrf":
        output, start, products = factors, a, n**3 / 3
        arguments = [n, pointers(factors), n, pivots, info, count]
        fortran_arguments = [n, n, factors, n, wide_pivots, info]
    else:
        output, start, products = x, b, n**2 * nrhs
        arguments = [Option.AS_STORED, n, nrhs, pointers(factors), n, pivots, pointers(x), n, C.byref(C.c_int()), count]
        fortran_arguments = [Option.AS_STORED, n, nrhs, factors, n, wide_pivots, x, n, info]
    theirs = peer_of(row, arguments, fortran_arguments)
    # Factors that are factored again need no row swaps, which are much of a CPU's time. So there both start afresh.
    reset: list[Call] = [lambda: output.copy_(start)] if row.device == "cpu" else []

    def ours(lib: Library) -> Call:
        numbers = [argument.value[1] if isinstance(argument, Option) else argument for argument in arguments]
        return in_turn(*reset, lib.bind(f"hipblas{LETTER[row.dtype].upper()}{row.op}Batched", lib.rocblas, *numbers))

    def peer() -> Tensor:
        in_turn(*reset, theirs)()
        return as_reals(output)

    return Case(
        inputs=[a, b],
        outputs=[as_reals(output)],
        starts=[(output, start)],
        ours=ours,
        peer=peer,
        exact=exact,
        after_draw=[draw_system, info.zero_],
        flops=count * products * (8 if row.dtype.is_complex else 2),
        least_bytes=factors.nbytes + output.nbytes * (1 if row.op == "getrf" else 2),
    )
