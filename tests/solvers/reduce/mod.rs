//! The operations on groups of elements, and the shapes that they share.

mod batch_norm;
mod chain;
mod reduction;

use anyroc_core::tensor::{DataType, Layout, Tensor};

use crate::harness::Random;

const MEDIUM: usize = 120_000;
const LARGE: usize = 3 << 20;

/// A batch, channels and up to three more lengths, often with the planes that networks have.
fn image_lens(random: &mut Random, max: usize) -> Vec<usize> {
    let elements = random.spread(if max > MEDIUM { max / 2 } else { max / 3000 }, max);
    if random.one_in(2) {
        let rank = random.pick(&[2, 3, 4, 4, 4, 5]);
        return random.lens(rank, elements);
    }
    let (side, batch) = (random.pick(&[1, 2, 7, 7, 14, 28, 33, 56]), random.pick(&[1, 2, 3, 16, 19, 32]));
    let channels = (elements / (batch * side * side)).max(1);
    vec![batch, if random.one_in(2) { channels } else { channels.next_multiple_of(8) }, side, side]
}

/// An output and two inputs, which mostly share one of the usual layouts.
fn tensors(random: &mut Random, data_type: DataType, lens: &[usize]) -> [Tensor; 3] {
    let layouts = match random.between(0, 7) {
        0..=2 => [Layout::packed(lens).unwrap(); 3],
        3 | 4 => [Layout::channels_last(lens).unwrap(); 3],
        5 => [random.output_layout(lens); 3],
        _ => [random.output_layout(lens), random.input_layout(lens), random.input_layout(lens)],
    };
    layouts.map(|layout| Tensor::new(data_type, layout))
}

/// A type that parameters may have beside such data.
fn parameter_type(random: &mut Random, data: DataType) -> DataType {
    random.pick(&[DataType::F32, DataType::F32, DataType::F32, data, data, DataType::F16, DataType::Bf16])
}

/// Each element's group, both in row-major order, where the groups have length 1 along what they hold.
fn group_of_each(groups: &[usize], lens: &[usize]) -> Vec<usize> {
    Layout::packed(groups).unwrap().broadcast_to(lens).unwrap().offsets().collect()
}

/// The roundings that a sum may gather. Those of a repeated input add up rather than cancel.
fn roundings(terms: usize, inputs: &[Tensor]) -> f64 {
    32.0 + if inputs.iter().any(|input| input.overlaps_itself()) { terms as f64 } else { 2.0 * (terms as f64).sqrt() }
}
