//! Convolution whose windows do not overlap, such as a 1×1 filter or a patch embedding, as one GEMM. im2col is
//! then only a permutation of `x`.

use anyroc_core::composite::{Composite, Staging};
use anyroc_core::error::Result;
use anyroc_core::ops::blas::{Fp16Alt, Gemm, GemmArgs, GemmShape, GemmTypes, Stored};
use anyroc_core::ops::convolution::{Convolution, Direction, SPATIAL, spatial};
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::{Layout, Scalar, Tensor};
use anyroc_core::{ensure, error};

use super::choice::modelled;
use super::repack::channels_last;
use crate::runtime::Gpu;

pub const PATCHES: Solver<Gpu, Convolution> = modelled!(
    Patches,
    |gpu, task, _| plan(gpu, task),
    ranks: 1,
    suited_to: |_, task| is_half_embedding(task),
    timed_if: |_, _| true,
);

fn is_half_embedding(task: &Convolution) -> bool {
    task.x.data_type.size() == 2 && task.filter() != [1; SPATIAL] && check(task).is_ok()
}

pub(super) fn check(task: &Convolution) -> Result<()> {
    ensure!(task.groups == 1 && task.x.data_type.is_float(), Unsupported, "groups and integers are not supported");
    ensure!(!task.scaled, Unsupported, "alpha and beta are not 1 and 0");
    for (dim, window) in task.windows.iter().enumerate() {
        let (len, taps, outputs) = (task.image()[dim], task.filter()[dim], task.output_image()[dim]);
        let span = (taps - 1) * window.dilation + 1;
        ensure!(window.pad == 0 && span <= len, Unsupported, "windows reach outside the image");
        ensure!(span <= window.stride || outputs == 1, Unsupported, "windows overlap");
        let writes_all = task.direction != Direction::BackwardData || taps * outputs == len;
        ensure!(writes_all, Unsupported, "the windows do not cover dx");
    }
    Ok(())
}

fn plan(gpu: &'static Gpu, task: &Task<Convolution>) -> Result<Plan<Convolution>> {
    check(task)?;
    let data_type = task.x.data_type;
    let packed = |lens: &[usize], order: &[usize]| {
        Layout::packed_in_order(lens, order.iter().copied()).map(|layout| Tensor::new(data_type, layout))
    };

    // A window's elements go in the order that w has, which saves a copy of it.
    let windows = windows(task)?;
    let (x, w) = match task.w.is_channels_last() {
        true => (packed(windows.lens(), &[0, 1, 2, 3, 5, 6, 7, 4])?, task.w),
        false => (packed(windows.lens(), &[0, 1, 2, 3, 4, 5, 6, 7])?, packed(task.w.lens(), &[0, 1, 2, 3, 4])?),
    };
    let y = channels_last(&task.y)?;

    // In column-major terms x is window × pixels, w is window × outputs and y is outputs × pixels.
    let outputs = task.group_outputs() as i64;
    let (window, pixels) = (w.elements() as i64 / outputs, y.elements() as i64 / outputs);
    let stored = |transposed, leading| Stored { transposed, leading, batch_stride: 0 };
    let (given, wanted, sizes) = match task.direction {
        Direction::Forward => ([&windows, &task.w, &task.y], [&x, &w, &y], [outputs, pixels, window]),
        Direction::BackwardData => ([&task.y, &task.w, &windows], [&y, &w, &x], [window, pixels, outputs]),
        Direction::BackwardWeights => ([&task.y, &windows, &task.w], [&y, &x, &w], [window, outputs, pixels]),
    };
    let is_forward = task.direction == Direction::Forward;
    let a = stored(is_forward, window);
    let b = stored(task.direction == Direction::BackwardWeights, if is_forward { window } else { outputs });
    let d = stored(false, sizes[0]);
    let shape = GemmShape::new(sizes, 1, [a, b, d, d])?.ok_or_else(|| error!(Internal, "a convolution is empty"))?;
    let types = GemmTypes::new(data_type, data_type, data_type.accumulator())?;
    let fp16_alt = if task.fp16_alt { Fp16Alt::Truncated } else { Fp16Alt::Off };
    let problem = Gemm { shape, types, scalars_on_device: false, allows_tf32: false, fp16_alt };
    let mut composite = Composite::new(gpu);
    let gemm = composite.step(problem, true)?;
    let staging = Staging::new(&mut composite, given, wanted, task.aligned)?;
    Ok(composite.plan::<Convolution>(move |run, args| {
        staging.run(run, args.inputs, args.output, |[b, a], d| {
            run.step(&gemm, &GemmArgs { alpha: Scalar::Host(1.0), a, b, beta: Scalar::Host(0.0), c: *d, d })
        })
    }))
}

/// `x` as `[n, output positions, c, taps]`.
fn windows(task: &Convolution) -> Result<Tensor> {
    let (strides, steps) = (task.x.strides(), spatial(task.x.strides()));
    let scaled = |lens: [usize; SPATIAL], factors: [usize; SPATIAL]| {
        [0, 1, 2].map(|dim| if lens[dim] > 1 { steps[dim] * factors[dim] } else { 0 })
    };
    let lens = [&[task.batch()][..], &task.output_image(), &[task.group_inputs()], &task.filter()].concat();
    let positions = scaled(task.output_image(), task.windows.map(|window| window.stride));
    let taps = scaled(task.filter(), task.windows.map(|window| window.dilation));
    Ok(Tensor::new(task.x.data_type, Layout::new(&lens, &[&strides[..1], &positions, &strides[1..2], &taps].concat())?))
}
