//! The transpose of a square of registers. Shuffle-bound: `n` registers take `log₂ n` shuffles each.

use fearless_simd::prelude::*;

use super::unroll;

/// One register per row. Those beyond the [`side`] are unused.
pub type Square<S> = [<S as Simd>::u8s; 16];

/// The rows of a square whose lanes have `bytes` bytes.
pub const fn side<S: Simd>(bytes: usize) -> usize {
    size_of::<S::u8s>() / bytes
}

/// Lane `j` of row `i` becomes lane `i` of row `j`. `Lane` gives only the size, which is 4 or 8 bytes.
#[inline(always)]
pub fn transposed<Lane, S: Simd>(mut rows: Square<S>) -> Square<S> {
    #[cfg(target_arch = "x86_64")]
    if const { super::is_avx2::<S>() } {
        return avx2::transposed::<Lane, S>(rows);
    }
    let half = side::<S>(size_of::<Lane>()) / 2;
    // Each round interleaves the first half of the rows with the second.
    unroll!(4, round => if 1 << round <= half {
        let old = rows;
        unroll!(8, pair => if pair < half {
            let (a, b) = (old[pair], old[pair + half]);
            (rows[2 * pair], rows[2 * pair + 1]) =
                if const { size_of::<Lane>() == 8 } { zip::<S, S::u64s>(a, b) } else { zip::<S, S::u32s>(a, b) };
        });
    });
    rows
}

#[inline(always)]
fn zip<S: Simd, Lanes: SimdBase<S, ByteVector = S::u8s>>(a: S::u8s, b: S::u8s) -> (S::u8s, S::u8s) {
    let (low, high) = a.bitcast::<Lanes>().interleave(b.bitcast::<Lanes>());
    (low.bitcast(), high.bitcast())
}

/// AVX2 interleaves only within each 128-bit half, so the halves are swapped first, and just once.
#[cfg(target_arch = "x86_64")]
mod avx2 {
    use std::arch::x86_64::*;

    use bytemuck::{bytes_of, pod_read_unaligned};

    use super::*;

    #[inline(always)]
    pub fn transposed<Lane, S: Simd>(mut rows: Square<S>) -> Square<S> {
        let avx2 = rows[0].token().level().as_avx2().expect("the registers are AVX2's");
        let (half, mut bits) = (16 / size_of::<Lane>(), [bytemuck::Zeroable::zeroed(); 8]);
        unroll!(4, row => if row < half {
            let (a, b) = (pod_read_unaligned(rows[row].as_slice()), pod_read_unaligned(rows[row + half].as_slice()));
            [bits[row], bits[row + half]] = swap_halves(avx2, a, b);
        });
        unroll!(4, round => if 1 << round < half {
            let old = bits;
            unroll!(4, pair => if pair < half {
                let first = 2 * pair / half * half + pair % (half / 2);
                [bits[2 * pair], bits[2 * pair + 1]] = zip_in_halves(avx2, old[first], old[first + half / 2], half == 2);
            });
        });
        unroll!(8, row => rows[row].as_mut_slice().copy_from_slice(bytes_of(&bits[row])));
        rows
    }

    fearless_simd::kernel!(
        #[inline(always)]
        fn swap_halves(_simd: Avx2, a: __m256i, b: __m256i) -> [__m256i; 2] {
            [_mm256_permute2x128_si256::<0x20>(a, b), _mm256_permute2x128_si256::<0x31>(a, b)]
        }
    );
    fearless_simd::kernel!(
        #[inline(always)]
        fn zip_in_halves(_simd: Avx2, a: __m256i, b: __m256i, wide: bool) -> [__m256i; 2] {
            match wide {
                true => [_mm256_unpacklo_epi64(a, b), _mm256_unpackhi_epi64(a, b)],
                false => [_mm256_unpacklo_epi32(a, b), _mm256_unpackhi_epi32(a, b)],
            }
        }
    );
}
