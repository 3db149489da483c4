//! The CTC loss, as four kernels: the samples' labels, the emissions, the two lattices, and the gradient.

use anyroc_core::composite::Composite;
use anyroc_core::error::Result;
use anyroc_core::ops::ctc::{Ctc, CtcArgs, Integers};
use anyroc_core::solver::{Plan, Solver, Stream, Task};
use anyroc_core::tensor::Output;
use bytemuck::Zeroable;

use crate::jit::source::{Source, twin};
use crate::runtime::Gpu;
use crate::runtime::kernel::Kernel;

pub const CTC: Solver<Gpu, Ctc> = Solver::exact("gpu-ctc", plan);

const PREPARE: Source = Source::new("ctc_prepare", "ctc/prepare.hip");
const EMISSIONS: Source = Source::new("ctc_emissions", "ctc/emissions.hip");
const LATTICE: Source = Source::new("ctc_lattice", "ctc/lattice.hip");
const GRADIENT: Source = Source::new("ctc_gradient", "ctc/gradient.hip");
const UPLOAD: Source = Source::new("ctc_upload", "ctc/upload.hip");

const THREADS: usize = 256;
const LATTICE_THREADS: [usize; 2] = [64, 512];

/// The longest row that 32 threads take. A longer one gets a block.
const MAX_SHORT_ROW: usize = 1024;

/// The integers that fit the 4 KB of a launch's parameters.
const UPLOAD_CAPACITY: usize = 960;

twin! {
    struct Params {
        x: usize,
        gradients: usize,
        losses: usize,
        labels: usize,
        label_lens: usize,
        step_lens: usize,
        samples: usize,
        totals: usize,
        sorted: usize,
        emissions: usize,
        lattices: usize,
        steps: usize,
        batch: usize,
        classes: usize,
        blank: usize,
        label_count: usize,
        applies_softmax: usize,
        pitch: usize,
        x_strides: [usize; 3],
        gradient_strides: [usize; 3],
    }

    struct UploadParams {
        to: usize,
        count: usize,
        values: [i32; UPLOAD_CAPACITY],
    }
}

fn plan(gpu: &'static Gpu, task: &Task<Ctc>) -> Result<Plan<Ctc>> {
    let ([steps, batch, classes], pitch, data_type) = (task.lens(), task.max_labels + 1, task.x.data_type);
    let kernel = |source: Source, threads: usize, team: usize| {
        let spec = source.with_threads(threads).alias("T", data_type).alias("Compute", data_type.accumulator());
        gpu.kernel::<Params>(spec.constant("TEAM", team))
    };
    let by_rows = |source, team: usize| {
        kernel(source, THREADS, team).map(|kernel| (kernel, (steps * batch).div_ceil(THREADS / team)))
    };
    // One thread is the halo.
    let lattice_threads = (pitch + 1).next_power_of_two().clamp(LATTICE_THREADS[0], LATTICE_THREADS[1]);
    let launches = [
        (kernel(PREPARE, THREADS, THREADS)?, batch),
        by_rows(EMISSIONS, if classes <= MAX_SHORT_ROW { 32 } else { THREADS })?,
        (kernel(LATTICE, lattice_threads, lattice_threads)?, 2 * batch),
        by_rows(GRADIENT, gpu.properties.wave_size as usize)?,
    ];
    let upload_kernel = gpu.kernel(UPLOAD.with_threads(THREADS).constant("CAPACITY", UPLOAD_CAPACITY))?;

    // The sizes are those of the types in `ctc.h`.
    let (mut composite, pairs) = (Composite::new(gpu), batch.saturating_mul(pitch));
    let scratch =
        [(batch, 16), (batch, 8), (pairs, 8), (pairs.saturating_mul(steps), 8), (pairs.saturating_mul(steps), 32)]
            .map(|(count, size)| composite.scratch(count.saturating_mul(size)));
    let integers = composite.scratch(pairs.saturating_add(batch).saturating_mul(size_of::<i32>()));
    let [x_strides, gradient_strides] =
        [&task.x, &task.gradients].map(|tensor| [0, 1, 2].map(|dim| tensor.strides()[dim]));
    let (blank, applies_softmax) = (task.blank, task.applies_softmax.into());
    let fixed = Params {
        steps,
        batch,
        classes,
        blank,
        applies_softmax,
        pitch,
        x_strides,
        gradient_strides,
        ..Params::zeroed()
    };

    Ok(composite.plan::<Ctc>(move |run, args: &CtcArgs| {
        let max_count = if let Integers::Host(_) = args.labels { pairs - batch } else { usize::MAX };
        let (integers, label_count) = (run.buffer(integers), args.labels.count().min(max_count));
        let mut from_host = Vec::new();
        let arrays = [(&args.labels, label_count), (&args.label_lens, batch), (&args.step_lens, batch)];
        let [labels, label_lens, step_lens] = arrays.map(|(array, count)| match array {
            Integers::Device(buffer) => buffer.address(),
            Integers::Host(values) => {
                from_host.extend_from_slice(&values[..count]);
                integers.address() + (from_host.len() - count) * size_of::<i32>()
            }
        });
        run.launch(integers, |stream| upload(&upload_kernel, stream, &from_host, integers))?;
        let [samples, totals, sorted, emissions, lattices] = scratch.map(|part| run.buffer(part).address());
        let (x, gradients, losses) = (args.x.address(), args.gradients.address(), args.losses.address());
        let caller = Params { x, gradients, losses, labels, label_lens, step_lens, label_count, ..fixed };
        let params = Params { samples, totals, sorted, emissions, lattices, ..caller };
        launches.iter().try_for_each(|(kernel, blocks)| {
            run.launch(args.gradients, |stream| kernel.launch(stream, *blocks, &params))
        })
    }))
}

fn upload(kernel: &Kernel<UploadParams>, stream: Stream, values: &[i32], to: Output) -> Result<()> {
    values.chunks(UPLOAD_CAPACITY).enumerate().try_for_each(|(index, chunk)| {
        let to = to.skip(index * UPLOAD_CAPACITY * size_of::<i32>()).first(size_of_val(chunk)).address();
        let mut params = UploadParams { to, count: chunk.len(), ..UploadParams::zeroed() };
        params.values[..chunk.len()].copy_from_slice(chunk);
        kernel.launch(stream, 1, &params)
    })
}
