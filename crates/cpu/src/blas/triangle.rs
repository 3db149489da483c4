//! Which terms of a product a triangular operand leaves.

use std::ops::Range;

use anyroc_core::ops::blas::Product;

pub const ROWS: usize = 0;
pub const COLUMNS: usize = 1;
pub const STEPS: usize = 2;

/// Some rows and columns of the output, and some steps along `k`.
pub type Zone = [Range<usize>; 3];

/// A term counts only if its index along one axis is at most that along another.
#[derive(Clone, Copy)]
pub struct Wedge {
    lesser: usize,
    pub greater: usize,
    pub is_upper: bool,
}

impl Wedge {
    /// A symmetric input has none, since all its terms count.
    pub fn of(product: &Product) -> Option<Self> {
        let ([a, b], [c]) = (&product.inputs, &product.outputs);
        let inputs = [(a, [ROWS, STEPS]), (b, [STEPS, COLUMNS])].into_iter().filter(|own| !own.0.is_mirrored());
        let (triangle, [down, across]) = inputs.chain([(c, [ROWS, COLUMNS])]).find(|own| !own.0.is_general())?;
        let is_upper = triangle.is_upper();
        let [lesser, greater] = if is_upper { [down, across] } else { [across, down] };
        Some(Self { lesser, greater, is_upper })
    }

    pub fn involves(self, axis: usize) -> bool {
        axis == self.lesser || axis == self.greater
    }

    /// Whether the zone holds part of the diagonal or reaches beyond it.
    pub fn cuts(self, zone: &Zone) -> bool {
        zone[self.lesser].end > zone[self.greater].start
    }

    /// The least zone with the same terms whose rows start at a multiple of `unit`, as those of `zone` must.
    pub fn trim(self, mut zone: Zone, unit: usize) -> Option<Zone> {
        let Self { lesser, greater, .. } = self;
        zone[lesser].end = zone[lesser].end.min(zone[greater].end);
        zone[greater].start = zone[greater].start.max(zone[lesser].start);
        let has_terms = zone.iter().all(|range| !range.is_empty());
        zone[ROWS].start -= zone[ROWS].start % unit;
        has_terms.then_some(zone)
    }
}

/// The zone with another range along one axis.
pub fn with(zone: &Zone, axis: usize, range: Range<usize>) -> Zone {
    let mut zone = zone.clone();
    zone[axis] = range;
    zone
}
