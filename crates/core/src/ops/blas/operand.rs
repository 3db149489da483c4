//! One index map for every BLAS operand: vectors, and full, banded and packed matrices.

use std::ops::Range;

use super::{MAX_SPAN, Matrix};
use crate::ensure;
use crate::error::Result;
use crate::tensor::DataType;

/// The band width of a full matrix: more diagonals than any has.
pub const ALL: usize = 1 << 60;

/// What an operand's elements outside its stored band are: triangular, unit triangular, symmetric or Hermitian.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Structure {
    Zero,
    /// They are zero too, and the diagonal is 1 and is never read.
    Unit,
    /// Element `(i, j)` is `(j, i)` if that is stored, and zero if not.
    Symmetric,
    /// The same, conjugated. The diagonal's imaginary parts are read as 0 and written as 0.
    Hermitian,
}

/// Where the entries of a batch are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Batch {
    pub count: usize,
    /// In elements. It may be negative or zero, and is zero in a pointer array or a batch of one.
    pub stride: isize,
    /// Whether the operand's buffer is an array of `count` device pointers, one to each entry.
    pub pointer_array: bool,
}

impl Batch {
    pub const ONE: Self = Self { count: 1, stride: 0, pointer_array: false };

    pub const fn strided(count: usize, stride: isize) -> Self {
        Self { count, stride: if count > 1 { stride } else { 0 }, pointer_array: false }
    }

    pub const fn pointer_array(count: usize) -> Self {
        Self { count, stride: 0, pointer_array: true }
    }

    /// The elements of a strided buffer that lie before the first entry.
    pub fn origin(&self) -> usize {
        if self.stride < 0 { (self.count - 1) * self.stride.unsigned_abs() } else { 0 }
    }
}

/// A batch of matrices as the arithmetic sees them, so after any `op()`. A vector is a matrix of one column.
///
/// Element `(i, j)` is stored if `i - j <= band[0]` and `j - i <= band[1]`, and then lies [`Self::offset`] elements
/// from the start of its batch entry. Of an output, only stored elements are written. A complex element is aligned only
/// as its parts are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Operand {
    pub data_type: DataType,
    /// Rows and columns.
    pub sizes: [usize; 2],
    /// The offset of element `(0, 0)`.
    pub origin: usize,
    /// From row 0 to row 1, and from column 0 to column 1. Only a vector's may be negative.
    pub strides: [isize; 2],
    /// The second difference of the offsets along each axis: 1 or -1 in packed storage, and otherwise 0.
    pub growth: [i8; 2],
    /// The stored diagonals below and above the main one.
    pub band: [usize; 2],
    pub structure: Structure,
    /// Whether the caller stored the transpose. The fields above already allow for it.
    pub transposed: bool,
    /// Whether each value is the conjugate of what is stored. Never set for an output or a real type.
    pub conjugated: bool,
    pub batch: Batch,
}

impl Operand {
    /// An operand that the problem does not use. Its buffer is `NONE`.
    pub const NONE: Self = Self::matrix(DataType::F32, [0, 0], 0);

    pub const fn matrix(data_type: DataType, sizes: [usize; 2], leading: usize) -> Self {
        Self {
            data_type,
            sizes,
            origin: 0,
            strides: [1, leading as isize],
            growth: [0; 2],
            band: [ALL; 2],
            structure: Structure::Zero,
            transposed: false,
            conjugated: false,
            batch: Batch::ONE,
        }
    }

    /// A negative increment starts at the far end.
    #[inline(always)]
    pub fn vector(data_type: DataType, len: usize, step: isize) -> Self {
        let origin = if step < 0 { len.saturating_sub(1).saturating_mul(step.unsigned_abs()) } else { 0 };
        Self { origin, strides: [step, 0], ..Self::matrix(data_type, [len, 1], 0) }
    }

    /// `leading` is more than the sum of `band`.
    pub fn banded(data_type: DataType, sizes: [usize; 2], band: [usize; 2], leading: usize) -> Self {
        Self {
            origin: band[1],
            band: band.map(|count| count.min(ALL - 1)),
            ..Self::matrix(data_type, sizes, leading - 1)
        }
    }

    /// A triangle whose columns follow each other without gaps.
    pub fn packed(data_type: DataType, n: usize, upper: bool) -> Self {
        let (stride, growth) = if upper { (1, 1) } else { (n.saturating_sub(1), -1) };
        Self { growth: [0, growth], ..Self::matrix(data_type, [n, n], stride) }.triangle(upper, Structure::Zero)
    }

    /// Batch entries of these sizes, one after another.
    pub fn dense(data_type: DataType, sizes: [usize; 2], count: usize) -> Self {
        let batch = Batch::strided(count, sizes[0].saturating_mul(sizes[1]).min(isize::MAX as usize) as isize);
        Self { batch, ..Self::matrix(data_type, sizes, sizes[0]) }
    }

    pub fn triangle(self, upper: bool, structure: Structure) -> Self {
        Self { band: if upper { [0, self.band[1]] } else { [self.band[0], 0] }, structure, ..self }
    }

    #[inline]
    pub fn transpose(self) -> Self {
        fn swap<T>([first, second]: [T; 2]) -> [T; 2] {
            [second, first]
        }
        let Self { sizes, strides, growth, band, transposed, .. } = self;
        let (sizes, strides, growth, band) = (swap(sizes), swap(strides), swap(growth), swap(band));
        Self { sizes, strides, growth, band, transposed: !transposed, ..self }
    }

    pub fn conjugate(self) -> Self {
        Self { conjugated: !self.conjugated && self.data_type.is_complex(), ..self }
    }

    pub fn is_empty(&self) -> bool {
        self.sizes[0] == 0 || self.sizes[1] == 0 || self.batch.count == 0
    }

    /// Whether every element is stored.
    pub fn is_general(&self) -> bool {
        self.band == [ALL; 2]
    }

    /// Whether it is a triangle that is neither banded nor packed.
    pub fn is_full_triangle(&self) -> bool {
        self.growth == [0; 2] && matches!(self.band, [0, ALL] | [ALL, 0])
    }

    pub fn is_mirrored(&self) -> bool {
        matches!(self.structure, Structure::Symmetric | Structure::Hermitian)
    }

    /// Whether a triangle is the upper one. A diagonal counts as upper.
    pub fn is_upper(&self) -> bool {
        self.band[0] == 0
    }

    /// `origin + i * strides[0] + growth[0] * i * (i - 1) / 2`, plus the same for `j`.
    #[inline(always)]
    pub fn offset(&self, [i, j]: [usize; 2]) -> usize {
        let along = |index: usize, axis: usize| {
            let index = index as isize;
            index * self.strides[axis] + isize::from(self.growth[axis]) * index * (index - 1) / 2
        };
        self.origin.wrapping_add_signed(along(i, 0) + along(j, 1))
    }

    /// The rows that a column stores, a unit diagonal included.
    #[inline(always)]
    pub fn stored_rows(&self, column: usize) -> Range<usize> {
        let end = self.sizes[0].min(column + self.band[0] + 1);
        column.saturating_sub(self.band[1]).min(end)..end
    }

    /// The part of `rows` that a column stores.
    #[inline(always)]
    pub fn stored_among(&self, rows: &Range<usize>, column: usize) -> Range<usize> {
        let stored = self.stored_rows(column);
        let end = stored.end.min(rows.end);
        stored.start.max(rows.start).min(end)..end
    }

    /// The `index`th of `parts` ranges of columns that store about as much each, and start at multiples of `unit`.
    pub fn share(&self, parts: usize, index: usize, unit: usize) -> Range<usize> {
        let (columns, is_wide) = (self.sizes[1], self.band[0] + self.band[1] + 1 >= self.sizes[0]);
        let cut = |part: usize| {
            let share = part as f64 / parts as f64;
            // The area of a triangle grows with the square of the columns from its tip.
            let share = match self.band {
                [0, _] if is_wide => share.sqrt(),
                [_, 0] if is_wide => 1.0 - (1.0 - share).sqrt(),
                _ => share,
            };
            if part == parts {
                columns
            } else {
                columns.min(((share * columns as f64) as usize).next_multiple_of(unit))
            }
        };
        cut(index)..cut(index + 1)
    }

    /// The rows that a column of a triangle stores, less the diagonal.
    #[inline(always)]
    pub fn rows_off_diagonal(&self, column: usize) -> Range<usize> {
        let stored = self.stored_rows(column);
        if self.is_upper() { stored.start..column } else { column + 1..stored.end }
    }

    /// A block and the offset at which its buffer starts. In a pointer array that is 0, and the origin moves instead.
    /// The block is wholly stored, or else square and on the diagonal. The strides must not grow.
    pub fn block(&self, rows: Range<usize>, columns: Range<usize>) -> (Self, usize) {
        let sizes = [rows.len(), columns.len()];
        let corner = self.offset([rows.start, columns.start]);
        let lead = (0..2).map(|axis| (sizes[axis] - 1) * self.strides[axis].min(0).unsigned_abs()).sum();
        let origin = if self.batch.pointer_array { corner } else { lead };
        let (band, structure) = if rows == columns { (self.band, self.structure) } else { ([ALL; 2], Structure::Zero) };
        (Self { sizes, origin, band, structure, ..*self }, corner - origin)
    }

    /// The same operand as a [`Gemm`](super::Gemm) takes it, if it is a general strided matrix.
    pub fn as_matrix(&self) -> Option<Matrix> {
        let ([rows, columns], Batch { count, stride, pointer_array }) = (self.sizes, self.batch);
        let leading = |inner: usize| {
            let (len, outer) = (self.sizes[inner], 1 - inner);
            let leading =
                if self.sizes[outer] <= 1 { self.strides[outer].max(len as isize) } else { self.strides[outer] };
            ((len <= 1 || self.strides[inner] == 1) && leading >= len as isize).then_some(leading as usize)
        };
        let first = usize::from(self.transposed);
        let (inner, leading) = [first, 1 - first].into_iter().find_map(|inner| Some((inner, leading(inner)?)))?;
        let matrix = Matrix { rows, columns, transposed: inner == 1, leading, batch: count, batch_stride: stride };
        (self.is_general() && self.origin == 0 && !self.conjugated && !pointer_array).then_some(matrix)
    }

    /// A one-word hash.
    #[inline(always)]
    pub(super) fn digest(&self) -> usize {
        let shape = self.sizes[0] ^ self.sizes[1] << 16 ^ self.batch.count << 32 ^ (self.data_type as usize) << 58;
        let strides = self.strides[0] ^ self.strides[1] << 16 ^ self.batch.stride << 28;
        shape ^ (strides as usize ^ self.band[0] << 8).rotate_left(23)
    }

    /// Refuses an operand whose offsets would overflow. All the methods that give offsets rely on it.
    #[inline(always)]
    pub fn check_span(&self, name: &str) -> Result<()> {
        let Self { sizes: [rows, columns], strides: [row_stride, column_stride], origin, batch, .. } = *self;
        let strides = row_stride.unsigned_abs() | column_stride.unsigned_abs() | batch.stride.unsigned_abs();
        if (rows | columns | batch.count | origin | strides) < 1 << 26 { Ok(()) } else { self.check_large_span(name) }
    }

    #[cold]
    fn check_large_span(self, name: &str) -> Result<()> {
        let Self { sizes: [rows, columns], strides, batch, .. } = self;
        let reach = |len: usize, stride: isize, growth: i8| {
            len.saturating_sub(1) as u128 * if growth == 0 { stride.unsigned_abs().max(1) } else { len } as u128
        };
        let within = reach(rows, strides[0], self.growth[0]) + reach(columns, strides[1], self.growth[1]);
        ensure!(
            within + reach(batch.count, batch.stride, 0) + (self.origin as u128) < MAX_SPAN,
            InvalidSize,
            "{name} reaches beyond any address: {} of {rows} × {columns} elements, with strides {strides:?} and {}",
            batch.count,
            batch.stride
        );
        Ok(())
    }

    /// The distance in elements, gaps included, from the first element of one batch entry to its last.
    #[inline(always)]
    pub fn entry_span(&self) -> usize {
        if self.is_empty() {
            return 0;
        }
        let last = |axis: usize| match self.strides[axis] < 0 {
            true => 0,
            false => self.sizes[axis].min(self.sizes[1 - axis] + self.band[axis]) - 1,
        };
        self.offset([last(0), last(1)]) + 1
    }

    /// The size of the buffer: the array of pointers, or all the entries from the lowest address on.
    #[inline(always)]
    pub fn bytes(&self) -> usize {
        match self.is_empty() {
            true => 0,
            false if self.batch.pointer_array => self.batch.count * size_of::<usize>(),
            false => self.span() * self.data_type.size(),
        }
    }

    /// The elements of a strided batch that is not empty.
    #[inline(always)]
    pub fn span(&self) -> usize {
        self.entry_span() + (self.batch.count - 1) * self.batch.stride.unsigned_abs()
    }
}
