//! A recurrence whose weights are packed once a call, with the cell fused behind each block of the product.
//!
//! A block is NR hidden units with all their gates. Threads split the directions and the samples where they can, since
//! they then never meet. Where the batch is small or the weights overflow L2, they split the units too and join after
//! every step. The FMA units bound the speed, or L2's bandwidth at a batch of a few samples.

use std::ops::Range;

use anyroc_core::error::Result;
use anyroc_core::ops::rnn::{Recurrence, RecurrenceArgs, TimeStep};
use anyroc_core::solver::{Solver, Task};
use anyroc_core::tensor::Input;

use super::cell::{self, Kernel, Tile};
use crate::convert::Source;
use crate::gemm::{Arch, MacroTile, OffsetTable, pack_panels};
use crate::memory::{Prefetcher, Scratch, View, ViewMut, collect};
use crate::simd::*;
use crate::{Cpu, pool};

pub const PACKED: Solver<Cpu, Recurrence> = Solver::exact("cpu-rnn-packed", |_, task: &Task<Recurrence>| {
    with_real!(task.data_type, R => {
        let plan = Packed::new(task.problem.clone(), Arch::of::<R>())?;
        Ok(Box::new(move |_, args| plan.run::<R>(args)))
    })
})
.suited_to(|_, task| task.batches.rows() >= MIN_ROWS);

/// Fewer rows than this do not repay the packing.
const MIN_ROWS: usize = 6;

/// The samples whose products a thread holds at once.
const MC: usize = 96;

/// The multiply-adds that are worth a thread: in a whole call, and between two joins.
const GRAIN: usize = 1 << 19;
const STEP_GRAIN: usize = 1 << 16;

/// With fewer samples than this, loading the weights takes longer than multiplying by them: from L2, and from beyond.
const MIN_SAMPLES: [usize; 2] = [4, 24];

struct Packed {
    problem: Recurrence,
    arch: Arch,
    cell: Kernel,
    /// The blocks of a direction, and the panels of a block.
    blocks: usize,
    panels: usize,
    /// The row pitch of the left operand.
    pitch: usize,
    m_offsets: OffsetTable,
    k_offsets: OffsetTable,
    threads: usize,
    /// Each direction has a task for each group of samples and each of these parts of its blocks.
    parts: usize,
    groups: Vec<Range<usize>>,
}

/// One call's memory. The first two have a part for each direction.
struct Buffers<'a, R> {
    args: &'a RecurrenceArgs,
    weights: ViewMut<'a, R>,
    /// The left operands of even and odd steps, since other threads still read one while a cell writes the next.
    operands: [ViewMut<'a, R>; 2],
}

impl Packed {
    fn new(problem: Recurrence, arch: Arch) -> Result<Self> {
        let ([n, k], widest, rows) = (problem.product_sizes(), problem.batches.widest(), problem.batches.rows());
        let (blocks, panels, pitch) = (problem.hidden.div_ceil(arch.nr), n / problem.hidden, arch.pitch(k));
        let work = |samples: usize| (n * k).saturating_mul(samples);
        let threads =
            pool::threads_for(work(rows.max(problem.batches.steps() * MIN_SAMPLES[0]) * problem.directions), GRAIN);
        let each = threads.div_ceil(problem.directions);
        let parts = match widest >= each * MIN_SAMPLES[usize::from(n * k > arch.l2 * 3 / 4)] {
            true => 1,
            false => each.min(blocks).min(work(widest.max(MIN_SAMPLES[0])) / STEP_GRAIN).max(1),
        };
        let count = (each / parts).clamp(1, widest.div_ceil(2));
        // Groups get equal numbers of rows, so those of short sequences have more samples.
        let rows_below =
            |end: usize| problem.batches.spans().iter().map(|span| span.steps * span.batch.min(end)).sum::<usize>();
        let boundary = |group: usize| {
            let (wanted, bits) = (pool::share(rows, count, group).start, (0..=widest.ilog2()).rev());
            bits.fold(0, |end, bit| {
                if end | 1 << bit <= widest && rows_below(end | 1 << bit) <= wanted { end | 1 << bit } else { end }
            })
        };
        Ok(Self {
            groups: collect(count, |group| boundary(group)..boundary(group + 1))?,
            m_offsets: OffsetTable::strided(MC.min(widest), [pitch, panels * arch.nr])?,
            k_offsets: OffsetTable::strided(k, [1, arch.nr])?,
            cell: cell::kernel(&problem),
            problem,
            arch,
            blocks,
            panels,
            pitch,
            threads,
            parts,
        })
    }

    fn panel_len(&self) -> usize {
        self.problem.product_sizes()[1] * self.arch.nr
    }

    fn units(&self, block: usize) -> Range<usize> {
        block * self.arch.nr..self.problem.hidden.min((block + 1) * self.arch.nr)
    }

    fn run<R: Real>(&self, args: &RecurrenceArgs) -> Result<()> {
        let (problem, widest) = (&self.problem, self.problem.batches.widest());
        let mut weights = Scratch::<R>::new(1, problem.directions * self.blocks * self.panels * self.panel_len())?;
        let mut operands = Scratch::<R>::new(2, problem.directions * widest * self.pitch)?;
        let mut products = Scratch::<R>::new(self.threads, MC.min(widest) * self.panels * self.arch.nr)?;
        let (buffers, products) =
            (Buffers { args, weights: weights.view(), operands: [0, 1].map(operands.parts()) }, products.parts());
        pool::run(self.threads, problem.directions * self.blocks, |task, _| {
            self.pack(&buffers, task / self.blocks, task % self.blocks)
        });
        if !problem.backward {
            self.widen_state(&buffers);
        }

        let (tasks, all) = (self.parts * self.groups.len(), 0..problem.iterations());
        let run = |iterations: Range<usize>| {
            pool::run(self.threads, problem.directions * tasks, |task, thread| {
                let (direction, mut queue) = (task / tasks, Prefetcher::default());
                let blocks = pool::share(self.blocks, self.parts, task % tasks / self.groups.len());
                for iteration in iterations.clone() {
                    let (step, group) = (problem.step(direction, iteration), &self.groups[task % self.groups.len()]);
                    let end = group.end.min(problem.touched(step));
                    for index in 0..blocks.len() {
                        // Going back and forth starts each step with the weights that are still in the cache.
                        let block = if iteration % 2 == 0 { blocks.start + index } else { blocks.end - 1 - index };
                        for first in (group.start..end).step_by(MC) {
                            let place = Place {
                                direction,
                                step,
                                parity: iteration % 2,
                                block,
                                samples: first..end.min(first + MC),
                            };
                            self.compute(&buffers, place, products(thread), &mut queue);
                        }
                    }
                }
            })
        };
        if self.parts == 1 {
            run(all)
        } else {
            all.for_each(|iteration| run(iteration..iteration + 1))
        }
        Ok(())
    }

    fn panel<'a, R: Real>(
        &self,
        buffers: &Buffers<'a, R>,
        direction: usize,
        block: usize,
        panel: usize,
    ) -> ViewMut<'a, R> {
        buffers
            .weights
            .part(((direction * self.blocks + block) * self.panels + panel) * self.panel_len(), self.panel_len())
    }

    fn pack<R: Real>(&self, buffers: &Buffers<R>, direction: usize, block: usize) {
        let (problem, units, hidden) = (&self.problem, self.units(block), self.problem.hidden);
        let (source, start) =
            (Source::new(&buffers.args.weights, problem.data_type), direction * problem.gate_count() * hidden);
        let (sizes, strides) =
            ([units.len(), problem.product_sizes()[1]], if problem.backward { [1, hidden] } else { [hidden, 1] });
        for panel in 0..self.panels {
            let at = start + (panel * hidden + units.start) * strides[0];
            pack_panels(source, at, sizes, strides, self.panel(buffers, direction, block, panel), self.arch);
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
                let row = operand.part((direction * widest + sample) * self.pitch, problem.hidden);
                source.load((direction * problem.samples + sample) * problem.hidden, 1, row);
            }
        }
    }

    fn compute<R: Real>(&self, buffers: &Buffers<R>, place: Place, products: ViewMut<R>, queue: &mut Prefetcher) {
        let (problem, nr, units) = (&self.problem, self.arch.nr, self.units(place.block));
        let Place { direction, step, parity, block, ref samples } = place;
        let [operand, next] = [parity, 1 - parity]
            .map(|which| buffers.operands[which].skip(direction * problem.batches.widest() * self.pitch));
        let rows = problem.multiplied(step).min(samples.end).saturating_sub(samples.start);
        self.prefetch(buffers.args, &place, queue);
        for panel in (0..self.panels).filter(|_| rows > 0) {
            let tile = MacroTile {
                a: *operand.skip(samples.start * self.pitch),
                b: *self.panel(buffers, direction, block, panel),
                c: products.skip(panel * nr),
                m_offsets: self.m_offsets.first(rows),
                k_offsets: self.k_offsets.all(),
                n: units.len(),
                panel_pitch: self.panel_len(),
                alpha: R::ONE,
                beta: R::ZERO,
            };
            tile.multiply(queue);
        }
        let (products, pitches, next) =
            (View::cast(*products), [self.panels * nr, nr], Some((next.cast(), self.pitch)));
        (self.cell)(
            problem,
            buffers.args,
            &Tile { direction, step, samples: place.samples, units, products, pitches, next },
        );
    }

    /// The cell touches short runs far apart, which the hardware does not prefetch, so the product does.
    fn prefetch(&self, args: &RecurrenceArgs, place: &Place, queue: &mut Prefetcher) {
        let (problem, units, hidden) = (&self.problem, self.units(place.block), self.problem.hidden);
        let (size, wide, gates) = (problem.data_type.size(), problem.wide_type().size(), problem.cell.gates());
        let rows = place.step.count.min(place.samples.end).saturating_sub(place.samples.start);
        let first = ((place.step.row + place.samples.start) * problem.directions + place.direction) * hidden;
        let arrays: [(Input, usize, usize); 4] = match problem.backward {
            true => [
                (*args.gates, wide, gates),
                (args.dy, size, 1),
                (*args.factors, wide, 1),
                (*args.input_gradients, size, gates),
            ],
            false => {
                [(*args.gates, wide, gates), (*args.y, size, 1), (*args.factors, wide, 1), (*args.previous, size, 1)]
            }
        };
        queue.clear();
        for (array, size, gates) in arrays.into_iter().filter(|(array, ..)| !array.is_none()) {
            let dims = [(units.len(), 1), (gates, hidden), (rows, problem.directions * gates * hidden)];
            queue.push(array.address() + (first * gates + units.start) * size, size, dims);
        }
    }
}

/// One block of units, for some samples of one step.
struct Place {
    direction: usize,
    step: TimeStep,
    parity: usize,
    block: usize,
    samples: Range<usize>,
}
