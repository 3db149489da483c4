//! Backward-weights, the transpose of the forward algorithm: `x` and `dy` are transformed, each point is summed over
//! tiles, and only the totals are transformed back.

use super::transform::transform;
use super::{Places, Tiling, check, tiles};
use crate::backend::cpu::convolution::channels::Channels;
use crate::backend::cpu::convolution::flow::Flow;
use crate::backend::cpu::convolution::patch::Patches;
use crate::backend::cpu::convolution::reduction::{Addition, Reduction, Term};
use crate::backend::cpu::convolution::stage::Staged;
use crate::backend::cpu::convolution::{Layout, Planned};
use crate::backend::cpu::gemm::{Block, Machine, Sink, Source, Table, even_piece};
use crate::backend::cpu::memory::{Lookahead, Scratch};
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
        let (width, mut options) = (flow.width(machine), Vec::new());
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
                    let costs = [
                        (x + panels as f64 * (dy + products)) * machine.crowding(held) * flow.scatter(machine),
                        panels as f64 * finish,
                    ];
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

    fn tables(&self, _: &Flow, _: Machine) -> Result<Tables> {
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
        let channels = |block: usize| Channels::of_block(flow, [chunk, panels * width], block);
        let adder = |thread| {
            let [x_staged, dy_staged, a, b, _] = scratch(thread).split(lens);
            let (mut x_staged, mut dy_staged, mut ahead) =
                (Staged::new(x_staged), Staged::new(dy_staged), Lookahead::default());
            let mut transformed = None;
            move |Addition { term, sums, opens, next }: Addition<f32>| {
                let (own, patch) = (channels(term.block), patches.get(term.patch));
                x.load(x_source, patch, own.image_inputs(flow), &mut x_staged);
                let places = tables.places.inputs.first(patch.steps()).offsets();
                transform((*x_staged.view, x_squares[0]), (a, x_squares[1]), places, own.inputs.len());
                for (index, panel) in own.panels(width).enumerate() {
                    let outputs = panel.image_outputs(flow);
                    if transformed.replace([term.patch, outputs.start]) != transformed {
                        dy.load(dy_source, patch, outputs.clone(), &mut dy_staged);
                        let places = tables.places.outputs.first(patch.steps()).offsets();
                        transform((*dy_staged.view, dy_squares[0]), (b, dy_squares[1]), places, outputs.len());
                    }
                    ahead.clear();
                    if let Some(following) = own.panel(width, index + 1) {
                        dy.foresee(dy_source, patch, following.image_outputs(flow), &mut ahead);
                    } else if let Some(Term { block, patch }) = next {
                        let (first, patch) = (channels(block).first_panel(width), patches.get(patch));
                        dy.foresee(dy_source, patch, first.image_outputs(flow), &mut ahead);
                        x.foresee(x_source, patch, first.image_inputs(flow), &mut ahead);
                    }
                    if next.is_none_or(|next| next.block != term.block) {
                        panel.foresee_filter(flow, sink.as_source(), &mut ahead);
                    }
                    for point in 0..tiling.points() {
                        let block = Block {
                            a: *a.skip(point * planes[0]),
                            b: *b.skip(point * planes[1]),
                            out: sums.skip(index * panel_len + point * planes[2]),
                            rows: tables.rows.first(own.inputs.len()),
                            steps: tables.steps.first(patch.steps()),
                            columns: outputs.len().next_multiple_of(self.machine.tile_lanes),
                            panel_pitch: 0,
                            alpha: 1.0,
                            beta: if opens { 0.0 } else { 1.0 },
                        };
                        block.multiply(&mut ahead);
                    }
                }
            }
        };
        let chunks = chunk.div_ceil(FINISHED_INPUTS);
        reduction.run(adder, panels * chunks, |thread, [block, piece], sums| {
            let ([panel, index], [.., taps]) = ([piece / chunks, piece % chunks], scratch(thread).split(lens));
            if let Some(some) =
                channels(block).panel(width, panel).and_then(|panel| panel.chunk(FINISHED_INPUTS, index))
            {
                let totals = sums.skip(panel * panel_len + index * FINISHED_INPUTS * width);
                let places = tables.places.filter.first(some.inputs.len()).offsets();
                transform((*totals, filter_squares[1]), (taps, filter_squares[0]), places, some.outputs.len());
                some.write_filter(flow, *taps, width, sink);
            }
        })
    }
}
