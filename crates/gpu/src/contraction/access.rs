//! What a contraction's strides allow: which accesses can be vectors, which need bounds checks, and 32-bit indices.

use std::ops::RangeInclusive;

use anyroc_core::ensure;
use anyroc_core::error::Result;

use super::{A, B, C, Contraction, D, Loop, Space};
use crate::jit::source::twin;
use crate::tile::vector_width;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Dim {
    M,
    N,
    K,
}

twin! {
    /// See `contraction.h`.
    pub struct BoundsCheck {
        start: u32,
        limits: u32,
        guards: u32,
        unused: u32,
    }
}

impl Space {
    /// The loops of more than one iteration, innermost first, each with the image dimension that it moves in.
    fn loops(&self) -> impl Iterator<Item = (Loop, Option<usize>)> + use<> {
        let spatial = self.spatial.into_iter().zip((0..3).map(Some));
        let channel = |here: bool| here.then_some((self.channel, None));
        let all = channel(self.channel_innermost).into_iter().chain(spatial).chain(channel(!self.channel_innermost));
        all.filter(|(each, _)| each.len > 1)
    }

    /// Whether the first two indices are adjacent in the operand's memory.
    fn is_contiguous(&self, operand: usize) -> bool {
        self.loops().next().is_some_and(|(each, _)| each.strides[operand].unsigned_abs() == 1)
    }

    /// The same indices as one loop, if each loop continues where the one inside it ends.
    fn coalesced(&self) -> Option<Self> {
        let mut loops = self.loops().map(|(each, _)| each);
        let first = loops.next().unwrap_or(Loop::new(self.size(), [0; 4]));
        loops.try_fold(Self::linear(Loop::new(first.len, first.strides)), |Self { channel: inner, .. }, outer| {
            let continues = outer.strides == inner.strides.map(|stride| stride.wrapping_mul(inner.len as isize));
            continues.then_some(Self::linear(Loop::new(inner.len * outer.len, inner.strides)))
        })
    }

    /// How far the operand's offset can get from its first value.
    fn span(&self, operand: usize) -> usize {
        let spans = self.loops().map(|(each, _)| (each.len - 1).saturating_mul(each.strides[operand].unsigned_abs()));
        spans.fold(0, usize::saturating_add)
    }
}

impl Contraction {
    /// The coordinates that M and K reach in one dimension, if some are in the padding.
    fn padded_range(&self, dim: usize) -> Option<RangeInclusive<i128>> {
        let image = self.image?;
        let [m, k] =
            [self.m, self.k].map(|space| (space.spatial[dim].len as i128 - 1).max(0) * space.spatial[dim].step as i128);
        let [first, last] = [i128::min, i128::max].map(|pick| image.start[dim] as i128 + pick(m, 0) + pick(k, 0));
        (first < 0 || last >= image.lens[dim] as i128).then_some(first..=last)
    }

    pub fn is_padded(&self) -> bool {
        (0..3).any(|dim| self.padded_range(dim).is_some())
    }

    /// Scales each padded dimension's steps to a bit field of one word, which a kernel tests in two instructions.
    pub(super) fn with_packed_coords(&self) -> Result<(Self, BoundsCheck)> {
        // The top bit is a field of its own, which an index past the end of K clears.
        let (mut packed, [mut start, mut limits, mut guards], mut shift) = (*self, [1u32 << 31; 3], 0);
        for dim in 0..3 {
            let mut unit = 0;
            if let Some((coords, image)) = self.padded_range(dim).zip(self.image) {
                let len = image.lens[dim] as i128;
                let guard = ((len - coords.start().min(&0)).max(coords.end() + 1) as u128).next_power_of_two();
                let bits = guard.trailing_zeros() + 1;
                ensure!(shift + bits <= 31, Unsupported, "the image's coordinates do not fit one word");
                unit = 1 << shift;
                start = start.wrapping_add(((guard as isize + image.start[dim]) * unit) as u32);
                limits = limits.wrapping_sub((len as u32) << shift);
                guards |= (guard as u32) << shift;
                shift += bits;
            }
            for space in [&mut packed.m, &mut packed.k] {
                space.spatial[dim].step = space.spatial[dim].step.wrapping_mul(unit);
            }
        }
        Ok((packed, BoundsCheck { start, limits, guards, unused: 0 }))
    }

    /// For the direct convolution kernels: two dimensions, no dilation, and strides of at most 2.
    pub fn check_dense_2d(&self, pixels: Space, taps: Space) -> Result<()> {
        let is_2d = pixels.spatial[2].len == 1 && taps.spatial[2].len == 1 && self.padded_range(2).is_none();
        ensure!(is_2d, Unsupported, "3-D convolution is not supported");
        let is_dense = (0..2).all(|dim| taps.spatial[dim].step == 1 && pixels.spatial[dim].step <= 2);
        ensure!(is_dense, Unsupported, "dilation and strides above 2 are not supported");
        Ok(())
    }

    /// The same as a GEMM if the strides allow, which spares a kernel the divisions of im2col.
    pub fn simplified(&self) -> Self {
        match (self.m.coalesced(), self.k.coalesced()) {
            (Some(m), Some(k)) if !self.is_padded() && self.k.size() > 0 => Self { m, k, image: None, ..*self },
            _ => *self,
        }
    }

    /// For `A` and `B`, whether it is contiguous along K and not along M or N.
    pub fn are_k_major(&self) -> [bool; 2] {
        [(A, self.m), (B, Space::linear(self.n))]
            .map(|(operand, mn)| self.k.is_contiguous(operand) && !mn.is_contiguous(operand))
    }

    /// Whether `D` is contiguous along N and not along M.
    pub fn is_row_major(&self) -> bool {
        self.n.len > 1 && self.n.strides[D] == 1 && !self.m.is_contiguous(D)
    }

    /// The widest vector, in elements, that can move an operand along a dimension, from any index that is a multiple of
    /// that width. No vector straddles the edge of the image.
    pub fn width(&self, operand: usize, along: Dim) -> usize {
        let mut run = 1;
        let mut starts = vec![self.origins[operand], self.batch.strides[operand] * isize::from(self.batch.len > 1)];
        for (name, space) in [(Dim::M, self.m), (Dim::K, self.k), (Dim::N, Space::linear(self.n))] {
            let mut is_contiguous = name == along;
            for (each, dim) in space.loops() {
                let is_padded = operand == A && dim.is_some_and(|dim| self.padded_range(dim).is_some());
                is_contiguous &= each.strides[operand] == run as isize && !is_padded;
                if is_contiguous { run *= each.len } else { starts.push(each.strides[operand]) }
            }
        }
        let element = if matches!(operand, C | D) { self.types.output } else { self.types.input };
        vector_width(self.aligned, element.size(), starts.into_iter().map(isize::unsigned_abs).chain([run]))
    }

    /// The same for both `C` and `D`.
    pub fn output_width(&self, along: Dim) -> usize {
        self.width(C, along).min(self.width(D, along))
    }

    /// Checks that counts, coordinates and each dimension's offsets are so small that their sums fit 31 bits.
    pub fn check_32_bit_offsets(&self) -> Result<()> {
        let spaces = [self.m, self.k, Space::linear(self.n), Space::linear(self.batch)];
        let spans = spaces.iter().flat_map(|space| [A, B, C, D].map(|operand| space.span(operand)));
        let counts = [self.m.size(), self.k.size(), self.n.len * self.batch.len, self.outputs() / 16];
        let edges =
            self.image.iter().flat_map(|image| image.lens.into_iter().chain(image.start.map(isize::unsigned_abs)));
        let coords =
            spaces.iter().flat_map(|space| space.spatial).map(|dim| dim.len.saturating_mul(dim.step.unsigned_abs()));
        let fits = spans.chain(counts).chain(edges).chain(coords).all(|value| value < 1 << 29);
        ensure!(fits, Unsupported, "an offset needs more than 29 bits");
        Ok(())
    }

    /// A weaker condition: every count, and every offset that K or one tile's N adds, is below 2^30.
    pub(super) fn has_32_bit_indices(&self) -> bool {
        let counts = [self.m.size(), self.k.size(), self.n.len, self.outputs() / 64];
        let spans = [self.k.span(A), self.k.span(B), 256 * self.n.strides[B].unsigned_abs()];
        counts.into_iter().chain(spans).all(|value| value < 1 << 30)
    }
}
