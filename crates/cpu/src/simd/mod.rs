//! One source for every instruction set. A kernel is an `#[inline(always)]` function that is generic over
//! `S: Simd`, entered through [`dispatch!`]; anything that it calls without inlining loses the instruction set.

mod activation;
mod barrier;
mod element;
mod lanewise;
mod level;
mod math;
mod transpose;
pub mod types;

pub(crate) use activation::with_activation;
pub use activation::{ActivationFn, gradient_reads, piecewise_linear};
#[cfg(target_arch = "x86_64")]
pub use barrier::barrier_zmm;
pub use barrier::{barrier, opaque_add};
pub use element::{Element, Real, Vector, lanes, lanes_of};
pub use fearless_simd::prelude::*;
pub use lanewise::{LaneMask, Mask, permutable_lanes, permute, shuffle_xor};
#[cfg(target_arch = "x86_64")]
pub use level::Avx512F;
pub use level::{Level, has_32_registers, is_avx2, is_avx512, level};
pub(crate) use level::{dispatch, inlined};
pub use math::Math;
pub use transpose::{side, transposed};
pub(crate) use types::{with_element, with_float, with_real, with_type};

/// `for_each_vector!(at, count in len, width => body)` covers `0..len` with whole vectors, for which `count` is a
/// constant, and then a partial one.
macro_rules! for_each_vector {
    ($at:ident, $count:ident in $len:expr, $width:expr => $body:expr) => {{
        let (len, mut $at): (usize, usize) = ($len, 0);
        while $width <= len && $at <= len - $width {
            let $count = $width;
            $body;
            $at += $width;
        }
        if $at < len {
            let $count = len - $at;
            $body;
        }
    }};
}
pub(crate) use for_each_vector;

/// `unroll!(4, index => statement)` repeats the statement for each index, where an array must stay in registers.
macro_rules! unroll {
    (4, $($rest:tt)*) => { $crate::simd::unroll!([0 1 2 3] $($rest)*) };
    (6, $($rest:tt)*) => { $crate::simd::unroll!([0 1 2 3 4 5] $($rest)*) };
    (8, $($rest:tt)*) => { $crate::simd::unroll!([0 1 2 3 4 5 6 7] $($rest)*) };
    (16, $($rest:tt)*) => { $crate::simd::unroll!([0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15] $($rest)*) };
    (18, $($rest:tt)*) => { $crate::simd::unroll!([0 1 2 3 4 5 6 7 8 9 10 11 12 13 14 15 16 17] $($rest)*) };
    ([$($value:literal)*] $index:ident => $body:expr) => {{
        $({
            let $index: usize = $value;
            $body;
        })*
    }};
}
pub(crate) use unroll;
