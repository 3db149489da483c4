//! What a kernel sees of a tile: one line of output registers, and the loads along it.
//!
//! Input registers are loaded whole, and their lanes in the padding are then masked.
#![allow(unsafe_code)]

use super::shape::Lanes;
use super::window::{TapRun, Window};
use crate::memory::{View, ViewMut};
use crate::simd::*;

/// How the tiles of a plan move through memory.
#[derive(Clone, Copy)]
pub struct Strides {
    pub lanes: Lanes,
    /// From one register of a line to the next, in the input and the output.
    pub line: [usize; 2],
    /// One round for each input channel of a group.
    pub rounds: usize,
    /// From one round to the next, in the input and the packed filter.
    pub round: [usize; 2],
}

/// The operands of forward and backward-data, other than the input.
#[derive(Clone, Copy)]
pub struct Forward<'a, T: Element> {
    pub filter: View<'a, T::Real>,
    pub output: ViewMut<'a, T>,
    /// Alpha and beta, unless they change nothing.
    pub scales: Option<[T::Real; 2]>,
}

/// The operands of backward-weights. Each weight of a unit has a register of partial sums.
#[derive(Clone, Copy)]
pub struct Wgrad<'a, T: Element> {
    pub dy: View<'a, T>,
    pub sums: ViewMut<'a, T::Real>,
}

/// One unit of a tile. It holds what it can by value, so that stores do not force the compiler to reload it.
#[derive(Clone, Copy)]
pub struct Line<'a, T, S> {
    pub simd: S,
    pub input: View<'a, T>,
    pub window: &'a Window,
    pub strides: Strides,
    /// Its start in the input and output, and in the packed filter.
    pub at: [usize; 2],
    pub filter: usize,
    /// The registers that hold outputs, and the lanes that do.
    pub registers: usize,
    pub count: usize,
    /// Where it starts to prefetch the next task's input, and the distance to that task's output.
    pub prefetch_at: usize,
    pub ahead: usize,
}

pub type Inside<T, S> = Option<LaneMask<<T as Element>::Real, S>>;
pub type Register<T, S> = Vector<<T as Element>::Real, S>;

impl<T: Element, S: Simd> Line<'_, T, S> {
    /// Panics unless `output` holds the line.
    #[inline(always)]
    pub fn check_bounds(self, output: View<T>) {
        output.part(self.at[1], (self.registers - 1) * self.strides.line[1] + self.count);
    }

    #[inline(always)]
    pub fn in_round(self, round: usize) -> Self {
        let [input, filter] = self.strides.round;
        Self { at: [self.at[0].wrapping_add(round * input), self.at[1]], filter: self.filter + round * filter, ..self }
    }

    #[inline(always)]
    pub fn weight(self, filter: View<T::Real>, at: usize) -> Register<T, S> {
        match self.strides.lanes {
            Lanes::Channels => filter.load(self.simd, self.filter + at),
            _ => filter.get(self.filter + at).splat(self.simd),
        }
    }

    #[inline(always)]
    pub fn weights<const TAPS: usize>(self, filter: View<T::Real>, run: TapRun) -> [Register<T, S>; TAPS] {
        let mut weights = [T::Real::ZERO.splat(self.simd); TAPS];
        for (weight, at) in weights.iter_mut().zip(run.weights) {
            *weight = self.masked(self.inside(run), self.weight(filter, at));
        }
        weights
    }

    #[inline(always)]
    pub fn add_to_wgrad<const TAPS: usize>(self, sums: ViewMut<T::Real>, run: TapRun, totals: [Register<T, S>; TAPS]) {
        for (total, at) in totals.into_iter().zip(run.weights) {
            let sum = sums.part(self.filter + at, lanes::<T, S>());
            sum.store(self.simd, 0, sum.load(self.simd, 0) + self.masked(self.inside(run), total));
        }
    }

    /// The lanes of a tap run that are inside the image, or `None` if the lanes are channels.
    #[inline(always)]
    pub fn inside(self, run: TapRun) -> Inside<T, S> {
        if self.strides.lanes == Lanes::Channels { None } else { Some(LaneMask::new(self.simd, run.lanes)) }
    }

    /// # Safety
    /// `at` must be one of the window's loads, and those must be within the input.
    #[inline(always)]
    pub unsafe fn load(self, at: usize, inside: Inside<T, S>) -> Register<T, S> {
        self.arrange(
            inside,
            inlined!(|beyond| {
                // SAFETY: the caller promises that this load is within the input.
                unsafe { self.input.part_unchecked(at.wrapping_add(beyond), lanes::<T, S>()) }.load(self.simd, 0)
            }),
        )
    }

    /// Makes one register from `load`. Lanes that are not `inside` may hold anything until [`Self::add_product`].
    #[inline(always)]
    pub fn arrange(self, inside: Inside<T, S>, load: impl Fn(usize) -> Register<T, S>) -> Register<T, S> {
        let first = load(0);
        let values = match self.strides.lanes {
            Lanes::Channels | Lanes::Columns => first,
            Lanes::EvenColumns => first.unzip_low(load(lanes::<T, S>())),
            Lanes::DoubledColumns => first.zip_low(first),
        };
        self.masked(inside, values)
    }

    /// Zeroes the lanes outside the image. Both factors need it, since 0 times an infinity is NaN.
    #[inline(always)]
    pub fn masked(self, inside: Inside<T, S>, values: Register<T, S>) -> Register<T, S> {
        if let Some(inside) = inside { inside.factor(values) } else { values }
    }

    /// `sum + values * factor`, for values that were loaded with `inside`.
    #[inline(always)]
    pub fn add_product(self, inside: Inside<T, S>, [sum, values, factor]: [Register<T, S>; 3]) -> Register<T, S> {
        if let Some(inside) = inside { inside.add_product([sum, values, factor]) } else { values.mul_add(factor, sum) }
    }

    #[inline(always)]
    pub fn gradient(self, dy: View<T>) -> Register<T, S> {
        dy.prefetch_l2(self.ahead);
        dy.load_first(self.simd, 0, self.count)
    }

    #[inline(always)]
    pub fn store(self, output: ViewMut<T>, scales: Option<[T::Real; 2]>, mut sum: Register<T, S>) {
        if let Some([alpha, beta]) = scales {
            sum *= alpha;
            if beta != T::Real::ZERO {
                sum = output.load_first(self.simd, 0, self.count).mul_add(beta, sum);
            }
        }
        output.store_first(self.simd, 0, self.count, sum);
        output.prefetch_l2(self.ahead);
    }
}
