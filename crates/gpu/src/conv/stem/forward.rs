//! Plans `stem.hip`.

use anyroc_core::error::Result;
use anyroc_core::ops::convolution::{Convolution, Direction};
use anyroc_core::solver::{Plan, Stream, Task};
use anyroc_core::tensor::{Input, Output, VECTOR_BYTES};

use super::patch::{MAX_RUNS, Params, Patch, SIDE, TapRun, check, has_row_vectors, pair, run_len, runs};
use crate::contraction::wgmma::{self, WARPGROUP_THREADS};
use crate::conv::choice::Method;
use crate::conv::cost::Unit::{Dram, Loads, Math, Serial};
use crate::conv::cost::{Term, transfer_time};
use crate::conv::staging::{Fusion, FusionArgs, PER_VECTOR, staging_bytes, store_width};
use crate::conv::tilings::{self, Pick, Ranking};
use crate::jit::source::Source;
use crate::runtime::Gpu;
use crate::tile::Divisor;

const SOURCE: Source = Source::new("stem", "conv/stem/stem.hip");

const BLOCKS: usize = 3;

/// The positions that a block has in flight.
const BATCH: usize = 8 * WARPGROUP_THREADS;

#[derive(Clone, Copy)]
pub struct Tiling<'a>(Patch<'a>);

pub fn tiling<'a>(gpu: &Gpu, task: &'a Task<Convolution>, pick: Pick) -> Result<Tiling<'a>> {
    let mut ranking = Ranking::new(gpu, task, Method::Stem);
    for_each_tiling(gpu, task, |tiling| ranking.add(tiling))?;
    ranking.pick(pick).copied()
}

impl tilings::Tiling for Tiling<'_> {
    fn kernel_key(&self) -> usize {
        0
    }

    fn load_kernel(&self, gpu: &'static Gpu) -> Result<()> {
        self.launcher(gpu, Fusion::NONE).map(drop)
    }

    fn terms(&self, gpu: &Gpu) -> Vec<Term> {
        self.counts(gpu).into()
    }

    fn plan(&self, gpu: &'static Gpu, _: &Task<Convolution>) -> Result<Plan<Convolution>> {
        let launch = self.launcher(gpu, Fusion::NONE)?;
        Ok(Box::new(move |stream, args| launch(stream, args.inputs, args.output, FusionArgs::default())))
    }
}

/// Gives `visit` each candidate.
fn for_each_tiling<'a>(gpu: &Gpu, task: &'a Task<Convolution>, mut visit: impl FnMut(Tiling<'a>)) -> Result<()> {
    check(gpu, task, Direction::Forward, MAX_RUNS)?;
    let ([width, height], room) =
        (pair(&task.output_image()), gpu.properties.max_shared_bytes_per_block / BLOCKS - 1024);
    let multiple = if has_row_vectors(task) { PER_VECTOR } else { 1 };
    let even = |len: usize, most: usize| len.div_ceil(len.div_ceil(most));
    let mut all = Vec::from_iter([60, 124, 252, 508, 1020].into_iter().flat_map(|across| {
        (1..=32).map(move |down| [even(width, across).next_multiple_of(multiple), even(height, down)])
    }));
    all.sort_unstable();
    all.dedup();
    all.into_iter()
        .map(|lens| Tiling(Patch { task, lens }))
        .filter(|tiling| tiling.shared_bytes() <= room)
        .for_each(&mut visit);
    Ok(())
}

impl Tiling<'_> {
    fn plane_bytes(&self) -> usize {
        self.0.rows().div_ceil(self.0.task.windows[1].stride) * self.0.pitch() * VECTOR_BYTES
    }

    /// Of the whole runs, and of a shorter last one.
    fn planes(&self) -> [usize; 2] {
        let (taps, run) = (self.0.task.filter()[2], run_len(self.0.task));
        [taps >= run, !taps.is_multiple_of(run)]
            .map(|has| usize::from(has) * self.0.task.windows[1].stride.min(self.0.rows()))
    }

    fn patch_bytes(&self) -> usize {
        self.planes().iter().sum::<usize>() * self.plane_bytes()
    }

    fn shared_bytes(&self) -> usize {
        // The zeros, and as much again, since compute-sanitizer takes a wgmma's two vectors for adjacent.
        staging_bytes(1) + self.patch_bytes() + 2 * SIDE * VECTOR_BYTES
    }

    /// Of one tile of channels.
    fn blocks(&self, gpu: &Gpu) -> usize {
        (gpu.sm_count() * BLOCKS / self.0.channel_tiles()).clamp(1, self.0.items())
    }

    /// Counts for the busiest block, times those on its SM where they share a unit.
    fn counts(&self, gpu: &Gpu) -> [Term; 12] {
        let (task, items) = (self.0.task, self.0.items().div_ceil(self.blocks(gpu)) as f64);
        let resident = (self.blocks(gpu) * self.0.channel_tiles()).div_ceil(gpu.sm_count()) as f64;
        let (positions, steps) = (self.0.positions(), runs(task).div_ceil(2) as f64);
        let chunks = items * ((self.0.lens[1] - 1) * self.0.pitch() + self.0.lens[0]).div_ceil(SIDE) as f64;
        let stored = resident * chunks * task.group_outputs().min(SIDE) as f64;
        let width = store_width(&task.y, task.aligned);
        let [x, y] = [&task.x, &task.y].map(|tensor| transfer_time(gpu, (2 * tensor.elements()) as f64));
        [
            (Serial, 1.0),
            (Serial, steps),
            (Loads, items * positions.div_ceil(BATCH) as f64),
            (Loads, chunks),
            (Loads, chunks * steps),
            (Math, resident * chunks),
            (Math, resident * chunks * steps),
            (Math, resident * items * positions as f64),
            (Math, if width == 0 && !self.0.stores_row_vectors() { stored } else { 0.0 }),
            (Math, if width == 1 { resident * chunks } else { 0.0 }),
            (Dram, x),
            (Dram, y),
        ]
    }

    fn params(&self) -> Params {
        let (Convolution { w, windows, .. }, run, [width, height]) =
            (&self.0.task.problem, run_len(self.0.task), pair(&self.0.task.filter()));
        let last_planes = self.planes()[0] * self.plane_bytes();
        let mut runs = Vec::from_iter(
            (0..height).flat_map(|row| (0..width).step_by(run).map(move |tap| (row, tap))).map(|(row, tap)| {
                let (taps, phase, position) = (
                    (width - tap).min(run),
                    row % windows[1].stride,
                    row / windows[1].stride * self.0.pitch() + tap / run * self.0.run_step(),
                );
                let slot =
                    if taps < run { last_planes } else { 0 } + phase * self.plane_bytes() + position * VECTOR_BYTES;
                TapRun {
                    slot: slot as u32,
                    weight: (row * w.strides()[3] + tap * w.strides()[4]) as u32,
                    taps: taps as u32,
                }
            }),
        );
        // A wgmma's second vector must lie after its first.
        runs.sort_by_key(|run| run.slot);
        Params {
            row_phases: Divisor::new(windows[1].stride),
            plane_bytes: self.plane_bytes() as u32,
            has_row_vectors: self.0.stores_row_vectors().into(),
            has_whole_runs: (width >= run).into(),
            last_taps: (width % run) as u32,
            last_planes: last_planes as u32,
            zeros: self.patch_bytes() as u32,
            runs: std::array::from_fn(|at| runs.get(at).copied().unwrap_or_default()),
            ..self.0.params()
        }
    }

    pub fn launcher(
        &self,
        gpu: &'static Gpu,
        fusion: Fusion,
    ) -> Result<impl Fn(Stream, [Input; 2], Output, FusionArgs) -> Result<()> + use<>> {
        let (data_type, params, blocks) =
            (self.0.task.x.data_type, self.params(), self.blocks(gpu) * self.0.channel_tiles());
        let kernel = wgmma::with_register_instruction(SOURCE.with_threads(WARPGROUP_THREADS), data_type, SIDE, false)
            .shared_bytes(self.shared_bytes())
            .constants(["FRAGS", "COLUMNS"], [1, SIDE])
            .constants(
                ["BLOCKS", "INPUTS", "STEPS"],
                [BLOCKS, self.0.task.group_inputs(), runs(self.0.task).div_ceil(2)],
            );
        let kernel = gpu.kernel(fusion.specialise(kernel, data_type))?;
        Ok(move |stream, [x, w]: [Input; 2], y, args| {
            let mut params = params;
            (params.x, params.other, params.to) = (x.address(), w.address(), params.to.bound(y, args));
            kernel.launch(stream, blocks, &params)
        })
    }
}
