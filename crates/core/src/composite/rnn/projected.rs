//! A layer's forward pass as one GEMM for the inputs of all steps, and then a recurrence.

use super::gemm::{MatMul, plain, transposed};
use crate::composite::Composite;
use crate::device::Device;
use crate::error::Result;
use crate::ops::rnn::{Projected, ProjectedArgs};
use crate::solver::{Plan, Task};

pub fn plan(device: &'static dyn Device, task: &Task<Projected>) -> Result<Plan<Projected>> {
    let (mut composite, gates, width) = (Composite::new(device), task.directions * task.gate_count(), task.width);
    let (types, stored) = ([task.data_type, task.wide_type()], [plain(width), transposed(width), plain(gates)]);
    let product = MatMul::new(&mut composite, types, ([task.batches.rows(), gates, width], 1), stored, task.aligned)?;
    let recurrence = composite.step(task.recurrence.clone(), task.aligned)?;
    Ok(composite.plan::<Projected>(move |run, args: &ProjectedArgs| {
        product.run(run, args.x, args.weights, args.layer.gates)?;
        run.step(&recurrence, &args.layer)
    }))
}
