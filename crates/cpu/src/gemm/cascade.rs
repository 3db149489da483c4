//! Keeps a sum of any length within 1e-4 of its terms' magnitudes.
//!
//! A kernel adds a chain of products in a register, and then adds that to sums in memory. Each addition may err by
//! 2⁻²⁴ of the sum, and on constant data all err the same way. So the sums move to f64 before there are too many.

use crate::convert::add_to_f64;
use crate::memory::ViewMut;
use crate::simd::Real;

/// The most roundings that any term goes through. 1e-4 is 1,677 of them, which leaves some for alpha, beta and split-K.
pub const MAX_ROUNDINGS: usize = 1600;

/// The most products that a kernel adds in a register.
pub const MAX_CHAIN: usize = 1152;

/// Moves sums that grow in passes to f64 totals, every `period` passes.
#[derive(Clone, Copy, Debug)]
pub struct Cascade {
    period: usize,
}

impl Cascade {
    /// For sums that do not round.
    pub const NEVER: Self = Self { period: usize::MAX };

    /// Each pass makes up to `additions` additions to a sum, each of a chain of up to `chain` products.
    pub fn new(chain: usize, additions: usize) -> Self {
        Self { period: (MAX_ROUNDINGS.saturating_sub(chain) / additions.max(1)).max(1) }
    }

    pub fn needs_totals(self, passes: usize) -> bool {
        passes > self.period
    }

    /// The length of the totals for `len` sums, in elements of `R`.
    pub fn totals_len<R>(self, passes: usize, len: usize) -> usize {
        if self.needs_totals(passes) { len * size_of::<f64>() / size_of::<R>() } else { 0 }
    }

    /// Whether this pass must overwrite the sums rather than add to them.
    #[inline]
    pub fn restarts(self, pass: usize) -> bool {
        pass == 0 || (pass >= self.period && pass.is_multiple_of(self.period))
    }

    /// Call it after each pass. After the last, `sums` hold the complete sums.
    #[inline]
    pub fn carry<R: Real>(self, [pass, passes]: [usize; 2], sums: ViewMut<R>, totals: ViewMut<R>) {
        if self.needs_totals(passes) && (pass + 1 == passes || self.restarts(pass + 1)) {
            add_to_totals(sums, totals.cast().part(0, sums.len()), pass < self.period, pass + 1 == passes);
        }
    }
}

#[inline(never)]
fn add_to_totals<R: Real>(sums: ViewMut<R>, totals: ViewMut<f64>, is_first: bool, is_last: bool) {
    if is_first {
        totals.fill(0.0);
    }
    add_to_f64(*sums, totals);
    if is_last {
        (0..sums.len()).for_each(|at| sums.set(at, R::from_f64(totals.get(at))));
    }
}
