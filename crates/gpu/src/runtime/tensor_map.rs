//! The descriptors through which Hopper's TMA reads a tensor.

use anyroc_core::error::Result;
use anyroc_core::tensor::{DataType, Input};

use super::Gpu;
use crate::jit::source::twin;

twin! {
    /// See `tile/tma.h`.
    pub struct TensorMap {
        pub words: [u64; 16],
    }
}

/// A tensor of three or four dimensions, the first of them dense, that moves in swizzled boxes of 128 bytes by some rows.
#[derive(Clone, Copy)]
pub struct TiledTensor {
    pub data_type: DataType,
    pub lens: [usize; 3],
    /// Of the next two dimensions. Each is a whole number of 16-byte vectors.
    pub strides: [usize; 2],
    /// The length and stride of a fourth.
    pub outermost: Option<[usize; 2]>,
    pub box_rows: usize,
}

/// A tensor of up to five dimensions, the first of them dense, that moves in swizzled boxes of 128 bytes along that one.
#[derive(Clone, Copy)]
pub struct BoxedTensor {
    pub data_type: DataType,
    pub rank: usize,
    pub lens: [u64; 5],
    /// In bytes, from the second dimension on.
    pub strides: [u64; 4],
    /// The elements that a box spans, of which it takes one in every `steps`.
    pub spans: [u32; 5],
    pub steps: [u32; 5],
}

impl BoxedTensor {
    /// Each outer dimension is a length, a stride of whole vectors, the count of a box's elements, and their step.
    pub fn new(data_type: DataType, len: usize, outer: impl IntoIterator<Item = [usize; 4]>) -> Self {
        let (lens, spans) = ([len as u64; 5], [128 / data_type.size() as u32; 5]);
        let mut tensor = Self { data_type, rank: 1, lens, strides: [0; 4], spans, steps: [1; 5] };
        for [len, stride, count, step] in outer {
            let dim = tensor.rank;
            (tensor.lens[dim], tensor.strides[dim - 1]) = (len as u64, (stride * data_type.size()) as u64);
            (tensor.spans[dim], tensor.steps[dim], tensor.rank) = ((count * step) as u32, step as u32, dim + 1);
        }
        tensor
    }
}

impl Gpu {
    /// The buffer is aligned, and covers the tensor.
    pub(crate) fn tensor_map(&self, tensor: &TiledTensor, buffer: Input) -> Result<TensorMap> {
        let TiledTensor { data_type, lens, strides, outermost, box_rows } = *tensor;
        let outer = [[lens[1], strides[0], box_rows, 1], [lens[2], strides[1], 1, 1]].into_iter();
        let outer = outer.chain(outermost.map(|[len, stride]| [len, stride, 1, 1]));
        self.boxed_map(&BoxedTensor::new(data_type, lens[0], outer), buffer)
    }

    /// The same.
    pub(crate) fn boxed_map(&self, tensor: &BoxedTensor, buffer: Input) -> Result<TensorMap> {
        let _context = self.enter()?;
        self.vendor.tensor_map(tensor, buffer.address())
    }
}
