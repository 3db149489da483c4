//! Whether a routine's output shares elements with another of its operands.

use super::{Kind, Matrix, Operand, Structure};
use crate::ensure;
use crate::error::Result;
use crate::tensor::{DataType, Footprint, Input};

/// An operand, with its name and its buffer.
pub type Argument<'a> = (&'a str, &'a Operand, Input);

/// Refuses an operand that overlaps an output, unless it is exactly the same elements and `kind` can work in place.
///
/// Pointer arrays are in device memory, so their entries are known to overlap only if the same array is passed twice.
#[inline(always)]
pub fn check_disjoint(kind: impl Kind, other: Argument, output: Argument) -> Result<()> {
    if !other.2.intersects(output.2) {
        return Ok(());
    }
    let is_in_place =
        other.2.address() == output.2.address() && kind.works_in_place() && other.1.has_same_offsets(output.1);
    if is_in_place { Ok(()) } else { check_overlap(other, output) }
}

#[cold]
fn check_overlap((name, other, at): Argument, (output_name, output, output_at): Argument) -> Result<()> {
    let is_unknown = (other.batch.pointer_array || output.batch.pointer_array) && at.address() != output_at.address();
    let overlaps = !is_unknown && !other.is_empty() && overlap([(other, at), (output, output_at)]);
    ensure!(!overlaps, InvalidValue, "{output_name} is an output, but overlaps {name}");
    Ok(())
}

fn overlap(mut pair: [(&Operand, Input); 2]) -> bool {
    // At most one is triangular, banded or packed, and it goes first.
    pair.sort_by_key(|(operand, _)| operand.is_general());
    let [(first, first_at), (second, second_at)] = pair;
    let bounding_box = second.bounding_box(second_at);
    if !first.bounding_box(first_at).overlaps(&bounding_box) {
        return false;
    }
    let stored = if first.transposed { first.transpose() } else { *first };
    let (size, batch) = (stored.data_type.size(), (stored.batch.count, stored.batch.stride.unsigned_abs()));
    let column_overlaps = |column: usize| {
        let rows = if stored.structure == Structure::Unit {
            stored.rows_off_diagonal(column)
        } else {
            stored.stored_rows(column)
        };
        let dims = [(rows.len(), stored.strides[0].unsigned_abs()), batch];
        let start = || first_at.address() + stored.offset([rows.start, column]) * size;
        !rows.is_empty() && Footprint::new(start(), size, dims).overlaps(&bounding_box)
    };
    stored.is_general() || (0..stored.sizes[1].min(stored.sizes[0] + stored.band[1])).any(column_overlaps)
}

impl Operand {
    /// Whether each element lies where the other operand's does.
    #[inline]
    fn has_same_offsets(&self, other: &Self) -> bool {
        let key = |own: &Self| {
            let strides = [0, 1].map(|axis| if own.sizes[axis] > 1 { own.strides[axis] } else { 0 });
            (own.data_type.size(), own.sizes, own.origin, strides, own.growth, own.batch)
        };
        key(self) == key(other) && (self.is_general() || !other.is_general())
    }

    /// A general matrix that holds the stored elements.
    fn bounding_box(&self, buffer: Input) -> Footprint {
        let (size, batch) = (self.data_type.size(), (self.batch.count, self.batch.stride.unsigned_abs()));
        if self.growth != [0; 2] {
            return Footprint::new(buffer.address(), size, [(self.entry_span(), 1), batch]);
        }
        let [rows, columns] = [0, 1].map(|axis| (self.sizes[axis], self.strides[axis].unsigned_abs()));
        let lowest = self.offset([0, 1].map(|axis| if self.strides[axis] < 0 { self.sizes[axis] - 1 } else { 0 }));
        Footprint::new(buffer.address() + lowest * size, size, [rows, columns, batch])
    }
}

impl Matrix {
    pub(crate) fn footprint(&self, data_type: DataType, buffer: Input) -> Footprint {
        let dims = [(self.rows, self.row_stride()), (self.columns, self.column_stride())];
        let batch = (self.batch, self.batch_stride.unsigned_abs());
        Footprint::new(buffer.address(), data_type.size(), dims.into_iter().chain([batch]))
    }
}
