//! The matrix transform and its descriptor.

use anyroc_core::ops::matmul::{Factor, MatmulEpilogue, MatmulEpilogueArgs, Transform, TransformArgs, TypedMatrix};
use anyroc_core::tensor::Input;
use bytemuck::bytes_of_mut;

use super::attribute::{self, Attributes};
use super::handle::hipblasLtHandle_t;
use super::layout::{element_type, fitted, hipblasLtMatrixLayout_t, with_operation};
use super::request::{device_scalars, factor_buffer, host_value};
use crate::abi::hip::hipStream_t;
use crate::abi::hipblas::common::{hipblasOperation_t, hipblasStatus_t};
use crate::abi::hipblas::library_types::hipDataType;
use crate::abi::prelude::*;
use crate::handles::TransformDescriptor;

/// cbindgen:ignore
pub(super) type hipblasLtMatrixTransformDesc_t = Token<TransformDescriptor>;

#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum hipblasLtMatrixTransformDescAttributes_t {
    /// hipDataType, of alpha and beta.
    HIPBLASLT_MATRIX_TRANSFORM_DESC_SCALE_TYPE = 0,
    /// hipblasLtPointerMode_t.
    HIPBLASLT_MATRIX_TRANSFORM_DESC_POINTER_MODE = 1,
    /// hipblasOperation_t.
    HIPBLASLT_MATRIX_TRANSFORM_DESC_TRANSA = 2,
    HIPBLASLT_MATRIX_TRANSFORM_DESC_TRANSB = 3,
}

impl Attributes for TransformDescriptor {
    type Name = hipblasLtMatrixTransformDescAttributes_t;

    fn field(&mut self, name: Self::Name) -> Option<&mut [u8]> {
        let Self { scale_type, pointer_mode, operations: [trans_a, trans_b] } = self;
        [scale_type, pointer_mode, trans_a, trans_b].into_iter().nth(name as usize).map(bytes_of_mut)
    }
}

/// Describes a transform without transposes, whose alpha and beta are on the host.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipblasLtMatrixTransformDescCreate(
    transformDesc: Out<hipblasLtMatrixTransformDesc_t>,
    scaleType: Enum<hipDataType>,
) -> hipblasStatus_t {
    let operations = [hipblasOperation_t::HIPBLAS_OP_N as c_int; 2];
    guard(|| {
        let scale_type = scaleType.get("scaleType")? as c_int;
        transformDesc.create("transformDesc", TransformDescriptor { scale_type, pointer_mode: 0, operations })
    })
}

/// Ends a transform descriptor.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipblasLtMatrixTransformDescDestroy(
    transformDesc: hipblasLtMatrixTransformDesc_t,
) -> hipblasStatus_t {
    guard_release(|| attribute::destroy("transformDesc", transformDesc))
}

/// Sets one attribute of a transform descriptor.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipblasLtMatrixTransformDescSetAttribute(
    transformDesc: hipblasLtMatrixTransformDesc_t,
    attr: Enum<hipblasLtMatrixTransformDescAttributes_t>,
    buf: In<c_void>,
    sizeInBytes: usize,
) -> hipblasStatus_t {
    guard(|| attribute::set("transformDesc", transformDesc, attr, buf, sizeInBytes))
}

/// Gives one attribute of a transform descriptor, or for a `sizeInBytes` of 0 its size.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipblasLtMatrixTransformDescGetAttribute(
    transformDesc: hipblasLtMatrixTransformDesc_t,
    attr: Enum<hipblasLtMatrixTransformDescAttributes_t>,
    buf: Out<c_void>,
    sizeInBytes: usize,
    sizeWritten: Out<usize>,
) -> hipblasStatus_t {
    guard(|| attribute::get("transformDesc", transformDesc, attr, (buf, sizeInBytes), sizeWritten))
}

/// `C = alpha * op(A) + beta * op(B)`, between any orders and real types, rounded once.
///
/// A null A or B is left out, and then needs no layout and no scalar. C may be A or B, with the same layout.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipblasLtMatrixTransform(
    lightHandle: hipblasLtHandle_t,
    transformDesc: hipblasLtMatrixTransformDesc_t,
    alpha: In<c_void>,
    A: In<c_void>,
    Adesc: hipblasLtMatrixLayout_t,
    beta: In<c_void>,
    B: In<c_void>,
    Bdesc: hipblasLtMatrixLayout_t,
    C: Out<c_void>,
    Cdesc: hipblasLtMatrixLayout_t,
    stream: hipStream_t,
) -> hipblasStatus_t {
    guard(|| {
        let (device, descriptor) = (lightHandle.get("lightHandle")?.0, transformDesc.get("transformDesc")?);
        let (output, scalar) = (matrices("Cdesc", Cdesc)?, element_type("the scale type", descriptor.scale_type)?);
        ensure!(scalar.size() > 1, Unsupported, "the scale type is {scalar}, which is not supported");
        output.check_writable("C")?;
        let mut epilogue = MatmulEpilogue::plain(output, scalar);
        [epilogue.factors[Factor::Alpha as usize], epilogue.factors[Factor::Beta as usize]] =
            device_scalars(descriptor.pointer_mode)?;
        if output.is_empty() {
            return Ok(());
        }

        let mut args = MatmulEpilogueArgs::plain(C.matrices("C", &output)?);
        let terms = [(Factor::Alpha, alpha, A, Adesc), (Factor::Beta, beta, B, Bdesc)];
        let names = [["A", "op(A)", "Adesc", "TRANSA"], ["B", "op(B)", "Bdesc", "TRANSB"]];
        let mut found = [(None, Input::NONE, 0.0); 2];
        for (at, (factor, scalar, pointer, layout)) in terms.into_iter().enumerate() {
            if pointer.is_null() {
                epilogue.factors[factor as usize] = None;
                continue;
            }
            let [name, operand, layout_name, operation] = names[at];
            let matrix = with_operation(matrices(layout_name, layout)?, operation, descriptor.operations[at])?;
            let matrix = fitted(operand, matrix, [output.rows, output.columns], &output)?;
            let value = host_value(&epilogue, factor, scalar)?;
            args.factors[factor as usize] = factor_buffer(&epilogue, factor, scalar)?;
            if value != 0.0 {
                found[at] = (Some(matrix), pointer.matrices(name, &matrix)?, value);
            }
        }
        let (x, x_buffer);
        [(x, x_buffer, args.alpha), (epilogue.c, args.c, args.beta)] = found;
        let problem = Transform { x, epilogue };
        let (problem, epilogue) =
            if output.transposed { (problem.transposed(), args.transposed()) } else { (problem, args) };
        device.run(stream, problem, &TransformArgs { x: x_buffer, epilogue })
    })
}

/// Here ROCm takes a null layout for an invalid value.
fn matrices(name: &str, layout: hipblasLtMatrixLayout_t) -> Result<TypedMatrix> {
    ensure!(layout.bits() != 0, InvalidPointer, "{name} is null");
    layout.read(name, |layout| layout.matrices(name))
}
