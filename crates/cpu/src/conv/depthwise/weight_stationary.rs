//! The kernels for a depthwise 3×3 filter of stride 1. They hold all its weights, or their gradients, and slide along
//! a long line, with few instructions beside the multiplications. Memory bounds the speed.
#![allow(unsafe_code)]

use std::ops::Range;

use super::line::{Correlate, Gather, Inside, Line, Register};
use super::shape::STROKE;
use super::window::Stroke;
use crate::simd::*;

pub trait Slide<T: Element>: Copy {
    /// For a window with so many strokes, all of three taps and with the same places.
    ///
    /// # Safety
    /// The loads of the window must be within the line's input.
    unsafe fn slide<S: Simd, const STROKES: usize>(self, line: Line<T, S>);
}

/// A line's strokes at one place. There, tap `t` goes with the output that lies `t` places back.
struct Slider<'a, T: Element, S: Simd, const STROKES: usize> {
    line: Line<'a, T, S>,
    strokes: [Stroke; STROKES],
    inside: [Inside<T, S>; STROKES],
    places: Range<usize>,
    /// Its offsets from the line's start in the input and the output.
    moved: [usize; 2],
    /// By stroke and tap.
    weights: [[Register<T, S>; STROKE]; STROKES],
    /// By tap.
    outputs: [Register<T, S>; STROKE],
}

impl<'a, T: Element, S: Simd, const STROKES: usize> Slider<'a, T, S, STROKES> {
    #[inline(always)]
    fn new(line: Line<'a, T, S>) -> Self {
        let strokes: [Stroke; STROKES] = *line.window.strokes[STROKE - 1].first_chunk().expect("it has these strokes");
        let (mut inside, outputs) = ([line.inside(strokes[0]); STROKES], [T::Real::ZERO.splat(line.simd); STROKE]);
        for (inside, stroke) in inside.iter_mut().zip(strokes) {
            *inside = line.inside(stroke);
        }
        Self { line, strokes, inside, places: strokes[0].span(), moved: [0; 2], weights: [outputs; STROKES], outputs }
    }

    /// Calls `step` at each place, and tells it where no tap can be missing.
    #[inline(always)]
    fn slide(&mut self, mut step: impl FnMut(&mut Self, usize, bool)) {
        let (registers, first) = (self.line.registers, self.places.start.max(STROKE - 1));
        let end = self.places.end.min(registers).max(first);
        for place in 0..first {
            self.advance(place, false, &mut step);
        }
        for place in first..end {
            self.advance(place, true, &mut step);
        }
        for place in end..registers + STROKE - 1 {
            self.advance(place, false, &mut step);
        }
    }

    #[inline(always)]
    fn advance(&mut self, place: usize, is_whole: bool, step: &mut impl FnMut(&mut Self, usize, bool)) {
        let Line { simd, input, fetched, steps, .. } = self.line;
        self.outputs = [T::Real::ZERO.splat(simd), self.outputs[0], self.outputs[1]];
        step(self, place, is_whole);
        input.prefetch_far(fetched.wrapping_add(self.moved[0]));
        self.moved = [self.moved[0] + steps.line[0], self.moved[1] + steps.line[1]];
    }

    /// # Safety
    /// It must be at one of its places.
    #[inline(always)]
    unsafe fn load(&self, stroke: usize) -> Register<T, S> {
        let at = self.line.at[0].wrapping_add(self.strokes[stroke].at).wrapping_add(self.moved[0]);
        // SAFETY: the caller's promise, and that of the caller of `Slide::slide`.
        unsafe { self.line.load(at, self.inside[stroke]) }
    }
}

impl<T: Element, S: Simd> Line<'_, T, S> {
    /// Itself with a constant count, if masks are free or it needs none. A test in the loop would cost registers.
    #[inline(always)]
    fn as_plain(self) -> Option<Self> {
        match lanes::<T, S>() {
            _ if const { is_avx512::<S>() && size_of::<T>() >= 4 } => Some(self),
            count => (self.count == count).then_some(Self { count, ..self }),
        }
    }
}

impl<T: Element> Slide<T> for Gather<'_, T> {
    #[inline(always)]
    unsafe fn slide<S: Simd, const STROKES: usize>(self, line: Line<T, S>) {
        match (line.as_plain(), self.scales) {
            (Some(line), None) => Self { scales: None, ..self }.sweep::<S, STROKES>(line),
            _ => self.sweep::<S, STROKES>(line),
        }
    }
}

impl<T: Element> Gather<'_, T> {
    #[inline(always)]
    fn sweep<S: Simd, const STROKES: usize>(self, line: Line<T, S>) {
        let mut slider = Slider::<T, S, STROKES>::new(line);
        for (weights, stroke) in slider.weights.iter_mut().zip(slider.strokes) {
            *weights = line.weights(self.filter, stroke);
        }
        line.check_reach(*self.output);
        let behind = line.at[1].wrapping_sub((STROKE - 1) * line.steps.line[1]);
        slider.slide(inlined!(|slider, place, is_whole| {
            if is_whole || slider.places.contains(&place) {
                for stroke in 0..STROKES {
                    // SAFETY: this is one of its places.
                    let values = unsafe { slider.load(stroke) };
                    for (sum, weight) in slider.outputs.iter_mut().zip(slider.weights[stroke]) {
                        *sum = line.add_product(slider.inside[stroke], [*sum, values, weight]);
                    }
                }
            }
            if is_whole || place >= STROKE - 1 {
                // SAFETY: the last tap's output is one of the line's registers, whose reach was checked.
                let output = unsafe { self.output.part_unchecked(behind.wrapping_add(slider.moved[1]), line.count) };
                line.store(output, self.scales, slider.outputs[STROKE - 1]);
            }
        }));
    }
}

impl<T: Element> Slide<T> for Correlate<'_, T> {
    #[inline(always)]
    unsafe fn slide<S: Simd, const STROKES: usize>(self, line: Line<T, S>) {
        match line.as_plain() {
            Some(line) => self.sweep::<S, STROKES>(line),
            None => self.sweep::<S, STROKES>(line),
        }
    }
}

impl<T: Element> Correlate<'_, T> {
    #[inline(always)]
    fn sweep<S: Simd, const STROKES: usize>(self, line: Line<T, S>) {
        let mut slider = Slider::<T, S, STROKES>::new(line);
        line.check_reach(self.dy);
        slider.slide(inlined!(|slider, place, is_whole| {
            if is_whole || place < line.registers {
                // SAFETY: the first tap's output is one of the line's registers, whose reach was checked.
                let dy = unsafe { self.dy.part_unchecked(line.at[1] + slider.moved[1], line.count) };
                slider.outputs[0] = line.gradient(dy);
            }
            if is_whole || slider.places.contains(&place) {
                for stroke in 0..STROKES {
                    // SAFETY: this is one of its places.
                    let values = unsafe { slider.load(stroke) };
                    for (tap, total) in slider.weights[stroke].iter_mut().enumerate() {
                        // A zero in place of a missing output would turn an infinity into NaN.
                        if is_whole || place.wrapping_sub(tap) < line.registers {
                            *total = line.add_product(slider.inside[stroke], [*total, values, slider.outputs[tap]]);
                        }
                    }
                }
            }
        }));
        for (totals, stroke) in slider.weights.into_iter().zip(slider.strokes) {
            line.add_totals(self.sums, stroke, totals);
        }
    }
}
