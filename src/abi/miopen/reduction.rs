//! Reductions, and the gradient of a convolution's bias.

use anyroc_core::ops::batch_norm::Mode;
use anyroc_core::ops::reduction::{Reducer, Reduction, ReductionArgs, Rule};
use anyroc_core::tensor::{DataType, Output, Tensor};

use super::tensor_descriptor::miopenDataType_t;
use super::{miopenHandle_t, miopenStatus_t, miopenTensorDescriptor_t};
use crate::abi::prelude::*;
use crate::handles::ReductionDescriptor;

/// A reduction's operation and options.
pub type miopenReduceTensorDescriptor_t = Token<ReductionDescriptor>;

/// What a reduction makes of its elements.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum miopenReduceTensorOp_t {
    MIOPEN_REDUCE_TENSOR_ADD = 0,
    MIOPEN_REDUCE_TENSOR_MUL = 1,
    MIOPEN_REDUCE_TENSOR_MIN = 2,
    MIOPEN_REDUCE_TENSOR_MAX = 3,
    /// The largest absolute value.
    MIOPEN_REDUCE_TENSOR_AMAX = 4,
    MIOPEN_REDUCE_TENSOR_AVG = 5,
    /// The sum of absolute values.
    MIOPEN_REDUCE_TENSOR_NORM1 = 6,
    /// The root of the sum of squares.
    MIOPEN_REDUCE_TENSOR_NORM2 = 7,
}

/// What MIN, MAX and AMAX do with a NaN. The other operations always give NaN.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum miopenNanPropagation_t {
    /// They pass over it.
    MIOPEN_NOT_PROPAGATE_NAN = 0,
    /// They give NaN, and the index of the last one.
    MIOPEN_PROPAGATE_NAN = 1,
}

/// Whether MIN, MAX and AMAX say which element they chose.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum miopenReduceTensorIndices_t {
    MIOPEN_REDUCE_TENSOR_NO_INDICES = 0,
    /// An index counts the reduced elements in row-major order, and names the first among equals.
    MIOPEN_REDUCE_TENSOR_FLATTENED_INDICES = 1,
}

/// The size of a reduction's unsigned indices.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum miopenIndicesType_t {
    MIOPEN_32BIT_INDICES = 0,
    MIOPEN_64BIT_INDICES = 1,
    MIOPEN_16BIT_INDICES = 2,
    MIOPEN_8BIT_INDICES = 3,
}

/// By `miopenIndicesType_t`.
const INDEX_BYTES: [usize; 4] = [4, 8, 2, 1];

impl Token<ReductionDescriptor> {
    fn problem(self, aDesc: miopenTensorDescriptor_t, cDesc: miopenTensorDescriptor_t) -> Result<Reduction> {
        Reduction::new(self.get("reduceTensorDesc")?.rule, &aDesc.tensor("aDesc")?, &cDesc.tensor("cDesc")?, ["A", "C"])
    }
}

/// Makes a descriptor of a sum in float.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenCreateReduceTensorDescriptor(
    reduceTensorDesc: Out<miopenReduceTensorDescriptor_t>,
) -> miopenStatus_t {
    guard(|| reduceTensorDesc.create("reduceTensorDesc", ReductionDescriptor { rule: Rule::SUM, index_type: 0 }))
}

/// Ends a descriptor. Work that was queued with it goes on.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenDestroyReduceTensorDescriptor(
    reduceTensorDesc: miopenReduceTensorDescriptor_t,
) -> miopenStatus_t {
    guard_release(|| reduceTensorDesc.destroy("reduceTensorDesc"))
}

/// Chooses the operation. Arithmetic is in double if the compute type or a tensor is double, and otherwise in float.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSetReduceTensorDescriptor(
    reduceTensorDesc: miopenReduceTensorDescriptor_t,
    reduceTensorOp: Enum<miopenReduceTensorOp_t>,
    reduceTensorCompType: Enum<miopenDataType_t>,
    reduceTensorNanOpt: Enum<miopenNanPropagation_t>,
    reduceTensorIndices: Enum<miopenReduceTensorIndices_t>,
    reduceTensorIndicesType: Enum<miopenIndicesType_t>,
) -> miopenStatus_t {
    guard(|| {
        let index_type = reduceTensorIndicesType.get("reduceTensorIndicesType")? as usize;
        let rule = Rule {
            reducer: Reducer::ALL[reduceTensorOp.get("reduceTensorOp")? as usize],
            compute_type: reduceTensorCompType.get("reduceTensorCompType")?.data_type(),
            propagates_nan: reduceTensorNanOpt.get("reduceTensorNanOpt")? as usize == 1,
            index_bytes: (reduceTensorIndices.get("reduceTensorIndices")? as usize == 1)
                .then_some(INDEX_BYTES[index_type]),
        };
        reduceTensorDesc.set("reduceTensorDesc", ReductionDescriptor { rule, index_type })
    })
}

/// Reads back a descriptor.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetReduceTensorDescriptor(
    reduceTensorDesc: miopenReduceTensorDescriptor_t,
    reduceTensorOp: Out<miopenReduceTensorOp_t>,
    reduceTensorCompType: Out<miopenDataType_t>,
    reduceTensorNanOpt: Out<miopenNanPropagation_t>,
    reduceTensorIndices: Out<miopenReduceTensorIndices_t>,
    reduceTensorIndicesType: Out<miopenIndicesType_t>,
) -> miopenStatus_t {
    guard(|| {
        let ReductionDescriptor { rule, index_type } = reduceTensorDesc.get("reduceTensorDesc")?;
        let (op, compute_type) =
            (reduceTensorOp.checked("reduceTensorOp")?, reduceTensorCompType.checked("reduceTensorCompType")?);
        let (nan, indices) =
            (reduceTensorNanOpt.checked("reduceTensorNanOpt")?, reduceTensorIndices.checked("reduceTensorIndices")?);
        reduceTensorIndicesType.write("reduceTensorIndicesType", miopenIndicesType_t::VARIANTS[index_type])?;
        op.set(miopenReduceTensorOp_t::VARIANTS[rule.reducer as usize]);
        compute_type.set(miopenDataType_t::of(rule.compute_type));
        nan.set(miopenNanPropagation_t::VARIANTS[usize::from(rule.propagates_nan)]);
        indices.set(miopenReduceTensorIndices_t::VARIANTS[usize::from(rule.index_bytes.is_some())]);
        Ok(())
    })
}

/// The bytes of one index for each element of `C`, or 0 if the reduction gives none.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetReductionIndicesSize(
    handle: miopenHandle_t,
    reduceTensorDesc: miopenReduceTensorDescriptor_t,
    aDesc: miopenTensorDescriptor_t,
    cDesc: miopenTensorDescriptor_t,
    sizeInBytes: Out<usize>,
) -> miopenStatus_t {
    guard(|| {
        handle.get("handle")?;
        sizeInBytes.write("sizeInBytes", reduceTensorDesc.problem(aDesc, cDesc)?.indices_bytes())
    })
}

/// Checks the problem and answers 0, since the library has scratch memory of its own.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetReductionWorkspaceSize(
    handle: miopenHandle_t,
    reduceTensorDesc: miopenReduceTensorDescriptor_t,
    aDesc: miopenTensorDescriptor_t,
    cDesc: miopenTensorDescriptor_t,
    sizeInBytes: Out<usize>,
) -> miopenStatus_t {
    guard(|| {
        handle.get("handle")?;
        reduceTensorDesc.problem(aDesc, cDesc)?;
        sizeInBytes.write("sizeInBytes", 0)
    })
}

/// `C = alpha * reduce(A) + beta * C`, over the dimensions in which `C` has length 1. The two may differ in float type.
///
/// The scalars are floats, or doubles if `A` is double. The indices have no gaps, and their dimensions nest as those
/// of `C` do. The workspace may be null.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenReduceTensor(
    handle: miopenHandle_t,
    reduceTensorDesc: miopenReduceTensorDescriptor_t,
    indices: Out<c_void>,
    indicesSizeInBytes: usize,
    _workspace: Out<c_void>,
    _workspaceSizeInBytes: usize,
    alpha: In<c_void>,
    aDesc: miopenTensorDescriptor_t,
    A: In<c_void>,
    beta: In<c_void>,
    cDesc: miopenTensorDescriptor_t,
    C: Out<c_void>,
) -> miopenStatus_t {
    guard(|| {
        let (context, problem) = (handle.get("handle")?, reduceTensorDesc.problem(aDesc, cDesc)?);
        let (a, c) = (A.input("A", &problem.a)?, C.output("C", &problem.c)?);
        let (alpha, beta) = (alpha.factor("alpha", &problem.a)?, beta.factor("beta", &problem.a)?);
        let indices = room_for_indices(&problem, indices, indicesSizeInBytes)?;
        context.run(problem, &ReductionArgs { a, c, indices, alpha, beta })
    })
}

fn room_for_indices(problem: &Reduction, indices: Out<c_void>, bytes: usize) -> Result<Output> {
    let (Some(size), needed) = (problem.rule.index_bytes, problem.indices_bytes()) else { return Ok(Output::NONE) };
    ensure!(bytes >= needed, InvalidSize, "indicesSizeInBytes is {bytes}, but the indices need {needed}");
    let address = indices.address();
    ensure!(address.is_multiple_of(size), InvalidSize, "indices is {address:#x}, which is not aligned to {size} bytes");
    indices.output_range("indices", DataType::I8, 0, needed)
}

/// `db = alpha * sum(dy) + beta * db`, where the sum is over every dimension but the channels.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenConvolutionBackwardBias(
    handle: miopenHandle_t,
    alpha: In<c_void>,
    dyDesc: miopenTensorDescriptor_t,
    dy: In<c_void>,
    beta: In<c_void>,
    dbDesc: miopenTensorDescriptor_t,
    db: Out<c_void>,
) -> miopenStatus_t {
    guard(|| {
        let (context, dy, db) = (handle.get("handle")?, dy.described("dy", dyDesc)?, db.described("db", dbDesc)?);
        let (alpha, beta) = (alpha.factor("alpha", &db)?, beta.factor("beta", &db)?);
        let args = ReductionArgs { a: dy.buffer, c: db.buffer, indices: Output::NONE, alpha, beta };
        context.run(bias_gradient(&dy, &db)?, &args)
    })
}

fn bias_gradient(dy: &Tensor, db: &Tensor) -> Result<Reduction> {
    ensure!(dy.data_type == db.data_type, InvalidValue, "dy is {}, but db is {}", dy.data_type, db.data_type);
    let lens = Mode::Spatial.parameter_lens(dy)?;
    let layout = db.reshaped(&lens);
    let layout = layout.ok_or_else(|| error!(InvalidSize, "db has lengths {:?}, but needs {lens:?}", db.lens()))?;
    Reduction::new(Rule::SUM, dy, &Tensor { layout, ..*db }, ["dy", "db"])
}
