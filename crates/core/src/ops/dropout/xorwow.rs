//! Marsaglia's XORWOW generator, seeded and laid out as in rocRAND.

use std::sync::LazyLock;

/// The most states that a state buffer has.
pub const MAX_STATES: usize = 1 << JUMPS;
pub const JUMPS: usize = 14;

/// What each draw adds to the Weyl counter.
pub const WEYL_STEP: u32 = 362_437;

const SUBSEQUENCE_LOG2: usize = 67;
const BITS: usize = 160;

/// A polynomial over GF(2) of degree below 160, lowest word first.
pub type Polynomial = [u32; 5];

/// The characteristic polynomial of one xorshift step, without its leading term x¹⁶⁰.
const CHARACTERISTIC: Polynomial = [0x0006_0001, 0x0861_0030, 0x0006_2121, 0x0f3c_0035, 0x0000_0f0e];

/// Entry `k` skips `2^k` subsequences: it is x to the power of that many steps, modulo the characteristic polynomial.
pub static JUMP_POLYNOMIALS: LazyLock<[Polynomial; JUMPS]> = LazyLock::new(|| {
    let mut powers = std::iter::successors(Some([2, 0, 0, 0, 0]), |&power| Some(squared(power))).skip(SUBSEQUENCE_LOG2);
    std::array::from_fn(|_| powers.next().unwrap_or_default())
});

/// One entry of a state buffer.
#[derive(Clone, Copy, Debug, PartialEq, bytemuck::Pod, bytemuck::Zeroable)]
#[repr(C)]
pub struct State {
    pub weyl: u32,
    /// rocRAND caches a normal f32 and f64 here. NaN means that it has none.
    pub normals: [u32; 3],
    pub x: [u32; 5],
    /// Padding in rocRAND. We set it to 1 once a training pass of an RNN has drawn from the buffer.
    pub is_used: u32,
}

impl State {
    /// The start of subsequence 0.
    pub fn seeded(seed: u64) -> Self {
        let low = (seed as u32 ^ 0x2c7f_967f).wrapping_mul(1_228_688_033);
        let high = ((seed >> 32) as u32 ^ 0xa036_97cb).wrapping_mul(2_073_658_381);
        Self {
            weyl: low.wrapping_add(high).wrapping_add(6_615_241),
            normals: [0x7fc0_0000, 0, 0x7ff8_0000],
            x: [
                low.wrapping_add(123_456_789),
                low ^ 362_436_069,
                high.wrapping_add(521_288_629),
                high ^ 88_675_123,
                low.wrapping_add(5_783_321),
            ],
            is_used: 0,
        }
    }

    /// Skips `count` subsequences, fewer than [`MAX_STATES`]. Each is a whole number of the Weyl counter's periods.
    pub fn skip_subsequences(self, count: usize) -> Self {
        let jumps = JUMP_POLYNOMIALS.iter().enumerate().filter(|(bit, _)| count >> bit & 1 == 1);
        let step = |[a, b, c, d, e]: [u32; 5]| [b, c, d, e, xorshift(a, e)];
        Self { x: jumps.fold(self.x, |x, (_, &jump)| evaluate(jump, x, step)), ..self }
    }
}

/// The next word, from the oldest and the newest of the five.
#[inline(always)]
pub fn xorshift(oldest: u32, newest: u32) -> u32 {
    let mixed = oldest ^ (oldest >> 2);
    newest ^ (newest << 4) ^ mixed ^ (mixed << 1)
}

/// The polynomial of the linear map `step`, applied to `vector`.
fn evaluate(polynomial: Polynomial, mut vector: [u32; 5], step: impl Fn([u32; 5]) -> [u32; 5]) -> [u32; 5] {
    let mut sum = [0; 5];
    for bit in 0..BITS {
        let mask = (polynomial[bit / 32] >> (bit % 32) & 1).wrapping_neg();
        sum = std::array::from_fn(|word| sum[word] ^ (vector[word] & mask));
        vector = step(vector);
    }
    sum
}

fn squared(polynomial: Polynomial) -> Polynomial {
    evaluate(polynomial, polynomial, |words| {
        let (carry, overflow) =
            (|word: usize| word.checked_sub(1).map_or(0, |lower| words[lower] >> 31), words[4] >> 31);
        std::array::from_fn(|word| (words[word] << 1 | carry(word)) ^ (CHARACTERISTIC[word] * overflow))
    })
}
