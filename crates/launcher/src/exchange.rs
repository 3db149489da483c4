//! Shuffles, votes and sums: the results that waiting threads get from each other's operands.
#![allow(unsafe_code)]

use std::sync::atomic::{Ordering, fence};

use anyroc_fatbin::cpu::{Frame, Level, WAVE, Wait};

use crate::module::level;

type Lanes = [u32; WAVE];

/// The numbers of the bits that are set.
pub fn lanes_of(mut mask: u32) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lane = (mask != 0).then(|| mask.trailing_zeros() as usize);
        mask &= mask.wrapping_sub(1);
        lane
    })
}

/// Does what `wait` asks for the active lanes in `masks`, which are for the waves from `first` on. Their results must
/// be read before the next exchange, which may overwrite those of inactive lanes too.
#[inline]
pub fn exchange(wait: Wait, frame: &mut Frame, first: usize, masks: &[u32]) {
    match wait {
        Wait::Join | Wait::Spin | Wait::Barrier => {}
        Wait::Fence | Wait::GridBarrier => fence(Ordering::SeqCst),
        _ => exchange_values(wait, frame, first, masks),
    }
}

fn exchange_values(wait: Wait, frame: &mut Frame, first: usize, masks: &[u32]) {
    let (operands, lanes) = (&frame.operand.as_chunks::<WAVE>().0[first..], &frame.lane.as_chunks().0[first..]);
    let results = &mut frame.result.as_chunks_mut().0[first..][..masks.len()];
    if wait == Wait::BarrierSum {
        let terms = masks.iter().zip(operands).flat_map(|(&mask, wave)| lanes_of(mask).map(|lane| wave[lane]));
        return results.fill([terms.fold(0, u32::wrapping_add); WAVE]);
    }
    let has_avx512 = level() == Level::Avx512;
    for (wave, &mask) in masks.iter().enumerate().filter(|&(_, &mask)| mask != 0) {
        let (operand, lane, result): (_, &Lanes, &mut Lanes) = (&operands[wave], &lanes[wave], &mut results[wave]);
        match wait {
            // SAFETY: the processor has AVX-512.
            #[cfg(target_arch = "x86_64")]
            Wait::Shuffle if has_avx512 => unsafe { shuffle_avx512(operand, lane, mask, result) },
            Wait::Shuffle => shuffle(operand, lane, mask, result),
            Wait::FirstLane => *result = [operand[mask.trailing_zeros() as usize]; WAVE],
            _ => *result = [mask & mask_where(operand, |&value| value != 0); WAVE],
        }
    }
    let _ = has_avx512;
}

#[inline]
pub fn mask_where<T>(lanes: &[T; WAVE], holds: impl Fn(&T) -> bool) -> u32 {
    lanes.iter().enumerate().fold(0, |mask, (lane, value)| mask | u32::from(holds(value)) << lane)
}

fn shuffle(operand: &Lanes, lane: &Lanes, mask: u32, result: &mut Lanes) {
    let mut active = *operand;
    lanes_of(!mask).for_each(|lane| active[lane] = 0);
    *result = lane.map(|from| active[from as usize % WAVE]);
}

#[cfg(target_arch = "x86_64")]
#[target_feature(enable = "avx512f")]
fn shuffle_avx512(operand: &Lanes, lane: &Lanes, mask: u32, result: &mut Lanes) {
    use std::arch::x86_64::*;
    // SAFETY: each array is two vectors long.
    unsafe {
        let half = |at: usize| _mm512_maskz_loadu_epi32((mask >> at) as u16, operand[at..].as_ptr().cast());
        let (low, high) = (half(0), half(16));
        for at in [0, 16] {
            let from = _mm512_loadu_si512(lane[at..].as_ptr().cast());
            _mm512_storeu_si512(result[at..].as_mut_ptr().cast(), _mm512_permutex2var_epi32(low, from, high));
        }
    }
}
