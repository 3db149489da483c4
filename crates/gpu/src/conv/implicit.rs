//! The convolution solvers that need no im2col buffer, and where each is expected to beat the vendor's library.
//! *Planar* means NCHW.

use std::mem::replace;

use anyroc_core::composite::{Composite, Run, Step};
use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::convolution::{Convolution, ConvolutionArgs, Direction, Window};
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::{DataType, Layout};

use super::choice::{Method, modelled};
use super::lowering::{channels_last, contractions};
use super::repack::through_layout;
use super::{depthwise, dgrad_fixup, grouped_wgrad, halo, pointwise, tilings};
use crate::contraction::{Contraction, Launcher, Operands, mma, tiled, wgmma};
use crate::runtime::Gpu;

pub const DEPTHWISE: Solver<Gpu, Convolution> = modelled!(
    Depthwise,
    |gpu, task, pick| plan_depthwise(gpu, task, pick.rank()),
    ranks: SEARCHED_RANKS,
    suited_to: |_, task| suits_depthwise(task),
    timed_if: |_, _| true,
);

pub const HALO: Solver<Gpu, Convolution> = modelled!(
    Halo,
    |gpu, task, _| check_halo(task).and_then(|()| plan(gpu, task, halo::plan)),
    ranks: 1,
    suited_to: |_, task| suits_halo(task),
    timed_if: |_, task| suits_halo(task),
)
.available_if(wgmma::availability);

pub const POINTWISE: Solver<Gpu, Convolution> = modelled!(
    Pointwise,
    |gpu, task, _| check_pointwise(task).and_then(|()| plan(gpu, task, pointwise::plan)),
    ranks: 1,
    suited_to: |gpu, task| suits_pointwise(gpu, task) && !is_aligned_gemm(task),
    timed_if: |_, _| true,
)
.available_if(wgmma::availability);

pub const GROUPED_WGRAD: Solver<Gpu, Convolution> = modelled!(
    GroupedWgrad,
    |gpu, task, _| {
        ensure!(task.direction == Direction::BackwardWeights, Unsupported, "only backward-weights is supported");
        plan(gpu, task, grouped_wgrad::plan)
    },
    ranks: 1,
    suited_to: |_, task| suits_grouped_wgrad(task),
    timed_if: |_, task| task.groups == 1 || task.group_inputs() > 1,
)
.available_if(mma::availability);

pub const DIRECT: Solver<Gpu, Convolution> = modelled!(
    Direct,
    |gpu, task, pick| Method::Direct.plan_tiling(gpu, task, pick),
    ranks: tilings::SEARCHED_RANKS,
    suited_to: |_, _| false,
    timed_if: |_, task| check_groups(task).is_ok(),
)
.available_if(mma::availability);

pub const DIRECT_WGMMA: Solver<Gpu, Convolution> = modelled!(
    DirectWgmma,
    |gpu, task, pick| Method::DirectWgmma.plan_tiling(gpu, task, pick),
    ranks: tilings::SEARCHED_RANKS,
    suited_to: |_, _| false,
    timed_if: |_, task| check_groups(task).is_ok(),
)
.available_if(wgmma::availability);

pub const TMA: Solver<Gpu, Convolution> = modelled!(Tma).available_if(wgmma::availability);

pub const STEM: Solver<Gpu, Convolution> = modelled!(Stem).available_if(wgmma::availability);

pub const STEM_WGRAD: Solver<Gpu, Convolution> = modelled!(StemWgrad).available_if(wgmma::availability);

pub const DEPTHWISE_STAGED: Solver<Gpu, Convolution> = modelled!(DepthwiseStaged).available_if(mma::availability);

pub const MMA: Solver<Gpu, Convolution> =
    Solver::exact("gpu-conv-waves", |gpu, task| check_groups(task).and_then(|()| plan(gpu, task, mma::plan)))
        .suited_to(|_, _| false)
        .timed_if(|gpu, _| !gpu.arch.wgmma)
        .available_if(mma::availability);

pub const WGMMA: Solver<Gpu, Convolution> = modelled!(
    Wgmma,
    |gpu, task, pick| plan_wgmma(gpu, task, pick.rank()),
    ranks: SEARCHED_RANKS,
    suited_to: |gpu, task| {
        // The vendor is slow on unaligned channels, but takes all phases in one launch where we need one each.
        let is_unaligned = !task.group_inputs().is_multiple_of(8) && task.phases() <= 8;
        task.x.data_type == DataType::F32 || is_unaligned || saves_repacking(task) || is_tiny(gpu, task)
    },
    timed_if: |_, task| !gains_from_repacking(task),
)
.available_if(wgmma::availability);

pub const WGMMA_REPACKED: Solver<Gpu, Convolution> = modelled!(
    WgmmaRepacked,
    |gpu, task, _| {
        ensure!(gains_from_repacking(task), Unsupported, "repacking would cost more than it saves");
        let plans = through_layout(Layout::channels_last, gpu, task, |task| Ok(vec![plan_wgmma(gpu, task, 0)?]));
        plans.map(|mut plans| plans.swap_remove(0))
    },
    ranks: 1,
    suited_to: |_, _| true,
    timed_if: |_, _| true,
)
.available_if(wgmma::availability);

pub const TILED: Solver<Gpu, Convolution> = Solver::exact("gpu-conv-tiled", plan_tiled)
    .suited_to(|_, _| false)
    .timed_if(|gpu, task| !mma::supports(gpu, task.x.data_type) || task.phases() > MAX_PHASES);

/// Beyond this K, the vendor's 16-bit kernels gain more than a second pass costs.
pub(super) const MAX_HALF_K: usize = 640;

/// Up to this many products, our kernels take about as long as the host does to launch one.
const TINY_PRODUCTS: usize = 1 << 19;

/// How many phases of a data gradient a plan may hold. Each is a launch of its own.
const MAX_PHASES: usize = 1 << 16;

/// How many of a cost model's best tilings a search times. Each may cost a compile.
const SEARCHED_RANKS: usize = 2;

/// Whether a vendor library's host overhead would exceed the device time it saves. A search times only the device.
pub fn is_tiny(gpu: &Gpu, task: &Convolution) -> bool {
    let products = task.y.elements().saturating_mul(task.w.elements() / task.w.lens()[0]);
    let is_one_launch = task.direction != Direction::BackwardWeights && task.phases() == 1;
    products <= TINY_PRODUCTS && is_one_launch && mma::supports(gpu, task.x.data_type)
}

/// The phases of a strided data gradient write every other pixel, which is slow unless channels are innermost.
pub(super) fn gains_from_repacking(task: &Convolution) -> bool {
    let is_strided_gradient = task.direction == Direction::BackwardData && task.windows[2].stride > 1;
    is_strided_gradient && task.x.data_type == DataType::F32 && !channels_last(&task.x) && !task.scaled
}

/// A small filter over planar images in half types is loaded in patches, where the vendor's kernels would need layout
/// copies before and after.
fn saves_repacking(task: &Convolution) -> bool {
    let is_plain =
        task.windows.iter().all(|window| window.stride == 1 && window.dilation == 1) && task.filter() == [1, 3, 3];
    let [_, height, width] = task.image();
    let fits_patches = task.group_inputs().is_multiple_of(64)
        && task.group_outputs().is_multiple_of(64)
        && (height * width).is_multiple_of(2);
    task.direction != Direction::BackwardWeights && is_plain && fits_patches && width <= 128 && !channels_last(&task.x)
}

/// The vendor has tensor-core kernels for just these, which need no copies and accumulate in f32.
pub(super) fn suits_vendor_groups(task: &Convolution) -> bool {
    let is_regular =
        task.groups > 1 && task.group_inputs() == task.group_outputs() && task.group_inputs().is_multiple_of(8);
    let is_plain =
        task.filter() == [1, 3, 3] && task.windows.iter().all(|window| window.dilation == 1) && task.phases() == 1;
    is_regular
        && is_plain
        && task.x.data_type.size() == 2
        && channels_last(&task.x)
        && task.direction != Direction::BackwardWeights
}

/// Where a group's channels are innermost, `grouped` reads them in vectors and shares them among more outputs.
fn suits_depthwise(task: &Convolution) -> bool {
    let has_channel_vectors = channels_last(&task.x) && task.group_inputs().min(task.group_outputs()) > 1;
    task.groups > 1 && (!has_channel_vectors || task.direction == Direction::BackwardWeights)
}

/// The depthwise kernel is better at the smallest groups, and the vendor's kernels at ungrouped layers that fill their tiles.
fn suits_grouped_wgrad(task: &Convolution) -> bool {
    match (task.groups, channels_last(&task.x)) {
        (1, true) => task.group_inputs() <= 32 && task.filter() != [1; 3],
        (1, false) => task.filter() != [1; 3],
        (_, true) => task.group_inputs() > 1,
        (_, false) => task.group_inputs() >= 8,
    }
}

/// The phases of a data gradient would each write every other pixel, so the depthwise kernel takes those of a stride of 2
/// at once. This is the task without such strides, and what they were.
pub(super) fn without_upsampling(task: &Task<Convolution>) -> (Task<Convolution>, [usize; 2]) {
    let mut unstrided = task.clone();
    let upsample = [2, 1].map(|dim| match &mut unstrided.problem.windows[dim] {
        Window { stride: stride @ 2, dilation: 1, .. } if task.direction == Direction::BackwardData => {
            replace(stride, 1)
        }
        _ => 1,
    });
    (unstrided, upsample)
}

fn plan_depthwise(gpu: &'static Gpu, task: &Task<Convolution>, rank: usize) -> Result<Plan<Convolution>> {
    let (unstrided, upsample) = without_upsampling(task);
    let is_wgrad = task.direction == Direction::BackwardWeights;
    let phases = plan_phases(gpu, &unstrided, |gpu, op| match op.k.size() {
        0 => tiled::plan(gpu, op),
        _ => depthwise::Direct::new(op, is_wgrad, upsample)?.plan(gpu, rank),
    })?;
    dgrad_fixup::after(gpu, task, launch_all(task.direction, phases))
}

/// The vendor's kernels need layout copies before and after for planar tensors, and leave tensor cores idle on narrow
/// layers.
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
    task.filter()[2] > 1
        && is_dense
        && has_many_pixels
        && (layout_suits || task.groups > 1)
        && !suits_vendor_groups(task)
}

pub(super) fn check_halo(task: &Convolution) -> Result<()> {
    ensure!(task.direction != Direction::BackwardWeights, Unsupported, "backward-weights is not supported");
    ensure!(!task.scaled, Unsupported, "alpha and beta are not 1 and 0");
    ensure!(task.filter() != [1; 3], Unsupported, "a 1×1 filter has no halo");
    check_groups(task)
}

/// The vendor's kernels gain at a large K, even with copies around them, unless our kernel reads planes in vectors and
/// has tiles for much of the GPU.
pub(super) fn suits_pointwise(gpu: &Gpu, task: &Convolution) -> bool {
    let [inputs, _, outputs] = task.operands().map(|tensor| tensor.lens()[1] / task.groups);
    let plane = task.output_image().iter().product::<usize>();
    let tiles = (task.batch() * plane).div_ceil(pointwise::TILE_M) * outputs.div_ceil(pointwise::WARPGROUP_N);
    let has_plane_vectors = !channels_last(&task.x) && task.image() == task.output_image() && plane.is_multiple_of(2);
    let keeps_up = inputs <= MAX_HALF_K || (has_plane_vectors && 2 * tiles * task.groups >= gpu.sm_count());
    let moves_vectors = !channels_last(&task.x) || (inputs.is_multiple_of(8) && outputs.is_multiple_of(8));
    keeps_up && moves_vectors && (task.groups == 1 || inputs.min(outputs) >= 32)
}

/// The vendor runs such a 1×1 convolution as a GEMM without copies, with tiles larger than ours.
fn is_aligned_gemm(task: &Convolution) -> bool {
    let lens = [task.group_inputs(), task.group_outputs(), task.image().iter().product()];
    channels_last(&task.x) || (task.image() == task.output_image() && lens.iter().all(|len| len.is_multiple_of(8)))
}

pub(super) fn check_pointwise(task: &Convolution) -> Result<()> {
    ensure!(task.direction != Direction::BackwardWeights, Unsupported, "backward-weights is not supported");
    ensure!(task.filter() == [1; 3], Unsupported, "the filter is not 1×1");
    let is_strided = task.windows.iter().any(|window| window.stride > 1);
    ensure!(task.direction == Direction::Forward || !is_strided, Unsupported, "strided backward-data is not supported");
    check_groups(task)
}

pub(super) fn check_groups(task: &Convolution) -> Result<()> {
    let is_wide = task.groups == 1 || task.group_inputs().min(task.group_outputs()) >= 8;
    ensure!(is_wide, Unsupported, "groups of fewer than 8 channels would leave the tensor cores idle");
    Ok(())
}

fn plan_wgmma(gpu: &'static Gpu, task: &Task<Convolution>, rank: usize) -> Result<Plan<Convolution>> {
    check_groups(task).and_then(|()| plan(gpu, task, |gpu, op| wgmma::plan(gpu, op, rank)))
}

/// This kernel takes any contraction, so if there are too many phases to hold, each is planned as it is launched.
fn plan_tiled(gpu: &'static Gpu, task: &Task<Convolution>) -> Result<Plan<Convolution>> {
    if task.phases() <= MAX_PHASES {
        return plan(gpu, task, tiled::plan);
    }
    let kept = task.clone();
    dgrad_fixup::after(gpu, task, move |run, args| {
        contractions(&kept).try_for_each(|op| launch(run, &tiled::plan(gpu, &op)?, kept.direction, args))
    })
}

fn plan(
    gpu: &'static Gpu,
    task: &Task<Convolution>,
    planner: impl Fn(&'static Gpu, &Contraction) -> Result<Launcher>,
) -> Result<Plan<Convolution>> {
    dgrad_fixup::after(gpu, task, launch_all(task.direction, plan_phases(gpu, task, planner)?))
}

fn plan_phases(
    gpu: &'static Gpu,
    task: &Task<Convolution>,
    planner: impl Fn(&'static Gpu, &Contraction) -> Result<Launcher>,
) -> Result<Vec<Launcher>> {
    ensure!(task.phases() <= MAX_PHASES, Unsupported, "the strides multiply to more than {MAX_PHASES}");
    contractions(task).map(|op| planner(gpu, &op)).collect()
}

/// A 1×1 convolution inside another solver. Its contraction `op` runs on the best general kernel that takes it.
pub(super) fn pointwise_step(
    gpu: &'static Gpu,
    task: Task<Convolution>,
    op: &Contraction,
    tries_wgmma: bool,
) -> Result<Step<Convolution>> {
    let best = (tries_wgmma && !Method::Wgmma.is_skipped()).then(|| wgmma::plan(gpu, op, 0).ok()).flatten();
    let launcher = best.map_or_else(|| mma::plan(gpu, op), Ok).or_else(|_| tiled::plan(gpu, op))?;
    let plan = Composite::new(gpu).plan::<Convolution>(launch_all(task.direction, vec![launcher]));
    Ok(Step::with_plan(task, plan))
}

/// Launches each phase's contraction in order.
fn launch_all(direction: Direction, launchers: Vec<Launcher>) -> impl Fn(&Run, &ConvolutionArgs) -> Result<()> {
    move |run, args| launchers.iter().try_for_each(|launcher| launch(run, launcher, direction, args))
}

fn launch(run: &Run, launcher: &Launcher, direction: Direction, args: &ConvolutionArgs) -> Result<()> {
    let operands = Operands::new(args.alpha, args.inputs, args.beta, *args.output, args.output);
    // A must be the image, which is a wgrad's second input.
    let operands = if direction == Direction::BackwardWeights { operands.transposed() } else { operands };
    run.launch(args.output, |stream| launcher(stream, &operands))
}
