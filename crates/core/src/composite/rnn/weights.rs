//! The weights' gradient. Nothing in it is sequential: each layer is two GEMMs and two sums over all rows.

use super::gemm::{MatMul, plain, transposed};
use super::staging::{Rows, Side, packed, part, parts_are_aligned};
use crate::composite::Composite;
use crate::device::Device;
use crate::error::Result;
use crate::ops::blas::Stored;
use crate::ops::copy::ContiguousArgs;
use crate::ops::reduction::{Reduction, ReductionArgs, Rule};
use crate::ops::rnn::{Rnn, RnnArgs};
use crate::solver::{Plan, Task};
use crate::tensor::Output;

pub fn plan(device: &'static dyn Device, task: &Task<Rnn>) -> Result<Plan<Rnn>> {
    let (mut composite, rnn, aligned) = (Composite::new(device), task.problem.clone(), parts_are_aligned(task));
    let (rows, gates, hidden, types) = (task.rows(), task.gate_count(), task.hidden, [task.data_type; 2]);
    let x = (!task.skips_input).then(|| Rows::new(&mut composite, task, Side::X, true)).transpose()?;

    let mut of_input = |width: usize| {
        let stored = [transposed(gates), plain(width), plain(width)];
        (width > 0).then(|| MatMul::new(&mut composite, types, ([gates, width, rows], 1), stored, aligned)).transpose()
    };
    let of_inputs = (0..task.layers.min(2)).map(|layer| of_input(task.width(layer))).collect::<Result<Vec<_>>>()?;

    let own_gates = gates / task.directions;
    let stored = [(transposed(gates), own_gates), (plain(task.output()), hidden), (plain(hidden), own_gates * hidden)]
        .map(|(stored, stride)| Stored { batch_stride: stride as i64, ..stored });
    let of_state = MatMul::new(&mut composite, types, ([own_gates, hidden, rows], task.directions), stored, aligned)?;

    let (all, sums) = (packed(task.data_type, &[rows, gates])?, packed(task.data_type, &[1, gates])?);
    let of_biases = task.has_bias.then(|| -> Result<_> {
        let sum = composite.step(Reduction::new(Rule::SUM, &all, &sums, ["the gates", "dw"])?, aligned)?;
        Ok((sum, composite.copy(&sums, &sums, aligned)?))
    });
    let of_biases = of_biases.transpose()?;

    Ok(composite.plan::<Rnn>(move |run, args: &RnnArgs| {
        let dw = |offset: usize| args.output.skip(offset * rnn.data_type.size());
        let mut input = x.as_ref().map_or(Ok(args.input), |x| x.read(run, args.input))?;
        for layer in 0..rnn.layers {
            let saved = rnn.spaces.saved(layer);
            let gradients = rnn.spaces.gradients(layer).map(|range| *part(args.workspace, range));
            if let Some(product) = &of_inputs[layer.min(1)] {
                product.run(run, gradients[0], input, dw(rnn.input_weights(layer)))?;
            }
            of_state.run(run, gradients[1], args.saved.skip(saved.previous.start), dw(rnn.recurrent_weights(layer)))?;
            if let Some((sum, copy)) = &of_biases {
                let [first, second] = [0, gates].map(|offset| dw(rnn.biases(layer) + offset).first(sums.bytes()));
                let add_up =
                    |a, c| run.step(sum, &ReductionArgs { a, c, indices: Output::NONE, alpha: 1.0, beta: 0.0 });
                add_up(gradients[0], first)?;
                match gradients[0] == gradients[1] {
                    true => run.step(copy, &ContiguousArgs { x: *first, y: second })?,
                    false => add_up(gradients[1], second)?,
                }
            }
            input = args.saved.skip(saved.output.start);
        }
        Ok(())
    }))
}
