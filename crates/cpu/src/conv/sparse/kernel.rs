//! The sparse microkernel: one pixel by eight registers of output channels. Each nonzero input loads a row of weights, so
//! loads bound its speed, and a block of weights has to stay in L1 while the pixels go past it.
#![allow(unsafe_code)]

use crate::convert::PostOps;
use crate::memory::cache::{LINE, starts_line};
use crate::memory::{View, ViewMut};
use crate::simd::*;

pub const VECTORS: usize = 8;

/// The input channels of a block fit a bit mask.
pub const MAX_DEPTH: usize = 64;

const PIXELS_AHEAD: usize = 4;

/// One pixel of the output.
#[derive(Clone, Copy)]
pub struct Pixel {
    /// The offset of its first tap in the input, which wraps if that is in the padding.
    pub at: usize,
    /// A bit for each tap that is inside the image.
    pub taps: u64,
}

/// Where complete sums go, from the first pixel on.
#[derive(Clone, Copy)]
pub struct Output<'a> {
    pub to: ViewMut<'a, f32>,
    pub pitch: usize,
    pub post_ops: PostOps<'a, f32>,
}

/// The products of one tap and a few input channels, for some pixels.
#[derive(Clone, Copy)]
pub struct Block<'a> {
    pub input: View<'a, f32>,
    pub pixels: &'a [Pixel],
    pub tap: usize,
    /// From a pixel's first tap to this one's first channel.
    pub offset: usize,
    pub depth: usize,
    /// A row for each channel. What follows them is prefetched.
    pub weights: View<'a, f32>,
    /// A row for each pixel.
    pub sums: ViewMut<'a, f32>,
    pub adds: bool,
    pub output: Option<Output<'a>>,
}

impl<'a> Block<'a> {
    pub fn multiply(self) {
        match self.depth {
            MAX_DEPTH => dispatch!(simd => Self { depth: MAX_DEPTH, ..self }.multiply_with(simd)),
            _ => dispatch!(simd => self.multiply_with(simd)),
        }
    }

    /// A pixel's channels, and a bit for each that is not zero.
    #[inline(always)]
    fn nonzeros<S: Simd>(self, simd: S, index: usize) -> (View<'a, f32>, u64) {
        let Some(pixel) = self.pixels.get(index).filter(|pixel| pixel.taps >> self.tap & 1 == 1) else {
            return (self.input, 0);
        };
        let (values, mut zeros) = (self.input.part(pixel.at.wrapping_add(self.offset), self.depth), 0);
        for_each_vector!(at, count in self.depth, lanes::<f32, S>() => {
            zeros |= values.load_first(simd, at, count).simd_eq(0.0).to_bitmask() << at;
        });
        (values, !zeros & u64::MAX >> (MAX_DEPTH - self.depth))
    }

    #[inline(always)]
    fn multiply_with<S: Simd>(self, simd: S) {
        let (lanes, width) = (lanes::<f32, S>(), VECTORS * lanes::<f32, S>());
        let weights = self.weights.part(0, self.depth * width);
        let (line, mut ahead) = (LINE / size_of::<f32>(), weights.len());
        let share = (weights.len() / line).div_ceil(self.pixels.len());
        // The mask comes a pixel early, so that the loop's exit is known before the FMAs get there.
        let mut next = self.nonzeros(simd, 0);
        for index in 0..self.pixels.len() {
            let (values, mut bits) = std::mem::replace(&mut next, self.nonzeros(simd, index + 1));
            for _ in 0..share {
                weights.prefetch_l2(ahead);
                ahead = opaque_add(ahead, line);
            }
            if let Some(later) = self.pixels.get(index + PIXELS_AHEAD) {
                unroll!(4, at => self.input.prefetch(later.at.wrapping_add(self.offset).wrapping_add(at * line)));
            }
            let add_next = inlined!(|bits: &mut u64, acc: &mut [S::f32s; VECTORS]| {
                let channel = bits.trailing_zeros() as usize;
                *bits &= *bits - 1;
                // SAFETY: only bits below the depth are set, and both views were cut to hold that many channels.
                let (value, row) = unsafe {
                    (values.part_unchecked(channel, 1), weights.advanced(channel * width).part_unchecked(0, width))
                };
                let value = value.get(0).splat(simd);
                unroll!(8, vector => acc[vector] = row.load(simd, vector * lanes).mul_add(value, acc[vector]));
            });
            // Eight accumulators only just hide the FMA's latency, so a second set takes turns with them.
            let [mut acc, mut odd] = [[0f32.splat(simd); VECTORS]; 2];
            while bits != 0 {
                add_next(&mut bits, &mut acc);
                if const { has_32_registers::<S>() } && bits != 0 {
                    add_next(&mut bits, &mut odd);
                }
            }
            unroll!(8, vector => if const { has_32_registers::<S>() } { acc[vector] += odd[vector] });
            let mut to = self.sums.part(index * width, width);
            if self.adds {
                unroll!(8, vector => acc[vector] += to.load(simd, vector * lanes));
            }
            if let Some(output) = self.output {
                to = output.finish(simd, index, &mut acc);
            }
            unroll!(8, vector => to.store(simd, vector * lanes, acc[vector]));
        }
    }
}

impl<'a> Output<'a> {
    /// Applies the post-ops to a pixel's sums, and gives their place.
    #[inline(always)]
    fn finish<S: Simd>(self, simd: S, pixel: usize, acc: &mut [S::f32s; VECTORS]) -> ViewMut<'a, f32> {
        let (Self { to, pitch, post_ops: PostOps { bias, residual, numbers } }, lanes) = (self, lanes::<f32, S>());
        let [factor, low, high] = [0, 1, 2].map(inlined!(|which| (numbers[which] as f32).splat(simd)));
        let (at, bias) = (pixel * pitch, bias.part(0, VECTORS * lanes));
        let prefetch = inlined!(|view: View<f32>| {
            unroll!(8, vector => if starts_line::<f32>(vector * lanes) {
                view.prefetch(PIXELS_AHEAD * pitch + vector * lanes);
            })
        });
        unroll!(8, vector => acc[vector] += bias.load(simd, vector * lanes));
        if let Some(residual) = residual {
            let residual = residual.part(at, VECTORS * lanes);
            prefetch(residual);
            unroll!(8, vector => acc[vector] = residual.load(simd, vector * lanes).mul_add(factor, acc[vector]));
        }
        unroll!(8, vector => acc[vector] = acc[vector].at_most(high).at_least(low));
        let to = to.part(at, VECTORS * lanes);
        prefetch(*to);
        to
    }
}
