//! Weight-stationary kernels, for a depthwise 3×3 filter of stride 1: all the weights, or their gradients, stay in
//! registers while the window slides along a long line. They are bandwidth-bound.
#![allow(unsafe_code)]

use std::ops::Range;

use super::line::{Forward, Inside, Line, Register, Wgrad};
use super::shape::MAX_RUN;
use super::window::TapRun;
use crate::simd::*;

pub trait WeightStationary<T: Element>: Copy {
    /// For a window of `RUNS` tap runs, all of three taps and with the same positions.
    ///
    /// # Safety
    /// The loads of the window must be within the line's input.
    unsafe fn slide<S: Simd, const RUNS: usize>(self, line: Line<T, S>);
}

/// The state at one position of a line. There, tap `t` goes with the output that lies `t` positions back.
struct Slider<'a, T: Element, S: Simd, const RUNS: usize> {
    line: Line<'a, T, S>,
    runs: [TapRun; RUNS],
    inside: [Inside<T, S>; RUNS],
    positions: Range<usize>,
    /// Its offsets from the line's start in the input and the output.
    moved: [usize; 2],
    /// By tap run and tap.
    weights: [[Register<T, S>; MAX_RUN]; RUNS],
    /// By tap.
    outputs: [Register<T, S>; MAX_RUN],
}

impl<'a, T: Element, S: Simd, const RUNS: usize> Slider<'a, T, S, RUNS> {
    #[inline(always)]
    fn new(line: Line<'a, T, S>) -> Self {
        let runs: [TapRun; RUNS] = *line.window.runs[MAX_RUN - 1].first_chunk().expect("it has these strokes");
        let (mut inside, outputs) = ([line.inside(runs[0]); RUNS], [T::Real::ZERO.splat(line.simd); MAX_RUN]);
        for (inside, run) in inside.iter_mut().zip(runs) {
            *inside = line.inside(run);
        }
        Self { line, runs, inside, positions: runs[0].span(), moved: [0; 2], weights: [outputs; RUNS], outputs }
    }

    /// Calls `step` at each position, and says whether it is in the interior, where no tap can be missing.
    #[inline(always)]
    fn slide(&mut self, mut step: impl FnMut(&mut Self, usize, bool)) {
        let (registers, first) = (self.line.registers, self.positions.start.max(MAX_RUN - 1));
        let end = self.positions.end.min(registers).max(first);
        for pos in 0..first {
            self.advance(pos, false, &mut step);
        }
        for pos in first..end {
            self.advance(pos, true, &mut step);
        }
        for pos in end..registers + MAX_RUN - 1 {
            self.advance(pos, false, &mut step);
        }
    }

    #[inline(always)]
    fn advance(&mut self, pos: usize, is_whole: bool, step: &mut impl FnMut(&mut Self, usize, bool)) {
        let Line { simd, input, prefetch_at, strides, .. } = self.line;
        self.outputs = [T::Real::ZERO.splat(simd), self.outputs[0], self.outputs[1]];
        step(self, pos, is_whole);
        input.prefetch_l2(prefetch_at.wrapping_add(self.moved[0]));
        self.moved = [self.moved[0] + strides.line[0], self.moved[1] + strides.line[1]];
    }

    /// # Safety
    /// The current position must be in `positions`.
    #[inline(always)]
    unsafe fn load(&self, run: usize) -> Register<T, S> {
        let at = self.line.at[0].wrapping_add(self.runs[run].at).wrapping_add(self.moved[0]);
        // SAFETY: so this is one of the window's loads, which the caller of `WeightStationary::slide` checked.
        unsafe { self.line.load(at, self.inside[run]) }
    }
}

impl<T: Element, S: Simd> Line<'_, T, S> {
    /// The line with a constant lane count, if masks are free or it needs none. A branch would cost registers.
    #[inline(always)]
    fn as_plain(self) -> Option<Self> {
        match lanes::<T, S>() {
            _ if const { is_avx512::<S>() && size_of::<T>() >= 4 } => Some(self),
            count => (self.count == count).then_some(Self { count, ..self }),
        }
    }
}

impl<T: Element> WeightStationary<T> for Forward<'_, T> {
    #[inline(always)]
    unsafe fn slide<S: Simd, const RUNS: usize>(self, line: Line<T, S>) {
        match (line.as_plain(), self.scales) {
            (Some(line), None) => Self { scales: None, ..self }.slide_line::<S, RUNS>(line),
            _ => self.slide_line::<S, RUNS>(line),
        }
    }
}

impl<T: Element> Forward<'_, T> {
    #[inline(always)]
    fn slide_line<S: Simd, const RUNS: usize>(self, line: Line<T, S>) {
        let mut slider = Slider::<T, S, RUNS>::new(line);
        for (weights, run) in slider.weights.iter_mut().zip(slider.runs) {
            *weights = line.weights(self.filter, run);
        }
        line.check_bounds(*self.output);
        let behind = line.at[1].wrapping_sub((MAX_RUN - 1) * line.strides.line[1]);
        slider.slide(inlined!(|slider, pos, is_whole| {
            if is_whole || slider.positions.contains(&pos) {
                for run in 0..RUNS {
                    // SAFETY: the position is in `positions`.
                    let values = unsafe { slider.load(run) };
                    for (sum, weight) in slider.outputs.iter_mut().zip(slider.weights[run]) {
                        *sum = line.add_product(slider.inside[run], [*sum, values, weight]);
                    }
                }
            }
            if is_whole || pos >= MAX_RUN - 1 {
                // SAFETY: the last tap's output is one of the line's registers, whose reach was checked.
                let output = unsafe { self.output.part_unchecked(behind.wrapping_add(slider.moved[1]), line.count) };
                line.store(output, self.scales, slider.outputs[MAX_RUN - 1]);
            }
        }));
    }
}

impl<T: Element> WeightStationary<T> for Wgrad<'_, T> {
    #[inline(always)]
    unsafe fn slide<S: Simd, const RUNS: usize>(self, line: Line<T, S>) {
        match line.as_plain() {
            Some(line) => self.slide_line::<S, RUNS>(line),
            None => self.slide_line::<S, RUNS>(line),
        }
    }
}

impl<T: Element> Wgrad<'_, T> {
    #[inline(always)]
    fn slide_line<S: Simd, const RUNS: usize>(self, line: Line<T, S>) {
        let mut slider = Slider::<T, S, RUNS>::new(line);
        line.check_bounds(self.dy);
        slider.slide(inlined!(|slider, pos, is_whole| {
            if is_whole || pos < line.registers {
                // SAFETY: the first tap's output is one of the line's registers, whose reach was checked.
                let dy = unsafe { self.dy.part_unchecked(line.at[1] + slider.moved[1], line.count) };
                slider.outputs[0] = line.gradient(dy);
            }
            if is_whole || slider.positions.contains(&pos) {
                for run in 0..RUNS {
                    // SAFETY: the position is in `positions`.
                    let values = unsafe { slider.load(run) };
                    for (tap, total) in slider.weights[run].iter_mut().enumerate() {
                        // A zero in place of a missing output would turn an infinity into NaN.
                        if is_whole || pos.wrapping_sub(tap) < line.registers {
                            *total = line.add_product(slider.inside[run], [*total, values, slider.outputs[tap]]);
                        }
                    }
                }
            }
        }));
        for (totals, run) in slider.weights.into_iter().zip(slider.runs) {
            line.add_to_wgrad(self.sums, run, totals);
        }
    }
}
