//! Numbers to and from the bits of each element type.

use anyroc_core::tensor::DataType;
use half::{bf16, f16};

/// The largest relative error of one rounding to a float type.
pub fn unit_roundoff(data_type: DataType) -> f64 {
    match data_type {
        DataType::F16 => power_of_two(-11),
        DataType::Bf16 => power_of_two(-8),
        DataType::F32 => power_of_two(-24),
        DataType::F64 => power_of_two(-53),
        _ => 0.0,
    }
}

/// The largest finite value of a float type.
pub fn largest(data_type: DataType) -> f64 {
    match data_type {
        DataType::F16 => f16::MAX.into(),
        DataType::Bf16 => bf16::MAX.into(),
        DataType::F32 => f32::MAX.into(),
        _ => f64::MAX,
    }
}

pub fn smallest_normal(data_type: DataType) -> f64 {
    match data_type {
        DataType::F16 => power_of_two(-14),
        DataType::Bf16 | DataType::F32 => power_of_two(-126),
        _ => f64::MIN_POSITIVE,
    }
}

/// Also the spacing of the subnormal numbers. It is 0 for an integer type.
pub fn smallest_subnormal(data_type: DataType) -> f64 {
    2.0 * unit_roundoff(data_type) * smallest_normal(data_type)
}

/// The nearest value of the type, with ties to even. Integers and 8-bit floats saturate, and NaN gives an integer 0.
pub fn round_to(data_type: DataType, value: f64) -> f64 {
    decode(data_type, encode(data_type, value))
}

pub fn encode(data_type: DataType, value: f64) -> u64 {
    match data_type {
        DataType::F16 => f16::from_f64(round_to_grid(value, 10, -14)).to_bits().into(),
        DataType::Bf16 => bf16::from_f64(round_to_grid(value, 7, -126)).to_bits().into(),
        DataType::F32 => (value as f32).to_bits().into(),
        DataType::F64 => value.to_bits(),
        DataType::I8 => (value.round_ties_even() as i8 as u8).into(),
        DataType::I32 => (value.round_ties_even() as i32 as u32).into(),
        DataType::I64 => value.round_ties_even() as i64 as u64,
        _ if data_type.is_float8() => encode_float8(data_type, value),
        _ => panic!("{data_type} is not a real number type"),
    }
}

pub fn decode(data_type: DataType, bits: u64) -> f64 {
    match data_type {
        DataType::F16 => f16::from_bits(bits as u16).into(),
        DataType::Bf16 => bf16::from_bits(bits as u16).into(),
        DataType::F32 => f32::from_bits(bits as u32).into(),
        DataType::F64 => f64::from_bits(bits),
        DataType::I8 => (bits as i8).into(),
        DataType::I32 => (bits as i32).into(),
        DataType::I64 => bits as i64 as f64,
        _ if data_type.is_float8() => decode_float8(data_type, bits),
        _ => panic!("{data_type} is not a real number type"),
    }
}

/// The fraction's bits, the least normal exponent and the largest value.
fn float8_format(data_type: DataType) -> (i32, i32, f64) {
    match data_type {
        DataType::F8 => (3, -7, 240.0),
        DataType::Bf8 => (2, -15, 57344.0),
        DataType::E4M3 => (3, -6, 448.0),
        _ => (2, -14, 57344.0),
    }
}

fn decode_float8(data_type: DataType, bits: u64) -> f64 {
    let ((fraction_bits, min_exponent, largest), magnitude) = (float8_format(data_type), bits as i32 & 0x7f);
    let binade = ((magnitude >> fraction_bits) - 1).max(0);
    let size = f64::from(magnitude - (binade << fraction_bits)) * power_of_two(min_exponent + binade - fraction_bits);
    let size = match data_type {
        DataType::F8 | DataType::Bf8 if bits == 0x80 => f64::NAN,
        DataType::E5M2 if magnitude == 0x7c => f64::INFINITY,
        _ if size > largest => f64::NAN,
        _ => size,
    };
    if bits & 0x80 == 0 { size } else { -size }
}

fn encode_float8(data_type: DataType, value: f64) -> u64 {
    let ((fraction_bits, min_exponent, largest), is_fnuz) =
        (float8_format(data_type), matches!(data_type, DataType::F8 | DataType::Bf8));
    if value.is_nan() {
        return if is_fnuz { 0x80 } else { 0x7f };
    }
    let size = round_to_grid(value.abs().min(largest), fraction_bits, min_exponent);
    let exponent = ((size.to_bits() >> 52) as i32 - 1023).max(min_exponent);
    let magnitude =
        ((exponent - min_exponent) << fraction_bits) as u64 + (size / power_of_two(exponent - fraction_bits)) as u64;
    if value < 0.0 && size > 0.0 { magnitude | 0x80 } else { magnitude }
}

/// `half` may round twice on its way from f64, so it is given only values that it can hold.
fn round_to_grid(value: f64, fraction_bits: i32, min_exponent: i32) -> f64 {
    let exponent = (value.to_bits() >> 52 & 0x7ff) as i32 - 1023;
    let spacing = power_of_two(exponent.max(min_exponent) - fraction_bits);
    (value / spacing).round_ties_even() * spacing
}

fn power_of_two(exponent: i32) -> f64 {
    f64::from_bits(((exponent + 1023) as u64) << 52)
}

#[test]
fn half_types_round_once() {
    let just_over_a_tie = 1.0 + power_of_two(-11) + power_of_two(-40);
    assert_eq!(round_to(DataType::F16, just_over_a_tie), 1.0 + power_of_two(-10));
    assert_eq!(round_to(DataType::F16, 65520.0), f64::INFINITY);
    assert_eq!(round_to(DataType::Bf16, 257.0), 256.0);
}
