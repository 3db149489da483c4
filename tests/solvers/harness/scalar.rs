//! rocBLAS scalars in either pointer mode.

use anyroc_core::tensor::{DataType, Output, Scalar};

use super::{Operand, Placement};

/// The operand that holds a scalar on the device, and what makes the argument from that operand's buffer.
pub fn blas_scalar(
    name: &'static str,
    data_type: DataType,
    value: f64,
    on_device: bool,
) -> (Operand, impl Fn(Output) -> Scalar) {
    let argument = move |buffer: Output| if on_device { Scalar::Device(*buffer) } else { Scalar::Host(value) };
    (Operand::new(name, Placement::scalar(data_type), || value), argument)
}
