//! One output element at a time, for a filter or stride whose tables would take seconds and gigabytes to plan.

use anyroc_core::ops::convolution::{Convolution, Direction, SPATIAL, Window};
use anyroc_core::tensor::{DataType, Tensor};

use super::{Candidate, Runner};
use crate::convert::{Sink, Source};
use crate::index::{steps_within, unflatten};
use crate::memory::View;
use crate::pool;

/// The output elements of a task.
const CHUNK: usize = 16;

pub fn candidate(problem: &Convolution) -> Candidate {
    let problem = problem.clone();
    let runner: Runner = Box::new(move |inputs, sink| {
        pool::run_chunks(pool::threads(), problem.operands()[2].elements(), CHUNK, |elements, _| {
            elements.for_each(|element| write(&problem, inputs, sink, element));
        });
        Ok(())
    });
    // No other algorithm takes such a problem.
    Candidate { cycles: 0.0, build: Box::new(move || Ok(runner)) }
}

fn write(problem: &Convolution, inputs: [Source; 2], sink: Sink, element: usize) {
    let output = problem.operands()[2];
    let position = unflatten(element, std::array::from_fn(|dim| output.lens()[dim]));
    let (sum, at) = (sum(problem, inputs, position), offset(output, position));
    match output.data_type {
        DataType::F16 | DataType::Bf16 => sink.write(View::of(&[sum as f32]), at, &[]),
        _ => sink.write(View::of(&[sum]), at, &[]),
    }
    sink.finished([at, position[1]], &[]);
}

fn sum(problem: &Convolution, inputs: [Source; 2], [first, second, d, h, w]: [usize; 5]) -> f64 {
    let (of_x, of_y, operands) = (problem.group_inputs(), problem.group_outputs(), problem.operands());
    // How many channels or images are summed over, and where each is in the first two dimensions of both inputs.
    let (count, outer): (_, &dyn Fn(usize) -> [[usize; 2]; 2]) = match problem.direction {
        Direction::Forward => (of_x, &|channel| [[first, second / of_y * of_x + channel], [second, channel]]),
        Direction::BackwardData => (of_y, &|channel| {
            let channel = second / of_x * of_y + channel;
            [[first, channel], [channel, second % of_x]]
        }),
        Direction::BackwardWeights => {
            (problem.batch(), &|image| [[image, first], [image, first / of_y * of_x + second]])
        }
    };
    let along = |dim: usize| input_pairs(problem, dim, [d, h, w][dim]);
    let mut sum = 0.0;
    for spatial in along(0).flat_map(|d| along(1).flat_map(move |h| along(2).map(move |w| [d, h, w]))) {
        for outer in (0..count).map(outer) {
            let [a, b] = [0, 1].map(|side| {
                let ([first, second], [d, h, w]): (_, [_; SPATIAL]) = (outer[side], spatial.map(|pair| pair[side]));
                inputs[side].get(offset(operands[side], [first, second, d, h, w]))
            });
            sum += a * b;
        }
    }
    sum
}

/// Along one dimension, the pairs of positions in the two inputs whose products go to this position of the output.
fn input_pairs(problem: &Convolution, dim: usize, position: usize) -> impl Iterator<Item = [usize; 2]> {
    let (Window { pad, stride, dilation, .. }, direction) = (problem.windows[dim], problem.direction);
    let (taps, steps) = (problem.filter()[dim], problem.output_image()[dim]);
    // Distances from the start of the padding.
    let image = pad..pad + problem.image()[dim];
    let free = match direction {
        Direction::Forward => steps_within(position * stride, dilation, taps, image),
        Direction::BackwardWeights => steps_within(position * dilation, stride, steps, image),
        Direction::BackwardData => {
            let reached = pad + position;
            steps_within(0, stride, steps, reached.saturating_sub((taps - 1) * dilation)..reached + 1)
        }
    };
    free.filter_map(move |free| match direction {
        Direction::Forward => Some([position * stride + free * dilation - pad, free]),
        Direction::BackwardWeights => Some([free, free * stride + position * dilation - pad]),
        Direction::BackwardData => {
            let rest = pad + position - free * stride;
            rest.is_multiple_of(dilation).then(|| [free, rest / dilation])
        }
    })
}

fn offset(tensor: &Tensor, position: [usize; 5]) -> usize {
    position.iter().zip(tensor.strides()).map(|(index, stride)| index * stride).sum()
}
