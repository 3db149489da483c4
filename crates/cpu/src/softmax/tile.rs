//! The passes over a tile whose rows are dense and whose sets are its rows or its columns.
//!
//! Each pass covers the whole tile before the next starts, so that short sets do not wait on their own reductions.
//! The summing pass is bound by the exponential, so it prefetches the next tile.

use anyroc_core::ops::MAX_F32_TERMS;
use anyroc_core::ops::softmax::Function;

use crate::convert::{Writer, add_to_f64};
use crate::memory::{View, ViewMut};
use crate::simd::*;

/// Longer rows reach the writer in pieces.
pub const MAX_RUN: usize = 256;

#[derive(Clone, Copy)]
pub struct NextTile<'a> {
    pub values: View<'a, u8>,
    pub pitch: usize,
}

#[derive(Clone, Copy)]
pub struct Tile<'a, R> {
    pub rows: usize,
    pub len: usize,
    /// Row after row, without gaps.
    pub inputs: [View<'a, R>; 2],
    /// Keeps softmax's exponentials between two passes. Like the two below, it has slack at its end.
    pub terms: ViewMut<'a, R>,
    /// One for each set.
    pub maxima: ViewMut<'a, R>,
    pub totals: ViewMut<'a, R>,
    /// The f64 totals of long columns, to which `totals` is added block by block.
    pub totals64: ViewMut<'a, f64>,
    /// The next tile of each input, whose elements have `size` bytes.
    pub next: [NextTile<'a>; 2],
    pub size: usize,
}

pub struct Kernels<R: Real> {
    /// Gradients have none. A maximum is finite or +∞, so that a piece of -∞ sums to 0.
    pub maxima: fn(&Tile<R>),
    pub totals: fn(&Tile<R>),
    /// Overwrites the totals. The last argument is the output's offset, its pitch and its stride along a row.
    pub results: fn(&Tile<R>, &mut Writer<R>, [usize; 3]),
}

impl<R: Real> Kernels<R> {
    pub fn new(function: Function, columns: bool) -> Self {
        if columns { Self::oriented::<true>(function) } else { Self::oriented::<false>(function) }
    }

    fn oriented<const COLUMNS: bool>(function: Function) -> Self {
        match function {
            Function::Softmax => Passes::<COLUMNS, false, false>::kernels(),
            Function::Log => Passes::<COLUMNS, false, true>::kernels(),
            Function::Gradient => Passes::<COLUMNS, true, false>::kernels(),
            Function::LogGradient => Passes::<COLUMNS, true, true>::kernels(),
        }
    }
}

struct Passes<const COLUMNS: bool, const GRADIENT: bool, const LOG: bool>;

impl<const COLUMNS: bool, const GRADIENT: bool, const LOG: bool> Passes<COLUMNS, GRADIENT, LOG> {
    fn kernels<R: Real>() -> Kernels<R> {
        Kernels {
            maxima: if GRADIENT { |_| () } else { |tile| dispatch!(simd => maxima::<R, _, COLUMNS>(simd, *tile)) },
            totals: |tile| dispatch!(simd => Self::totals(simd, *tile)),
            results: |tile, writer, output| dispatch!(simd => Self::results(simd, *tile, writer, output)),
        }
    }

    /// The maxima or totals of the sets that a vector's lanes belong to.
    #[inline(always)]
    fn of_sets<R: Real, S: Simd>(simd: S, statistics: ViewMut<R>, row: usize, at: usize) -> Vector<R, S> {
        if COLUMNS { statistics.load(simd, at) } else { statistics.get(row).splat(simd) }
    }

    #[inline(always)]
    fn totals<R: Real, S: Simd>(simd: S, tile: Tile<R>) {
        let (block, is_long) = (MAX_F32_TERMS * lanes::<R, S>(), COLUMNS && tile.rows > MAX_F32_TERMS);
        if is_long {
            tile.totals64.fill(0.0);
        }
        for row in 0..tile.rows {
            if COLUMNS {
                Self::add_terms(simd, &tile, row, 0, tile.len);
                if is_long && ((row + 1).is_multiple_of(MAX_F32_TERMS) || row + 1 == tile.rows) {
                    add_to_f64(*tile.totals.part(0, tile.len), tile.totals64);
                }
                continue;
            }
            let (mut start, mut total) = (0, 0.0);
            while start < tile.len {
                total += Self::add_terms(simd, &tile, row, start, block.min(tile.len - start)).reduce_sum().to_f64();
                start += block;
            }
            tile.totals.set(row, R::from_f64(total));
        }
        if is_long {
            (0..tile.len).for_each(|at| tile.totals.set(at, R::from_f64(tile.totals64.get(at))));
        }
    }

    /// Takes `len` elements of a row from `start` on. It adds to the totals of columns, or else gives the row's sums.
    #[inline(always)]
    fn add_terms<R: Real, S: Simd>(simd: S, tile: &Tile<R>, row: usize, start: usize, len: usize) -> Vector<R, S> {
        let (zero, [first, second]) = (R::ZERO.splat(simd), tile.row(row, GRADIENT));
        let (first, second, terms) =
            (first.part(start, len), second.part(start, len), tile.terms.skip(row * tile.len + start));
        let (mut sum, row_maximum) = (zero, Self::of_sets(simd, tile.maxima, row, 0));
        for_each_vector!(at, count in len, lanes::<R, S>() => {
            for next in &tile.next[..1 + usize::from(GRADIENT)] {
                next.values.prefetch_l2(row * next.pitch + (start + at) * tile.size);
            }
            let term = if GRADIENT {
                let dy = second.load_first(simd, at, count);
                if LOG { dy } else { dy * first.load_first(simd, at, count) }
            } else {
                let maximum = if COLUMNS { tile.maxima.load(simd, at) } else { row_maximum };
                (first.load_first(simd, at, count) - maximum).exp_of_negative().first_or(count, zero)
            };
            if !GRADIENT && !LOG {
                terms.store(simd, at, term);
            }
            if COLUMNS {
                let starts_block = row.is_multiple_of(MAX_F32_TERMS);
                tile.totals.store(simd, at, if starts_block { term } else { tile.totals.load(simd, at) + term });
            } else {
                sum += term;
            }
        });
        sum
    }

    #[inline(always)]
    fn results<R: Real, S: Simd>(simd: S, tile: Tile<R>, writer: &mut Writer<R>, [offset, pitch, step]: [usize; 3]) {
        let sets = if COLUMNS { tile.len } else { tile.rows };
        for at in (0..if GRADIENT { 0 } else { sets }).step_by(lanes::<R, S>()) {
            let totals = tile.totals.load(simd, at).first_or(sets - at, R::ONE.splat(simd));
            tile.totals.store(simd, at, if LOG { totals.ln() } else { totals.recip() });
        }
        for row in 0..tile.rows {
            let ([first, second], terms) = (tile.row(row, GRADIENT), tile.terms.skip(row * tile.len));
            let row_statistics = [Self::of_sets(simd, tile.maxima, row, 0), Self::of_sets(simd, tile.totals, row, 0)];
            for start in (0..tile.len).step_by(MAX_RUN) {
                let len = MAX_RUN.min(tile.len - start);
                let results = writer.run(offset + row * pitch + start * step, len);
                for_each_vector!(within, count in len, lanes::<R, S>() => {
                    let at = start + within;
                    let total = if COLUMNS { tile.totals.load(simd, at) } else { row_statistics[1] };
                    let result = if GRADIENT {
                        let (y, dy) = (first.load_first(simd, at, count), second.load_first(simd, at, count));
                        if LOG { dy - y.exp() * total } else { y * (dy - total) }
                    } else if LOG {
                        let maximum = if COLUMNS { tile.maxima.load(simd, at) } else { row_statistics[0] };
                        first.load_first(simd, at, count) - maximum - total
                    } else {
                        terms.load_first(simd, at, count) * total
                    };
                    results.store(simd, within, result);
                });
            }
        }
    }
}

impl<'a, R: Real> Tile<'a, R> {
    /// One row of both inputs, or of the only one twice.
    #[inline(always)]
    pub fn row(&self, row: usize, has_two: bool) -> [View<'a, R>; 2] {
        let (at, len) = (row * self.len, self.len);
        [self.inputs[0].part(at, len), self.inputs[usize::from(has_two)].part(at, len)]
    }
}

#[inline(always)]
pub fn lowest<R: Real>() -> R {
    R::from_f64(if size_of::<R>() == 4 { f32::MIN.into() } else { f64::MIN })
}

#[inline(always)]
fn maxima<R: Real, S: Simd, const COLUMNS: bool>(simd: S, tile: Tile<R>) {
    let lowest = lowest::<R>().splat(simd);
    for row in 0..tile.rows {
        // Two accumulators alternate, to hide the latency.
        let ([x, _], mut max) = (tile.row(row, false), [lowest; 2]);
        for_each_vector!(at, count in tile.len, lanes::<R, S>() => {
            let next = x.load_first(simd, at, count);
            if COLUMNS {
                tile.maxima.store(simd, at, if row == 0 { lowest } else { tile.maxima.load(simd, at) }.at_least(next));
            } else {
                max = [max[1], max[0].at_least(next.first_or(count, lowest))];
            }
        });
        if !COLUMNS {
            tile.maxima.set(row, max[0].at_least(max[1]).reduce_max());
        }
    }
}

pub const MAX_SHORT_ROW: usize = 128;

pub type ShortKernel<R> = fn(&Tile<R>, results: ViewMut<R>);

/// Kernels for a tile of short rows that are adjacent in the output. Per-row overhead dominates, so they write
/// one run for the whole tile, and take exponentials over whole vectors whatever the rows' length.
pub fn short_kernel<R: Real>(function: Function) -> Option<ShortKernel<R>> {
    match function {
        Function::Softmax => Some(|tile, results| dispatch!(simd => short_softmax(simd, *tile, results))),
        Function::Gradient => Some(|tile, results| dispatch!(simd => short_gradient(simd, *tile, results))),
        Function::Log | Function::LogGradient => None,
    }
}

/// A row's last vector spills into the next row, whose own stores then overwrite it.
#[inline(always)]
fn short_softmax<R: Real, S: Simd>(simd: S, tile: Tile<R>, results: ViewMut<R>) {
    let (Tile { rows, len, terms, .. }, width, lowest) = (tile, lanes::<R, S>(), lowest::<R>().splat(simd));
    let whole = (len - 1) / width * width;
    for row in 0..rows {
        let (x, shifted) = (tile.inputs[0].part(row * len, len), terms.part(row * len, whole + width));
        let last = x.load_first(simd, whole, len - whole);
        let mut max = lowest.at_least(last.first_or(len - whole, lowest));
        for_each_vector!(at, _count in whole, width => max = max.at_least(x.load(simd, at)));
        let maximum = max.reduce_max();
        for_each_vector!(at, _count in whole, width => shifted.store(simd, at, x.load(simd, at) - maximum));
        shifted.store(simd, whole, last - maximum);
    }
    for at in (0..rows * len).step_by(width) {
        tile.next[0].values.prefetch_l2(at * tile.size);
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
fn short_gradient<R: Real, S: Simd>(simd: S, tile: Tile<R>, results: ViewMut<R>) {
    let (Tile { rows, len, .. }, width) = (tile, lanes::<R, S>());
    let whole = (len - 1) / width * width;
    for row in 0..rows {
        let ([y, dy], results) = (tile.row(row, true), results.part(row * len, whole + width));
        let prefetch =
            |at: usize| tile.next.iter().for_each(|next| next.values.prefetch_l2((row * len + at) * tile.size));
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
