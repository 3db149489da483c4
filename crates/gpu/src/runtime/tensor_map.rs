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

impl Gpu {
    /// The buffer is aligned, and covers the tensor.
    pub(crate) fn tensor_map(&self, tensor: &TiledTensor, buffer: Input) -> Result<TensorMap> {
        let _context = self.enter()?;
        self.vendor.tensor_map(tensor, buffer.address())
    }
}
