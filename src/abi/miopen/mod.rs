//! MIOpen's interface, declared in `miopen/miopen.h`.
#![allow(rustdoc::broken_intra_doc_links, reason = "these docs go into the C header, where [a][b] is an array")]

mod activation;
mod adam;
mod batch_norm;
mod batch_norm_activation;
mod batch_norm_request;
mod broadcast;
mod call;
mod cast;
mod convolution;
mod convolution_descriptor;
mod convolution_immediate;
mod convolution_request;
mod ctc;
mod dropout;
mod find;
mod fusion;
mod fusion_args;
mod fusion_plan;
mod fusion_training;
mod glu_and_prelu;
mod handle;
mod indexing;
mod lrn;
mod margin_loss;
mod norm;
pub(super) mod operands;
mod pooling;
mod pooling_descriptor;
mod reduce_dim;
mod reduction;
mod rnn;
mod rnn_descriptor;
mod rnn_parameters;
mod rnn_request;
mod rnn_sequence;
mod rope;
mod softmax;
mod solver_id;
mod status;
mod tensor_descriptor;
mod tensor_operation;

pub use activation::miopenActivationDescriptor_t;
pub use convolution_descriptor::miopenConvolutionDescriptor_t;
pub use handle::{miopenAllocatorFunction, miopenDeallocatorFunction, miopenHandle_t};
pub use pooling_descriptor::miopenPoolingDescriptor_t;
pub use status::miopenStatus_t;
pub use tensor_descriptor::miopenTensorDescriptor_t;

use anyroc_core::tensor::{DataType, Input, Output, Tensor};

use super::prelude::*;

/// A data pointer with its descriptor, both checked. It dereferences to the tensor.
pub struct Described<Buffer> {
    pub tensor: Tensor,
    pub buffer: Buffer,
}

impl<Buffer> std::ops::Deref for Described<Buffer> {
    type Target = Tensor;

    fn deref(&self) -> &Tensor {
        &self.tensor
    }
}

impl In<c_void> {
    /// The argument `name`, with the argument `{name}Desc`.
    #[inline(always)]
    pub fn described(self, name: &str, descriptor: miopenTensorDescriptor_t) -> Result<Described<Input>> {
        let bind = |tensor: &Tensor| Ok(Described { buffer: self.input(name, tensor)?, tensor: *tensor });
        descriptor.with_tensor(format_args!("{name}Desc"), bind)
    }

    /// An alpha or beta for `output`: a double if that is double, and otherwise a float.
    pub fn factor(self, name: &str, output: &Tensor) -> Result<f64> {
        self.number(name, if output.data_type == DataType::F64 { DataType::F64 } else { DataType::F32 })
    }
}

impl Out<c_void> {
    /// The argument `name`, with the argument `{name}Desc`.
    #[inline(always)]
    pub fn described(self, name: &str, descriptor: miopenTensorDescriptor_t) -> Result<Described<Output>> {
        let bind = |tensor: &Tensor| Ok(Described { buffer: self.output(name, tensor)?, tensor: *tensor });
        descriptor.with_tensor(format_args!("{name}Desc"), bind)
    }
}
