//! A tensor's elements in groups: those that share batch norm's statistics, a bias, or a reduction's result.

use super::{Axis, Dims, Layout, Walk};

/// The loops over three equally shaped layouts, in two nests.
pub struct Groups {
    /// Its steps are the groups, in the order of their numbers.
    pub firsts: Walk<3>,
    /// From a group's first member to each, in the memory order of layout 0.
    pub members: Walk<3>,
    /// Whether neighbours in layout 0 belong to different groups, as in channels-last batch norm.
    pub across: bool,
}

impl Groups {
    /// `numbers` has no gaps, and length 1 in the dimensions that a group runs along.
    pub fn new(numbers: &Layout, layouts: [&Layout; 3]) -> Self {
        let firsts = by_number(numbers, layouts);
        let dims = layouts[0].memory_order().into_iter().filter(|&dim| numbers.lens()[dim] == 1);
        let members = walk_dims(dims.collect(), layouts[0], layouts);
        // Less 1, so that a stride of 0 counts as the longest.
        let distance = |walk: &Walk<3>| (walk.elements() == 1, walk.axes()[0].strides[0].wrapping_sub(1));
        Self { firsts, members, across: distance(&firsts) < distance(&members) }
    }
}

/// The nest whose steps are the groups, over layouts that repeat along their dimensions of length 1.
pub fn by_number<const N: usize>(numbers: &Layout, layouts: [&Layout; N]) -> Walk<N> {
    walk_dims(numbers.memory_order(), numbers, layouts)
}

fn walk_dims<const N: usize>(dims: Dims, shape: &Layout, layouts: [&Layout; N]) -> Walk<N> {
    Walk::in_order(dims.into_iter().map(|dim| Axis {
        len: shape.lens()[dim],
        strides: layouts.map(|layout| if layout.lens()[dim] == 1 { 0 } else { layout.strides()[dim] }),
    }))
}
