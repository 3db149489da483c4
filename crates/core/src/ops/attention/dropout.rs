//! Which weights dropout keeps. That depends on the seed, the offset and the weight's place alone.
//!
//! One call of Philox4x32-7 gives 16 bits each to the eight weights of a 16 × 16 block that a lane of a tensor core holds:
//! queries `r` and `r + 8`, by keys `c`, `c + 1`, `c + 8` and `c + 9`, with `c` even. Its key is the seed. Its counter is
//! the offset, and then `32·block + 4·r + c / 2`, where blocks are numbered in row-major order through all heads.

use super::Attention;
use crate::tensor::{Input, Scalar};

#[derive(Clone, Copy, Debug)]
pub struct Dropout {
    /// On the device it is an f32, and is clamped to the range from 0 to 1.
    pub probability: Scalar,
    /// The seed and the offset.
    pub host: [u64; 2],
    /// A u64 for each that is added to it, or `NONE`.
    pub device: [Input; 2],
}

impl Dropout {
    pub const NONE: Self = Self { probability: Scalar::Host(0.0), host: [0; 2], device: [Input::NONE; 2] };
}

/// A [`Dropout`] whose values have been read, for one problem.
#[derive(Clone, Copy)]
pub struct DropoutMask {
    /// A weight is kept if its 16 bits are at least this.
    pub threshold: u32,
    /// What multiplies the weights that are kept.
    pub gain: f64,
    seed: u64,
    offset: u64,
    /// One head's blocks, along the queries and along the keys.
    blocks: [u64; 2],
}

impl DropoutMask {
    pub fn new(problem: &Attention, probability: f64, [seed, offset]: [u64; 2]) -> Self {
        let probability = if probability > 0.0 { probability.min(1.0) } else { 0.0 };
        Self {
            threshold: (probability * 65536.0) as u32,
            gain: if probability < 1.0 { 1.0 / (1.0 - probability) } else { 0.0 },
            seed,
            offset,
            blocks: [problem.queries, problem.keys].map(|len| len.div_ceil(16) as u64),
        }
    }

    /// The counter of a query's first keys. `head` counts through the whole batch.
    #[inline(always)]
    pub fn first_counter(&self, head: usize, query: usize) -> u64 {
        (head as u64 * self.blocks[0] + query as u64 / 16).wrapping_mul(32 * self.blocks[1]) + query as u64 % 8 * 4
    }

    /// The words of queries `r` and `r + 8` for key `c`, and then for `c + 8`. Each has the next key in its upper half.
    #[inline(always)]
    pub fn words(&self, first_counter: u64, key: usize) -> [u32; 4] {
        philox::<7>([self.offset, first_counter.wrapping_add((key / 16 * 32 + key % 8 / 2) as u64)], self.seed)
    }
}

/// Philox4x32, from Salmon and others, "Parallel random numbers: as easy as 1, 2, 3", who found that it passes BigCrush
/// from 7 rounds on. Low words come first.
#[inline(always)]
pub fn philox<const ROUNDS: usize>([low, high]: [u64; 2], key: u64) -> [u32; 4] {
    let (mut a, mut b, mut c, mut d) = (low as u32, (low >> 32) as u32, high as u32, (high >> 32) as u32);
    let (mut first_key, mut second_key) = (key as u32, (key >> 32) as u32);
    for _ in 0..ROUNDS {
        let (first, second) = (u64::from(a) * 0xd251_1f53, u64::from(c) * 0xcd9e_8d57);
        (a, b, c, d) =
            ((second >> 32) as u32 ^ b ^ first_key, second as u32, (first >> 32) as u32 ^ d ^ second_key, first as u32);
        (first_key, second_key) = (first_key.wrapping_add(0x9e37_79b9), second_key.wrapping_add(0xbb67_ae85));
    }
    [a, b, c, d]
}

#[test]
fn philox_gives_the_published_answers() {
    assert_eq!(philox::<7>([0; 2], 0), [0x5f6f_b709, 0x0d89_3f64, 0x4f12_1f81, 0x4f73_0a48]);
    assert_eq!(philox::<10>([0; 2], 0), [0x6627_e8d5, 0xe169_c58d, 0xbc57_ac4c, 0x9b00_dbd8]);
    assert_eq!(philox::<10>([u64::MAX; 2], u64::MAX), [0x408f_276d, 0x41c8_3b0e, 0xa20b_c7c6, 0x6d54_51fd]);
    let digits_of_pi = philox::<10>([0x85a3_08d3_243f_6a88, 0x0370_7344_1319_8a2e], 0x299f_31d0_a409_3822);
    assert_eq!(digits_of_pi, [0xd16c_fe09, 0x94fd_cceb, 0x5001_e420, 0x2412_6ea1]);
}
