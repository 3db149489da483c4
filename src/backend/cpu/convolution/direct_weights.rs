//! Backward-weights as an implicit GEMM, for any problem.
//!
//! It is [`super::direct`] with two roles exchanged: the microkernel's rows are input channels and taps, and its depth
//! is the steps of a patch. Staged `dy` is already a packed panel.

use super::direct::shifted;
use super::flow::{Flow, reversed, unflatten};
use super::patch::Patches;
use super::reduction::Reduction;
use super::stage::{Order, Stage, Staged};
use super::{Layout, Planned};
use crate::backend::cpu::gemm::{Block, Machine, Sink, Source, Table, piece_of, pieces};
use crate::backend::cpu::memory::{Lookahead, Scratch, ViewMut};
use crate::backend::cpu::simd::Real;
use crate::error::Result;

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

impl Layout for DirectWeights {
    type Tables = Tables;

    fn options(flow: &Flow, machine: Machine) -> Result<Vec<Self>> {
        let (taps, mut options) = (flow.taps(), Vec::new());
        let width = machine.width(flow.outputs, taps);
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
                    let costs = [
                        add * machine.crowding(x.len + dy.len + panels * panel_len),
                        machine.copy(panels * panel_len, true),
                    ];
                    let reduction = Reduction::new(blocks, patches.count(), panels * panel_len, costs, machine);
                    options.push(Self { patches, columns, width, chunk, x: x.clone(), dy: dy.clone(), reduction });
                }
            }
        }
        Ok(options)
    }

    fn cycles(&self) -> f64 {
        self.reduction.cycles
    }

    fn tables(&self, flow: &Flow) -> Result<Tables> {
        let (x, taps) = (&self.x, flow.taps());
        let rows = |channels: usize| {
            Table::new(channels * taps, |row| {
                // The rows of one tile should share cache lines of `x`.
                let (channel, tap) =
                    if x.channel_pitch == 1 { (row % channels, row / channels) } else { (row / taps, row % taps) };
                [channel * x.channel_pitch + x.tap(tap), (channel * taps + tap) * self.width]
            })
        };
        let steps = Table::new(self.patches.steps(), |step| [x.step(step), self.dy.step(step)])?;
        Ok(Tables { rows: [rows(self.chunk)?, rows(flow.inputs % self.chunk)?], steps })
    }

    fn run<R: Real>(
        Planned { flow, layout, tables, machine }: &Planned<Self>,
        [dy_source, x_source]: [Source; 2],
        sink: Sink,
    ) -> Result<()> {
        let Self { patches, columns, width, chunk, ref x, ref dy, reduction } = *layout;
        let mut staged = Scratch::<R>::new(reduction.threads, x.len + dy.len)?;
        let (staged, panel_len) = (staged.parts(), chunk * flow.taps() * width);
        let channels = |block: usize| {
            let [group, outputs, inputs] =
                unflatten(block, [flow.groups, flow.outputs.div_ceil(columns), flow.inputs.div_ceil(chunk)]);
            (group, piece_of(flow.inputs, chunk, inputs), piece_of(flow.outputs, columns, outputs))
        };
        let adder = |thread| {
            let (mut x_staged, mut dy_staged) =
                (Staged::new(staged(thread).part(0, x.len)), Staged::new(staged(thread).skip(x.len)));
            let mut ahead = Lookahead::default();
            move |block, share: std::ops::Range<usize>, sums: ViewMut<R>| {
                let (group, inputs, outputs) = channels(block);
                let (inputs, panels) = (shifted(&inputs, group * flow.inputs), outputs.len().div_ceil(width));
                let panel_of =
                    |panel| shifted(&piece_of(outputs.len(), width, panel), group * flow.outputs + outputs.start);
                for index in share.clone() {
                    let patch = patches.get(index);
                    x.load(x_source, patch, inputs.clone(), &mut x_staged);
                    for panel in 0..panels {
                        dy.load(dy_source, patch, panel_of(panel), &mut dy_staged);
                        ahead.clear();
                        if panel + 1 < panels {
                            dy.foresee(dy_source, patch, panel_of(panel + 1), &mut ahead);
                        } else if index + 1 < share.end {
                            dy.foresee(dy_source, patches.get(index + 1), panel_of(0), &mut ahead);
                            x.foresee(x_source, patches.get(index + 1), inputs.clone(), &mut ahead);
                        }
                        let block = Block {
                            a: *x_staged.view,
                            b: *dy_staged.view,
                            out: sums.skip(panel * panel_len),
                            rows: tables.rows[usize::from(inputs.len() < chunk)].first(inputs.len() * flow.taps()),
                            steps: tables.steps.first(patch.steps()),
                            columns: panel_of(panel).len(),
                            panel_pitch: machine.panel,
                            alpha: R::ONE,
                            beta: if index == share.start { R::ZERO } else { R::ONE },
                        };
                        block.multiply(&mut ahead);
                    }
                }
            }
        };
        reduction.run(adder, |_, block, sums| {
            let (group, inputs, outputs) = channels(block);
            for (panel, first) in outputs.clone().step_by(width).enumerate() {
                let loops =
                    flow.filter_loops([inputs.len(), width.min(outputs.end - first)], [flow.taps() * width, 1, width]);
                sink.write(*sums.skip(panel * panel_len), flow.filter_at(group, inputs.start, first), &reversed(loops));
            }
        })
    }
}
