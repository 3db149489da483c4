//! Single numbers and dense runs, between the type that an operand stores and a [`Number`].

use anyroc_core::ops::blas::{Factor, Scalars};
use anyroc_core::tensor::DataType;
use bytemuck::Pod;
use half::{bf16, f16};
use num_complex::{Complex32, Complex64};

use super::number::Number;
use crate::memory::{View, ViewMut, narrow_run, widen_run};
use crate::simd::{Element, Real, dispatch};

/// A type that operands store.
trait Stored: Pod {
    fn load<N: Number>(self) -> N;
    fn store<N: Number>(value: N) -> Self;
}

macro_rules! stored {
    ($($type:ty: |$own:ident| $load:expr, |$wide:ident| $store:expr;)*) => {$(
        impl Stored for $type {
            #[inline(always)]
            fn load<N: Number>(self) -> N {
                let $own = self;
                N::from_wide($load)
            }

            #[inline(always)]
            fn store<N: Number>(value: N) -> Self {
                let $wide = value.to_wide();
                $store
            }
        }
    )*};
}

stored! {
    f16: |own| own.to_f64().into(), |wide| f16::from_f32(wide.re as f32);
    bf16: |own| own.to_f64().into(), |wide| bf16::from_f32(wide.re as f32);
    f32: |own| f64::from(own).into(), |wide| wide.re as f32;
    f64: |own| own.into(), |wide| wide.re;
    i8: |own| f64::from(own).into(), |wide| wide.re as i8;
    i32: |own| f64::from(own).into(), |wide| wide.re as i32;
    i64: |own| (own as f64).into(), |wide| wide.re as i64;
    Complex32: |own| own.to_wide(), |wide| Complex32::from_wide(wide);
    Complex64: |own| own, |wide| wide;
}

macro_rules! with_stored {
    ($data_type:expr, $name:ident => $body:expr) => {
        with_stored!(@arms $data_type, $name, $body,
            F16 f16, Bf16 bf16, F32 f32, F64 f64, I8 i8, I32 i32, I64 i64, C32 Complex32, C64 Complex64)
    };
    (@arms $data_type:expr, $name:ident, $body:expr, $($variant:ident $type:ty),*) => {
        match $data_type {
            $(DataType::$variant => {
                type $name = $type;
                $body
            })*
            other => unreachable!("BLAS has no {other}"),
        }
    };
}

pub fn element<N: Number>(bytes: View<u8>, data_type: DataType, at: usize) -> N {
    with_stored!(data_type, T => bytes.cast::<T>().get(at).load())
}

pub fn set_element<N: Number>(bytes: ViewMut<u8>, data_type: DataType, at: usize, value: N) {
    with_stored!(data_type, T => bytes.cast().set(at, T::store(value)));
}

/// The values of a call's alpha and beta.
#[inline]
pub fn factors<N: Number>(scalars: &Scalars, factors: [Factor; 2]) -> [N; 2] {
    [0, 1].map(|which| match &factors[which] {
        Factor::Host(value) => N::from_wide(*value),
        Factor::Device(input) => element(View::new(input), scalars.types[which], 0),
    })
}

pub fn widen<T: Element<Real = f32>>(from: View<T>, to: ViewMut<f32>) {
    dispatch!(simd => widen_run(simd, from, to));
}

pub fn narrow<T: Element<Real = f32>>(from: View<f32>, to: ViewMut<T>) {
    dispatch!(simd => narrow_run(simd, from, to, [Real::ONE, Real::ZERO], false));
}
