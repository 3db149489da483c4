//! The types that tensors store, and the two that arithmetic is done in.

use anyroc_core::tensor::DataType;
use fearless_simd::prelude::*;
use half::{bf16, f16};

/// A register of `R`.
pub type Vector<R, S> = <R as Real>::Vector<S>;

/// The elements of type `T` that one register holds once they are widened.
pub const fn lanes<T: Element, S: Simd>() -> usize {
    size_of::<S::u8s>() / size_of::<T::Real>()
}

/// [`lanes`] inside [`super::dispatch`], where `S` has no name.
#[inline(always)]
pub fn lanes_of<T: Element>(simd: impl Simd) -> usize {
    T::Real::ZERO.splat(simd).as_slice().len()
}

/// A stored type. Narrowing rounds to nearest even; to an integer it also saturates, and NaN gives 0.
pub trait Element: bytemuck::Pod + Send + Sync {
    /// The compute type: the narrower of f32 and f64 that holds every value exactly, or f64 for i64.
    type Real: Real;
    const TYPE: DataType;

    fn widen(self) -> Self::Real;
    fn narrow(value: Self::Real) -> Self;

    #[inline(always)]
    fn widen_f64(self) -> f64 {
        self.widen().to_f64()
    }

    #[inline(always)]
    fn narrow_f64(value: f64) -> Self {
        // Rounding to odd keeps a sticky bit, so that a half type gets what a single rounding would give.
        let near = value as f32;
        if size_of::<Self>() == 2 && f64::from(near) != value && !value.is_nan() {
            let odd = f32::from_bits((near.to_bits() - u32::from(f64::from(near).abs() > value.abs())) | 1);
            return Self::narrow(Self::Real::from_f64(odd.into()));
        }
        Self::narrow(Self::Real::from_f64(value))
    }

    /// Converts the [`lanes`] elements at the start of `bytes`.
    #[inline(always)]
    fn widen_vector<S: Simd>(simd: S, bytes: S::u8s) -> Vector<Self::Real, S> {
        let mut values = Self::Real::ZERO.splat(simd);
        for (value, stored) in values.as_mut_slice().iter_mut().zip(bytes.as_slice().chunks_exact(size_of::<Self>())) {
            *value = bytemuck::pod_read_unaligned::<Self>(stored).widen();
        }
        values
    }

    /// Leaves [`lanes`] elements at the start of the result.
    #[inline(always)]
    fn narrow_vector<S: Simd>(simd: S, values: Vector<Self::Real, S>) -> S::u8s {
        narrow_each::<Self, S>(simd, values)
    }
}

/// f32 or f64.
pub trait Real: Element<Real = Self> + SimdFloatElement {
    type Vector<S: Simd>: SimdFloat<S, Element = Self, ByteVector = S::u8s>;
    const ZERO: Self;
    const ONE: Self;

    fn from_f64(value: f64) -> Self;
    fn to_f64(self) -> f64;

    #[inline(always)]
    fn splat<S: Simd>(self, simd: S) -> Self::Vector<S> {
        Self::Vector::<S>::splat(simd, self)
    }
}

#[inline(always)]
fn narrow_each<T: Element, S: Simd>(simd: S, values: Vector<T::Real, S>) -> S::u8s {
    let mut bytes = S::u8s::splat(simd, 0);
    for (&value, stored) in values.as_slice().iter().zip(bytes.as_mut_slice().chunks_exact_mut(size_of::<T>())) {
        stored.copy_from_slice(bytemuck::bytes_of(&T::narrow(value)));
    }
    bytes
}

macro_rules! real {
    ($real:ty, $name:ident, $vector:ident) => {
        impl Real for $real {
            type Vector<S: Simd> = S::$vector;
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;

            #[inline(always)]
            fn from_f64(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn to_f64(self) -> f64 {
                self.into()
            }
        }

        impl Element for $real {
            type Real = Self;
            const TYPE: DataType = DataType::$name;

            #[inline(always)]
            fn widen(self) -> Self {
                self
            }

            #[inline(always)]
            fn narrow(value: Self) -> Self {
                value
            }

            #[inline(always)]
            fn widen_vector<S: Simd>(_: S, bytes: S::u8s) -> S::$vector {
                bytes.bitcast()
            }

            #[inline(always)]
            fn narrow_vector<S: Simd>(_: S, values: S::$vector) -> S::u8s {
                values.bitcast()
            }
        }
    };
}

real!(f32, F32, f32s);
real!(f64, F64, f64s);

impl Element for f16 {
    type Real = f32;
    const TYPE: DataType = DataType::F16;

    #[inline(always)]
    fn widen(self) -> f32 {
        self.to_f32()
    }

    #[inline(always)]
    fn narrow(value: f32) -> Self {
        Self::from_f32(value)
    }

    #[inline(always)]
    fn widen_vector<S: Simd>(_: S, bytes: S::u8s) -> S::f32s {
        #[cfg(target_arch = "x86_64")]
        if let Some(converted) = x86::convert::<S>(bytes, true) {
            return converted.bitcast();
        }
        // Multiplying by 2^112 moves the exponent to f32's bias, subnormals included.
        let bits = bytes.bitcast::<S::u16s>().widen().0;
        let magnitude = (bits & 0x7fff) << 13;
        let finite = (magnitude.bitcast::<S::f32s>() * f32::from_bits(239 << 23)).bitcast::<S::u32s>();
        (magnitude.simd_ge(0x7c00 << 13).select(magnitude | 0x7f80_0000, finite) | ((bits & 0x8000) << 16)).bitcast()
    }

    #[inline(always)]
    fn narrow_vector<S: Simd>(simd: S, values: S::f32s) -> S::u8s {
        #[cfg(target_arch = "x86_64")]
        if let Some(converted) = x86::convert::<S>(values.bitcast(), false) {
            return converted;
        }
        narrow_each::<Self, S>(simd, values)
    }
}

impl Element for bf16 {
    type Real = f32;
    const TYPE: DataType = DataType::Bf16;

    #[inline(always)]
    fn widen(self) -> f32 {
        f32::from_bits(u32::from(self.to_bits()) << 16)
    }

    #[inline(always)]
    fn narrow(value: f32) -> Self {
        Self::from_f32(value)
    }

    #[inline(always)]
    fn widen_vector<S: Simd>(_: S, bytes: S::u8s) -> S::f32s {
        (bytes.bitcast::<S::u16s>().widen().0 << 16).bitcast()
    }

    #[inline(always)]
    fn narrow_vector<S: Simd>(_: S, values: S::f32s) -> S::u8s {
        let bits = values.bitcast::<S::u32s>();
        let rounded = bits + ((bits >> 16) & 1) + 0x7fff;
        let high = values.simd_eq(values).select(rounded, bits | 0x0040_0000) >> 16;
        high.relaxed_narrow(high).bitcast()
    }
}

macro_rules! integer {
    ($integer:ty, $name:ident, $real:ty $(, $vectors:item)?) => {
        impl Element for $integer {
            type Real = $real;
            const TYPE: DataType = DataType::$name;

            #[inline(always)]
            fn widen(self) -> $real {
                self as $real
            }

            #[inline(always)]
            fn narrow(value: $real) -> Self {
                value.round_ties_even() as Self
            }

            #[inline(always)]
            fn narrow_f64(value: f64) -> Self {
                value.round_ties_even() as Self
            }

            $(#[inline(always)] $vectors)?
        }
    };
}
integer!(i32, I32, f64);
integer!(i64, I64, f64);
integer! {i8, I8, f32, fn widen_vector<S: Simd>(_: S, bytes: S::u8s) -> S::f32s {
    bytes.bitcast::<S::i8s>().widen().0.widen().0.to_float()
}}

/// The F16C instructions, which `fearless_simd` has no portable form of.
#[cfg(target_arch = "x86_64")]
mod x86 {
    use std::arch::x86_64::*;

    use bytemuck::{bytes_of, pod_read_unaligned as read};
    use fearless_simd::prelude::*;

    /// From f16 to f32 if `widens`, or else back. The halves are in the low half of the register.
    #[inline(always)]
    pub fn convert<S: Simd>(mut bytes: S::u8s, widens: bool) -> Option<S::u8s> {
        let (level, slice) = (bytes.token().level(), bytes.as_mut_slice());
        match level.as_avx512() {
            Some(avx512) => slice.copy_from_slice(bytes_of(&convert_16(avx512, read(slice), widens))),
            None => slice.copy_from_slice(bytes_of(&convert_8(level.as_avx2()?, read(slice), widens))),
        }
        Some(bytes)
    }

    fearless_simd::kernel!(
        #[inline(always)]
        fn convert_16(_simd: Avx512, bits: __m512i, widens: bool) -> __m512i {
            match widens {
                true => _mm512_castps_si512(_mm512_cvtph_ps(_mm512_castsi512_si256(bits))),
                false => {
                    _mm512_castsi256_si512(_mm512_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(_mm512_castsi512_ps(bits)))
                }
            }
        }
    );
    fearless_simd::kernel!(
        #[inline(always)]
        fn convert_8(_simd: Avx2, bits: __m256i, widens: bool) -> __m256i {
            match widens {
                true => _mm256_castps_si256(_mm256_cvtph_ps(_mm256_castsi256_si128(bits))),
                false => {
                    _mm256_castsi128_si256(_mm256_cvtps_ph::<_MM_FROUND_TO_NEAREST_INT>(_mm256_castsi256_ps(bits)))
                }
            }
        }
    );
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Every bit pattern, and the values at and around the midpoint to its neighbour.
    fn check_half<T: Element<Real = f32>, S: Simd>(simd: S) {
        let same = |a: f32, b: f32| a.to_bits() == b.to_bits() || (a.is_nan() && b.is_nan());
        for bits in 0..u16::MAX {
            let [value, next] = [bits, bits + 1].map(|bits| bytemuck::cast::<u16, T>(bits).widen());
            assert!(same(T::widen_vector(simd, S::u16s::splat(simd, bits).bitcast())[1], value), "{bits:#x}");
            let middle = value / 2.0 + next / 2.0;
            for probe in [value, middle.next_down(), middle, middle.next_up()] {
                let narrowed = T::narrow_vector(simd, probe.splat(simd)).bitcast::<S::u16s>()[1];
                assert!(same(bytemuck::cast::<u16, T>(narrowed).widen(), T::narrow(probe).widen()), "{probe:e}");
            }
        }
    }

    #[test]
    fn vector_conversions_match_scalar_ones() {
        for level in [fearless_simd::Level::baseline(), fearless_simd::Level::new()] {
            fearless_simd::dispatch!(level, simd => (check_half::<f16, _>(simd), check_half::<bf16, _>(simd)));
        }
    }
}
