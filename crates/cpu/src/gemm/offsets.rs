//! Offsets that stand in for strides, so that one microkernel reads matrices, images and filters alike.

use anyroc_core::error::Result;

use crate::memory::collect;

/// For each value of M or of K, its offsets in the two operands that have that dimension.
pub struct OffsetTable {
    offsets: Vec<[usize; 2]>,
    /// The largest offsets up to each entry, which make a bounds check of any prefix one comparison.
    largest: Vec<[usize; 2]>,
    strides: [Option<usize>; 2],
}

/// Some entries of an [`OffsetTable`].
#[derive(Clone, Copy)]
pub struct Offsets<'a> {
    offsets: &'a [[usize; 2]],
    largest: [usize; 2],
    strides: [Option<usize>; 2],
}

impl OffsetTable {
    pub fn new(len: usize, entry: impl FnMut(usize) -> [usize; 2]) -> Result<Self> {
        let offsets = collect(len, entry)?;
        let mut so_far = [0; 2];
        let largest = collect(len, |index| {
            so_far = [0, 1].map(|side| so_far[side].max(offsets[index][side]));
            so_far
        })?;
        let strides = [0, 1].map(|side| {
            let stride = offsets.get(1)?[side];
            offsets.iter().enumerate().all(|(index, at)| index.checked_mul(stride) == Some(at[side])).then_some(stride)
        });
        Ok(Self { offsets, largest, strides })
    }

    pub fn strided(len: usize, strides: [usize; 2]) -> Result<Self> {
        Self::new(len, |index| strides.map(|stride| index * stride))
    }

    pub fn all(&self) -> Offsets<'_> {
        self.first(self.offsets.len())
    }

    #[inline(always)]
    pub fn first(&self, len: usize) -> Offsets<'_> {
        let largest = len.checked_sub(1).map_or([0; 2], |last| self.largest[last]);
        Offsets { offsets: &self.offsets[..len], largest, strides: self.strides }
    }
}

impl<'a> Offsets<'a> {
    /// Entries that are in no table, copied to `buffer`.
    pub fn of(entries: impl Iterator<Item = [usize; 2]>, buffer: &'a mut Vec<[usize; 2]>) -> Self {
        buffer.clear();
        buffer.extend(entries);
        let largest = [0, 1].map(|side| buffer.iter().map(|entry| entry[side]).max().unwrap_or(0));
        Self { offsets: buffer, largest, strides: [None; 2] }
    }

    #[inline(always)]
    pub fn offsets(self) -> &'a [[usize; 2]] {
        self.offsets
    }

    /// An upper bound on the offsets.
    #[inline(always)]
    pub fn largest(self) -> [usize; 2] {
        self.largest
    }

    #[inline(always)]
    pub fn skip(self, entries: usize) -> Self {
        Self { offsets: &self.offsets[entries..], strides: [None; 2], ..self }
    }

    /// The entries at some indices, copied to `buffer`.
    pub fn select<'b>(self, indices: impl Iterator<Item = usize>, buffer: &'b mut Vec<[usize; 2]>) -> Offsets<'b> {
        Offsets::of(indices.map(|index| self.offsets[index]), buffer)
    }

    /// Consecutive pieces of at most `len` entries. There is one even if it is empty.
    #[inline(always)]
    pub fn chunks(self, len: usize) -> impl Iterator<Item = Self> {
        let mut rest = Some(self);
        std::iter::from_fn(move || {
            let all = rest?;
            let (offsets, after) = all.offsets.split_at(len.min(all.offsets.len()));
            rest = (!after.is_empty()).then_some(Self { offsets: after, strides: [None; 2], ..all });
            Some(Self { offsets, ..all })
        })
    }

    /// Each operand's stride, if its offsets are the multiples of one.
    #[inline(always)]
    pub fn strides(self) -> [Option<usize>; 2] {
        self.strides
    }
}
