//! Backward-weights, the transpose of the forward algorithm: `x` and `dy` are transformed, each point is summed over
//! tiles, and only the totals are transformed back.

use std::ops::Range;

use super::transform::transform;
use super::{Places, Tiling, check, tiles};
use crate::backend::cpu::convolution::direct::shifted;
use crate::backend::cpu::convolution::flow::{Flow, reversed, unflatten};
use crate::backend::cpu::convolution::patch::Patches;
use crate::backend::cpu::convolution::reduction::Reduction;
use crate::backend::cpu::convolution::stage::Staged;
use crate::backend::cpu::convolution::{Layout, Planned};
use crate::backend::cpu::gemm::{Block, Machine, Sink, Source, Table, even_piece, piece_of};
use crate::backend::cpu::memory::{Lookahead, Scratch, ViewMut};
use crate::backend::cpu::simd::Real;
use crate::error::Result;

/// The input channels of the result that are transformed back together.
const FINISHED_INPUTS: usize = 16;

pub struct WinogradWeights {
    tiling: Tiling,
    /// The panels of a block.
    panels: usize,
    reduction: Reduction,
}

pub struct Tables {
    places: Places,
    rows: Table,
    steps: Table,
}

impl Layout for WinogradWeights {
    type Tables = Tables;

    fn options(flow: &Flow, machine: Machine) -> Result<Vec<Self>> {
        check(flow)?;
        let (width, mut options) = (machine.width(flow.outputs, flow.taps()), Vec::new());
        for patches in Patches::options(tiles(flow, 4), 128) {
            for chunk in [128, 64, 32].map(|most| even_piece(flow.inputs, most, machine.line)) {
                let tiling = Tiling::new(flow, 4, patches, [chunk, width], machine)?;
                let ([inputs, outputs, filter], [x, dy, finish]) = (tiling.lens(), tiling.costs(flow, machine));
                for panels in [1, 2, 4, 8].map(|most| even_piece(flow.outputs.div_ceil(width), most, 1)) {
                    let blocks = flow.groups * flow.inputs.div_ceil(chunk) * flow.outputs.div_ceil(panels * width);
                    let products = tiling.points() as f64 * (machine.multiply(chunk, width, patches.steps()) + 60.0);
                    let held = tiling.input.len + tiling.output.len + inputs + outputs + panels * filter;
                    // With one patch and one panel, consecutive blocks share their `dy`.
                    let dy = if patches.count() * panels == 1 { dy / flow.inputs.div_ceil(chunk) as f64 } else { dy };
                    let costs =
                        [(x + panels as f64 * (dy + products)) * machine.crowding(held), panels as f64 * finish];
                    let reduction = Reduction::new(blocks, patches.count(), panels * filter, costs, machine);
                    options.push(Self { tiling: tiling.clone(), panels, reduction });
                }
            }
        }
        Ok(options)
    }

    fn cycles(&self) -> f64 {
        self.reduction.cycles
    }

    fn tables(&self, _: &Flow) -> Result<Tables> {
        let Tiling { patches, chunk, pitch, width, .. } = self.tiling;
        let (rows, steps) = (Table::strided(chunk, [1, width])?, Table::strided(patches.steps(), [pitch, width])?);
        Ok(Tables { places: self.tiling.places(true)?, rows, steps })
    }

    fn run<R: Real>(planned: &Planned<Self>, inputs: [Source; 2], sink: Sink) -> Result<()> {
        planned.convolve(inputs, sink)
    }
}

impl Planned<WinogradWeights> {
    fn convolve(&self, [dy_source, x_source]: [Source; 2], sink: Sink) -> Result<()> {
        let Self { ref flow, ref tables, layout: WinogradWeights { ref tiling, panels, reduction }, .. } = *self;
        let Tiling { patches, chunk, width, planes, input: ref x, output: ref dy, .. } = *tiling;
        let ([x_len, dy_len, panel_len], [x_squares, dy_squares, filter_squares]) =
            (tiling.lens(), tiling.squares(flow));
        let lens = [x.len, dy.len, x_len, dy_len, FINISHED_INPUTS * 9 * width];
        let mut scratch = Scratch::<f32>::new(reduction.threads, lens.iter().sum())?;
        let scratch = scratch.parts();
        let channels = |block: usize| {
            let counts = [flow.groups, flow.outputs.div_ceil(panels * width), flow.inputs.div_ceil(chunk)];
            let [group, outputs, inputs] = unflatten(block, counts);
            (group, piece_of(flow.inputs, chunk, inputs), piece_of(flow.outputs, panels * width, outputs))
        };
        let adder = |thread| {
            let [x_staged, dy_staged, a, b, _] = scratch(thread).split(lens);
            let (mut x_staged, mut dy_staged, mut ahead) =
                (Staged::new(x_staged), Staged::new(dy_staged), Lookahead::default());
            let mut transformed = None;
            move |block, share: Range<usize>, sums: ViewMut<f32>| {
                let (group, inputs, outputs) = channels(block);
                let (inputs, panels) = (shifted(&inputs, group * flow.inputs), outputs.len().div_ceil(width));
                let panel_of =
                    |panel| shifted(&piece_of(outputs.len(), width, panel), group * flow.outputs + outputs.start);
                for index in share.clone() {
                    let patch = patches.get(index);
                    x.load(x_source, patch, inputs.clone(), &mut x_staged);
                    let places = tables.places.inputs.first(patch.steps()).offsets();
                    transform((*x_staged.view, x_squares[0]), (a, x_squares[1]), places, inputs.len());
                    for panel in 0..panels {
                        let columns = panel_of(panel).len();
                        if transformed.replace([index, panel_of(panel).start]) != transformed {
                            dy.load(dy_source, patch, panel_of(panel), &mut dy_staged);
                            let places = tables.places.outputs.first(patch.steps()).offsets();
                            transform((*dy_staged.view, dy_squares[0]), (b, dy_squares[1]), places, columns);
                        }
                        ahead.clear();
                        if panel + 1 < panels {
                            dy.foresee(dy_source, patch, panel_of(panel + 1), &mut ahead);
                        } else if index + 1 < share.end {
                            dy.foresee(dy_source, patches.get(index + 1), panel_of(0), &mut ahead);
                            x.foresee(x_source, patches.get(index + 1), inputs.clone(), &mut ahead);
                        }
                        for point in 0..tiling.points() {
                            let block = Block {
                                a: *a.skip(point * planes[0]),
                                b: *b.skip(point * planes[1]),
                                out: sums.skip(panel * panel_len + point * planes[2]),
                                rows: tables.rows.first(inputs.len()),
                                steps: tables.steps.first(patch.steps()),
                                columns: columns.next_multiple_of(self.machine.lanes),
                                panel_pitch: 0,
                                alpha: 1.0,
                                beta: if index == share.start { 0.0 } else { 1.0 },
                            };
                            block.multiply(&mut ahead);
                        }
                    }
                }
            }
        };
        reduction.run(adder, |thread, block, sums| {
            let ((group, inputs, outputs), [.., taps]) = (channels(block), scratch(thread).split(lens));
            for (panel, output) in outputs.clone().step_by(width).enumerate() {
                for input in inputs.clone().step_by(FINISHED_INPUTS) {
                    let counts = [FINISHED_INPUTS.min(inputs.end - input), width.min(outputs.end - output)];
                    let (totals, places) =
                        (sums.skip(panel * panel_len + (input - inputs.start) * width), &tables.places.filter);
                    transform(
                        (*totals, filter_squares[1]),
                        (taps, filter_squares[0]),
                        places.first(counts[0]).offsets(),
                        counts[1],
                    );
                    let loops = reversed(flow.filter_loops(counts, [9 * width, 1, width]));
                    sink.write(*taps, flow.filter_at(group, input, output), &loops);
                }
            }
        })
    }
}
