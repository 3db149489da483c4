//! Dense runs between a stored type and the compute type.

use anyroc_core::ops::elementwise::Function;
use anyroc_core::tensor::DataType;
use bytemuck::Pod;
use half::{bf16, f16};

use super::kernels::{Kernel, activation_kernel, kernel};
use crate::memory::{View, ViewMut, narrow_run, widen_run};
use crate::simd::*;

pub struct Conversions<R> {
    /// `to` sets the length.
    pub widen: fn(from: View<u8>, to: ViewMut<R>),
    /// Stores `alpha·from + beta·to`. `from` sets the length.
    pub narrow: fn(from: View<R>, to: ViewMut<u8>, scalars: [R; 2], streaming: bool),
}

/// A compute type, which has conversions for the types that can lead to it.
pub trait Compute: Real {
    fn conversions(data_type: DataType) -> Conversions<Self>;

    /// A kernel that takes runs of this stored type as they are, if there is one.
    fn direct_kernel(function: Function, data_type: DataType) -> Option<Kernel<Self>> {
        (data_type == Self::TYPE).then(|| kernel(function))
    }
}

impl Compute for f32 {
    fn conversions(data_type: DataType) -> Conversions<f32> {
        match data_type {
            DataType::I8 => by_vectors::<i8>(),
            DataType::F16 => by_vectors::<f16>(),
            DataType::Bf16 => by_vectors::<bf16>(),
            _ => by_vectors::<f32>(),
        }
    }

    fn direct_kernel(function: Function, data_type: DataType) -> Option<Kernel<f32>> {
        match (function, data_type) {
            (Function::Activation(mode), DataType::F16) => Some(activation_kernel::<f16>(mode)),
            (Function::Activation(mode), DataType::Bf16) => Some(activation_kernel::<bf16>(mode)),
            _ => (data_type == DataType::F32).then(|| kernel(function)),
        }
    }
}

impl Compute for f64 {
    fn conversions(data_type: DataType) -> Conversions<f64> {
        macro_rules! by_elements {
            ($type:ty, $widen:expr, $narrow:expr) => {
                Conversions {
                    widen: |from, to| widen_each::<$type>(from.cast(), to, $widen),
                    narrow: |from, to, scalars, _| narrow_each::<$type>(from, to.cast(), scalars, $widen, $narrow),
                }
            };
            ($integer:ty) => {
                by_elements!($integer, |value| value as f64, |value| value.round_ties_even() as $integer)
            };
        }
        match data_type {
            DataType::I8 => by_elements!(i8),
            DataType::I32 => by_elements!(i32),
            DataType::I64 => by_elements!(i64),
            DataType::F16 => by_elements!(f16, f64::from, |value| f16::from_f32(value as f32)),
            DataType::Bf16 => by_elements!(bf16, f64::from, |value| bf16::from_f32(value as f32)),
            DataType::F32 => by_elements!(f32, f64::from, |value| value as f32),
            _ => by_vectors::<f64>(),
        }
    }
}

fn by_vectors<T: Element>() -> Conversions<T::Real> {
    Conversions {
        widen: |from, to| dispatch!(simd => widen_run::<T, _>(simd, from.cast(), to)),
        narrow: |from, to, scalars, streaming| dispatch!(simd => narrow_run::<T, _>(simd, from, to.cast(), scalars, streaming)),
    }
}

fn widen_each<T: Pod>(from: View<T>, to: ViewMut<f64>, widen: impl Fn(T) -> f64) {
    let from = from.part(0, to.len());
    dispatch!(_simd => for at in 0..to.len() {
        to.set(at, widen(from.get(at)));
    });
}

fn narrow_each<T: Pod>(
    from: View<f64>,
    to: ViewMut<T>,
    [alpha, beta]: [f64; 2],
    widen: impl Fn(T) -> f64,
    narrow: impl Fn(f64) -> T,
) {
    let to = to.part(0, from.len());
    dispatch!(_simd => for at in 0..from.len() {
        let value = alpha * from.get(at);
        to.set(at, narrow(if beta == 0.0 { value } else { value + beta * widen(to.get(at)) }));
    });
}
