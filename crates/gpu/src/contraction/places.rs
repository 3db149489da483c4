//! The three places of an index as fields of one word, which a kernel holds against the window in two instructions.

use anyroc_core::ensure;
use anyroc_core::error::Result;

use super::Contraction;

/// The word's start, limits and guard bits, and padding. It is the twin of what `places.hip` adds to the parameters.
pub(super) type Places = [u32; 4];

impl Contraction {
    /// Scales each dimension's steps to its field of one word.
    pub(super) fn with_packed_places(&self) -> Result<(Self, Places)> {
        // The top bit is a field of its own, which a depth index past the end clears.
        let (mut packed, [mut start, mut limits, mut guards], mut shift) = (*self, [1u32 << 31; 3], 0);
        for dim in 0..3 {
            let mut unit = 0;
            if let Some((places, window)) = self.clipped_places(dim).zip(self.window) {
                let len = window.lens[dim] as i128;
                let guard = ((len - places.start().min(&0)).max(places.end() + 1) as u128).next_power_of_two();
                let bits = guard.trailing_zeros() + 1;
                ensure!(shift + bits <= 31, Unsupported, "the image's coordinates do not fit one word");
                unit = 1 << shift;
                start = start.wrapping_add(((guard as isize + window.start[dim]) * unit) as u32);
                limits = limits.wrapping_sub((len as u32) << shift);
                guards |= (guard as u32) << shift;
                shift += bits;
            }
            for space in [&mut packed.rows, &mut packed.depth] {
                space.spatial[dim].step = space.spatial[dim].step.wrapping_mul(unit);
            }
        }
        Ok((packed, [start, limits, guards, 0]))
    }
}
