//! Vendors' fast half-precision kernels need columns of whole, aligned 16-byte vectors.
//! This copies matrices into that shape.

use anyroc_core::composite::{Composite, Run, Scratch, Staging, Step};
use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::blas::{Gemm, GemmArgs, GemmShape, Matrix};
use anyroc_core::ops::copy::ContiguousArgs;
use anyroc_core::solver::{Plan, Task};
use anyroc_core::tensor::{DataType, Input, Scalar, VECTOR_BYTES};
use bytemuck::Zeroable;

use crate::jit::source::{Source, twin};
use crate::runtime::Gpu;
use crate::runtime::kernel::Kernel;
use crate::tile::{Divisor, bits_type};

const SOURCE: Source = Source::new("pad", "gemm/pad.hip");
const THREADS: usize = 256;
const UNROLL: usize = 2;

/// Copies cost little beside a product whose sizes are all at least this.
const MIN_SIZE: usize = 192;

/// Long columns that start on a cache line are copied and read faster still.
const PADDED_COLUMN_BYTES: usize = 128;

twin! {
    struct Padded {
        to: usize,
        from: usize,
        column_vectors: Divisor,
        padded_columns: Divisor,
        rows: usize,
        columns: usize,
        leading: usize,
        batch_stride: isize,
        vectors: usize,
    }

    struct Params {
        matrices: [Padded; 2],
        first_blocks: usize,
        blocks: usize,
    }
}

impl Padded {
    fn new(padded: Matrix, given: Matrix, data_type: DataType) -> Self {
        let (Matrix { leading, batch_stride, batch, .. }, (rows, columns)) = (given, given.stored_sizes());
        let lens = [padded.leading * data_type.size() / VECTOR_BYTES, padded.stored_sizes().1];
        let ([column_vectors, padded_columns], vectors) = (lens.map(Divisor::new), lens[0] * lens[1] * batch);
        Self { to: 0, from: 0, column_vectors, padded_columns, rows, columns, leading, batch_stride, vectors }
    }
}

/// The matrix itself if its columns start at vectors, and otherwise a layout for a copy whose columns do.
pub fn with_aligned_columns(matrix: Matrix, data_type: DataType, is_buffer_aligned: bool) -> Matrix {
    let (size, (rows, columns)) = (data_type.size(), matrix.stored_sizes());
    let steps = matrix.leading | matrix.batch_stride.unsigned_abs();
    if is_buffer_aligned && matrix.batch_stride >= 0 && (steps * size).is_multiple_of(VECTOR_BYTES) {
        return matrix;
    }
    let unit = if rows * size > 4 * PADDED_COLUMN_BYTES { PADDED_COLUMN_BYTES } else { VECTOR_BYTES };
    let leading = rows.next_multiple_of(unit / size);
    Matrix { leading, batch_stride: if matrix.batch > 1 { (leading * columns) as isize } else { 0 }, ..matrix }
}

/// Copies a GEMM's `A` and `B` into padded layouts, where those differ from theirs, in one launch.
pub struct PaddedInputs {
    params: Params,
    copies: [Option<Scratch>; 2],
    kernel: Option<Kernel<Params>>,
}

impl PaddedInputs {
    pub fn new(gpu: &'static Gpu, composite: &mut Composite, task: &Task<Gemm>, [a, b]: [Matrix; 2]) -> Result<Self> {
        ensure!(task.a.batch_stride.min(task.b.batch_stride) >= 0, Unsupported, "a batch stride is negative");
        let input = task.types.input;
        let inputs = [(a, task.a), (b, task.b)]
            .map(|(padded, given)| (padded != given || !task.aligned).then_some((padded, given)));
        let copies = inputs.map(|matrices| {
            matrices.map(|(padded, _)| {
                composite.scratch(padded.leading * padded.stored_sizes().1 * padded.batch * input.size())
            })
        });
        let matrices = inputs
            .map(|matrices| matrices.map_or(Padded::zeroed(), |(padded, given)| Padded::new(padded, given, input)));
        let [first_blocks, second_blocks] = matrices.map(|matrix| matrix.vectors.div_ceil(THREADS * UNROLL));
        let (blocks, kernel) = (first_blocks + second_blocks, SOURCE.with_threads(THREADS).constant("UNROLL", UNROLL));
        let kernel = (blocks > 0).then(|| gpu.kernel(kernel.alias("T", bits_type(input.size())))).transpose()?;
        Ok(Self { params: Params { matrices, first_blocks, blocks }, copies, kernel })
    }

    /// Gives the inputs to multiply.
    pub fn run(&self, run: &Run, args: &GemmArgs) -> Result<[Input; 2]> {
        let (mut params, mut inputs) = (self.params, [args.a, args.b]);
        for ((matrix, input), copy) in params.matrices.iter_mut().zip(&mut inputs).zip(self.copies) {
            matrix.from = input.address();
            *input = copy.map_or(*input, |copy| *run.buffer(copy));
            matrix.to = input.address();
        }
        if let Some((pad, &copy)) = self.kernel.zip(self.copies.iter().flatten().next()) {
            run.launch(run.buffer(copy), |stream| pad.launch(stream, params.blocks, &params))?;
        }
        Ok(inputs)
    }
}

pub fn is_aligned(matrix: &Matrix, data_type: DataType) -> bool {
    let steps = [matrix.stored_sizes().0, matrix.leading, matrix.batch_stride.unsigned_abs()];
    steps.iter().all(|step| (step * data_type.size()).is_multiple_of(VECTOR_BYTES))
}

pub fn is_misaligned(task: &Task<Gemm>) -> bool {
    let operands = [(task.a, task.types.input), (task.b, task.types.input), (task.d, task.types.output)];
    !task.aligned || operands.iter().any(|(matrix, data_type)| !is_aligned(matrix, *data_type))
}

/// Whether the larger of `A` and `B` is.
pub fn is_misaligned_input(task: &Task<Gemm>) -> bool {
    !task.aligned || !is_aligned(if task.a.rows >= task.b.columns { &task.a } else { &task.b }, task.types.input)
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
        with_aligned_columns(grown, data_type, task.aligned && grown == matrix)
    };
    let (a, b, d) =
        (padded(task.a, m, padded_k, input), padded(task.b, padded_k, n, input), padded(task.d, m, n, output));
    let inner_task = Task { problem: Gemm { shape: GemmShape { a, b, c: d, d }, ..task.problem }, aligned: true };
    let multiply = Step::with_plan(inner_task.clone(), inner(&inner_task)?);

    let mut composite = Composite::new(gpu);
    let inputs = PaddedInputs::new(gpu, &mut composite, task, [a, b])?;

    // Added rows and columns of D are dropped whatever they hold.
    let data_of_d = Matrix { rows: task.d.rows, columns: task.d.columns, ..d }.as_tensor(output)?;
    let mut staging = Staging::default();
    if d != task.d || !task.aligned {
        staging.0[2] = composite.stage(&data_of_d, &task.d.as_tensor(output)?, d.bytes(output), task.aligned)?;
    }
    let copy_c = composite.copy(&task.c.as_tensor(output)?, &data_of_d, task.aligned)?;
    Ok(composite.plan::<Gemm>(move |run, args| {
        staging.run(run, inputs.run(run, args)?, args.d, |[a, b], d| {
            if args.beta != Scalar::Host(0.0) && args.c.address() != d.address() {
                run.step(&copy_c, &ContiguousArgs { x: args.c, y: d })?;
            }
            run.step(&multiply, &GemmArgs { a, b, c: *d, d, ..*args })
        })
    }))
}
