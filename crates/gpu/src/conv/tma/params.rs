//! A tiling as the kernels' parameters. See `params.h`.

use std::array::from_fn;

use bytemuck::Zeroable;

use super::problem::{AXES, BOX};
use super::tiling::{LAST, ROW_BYTES, Tiling};
use crate::conv::staging::Destination;
use crate::jit::source::twin;
use crate::runtime::tensor_map::{BoxedTensor, TensorMap};
use crate::tile::Divisor;

twin! {
    struct Axis {
        boxes: Divisor,
        box_len: Divisor,
        phases: Divisor,
        dilation: Divisor,
        taps: Divisor,
        side: u32,
        input_len: u32,
        output_len: u32,
        stride: u32,
        pad: u32,
        tap_stride: u32,
        output_stride: u32,
        unused: u32,
    }

    pub struct Params {
        pub input: TensorMap,
        pub other: TensorMap,
        pub output: TensorMap,
        pub to: Destination,
        pub partials: usize,
        axes: [Axis; AXES],
        channel_tiles: Divisor,
        chunks: Divisor,
        splits: Divisor,
        column_tiles: Divisor,
        items: u32,
        inputs: u32,
        run: u32,
        tap_bytes: u32,
        rows: u32,
        consumers: u32,
        stages: [u32; 2],
        stage_bytes: [u32; 2],
        input_bytes: u32,
        partial_elements: u32,
        weight_strides: [u32; 2],
        masks: u32,
        boxes: u32,
        inner_rows: u32,
        unused: [u32; 13],
    }
}

impl Tiling<'_> {
    /// Of the input, of the weights or a wgrad's `dy`, and of the output.
    pub fn boxed_tensors(&self) -> [BoxedTensor; 3] {
        let problem = self.problem;
        let image = |side: usize| {
            let dims = (0..AXES).map(|dim| {
                let (axis, len) = self.axes[dim];
                let (len, step) = if side == 0 { (self.copied_len(dim), axis.stride) } else { (len, axis.phases) };
                [axis.lens[side], axis.strides[side], len, step]
            });
            BoxedTensor::new(problem.data_type, problem.channels[side], dims)
        };
        let w = &problem.operands[1];
        let weights = [[w.lens()[0], w.strides()[0], BOX, 1], [problem.taps(), problem.tap_pitch, 1, 1]];
        [
            image(0),
            if problem.is_wgrad() { image(1) } else { BoxedTensor::new(problem.data_type, w.lens()[1], weights) },
            image(1),
        ]
    }

    /// All but the addresses.
    pub fn params(&self) -> Params {
        let (problem, result, pitch) = (self.problem, &self.problem.operands[2], self.partials().pitch());
        let axes = from_fn(|dim| {
            let (axis, side) = self.axes[dim];
            Axis {
                boxes: Divisor::new(self.boxes_along(dim)),
                box_len: Divisor::new(side),
                phases: Divisor::new(axis.phases),
                dilation: Divisor::new(axis.dilation),
                taps: Divisor::new(axis.taps),
                side: side as u32,
                input_len: axis.lens[0] as u32,
                output_len: axis.lens[1] as u32,
                stride: axis.stride as u32,
                pad: axis.pad as u32,
                tap_stride: axis.tap_stride as u32,
                output_stride: axis.strides[1] as u32,
                unused: 0,
            }
        });
        let weight_strides =
            if self.reduces() { [problem.taps() * pitch, pitch] } else { [result.strides()[0], problem.tap_pitch] };
        Params {
            axes,
            channel_tiles: Divisor::new(self.channel_tiles()),
            chunks: Divisor::new(problem.chunks()),
            splits: Divisor::new(self.splits),
            column_tiles: Divisor::new(self.column_tiles()),
            items: self.items() as u32,
            inputs: problem.channels[0] as u32,
            run: self.run as u32,
            tap_bytes: (self.inner_rows() * self.axes[LAST].0.dilation * ROW_BYTES) as u32,
            rows: self.rows() as u32,
            consumers: self.consumers as u32,
            stages: self.stages.map(|stages| stages as u32),
            stage_bytes: self.stage_bytes().map(|bytes| bytes as u32),
            input_bytes: self.input_bytes() as u32,
            partial_elements: self.partials().elements() as u32,
            to: Destination {
                channels: problem.channels[1] as u32,
                store_width: problem.store_width() as u32,
                ..Destination::new(result, problem.aligned)
            },
            weight_strides: weight_strides.map(|stride| stride as u32),
            masks: self.masks(),
            boxes: self.boxes() as u32,
            inner_rows: self.inner_rows() as u32,
            ..Params::zeroed()
        }
    }
}
