//! Softmax and its gradient over a tile of short rows that follow each other in the output.
//!
//! The work for each row bounds these, so they do the least of it: one run for the whole tile, and exponentials over
//! whole vectors whatever the rows' length.

use anyroc_core::ops::softmax::Function;

use super::tile::{Tile, lowest};
use crate::memory::ViewMut;
use crate::simd::*;

pub const LONGEST: usize = 128;

pub type Kernel<R> = fn(&Tile<R>, results: ViewMut<R>);

pub fn kernel<R: Real>(function: Function) -> Option<Kernel<R>> {
    match function {
        Function::Softmax => Some(|tile, results| dispatch!(simd => softmax(simd, *tile, results))),
        Function::Gradient => Some(|tile, results| dispatch!(simd => gradient(simd, *tile, results))),
        Function::Log | Function::LogGradient => None,
    }
}

/// A row's last vector runs into the next row, whose own stores then put that right.
#[inline(always)]
fn softmax<R: Real, S: Simd>(simd: S, tile: Tile<R>, results: ViewMut<R>) {
    let (Tile { rows, len, terms, .. }, width, lowest) = (tile, lanes::<R, S>(), lowest::<R>().splat(simd));
    let whole = (len - 1) / width * width;
    for row in 0..rows {
        let (x, shifted) = (tile.inputs[0].part(row * len, len), terms.part(row * len, whole + width));
        let last = x.load_first(simd, whole, len - whole);
        let mut highest = lowest.at_least(last.first_or(len - whole, lowest));
        for_each_vector!(at, _count in whole, width => highest = highest.at_least(x.load(simd, at)));
        let maximum = highest.reduce_max();
        for_each_vector!(at, _count in whole, width => shifted.store(simd, at, x.load(simd, at) - maximum));
        shifted.store(simd, whole, last - maximum);
    }
    for at in (0..rows * len).step_by(width) {
        tile.ahead[0].values.prefetch_far(at * tile.size);
        terms.store(simd, at, terms.load(simd, at).exp_of_negative());
    }
    for row in 0..rows {
        let (terms, results) = (terms.part(row * len, whole + width), results.part(row * len, whole + width));
        let last = terms.load_first(simd, whole, len - whole);
        let mut sum = last;
        for_each_vector!(at, _count in whole, width => sum += terms.load(simd, at));
        let scale = R::ONE / sum.reduce_sum();
        for_each_vector!(at, _count in whole, width => results.store(simd, at, terms.load(simd, at) * scale));
        results.store(simd, whole, last * scale);
    }
}

#[inline(always)]
fn gradient<R: Real, S: Simd>(simd: S, tile: Tile<R>, results: ViewMut<R>) {
    let (Tile { rows, len, .. }, width) = (tile, lanes::<R, S>());
    let whole = (len - 1) / width * width;
    for row in 0..rows {
        let ([y, dy], results) = (tile.row(row, true), results.part(row * len, whole + width));
        let prefetch =
            |at: usize| tile.ahead.iter().for_each(|ahead| ahead.values.prefetch_far((row * len + at) * tile.size));
        let (last_y, last_dy) = (y.load_first(simd, whole, len - whole), dy.load_first(simd, whole, len - whole));
        let mut sum = last_y * last_dy;
        for_each_vector!(at, _count in whole, width => {
            prefetch(at);
            sum = y.load(simd, at).mul_add(dy.load(simd, at), sum);
        });
        prefetch(whole);
        let total = sum.reduce_sum();
        for_each_vector!(at, _count in whole, width => {
            results.store(simd, at, y.load(simd, at) * (dy.load(simd, at) - total));
        });
        results.store(simd, whole, last_y * (last_dy - total));
    }
}
