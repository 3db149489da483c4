//! Data whose channels are alike, so that their rounding errors add up, with features of moderate size. It lies on both
//! sides of any limit that a solver in a transformed domain sets on its data.

use super::shapes::Shape;
use crate::harness::{Data, Random};

/// A flat or noisy image with one raised box, such as a pixel, a line or an edge, in all channels or in one.
pub fn image(random: &mut Random, shape: &Shape, at: usize) -> Vec<f64> {
    let &[_, channels, height, width] = shape.tensors[at].lens() else { panic!("the image has two dimensions") };
    let [rows, columns] = [height, width].map(|len| {
        let (first, max) = (random.between(0, len - 1), random.pick(&[1, 1, 3, len]));
        first..first + max
    });
    let only = random.one_in(2).then(|| random.pick(&[0, 0, channels / 2]));
    let raised = random.spread(2, if only.is_some() { 3000 } else { 300 }) as f64 * 1.37;
    let (noise, inverted) = (random.pick(&[0.0, 0.0, 0.1, 2.0]), random.one_in(6));
    let value = |index: usize| {
        let (channel, pixel) = (index % channels, index / channels);
        let inside = rows.contains(&(pixel / width % height)) && columns.contains(&(pixel % width));
        let size = if inside != inverted && only.is_none_or(|only| only == channel) { raised } else { 1.1 };
        size * (1.0 + noise * random.value(Data::Reals))
    };
    (0..shape.tensors[at].elements()).map(value).collect()
}

/// One kernel for each output channel, flat or with a peak, times a factor for each channel that is summed over.
pub fn filter(random: &mut Random, shape: &Shape, output: usize) -> Vec<f64> {
    let (w, peak) = (&shape.tensors[1], random.pick(&[1.0, 1.0, 3.0, 12.0]));
    let [filters, depth, taps] = [w.lens()[0], w.lens()[1], w.elements() / (w.lens()[0] * w.lens()[1])];
    let [outputs, summed] = if output == 2 { [filters, depth] } else { [depth, filters] };
    let kernels =
        Vec::from_iter((0..outputs).map(|_| (1.5 + random.value(Data::Reals) / 2.0, random.between(0, taps - 1))));
    let (period, run) =
        (random.pick(&[1, 2, 5, 8, summed, summed]), random.pick(&[1, 16, 32, summed / 2, summed, summed]));
    let sizes = random.values(Data::Reals, period);
    let value = |index: usize| {
        let (filter, tap, channel) = (index / depth / taps, index / depth % taps, index % depth);
        let [output, summed] = if output == 2 { [filter, channel] } else { [channel, filter] };
        // Runs of channels nearly cancel each other.
        let factor = (1.0 + 0.1 * sizes[summed % period]) * if summed / run % 2 == 0 { 1.0 } else { -1.01 };
        kernels[output].0 * factor * if tap == kernels[output].1 { peak } else { 1.0 }
    };
    (0..w.elements()).map(value).collect()
}
