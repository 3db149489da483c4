//! One way to divide a correlation into tiles and steps, and what follows from it.

use std::array::from_fn;

use num_integer::gcd;

use super::problem::{AXES, Correlation};

/// The bits of a word that hold a box's coordinates.
const COORDINATE_BITS: u32 = 30;

/// The most columns that the epilogue has in shared memory at once.
pub const STAGED_COLUMNS: usize = 64;

/// What a kernel is compiled for, beside its type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Shape {
    pub tile_n: usize,
    /// A warp's fragments of 16 rows.
    pub m_frags: usize,
    /// Those that multiply.
    pub warps: usize,
    /// On one SM at a time.
    pub blocks: usize,
    /// A thread's loads in flight.
    pub load_registers: usize,
    /// A block's share of its SM's.
    pub shared_bytes: usize,
    /// Whether it is one of the warp-specialised kernels.
    pub uses_wgmma: bool,
}

impl Shape {
    pub fn tile_m(&self) -> usize {
        16 * self.m_frags * self.warps
    }
}

/// How an axis is divided.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Division {
    /// Of a tile.
    pub pixels: usize,
    /// How far apart they are. At the filter's dilation, they share their inputs.
    pub lattice: usize,
    /// Adjacent taps that count as channels, where there are too few of those to fill a vector.
    pub folded_taps: usize,
    /// The phases that count as columns: all, or 1.
    pub folded_phases: usize,
    /// Adjacent taps that count as columns, where there are too few of those to fill a fragment.
    pub column_taps: usize,
    /// Of a step, not counting either of those.
    pub box_taps: usize,
}

impl Division {
    /// The adjacent taps that one tap of a box stands for.
    pub fn tap_run(&self) -> usize {
        self.folded_taps * self.column_taps
    }
}

/// A patch along one axis: `phases` runs of `len` inputs. A run steps by the stride, and the next starts a tap later.
#[derive(Clone, Copy, Debug, Default)]
pub struct PatchAxis {
    pub len: usize,
    pub phases: usize,
    pub stride: usize,
    pub dilation: usize,
}

impl PatchAxis {
    /// How far along a run the inputs of tap `phases` are.
    pub fn period_step(&self) -> usize {
        self.phases * self.dilation / self.stride
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Access {
    Vectors,
    MisalignedVectors,
    Elements,
    Folded,
}

#[derive(Clone, Copy, Debug)]
pub struct Tiling<'a> {
    pub problem: &'a Correlation,
    pub shape: Shape,
    pub axes: [Division; AXES],
    pub patch: [PatchAxis; AXES],
    pub tile_columns: usize,
    /// Of the input's channels, in one step.
    pub vectors: usize,
    pub splits: usize,
    /// Of the pipeline in shared memory.
    pub stages: usize,
    /// Whether the operands survive the epilogue, for the next tile.
    pub keeps_operands: bool,
}

impl<'a> Tiling<'a> {
    pub fn new(problem: &'a Correlation, shape: Shape, axes: [Division; AXES]) -> Self {
        let patch = from_fn(|dim| {
            let (axis, Division { pixels, lattice, box_taps, .. }) = (&problem.axes[dim], axes[dim]);
            let (stride, dilation) = (axis.stride * lattice, axis.dilation * axes[dim].tap_run());
            let apart = PatchAxis { len: pixels, phases: box_taps, stride, dilation };
            if box_taps == 1 {
                return apart;
            }
            let mut shared = PatchAxis { phases: stride / gcd(stride, dilation), ..apart };
            shared.len += (box_taps - 1) / shared.phases * shared.period_step();
            if shared.len * shared.phases < pixels * box_taps { shared } else { apart }
        });
        let mut tiling = Self {
            problem,
            shape,
            axes,
            patch,
            tile_columns: 0,
            vectors: 1,
            splits: 1,
            stages: 1,
            keeps_operands: false,
        };
        // Tiles get equal shares, of whole vectors or of whole runs of phases.
        let run = if problem.is_channels_last(1) || axes[0].folded_phases == 1 {
            problem.per_vector()
        } else {
            axes[0].folded_phases
        };
        let (runs, room) = (tiling.columns().div_ceil(run), shape.tile_n / run);
        tiling.tile_columns = if room == 0 { shape.tile_n } else { runs.div_ceil(runs.div_ceil(room)) * run };
        tiling
    }

    pub fn split(self, splits: usize) -> Self {
        Self { splits, ..self }
    }

    fn product(&self, of: impl Fn(usize) -> usize) -> usize {
        (0..AXES).map(of).fold(1, usize::saturating_mul)
    }

    /// The input's, with the folded taps.
    pub fn channels(&self) -> usize {
        self.problem.channels[0].len * self.product(|dim| self.axes[dim].folded_taps)
    }

    pub fn channel_vectors(&self) -> usize {
        self.channels().div_ceil(self.problem.per_vector())
    }

    pub fn columns(&self) -> usize {
        self.problem.channels[1].len * self.product(|dim| self.axes[dim].folded_phases * self.axes[dim].column_taps)
    }

    /// Those of a tile that are left once its column taps are added up.
    pub fn output_columns(&self) -> usize {
        self.tile_columns.min(self.columns()) / self.axes[0].column_taps
    }

    /// The pixels of a tile that are not its overlap with the next.
    pub fn tile_outputs(&self, dim: usize) -> usize {
        self.axes[dim].pixels - (self.axes[dim].column_taps - 1) * self.problem.axes[dim].dilation
    }

    pub fn column_tiles(&self) -> usize {
        self.columns().div_ceil(self.tile_columns)
    }

    /// Those that are not folded. A wgrad's last may have fewer folded into it.
    pub fn taps(&self, dim: usize) -> usize {
        self.problem.axes[dim].taps.div_ceil(self.axes[dim].tap_run())
    }

    pub fn phases(&self, dim: usize) -> usize {
        self.problem.axes[dim].phases / self.axes[dim].folded_phases
    }

    pub fn tap_boxes(&self, dim: usize) -> usize {
        self.taps(dim).div_ceil(self.axes[dim].box_taps)
    }

    pub fn tiles_along(&self, dim: usize) -> usize {
        let lattice = self.axes[dim].lattice;
        self.problem.axes[dim].pixels.div_ceil(self.tile_outputs(dim) * lattice) * lattice
    }

    pub fn box_taps(&self) -> usize {
        self.product(|dim| self.axes[dim].box_taps)
    }

    pub fn pixel_tiles(&self) -> usize {
        self.product(|dim| self.tiles_along(dim))
    }

    /// The tiles of one box of pixels, each with weights of its own.
    pub fn weight_sets(&self) -> usize {
        self.column_tiles().saturating_mul(self.product(|dim| self.phases(dim)))
    }

    /// The boxes of taps times the runs of channels. They divide K, or a wgrad's M.
    pub fn steps(&self) -> usize {
        self.product(|dim| self.tap_boxes(dim)) * self.channel_vectors().div_ceil(self.vectors)
    }

    pub fn tiles(&self) -> usize {
        let rows = if self.problem.is_wgrad() { self.steps() } else { self.pixel_tiles() };
        rows.saturating_mul(self.weight_sets()).saturating_mul(self.problem.groups)
    }

    /// The steps of a tile's sums, before they are split.
    pub fn k_steps(&self) -> usize {
        if self.problem.is_wgrad() { self.pixel_tiles() } else { self.steps() }
    }

    pub fn rows(&self) -> usize {
        self.product(|dim| self.axes[dim].pixels)
    }

    /// The pixels in the tables of the patch and of the rows.
    pub fn listed_pixels(&self) -> [usize; 2] {
        let rows = match self.problem.is_wgrad() {
            true => self.rows().next_multiple_of(4 * self.problem.per_vector()),
            false => self.shape.tile_m(),
        };
        [self.product(|dim| self.patch[dim].len * self.patch[dim].phases), rows]
    }

    /// The vectors of each pixel that a step loads of the input, and of a wgrad's `dy`.
    pub fn loaded_vectors(&self) -> [usize; 2] {
        [self.vectors, if self.problem.is_wgrad() { self.tile_columns / self.problem.per_vector() } else { 0 }]
    }

    /// A step's vectors of weights for one column, in whole fragments.
    pub fn k_vectors(&self) -> usize {
        (self.box_taps() * self.vectors).next_multiple_of(4)
    }

    /// Of a tile's 16 rows.
    pub fn fragments(&self) -> usize {
        let is_wgrad = self.problem.is_wgrad();
        if is_wgrad { self.box_taps() * self.vectors * self.problem.per_vector() } else { self.rows() }.div_ceil(16)
    }

    /// The warps of a wgrad that have different fragments.
    pub fn m_warps(&self) -> usize {
        if self.shape.uses_wgmma {
            self.shape.warps
        } else {
            self.fragments().div_ceil(self.shape.m_frags).next_power_of_two()
        }
    }

    /// Those that have the same ones, and share the pixels.
    pub fn k_warps(&self) -> usize {
        self.shape.warps / self.m_warps()
    }

    /// The f32 accumulators of a tile.
    pub fn partials(&self) -> usize {
        self.fragments() * 16 * self.shape.tile_n
    }

    pub fn access(&self, side: usize) -> Access {
        let problem = self.problem;
        if side == 0 && self.channels() > problem.channels[0].len {
            Access::Folded
        } else if problem.channel_width(side) == problem.per_vector() {
            Access::Vectors
        } else if problem.is_channels_last(side) && problem.aligned && problem.per_vector() == 8 {
            Access::MisalignedVectors
        } else {
            Access::Elements
        }
    }

    /// The code that the kernel needs: a bit for each access, the width of a store, and whether it adds up column taps.
    pub fn paths(&self) -> (usize, usize, bool) {
        let [first, second] = [0, 1].map(|side| 1 << self.access(side) as usize);
        match (self.problem.is_wgrad(), self.axes[0].column_taps > 1) {
            (true, _) => (first | second, 0, false),
            (false, true) => (first, 0, true),
            (false, false) => (first, self.row_stores().unwrap_or_default()[0], false),
        }
    }

    /// The largest coordinate in a box of the input or the output.
    pub fn reach(&self, side: usize, dim: usize) -> usize {
        let (axis, division, patch) = (&self.problem.axes[dim], self.axes[dim], self.patch[dim]);
        let folded = (division.folded_taps - 1) * axis.dilation;
        match side {
            0 => (patch.len - 1) * patch.stride + (patch.phases - 1) * patch.dilation + folded,
            _ => (division.pixels - 1) * division.lattice * axis.phases + division.folded_phases - 1,
        }
    }

    /// The width of that coordinate's bit field, with its guard bit.
    pub fn field_bits(&self, side: usize, dim: usize) -> u32 {
        usize::BITS - self.reach(side, dim).leading_zeros() + 1
    }

    pub fn coordinates_fit(&self) -> bool {
        (0..2).all(|side| (0..AXES).map(|dim| self.field_bits(side, dim)).sum::<u32>() <= COORDINATE_BITS)
    }

    /// The output's columns that one thread stores at once, and the threads that share a row. `None` if they are planes.
    pub fn row_stores(&self) -> Option<[usize; 2]> {
        let problem = self.problem;
        if problem.is_channels_last(1) {
            let width = problem.channel_width(1);
            let width = if width == problem.per_vector() { width } else { width.min(problem.per_vector() / 4) };
            return Some([width, self.tile_columns.min(self.columns()).min(STAGED_COLUMNS) / width]);
        }
        (self.columns() > problem.channels[1].len)
            .then_some([1, self.axes[0].folded_phases.min(self.tile_columns).min(STAGED_COLUMNS)])
    }
}
