//! Checks that a call's tensors agree. Each comes with its argument's name, for the message.

use crate::ensure;
use crate::error::Result;
use crate::tensor::{Input, Layout, Output, Tensor};

type Named<'a> = (&'a str, &'a Tensor);

pub(super) fn check_same_type((name, tensor): Named, (other_name, other): Named) -> Result<()> {
    let (own, wanted) = (tensor.data_type, other.data_type);
    ensure!(own == wanted, InvalidValue, "{name} is {own}, but {other_name} is {wanted}");
    Ok(())
}

pub(super) fn check_same_lens((name, tensor): Named, (other_name, other): Named) -> Result<()> {
    let (own, wanted) = (tensor.lens(), other.lens());
    ensure!(own == wanted, InvalidSize, "{name} has lengths {own:?}, but {other_name} has {wanted:?}");
    Ok(())
}

pub(super) fn check_float((name, &Tensor { data_type, .. }): Named) -> Result<()> {
    ensure!(data_type.is_float(), Unsupported, "{name} is {data_type}, but must be f16, bf16, f32 or f64");
    Ok(())
}

pub(super) fn check_one_float_type(tensors: &[Named]) -> Result<()> {
    tensors.iter().try_for_each(|&tensor| check_same_type(tensor, tensors[0]))?;
    check_float(tensors[0])
}

/// Checks that the inputs match an output of a float type, which can be written.
pub(super) fn check_alike(output: Named, inputs: &[Named]) -> Result<()> {
    inputs
        .iter()
        .try_for_each(|&input| check_same_type(input, output).and_then(|()| check_same_lens(input, output)))?;
    check_float(output)?;
    output.1.check_writable(output.0)
}

/// Whether two layouts of equal lengths put every element at the same offset.
pub(super) fn same_offsets(a: &Layout, b: &Layout) -> bool {
    a.dims().zip(b.dims()).all(|(a, b)| a == b || a.0 == 1)
}

/// Refuses an input that overlaps the output, unless it is exactly the same elements.
pub(super) fn check_in_place(name: &str, input: (Input, &Tensor), output: (Output, &Tensor)) -> Result<()> {
    let is_same = input.0.address() == output.0.address() && same_offsets(input.1, output.1);
    ensure!(
        is_same || !input.1.overlaps(input.0, output.1, *output.0),
        InvalidPointer,
        "{name} overlaps the output, but with other strides or another start"
    );
    Ok(())
}
