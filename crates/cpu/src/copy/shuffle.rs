//! Interleaves and deinterleaves two to four channels, for which a register transpose would be mostly empty.
//!
//! One register for each channel goes in and as many come out, each assembled from all the inputs by byte shuffles with
//! index tables. So one kernel serves both directions and every element size.

use super::transpose::{Tile, transpose_items};
use crate::memory::View;
use crate::memory::cache::{LINE, PREFETCH_BYTES};
use crate::simd::*;

pub const MAX_CHANNELS: usize = 4;

pub struct Shuffle {
    channels: usize,
    item: usize,
    /// Whether `x` holds the pixels and `y` the planes.
    deinterleaves: bool,
    /// For each output register and each input register, where each byte comes from. Other bytes point past the end.
    tables: Vec<u8>,
}

impl Shuffle {
    pub fn new(channels: usize, item: usize, deinterleaves: bool) -> Self {
        let width = dispatch!(simd => lanes_of::<f32>(simd)) * size_of::<f32>();
        let mut tables = vec![u8::MAX; channels * channels * width];
        for in_pixels in 0..channels * width {
            let (pixel, channel) = (in_pixels / item / channels, in_pixels / item % channels);
            let in_planes = channel * width + pixel * item + in_pixels % item;
            let (from, to) = if deinterleaves { (in_pixels, in_planes) } else { (in_planes, in_pixels) };
            tables[(to / width * channels + from / width) * width + to % width] = (from % width) as u8;
        }
        Self { channels, item, deinterleaves, tables }
    }

    /// The tile's pixels must follow one another without gaps.
    pub fn transpose(&self, tile: &Tile) {
        macro_rules! steps {
            ($channels:expr) => {
                match self.deinterleaves {
                    true => dispatch!(simd => self.whole_steps::<{ $channels }, true, _>(simd, *tile)),
                    false => dispatch!(simd => self.whole_steps::<{ $channels }, false, _>(simd, *tile)),
                }
            };
        }
        let done = match self.channels {
            2 => steps!(2),
            3 => steps!(3),
            _ => steps!(MAX_CHANNELS),
        };
        let pixels = if self.deinterleaves { tile.x_rows.len() } else { tile.y_rows.len() };
        let from = |first: usize| match self.deinterleaves {
            true => Tile { x_rows: &tile.x_rows[first..], y: tile.y.skip(first * self.item), ..*tile },
            false => Tile { y_rows: &tile.y_rows[first..], x: tile.x.skip(first * self.item), ..*tile },
        };
        match pixels - done {
            0 => {}
            // One more step, which moves some pixels a second time.
            _ if done > 0 && !tile.non_temporal => self.transpose(&from(pixels - LINE / self.item)),
            _ => transpose_items(&from(done), self.item),
        }
    }

    /// Returns the number of pixels that it moved.
    #[inline(always)]
    fn whole_steps<const CHANNELS: usize, const DEINTERLEAVES: bool, S: Simd>(
        &self,
        simd: S,
        Tile { x, x_rows, y, y_rows, non_temporal }: Tile,
    ) -> usize {
        let width = S::u8s::LEN;
        let (pixel_rows, plane_rows) = if DEINTERLEAVES { (x_rows, y_rows) } else { (y_rows, x_rows) };
        let pixels = (std::array::from_fn::<_, CHANNELS, _>(|at| pixel_rows[0] + at * width), CHANNELS * width);
        let planes = (std::array::from_fn::<_, CHANNELS, _>(|at| plane_rows[at]), width);
        let ((from, from_step), (to, to_step)) = if DEINTERLEAVES { (pixels, planes) } else { (planes, pixels) };

        let zero = S::u8s::splat(simd, 0);
        let mut tables = [[zero; CHANNELS]; CHANNELS];
        for (at, table) in tables.as_flattened_mut().iter_mut().enumerate() {
            *table = View::of(&self.tables).load_bits(simd, at * width);
        }
        // A step fills whole cache lines, each at once.
        let (steps, parts) = (pixel_rows.len() * self.item / LINE, LINE / width);
        for step in 0..steps {
            let mut results = [[zero; CHANNELS]; LINE / 16];
            for (part, results) in results.iter_mut().enumerate().take(parts) {
                for input in 0..CHANNELS {
                    let at = from[input] + (step * parts + part) * from_step;
                    x.prefetch(at + 2 * PREFETCH_BYTES);
                    let bits: S::u8s = x.load_bits(simd, at);
                    for output in 0..CHANNELS {
                        results[output] |= bits.swizzle_dyn_precise(tables[output][input]);
                    }
                }
            }
            for number in 0..parts * CHANNELS {
                let (part, output) = if DEINTERLEAVES {
                    (number % parts, number / parts)
                } else {
                    (number / CHANNELS, number % CHANNELS)
                };
                let (at, bits) = (to[output] + (step * parts + part) * to_step, results[part][output]);
                if non_temporal { y.store_bits_nt(simd, at, bits) } else { y.store_bits(at, bits) }
            }
        }
        (steps * LINE) >> self.item.ilog2()
    }
}
