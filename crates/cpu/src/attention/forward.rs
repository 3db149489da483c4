//! The forward pass. A task takes a block of queries through the keys, with a running maximum and sum for each.

use anyroc_core::error::Result;
use anyroc_core::ops::attention::{Q, Statistics};

use super::call::Call;
use super::kernels::{self, Rows};
use super::tiling::{KEY_TILE, Panel};
use super::totals::Totals;
use crate::memory::{Scratch, View, ViewMut};
use crate::pool;
use crate::simd::Real;

pub fn run<R: Real>(call: &Call<R>) -> Result<()> {
    let (tiling, [size, value_size]) = (call.tiling, call.problem.head_sizes);
    let (width, [key_copy, value_copy]) = (tiling.width, [0, 1].map(|which| KEY_TILE * tiling.tables[which].pitch));
    // Of one panel: its queries, its outputs, and the sum and maximum of each column.
    let lens = [size, value_size, 1, 1].map(|rows| rows * width);
    let (panel_len, tile_len) = (lens.iter().sum::<usize>(), KEY_TILE * width);
    let own = [tiling.block_panels * panel_len, key_copy, value_copy, tile_len, tile_len, width, tiling.words_len()];
    let mut buffers = Scratch::<R>::new(tiling.threads, own.iter().sum())?;
    let summed_len = lens[1] + lens[2];
    let mut long =
        Totals::scratch::<R>(tiling.threads, tiling.block_panels * summed_len, call.problem.keys / KEY_TILE)?;
    let (buffers, long) = (buffers.parts(), long.parts());

    pool::run(tiling.threads, tiling.key_heads() * tiling.blocks, |task, thread| {
        let [block, key_copy, value_copy, scores, gains, corrections, words] = buffers(thread).split(own);
        // Under a causal mask the last blocks take longest, so they go first.
        let key_head = task / tiling.blocks;
        let panels = tiling.panels(key_head, tiling.blocks - 1 - task % tiling.blocks);
        let buffers_of = |place: usize| block.skip(place * panel_len).split(lens);
        let summed_of = |place: usize| {
            (block.part(place * panel_len + lens[0], summed_len), Totals(long(thread)).part(place, summed_len))
        };
        let mut keys = 0;
        Totals(long(thread)).clear();
        for (place, panel) in panels.clone() {
            let [queries, sums, totals, maxima] = buffers_of(place);
            call.load_panel(Q, &panel, queries);
            maxima.fill(R::from_f64(f64::NEG_INFINITY));
            totals.fill(R::ZERO);
            if panel.keys == 0 {
                sums.fill(R::ZERO);
            }
            keys = panel.keys;
        }
        call.for_each_tile(key_head, keys, [key_copy, value_copy, words], |tile| {
            for (place, panel) in panels.clone().filter(|(_, panel)| panel.keys > tile.keys.start) {
                let ([queries, sums, totals, maxima], keys) = (buffers_of(place), tile.visible(&panel));
                let rows = |values, count| Rows { values, count, columns: panel.padded, pitch: width };
                call.scores((tile, &panel), *queries, [scores, gains]);
                kernels::exponentiate(rows(scores, keys.len()), [maxima, totals, corrections]);
                if let Some(mask) = &call.dropout {
                    kernels::dropout_gains(mask, panel.places(call.problem), keys.start, rows(gains, keys.len()));
                    kernels::multiply(rows(scores, keys.len()), *gains, width);
                }
                if keys.start > 0 {
                    kernels::multiply(rows(sums, value_size), *corrections, 0);
                }
                call.add_weighted(1, (tile, &panel), *scores, sums);
                let (summed, long) = summed_of(place);
                long.rescale(*corrections, panel.padded);
                long.note(summed, keys.start / KEY_TILE + 1);
            }
        });
        for (place, panel) in panels {
            let [_, sums, totals, maxima] = buffers_of(place);
            let (summed, long) = summed_of(place);
            long.finish(summed);
            finish_rows(call, &panel, *maxima, totals);
            kernels::multiply(
                Rows { values: sums, count: value_size, columns: panel.padded, pitch: width },
                *totals,
                0,
            );
            call.store_panel(&panel, *sums);
        }
    });
    Ok(())
}

/// Stores a panel's statistics, and replaces its totals with their inverses.
fn finish_rows<R: Real>(call: &Call<R>, panel: &Panel, maxima: View<R>, totals: ViewMut<R>) {
    let ([first, second], mut largest) = (call.args.statistics.each_ref().map(ViewMut::<R>::new), 0.0);
    for (column, [head, query]) in panel.places(call.problem).enumerate() {
        let (row, maximum, total) =
            (head * call.problem.queries + query, maxima.get(column), totals.get(column).to_f64());
        let inverse = if total == 0.0 { 0.0 } else { 1.0 / total };
        totals.set(column, R::from_f64(inverse));
        largest = inverse.max(largest);
        if call.problem.statistics == Statistics::LogSumExp {
            first.set(row, R::from_f64(if total == 0.0 { 0.0 } else { maximum.to_f64() + total.ln() }));
        } else if call.problem.statistics == Statistics::MaxAndInverseSum {
            first.set(row, maximum);
            second.set(row, R::from_f64(inverse));
        }
    }
    call.note_amax(3, largest);
}
