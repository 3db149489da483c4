//! One description for every sum of products: GEMM, gemv, dot and the three directions of convolution.
//!
//! `D[row, column] = alpha * Σ A[row, depth] * B[depth, column] + beta * C[row, column]`, for each member of a batch.
//! A row or depth index stands for up to four loops. Their spatial ones also move a place in a window over `A`, and
//! `A` counts as zero wherever the two places add up to one outside it.

mod access;
mod launch;
pub mod mma;
mod places;
pub mod tiled;
pub mod wgmma;

pub use access::Along;
use anyroc_core::ops::activation::Activation;
use anyroc_core::tensor::DataType;

use crate::summation::MAX_ROUNDINGS;
pub use launch::with_staged_b;

pub use launch::{Job, Operands, Schedule};

/// Positions in a loop's strides.
pub const A: usize = 0;
pub const B: usize = 1;
pub const C: usize = 2;
pub const D: usize = 3;

#[derive(Clone, Copy, Debug)]
pub struct Loop {
    pub len: usize,
    pub strides: [isize; 4],
    /// How far one turn moves the place in the window.
    pub step: isize,
}

impl Loop {
    pub const UNIT: Self = Self::new(1, [0; 4]);

    pub const fn new(len: usize, strides: [isize; 4]) -> Self {
        Self { len, strides, step: 0 }
    }
}

#[derive(Clone, Copy, Debug)]
pub struct Space {
    /// Innermost first.
    pub spatial: [Loop; 3],
    pub channel: Loop,
    /// Whether the channel loop is inside the spatial ones.
    pub channel_first: bool,
}

impl Space {
    pub const fn linear(channel: Loop) -> Self {
        Self { spatial: [Loop::UNIT; 3], channel, channel_first: true }
    }

    pub fn size(&self) -> usize {
        self.spatial.iter().map(|dim| dim.len).product::<usize>() * self.channel.len
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Types {
    pub input: DataType,
    pub output: DataType,
    /// Of alpha and beta, when they are on the device.
    pub scalar: DataType,
    /// What alpha and beta are applied in.
    pub blend: DataType,
}

impl Types {
    pub fn uniform(data_type: DataType) -> Self {
        Self { input: data_type, output: data_type, scalar: data_type, blend: data_type.accumulator() }
    }
}

/// The part of `A` that exists, in places.
#[derive(Clone, Copy, Debug)]
pub struct Window {
    /// The place of the first row and depth index.
    pub start: [isize; 3],
    pub lens: [usize; 3],
}

/// What a fused convolution does to each element before it is written.
#[derive(Clone, Copy, Debug)]
pub struct Fusion {
    /// The type of the bias, which has one element for each column of each member of the batch.
    pub bias: Option<DataType>,
    pub activation: Activation,
}

#[derive(Clone, Copy, Debug)]
pub struct Contraction {
    pub fusion: Option<Fusion>,
    pub types: Types,
    pub rows: Space,
    /// The only part that may be empty.
    pub depth: Space,
    pub columns: Loop,
    pub batch: Loop,
    /// Each operand's offset when all indices are 0.
    pub origins: [isize; 4],
    /// `None` for plain matrices, whose spaces are linear.
    pub window: Option<Window>,
    /// Whether every buffer is aligned for vector access.
    pub aligned: bool,
}

impl Contraction {
    /// The same product of plain matrices with `A` and `B`, and rows and columns, exchanged.
    pub fn transposed(&self) -> Self {
        let exchanged = |[a, b, c, d]: [isize; 4]| [b, a, c, d];
        let turned = |old: Loop| Loop::new(old.len, exchanged(old.strides));
        Self {
            rows: Space::linear(turned(self.columns)),
            depth: Space::linear(turned(self.depth.channel)),
            columns: turned(self.rows.channel),
            batch: turned(self.batch),
            origins: exchanged(self.origins),
            ..*self
        }
    }

    /// The same with a depth whose taps go forward through the window across and down, as a data gradient's do not.
    pub fn with_forward_taps(mut self) -> Self {
        for (dim, tap) in self.depth.spatial.iter_mut().enumerate().take(2).filter(|(_, tap)| tap.step < 0) {
            let last = tap.len as isize - 1;
            self.window.iter_mut().for_each(|window| window.start[dim] += last * tap.step);
            for operand in [A, B] {
                self.origins[operand] = self.origins[operand].wrapping_add(last.wrapping_mul(tap.strides[operand]));
                tap.strides[operand] = tap.strides[operand].wrapping_neg();
            }
            tap.step = -tap.step;
        }
        self
    }

    /// The depth that one accumulator may take, if it rounds once for every `terms`.
    pub fn max_depth(&self, terms: usize) -> usize {
        if self.types.input.accumulator() == DataType::F32 { MAX_ROUNDINGS * terms } else { usize::MAX }
    }

    /// The elements of `D`.
    pub fn outputs(&self) -> usize {
        self.rows.size() * self.columns.len * self.batch.len
    }
}
