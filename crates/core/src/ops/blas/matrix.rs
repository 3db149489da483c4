//! Where the elements of a GEMM's matrices lie. A buffer starts at the operand's lowest address.

use std::hash::{Hash, Hasher};

use super::MAX_SPAN;
use crate::ensure;
use crate::error::Result;
use crate::tensor::{DataType, Layout, Tensor};

/// A batch of matrices after any transposition: element `(i, j)` of matrix `b` is at
/// `origin() + b * batch_stride + i * row_stride() + j * column_stride()`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Matrix {
    pub rows: usize,
    pub columns: usize,
    /// Whether the stored, column-major matrix is this one's transpose.
    pub transposed: bool,
    pub leading: usize,
    pub batch: usize,
    /// May be negative or zero, and is zero in a batch of one.
    pub batch_stride: isize,
}

/// Hashes one word, since the plan cache is searched on every call. `Eq` resolves collisions.
impl Hash for Matrix {
    #[inline(always)]
    fn hash<H: Hasher>(&self, state: &mut H) {
        let fields = [self.rows, self.columns, self.leading, self.batch, self.batch_stride as usize];
        state
            .write_usize(fields.iter().fold(self.transposed.into(), |word: usize, field| word.rotate_left(13) ^ field));
    }
}

impl Matrix {
    /// The sizes are not negative. `name` is the leading dimension's, for the message.
    #[inline(always)]
    pub fn new(name: &str, [rows, columns]: [i64; 2], transposed: bool, leading: i64) -> Result<Self> {
        let stored_rows = if transposed { columns } else { rows };
        ensure!(leading >= stored_rows, InvalidSize, "{name} is {leading}, less than the {stored_rows} stored rows");
        let [rows, columns, leading] = [rows, columns, leading].map(|size| size as usize);
        Ok(Self { rows, columns, transposed, leading, batch: 1, batch_stride: 0 })
    }

    #[inline(always)]
    pub fn batched(self, batch: i64, stride: i64) -> Self {
        Self { batch: batch as usize, batch_stride: if batch > 1 { stride as isize } else { 0 }, ..self }
    }

    /// Refuses a matrix whose offsets would overflow. An empty one gets strides with which they cannot.
    #[inline(always)]
    pub fn check_span(self, name: &str) -> Result<Self> {
        let Self { leading, batch, batch_stride, .. } = self;
        let columns = if self.transposed { self.rows } else { self.columns };
        let [within, across] =
            [(leading, columns), (batch, batch_stride.unsigned_abs())].map(|(a, b)| a as u128 * b as u128);
        if within.max(across) >= MAX_SPAN && self.is_empty() {
            return Ok(Self {
                leading: if self.transposed { self.columns } else { self.rows },
                batch_stride: 0,
                ..self
            });
        }
        ensure!(within < MAX_SPAN, InvalidSize, "{columns} columns with {name} {leading} reach beyond any address");
        ensure!(across < MAX_SPAN, InvalidSize, "{batch} matrices with stride {batch_stride} reach beyond any address");
        Ok(self)
    }

    /// The rows and columns as stored, before any transposition.
    pub fn stored_sizes(&self) -> (usize, usize) {
        if self.transposed { (self.columns, self.rows) } else { (self.rows, self.columns) }
    }

    /// A tensor of the batch, the stored columns and the stored rows.
    pub fn as_tensor(&self, data_type: DataType) -> Result<Tensor> {
        ensure!(self.batch_stride >= 0, Unsupported, "a batch stride is negative");
        let ((rows, columns), strides) = (self.stored_sizes(), [self.batch_stride as usize, self.leading, 1]);
        Ok(Tensor::new(data_type, Layout::new(&[self.batch, columns, rows], &strides)?))
    }

    pub fn row_stride(&self) -> usize {
        if self.transposed { self.leading } else { 1 }
    }

    pub fn column_stride(&self) -> usize {
        if self.transposed { 1 } else { self.leading }
    }

    /// The elements of the buffer that lie before the caller's pointer.
    #[inline(always)]
    pub fn origin(&self) -> usize {
        if self.batch_stride < 0 && !self.is_empty() { (self.batch - 1) * self.batch_stride.unsigned_abs() } else { 0 }
    }

    pub fn is_empty(&self) -> bool {
        self.rows == 0 || self.columns == 0 || self.batch == 0
    }

    #[inline(always)]
    pub fn span(&self) -> usize {
        if self.is_empty() {
            return 0;
        }
        let within = (self.rows - 1) * self.row_stride() + (self.columns - 1) * self.column_stride();
        1 + within + (self.batch - 1) * self.batch_stride.unsigned_abs()
    }

    #[inline(always)]
    pub fn bytes(&self, data_type: DataType) -> usize {
        self.span() * data_type.size()
    }
}
