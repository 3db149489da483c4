//! Lengths and strides whose extent is known to fit in memory.

use super::{DataType, Footprint, Input};
use crate::ensure;
use crate::error::Result;

pub const MAX_RANK: usize = 8;

/// Leaves room to multiply any extent by an element size and to add a few of them without overflow.
const MAX_EXTENT: usize = 1 << 56;

/// Above this span, strides that do not nest are taken to overlap rather than tested element by element.
const MAX_SPAN_FOR_EXACT_OVERLAP: usize = 1 << 24;

pub type Dims = tinyvec::ArrayVec<[usize; MAX_RANK]>;

/// One to eight dimensions, outermost first. Lengths are positive; strides count elements and may be zero.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Layout {
    lens: Dims,
    strides: Dims,
}

impl Layout {
    pub fn new(lens: &[usize], strides: &[usize]) -> Result<Self> {
        check_lens(lens)?;
        ensure!(strides.len() == lens.len(), InvalidSize, "{} strides for {} lengths", strides.len(), lens.len());
        let last =
            lens.iter().zip(strides).try_fold(0usize, |sum, (len, s)| sum.checked_add((len - 1).checked_mul(*s)?));
        ensure!(
            last.is_some_and(|last| last < MAX_EXTENT) && strides.iter().all(|&stride| stride <= MAX_EXTENT),
            InvalidSize,
            "lengths {lens:?} with strides {strides:?} reach beyond any address"
        );
        Ok(Self { lens: lens.iter().copied().collect(), strides: strides.iter().copied().collect() })
    }

    /// Row-major with no gaps.
    pub fn packed(lens: &[usize]) -> Result<Self> {
        Self::packed_in_order(lens, 0..lens.len())
    }

    /// No gaps, with dimension 1 innermost.
    pub fn channels_last(lens: &[usize]) -> Result<Self> {
        Self::packed_in_order(lens, channels_last_order(lens.len()))
    }

    /// No gaps, with the dimensions nested in `order`, outermost first.
    pub fn packed_in_order(lens: &[usize], order: impl DoubleEndedIterator<Item = usize>) -> Result<Self> {
        check_lens(lens)?;
        let mut strides = [0; MAX_RANK];
        let mut stride = 1;
        for dim in order.rev() {
            strides[dim] = stride;
            stride *= lens[dim];
        }
        Self::new(lens, &strides[..lens.len()])
    }

    /// The dimensions, innermost first. Those with stride 0 come last.
    pub fn memory_order(&self) -> Dims {
        let mut order: Dims = (0..self.rank()).rev().collect();
        order.sort_by_key(|&dim| (self.strides[dim].wrapping_sub(1), self.lens[dim] > 1));
        order
    }

    /// No gaps, with the dimensions nested as here. No length may be greater than it is here.
    pub fn packed_alike(&self, lens: &[usize]) -> Self {
        let packed = Self::packed_in_order(lens, self.memory_order().iter().rev().copied());
        packed.expect("a part of a valid layout is valid")
    }

    pub fn rank(&self) -> usize {
        self.lens.len()
    }

    pub fn lens(&self) -> &[usize] {
        &self.lens
    }

    pub fn strides(&self) -> &[usize] {
        &self.strides
    }

    pub fn elements(&self) -> usize {
        self.lens.iter().product()
    }

    /// The elements from the first to the last, gaps included.
    pub fn span(&self) -> usize {
        1 + self.dims().map(|(len, stride)| (len - 1) * stride).sum::<usize>()
    }

    /// Row-major with no gaps. Like every test here, it ignores the stride of a dimension of length 1.
    pub fn is_packed(&self) -> bool {
        self.is_packed_in_order(0..self.rank())
    }

    pub fn is_channels_last(&self) -> bool {
        self.is_packed_in_order(channels_last_order(self.rank()))
    }

    fn is_packed_in_order(&self, order: impl DoubleEndedIterator<Item = usize>) -> bool {
        let mut expected = 1;
        order.rev().all(|dim| {
            let fits = self.lens[dim] == 1 || self.strides[dim] == expected;
            expected *= self.lens[dim];
            fits
        })
    }

    /// Whether two indices name one element, which an output must not do.
    pub fn overlaps_itself(&self) -> bool {
        !self.is_packed() && !self.strides_nest() && self.has_repeated_offset()
    }

    fn strides_nest(&self) -> bool {
        let mut dims: tinyvec::ArrayVec<[(usize, usize); MAX_RANK]> = self.dims().filter(|&(len, _)| len > 1).collect();
        dims.sort_unstable_by_key(|&(_, stride)| stride);
        let mut reach = 0;
        dims.iter().all(|&(len, stride)| {
            let clears = stride > reach;
            reach += (len - 1) * stride;
            clears
        })
    }

    #[cold]
    fn has_repeated_offset(&self) -> bool {
        if self.elements() > self.span() || self.span() > MAX_SPAN_FOR_EXACT_OVERLAP {
            return true;
        }
        let mut seen = vec![0u8; self.span().div_ceil(8)];
        self.offsets().any(|offset| {
            let (byte, bit) = (&mut seen[offset / 8], 1 << (offset % 8));
            std::mem::replace(byte, *byte | bit) & bit != 0
        })
    }

    /// The offset of each element, in row-major order of the indices.
    pub fn offsets(&self) -> impl Iterator<Item = usize> + '_ {
        (0..self.elements()).map(|index| {
            self.dims().rev().fold((index, 0), |(rest, offset), (len, s)| (rest / len, offset + rest % len * s)).1
        })
    }

    /// The same elements in the same row-major order under other lengths, if strides can express that.
    pub fn reshaped(&self, lens: &[usize]) -> Option<Self> {
        if lens == self.lens() {
            return Some(*self);
        }
        let mut old = self.dims().rev().filter(|&(len, _)| len > 1);
        let mut strides = [0; MAX_RANK];
        // The evenly strided part of the old dimensions that no new dimension has taken yet.
        let (mut run, mut step) = (1, 0);
        for (&len, stride) in lens.iter().zip(&mut strides).rev() {
            while run % len != 0 {
                let (old_len, old_stride) = old.next()?;
                if run == 1 {
                    step = old_stride;
                } else if old_stride != run * step {
                    return None;
                }
                run *= old_len;
            }
            *stride = step;
            (run, step) = (run / len, step * len);
        }
        (run == 1 && old.next().is_none()).then(|| Self::new(lens, &strides[..lens.len()]).ok())?
    }

    /// Broadcasts the dimensions of length 1 to `lens`, if all the others match.
    pub fn broadcast_to(&self, lens: &[usize]) -> Option<Self> {
        let fits = lens.len() == self.rank() && self.lens.iter().zip(lens).all(|(&own, &len)| own == len || own == 1);
        let strides: Dims = self.dims().map(|(len, stride)| if len == 1 { 0 } else { stride }).collect();
        fits.then(|| Self::new(lens, &strides).ok())?
    }

    /// Each dimension's length and stride.
    pub fn dims(&self) -> impl DoubleEndedIterator<Item = (usize, usize)> + '_ {
        self.lens.iter().copied().zip(self.strides.iter().copied())
    }
}

fn channels_last_order(rank: usize) -> impl DoubleEndedIterator<Item = usize> {
    (0..rank).filter(|&dim| dim != 1).chain((rank > 1).then_some(1))
}

fn check_lens(lens: &[usize]) -> Result<()> {
    ensure!(!lens.is_empty(), InvalidRank, "a tensor needs at least one dimension");
    ensure!(lens.len() <= MAX_RANK, InvalidSize, "{} dimensions, but at most {MAX_RANK} are supported", lens.len());
    ensure!(!lens.contains(&0), InvalidSize, "lengths {lens:?} must all be positive");
    let elements = lens.iter().try_fold(1usize, |product, &len| product.checked_mul(len));
    ensure!(elements.is_some_and(|count| count <= MAX_EXTENT), InvalidSize, "lengths {lens:?} hold too many elements");
    Ok(())
}

/// What a tensor descriptor says. It dereferences to its layout.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Tensor {
    pub data_type: DataType,
    pub layout: Layout,
}

impl Tensor {
    pub fn new(data_type: DataType, layout: Layout) -> Self {
        Self { data_type, layout }
    }

    /// The bytes from the first element to the end of the last.
    pub fn bytes(&self) -> usize {
        self.span() * self.data_type.size()
    }

    /// Whether two tensors in these buffers share a byte.
    #[inline]
    pub fn overlaps(&self, buffer: Input, other: &Self, other_buffer: Input) -> bool {
        let footprint = |of: &Self, at: Input| Footprint::new(at.address(), of.data_type.size(), of.dims());
        buffer.intersects(other_buffer) && footprint(self, buffer).overlaps(&footprint(other, other_buffer))
    }

    /// Refuses a layout that cannot be written. `name` is the argument's, for the message.
    pub fn check_writable(&self, name: &str) -> Result<()> {
        ensure!(
            !self.overlaps_itself(),
            InvalidValue,
            "{name} is an output, but lengths {:?} with strides {:?} overlap",
            self.lens(),
            self.strides()
        );
        Ok(())
    }
}

impl std::ops::Deref for Tensor {
    type Target = Layout;

    fn deref(&self) -> &Layout {
        &self.layout
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn layout(lens: &[usize], strides: &[usize]) -> Layout {
        Layout::new(lens, strides).unwrap()
    }

    #[test]
    fn extents_that_overflow_are_refused() {
        assert!(Layout::packed(&[1 << 31, 1 << 31, 1 << 31]).is_err());
        assert!(Layout::new(&[3, 3], &[usize::MAX / 2, 1]).is_err());
        assert!(Layout::new(&[1 << 40, 1 << 40], &[0, 0]).is_err());
    }

    #[test]
    fn strides_of_unit_dimensions_do_not_matter() {
        assert!(layout(&[2, 3, 1, 1], &[3, 1, 1, 1]).is_packed());
        assert!(layout(&[2, 3, 1, 1], &[3, 1, 1, 1]).is_channels_last());
        assert!(!layout(&[1, 4], &[0, 1]).overlaps_itself());
    }

    #[test]
    fn interleaved_strides_overlap_only_when_offsets_repeat() {
        assert!(!layout(&[3, 2], &[2, 3]).overlaps_itself());
        assert!(layout(&[4, 3], &[2, 3]).overlaps_itself());
        assert!(layout(&[2, 2], &[0, 1]).overlaps_itself());
    }

    #[test]
    fn reshaping_keeps_every_offset() {
        let sliced = layout(&[2, 3, 4], &[40, 4, 1]);
        for lens in [&[2, 12][..], &[2, 2, 6], &[1, 2, 1, 6, 2]] {
            assert!(sliced.reshaped(lens).unwrap().offsets().eq(sliced.offsets()), "{lens:?}");
        }
        assert_eq!(sliced.reshaped(&[24]), None);
        assert_eq!(sliced.reshaped(&[2, 6]), None);
    }
}
