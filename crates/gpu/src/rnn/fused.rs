//! A recurrence with one launch for each step's product and cell. No block ever waits for another.

use anyroc_core::composite::Composite;
use anyroc_core::error;
use anyroc_core::error::Result;
use anyroc_core::ops::copy::ContiguousArgs;
use anyroc_core::ops::rnn::{Recurrence, RecurrenceArgs};
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::{Layout, Tensor, VECTOR_BYTES};

use super::cell::{LayerParams, StepParams, with_cell};
use super::tiling::{THREADS, Tiling, unfused_cycles};
use crate::jit::source::{Source, twin};
use crate::runtime::Gpu;
use crate::tile::Divisor;

pub const FUSED_STEP: Solver<Gpu, Recurrence> =
    Solver::exact("gpu-rnn-fused-step", plan).suited_to(|gpu, task| cycles(gpu, task) <= unfused_cycles(gpu, task));

const SOURCE: Source = Source::new("rnn_fused", "rnn/fused.hip");

twin! {
    struct Params {
        layer: LayerParams,
        weights: usize,
        initial: usize,
        steps: [StepParams; 2],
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

/// Of one step.
pub fn cycles(gpu: &Gpu, problem: &Recurrence) -> f64 {
    Tiling::best(gpu, problem).map_or(f64::INFINITY, |tiling| tiling.cycles)
}

fn plan(gpu: &'static Gpu, task: &Task<Recurrence>) -> Result<Plan<Recurrence>> {
    let tiling = Tiling::best(gpu, task);
    let tiling = tiling.ok_or_else(|| error!(Unsupported, "the weights of a block do not fit in shared memory"))?;
    let (problem, size, k) = (task.problem.clone(), task.data_type.size(), task.product_sizes()[1]);
    let has_vectors = task.aligned && (k * size).is_multiple_of(VECTOR_BYTES);
    let spec = with_cell(SOURCE.with_threads(THREADS), task)
        .constant("TENSOR_CORES", tiling.uses_tensor_cores)
        .constant("TILE_SAMPLES", tiling.thread_samples)
        .constant("WIDTH", if has_vectors { VECTOR_BYTES / size } else { 1 });
    let kernel = gpu.kernel(spec.shared_bytes(tiling.shared_bytes))?;

    // The backward pass reads the weights transposed. The forward one reads the initial h from a copy, since other
    // blocks write the state.
    let mut composite = Composite::new(gpu);
    let lens = [task.directions, if task.backward { task.gate_count() } else { task.samples }, task.hidden];
    let [from, to] = [[0, 1, 2], if task.backward { [0, 2, 1] } else { [0, 1, 2] }].map(|order| {
        Layout::packed_in_order(&lens, order.into_iter()).map(|layout| Tensor::new(task.data_type, layout))
    });
    let (from, to) = (from?, to?);
    let copy = composite.copy(&from, &to, task.aligned)?;
    let scratch = composite.scratch(to.bytes());

    Ok(composite.plan::<Recurrence>(move |run, args: &RecurrenceArgs| {
        let (mut weights, mut initial) = (args.weights, *args.states[0]);
        let copied = if problem.backward { &mut weights } else { &mut initial };
        run.step(&copy, &ContiguousArgs { x: *copied, y: run.buffer(scratch) })?;
        *copied = *run.buffer(scratch);
        for iteration in 0..problem.iterations() {
            let steps = [0, problem.directions - 1].map(|direction| problem.step(direction, iteration));
            let touched = steps.map(|step| problem.touched(step));
            let (unit_tiles, sample_tiles) =
                (problem.hidden.div_ceil(tiling.units), touched[0].max(touched[1]).div_ceil(tiling.samples));
            let params = Params {
                layer: LayerParams::new(&problem, args),
                weights: weights.address(),
                initial: initial.address(),
                steps: steps.map(Into::into),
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
        }
        Ok(())
    }))
}
