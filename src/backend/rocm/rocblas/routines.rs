//! Which problems rocBLAS gets, and how each becomes its arguments.
#![allow(unsafe_code)]

use std::ffi::c_int;

use super::{Modes, Routine, Started};
use crate::ensure;
use crate::error::Result;
use crate::ops::blas::{Axpy, AxpyArgs, Dot, DotArgs, Gemm, GemmArgs, Gemv, GemvArgs, Matrix, Scal, ScalArgs, Vector};
use crate::sys::{Handle, rocblas as api};
use crate::tensor::{DataType, Input, Output, Scalar};

/// rocBLAS gives a batch one dimension of its grid.
const MOST_MATRICES: usize = u16::MAX as usize;

/// A scalar as rocBLAS reads it.
enum Stored {
    Host(u64),
    Device(Handle),
}

impl Stored {
    fn new(scalar: Scalar, data_type: DataType) -> Self {
        match (scalar, data_type) {
            (Scalar::Device(buffer), _) => Self::Device(buffer.address()),
            (Scalar::Host(value), DataType::F64) => Self::Host(value.to_bits()),
            (Scalar::Host(value), DataType::I32) => Self::Host((value as i32).cast_unsigned().into()),
            (Scalar::Host(value), _) => Self::Host((value as f32).to_bits().into()),
        }
    }

    fn address(&self) -> Handle {
        match self {
            Self::Host(bits) => std::ptr::from_ref(bits) as Handle,
            Self::Device(address) => *address,
        }
    }
}

fn modes_of(scalar: Scalar) -> Modes {
    Modes { scalars_on_device: matches!(scalar, Scalar::Device(_)), allows_tf32: false }
}

fn type_number(data_type: DataType) -> c_int {
    match data_type {
        DataType::F16 => api::F16,
        DataType::Bf16 => api::BF16,
        DataType::F64 => api::F64,
        DataType::I8 => api::I8,
        DataType::I32 => api::I32,
        _ => api::F32,
    }
}

fn operation(matrix: &Matrix) -> c_int {
    if matrix.transposed { api::TRANSPOSED } else { api::AS_STORED }
}

fn check_fit(sizes: impl IntoIterator<Item = usize>) -> Result<()> {
    ensure!(sizes.into_iter().all(|size| size <= c_int::MAX as usize), Unsupported, "a size needs more than 31 bits");
    Ok(())
}

fn check_vectors(data_type: DataType, vectors: &[Vector]) -> Result<()> {
    ensure!(matches!(data_type, DataType::F32 | DataType::F64), Unsupported, "it would compute in {data_type}");
    check_fit(vectors.iter().flat_map(|vector| [vector.len, vector.step.unsigned_abs(), vector.span()]))
}

impl Routine for Gemm {
    fn check(&self) -> Result<()> {
        ensure!(!self.scalars_on_device, Unsupported, "it would wait for the stream to read alpha and beta");
        ensure!(self.sizes()[2] > 0, Unsupported, "k is 0");
        ensure!(self.batch() <= MOST_MATRICES, Unsupported, "the batch has more than {MOST_MATRICES} matrices");
        let matrices = [self.a, self.b, self.c, self.d];
        ensure!(matrices.iter().all(|matrix| matrix.batch_stride >= 0), Unsupported, "a batch stride is negative");
        check_fit(matrices.iter().flat_map(|matrix| [matrix.rows, matrix.columns, matrix.leading]))
    }

    fn stand_ins(scalar: Scalar, [input, output]: [Output; 2]) -> GemmArgs {
        GemmArgs { alpha: scalar, a: *input, b: *input, beta: scalar, c: *input, d: output }
    }

    fn modes(&self, _: &GemmArgs) -> Modes {
        Modes { scalars_on_device: false, allows_tf32: self.allows_tf32 }
    }

    unsafe fn call(&self, library: &Started, handle: Handle, args: &GemmArgs) -> c_int {
        // With f16 scalars rocBLAS would add in f16 too, so it is always given the accumulator's type.
        let compute = self.types.input.accumulator();
        let [alpha, beta] = [args.alpha, args.beta].map(|scalar| Stored::new(scalar, compute));
        let [input, output, compute] = [self.types.input, self.types.output, compute].map(type_number);
        let [m, n, k] = self.sizes().map(|size| size as c_int);
        let [a, b, c, d] = [(args.a, self.a), (args.b, self.b), (args.c, self.c), (*args.d, self.d)]
            .map(|(buffer, matrix)| (buffer.address(), matrix.leading as c_int, matrix.batch_stride as i64));
        #[rustfmt::skip]
        // SAFETY: the caller vouches for the buffers, and the scalars outlive the call.
        let status = unsafe {
            (library.api.gemm)(
                handle, operation(&self.a), operation(&self.b), m, n, k,
                alpha.address(), a.0, input, a.1, a.2, b.0, input, b.1, b.2,
                beta.address(), c.0, output, c.1, c.2, d.0, output, d.1, d.2,
                self.batch() as c_int, compute, api::STANDARD_ALGORITHM, 0, 0,
            )
        };
        status
    }
}

impl Routine for Gemv {
    fn check(&self) -> Result<()> {
        ensure!(!self.scales_only, Unsupported, "alpha is 0");
        check_vectors(self.data_type, &[self.x, self.y])?;
        check_fit([self.a.leading, self.a.span()])
    }

    fn stand_ins(scalar: Scalar, [input, y]: [Output; 2]) -> GemvArgs {
        GemvArgs { alpha: scalar, a: *input, x: *input, beta: scalar, y }
    }

    fn modes(&self, args: &GemvArgs) -> Modes {
        modes_of(args.alpha)
    }

    unsafe fn call(&self, library: &Started, handle: Handle, args: &GemvArgs) -> c_int {
        let [alpha, beta] = [args.alpha, args.beta].map(|scalar| Stored::new(scalar, self.data_type));
        let Matrix { rows, columns, leading, transposed, .. } = self.a;
        let [m, n] = if transposed { [columns, rows] } else { [rows, columns] }.map(|size| size as c_int);
        let [a, x, y] = [args.a, args.x, *args.y].map(Input::address);
        let (lda, incx, incy) = (leading as c_int, self.x.step as c_int, self.y.step as c_int);
        let gemv = library.vectors(self.data_type).gemv;
        // SAFETY: the caller vouches for the buffers, and the scalars outlive the call.
        unsafe { gemv(handle, operation(&self.a), m, n, alpha.address(), a, lda, x, incx, beta.address(), y, incy) }
    }
}

impl Routine for Dot {
    fn check(&self) -> Result<()> {
        check_vectors(self.data_type, &[self.x, self.y])
    }

    fn stand_ins(_: Scalar, [input, result]: [Output; 2]) -> DotArgs {
        DotArgs { x: *input, y: *result, result }
    }

    fn modes(&self, args: &DotArgs) -> Modes {
        modes_of(Scalar::Device(*args.result))
    }

    unsafe fn call(&self, library: &Started, handle: Handle, args: &DotArgs) -> c_int {
        let [x, y, result] = [args.x, args.y, *args.result].map(Input::address);
        let dot = library.vectors(self.data_type).dot;
        // SAFETY: the caller vouches for the buffers.
        unsafe { dot(handle, self.x.len as c_int, x, self.x.step as c_int, y, self.y.step as c_int, result) }
    }
}

impl Routine for Axpy {
    fn check(&self) -> Result<()> {
        ensure!(self.y.step != 0, Unsupported, "its threads would race for the one element of y");
        check_vectors(self.data_type, &[self.x, self.y])
    }

    fn stand_ins(alpha: Scalar, [x, y]: [Output; 2]) -> AxpyArgs {
        AxpyArgs { alpha, x: *x, y }
    }

    fn modes(&self, args: &AxpyArgs) -> Modes {
        modes_of(args.alpha)
    }

    unsafe fn call(&self, library: &Started, handle: Handle, args: &AxpyArgs) -> c_int {
        let (alpha, x, y) = (Stored::new(args.alpha, self.data_type), args.x.address(), args.y.address());
        let axpy = library.vectors(self.data_type).axpy;
        // SAFETY: the caller vouches for the buffers, and the scalar outlives the call.
        unsafe { axpy(handle, self.x.len as c_int, alpha.address(), x, self.x.step as c_int, y, self.y.step as c_int) }
    }
}

impl Routine for Scal {
    fn check(&self) -> Result<()> {
        check_vectors(self.data_type, &[self.x])
    }

    fn stand_ins(alpha: Scalar, [_, x]: [Output; 2]) -> ScalArgs {
        ScalArgs { alpha, x }
    }

    fn modes(&self, args: &ScalArgs) -> Modes {
        modes_of(args.alpha)
    }

    unsafe fn call(&self, library: &Started, handle: Handle, args: &ScalArgs) -> c_int {
        let (alpha, scal) = (Stored::new(args.alpha, self.data_type), library.vectors(self.data_type).scal);
        // SAFETY: the caller vouches for the buffer, and the scalar outlives the call.
        unsafe { scal(handle, self.x.len as c_int, alpha.address(), args.x.address(), self.x.step as c_int) }
    }
}
