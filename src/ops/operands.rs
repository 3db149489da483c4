//! Checks that a call's tensors agree. Each comes with its argument's name, for the message.

use crate::ensure;
use crate::error::Result;
use crate::tensor::Tensor;

pub(super) fn check_one_float_type(tensors: &[(&str, &Tensor)]) -> Result<()> {
    let (first, data_type) = (tensors[0].0, tensors[0].1.data_type);
    for (name, tensor) in tensors {
        ensure!(
            tensor.data_type == data_type,
            InvalidValue,
            "{name} is {}, but {first} is {data_type}",
            tensor.data_type
        );
    }
    ensure!(data_type.is_float(), Unsupported, "{first} is {data_type}, but must be f16, bf16, f32 or f64");
    Ok(())
}

pub(super) fn check_same_lens(tensors: &[(&str, &Tensor)]) -> Result<()> {
    let (first, lens) = (tensors[0].0, tensors[0].1.lens());
    for (name, tensor) in tensors {
        ensure!(tensor.lens() == lens, InvalidSize, "{name} has lengths {:?}, but {first} has {lens:?}", tensor.lens());
    }
    Ok(())
}
