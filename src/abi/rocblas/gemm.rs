//! GEMM. A real one on strided matrices takes the shortest way to its plan, and the others go as general products.

use anyroc_core::ops::blas::{Factor, Fp16Alt, Gemm, GemmArgs, GemmShape, GemmTypes, Matrix, Multiplication, Stored};
use anyroc_core::tensor::{DataType, Input, Layout};

use super::array::{Source, Target};
use super::call::{Call, Form, Scalar, TypedScalar};
use super::checked::Checked;
use super::handle::rocblas_handle;
use super::product::{self, AlphaBeta};
use super::types::{
    rocblas_datatype, rocblas_gemm_algo, rocblas_gemm_flags, rocblas_int, rocblas_operation, rocblas_status,
};
use crate::abi::prelude::*;

/// The index of the one solution. Smaller ones run the same plan, so indices that were tuned on ROCm still work.
const SOLUTION: i32 = i32::MAX - 1;

pub fn gemm(
    call: &Call,
    transA: Enum<rocblas_operation>,
    transB: Enum<rocblas_operation>,
    m: i64,
    n: i64,
    k: i64,
    alpha: Scalar,
    a: Source,
    b: Source,
    beta: Scalar,
    c: Target,
) -> Result<()> {
    let request = Request { trans: [transA, transB], sizes: [m, n, k], alpha, a, b, beta, c: c.as_source(), d: c };
    let Some(shape) = request.shape(call)? else { return Ok(()) };
    let [alpha, beta] = request.scalars(call)?;
    if alpha.is(0.0) && beta.is(1.0) {
        return Ok(());
    }
    let outcome = request.finish(call, shape, [alpha, beta], Fp16Alt::Off, || Ok(true));
    outcome.or_else(|error| product::unless_no_op(call, AlphaBeta::Both(request.alpha, request.beta), error))
}

pub fn gemm_ex(
    call: &Call,
    transA: Enum<rocblas_operation>,
    transB: Enum<rocblas_operation>,
    m: i64,
    n: i64,
    k: i64,
    alpha: Scalar,
    a: Source,
    b: Source,
    beta: Scalar,
    c: Source,
    d: Target,
    algo: Enum<rocblas_gemm_algo>,
    index: i32,
    flags: u32,
) -> Result<()> {
    let request = Request { trans: [transA, transB], sizes: [m, n, k], alpha, a, b, beta, c, d };
    let Some(shape) = request.shape(call)? else { return Ok(()) };
    d.pointer.required(d.name)?;
    let scalars = request.scalars(call)?;
    request.check_in_place()?;
    let has = |flag: rocblas_gemm_flags| flags & flag as u32 != 0;
    let fp16_alt = match () {
        () if has(rocblas_gemm_flags::rocblas_gemm_flags_fp16_alt_impl_rnz) => Fp16Alt::Rounded,
        () if has(rocblas_gemm_flags::rocblas_gemm_flags_fp16_alt_impl) => Fp16Alt::Truncated,
        () => Fp16Alt::Off,
    };
    let outcome = request.finish(call, shape, scalars, fp16_alt, || {
        let is_indexed = algo.get("algo")? == rocblas_gemm_algo::rocblas_gemm_algo_solution_index;
        ensure!(
            !is_indexed || index <= SOLUTION,
            InvalidValue,
            "solution_index is {index}, but the last is {SOLUTION}"
        );
        Ok(!has(rocblas_gemm_flags::rocblas_gemm_flags_check_solution_index))
    });
    if !request.is_in_place() {
        return outcome;
    }
    outcome.or_else(|error| product::unless_no_op(call, AlphaBeta::Both(alpha, beta), error))
}

pub fn gemm_solutions(
    call: &Call,
    transA: Enum<rocblas_operation>,
    transB: Enum<rocblas_operation>,
    m: i64,
    n: i64,
    k: i64,
    alpha: Scalar,
    a: Source,
    b: Source,
    beta: Scalar,
    c: Source,
    d: Target,
    algo: Enum<rocblas_gemm_algo>,
    list: Out<rocblas_int>,
    size: Out<rocblas_int>,
) -> Result<()> {
    let checks_only = rocblas_gemm_flags::rocblas_gemm_flags_check_solution_index as u32;
    gemm_ex(call, transA, transB, m, n, k, alpha, a, b, beta, c, d, algo, SOLUTION, checks_only)?;
    list_solutions(list, size)
}

fn list_solutions(list: Out<rocblas_int>, size: Out<rocblas_int>) -> Result<()> {
    if list.is_null() {
        return size.write("list_size", 1);
    }
    list.optional().set_all(size.items("list_size", 1)?.filter(|&room| room > 0).map(|_| SOLUTION));
    Ok(())
}

fn list_by_type(types: [Enum<rocblas_datatype>; 3], list: Out<rocblas_int>, size: Out<rocblas_int>) -> Result<()> {
    check_types(types[0].data_type("input")?, types[1].data_type("output")?, types[2].data_type("compute")?)?;
    list_solutions(list, size)
}

/// Lists the solution indices for GEMMs of some types, or with a null `list_array` counts them. There is one.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_rocblas_gemm_ex_get_solutions_by_type(
    handle: rocblas_handle,
    input_type: Enum<rocblas_datatype>,
    output_type: Enum<rocblas_datatype>,
    compute_type: Enum<rocblas_datatype>,
    _flags: u32,
    list_array: Out<rocblas_int>,
    list_size: Out<rocblas_int>,
) -> rocblas_status {
    guard(|| handle.get().and_then(|_| list_by_type([input_type, output_type, compute_type], list_array, list_size)))
}

/// Like `rocblas_gemm_ex_get_solutions_by_type`, for batches given as arrays of pointers.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_rocblas_gemm_batched_ex_get_solutions_by_type(
    handle: rocblas_handle,
    input_type: Enum<rocblas_datatype>,
    output_type: Enum<rocblas_datatype>,
    compute_type: Enum<rocblas_datatype>,
    _flags: u32,
    list_array: Out<rocblas_int>,
    list_size: Out<rocblas_int>,
) -> rocblas_status {
    guard(|| handle.get().and_then(|_| list_by_type([input_type, output_type, compute_type], list_array, list_size)))
}

/// Gives nothing for the complex types, which only a general product takes.
#[inline(always)]
fn check_types(input: DataType, output: DataType, scalar: DataType) -> Result<Option<GemmTypes>> {
    if input.is_complex() && [output, scalar] == [input; 2] {
        Ok(None)
    } else {
        GemmTypes::new(input, output, scalar).map(Some)
    }
}

/// `d = alpha * a * b + beta * c`.
struct Request {
    trans: [Enum<rocblas_operation>; 2],
    sizes: [i64; 3],
    alpha: Scalar,
    a: Source,
    b: Source,
    beta: Scalar,
    c: Source,
    d: Target,
}

impl Request {
    #[inline(always)]
    fn shape(&self, call: &Call) -> Result<Option<GemmShape>> {
        let stored =
            |array: &Source, transposed| Stored { transposed, leading: array.step, batch_stride: array.batch_stride };
        let a = stored(&self.a, self.trans[0].transposes("transA")?);
        let b = stored(&self.b, self.trans[1].transposes("transB")?);
        GemmShape::with_unchecked_span(
            self.sizes,
            call.batch_count,
            [a, b, stored(&self.c, false), stored(&self.d.as_source(), false)],
        )
    }

    /// With `k` = 0, alpha is never read and counts as 0.
    #[inline(always)]
    fn scalars(&self, call: &Call) -> Result<[TypedScalar; 2]> {
        let has_product = self.sizes[2] > 0;
        let needs_value =
            self.c.pointer.is_null() || (has_product && (self.a.pointer.is_null() || self.b.pointer.is_null()));
        let beta = call.scalar(self.beta, needs_value)?;
        Ok([if has_product { call.scalar(self.alpha, needs_value)? } else { beta.with(0.0) }, beta])
    }

    /// Checks the types and pointers, and then runs the call if `proceeds` says so.
    #[inline(always)]
    fn finish(
        &self,
        call: &Call,
        shape: GemmShape,
        [alpha, beta]: [TypedScalar; 2],
        fp16_alt: Fp16Alt,
        proceeds: impl Fn() -> Result<bool>,
    ) -> Result<()> {
        let types = self.types(beta.data_type)?;
        if alpha.is(0.0) && beta.is(1.0) && self.is_in_place() {
            return proceeds().map(drop);
        }
        let Some(types) = types.filter(|_| call.form != Form::PointerArray) else {
            return self.as_product(call, shape, [alpha, beta], &proceeds);
        };
        let shape = if alpha.is(0.0) { shape.without_product() } else { shape };
        let (shape, c) = if beta.is(0.0) { (shape.without_addend(), self.d.as_source()) } else { (shape, self.c) };
        let shape = shape.check_span()?;
        let args = GemmArgs {
            d: self.d.pointer.output_range(self.d.name, types.output, shape.d.origin(), shape.d.span())?,
            c: input(&c, types.output, &shape.c)?,
            a: input(&self.a, types.input, &shape.a)?,
            b: input(&self.b, types.input, &shape.b)?,
            alpha: alpha.factor.into(),
            beta: beta.factor.into(),
        };
        self.check_batch_disjoint(call, &shape.d)?;
        let scalars_on_device = matches!(beta.factor, Factor::Device(_));
        let allows_tf32 = call.allows_tf32 && types.input == DataType::F32;
        let fp16_alt = if types.input == DataType::F16 { fp16_alt } else { Fp16Alt::Off };
        if proceeds()? {
            call.run(Gemm { shape, types, scalars_on_device, allows_tf32, fp16_alt }, &args)
        } else {
            Ok(())
        }
    }

    #[inline(never)]
    fn as_product(
        &self,
        call: &Call,
        shape: GemmShape,
        scalars: [TypedScalar; 2],
        proceeds: &dyn Fn() -> Result<bool>,
    ) -> Result<()> {
        let ([m, n, k], ops) = (shape.sizes(), [self.trans[0].get("transA")?, self.trans[1].get("transB")?]);
        let mut factors = [self.a.op_matrix(call, ops[0], [m, k])?, self.b.op_matrix(call, ops[1], [k, n])?];
        let (c, d) = (self.c.matrix(call, [m, n])?, self.d.matrix(call, [m, n])?);
        let c = if scalars[1].is(0.0) { d.as_source() } else { c };
        let product = product::check(call, Multiplication::Plain, AlphaBeta::Known(scalars), &mut factors, &d)?;
        c.input()?;
        self.check_batch_disjoint(call, &shape.without_product().without_addend().check_span()?.d)?;
        if !proceeds()? {
            return Ok(());
        }
        product.as_ref().map_or(Ok(()), Checked::check_disjoint)?;
        product::after_addend(call, c, d, || product.as_ref().map_or(Ok(()), |product| product.queue(call)))
    }

    /// The outputs of a batch may take turns, as attention heads do, but not share elements.
    #[inline(always)]
    fn check_batch_disjoint(&self, call: &Call, d: &Matrix) -> Result<()> {
        let (name, stride) = (self.d.name, d.batch_stride.unsigned_abs());
        if d.batch > 1 && stride < d.leading * d.columns && call.form == Form::Strided {
            let whole = Layout::new(&[d.batch, d.columns, d.rows], &[stride, d.leading, 1])?;
            ensure!(
                !whole.overlaps_itself(),
                InvalidSize,
                "{name} is an output, but its matrices {stride} apart overlap"
            );
        }
        Ok(())
    }

    #[inline(always)]
    fn is_in_place(&self) -> bool {
        self.c.pointer.address() == self.d.pointer.address()
    }

    #[inline(always)]
    fn check_in_place(&self) -> Result<()> {
        let Self { c, d, .. } = self;
        if self.is_in_place() {
            ensure!(c.step == d.step, InvalidSize, "c is d, but ldc is {} and ldd is {}", c.step, d.step);
            let (stride_c, stride_d) = (c.batch_stride, d.batch_stride);
            ensure!(stride_c == stride_d, InvalidSize, "c is d, but stride_c is {stride_c} and stride_d is {stride_d}");
            let (c_type, d_type) = (c.data_type, d.data_type);
            ensure!(c_type == d_type, InvalidValue, "c is d, but c_type is {c_type} and d_type is {d_type}");
        }
        Ok(())
    }

    #[inline(always)]
    fn types(&self, scalar: DataType) -> Result<Option<GemmTypes>> {
        let [a, b, c, d] = [self.a.data_type, self.b.data_type, self.c.data_type, self.d.data_type];
        ensure!(a == b, Unsupported, "a_type is {a}, but b_type is {b}");
        ensure!(c == d, Unsupported, "c_type is {c}, but d_type is {d}");
        check_types(self.a.data_type()?, self.d.data_type()?, scalar)
    }
}

/// An empty matrix may be null.
#[inline(always)]
fn input(array: &Source, data_type: DataType, matrix: &Matrix) -> Result<Input> {
    match matrix.span() {
        0 => Ok(Input::NONE),
        span => array.pointer.input_range(array.name, data_type, matrix.origin(), span),
    }
}
