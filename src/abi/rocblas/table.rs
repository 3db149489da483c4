//! rocBLAS's routine families. This file is a module of `build.rs`, which writes an export for each type and form.
//!
//! A family's exports all call the function of its name, with one argument for each [`Parameter`] that it lists.

use crate::Access::{Read, Write};
use crate::Form::{Plain, Strided};
use crate::Parameter::{BatchCount, ComputeType, Factor, Matrix, Outcome, Setting, Size, Vector};
use crate::{Element, Family, Parameter, Types};

const S: Element = Element { letter: "s", rust: "f32", datatype: "f32_r" };
const D: Element = Element { letter: "d", rust: "f64", datatype: "f64_r" };
const H: Element = Element { letter: "h", rust: "rocblas_half", datatype: "f16_r" };
const BF: Element = Element { letter: "bf", rust: "rocblas_bfloat16", datatype: "bf16_r" };

const fn transpose(name: &'static str) -> Parameter {
    Setting(name, "Enum<rocblas_operation>")
}

pub const FAMILIES: &[Family] = &[
    Family {
        name: "scal",
        doc: "`x = alpha * x`. Nothing is done unless `n` and `incx` are positive.",
        types: Types::Lettered(&[S, D]),
        forms: &[Plain],
        parameters: &[Size("n"), Factor("alpha"), Vector("x", Write)],
    },
    Family {
        name: "axpy",
        doc: "`y = alpha * x + y`. A negative increment walks its vector from the far end.",
        types: Types::Lettered(&[S, D, H]),
        forms: &[Plain],
        parameters: &[Size("n"), Factor("alpha"), Vector("x", Read), Vector("y", Write)],
    },
    Family {
        name: "dot",
        doc: "The sum of `x[i] * y[i]`, which the half types keep in a float. In host pointer mode the call waits.",
        types: Types::Lettered(&[S, D, H, BF]),
        forms: &[Plain],
        parameters: &[Size("n"), Vector("x", Read), Vector("y", Read), Outcome("result")],
    },
    Family {
        name: "gemv",
        doc: "`y = alpha * op(A) * x + beta * y`, where `A` is stored with `m` rows and `n` columns.",
        types: Types::Lettered(&[S, D]),
        forms: &[Plain],
        parameters: &[
            transpose("trans"),
            Size("m"),
            Size("n"),
            Factor("alpha"),
            Matrix("A", Read),
            Vector("x", Read),
            Factor("beta"),
            Vector("y", Write),
        ],
    },
    Family {
        name: "gemm",
        doc: "`C = alpha * op(A) * op(B) + beta * C`, where `op(A)` is `m` by `k` and `op(B)` is `k` by `n`.",
        types: Types::Lettered(&[S, D, H]),
        forms: &[Plain, Strided],
        parameters: &[
            transpose("transA"),
            transpose("transB"),
            Size("m"),
            Size("n"),
            Size("k"),
            Factor("alpha"),
            Matrix("A", Read),
            Matrix("B", Read),
            Factor("beta"),
            Matrix("C", Write),
            BatchCount,
        ],
    },
    Family {
        name: "gemm",
        doc: "`d = alpha * op(a) * op(b) + beta * c`, where `d` may be `c` and the scalars have the compute type.\n\
              The input, output and compute types are all f16, f32 or f64; or f16 or bf16, then the same or f32, then\n\
              f32; or i8, i32 and i32.",
        types: Types::Extended,
        forms: &[Plain, Strided],
        parameters: &[
            transpose("transA"),
            transpose("transB"),
            Size("m"),
            Size("n"),
            Size("k"),
            Factor("alpha"),
            Matrix("a", Read),
            Matrix("b", Read),
            Factor("beta"),
            Matrix("c", Read),
            Matrix("d", Write),
            BatchCount,
            ComputeType("compute_type"),
            Setting("algo", "Enum<rocblas_gemm_algo>"),
            Setting("solution_index", "i32"),
            Setting("flags", "u32"),
        ],
    },
];
