//! A recurrence whose weights are packed once a call, with the cell fused behind each block of the product.
//!
//! A block is up to NR hidden units with all their gates. The FMA units bound the speed, or L2's bandwidth at a batch of
//! a few samples.

use std::ops::Range;

use anyroc_core::error::Result;
use anyroc_core::ops::rnn::{Projected, ProjectedArgs, Recurrence, RecurrenceArgs, TimeStep};
use anyroc_core::solver::{Solver, Task};
use anyroc_core::tensor::Input;

use super::cell::{self, Kernel, Tile};
use super::partition::Partition;
use crate::convert::{Source, axis};
use crate::gemm::{Arch, MAX_CHAIN, MacroTile, OffsetTable, pack_panels};
use crate::memory::{Prefetcher, Scratch, View, ViewMut};
use crate::simd::*;
use crate::{Cpu, pool};

pub const PACKED: Solver<Cpu, Recurrence> = Solver::exact("cpu-rnn-packed", |_, task: &Task<Recurrence>| {
    with_real!(task.data_type, R => {
        let plan = Packed::new(task.problem.clone(), 0, Arch::of::<R>())?;
        Ok(Box::new(move |_, &layer| plan.run::<R>(&ProjectedArgs { x: Input::NONE, weights: Input::NONE, layer })))
    })
})
.suited_to(|_, task| task.batches.rows() >= MIN_ROWS);

/// Multiplies each step's input too, so that its products never leave the cache.
pub const PROJECTED: Solver<Cpu, Projected> = Solver::exact("cpu-rnn-projected", |_, task: &Task<Projected>| {
    with_real!(task.data_type, R => {
        let plan = Packed::new(task.recurrence.clone(), task.width, Arch::of::<R>())?;
        Ok(Box::new(move |_, args| plan.run::<R>(args)))
    })
})
.suited_to(|_, task| {
    let bytes = task.directions * task.gate_count() * (task.width + task.hidden) * task.wide_type().size();
    let samples = task.batches.rows() / task.batches.steps();
    samples >= MIN_PROJECTED_SAMPLES && task.width <= MAX_PROJECTED_WIDTH && bytes <= MAX_PROJECTED_BYTES
});

/// Fewer rows than this do not repay the packing.
const MIN_ROWS: usize = 6;

/// One GEMM for all steps is faster if a step has too few samples to repay loading the weights, if the input is so wide
/// that storing the products costs little beside making them, or if the weights may overflow L3.
const MIN_PROJECTED_SAMPLES: usize = 16;
const MAX_PROJECTED_WIDTH: usize = 256;
const MAX_PROJECTED_BYTES: usize = 8 << 20;

/// The samples whose products a thread holds at once.
const MC: usize = 96;

/// One of a step's two products: of the previous step's result, or of the input.
struct Product {
    k: usize,
    /// The row pitch of the left operand.
    pitch: usize,
    m_offsets: OffsetTable,
    k_offsets: OffsetTable,
}

struct Packed {
    problem: Recurrence,
    arch: Arch,
    cell: Kernel,
    partition: Partition,
    /// Those of a block in each product.
    panels: usize,
    /// The second has a K of 0 if the gates hold the input's products already.
    products: [Product; 2],
}

/// One call's memory.
struct Buffers<'a, R> {
    args: &'a RecurrenceArgs,
    /// `[direction][block][panel]`, where a panel of the input's weights follows each of the recurrent ones.
    weights: ViewMut<'a, R>,
    /// The left operands of even and odd steps, since other threads still read one while a cell writes the next. Each
    /// has a part for each direction.
    operands: [ViewMut<'a, R>; 2],
    /// A copy, since `y` may overwrite the caller's.
    x: ViewMut<'a, R>,
}

/// One block of units, for some samples of one step.
struct Place {
    direction: usize,
    step: TimeStep,
    parity: usize,
    block: usize,
    /// The one that this task takes next.
    next_block: usize,
    samples: Range<usize>,
}

impl Packed {
    fn new(problem: Recurrence, width: usize, arch: Arch) -> Result<Self> {
        let ([n, k], rows) = (problem.product_sizes(), MC.min(problem.batches.widest()));
        let panels = n / problem.hidden;
        let product = |k: usize| -> Result<_> {
            let (pitch, k_offsets) = (arch.pitch(k), OffsetTable::strided(k, [1, arch.nr])?);
            Ok(Product { k, pitch, m_offsets: OffsetTable::strided(rows, [pitch, panels * arch.nr])?, k_offsets })
        };
        let (partition, products) = (Partition::new(&problem, n * (k + width), arch)?, [product(k)?, product(width)?]);
        Ok(Self { cell: cell::kernel(&problem), problem, arch, partition, panels, products })
    }

    fn panel_len(&self) -> usize {
        (self.products[0].k + self.products[1].k) * self.arch.nr
    }

    fn run<R: Real>(&self, args: &ProjectedArgs) -> Result<()> {
        let (problem, widest, [recurrent, input]) = (&self.problem, self.problem.batches.widest(), &self.products);
        let Partition { threads, ref groups, ref parts, ref blocks } = self.partition;
        let mut weights = Scratch::<R>::new(1, problem.directions * blocks.len() * self.panels * self.panel_len())?;
        let mut operands = Scratch::<R>::new(2, problem.directions * widest * recurrent.pitch)?;
        let mut x = Scratch::<R>::new(1, if input.k > 0 { problem.batches.rows() * input.pitch } else { 0 })?;
        let mut results = Scratch::<R>::new(2 * threads, MC.min(widest) * self.panels * self.arch.nr)?;
        let (operands, results) = ([0, 1].map(operands.parts()), results.parts());
        let buffers = Buffers { args: &args.layer, weights: weights.view(), operands, x: x.view() };
        pool::run(threads, problem.directions * blocks.len(), |task, _| {
            self.pack(&buffers, args.weights, task / blocks.len(), task % blocks.len())
        });
        if !problem.backward {
            self.widen_state(&buffers);
        }
        if input.k > 0 {
            pool::parallel_for(threads, problem.batches.rows(), |rows, _| {
                let loops = [axis(rows.len(), input.k, input.pitch), axis(input.k, 1, 1)];
                let to = buffers.x.skip(rows.start * input.pitch);
                Source::new(&args.x, problem.data_type).read(rows.start * input.k, to, &loops)
            });
        }

        let (tasks, all) = (parts.len() * groups.len(), 0..problem.iterations());
        let run = |iterations: Range<usize>| {
            pool::run(threads, problem.directions * tasks, |task, thread| {
                let (direction, part, group) =
                    (task / tasks, &parts[task % tasks / groups.len()], &groups[task % groups.len()]);
                let mut queue =
                    if self.streams_weights() { Prefetcher::with_batch(MAX_CHAIN / 2) } else { Prefetcher::default() };
                for iteration in iterations.clone() {
                    let (step, parity) = (problem.step(direction, iteration), iteration % 2);
                    let end = group.end.min(problem.touched(step));
                    // Going back and forth starts each step with the weights that are still in the cache.
                    let nth = |index: usize| if parity == 0 { part.start + index } else { part.end - 1 - index };
                    for index in 0..part.len() {
                        let (block, next_block) = (nth(index), nth((index + 1).min(part.len() - 1)));
                        for first in (group.start..end).step_by(MC) {
                            let samples = first..end.min(first + MC);
                            let place = Place { direction, step, parity, block, next_block, samples };
                            self.compute(&buffers, place, [2 * thread, 2 * thread + 1].map(results), &mut queue);
                        }
                    }
                }
            })
        };
        if parts.len() == 1 {
            run(all)
        } else {
            all.for_each(|iteration| run(iteration..iteration + 1))
        }
        Ok(())
    }

    /// Whether a task's weights are so far beyond L2 that the hardware's prefetch falls behind, and its samples enough to
    /// hide a prefetch of ours.
    fn streams_weights(&self) -> bool {
        let Partition { groups, parts, .. } = &self.partition;
        parts[0].len() * self.panels * self.panel_len() > 2 * self.arch.l2 && groups[0].len() >= MIN_PROJECTED_SAMPLES
    }

    fn panel<'a, R: Real>(&self, buffers: &Buffers<'a, R>, [direction, block, panel]: [usize; 3]) -> ViewMut<'a, R> {
        let index = (direction * self.partition.blocks.len() + block) * self.panels + panel;
        buffers.weights.part(index * self.panel_len(), self.panel_len())
    }

    fn pack<R: Real>(&self, buffers: &Buffers<R>, input_weights: Input, direction: usize, block: usize) {
        let (problem, units, hidden) = (&self.problem, &self.partition.blocks[block], self.problem.hidden);
        for panel in 0..self.panels {
            let mut to = self.panel(buffers, [direction, block, panel]);
            for (weights, &Product { k, .. }) in [buffers.args.weights, input_weights].iter().zip(&self.products) {
                let strides = if problem.backward { [1, hidden] } else { [k, 1] };
                let at = direction * self.panels * hidden * k + (panel * hidden + units.start) * strides[0];
                if k > 0 {
                    pack_panels(Source::new(weights, problem.data_type), at, [units.len(), k], strides, to, self.arch);
                    to = to.skip(k * self.arch.nr);
                }
            }
        }
    }

    /// Both operands get the initial `h`, since a sample of the reverse direction may start at any step.
    fn widen_state<R: Real>(&self, buffers: &Buffers<R>) {
        let (problem, widest) = (&self.problem, self.problem.batches.widest());
        let source = Source::new(&buffers.args.states[0], problem.data_type);
        for (direction, sample) in
            (0..problem.directions).flat_map(|direction| (0..widest).map(move |at| (direction, at)))
        {
            for operand in &buffers.operands[..=direction] {
                let row = operand.part((direction * widest + sample) * self.products[0].pitch, problem.hidden);
                source.load((direction * problem.samples + sample) * problem.hidden, 1, row);
            }
        }
    }

    fn compute<R: Real>(&self, buffers: &Buffers<R>, place: Place, results: [ViewMut<R>; 2], queue: &mut Prefetcher) {
        let Place { direction, step, parity, block, next_block, ref samples } = place;
        let (problem, nr, units) = (&self.problem, self.arch.nr, self.partition.blocks[block].clone());
        let [recurrent, input] = &self.products;
        let [operand, next] = [parity, 1 - parity]
            .map(|which| buffers.operands[which].skip(direction * problem.batches.widest() * recurrent.pitch));
        let rows = problem.multiplied(step).min(samples.end).saturating_sub(samples.start);
        let streams_weights = self.streams_weights();
        for panel in (0..self.panels).filter(|_| rows > 0) {
            if panel == 0 || streams_weights {
                queue.clear();
            }
            if panel == if streams_weights { self.panels - 1 } else { 0 } {
                self.prefetch_cell(buffers.args, &place, queue);
            }
            if streams_weights {
                let later =
                    if panel + 1 < self.panels { [direction, block, panel + 1] } else { [direction, next_block, 0] };
                let len = self.panel_len().min(self.arch.l2 / 4);
                queue.push(self.panel(buffers, later).as_ptr().addr(), size_of::<R>(), [(len, 1)]);
            }
            let weights = self.panel(buffers, [direction, block, panel]);
            let mut multiply = |product: &Product, a: ViewMut<R>, b: ViewMut<R>, c: ViewMut<R>| {
                let (m_offsets, k_offsets) = (product.m_offsets.first(rows), product.k_offsets.all());
                let (a, b, c, n) = (*a.skip(samples.start * product.pitch), *b, c.skip(panel * nr), units.len());
                MacroTile { a, b, c, m_offsets, k_offsets, n, panel_pitch: 0, alpha: R::ONE, beta: R::ZERO }
                    .multiply(queue)
            };
            multiply(recurrent, operand, weights, results[0]);
            if input.k > 0 {
                multiply(input, buffers.x.skip(step.row * input.pitch), weights.skip(recurrent.k * nr), results[1]);
            }
        }
        let (products, inputs) = (View::cast(*results[0]), (input.k > 0).then(|| View::cast(*results[1])));
        let (pitches, next) = ([self.panels * nr, nr], Some((next.cast(), recurrent.pitch)));
        let tile = Tile { direction, step, samples: place.samples, units, products, inputs, pitches, next };
        (self.cell)(problem, buffers.args, &tile);
    }

    /// The cell touches short runs far apart, which the hardware does not prefetch, so the product does.
    fn prefetch_cell(&self, args: &RecurrenceArgs, place: &Place, queue: &mut Prefetcher) {
        let (problem, units, hidden) = (&self.problem, &self.partition.blocks[place.block], self.problem.hidden);
        let (size, wide, gates) = (problem.data_type.size(), problem.wide_type().size(), problem.cell.gates());
        let rows = place.step.count.min(place.samples.end).saturating_sub(place.samples.start);
        let first = ((place.step.row + place.samples.start) * problem.directions + place.direction) * hidden;
        let all_gates = if self.products[1].k == 0 || problem.saves { *args.gates } else { Input::NONE };
        let arrays: [(Input, usize, usize); 4] = match problem.backward {
            true => [
                (all_gates, wide, gates),
                (args.dy, size, 1),
                (*args.factors, wide, 1),
                (*args.input_gradients, size, gates),
            ],
            false => {
                [(all_gates, wide, gates), (*args.y, size, 1), (*args.factors, wide, 1), (*args.previous, size, 1)]
            }
        };
        for (array, size, gates) in arrays.into_iter().filter(|(array, ..)| !array.is_none()) {
            let dims = [(units.len(), 1), (gates, hidden), (rows, problem.directions * gates * hidden)];
            queue.push(array.address() + (first * gates + units.start) * size, size, dims);
        }
    }
}
