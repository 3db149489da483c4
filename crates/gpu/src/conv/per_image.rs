//! The wgrad of a 1×1 filter over planar images, as a GEMM for each image and the sum of their results. Both operands
//! have K along their planes, so nothing is copied.

use anyroc_core::composite::Composite;
use anyroc_core::error::Result;
use anyroc_core::ops::blas::{Fp16Alt, Gemm, GemmArgs, GemmShape, GemmTypes, Stored};
use anyroc_core::ops::convolution::{Convolution, Direction, SPATIAL};
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::{DataType, Scalar};
use anyroc_core::{ensure, error};

use super::choice::modelled;
use super::reduce::{MAX_SPLITS, Partials, Reduction};
use crate::runtime::Gpu;

pub const PER_IMAGE: Solver<Gpu, Convolution> =
    modelled!(PerImage, |gpu, task, _| plan(gpu, task), ranks: 1, suited_to: |_, _| false, timed_if: |_, _| false);

/// One image's.
pub(super) fn partials(gpu: &Gpu, task: &Convolution) -> Result<Partials> {
    let is_product =
        task.filter() == [1; SPATIAL] && task.windows.iter().all(|window| window.stride == 1 && window.pad == 0);
    let is_wgrad = task.direction == Direction::BackwardWeights && task.groups == 1;
    ensure!(is_wgrad && is_product, Unsupported, "it is not the wgrad of a plain 1×1 layer");
    let is_plain = !task.scaled && task.x.data_type.accumulator() == DataType::F32;
    ensure!(is_plain, Unsupported, "only unscaled sums in f32 are supported");
    let has_planes = task.x.is_packed() && task.y.is_packed() && task.image() != [1; SPATIAL];
    ensure!(has_planes, Unsupported, "the images are not packed planes");
    let (lens, strides) = (task.w.lens(), task.w.strides());
    let partials = Partials { lens: [lens[0], 1, lens[1]], strides: [strides[0], 0, strides[1]], is_dense: false };
    let elements = task.batch().saturating_mul(partials.elements());
    let has_room =
        task.batch() <= MAX_SPLITS && elements.max(task.w.span()) < (gpu.kept_scratch_bytes() / 4).min(1 << 30);
    ensure!(has_room, Unsupported, "the images' results would take too much memory");
    Ok(partials)
}

fn plan(gpu: &'static Gpu, task: &Task<Convolution>) -> Result<Plan<Convolution>> {
    let (partials, data_type, images) = (partials(gpu, task)?, task.x.data_type, task.batch());
    let [inputs, outputs, plane] =
        [task.group_inputs(), task.group_outputs(), task.image().iter().product()].map(|len| len as i64);
    let a = Stored { transposed: true, leading: plane, batch_stride: inputs * plane };
    let b = Stored { transposed: false, leading: plane, batch_stride: outputs * plane };
    let d = Stored { transposed: false, leading: partials.pitch() as i64, batch_stride: partials.elements() as i64 };
    let shape = GemmShape::new([inputs, outputs, plane], images as i64, [a, b, d, d])?;
    let shape = shape.ok_or_else(|| error!(Internal, "a convolution is empty"))?;
    let types = GemmTypes::new(data_type, DataType::F32, DataType::F32)?;
    let fp16_alt = if task.fp16_alt { Fp16Alt::Truncated } else { Fp16Alt::Off };
    let problem = Gemm { shape, types, scalars_on_device: false, allows_tf32: false, fp16_alt };
    let mut composite = Composite::new(gpu);
    let (gemm, reduction) = (composite.step(problem, task.aligned)?, Reduction::new(gpu, data_type, partials, images)?);
    let results = composite.scratch(images * partials.elements() * size_of::<f32>());
    Ok(composite.plan::<Convolution>(move |run, args| {
        let ([b, a], d) = (args.inputs, run.buffer(results));
        run.step(&gemm, &GemmArgs { alpha: Scalar::Host(1.0), a, b, beta: Scalar::Host(0.0), c: *d, d })?;
        run.launch(args.output, |stream| reduction.launch(stream, *d, args.output))
    }))
}
