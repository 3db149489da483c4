//! Vector and matrix arguments. Their sizes are checked as they get a shape, and their pointers as they become buffers.

use anyroc_core::ops::blas::{ALL, Operand, Structure};
use anyroc_core::tensor::{DataType, Input, Output};

use super::call::{Call, Pointer};
use super::types::{rocblas_diagonal, rocblas_fill, rocblas_operation};
use crate::abi::prelude::*;

/// A vector or matrix argument, as the caller gave it. It dereferences to its pointer.
#[derive(Clone, Copy)]
pub struct Array<P> {
    pub start: Pointer<P>,
    /// A vector's increment, or a matrix's leading dimension.
    pub step: i64,
    /// 0 in a form without strides.
    pub batch_stride: i64,
}

pub type Source = Array<In<c_void>>;
pub type Target = Array<Out<c_void>>;

/// How a triangle is stored.
#[derive(Clone, Copy)]
pub enum Storage {
    Full,
    /// With this many diagonals beside the main one.
    Banded(i64),
    Packed,
}

/// An argument whose sizes are known to be valid. It dereferences to its operand.
#[derive(Clone, Copy)]
pub struct Shaped<P> {
    pub name: &'static str,
    pub pointer: P,
    pub operand: Operand,
}

impl<P> std::ops::Deref for Array<P> {
    type Target = Pointer<P>;

    fn deref(&self) -> &Pointer<P> {
        &self.start
    }
}

impl<P> std::ops::Deref for Shaped<P> {
    type Target = Operand;

    fn deref(&self) -> &Operand {
        &self.operand
    }
}

impl Target {
    #[inline(always)]
    pub fn as_source(&self) -> Source {
        let Pointer { name, pointer, data_type } = self.start;
        Array {
            start: Pointer { name, pointer: *pointer, data_type },
            step: self.step,
            batch_stride: self.batch_stride,
        }
    }
}

impl<P: Copy> Array<P> {
    #[inline(always)]
    fn shaped(&self, call: &Call, operand: Operand) -> Result<Shaped<P>> {
        let operand = Operand { batch: call.batch(self.batch_stride)?, ..operand };
        Ok(Shaped { name: self.name, pointer: self.pointer, operand })
    }

    /// Any increment will do.
    #[inline(always)]
    pub fn vector(&self, call: &Call, len: usize) -> Result<Shaped<P>> {
        self.shaped(call, Operand::vector(self.data_type()?, len, self.step as isize))
    }

    /// A vector of level 2, whose increment must not be 0.
    #[inline(always)]
    pub fn nonzero_increment_vector(&self, call: &Call, len: usize) -> Result<Shaped<P>> {
        ensure!(self.step != 0, InvalidSize, "inc{} must not be 0", self.name);
        self.vector(call, len)
    }

    #[inline(always)]
    pub fn leading(&self, least: usize) -> Result<usize> {
        let (step, name) = (self.step, || self.name.replace('A', "a").replace('B', "b").replace('C', "c"));
        ensure!(i128::from(step) >= least as i128, InvalidSize, "ld{} is {step}, but must be at least {least}", name());
        Ok(step as usize)
    }

    #[inline(always)]
    pub fn matrix(&self, call: &Call, sizes: [usize; 2]) -> Result<Shaped<P>> {
        self.shaped(call, Operand::matrix(self.data_type()?, sizes, self.leading(sizes[0])?))
    }

    /// A matrix that has these sizes after `op()`.
    pub fn op_matrix(&self, call: &Call, op: rocblas_operation, [rows, columns]: [usize; 2]) -> Result<Shaped<P>> {
        let stored = if op == rocblas_operation::rocblas_operation_none { [rows, columns] } else { [columns, rows] };
        Ok(self.matrix(call, stored)?.with_op(op))
    }

    pub fn banded(&self, call: &Call, sizes: [usize; 2], band: [usize; 2]) -> Result<Shaped<P>> {
        self.shaped(call, Operand::banded(self.data_type()?, sizes, band, self.leading(band[0] + band[1] + 1)?))
    }

    /// A triangle of level 2, whose leading dimension must be positive even if it is empty.
    pub fn triangle(&self, call: &Call, storage: Storage, n: usize, half: Triangle) -> Result<Shaped<P>> {
        let stored = match storage {
            Storage::Full => self.leading(1).and_then(|_| self.matrix(call, [n, n]))?,
            Storage::Banded(k) if half.is_upper => self.banded(call, [n, n], [0, at_least(0, "k", k)?])?,
            Storage::Banded(k) => self.banded(call, [n, n], [at_least(0, "k", k)?, 0])?,
            Storage::Packed => self.shaped(call, Operand::packed(self.data_type()?, n, half.is_upper))?,
        };
        Ok(stored.with_triangle(half))
    }
}

/// Which triangle of a square matrix is stored, and what the rest is.
#[derive(Clone, Copy)]
pub struct Triangle {
    is_upper: bool,
    rest: Structure,
}

impl Triangle {
    pub fn new(uplo: Enum<rocblas_fill>, rest: Structure) -> Result<Self> {
        match uplo.get("uplo")? {
            rocblas_fill::rocblas_fill_full => Err(error!(InvalidValue, "uplo is {uplo}, but must name one triangle")),
            half => Ok(Self { is_upper: half == rocblas_fill::rocblas_fill_upper, rest }),
        }
    }

    pub fn triangular(uplo: Enum<rocblas_fill>, diag: Enum<rocblas_diagonal>) -> Result<Self> {
        let is_unit = diag.get("diag")? == rocblas_diagonal::rocblas_diagonal_unit;
        Self::new(uplo, if is_unit { Structure::Unit } else { Structure::Zero })
    }
}

impl<P: Copy> Shaped<P> {
    pub fn with(&self, operand: Operand) -> Self {
        Self { operand, ..*self }
    }

    #[inline(always)]
    pub fn with_op(&self, op: rocblas_operation) -> Self {
        match op {
            rocblas_operation::rocblas_operation_none => *self,
            rocblas_operation::rocblas_operation_transpose => self.transposed_view(false),
            rocblas_operation::rocblas_operation_conjugate_transpose => self.transposed_view(true),
        }
    }

    /// The transpose, or the conjugate transpose.
    #[inline(always)]
    pub fn transposed_view(&self, conjugates: bool) -> Self {
        self.with(if conjugates { self.transpose().conjugate() } else { self.transpose() })
    }

    pub fn with_triangle(&self, half: Triangle) -> Self {
        self.with(self.triangle(half.is_upper, half.rest))
    }

    /// The same argument, when a scalar of 0 makes it unneeded.
    pub fn unused(&self) -> Self {
        self.with(Operand::NONE)
    }

    /// The type of the buffer's elements, those below the pointer, and all of them.
    #[inline(always)]
    fn extent(&self) -> Result<(DataType, usize, usize)> {
        let Operand { sizes, band, .. } = self.operand;
        let fits = band.contains(&ALL) || (sizes[0] | sizes[1] | band[0] | band[1]) <= i32::MAX as usize;
        ensure!(fits, InvalidSize, "{} has sizes {sizes:?} and band {band:?}, which must fit 31 bits", self.name);
        self.check_span(self.name)?;
        Ok(match self.batch.pointer_array {
            true => (DataType::I64, 0, self.batch.count),
            false => (self.data_type, self.batch.origin(), self.span()),
        })
    }
}

impl Shaped<In<c_void>> {
    /// An empty operand may be null.
    #[inline(always)]
    pub fn input(&self) -> Result<Input> {
        if self.is_empty() {
            return Ok(Input::NONE);
        }
        let (data_type, before, span) = self.extent()?;
        self.pointer.input_range(self.name, data_type, before, span)
    }
}

impl Shaped<Out<c_void>> {
    #[inline(always)]
    pub fn output(&self) -> Result<Output> {
        if self.is_empty() {
            return Ok(Output::NONE);
        }
        let (data_type, before, span) = self.extent()?;
        self.pointer.output_range(self.name, data_type, before, span)
    }

    #[inline]
    pub fn as_source(&self) -> Shaped<In<c_void>> {
        Shaped { name: self.name, pointer: *self.pointer, operand: self.operand }
    }
}

/// Sizes that must not be negative, each with its name.
pub fn sizes<const N: usize>(names: [&str; N], given: [i64; N]) -> Result<[usize; N]> {
    names.iter().zip(given).try_for_each(|(name, size)| at_least(0, name, size).map(drop))?;
    Ok(given.map(|size| size as usize))
}
