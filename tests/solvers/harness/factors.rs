//! The data of a sum of products, such as a GEMM or a convolution, and the accuracy that it calls for.

use anyroc_core::tensor::DataType;

use super::element::smallest_normal;
use super::{Data, Estimate, Random, Sum};

/// The significant bits of an f32.
const F32_BITS: u32 = 24;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Pattern {
    Dense,
    /// This factor has one nonzero element among those that an output reads.
    OneHot(usize),
    /// Some slices of each factor are zeroed or rescaled.
    Uneven,
}

/// What the two factors hold.
#[derive(Clone, Copy, Debug)]
pub struct Factors {
    data: [Data; 2],
    pattern: Pattern,
}

impl Factors {
    pub fn of(data: [Data; 2]) -> Self {
        Self { data, pattern: Pattern::Dense }
    }

    pub fn both(data: Data) -> Self {
        Self::of([data; 2])
    }

    /// Ordinary data in two cases of five. `counts` are the factors' elements, and `terms` the products in a sum.
    pub fn draw(random: &mut Random, data_type: DataType, counts: [usize; 2], terms: usize) -> Self {
        let (first, kind) = (random.between(0, 1), if data_type.is_float() { random.between(0, 19) } else { 0 });
        let integers =
            |bits: u32| Data::WideIntegers { bits: if data_type == DataType::F16 { bits.min(11) } else { bits } };
        let (mut data, pattern) = match kind {
            0..=7 => return Self::both(random.data(data_type)),
            8 | 9 => {
                let full = random.pick(&[Data::Reals, Data::LogNormal { sigma: 1.5 }, integers(F32_BITS)]);
                let pair = random.pick(&[[Data::Constant(1.0), full], [Data::Constant(1.0), full], [integers(12); 2]]);
                (pair, Pattern::OneHot(first))
            }
            10 => {
                let bits = F32_BITS.saturating_sub(terms.next_power_of_two().ilog2()) as usize;
                let share = random.between(bits.min(1), bits.div_ceil(2));
                ([share, bits - share].map(|bits| integers(bits as u32)), Pattern::Dense)
            }
            11 => ([(); 2].map(|()| random.pick(&[Data::Reals, Data::NonNegative, Data::Rectified])), Pattern::Uneven),
            _ => {
                let hard = random.hard_data(data_type, counts[first]);
                ([hard, partner(random, hard, data_type, counts[1 - first])], Pattern::Dense)
            }
        };
        data.rotate_left(first);
        Self { data, pattern }
    }

    /// Terms of one sign, whose rounding errors add up in a long sum.
    pub fn for_long_sums(random: &mut Random) -> Self {
        let constant = random.constant();
        let other = random.pick(&[Data::Constant(1.0), Data::Constant(1.0), constant, Data::NonNegative]);
        Self::of([constant, other])
    }

    /// One factor, as a row-major array of `lens`. No output reads from two of the sets that `set_of` numbers.
    pub fn values(
        &self,
        random: &mut Random,
        factor: usize,
        lens: &[usize],
        set_of: impl Fn(usize) -> usize,
    ) -> Vec<f64> {
        let mut values = random.values(self.data[factor], lens.iter().product());
        match self.pattern {
            Pattern::OneHot(hot) if hot == factor => random.keep_one_of_each(&mut values, set_of),
            Pattern::Uneven => random.vary_slices(&mut values, lens),
            _ => {}
        }
        values
    }

    /// Data for what is added to the product.
    pub fn addend(&self) -> Data {
        self.data[0]
    }

    /// Data for alpha and beta, unless only 1 and 0 keep the results exact.
    pub fn scalars(&self) -> Option<Data> {
        match self.data {
            [Data::Integers, _] => Some(Data::Integers),
            _ => (!self.is_exact()).then_some(Data::Reals),
        }
    }

    /// Whether every product and partial sum is an f32 number, in any order.
    fn is_exact(&self) -> bool {
        matches!(self.pattern, Pattern::OneHot(_)) || matches!(self.data[0], Data::Integers | Data::WideIntegers { .. })
    }

    /// Whether the terms are alike in size and of either sign, so that their rounding errors mostly cancel.
    pub fn is_ordinary(&self) -> bool {
        self.pattern == Pattern::Dense
            && matches!(self.data, [Data::Integers, Data::Integers] | [Data::Reals, Data::Reals])
    }

    pub fn is_finite(&self) -> bool {
        !self.data.iter().any(|data| matches!(data, Data::NonFinite { .. }))
    }

    /// Whether a factor is near an end of its type's range.
    pub fn is_extreme(&self) -> bool {
        self.data.iter().any(|data| matches!(data, Data::Scaled(_)))
    }

    /// `repeats` says that a factor's elements share memory. That can repeat a one-hot element, or give terms one sign.
    pub fn estimate(&self, sum: Sum, input: DataType, terms: usize, repeats: bool) -> Estimate {
        let like = match self.pattern {
            Pattern::OneHot(_) if repeats => Data::NonNegative,
            _ if self.is_exact() => Data::Integers,
            _ if self.is_ordinary() && !repeats => Data::Reals,
            _ => Data::NonNegative,
        };
        let estimate = sum.estimate(like, input.accumulator(), terms);
        // Tensor cores align a subnormal factor's product as if it had no leading zeros, and so keep fewer of its bits.
        let is_tiny = |data: &Data| matches!(data, Data::Scaled(scale) if *scale <= 4.0 * smallest_normal(input));
        if input.size() == 2 && self.data.iter().any(is_tiny) { estimate.bounded() } else { estimate }
    }
}

/// Data for the other factor that lets `hard` show.
fn partner(random: &mut Random, hard: Data, data_type: DataType, count: usize) -> Data {
    let plain = random.pick(&[Data::Reals, Data::Reals, Data::NonNegative, Data::NonNegative, Data::Constant(1.0)]);
    match hard {
        // A large partner brings the low bits of a subnormal number into the result.
        Data::Scaled(scale) if random.one_in(2) => {
            Data::Scaled(scale.recip().min(if data_type == DataType::F16 { 1e4 } else { 1e30 }))
        }
        Data::Constant(_) | Data::LogNormal { .. } | Data::Rectified if random.one_in(2) => hard,
        Data::NonFinite { .. } if random.one_in(4) => Data::Rectified,
        Data::NonNegative | Data::Sparse { .. } if random.one_in(4) => random.hard_data(data_type, count),
        _ => plain,
    }
}
