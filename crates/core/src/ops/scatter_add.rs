//! `dx[indices] += dy`: the gradient of indexing a tensor with tensors.

use super::Operation;
use super::checks::{check_one_float_type, check_same_lens, check_same_type};
use super::tensors::{Buffers, Tensors, permuted};
use crate::error::Result;
use crate::tensor::{Axis, DataType, Dims, Input, Layout, MAX_RANK, Tensor, Walk};
use crate::{ensure, error};

/// `dy`, and an index tensor for each dimension that is indexed.
pub const INPUTS: usize = 1 + MAX_RANK;

/// `dy` is `rows` of `columns`, and the indices give each row a place in `dx`. Rows with one place are added in order.
///
/// A negative index counts from the end. One out of range drops its row, and sets its tensor's element of `error` to
/// -1. Nothing else is written to `error`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct ScatterAdd {
    /// `dy` has the indices' dimensions first. The outputs are `dx` and, if there are indices, the vector `error`.
    pub tensors: Tensors<INPUTS, 2>,
    pub rows: usize,
    /// The elements of a row in `dx`, in the order of `dy`.
    pub columns: Walk<1>,
    /// The dimension of `dx` that each index tensor is for.
    pub dims: Dims,
}

impl ScatterAdd {
    /// As in NumPy, the indices' dimensions take the place of the indexed ones in `dy` if those are adjacent, and
    /// otherwise come first. As in MIOpen, `dy` may be shorter than `dx`, or than a vector of indices.
    pub fn new(dy: &Tensor, indices: &[(Tensor, usize)], dx: &Tensor, error: Option<&Tensor>) -> Result<Self> {
        check_one_float_type(&[("dy", dy), ("dx", dx)])?;
        let dims = check_indices(indices, dx.rank())?;
        let others: Dims = (0..dx.rank()).filter(|dim| !dims.contains(dim)).collect();
        let index_lens = indices.first().map_or(&[][..], |(index, _)| index.lens());
        let rank = others.len() + index_lens.len();
        ensure!(dy.rank() == rank, InvalidSize, "dy has {} dimensions, but the indices leave {rank}", dy.rank());

        let lowest = dims.iter().copied().min().unwrap_or(0);
        let start = if dims.iter().all(|dim| dim - lowest < dims.len()) { lowest } else { 0 };
        let of_indices = start..start + index_lens.len();
        let dy = permuted(dy, of_indices.clone().chain((0..rank).filter(|dim| !of_indices.contains(dim))))?;
        let (row_lens, column_lens) = dy.lens().split_at(index_lens.len());
        let fits = (row_lens == index_lens || (row_lens.len() == 1 && row_lens < index_lens))
            && column_lens.iter().zip(&others).all(|(&len, &dim)| len <= dx.lens()[dim]);
        ensure!(fits, InvalidSize, "dy does not fit indices of lengths {index_lens:?} into {:?}", dx.lens());

        let mut inputs = [None; INPUTS];
        inputs[0] = Some(dy);
        for (input, (index, _)) in inputs[1..].iter_mut().zip(indices) {
            *input = Some(Tensor { layout: Layout::new(row_lens, index.strides())?, ..*index });
        }
        let error = (!dims.is_empty()).then(|| error_vector(error, dims.len())).transpose()?;
        let tensors = Tensors { inputs, outputs: [Some(*dx), error] };
        tensors.check_writable(["dx", "error"])?;
        let columns = column_lens.iter().zip(&others).map(|(&len, &dim)| Axis { len, strides: [dx.strides()[dim]] });
        Ok(Self { tensors, rows: row_lens.iter().product(), columns: Walk::in_order(columns.rev()), dims })
    }

    /// i32 or i64.
    pub fn index_type(&self) -> DataType {
        self.tensors.inputs[1].map_or(DataType::I32, |index| index.data_type)
    }

    /// The length and stride in `dx` of each indexed dimension.
    pub fn indexed(&self) -> impl Iterator<Item = (usize, usize)> {
        let dx = self.tensors.output(0);
        self.dims.iter().map(|&dim| (dx.lens()[dim], dx.strides()[dim]))
    }

    pub fn error_stride(&self) -> usize {
        self.tensors.outputs[1].map_or(0, |error| error.strides()[0])
    }

    /// Whether kernels can use an operand where it lies. `which` counts the inputs and then the outputs.
    pub fn is_dense(which: usize, tensor: &Tensor) -> bool {
        which >= INPUTS || tensor.is_packed()
    }
}

/// Gives the indexed dimensions.
fn check_indices(indices: &[(Tensor, usize)], rank: usize) -> Result<Dims> {
    let mut dims = Dims::new();
    for (index, dim) in indices {
        ensure!(*dim < rank, InvalidValue, "dims holds {dim}, but dx has {rank} dimensions");
        ensure!(!dims.contains(dim), InvalidValue, "dims holds {dim} twice");
        let (own, first) = (("an index tensor", index), ("the first", &indices[0].0));
        check_same_type(own, first).and(check_same_lens(own, first))?;
        let is_integer = matches!(index.data_type, DataType::I32 | DataType::I64);
        ensure!(is_integer, InvalidValue, "the indices are {}, but must be i32 or i64", index.data_type);
        dims.push(*dim);
    }
    Ok(dims)
}

fn error_vector(error: Option<&Tensor>, count: usize) -> Result<Tensor> {
    let error = error.filter(|error| error.data_type == DataType::I32 && error.elements() >= count);
    let layout = error.and_then(|error| error.reshaped(&[error.elements()]));
    let layout = layout.ok_or_else(|| error!(InvalidSize, "error must be a vector of at least {count} i32"))?;
    Ok(Tensor::new(DataType::I32, layout))
}

impl Operation for ScatterAdd {
    type Args = Buffers<INPUTS, 2>;
    const NAME: &'static str = "scatter-add";

    fn buffers(&self, args: &Self::Args) -> impl IntoIterator<Item = (Input, usize)> {
        self.tensors.extents(args)
    }

    fn check_aliasing(&self, args: &Self::Args) -> Result<()> {
        let inputs = std::array::from_fn(|which| if which == 0 { "dy" } else { "an index tensor" });
        self.tensors.check_aliasing(args, (inputs, ["dx", "error"]), |_, _| false)
    }
}
