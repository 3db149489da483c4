//! Vendors' fast half-precision kernels need columns of whole, aligned 16-byte vectors.
//! This copies matrices into that shape.

use anyroc_core::composite::{Composite, Staging, Step};
use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::blas::{Gemm, GemmArgs, GemmShape, Matrix};
use anyroc_core::ops::copy::{ContiguousArgs, Fill, FillArgs};
use anyroc_core::solver::{Plan, Task};
use anyroc_core::tensor::{DataType, Scalar, VECTOR_BYTES};

use crate::runtime::Gpu;

/// Copies cost little beside a product whose sizes are all at least this.
const MIN_SIZE: usize = 192;

/// Columns that start on a cache line are copied and read faster still.
const PADDED_COLUMN_BYTES: usize = 128;

pub fn is_aligned(matrix: &Matrix, data_type: DataType) -> bool {
    let steps = [matrix.stored_sizes().0, matrix.leading, matrix.batch_stride.unsigned_abs()];
    steps.iter().all(|step| (step * data_type.size()).is_multiple_of(VECTOR_BYTES))
}

pub fn is_misaligned(task: &Task<Gemm>) -> bool {
    let operands = [(task.a, task.types.input), (task.b, task.types.input), (task.d, task.types.output)];
    !task.aligned || operands.iter().any(|(matrix, data_type)| !is_aligned(matrix, *data_type))
}

/// Whether the copies are expected to cost less than they save.
pub fn pays(task: &Task<Gemm>) -> bool {
    task.types.input.size() <= 2 && is_misaligned(task) && task.sizes().into_iter().all(|size| size >= MIN_SIZE)
}

/// Plans the task with aligned matrices by `inner`, and wraps the plan in the copies that this takes.
pub fn through_padding(
    gpu: &'static Gpu,
    task: &Task<Gemm>,
    inner: impl FnOnce(&Task<Gemm>) -> Result<Plan<Gemm>>,
) -> Result<Plan<Gemm>> {
    ensure!(task.types.input.size() <= 2 && is_misaligned(task), Unsupported, "the matrices need no padding");
    ensure!(task.sizes()[2] > 0 && !task.scalars_on_device, Unsupported, "k is 0, or the scalars are on the device");
    let runs_forward = [task.a, task.b, task.c, task.d].iter().all(|matrix| matrix.batch_stride >= 0);
    ensure!(runs_forward, Unsupported, "a batch stride is negative");
    let whole_rows = task.a.rows - task.a.rows % (VECTOR_BYTES / task.types.input.size());
    let a = Matrix { rows: whole_rows, ..task.a };
    if task.aligned && (MIN_SIZE..task.a.rows).contains(&whole_rows) && is_aligned(&a, task.types.input) {
        return in_two_parts(gpu, task, whole_rows, inner);
    }
    padded(gpu, task, inner)
}

/// Leaves the last few rows to a product of their own, which saves the copy of an otherwise aligned `A`.
fn in_two_parts(
    gpu: &'static Gpu,
    task: &Task<Gemm>,
    first_rows: usize,
    inner: impl FnOnce(&Task<Gemm>) -> Result<Plan<Gemm>>,
) -> Result<Plan<Gemm>> {
    let part = |rows| {
        let [a, c, d] = [task.a, task.c, task.d].map(|matrix| Matrix { rows, ..matrix });
        Task { problem: Gemm { shape: GemmShape { a, b: task.b, c, d }, ..task.problem }, aligned: true }
    };
    let mut composite = Composite::new(gpu);
    let first = Step::with_plan(part(first_rows), padded(gpu, &part(first_rows), inner)?);
    let rest = composite.step(part(task.a.rows - first_rows).problem, true)?;
    let (a_skip, d_skip) =
        (first_rows * task.a.row_stride() * task.types.input.size(), first_rows * task.types.output.size());
    Ok(composite.plan::<Gemm>(move |run, args| {
        run.step(&first, args)?;
        run.step(&rest, &GemmArgs { a: args.a.skip(a_skip), c: args.c.skip(d_skip), d: args.d.skip(d_skip), ..*args })
    }))
}

fn padded(
    gpu: &'static Gpu,
    task: &Task<Gemm>,
    inner: impl FnOnce(&Task<Gemm>) -> Result<Plan<Gemm>>,
) -> Result<Plan<Gemm>> {
    let (input, output) = (task.types.input, task.types.output);
    // Any size that is some matrix's contiguous dimension is rounded up to whole vectors.
    let grown = |size: usize, is_stored: bool| {
        if is_stored { size.next_multiple_of(VECTOR_BYTES / input.size()) } else { size }
    };
    let [m, n, k] = task.sizes();
    let [m, n, padded_k] =
        [grown(m, true), grown(n, task.b.transposed), grown(k, task.a.transposed || !task.b.transposed)];
    let padded = |matrix: Matrix, rows, columns, data_type: DataType| {
        let grown = Matrix { rows, columns, ..matrix };
        let (rows, columns) = grown.stored_sizes();
        let leading = rows.next_multiple_of(PADDED_COLUMN_BYTES / data_type.size());
        let batch_stride = if matrix.batch > 1 { (leading * columns) as isize } else { 0 };
        if task.aligned && grown == matrix && is_aligned(&matrix, data_type) {
            matrix
        } else {
            Matrix { leading, batch_stride, ..grown }
        }
    };
    let (a, b, d) =
        (padded(task.a, m, padded_k, input), padded(task.b, padded_k, n, input), padded(task.d, m, n, output));
    let inner_task = Task { problem: Gemm { shape: GemmShape { a, b, c: d, d }, ..task.problem }, aligned: true };
    let multiply = Step::with_plan(inner_task.clone(), inner(&inner_task)?);

    let data_of = |padded: Matrix, given: Matrix, data_type| {
        Matrix { rows: given.rows, columns: given.columns, ..padded }.as_tensor(data_type)
    };
    let (mut composite, mut staging) = (Composite::new(gpu), Staging::default());
    for (operand, (padded, given, data_type)) in
        [(a, task.a, input), (b, task.b, input), (d, task.d, output)].into_iter().enumerate()
    {
        if padded != given || !task.aligned {
            let (given, wanted) = (given.as_tensor(data_type)?, data_of(padded, given, data_type)?);
            let (from, to) = if operand < 2 { (given, wanted) } else { (wanted, given) };
            staging.0[operand] = composite.stage(&from, &to, padded.bytes(data_type), task.aligned)?;
        }
    }
    // Added rows and columns of D are dropped whatever they hold, but the added K must be zero.
    let mut margins = Vec::new();
    if padded_k > k {
        for (margin, step) in [
            (Matrix { columns: padded_k - k, ..a }, a.column_stride()),
            (Matrix { rows: padded_k - k, ..b }, b.row_stride()),
        ] {
            margins.push((composite.step(Fill::new(&margin.as_tensor(input)?)?, false)?, k * step * input.size()));
        }
    }
    let copy_c = composite.copy(&task.c.as_tensor(output)?, &data_of(d, task.d, output)?, task.aligned)?;
    Ok(composite.plan::<Gemm>(move |run, args| {
        staging.run(run, [args.a, args.b], args.d, |[a, b], d| {
            for ((fill, offset), staged) in margins.iter().zip(&staging.0) {
                run.step(fill, &FillArgs { bits: 0, y: run.buffer(staged.scratch).skip(*offset) })?;
            }
            if args.beta != Scalar::Host(0.0) && args.c.address() != d.address() {
                run.step(&copy_c, &ContiguousArgs { x: args.c, y: d })?;
            }
            run.step(&multiply, &GemmArgs { a, b, c: *d, d, ..*args })
        })
    }))
}
