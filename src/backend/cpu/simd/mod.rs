//! One source for every instruction set. A kernel is an `#[inline(always)]` function that is generic over
//! `S: Simd`, entered through [`dispatch!`]; anything that it calls without inlining loses the instruction set.

mod element;
mod level;

pub use element::{Element, Real, Vector, lanes, with_float};
pub use fearless_simd::prelude::*;
pub use level::{Level, dispatch, is_avx2, is_avx512, level};
