//! Conversion between the caller's tensors, of any type and strides, and dense buffers of a compute type `R`.
//!
//! A kernel that works between a [`Source`] and a [`Sink`] is compiled for f32 and f64 alone. It need not know of
//! storage types, strides, alpha and beta, or non-temporal stores.
//!
//! | What moves | In | Out |
//! |---|---|---|
//! | One element, as an f64 | [`Source::get`] | [`Sink::set`] |
//! | A run with one stride | [`Source::load`], [`Source::view`] | [`Sink::store`], or a [`Writer`] for short runs |
//! | A [`Block`] of an elementwise loop nest | [`Source::view_block`] | [`Sink::store_block`] |
//! | Any loop nest, with transposes | [`Source::read`] | [`Sink::write`] |

#[cfg(target_arch = "x86_64")]
mod bf16;
mod float8;
mod permutation;
mod post_ops;
mod runs;
mod strided;
mod writer;

#[cfg(target_arch = "x86_64")]
pub use bf16::narrow_two_registers;
pub use float8::Float8;
pub use post_ops::PostOps;
pub use runs::add_to_f64;
pub use strided::{CopyNest, Loop, axis, reversed};
pub use writer::{SLACK, Store, Writer, padded, writer_len};

use anyroc_core::tensor::{DataType, Input, Output, Scalar};

use crate::copy::{Block, copy_block};
use crate::index::ranges;
use crate::memory::{Prefetcher, View, ViewMut, cache};
use crate::simd::*;

/// The alpha and beta that store a result as it is.
pub const UNSCALED: [f64; 2] = [1.0, 0.0];

/// An input whose element type is a run-time value. Offsets and strides count elements.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    bytes: View<'a, u8>,
    data_type: DataType,
    pub needs_prefetch: bool,
}

/// Gets a finished block as a start and loops, each a pair of an offset in the output and a channel number.
type Epilogue<'a> = &'a (dyn Fn([usize; 2], &[Loop]) + Sync);

/// An output of a run-time type. It stores `alpha·result + beta·old`, and never reads the old value if beta is 0.
#[derive(Clone, Copy)]
pub struct Sink<'a> {
    pub bytes: ViewMut<'a, u8>,
    pub data_type: DataType,
    pub alpha: f64,
    pub beta: f64,
    /// Whether i32 results wrap, as in GEMM, rather than saturate.
    pub wraps: bool,
    pub non_temporal: bool,
    pub needs_prefetch: bool,
    pub epilogue: Option<Epilogue<'a>>,
    /// What the epilogue adds, for prefetching. It has the output's type and strides.
    pub residual: Option<Source<'a>>,
    /// The epilogue once more, if a kernel may apply it in its place.
    pub post_ops: Option<PostOps<'a, f32>>,
}

impl<'a> Source<'a> {
    #[inline]
    pub fn new(input: &'a Input, data_type: DataType) -> Self {
        Self::of(View::new(input), data_type)
    }

    pub fn of(bytes: View<'a, u8>, data_type: DataType) -> Self {
        Self { bytes, data_type, needs_prefetch: true }
    }

    pub fn bytes(self) -> View<'a, u8> {
        self.bytes
    }

    pub fn data_type(self) -> DataType {
        self.data_type
    }

    /// The elements, for a kernel that is compiled for their type.
    #[inline]
    pub fn typed<T: Element>(self) -> View<'a, T> {
        assert_eq!(T::TYPE, self.data_type);
        self.bytes.cast()
    }

    #[inline]
    pub fn get(self, at: usize) -> f64 {
        with_element!(self.data_type, T => self.bytes.cast::<T>().get(at).widen_f64())
    }

    /// Fills `to` with the elements from `at` on.
    pub fn load<R: Real>(&self, at: usize, stride: usize, to: ViewMut<R>) {
        with_element!(self.data_type, T => runs::load(self.bytes.cast::<T>().skip(at), stride, to))
    }

    /// As [`Self::load`], but a dense run of `R` is used in place.
    #[inline(always)]
    pub fn view<R: Real>(&self, at: usize, stride: usize, buffer: ViewMut<'a, R>) -> View<'a, R> {
        if self.data_type == R::TYPE && stride == 1 {
            return self.bytes.cast().part(at, buffer.len());
        }
        self.load(at, stride, buffer);
        *buffer
    }

    /// Layout `which` of a block as a dense run: in place, or else in `buffer`. `spare` is as large as `buffer`.
    #[inline]
    pub fn view_block<R: Real, const N: usize>(
        &self,
        block: &Block<N>,
        which: usize,
        [buffer, spare]: [ViewMut<'a, R>; 2],
    ) -> View<'a, R> {
        if block.is_packed(which) {
            return self.view(block.offsets[which], 1, buffer);
        }
        let packed = if self.data_type == R::TYPE { buffer } else { spare }.cast();
        copy_block(self.bytes, packed, self.data_type.size(), &block.packing(which), false);
        Self { bytes: *packed, ..*self }.view(0, 1, buffer)
    }

    /// Copies the elements that `loops` reach from `at`.
    pub fn read<R: Real>(self, at: usize, to: ViewMut<R>, loops: &[Loop]) {
        let nest = CopyNest::new(loops);
        with_element!(self.data_type, T => match self.bytes.cast::<T>().skip(at) {
            from if const { runs::has_vectors::<T, R>() } => nest.copy::<T, <T as Element>::Real>(from, to.cast(), UNSCALED),
            from => nest.each(from, to, |value, _| R::from_f64(value.widen_f64())),
        })
    }

    /// Queues prefetches of what [`Self::read`] would read, unless the hardware does better alone.
    #[inline]
    pub fn prefetch(self, at: usize, loops: &[Loop], queue: &mut Prefetcher) {
        if self.needs_prefetch {
            self.prefetch_cold(at, loops, queue);
        }
    }

    /// The same for any size, such as that of weights, which are seldom in any cache.
    pub fn prefetch_cold(self, at: usize, loops: &[Loop], queue: &mut Prefetcher) {
        queue.push(self.address(at), self.data_type.size(), loops.iter().map(|axis| (axis.len, axis.strides[0])));
    }

    /// An element's address, for prefetching.
    pub fn address(self, at: usize) -> usize {
        self.bytes.as_ptr().addr() + at * self.data_type.size()
    }
}

impl<'a> Sink<'a> {
    #[inline]
    pub fn new(output: &'a Output, data_type: DataType, [alpha, beta]: [f64; 2]) -> Self {
        Self { alpha, beta, ..Self::of(ViewMut::new(output), data_type) }
    }

    /// An unscaled one.
    pub fn of(bytes: ViewMut<'a, u8>, data_type: DataType) -> Self {
        Self {
            bytes,
            data_type,
            alpha: 1.0,
            beta: 0.0,
            wraps: false,
            non_temporal: false,
            needs_prefetch: true,
            epilogue: None,
            residual: None,
            post_ops: None,
        }
    }

    /// Allows non-temporal stores, unless the call reads the output, whose lines are then in the cache already.
    /// Each task must end with [`Self::fence`].
    #[inline]
    pub fn non_temporal_if(self, is_allowed: bool, inputs: &[Input]) -> Self {
        let is_input = |input: &Input| input.address() == self.bytes.as_ptr().addr();
        Self { non_temporal: is_allowed && self.beta == 0.0 && !inputs.iter().any(is_input), ..self }
    }

    #[inline]
    pub fn fence(&self) {
        if self.non_temporal {
            crate::memory::store_fence();
        }
    }

    /// The elements, for a kernel that is compiled for their type and applies alpha and beta itself.
    #[inline]
    pub fn typed<T: Element>(self) -> ViewMut<'a, T> {
        assert_eq!(T::TYPE, self.data_type);
        self.bytes.cast()
    }

    /// Alpha and beta, unless they change nothing.
    #[inline]
    pub fn scales<R: Real>(self) -> Option<[R; 2]> {
        ([self.alpha, self.beta] != UNSCALED).then(|| [self.alpha, self.beta].map(R::from_f64))
    }

    /// Whether a result of type `R` is stored unchanged.
    #[inline]
    pub fn is_plain<R: Real>(&self) -> bool {
        self.data_type == R::TYPE && [self.alpha, self.beta] == UNSCALED
    }

    pub fn as_source(self) -> Source<'a> {
        Source { needs_prefetch: self.needs_prefetch, ..Source::of(*self.bytes, self.data_type) }
    }

    #[inline]
    pub fn set(self, at: usize, value: f64) {
        with_element!(self.data_type, T => {
            let slot = self.bytes.cast::<T>().part(at, 1);
            slot.set(0, runs::blend(value, *slot, [self.alpha, self.beta]))
        })
    }

    /// Stores all of `from`, from element `at` on.
    pub fn store<R: Real>(&self, from: View<R>, at: usize, stride: usize) {
        let (scales, to) = ([self.alpha, self.beta].map(R::from_f64), self.bytes);
        with_element!(self.data_type, T => runs::store(from, to.cast::<T>().skip(at), stride, scales, self.non_temporal))
    }

    /// Stores a dense run to layout 0 of a block. `spare` is as large as the run.
    #[inline]
    pub fn store_block<R: Real, const N: usize>(&self, from: View<R>, block: &Block<N>, spare: ViewMut<R>) {
        if block.is_packed(0) {
            return self.store(from, block.offsets[0], 1);
        }
        let (mut packed, size) = (from.cast(), self.data_type.size());
        if !self.is_plain::<R>() {
            if self.beta != 0.0 {
                copy_block(*self.bytes, spare.cast(), size, &block.packing(0), false);
            }
            Sink { bytes: spare.cast(), non_temporal: false, ..*self }.store(from, 0, 1);
            packed = *spare.cast();
        }
        copy_block(packed, self.bytes, size, &block.unpacking(), self.non_temporal);
    }

    /// Stores to the elements that `loops` reach from `at`.
    pub fn write<R: Real>(self, from: View<R>, at: usize, loops: &[Loop]) {
        let (nest, scales) = (CopyNest::new(loops), [self.alpha, self.beta]);
        if self.wraps && self.data_type == DataType::I32 {
            return nest.add_wrapping::<f32>(from.cast(), self.typed().skip(at), scales.map(|scale| scale as i32));
        }
        if self.data_type == DataType::Bf16 && scales == UNSCALED && nest.narrow_to_bf16(from, self.typed().skip(at)) {
            return;
        }
        with_element!(self.data_type, T => match self.bytes.cast::<T>().skip(at) {
            to if const { T::TYPE.is_float() && runs::has_vectors::<T, R>() } => nest.copy::<<T as Element>::Real, T>(from.cast(), to, scales),
            to => nest.each(from, to, |value, old| runs::blend(value.to_f64(), old, scales)),
        })
    }

    /// The same for exact sums, which it may overwrite.
    pub fn write_integers(self, from: ViewMut<i32>, at: usize, loops: &[Loop]) {
        let (nest, scales) = (CopyNest::new(loops), [self.alpha, self.beta]);
        match self.data_type {
            DataType::I32 if scales == UNSCALED => {
                nest.copy::<f32, f32>(*from.cast(), self.bytes.cast().skip(at), scales)
            }
            DataType::I32 if self.wraps => {
                nest.add_wrapping::<i32>(*from, self.typed().skip(at), scales.map(|scale| scale as i32))
            }
            DataType::F32 if scales == UNSCALED => {
                let span = loops.iter().map(|axis| (axis.len - 1) * axis.strides[0]).sum::<usize>() + 1;
                runs::integers_to_floats(from.part(0, span));
                self.write::<f32>(*from.cast(), at, loops)
            }
            _ => nest.for_each_line(|[read, written], line| {
                let mut buffer = [0f64; 64];
                for piece in ranges(0..line.len, buffer.len()) {
                    let values = ViewMut::of(&mut buffer[..piece.len()]);
                    runs::load(*from.skip(read + piece.start * line.strides[0]), line.strides[0], values);
                    self.store(*values, at + written + piece.start * line.strides[1], line.strides[1]);
                }
            }),
        }
    }

    /// Runs the epilogue, if any. A convolution calls it once for each block of the output, after its last write.
    #[inline]
    pub fn finished(self, start: [usize; 2], loops: &[Loop]) {
        if let Some(epilogue) = self.epilogue {
            epilogue(start, loops);
        }
    }
}

/// A call's operands, marked as the hardware's to prefetch if it does that better.
#[inline]
pub fn with_prefetch_hints<'a>(inputs: [Source<'a>; 2], sink: Sink<'a>) -> ([Source<'a>; 2], Sink<'a>) {
    let needs_prefetch = cache::needs_prefetch(inputs[0].bytes.len() + inputs[1].bytes.len() + sink.bytes.len());
    (inputs.map(|input| Source { needs_prefetch, ..input }), Sink { needs_prefetch, ..sink })
}

/// The value of an alpha or beta of the given type.
#[inline]
pub fn scalar(scalar: Scalar, data_type: DataType) -> f64 {
    match scalar {
        Scalar::Host(value) => value,
        Scalar::Device(input) => Source::new(&input, data_type).get(0),
    }
}
