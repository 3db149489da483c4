//! A recurrence whose weights stay in registers and shared memory through all its steps.

mod choice;
mod tiling;

use std::ops::Range;

use anyroc_core::composite::Composite;
use anyroc_core::error::Result;
use anyroc_core::ops::rnn::{Recurrence, RecurrenceArgs};
use anyroc_core::solver::{Plan, Solver, Stream, Task};
use anyroc_core::tensor::VECTOR_BYTES;
use anyroc_core::{ensure, error};
use bytemuck::Zeroable;

use self::tiling::{Shape, THREADS, Tiling};
use super::cell::{LayerParams, with_cell};
use crate::jit::source::{Source, twin};
use crate::runtime::Gpu;
use crate::runtime::kernel::Kernel;
use crate::tile::Divisor;

pub const PERSISTENT: Solver<Gpu, Recurrence> = Solver::exact("gpu-rnn-persistent", plan)
    .suited_to(|gpu, task| Tiling::best(gpu, task).is_some_and(|tiling| choice::beats_steps(gpu, task, &tiling)));

const PACK: Source = Source::new("rnn_pack", "rnn/persistent/pack.hip");
const STEPS: Source = Source::new("rnn_persistent", "rnn/persistent/persistent.hip");

/// The spans of one launch, with the empty one that ends them.
const MAX_SPANS: usize = 48;

/// Each team's barrier has a cache line.
const BARRIER_BYTES: usize = 128;

twin! {
    struct PackParams {
        weights: usize,
        packed: usize,
        zeroed: usize,
        zeroed_vectors: usize,
        blocks: usize,
        hidden: usize,
        unit_rows: usize,
        k: usize,
        strides: [usize; 4],
        tiles: Divisor,
        k_steps: Divisor,
        team_blocks: Divisor,
        units: Divisor,
        row_warps: Divisor,
    }

    struct Span {
        rows: [u32; 2],
        counts: [u32; 2],
        steps: u32,
    }

    struct Params {
        layer: LayerParams,
        packed: usize,
        weights: usize,
        barriers: usize,
        operands: usize,
        blocks: usize,
        teams: Divisor,
        previous_rows: [u32; 2],
        previous_counts: [u32; 2],
        samples: u32,
        chunks: u32,
        first_iteration: u32,
        fills_operands: u32,
        spans: [Span; MAX_SPANS],
    }
}

fn plan(gpu: &'static Gpu, task: &Task<Recurrence>) -> Result<Plan<Recurrence>> {
    let tiling =
        Tiling::best(gpu, task).ok_or_else(|| error!(Unsupported, "the recurrent weights do not fit on the chip"))?;
    ensure!(task.batches.rows() < 1 << 30, Unsupported, "the sequences have 2³⁰ steps or more");
    let Tiling {
        shape: Shape { uses_tensor_cores, row_warps, tiles, samples },
        k_steps,
        team_blocks,
        teams,
        chunks,
        ..
    } = tiling;
    let pack = PACK.with_threads(THREADS).alias("T", task.data_type).constant("TENSOR_CORES", uses_tensor_cores);
    let spec = with_cell(STEPS.with_threads(THREADS), task)
        .constants(["TENSOR_CORES", "HAS_CHUNKS"], [uses_tensor_cores, chunks > 1])
        .constants(["HIDDEN", "DIRECTIONS"], [task.hidden, task.directions])
        .constants(["ROW_WARPS", "TILES", "K_STEPS", "SAMPLES"], [row_warps, tiles, k_steps, samples])
        .constants(["REGISTER_PARTS", "AHEAD"], [tiling.register_parts, tiling.ahead])
        .constants(["MAX_SPANS", "BARRIER_PITCH"], [MAX_SPANS, BARRIER_BYTES / size_of::<u32>()]);
    let pack = gpu.kernel::<PackParams>(pack)?;
    let steps = Steps {
        kernel: gpu.kernel(spec.shared_bytes(tiling.shared_bytes))?,
        problem: task.problem.clone(),
        is_alone: team_blocks == 1,
    };

    let (mut composite, [n, k], hidden) = (Composite::new(gpu), task.product_sizes(), task.hidden);
    let barriers = if team_blocks > 1 { task.directions * teams } else { 0 };
    let zeroed_bytes = barriers * (BARRIER_BYTES + 2 * chunks * tiling.operand_bytes);
    let scratch =
        [task.directions * team_blocks * tiling.weight_bytes, zeroed_bytes].map(|bytes| composite.scratch(bytes));
    let weight_strides = if task.backward { [1, hidden] } else { [hidden, 1] };
    let packing = PackParams {
        zeroed_vectors: zeroed_bytes / VECTOR_BYTES,
        blocks: task.directions * team_blocks * k_steps * tiles,
        hidden,
        unit_rows: n / hidden,
        k,
        strides: [n * k, hidden * hidden, weight_strides[0], weight_strides[1]],
        tiles: Divisor::new(tiles),
        k_steps: Divisor::new(k_steps),
        team_blocks: Divisor::new(team_blocks),
        units: Divisor::new(tiling.units),
        row_warps: Divisor::new(row_warps),
        ..PackParams::zeroed()
    };
    let fixed = Params {
        blocks: task.directions * teams * team_blocks,
        teams: Divisor::new(teams),
        samples: task.batches.widest() as u32,
        chunks: chunks as u32,
        ..Params::zeroed()
    };
    let spans = spans(task);

    Ok(composite.plan::<Recurrence>(move |run, args: &RecurrenceArgs| {
        let ([packed, zeroed], weights) = (scratch.map(|part| run.buffer(part).address()), args.weights.address());
        let packing = PackParams { weights, packed, zeroed, ..packing };
        run.launch(run.buffer(scratch[0]), |stream| pack.launch(stream, packing.blocks, &packing))?;
        let mut params = fixed;
        (params.layer, params.packed, params.weights) = (LayerParams::new(&steps.problem, args), packed, weights);
        (params.barriers, params.operands) = (zeroed, zeroed + barriers * BARRIER_BYTES);
        spans
            .chunks(MAX_SPANS - 1)
            .try_for_each(|spans| run.launch(args.states[0], |stream| steps.run(stream, &params, spans)))
    }))
}

/// The runs of iterations in which neither direction's batch changes.
fn spans(problem: &Recurrence) -> Vec<Range<usize>> {
    let steps = problem.batches.steps();
    let mut starts = vec![0, steps, problem.iterations()];
    for is_descending in (0..problem.directions).map(|direction| (direction == 1) != problem.backward) {
        let firsts = problem.batches.spans().iter().map(|span| span.first_step);
        starts.extend(firsts.map(|first| if is_descending { steps - first } else { first }));
    }
    starts.sort_unstable();
    starts.dedup();
    starts.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

struct Steps {
    kernel: Kernel<Params>,
    problem: Recurrence,
    /// Whether a team is one block.
    is_alone: bool,
}

impl Steps {
    fn run(&self, stream: Stream, fixed: &Params, spans: &[Range<usize>]) -> Result<()> {
        let (mut iterations, is_alone) = (spans[0].start..spans[spans.len() - 1].end, self.is_alone);
        let (first, launch) = (iterations.start, |params: Params| self.kernel.launch(stream, fixed.blocks, &params));
        let params = self.params(fixed, first, spans.iter().cloned(), is_alone || first == 0);
        if is_alone {
            return launch(params);
        }
        if self.kernel.launch_cooperative(stream, fixed.blocks, &params)? {
            return Ok(());
        }
        // With a launch for each arrival at the barrier, no block has to wait there.
        if first == 0 {
            launch(self.params(fixed, 0, None, true))?;
        }
        iterations
            .try_for_each(|iteration| launch(self.params(fixed, iteration, Some(iteration..iteration + 1), false)))
    }

    fn params(
        &self,
        fixed: &Params,
        first: usize,
        spans: impl IntoIterator<Item = Range<usize>>,
        fills: bool,
    ) -> Params {
        let steps =
            |iteration| [0, self.problem.directions - 1].map(|direction| self.problem.step(direction, iteration));
        let mut params = Params {
            previous_rows: steps(first).map(|step| step.previous_row as u32),
            previous_counts: steps(first).map(|step| step.previous_count as u32),
            first_iteration: first as u32,
            fills_operands: fills.into(),
            ..*fixed
        };
        for (to, span) in params.spans.iter_mut().zip(spans) {
            let (rows, counts) =
                (steps(span.start).map(|step| step.row as u32), steps(span.start).map(|step| step.count as u32));
            *to = Span { rows, counts, steps: span.len() as u32 };
        }
        params
    }
}
