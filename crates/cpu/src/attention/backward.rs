//! The backward pass. A task takes blocks of queries through the keys, and keeps its head's whole dK and dV meanwhile.
//!
//! Where heads are too few for the threads, several tasks share one. Their parts of dK and dV are added in order.

use std::ops::Range;

use anyroc_core::error::Result;
use anyroc_core::ops::attention::{DK, DO, O, Operand, Q, Statistics};

use super::call::{Call, Tile, value};
use super::kernels::{self, Rows};
use super::tiling::{KEY_TILE, Panel};
use super::totals::Totals;
use super::words::Slot;
use crate::convert::{Sink, UNSCALED, axis, reversed};
use crate::gemm::add_parts;
use crate::memory::{Scratch, View, ViewMut};
use crate::pool;
use crate::simd::Real;

pub fn run<R: Real>(call: &Call<R>) -> Result<()> {
    let (tiling, key_heads) = (call.tiling, call.tiling.key_heads());
    let is_even = |tasks: usize| tasks.is_multiple_of(tiling.threads) || tasks >= 4 * tiling.threads;
    let parts = (1..tiling.blocks).find(|parts| is_even(key_heads * parts)).unwrap_or(tiling.blocks);
    let [key_copy, value_copy] = [0, 1].map(|which| KEY_TILE * tiling.tables[which].pitch);
    let (block, tile) = (tiling.block_panels * panel_lens(call).iter().sum::<usize>(), KEY_TILE * tiling.width);
    let own = [block, key_copy, value_copy, tile, tile, tile, tiling.words_len()];
    let mut buffers = Scratch::<R>::new(tiling.threads, own.iter().sum())?;
    let lens = [0, 1].map(|which| call.problem.keys * tiling.tables[which].pitch);
    let mut sums = Scratch::<R>::new(if parts > 1 { key_heads * parts } else { tiling.threads }, lens[0] + lens[1])?;
    let dq_len = tiling.block_panels * panel_lens(call)[4];
    let mut long_dq = Totals::scratch::<R>(tiling.threads, dq_len, call.problem.keys / KEY_TILE)?;
    let mut long_sums = Totals::scratch::<R>(tiling.threads, lens[0] + lens[1], tiling.blocks * tiling.block_panels)?;
    let (buffers, sums, long_dq, long_sums) = (buffers.parts(), sums.parts(), long_dq.parts(), long_sums.parts());

    pool::run(tiling.threads, key_heads * parts, |task, thread| {
        let (key_head, sums) = (task / parts, sums(if parts > 1 { task } else { thread }));
        sums.fill(R::ZERO);
        let long = Totals(long_sums(thread));
        long.clear();
        for (done, block) in (task % parts..tiling.blocks).step_by(parts).enumerate() {
            run_block(call, [key_head, block], buffers(thread).split(own), sums.split(lens), Totals(long_dq(thread)));
            (1..=tiling.block_panels).for_each(|panel| long.note(sums, done * tiling.block_panels + panel));
        }
        long.finish(sums);
        if parts == 1 {
            store_key_gradients(call, key_head, sums.split(lens));
        }
    });
    if parts > 1 {
        pool::run(tiling.threads, key_heads, |key_head, _| {
            add_parts(parts, |part| sums(key_head * parts + part));
            store_key_gradients(call, key_head, sums(key_head * parts).split(lens));
        });
    }
    Ok(())
}

/// One panel's buffers: Q and dO by columns, the same by rows, dQ, and three numbers for each column.
fn panel_lens<R: Real>(call: &Call<R>) -> [usize; 8] {
    let ([size, value_size], width) = (call.problem.head_sizes, call.tiling.width);
    let [by_rows, values_by_rows] = [size, value_size].map(|size| size.next_multiple_of(width));
    [size, value_size, by_rows, values_by_rows, size, 1, 1, 1].map(|rows| rows * width)
}

fn run_block<R: Real>(
    call: &Call<R>,
    [key_head, block]: [usize; 2],
    buffers: [ViewMut<R>; 7],
    sums: [ViewMut<R>; 2],
    long_dq: Totals,
) {
    let (tiling, lens, panels) = (call.tiling, panel_lens(call), call.tiling.panels(key_head, block));
    let [block, key_copy, value_copy, scores, gradients, gains, words] = buffers;
    let buffers_of = |place: usize| block.skip(place * lens.iter().sum::<usize>()).split(lens);
    let (mut keys, mut largest, dp) = (0, 0.0, R::from_f64(value(call.args.scales.dp)));
    long_dq.clear();
    for (place, panel) in panels.clone() {
        let [q, d_o, q_rows, d_o_rows, dq, shifts, factors, deltas] = buffers_of(place);
        call.load_panel(Q, &panel, q);
        call.load_panel(DO, &panel, d_o);
        // O is needed only here, so it borrows a buffer.
        call.load_panel(O, &panel, d_o_rows);
        let o =
            Rows { values: d_o_rows, count: call.problem.head_sizes[1], columns: panel.padded, pitch: tiling.width };
        kernels::column_dots(o, *d_o, R::from_f64(value(call.args.scales.delta)), deltas);
        load_rows(call, Q, &panel, q_rows);
        load_rows(call, DO, &panel, d_o_rows);
        load_statistics(call, &panel, [shifts, factors]);
        if panel.keys == 0 {
            dq.fill(R::ZERO);
        }
        keys = panel.keys;
    }
    call.for_each_tile(key_head, keys, [key_copy, value_copy, words], |tile| {
        for (place, panel) in panels.clone().filter(|(_, panel)| panel.keys > tile.keys.start) {
            let ([q, d_o, q_rows, d_o_rows, dq, shifts, factors, deltas], keys) =
                (buffers_of(place), tile.visible(&panel));
            let rows = |values| Rows { values, count: keys.len(), columns: panel.padded, pitch: tiling.width };
            call.scores((tile, &panel), *q, [scores, gains]);
            call.dots(1, (tile, &panel), *d_o, gradients, [dp, R::ZERO]);
            if let Some(mask) = &call.dropout {
                kernels::dropout_gains(mask, panel.places(call.problem), keys.start, rows(gains));
                kernels::multiply(rows(gradients), *gains, tiling.width);
            }
            largest = kernels::differentiate(rows(scores), gradients, [*shifts, *factors, *deltas]).max(largest);
            if call.problem.has_mask_gradient() {
                store_ds(call, &panel, keys.clone(), *gradients);
            }
            if call.dropout.is_some() {
                kernels::multiply(rows(scores), *gains, tiling.width);
            }
            add_key_gradient(call, 1, (tile, &panel), [*scores, *d_o_rows], sums[1]);
            add_key_gradient(call, 0, (tile, &panel), [*gradients, *q_rows], sums[0]);
            call.add_weighted(0, (tile, &panel), *gradients, dq);
            long_dq.part(place, dq.len()).note(dq, keys.start / KEY_TILE + 1);
        }
    });
    for (place, panel) in panels {
        let dq = buffers_of(place)[4];
        long_dq.part(place, dq.len()).finish(dq);
        call.store_panel(&panel, *dq);
    }
    call.note_amax(3, largest * call.args.scales.score.host);
}

/// Adds a panel's rows of Q or dO, weighted, to the tile's part of dK or dV.
fn add_key_gradient<R: Real>(
    call: &Call<R>,
    which: usize,
    (tile, panel): (&Tile<R>, &Panel),
    [weights, rows]: [View<R>; 2],
    sums: ViewMut<R>,
) {
    let (tables, size, width) = (&call.tiling.tables[which], call.problem.head_sizes[which], call.tiling.width);
    let (keys, squares) =
        (tile.visible(panel), (0..size).step_by(width).map(|first| (first, rows.skip(first * width))));
    let sums = sums.skip(keys.start * tables.pitch);
    if !call.hides((tile, panel))
        || squares.clone().all(|(_, square)| kernels::is_finite(square, [panel.columns(), width, width]))
    {
        let offsets = [tables.gradient_keys.first(keys.len()), call.tiling.columns.first(panel.columns())];
        return call.multiply((tile, Slot::Weights), [weights, rows], offsets, (sums, size), [R::ONE; 2]);
    }
    for (first, square) in squares {
        let sums = Rows {
            values: sums.skip(first),
            count: keys.len(),
            columns: width.min(tables.pitch - first),
            pitch: tables.pitch,
        };
        kernels::add_seen(sums, (weights, [width, 1]), (square, width), panel.columns(), true);
    }
}

/// For the mask's gradient.
fn store_ds<R: Real>(call: &Call<R>, panel: &Panel, keys: Range<usize>, ds: View<R>) {
    let lens @ [_, heads, queries, len] = call.problem.score_lens();
    let packed = Operand { lens, strides: [heads * queries * len, queries * len, len, 1] };
    let (start, loops) = panel.copy(&packed, keys, [1, call.tiling.width]);
    Sink::new(&call.args.mask_gradient, R::TYPE, UNSCALED).write(ds, start, &reversed(loops));
}

/// Packs a panel's rows of a tensor as the `b` of a product over its queries.
fn load_rows<R: Real>(call: &Call<R>, at: usize, panel: &Panel, to: ViewMut<R>) {
    let (operand, width) = (&call.problem.operands[at], call.tiling.width);
    for first in (0..operand.lens[3]).step_by(width) {
        let (end, to) = (operand.lens[3].min(first + width), to.part(first * width, width * width));
        if end - first < width {
            // The spare lanes are multiplied too, and stale subnormals in them would be slow.
            to.fill(R::ZERO);
        }
        let (start, loops) = panel.copy(operand, first..end, [width, 1]);
        call.source(at).read(start, to, &loops);
    }
}

/// P is `factor·e^(s - shift)`. An infinite shift makes that 0 for the spare columns, and for a query that sees no key.
fn load_statistics<R: Real>(call: &Call<R>, panel: &Panel, [shifts, factors]: [ViewMut<R>; 2]) {
    let [first, second] = call.args.saved.each_ref().map(View::<R>::new);
    shifts.fill(R::from_f64(f64::INFINITY));
    factors.fill(R::ONE);
    for (column, [head, query]) in panel.places(call.problem).enumerate() {
        let row = head * call.problem.queries + query;
        if first.get(row).to_f64() != f64::NEG_INFINITY {
            shifts.set(column, first.get(row));
        }
        if call.problem.statistics == Statistics::MaxAndInverseSum {
            factors.set(column, second.get(row));
        }
    }
}

fn store_key_gradients<R: Real>(call: &Call<R>, key_head: usize, sums: [ViewMut<R>; 2]) {
    let (batch, head) = (key_head / call.problem.key_heads(), key_head % call.problem.key_heads());
    for (which, sums) in sums.into_iter().enumerate() {
        let (operand, pitch) = (&call.problem.operands[DK + which], call.tiling.tables[which].pitch);
        let ([.., keys, size], [.., key, element]) = (operand.lens, operand.strides);
        let loops = [axis(keys, pitch, key), axis(size, 1, element)];
        call.sink(1 + which).write(*sums, operand.offset(batch, head, 0), &loops);
        call.note_output(1 + which, *sums, [keys, size, pitch]);
    }
}
