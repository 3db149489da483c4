//! Runs one tile for all the channels of a block of groups, with the kernel that suits it.

#![allow(unsafe_code)]

use std::ops::Range;

use super::checked::Checked;
use super::line::{Line, Strides};
use super::output_stationary::OutputStationary;
use super::shape::{Lanes, MAX_RUN};
use super::weight_stationary::WeightStationary;
use super::window::Tile;
use crate::memory::View;
use crate::simd::*;

pub trait Kernel<T: Element>: OutputStationary<T> + WeightStationary<T> + Checked<T> {}
impl<T: Element, K: OutputStationary<T> + WeightStationary<T> + Checked<T>> Kernel<T> for K {}

/// What one kernel call takes: a register of channels, or an output plane. Offsets are from the start of its block.
#[derive(Clone, Copy)]
pub struct Unit {
    pub channel: usize,
    pub input: usize,
    pub output: usize,
    pub filter: usize,
    /// The part of the input that it prefetches.
    pub prefetch_at: usize,
}

/// What a task's tiles share.
#[derive(Clone, Copy)]
pub struct Block<'a, T, K> {
    pub kernel: K,
    pub slides: bool,
    pub input: View<'a, T>,
    pub strides: Strides,
    pub units: &'a [Unit],
    pub channels: usize,
    /// The distance to the next task in the input and the output. Each tile prefetches its counterpart there.
    pub ahead: [usize; 2],
}

impl<T: Element, K: Kernel<T>> Block<'_, T, K> {
    #[inline(always)]
    pub fn run<S: Simd>(&self, simd: S, tile: Tile) {
        // The fast kernels take long to compile, and hardly any processor has only SSE2.
        if const { !is_avx2::<S>() && !has_32_registers::<S>() } {
            self.run_checked(simd, tile)
        } else if self.stays_inside::<S>(tile) {
            // SAFETY: `stays_inside` holds.
            unsafe { self.run_inside(simd, tile) }
        } else {
            self.run_at_end(simd, tile)
        }
    }

    /// # Safety
    /// [`Self::stays_inside`] must hold for the tile.
    #[inline(always)]
    unsafe fn run_inside<S: Simd>(&self, simd: S, tile: Tile) {
        macro_rules! form {
            ($lanes:ident, $($method:tt)*) => {
                // SAFETY: the caller has checked that every load is within the input.
                self.enter(simd, tile, || Lanes::$lanes, inlined!(|kernel, line| unsafe { kernel.$($method)*(line) }))
            };
        }
        match (self.strides.lanes, self.slides.then(|| tile.window.runs[MAX_RUN - 1].len())) {
            (Lanes::Channels, None) => form!(Channels, output_stationary),
            (Lanes::Columns, None) => form!(Columns, output_stationary),
            (Lanes::EvenColumns, None) => form!(EvenColumns, output_stationary),
            (Lanes::DoubledColumns, None) => form!(DoubledColumns, output_stationary),
            (Lanes::Channels, Some(3)) => form!(Channels, slide::<S, 3>),
            (Lanes::Channels, Some(2)) => form!(Channels, slide::<S, 2>),
            (Lanes::Columns, Some(3)) => form!(Columns, slide::<S, 3>),
            _ => self.run_checked(simd, tile),
        }
    }

    fn run_checked<S: Simd>(&self, simd: S, tile: Tile) {
        self.enter(simd, tile, || self.strides.lanes, inlined!(|kernel, line| kernel.checked(line)))
    }

    /// Whether every load of a tile, for every unit and round, is within the input.
    #[inline(always)]
    fn stays_inside<S: Simd>(&self, tile: Tile) -> bool {
        let (Strides { lanes: kind, rounds, round, .. }, &Range { start, end }) = (self.strides, &tile.window.reach);
        let first = tile.at[0].wrapping_add(self.units[0].input).wrapping_add_signed(start);
        let last = tile.at[0].wrapping_add(self.units[self.units.len() - 1].input).wrapping_add_signed(end);
        let beyond = (rounds - 1) * round[0] + kind.loads() * lanes::<T, S>() - 1;
        first <= last && last.saturating_add(beyond) <= self.input.len()
    }

    /// At either end of the tensor, the whole-register loads of some units would be out of bounds.
    #[cold]
    #[inline(never)]
    fn run_at_end<S: Simd>(&self, simd: S, tile: Tile) {
        for block in self.units.chunks(1).map(|units| Self { units, ..*self }) {
            if block.stays_inside::<S>(tile) { block.run(simd, tile) } else { block.run_checked(simd, tile) }
        }
    }

    /// One function for each kernel, so that each gets all the registers. `kind` is a closure so that it is a constant.
    #[inline(never)]
    fn enter<S: Simd>(&self, simd: S, tile: Tile, kind: impl Fn() -> Lanes, form: impl Fn(K, Line<T, S>)) {
        simd.vectorize(inlined!(|| {
            let (Self { kernel, input, strides, units, channels, ahead, .. }, Tile { at, window }) = (*self, tile);
            let strides = Strides { lanes: kind(), ..strides };
            // Only a window's last loads are new, so only they are prefetched.
            let newest = (window.reach.end as usize)
                .wrapping_sub(strides.line[0].wrapping_mul(window.registers - 1))
                .wrapping_sub(1);
            for unit in units {
                let count = if strides.lanes == Lanes::Channels { channels - unit.channel } else { window.columns };
                let (registers, count, filter) = (window.registers, count.min(lanes::<T, S>()), unit.filter);
                let prefetch_at = at[0].wrapping_add(newest).wrapping_add(ahead[0]).wrapping_add(unit.prefetch_at);
                let (at, ahead) = ([at[0].wrapping_add(unit.input), at[1] + unit.output], ahead[1]);
                form(kernel, Line { simd, input, window, strides, at, filter, registers, count, prefetch_at, ahead });
            }
        }))
    }
}
