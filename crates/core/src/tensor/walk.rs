//! The coalesced loop nest that visits several equally shaped layouts together, like PyTorch's TensorIterator.

use super::{Footprint, Input, Layout, MAX_RANK};

/// One loop: its length and each layout's stride in it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Axis<const N: usize> {
    pub len: usize,
    pub strides: [usize; N],
}

impl<const N: usize> Default for Axis<N> {
    fn default() -> Self {
        Self { len: 1, strides: [0; N] }
    }
}

/// As few loops as possible, at least one, innermost first in the memory order of layout 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Walk<const N: usize>(tinyvec::ArrayVec<[Axis<N>; MAX_RANK]>);

impl<const N: usize> Walk<N> {
    /// The layouts must have equal lengths.
    #[inline]
    pub fn new(layouts: [&Layout; N]) -> Self {
        let (lens, strides) = (layouts[0].lens(), layouts.map(Layout::strides));
        Self::from_axes((0..lens.len()).rev().map(|dim| Axis { len: lens[dim], strides: strides.map(|all| all[dim]) }))
    }

    /// The loop nest of layouts that all hold `len` elements in the same order with no gaps.
    #[inline]
    pub fn dense(len: usize) -> Self {
        Self::in_order([Axis { len, strides: [1; N] }])
    }

    #[inline]
    pub fn from_axes(axes: impl IntoIterator<Item = Axis<N>>) -> Self {
        let mut walk = Self::empty();
        walk.0.extend(axes.into_iter().filter(|axis| axis.len > 1));
        walk.0.sort_unstable_by_key(|axis| axis.strides[0]);
        Self::in_order(walk.0.iter().copied())
    }

    /// Keeps the loops in the order given, innermost first.
    #[inline]
    pub fn in_order(axes: impl IntoIterator<Item = Axis<N>>) -> Self {
        let mut walk = Self::empty();
        for outer in axes.into_iter().filter(|axis| axis.len > 1) {
            match walk.0.last_mut() {
                Some(inner) if (0..N).all(|at| inner.strides[at] * inner.len == outer.strides[at]) => {
                    inner.len *= outer.len
                }
                _ => walk.0.push(outer),
            }
        }
        if walk.0.is_empty() {
            walk.0.push(Axis { len: 1, strides: [1; N] });
        }
        walk
    }

    #[inline]
    fn empty() -> Self {
        Self(tinyvec::ArrayVec::from_array_empty([Axis { len: 0, strides: [0; N] }; MAX_RANK]))
    }

    pub fn axes(&self) -> &[Axis<N>] {
        &self.0
    }

    pub fn elements(&self) -> usize {
        self.0.iter().map(|axis| axis.len).product()
    }

    /// The elements that layout `which` spans.
    pub fn span(&self, which: usize) -> usize {
        1 + self.0.iter().map(|axis| (axis.len - 1) * axis.strides[which]).sum::<usize>()
    }

    /// Whether two of the layouts put every element at the same offset, as an in-place call needs.
    pub fn coincide(&self, first: usize, second: usize) -> bool {
        self.0.iter().all(|axis| axis.strides[first] == axis.strides[second])
    }

    /// Whether two of the layouts share a byte. Each comes with its element size and its buffer.
    #[inline]
    pub fn overlap(&self, first: (usize, usize, Input), second: (usize, usize, Input)) -> bool {
        let footprint = |(which, size, buffer): (usize, usize, Input)| {
            Footprint::new(buffer.address(), size, self.0.iter().map(|axis| (axis.len, axis.strides[which])))
        };
        first.2.intersects(second.2) && footprint(first).overlaps(&footprint(second))
    }

    /// Each layout's offset at the `index`th step of the nest.
    pub fn offsets(&self, mut index: usize) -> [usize; N] {
        let mut offsets = [0; N];
        for axis in &self.0 {
            for (offset, stride) in offsets.iter_mut().zip(axis.strides) {
                *offset += index % axis.len * stride;
            }
            index /= axis.len;
        }
        offsets
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dimensions_merge_where_every_layout_allows() {
        let lens = [2, 3, 4, 5];
        let (nchw, nhwc) = (Layout::packed(&lens).unwrap(), Layout::channels_last(&lens).unwrap());
        assert_eq!(Walk::new([&nhwc, &nhwc]).axes(), [Axis { len: 120, strides: [1, 1] }]);
        let axes = [(3, [1, 20]), (20, [3, 1]), (2, [60, 60])].map(|(len, strides)| Axis { len, strides });
        assert_eq!(Walk::new([&nhwc, &nchw]).axes(), axes);
    }
}
