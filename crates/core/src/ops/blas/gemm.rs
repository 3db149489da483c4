//! Real GEMM on strided batches of column-major matrices.

use super::Matrix;
use crate::ensure;
use crate::error::Result;
use crate::ops::Operation;
use crate::tensor::{DataType, Input, Output, Scalar};

/// How the caller stores one operand.
#[derive(Clone, Copy, Debug)]
pub struct Stored {
    pub transposed: bool,
    pub leading: i64,
    pub batch_stride: i64,
}

/// `A` is `m × k`, `B` is `k × n`, and `C` and `D` are `m × n` and never transposed. Only `k` may be 0.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GemmShape {
    pub a: Matrix,
    pub b: Matrix,
    pub c: Matrix,
    pub d: Matrix,
}

impl GemmShape {
    /// Gives nothing if the output is empty.
    pub fn new(sizes: [i64; 3], batch: i64, stored: [Stored; 4]) -> Result<Option<Self>> {
        Self::with_unchecked_span(sizes, batch, stored)?.map(Self::check_span).transpose()
    }

    /// As [`Self::new`], for a call that may turn out to touch nothing. Only [`Self::check_span`] makes it safe to
    /// compute offsets.
    #[inline(always)]
    pub fn with_unchecked_span([m, n, k]: [i64; 3], batch: i64, [a, b, c, d]: [Stored; 4]) -> Result<Option<Self>> {
        for (name, size) in [("m", m), ("n", n), ("k", k), ("batch_count", batch)] {
            ensure!(size >= 0, InvalidSize, "{name} is {size}, but must not be negative");
        }
        let shape = Self {
            a: Matrix::new("lda", [m, k], a.transposed, a.leading)?.batched(batch, a.batch_stride),
            b: Matrix::new("ldb", [k, n], b.transposed, b.leading)?.batched(batch, b.batch_stride),
            c: Matrix::new("ldc", [m, n], false, c.leading)?.batched(batch, c.batch_stride),
            d: Matrix::new("ldd", [m, n], false, d.leading)?.batched(batch, d.batch_stride),
        };
        Ok((!shape.d.is_empty()).then_some(shape))
    }

    #[inline(always)]
    pub fn check_span(self) -> Result<Self> {
        let (a, b) = (self.a.check_span("lda")?, self.b.check_span("ldb")?);
        Ok(Self { a, b, c: self.c.check_span("ldc")?, d: self.d.check_span("ldd")? })
    }

    /// The same call with `k` = 0, for an alpha that is known to be 0.
    #[inline(always)]
    pub fn without_product(self) -> Self {
        Self { a: Matrix { columns: 0, ..self.a }, b: Matrix { rows: 0, ..self.b }, ..self }
    }

    /// The same call with `D` in place of `C`, for a beta that is known to be 0.
    #[inline(always)]
    pub fn without_addend(self) -> Self {
        Self { c: self.d, ..self }
    }

    /// `[m, n, k]`.
    pub fn sizes(&self) -> [usize; 3] {
        [self.d.rows, self.d.columns, self.a.columns]
    }

    pub fn batch(&self) -> usize {
        self.d.batch
    }
}

/// The accumulator's type is `input.accumulator()`; an integer one wraps.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct GemmTypes {
    /// Of `A` and `B`.
    pub input: DataType,
    /// Of `C` and `D`.
    pub output: DataType,
    /// Of alpha and beta: rocBLAS's compute type.
    pub scalar: DataType,
}

impl GemmTypes {
    pub const ALL: [Self; 8] = {
        use DataType::{Bf16, F16, F32, F64, I8, I32};
        const fn of(input: DataType, output: DataType, scalar: DataType) -> GemmTypes {
            GemmTypes { input, output, scalar }
        }
        [
            of(F32, F32, F32),
            of(F64, F64, F64),
            of(F16, F16, F32),
            of(F16, F16, F16),
            of(F16, F32, F32),
            of(Bf16, Bf16, F32),
            of(Bf16, F32, F32),
            of(I8, I32, I32),
        ]
    };

    #[inline]
    pub fn new(input: DataType, output: DataType, scalar: DataType) -> Result<Self> {
        let types = Self { input, output, scalar };
        ensure!(
            Self::ALL.contains(&types),
            Unsupported,
            "no GEMM takes {input} inputs, {output} outputs and compute_type {scalar}"
        );
        Ok(types)
    }
}

/// `D = alpha * A * B + beta * C` for each matrix of a batch. An alpha of 0 ignores `A` and `B`, and a beta of 0
/// ignores `C`. It dereferences to its shape.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Gemm {
    pub shape: GemmShape,
    pub types: GemmTypes,
    /// Whether alpha and beta may be [`Scalar::Device`]. If not, an alpha of 0 comes with `k` = 0.
    pub scalars_on_device: bool,
    /// Whether the caller lets f32 inputs be rounded to 10 bits of mantissa.
    pub allows_tf32: bool,
    pub fp16_alt: Fp16Alt,
}

/// AMD's alternate implementation of f16. Where the matrix instructions flush subnormal f16 inputs, it keeps them by
/// converting all inputs to bf16. A solver that keeps them anyway ignores it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Fp16Alt {
    #[default]
    Off,
    Truncated,
    Rounded,
    /// The caller's choice is not known, so inputs may be neither flushed nor converted.
    Unknown,
}

/// `c` may be `d`, with the same layout.
#[derive(Clone, Copy, Debug)]
pub struct GemmArgs {
    pub alpha: Scalar,
    pub a: Input,
    pub b: Input,
    pub beta: Scalar,
    pub c: Input,
    pub d: Output,
}

impl std::ops::Deref for Gemm {
    type Target = GemmShape;

    fn deref(&self) -> &GemmShape {
        &self.shape
    }
}

impl Operation for Gemm {
    type Args = GemmArgs;
    const NAME: &'static str = "gemm";

    fn output(args: &Self::Args) -> Option<Output> {
        Some(args.d)
    }

    fn is_idempotent(args: &Self::Args) -> bool {
        args.beta == Scalar::Host(0.0) || args.c.address() != args.d.address()
    }

    #[inline(always)]
    fn buffers(&self, args: &Self::Args) -> impl IntoIterator<Item = (Input, usize)> {
        let GemmTypes { input, output, .. } = self.types;
        [
            (args.a, self.a.bytes(input)),
            (args.b, self.b.bytes(input)),
            (args.c, self.c.bytes(output)),
            (*args.d, self.d.bytes(output)),
        ]
    }

    #[inline(always)]
    fn check_aliasing(&self, args: &Self::Args) -> Result<()> {
        let is_shifted = args.c.address() != args.d.address() && args.c.intersects(*args.d);
        if args.a.intersects(*args.d) || args.b.intersects(*args.d) || is_shifted {
            self.check_overlap(args)
        } else {
            Ok(())
        }
    }
}

impl Gemm {
    #[cold]
    fn check_overlap(&self, args: &GemmArgs) -> Result<()> {
        let GemmTypes { input, output, .. } = self.types;
        let d = self.d.footprint(output, *args.d);
        let addend = if args.c.address() == args.d.address() { Input::NONE } else { args.c };
        for (name, matrix, data_type, buffer) in
            [("A", self.a, input, args.a), ("B", self.b, input, args.b), ("C", self.c, output, addend)]
        {
            let overlaps = !buffer.is_none() && !matrix.is_empty() && matrix.footprint(data_type, buffer).overlaps(&d);
            ensure!(!overlaps, InvalidValue, "the output overlaps {name}");
        }
        Ok(())
    }
}
