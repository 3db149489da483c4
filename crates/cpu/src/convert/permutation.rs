//! Copies of short or strided rows by a permutation of lanes, where whole rows or a square transpose would leave most
//! of a register empty.
//!
//! A step fills one register of the output from a few *windows*, which are registers of the input. It takes a load and a
//! shuffle for each window, and one masked store.
#![allow(unsafe_code)]

use super::strided::{CopyNest, Loop};
use crate::memory::cache::is_amd;
use crate::memory::{View, ViewMut};
use crate::simd::*;

const MAX_WINDOWS: usize = 8;

/// How one step covers the two inner loops of a copy. Everything is counted in 32-bit lanes.
#[derive(Clone, Copy)]
pub struct Permutation {
    loops: [Loop; 2],
    /// The lanes of an element, and the elements of a step along each loop.
    element: usize,
    extent: [usize; 2],
    windows: usize,
    /// The loop whose every index has a window of its own. Otherwise the windows are adjacent.
    split: Option<usize>,
    /// For both loops in full.
    pub cycles: usize,
}

/// For each lane of the output, its window and its lane there.
struct Tables {
    windows: [u32; 16],
    lanes: [u32; 16],
    window_pitch: usize,
    /// The lanes that are stored, as a bit mask.
    written: u32,
}

impl Permutation {
    /// The first loop must have the lesser stride in the output. `bytes` is the size of an element.
    #[inline]
    pub fn new(loops: [Loop; 2], bytes: usize) -> Option<Self> {
        let (lanes, element) = (permutable_lanes()?, bytes / 4);
        let loops =
            loops.map(|axis| Loop { strides: axis.strides.map(|stride| stride.saturating_mul(element)), ..axis });
        let [along, across] = loops;
        let fitting = |room: usize, stride: usize| if stride > room { 1 } else { room / stride.max(1) + 1 };
        let width = along.len.min(fitting(lanes - element, along.strides[1]));
        let span = (width - 1) * along.strides[1] + element;
        let has_rows = width == along.len && across.strides[1] >= span;
        let height = if has_rows { across.len.min(fitting(lanes - span, across.strides[1])) } else { 1 };
        let reach = |extent: [usize; 2]| [0, 1].map(|dim| (extent[dim] - 1) * loops[dim].strides[0]);
        let option = |extent: [usize; 2], split: Option<usize>| {
            let [first, second] = reach(extent);
            let windows = split.map_or((first + second + element).div_ceil(lanes), |dim| extent[dim]);
            // AMD's cores before AVX-512 take a masked store lane by lane.
            let store = if lanes == 8 && extent[0] * extent[1] * element < lanes && is_amd() { 12 } else { 3 };
            let steps = along.len.div_ceil(extent[0]) * across.len.div_ceil(extent[1]);
            (windows <= MAX_WINDOWS).then(|| Self {
                loops,
                element,
                extent,
                windows,
                split,
                cycles: steps * (3 * windows / 2 + store),
            })
        };
        let in_one_window = |dim: usize| fitting(lanes - element, loops[dim].strides[0]);
        let options = [
            option([width, height], None),
            option([width, height.min(in_one_window(1))], Some(0)),
            option([width, height], Some(1)).filter(|_| width <= in_one_window(0)),
        ];
        let best = options.into_iter().flatten().min_by_key(|option| option.cycles);
        best.filter(|best| best.extent != [1; 2] && along.strides[1] > 0)
    }

    fn tables(&self, lanes: usize) -> Tables {
        let Self { loops, element, extent, split, .. } = *self;
        let window_pitch = split.map_or(lanes, |dim| loops[dim].strides[0]);
        let mut tables = Tables { windows: [u32::MAX; 16], lanes: [0; 16], window_pitch, written: 0 };
        for row in 0..extent[1] {
            for column in 0..extent[0] {
                let [from, to] = [0, 1].map(|side| column * loops[0].strides[side] + row * loops[1].strides[side]);
                let window = split.map_or(from >> lanes.trailing_zeros(), |dim| [column, row][dim]);
                for part in 0..element {
                    tables.windows[to + part] = window as u32;
                    tables.lanes[to + part] = (from + part - window * window_pitch) as u32;
                    tables.written |= 1 << (to + part);
                }
            }
        }
        tables
    }

    /// `nest` gives the outer loops. The two views must not overlap, since steps at the ends may repeat elements.
    #[inline(never)]
    pub fn copy(&self, nest: &CopyNest, from: View<u32>, to: ViewMut<u32>) {
        match self.windows {
            1 => dispatch!(simd => self.run::<_, 1>(simd, nest, from, to)),
            2 => dispatch!(simd => self.run::<_, 2>(simd, nest, from, to)),
            3 => dispatch!(simd => self.run::<_, 3>(simd, nest, from, to)),
            4 => dispatch!(simd => self.run::<_, 4>(simd, nest, from, to)),
            5 => dispatch!(simd => self.run::<_, 5>(simd, nest, from, to)),
            _ => dispatch!(simd => self.run::<_, MAX_WINDOWS>(simd, nest, from, to)),
        }
    }

    #[inline(always)]
    fn run<S: Simd, const WINDOWS: usize>(self, simd: S, nest: &CopyNest, from: View<u32>, to: ViewMut<u32>) {
        if const { !is_avx2::<S>() && !is_avx512::<S>() } {
            unreachable!("this level has no permutations");
        }
        let (lanes, Self { element, windows, .. }) = (S::u32s::LEN, self);
        let Tables { windows: own_windows, lanes: order, window_pitch, written } = self.tables(lanes);
        let [own_windows, order] =
            [own_windows, order].map(inlined!(|table| S::u32s::from_slice(simd, &table[..lanes])));
        let mut masks = [own_windows.simd_eq(0); WINDOWS];
        masks.iter_mut().zip(0u32..).for_each(inlined!(|(mask, window)| *mask = own_windows.simd_eq(window)));
        let reach = (windows - 1) * window_pitch + lanes;
        // The inner loop is the one that stays in the same cache lines, unless it has only one step.
        let advance = |dim: usize| match self.extent[dim] < self.loops[dim].len {
            true => self.extent[dim] * self.loops[dim].strides[0].min(self.loops[dim].strides[1]),
            false => usize::MAX,
        };
        let inner = usize::from(advance(1) < advance(0));
        let [(inner, inner_extent), (outer, outer_extent)] =
            [inner, 1 - inner].map(|dim| (self.loops[dim], self.extent[dim]));
        let step = inlined!(|from: View<u32>, to: ViewMut<u32>| {
            let mut values = S::u32s::splat(simd, 0);
            unroll!(8, window => if window < WINDOWS && (WINDOWS < MAX_WINDOWS || window < windows) {
                let bits = match from.len() >= reach {
                    // SAFETY: `reach` is the end of the last window.
                    true => unsafe { from.part_unchecked(window * window_pitch, lanes) }.load_bits(simd, 0),
                    false => {
                        let rest = from.skip(window * window_pitch);
                        rest.load_first_bits(simd, 0, rest.len()).bitcast()
                    }
                };
                let moved = permute::<S>(bits, order);
                values = if window == 0 { moved } else { masks[window].select(moved, values) };
            });
            to.store_lanes(simd, 0, written, values);
        });
        let (last, span) = (inner.len - inner_extent, (u32::BITS - written.leading_zeros()) as usize);
        nest.planes(inlined!(|start: [usize; 2]| {
            let mut row = 0;
            while row < outer.len {
                let top = row.min(outer.len - outer_extent);
                let from = from.skip(start[0] * element + top * outer.strides[0]);
                let to = to.part(start[1] * element + top * outer.strides[1], last * inner.strides[1] + span);
                let (is_inside, mut column) = (from.len() >= last * inner.strides[0] + reach, 0);
                // SAFETY: `to` holds the last step, and so does `from` if it `is_inside`.
                let unchecked = inlined!(|column: usize| unsafe {
                    let [read, at] = [column * inner.strides[0], column * inner.strides[1]];
                    step(from.part_unchecked(read, reach), to.part_unchecked(at, span))
                });
                if is_inside {
                    while column < last {
                        unchecked(column);
                        column += inner_extent;
                    }
                    unchecked(last);
                }
                while !is_inside && column < inner.len {
                    step(from.skip(column.min(last) * inner.strides[0]), to.skip(column.min(last) * inner.strides[1]));
                    column += inner_extent;
                }
                row += outer_extent;
            }
        }))
    }
}
