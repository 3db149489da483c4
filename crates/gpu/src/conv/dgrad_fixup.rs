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
        pixels: usize,
        dilation: usize,
        pad: usize,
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
        first_probe: usize,
        dx: usize,
        alpha: f64,
        beta: f64,
        items: usize,
        probes: usize,
        channels: Divisor,
        group_inputs: Divisor,
        group_outputs: Divisor,
        probe_lens: [Divisor; SPATIAL],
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
    let mut composite = Composite::new(gpu);
    if !pads_dy(task) {
        return Ok(composite.plan::<Convolution>(implicit_gemm));
    }
    let data_type = task.x.data_type;
    let kernel = SOURCE.with_threads(THREADS).alias("T", data_type).alias("Acc", data_type.accumulator());
    let kernel = gpu.kernel(kernel.constant("ITEMS", BLOCK_ITEMS))?;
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
        Self { dy, w, old, first_probe: dx + self.first_probe, dx, alpha: args.alpha, beta: args.beta, ..self }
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

/// `first_probe` is an offset in bytes.
fn params(task: &Convolution, wanted_items: usize) -> Params {
    const INNERMOST_FIRST: [usize; SPATIAL] = [2, 1, 0];
    let Convolution { x: dx, w, y: dy, .. } = task;
    let dimension = |dim: usize| {
        let Window { pad, stride, dilation, .. } = task.windows[dim];
        let [len, stride, taps] = [task.image()[dim], stride, task.filter()[dim]].map(Divisor::new);
        let [dx_stride, dy_stride, w_stride] = [dx, dy, w].map(|tensor| tensor.strides()[2 + dim]);
        Dimension { len, stride, taps, pixels: task.output_image()[dim], dilation, pad, dx_stride, dy_stride, w_stride }
    };
    let phases = |dim: usize| task.windows[dim].stride.min(task.image()[dim]);
    let has_probes = (0..SPATIAL).all(|dim| interior(task, dim).len() >= phases(dim));
    let probe_offsets =
        (0..SPATIAL).filter(|_| has_probes).map(|dim| interior(task, dim).start * dx.strides()[2 + dim]);

    let channels = dx.lens()[1];
    let elements = dx.elements() / channels;
    let slices = (wanted_items / channels).min(elements / THREADS).max(1);
    Params {
        first_probe: probe_offsets.sum::<usize>() * dx.data_type.size(),
        items: channels * slices,
        probes: if has_probes { task.phases() } else { 0 },
        channels: Divisor::new(channels),
        group_inputs: Divisor::new(task.group_inputs()),
        group_outputs: Divisor::new(task.group_outputs()),
        probe_lens: INNERMOST_FIRST.map(phases).map(Divisor::new),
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
