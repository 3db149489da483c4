//! From a run-time `DataType` to a type parameter.

pub use half::{bf16 as Bf16, f16 as F16};
pub use num_complex::{Complex32 as C32, Complex64 as C64};
pub use {f32 as F32, f64 as F64, i8 as I8, i32 as I32, i64 as I64};

/// `with_type!(data_type, T in [F32 F64] => expression, else other)` evaluates the expression with `T` as that type.
macro_rules! with_type {
    ($data_type:expr, $name:ident in [$($variant:ident)*] => $body:expr, else $other:expr) => {
        match $data_type {
            $(anyroc_core::tensor::DataType::$variant => {
                type $name = $crate::simd::types::$variant;
                $body
            })*
            _ => $other,
        }
    };
}

macro_rules! with_float {
    ($data_type:expr, $name:ident => $body:expr) => {
        $crate::simd::with_type!($data_type, $name in [F32 F64 F16 Bf16] => $body, else unreachable!("not a float"))
    };
}

/// For any [`super::Element`].
macro_rules! with_element {
    ($data_type:expr, $name:ident => $body:expr) => {
        with_type!($data_type, $name in [F32 F64 F16 Bf16 I8 I32 I64] => $body, else unreachable!("not a real type"))
    };
}

/// With f64 for f64, and f32 for any other type.
macro_rules! with_real {
    ($data_type:expr, $name:ident => $body:expr) => {
        $crate::simd::with_type!($data_type, $name in [F64] => $body, else { type $name = f32; $body })
    };
}
pub(crate) use {with_element, with_float, with_real, with_type};
