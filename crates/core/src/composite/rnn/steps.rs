//! A recurrence as a GEMM and a cell for each step and direction.

use std::collections::BTreeMap;

use super::gemm::{MatMul, plain, transposed};
use crate::composite::Composite;
use crate::device::Device;
use crate::error::Result;
use crate::ops::rnn::{CellStep, CellStepArgs, Recurrence, RecurrenceArgs};
use crate::solver::{Plan, Task};
use crate::tensor::VECTOR_BYTES;

pub fn plan(device: &'static dyn Device, task: &Task<Recurrence>) -> Result<Plan<Recurrence>> {
    let (mut composite, problem, layer) = (Composite::new(device), task.problem.clone(), task.layer);
    let (size, hidden, gates, [n, k]) =
        (layer.data_type.size(), layer.hidden, layer.gate_count(), layer.product_sizes());
    let aligned = task.aligned && (hidden * size).is_multiple_of(VECTOR_BYTES);
    let types = [layer.data_type, layer.wide_type()];
    let stored = match layer.backward {
        true => [plain(layer.directions * gates), plain(hidden), plain(n)],
        false => [plain(hidden), transposed(hidden), plain(n)],
    };
    let mut by_batch = BTreeMap::new();
    for span in task.batches.spans() {
        by_batch.insert(span.batch, MatMul::new(&mut composite, types, ([span.batch, n, k], 1), stored, aligned)?);
    }
    let cell = composite.step(CellStep(layer), aligned)?;
    let products = composite.scratch(task.batches.widest() * n * types[1].size());

    Ok(composite.plan::<Recurrence>(move |run, args: &RecurrenceArgs| {
        let products = run.buffer(products);
        for direction in 0..layer.directions {
            let weights = args.weights.skip(direction * gates * hidden * size);
            for step in (0..problem.iterations()).map(|iteration| problem.step(direction, iteration)) {
                if let Some(product) = by_batch.get(&problem.multiplied(step)) {
                    let factor = match layer.backward {
                        true => args
                            .recurrent_gradients
                            .skip((step.previous_row * layer.directions + direction) * gates * size),
                        false => args.states[0].skip(direction * layer.samples * hidden * size),
                    };
                    product.run(run, *factor, weights, products)?;
                }
                run.step(&cell, &CellStepArgs { layer: *args, direction, step, products: *products })?;
            }
        }
        Ok(())
    }))
}
