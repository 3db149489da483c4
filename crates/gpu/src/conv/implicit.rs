//! The solvers that read the image in place, with no im2col buffer, and where each suits.

use std::mem::replace;
use std::time::{Duration, Instant};

use anyroc_core::composite::{Composite, Run};
use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::convolution::{Convolution, ConvolutionArgs, Direction, Window};
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::{DataType, Layout};

use super::depthwise::{self, Role};
use super::lowering::{channels_last, contractions};
use super::repack::through_layout;
use super::{grouped_wgrad, halo, pointwise};
use crate::contraction::{Contraction, Job, Operands, mma, tiled, wgmma};
use crate::runtime::Gpu;

pub const STENCIL: Solver<Gpu, Convolution> = Solver::exact("gpu-conv-stencil", |gpu, task| plan_stencil(gpu, task, 0))
    .with_variants(|gpu, task| best_few(|rank| plan_stencil(gpu, task, rank)))
    .suited_to(|_, task| task.groups > 1 && !has_wide_half_groups(task));

pub const HALO: Solver<Gpu, Convolution> = Solver::exact("gpu-conv-halo", plan_halo)
    .suited_to(|_, task| suits_halo(task))
    .contending_if(|_, task| suits_halo(task))
    .available_if(wgmma::availability);

pub const POINTWISE: Solver<Gpu, Convolution> = Solver::exact("gpu-conv-pointwise", |gpu, task| {
    check_pointwise(task).and_then(|()| plan(gpu, task, |part| pointwise::job(gpu, part)))
})
.suited_to(|gpu, task| suits_pointwise(gpu, task) && !is_aligned_gemm(task))
.available_if(wgmma::availability);

pub const SLABS: Solver<Gpu, Convolution> = Solver::exact("gpu-conv-slabs", |gpu, task: &Task<Convolution>| {
    ensure!(task.direction == Direction::BackwardWeights, Unsupported, "it does not find weights");
    plan(gpu, task, |part| grouped_wgrad::job(gpu, part))
})
.suited_to(|_, task| suits_slabs(task))
.contending_if(|_, task| task.groups == 1 || task.group_inputs() > 1)
.available_if(mma::availability);

pub const WAVES: Solver<Gpu, Convolution> = Solver::exact("gpu-conv-waves", |gpu, task| {
    check_groups(task).and_then(|()| plan(gpu, task, |part| mma::job(gpu, part)))
})
.suited_to(|_, _| false)
.contending_if(|gpu, _| wgmma::availability(gpu).is_err())
.available_if(mma::availability);

pub const MATRIX_UNITS: Solver<Gpu, Convolution> =
    Solver::exact("gpu-conv-matrix-units", |gpu, task| plan_matrix_units(gpu, task, 0))
        .with_variants(|gpu, task| best_few(|rank| plan_matrix_units(gpu, task, rank)))
        .suited_to(|gpu, task| {
            // Each phase is a launch of ours, and the vendor has one for all.
            let is_odd = !task.group_inputs().is_multiple_of(8) && task.phases() <= 8;
            task.x.data_type == DataType::F32 || is_odd || saves_repacking(task) || is_tiny(gpu, task)
        })
        .contending_if(|_, task| !gains_from_repacking(task))
        .available_if(wgmma::availability);

pub const MATRIX_UNITS_REPACKED: Solver<Gpu, Convolution> =
    Solver::exact("gpu-conv-matrix-units-repacked", |gpu, task: &Task<Convolution>| {
        ensure!(gains_from_repacking(task), Unsupported, "repacking would not pay");
        let plans = through_layout(Layout::channels_last, gpu, task, |task| Ok(vec![plan_matrix_units(gpu, task, 0)?]));
        plans.map(|mut plans| plans.swap_remove(0))
    })
    .available_if(wgmma::availability);

pub const TILED: Solver<Gpu, Convolution> = Solver::exact("gpu-conv-tiled", plan_tiled)
    .suited_to(|_, _| false)
    .contending_if(|gpu, task| !mma::takes(gpu, task.x.data_type) || task.phases() > MAX_PHASES);

/// Beyond this many products an output, the vendor's half-precision kernels gain more than a second pass costs.
pub(super) const DEEPEST_HALF_SUM: usize = 640;

/// Up to this many products, our kernels take about as long as the host does to launch one.
const TINY_PRODUCTS: usize = 1 << 19;

/// How many phases of a data gradient a plan may hold. Each is a launch of its own.
const MAX_PHASES: usize = 1 << 16;

/// How many of a cost model's favourites a search times. Each may cost a compile.
const SEARCHED_RANKS: usize = 2;

/// Once planning has taken this long, a search does without further ranks.
const PATIENCE: Duration = Duration::from_millis(1100);

fn best_few(plan: impl Fn(usize) -> Result<Plan<Convolution>>) -> Result<Vec<Plan<Convolution>>> {
    let started = Instant::now();
    let ranks = (1..SEARCHED_RANKS).take_while(|_| started.elapsed() < PATIENCE);
    Ok([plan(0)?].into_iter().chain(ranks.map_while(|rank| plan(rank).ok())).collect())
}

/// Whether a vendor's library would cost the host more than it could save the device. A search sees only the latter.
pub fn is_tiny(gpu: &Gpu, task: &Convolution) -> bool {
    let products = task.y.elements().saturating_mul(task.w.elements() / task.w.lens()[0]);
    let is_one_launch = task.direction != Direction::BackwardWeights && task.phases() == 1;
    products <= TINY_PRODUCTS && is_one_launch && mma::takes(gpu, task.x.data_type)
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
    plan(gpu, &whole, |part| {
        if part.depth.size() == 0 { tiled::job(gpu, part) } else { depthwise::job(gpu, part, role, rank) }
    })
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

/// The vendor's kernels gain on deep sums, even with copies around them, unless our kernel reads planes in vectors and
/// has tiles for much of the chip.
pub(super) fn suits_pointwise(gpu: &Gpu, task: &Convolution) -> bool {
    let [inputs, _, outputs] = task.operands().map(|tensor| tensor.lens()[1] / task.groups);
    let plane = task.output_image().iter().product::<usize>();
    let tiles = (task.batch() * plane).div_ceil(pointwise::TILE_PIXELS) * outputs.div_ceil(pointwise::GROUP_CHANNELS);
    let has_plane_vectors = !channels_last(&task.x) && task.image() == task.output_image() && plane.is_multiple_of(2);
    let keeps_up = inputs <= DEEPEST_HALF_SUM || (has_plane_vectors && 2 * tiles * task.groups >= gpu.sm_count());
    let moves_vectors = !channels_last(&task.x) || (inputs.is_multiple_of(8) && outputs.is_multiple_of(8));
    keeps_up && moves_vectors && (task.groups == 1 || inputs.min(outputs) >= 32)
}

/// The vendor takes such a filter of one tap as it lies, with tiles larger than ours.
fn is_aligned_gemm(task: &Convolution) -> bool {
    let lens = [task.group_inputs(), task.group_outputs(), task.image().iter().product()];
    channels_last(&task.x) || (task.image() == task.output_image() && lens.iter().all(|len| len.is_multiple_of(8)))
}

pub(super) fn check_pointwise(task: &Convolution) -> Result<()> {
    ensure!(task.direction != Direction::BackwardWeights, Unsupported, "it finds weights");
    ensure!(task.filter() == [1; 3], Unsupported, "it has several taps");
    let is_strided = task.windows.iter().any(|window| window.stride > 1);
    ensure!(task.direction == Direction::Forward || !is_strided, Unsupported, "no tap meets some of the outputs");
    check_groups(task)
}

fn check_groups(task: &Convolution) -> Result<()> {
    let fills_units = task.groups == 1 || task.group_inputs().min(task.group_outputs()) >= 8;
    ensure!(fills_units, Unsupported, "its groups would leave the units idle");
    Ok(())
}

fn plan_halo(gpu: &'static Gpu, task: &Task<Convolution>) -> Result<Plan<Convolution>> {
    check_halo(task).and_then(|()| plan(gpu, task, |part| halo::job(gpu, part)))
}

fn plan_matrix_units(gpu: &'static Gpu, task: &Task<Convolution>, rank: usize) -> Result<Plan<Convolution>> {
    check_groups(task).and_then(|()| plan(gpu, task, |part| wgmma::job(gpu, part, rank)))
}

/// This kernel takes any contraction, so phases too many to hold can wait for their launch to be planned.
fn plan_tiled(gpu: &'static Gpu, task: &Task<Convolution>) -> Result<Plan<Convolution>> {
    if task.phases() <= MAX_PHASES {
        return plan(gpu, task, |part| tiled::job(gpu, part));
    }
    let task = task.clone();
    Ok(Composite::new(gpu).plan::<Convolution>(move |run, args| {
        contractions(&task).try_for_each(|part| launch(run, &tiled::job(gpu, &part)?, task.direction, args))
    }))
}

fn plan(
    gpu: &'static Gpu,
    task: &Task<Convolution>,
    job: impl Fn(&Contraction) -> Result<Job>,
) -> Result<Plan<Convolution>> {
    ensure!(task.phases() <= MAX_PHASES, Unsupported, "the strides multiply to more than {MAX_PHASES}");
    Ok(plan_of_jobs(gpu, task.direction, contractions(task).map(|part| job(&part)).collect::<Result<_>>()?))
}

/// The plan that launches each phase's contraction in turn.
pub(super) fn plan_of_jobs(gpu: &'static Gpu, direction: Direction, jobs: Vec<Job>) -> Plan<Convolution> {
    Composite::new(gpu)
        .plan::<Convolution>(move |run, args| jobs.iter().try_for_each(|job| launch(run, job, direction, args)))
}

fn launch(run: &Run, job: &Job, direction: Direction, args: &ConvolutionArgs) -> Result<()> {
    let operands = Operands::new(args.alpha, args.inputs, args.beta, *args.output, args.output);
    // The windowed operand is A, and the weight gradient's is its second input.
    let operands = if direction == Direction::BackwardWeights { operands.transposed() } else { operands };
    run.launch(args.output, |stream| job(stream, &operands))
}
