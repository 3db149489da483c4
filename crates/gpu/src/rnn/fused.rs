//! A recurrence with the product and the cell in one kernel. No block ever waits for another.

use anyroc_core::composite::Composite;
use anyroc_core::error;
use anyroc_core::error::Result;
use anyroc_core::ops::copy::ContiguousArgs;
use anyroc_core::ops::rnn::{Recurrence, RecurrenceArgs, TimeStep};
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::{Layout, Tensor, VECTOR_BYTES};

use super::cell::{LayerParams, StepParams, with_cell};
use super::tiling::{THREADS, Tiling, unfused_cycles};
use crate::jit::source::{Source, twin};
use crate::runtime::Gpu;
use crate::tile::Divisor;

/// Each block holds all the recurrent weights, and runs its samples through every step.
pub const PERSISTENT: Solver<Gpu, Recurrence> = Solver::exact("gpu-rnn-persistent", |gpu, task| plan(gpu, task, true))
    .suited_to(|gpu, task| cycles(gpu, task, true) <= cycles(gpu, task, false).min(unfused_cycles(gpu, task)));

/// A launch for each step, whose blocks split the units.
pub const FUSED_STEP: Solver<Gpu, Recurrence> = Solver::exact("gpu-rnn-fused-step", |gpu, task| plan(gpu, task, false))
    .suited_to(|gpu, task| cycles(gpu, task, false) <= unfused_cycles(gpu, task));

const SOURCE: Source = Source::new("rnn_fused", "rnn/fused.hip");

twin! {
    struct Params {
        layer: LayerParams,
        weights: usize,
        initial: usize,
        first: [StepParams; 2],
        row_steps: [isize; 2],
        steps: usize,
        blocks: usize,
        unit_tiles: Divisor,
        sample_tiles: Divisor,
        units: Divisor,
        rows: u32,
        samples: u32,
        k: u32,
        vectors: u32,
        pitch: u32,
        slices: u32,
        partial_pitch: u32,
        padding: u32,
    }
}

fn cycles(gpu: &Gpu, problem: &Recurrence, is_persistent: bool) -> f64 {
    Tiling::best(gpu, problem, is_persistent).map_or(f64::INFINITY, |tiling| tiling.cycles)
}

fn plan(gpu: &'static Gpu, task: &Task<Recurrence>, is_persistent: bool) -> Result<Plan<Recurrence>> {
    let tiling = Tiling::best(gpu, task, is_persistent);
    let tiling = tiling.ok_or_else(|| error!(Unsupported, "the weights of a block do not fit in shared memory"))?;
    let (problem, size, k) = (task.problem.clone(), task.data_type.size(), task.product_sizes()[1]);
    let has_vectors = task.aligned && (k * size).is_multiple_of(VECTOR_BYTES);
    let spec = with_cell(SOURCE.with_threads(THREADS), task)
        .constant("PERSISTENT", is_persistent)
        .constant("TENSOR_CORES", tiling.uses_tensor_cores)
        .constant("TILE_SAMPLES", tiling.thread_samples)
        .constant("WIDTH", if has_vectors { VECTOR_BYTES / size } else { 1 });
    let kernel = gpu.kernel(spec.shared_bytes(tiling.shared_bytes))?;

    // The backward pass reads the weights transposed. The forward one reads the initial h from a copy, unless its block
    // is the only one that writes that sample's state.
    let mut composite = Composite::new(gpu);
    let lens = [task.directions, if task.backward { task.gate_count() } else { task.samples }, task.hidden];
    let [from, to] = [[0, 1, 2], if task.backward { [0, 2, 1] } else { [0, 1, 2] }].map(|order| {
        Layout::packed_in_order(&lens, order.into_iter()).map(|layout| Tensor::new(task.data_type, layout))
    });
    let (from, to) = (from?, to?);
    let copy = (task.backward || !is_persistent).then(|| composite.copy(&from, &to, task.aligned)).transpose()?;
    let scratch = composite.scratch(if copy.is_some() { to.bytes() } else { 0 });

    Ok(composite.plan::<Recurrence>(move |run, args: &RecurrenceArgs| {
        let (mut weights, mut initial) = (args.weights, *args.states[0]);
        if let Some(copy) = &copy {
            let copied = if problem.backward { &mut weights } else { &mut initial };
            run.step(copy, &ContiguousArgs { x: *copied, y: run.buffer(scratch) })?;
            *copied = *run.buffer(scratch);
        }
        let step = |iteration| [0, problem.directions - 1].map(|direction| problem.step(direction, iteration));
        let mut iteration = 0;
        while iteration < problem.iterations() {
            let first = step(iteration);
            let is_alike =
                |later: &usize| is_persistent && step(*later).map(|own| own.count) == first.map(|own| own.count);
            let steps = 1 + (iteration + 1..problem.iterations()).take_while(is_alike).count();
            let second = step(iteration + steps.min(2) - 1);
            let touched = first.map(|own: TimeStep| problem.touched(own));
            let (unit_tiles, sample_tiles) =
                (problem.hidden.div_ceil(tiling.units), touched[0].max(touched[1]).div_ceil(tiling.samples));
            let params = Params {
                layer: LayerParams::new(&problem, args),
                weights: weights.address(),
                initial: initial.address(),
                first: first.map(Into::into),
                row_steps: [0, 1].map(|direction| second[direction].row as isize - first[direction].row as isize),
                steps,
                blocks: problem.directions * unit_tiles * sample_tiles,
                unit_tiles: Divisor::new(unit_tiles),
                sample_tiles: Divisor::new(sample_tiles),
                units: Divisor::new(tiling.units),
                rows: tiling.rows as u32,
                samples: tiling.samples as u32,
                k: k as u32,
                vectors: tiling.vectors as u32,
                pitch: tiling.pitch as u32,
                slices: tiling.slices as u32,
                partial_pitch: tiling.partial_pitch as u32,
                padding: 0,
            };
            run.launch(args.states[0], |stream| kernel.launch(stream, params.blocks, &params))?;
            iteration += steps;
        }
        Ok(())
    }))
}
