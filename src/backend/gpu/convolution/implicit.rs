//! Convolution as contractions that read the image in place, with no im2col buffer.

use std::array::from_fn;
use std::borrow::Borrow;
use std::iter::once;
use std::mem::replace;
use std::time::{Duration, Instant};

use super::repack::through_layout;
use crate::backend::blas::beyond_retry;
use crate::backend::gpu::Gpu;
use crate::backend::gpu::contraction::stencil::Role;
use crate::backend::gpu::contraction::{
    self, A, B, C, Contraction, D, Job, Loop, Operands, Space, Types, halo, hopper, slabs, stencil, tiled, waves,
};
use crate::ensure;
use crate::error::Result;
use crate::ops::Operation;
use crate::ops::convolution::{Convolution, Direction, Window};
use crate::solver::{Plan, Solver, Stream, Task};
use crate::tensor::{DataType, Layout, Tensor};

pub const STENCIL: Solver<Gpu, Convolution> = Solver::exact("gpu-conv-stencil", |gpu, task| plan_stencil(gpu, task, 0))
    .with_variants(|gpu, task| best_few(|rank| plan_stencil(gpu, task, rank)))
    .suited_to(|_, task| task.groups > 1 && !has_wide_half_groups(task));

pub const HALO: Solver<Gpu, Convolution> = Solver::exact("gpu-conv-halo", plan_halo)
    .suited_to(|_, task| suits_halo(task))
    .contending_if(|_, task| suits_halo(task))
    .available_if(hopper::availability);

pub const SLABS: Solver<Gpu, Convolution> = Solver::exact("gpu-conv-slabs", |gpu, task: &Task<Convolution>| {
    ensure!(task.direction == Direction::BackwardWeights, Unsupported, "it does not find weights");
    plan(task, |part| slabs::job(gpu, part))
})
.suited_to(|_, task| suits_slabs(task))
.contending_if(|_, task| task.groups == 1 || task.group_inputs() > 1)
.available_if(waves::availability);

pub const WAVES: Solver<Gpu, Convolution> = Solver::exact("gpu-conv-waves", |gpu, task| {
    check_groups(task).and_then(|()| plan(task, |part| waves::job(gpu, part)))
})
.suited_to(|_, _| false)
.contending_if(|gpu, _| hopper::availability(gpu).is_err())
.available_if(waves::availability);

pub const MATRIX_UNITS: Solver<Gpu, Convolution> =
    Solver::exact("gpu-conv-matrix-units", |gpu, task| plan_matrix_units(gpu, task, 0))
        .with_variants(|gpu, task| best_few(|rank| plan_matrix_units(gpu, task, rank)))
        .suited_to(|_, task| {
            task.x.data_type == DataType::F32 || !task.group_inputs().is_multiple_of(8) || saves_repacking(task)
        })
        .contending_if(|_, task| !gains_from_repacking(task))
        .available_if(hopper::availability);

pub const MATRIX_UNITS_REPACKED: Solver<Gpu, Convolution> =
    Solver::exact("gpu-conv-matrix-units-repacked", |gpu, task: &Task<Convolution>| {
        ensure!(gains_from_repacking(task), Unsupported, "repacking would not pay");
        let plans = through_layout(Layout::channels_last, gpu, task, |task| Ok(vec![plan_matrix_units(gpu, task, 0)?]));
        plans.map(|mut plans| plans.swap_remove(0))
    })
    .available_if(hopper::availability);

pub const TILED: Solver<Gpu, Convolution> = Solver::exact("gpu-conv-tiled", plan_tiled)
    .suited_to(|_, _| false)
    .contending_if(|gpu, task| !waves::takes(gpu, task.x.data_type) || task.phases() > MOST_PHASES);

/// How many phases of a data gradient a plan may hold. Each is a launch of its own.
const MOST_PHASES: usize = 1 << 16;

/// How many of a cost model's favourites a search times. Each may cost a compile.
const SEARCHED_RANKS: usize = 2;

/// Once planning has taken this long, a search does without further ranks.
const PATIENCE: Duration = Duration::from_millis(1100);

fn best_few(plan: impl Fn(usize) -> Result<Plan<Convolution>>) -> Result<Vec<Plan<Convolution>>> {
    let started = Instant::now();
    let ranks = (1..SEARCHED_RANKS).take_while(|_| started.elapsed() < PATIENCE);
    Ok([plan(0)?].into_iter().chain(ranks.map_while(|rank| plan(rank).ok())).collect())
}

/// The phases of a strided data gradient write every other pixel, which is slow unless channels are innermost.
fn gains_from_repacking(task: &Convolution) -> bool {
    let is_strided_gradient = task.direction == Direction::BackwardData && task.windows[2].stride > 1;
    is_strided_gradient && task.x.data_type == DataType::F32 && !channels_last(&task.x) && !task.scaled
}

/// A small filter over planar halves is read in patches, where the vendor's kernels would need a copy on each side.
fn saves_repacking(task: &Convolution) -> bool {
    let is_plain =
        task.windows.iter().all(|window| window.stride == 1 && window.dilation == 1) && task.filter() == [1, 3, 3];
    let [_, height, width] = task.image();
    let fits_patches = task.group_inputs().is_multiple_of(64)
        && task.group_outputs().is_multiple_of(64)
        && (height * width).is_multiple_of(2);
    task.direction != Direction::BackwardWeights && is_plain && fits_patches && width <= 128 && !channels_last(&task.x)
}

/// The vendor's matrix kernels are best at these, if they need no copies and keep their sums in f32.
fn has_wide_half_groups(task: &Convolution) -> bool {
    let is_wide = task.groups > 1 && task.group_inputs().is_multiple_of(8) && task.group_outputs().is_multiple_of(8);
    is_wide && task.x.data_type.size() == 2 && channels_last(&task.x) && task.direction != Direction::BackwardWeights
}

/// The stencil is better at the smallest groups, and the vendor's kernels at whole layers that fill their tiles.
fn suits_slabs(task: &Convolution) -> bool {
    match (task.groups, channels_last(&task.x)) {
        (1, true) => task.group_inputs() <= 32 && task.filter() != [1; 3],
        (1, false) => task.filter() != [1; 3],
        (_, true) => task.group_inputs() > 1,
        (_, false) => task.group_inputs() >= 8,
    }
}

fn plan_stencil(gpu: &'static Gpu, task: &Task<Convolution>, rank: usize) -> Result<Plan<Convolution>> {
    // The phases of a data gradient would each write every other pixel, so the kernel takes them all at once.
    let mut whole = task.clone();
    let spread = [2, 1].map(|dim| match &mut whole.problem.windows[dim] {
        Window { stride: stride @ 2, dilation: 1, .. } if task.direction == Direction::BackwardData => {
            replace(stride, 1)
        }
        _ => 1,
    });
    let role = if task.direction == Direction::BackwardWeights { Role::Weights } else { Role::Image { spread } };
    plan(
        &whole,
        |part| if part.depth.size() == 0 { tiled::job(gpu, part) } else { stencil::job(gpu, part, role, rank) },
    )
}

/// The vendor's kernels need a copy on each side of planar tensors, and leave the units idle on narrow layers.
pub(super) fn suits_halo(task: &Convolution) -> bool {
    let is_narrow = task.group_inputs().min(task.group_outputs()) <= 64;
    let is_dense = task.windows.iter().all(|window| window.dilation <= 2);
    let is_strided = task.windows.iter().any(|window| window.stride > 1);
    let has_many_pixels = task.y.elements() / task.y.lens()[1] >= 2048;
    let layout_suits = match (is_strided, channels_last(&task.x)) {
        (false, is_channels_last) => is_narrow || !is_channels_last,
        (true, true) => task.direction == Direction::Forward && task.group_inputs() <= 16,
        (true, false) => task.direction == Direction::Forward,
    };
    task.filter()[2] > 1 && is_dense && has_many_pixels && layout_suits && !has_wide_half_groups(task)
}

pub(super) fn check_halo(task: &Convolution) -> Result<()> {
    ensure!(task.direction != Direction::BackwardWeights, Unsupported, "it finds weights");
    ensure!(!task.scaled, Unsupported, "alpha and beta are not 1 and 0");
    ensure!(task.filter() != [1; 3], Unsupported, "one tap has nothing to share");
    check_groups(task)
}

fn check_groups(task: &Convolution) -> Result<()> {
    let fills_units = task.groups == 1 || task.group_inputs().min(task.group_outputs()) >= 8;
    ensure!(fills_units, Unsupported, "its groups would leave the units idle");
    Ok(())
}

fn plan_halo(gpu: &'static Gpu, task: &Task<Convolution>) -> Result<Plan<Convolution>> {
    check_halo(task).and_then(|()| plan(task, |part| halo::job(gpu, part)))
}

fn plan_matrix_units(gpu: &'static Gpu, task: &Task<Convolution>, rank: usize) -> Result<Plan<Convolution>> {
    check_groups(task).and_then(|()| plan(task, |part| hopper::job(gpu, part, rank)))
}

/// This kernel takes any contraction, so phases too many to hold can wait for their launch to be planned.
fn plan_tiled(gpu: &'static Gpu, task: &Task<Convolution>) -> Result<Plan<Convolution>> {
    if task.phases() <= MOST_PHASES {
        return plan(task, |part| tiled::job(gpu, part));
    }
    let task = task.clone();
    Ok(Box::new(move |stream, args| {
        launch(contractions(&task).map(|part| tiled::job(gpu, &part)), task.direction, stream, args)
    }))
}

fn plan(task: &Task<Convolution>, job: impl Fn(&Contraction) -> Result<Job>) -> Result<Plan<Convolution>> {
    ensure!(task.phases() <= MOST_PHASES, Unsupported, "the strides multiply to more than {MOST_PHASES}");
    let jobs = contractions(task).map(|part| job(&part)).collect::<Result<Vec<_>>>()?;
    let direction = task.direction;
    Ok(Box::new(move |stream, args| launch(jobs.iter().map(Ok), direction, stream, args)))
}

fn launch(
    jobs: impl Iterator<Item = Result<impl Borrow<Job>>>,
    direction: Direction,
    stream: Stream,
    args: &<Convolution as Operation>::Args,
) -> Result<()> {
    let operands = Operands::new(args.alpha, args.inputs, args.beta, *args.output, args.output);
    // The windowed operand is A, and the weight gradient's is its second input.
    let operands = if direction == Direction::BackwardWeights { operands.transposed() } else { operands };
    // Another solver may start over after a fault, unless beta has been applied to some phases.
    let after = |done: usize, fault| if done > 0 && args.beta != 0.0 { beyond_retry(fault) } else { fault };
    jobs.enumerate().try_for_each(|(done, job)| {
        job.and_then(|job| job.borrow()(stream, &operands)).map_err(|fault| after(done, fault))
    })
}

/// One spatial dimension of the three tensors.
#[derive(Clone, Copy)]
struct Dimension {
    window: Window,
    /// Each as a length and a stride.
    x: (usize, isize),
    w: (usize, isize),
    y: (usize, isize),
}

/// A loop that steps through `A`, `B` and the output.
fn stepping(len: usize, [a, b, output]: [isize; 3]) -> Loop {
    Loop::new(len, [a, b, output, output])
}

fn stride(tensor: &Tensor, dim: usize) -> isize {
    tensor.strides()[dim] as isize
}

/// The only contraction of a problem that has one phase.
pub(super) fn first_contraction(task: &Task<Convolution>) -> Contraction {
    contractions(task).next().expect("a convolution has at least one phase")
}

fn contractions(task: &Task<Convolution>) -> Box<dyn Iterator<Item = Contraction>> {
    let Convolution { x, w, y, .. } = &task.problem;
    let dims: [Dimension; 3] = from_fn(|dim| {
        let [x, w, y] = [x, w, y].map(|tensor| (tensor.lens()[4 - dim], stride(tensor, 4 - dim)));
        Dimension { window: task.windows[2 - dim], x, w, y }
    });
    let (inputs, outputs) = (task.group_inputs(), task.group_outputs());
    let [x_group, w_group, y_group] =
        [(x, 1, inputs), (w, 0, outputs), (y, 1, outputs)].map(|(tensor, dim, len)| stride(tensor, dim) * len as isize);
    let (input, output) = (task.operands()[0].data_type, task.operands()[2].data_type);
    let blend = if output.is_float() { output.accumulator() } else { DataType::F64 };

    // The loops over y's pixels and w's taps as they move through x. `slot` is where the other tensor's stride goes.
    let through_x = |step: fn(&Window) -> usize, other: fn(&Dimension) -> (usize, isize), slot: usize| {
        dims.map(|dim| {
            let (len, step) = (other(&dim).0, step(&dim.window) as isize);
            let mut strides = [step.wrapping_mul(dim.x.1), 0, 0];
            strides[slot] = other(&dim).1;
            Loop { step, ..stepping(len, strides) }
        })
    };
    let pixels = |slot, channel| Space {
        spatial: through_x(|window| window.stride, |dim| dim.y, slot),
        channel,
        channel_first: false,
    };
    let taps = |slot, channel| Space {
        spatial: through_x(|window| window.dilation, |dim| dim.w, slot),
        channel,
        channel_first: channels_last(x),
    };
    let start = dims.map(|dim| -(dim.window.pad as isize));
    let forward = Contraction {
        types: Types { input, output, scalar: blend, blend },
        rows: pixels(2, stepping(task.batch(), [stride(x, 0), 0, stride(y, 0)])),
        depth: taps(1, stepping(inputs, [stride(x, 1), stride(w, 1), 0])),
        columns: stepping(outputs, [0, stride(w, 0), stride(y, 1)]),
        batch: stepping(task.groups, [x_group, w_group, y_group]),
        origins: [(0..3).fold(0, |sum: isize, dim| sum.wrapping_add(start[dim].wrapping_mul(dims[dim].x.1))), 0, 0, 0],
        window: Some(contraction::Window { start, lens: dims.map(|dim| dim.x.0) }),
        aligned: task.aligned,
        fusion: None,
    };

    match task.direction {
        Direction::Forward => Box::new(once(forward)),
        Direction::BackwardWeights => Box::new(once(Contraction {
            rows: taps(2, stepping(inputs, [stride(x, 1), 0, stride(w, 1)])),
            depth: pixels(1, stepping(task.batch(), [stride(x, 0), stride(y, 0), 0])),
            columns: stepping(outputs, [0, stride(y, 1), stride(w, 0)]),
            batch: stepping(task.groups, [x_group, y_group, w_group]),
            ..forward
        })),
        Direction::BackwardData => {
            let blank = Contraction {
                rows: Space {
                    channel_first: false,
                    ..Space::linear(stepping(task.batch(), [stride(y, 0), 0, stride(x, 0)]))
                },
                depth: Space {
                    channel_first: channels_last(y),
                    ..Space::linear(stepping(outputs, [stride(y, 1), stride(w, 0), 0]))
                },
                columns: stepping(inputs, [0, stride(w, 1), stride(x, 1)]),
                batch: stepping(task.groups, [y_group, w_group, x_group]),
                origins: [0; 4],
                window: Some(contraction::Window { start: [0; 3], lens: dims.map(|dim| dim.y.0) }),
                ..forward
            };
            let along = |dim: usize| move |part| phases(part, dim, dims[dim]);
            Box::new(along(0)(blank).flat_map(along(1)).flat_map(along(2)))
        }
    }
}

fn channels_last(tensor: &Tensor) -> bool {
    tensor.strides()[1] == 1
}

/// Inputs that are a stride apart meet the same taps, so each such phase of the data gradient is a unit-stride
/// correlation of `y` with those taps. This fills in one dimension of `part` for each phase.
fn phases(
    part: Contraction,
    dim: usize,
    Dimension { window, x, w, y }: Dimension,
) -> impl Iterator<Item = Contraction> {
    let Window { pad, stride, dilation, .. } = window;
    let tap_period = stride / num_integer::gcd(stride, dilation);
    let tap_step = -((tap_period * dilation / stride) as isize);
    (0..stride.min(x.0)).map(move |phase| {
        let shift = |tap: usize| (phase + pad) as isize - (tap * dilation) as isize;
        let first_tap = (0..tap_period.min(w.0)).find(|&tap| shift(tap) % stride as isize == 0).unwrap_or(w.0);
        let start = shift(first_tap) / stride as isize;

        let mut part = part;
        part.rows.spatial[dim] =
            Loop { step: 1, ..stepping((x.0 - phase).div_ceil(stride), [y.1, 0, x.1.wrapping_mul(stride as isize)]) };
        let tap_strides = [y.1.wrapping_mul(tap_step), w.1.wrapping_mul(tap_period as isize), 0];
        part.depth.spatial[dim] =
            Loop { step: tap_step, ..stepping((w.0 - first_tap).div_ceil(tap_period), tap_strides) };
        part.origins[A] = part.origins[A].wrapping_add(start.wrapping_mul(y.1));
        part.origins[B] += first_tap as isize * w.1;
        part.origins[D] += phase as isize * x.1;
        part.origins[C] = part.origins[D];
        part.window.iter_mut().for_each(|window| window.start[dim] = start);
        part
    })
}
