//! Strided and permuted copies, and fills. A fill is a copy with a source stride of 0.

mod blocks;
mod planes;
mod runs;
mod shuffle;
mod tiles;
mod tiling;
mod transpose;
mod write_buffer;

pub use blocks::{Block, Blocks};
pub use runs::copy_line_nt;
pub use transpose::{Tile, transpose};

use anyroc_core::error::Result;
use anyroc_core::ops::Operation;
use anyroc_core::ops::copy::{Contiguous, Fill};
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::{Axis, Walk};

use crate::memory::{View, ViewMut, cache, store_fence};
use crate::{Cpu, pool};
use tiles::Tiles;

pub const PLANES: Solver<Cpu, Contiguous> =
    Solver::exact("cpu-planes", |_, task| planes::plan(task, cache::is_amd() && transpose_overflows(task)))
        .suited_to(|_, task| planes::suits(task))
        .with_variants(|_, task| nt_variants(task, planes::plan));

pub const TILES: Solver<Cpu, Contiguous> = Solver::exact("cpu-tiles", |_, task| tiles(task, transpose_overflows(task)))
    .with_variants(|_, task| nt_variants(task, tiles));

pub const ROWS: Solver<Cpu, Contiguous> =
    Solver::exact("cpu-rows", |_, task| rows(task, cache::overflows(task.walk.elements() * task.element_size)))
        .with_variants(|_, task| nt_variants(task, rows));

pub const FILL: Solver<Cpu, Fill> =
    Solver::exact("cpu-fill", |_, task| fill(task, cache::overflows(task.walk.elements() * task.element_size)))
        .with_variants(|_, task| nt_variants(task, fill));

/// The hardware does not prefetch a transpose's output, so non-temporal stores pay as soon as that leaves L3.
fn transpose_overflows(problem: &Contiguous) -> bool {
    let bytes = problem.walk.elements() * problem.element_size;
    cache::overflows(bytes) || cache::exceeds_l3(bytes / 4 * 7)
}

fn tiles(problem: &Contiguous, non_temporal: bool) -> Result<Plan<Contiguous>> {
    let tiles = Tiles::new(problem, non_temporal)?;
    Ok(Box::new(move |_, args| tiles.run(View::new(&args.x), ViewMut::new(&args.y))))
}

fn rows(problem: &Contiguous, non_temporal: bool) -> Result<Plan<Contiguous>> {
    let rows = Rows::new(&problem.walk, problem.element_size, non_temporal);
    Ok(Box::new(move |_, args| {
        if args.x.address() != args.y.address() {
            rows.run(View::new(&args.x), ViewMut::new(&args.y));
        }
        Ok(())
    }))
}

fn fill(problem: &Fill, non_temporal: bool) -> Result<Plan<Fill>> {
    let axes = problem.walk.axes().iter().map(|axis| Axis { len: axis.len, strides: [axis.strides[0], 0] });
    let rows = Rows::new(&Walk::from_axes(axes), problem.element_size, non_temporal);
    Ok(Box::new(move |_, args| {
        rows.run(View::of(&args.bits.to_le_bytes()), ViewMut::new(&args.y));
        Ok(())
    }))
}

/// Copies a block of `size`-byte elements from `x`, its layout 1, to `y`, its layout 0.
#[inline]
pub fn copy_block(x: View<u8>, y: ViewMut<u8>, size: usize, block: &Block<2>, non_temporal: bool) {
    let copy = [copy_sized::<1>, copy_sized::<2>, copy_sized::<4>, copy_sized::<8>][size.ilog2() as usize];
    copy(x, y, block, non_temporal)
}

fn copy_sized<const SIZE: usize>(x: View<u8>, y: ViewMut<u8>, block: &Block<2>, non_temporal: bool) {
    const SIDE: usize = 64;
    let Block { offsets, run, rows } = *block;
    if run.strides[0] != 1 || run.strides[1] < 2 || rows.strides[1] != 1 || run.len.min(rows.len) < 4 {
        return runs::copy_rows::<[u8; SIZE]>(x, y, block, non_temporal);
    }
    let [x_rows, y_rows] =
        [run.strides[1], rows.strides[0]].map(|pitch| std::array::from_fn::<_, SIDE, _>(|at| at * pitch * SIZE));
    for j in (0..rows.len).step_by(SIDE) {
        for i in (0..run.len).step_by(SIDE) {
            let x = x.skip((offsets[1] + i * run.strides[1] + j) * SIZE);
            let y = y.skip((offsets[0] + j * rows.strides[0] + i) * SIZE);
            let (x_rows, y_rows) = (&x_rows[..SIDE.min(run.len - i)], &y_rows[..SIDE.min(rows.len - j)]);
            // These are too many rows for the hardware prefetcher, so the next block is prefetched in software.
            x_rows.iter().for_each(|row| x.prefetch_l2(row + y_rows.len() * SIZE));
            transpose(&Tile { x, x_rows, y, y_rows, non_temporal: false }, SIZE);
        }
    }
}

/// Any copy, block by block in the output's order.
struct Rows {
    blocks: Blocks<2>,
    size: usize,
    threads: usize,
    non_temporal: bool,
}

impl Rows {
    fn new(walk: &Walk<2>, size: usize, non_temporal: bool) -> Self {
        let bytes = walk.elements() * size;
        // Each row that ends within a cache line would have to read that line after all.
        let row = walk.axes()[0].len * size;
        let non_temporal = non_temporal && (row >= 64 * cache::LINE || row.is_multiple_of(cache::LINE));
        let block_bytes = match (walk.axes()[0].strides, non_temporal) {
            ([1, 1], true) => 1 << 10,
            ([1, 1], false) if cache::is_amd() => 64 << 10,
            _ => 8 << 10,
        };
        let blocks = Blocks::new(walk, block_bytes / size, size);
        Self { blocks, size, threads: pool::threads_for_bytes(2 * bytes), non_temporal }
    }

    fn run(&self, x: View<u8>, y: ViewMut<u8>) {
        pool::parallel_for(self.threads, self.blocks.count(), |indices, _| {
            for block in self.blocks.interleaved(indices, y.as_ptr().addr()) {
                copy_block(x, y, self.size, &block, self.non_temporal);
            }
            if self.non_temporal {
                store_fence();
            }
        });
    }
}

/// The variants of a solver whose one choice is between ordinary and non-temporal stores.
pub fn nt_variants<Op: Operation>(task: &Task<Op>, plan: fn(&Op, bool) -> Result<Plan<Op>>) -> Result<Vec<Plan<Op>>> {
    Ok(vec![plan(task, false)?, plan(task, true)?])
}
