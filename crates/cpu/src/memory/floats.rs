//! Elements whose type is a run-time value.

use anyroc_core::tensor::{DataType, Input, Output};
use half::{bf16, f16};

use super::{View, ViewMut, widen_run};
use crate::simd::*;

/// A buffer of any float type, for the few values that go with a whole group of elements.
#[derive(Clone, Copy)]
pub struct Floats<B>(pub B, pub DataType);

impl Floats<Input> {
    #[inline]
    pub fn get(&self, at: usize) -> f64 {
        with_float!(self.1, T => Real::to_f64(View::<T>::new(&self.0).get(at).widen()))
    }

    /// Fills `to` from elements that are `stride` apart.
    pub fn read<R: Real>(&self, at: usize, stride: usize, to: ViewMut<R>) {
        if self.1 == R::TYPE && stride == 1 {
            return to.copy_from(0, View::new(&self.0).part(at, to.len()));
        }
        match (self.1, R::TYPE, stride) {
            (DataType::F16, DataType::F32, 1) => {
                dispatch!(simd => widen_run(simd, View::<f16>::new(&self.0).skip(at), to.cast()))
            }
            (DataType::Bf16, DataType::F32, 1) => {
                dispatch!(simd => widen_run(simd, View::<bf16>::new(&self.0).skip(at), to.cast()))
            }
            _ => (0..to.len()).for_each(|index| to.set(index, R::from_f64(self.get(at + index * stride)))),
        }
    }
}

impl Floats<Output> {
    /// Stores `alpha·value + beta·old`, and does not read the old value if beta is 0.
    #[inline]
    pub fn blend(&self, at: usize, value: f64, [alpha, beta]: [f64; 2]) {
        let value = if beta == 0.0 { alpha * value } else { alpha * value + beta * Floats(*self.0, self.1).get(at) };
        with_float!(self.1, T => ViewMut::new(&self.0).set(at, T::narrow(Real::from_f64(value))));
    }
}
