//! The caller's tensors, of any type and strides, as the sources and sinks of scratch blocks of f32 or f64.

use anyroc_core::tensor::{DataType, Input, Output};
use half::{bf16, f16};

use super::nest::{Loop, Nest, PLAIN};
use crate::memory::{Lookahead, View, ViewMut};
use crate::simd::*;

/// An input of any type.
#[derive(Clone, Copy)]
pub struct Source<'a> {
    bytes: View<'a, u8>,
    data_type: DataType,
}

/// Takes a finished block: where it starts and the loops over it, both as offsets in the output and as channels.
type Epilogue<'a> = &'a (dyn Fn([usize; 2], &[Loop]) + Sync);

/// An output of any type, and how results enter it.
#[derive(Clone, Copy)]
pub struct Sink<'a> {
    bytes: ViewMut<'a, u8>,
    data_type: DataType,
    pub alpha: f64,
    pub beta: f64,
    /// Whether i32 results wrap, as in GEMM, rather than saturate.
    wraps: bool,
    epilogue: Option<Epilogue<'a>>,
}

impl<'a> Source<'a> {
    #[inline]
    pub fn new(input: &'a Input, data_type: DataType) -> Self {
        Self { bytes: View::new(input), data_type }
    }

    pub fn of(bytes: View<'a, u8>, data_type: DataType) -> Self {
        Self { bytes, data_type }
    }

    #[inline]
    pub fn view<T: Element>(self) -> View<'a, T> {
        assert_eq!(T::TYPE, self.data_type);
        self.bytes.cast()
    }

    pub fn get(self, at: usize) -> f64 {
        match self.data_type {
            DataType::I8 => self.view::<i8>().get(at).into(),
            float => with_float!(float, T => self.view::<T>().get(at).widen().to_f64()),
        }
    }

    /// Widens the elements that `loops` reach from `at`.
    pub fn read<R: Real>(self, at: usize, to: ViewMut<R>, loops: &[Loop]) {
        let nest = &Nest::new(loops);
        match (self.data_type, R::TYPE) {
            (DataType::F32, _) => nest.copy::<f32, f32>(self.view().skip(at), to.cast(), PLAIN),
            (DataType::F64, _) => nest.copy::<f64, f64>(self.view().skip(at), to.cast(), PLAIN),
            (DataType::F16, _) => nest.copy::<f16, f32>(self.view().skip(at), to.cast(), PLAIN),
            (DataType::Bf16, _) => nest.copy::<bf16, f32>(self.view().skip(at), to.cast(), PLAIN),
            (_, DataType::F32) => nest.copy::<i8, f32>(self.view().skip(at), to.cast(), PLAIN),
            _ => nest.each(self.view::<i8>().skip(at), to, |value, _| R::from(value)),
        }
    }

    /// Queues the elements that `dims`, as lengths and strides, reach from `at`.
    pub fn foresee(self, at: usize, dims: impl IntoIterator<Item = (usize, usize)>, ahead: &mut Lookahead) {
        ahead.push(self.address(at), self.data_type.size(), dims);
    }

    /// An element's address, for a hint to the cache.
    pub fn address(self, at: usize) -> usize {
        self.bytes.as_ptr().addr() + at * self.data_type.size()
    }
}

impl<'a> Sink<'a> {
    #[inline]
    pub fn new(output: &'a Output, data_type: DataType, alpha: f64, beta: f64) -> Self {
        Self { bytes: ViewMut::new(output), data_type, alpha, beta, wraps: false, epilogue: None }
    }

    /// One that takes results as they are.
    pub fn of(bytes: ViewMut<'a, u8>, data_type: DataType) -> Self {
        Self { bytes, data_type, alpha: 1.0, beta: 0.0, wraps: false, epilogue: None }
    }

    /// The elements, for a kernel that applies alpha and beta itself.
    #[inline]
    pub fn direct<T: Element>(self) -> ViewMut<'a, T> {
        assert_eq!(T::TYPE, self.data_type);
        self.bytes.cast()
    }

    /// Alpha and beta, unless they change nothing.
    pub fn scales<R: Real>(self) -> Option<[R; 2]> {
        ([self.alpha, self.beta] != PLAIN).then(|| [self.alpha, self.beta].map(R::from_f64))
    }

    pub fn with_beta(self, beta: f64) -> Self {
        Self { beta, ..self }
    }

    pub fn wrapping(self) -> Self {
        Self { wraps: true, ..self }
    }

    pub fn then(self, epilogue: Epilogue<'a>) -> Self {
        Self { epilogue: Some(epilogue), ..self }
    }

    /// A solver of images calls this once for each block of the output, when it has written it for the last time.
    #[inline]
    pub fn finished(self, start: [usize; 2], loops: &[Loop]) {
        if let Some(epilogue) = self.epilogue {
            epilogue(start, loops);
        }
    }

    pub fn as_source(self) -> Source<'a> {
        Source { bytes: *self.bytes, data_type: self.data_type }
    }

    /// Finishes the elements that `loops` reach from `at`.
    pub fn write<R: Real>(self, from: View<R>, at: usize, loops: &[Loop]) {
        let (nest, scales) = (&Nest::new(loops), [self.alpha, self.beta]);
        match (self.data_type, R::TYPE) {
            (DataType::F32, DataType::F32) => nest.copy::<f32, f32>(from.cast(), self.direct().skip(at), scales),
            (DataType::F64, _) => nest.copy::<f64, f64>(from.cast(), self.direct().skip(at), scales),
            (DataType::F16, _) => nest.copy::<f32, f16>(from.cast(), self.direct().skip(at), scales),
            (DataType::Bf16, _) => nest.copy::<f32, bf16>(from.cast(), self.direct().skip(at), scales),
            (DataType::I32, _) if self.wraps => {
                let [alpha, beta] = scales.map(|scale| scale as i32);
                nest.add_wrapping(from.cast(), self.direct().skip(at), [alpha, beta])
            }
            (DataType::I32, _) => self.write_from_f64(nest, from, at, |value| value.round_ties_even() as i32),
            (DataType::I8, _) => self.write_from_f64(nest, from, at, |value| value.round_ties_even() as i8),
            _ => self.write_from_f64(nest, from, at, |value| value as f32),
        }
    }

    fn write_from_f64<R: Real, T: Element>(self, nest: &Nest, from: View<R>, at: usize, narrow: impl Fn(f64) -> T) {
        nest.each(from, self.direct::<T>().skip(at), |sum, old| {
            let kept = if self.beta == 0.0 { 0.0 } else { self.beta * old.get(0).widen().to_f64() };
            narrow(self.alpha * sum.to_f64() + kept)
        })
    }
}
