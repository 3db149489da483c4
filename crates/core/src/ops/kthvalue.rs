//! The k-th smallest element along a dimension, with its index.

use super::Operation;
use super::checks::{check_float, check_same_type};
use super::tensors::{Buffers, Tensors, permuted};
use crate::ensure;
use crate::error::Result;
use crate::tensor::{DataType, Input, Tensor};

/// -0 comes before 0, and NaN after everything. The index is that of the first element with the selected value.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Kthvalue {
    /// The input, with the dimension moved last. The outputs are the values and their i64 indices, in row-major order.
    pub tensors: Tensors<1, 2>,
    pub len: usize,
    /// k - 1.
    pub rank: usize,
}

const NAMES: ([&str; 1], [&str; 2]) = (["input"], ["output", "indices"]);

impl Kthvalue {
    /// `k` counts from 1. The outputs have the input's lengths, with 1 for `dim`.
    pub fn new(input: &Tensor, dim: usize, k: usize, outputs: [&Tensor; 2]) -> Result<Self> {
        let (len, [values, indices]) = (input.lens()[dim], outputs);
        ensure!((1..=len).contains(&k), InvalidValue, "k is {k}, but must be from 1 to {len}");
        check_same_type(("output", values), ("input", input))?;
        check_float(("input", input))?;
        ensure!(indices.data_type == DataType::I64, InvalidValue, "indices is {}, but must be i64", indices.data_type);
        let rows = input.elements() / len;
        for (name, output) in NAMES.1.into_iter().zip(outputs) {
            ensure!(output.elements() == rows, InvalidSize, "{name} needs {rows} elements");
            output.check_writable(name)?;
        }
        let input = permuted(input, (0..input.rank()).filter(|&other| other != dim).chain([dim]))?;
        Ok(Self {
            tensors: Tensors { inputs: [Some(input)], outputs: [Some(*values), Some(*indices)] },
            len,
            rank: k - 1,
        })
    }

    pub fn rows(&self) -> usize {
        self.tensors.output(0).elements()
    }
}

impl Operation for Kthvalue {
    type Args = Buffers<1, 2>;
    const NAME: &'static str = "kthvalue";

    fn buffers(&self, args: &Self::Args) -> impl IntoIterator<Item = (Input, usize)> {
        self.tensors.extents(args)
    }

    fn check_aliasing(&self, args: &Self::Args) -> Result<()> {
        self.tensors.check_aliasing(args, NAMES, |_, _| false)
    }
}
