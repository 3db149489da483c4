//! A loop nest split into kept and reduced dimensions. Batch norm, bias and reductions all have this shape.

use super::{Axis, Dims, Layout, Walk};

/// The loops over three equally shaped layouts, in two nests.
pub struct ReduceLoops {
    /// Over the kept dimensions, such as the channels of batch norm: one step for each result.
    pub kept: Walk<3>,
    /// Over the elements that are reduced into one result, in the memory order of layout 0.
    pub reduced: Walk<3>,
    /// Whether the innermost dimension of layout 0 is a kept one, as in channels-last batch norm.
    pub is_kept_innermost: bool,
}

impl ReduceLoops {
    /// `results` is packed, with length 1 in the reduced dimensions.
    pub fn new(results: &Layout, layouts: [&Layout; 3]) -> Self {
        let kept = kept_loops(results, layouts);
        let dims = layouts[0].memory_order().into_iter().filter(|&dim| results.lens()[dim] == 1);
        let reduced = walk_dims(dims.collect(), layouts[0], layouts);
        // Less 1, so that a stride of 0 counts as the longest.
        let distance = |walk: &Walk<3>| (walk.elements() == 1, walk.axes()[0].strides[0].wrapping_sub(1));
        Self { kept, reduced, is_kept_innermost: distance(&kept) < distance(&reduced) }
    }
}

/// The loops over the kept dimensions, in the memory order of `results`. Dimensions of length 1 are broadcast.
pub fn kept_loops<const N: usize>(results: &Layout, layouts: [&Layout; N]) -> Walk<N> {
    walk_dims(results.memory_order(), results, layouts)
}

fn walk_dims<const N: usize>(dims: Dims, shape: &Layout, layouts: [&Layout; N]) -> Walk<N> {
    Walk::in_order(dims.into_iter().map(|dim| Axis {
        len: shape.lens()[dim],
        strides: layouts.map(|layout| if layout.lens()[dim] == 1 { 0 } else { layout.strides()[dim] }),
    }))
}
