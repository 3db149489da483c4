//! The argmax indices of max pooling. In registers and buffers an index has the type of a value, so that the values'
//! masks can select it: its bits are a u32 for f32, and the same u32 twice for f64.

use anyroc_core::tensor::{DataType, Output};

use crate::convert::{Sink, Store, UNSCALED, Writer};
use crate::memory::{View, ViewMut};
use crate::simd::*;

const fn words<R>() -> usize {
    size_of::<R>() / 4
}

#[inline(always)]
pub fn splat<R: Real, S: Simd>(simd: S, index: u32) -> Vector<R, S> {
    S::u32s::splat(simd, index).bitcast()
}

/// Each lane's number times `step`.
#[inline(always)]
pub fn ramp<R: Real, S: Simd>(simd: S, step: u32) -> Vector<R, S> {
    (S::u32s::from_fn(simd, |word| (word / words::<R>()) as u32) * step).bitcast()
}

/// Adds `offset` to each index.
#[inline(always)]
pub fn offset<S: Simd, V: SimdBase<S, ByteVector = S::u8s>>(indices: V, offset: u32) -> V {
    (indices.bitcast::<S::u32s>() + offset).bitcast()
}

#[inline(always)]
pub fn add<S: Simd, V: SimdBase<S, ByteVector = S::u8s>>(a: V, b: V) -> V {
    (a.bitcast::<S::u32s>() + b.bitcast::<S::u32s>()).bitcast()
}

/// `values` where the two vectors of indices agree, and 0 elsewhere.
#[inline(always)]
pub fn where_equal<R: Real, S: Simd>(simd: S, [a, b]: [Vector<R, S>; 2], values: Vector<R, S>) -> Vector<R, S> {
    a.to_bits().simd_eq(b.to_bits()).select(values, R::ZERO.splat(simd))
}

/// The index of the larger value, or the lower index of a tie. Each argument is a value and its index.
#[inline(always)]
pub fn of_larger<R: Real, S: Simd>([a, at_a]: [Vector<R, S>; 2], [b, at_b]: [Vector<R, S>; 2]) -> Vector<R, S> {
    (b.simd_gt(a) | (b.simd_eq(a) & at_b.to_bits().simd_lt(at_a.to_bits()))).select(at_b, at_a)
}

#[inline(always)]
pub fn get<R: Real>(buffer: View<R>, at: usize) -> u32 {
    buffer.cast().get(at * words::<R>())
}

#[inline(always)]
pub fn set<R: Real>(buffer: ViewMut<R>, at: usize, index: u32) {
    buffer.part(at, 1).cast().fill(index);
}

/// One stored index of `size` bytes.
pub fn read_one(from: View<u8>, size: usize, at: usize) -> u32 {
    match size {
        1 => from.get(at).into(),
        2 => from.cast::<u16>().get(at).into(),
        4 => from.cast::<u32>().get(at),
        _ => from.cast::<u64>().get(at) as u32,
    }
}

pub fn write_one(to: ViewMut<u8>, size: usize, at: usize, index: u32) {
    match size {
        1 => to.set(at, index as u8),
        2 => to.cast().set(at, index as u16),
        4 => to.cast().set(at, index),
        _ => to.cast().set(at, u64::from(index)),
    }
}

/// `count` stored indices of `size` bytes, which are at most a vector's.
#[inline(always)]
pub fn load<R: Real, S: Simd>(simd: S, from: View<u8>, size: usize, at: usize, count: usize) -> Vector<R, S> {
    let loaded: S::u32s = match size {
        1 => from.load_first_bits(simd, at, count).widen().0.widen().0,
        2 => from.cast::<u16>().load_first_bits(simd, at, count).bitcast::<S::u16s>().widen().0,
        4 => from.cast::<u32>().load_first_bits(simd, at, count).bitcast(),
        _ => {
            let (from, half) = (from.cast::<u64>(), count.min(S::u64s::LEN));
            let low: S::u64s = from.load_first_bits(simd, at, half).bitcast();
            low.saturating_narrow(from.load_first_bits(simd, at + half, count - half).bitcast::<S::u64s>())
        }
    };
    if words::<R>() == 1 { loaded.bitcast() } else { loaded.zip_low(loaded).bitcast() }
}

#[inline(always)]
fn store<R: Real, S: Simd>(simd: S, to: ViewMut<u8>, size: usize, at: usize, count: usize, indices: Vector<R, S>) {
    let indices: S::u32s = indices.bitcast();
    let indices = if words::<R>() == 1 { indices } else { indices.unzip_low(indices) };
    let halves = indices.relaxed_narrow(indices);
    match size {
        1 => to.store_first_bits(simd, at, count, halves.relaxed_narrow(halves)),
        2 => to.cast::<u16>().store_first_bits(simd, at, count, halves.bitcast()),
        4 => to.cast::<u32>().store_first_bits(simd, at, count, indices.bitcast()),
        _ => {
            let (to, half, (low, high)) = (to.cast::<u64>(), count.min(S::u64s::LEN), indices.widen());
            to.store_first_bits(simd, at, half, low.bitcast());
            to.store_first_bits(simd, at + half, count - half, high.bitcast());
        }
    }
}

/// Fills `to` with stored indices from `at` on.
pub fn read<R: Real>(from: View<u8>, size: usize, at: usize, stride: usize, to: ViewMut<R>) {
    let from = from.skip(at * size);
    match (stride, size) {
        (1, 1) => dispatch!(simd => read_dense(simd, from, 1, to)),
        (1, _) => dispatch!(simd => read_dense(simd, from, size, to)),
        _ => (0..to.len()).for_each(|at| set(to, at, read_one(from, size, at * stride))),
    }
}

/// A writer of indices of `size` bytes. Its sink's type gives only their size.
pub fn writer<'a, R: Real>(output: &'a Output, size: usize, stride: usize, buffer: ViewMut<'a, R>) -> Writer<'a, R> {
    let (data_type, store): (_, Store<R>) = match size {
        1 => (DataType::I8, write::<R, 1>),
        2 => (DataType::F16, write::<R, 2>),
        4 => (DataType::I32, write::<R, 4>),
        _ => (DataType::I64, write::<R, 8>),
    };
    let mut writer = Writer::new(Sink::new(output, data_type, UNSCALED), stride, &[], buffer);
    writer.store = store;
    writer
}

fn write<R: Real, const SIZE: usize>(sink: &Sink, from: View<R>, at: usize, stride: usize) {
    let to = sink.bytes.skip(at * SIZE);
    match stride {
        1 => dispatch!(simd, from, to => for_each_vector!(at, count in from.len(), lanes_of::<R>(simd) => {
            store::<R, _>(simd, to, SIZE, at, count, from.load_first(simd, at, count));
        })),
        _ => (0..from.len()).for_each(|at| write_one(to, SIZE, at * stride, get(from, at))),
    }
}

#[inline(always)]
fn read_dense<R: Real, S: Simd>(simd: S, from: View<u8>, size: usize, to: ViewMut<R>) {
    from.prefetch(16 * to.len() * size);
    for_each_vector!(at, count in to.len(), lanes::<R, S>() => {
        to.store_first(simd, at, count, load::<R, S>(simd, from, size, at, count));
    });
}
