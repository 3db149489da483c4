//! The constants and parameters of `staging.h`.

use anyroc_core::ops::activation::Activation;
use anyroc_core::tensor::{DataType, Output, Tensor};
use bytemuck::Zeroable;

use crate::jit::source::{Specialisation, twin};
use crate::tile::vector_width;

/// Of a 16-byte vector of a half type.
pub const PER_VECTOR: usize = 8;

twin! {
    pub struct Destination {
        pub output: usize,
        pub bias: usize,
        pub coefficients: [f64; 4],
        pub channels: u32,
        pub channel_stride: u32,
        pub store_width: u32,
        pub unused: u32,
    }
}

impl Destination {
    /// All but what [`Self::bound`] adds.
    pub fn new(tensor: &Tensor, aligned: bool) -> Self {
        let [channels, channel_stride, store_width] =
            [tensor.lens()[1], tensor.strides()[1], store_width(tensor, aligned)].map(|value| value as u32);
        Self { channels, channel_stride, store_width, ..Self::zeroed() }
    }

    pub fn bound(self, output: Output, FusionArgs { bias, coefficients }: FusionArgs) -> Self {
        Self { output: output.address(), bias, coefficients, ..self }
    }
}

/// The adjacent channels that one store can write, or 0 if they are not adjacent.
pub fn store_width(tensor: &Tensor, aligned: bool) -> usize {
    let steps = [0, 2, 3, 4].map(|dim| tensor.strides()[dim]).into_iter().chain([tensor.lens()[1]]);
    match (tensor.strides()[1], vector_width(aligned, 2, steps)) {
        (1, PER_VECTOR) => PER_VECTOR,
        (1, _) => 1,
        _ => 0,
    }
}

/// The size of a `Staging`.
pub fn staging_bytes(frags: usize) -> usize {
    1024 + 64 * (frags * 128 + 16)
}

/// What the epilogue applies.
#[derive(Clone, Copy)]
pub struct Fusion {
    pub bias: Option<DataType>,
    pub activation: Activation,
}

/// The bias's address, and the activation's alpha, beta, gamma and epsilon.
#[derive(Clone, Copy, Default)]
pub struct FusionArgs {
    pub bias: usize,
    pub coefficients: [f64; 4],
}

impl Fusion {
    pub const NONE: Self = Self { bias: None, activation: Activation::Identity };

    pub fn specialise(self, kernel: Specialisation, data_type: DataType) -> Specialisation {
        kernel
            .alias("T", data_type)
            .alias("Bias", self.bias.unwrap_or(data_type))
            .constant("HAS_BIAS", self.bias.is_some())
            .variant("ACTIVATION", "Activation", self.activation)
    }
}
