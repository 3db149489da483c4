//! Lays out a tile of a matrix in shared memory for `runs.h`.

use std::array::from_fn;

use anyroc_core::tensor::VECTOR_BYTES;

use super::{Divisor, bank_conflicts};
use crate::jit::source::twin;

twin! {
    #[derive(Debug)]
    pub struct Runs {
        vectors: Divisor,
        stride: u32,
        pub pitch: u32,
        period: u32,
        merged: u32,
    }
}

/// The vectors in one row of shared memory's banks.
const BANK_VECTORS: usize = 8;

/// Adjacent runs that are shorter than this many vectors move as one, at the price of some bank conflicts.
const MAX_MERGED_VECTORS: usize = 8;

/// A matrix in global memory.
#[derive(Clone, Copy, Debug)]
pub struct Strided {
    pub element_size: usize,
    /// The length of the contiguous dimension, and the stride of the other.
    pub len: usize,
    stride: usize,
    /// Whether every run starts at a vector.
    pub is_aligned: bool,
    /// Whether it is stored to, which makes the partial vectors at a run's ends dearer than bank conflicts.
    pub is_written: bool,
    /// The bank conflicts of the kernel's accesses, by the whole vectors in the pitch.
    conflicts: [usize; BANK_VECTORS],
}

impl Strided {
    /// `place(lane, pitch)` is the element that a lane accesses in shared memory, as the first of `access_bytes`.
    pub fn new(
        element_size: usize,
        [len, stride]: [usize; 2],
        is_aligned: bool,
        access_bytes: usize,
        place: impl Fn(usize, usize) -> usize,
    ) -> Self {
        let width = VECTOR_BYTES / element_size;
        let pitches = from_fn(|vectors| (BANK_VECTORS + vectors) * width + stride % width);
        let conflicts = pitches.map(|pitch| bank_conflicts(access_bytes, |lane| place(lane, pitch) * element_size));
        Self { element_size, len, stride, is_aligned, is_written: false, conflicts }
    }

    pub fn width(&self) -> usize {
        VECTOR_BYTES / self.element_size
    }

    pub fn is_merged(&self, tile_len: usize) -> bool {
        let is_short = self.is_written || self.len < MAX_MERGED_VECTORS * self.width();
        tile_len >= self.len && self.stride == self.len && is_short && !self.len.is_multiple_of(self.width())
    }

    /// For tiles whose runs have up to `tile_len` elements.
    pub fn pitch(&self, tile_len: usize) -> usize {
        if self.is_merged(tile_len) {
            return self.stride;
        }
        let (width, len) = (self.width(), tile_len.min(self.len));
        // No two runs may share a vector.
        let first = (len + if self.is_aligned { 0 } else { width - 1 - self.stride % width }).div_ceil(width);
        let vectors = (first..first + 4).min_by_key(|vectors| self.conflicts[vectors % BANK_VECTORS]);
        vectors.unwrap_or(first) * width + self.stride % width
    }

    /// How many more passes than one the kernel's accesses to such a tile take.
    pub fn conflicts(&self, tile_len: usize) -> usize {
        self.conflicts[self.pitch(tile_len) / self.width() % BANK_VECTORS]
    }

    /// The shared memory in which `count` runs of `len` elements may be read, in a tile whose runs have `tile_len`.
    pub fn bytes(&self, tile_len: usize, [len, count]: [usize; 2]) -> usize {
        ((count - 1) * self.pitch(tile_len) + len + self.width()).next_multiple_of(self.width()) * self.element_size
    }

    /// The vectors that a tile's runs may touch.
    pub fn vectors(&self, [tile_len, count]: [usize; 2]) -> [usize; 2] {
        let len = tile_len.min(self.len);
        match self.is_merged(tile_len) {
            true => [(len * count).div_ceil(self.width()) + 1, 1],
            false => [len.div_ceil(self.width()) + usize::from(!self.is_aligned), count],
        }
    }

    /// The period that costs a thread the fewest instructions, and about how many.
    pub fn period(&self, tile: [usize; 2], threads: usize) -> (usize, usize) {
        let [vectors, count] = self.vectors(tile);
        if self.is_merged(tile[0]) {
            return (1, 20 + 20 * vectors.div_ceil(4 * threads));
        }
        let unit = if count == 1 { 1 } else { self.width() >> (self.stride | self.width()).trailing_zeros() };
        let periods = (1..=3).map(|passes| (passes * threads / vectors / unit).clamp(1, count.div_ceil(unit)) * unit);
        let costs = periods
            .map(|period| (period, (period * vectors).div_ceil(threads) * (35 + 24 * count.div_ceil(4 * period))));
        costs.min_by_key(|&(_, instructions)| instructions).expect("there are three")
    }

    pub fn runs(&self, tile: [usize; 2], threads: usize) -> Runs {
        let [stride, pitch, period] =
            [self.stride, self.pitch(tile[0]), self.period(tile, threads).0].map(|n| n as u32);
        let (vectors, merged) = (Divisor::new(self.vectors(tile)[0]), self.is_merged(tile[0]).into());
        Runs { vectors, stride, pitch, period, merged }
    }
}
