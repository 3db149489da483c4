//! Convolution from its definition. Values are listed with the channel innermost.
//!
//! `Σ y·w·x`, over every position and tap that meet, is linear in each tensor. Each direction's result is the
//! derivative of that sum by the tensor that it writes.

use anyroc::backend;
use anyroc_core::tensor::Tensor;

use super::shapes::Shape;
use crate::harness::{Factors, Placement, Random, Sum};

pub fn placement(tensor: &Tensor) -> Placement {
    Placement::permuted(tensor, (0..tensor.rank()).filter(|&dim| dim != 1).chain([1]))
}

/// The positions among `x`, `w` and `y` of the two that give the one at `output`.
pub fn inputs(output: usize) -> [usize; 2] {
    [[1, 2], [0, 2], [0, 1]][output]
}

/// The values of the input at position `at`.
pub fn draw_values(random: &mut Random, shape: &Shape, factors: &Factors, at: usize, output: usize) -> Vec<f64> {
    let tensor = &shape.tensors[at];
    let (count, outermost, channels) = (tensor.elements(), tensor.lens()[0], tensor.lens()[1]);
    let (anchor, each) = (if shape.geometry.transposed { 0 } else { 2 }, count / outermost);
    // What one output can read: a channel of an image, an image or a filter, or one channel of a group's filters.
    let set_of = |index: usize| match output {
        1 => index % channels,
        _ if at != 1 || output == anchor => index / each,
        _ => index / (count / shape.geometry.groups) * channels + index % channels,
    };
    let lens = [&[outermost], &tensor.lens()[2..], &[channels]].concat();
    factors.values(random, usize::from(at == inputs(output)[1]), &lens, set_of)
}

/// Which outputs have a term that is the padding times a number that is not finite, and may form it or leave it out.
///
/// The padding is zeros of the image. A forward output multiplies them by weights, and a weight's gradient by `dy`. The
/// image's gradient has no such terms. The CPU's gradients must leave them out.
pub fn may_be_nan(shape: &Shape, values: &[Vec<f64>; 3], output: usize) -> Vec<bool> {
    let anchor = if shape.geometry.transposed { 0 } else { 2 };
    let (factor, count) = (if output == 1 { anchor } else { 1 }, shape.tensors[output].elements());
    let is_cpu = backend::active().is_ok_and(|backend| backend.name() == "cpu");
    let meets_padding = output == anchor || (output == 1 && !is_cpu);
    if !meets_padding || values[factor].iter().all(|value| value.is_finite()) {
        return vec![false; count];
    }
    let marks: [Vec<f64>; 3] = std::array::from_fn(|at| {
        values[at].iter().map(|value| f64::from(at != factor || !value.is_finite())).collect()
    });
    let met = sums(shape, &marks, output);

    // With the padding, an output meets every element of the factor that has its channel.
    let filters = shape.tensors[1].lens()[0];
    let filter_len = shape.tensors[1].elements() / filters;
    let channel_of = |at: usize| if output == 1 { at % filters } else { at / filter_len };
    let mut totals = vec![0.0; filters];
    marks[factor].iter().enumerate().for_each(|(at, mark)| totals[channel_of(at)] += mark);
    (0..count).map(|at| met[at].value < totals[if output == 1 { at / filter_len } else { at % filters }]).collect()
}

pub fn draw_factors(random: &mut Random, shape: &Shape, output: usize) -> Factors {
    let counts = inputs(output).map(|at| shape.tensors[at].elements());
    Factors::draw(random, shape.tensors[1].data_type, counts, shape.terms(output))
}

/// The sums for the tensor at position `output` among `x`, `w` and `y`, from the values of the other two.
pub fn sums(shape: &Shape, values: &[Vec<f64>; 3], output: usize) -> Vec<Sum> {
    // The filter is laid at each position of the anchor, and reaches into the other image.
    let (anchor, reached) = if shape.geometry.transposed { (0, 2) } else { (2, 0) };
    let [anchor_lens, filter_lens, reached_lens] = [anchor, 1, reached].map(|at| shape.tensors[at].lens());
    let [anchor_points, taps, reached_points] =
        [anchor_lens, filter_lens, reached_lens].map(|lens| lens[2..].iter().product::<usize>());
    let (filters, depth) = (filter_lens[0], filter_lens[1]);
    let group_starts: Vec<_> = (0..filters).map(|filter| filter / (filters / shape.geometry.groups) * depth).collect();

    let mut sums = vec![Sum::default(); shape.tensors[output].elements()];
    for (position, tap, met) in tap_positions(shape, &anchor_lens[2..], &filter_lens[2..], &reached_lens[2..]) {
        for image in 0..anchor_lens[0] {
            for (filter, group_start) in group_starts.iter().enumerate() {
                let at_anchor = (image * anchor_points + position) * filters + filter;
                let at_filter = (filter * taps + tap) * depth;
                let at_reached = (image * reached_points + met) * reached_lens[1] + group_start;
                let (weights, pixels) = (&values[1][at_filter..][..depth], &values[reached][at_reached..][..depth]);
                if output == anchor {
                    sums[at_anchor].merge(Sum::of_products(weights, pixels));
                } else {
                    let (start, others) = if output == reached { (at_reached, weights) } else { (at_filter, pixels) };
                    let factor = values[anchor][at_anchor];
                    sums[start..].iter_mut().zip(others).for_each(|(sum, other)| sum.add(factor * other));
                }
            }
        }
    }
    sums
}

/// Each anchor position and tap that land inside the other image, and where, all as row-major numbers.
fn tap_positions(shape: &Shape, anchor: &[usize], filter: &[usize], reached: &[usize]) -> Vec<(usize, usize, usize)> {
    let mut tap_positions = vec![(0, 0, 0)];
    for (dim, window) in shape.geometry.windows.iter().enumerate() {
        for (outer_position, outer_tap, outer_met) in std::mem::take(&mut tap_positions) {
            for (position, tap) in
                (0..anchor[dim]).flat_map(|position| (0..filter[dim]).map(move |tap| (position, tap)))
            {
                let met = (position * window.stride + tap * window.dilation).wrapping_sub(window.pad);
                if met < reached[dim] {
                    let position = outer_position * anchor[dim] + position;
                    tap_positions.push((position, outer_tap * filter[dim] + tap, outer_met * reached[dim] + met));
                }
            }
        }
    }
    tap_positions
}
