//! Products of row-major matrices, as an RNN has them.

use crate::composite::{Composite, Run, Step};
use crate::error;
use crate::error::Result;
use crate::ops::blas::{Fp16Alt, Gemm, GemmArgs, GemmShape, GemmTypes, Stored};
use crate::tensor::{DataType, Input, Output, Scalar};

/// A row-major operand with this row pitch.
pub fn plain(pitch: usize) -> Stored {
    Stored { transposed: false, leading: pitch as i64, batch_stride: 0 }
}

/// The transpose of one.
pub fn transposed(pitch: usize) -> Stored {
    Stored { transposed: true, ..plain(pitch) }
}

/// `C = A·B`.
pub struct MatMul(Step<Gemm>);

impl MatMul {
    pub fn new(
        composite: &mut Composite,
        [input, output]: [DataType; 2],
        ([m, n, k], batch): ([usize; 3], usize),
        [a, b, c]: [Stored; 3],
        aligned: bool,
    ) -> Result<Self> {
        // GEMM is column-major, so it computes the transpose.
        let shape = GemmShape::new([n, m, k].map(|size| size as i64), batch as i64, [b, a, c, c])?;
        let shape = shape.ok_or_else(|| error!(Internal, "a product of an RNN is empty"))?;
        let types = GemmTypes::new(input, output, input.accumulator())?;
        // Gradients are often subnormal in f16, so they must not be flushed.
        let fp16_alt = if input == DataType::F16 { Fp16Alt::Unknown } else { Fp16Alt::Off };
        let gemm = Gemm { shape, types, scalars_on_device: false, allows_tf32: false, fp16_alt };
        composite.step(gemm, aligned).map(Self)
    }

    pub fn run(&self, run: &Run, a: Input, b: Input, c: Output) -> Result<()> {
        run.step(&self.0, &GemmArgs { alpha: Scalar::Host(1.0), a: b, b: a, beta: Scalar::Host(0.0), c: *c, d: c })
    }
}
