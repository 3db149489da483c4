//! An implicit GEMM pads `dy` with zeros, and zero times a weight that is not finite is NaN. A dgrad has no such terms,
//! so a second kernel recomputes the elements of `dx` that got one.

use std::ops::Range;

use anyroc_core::composite::{Composite, Run, Staged};
use anyroc_core::error::Result;
use anyroc_core::ops::convolution::{Convolution, ConvolutionArgs, Direction, SPATIAL, Window};
use anyroc_core::solver::{Plan, Task};
use anyroc_core::tensor::Input;
use bytemuck::Zeroable;

use crate::jit::source::{Source, twin};
use crate::runtime::Gpu;
use crate::runtime::loading::is_deferring;
use crate::tile::Divisor;

const SOURCE: Source = Source::new("dgrad_fixup", "conv/dgrad_fixup.hip");
const THREADS: usize = 256;
const BLOCK_ITEMS: usize = 4;
const BLOCKS_PER_SM: usize = 2;

twin! {
    struct Dimension {
        len: Divisor,
        stride: Divisor,
        taps: Divisor,
        probes: Divisor,
        pixels: usize,
        dilation: usize,
        pad: usize,
        has_interior: usize,
        first_probe: usize,
        dx_stride: usize,
        dy_stride: usize,
        w_stride: usize,
    }
}

twin! {
    struct Params {
        dy: usize,
        w: usize,
        old: usize,
        dx: usize,
        alpha: f64,
        beta: f64,
        items: usize,
        probes: usize,
        channels: Divisor,
        group_inputs: Divisor,
        group_outputs: Divisor,
        dims: [Dimension; SPATIAL],
        dx_image_stride: usize,
        dy_image_stride: usize,
        dx_channel_stride: usize,
        dy_channel_stride: usize,
        w_input_stride: usize,
        w_output_stride: usize,
        elements: usize,
        slice_len: usize,
        taps: usize,
        all_read_a_tap: usize,
    }
}

/// The plan that calls `implicit_gemm`, and then the fix-up if the task needs one.
pub(super) fn after(
    gpu: &'static Gpu,
    task: &Task<Convolution>,
    implicit_gemm: impl Fn(&Run, &ConvolutionArgs) -> Result<()> + Send + Sync + 'static,
) -> Result<Plan<Convolution>> {
    after_steps(gpu, Composite::new(gpu), task, implicit_gemm)
}

/// The same for an `implicit_gemm` that has steps or scratch in `composite`.
pub(super) fn after_steps(
    gpu: &'static Gpu,
    mut composite: Composite,
    task: &Task<Convolution>,
    implicit_gemm: impl Fn(&Run, &ConvolutionArgs) -> Result<()> + Send + Sync + 'static,
) -> Result<Plan<Convolution>> {
    let data_type = task.x.data_type;
    let kernel = SOURCE.with_threads(THREADS).alias("T", data_type).alias("Acc", data_type.accumulator());
    let kernel = || gpu.kernel(kernel.constant("ITEMS", BLOCK_ITEMS));
    if !pads_dy(task) {
        // With a stride, another size of the layer may need it, and must not stall.
        if task.phases() > 1 && is_deferring() {
            kernel()?;
        }
        return Ok(composite.plan::<Convolution>(implicit_gemm));
    }
    let kernel = kernel()?;
    let params = params(task, gpu.sm_count() * BLOCKS_PER_SM * BLOCK_ITEMS);
    let old_dx =
        if task.scaled { composite.stage(&task.x, &task.x, task.x.bytes(), task.aligned)? } else { Staged::default() };
    Ok(composite.plan::<Convolution>(move |run, args| {
        if args.alpha == 0.0 {
            return implicit_gemm(run, args);
        }
        let old = if args.beta == 0.0 { *args.output } else { old_dx.read(run, *args.output)? };
        implicit_gemm(run, args)?;
        let params = params.bound(args, old);
        run.launch(args.output, |stream| kernel.launch(stream, params.items.div_ceil(BLOCK_ITEMS), &params))
    }))
}

impl Params {
    fn bound(self, args: &ConvolutionArgs, old: Input) -> Self {
        let [dy, w, old, dx] = [args.inputs[0], args.inputs[1], old, *args.output].map(Input::address);
        Self { dy, w, old, dx, alpha: args.alpha, beta: args.beta, ..self }
    }
}

/// The elements of `dx` along a dimension none of whose taps falls before or after `dy`.
fn interior(task: &Convolution, dim: usize) -> Range<usize> {
    let Window { pad, stride, dilation, .. } = task.windows[dim];
    let start = ((task.filter()[dim] - 1) * dilation + 1).saturating_sub(pad + stride);
    start..(task.output_image()[dim] * stride).saturating_sub(pad).min(task.image()[dim])
}

pub(super) fn pads_dy(task: &Convolution) -> bool {
    task.direction == Direction::BackwardData && (0..SPATIAL).any(|dim| interior(task, dim) != (0..task.image()[dim]))
}

/// Whether the windows leave no element of `dx` out along a dimension. It may say no where they do not.
fn covers(task: &Convolution, dim: usize) -> bool {
    let (Window { pad, stride, dilation, .. }, taps) = (task.windows[dim], task.filter()[dim]);
    dilation == 1 && taps >= stride && task.image()[dim] + pad <= (task.output_image()[dim] - 1) * stride + taps
}

/// Whether each tap meets a pixel of `dy` at some element of `dx`, along a dimension.
fn all_taps_meet(task: &Convolution, dim: usize) -> bool {
    let Window { pad, stride, dilation, .. } = task.windows[dim];
    (0..task.filter()[dim]).all(|tap| {
        let pixel = pad.saturating_sub(tap * dilation).div_ceil(stride);
        pixel < task.output_image()[dim] && pixel * stride + tap * dilation - pad < task.image()[dim]
    })
}

fn params(task: &Convolution, wanted_items: usize) -> Params {
    const INNERMOST_FIRST: [usize; SPATIAL] = [2, 1, 0];
    let Convolution { x: dx, w, y: dy, .. } = task;
    let phases = |dim: usize| task.windows[dim].stride.min(task.image()[dim]);
    let has_interior = |dim: usize| interior(task, dim).len() >= phases(dim);
    let probes = |dim: usize| if has_interior(dim) { phases(dim) } else { task.filter()[dim] };
    let dimension = |dim: usize| {
        let Window { pad, stride, dilation, .. } = task.windows[dim];
        let [len, stride, taps, probes] =
            [task.image()[dim], stride, task.filter()[dim], probes(dim)].map(Divisor::new);
        let [dx_stride, dy_stride, w_stride] = [dx, dy, w].map(|tensor| tensor.strides()[2 + dim]);
        let (pixels, has_interior, first_probe) =
            (task.output_image()[dim], has_interior(dim).into(), interior(task, dim).start);
        Dimension {
            len,
            stride,
            taps,
            probes,
            pixels,
            dilation,
            pad,
            has_interior,
            first_probe,
            dx_stride,
            dy_stride,
            w_stride,
        }
    };
    let has_probes = (0..SPATIAL).all(|dim| has_interior(dim) || all_taps_meet(task, dim));

    let channels = dx.lens()[1];
    let elements = dx.elements() / channels;
    let slices = (wanted_items / channels).min(elements / THREADS).max(1);
    Params {
        items: channels * slices,
        probes: if has_probes { (0..SPATIAL).map(probes).product() } else { 0 },
        channels: Divisor::new(channels),
        group_inputs: Divisor::new(task.group_inputs()),
        group_outputs: Divisor::new(task.group_outputs()),
        dims: INNERMOST_FIRST.map(dimension),
        dx_image_stride: dx.strides()[0],
        dy_image_stride: dy.strides()[0],
        dx_channel_stride: dx.strides()[1],
        dy_channel_stride: dy.strides()[1],
        w_input_stride: w.strides()[1],
        w_output_stride: w.strides()[0],
        elements,
        slice_len: elements.div_ceil(slices),
        taps: task.filter().iter().product(),
        all_read_a_tap: (0..SPATIAL).all(|dim| covers(task, dim)).into(),
        ..Params::zeroed()
    }
}
