//! Sums, products, extremes and the k-th smallest value along one dimension.

use anyroc_core::ops::kthvalue::Kthvalue;
use anyroc_core::ops::reduction::{Reducer, Reduction, ReductionArgs, Rule};
use anyroc_core::ops::tensors::Buffers;
use anyroc_core::tensor::{DataType, Output, Tensor};

use super::operands::{check_disjoint, dimension, no_workspace, with_kept_dim};
use super::{miopenHandle_t, miopenStatus_t, miopenTensorDescriptor_t};
use crate::abi::prelude::*;
use miopenReduceCalculationOp_t::*;
use miopenReduceExtremeOp_t::*;

/// With either, a NaN makes its sum or product NaN.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum miopenReduceCalculationNanPropagation_t {
    MIOPEN_REDUCE_CALCULATION_NOT_PROPAGATE_NAN = 0,
    MIOPEN_REDUCE_CALCULATION_PROPAGATE_NAN = 1,
}

/// What `miopenReduceCalculationForward` makes of its elements.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum miopenReduceCalculationOp_t {
    MIOPEN_REDUCE_CALCULATION_PROD = 1,
    MIOPEN_REDUCE_CALCULATION_SUM = 2,
}

/// What `miopenReduceExtremeForward` gives. All give indices, and the last two also values.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum miopenReduceExtremeOp_t {
    MIOPEN_REDUCE_EXTREME_ARGMIN = 1,
    MIOPEN_REDUCE_EXTREME_ARGMAX = 2,
    MIOPEN_REDUCE_EXTREME_MIN = 3,
    MIOPEN_REDUCE_EXTREME_MAX = 4,
}

fn calculation(x: &Tensor, dim: i32, op: Enum<miopenReduceCalculationOp_t>, y: &Tensor) -> Result<Reduction> {
    let reducer = match op.get("reduceCalculationOp")? {
        MIOPEN_REDUCE_CALCULATION_PROD => Reducer::Product,
        MIOPEN_REDUCE_CALCULATION_SUM => Reducer::Sum,
    };
    Reduction::new(Rule { reducer, ..Rule::SUM }, x, &with_kept_dim("y", y, x, dimension(dim, x)?)?, ["x", "y"])
}

/// Checks the problem and answers 0, since the library has scratch memory of its own.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetReduceCalculationWorkspaceSize(
    handle: miopenHandle_t,
    xDesc: miopenTensorDescriptor_t,
    dim: i32,
    reduceCalculationOp: Enum<miopenReduceCalculationOp_t>,
    reduceDesc: miopenTensorDescriptor_t,
    sizeInBytes: Out<usize>,
) -> miopenStatus_t {
    guard(|| {
        calculation(&xDesc.tensor("xDesc")?, dim, reduceCalculationOp, &reduceDesc.tensor("reduceDesc")?)?;
        no_workspace(handle, &[], sizeInBytes)
    })
}

/// The sum or product along `dim`, which counts from the end if it is negative. The workspace may be null.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenReduceCalculationForward(
    handle: miopenHandle_t,
    nanPropagation: Enum<miopenReduceCalculationNanPropagation_t>,
    _workspace: Out<c_void>,
    _workspaceSizeInBytes: usize,
    xDesc: miopenTensorDescriptor_t,
    x: In<c_void>,
    dim: i32,
    reduceCalculationOp: Enum<miopenReduceCalculationOp_t>,
    reduceDesc: miopenTensorDescriptor_t,
    y: Out<c_void>,
) -> miopenStatus_t {
    guard(|| {
        let (context, x, result) = (handle.get("handle")?, x.described("x", xDesc)?, reduceDesc.tensor("reduceDesc")?);
        nanPropagation.get("nanPropagation")?;
        let args =
            ReductionArgs { a: x.buffer, c: y.output("y", &result)?, indices: Output::NONE, alpha: 1.0, beta: 0.0 };
        context.run(calculation(&x, dim, reduceCalculationOp, &result)?, &args)
    })
}

/// The minimum or maximum along `dim`, and its first index, as int32 or int64. NaN is passed over.
///
/// `ARGMIN` and `ARGMAX` ignore `y` and its descriptor.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenReduceExtremeForward(
    handle: miopenHandle_t,
    xDesc: miopenTensorDescriptor_t,
    x: In<c_void>,
    dim: i32,
    reduceExtremeOp: Enum<miopenReduceExtremeOp_t>,
    yDesc: miopenTensorDescriptor_t,
    y: Out<c_void>,
    indiceDesc: miopenTensorDescriptor_t,
    indice: Out<c_void>,
) -> miopenStatus_t {
    guard(|| {
        let (context, x) = (handle.get("handle")?, x.described("x", xDesc)?);
        let (dim, indices) = (dimension(dim, &x)?, indice.described("indice", indiceDesc)?);
        let (reducer, has_values) = match reduceExtremeOp.get("reduceExtremeOp")? {
            MIOPEN_REDUCE_EXTREME_ARGMIN => (Reducer::Min, false),
            MIOPEN_REDUCE_EXTREME_ARGMAX => (Reducer::Max, false),
            MIOPEN_REDUCE_EXTREME_MIN => (Reducer::Min, true),
            MIOPEN_REDUCE_EXTREME_MAX => (Reducer::Max, true),
        };
        let (index_type, len) = (indices.data_type, x.lens()[dim]);
        let fits = index_type == DataType::I64 || (index_type == DataType::I32 && len <= 1 << 31);
        ensure!(fits, InvalidValue, "indice is {index_type}, but must be i64, or i32 for at most 2^31 elements");
        check_disjoint(("indice", &indices), &[("x", &x, x.buffer)])?;
        let places = with_kept_dim("indice", &indices, &x, dim)?;
        let (mut values, mut c) = (Tensor { data_type: x.data_type, ..places }, Output::NONE);
        if has_values {
            let y = y.described("y", yDesc)?;
            check_disjoint(("indice", &indices), &[("y", &y, *y.buffer)])?;
            (values, c) = (with_kept_dim("y", &y, &x, dim)?, y.buffer);
        }
        places.check_writable("indice")?;
        let rule = Rule { reducer, index_bytes: Some(index_type.size()), ..Rule::SUM };
        let problem = Reduction::new(rule, &x, &values, ["x", "y"])?.with_indices(&places, has_values)?;
        context.run(problem, &ReductionArgs { a: x.buffer, c, indices: indices.buffer, alpha: 1.0, beta: 0.0 })
    })
}

/// The `k`th smallest value along `dim`, counting from 1, and its first index. NaN is the largest value.
///
/// The outputs may keep the dimension or drop it, whatever `keepDim` says. `indicesDesc` is int64.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenKthvalueForward(
    handle: miopenHandle_t,
    inputDesc: miopenTensorDescriptor_t,
    input: In<c_void>,
    outputDesc: miopenTensorDescriptor_t,
    output: Out<c_void>,
    indicesDesc: miopenTensorDescriptor_t,
    indices: Out<usize>,
    k: usize,
    dim: i32,
    _keepDim: Bool,
) -> miopenStatus_t {
    guard(|| {
        let (context, x) = (handle.get("handle")?, input.described("input", inputDesc)?);
        let (y, indices) =
            (output.described("output", outputDesc)?, indices.untyped().described("indices", indicesDesc)?);
        let dim = dimension(dim, &x)?;
        let outputs = [&with_kept_dim("output", &y, &x, dim)?, &with_kept_dim("indices", &indices, &x, dim)?];
        context.run(
            Kthvalue::new(&x, dim, k, outputs)?,
            &Buffers { inputs: [x.buffer], outputs: [y.buffer, indices.buffer] },
        )
    })
}
