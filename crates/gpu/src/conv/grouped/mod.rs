//! Plans `correlate.hip` and `wgrad.hip`, the direct kernels for any convolution whose groups have few channels.

mod cost;
mod problem;
mod tiling;

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::convolution::{Convolution, Direction};
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::DataType;

use self::cost::Footprints;
pub(super) use self::problem::Problem;
use self::tiling::{THREADS, Tiling};
use super::choice::{Method, is_modelled, modelled};
use super::cost::Term;
use super::implicit::{suits_halo, suits_vendor_groups};
use super::tilings::{self, Pick, Ranking};
use crate::contraction::{Launcher, Operands, Schedule, mma};
use crate::jit::source::{Source, twin};
use crate::runtime::Gpu;
use crate::tile::Divisor;

pub const GROUPED: Solver<Gpu, Convolution> = modelled!(Grouped, |gpu, task, pick| Method::Grouped.plan_tiling(gpu, task, pick), ranks: SEARCHED_RANKS, suited_to: suits, timed_if: |_, task| task.groups > 1);

/// Each may cost a search a compile.
const SEARCHED_RANKS: usize = 3;

const CORRELATE: Source = Source::new("correlate", "conv/grouped/correlate.hip");
const WGRAD: Source = Source::new("narrow_wgrad", "conv/grouped/wgrad.hip");

twin! {
    struct Dimension {
        taps: Divisor,
        upsample: Divisor,
        y_len: i32,
        x_len: i32,
        stride: i32,
        phase: i32,
        dilation: i32,
        start: i32,
        x_stride: i32,
        y_stride: i32,
        w_stride: i32,
        position: u32,
    }

    struct Direct {
        dims: [Dimension; 3],
        threads: [Divisor; 3],
        pixel_spacing: Divisor,
        window_step: Divisor,
        lanes: Divisor,
        slots: Divisor,
        channel_blocks: Divisor,
        group_chunks: Divisor,
        inputs: Divisor,
        tap_spacing: u32,
        is_planar: u32,
        channel_threads: u32,
        items: u32,
        block_items: u32,
        x_image: i32,
        y_image: i32,
        x_channel: i32,
        y_channel: i32,
        w_first: i32,
        taps: Divisor,
        staged_inputs: u32,
        pitch: u32,
        residues: Divisor,
        windows: Divisor,
        row_blocks: Divisor,
    }
}

/// Groups of more channels than this are as good as dense layers to the other kernels.
const MAX_WIDTH: usize = 32;

/// In f32, FMA may beat bf16x3 on a dense layer that has this few channels on one side.
const MAX_RIVAL_WIDTH: usize = 24;

/// It takes narrow groups, and the wider ones that no kernel for tensor cores is made for.
fn suits(gpu: &Gpu, task: &Task<Convolution>) -> bool {
    let (input, width) = (task.x.data_type, task.group_inputs().min(task.group_outputs()));
    let is_2d = task.image()[0] == 1 && task.filter()[0] == 1;
    let has_better = match input {
        _ if width < 8 || !mma::supports(gpu, input) => false,
        DataType::F32 => width >= 16 && gpu.arch.wgmma,
        _ if task.direction == Direction::BackwardWeights => width >= 16,
        _ if task.filter() == [1; 3] => width >= MAX_WIDTH,
        _ => suits_vendor_groups(task) || (gpu.arch.wgmma && is_2d && suits_halo(task)),
    };
    task.groups > 1 && width <= MAX_WIDTH && !has_better
}

/// A tiling, with what its estimate needs.
#[derive(Clone, Copy)]
pub struct Candidate<'a> {
    problem: &'a Problem,
    tiling: Tiling,
    footprints: Footprints,
}

fn for_each_tiling<'a>(gpu: &Gpu, problem: &'a Problem, mut visit: impl FnMut(Candidate<'a>)) {
    let same_threads = |a: &Tiling, b: &Tiling| (a.window, a.outputs, a.lanes) == (b.window, b.outputs, b.lanes);
    for alike in problem.tilings(gpu).chunk_by(same_threads) {
        let footprints = problem.footprints(&alike[0]);
        alike.iter().for_each(|&tiling| visit(Candidate { problem, tiling, footprints }));
    }
}

pub(super) fn tiling<'a>(gpu: &Gpu, task: &Convolution, problem: &'a Problem, pick: Pick) -> Result<Candidate<'a>> {
    // Where no solver suits a dense layer, it must reach the tensor cores, which come later in the list.
    let [inputs, outputs] = [task.group_inputs(), task.group_outputs()];
    let is_rival =
        task.x.data_type == DataType::F32 && inputs.min(outputs) <= MAX_RIVAL_WIDTH && is_modelled(gpu, task);
    let is_narrow = task.groups > 1 || is_rival || (inputs.min(outputs) <= 4 && inputs * outputs <= 2 * MAX_WIDTH);
    ensure!(is_narrow, Unsupported, "the convolution has no groups, and many channels");
    let mut ranking = Ranking::new(gpu, task, Method::Grouped);
    for_each_tiling(gpu, problem, |tiling| ranking.add(tiling));
    ranking.pick(pick).copied()
}

impl tilings::Tiling for Candidate<'_> {
    fn kernel_key(&self) -> usize {
        let Tiling { window, outputs, rows, .. } = self.tiling;
        let parts = [window.pixels, window.taps, window.is_ragged(self.problem).into(), outputs.count, rows];
        parts.into_iter().fold(0, |key, part| key * 32 + part)
    }

    fn load_kernel(&self, gpu: &'static Gpu) -> Result<()> {
        launcher(gpu, self.problem, self.tiling).map(drop)
    }

    fn terms(&self, gpu: &Gpu) -> Vec<Term> {
        self.problem.counts(gpu, &self.tiling, self.footprints).into()
    }

    fn plan(&self, gpu: &'static Gpu, _: &Task<Convolution>) -> Result<Plan<Convolution>> {
        let (launch, is_wgrad) = (launcher(gpu, self.problem, self.tiling)?, self.problem.is_wgrad);
        Ok(Box::new(move |stream, args| {
            let operands = Operands::new(args.alpha, args.inputs, args.beta, *args.output, args.output);
            // A must be the image, which is a wgrad's second input.
            launch(stream, &if is_wgrad { operands.transposed() } else { operands })
        }))
    }
}

fn launcher(gpu: &'static Gpu, problem: &Problem, mut tiling: Tiling) -> Result<Launcher> {
    let (Tiling { window, outputs, .. }, mut schedule) = (tiling, Schedule::new(1, 1, 1));
    let kernel = if problem.is_wgrad {
        schedule.max_splits = tiling.parts;
        tiling.parts = schedule.splits(&problem.op);
        WGRAD.with_threads(THREADS).constant("ROWS", tiling.rows)
    } else {
        let weights = tiling.staged_inputs(problem) * problem.taps() * tiling.pitch();
        let kernel = CORRELATE.with_threads(THREADS).shared_bytes(weights * size_of::<f32>());
        let is_upsampled = problem.axes.iter().any(|axis| axis.upsample > 1);
        kernel.constants(["RAGGED", "LONG", "UPSAMPLED"], [window.is_ragged(problem), problem.is_long(), is_upsampled])
    };
    let kernel = kernel
        .constants(["BLOCKS", "PIXELS", "TAPS"], [tiling.blocks_per_sm(problem), window.pixels, window.taps])
        .constants(["OUTPUTS", "X_WIDTH", "Y_WIDTH"], [outputs.count, outputs.x_width, outputs.y_width])
        .constant("RANK", problem.rank)
        .constant("DEPTHWISE", outputs.is_depthwise);
    problem.op.launcher(gpu, kernel, schedule, tiling.blocks_per_part(problem) * tiling.parts, params(problem, &tiling))
}

fn params(problem: &Problem, tiling: &Tiling) -> Direct {
    let Tiling { window, outputs, lanes, .. } = *tiling;
    let dims = window.order.map(|position| {
        let axis = problem.axes[position];
        let (start, phase) = num_integer::div_mod_floor(axis.start, axis.upsample as isize);
        Dimension {
            taps: Divisor::new(axis.taps),
            upsample: Divisor::new(axis.upsample),
            y_len: axis.y_len as i32,
            x_len: axis.x_len as i32,
            stride: axis.stride as i32,
            phase: phase as i32,
            dilation: axis.dilation as i32,
            start: start as i32,
            x_stride: axis.x_stride as i32,
            y_stride: axis.y_stride as i32,
            w_stride: axis.w_stride as i32,
            position: position as u32,
        }
    });
    let (channel_threads, [residues, windows]) = (problem.channel_threads(outputs), window.windows(problem));
    Direct {
        dims,
        threads: window.threads(problem).map(Divisor::new),
        pixel_spacing: Divisor::new(window.pixel_spacing),
        window_step: Divisor::new(window.step),
        lanes: Divisor::new(lanes),
        slots: Divisor::new(tiling.slots()),
        channel_blocks: Divisor::new(channel_threads.div_ceil(lanes)),
        group_chunks: Divisor::new(problem.y.count.div_ceil(outputs.count)),
        inputs: Divisor::new(problem.x.count),
        tap_spacing: window.tap_spacing as u32,
        is_planar: problem.is_planar.into(),
        channel_threads: channel_threads as u32,
        items: tiling.items(problem) as u32,
        block_items: tiling.block_items(problem) as u32,
        x_image: problem.x.image_stride as i32,
        y_image: problem.y.image_stride as i32,
        x_channel: problem.x.stride as i32,
        y_channel: problem.y.stride as i32,
        w_first: problem.w_first as i32,
        taps: Divisor::new(problem.taps()),
        staged_inputs: tiling.staged_inputs(problem) as u32,
        pitch: tiling.pitch() as u32,
        residues: Divisor::new(residues),
        windows: Divisor::new(windows),
        row_blocks: Divisor::new(tiling.row_blocks(problem)),
    }
}
