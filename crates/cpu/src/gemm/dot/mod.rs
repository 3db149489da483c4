//! Microkernels for the dot-product units: AMX, AVX-512 BF16, VNNI, and Arm's `sdot` and `bfdot`.
//!
//! All of them read *words*: 32 bits that hold two or four elements that are neighbours along K. Counted in words, the
//! packed operands look like those of f32, so the loops around a microkernel and its offset tables stay the same.
//! Views of words and of i32 accumulators have the type f32.
//!
//! On AMX, f32 and f16 are split into three and two bf16 *parts*, whose products are further steps along K.

#[cfg(target_arch = "x86_64")]
mod amx;
mod pack;
#[cfg(target_arch = "x86_64")]
mod staged;
mod unit;
mod vector;

use anyroc_core::error::Result;
use anyroc_core::tensor::DataType;

pub use pack::{SPARE_WORDS, Words, first_bytes};
use unit::Unit;

use super::{Arch, Cascade, MAX_CHAIN, MacroTile, OffsetTable, Offsets};
use crate::convert::{Sink, UNSCALED};
use crate::memory::{Prefetcher, ViewMut};

/// The parts of `a` and `b` that are multiplied, for one, two and three parts. From each pair to the next, only one
/// operand changes. The three pairs that f32 leaves out are zero wherever a product is an f32 number.
const PRODUCTS: [&[[usize; 2]]; 3] =
    [&[[0, 0]], &[[1, 1], [0, 1], [0, 0], [1, 0]], &[[0, 2], [0, 1], [1, 1], [1, 0], [2, 0], [0, 0]]];

/// The rows of an AMX tile, and the words in each.
const TILE: usize = 16;

/// A unit, and the type that it multiplies.
#[derive(Clone, Copy, Debug)]
pub struct Dot {
    unit: Unit,
    input: DataType,
}

/// A place for complete sums, whose columns are dense. The kernel converts them to its type.
#[derive(Clone, Copy)]
pub struct Output<'a> {
    pub to: ViewMut<'a, u8>,
    pub data_type: DataType,
    /// Each row's offsets in `a` and here. Rows that only fill a tile are missing at the end, or have [`UNUSED_ROW`].
    pub rows: Offsets<'a>,
}

pub const UNUSED_ROW: usize = usize::MAX;

impl<'a> Output<'a> {
    /// From element `at` of the sink on.
    pub fn new(sink: &Sink<'a>, at: usize, rows: Offsets<'a>) -> Self {
        Self { to: sink.bytes.skip(at * sink.data_type.size()), data_type: sink.data_type, rows }
    }
}

/// What a unit needs beside a macro-tile.
#[derive(Clone, Copy)]
struct Work<'a> {
    is_integer: bool,
    run: usize,
    /// The consecutive entries of the K offsets that belong to one run.
    #[cfg_attr(not(target_arch = "x86_64"), allow(dead_code))]
    products: usize,
    output: Option<Output<'a>>,
}

/// The biased exponents between which the nonzero values of an operand lie.
#[derive(Clone, Copy, Debug)]
pub struct Exponents {
    least: u8,
    greatest: u8,
}

impl Exponents {
    pub const NONE: Self = Self { least: u8::MAX, greatest: 0 };
    pub const ALL: Self = Self { least: 0, greatest: u8::MAX };

    pub fn merge(&mut self, other: Self) {
        *self = Self { least: self.least.min(other.least), greatest: self.greatest.max(other.greatest) };
    }

    pub fn is_finite(self) -> bool {
        self.greatest < u8::MAX
    }
}

impl Dot {
    /// The fastest unit for this type, which every processor has for i8. `is_opted_in` lets f16 ask for AMX.
    pub fn of(input: DataType, is_opted_in: bool) -> Option<Self> {
        Unit::of(input, is_opted_in).map(|unit| Self { unit, input })
    }

    pub fn is_integer(self) -> bool {
        self.input == DataType::I8
    }

    pub fn is_amx(self) -> bool {
        self.unit.row().tile_rows == TILE
    }

    pub fn beats_fma(self) -> bool {
        self.is_amx() || self.unit.row().cycles < self.per_word() as f64
    }

    pub fn parts(self) -> usize {
        match self.input {
            DataType::F32 => 3,
            DataType::F16 => 2,
            _ => 1,
        }
    }

    fn products(self) -> &'static [[usize; 2]] {
        PRODUCTS[self.parts() - 1]
    }

    /// The elements in a word.
    pub fn per_word(self) -> usize {
        self.unit.row().per_word
    }

    /// The columns of a panel of `b`.
    pub fn nr(self) -> usize {
        self.unit.row().nr
    }

    /// The columns that the kernel takes at a time.
    pub fn tile_columns(self) -> usize {
        if self.is_amx() { 2 * TILE } else { self.nr() }
    }

    /// A macro-tile's rows come in groups of this many, each with even pitches in `a` and `c`.
    pub fn tile_rows(self) -> usize {
        self.unit.row().tile_rows
    }

    /// The words that `k` elements take, with the zeros that fill AMX's last tile.
    pub fn words(self, k: usize) -> usize {
        let words = k.div_ceil(self.per_word());
        if self.is_amx() && words > TILE { words.next_multiple_of(TILE) } else { words }
    }

    /// The longest run that the kernel can take, of those that divide `words`.
    pub fn run(self, words: usize) -> usize {
        if self.is_amx() { (1..=TILE).rfind(|run| words.is_multiple_of(*run)).unwrap_or(1) } else { words }
    }

    /// The K offsets for `runs` of `run` words each. `start` gives a run's first word in a row of `a`, and its first row
    /// in a panel of `b`.
    pub fn k_table(
        self,
        [runs, run]: [usize; 2],
        part_pitches: [usize; 2],
        start: impl Fn(usize) -> [usize; 2],
    ) -> Result<OffsetTable> {
        let each = self.steps(run, run);
        OffsetTable::new(runs * each, |step| {
            let ([a, b], inner) = (start(step / each), step % each);
            if !self.is_amx() {
                return [a + inner, (b + inner) * self.nr()];
            }
            let [a_part, b_part] = self.products()[inner];
            [a + a_part * part_pitches[0], b * self.nr() + b_part * part_pitches[1]]
        })
    }

    /// The entries of such a table that cover its first `words`.
    pub fn steps(self, words: usize, run: usize) -> usize {
        if self.is_amx() { words.div_ceil(run) * self.products().len() } else { words }
    }

    /// For passes of `k` elements, each of which may go to this unit or to the FMA kernel.
    pub fn cascade(self, k: usize, steps: usize) -> Cascade {
        match self.is_integer() {
            true => Cascade::NEVER,
            false => Cascade::new(k.min(MAX_CHAIN), k.div_ceil(MAX_CHAIN).max(if self.is_amx() { steps } else { 0 })),
        }
    }

    /// Whether the unit is as accurate as FMA on such operands. It flushes subnormal inputs and sums, and none can arise
    /// while every product is a multiple of the least normal number. An infinity cannot be split into parts.
    pub fn is_accurate(self, a: Exponents, b: Exponents) -> bool {
        let fraction_bits = match self.input {
            DataType::I8 => return true,
            DataType::F32 => 23,
            DataType::F16 => 10,
            _ => 7,
        };
        let last_bit = |of: Exponents| i32::from(of.least) - 127 - fraction_bits;
        let is_taken =
            |of: Exponents| if self.parts() == 1 { of.least > 0 } else { last_bit(of) >= -126 && of.is_finite() };
        is_taken(a) && is_taken(b) && last_bit(a) + last_bit(b) >= -126
    }

    /// `c = a·b`, or `c += a·b` unless beta is 0. Alpha must be 1. The rows of `c` need room for whole cache lines.
    pub fn multiply(self, tile: &MacroTile<f32>, run: usize, queue: &mut Prefetcher) {
        self.multiply_to(None, tile, run, queue)
    }

    /// With an `output`, beta must be 0, and the sums go there. `c` is then only scratch memory.
    pub fn multiply_to(self, output: Option<Output>, tile: &MacroTile<f32>, run: usize, queue: &mut Prefetcher) {
        let work = Work { is_integer: self.is_integer(), run, products: self.products().len(), output };
        self.unit.multiply(tile, work, queue)
    }

    /// Whether the kernel can write this sink as an [`Output`].
    pub fn can_write(self, sink: &Sink) -> bool {
        let has_type = match sink.data_type {
            DataType::Bf16 => self.is_amx() && !self.is_integer(),
            DataType::I32 => self.is_integer(),
            data_type => data_type == DataType::F32,
        };
        has_type && [sink.alpha, sink.beta] == UNSCALED && sink.post_ops.is_none()
    }

    /// The cycles of a macro-tile whose K has so many words, in runs of `run`.
    pub fn cost(self, [m, n, words]: [usize; 3], run: usize) -> f64 {
        let row = self.unit.row();
        if !self.is_amx() {
            let lanes = row.nr / if row.nr == 64 || cfg!(target_arch = "aarch64") { 4 } else { 2 };
            return row.cycles * Arch { fma_lanes: lanes, nr: row.nr, ..Arch::of::<f32>() }.gemm_cost(m, n, words);
        }
        // A single tile in either direction has to wait for its loads.
        let [rows, columns] = [m, n].map(|len| (len.div_ceil(TILE) as f64).max(1.4 * self.caution()));
        300.0 + rows * columns * self.caution() * (row.cycles * self.steps(words, run) as f64 + 40.0)
    }

    /// AMX often runs well below its peak, so f32 needs a clear gain.
    fn caution(self) -> f64 {
        if self.parts() == 3 { 1.45 } else { 1.0 }
    }

    /// The cycles to pack rows of `k` elements, without those to fetch them.
    pub fn pack_cost(self, rows: usize, k: usize, transposing: bool) -> f64 {
        let vectors = rows as f64 * self.words(k).div_ceil(Arch::of::<f32>().lanes) as f64;
        100.0 + vectors * self.parts() as f64 * self.caution().powi(2) * if transposing { 8.0 } else { 2.5 }
    }

    /// What a packed form of an operand depends on.
    pub fn key(self) -> usize {
        self.unit as usize + 1
    }
}
