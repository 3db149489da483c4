//! Index arithmetic for loop nests that are cut into tasks.

use std::ops::Range;

use anyroc_core::tensor::Walk;

/// Some iterations of a loop nest, numbered in order.
type Steps = Range<usize>;

/// The `index`th block of length `piece` within `0..len`.
#[inline(always)]
pub fn nth_block(len: usize, piece: usize, index: usize) -> Range<usize> {
    index * piece..len.min((index + 1) * piece)
}

/// Covers a range with pieces of `len`, and a shorter last one.
#[inline(always)]
pub fn ranges(all: Range<usize>, len: usize) -> impl DoubleEndedIterator<Item = Range<usize>> {
    all.clone().step_by(len).map(move |start| start..all.end.min(start + len))
}

/// The position of the `index`th element in row-major order.
#[inline]
pub fn unflatten<const N: usize>(mut index: usize, lens: [usize; N]) -> [usize; N] {
    let mut position = [0; N];
    for dim in (0..N).rev().filter(|&dim| lens[dim] > 1) {
        (position[dim], index) = (index % lens[dim], index / lens[dim]);
    }
    position
}

/// Splits a range of a loop nest's iterations where the innermost loop restarts. Gives each part's first coordinates,
/// outermost first, and its range in the innermost loop.
#[inline(always)]
pub fn segments<const N: usize>(steps: Steps, lens: [usize; N]) -> impl Iterator<Item = ([usize; N], Steps)> {
    let (mut next, mut left) = (unflatten(steps.start, lens), steps.len());
    std::iter::from_fn(move || {
        let (first, count) = (next, left.min(lens[N - 1] - next[N - 1]));
        let mut carry = count;
        for dim in (0..N).rev() {
            let wraps = next[dim] + carry == lens[dim];
            (next[dim], carry) = (if wraps { 0 } else { next[dim] + carry }, usize::from(wraps));
        }
        left -= count;
        (count > 0).then_some((first, first[N - 1]..first[N - 1] + count))
    })
}

/// The coordinates of each iteration.
#[inline(always)]
pub fn coordinates<const N: usize>(steps: Steps, lens: [usize; N]) -> impl Iterator<Item = [usize; N]> {
    segments(steps, lens).flat_map(|(first, range)| {
        range.map(move |last| std::array::from_fn(|dim| if dim == N - 1 { last } else { first[dim] }))
    })
}

/// As [`segments`] for a strided nest: each part's iterations, and its first offsets.
pub fn inner_runs<const N: usize>(walk: &Walk<N>, mut steps: Steps) -> impl Iterator<Item = (Steps, [usize; N])> {
    let len = walk.axes()[0].len;
    std::iter::from_fn(move || {
        let run = steps.start..steps.end.min((steps.start / len + 1) * len);
        steps.start = run.end;
        (!run.is_empty()).then(|| (run.clone(), walk.offsets(run.start)))
    })
}

/// The steps `i < count` for which `start + i·step` is in `target`.
#[inline(always)]
pub fn steps_within(start: usize, step: usize, count: usize, target: Range<usize>) -> Range<usize> {
    let steps = |distance: usize| count.min(if step == 1 { distance } else { distance.div_ceil(step) });
    steps(target.start.saturating_sub(start))..steps(target.end.saturating_sub(start))
}
