//! What MIOpen's descriptors hold. Each default is a newly created descriptor.

use anyroc_core::ops::activation::Activation;
use anyroc_core::ops::convolution::{Geometry, Window};
use anyroc_core::ops::reduction::Rule;
use anyroc_core::ops::{lrn, pooling};
use anyroc_core::tensor::{DataType, Tensor};

#[derive(Clone, Copy, Default)]
pub struct TensorDescriptor {
    /// `None` until it is set.
    pub tensor: Option<Tensor>,
    /// The type that a convolution rounds the elements to.
    pub cast: Option<DataType>,
}

impl TensorDescriptor {
    pub fn new(tensor: Option<Tensor>) -> Self {
        Self { tensor, cast: None }
    }
}

#[derive(Clone, Copy, Default)]
pub struct PoolingDescriptor(pub pooling::Settings);

#[derive(Clone, Copy, Default)]
pub struct LrnDescriptor(pub lrn::Settings);

#[derive(Clone, Copy)]
pub struct ConvolutionDescriptor {
    pub geometry: Geometry,
    /// A `miopenConvolutionFindMode_t`, if the caller chose one.
    pub find_mode: Option<i32>,
    /// It is kept only to be read back.
    pub f8_rounding: i32,
}

impl ConvolutionDescriptor {
    pub fn new(windows: impl IntoIterator<Item = Window>, transposed: bool) -> Self {
        let windows = windows.into_iter().collect();
        let geometry = Geometry { windows, groups: 1, transposed, deterministic: false, fp16_alt: None };
        Self { geometry, find_mode: None, f8_rounding: 1 }
    }
}

impl Default for ConvolutionDescriptor {
    fn default() -> Self {
        Self::new([Window::default(); 2], false)
    }
}

#[derive(Clone, Copy)]
pub struct ActivationDescriptor {
    pub mode: Activation,
    /// α, β and γ.
    pub coefficients: [f64; 3],
}

impl Default for ActivationDescriptor {
    fn default() -> Self {
        Self { mode: Activation::Identity, coefficients: [0.0; 3] }
    }
}

#[derive(Clone, Copy)]
pub struct CtcDescriptor {
    /// It is kept only to be read back.
    pub data_type: DataType,
    pub blank: i32,
    pub applies_softmax: bool,
}

impl Default for CtcDescriptor {
    fn default() -> Self {
        Self { data_type: DataType::F32, blank: 0, applies_softmax: true }
    }
}

#[derive(Clone, Copy)]
pub struct ReductionDescriptor {
    pub rule: Rule,
    /// A `miopenIndicesType_t`, which is read back even where no indices are wanted.
    pub index_type: usize,
}
