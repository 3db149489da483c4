//! Routines that take their types as arguments, apart from GEMM. Most check the types and go on as their plain twins.

use anyroc_core::ops::blas::{Batch, Multiplication, Operand, ReduceKind, Structure};
use anyroc_core::tensor::DataType::{self, Bf16, C32, C64, F16, F32, F64};

use super::array::{Source, Target, sizes};
use super::call::{Call, Results, Scalar, Type};
use super::checked::Checked;
use super::product::after_addend;
use super::types::*;
use super::{level1, level3};
use crate::abi::prelude::*;

type Execution = Enum<rocblas_datatype>;

/// Refuses types that are not one of `rows`.
fn check_types<const N: usize>(names: [&str; N], types: [Type; N], rows: &[[DataType; N]]) -> Result<()> {
    let given = |at: usize| if let Type::Given(given) = types[at] { given.data_type(names[at]).ok() } else { None };
    if rows.iter().any(|row| (0..N).all(|at| given(at) == Some(row[at]))) {
        return Ok(());
    }
    let listed: Vec<_> =
        (0..N).map(|at| format!("{} {}", names[at], given(at).map_or("unknown", DataType::name))).collect();
    Err(error!(Unsupported, "the routine does not take {}", listed.join(", ")))
}

/// Of alpha, the vectors and the arithmetic. The last two are for scal alone.
const SCALINGS: [[DataType; 3]; 11] = [
    [F32; 3],
    [F64; 3],
    [C32; 3],
    [C64; 3],
    [F16; 3],
    [F16, F16, F32],
    [F32, F16, F32],
    [Bf16, Bf16, F32],
    [F32, Bf16, F32],
    [F32, C32, C32],
    [F64, C64, C64],
];

fn check_alike(x: Type, y: Type) -> Result<()> {
    ensure!(x == y, Unsupported, "x_type and y_type differ");
    Ok(())
}

pub fn scal_ex(call: &Call, n: i64, alpha: Scalar, x: Target, execution: Execution) -> Result<()> {
    if !call.is_no_op(n) && x.step > 0 {
        let types = [alpha.data_type, x.data_type, Type::Given(execution)];
        check_types(["alpha_type", "x_type", "execution_type"], types, &SCALINGS)?;
    }
    level1::scal(call, n, alpha, x)
}

pub fn axpy_ex(call: &Call, n: i64, alpha: Scalar, x: Source, y: Target, execution: Execution) -> Result<()> {
    if !call.is_no_op(n) {
        let types = [alpha.data_type, x.data_type, Type::Given(execution)];
        check_types(["alpha_type", "x_type", "execution_type"], types, &SCALINGS[..9])?;
        check_alike(x.data_type, y.data_type)?;
    }
    level1::axpy(call, n, alpha, x, y)
}

pub fn dot_ex(
    call: &Call,
    conjugates: bool,
    n: i64,
    x: Source,
    y: Source,
    results: Results,
    execution: Execution,
) -> Result<()> {
    if !call.is_no_op(n) {
        let rows =
            [[F32; 3], [F64; 3], [C32; 3], [C64; 3], [F16; 3], [F16, F16, F32], [Bf16, Bf16, F32], [F32, F64, F64]];
        let types = [x.data_type, results.data_type, Type::Given(execution)];
        check_types(["x_type", "result_type", "execution_type"], types, &rows)?;
        check_alike(x.data_type, y.data_type)?;
    }
    level1::dot(call, conjugates, n, x, y, results)
}

pub fn nrm2_ex(call: &Call, n: i64, x: Source, results: Results, execution: Execution) -> Result<()> {
    if !call.is_no_op(n) && x.step > 0 {
        let rows = [[F32; 3], [F64; 3], [C32, F32, F32], [C64, F64, F64], [F16, F16, F32], [Bf16, Bf16, F32]];
        let types = [x.data_type, results.data_type, Type::Given(execution)];
        check_types(["x_type", "result_type", "execution_type"], types, &rows)?;
    }
    level1::measure(call, ReduceKind::Norm, n, x, results)
}

pub fn rot_ex(call: &Call, n: i64, x: Target, y: Target, c: Scalar, s: Scalar, execution: Execution) -> Result<()> {
    if !call.is_no_op(n) {
        let halves = [[F16, F16, F32], [Bf16, Bf16, F32]];
        let rows = [[F32; 3], [F64; 3], [C32; 3], [C64; 3], [C32, F32, C32], [C64, F64, C64], halves[0], halves[1]];
        check_types(
            ["x_type", "cs_type", "execution_type"],
            [x.data_type, c.data_type, Type::Given(execution)],
            &rows,
        )?;
        check_alike(x.data_type, y.data_type)?;
    }
    level1::rot(call, n, x, y, c, s)
}

pub fn syrk_ex(
    call: &Call,
    uplo: Enum<rocblas_fill>,
    trans: Enum<rocblas_operation>,
    n: i64,
    k: i64,
    alpha: Scalar,
    a: Source,
    beta: Scalar,
    c: Target,
) -> Result<()> {
    let rows =
        [[F16, F16, F32], [F16, F32, F32], [Bf16, Bf16, F32], [Bf16, F32, F32], [F32, F32, F64], [F32, F64, F64]];
    check_types(["a_type", "c_type", "execution_type"], [a.data_type, c.data_type, alpha.data_type], &rows)?;
    level3::syrk(call, Structure::Symmetric, uplo, trans, n, k, alpha, a, beta, c)
}

pub fn trsm_ex(
    call: &Call,
    side: Enum<rocblas_side>,
    uplo: Enum<rocblas_fill>,
    trans: Enum<rocblas_operation>,
    diag: Enum<rocblas_diagonal>,
    m: i64,
    n: i64,
    alpha: Scalar,
    a: Source,
    b: Target,
) -> Result<()> {
    check_types(["compute_type"], [a.data_type], &[[F32], [F64], [C32], [C64]])?;
    level3::trsm(call, side, uplo, trans, diag, m, n, alpha, a, b)
}

pub fn geam_ex(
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
    operation: Enum<rocblas_geam_ex_operation>,
) -> Result<()> {
    let types = [a.data_type, b.data_type, c.data_type, d.data_type, alpha.data_type];
    check_types(["a_type", "b_type", "c_type", "d_type", "compute_type"], types, &[[F16; 5], [F32; 5], [F64; 5]])?;
    let ops = [transA.get("transA")?, transB.get("transB")?];
    let conjugates = ops.contains(&rocblas_operation::rocblas_operation_conjugate_transpose);
    ensure!(!conjugates, InvalidValue, "transA or transB is a conjugate transpose, which the routine does not take");
    let [m, n, k] = sizes(["m", "n", "k"], [m, n, k])?;
    let (mut a, mut b) = (a.op_matrix(call, ops[0], [m, k])?, b.op_matrix(call, ops[1], [k, n])?);
    let (c, d) = (c.matrix(call, [m, n])?, d.matrix(call, [m, n])?);
    let is_apart = c.pointer.address() != d.pointer.address();
    ensure!(is_apart || c.strides == d.strides, InvalidSize, "c is d, but ldc and ldd differ");
    if d.is_empty() {
        return Ok(());
    }

    let beta = call.scalar(beta, c.pointer.is_null())?;
    let alpha = if k == 0 { beta.with(0.0) } else { call.scalar(alpha, a.pointer.is_null() || b.pointer.is_null())? };
    if alpha.is(0.0) && k > 0 {
        // Every term is 0 whatever the inputs hold, so one column and one row of `d` stand in for them.
        let line = |sizes| Operand { sizes, batch: Batch::ONE, ..d.operand };
        (a, b) = (d.as_source().with(line([m, 1])), d.as_source().with(line([1, n])));
    }
    let kind = match operation.get("geam_ex_op")? {
        rocblas_geam_ex_operation::rocblas_geam_ex_operation_min_plus => Multiplication::MinPlus,
        rocblas_geam_ex_operation::rocblas_geam_ex_operation_plus_min => Multiplication::PlusMin,
    };
    let product = Checked::new(kind, [alpha, beta], [&a, &b], [&d])?;
    if !alpha.is(0.0) {
        product.check_disjoint()?;
    }
    after_addend(call, if beta.is(0.0) { d.as_source() } else { c }, d, || product.queue(call))
}
