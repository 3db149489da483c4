//! The routine families of rocBLAS and hipBLAS. This file is a module of `build.rs`, which writes an export for each
//! dialect, type and form.
//!
//! A family's exports all call one function, with an argument for each [`Parameter`] that the family lists.

use crate::Access::{Read, ReadWithoutConst, Write, WriteWithoutConst};
use crate::Dialect::{Hipblas, Rocblas};
use crate::Form::{Plain, PointerArray, Strided};
use crate::Parameter::{Band, BatchCount, Choice, Fixed, Operand, Scalar, Setting, Size, Unused};
use crate::Role::{Argument, Element, Factor, Index, Output, Own, OwnListed, Real};
use crate::Step::{Increment, Leading, Named, Without};
use crate::{Family, Number, Parameter, Spellings, Variant};

const F16: Number = Number { rust: ["rocblas_half", "hipblasHalf"], datatype: "f16_r" };
const BF16: Number = Number { rust: ["rocblas_bfloat16", "hipblasBfloat16"], datatype: "bf16_r" };
const F32: Number = Number { rust: ["f32"; 2], datatype: "f32_r" };
const F64: Number = Number { rust: ["f64"; 2], datatype: "f64_r" };
const C32: Number = Number { rust: ["rocblas_float_complex", "hipComplex"], datatype: "f32_c" };
const C64: Number = Number { rust: ["rocblas_double_complex", "hipDoubleComplex"], datatype: "f64_c" };

const S: Variant = Variant::new("s", F32, F32);
const D: Variant = Variant::new("d", F64, F64);
const C: Variant = Variant::new("c", C32, F32);
const Z: Variant = Variant::new("z", C64, F64);
const H: Variant = Variant::new("h", F16, F16);
const BF: Variant = Variant::new("bf", BF16, BF16);
const REAL: &[Variant] = &[S, D];
const COMPLEX: &[Variant] = &[C, Z];
const FOUR: &[Variant] = &[S, D, C, Z];
const WITH_REAL_FACTORS: &[Variant] =
    &[S, D, C, Z, Variant { prefix: "cs", factor: F32, ..C }, Variant { prefix: "zd", factor: F64, ..Z }];
const WITH_REAL_RESULTS: &[Variant] = &[S, D, C.named("sc"), Z.named("dz")];
const WITH_INDICES: &[Variant] = &[S.named("is"), D.named("id"), C.named("ic"), Z.named("iz")];
const MIXED: &[Variant] = &[
    Variant { prefix: "hsh", factor: F32, ..H },
    Variant { prefix: "hss", factor: F32, output: F32, ..H },
    Variant { prefix: "tst", factor: F32, ..BF },
    Variant { prefix: "tss", factor: F32, output: F32, ..BF },
];
/// The types are arguments.
const EXTENDED: &[Variant] = &[];

pub const DATA_TYPE: Spellings = ["rocblas_datatype", "hipDataType"];
const OPERATION: Spellings = ["rocblas_operation", "hipblasOperation_t"];

const M: Parameter = Size("m");
const N: Parameter = Size("n");
const K: Parameter = Size("k");
const BATCH: Parameter = BatchCount;
const SIDE: Parameter = Choice("side", ["rocblas_side", "hipblasSideMode_t"]);
const UPLO: Parameter = Choice("uplo", ["rocblas_fill", "hipblasFillMode_t"]);
const DIAG: Parameter = Choice("diag", ["rocblas_diagonal", "hipblasDiagType_t"]);
const TRANS: Parameter = Choice("trans", OPERATION);
const TRANS_A: Parameter = Choice("transA", OPERATION);
const TRANS_B: Parameter = Choice("transB", OPERATION);

const ALPHA: Parameter = Scalar("alpha", Read, Factor);
const BETA: Parameter = Scalar("beta", Read, Factor);
const REAL_ALPHA: Parameter = Scalar("alpha", Read, Real);
const REAL_BETA: Parameter = Scalar("beta", Read, Real);
const RESULT: Parameter = Scalar("result", Write, Element);
const REAL_RESULT: Parameter = Scalar("result", Write, Real);
const INDEX: Parameter = Scalar("result", Write, Index);

const X: Parameter = Operand("x", Read, Element, Increment);
const Y: Parameter = Operand("y", Read, Element, Increment);
const X_OUT: Parameter = Operand("x", Write, Output, Increment);
const Y_OUT: Parameter = Operand("y", Write, Output, Increment);
const A: Parameter = Operand("A", Read, Element, Leading);
const B: Parameter = Operand("B", Read, Element, Leading);
const A_OUT: Parameter = Operand("A", Write, Output, Leading);
const B_OUT: Parameter = Operand("B", Write, Output, Leading);
const C_OUT: Parameter = Operand("C", Write, Output, Leading);
const AP: Parameter = Operand("AP", Read, Element, Without);
const AP_OUT: Parameter = Operand("AP", Write, Output, Without);

const FULL: Parameter = Fixed("Storage::Full");
const PACKED: Parameter = Fixed("Storage::Packed");
const SYMMETRIC: Parameter = Fixed("Structure::Symmetric");
const HERMITIAN: Parameter = Fixed("Structure::Hermitian");
const AS_IS: Parameter = Fixed("false");
const CONJUGATED: Parameter = Fixed("true");
const ONCE: Parameter = Fixed("Multiplication::Plain");
const MIRRORED: Parameter = Fixed("Multiplication::Mirrored");

const COMPUTE: Parameter = Choice("compute_type", DATA_TYPE);
const EXECUTION: Parameter = Choice("execution_type", DATA_TYPE);
const ALPHA_EX: Parameter = Scalar("alpha", Read, Own);
const RESULT_EX: Parameter = Scalar("result", Write, Own);
const X_EX: Parameter = Operand("x", Read, Own, Increment);
const Y_EX: Parameter = Operand("y", Read, Own, Increment);
const X_EX_OUT: Parameter = Operand("x", Write, Own, Increment);
const Y_EX_OUT: Parameter = Operand("y", Write, Own, Increment);
const ALPHA_COMPUTED: Parameter = Scalar("alpha", Read, Argument("compute_type"));
const BETA_COMPUTED: Parameter = Scalar("beta", Read, Argument("compute_type"));
const A_EX: Parameter = Operand("a", Read, Own, Leading);
const B_EX: Parameter = Operand("b", Read, Own, Leading);
const C_EX: Parameter = Operand("c", Read, Own, Leading);
const D_EX: Parameter = Operand("d", Write, Own, Leading);
const ALGO: Parameter = Choice("algo", ["rocblas_gemm_algo", "hipblasGemmAlgo_t"]);
const FLAGS: Parameter = Setting("flags", "u32");
const B_COMPUTED: Parameter = Operand("B", Write, Argument("compute_type"), Leading);
const INVERSE_BLOCKS: Parameter = Unused(&Operand("invA", Read, Argument("compute_type"), Named("invA_size")));

const COMPUTE_HIP: Parameter = Choice("compute_type", ["", "hipblasComputeType_t"]);
const ALPHA_HIP: Parameter = Scalar("alpha", Read, Argument("compute_type.scalar_type(c_type)"));
const BETA_HIP: Parameter = Scalar("beta", Read, Argument("compute_type.scalar_type(c_type)"));
const A_HIP: Parameter = Operand("a", Read, OwnListed, Leading);
const B_HIP: Parameter = Operand("b", Read, OwnListed, Leading);
const C_HIP: Parameter = Operand("c", Write, OwnListed, Leading);

const NRHS: Parameter = Size("nrhs");
const FACTORS: Parameter = Operand("A", ReadWithoutConst, Element, Leading);
const INFO: Parameter = Setting("info", "Out<c_int>");
/// The routine checks it, so that a bad one sets `info`.
const TRANS_REPORTED: Parameter = Setting("trans", "Enum<hipblasOperation_t>");

const fn number(name: &'static str) -> Parameter {
    Operand(name, Write, Element, Without)
}

/// The arguments of [`Family::new`] are the name, the types, the function, its parameters and the documentation.
#[rustfmt::skip]
pub const FAMILIES: &[Family] = &[
    // Level 1.
    Family::new("scal", WITH_REAL_FACTORS, "scal", &[N, ALPHA, X_OUT, BATCH],
        "`x = alpha * x`. Nothing is done unless `n` and `incx` are positive."),
    Family::new("copy", FOUR, "copy", &[N, X, Y_OUT, BATCH], "`y = x`."),
    Family::new("swap", FOUR, "swap", &[N, X_OUT, Y_OUT, BATCH], "Exchanges `x` and `y`."),
    Family::new("axpy", &[S, D, C, Z, H], "axpy", &[N, ALPHA, X, Y_OUT, BATCH],
        "`y = alpha * x + y`. A negative increment walks its vector from the far end."),
    Family::new("dot", &[S, D, H, BF], "dot", &[AS_IS, N, X, Y, BATCH, RESULT],
        "The sum of `x[i] * y[i]`, which the half types keep in a float. In host pointer mode the call waits."),
    Family::new("dotu", COMPLEX, "dot", &[AS_IS, N, X, Y, BATCH, RESULT], "The sum of `x[i] * y[i]`."),
    Family::new("dotc", COMPLEX, "dot", &[CONJUGATED, N, X, Y, BATCH, RESULT], "The sum of `conj(x[i]) * y[i]`."),
    Family::new("asum", WITH_REAL_RESULTS, "measure", &[Fixed("ReduceKind::Magnitudes"), N, X, BATCH, REAL_RESULT],
        "The sum of `|re| + |im|` over `x`, or 0 unless `n` and `incx` are positive."),
    Family::new("nrm2", WITH_REAL_RESULTS, "measure", &[Fixed("ReduceKind::Norm"), N, X, BATCH, REAL_RESULT],
        "The Euclidean length of `x`, which overflows or underflows only if the result does."),
    Family::new("amax", WITH_INDICES, "measure", &[Fixed("ReduceKind::Largest"), N, X, BATCH, INDEX],
        "The position, from 1, of the first element with the largest `|re| + |im|`."),
    Family::new("amin", WITH_INDICES, "measure", &[Fixed("ReduceKind::Smallest"), N, X, BATCH, INDEX],
        "The position, from 1, of the first element with the smallest `|re| + |im|`."),
    Family::new("rot", WITH_REAL_FACTORS, "rot",
        &[N, X_OUT, Y_OUT, Scalar("c", Read, Real), Scalar("s", Read, Factor), BATCH],
        "`(x, y) = (c * x + s * y, c * y - conj(s) * x)`."),
    Family::new("rotg", FOUR, "rotg",
        &[number("a"), number("b"), Operand("c", Write, Real, Without), number("s"), BATCH],
        "The rotation `c`, `s` that turns `(a, b)` into `(r, 0)`, and `a = r`. All four follow the pointer mode."),
    Family::new("rotm", REAL, "rotm", &[N, X_OUT, Y_OUT, Operand("param", Read, Element, Without), BATCH],
        "Applies the modified rotation in `param`, which follows the pointer mode. A batch needs device mode."),
    Family::new("rotmg", REAL, "rotmg",
        &[number("d1"), number("d2"), number("x1"), Operand("y1", Read, Element, Without), number("param"), BATCH],
        "The modified rotation that zeroes the second of `(sqrt(d1) * x1, sqrt(d2) * y1)`, in either pointer mode."),

    // Level 2.
    Family::new("gemv", FOUR, "gemv", &[TRANS, M, N, ALPHA, A, X, BETA, Y_OUT, BATCH],
        "`y = alpha * op(A) * x + beta * y`, where `A` is stored with `m` rows and `n` columns."),
    Family::new("gemv", MIXED, "gemv", &[TRANS, M, N, ALPHA, A, X, BETA, Y_OUT, BATCH],
        "`y = alpha * op(A) * x + beta * y`, summed in floats.").only(&[PointerArray, Strided]).only_in(Rocblas),
    Family::new("gbmv", FOUR, "gbmv", &[TRANS, M, N, Size("kl"), Size("ku"), ALPHA, A, X, BETA, Y_OUT, BATCH],
        "`y = alpha * op(A) * x + beta * y` for a band of `kl` diagonals below the main one and `ku` above."),
    Family::new("symv", FOUR, "symv", &[SYMMETRIC, UPLO, N, FULL, ALPHA, A, X, BETA, Y_OUT, BATCH],
        "`y = alpha * A * x + beta * y` for a symmetric `A`."),
    Family::new("sbmv", REAL, "symv", &[SYMMETRIC, UPLO, N, Band, ALPHA, A, X, BETA, Y_OUT, BATCH],
        "`y = alpha * A * x + beta * y` for a symmetric band with `k` diagonals on each side."),
    Family::new("spmv", REAL, "symv", &[SYMMETRIC, UPLO, N, PACKED, ALPHA, AP, X, BETA, Y_OUT, BATCH],
        "`y = alpha * A * x + beta * y` for a symmetric, packed `A`."),
    Family::new("hemv", COMPLEX, "symv", &[HERMITIAN, UPLO, N, FULL, ALPHA, A, X, BETA, Y_OUT, BATCH],
        "`y = alpha * A * x + beta * y` for a Hermitian `A`."),
    Family::new("hbmv", COMPLEX, "symv", &[HERMITIAN, UPLO, N, Band, ALPHA, A, X, BETA, Y_OUT, BATCH],
        "`y = alpha * A * x + beta * y` for a Hermitian band with `k` diagonals on each side."),
    Family::new("hpmv", COMPLEX, "symv", &[HERMITIAN, UPLO, N, PACKED, ALPHA, AP, X, BETA, Y_OUT, BATCH],
        "`y = alpha * A * x + beta * y` for a Hermitian, packed `A`."),
    Family::new("trmv", FOUR, "trmv", &[UPLO, TRANS, DIAG, N, FULL, A, X_OUT, BATCH],
        "`x = op(A) * x` for a triangular `A`."),
    Family::new("tbmv", FOUR, "trmv", &[UPLO, TRANS, DIAG, N, Band, A, X_OUT, BATCH],
        "`x = op(A) * x` for a triangular band with `k` diagonals beside the main one."),
    Family::new("tpmv", FOUR, "trmv", &[UPLO, TRANS, DIAG, N, PACKED, AP, X_OUT, BATCH],
        "`x = op(A) * x` for a triangular, packed `A`."),
    Family::new("trsv", FOUR, "trsv", &[UPLO, TRANS, DIAG, N, FULL, A, X_OUT, BATCH],
        "`x = inverse(op(A)) * x` for a triangular `A`."),
    Family::new("tbsv", FOUR, "trsv", &[UPLO, TRANS, DIAG, N, Band, A, X_OUT, BATCH],
        "`x = inverse(op(A)) * x` for a triangular band with `k` diagonals beside the main one."),
    Family::new("tpsv", FOUR, "trsv", &[UPLO, TRANS, DIAG, N, PACKED, AP, X_OUT, BATCH],
        "`x = inverse(op(A)) * x` for a triangular, packed `A`."),
    Family::new("ger", REAL, "ger", &[AS_IS, M, N, ALPHA, X, Y, A_OUT, BATCH], "`A += alpha * x * y^T`."),
    Family::new("geru", COMPLEX, "ger", &[AS_IS, M, N, ALPHA, X, Y, A_OUT, BATCH], "`A += alpha * x * y^T`."),
    Family::new("gerc", COMPLEX, "ger", &[CONJUGATED, M, N, ALPHA, X, Y, A_OUT, BATCH], "`A += alpha * x * y^H`."),
    Family::new("syr", FOUR, "syr", &[SYMMETRIC, FULL, UPLO, N, ALPHA, X, A_OUT, BATCH],
        "`A += alpha * x * x^T` on one triangle."),
    Family::new("spr", FOUR, "syr", &[SYMMETRIC, PACKED, UPLO, N, ALPHA, X, AP_OUT, BATCH],
        "`A += alpha * x * x^T` on a packed triangle."),
    Family::new("her", COMPLEX, "syr", &[HERMITIAN, FULL, UPLO, N, REAL_ALPHA, X, A_OUT, BATCH],
        "`A += alpha * x * x^H` on one triangle."),
    Family::new("hpr", COMPLEX, "syr", &[HERMITIAN, PACKED, UPLO, N, REAL_ALPHA, X, AP_OUT, BATCH],
        "`A += alpha * x * x^H` on a packed triangle."),
    Family::new("syr2", FOUR, "syr2", &[MIRRORED, SYMMETRIC, FULL, UPLO, N, ALPHA, X, Y, A_OUT, BATCH],
        "`A += alpha * x * y^T + alpha * y * x^T` on one triangle."),
    Family::new("spr2", REAL, "syr2", &[MIRRORED, SYMMETRIC, PACKED, UPLO, N, ALPHA, X, Y, AP_OUT, BATCH],
        "`A += alpha * x * y^T + alpha * y * x^T` on a packed triangle."),
    Family::new("her2", COMPLEX, "syr2", &[MIRRORED, HERMITIAN, FULL, UPLO, N, ALPHA, X, Y, A_OUT, BATCH],
        "`A += alpha * x * y^H + conj(alpha) * y * x^H` on one triangle."),
    Family::new("hpr2", COMPLEX, "syr2", &[MIRRORED, HERMITIAN, PACKED, UPLO, N, ALPHA, X, Y, AP_OUT, BATCH],
        "`A += alpha * x * y^H + conj(alpha) * y * x^H` on a packed triangle."),

    // Level 3.
    Family::new("gemm", &[S, D, C, Z, H], "gemm", &[TRANS_A, TRANS_B, M, N, K, ALPHA, A, B, BETA, C_OUT, BATCH],
        "`C = alpha * op(A) * op(B) + beta * C`, where `op(A)` is `m` by `k` and `op(B)` is `k` by `n`."),
    Family::new("gemmt", FOUR, "gemmt", &[UPLO, TRANS_A, TRANS_B, N, K, ALPHA, A, B, BETA, C_OUT, BATCH],
        "`C = alpha * op(A) * op(B) + beta * C` on one triangle of `C`.").only_in(Rocblas),
    Family::new("symm", FOUR, "symm", &[SYMMETRIC, SIDE, UPLO, M, N, ALPHA, A, B, BETA, C_OUT, BATCH],
        "`C = alpha * A * B + beta * C` for a symmetric `A`, or with `B * A` from the right."),
    Family::new("hemm", COMPLEX, "symm", &[HERMITIAN, SIDE, UPLO, M, N, ALPHA, A, B, BETA, C_OUT, BATCH],
        "`C = alpha * A * B + beta * C` for a Hermitian `A`, or with `B * A` from the right."),
    Family::new("syrk", FOUR, "syrk", &[SYMMETRIC, UPLO, TRANS, N, K, ALPHA, A, BETA, C_OUT, BATCH],
        "`C = alpha * op(A) * op(A)^T + beta * C` on one triangle."),
    Family::new("herk", COMPLEX, "syrk", &[HERMITIAN, UPLO, TRANS, N, K, REAL_ALPHA, A, REAL_BETA, C_OUT, BATCH],
        "`C = alpha * op(A) * op(A)^H + beta * C` on one triangle."),
    Family::new("syrkx", FOUR, "syrkx", &[ONCE, SYMMETRIC, UPLO, TRANS, N, K, ALPHA, A, B, BETA, C_OUT, BATCH],
        "`C = alpha * op(A) * op(B)^T + beta * C` on one triangle."),
    Family::new("herkx", COMPLEX, "syrkx", &[ONCE, HERMITIAN, UPLO, TRANS, N, K, ALPHA, A, B, REAL_BETA, C_OUT, BATCH],
        "`C = alpha * op(A) * op(B)^H + beta * C` on one triangle."),
    Family::new("syr2k", FOUR, "syrkx", &[MIRRORED, SYMMETRIC, UPLO, TRANS, N, K, ALPHA, A, B, BETA, C_OUT, BATCH],
        "`C = alpha * op(A) * op(B)^T + alpha * op(B) * op(A)^T + beta * C` on one triangle."),
    Family::new("her2k", COMPLEX, "syrkx",
        &[MIRRORED, HERMITIAN, UPLO, TRANS, N, K, ALPHA, A, B, REAL_BETA, C_OUT, BATCH],
        "`C = alpha * op(A) * op(B)^H + conj(alpha) * op(B) * op(A)^H + beta * C` on one triangle."),
    Family::new("trmm", FOUR, "trmm", &[SIDE, UPLO, TRANS, DIAG, M, N, ALPHA, A, B, C_OUT, BATCH],
        "`C = alpha * op(A) * B` for a triangular `A`, or with `B * op(A)` from the right. `C` may be `B`."),
    Family::new("trsm", FOUR, "trsm", &[SIDE, UPLO, TRANS, DIAG, M, N, ALPHA, A, B_OUT, BATCH],
        "`B = alpha * inverse(op(A)) * B` for a triangular `A`, or with `B * inverse(op(A))` from the right."),
    Family::new("trtri", FOUR, "trtri",
        &[UPLO, DIAG, N, A, Operand("invA", WriteWithoutConst, Output, Named("ldinvA")), BATCH],
        "`invA = inverse(A)` for a triangular `A`, with zeros in the other triangle.").narrow(),
    Family::new("geam", FOUR, "geam", &[TRANS_A, TRANS_B, M, N, ALPHA, A, BETA, B, C_OUT, BATCH],
        "`C = alpha * op(A) + beta * op(B)`. `C` may be an input that is not transposed."),
    Family::new("dgmm", FOUR, "dgmm", &[SIDE, M, N, A, X, C_OUT, BATCH],
        "`C = diag(x) * A`, or `A * diag(x)` from the right."),

    // Routines that take their types as arguments.
    Family::new("scal", EXTENDED, "scal_ex", &[N, ALPHA_EX, X_EX_OUT, BATCH, EXECUTION], "`x = alpha * x`."),
    Family::new("axpy", EXTENDED, "axpy_ex", &[N, ALPHA_EX, X_EX, Y_EX_OUT, BATCH, EXECUTION], "`y = alpha * x + y`."),
    Family::new("dot", EXTENDED, "dot_ex", &[AS_IS, N, X_EX, Y_EX, BATCH, RESULT_EX, EXECUTION],
        "The sum of `x[i] * y[i]`."),
    Family::new("dotc", EXTENDED, "dot_ex", &[CONJUGATED, N, X_EX, Y_EX, BATCH, RESULT_EX, EXECUTION],
        "The sum of `conj(x[i]) * y[i]`."),
    Family::new("nrm2", EXTENDED, "nrm2_ex", &[N, X_EX, BATCH, RESULT_EX, EXECUTION], "The Euclidean length of `x`."),
    Family::new("rot", EXTENDED, "rot_ex",
        &[N, X_EX_OUT, Y_EX_OUT, Scalar("c", Read, Argument("cs_type")), Scalar("s", Read, Argument("cs_type")),
          Unused(&Choice("cs_type", DATA_TYPE)), BATCH, EXECUTION],
        "`(x, y) = (re(c) * x + s * y, re(c) * y - conj(s) * x)`."),
    Family::new("gemm", EXTENDED, "gemm_ex",
        &[TRANS_A, TRANS_B, M, N, K, ALPHA_COMPUTED, A_EX, B_EX, BETA_COMPUTED, C_EX, D_EX, BATCH, Unused(&COMPUTE),
          ALGO, Setting("solution_index", "i32"), FLAGS],
        "`d = alpha * op(a) * op(b) + beta * c`, where `d` may be `c` and the scalars have the compute type.\n\
         The input, output and compute types are all f16, f32, f64 or one complex type; or f16 or bf16, then the same\n\
         or f32, then f32; or i8, i32 and i32.").only_in(Rocblas),
    Family::new("gemm", EXTENDED, "gemm_in_place",
        &[TRANS_A, TRANS_B, M, N, K, ALPHA_HIP, A_HIP, B_HIP, BETA_HIP, C_HIP, BATCH, COMPUTE_HIP, ALGO, Fixed("0")],
        "`c = alpha * op(a) * op(b) + beta * c`, where the scalars have the compute type, and are complex if `c` is.\n\
         The input, output and compute types are all f16, f32 or f64, or complex with f32 or f64; or f16 or bf16, then\n\
         the same or f32, then f32; or i8, i32 and i32.").only_in(Hipblas),
    Family::new("gemm", EXTENDED, "gemm_in_place",
        &[TRANS_A, TRANS_B, M, N, K, ALPHA_HIP, A_HIP, B_HIP, BETA_HIP, C_HIP, BATCH, COMPUTE_HIP, ALGO,
          Choice("flags", ["", "hipblasGemmFlags_t"])],
        "Like `hipblasGemmEx`, with any combination of flags.").ending("_ex_with_flags").only_in(Hipblas),
    Family::new("gemm", EXTENDED, "gemm_solutions",
        &[TRANS_A, TRANS_B, M, N, K, ALPHA_COMPUTED, A_EX, B_EX, BETA_COMPUTED, C_EX, D_EX, BATCH, Unused(&COMPUTE),
          ALGO, Unused(&FLAGS), Setting("list_array", "Out<rocblas_int>"), Setting("list_size", "Out<rocblas_int>")],
        "Lists the solution indices for a GEMM, or with a null `list_array` counts them. There is one.")
        .narrow().ending("_ex_get_solutions").only_in(Rocblas),
    Family::new("geam", EXTENDED, "geam_ex",
        &[TRANS_A, TRANS_B, M, N, K, ALPHA_COMPUTED, A_EX, B_EX, BETA_COMPUTED, C_EX, D_EX, Unused(&COMPUTE),
          Setting("geam_ex_op", "Enum<rocblas_geam_ex_operation>")],
        "A product of `op(a)` and `op(b)` in which a minimum replaces one operation. All types are f16, f32 or f64.")
        .narrow().only(&[Plain]).only_in(Rocblas),
    Family::new("syrk", EXTENDED, "syrk_ex",
        &[UPLO, TRANS, N, K, Scalar("alpha", Read, Argument("execution_type")), A_EX,
          Scalar("beta", Read, Argument("execution_type")), Operand("c", Write, Own, Leading), Unused(&EXECUTION)],
        "`c = alpha * op(a) * op(a)^T + beta * c` on one triangle, summed in a wider type than that of `a`.")
        .narrow().only(&[Plain]).only_in(Rocblas),
    Family::new("trsm", EXTENDED, "trsm_ex",
        &[SIDE, UPLO, TRANS, DIAG, M, N, ALPHA_COMPUTED, Operand("A", Read, Argument("compute_type"), Leading),
          B_COMPUTED, BATCH, INVERSE_BLOCKS, Unused(&COMPUTE)],
        "Like `rocblas_strsm` in any of its four types. It solves from `A`, and does not read `invA`.")
        .narrow().only_in(Rocblas),
    Family::new("trsm", EXTENDED, "trsm_ex",
        &[SIDE, UPLO, TRANS, DIAG, M, N, ALPHA_COMPUTED,
          Operand("A", ReadWithoutConst, Argument("compute_type"), Leading), B_COMPUTED, BATCH, INVERSE_BLOCKS,
          Unused(&COMPUTE)],
        "Like `hipblasStrsm` in any of its four types. It solves from `A`, and does not read `invA`.")
        .narrow().only_in(Hipblas),

    // LAPACK.
    Family::new("getrf", FOUR, "getrf", &[N, A_OUT, Operand("ipiv", Write, Index, Without), INFO, BATCH],
        "Factors a square `A` as `P * L * U`, in place. Row `i` was swapped with row `ipiv[i]`, counting from 1, and\n\
         with a null `ipiv` none is. `info`, on the device, gets the position of the first 0 on the diagonal, or 0.")
        .narrow().only_in(Hipblas),
    Family::new("getrs", FOUR, "getrs",
        &[TRANS_REPORTED, N, NRHS, FACTORS, Operand("ipiv", Read, Index, Without), B_OUT, INFO, BATCH],
        "`B = inverse(op(A)) * B`, from the results of getrf. `info`, on the host, gets 0 or minus the position of\n\
         a bad argument.").narrow().only_in(Hipblas),
    Family::new("getri", FOUR, "getri",
        &[N, FACTORS, Operand("ipiv", ReadWithoutConst, Index, Without), C_OUT, INFO, BATCH],
        "`C = inverse(A)` for each of a batch, from the results of getrf. `ipiv` and `info` are as in getrf.")
        .narrow().only(&[PointerArray]).only_in(Hipblas),
    Family::new("geqrf", FOUR, "geqrf", &[M, N, A_OUT, Operand("tau", Write, Output, Without), INFO, BATCH],
        "Factors `A` as `Q * R` in place, with `Q` as Householder reflectors. `info`, on the host, is as in getrs.")
        .narrow().only_in(Hipblas),
    Family::new("gels", FOUR, "gels",
        &[TRANS_REPORTED, M, N, NRHS, A_OUT, B_OUT, INFO, Setting("deviceInfo", "Out<c_int>"), BATCH],
        "Replaces `B` with the least-squares or least-norm solution of `op(A) * X = B`, and `A` with its QR or LQ factors.\n\
         `info`, on the host, is as in getrs, and `deviceInfo` is as the `info` of getrf.").narrow().only_in(Hipblas),
];

const VECTORS: &[Parameter] =
    &[N, Size("elem_size"), Setting("x", "In<c_void>"), Size("incx"), Setting("y", "Out<c_void>"), Size("incy")];
const MATRICES: &[Parameter] = &[
    Size("rows"),
    Size("cols"),
    Size("elem_size"),
    Setting("a", "In<c_void>"),
    Size("lda"),
    Setting("b", "Out<c_void>"),
    Size("ldb"),
];

/// Copies between host and device. They take no handle, and each has a twin that takes a stream and does not wait.
#[rustfmt::skip]
pub const COPIES: &[Family] = &[
    Family::new("set_vector", &[], "copy_vector", VECTORS,
        "Copies `n` elements of `elem_size` bytes from `x` on the host to `y` on the device, and waits."),
    Family::new("get_vector", &[], "copy_vector", VECTORS,
        "Copies `n` elements of `elem_size` bytes from `x` on the device to `y` on the host, and waits."),
    Family::new("set_matrix", &[], "copy_matrix", MATRICES,
        "Copies a column-major matrix from `a` on the host to `b` on the device, and waits."),
    Family::new("get_matrix", &[], "copy_matrix", MATRICES,
        "Copies a column-major matrix from `a` on the device to `b` on the host, and waits."),
];
