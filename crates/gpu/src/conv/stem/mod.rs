//! Plans `stem.hip`, the half-typed forward pass of a network's first layer on Hopper.

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::convolution::{Convolution, Direction};
use anyroc_core::solver::{Plan, Stream, Task};
use anyroc_core::tensor::{Input, Output, VECTOR_BYTES};
use bytemuck::Zeroable;

use super::choice::Method;
use super::cost::Unit::{Dram, Loads, Math, Serial};
use super::cost::{Term, transfer_time};
use super::staging::{Destination, Fusion, FusionArgs, PER_VECTOR, staging_bytes, store_width};
use super::tilings::{Pick, Ranking};
use crate::contraction::wgmma::{self, WARPGROUP_THREADS};
use crate::jit::source::{Source, twin};
use crate::runtime::Gpu;
use crate::tile::Divisor;

const SOURCE: Source = Source::new("stem", "conv/stem/stem.hip");

/// The wgmma's M and N.
const SIDE: usize = 64;
const BLOCKS: usize = 3;

/// The vectors of K whose weights fit the registers.
const MAX_RUNS: usize = 32;

/// The positions that a block has in flight.
const BATCH: usize = 8 * WARPGROUP_THREADS;

twin! {
    #[derive(Default)]
    struct TapRun {
        slot: u32,
        weight: u32,
        taps: u32,
    }

    struct Params {
        x: usize,
        w: usize,
        to: Destination,
        channel_tiles: Divisor,
        tiles: [Divisor; 2],
        pitch: Divisor,
        row_phases: Divisor,
        items: u32,
        tile_lens: [u32; 2],
        x_lens: [u32; 2],
        y_lens: [u32; 2],
        strides: [u32; 2],
        pads: [u32; 2],
        x_strides: [u32; 4],
        y_strides: [u32; 3],
        w_strides: [u32; 3],
        patch_positions: u32,
        plane_bytes: u32,
        has_whole_runs: u32,
        last_taps: u32,
        last_planes: u32,
        zeros: u32,
        unused: u32,
        runs: [TapRun; MAX_RUNS],
    }
}

/// Pairs are width and height.
#[derive(Clone, Copy)]
pub struct Tiling<'a> {
    task: &'a Task<Convolution>,
    lens: [usize; 2],
}

fn pair<T: Copy>(values: &[T]) -> [T; 2] {
    [1, 2].map(|back| values[values.len() - back])
}

/// The adjacent taps of one vector.
fn run_len(task: &Convolution) -> usize {
    PER_VECTOR / task.group_inputs().next_power_of_two()
}

fn runs(task: &Convolution) -> usize {
    task.filter()[1] * task.filter()[2].div_ceil(run_len(task))
}

fn check(gpu: &Gpu, task: &Task<Convolution>) -> Result<()> {
    wgmma::availability(gpu)?;
    let is_plain = task.direction == Direction::Forward && task.groups == 1 && !task.scaled && task.is_2d();
    ensure!(
        is_plain && task.x.data_type.size() == 2,
        Unsupported,
        "only a half-typed, plain forward pass is supported"
    );
    ensure!(task.group_inputs() <= 4 && runs(task) <= MAX_RUNS, Unsupported, "the weights do not fit the registers");
    let ([across, down], [width, height]) = (pair(&task.windows), pair(&task.filter()));
    let is_dilated = (across.dilation > 1 && width > 1) || (down.dilation > 1 && height > 1);
    let runs_align = width <= run_len(task) || run_len(task).is_multiple_of(across.stride);
    let skips_rows = down.stride > height && task.output_image()[1] > 1;
    ensure!(!is_dilated && runs_align && !skips_rows, Unsupported, "the taps cannot share the patch");
    let counts = [&task.x, &task.w, &task.y].map(|tensor| tensor.span().max(tensor.elements()));
    let is_small = counts.iter().all(|&count| count < 1 << 30)
        && [across.pad, across.stride, down.pad, down.stride].iter().all(|&len| len < 1 << 10);
    ensure!(is_small, Unsupported, "an offset is too large");
    Ok(())
}

pub fn tiling<'a>(gpu: &Gpu, task: &'a Task<Convolution>, pick: Pick) -> Result<Tiling<'a>> {
    let mut ranking = Ranking::new(gpu, task, Method::Stem);
    for_each_tiling(gpu, task, |tiling| ranking.add(tiling))?;
    ranking.pick(pick).copied()
}

impl super::tilings::Tiling for Tiling<'_> {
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
    check(gpu, task)?;
    let ([width, height], room) =
        (pair(&task.output_image()), gpu.properties.max_shared_bytes_per_block / BLOCKS - 1024);
    let even = |len: usize, most: usize| len.div_ceil(len.div_ceil(most));
    let mut all = Vec::from_iter(
        [60, 124, 252, 508, 1020]
            .into_iter()
            .flat_map(|across| (1..=32).map(move |down| [even(width, across), even(height, down)])),
    );
    all.sort_unstable();
    all.dedup();
    all.into_iter()
        .map(|lens| Tiling { task, lens })
        .filter(|tiling| tiling.shared_bytes() <= room)
        .for_each(&mut visit);
    Ok(())
}

impl Tiling<'_> {
    /// The positions from one run of a row's taps to the next.
    fn run_step(&self) -> usize {
        run_len(self.task) / self.task.windows[2].stride
    }

    fn pitch(&self) -> usize {
        self.lens[0] + (self.task.filter()[2] - 1) / run_len(self.task) * self.run_step()
    }

    fn patch_rows(&self) -> usize {
        (self.lens[1] - 1) * self.task.windows[1].stride + self.task.filter()[1]
    }

    fn plane_bytes(&self) -> usize {
        self.patch_rows().div_ceil(self.task.windows[1].stride) * self.pitch() * VECTOR_BYTES
    }

    /// Of the whole runs, and of a shorter last one.
    fn planes(&self) -> [usize; 2] {
        let (taps, run) = (self.task.filter()[2], run_len(self.task));
        [taps >= run, !taps.is_multiple_of(run)]
            .map(|has| usize::from(has) * self.task.windows[1].stride.min(self.patch_rows()))
    }

    fn patch_bytes(&self) -> usize {
        self.planes().iter().sum::<usize>() * self.plane_bytes()
    }

    fn shared_bytes(&self) -> usize {
        // The zeros, and as much again, since compute-sanitizer takes a wgmma's two vectors for adjacent.
        staging_bytes(1) + self.patch_bytes() + 2 * SIDE * VECTOR_BYTES
    }

    fn tiles(&self) -> [usize; 2] {
        [0, 1].map(|dim| pair(&self.task.output_image())[dim].div_ceil(self.lens[dim]))
    }

    /// Of one tile of channels.
    fn items(&self) -> usize {
        self.tiles().iter().product::<usize>() * self.task.batch()
    }

    fn channel_tiles(&self) -> usize {
        self.task.group_outputs().div_ceil(SIDE)
    }

    /// The same.
    fn blocks(&self, gpu: &Gpu) -> usize {
        (gpu.sm_count() * BLOCKS / self.channel_tiles()).clamp(1, self.items())
    }

    /// Counts for the busiest block, times those on its SM where they share a unit.
    fn counts(&self, gpu: &Gpu) -> [Term; 12] {
        let (task, items) = (self.task, self.items().div_ceil(self.blocks(gpu)) as f64);
        let resident = (self.blocks(gpu) * self.channel_tiles()).div_ceil(gpu.sm_count()) as f64;
        let (positions, steps) = (self.patch_rows() * self.pitch(), runs(task).div_ceil(2) as f64);
        let chunks = items * ((self.lens[1] - 1) * self.pitch() + self.lens[0]).div_ceil(SIDE) as f64;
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
            (Math, if width == 0 { stored } else { 0.0 }),
            (Math, if width == 1 { resident * chunks } else { 0.0 }),
            (Dram, x),
            (Dram, y),
        ]
    }

    fn params(&self) -> Params {
        let (Convolution { x, w, y, windows, .. }, run, [width, height]) =
            (&self.task.problem, run_len(self.task), pair(&self.task.filter()));
        let last_planes = self.planes()[0] * self.plane_bytes();
        let mut runs = Vec::from_iter(
            (0..height).flat_map(|row| (0..width).step_by(run).map(move |tap| (row, tap))).map(|(row, tap)| {
                let (taps, phase, position) = (
                    (width - tap).min(run),
                    row % windows[1].stride,
                    row / windows[1].stride * self.pitch() + tap / run * self.run_step(),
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
        let narrow = |values: [usize; 2]| values.map(|value| value as u32);
        Params {
            to: Destination::new(y, self.task.aligned),
            channel_tiles: Divisor::new(self.channel_tiles()),
            tiles: self.tiles().map(Divisor::new),
            pitch: Divisor::new(self.pitch()),
            row_phases: Divisor::new(windows[1].stride),
            items: self.items() as u32,
            tile_lens: narrow(self.lens),
            x_lens: narrow(pair(x.lens())),
            y_lens: narrow(pair(y.lens())),
            strides: narrow(pair(windows).map(|window| window.stride)),
            pads: narrow(pair(windows).map(|window| window.pad)),
            x_strides: [4, 3, 0, 1].map(|dim| x.strides()[dim] as u32),
            y_strides: [4, 3, 0].map(|dim| y.strides()[dim] as u32),
            w_strides: [4, 1, 0].map(|dim| w.strides()[dim] as u32),
            patch_positions: (self.patch_rows() * self.pitch()) as u32,
            plane_bytes: self.plane_bytes() as u32,
            has_whole_runs: (width >= run).into(),
            last_taps: (width % run) as u32,
            last_planes: last_planes as u32,
            zeros: self.patch_bytes() as u32,
            runs: std::array::from_fn(|at| runs.get(at).copied().unwrap_or_default()),
            ..Params::zeroed()
        }
    }

    pub fn launcher(
        &self,
        gpu: &'static Gpu,
        fusion: Fusion,
    ) -> Result<impl Fn(Stream, [Input; 2], Output, FusionArgs) -> Result<()> + use<>> {
        let (data_type, params, blocks) =
            (self.task.x.data_type, self.params(), self.blocks(gpu) * self.channel_tiles());
        let kernel = wgmma::with_register_instruction(SOURCE.with_threads(WARPGROUP_THREADS), data_type, SIDE, false)
            .shared_bytes(self.shared_bytes())
            .constants(["BLOCKS", "INPUTS", "STEPS"], [BLOCKS, self.task.group_inputs(), runs(self.task).div_ceil(2)]);
        let kernel = gpu.kernel(fusion.specialise(kernel, data_type, [1, SIDE]))?;
        Ok(move |stream, [x, w]: [Input; 2], y, args| {
            let mut params = params;
            (params.x, params.w, params.to) = (x.address(), w.address(), params.to.bound(y, args));
            kernel.launch(stream, blocks, &params)
        })
    }
}
