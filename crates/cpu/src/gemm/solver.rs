//! The GEMM solvers, which turn rocBLAS's GEMM into a [`Matmul`].

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::blas::{Gemm, GemmArgs, Matrix};
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::DataType;

use super::dot::Dot;
use super::{Blocked, Blocking, Matmul, Operand, dots, integer_dots, small};
use crate::convert::{Sink, Source, axis, scalar};
use crate::memory::{View, ViewMut};
use crate::simd::*;
use crate::{Cpu, pool};

pub const SMALL: Solver<Cpu, Gemm> = Solver::exact("cpu-gemm-small", |_, task: &Task<Gemm>| {
    let [m, n, k] = task.sizes();
    let is_small = |size: usize| (1..=64).contains(&size);
    let takes_n = is_small(n) || (n > 0 && is_in_place(task));
    ensure!(is_small(m) && is_small(k) && takes_n, Unsupported, "the matrices are not small");
    Ok(with_real!(task.types.input, R => plan_small::<R>(task)))
})
.suited_to(|_, task| {
    let [m, n, k] = task.sizes();
    if n > 64 { m.max(k) <= 8 } else { m.saturating_mul(n).saturating_mul(k) <= 1 << 15 }
});

pub const DOTS: Solver<Cpu, Gemm> = Solver::exact("cpu-gemm-dots", |_, task: &Task<Gemm>| {
    // The large operand becomes `a`.
    let fits = |matmul: &Matmul| matmul.n <= dots::MAX_N && matmul.a.strides[1] == 1;
    let (plain, swapped) = (matmul(task), matmul(task).transposed());
    ensure!(
        fits(&plain) || fits(&swapped),
        Unsupported,
        "m and n are large, or the other operand is not contiguous along k"
    );
    let swaps = !fits(&plain) || (fits(&swapped) && plain.m < plain.n);
    let matmul = if swaps { swapped } else { plain };
    let in_order = move |[a, b]: [_; 2]| if swaps { [b, a] } else { [a, b] };
    if matmul.input == DataType::I8 {
        ensure!(matmul.b.strides[1] == 1, Unsupported, "A or B is not contiguous along k");
        return Ok(plan::<f32>(task, move |inputs, sink, prepare| {
            prepare();
            integer_dots::multiply(&matmul, in_order([0, 1]).map(|at: usize| inputs[at].bytes()), sink);
            Ok(())
        }));
    }
    Ok(with_float!(matmul.input, T => plan::<<T as Element>::Real>(task, move |inputs, sink, prepare| {
        dots::multiply::<T>(&matmul, in_order([0, 1]).map(|at| inputs[at].typed()), sink, prepare)
    })))
})
.suited_to(|_, task| {
    // Reducing a register's lanes costs about as much as this many k of the blocked GEMM.
    let [m, n, k] = task.sizes();
    let has_amx = || Dot::of(task.types.input, false).is_some_and(|dot| dot.is_amx() && dot.parts() == 1);
    (k >= 32 * m.min(n) || m.max(n) <= dots::MAX_N) && !(m.min(n) > 4 && m.max(n) > 64 && has_amx())
});

pub const BLOCKED: Solver<Cpu, Gemm> =
    Solver::exact("cpu-gemm-blocked", |_, task| with_real!(task.types.input, R => plan_blocked::<R>(task)));

/// Whether the kernel for small matrices can use them as they are.
fn is_in_place(gemm: &Gemm) -> bool {
    !gemm.a.transposed && matches!(gemm.types.input, DataType::F32 | DataType::F64)
}

fn plan_small<R: Real>(gemm: &Gemm) -> Plan<Gemm> {
    let matmul = matmul(gemm);
    if !is_in_place(gemm) {
        return plan::<R>(gemm, move |inputs, sink, prepare| {
            small::multiply_packed::<R>(&matmul, inputs, sink, prepare)
        });
    }
    plan::<R>(gemm, move |inputs, sink, prepare| {
        prepare();
        small::multiply(&matmul, inputs.map(Source::typed), sink.typed(), [sink.alpha, sink.beta].map(R::from_f64));
        Ok(())
    })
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
            return multiply([Source::new(&args.a, types.input), Source::new(&args.b, types.input)], sink, &prepare);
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
