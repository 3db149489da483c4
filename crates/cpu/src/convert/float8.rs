//! The four 8-bit floats. Rounding is to nearest even, and saturates.

use anyroc_core::tensor::DataType;

pub struct Float8 {
    fraction_bits: u32,
    bias: u32,
    /// The bits of the largest finite value.
    largest: u8,
    /// Whether the bits of -0 are the only NaN.
    is_fnuz: bool,
    pub values: [f32; 256],
}

impl Float8 {
    pub fn of(data_type: DataType) -> Option<&'static Self> {
        match data_type {
            DataType::F8 => Some(&const { Self::new(3, 8, 0x7f) }),
            DataType::Bf8 => Some(&const { Self::new(2, 16, 0x7f) }),
            DataType::E4M3 => Some(&const { Self::new(3, 7, 0x7e) }),
            DataType::E5M2 => Some(&const { Self::new(2, 15, 0x7b) }),
            _ => None,
        }
    }

    const fn new(fraction_bits: u32, bias: u32, largest: u8) -> Self {
        let mut format = Self { fraction_bits, bias, largest, is_fnuz: largest == 0x7f, values: [f32::NAN; 256] };
        let mut bits = 0;
        while bits <= largest as usize {
            // As an f32 with the same exponent field, times the ratio of the two biases.
            let value = f32::from_bits((bits as u32) << (23 - fraction_bits)) * f32::from_bits((254 - bias) << 23);
            (format.values[bits], format.values[bits + 128]) = (value, -value);
            bits += 1;
        }
        if format.is_fnuz {
            format.values[128] = f32::NAN;
        } else if fraction_bits == 2 {
            (format.values[bits], format.values[bits + 128]) = (f32::INFINITY, f32::NEG_INFINITY);
        }
        format
    }

    #[inline(always)]
    pub fn encode(&self, value: f64) -> u8 {
        let size = value.abs().min(self.values[self.largest as usize].into());
        // Adding a number whose last place is the result's rounds to that place, and leaves the significand there.
        let exponent = (size.to_bits() >> 52).max(u64::from(1024 - self.bias));
        let magic = f64::from_bits((exponent + u64::from(52 - self.fraction_bits)) << 52);
        let magnitude =
            (((exponent + u64::from(self.bias) - 1024) << self.fraction_bits) + (size + magic).to_bits()) as u8;
        let has_sign = value.is_sign_negative() && !(self.is_fnuz && magnitude == 0);
        if value.is_nan() { 0x7f + u8::from(self.is_fnuz) } else { magnitude | u8::from(has_sign) << 7 }
    }
}

#[test]
fn each_format_has_its_range_and_rounds_ties_to_even() {
    use DataType::{Bf8, E4M3, E5M2, F8};
    for (data_type, least, largest) in [(F8, -10, 240.0), (Bf8, -17, 57344.0), (E4M3, -9, 448.0), (E5M2, -16, 57344.0)]
    {
        let format = Float8::of(data_type).unwrap();
        let round = |value: f64| format.values[format.encode(value) as usize];
        assert_eq!([format.values[1], round(1e9), round(f64::NEG_INFINITY)], [2f32.powi(least), largest, -largest]);
        assert!(round(f64::NAN).is_nan() && round(-1e-30) == 0.0);
        for bits in 0..format.largest {
            let [low, high] = [bits, bits + 1].map(|bits| f64::from(format.values[bits as usize]));
            let tie = (low + high) / 2.0;
            let found = [low, tie.next_down(), tie, tie.next_up()].map(|value| format.encode(value));
            assert_eq!(found, [bits, bits, bits.next_multiple_of(2), bits + 1]);
        }
    }
}
