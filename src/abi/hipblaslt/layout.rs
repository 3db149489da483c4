//! Matrix layouts.

use anyroc_core::ops::blas::Matrix;
use anyroc_core::ops::matmul::TypedMatrix;
use anyroc_core::tensor::{DataType, Input, Output};
use bytemuck::bytes_of_mut;

use super::attribute::{self, Attributes};
use crate::abi::hipblas::common::{hipblasOperation_t, hipblasStatus_t};
use crate::abi::hipblas::library_types::hipDataType;
use crate::abi::prelude::*;
use crate::handles::MatrixLayout;

/// cbindgen:ignore
pub(super) type hipblasLtMatrixLayout_t = Token<MatrixLayout>;

#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum hipblasLtMatrixLayoutAttribute_t {
    /// int32_t, 1 at first.
    HIPBLASLT_MATRIX_LAYOUT_BATCH_COUNT = 0,
    /// int64_t: the elements from one matrix of a batch to the next, 0 at first.
    HIPBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET = 1,
    /// hipDataType.
    HIPBLASLT_MATRIX_LAYOUT_TYPE = 2,
    /// hipblasLtOrder_t, column-major at first.
    HIPBLASLT_MATRIX_LAYOUT_ORDER = 3,
    /// uint64_t.
    HIPBLASLT_MATRIX_LAYOUT_ROWS = 4,
    /// uint64_t.
    HIPBLASLT_MATRIX_LAYOUT_COLS = 5,
    /// int64_t: the elements from one column to the next, or from one row of a row-major matrix.
    HIPBLASLT_MATRIX_LAYOUT_LD = 6,
}

/// Column-major, row-major, and four swizzled orders that are not supported.
#[derive(Clone, Copy, Debug, PartialEq, VariantArray)]
#[repr(C)]
pub enum hipblasLtOrder_t {
    HIPBLASLT_ORDER_COL = 0,
    HIPBLASLT_ORDER_ROW = 1,
    HIPBLASLT_ORDER_COL16_4R16 = 100,
    HIPBLASLT_ORDER_COL16_4R8 = 101,
    HIPBLASLT_ORDER_COL16_4R4 = 102,
    HIPBLASLT_ORDER_COL16_4R2 = 103,
}

impl Attributes for MatrixLayout {
    type Name = hipblasLtMatrixLayoutAttribute_t;

    fn field(&mut self, name: Self::Name) -> Option<&mut [u8]> {
        use hipblasLtMatrixLayoutAttribute_t::*;
        Some(match name {
            HIPBLASLT_MATRIX_LAYOUT_BATCH_COUNT => bytes_of_mut(&mut self.batch),
            HIPBLASLT_MATRIX_LAYOUT_STRIDED_BATCH_OFFSET => bytes_of_mut(&mut self.batch_stride),
            HIPBLASLT_MATRIX_LAYOUT_TYPE => bytes_of_mut(&mut self.data_type),
            HIPBLASLT_MATRIX_LAYOUT_ORDER => bytes_of_mut(&mut self.order),
            HIPBLASLT_MATRIX_LAYOUT_ROWS => bytes_of_mut(&mut self.rows),
            HIPBLASLT_MATRIX_LAYOUT_COLS => bytes_of_mut(&mut self.columns),
            HIPBLASLT_MATRIX_LAYOUT_LD => bytes_of_mut(&mut self.leading),
        })
    }
}

/// Describes one column-major matrix, as it is stored. The call that uses a layout checks it.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipblasLtMatrixLayoutCreate(
    matLayout: Out<hipblasLtMatrixLayout_t>,
    r#type: Enum<hipDataType>,
    rows: u64,
    cols: u64,
    ld: i64,
) -> hipblasStatus_t {
    guard(|| {
        let data_type = r#type.get("type")? as c_int;
        let layout = MatrixLayout { data_type, order: 0, rows, columns: cols, leading: ld, batch: 1, batch_stride: 0 };
        matLayout.create("matLayout", layout)
    })
}

/// Ends a layout.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipblasLtMatrixLayoutDestroy(matLayout: hipblasLtMatrixLayout_t) -> hipblasStatus_t {
    guard_release(|| attribute::destroy("matLayout", matLayout))
}

/// Sets one attribute of a layout.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipblasLtMatrixLayoutSetAttribute(
    matLayout: hipblasLtMatrixLayout_t,
    attr: Enum<hipblasLtMatrixLayoutAttribute_t>,
    buf: In<c_void>,
    sizeInBytes: usize,
) -> hipblasStatus_t {
    guard(|| attribute::set("matLayout", matLayout, attr, buf, sizeInBytes))
}

/// Gives one attribute of a layout, or for a `sizeInBytes` of 0 its size.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipblasLtMatrixLayoutGetAttribute(
    matLayout: hipblasLtMatrixLayout_t,
    attr: Enum<hipblasLtMatrixLayoutAttribute_t>,
    buf: Out<c_void>,
    sizeInBytes: usize,
    sizeWritten: Out<usize>,
) -> hipblasStatus_t {
    guard(|| attribute::get("matLayout", matLayout, attr, (buf, sizeInBytes), sizeWritten))
}

pub(super) fn element_type(name: &str, number: c_int) -> Result<DataType> {
    let given = Enum::<hipDataType>::from_number(number).get(name)?;
    let data_type = match given {
        hipDataType::HIP_R_8F_E4M3_FNUZ => Some(DataType::F8),
        hipDataType::HIP_R_8F_E5M2_FNUZ => Some(DataType::Bf8),
        hipDataType::HIP_R_8F_E4M3 => Some(DataType::E4M3),
        hipDataType::HIP_R_8F_E5M2 => Some(DataType::E5M2),
        _ => given.data_type().filter(|data_type| !data_type.is_complex()),
    };
    data_type.ok_or_else(|| error!(Unsupported, "{name} is {given:?}, which is not supported"))
}

impl MatrixLayout {
    /// The matrices, which may be empty.
    pub(super) fn matrices(&self, name: &str) -> Result<TypedMatrix> {
        self.unnamed_matrices().map_err(|error| error.about(name))
    }

    fn unnamed_matrices(&self) -> Result<TypedMatrix> {
        let order = Enum::<hipblasLtOrder_t>::from_number(self.order).get("the order")?;
        ensure!(self.order <= 1, Unsupported, "the order is {order:?}, but swizzled layouts are not supported");
        let sizes = [self.rows, self.columns].map(u64::cast_signed);
        ensure!(sizes[0].min(sizes[1]) >= 0, InvalidSize, "{} x {} elements fit no memory", self.rows, self.columns);
        at_least(0, "the batch count", self.batch)?;
        let matrix = Matrix::new("ld", sizes, order == hipblasLtOrder_t::HIPBLASLT_ORDER_ROW, self.leading)?;
        let matrix = matrix.batched(self.batch.into(), self.batch_stride).check_span("ld")?;
        Ok(TypedMatrix { matrix, data_type: element_type("the type", self.data_type)? })
    }
}

/// `op(matrix)`, for a `hipblasOperation_t`.
pub(super) fn with_operation(matrix: TypedMatrix, name: &str, operation: c_int) -> Result<TypedMatrix> {
    let operation = Enum::<hipblasOperation_t>::from_number(operation).listed(name)?;
    Ok(if operation == hipblasOperation_t::HIPBLAS_OP_N { matrix } else { matrix.transposed() })
}

/// The leading part of `matrix` with these sizes, in a batch like that of `output`.
pub(super) fn fitted(
    name: &str,
    matrix: TypedMatrix,
    [rows, columns]: [usize; 2],
    output: &Matrix,
) -> Result<TypedMatrix> {
    let Matrix { rows: own_rows, columns: own_columns, batch, .. } = *matrix;
    ensure!(batch == output.batch, InvalidSize, "{name} has a batch of {batch}, but the output of {}", output.batch);
    let fits = own_rows >= rows && own_columns >= columns;
    ensure!(fits, InvalidSize, "{name} is {own_rows} x {own_columns}, but must be {rows} x {columns}");
    Ok(TypedMatrix { matrix: Matrix { rows, columns, ..*matrix }, ..matrix })
}

impl In<c_void> {
    /// Matrices in device memory. Empty ones may be null.
    #[inline]
    pub(super) fn matrices(self, name: &str, matrix: &TypedMatrix) -> Result<Input> {
        match matrix.span() {
            0 => Ok(Input::NONE),
            span => self.input_range(name, matrix.data_type, matrix.origin(), span),
        }
    }
}

impl Out<c_void> {
    #[inline]
    pub(super) fn matrices(self, name: &str, matrix: &TypedMatrix) -> Result<Output> {
        self.output_range(name, matrix.data_type, matrix.origin(), matrix.span())
    }
}
