//! A batch of matrices with its element type, and whether two share memory.

use crate::ensure;
use crate::error::Result;
use crate::ops::blas::Matrix;
use crate::tensor::{DataType, Footprint, Input, Layout};

/// It dereferences to its matrix.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct TypedMatrix {
    pub matrix: Matrix,
    pub data_type: DataType,
}

impl std::ops::Deref for TypedMatrix {
    type Target = Matrix;

    fn deref(&self) -> &Matrix {
        &self.matrix
    }
}

impl TypedMatrix {
    pub fn bytes(&self) -> usize {
        self.matrix.bytes(self.data_type)
    }

    /// The same memory as the transposed matrices.
    pub fn transposed(self) -> Self {
        let Matrix { rows, columns, transposed, .. } = self.matrix;
        Self { matrix: Matrix { rows: columns, columns: rows, transposed: !transposed, ..self.matrix }, ..self }
    }

    /// Matrices of the same sizes and order for scratch memory, whose stored columns start at multiples of `step`.
    pub fn packed_as(self, data_type: DataType, step: usize) -> Result<Self> {
        let (rows, columns) = self.stored_sizes();
        let leading = rows.next_multiple_of(step);
        let stride = leading.saturating_mul(columns).min(i64::MAX as usize) as i64;
        let matrix = Matrix { leading, ..self.matrix }.batched(self.batch as i64, stride);
        Ok(Self { matrix: matrix.check_span("a copy's leading dimension")?, data_type })
    }

    /// The matrices of an output may take turns, as attention heads do, but not share elements.
    pub fn check_writable(&self, name: &str) -> Result<()> {
        let ((rows, columns), stride) = (self.stored_sizes(), self.batch_stride.unsigned_abs());
        if self.batch > 1 && !self.is_empty() && stride < self.leading * columns {
            let overlaps = Layout::new(&[self.batch, columns, rows], &[stride, self.leading, 1])?.overlaps_itself();
            ensure!(!overlaps, InvalidSize, "{name} is an output, but its matrices {stride} apart overlap");
        }
        Ok(())
    }
}

/// An operand's name, its buffer and, unless it fills that, its matrix.
pub(super) type Named<'a> = (&'a str, Input, Option<&'a TypedMatrix>);

/// Refuses an operand that overlaps an output, unless it is the very same elements and `may_coincide`.
#[inline(always)]
pub(super) fn check_apart(output: Named, other: Named, may_coincide: bool) -> Result<()> {
    if output.1.intersects(other.1) { check_overlap(output, other, may_coincide) } else { Ok(()) }
}

fn check_overlap(output: Named, other: Named, may_coincide: bool) -> Result<()> {
    let place = |(_, buffer, matrix): Named| (buffer.address(), matrix.map(|own| (own.matrix, own.data_type.size())));
    let footprint = |(_, buffer, matrix): Named| match matrix {
        Some(matrix) => matrix.footprint(matrix.data_type, buffer),
        None => Footprint::new(buffer.address(), buffer.bytes(), []),
    };
    let is_safe = (may_coincide && place(output) == place(other))
        || other.2.is_some_and(|matrix| matrix.is_empty())
        || !footprint(output).overlaps(&footprint(other));
    ensure!(is_safe, InvalidValue, "{} is an output, but overlaps {}", output.0, other.0);
    Ok(())
}
