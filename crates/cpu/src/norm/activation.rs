//! Batch norm's backward pass behind an activation. One pass recomputes the activation's input and takes `dy` back
//! through it, and the plain backward pass does the rest.

use anyroc_core::composite::Composite;
use anyroc_core::ops::activation::Activation;
use anyroc_core::ops::batch_norm::{BatchNorm, BatchNormArgs, Pass};
use anyroc_core::solver::Plan;
use anyroc_core::tensor::reduce_loops::kept_loops;
use anyroc_core::tensor::{DataType, Input, Output, Tensor, Walk};

use super::{Table, tabulator};
use crate::chain::pass::{AffinePass, Call};
use crate::convert::{Source, UNSCALED};
use crate::index::inner_runs;
use crate::memory::Scratch;
use crate::simd::*;

pub fn plan<T: Element>(problem: &BatchNorm, dy: &Tensor) -> Plan<BatchNorm> {
    let BatchNorm { x, output, parameters, activation, .. } = *problem;
    let [mut forward, mut backward] = [(); 2].map(|()| problem.clone().with_activation(Activation::Identity));
    (forward.dy, backward.dy) = (None, Some(output));
    let (from_x, backward) = (tabulator::<T, 2>(&forward), super::plan::<T, 4>(&backward));
    let numbers = output.packed_alike(parameters.layout.lens());
    let (pass, walk) =
        (AffinePass::<T>::new(&numbers, &output, &x, Some(dy), false), kept_loops(&numbers, [&parameters.layout]));

    Box::new(move |stream, args| {
        let Pass::Backward { dy, bias, saved, gradients, gradient_scalars } = args.pass else {
            unreachable!("the arguments were checked against the problem")
        };
        let mut memory = Scratch::new(1, pass.workspace_bytes(1))?;
        let workspace = pass.workspace(memory.view());
        match saved {
            Some([mean, inverse]) => {
                from_saved([args.scale, bias, mean, inverse], parameters.types, &walk, workspace.table(0))
            }
            None => {
                let pass = Pass::Forward { bias, running: None, average_factor: 0.0, saved: None };
                from_x(&BatchNormArgs { pass, ..*args }, workspace.table(0))?;
            }
        }
        // The gradient in between goes to `dx` itself, unless what is there is still needed.
        let is_needed = args.beta != 0.0 || args.output.address() == args.x.address();
        let mut composite = Composite::new(crate::device());
        let scratch = composite.scratch(if is_needed { output.bytes() } else { 0 });
        composite.run(stream, &|run| {
            let between: Output = if is_needed { run.buffer(scratch) } else { args.output };
            let call = Call {
                y: between,
                x: args.x,
                z: dy,
                activations: &[(activation, args.coefficients)],
                scalars: UNSCALED,
            };
            run.launch(between, |_| {
                pass.run_activation_gradient(&call, workspace);
                Ok(())
            })?;
            let pass = Pass::Backward { dy: *between, bias, saved, gradients, gradient_scalars };
            backward(stream, &BatchNormArgs { pass, ..*args })
        })
    })
}

/// The forward pass's table, from the scale, the bias and the saved pair.
fn from_saved<R: Real>(buffers: [Input; 4], types: [DataType; 4], walk: &Walk<1>, table: Table<R>) {
    for (run, [offset]) in inner_runs(walk, 0..walk.elements()) {
        // The weights' column is free to hold the inverse deviations.
        let [center, slope, shift, inverse] = table.map(|column| column.part(run.start, run.len()));
        for (which, column) in [slope, shift, center, inverse].into_iter().enumerate() {
            Source::new(&buffers[which], types[which]).load(offset, walk.axes()[0].strides[0], column);
        }
        (0..run.len()).for_each(|at| slope.set(at, slope.get(at) * inverse.get(at)));
    }
}
