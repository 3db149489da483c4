//! The backward pass. A task takes blocks of queries through the keys, and keeps its head's whole dK and dV meanwhile.
//!
//! Where heads are too few for the threads, several tasks share one. Their parts of dK and dV are added in order.

use anyroc_core::error::Result;
use anyroc_core::ops::attention::{DK, DO, O, Q};

use super::call::{Call, value};
use super::kernels::{self, Rows};
use super::tiling::{KEY_TILE, Panel};
use crate::convert::axis;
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
    let own = [block, key_copy, value_copy, tile, tile, tile];
    let mut buffers = Scratch::<R>::new(tiling.threads, own.iter().sum())?;
    let lens = [0, 1].map(|which| call.problem.keys * tiling.tables[which].pitch);
    let mut sums = Scratch::<R>::new(if parts > 1 { key_heads * parts } else { tiling.threads }, lens[0] + lens[1])?;
    let (buffers, sums) = (buffers.parts(), sums.parts());

    pool::run(tiling.threads, key_heads * parts, |task, thread| {
        let (key_head, sums) = (task / parts, sums(if parts > 1 { task } else { thread }));
        sums.fill(R::ZERO);
        for block in (task % parts..tiling.blocks).step_by(parts) {
            run_block(call, [key_head, block], buffers(thread).split(own), sums.split(lens));
        }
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

fn run_block<R: Real>(call: &Call<R>, [key_head, block]: [usize; 2], buffers: [ViewMut<R>; 6], sums: [ViewMut<R>; 2]) {
    let (tiling, lens, panels) = (call.tiling, panel_lens(call), call.tiling.panels(key_head, block));
    let [block, key_copy, value_copy, scores, gradients, gains] = buffers;
    let buffers_of = |place: usize| block.skip(place * lens.iter().sum::<usize>()).split(lens);
    let (mut keys, mut largest, dp) = (0, 0.0, R::from_f64(value(call.args.scales.dp)));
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
    call.for_each_tile(key_head, keys, [key_copy, value_copy], |tile| {
        for (place, panel) in panels.clone().filter(|(_, panel)| panel.keys > tile.keys.start) {
            let ([q, d_o, q_rows, d_o_rows, dq, shifts, factors, deltas], keys) =
                (buffers_of(place), tile.visible(&panel));
            let rows = |values| Rows { values, count: keys.len(), columns: panel.padded, pitch: tiling.width };
            call.scores((tile, &panel), *q, scores);
            call.dots(1, (tile, &panel), *d_o, gradients, [dp, R::ZERO]);
            if let Some(mask) = &call.dropout {
                kernels::dropout_gains(mask, panel.places(call.problem), keys.start, rows(gains));
                kernels::multiply(rows(gradients), *gains, tiling.width);
            }
            largest = kernels::differentiate(rows(scores), gradients, [*shifts, *factors, *deltas]).max(largest);
            if call.dropout.is_some() {
                kernels::multiply(rows(scores), *gains, tiling.width);
            }
            for (which, operands) in [(1, [*scores, *d_o_rows]), (0, [*gradients, *q_rows])] {
                let tables = &tiling.tables[which];
                let offsets = [tables.gradient_keys.first(keys.len()), tiling.columns.first(panel.columns())];
                let out = (sums[which].skip(keys.start * tables.pitch), call.problem.head_sizes[which]);
                call.multiply(tile, operands, offsets, out, [R::ONE; 2]);
            }
            call.add_weighted(0, (tile, &panel), *gradients, dq);
        }
    });
    panels.for_each(|(place, panel)| call.store_panel(&panel, *buffers_of(place)[4]));
    call.note_amax(3, largest * call.args.scales.score.host);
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
        factors.set(column, second.get(row));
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
