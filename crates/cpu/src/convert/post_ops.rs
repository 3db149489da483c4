//! The commonest epilogue, in a form that a kernel can apply on its way to the output: a bias by channel, a residual and
//! a clamp, such as ReLU.

use super::Loop;
use super::strided::CopyNest;
use crate::memory::{View, ViewMut};
use crate::simd::*;

/// All are in the compute type, which is the output's. A [`super::Sink`] holds them as f32, whichever that is.
#[derive(Clone, Copy)]
pub struct PostOps<'a, R> {
    pub bias: View<'a, R>,
    /// It has the output's strides.
    pub residual: Option<View<'a, R>>,
    /// The residual's factor, and the lower and upper bound.
    pub numbers: [f64; 3],
}

impl<'a, R: Real> PostOps<'a, R> {
    #[inline(always)]
    pub fn cast<U: Real>(self) -> PostOps<'a, U> {
        PostOps { bias: self.bias.cast(), residual: self.residual.map(View::cast), numbers: self.numbers }
    }

    /// For the part of the output that starts at this offset and channel.
    #[inline(always)]
    pub fn skip(self, [at, channel]: [usize; 2]) -> Self {
        Self { bias: self.bias.skip(channel), residual: self.residual.map(|residual| residual.skip(at)), ..self }
    }

    /// Copies pixels, and applies itself to their `channels`, which are dense on both sides. `from` may be `to`.
    pub fn copy(self, from: View<R>, to: ViewMut<R>, channels: usize, pixels: &[Loop]) {
        let nest = CopyNest::new(pixels);
        dispatch!(simd, from, to => nest.for_each_line(inlined!(|[read, written]: [usize; 2], line: Loop| {
            for pixel in 0..line.len {
                let at = [read + pixel * line.strides[0], written + pixel * line.strides[1]];
                self.copy_pixel(simd, from.part(at[0], channels), to, at[1]);
            }
        })))
    }

    /// Applies itself to `channels` from each offset on.
    pub fn apply(self, to: ViewMut<R>, channels: usize, offsets: &[[usize; 2]]) {
        dispatch!(simd, to => for &[_, at] in offsets {
            self.copy_pixel(simd, *to.part(at, channels), to, at);
        })
    }

    #[inline(always)]
    fn copy_pixel<S: Simd>(self, simd: S, from: View<R>, to: ViewMut<R>, at: usize) {
        let [factor, low, high] = [0, 1, 2].map(inlined!(|which| R::from_f64(self.numbers[which]).splat(simd)));
        let (to, bias) = (to.part(at, from.len()), self.bias.part(0, from.len()));
        let residual = self.residual.map(|residual| residual.part(at, from.len()));
        for_each_vector!(at, count in from.len(), lanes::<R, S>() => {
            let mut values = from.load_first(simd, at, count) + bias.load_first(simd, at, count);
            if let Some(residual) = residual {
                values = residual.load_first(simd, at, count).mul_add(factor, values);
            }
            to.store_first(simd, at, count, values.at_most(high).at_least(low));
        });
    }
}
