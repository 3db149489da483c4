//! Vendors' fast half-precision kernels need columns of whole, aligned 16-byte vectors. This copies matrices into that shape.

use anyroc_core::composite::blas::beyond_retry;
use anyroc_core::device::Device;
use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::blas::{Gemm, GemmArgs, GemmShape, Matrix};
use anyroc_core::ops::copy::{ContiguousArgs, Fill, FillArgs};
use anyroc_core::solver::{Plan, Task};
use anyroc_core::tensor::{DataType, Layout, Scalar, Tensor, VECTOR_BYTES};

use crate::runtime::Gpu;
use crate::staging::{Staging, copier};

/// Copies cost little beside a product whose sizes are all at least this.
const LEAST_SIZE: usize = 192;

/// Columns that start on a cache line are copied and read faster still.
const PADDED_COLUMN_BYTES: usize = 128;

fn is_aligned(matrix: &Matrix, data_type: DataType) -> bool {
    let steps = [stored_sizes(matrix).0, matrix.leading, matrix.batch_stride.unsigned_abs()];
    steps.iter().all(|step| (step * data_type.size()).is_multiple_of(VECTOR_BYTES))
}

pub fn is_misaligned(task: &Task<Gemm>) -> bool {
    let operands = [(task.a, task.types.input), (task.b, task.types.input), (task.d, task.types.output)];
    !task.aligned || operands.iter().any(|(matrix, data_type)| !is_aligned(matrix, *data_type))
}

pub fn pays(task: &Task<Gemm>) -> bool {
    task.types.input.size() <= 2 && is_misaligned(task) && task.sizes().into_iter().all(|size| size >= LEAST_SIZE)
}

/// Plans the task with aligned matrices by `inner`, and wraps the plan in the copies that this takes.
pub fn through_padding(
    gpu: &'static Gpu,
    task: &Task<Gemm>,
    inner: impl FnOnce(&Task<Gemm>) -> Result<Plan<Gemm>>,
) -> Result<Plan<Gemm>> {
    ensure!(task.types.input.size() <= 2 && is_misaligned(task), Unsupported, "the matrices need no padding");
    ensure!(task.sizes()[2] > 0 && !task.scalars_on_device, Unsupported, "k is 0, or the scalars are on the device");
    ensure!(
        [task.a, task.b, task.c, task.d].iter().all(|matrix| matrix.batch_stride >= 0),
        Unsupported,
        "a batch stride is negative"
    );
    let whole_rows = task.a.rows - task.a.rows % (VECTOR_BYTES / task.types.input.size());
    let a = Matrix { rows: whole_rows, ..task.a };
    if task.aligned && (LEAST_SIZE..task.a.rows).contains(&whole_rows) && is_aligned(&a, task.types.input) {
        return in_two_parts(gpu, task, whole_rows, inner);
    }
    padded(gpu, task, inner)
}

/// Leaves the last few rows to a product of their own, which saves the copy of an `A` that is aligned but for them.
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
    let (first, rest) =
        (padded(gpu, &part(first_rows), inner)?, gpu.catalog().of().choose(&part(task.a.rows - first_rows))?);
    let (a_skip, d_skip) =
        (first_rows * task.a.row_stride() * task.types.input.size(), first_rows * task.types.output.size());
    Ok(Box::new(move |stream, args| {
        first(stream, args)?;
        let c = if args.beta == Scalar::Host(0.0) { args.c } else { args.c.skip(d_skip) };
        (rest.plan)(stream, &GemmArgs { a: args.a.skip(a_skip), c, d: args.d.skip(d_skip), ..*args })
            .map_err(beyond_retry)
    }))
}

fn padded(
    gpu: &'static Gpu,
    task: &Task<Gemm>,
    inner: impl FnOnce(&Task<Gemm>) -> Result<Plan<Gemm>>,
) -> Result<Plan<Gemm>> {
    let (input, output) = (task.types.input, task.types.output);
    // A size that some matrix stores along its columns grows to whole vectors.
    let grown = |size: usize, is_stored: bool| {
        if is_stored { size.next_multiple_of(VECTOR_BYTES / input.size()) } else { size }
    };
    let [m, n, k] = task.sizes();
    let [m, n, deeper] =
        [grown(m, true), grown(n, task.b.transposed), grown(k, task.a.transposed || !task.b.transposed)];
    let padded = |matrix: Matrix, rows, columns, data_type: DataType| {
        let grown = Matrix { rows, columns, ..matrix };
        let (rows, columns) = stored_sizes(&grown);
        let leading = rows.next_multiple_of(PADDED_COLUMN_BYTES / data_type.size());
        let batch_stride = if matrix.batch > 1 { (leading * columns) as isize } else { 0 };
        if task.aligned && grown == matrix && is_aligned(&matrix, data_type) {
            matrix
        } else {
            Matrix { leading, batch_stride, ..grown }
        }
    };
    let (a, b, d) = (padded(task.a, m, deeper, input), padded(task.b, deeper, n, input), padded(task.d, m, n, output));
    let plan = inner(&Task { problem: Gemm { shape: GemmShape { a, b, c: d, d }, ..task.problem }, aligned: true })?;

    let filled = |padded: Matrix, own: Matrix, data_type| {
        tensor(&Matrix { rows: own.rows, columns: own.columns, ..padded }, data_type)
    };
    let mut staging = Staging::none(gpu);
    for (operand, (padded, own, data_type)) in
        [(a, task.a, input), (b, task.b, input), (d, task.d, output)].into_iter().enumerate()
    {
        if padded != own || !task.aligned {
            staging.move_into(
                operand,
                &tensor(&own, data_type)?,
                &filled(padded, own, data_type)?,
                padded.bytes(data_type),
                task.aligned,
            )?;
        }
    }
    // Added rows and columns of D are dropped whatever they hold, but the added depth must be zero.
    let mut margins = Vec::new();
    if deeper > k {
        for (margin, step) in [
            (Matrix { columns: deeper - k, ..a }, a.column_stride()),
            (Matrix { rows: deeper - k, ..b }, b.row_stride()),
        ] {
            let fill = Task { problem: Fill::new(&tensor(&margin, input)?)?, aligned: false };
            margins.push((gpu.catalog().of().choose(&fill)?, k * step * input.size()));
        }
    }
    let bring_addend = copier(gpu, &tensor(&task.c, output)?, &filled(d, task.d, output)?, task.aligned)?;
    Ok(Box::new(move |stream, args| {
        staging.run_with_scratch(stream, [args.a, args.b], args.d, |[a, b], d, staged| {
            for ((fill, offset), matrix) in margins.iter().zip(staged) {
                (fill.plan)(stream, &FillArgs { bits: 0, y: matrix.skip(*offset) })?;
            }
            if args.beta != Scalar::Host(0.0) && args.c.address() != d.address() {
                (bring_addend.plan)(stream, &ContiguousArgs { x: args.c, y: d })?;
            }
            plan(stream, &GemmArgs { a, b, c: *d, d, ..*args })
        })
    }))
}

fn stored_sizes(matrix: &Matrix) -> (usize, usize) {
    if matrix.transposed { (matrix.columns, matrix.rows) } else { (matrix.rows, matrix.columns) }
}

/// The batch stride must not be negative.
pub fn tensor(matrix: &Matrix, data_type: DataType) -> Result<Tensor> {
    let (rows, columns) = stored_sizes(matrix);
    Ok(Tensor::new(
        data_type,
        Layout::new(&[matrix.batch, columns, rows], &[matrix.batch_stride as usize, matrix.leading, 1])?,
    ))
}
