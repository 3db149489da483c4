//! Runs of any stored type and stride, as dense runs of the compute type in the first-level cache.
//!
//! A kernel that works between these is compiled for f32 and f64 alone, and need not know of alpha, beta, the ends
//! of vectors or stores that pass the cache by.

use anyroc_core::tensor::Output;

use crate::memory::cache::{self, LINE};
use crate::memory::{View, ViewMut, finish_streaming, narrow_run, widen_run};
use crate::simd::*;

/// The elements that a kernel may write past the end of a run: two of the widest registers.
pub const SLACK: usize = 32;

/// A writer passes its elements on once it holds this many. Longer bursts of stores would stall the kernel.
const HELD: usize = 512;

/// The moves of one stored type. In both, the dense run sets the length and `step` counts stored elements.
#[derive(Clone, Copy)]
pub struct Storage<R> {
    pub size: usize,
    /// Whether the stored type is `R`.
    pub is_wide: bool,
    pub read: fn(from: View<u8>, step: usize, to: ViewMut<R>),
    pub write: fn(from: View<R>, to: &Target<R>),
}

impl<R: Real> Storage<R> {
    pub fn of<T: Element<Real = R>>() -> Self {
        Self {
            size: size_of::<T>(),
            is_wide: T::TYPE == R::TYPE,
            read: |from, step, to| match from.cast::<T>() {
                from if step == 1 => dispatch!(simd => widen_run(simd, from, to)),
                from => (0..to.len()).for_each(|at| to.set(at, from.get(at * step).widen())),
            },
            write: |from, to| match to.memory.cast::<T>() {
                memory if to.step != 1 => scatter(from, memory, to.step, to.scalars),
                memory => dispatch!(simd => write_dense(simd, from, memory, to)),
            },
        }
    }

    /// Fills `to` from element `offset` of `from` on.
    #[inline(always)]
    pub fn load(&self, from: View<u8>, offset: usize, step: usize, to: ViewMut<R>) {
        (self.read)(from.skip(offset * self.size), step, to);
    }

    /// The same run, but in the caller's memory if it lies so there.
    #[inline(always)]
    pub fn view<'a>(&self, from: View<'a, u8>, offset: usize, step: usize, buffer: ViewMut<'a, R>) -> View<'a, R> {
        if self.is_wide && step == 1 {
            return from.cast().part(offset, buffer.len());
        }
        self.load(from, offset, step, buffer);
        *buffer
    }
}

impl Storage<f64> {
    /// For a kernel whose sums are too long for `T`'s own compute type, and so dwarf these scalar moves.
    pub fn widened<T: Element>() -> Self {
        Self {
            size: size_of::<T>(),
            is_wide: false,
            read: |from, step, to| {
                (0..to.len()).for_each(|at| to.set(at, from.cast::<T>().get(at * step).widen().to_f64()))
            },
            write: |from, to| {
                let (memory, [alpha, beta]) = (to.memory.cast::<T>(), to.scalars);
                for (at, place) in (0..from.len()).map(|at| (at, at * to.step)) {
                    let value = alpha * from.get(at);
                    let value = if beta == 0.0 { value } else { value + beta * memory.get(place).widen().to_f64() };
                    memory.set(place, T::narrow(T::Real::from_f64(value)));
                }
            },
        }
    }
}

/// Where runs go, as `alpha·run + beta·old`.
#[derive(Clone, Copy)]
pub struct Target<'a, R> {
    pub memory: ViewMut<'a, u8>,
    pub step: usize,
    scalars: [R; 2],
    streaming: bool,
}

impl<'a, R: Real> Target<'a, R> {
    pub fn new(output: &'a Output, step: usize, alpha: f64, beta: f64) -> Self {
        let streaming = step == 1 && beta == 0.0 && cache::overflows(output.bytes());
        Self { memory: ViewMut::new(output), step, scalars: [alpha, beta].map(R::from_f64), streaming }
    }

    /// Keeps stores in the cache if `is_read`, since the lines are there already.
    pub fn also_read(self, is_read: bool) -> Self {
        Self { streaming: self.streaming && !is_read, ..self }
    }
}

fn scatter<T: Element>(from: View<T::Real>, to: ViewMut<T>, step: usize, [alpha, beta]: [T::Real; 2]) {
    for at in 0..from.len() {
        let value = alpha * from.get(at);
        to.set(
            at * step,
            T::narrow(if beta == T::Real::ZERO { value } else { value + beta * to.get(at * step).widen() }),
        );
    }
}

#[inline(always)]
fn write_dense<T: Element, S: Simd>(simd: S, from: View<T::Real>, to: ViewMut<T>, target: &Target<T::Real>) {
    let (line, register) = (LINE / size_of::<T>(), S::u8s::LEN / size_of::<T>());
    let head =
        from.len().min(if target.streaming { to.as_ptr().addr().wrapping_neg() % LINE / size_of::<T>() } else { !0 });
    let end = head + (from.len() - head) / line * line;
    for at in (head..end).step_by(register) {
        let (mut bits, from) = (S::u8s::splat(simd, 0), from.part(at, register));
        for part in (0..register).step_by(lanes::<T, S>()) {
            ViewMut::of(bits.as_mut_slice()).cast::<T>().store(simd, part, from.load(simd, part) * target.scalars[0]);
        }
        to.stream_bits(simd, at, bits);
    }
    for (at, len) in [(0, head), (end, from.len() - end)] {
        narrow_run(simd, from.part(at, len), to.skip(at), target.scalars, false);
    }
}

/// Collects runs and joins those that follow each other, so that even short ones leave as whole cache lines. The
/// last of them are written when it is dropped.
pub struct Writer<'a, R: Real> {
    storage: Storage<R>,
    target: Target<'a, R>,
    buffer: ViewMut<'a, R>,
    /// The offset in the target of the first of the `len` elements that the buffer holds.
    start: usize,
    len: usize,
}

/// The buffer that a [`Writer`] needs for runs of at most `longest`.
pub fn writer_room(longest: usize) -> usize {
    (HELD + longest + SLACK).next_multiple_of(SLACK)
}

impl<'a, R: Real> Writer<'a, R> {
    pub fn new(storage: Storage<R>, target: Target<'a, R>, buffer: ViewMut<'a, R>) -> Self {
        Self { storage, target, buffer, start: 0, len: 0 }
    }

    /// Room for the `len` elements from `offset` on and then [`SLACK`], to be filled before the next call.
    #[inline(always)]
    pub fn run(&mut self, offset: usize, len: usize) -> ViewMut<'a, R> {
        if offset != self.start + self.len * self.target.step {
            self.pass_on(0);
            self.start = offset;
        } else if self.len >= HELD {
            let size = self.storage.size;
            let in_last_line = (self.target.memory.as_ptr().addr() + offset * size) % LINE;
            self.pass_on(if self.target.streaming { in_last_line >> size.trailing_zeros() } else { 0 });
        }
        self.len += len;
        self.buffer.part(self.len - len, len + SLACK)
    }

    #[inline(never)]
    fn pass_on(&mut self, kept: usize) {
        let count = self.len - kept;
        if count > 0 {
            let memory = self.target.memory.skip(self.start * self.storage.size);
            (self.storage.write)(*self.buffer.part(0, count), &Target { memory, ..self.target });
        }
        if kept > 0 {
            self.buffer.copy_from(0, *self.buffer.part(count, kept));
        }
        (self.start, self.len) = (self.start + count * self.target.step, kept);
    }
}

impl<R: Real> Drop for Writer<'_, R> {
    fn drop(&mut self) {
        // A second panic would end the process.
        if !std::thread::panicking() {
            self.pass_on(0);
        }
        if self.target.streaming {
            finish_streaming();
        }
    }
}

/// Cuts consecutive pieces of these lengths from a thread's scratch memory.
pub fn carve<R: Real, const N: usize>(memory: ViewMut<R>, lens: [usize; N]) -> [ViewMut<R>; N] {
    let mut at = 0;
    lens.map(|len| {
        at += len.next_multiple_of(SLACK);
        memory.part(at - len.next_multiple_of(SLACK), len)
    })
}

/// The scratch memory that [`carve`] needs.
pub fn carved_len<const N: usize>(lens: [usize; N]) -> usize {
    lens.iter().fold(0, |sum: usize, len| sum.saturating_add(len.next_multiple_of(SLACK)))
}
