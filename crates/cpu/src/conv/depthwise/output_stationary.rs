//! The kernels for any filter. They hold a line's outputs in half of the registers, and go through the strokes.
//! The multipliers bound the speed.
//!
//! A line takes one turn for each input channel of a group. Where the lanes are channels, a turn is a depthwise filter
//! in which input `i` meets output `i ^ turn`, so only the outputs' lanes move, and only between turns.
#![allow(unsafe_code)]

use std::hint::cold_path;

use super::line::{Correlate, Gather, Inside, Line, Register};
use super::shape::Lanes;
use super::window::Stroke;
use crate::simd::*;

pub trait Hold<T: Element>: Copy {
    /// # Safety
    /// The loads of the line's window must be within its input, in every turn.
    unsafe fn hold<S: Simd>(self, line: Line<T, S>);
}

/// The first [`Line::HELD`] are in use.
type Held<T, S> = [Register<T, S>; 16];

impl<T: Element, S: Simd> Line<'_, T, S> {
    const HELD: usize = if has_32_registers::<S>() { 16 } else { 8 };

    /// Visits the registers that hold outputs, with their offsets, and fetches some input with each.
    #[inline(always)]
    fn for_each_output(self, mut visit: impl FnMut(usize, usize)) {
        let (mut at, mut fetched) = (self.at[1], self.fetched);
        unroll!(16, index => if index < Self::HELD {
            visit(index, at);
            self.input.prefetch_far(fetched);
            if index + 1 == self.registers {
                return;
            }
            (at, fetched) = (stepped(at, self.steps.line[1]), stepped(fetched, self.steps.line[0]));
        });
        _ = (at, fetched);
    }

    /// Visits the places of a stroke, with what it loads at each unless that is padding, and whether none of the last
    /// `recent` places is.
    #[inline(always)]
    fn for_each_place<const TAPS: usize>(
        self,
        stroke: Stroke,
        inside: Inside<T, S>,
        recent: usize,
        mut visit: impl FnMut(usize, Option<Register<T, S>>, bool),
    ) {
        let (mut at, missing) = (self.at[0].wrapping_add(stroke.at), !stroke.places);
        unroll!(18, place => if place < Self::HELD + TAPS - 1 {
            if missing & ((2 << place) - (1 << (place + 1).saturating_sub(recent))) == 0 {
                // SAFETY: the stroke has this place, and only `hold` comes here.
                visit(place, Some(unsafe { self.load(at, inside) }), true);
            } else {
                cold_path();
                if place + 1 >= self.registers + TAPS {
                    return;
                }
                let is_inside = recent > 1 && missing & 1 << place == 0;
                // SAFETY: as above.
                visit(place, if is_inside { Some(unsafe { self.load(at, inside) }) } else { None }, false);
            }
            at = stepped(at, self.steps.line[0]);
        });
        _ = at;
    }

    /// Moves the lanes from their places in one turn to those in the turn before it, or back.
    #[inline(always)]
    fn exchange(self, held: &mut Held<T, S>, turn: usize) {
        if turn > 0 && self.steps.lanes == Lanes::Channels {
            unroll!(16, index => if index < Self::HELD {
                held[index] = exchanged::<T::Real, S>(held[index], turn ^ (turn - 1));
            });
        }
    }

    #[inline(always)]
    fn gather<const TAPS: usize>(self, Gather { filter, .. }: Gather<T>, sums: &mut Held<T, S>) {
        for &stroke in &self.window.strokes[TAPS - 1] {
            let (weights, inside) = (self.weights::<TAPS>(filter, stroke), self.inside(stroke));
            self.for_each_place::<TAPS>(
                stroke,
                inside,
                1,
                inlined!(|place, values, _| {
                    for (tap, &weight) in weights.iter().enumerate() {
                        if let (Some(sum), Some(values)) = (sums[..Self::HELD].get_mut(place.wrapping_sub(tap)), values)
                        {
                            *sum = self.add_product(inside, [*sum, values, weight]);
                        }
                    }
                }),
            );
        }
    }

    #[inline(always)]
    fn correlate<const TAPS: usize>(self, Correlate { sums, .. }: Correlate<T>, gradients: &Held<T, S>) {
        // A long line has two totals a tap, so that its additions do not wait for each other.
        let (zero, sets) = (T::Real::ZERO.splat(self.simd), Self::HELD / 8);
        for &stroke in &self.window.strokes[TAPS - 1] {
            let (mut totals, mut values, inside) = ([[zero; TAPS]; 2], [zero; 18], self.inside(stroke));
            // It goes by output, since the zeros of a register without outputs would turn an infinity into NaN.
            self.for_each_place::<TAPS>(
                stroke,
                inside,
                TAPS,
                inlined!(|place, loaded, is_whole| {
                    values[place] = loaded.unwrap_or(zero);
                    let Some(output) = (place + 1).checked_sub(TAPS) else { return };
                    for (tap, total) in totals[output % sets].iter_mut().enumerate() {
                        // So would the zeros of the padding.
                        if is_whole || stroke.places & 1 << (output + tap) != 0 {
                            *total = self.add_product(inside, [*total, values[output + tap], gradients[output]]);
                        }
                    }
                }),
            );
            let [mut totals, odd] = totals;
            if sets > 1 {
                totals.iter_mut().zip(odd).for_each(|(total, odd)| *total += odd);
            }
            self.add_totals(sums, stroke, totals);
        }
    }
}

impl<T: Element> Hold<T> for Gather<'_, T> {
    #[inline(always)]
    unsafe fn hold<S: Simd>(self, line: Line<T, S>) {
        let mut sums = [T::Real::ZERO.splat(line.simd); 16];
        for turn in (0..line.steps.turns).rev() {
            line.in_turn(turn).gather::<3>(self, &mut sums);
            line.in_turn(turn).gather::<2>(self, &mut sums);
            line.in_turn(turn).gather::<1>(self, &mut sums);
            line.exchange(&mut sums, turn);
        }
        line.check_reach(*self.output);
        // SAFETY: it gets the line's registers, whose reach was just checked.
        let output = |at| unsafe { self.output.part_unchecked(at, line.count) };
        match self.scales {
            // Unless they are settled, the compiler takes the sums for integers, and then cannot mask their products.
            None => line.for_each_output(inlined!(|index, at| line.store(output(at), None, settled(sums[index])))),
            scales => line.for_each_output(inlined!(|index, at| line.store(output(at), scales, sums[index]))),
        }
    }
}

impl<T: Element> Hold<T> for Correlate<'_, T> {
    #[inline(always)]
    unsafe fn hold<S: Simd>(self, line: Line<T, S>) {
        let mut gradients = [T::Real::ZERO.splat(line.simd); 16];
        line.check_reach(self.dy);
        // SAFETY: it gets the line's registers, whose reach was just checked.
        let dy = |at| unsafe { self.dy.part_unchecked(at, line.count) };
        line.for_each_output(inlined!(|index, at| gradients[index] = line.gradient(dy(at))));
        for turn in 0..line.steps.turns {
            line.exchange(&mut gradients, turn);
            line.in_turn(turn).correlate::<3>(self, &gradients);
            line.in_turn(turn).correlate::<2>(self, &gradients);
            line.in_turn(turn).correlate::<1>(self, &gradients);
        }
    }
}
