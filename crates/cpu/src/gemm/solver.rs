//! The GEMM solvers, which turn rocBLAS's GEMM into a [`Matmul`].

use anyroc_core::error::Result;
use anyroc_core::ops::blas::{Gemm, GemmArgs, Matrix};
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::DataType;
use anyroc_core::{ensure, error};

use super::dot::Dot;
use super::skinny::{self, Kernel, Skinny};
use super::{Blocked, Blocking, Matmul, Operand, integer_dots};
use crate::convert::{Sink, Source, axis, scalar, with_prefetch_hints};
use crate::memory::{View, ViewMut};
use crate::simd::*;
use crate::{Cpu, pool};

/// The skinny solvers take a product whose M, N or K is at most this.
const MAX_SKINNY: usize = 64;

const OUTER: &[Kernel] = &[Kernel::Tiny, Kernel::Shallow, Kernel::Outer];
const INNER: &[Kernel] = &[Kernel::Inner];

pub const SMALL: Solver<Cpu, Gemm> = Solver::exact("cpu-gemm-small", |_, task| plan_skinny(task, OUTER))
    .with_cost(|_, task| Some(skinny(task, OUTER).ok()?.split_k.cycles));

pub const DOTS: Solver<Cpu, Gemm> = Solver::exact("cpu-gemm-dots", |_, task: &Task<Gemm>| match task.types.input {
    DataType::I8 => plan_integer_dots(task),
    _ => plan_skinny(task, INNER),
})
.with_cost(|_, task| match task.types.input {
    DataType::I8 => integer_dots_suit(task).then_some(0.0),
    _ => Some(skinny(task, INNER).ok()?.split_k.cycles),
});

pub const BLOCKED: Solver<Cpu, Gemm> = Solver::exact(
    "cpu-gemm-blocked",
    |_, task: &Task<Gemm>| with_real!(task.types.input, R => plan_blocked::<R>(task)),
)
.with_cost(|_, task| {
    (task.sizes()[2] > 0).then(|| with_real!(task.types.input, R => Blocking::shortlist::<R>(matmul(task))[0].cycles))
});

fn skinny(gemm: &Gemm, kernels: &[Kernel]) -> Result<skinny::Blocking> {
    let [m, n, k] = gemm.sizes();
    let is_skinny = m.min(n).min(if kernels == INNER { usize::MAX } else { k }) <= MAX_SKINNY;
    ensure!(is_skinny && m.min(n).min(k) > 0, Unsupported, "no size is small");
    // Integers are summed in f32, which is exact only so far.
    ensure!(gemm.types.input != DataType::I8 || k <= MAX_SKINNY, Unsupported, "K is too large for integers");
    with_real!(gemm.types.input, R => skinny::Blocking::best::<R>(matmul(gemm), kernels))
        .ok_or_else(|| error!(Unsupported, "no block that is whole along M or N fits the cache"))
}

fn plan_skinny(gemm: &Gemm, kernels: &[Kernel]) -> Result<Plan<Gemm>> {
    let blocking = skinny(gemm, kernels)?;
    with_real!(gemm.types.input, R => {
        let skinny = Skinny::<R>::new(blocking)?;
        Ok(plan::<R>(gemm, move |inputs, sink, prepare| skinny.run(inputs, sink, prepare)))
    })
}

fn integer_dots_suit(gemm: &Gemm) -> bool {
    // Reducing a register's lanes costs about as much as this many k of the blocked GEMM.
    let ([m, n, k], has_amx) = (gemm.sizes(), Dot::of(DataType::I8, false).is_some_and(Dot::is_amx));
    (k >= 32 * m.min(n) || m.max(n) <= integer_dots::MAX_N) && !(m.min(n) > 4 && m.max(n) > 64 && has_amx)
}

fn plan_integer_dots(gemm: &Gemm) -> Result<Plan<Gemm>> {
    // The large operand becomes `a`.
    let swaps = gemm.sizes()[0] < gemm.sizes()[1];
    let matmul = if swaps { matmul(gemm).transposed() } else { matmul(gemm) };
    ensure!(matmul.n <= integer_dots::MAX_N, Unsupported, "m and n are large");
    ensure!([matmul.a, matmul.b].map(|one| one.strides[1]) == [1; 2], Unsupported, "A or B is not contiguous along k");
    Ok(plan::<f32>(gemm, move |[a, b], sink, prepare| {
        prepare();
        integer_dots::multiply(&matmul, if swaps { [b, a] } else { [a, b] }.map(Source::bytes), sink);
        Ok(())
    }))
}

fn plan_blocked<R: Real>(gemm: &Gemm) -> Result<Plan<Gemm>> {
    let blocked = (gemm.sizes()[2] > 0)
        .then(|| Blocked::<R>::new(Blocking::shortlist::<R>(matmul(gemm))[0], None))
        .transpose()?;
    Ok(plan::<R>(gemm, move |inputs, sink, prepare| {
        blocked.as_ref().map_or(Ok(()), |blocked| blocked.run(inputs, sink, prepare))
    }))
}

/// Handles alpha, beta and `C`. `multiply` must call its last argument before it writes. Its alpha and K are never 0.
fn plan<R: Real>(
    gemm: &Gemm,
    multiply: impl Fn([Source; 2], Sink, &dyn Fn()) -> Result<()> + Send + Sync + 'static,
) -> Plan<Gemm> {
    let gemm = gemm.clone();
    Box::new(move |_, args| {
        let types = gemm.types;
        let (alpha, beta) = (scalar(args.alpha, types.scalar), scalar(args.beta, types.scalar));
        let sink = Sink { wraps: true, ..Sink::new(&args.d, types.output, [alpha, beta]) };
        let prepare = || {
            if beta != 0.0 && args.c.address() != args.d.address() {
                copy_c_to_d(&gemm, args);
            }
        };
        if alpha != 0.0 && gemm.sizes()[2] > 0 {
            let (inputs, sink) =
                with_prefetch_hints([&args.a, &args.b].map(|input| Source::new(input, types.input)), sink);
            return multiply(inputs, sink, &prepare);
        }
        prepare();
        scale_output::<R>(&gemm.d, sink);
        Ok(())
    })
}

pub fn matmul(gemm: &Gemm) -> Matmul {
    let operand =
        |matrix: &Matrix, strides| Operand { origin: matrix.origin(), batch_stride: matrix.batch_stride, strides };
    let ([m, n, k], [a, b, d]) = (gemm.sizes(), [&gemm.a, &gemm.b, &gemm.d]);
    Matmul {
        batch: gemm.batch(),
        m,
        n,
        k,
        a: operand(a, [a.row_stride(), a.column_stride()]),
        b: operand(b, [b.column_stride(), b.row_stride()]),
        c: operand(d, [1, d.leading]),
        input: gemm.types.input,
        output: Some(gemm.types.output),
        is_constant: [false; 2],
    }
}

/// Where the `index`th column of the whole batch starts.
fn column_start(matrix: &Matrix, index: usize) -> usize {
    let start = matrix.origin().wrapping_add_signed((index / matrix.columns) as isize * matrix.batch_stride);
    start + index % matrix.columns * matrix.leading
}

fn for_each_column(matrix: &Matrix, work: impl Fn(usize) + Sync) {
    const GRAIN: usize = 1 << 15;
    let n = matrix.batch.saturating_mul(matrix.columns);
    let threads = pool::threads_for(n.saturating_mul(matrix.rows), GRAIN);
    pool::run_chunks(threads, n, GRAIN.div_ceil(matrix.rows), |range, _| range.for_each(&work));
}

/// Copies `C` to `D`, after which the call works in place.
#[cold]
fn copy_c_to_d(gemm: &Gemm, args: &GemmArgs) {
    let (c, d, size) = (View::<u8>::new(&args.c), ViewMut::<u8>::new(&args.d), gemm.types.output.size());
    for_each_column(&gemm.d, |index| {
        let [from, to] = [&gemm.c, &gemm.d].map(|matrix| column_start(matrix, index) * size);
        d.copy_from(to, c.part(from, gemm.d.rows * size));
    });
}

#[cold]
fn scale_output<R: Real>(d: &Matrix, mut sink: Sink) {
    const RUN: usize = 256;
    // Adding -0 keeps every value, the sign of a zero included.
    let zeros = [if sink.beta == 0.0 { R::ZERO } else { -R::ZERO }; RUN];
    sink.alpha = 1.0;
    for_each_column(d, |index| {
        for row in (0..d.rows).step_by(RUN) {
            sink.write(View::of(&zeros), column_start(d, index) + row, &[axis(RUN.min(d.rows - row), 1, 1)]);
        }
    });
}
