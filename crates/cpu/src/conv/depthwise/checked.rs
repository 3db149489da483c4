//! Slow, bounds-checked kernels, one output register at a time, for tiles whose loads would reach outside the tensor.

use super::line::{Forward, Inside, Line, Register, Wgrad};
use super::shape::Lanes;
use crate::memory::View;
use crate::simd::*;

pub trait Checked<T: Element>: Copy {
    fn checked<S: Simd>(self, line: Line<T, S>);
}

impl<T: Element, S: Simd> Line<'_, T, S> {
    /// Visits each tap of one output: the input, its valid lanes, and the weight's offset.
    #[inline(always)]
    fn for_each_tap(self, output: usize, mut visit: impl FnMut(Register<T, S>, Inside<T, S>, usize)) {
        for (last, runs) in self.window.runs.iter().enumerate() {
            for &run in runs {
                let inside = self.inside(run);
                for tap in (0..last + 1).filter(|tap| run.positions & 1 << (output + tap) != 0) {
                    let at =
                        self.at[0].wrapping_add(run.at).wrapping_add(self.strides.line[0].wrapping_mul(output + tap));
                    let values = self
                        .arrange(inside, inlined!(|beyond| clipped(self.simd, self.input, at.wrapping_add(beyond))));
                    visit(values, inside, run.weights[tap]);
                }
            }
        }
    }

    #[inline(always)]
    fn shuffle_xor(self, values: Register<T, S>, round: usize) -> Register<T, S> {
        if self.strides.lanes == Lanes::Channels { shuffle_xor::<T::Real, S>(values, round) } else { values }
    }
}

/// The register at `at`, which may have wrapped, with zeros for what is outside the view.
#[inline(always)]
fn clipped<T: Element, S: Simd>(simd: S, input: View<T>, at: usize) -> Register<T, S> {
    #[cold]
    fn one_by_one<T: Element>(input: View<T>, at: usize) -> [T; 16] {
        let element = |at: usize| if at < input.len() { input.get(at) } else { T::zeroed() };
        std::array::from_fn(|lane| element(at.wrapping_add(lane)))
    }
    match at < input.len().saturating_sub(lanes::<T, S>()) {
        true => input.load(simd, at),
        false => View::of(&one_by_one(input, at)).load(simd, 0),
    }
}

impl<T: Element> Checked<T> for Forward<'_, T> {
    #[inline(always)]
    fn checked<S: Simd>(self, line: Line<T, S>) {
        let zero = T::Real::ZERO.splat(line.simd);
        for output in 0..line.registers {
            let mut total = zero;
            for round in 0..line.strides.rounds {
                let (line, mut sum) = (line.in_round(round), zero);
                line.for_each_tap(
                    output,
                    inlined!(|values, inside, weight| {
                        sum = line
                            .add_product(inside, [sum, values, line.masked(inside, line.weight(self.filter, weight))]);
                    }),
                );
                total += line.shuffle_xor(sum, round);
            }
            line.store(self.output.part(line.at[1] + output * line.strides.line[1], line.count), self.scales, total);
        }
    }
}

impl<T: Element> Checked<T> for Wgrad<'_, T> {
    #[inline(always)]
    fn checked<S: Simd>(self, line: Line<T, S>) {
        for output in 0..line.registers {
            let gradient = line.gradient(self.dy.part(line.at[1] + output * line.strides.line[1], line.count));
            for round in 0..line.strides.rounds {
                let (line, gradient) = (line.in_round(round), line.shuffle_xor(gradient, round));
                line.for_each_tap(
                    output,
                    inlined!(|values, inside, weight| {
                        let (sum, gradient) = (self.sums.skip(line.filter + weight), line.masked(inside, gradient));
                        sum.store(line.simd, 0, line.add_product(inside, [sum.load(line.simd, 0), values, gradient]));
                    }),
                );
            }
        }
    }
}
