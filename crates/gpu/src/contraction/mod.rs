//! One description for every sum of products: GEMM, gemv, and the three directions of convolution as implicit GEMM.
//!
//! `D[m, n] = alpha * Σ A[m, k] * B[k, n] + beta * C[m, n]`, for each batch entry. In a convolution, M and K each stand
//! for up to four loops. Their spatial loops also move through the coordinates of the image `A`, which counts as zero
//! wherever the coordinates of `m` and `k` add up to a point in the padding.

mod access;
mod launch;
pub mod mma;
pub mod tiled;
pub mod wgmma;

use anyroc_core::ops::activation::Activation;
use anyroc_core::tensor::DataType;

pub use self::access::Dim;
pub use self::launch::{Launcher, Operands, Planner, Schedule, with_packed_b};
use crate::summation::MAX_ROUNDINGS;

/// Indices into a loop's strides.
pub const A: usize = 0;
pub const B: usize = 1;
pub const C: usize = 2;
pub const D: usize = 3;

#[derive(Clone, Copy, Debug)]
pub struct Loop {
    pub len: usize,
    pub strides: [isize; 4],
    /// How far one iteration moves the image coordinate.
    pub step: isize,
}

impl Loop {
    pub const UNIT: Self = Self::new(1, [0; 4]);

    pub const fn new(len: usize, strides: [isize; 4]) -> Self {
        Self { len, strides, step: 0 }
    }
}

/// The loops that M or K stands for.
#[derive(Clone, Copy, Debug)]
pub struct Space {
    /// Width, height and depth, innermost first.
    pub spatial: [Loop; 3],
    /// Over the channels beside a filter's taps, or over the images beside their pixels.
    pub channel: Loop,
    /// Whether that loop is inside the spatial ones.
    pub channel_innermost: bool,
}

impl Space {
    pub const fn linear(channel: Loop) -> Self {
        Self { spatial: [Loop::UNIT; 3], channel, channel_innermost: true }
    }

    pub fn size(&self) -> usize {
        self.spatial.iter().map(|dim| dim.len).product::<usize>() * self.channel.len
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Types {
    pub input: DataType,
    pub output: DataType,
    /// Of alpha and beta, when they are in device memory.
    pub scalar: DataType,
    /// Of the epilogue's arithmetic.
    pub compute: DataType,
}

impl Types {
    pub fn uniform(data_type: DataType) -> Self {
        Self { input: data_type, output: data_type, scalar: data_type, compute: data_type.accumulator() }
    }
}

/// The coordinates of `A` run from 0 to `lens`, and are `start` where `m` and `k` are 0.
#[derive(Clone, Copy, Debug)]
pub struct Image {
    pub start: [isize; 3],
    pub lens: [usize; 3],
}

#[derive(Clone, Copy, Debug)]
pub struct Contraction {
    pub types: Types,
    pub m: Space,
    pub n: Loop,
    /// The only dimension that may be empty.
    pub k: Space,
    pub batch: Loop,
    /// Each operand's offset when all indices are 0.
    pub origins: [isize; 4],
    /// `None` for a GEMM, whose spaces are linear.
    pub image: Option<Image>,
    /// Whether every buffer is aligned for vector access.
    pub aligned: bool,
    /// The type of a fused bias. A convolution's has one element for each `n` of each batch entry, and a GEMM's batch
    /// entries share theirs.
    pub bias: Option<DataType>,
    /// Whether a GEMM's has one for each `m` instead.
    pub bias_along_m: bool,
    pub activation: Activation,
    pub aux: Option<Aux>,
}

/// What a GEMM's epilogue does with the activation's input, in a matrix that is stored like `D`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Aux {
    Written,
    /// The result is then multiplied by the activation's derivative there.
    Read,
}

impl Contraction {
    pub fn gemm(types: Types, [m, n, k, batch]: [Loop; 4], origins: [isize; 4], aligned: bool) -> Self {
        let [m, k] = [m, k].map(Space::linear);
        let (bias, activation) = (None, Activation::Identity);
        Self { types, m, n, k, batch, origins, image: None, aligned, bias, bias_along_m: false, activation, aux: None }
    }

    /// The same GEMM as `Dᵀ = Bᵀ * Aᵀ`.
    pub fn transposed(&self) -> Self {
        let swap = |[a, b, c, d]: [isize; 4]| [b, a, c, d];
        let loops =
            [self.n, self.m.channel, self.k.channel, self.batch].map(|old| Loop::new(old.len, swap(old.strides)));
        Self::gemm(self.types, loops, swap(self.origins), self.aligned)
    }

    /// Without the bias and activation, for a kernel that only packs `B`.
    pub fn unfused(&self) -> Self {
        Self { bias: None, bias_along_m: false, activation: Activation::Identity, aux: None, ..*self }
    }

    /// Reverses the loops over the taps of the width and height that run backward through the image, as a dgrad's do.
    pub fn with_forward_taps(mut self) -> Self {
        for (dim, tap) in self.k.spatial.iter_mut().enumerate().take(2).filter(|(_, tap)| tap.step < 0) {
            let last = tap.len as isize - 1;
            self.image.iter_mut().for_each(|image| image.start[dim] += last * tap.step);
            for operand in [A, B] {
                self.origins[operand] = self.origins[operand].wrapping_add(last.wrapping_mul(tap.strides[operand]));
                tap.strides[operand] = tap.strides[operand].wrapping_neg();
            }
            tap.step = -tap.step;
        }
        self
    }

    /// The longest K that one accumulator may take, if it rounds once for every `terms`.
    pub fn max_k(&self, terms: usize) -> usize {
        if self.types.input.accumulator() == DataType::F32 { MAX_ROUNDINGS * terms } else { usize::MAX }
    }

    /// The elements of `D`.
    pub fn outputs(&self) -> usize {
        self.m.size() * self.n.len * self.batch.len
    }
}
