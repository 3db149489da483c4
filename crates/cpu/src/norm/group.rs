//! Group norm whose rows are not packed, such as channels-last. It reads `x` twice, and copies nothing.
//!
//! Batch norm's reduction finds the sums of each channel of each sample. A group's channels then give each other the
//! coefficients of one affine pass.

use anyroc_core::composite::Composite;
use anyroc_core::error::Result;
use anyroc_core::ops::activation::Activation;
use anyroc_core::ops::norm::{BIAS, DY, MEAN, Norm, NormTensors, RSTD, Shape, WEIGHT, X};
use anyroc_core::ops::tensors::Buffers;
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::reduce_loops::{ReduceLoops, kept_loops};

use super::moments;
use crate::Cpu;
use crate::chain::affine::COLUMNS;
use crate::chain::pass::{AffinePass, Call};
use crate::convert::{Sink, Source, UNSCALED};
use crate::index::inner_runs;
use crate::memory::{Scratch, View, ViewMut, cache};
use crate::reduce::blocking::{Callbacks, GroupReduction};
use crate::simd::*;

pub const GROUP_NORM: Solver<Cpu, Norm> = Solver::exact(
    "cpu-group-norm",
    |cpu, task| with_float!(task.data_type(), T => if task.is_backward() { plan::<T, 4>(cpu, task) } else { plan::<T, 2>(cpu, task) }),
);

/// A channel's first element, and then the sums of [`moments`] about that.
type Channel = [f64; 5];

fn plan<T: Element, const K: usize>(cpu: &'static Cpu, task: &Task<Norm>) -> Result<Plan<Norm>> {
    let (mut composite, channels, shape) = (Composite::new(cpu), task.strided_channels()?, task.shape);
    let packing =
        composite.pack(&task.tensors, task.aligned, |which, tensor| Norm::is_large(which) || tensor.is_packed())?;
    let (x, dy, output) = (task.tensors.input(X), task.tensors.inputs[DY].as_deref(), task.tensors.output(0));
    let numbers = output.packed_alike(channels.lens());
    let reduction = GroupReduction::new(&ReduceLoops::new(&numbers, [x, dy.unwrap_or(x), x]), size_of::<T>(), K / 2);
    let pass = AffinePass::<T>::new(&numbers, output, x, dy, cache::overflows(output.elements() * size_of::<T>()));
    let nest = kept_loops(&numbers, [x, &channels]);

    let work = move |tensors: &NormTensors, buffers: &Buffers<7, 3>, epsilon: f64| {
        let (mut memory, mut sums) = (Scratch::new(1, pass.workspace_bytes(1))?, Scratch::new(1, channels.elements())?);
        let (workspace, sums, strides) = (pass.workspace(memory.view()), sums.view(), nest.axes()[0].strides);
        let inputs = [X, DY].map(|which| View::<T>::new(&buffers.inputs[which]));
        reduction.run(&Callbacks::<K> {
            identity: [0.0; K],
            add: &|block, totals| moments::add(inputs, block, totals),
            merge: &|a, b| std::array::from_fn(|column| a[column] + b[column]),
            finalize: &|numbers, totals| {
                for (run, [in_x, index]) in inner_runs(&nest, numbers.clone()) {
                    for (step, number) in run.enumerate() {
                        let mut channel: Channel = [inputs[0].get(in_x + step * strides[0]).widen_f64(); 5];
                        (0..K).for_each(|column| channel[1 + column] = totals[column].get(number - numbers.start));
                        sums.set(index + step * strides[1], channel);
                    }
                }
            },
        })?;
        let table = workspace.table(0);
        Rows { shape, tensors, buffers, sums }.finalize(epsilon, &|sample, channel, [centre, slope, shift, weight]| {
            // The shift compensates for the rounding of the centre.
            let (rounded, number) =
                (T::Real::from_f64(centre).to_f64(), sample * numbers.strides()[0] + channel * numbers.strides()[1]);
            let entry = [rounded, slope, shift + slope * (rounded - centre), weight];
            table.iter().zip(entry).for_each(|(column, one)| column.set(number, T::Real::from_f64(one)));
        });
        let (y, x, z) = (buffers.outputs[0], buffers.inputs[X], buffers.inputs[DY]);
        pass.run(&Call { y, x, z, activations: &[(Activation::Identity, [0.0; 3])], scalars: UNSCALED }, workspace);
        Ok(())
    };
    Ok(composite.plan::<Norm>(move |run, args| {
        packing.run(run, &args.buffers, |buffers| {
            run.launch(buffers.outputs[0], |_| work(&packing.tensors, buffers, args.epsilon))
        })
    }))
}

struct Rows<'a> {
    shape: Shape,
    tensors: &'a NormTensors,
    buffers: &'a Buffers<7, 3>,
    /// For each sample and channel, in row-major order.
    sums: ViewMut<'a, Channel>,
}

impl Rows<'_> {
    fn read(&self, which: usize, at: usize) -> Option<f64> {
        Some(Source::new(&self.buffers.inputs[which], self.tensors.inputs[which]?.data_type).get(at))
    }

    /// Stores the optional outputs.
    fn write(&self, at: usize, values: [f64; 2]) {
        for (which, value) in [1, 2].into_iter().zip(values) {
            let Some(tensor) = &self.tensors.outputs[which] else { continue };
            Sink::new(&self.buffers.outputs[which], tensor.data_type, UNSCALED).set(at, value);
        }
    }

    /// Writes the statistics or the parameters' gradients, and gives each sample's and channel's coefficients.
    fn finalize(&self, epsilon: f64, set: &dyn Fn(usize, usize, [f64; COLUMNS])) {
        let (Shape { rows, len, channels, spatial, .. }, parameters) = (self.shape, self.shape.parameters());
        let (len, spatial, is_backward) = (len as f64, spatial as f64, self.tensors.inputs[DY].is_some());
        let weight = |index: usize| self.read(WEIGHT, index % parameters).unwrap_or(1.0);
        // Σ dy·x̂ and Σ dy.
        let terms = |index: usize| {
            let [mean, rstd] = [MEAN, RSTD].map(|which| self.read(which, index / channels).unwrap_or_default());
            let [first, _, _, dy, dy_d] = self.sums.get(index);
            [rstd * (dy_d + (first - mean) * dy), dy]
        };
        for row in 0..rows {
            let indices = row * channels..(row + 1) * channels;
            let average = |term: &dyn Fn(usize) -> f64| indices.clone().map(term).sum::<f64>() / len;
            let set = |index: usize, entry| set(index / parameters, index % parameters, entry);
            if is_backward {
                let [mean, rstd] = [MEAN, RSTD].map(|which| self.read(which, row).unwrap_or_default());
                let [a, b] = [0, 1].map(|which| average(&|index| weight(index) * terms(index)[which]));
                indices.for_each(|index| set(index, [mean, -rstd * rstd * a, -rstd * b, rstd * weight(index)]));
                continue;
            }
            let mean = average(&|index| self.sums.get(index)[0] * spatial + self.sums.get(index)[1]);
            let variance = average(&|index| {
                let [first, d, d_squared, ..] = self.sums.get(index);
                d_squared + (first - mean) * (2.0 * d + spatial * (first - mean))
            });
            let rstd = (variance.clamp(0.0, f64::INFINITY) + epsilon).sqrt().recip();
            self.write(row, [mean, rstd]);
            let bias = |index: usize| self.read(BIAS, index % parameters).unwrap_or(0.0);
            indices.for_each(|index| set(index, [mean, rstd * weight(index), bias(index), 0.0]));
        }
        for channel in (0..parameters).filter(|_| is_backward) {
            let samples = (channel..rows * channels).step_by(parameters).map(terms);
            self.write(channel, samples.fold([0.0; 2], |sums, terms| [sums[0] + terms[0], sums[1] + terms[1]]));
        }
    }
}
