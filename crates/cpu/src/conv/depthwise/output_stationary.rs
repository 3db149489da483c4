//! Output-stationary kernels, for any filter: a line's outputs stay in half of the registers throughout the loop over
//! tap runs. FMA-bound.
//!
//! A line takes one round for each input channel of a group. Where the lanes are channels, a round is a depthwise
//! filter in which input `i` feeds output `i ^ round`, so only the outputs' lanes are shuffled, between rounds.
#![allow(unsafe_code)]

use std::hint::cold_path;

use super::line::{Forward, Inside, Line, Register, Wgrad};
use super::shape::Lanes;
use super::window::TapRun;
use crate::simd::*;

pub trait OutputStationary<T: Element>: Copy {
    /// # Safety
    /// The loads of the line's window must be within its input, in every round.
    unsafe fn output_stationary<S: Simd>(self, line: Line<T, S>);
}

/// The first [`Line::OUTPUTS`] are in use.
type Outputs<T, S> = [Register<T, S>; 16];

impl<T: Element, S: Simd> Line<'_, T, S> {
    const OUTPUTS: usize = if has_32_registers::<S>() { 16 } else { 8 };

    /// Visits the output registers, with their offsets, and prefetches some input with each.
    #[inline(always)]
    fn for_each_output(self, mut visit: impl FnMut(usize, usize)) {
        let (mut at, mut prefetch_at) = (self.at[1], self.prefetch_at);
        unroll!(16, index => if index < Self::OUTPUTS {
            visit(index, at);
            self.input.prefetch_l2(prefetch_at);
            if index + 1 == self.registers {
                return;
            }
            (at, prefetch_at) = (opaque_add(at, self.strides.line[1]), opaque_add(prefetch_at, self.strides.line[0]));
        });
        _ = (at, prefetch_at);
    }

    /// Visits each position of a tap run, with its input unless that is padding, and whether the last `recent`
    /// positions are all inside the image.
    #[inline(always)]
    fn for_each_position<const TAPS: usize>(
        self,
        run: TapRun,
        inside: Inside<T, S>,
        recent: usize,
        mut visit: impl FnMut(usize, Option<Register<T, S>>, bool),
    ) {
        let (mut at, missing) = (self.at[0].wrapping_add(run.at), !run.positions);
        unroll!(18, pos => if pos < Self::OUTPUTS + TAPS - 1 {
            if missing & ((2 << pos) - (1 << (pos + 1).saturating_sub(recent))) == 0 {
                // SAFETY: the position is one of the window's loads, which `output_stationary`'s caller checked.
                visit(pos, Some(unsafe { self.load(at, inside) }), true);
            } else {
                cold_path();
                if pos + 1 >= self.registers + TAPS {
                    return;
                }
                let is_inside = recent > 1 && missing & 1 << pos == 0;
                // SAFETY: likewise, since `is_inside` says that the run has this position.
                visit(pos, if is_inside { Some(unsafe { self.load(at, inside) }) } else { None }, false);
            }
            at = opaque_add(at, self.strides.line[0]);
        });
        _ = at;
    }

    /// Shuffles the lanes between their order in one round and that in the round before.
    #[inline(always)]
    fn exchange(self, outputs: &mut Outputs<T, S>, round: usize) {
        if round > 0 && self.strides.lanes == Lanes::Channels {
            unroll!(16, index => if index < Self::OUTPUTS {
                outputs[index] = shuffle_xor::<T::Real, S>(outputs[index], round ^ (round - 1));
            });
        }
    }

    #[inline(always)]
    fn forward<const TAPS: usize>(self, Forward { filter, .. }: Forward<T>, sums: &mut Outputs<T, S>) {
        for &run in &self.window.runs[TAPS - 1] {
            let (weights, inside) = (self.weights::<TAPS>(filter, run), self.inside(run));
            self.for_each_position::<TAPS>(
                run,
                inside,
                1,
                inlined!(|pos, values, _| {
                    for (tap, &weight) in weights.iter().enumerate() {
                        if let (Some(sum), Some(values)) =
                            (sums[..Self::OUTPUTS].get_mut(pos.wrapping_sub(tap)), values)
                        {
                            *sum = self.add_product(inside, [*sum, values, weight]);
                        }
                    }
                }),
            );
        }
    }

    #[inline(always)]
    fn wgrad<const TAPS: usize>(self, Wgrad { sums, .. }: Wgrad<T>, gradients: &Outputs<T, S>) {
        // A long line has two accumulators a tap, to hide the FMA latency.
        let (zero, sets) = (T::Real::ZERO.splat(self.simd), Self::OUTPUTS / 8);
        for &run in &self.window.runs[TAPS - 1] {
            let (mut totals, mut values, inside) = ([[zero; TAPS]; 2], [zero; 18], self.inside(run));
            // Only existing outputs are multiplied: the zeros of an unused register would turn an infinity into NaN.
            self.for_each_position::<TAPS>(
                run,
                inside,
                TAPS,
                inlined!(|pos, loaded, is_whole| {
                    values[pos] = loaded.unwrap_or(zero);
                    let Some(output) = (pos + 1).checked_sub(TAPS) else { return };
                    for (tap, total) in totals[output % sets].iter_mut().enumerate() {
                        // The zeros of the padding would also turn an infinity into NaN.
                        if is_whole || run.positions & 1 << (output + tap) != 0 {
                            *total = self.add_product(inside, [*total, values[output + tap], gradients[output]]);
                        }
                    }
                }),
            );
            let [mut totals, odd] = totals;
            if sets > 1 {
                totals.iter_mut().zip(odd).for_each(|(total, odd)| *total += odd);
            }
            self.add_to_wgrad(sums, run, totals);
        }
    }
}

impl<T: Element> OutputStationary<T> for Forward<'_, T> {
    #[inline(always)]
    unsafe fn output_stationary<S: Simd>(self, line: Line<T, S>) {
        let mut sums = [T::Real::ZERO.splat(line.simd); 16];
        for round in (0..line.strides.rounds).rev() {
            line.in_round(round).forward::<3>(self, &mut sums);
            line.in_round(round).forward::<2>(self, &mut sums);
            line.in_round(round).forward::<1>(self, &mut sums);
            line.exchange(&mut sums, round);
        }
        line.check_bounds(*self.output);
        // SAFETY: `at` is always one of the line's output registers, which `check_bounds` covered.
        let output = |at| unsafe { self.output.part_unchecked(at, line.count) };
        match self.scales {
            // Without the barrier, the compiler treats the sums as integers, and then cannot mask their FMAs.
            None => line.for_each_output(inlined!(|index, at| line.store(output(at), None, barrier(sums[index])))),
            scales => line.for_each_output(inlined!(|index, at| line.store(output(at), scales, sums[index]))),
        }
    }
}

impl<T: Element> OutputStationary<T> for Wgrad<'_, T> {
    #[inline(always)]
    unsafe fn output_stationary<S: Simd>(self, line: Line<T, S>) {
        let mut gradients = [T::Real::ZERO.splat(line.simd); 16];
        line.check_bounds(self.dy);
        // SAFETY: `at` is always one of the line's output registers, which `check_bounds` covered.
        let dy = |at| unsafe { self.dy.part_unchecked(at, line.count) };
        line.for_each_output(inlined!(|index, at| gradients[index] = line.gradient(dy(at))));
        for round in 0..line.strides.rounds {
            line.exchange(&mut gradients, round);
            line.in_round(round).wgrad::<3>(self, &gradients);
            line.in_round(round).wgrad::<2>(self, &gradients);
            line.in_round(round).wgrad::<1>(self, &gradients);
        }
    }
}
