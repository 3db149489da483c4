"""The BLAS routines beside cuBLAS's or OpenBLAS's own. A complex row of a `sy…` routine runs the `he…` one.

Tensors here are the column-major matrices themselves, so formulas read as they do in the BLAS.
"""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor

from benches.blas_peers import Argument, Option, cublas, openblas
from benches.case import Case
from benches.library import Call, Library
from benches.workload import Row

LETTER = {torch.float32: "s", torch.float64: "d", torch.complex64: "c", torch.complex128: "z"}
OPERATION = {"N": Option.AS_STORED, "T": Option.TRANSPOSED, "C": Option.ADJOINT}
ALPHA = 0.75


def wide(t: Tensor) -> Tensor:
    return t.to(torch.promote_types(t.dtype, torch.float64))


def as_reals(t: Tensor) -> Tensor:
    return torch.view_as_real(t.resolve_conj()) if t.is_complex() else t


class Builder:
    """One row's operands, and the case that they make."""

    def __init__(self, row: Row) -> None:
        self.row, self.is_complex = row, row.dtype.is_complex
        self.n = row.number("n")
        self.m, self.k = row.number("m", self.n), row.number("k", self.n)
        self.trans = [OPERATION[letter] for letter in row.settings.get("trans", "NN")]
        self.uplo = Option.UPPER if row.settings.get("uplo") == "U" else Option.LOWER
        self.side = Option.RIGHT if row.settings.get("side") == "R" else Option.LEFT
        self.inputs: list[Tensor] = []
        self.after_draw: list[Call] = []
        self.starts: list[tuple[Tensor, Tensor]] = []
        # A routine with a real scalar reads the front of a complex one.
        self.alpha, self.zero, self.one = (torch.tensor(value, dtype=row.dtype) for value in (ALPHA, 0, 1))

    def draw(self, *shape: int) -> Tensor:
        self.inputs.append(self.row.random(*reversed(shape)))
        return self.inputs[-1].t()

    def updated(self, *shape: int) -> tuple[Tensor, Tensor]:
        """An output, and the values that it holds before a checked call."""
        start = self.draw(*shape)
        self.starts.append((start.clone(), start))
        return self.starts[-1]

    def stored(self, operation: Option, rows: int, columns: int) -> tuple[Tensor, Tensor]:
        """A matrix as it is stored, and what the operation makes of it."""
        a = self.draw(rows, columns) if operation == Option.AS_STORED else self.draw(columns, rows)
        return a, self.operated(a, operation)

    def operated(self, a: Tensor, operation: Option) -> Tensor:
        return a if operation == Option.AS_STORED else a.T if operation == Option.TRANSPOSED else a.mH

    def near_identity(self, order: int) -> Tensor:
        """Repeated products and solves with it neither overflow nor underflow."""
        a = self.draw(order, order)
        self.after_draw.append(lambda: a.mul_(0.02 / order**0.5).fill_diagonal_(1))
        return a

    def triangle(self, a: Tensor) -> Tensor:
        return a.triu() if self.uplo == Option.UPPER else a.tril()

    def mirrored(self, a: Tensor) -> Tensor:
        half = self.triangle(wide(a))
        return half + half.mH - torch.diag(half.diagonal().real)

    def into_triangle(self, start: Tensor, values: Tensor) -> Tensor:
        if self.is_complex:
            values.diagonal().imag.zero_()
        return wide(start) - self.triangle(wide(start)) + self.triangle(values)

    def case(
        self,
        arguments: Sequence[Argument],
        exact: Callable[[], Tensor],
        *,
        name: str = "",
        products: float = 0,
        traffic: float | None = None,
        result: Tensor | None = None,
        fortran_arguments: Sequence[Argument] = (),
    ) -> Case:
        """`products` counts multiplications of elements, and `traffic` the elements that must move."""
        row = self.row
        name = name or LETTER[row.dtype] + (row.op.replace("sy", "he") if self.is_complex else row.op)
        if result is not None:
            self.starts.append((result, torch.zeros_like(result)))
        output = as_reals(self.starts[-1][0])
        theirs = (
            cublas(name, arguments, result)
            if output.is_cuda
            else openblas(name, fortran_arguments or arguments, result)
        )

        def ours(lib: Library) -> Call:
            handle = lib.create("rocblas_create_handle")
            lib.call("rocblas_set_pointer_mode", handle, int(result is not None))
            numbers = [a.value[1] if isinstance(a, Option) else a for a in (*arguments, result) if a is not None]
            return lib.bind(f"rocblas_{name}", handle, *numbers)

        def peer() -> Tensor:
            theirs()
            return output

        return Case(
            inputs=self.inputs,
            outputs=[output],
            starts=self.starts,
            ours=ours,
            peer=peer,
            exact=lambda: as_reals(exact()),
            after_draw=self.after_draw,
            flops=products * (8 if self.is_complex else 2),
            least_bytes=None if traffic is None else int(traffic * row.dtype.itemsize),
        )


def scal(b: Builder) -> Case:
    (x, start), minus_one = b.updated(b.n), b.one.neg()
    return b.case([b.n, minus_one, x, 1], lambda: -wide(start), traffic=2 * b.n)


def copy(b: Builder) -> Case:
    x, (y, _) = b.draw(b.n), b.updated(b.n)
    return b.case([b.n, x, 1, y, 1], lambda: wide(x), traffic=2 * b.n)


def axpy(b: Builder) -> Case:
    x, (y, start) = b.draw(b.n), b.updated(b.n)
    return b.case([b.n, b.alpha, x, 1, y, 1], lambda: ALPHA * wide(x) + start, traffic=3 * b.n)


def dot(b: Builder) -> Case:
    x, y = b.draw(b.n), b.draw(b.n)
    # A sum that cancels would have no relative accuracy to check.
    b.after_draw.append(lambda: y.add_(x))
    return b.case([b.n, x, 1, y, 1], lambda: wide(x) @ wide(y), result=x.new_zeros(()))


def measure_of_vector(b: Builder) -> Case:
    x, letter = b.draw(b.n), LETTER[b.row.dtype]
    if b.row.op == "iamax":
        place = x.new_zeros((), dtype=torch.int32)
        sizes = as_reals(x).view(b.n, -1)
        return b.case(
            [b.n, x, 1], lambda: sizes.abs().sum(1).argmax().double() + 1, name=f"i{letter}amax", result=place
        )
    name = {"c": "sc", "z": "dz"}.get(letter, letter) + b.row.op
    power = 1 if b.row.op == "asum" else 2
    return b.case([b.n, x, 1], lambda: as_reals(wide(x)).norm(power), name=name, result=as_reals(x).new_zeros(()))


def gemv(b: Builder) -> Case:
    (a, matrix), x, (y, _) = b.stored(b.trans[0], b.n, b.n), b.draw(b.n), b.updated(b.n)
    return b.case([b.trans[0], b.n, b.n, b.alpha, a, b.n, x, 1, b.zero, y, 1], lambda: ALPHA * wide(matrix) @ wide(x))


def symv(b: Builder) -> Case:
    a, x, (y, _) = b.draw(b.n, b.n), b.draw(b.n), b.updated(b.n)
    arguments: list[Argument] = [b.uplo, b.n, b.alpha, a, b.n, x, 1, b.zero, y, 1]
    return b.case(arguments, lambda: ALPHA * b.mirrored(a) @ wide(x), traffic=b.n**2 / 2)


def apply_triangle(b: Builder, a: Tensor, x: Tensor) -> Tensor:
    """What trmv, trsv, trmm or trsm makes of `x`."""
    matrix, left = b.operated(b.triangle(wide(a)), b.trans[0]), b.side == Option.LEFT
    if b.row.op.startswith("trm"):
        return matrix @ wide(x) if left else wide(x) @ matrix
    upper = (b.uplo == Option.UPPER) == (b.trans[0] == Option.AS_STORED)
    return torch.linalg.solve_triangular(matrix, wide(x), upper=upper, left=left)


def triangle_and_vector(b: Builder) -> Case:
    a, (x, start) = b.near_identity(b.n), b.updated(b.n, 1)
    arguments: list[Argument] = [b.uplo, b.trans[0], Option.NON_UNIT, b.n, a, b.n, x, 1]
    return b.case(arguments, lambda: apply_triangle(b, a, start), traffic=b.n**2 / 2)


def ger(b: Builder) -> Case:
    x, y, (a, start) = b.draw(b.m), b.draw(b.n), b.updated(b.m, b.n)
    name = LETTER[b.row.dtype] + ("geru" if b.is_complex else "ger")
    return b.case([b.m, b.n, b.alpha, x, 1, y, 1, a, b.m], lambda: ALPHA * wide(x).outer(wide(y)) + start, name=name)


def syr(b: Builder) -> Case:
    x, (a, start) = b.draw(b.n), b.updated(b.n, b.n)
    return b.case(
        [b.uplo, b.n, b.alpha, x, 1, a, b.n],
        lambda: b.into_triangle(start, ALPHA * wide(x).outer(wide(x).conj()) + start),
        traffic=b.n**2,
    )


def gemm(b: Builder) -> Case:
    (a, left), (x, right), (c, _) = b.stored(b.trans[0], b.m, b.k), b.stored(b.trans[1], b.k, b.n), b.updated(b.m, b.n)
    arguments: list[Argument] = [*b.trans, b.m, b.n, b.k, b.alpha, a, len(a), x, len(x), b.zero, c, b.m]
    return b.case(arguments, lambda: ALPHA * wide(left) @ wide(right), products=b.m * b.n * b.k)


def symm(b: Builder) -> Case:
    order = b.m if b.side == Option.LEFT else b.n
    a, x, (c, _) = b.draw(order, order), b.draw(b.m, b.n), b.updated(b.m, b.n)
    return b.case(
        [b.side, b.uplo, b.m, b.n, b.alpha, a, order, x, b.m, b.zero, c, b.m],
        lambda: ALPHA * (b.mirrored(a) @ wide(x) if b.side == Option.LEFT else wide(x) @ b.mirrored(a)),
        products=b.m * b.n * order,
    )


def syrk(b: Builder) -> Case:
    (a, matrix), (c, start) = b.stored(b.trans[0], b.n, b.k), b.updated(b.n, b.n)
    return b.case(
        [b.uplo, b.trans[0], b.n, b.k, b.alpha, a, len(a), b.zero, c, b.n],
        lambda: b.into_triangle(start, ALPHA * wide(matrix) @ wide(matrix).mH),
        products=b.n**2 * b.k / 2,
    )


def triangle_and_matrix(b: Builder) -> Case:
    order = b.m if b.side == Option.LEFT else b.n
    a, (c, start) = b.near_identity(order), b.updated(b.m, b.n)
    head: list[Argument] = [b.side, b.uplo, b.trans[0], Option.NON_UNIT, b.m, b.n, b.one, a, order]
    # Only OpenBLAS's trmm has to work in place.
    source: list[Argument] = [start if c.is_cuda else c, b.m] if b.row.op == "trmm" else []
    return b.case(
        [*head, *source, c, b.m],
        lambda: apply_triangle(b, a, start),
        products=b.m * b.n * order / 2,
        fortran_arguments=[*head, c, b.m],
    )


ROUTINES: dict[str, Callable[[Builder], Case]] = {
    **{routine.__name__: routine for routine in (scal, copy, axpy, dot, gemv, symv, ger, syr, gemm, symm, syrk)},
    **dict.fromkeys(("asum", "nrm2", "iamax"), measure_of_vector),
    **dict.fromkeys(("trmv", "trsv"), triangle_and_vector),
    **dict.fromkeys(("trmm", "trsm"), triangle_and_matrix),
}


def routine(row: Row) -> Case:
    return ROUTINES[row.op](Builder(row))
