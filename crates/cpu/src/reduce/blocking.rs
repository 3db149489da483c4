//! The loops of a reduction with one result per group. A group's elements are its *members*. Reductions and batch norm
//! share it.
//!
//! A kernel takes a block: a tile of adjacent groups, with few enough members of each that partial sums in the compute
//! type stay accurate. It adds those to f64 totals. Blocks follow memory order, so small planes are read as long
//! sequences. If there are too few groups for the threads, the members are split too. The splits depend on the problem
//! alone, so the result does not depend on the number of threads.

use std::ops::Range;

use anyroc_core::error::Result;
use anyroc_core::tensor::reduce_loops::ReduceLoops;
use anyroc_core::tensor::{Axis, Walk};
use bytemuck::Pod;

use crate::memory::cache::{LINE, PREFETCH_BYTES};
use crate::memory::{Scratch, View, ViewMut};
use crate::pool;

/// The most groups in a block whose lanes are groups. Their partial sums fit L1.
const TILE: usize = 1024;

/// The range of rows in such a block: enough to amortise widening its sums, and few enough to keep them accurate.
const HEIGHTS: [usize; 2] = [64, 256];

/// The rows of such a block that are added at once, each from another part of it.
const ROW_UNROLL: usize = 4;

/// The runs that a block takes a piece of, since one access stream cannot saturate memory.
const SEQUENCES: usize = 8;

const TASK_BYTES: usize = 64 << 10;
const MAX_TASKS: usize = 256;

/// Fewer members than this would not pay for totals of their own.
const MIN_SPLIT_LEN: usize = 256;

#[derive(Clone, Copy)]
pub struct Block<'a> {
    pub offsets: [usize; 3],
    /// The offset in layout 0 of the first group's first member, which may be in another block.
    pub origin: usize,
    pub groups: Axis<3>,
    pub rows: Axis<3>,
    /// The loop that the lanes lie along. If its length is 1, the lanes are groups.
    pub run: Axis<3>,
    /// Room for one more column of partial sums than there are totals.
    pub partials: ViewMut<'a, u8>,
}

impl<'a> Block<'a> {
    /// The loop to vectorise.
    pub fn along(&self) -> Axis<3> {
        if self.run.len == 1 { self.groups } else { self.run }
    }

    /// A column of partial sums, with an entry for each group.
    #[inline(always)]
    pub fn column<R: Pod>(&self, number: usize) -> ViewMut<'a, R> {
        self.partials.cast().part(number * (TILE + LINE), self.groups.len)
    }

    /// The sets of rows that are added together, and the rows left over.
    #[inline(always)]
    pub fn interleaved_rows(&self) -> (impl Iterator<Item = [usize; ROW_UNROLL]>, Range<usize>) {
        let interleaved_rows = self.rows.len / ROW_UNROLL;
        let together =
            (0..interleaved_rows).map(move |row_set| std::array::from_fn(|part| part * interleaved_rows + row_set));
        (together, interleaved_rows * ROW_UNROLL..self.rows.len)
    }

    /// Some rows of layout `which`, where they are dense.
    #[inline(always)]
    pub fn rows_of<T: Pod, const N: usize>(&self, x: View<'a, T>, which: usize, rows: [usize; N]) -> [View<'a, T>; N] {
        let mut views = [x; N];
        for at in 0..N {
            views[at] = x.part(self.offsets[which] + rows[at] * self.rows.strides[which], self.groups.len);
        }
        views
    }

    /// In layout `which`, from group `at` of a row: along that row, or else into the next.
    #[inline(always)]
    pub fn prefetch_distance<T>(&self, which: usize, at: usize) -> usize {
        let (piece, len) = (PREFETCH_BYTES / size_of::<T>(), self.groups.len);
        if at + piece < len { piece } else { piece + self.rows.strides[which].saturating_sub(len) }
    }

    /// The offsets of one group's members.
    pub fn members(&self, group: usize) -> impl Iterator<Item = [usize; 3]> {
        let Self { offsets, groups, rows, run, .. } = *self;
        let offset = move |which: usize, row: usize, at: usize| {
            offsets[which] + group * groups.strides[which] + row * rows.strides[which] + at * run.strides[which]
        };
        (0..rows.len).flat_map(move |row| (0..run.len).map(move |at| [0, 1, 2].map(|which| offset(which, row, at))))
    }
}

/// A column for each kind of total, with an entry for each group of a block.
pub type Totals<'a, const K: usize> = [ViewMut<'a, f64>; K];

/// The reduction itself: `add` adds a block to its totals, and `merge` combines the totals of two splits.
pub struct Callbacks<'a, const K: usize> {
    pub identity: [f64; K],
    pub add: &'a (dyn Fn(&Block, Totals<K>) + Sync),
    pub merge: &'a (dyn Fn([f64; K], [f64; K]) -> [f64; K] + Sync),
    /// Gets some groups and their complete totals.
    pub finalize: &'a (dyn Fn(Range<usize>, Totals<K>) + Sync),
}

pub struct GroupReduction {
    firsts: Walk<3>,
    /// The full loops that blocks are cut from, and those around them.
    run: Axis<3>,
    rows: Axis<3>,
    outer: Walk<3>,
    /// A block's maximum groups, rows and run length.
    shape: [usize; 3],
    splits: usize,
    threads: usize,
}

impl GroupReduction {
    /// `inputs` counts the layouts that are read.
    pub fn new(groups: &ReduceLoops, element_size: usize, inputs: usize) -> Self {
        let ReduceLoops { kept: firsts, reduced: members, is_kept_innermost: across } = *groups;
        let mut axes = members.axes().iter().copied();
        let run = if across { Axis::default() } else { axes.next().unwrap_or_default() };
        let rows = axes.next().unwrap_or_default();
        let (piece, breadth) = (PREFETCH_BYTES / element_size, firsts.axes()[0].len.min(TILE));
        let shape = match run.len {
            1 => [TILE, (TASK_BYTES / (breadth * element_size)).clamp(HEIGHTS[0], HEIGHTS[1]), 1],
            len if len <= piece => [(4 * piece).div_ceil(len), SEQUENCES, len],
            _ => [SEQUENCES / rows.len.min(SEQUENCES), SEQUENCES, piece],
        };
        let bytes = firsts.elements() * members.elements() * element_size * inputs;
        let (outer, threads) = (Walk::in_order(axes), pool::threads_for_bytes(bytes));
        let mut reduction = Self { firsts, run, rows, outer, shape, splits: 1, threads };
        let wanted = (bytes / TASK_BYTES).min(MAX_TASKS).div_ceil(reduction.tiles());
        reduction.splits = wanted.min(members.elements() / MIN_SPLIT_LEN).clamp(1, reduction.blocks_per_tile());
        reduction
    }

    fn tiles(&self) -> usize {
        let len = self.firsts.axes()[0].len;
        len.div_ceil(self.shape[0]) * (self.firsts.elements() / len)
    }

    fn blocks_per_tile(&self) -> usize {
        self.run.len.div_ceil(self.shape[2]) * self.rows.len.div_ceil(self.shape[1]) * self.outer.elements()
    }

    /// The groups of a tile.
    fn tile(&self, index: usize) -> Range<usize> {
        let (len, max_groups) = (self.firsts.axes()[0].len, self.shape[0]);
        let (line, start) = (index / len.div_ceil(max_groups), index % len.div_ceil(max_groups) * max_groups);
        line * len + start..line * len + len.min(start + max_groups)
    }

    fn block<'a>(&self, first: [usize; 3], groups: usize, index: usize, partials: ViewMut<'a, u8>) -> Block<'a> {
        let [_, height, width] = self.shape;
        let (along, down) = (self.run.len.div_ceil(width), self.rows.len.div_ceil(height));
        let (start, top, outer) = (index % along * width, index / along % down * height, index / along / down);
        let outer = self.outer.offsets(outer);
        let offset = |at: usize| first[at] + outer[at] + top * self.rows.strides[at] + start * self.run.strides[at];
        Block {
            offsets: std::array::from_fn(offset),
            origin: first[0],
            groups: Axis { len: groups, ..self.firsts.axes()[0] },
            rows: Axis { len: height.min(self.rows.len - top), ..self.rows },
            run: Axis { len: width.min(self.run.len - start), ..self.run },
            partials,
        }
    }

    pub fn run<const K: usize>(&self, callbacks: &Callbacks<K>) -> Result<()> {
        let (tiles, splits, count) = (self.tiles(), self.splits, self.firsts.elements());
        // Totals that no other task adds to need last only as long as their tile.
        let (sets, len) = if splits == 1 { (self.threads, self.shape[0]) } else { (splits, count) };
        let mut scratch = Scratch::new(sets * K, len)?;
        let mut buffers = Scratch::<f64>::new(self.threads, (K + 1) * (TILE + LINE))?;
        let (parts, buffers) = (scratch.parts(), buffers.parts());
        let totals = |set: usize, entries: Range<usize>| -> Totals<K> {
            std::array::from_fn(|column| parts(set * K + column).part(entries.start, entries.len()))
        };
        pool::parallel_for(self.threads, tiles * splits, |tasks, thread| {
            for task in tasks {
                let (split, groups) = (task / tiles, self.tile(task % tiles));
                let totals = if splits == 1 { totals(thread, 0..groups.len()) } else { totals(split, groups.clone()) };
                totals.iter().zip(callbacks.identity).for_each(|(column, identity)| column.fill(identity));
                let (first, blocks) = (self.firsts.offsets(groups.start), self.blocks_per_tile());
                for index in pool::share(blocks, splits, split) {
                    (callbacks.add)(&self.block(first, groups.len(), index, buffers(thread).cast()), totals);
                }
                if splits == 1 {
                    (callbacks.finalize)(groups, totals);
                }
            }
        });
        if splits > 1 {
            pool::parallel_for(pool::threads_for_bytes(count * splits * K * size_of::<f64>()), count, |groups, _| {
                let merged = totals(0, groups.clone());
                for other in (1..splits).map(|split| totals(split, groups.clone())) {
                    for at in 0..groups.len() {
                        let both = (callbacks.merge)(merged.map(|one| one.get(at)), other.map(|one| one.get(at)));
                        merged.iter().zip(both).for_each(|(column, total)| column.set(at, total));
                    }
                }
                (callbacks.finalize)(groups, merged);
            });
        }
        Ok(())
    }
}
