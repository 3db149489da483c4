//! Operations on groups of elements: chains, batch norm and reductions.
//!
//! There are two ways over the data. A [`fold`] sums up each group, and a [`pass`] maps each element by its group's
//! entry in a table. Batch norm is one and then the other.

mod affine;
mod backlog;
mod batch_norm;
mod chain;
mod fold;
mod moments;
mod pass;
mod reduction;

pub(super) use batch_norm::BATCH_NORM;
pub(super) use chain::CHAIN;
pub(super) use reduction::REDUCTION;

use std::ops::Range;

use anyroc_core::tensor::Walk;

use crate::sweep::LINE;

/// Cuts some steps of a nest into runs along its innermost loop, and gives each run's steps and first offsets.
fn runs<const N: usize>(walk: &Walk<N>, mut steps: Range<usize>) -> impl Iterator<Item = (Range<usize>, [usize; N])> {
    let len = walk.axes()[0].len;
    std::iter::from_fn(move || {
        let run = steps.start..steps.end.min((steps.start / len + 1) * len);
        steps.start = run.end;
        (!run.is_empty()).then(|| (run.clone(), walk.offsets(run.start)))
    })
}

/// Whether a vector at element `at` of a row is the first in a cache line's worth, for what is done once a line.
#[inline(always)]
fn starts_line<T>(at: usize) -> bool {
    (at * size_of::<T>()).is_multiple_of(LINE)
}
