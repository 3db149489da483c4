//! Any BLAS product as one real GEMM, with copies before and after it that cost little beside a large GEMM.
//!
//! An operand that GEMM cannot read is first copied to a general matrix, and an output that it cannot write is computed
//! in scratch memory and then added in. Complex products use the 1m method, as BLIS does: each column of `a` becomes
//! two, itself and `i` times itself, and that matrix times `b`, both read as real numbers, is the complex product.

use num_complex::Complex64;

use super::builder::{ALPHA_AND_BETA, Builder, Factors, ONE_AND_ZERO, View};
use crate::device::Device;
use crate::error::Result;
use crate::ops::blas::{
    Batch, Factor, Formula, Fp16Alt, Gemm, GemmArgs, GemmShape, GemmTypes, Matrix, Multiplication, Operand, Product,
    Scalars,
};
use crate::solver::{Plan, Solver, Task};
use crate::tensor::DataType;
use crate::{ensure, error};

pub const fn as_gemm<D: Device>() -> Solver<D, Product> {
    Solver::exact("product-as-gemm", |device: &'static D, task| plan_as_gemm(device, task))
}

pub fn plan_as_gemm(device: &'static dyn Device, task: &Task<Product>) -> Result<Plan<Product>> {
    ensure!(!task.is_tropical(), Unsupported, "min-plus and plus-min products are not supported");
    let (mut builder, (inputs, [c])) = (Builder::new(device, task.aligned), View::all(task));
    let (arithmetic, scalars) = (task.arithmetic(), task.scalars);
    let is_plain = task.kind != Multiplication::Mirrored && is_column_major(&c);
    if arithmetic == DataType::I32 {
        // Only GEMM has integer arithmetic, so it applies the scalars even to a copy.
        let d = if is_plain { c } else { staged(&mut builder, c, c.data_type)? };
        multiply(&mut builder, task, inputs, d, true)?;
        if !is_plain {
            builder.copy(d, c)?;
        }
    } else if task.sizes()[2] == 0 {
        builder.step(Formula::Sum, (scalars, |call| Some([Factor::ZERO, call.beta])), [View::NONE, c], [c])?;
    } else if is_plain && !scalars.on_device && (arithmetic.part() != DataType::F64 || c.data_type == arithmetic) {
        multiply(&mut builder, task, inputs, c, true)?;
    } else {
        let product = builder.scratch(arithmetic, c.sizes, task.batch())?;
        multiply(&mut builder, task, inputs, product, false)?;
        let formula = if task.kind == Multiplication::Mirrored { Formula::MirroredSum } else { Formula::Sum };
        builder.step(formula, (scalars, ALPHA_AND_BETA), [product, c], [c])?;
    }
    Ok(builder.finish::<Product, _, _>())
}

/// Only then can GEMM write the operand, or read it as real numbers if it is complex.
fn is_column_major(operand: &Operand) -> bool {
    operand.as_matrix().is_some_and(|matrix| !matrix.transposed)
}

/// Copies an operand to a general matrix in scratch memory. A batch with stride 0 is copied once.
fn staged(builder: &mut Builder, from: View, data_type: DataType) -> Result<View> {
    let distinct = distinct(from);
    // Copying is faster along the stored columns, and real GEMM takes either order.
    let to = match from.transposed && !data_type.is_complex() {
        true => builder.scratch(data_type, from.transpose().sizes, distinct.batch.count)?.transpose(),
        false => builder.scratch(data_type, from.sizes, distinct.batch.count)?,
    };
    builder.copy(distinct, to)?;
    Ok(repeated(to, from.batch.count))
}

/// Without the repeats of a batch with stride 0.
fn distinct(view: View) -> View {
    let is_shared = view.batch.stride == 0 && !view.batch.pointer_array;
    if is_shared { view.with(Operand { batch: Batch::ONE, ..view.operand }) } else { view }
}

fn repeated(view: View, count: usize) -> View {
    view.with(Operand { batch: Batch { count, ..view.batch }, ..view.operand })
}

/// `d = a * b`, or if it applies the scalars `d = alpha * a * b + beta * d`. Only integer scalars may be on the device.
fn multiply(builder: &mut Builder, product: &Product, [a, b]: [View; 2], d: View, applies_scalars: bool) -> Result<()> {
    let arithmetic = product.arithmetic();
    let input = if arithmetic.size() > 4 { arithmetic } else { a.data_type };
    let is_overwritten = applies_scalars && product.kind == Multiplication::InPlace;
    let mut readable = |view: View| {
        let is_plain = if input.is_complex() { is_column_major(&view) } else { view.as_matrix().is_some() };
        match view.is_empty() {
            true => Ok(view.with(Operand::dense(input, view.sizes, view.batch.count))),
            false if is_plain && view.data_type == input && !is_overwritten => Ok(view),
            false => staged(builder, view, input),
        }
    };
    let (b, factors) = (readable(b)?, if applies_scalars { ALPHA_AND_BETA } else { ONE_AND_ZERO });
    if !input.is_complex() {
        let a = readable(a)?;
        return gemm(builder, [a, b, d], applies_scalars && product.scalars.on_device, factors);
    }

    let (from, on_host) = (distinct(a), Scalars::on_host(input));
    let doubled = builder.scratch(input, [a.sizes[0], 2 * a.sizes[1]], from.batch.count)?;
    let leading = doubled.strides[1];
    let even = doubled.with(Operand { sizes: a.sizes, strides: [1, 2 * leading], ..doubled.operand });
    builder.step(Formula::Scale, (on_host, factors), [from, View::NONE], [even])?;
    let times_i: Factors = |_| Some([Factor::Host(Complex64::I), Factor::ZERO]);
    builder.step(Formula::Scale, (on_host, times_i), [even, View::NONE], [even.skip(leading as usize)])?;
    let operands = [repeated(doubled, a.batch.count), b, d].map(as_real);
    if !applies_scalars {
        return gemm(builder, operands, false, ONE_AND_ZERO);
    }
    let complex_beta: Factors = |call| (!is_real(call.beta)).then_some([call.beta, Factor::ZERO]);
    builder.step(Formula::Scale, (on_host, complex_beta), [d, View::NONE], [d])?;
    gemm(builder, operands, false, |call| Some([Factor::ONE, if is_real(call.beta) { call.beta } else { Factor::ONE }]))
}

fn is_real(factor: Factor) -> bool {
    matches!(factor, Factor::Host(value) if value.im == 0.0)
}

/// A complex matrix as a real one with twice the rows.
fn as_real(view: View) -> View {
    let ([rows, columns], batch) = (view.sizes, Batch { stride: 2 * view.batch.stride, ..view.batch });
    let leading = view.as_matrix().map_or(rows, |matrix| matrix.leading);
    view.with(Operand { batch, ..Operand::matrix(view.data_type.part(), [2 * rows, columns], 2 * leading) })
}

fn gemm(builder: &mut Builder, [a, b, d]: [View; 3], scalars_on_device: bool, factors: Factors) -> Result<()> {
    let matrix = |view: &View| -> Result<Matrix> {
        view.as_matrix().ok_or_else(|| error!(Internal, "GEMM cannot take {:?}", view.operand))
    };
    let shape = GemmShape { a: matrix(&a)?, b: matrix(&b)?, c: matrix(&d)?, d: matrix(&d)? };
    let types = GemmTypes::new(a.data_type, d.data_type, a.data_type.accumulator())?;
    builder.add(
        Gemm { shape, types, scalars_on_device, allows_tf32: false, fp16_alt: Fp16Alt::Unknown },
        &[a, b, d],
        move |call| {
            let ([alpha, beta], d) = (factors(call)?.map(Into::into), call.output(&d));
            Some(GemmArgs { alpha, a: call.input(&a), b: call.input(&b), beta, c: *d, d })
        },
    )
}
