//! Converts and stores AMX's complete sums, which reach the vector registers only through memory.
#![allow(unsafe_code)]

use std::arch::x86_64::*;
use std::mem::MaybeUninit;
use std::ops::Range;

use anyroc_core::tensor::DataType;

use super::amx::NR;
use super::{Output, TILE, UNUSED_ROW};
use crate::convert::narrow_two_registers;
use crate::memory::View;
use crate::memory::cache::LINE;
use crate::simd::unroll;

/// The sums of one kernel call, and their first row and their columns.
#[repr(C, align(64))]
pub struct Staged {
    pub sums: MaybeUninit<[[f32; NR]; NR]>,
    pub place: Option<(usize, Range<usize>)>,
}

impl Staged {
    pub const EMPTY: Self = Self { sums: MaybeUninit::uninit(), place: None };

    /// Stores what it holds, if anything.
    ///
    /// # Safety
    /// The processor must have AVX-512 with BF16. The sums must be written for the output's rows and columns at `place`.
    pub unsafe fn flush(&mut self, output: &Output, is_integer: bool) {
        let Some((top, columns)) = self.place.take() else { return };
        // SAFETY: the caller keeps the same contract.
        unsafe {
            match output.data_type {
                DataType::Bf16 => self.store::<2, false>(output, top, columns),
                DataType::F32 if is_integer => self.store::<4, true>(output, top, columns),
                _ => self.store::<4, false>(output, top, columns),
            }
        }
    }

    /// For elements of `SIZE` bytes. It prefetches the same columns of the next strip.
    #[target_feature(enable = "avx512f,avx512bw,avx512dq,avx512vl,avx512bf16,bmi2")]
    unsafe fn store<const SIZE: usize, const TO_F32: bool>(&self, output: &Output, top: usize, columns: Range<usize>) {
        let rows = &output.rows.offsets()[top..];
        let (rows, to, n) = (&rows[..rows.len().min(NR)], output.to.skip(columns.start * SIZE), columns.len().min(NR));
        let ahead = rows.iter().rfind(|row| row[1] != UNUSED_ROW).zip(rows.get(1)).map_or(0, |(last, second)| {
            last[1].wrapping_add(second[1]).wrapping_sub(rows[0][1].wrapping_mul(2)).wrapping_mul(SIZE)
        });
        let (mask, sums) = (_bzhi_u32(!0, n as u32), self.sums.as_ptr().cast::<f32>());
        for (index, row) in rows.iter().enumerate().filter(|(_, row)| row[1] != UNUSED_ROW) {
            let (from, to) = (sums.wrapping_add(index * NR), to.part(row[1] * SIZE, n * SIZE));
            unroll!([0 1] line => if line * LINE < NR * SIZE { to.prefetch_l2(ahead.wrapping_add(line * LINE)) });
            // SAFETY: the row's first `n` sums are written, and the masks cover just those and `to`.
            unsafe {
                if SIZE == 2 {
                    narrow_two_registers(View::of(std::slice::from_raw_parts(from, n)), to.cast());
                    continue;
                }
                unroll!([0 1] half => {
                    let mask = (mask >> (half * TILE)) as u16;
                    let bits = _mm512_maskz_loadu_epi32(mask, from.add(half * TILE).cast());
                    let values = if TO_F32 { _mm512_cvtepi32_ps(bits) } else { _mm512_castsi512_ps(bits) };
                    _mm512_mask_storeu_ps(to.as_mut_ptr().wrapping_add(half * LINE).cast(), mask, values);
                });
            }
        }
    }
}
