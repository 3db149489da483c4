//! Typed, bounds-checked access to buffers that may alias and that several threads share.
//!
//! A view copies values in and out and never returns a reference, so an input may be the output or interleave with it.
//! The one rule left to a kernel is that no task writes an element that another task of the same job touches.
//! Taking a [`View::part`] before a loop lets the compiler drop the checks inside it.
#![allow(unsafe_code)]

use std::marker::PhantomData;

use anyroc_core::tensor::{Input, Output};
use bytemuck::Pod;

use super::access;
use crate::simd::*;

#[derive(Clone, Copy)]
pub struct View<'a, T> {
    start: *const T,
    len: usize,
    memory: PhantomData<&'a [T]>,
}

/// It dereferences to a [`View`] of the same elements.
#[derive(Clone, Copy)]
pub struct ViewMut<'a, T>(View<'a, T>);

// SAFETY: the elements are plain data, and tasks keep to the rule above.
unsafe impl<T: Pod> Send for View<'_, T> {}
// SAFETY: as for `Send`.
unsafe impl<T: Pod> Sync for View<'_, T> {}

/// A masked access spans a whole register's bytes, so for a narrow type it would cross cache lines needlessly.
const fn masks_are_free<T: Element, S: Simd>() -> bool {
    is_avx512::<S>() && size_of::<T>() == size_of::<T::Real>()
}

#[cold]
#[inline(never)]
fn out_of_bounds(at: usize, count: usize, len: usize) -> ! {
    panic!("{count} elements at {at} are outside a view of {len}")
}

impl<'a, T: Pod> View<'a, T> {
    #[inline(always)]
    pub fn new(input: &'a Input) -> Self {
        let start = std::ptr::with_exposed_provenance(input.address());
        Self { start, len: input.bytes() / size_of::<T>(), memory: PhantomData }
    }

    #[inline(always)]
    pub fn of(slice: &'a [T]) -> Self {
        Self { start: slice.as_ptr(), len: slice.len(), memory: PhantomData }
    }

    #[inline(always)]
    pub fn len(self) -> usize {
        self.len
    }

    #[inline(always)]
    pub fn is_empty(self) -> bool {
        self.len == 0
    }

    /// [`Self::part`] for a loop whose whole reach was checked beforehand.
    ///
    /// # Safety
    /// The part must be empty, or lie within a view that this one was cut from.
    #[inline(always)]
    pub unsafe fn part_unchecked(self, at: usize, len: usize) -> Self {
        Self { start: self.start.wrapping_add(at), len, ..self }
    }

    /// # Safety
    /// As for [`Self::part_unchecked`].
    #[inline(always)]
    pub unsafe fn at_address(self, address: usize, len: usize) -> Self {
        Self { start: self.start.with_addr(address), len, ..self }
    }

    /// An empty view further on, which the compiler must keep in a register of its own.
    #[inline(always)]
    pub fn advanced(self, by: usize) -> Self {
        Self { start: self.start.with_addr(opaque_add(self.start.addr(), by * size_of::<T>())), len: 0, ..self }
    }

    #[inline(always)]
    pub fn as_ptr(self) -> *const T {
        self.start
    }

    #[inline(always)]
    pub fn part(self, at: usize, len: usize) -> Self {
        if len > self.len || at > self.len - len {
            out_of_bounds(at, len, self.len);
        }
        Self { start: self.start.wrapping_add(at), len, ..self }
    }

    #[inline(always)]
    pub fn skip(self, at: usize) -> Self {
        self.part(at, self.len.saturating_sub(at))
    }

    /// The same bytes as another type, at any alignment.
    #[inline(always)]
    pub fn cast<U: Pod>(self) -> View<'a, U> {
        View { start: self.start.cast(), len: self.len * size_of::<T>() / size_of::<U>(), memory: PhantomData }
    }

    #[inline(always)]
    pub fn get(self, at: usize) -> T {
        // SAFETY: `part` checks the bounds, here and below.
        unsafe { self.part(at, 1).start.read_unaligned() }
    }

    /// The bits from element `at` on, as a vector of any size and type.
    #[inline(always)]
    pub fn load_bits<S: Simd, V: SimdBase<S>>(self, simd: S, at: usize) -> V {
        let from = self.part(at, size_of::<V::Array>().div_ceil(size_of::<T>())).start;
        // SAFETY: in bounds, and a vector's array holds plain numbers.
        V::load_array(simd, unsafe { from.cast::<V::Array>().read_unaligned() })
    }

    /// The bits of `count` elements, or of as many as fit a register, and then zeros.
    #[inline(always)]
    pub fn load_first_bits<S: Simd>(self, simd: S, at: usize, count: usize) -> S::u8s {
        let count = count.min(S::u8s::LEN / size_of::<T>());
        // SAFETY: in bounds, and within a register.
        unsafe { access::load_first(simd, self.part(at, count).start, count) }
    }

    /// Brings an element's line to L1. `at` may be out of bounds.
    #[inline(always)]
    pub fn prefetch(self, at: usize) {
        access::prefetch::<true>(self.start.wrapping_add(at).cast());
    }

    /// The same for L2.
    #[inline(always)]
    pub fn prefetch_l2(self, at: usize) {
        access::prefetch::<false>(self.start.wrapping_add(at).cast());
    }
}

impl<T: Element> View<'_, T> {
    /// [`lanes`] elements, widened.
    #[inline(always)]
    pub fn load<S: Simd>(self, simd: S, at: usize) -> Vector<T::Real, S> {
        if const { size_of::<T>() == size_of::<T::Real>() } {
            return T::widen_vector(simd, self.load_bits(simd, at));
        }
        let mut bytes = S::u8s::splat(simd, 0);
        let from = self.part(at, lanes::<T, S>()).cast::<u8>();
        ViewMut::of(bytes.as_mut_slice()).copy_from(0, from);
        T::widen_vector(simd, bytes)
    }

    /// `count` elements, or [`lanes`] if that is fewer, widened, and then zeros.
    #[inline(always)]
    pub fn load_first<S: Simd>(self, simd: S, at: usize, count: usize) -> Vector<T::Real, S> {
        if const { !masks_are_free::<T, S>() } && count >= lanes::<T, S>() {
            return self.load(simd, at);
        }
        T::widen_vector(simd, self.load_first_bits(simd, at, count.min(lanes::<T, S>())))
    }
}

impl<'a, T: Pod> ViewMut<'a, T> {
    #[inline(always)]
    pub fn new(output: &'a Output) -> Self {
        Self(View::new(output))
    }

    #[inline(always)]
    pub fn of(slice: &'a mut [T]) -> Self {
        Self(View { start: slice.as_mut_ptr(), len: slice.len(), memory: PhantomData })
    }

    #[inline(always)]
    pub fn as_mut_ptr(self) -> *mut T {
        self.0.start.cast_mut()
    }

    #[inline(always)]
    pub fn part(self, at: usize, len: usize) -> Self {
        Self(self.0.part(at, len))
    }

    /// # Safety
    /// As for [`View::part_unchecked`].
    #[inline(always)]
    pub unsafe fn part_unchecked(self, at: usize, len: usize) -> Self {
        // SAFETY: the caller keeps the same contract.
        Self(unsafe { self.0.part_unchecked(at, len) })
    }

    /// # Safety
    /// As for [`View::part_unchecked`].
    #[inline(always)]
    pub unsafe fn at_address(self, address: usize, len: usize) -> Self {
        // SAFETY: the caller keeps the same contract.
        Self(unsafe { self.0.at_address(address, len) })
    }

    #[inline(always)]
    pub fn skip(self, at: usize) -> Self {
        Self(self.0.skip(at))
    }

    /// Consecutive parts of these lengths.
    pub fn split<const N: usize>(self, lens: [usize; N]) -> [Self; N] {
        let mut end = 0;
        lens.map(|len| {
            end += len;
            self.part(end - len, len)
        })
    }

    #[inline(always)]
    pub fn cast<U: Pod>(self) -> ViewMut<'a, U> {
        ViewMut(self.0.cast())
    }

    #[inline(always)]
    pub fn set(self, at: usize, value: T) {
        // SAFETY: `part` checks the bounds, here and below.
        unsafe { self.part(at, 1).as_mut_ptr().write_unaligned(value) }
    }

    #[inline(always)]
    pub fn fill(self, value: T) {
        (0..self.len).for_each(|at| self.set(at, value));
    }

    /// Copies all of `from`, which may overlap this view, to element `at` on.
    #[inline(always)]
    pub fn copy_from(self, at: usize, from: View<T>) {
        let to = self.part(at, from.len).as_mut_ptr();
        // SAFETY: both ranges are in bounds, and bytes need no alignment.
        unsafe { from.start.cast::<u8>().copy_to(to.cast(), from.len * size_of::<T>()) }
    }

    #[inline(always)]
    pub fn store_bits<S: Simd, V: SimdBase<S>>(self, at: usize, bits: V) {
        let to = self.part(at, size_of::<V::Array>().div_ceil(size_of::<T>())).as_mut_ptr();
        // SAFETY: in bounds, and any bits are a `T`.
        unsafe { to.cast::<V::Array>().write_unaligned(bits.to_array()) }
    }

    /// Stores `count` elements, or as many as the register holds.
    #[inline(always)]
    pub fn store_first_bits<S: Simd>(self, _: S, at: usize, count: usize, bits: S::u8s) {
        let count = count.min(S::u8s::LEN / size_of::<T>());
        // SAFETY: in bounds, and within a register.
        unsafe { access::store_first::<T, S>(self.part(at, count).as_mut_ptr(), count, bits) }
    }

    /// Stores a register, non-temporally if it is aligned to its size. See [`super::store_fence`].
    #[inline(always)]
    pub fn store_bits_nt<S: Simd>(self, _: S, at: usize, bits: S::u8s) {
        let to = self.part(at, S::u8s::LEN.div_ceil(size_of::<T>())).as_mut_ptr();
        // SAFETY: `part` checks that the whole register is in bounds.
        unsafe { access::store_nt::<S>(to.cast(), S::u8s::LEN, bits) }
    }
}

impl ViewMut<'_, u32> {
    /// Stores the lanes whose bits are set in `mask`.
    #[inline(always)]
    pub fn store_lanes<S: Simd>(self, _: S, at: usize, mask: u32, words: S::u32s) {
        let to = self.part(at, (u32::BITS - mask.leading_zeros()) as usize).as_mut_ptr();
        // SAFETY: the last of those lanes is in bounds.
        unsafe { access::store_lanes::<S>(to, mask, words) }
    }
}

impl<T: Element> ViewMut<'_, T> {
    /// [`lanes`] elements, narrowed.
    #[inline(always)]
    pub fn store<S: Simd>(self, simd: S, at: usize, values: Vector<T::Real, S>) {
        let bytes = T::narrow_vector(simd, values);
        if const { size_of::<T>() == size_of::<T::Real>() } {
            return self.store_bits(at, bytes);
        }
        self.copy_from(at, View::of(bytes.as_slice()).cast().part(0, lanes::<T, S>()));
    }

    /// As [`Self::store_first`], but with `non_temporal` a whole vector goes as in [`Self::store_bits_nt`].
    #[inline(always)]
    pub fn store_as<S: Simd>(self, simd: S, at: usize, count: usize, values: Vector<T::Real, S>, non_temporal: bool) {
        if !non_temporal || count < lanes::<T, S>() {
            return self.store_first(simd, at, count, values);
        }
        let to = self.part(at, lanes::<T, S>()).cast::<u8>();
        // SAFETY: in bounds, and narrowed lanes fit in a register.
        unsafe { access::store_nt::<S>(to.as_mut_ptr(), to.len(), T::narrow_vector(simd, values)) }
    }

    /// `count` elements, or [`lanes`] if that is fewer, narrowed.
    #[inline(always)]
    pub fn store_first<S: Simd>(self, simd: S, at: usize, count: usize, values: Vector<T::Real, S>) {
        if const { !masks_are_free::<T, S>() } && count >= lanes::<T, S>() {
            return self.store(simd, at, values);
        }
        self.store_first_bits(simd, at, count.min(lanes::<T, S>()), T::narrow_vector(simd, values));
    }
}

impl<'a, T> std::ops::Deref for ViewMut<'a, T> {
    type Target = View<'a, T>;

    #[inline(always)]
    fn deref(&self) -> &View<'a, T> {
        &self.0
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn partial_accesses_touch_only_their_elements() {
        for count in 0..=4 {
            let (source, mut target) = ([1.0f32, 2.0, 3.0, 4.0], [half::f16::MAX; 6]);
            let (from, to) = (View::of(&source[..count]), ViewMut::of(&mut target));
            dispatch!(simd => to.store_first(simd, 1, count, from.load_first(simd, 0, count)));
            let expected = (0..6).map(|at| if (1..=count).contains(&at) { at as f32 } else { 65504.0 });
            assert!(target.iter().map(|value| value.to_f32()).eq(expected));
        }
    }

    #[test]
    #[should_panic(expected = "outside a view of 3")]
    fn an_access_past_the_end_panics() {
        dispatch!(simd => _ = View::of(&[0f32; 3]).load(simd, 0));
    }
}
