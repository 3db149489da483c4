//! The second level of long sums: every so often f32 accumulators are added to f64 totals, and start again.

use anyroc_core::error::Result;
use anyroc_core::ops::MAX_F32_TERMS;

use crate::convert::add_to_f64;
use crate::memory::{Scratch, View, ViewMut};
use crate::simd::Real;

/// It is empty, and does nothing, if the sums are short.
#[derive(Clone, Copy)]
pub struct Totals<'a>(pub ViewMut<'a, f64>);

impl Totals<'_> {
    /// For each of some threads, `len` totals of sums that round this many times.
    pub fn scratch<R>(threads: usize, len: usize, roundings: usize) -> Result<Scratch<f64>> {
        Scratch::new(threads, if size_of::<R>() == 4 && roundings > MAX_F32_TERMS { len } else { 0 })
    }

    /// One of several of this length.
    pub fn part(self, number: usize, len: usize) -> Self {
        if self.0.is_empty() { self } else { Self(self.0.part(number * len, len)) }
    }

    pub fn clear(self) {
        self.0.fill(0.0);
    }

    /// Multiplies each row by a factor for each column.
    pub fn rescale<R: Real>(self, factors: View<R>, columns: usize) {
        for row in (0..self.0.len()).step_by(factors.len()) {
            (0..columns).for_each(|at| self.0.set(row + at, self.0.get(row + at) * factors.get(at).to_f64()));
        }
    }

    /// `sums` have just rounded for the `count`th time.
    pub fn note<R: Real>(self, sums: ViewMut<R>, count: usize) {
        if !self.0.is_empty() && count.is_multiple_of(MAX_F32_TERMS) {
            add_to_f64(*sums, self.0);
            sums.fill(R::ZERO);
        }
    }

    /// Leaves the whole of each sum in `sums`.
    pub fn finish<R: Real>(self, sums: ViewMut<R>) {
        (0..self.0.len()).for_each(|at| sums.set(at, R::from_f64(sums.get(at).to_f64() + self.0.get(at))));
    }
}
