//! The four types that BLAS computes in.

use std::ops::{Add, Mul, Neg, Sub};

use anyroc_core::tensor::DataType;
use bytemuck::Pod;
use num_complex::{Complex, Complex64};

use crate::simd::Real;

pub trait Number:
    Pod + PartialEq + Send + Sync + Add<Output = Self> + Sub<Output = Self> + Mul<Output = Self> + Neg<Output = Self>
{
    type Part: Real + Number<Part = Self::Part>;
    const TYPE: DataType;
    const IS_COMPLEX: bool = Self::TYPE.is_complex();
    const PARTS: usize = 1 + Self::IS_COMPLEX as usize;
    const ZERO: Self;
    const ONE: Self;

    /// A real type drops the imaginary part.
    fn from_parts(re: Self::Part, im: Self::Part) -> Self;
    fn parts(self) -> [Self::Part; 2];

    #[inline(always)]
    fn from_wide(value: Complex64) -> Self {
        Self::from_parts(Self::Part::from_f64(value.re), Self::Part::from_f64(value.im))
    }

    #[inline(always)]
    fn to_wide(self) -> Complex64 {
        let [re, im] = self.parts();
        Complex64::new(re.to_f64(), im.to_f64())
    }

    #[inline(always)]
    fn conjugate_if(self, conjugated: bool) -> Self {
        let [re, im] = self.parts();
        if conjugated { Self::from_parts(re, -im) } else { self }
    }

    #[inline(always)]
    fn real_part(self) -> Self {
        Self::from_parts(self.parts()[0], <Self::Part as Real>::ZERO)
    }

    #[inline(always)]
    fn is_real(self) -> bool {
        self.parts()[1] == <Self::Part as Real>::ZERO
    }

    /// The quotient, which for complex numbers overflows no earlier than it must.
    #[inline(always)]
    fn divide(self, divisor: Self) -> Self {
        if divisor.is_real() {
            let ([re, im], by) = (self.parts(), divisor.parts()[0]);
            return Self::from_parts(re / by, im / by);
        }
        let (size, direction) = divisor.normalized();
        Self::from_wide(self.to_wide() / size.to_f64() * direction.to_wide().inv())
    }

    /// A complex number as the magnitude of its larger part times a number near 1, whose inverse is always in range.
    #[inline(always)]
    fn normalized(self) -> (Self::Part, Self) {
        let [re, im] = self.parts();
        let size = Self::Part::from_f64(re.to_f64().abs().max(im.to_f64().abs()));
        (size, Self::from_parts(re / size, im / size))
    }
}

macro_rules! numbers {
    ($real:ty, $real_type:ident, $complex_type:ident) => {
        impl Number for $real {
            type Part = $real;
            const TYPE: DataType = DataType::$real_type;
            const ZERO: Self = 0.0;
            const ONE: Self = 1.0;

            #[inline(always)]
            fn from_parts(re: $real, _: $real) -> Self {
                re
            }

            #[inline(always)]
            fn parts(self) -> [$real; 2] {
                [self, 0.0]
            }
        }

        impl Number for Complex<$real> {
            type Part = $real;
            const TYPE: DataType = DataType::$complex_type;
            const ZERO: Self = Self::new(0.0, 0.0);
            const ONE: Self = Self::new(1.0, 0.0);

            #[inline(always)]
            fn from_parts(re: $real, im: $real) -> Self {
                Self::new(re, im)
            }

            #[inline(always)]
            fn parts(self) -> [$real; 2] {
                [self.re, self.im]
            }
        }
    };
}

numbers!(f32, F32, C32);
numbers!(f64, F64, C64);

/// `with_number!(problem, N => expression)` evaluates the expression with `N` as the problem's compute type. Integers,
/// which are only copied, pass through f64.
macro_rules! with_number {
    ($problem:expr, $name:ident => $body:expr) => {
        $crate::simd::with_type!($problem.arithmetic(), $name in [F32 C32 C64] => $body, else { type $name = f64; $body })
    };
}
pub(super) use with_number;

/// `with_runs!(data_type, N, T => expression)` evaluates the expression for dense runs of a float type: `N` is the
/// compute type, and `T` is the storage type of a real or imaginary part.
macro_rules! with_runs {
    ($data_type:expr, $number:ident, $part:ident => $body:expr) => {
        $crate::simd::with_type!($data_type, $number in [F32 F64 C32 C64] => {
            type $part = <$number as Number>::Part;
            $body
        }, else $crate::simd::with_type!($data_type, $part in [F16 Bf16] => {
            type $number = f32;
            $body
        }, else unreachable!("not a float")))
    };
}
pub(super) use with_runs;
