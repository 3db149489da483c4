//! Concatenation, and the gradient of indexing.

use anyroc_core::ops::copy::{Contiguous, ContiguousArgs};
use anyroc_core::ops::scatter_add::{INPUTS, ScatterAdd};
use anyroc_core::ops::tensors::Buffers;
use anyroc_core::tensor::{Input, MAX_RANK, Output};

use super::operands::{Sequence, check_disjoint, dimension, no_workspace, optional_output, slice};
use super::{Described, miopenHandle_t, miopenStatus_t, miopenTensorDescriptor_t};
use crate::abi::prelude::*;

/// An array in host memory, which may be null if it is empty.
fn host_array<T>(name: &str, array: In<T>, count: usize) -> Result<impl Iterator<Item = T>> {
    Ok((count > 0).then(|| array.items(name, count)).transpose()?.into_iter().flatten())
}

/// The count of an array that has at most one entry for each dimension.
fn at_most_rank(name: &str, count: u32) -> Result<usize> {
    ensure!(
        count as usize <= MAX_RANK,
        InvalidSize,
        "{name} is {count}, but a tensor has at most {MAX_RANK} dimensions"
    );
    Ok(count as usize)
}

/// Applies slices, each a dimension, a start, an end and a step.
fn sliced(mut dx: Described<Output>, sliceCount: u32, slices: In<i32>) -> Result<Described<Output>> {
    let numbers = host_array("slices", slices, 4 * at_most_rank("sliceCount", sliceCount)?)?;
    let numbers = numbers.map(|number| at_least(0, "an element of slices", number)).collect::<Result<Vec<_>>>()?;
    for &[dim, start, end, step] in numbers.as_chunks().0 {
        let end = end.min(dx.lens().get(dim).copied().unwrap_or(0));
        ensure!(start < end && step > 0, InvalidValue, "the slice of dimension {dim} holds no element of dx");
        dx = sliced_once(dx, dim, [start, (end - start).div_ceil(step), step])?;
    }
    Ok(dx)
}

fn sliced_once(dx: Described<Output>, dim: usize, start_len_step: [usize; 3]) -> Result<Described<Output>> {
    slice(&dx, dim, start_len_step).map(|(tensor, offset)| Described { tensor, buffer: dx.buffer.skip(offset) })
}

/// Joins `xCount` tensors of any one type along `dim`. Both arrays are in host memory.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenCatForward(
    handle: miopenHandle_t,
    xCount: i32,
    xDescs: In<miopenTensorDescriptor_t>,
    xs: In<In<c_void>>,
    yDesc: miopenTensorDescriptor_t,
    y: Out<c_void>,
    dim: i32,
) -> miopenStatus_t {
    guard(|| {
        let (context, y, count) = (handle.get("handle")?, y.described("y", yDesc)?, at_least(1, "xCount", xCount)?);
        let (dim, mut sequence, mut start) = (dimension(dim, &y)?, Sequence::new(&context), 0);
        let total = y.lens()[dim];
        ensure!(count <= total, InvalidSize, "xCount is {count}, but y has length {total} in dimension {dim}");
        y.check_writable("y")?;
        for (number, (descriptor, x)) in xDescs.items("xDescs", count)?.zip(xs.items("xs", count)?).enumerate() {
            let mut add = || {
                let x = x.described("x", descriptor)?;
                let len = x.lens().get(dim).copied().filter(|len| start + len <= total);
                let len =
                    len.ok_or_else(|| error!(InvalidSize, "lengths {:?} do not fit what is left of y", x.lens()))?;
                let (part, offset) = slice(&y, dim, [start, len, 1])?;
                let args = ContiguousArgs { x: x.buffer, y: y.buffer.skip(offset) };
                // An input that already lies in its place is the one that may overlap y, which the copy checks.
                if args.x.address() != args.y.address() || x.strides() != part.strides() {
                    check_disjoint(("y", &y), &[("x", &x, x.buffer)])?;
                }
                start += len;
                sequence.add(Contiguous::new(&x, &part)?, args)
            };
            add().map_err(|error| error.about(format_args!("input {number}")))?;
        }
        ensure!(start == total, InvalidSize, "the inputs have length {start} in dimension {dim}, but y has {total}");
        sequence.run()
    })
}

/// Answers 0, since the library has scratch memory of its own.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetGetitemWorkspaceSize(
    handle: miopenHandle_t,
    indexCount: u32,
    indexDescs: In<miopenTensorDescriptor_t>,
    sizeInBytes: Out<usize>,
) -> miopenStatus_t {
    guard(|| {
        let descriptors = host_array("indexDescs", indexDescs, at_most_rank("indexCount", indexCount)?)?;
        no_workspace(handle, &Vec::from_iter(descriptors.map(|descriptor| ("indexDescs", descriptor))), sizeInBytes)
    })
}

/// `dx[slices][indexs] += dy`, where index tensor `i`, int32 or int64, is for dimension `dims[i]`.
///
/// A slice is a dimension, a start, an end and a step. A negative index counts from the end. One out of range adds
/// nothing, and sets element `i` of `error` to -1. The arrays are in host memory, and the workspace may be null.
/// After the slices, `offset` leaves out the start of the first dimension of `dx`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetitemBackward(
    handle: miopenHandle_t,
    _workspace: Out<c_void>,
    _workspaceSizeInBytes: usize,
    dyDesc: miopenTensorDescriptor_t,
    dy: In<c_void>,
    indexCount: u32,
    indexDescs: In<miopenTensorDescriptor_t>,
    indexs: In<In<c_void>>,
    dxDesc: miopenTensorDescriptor_t,
    dx: Out<c_void>,
    errorDesc: miopenTensorDescriptor_t,
    error: Out<c_void>,
    dimCount: u32,
    dims: In<i32>,
    sliceCount: u32,
    slices: In<i32>,
    offset: u32,
) -> miopenStatus_t {
    guard(|| {
        let (context, dy) = (handle.get("handle")?, dy.described("dy", dyDesc)?);
        let (dx, error) = (dx.described("dx", dxDesc)?, optional_output("error", (errorDesc, error))?);
        dx.check_writable("dx")?;
        let (dx, count) = (sliced(dx, sliceCount, slices)?, at_most_rank("indexCount", indexCount)?);
        ensure!(dimCount >= indexCount, InvalidSize, "dimCount is {dimCount}, but indexCount is {indexCount}");
        let (offset, len) = (offset as usize, dx.lens()[0]);
        ensure!(offset < len, InvalidValue, "offset is {offset}, but the first dimension of dx has length {len}");
        let dx = sliced_once(dx, 0, [offset, len - offset, 1])?;

        let (mut inputs, mut indices) = ([Input::NONE; INPUTS], Vec::new());
        inputs[0] = dy.buffer;
        let given = host_array("indexDescs", indexDescs, count)?.zip(host_array("indexs", indexs, count)?);
        for ((descriptor, index), dim) in given.zip(host_array("dims", dims, count)?) {
            let index = index.described("index", descriptor)?;
            indices.push((index.tensor, at_least(0, "an element of dims", dim)?));
            inputs[indices.len()] = index.buffer;
        }
        let problem = ScatterAdd::new(&dy, &indices, &dx, error.as_deref())?;
        let outputs = [dx.buffer, error.map_or(Output::NONE, |error| error.buffer)];
        context.run(problem, &Buffers { inputs, outputs })
    })
}
