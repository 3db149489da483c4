//! The tile library: headers that every kernel builds on. This file has the Rust mirrors of the types in `index.h`, and
//! the vector widths and ranks on which kernels over them are specialised.

pub mod runs;

use anyroc_core::tensor::{self, Axis, DataType, Input, MAX_RANK, VECTOR_BYTES};
use bytemuck::Zeroable;

use crate::jit::source::twin;

twin! {
    /// A divisor with the multiplier and shift that divide a 31-bit number by it.
    #[derive(Debug)]
    pub struct Divisor {
        value: u64,
        multiplier: u32,
        shift: u32,
    }
}

impl Divisor {
    pub fn new(value: usize) -> Self {
        let value = value.max(1) as u64;
        let shift = value.next_power_of_two().trailing_zeros();
        let multiplier = ((((1u128 << shift) - u128::from(value)) << 32) / u128::from(value) + 1) as u32;
        Self { value, multiplier, shift }
    }

    pub fn value(self) -> usize {
        self.value as usize
    }
}

twin! {
    /// A loop nest, innermost first, with the strides of up to four operands.
    #[derive(Debug)]
    pub struct LoopNest {
        rank: u64,
        lens: [Divisor; MAX_RANK],
        pub strides: [[i64; 4]; MAX_RANK],
    }
}

impl LoopNest {
    pub fn new<const N: usize>(axes: &[Axis<N>]) -> Self {
        let mut nest = Self { rank: axes.len() as u64, ..Self::zeroed() };
        for (dim, axis) in axes.iter().enumerate() {
            nest.lens[dim] = Divisor::new(axis.len);
            nest.strides[dim][..N].copy_from_slice(&axis.strides.map(|stride| stride as i64));
        }
        nest
    }
}

/// The rank to compile a kernel for, given a nest of this many loops. Only ranks 1 and 2 are specialised.
pub fn compiled_rank(loops: usize) -> usize {
    if loops <= 2 { loops.max(1) } else { MAX_RANK }
}

twin! {
    /// An alpha or beta: the value, unless the address is not 0.
    #[derive(Debug)]
    pub struct ScalarParam {
        value: f64,
        address: usize,
    }
}

impl From<f64> for ScalarParam {
    fn from(value: f64) -> Self {
        Self { value, address: 0 }
    }
}

impl From<tensor::Scalar> for ScalarParam {
    fn from(scalar: tensor::Scalar) -> Self {
        match scalar {
            tensor::Scalar::Host(value) => value.into(),
            tensor::Scalar::Device(element) => Self { value: 0.0, address: element.address() },
        }
    }
}

twin! {
    /// A buffer whose float type is known only at run time. The address may be 0.
    pub struct TypedPointer {
        pub address: usize,
        data_type: usize,
    }
}

impl TypedPointer {
    pub fn new(buffer: Input, data_type: DataType) -> Self {
        let data_type = DataType::FLOATS.iter().take_while(|&&float| float != data_type).count();
        Self { address: buffer.address(), data_type }
    }
}

/// The widest vector, in elements, for accesses that start at multiples of all of `steps`.
pub fn vector_width(aligned: bool, element_size: usize, steps: impl IntoIterator<Item = usize>) -> usize {
    let widest = if aligned { VECTOR_BYTES / element_size } else { 1 };
    1 << steps.into_iter().fold(widest, |bits, step| bits | step).trailing_zeros()
}

/// How many passes shared memory needs for a warp's accesses of `size` bytes, beyond those of adjacent addresses.
pub fn bank_conflicts(size: usize, address_of_lane: impl Fn(usize) -> usize) -> usize {
    // Wide accesses are served a part of the warp at a time.
    let unit = size.max(4);
    let banks = 128 / unit;
    let (mut words, mut passes) = ([0; 32], [0; 32]);
    for lane in 0..banks {
        words[lane] = address_of_lane(lane) / unit;
        passes[words[lane] % banks] += usize::from(!words[..lane].contains(&words[lane]));
    }
    passes.into_iter().max().unwrap_or(1) - 1
}

/// The threads that loop over one row of `len` elements, and the threads of their block. Few sizes keep compiles rare.
pub fn row_team(len: usize) -> (usize, usize) {
    let team = [1, 8, 32, 256].into_iter().find(|team| len <= 32 * team).unwrap_or(512);
    (team, team.max(256))
}

/// The unsigned kernel type of this size, for bitwise copies.
pub fn bits_type(element_size: usize) -> String {
    format!("u{}", element_size * 8)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_multiplier_divides_every_31_bit_number() {
        let top = i32::MAX as u64;
        for value in [1, 2, 3, 7, 56, 641, 65535, 65537, (1 << 30) + 1, top] {
            let Divisor { multiplier, shift, .. } = Divisor::new(value as usize);
            for n in [0, 1, value - 1, value, top / value * value - 1, top / value * value, top] {
                assert_eq!((((n * u64::from(multiplier)) >> 32) + n) >> shift, n / value, "{n} / {value}");
            }
        }
    }
}
