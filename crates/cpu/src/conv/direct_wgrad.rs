//! Backward-weights as an implicit GEMM, for any problem.
//!
//! It is [`super::direct`] with two roles exchanged: the microkernel's rows are input channels and taps, and its depth
//! is the steps of a patch. Staged `dy` is already a packed panel.

use anyroc_core::error::Result;

use super::channels::Channels;
use super::geometry::Flow;
use super::packing::{Order, Stage, Staged};
use super::padding::{Region, is_finite, meets_padding};
use super::patch::Patches;
use super::split_k::{Addition, Reduction, Term};
use super::{Layout, Planned};
use crate::convert::{Sink, Source};
use crate::gemm::{Block, Cascade, Machine, Table, pieces};
use crate::memory::{Lookahead, Scratch};
use crate::simd::Real;

pub struct DirectWeights {
    patches: Patches,
    /// The output channels of a block and of a panel.
    columns: usize,
    width: usize,
    /// The input channels of a block.
    chunk: usize,
    x: Stage,
    dy: Stage,
    reduction: Reduction,
}

pub struct Tables {
    /// For a whole chunk and for the last one.
    rows: [Table; 2],
    steps: Table,
}

/// The rows from one channel to the next and from one tap to the next. The rows of a tile share cache lines of `x`.
fn row_strides(x: &Stage, channels: usize, taps: usize) -> [usize; 2] {
    if x.channel_pitch == 1 { [1, channels] } else { [taps, 1] }
}

impl Layout for DirectWeights {
    type Tables = Tables;

    fn options(flow: &Flow, machine: Machine) -> Result<Vec<(f64, Self)>> {
        let (taps, mut options) = (flow.taps(), Vec::new());
        let width = flow.width(machine);
        for patches in Patches::options(flow.steps(), 448).into_iter().take(6) {
            let dy = Stage::output(flow, patches, Order::Interleaved(width), None, machine)?;
            for chunk in pieces(flow.inputs, 2304 / taps, machine.line.min(1152 / taps).max(1)) {
                let x = Stage::input(flow, patches, Order::like(&flow.input, chunk, machine), false, machine)?;
                for columns in pieces(flow.outputs, 1024, width) {
                    let (panels, panel_len) = (columns.div_ceil(width), chunk * taps * width);
                    let blocks = flow.groups * flow.inputs.div_ceil(chunk) * flow.outputs.div_ceil(columns);
                    let copies = machine.copy(x.len, false)
                        + panels as f64 * machine.copy(dy.len, !flow.output.is_channels_last());
                    let add = machine.multiply(chunk * taps, columns, patches.steps()) + copies;
                    let add = add * machine.crowding(x.len + dy.len + panels * panel_len) * flow.scatter(machine);
                    let costs = [add, machine.copy(panels * panel_len, true)];
                    let cascade = Cascade::new(patches.steps(), 1);
                    let reduction =
                        Reduction::new(blocks, patches.count(), panels * panel_len, cascade, costs, machine);
                    options.push((
                        reduction.cycles,
                        Self { patches, columns, width, chunk, x: x.clone(), dy: dy.clone(), reduction },
                    ));
                }
            }
        }
        Ok(options)
    }

    fn tables(&self, flow: &Flow, _: Machine) -> Result<Tables> {
        let (x, taps) = (&self.x, flow.taps());
        let rows = |channels: usize| {
            let [by_channel, by_tap] = row_strides(x, channels, taps);
            Table::new(channels * taps, |row| {
                let (channel, tap) = (row / by_channel % channels, row / by_tap % taps);
                [channel * x.channel_pitch + x.tap(tap), (channel * taps + tap) * self.width]
            })
        };
        let steps = Table::new(self.patches.steps(), |step| [x.step(step), self.dy.step(step)])?;
        Ok(Tables { rows: [rows(self.chunk)?, rows(flow.inputs % self.chunk)?], steps })
    }

    fn run<R: Real>(planned: &Planned<Self>, [dy_source, x_source]: [Source; 2], sink: Sink) -> Result<()> {
        let Planned { flow, layout, tables, machine } = planned;
        let Self { patches, columns, width, chunk, ref x, ref dy, reduction } = *layout;
        let mut staged = Scratch::<R>::new(reduction.threads, x.len + dy.len)?;
        let (staged, panel_len) = (staged.parts(), chunk * flow.taps() * width);
        let channels = |block: usize| Channels::of_block(flow, [chunk, columns], block);
        let adder = |thread| {
            let [mut x_staged, mut dy_staged] = staged(thread).split([x.len, dy.len]).map(Staged::new);
            let (mut ahead, mut rows, mut steps) = (Lookahead::default(), Vec::new(), Vec::new());
            move |Addition { term, sums, opens, next }: Addition<R>| {
                let (own, patch) = (channels(term.block), patches.get(term.patch));
                x.load(x_source, patch, own.image_inputs(flow), &mut x_staged);
                for (index, panel) in own.panels(width).enumerate() {
                    dy.load(dy_source, patch, panel.image_outputs(flow), &mut dy_staged);
                    ahead.clear();
                    if let Some(following) = own.panel(width, index + 1) {
                        dy.foresee(dy_source, patch, following.image_outputs(flow), &mut ahead);
                    } else if let Some(Term { block, patch }) = next {
                        let (first, patch) = (channels(block).first_panel(width), patches.get(patch));
                        dy.foresee(dy_source, patch, first.image_outputs(flow), &mut ahead);
                        x.foresee(x_source, patch, first.image_inputs(flow), &mut ahead);
                    }
                    let block = Block {
                        a: *x_staged.view,
                        b: *dy_staged.view,
                        out: sums.skip(index * panel_len),
                        rows: tables.rows[usize::from(own.inputs.len() < chunk)].first(own.inputs.len() * flow.taps()),
                        steps: tables.steps.first(patch.steps()),
                        columns: panel.outputs.len(),
                        panel_pitch: machine.panel,
                        alpha: R::ONE,
                        beta: if opens { R::ZERO } else { R::ONE },
                    };
                    if !meets_padding(flow, patch) || is_finite(block.b, patch.steps(), width, block.columns) {
                        block.multiply(&mut ahead);
                        continue;
                    }
                    if opens {
                        block.out.part(0, panel_len).fill(R::ZERO);
                    }
                    for region in Region::all(flow, patch) {
                        let (channels, taps) = (own.inputs.len(), region.inside(0..flow.taps()));
                        let [by_channel, by_tap] = row_strides(x, channels, flow.taps());
                        let inside =
                            taps.iter().flat_map(|tap| (0..channels).map(move |at| at * by_channel + tap * by_tap));
                        let (rows, steps) =
                            (block.rows.select(inside, &mut rows), block.steps.select(region.steps(), &mut steps));
                        Block { rows, steps, beta: R::ONE, ..block }.multiply(&mut ahead);
                    }
                }
            }
        };
        reduction.run(adder, columns.div_ceil(width), |[block, index], sums| {
            if let Some(panel) = channels(block).panel(width, index) {
                panel.write_filter(flow, *sums.skip(index * panel_len), width, sink);
            }
        })
    }
}
