//! A tile and its patch, and the parameters of `patch.h`.

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::convolution::{Convolution, Direction};
use anyroc_core::solver::Task;
use bytemuck::Zeroable;

use crate::contraction::wgmma;
use crate::conv::staging::{Destination, PER_VECTOR};
use crate::jit::source::twin;
use crate::runtime::Gpu;
use crate::tile::{Divisor, vector_width};

/// The wgmma's M.
pub const SIDE: usize = 64;

/// The vectors of K whose weights fit the registers of a forward pass.
pub const MAX_RUNS: usize = 32;

twin! {
    #[derive(Default)]
    pub struct TapRun {
        pub slot: u32,
        pub weight: u32,
        pub taps: u32,
    }

    pub struct Params {
        pub x: usize,
        pub other: usize,
        pub partials: usize,
        pub to: Destination,
        pub channel_tiles: Divisor,
        pub tiles: [Divisor; 2],
        pub pitch: Divisor,
        pub row_phases: Divisor,
        pub items: u32,
        pub tile_lens: [u32; 2],
        pub x_lens: [u32; 2],
        pub y_lens: [u32; 2],
        pub strides: [u32; 2],
        pub pads: [u32; 2],
        pub x_strides: [u32; 4],
        pub y_strides: [u32; 3],
        pub w_strides: [u32; 3],
        pub patch_positions: u32,
        pub plane_bytes: u32,
        pub has_whole_runs: u32,
        pub last_taps: u32,
        pub last_planes: u32,
        pub zeros: u32,
        pub run_step: u32,
        pub taps: u32,
        pub share_bytes: u32,
        pub patch_offset: u32,
        pub dy_pitch: u32,
        pub has_row_vectors: u32,
        pub unused: u32,
        pub runs: [TapRun; MAX_RUNS],
    }
}

pub fn pair<T: Copy>(values: &[T]) -> [T; 2] {
    [1, 2].map(|back| values[values.len() - back])
}

/// The adjacent taps of one vector.
pub fn run_len(task: &Convolution) -> usize {
    PER_VECTOR / task.group_inputs().next_power_of_two()
}

pub fn runs(task: &Convolution) -> usize {
    task.filter()[1] * task.filter()[2].div_ceil(run_len(task))
}

/// Whether the rows of `y` are whole, aligned vectors.
pub fn has_row_vectors(task: &Task<Convolution>) -> bool {
    let steps = task.y.strides()[..4].iter().chain(&task.y.lens()[4..]).copied();
    task.y.strides()[4] == 1 && vector_width(task.aligned, 2, steps) == PER_VECTOR
}

pub fn check(gpu: &Gpu, task: &Task<Convolution>, direction: Direction, max_runs: usize) -> Result<()> {
    wgmma::availability(gpu)?;
    let is_plain = task.direction == direction && task.groups == 1 && !task.scaled && task.is_2d();
    ensure!(
        is_plain && task.x.data_type.size() == 2,
        Unsupported,
        "only a half-typed, plain {direction:?} is supported"
    );
    ensure!(task.group_inputs() <= 4 && runs(task) <= max_runs, Unsupported, "the weights do not fit the registers");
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

/// Pairs are width and height.
#[derive(Clone, Copy)]
pub struct Patch<'a> {
    pub task: &'a Task<Convolution>,
    /// Of the tile.
    pub lens: [usize; 2],
}

impl Patch<'_> {
    /// The positions from one run of a row's taps to the next.
    pub fn run_step(&self) -> usize {
        run_len(self.task) / self.task.windows[2].stride
    }

    pub fn pitch(&self) -> usize {
        let positions = self.lens[0] + (self.task.filter()[2] - 1) / run_len(self.task) * self.run_step();
        positions.next_multiple_of(if self.stores_row_vectors() { PER_VECTOR } else { 1 })
    }

    pub fn stores_row_vectors(&self) -> bool {
        self.task.direction == Direction::Forward
            && has_row_vectors(self.task)
            && self.lens[0].is_multiple_of(PER_VECTOR)
    }

    pub fn rows(&self) -> usize {
        (self.lens[1] - 1) * self.task.windows[1].stride + self.task.filter()[1]
    }

    pub fn tiles(&self) -> [usize; 2] {
        [0, 1].map(|dim| pair(&self.task.output_image())[dim].div_ceil(self.lens[dim]))
    }

    /// Of one tile of channels.
    pub fn items(&self) -> usize {
        self.tiles().iter().product::<usize>() * self.task.batch()
    }

    pub fn channel_tiles(&self) -> usize {
        self.task.group_outputs().div_ceil(SIDE)
    }

    pub fn positions(&self) -> usize {
        self.rows() * self.pitch()
    }

    /// Those that both directions have.
    pub fn params(&self) -> Params {
        let Convolution { x, w, y, windows, .. } = &self.task.problem;
        let narrow = |values: [usize; 2]| values.map(|value| value as u32);
        Params {
            to: Destination::new(y, self.task.aligned),
            channel_tiles: Divisor::new(self.channel_tiles()),
            tiles: self.tiles().map(Divisor::new),
            pitch: Divisor::new(self.pitch()),
            items: self.items() as u32,
            tile_lens: narrow(self.lens),
            x_lens: narrow(pair(x.lens())),
            y_lens: narrow(pair(y.lens())),
            strides: narrow(pair(windows).map(|window| window.stride)),
            pads: narrow(pair(windows).map(|window| window.pad)),
            x_strides: [4, 3, 0, 1].map(|dim| x.strides()[dim] as u32),
            y_strides: [4, 3, 0].map(|dim| y.strides()[dim] as u32),
            w_strides: [4, 1, 0].map(|dim| w.strides()[dim] as u32),
            patch_positions: self.positions() as u32,
            ..Params::zeroed()
        }
    }
}
