//! Between planes and interleaved pixels of two to four channels, which would leave most of a square empty.
//!
//! A step takes one register for each channel and gives as many, each put together from all the others by tables of
//! byte positions. So one kernel serves both directions and every element size.

use super::transpose::{Tile, turn_items};
use crate::backend::cpu::memory::View;
use crate::backend::cpu::simd::*;

pub(super) const MOST_CHANNELS: usize = 4;

pub(super) struct Shuffle {
    channels: usize,
    item: usize,
    /// Whether `x` holds the pixels and `y` the planes.
    splits: bool,
    /// For each output register and each input register, where each byte comes from. Other bytes point past the end.
    tables: Vec<u8>,
}

impl Shuffle {
    pub(super) fn new(channels: usize, item: usize, splits: bool) -> Self {
        fn register_bytes<S: Simd>(_: S) -> usize {
            S::u8s::LEN
        }
        let width = dispatch!(simd => register_bytes(simd));
        let mut tables = vec![u8::MAX; channels * channels * width];
        for in_pixels in 0..channels * width {
            let (pixel, channel) = (in_pixels / item / channels, in_pixels / item % channels);
            let in_planes = channel * width + pixel * item + in_pixels % item;
            let (from, to) = if splits { (in_pixels, in_planes) } else { (in_planes, in_pixels) };
            tables[(to / width * channels + from / width) * width + to % width] = (from % width) as u8;
        }
        Self { channels, item, splits, tables }
    }

    /// The tile's pixels must follow one another without gaps.
    pub(super) fn turn(&self, tile: &Tile) {
        let done = match self.channels {
            2 => dispatch!(simd => self.whole_steps::<2, _>(simd, *tile)),
            3 => dispatch!(simd => self.whole_steps::<3, _>(simd, *tile)),
            _ => dispatch!(simd => self.whole_steps::<MOST_CHANNELS, _>(simd, *tile)),
        };
        let rest = match self.splits {
            true => Tile { x_rows: &tile.x_rows[done..], y: tile.y.skip(done * self.item), ..*tile },
            false => Tile { y_rows: &tile.y_rows[done..], x: tile.x.skip(done * self.item), ..*tile },
        };
        turn_items(&rest, self.item);
    }

    /// Returns the number of pixels that it moved.
    #[inline(always)]
    fn whole_steps<const CHANNELS: usize, S: Simd>(&self, simd: S, Tile { x, x_rows, y, y_rows }: Tile) -> usize {
        let width = S::u8s::LEN;
        let (pixel_rows, plane_rows) = if self.splits { (x_rows, y_rows) } else { (y_rows, x_rows) };
        let pixels = (std::array::from_fn::<_, CHANNELS, _>(|at| pixel_rows[0] + at * width), CHANNELS * width);
        let planes = (std::array::from_fn::<_, CHANNELS, _>(|at| plane_rows[at]), width);
        let ((from, from_step), (to, to_step)) = if self.splits { (pixels, planes) } else { (planes, pixels) };

        let zero = S::u8s::splat(simd, 0);
        let mut tables = [[zero; CHANNELS]; CHANNELS];
        for (at, table) in tables.as_flattened_mut().iter_mut().enumerate() {
            *table = View::of(&self.tables).load_bits(simd, at * width);
        }
        let steps = pixel_rows.len() * self.item / width;
        for step in 0..steps {
            let mut inputs = [zero; CHANNELS];
            for at in 0..CHANNELS {
                inputs[at] = x.load_bits(simd, from[at] + step * from_step);
            }
            for output in 0..CHANNELS {
                let mut bits = zero;
                for at in 0..CHANNELS {
                    bits |= inputs[at].swizzle_dyn_precise(tables[output][at]);
                }
                y.store_bits(to[output] + step * to_step, bits);
            }
        }
        (steps * width) >> self.item.ilog2()
    }
}
