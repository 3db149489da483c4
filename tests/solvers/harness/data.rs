//! The kinds of numbers that a case is filled with.

use anyroc_core::tensor::DataType;

use super::Random;
use super::element::{largest, smallest_normal};

/// The kind of numbers in an operand.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Data {
    /// So small that no sum of products rounds, in any order.
    Integers,
    /// Between -1 and 1, using every bit of the type.
    Reals,
    /// Of either sign, with up to this many bits.
    WideIntegers {
        bits: u32,
    },
    /// Reals times a number near an end of the type's range.
    Scaled(f64),
    /// Between 0 and 1.
    NonNegative,
    /// Half of them 0 and the others between 0 and 1, as a ReLU leaves them.
    Rectified,
    Constant(f64),
    LogNormal {
        sigma: f64,
    },
    /// 0, but for some between 100 and 60,000.
    Sparse {
        one_in: usize,
    },
    /// Between 0 and 1, but for some of this value.
    Outliers {
        value: f64,
        one_in: usize,
    },
    /// Reals, but for some infinities, and NaN if asked.
    NonFinite {
        nan: bool,
        one_in: usize,
    },
}

impl Random {
    /// Ordinary data for inputs of this type.
    pub fn data(&mut self, data_type: DataType) -> Data {
        if data_type.is_float() && self.one_in(2) { Data::Reals } else { Data::Integers }
    }

    /// Data that shows a leak between outputs, a lost bit or a stalled sum, for `count` elements of a float type.
    pub fn hard_data(&mut self, data_type: DataType, count: usize) -> Data {
        // From a few in the operand to most of it.
        let one_in = (count / self.pick(&[2, 2, 8, 100])).max(1).min(self.pick(&[count, count, count, 50, 3])).max(2);
        let narrow = data_type == DataType::F16;
        match self.between(0, 11) {
            0 => Data::NonNegative,
            1 => Data::Rectified,
            2 => self.constant(),
            3 => Data::LogNormal { sigma: if narrow { 1.5 } else { self.pick(&[1.0, 3.0, 6.0]) } },
            4 | 5 => Data::Sparse { one_in: one_in.min(self.pick(&[20, 300, 5000])) },
            6 | 7 => {
                let size = self.pick(&[1e4, 1e8, 1e8, 1e30_f64]).min(largest(data_type));
                Data::Outliers { value: size * self.pick(&[1.0, 1.0, -1.0]), one_in }
            }
            8 => {
                let exponent = self.pick(if narrow { &[2, -2, -4, -8] } else { &[24, 8, 0, -4] });
                let tiny = smallest_normal(data_type) * 2f64.powi(exponent);
                Data::Scaled(self.pick(&[tiny, tiny, tiny, tiny / 4096.0, largest(data_type).min(1e38) / 1024.0]))
            }
            _ => Data::NonFinite { nan: self.one_in(2), one_in },
        }
    }

    /// Hard data whose squares and products stay within f32's range.
    pub fn squarable_data(&mut self, data_type: DataType, count: usize) -> Data {
        loop {
            match self.hard_data(data_type, count) {
                Data::Scaled(_) => {}
                Data::Outliers { value, one_in } => return Data::Outliers { value: value.clamp(-1e8, 1e8), one_in },
                data => return data,
            }
        }
    }

    /// One whose sums round the same way time after time.
    pub fn constant(&mut self) -> Data {
        Data::Constant(self.pick(&[0.7, 0.7, 0.1, 1.0 / 3.0, -1.1]))
    }

    pub fn value(&mut self, data: Data) -> f64 {
        match data {
            Data::Integers => self.between(0, 8) as f64 - 4.0,
            Data::Reals => self.fraction() * 2.0 - 1.0,
            Data::WideIntegers { bits } => self.between(0, (1 << bits) - 1) as f64 * self.pick(&[1.0, -1.0]),
            Data::Scaled(scale) => scale * self.value(Data::Reals),
            Data::NonNegative => self.fraction(),
            Data::Rectified => self.value(Data::Reals).max(0.0),
            Data::Constant(value) => value,
            Data::LogNormal { sigma } => (sigma * self.normal()).exp(),
            Data::Sparse { one_in } if self.one_in(one_in) => 100.0 + 59_900.0 * self.fraction(),
            Data::Sparse { .. } => 0.0,
            Data::Outliers { value, one_in } if self.one_in(one_in) => value,
            Data::Outliers { .. } => self.fraction(),
            Data::NonFinite { nan, one_in } if self.one_in(one_in) => {
                self.pick(&[f64::INFINITY, f64::NEG_INFINITY, if nan { f64::NAN } else { f64::INFINITY }])
            }
            Data::NonFinite { .. } => self.value(Data::Reals),
        }
    }

    pub fn values(&mut self, data: Data, count: usize) -> Vec<f64> {
        (0..count).map(|_| self.value(data)).collect()
    }

    /// By the Box-Muller transform.
    fn normal(&mut self) -> f64 {
        (-2.0 * (1.0 - self.fraction()).ln()).sqrt() * (std::f64::consts::TAU * self.fraction()).cos()
    }

    /// Zeroes or rescales some slices of a row-major array, like dead channels, pruned taps or masked rows.
    pub fn vary_slices(&mut self, values: &mut [f64], lens: &[usize]) {
        let dim = self.between(0, lens.len() - 1);
        let (gain, one_in) = (self.pick(&[0.0, 0.0, 1.0 / 4096.0, 256.0]), self.pick(&[2, 2, 8]));
        let changed = Vec::from_iter((0..lens[dim]).map(|_| self.one_in(one_in)));
        let step: usize = lens[dim + 1..].iter().product();
        for (_, value) in values.iter_mut().enumerate().filter(|(at, _)| changed[at / step % lens[dim]]) {
            *value *= gain;
        }
    }

    /// Zeroes all but one element of each set. `set_of` gives an element's set, as a number below `values.len()`.
    pub fn keep_one_of_each(&mut self, values: &mut [f64], set_of: impl Fn(usize) -> usize) {
        // Reservoir sampling: each set's count so far, and the element that it keeps.
        let mut sets = vec![(0, 0); values.len()];
        for at in 0..values.len() {
            let (seen, kept) = &mut sets[set_of(at)];
            *seen += 1;
            if self.one_in(*seen) {
                *kept = at;
            }
        }
        values.iter_mut().enumerate().filter(|(at, _)| sets[set_of(*at)].1 != *at).for_each(|(_, value)| *value = 0.0);
    }
}
