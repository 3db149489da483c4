//! Any product as one real GEMM, between copies that cost little beside a large one.
//!
//! An operand that GEMM cannot read is first copied to a general matrix, and an output that it cannot write is blended
//! in from one. A complex column of `a` becomes two, itself and `i` times itself. Read as real numbers, that matrix
//! times `b` is the complex product, with the four real multiplications that each complex one needs anyway.

use num_complex::Complex64;

use super::script::{Factors, ONE_AND_ZERO, Placed, Script, THE_CALLS};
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
    ensure!(!task.is_tropical(), Unsupported, "the product is tropical");
    let (mut script, (inputs, c)) = (Script::new(device, task.aligned), Placed::all(task));
    let (arithmetic, scalars) = (task.arithmetic(), task.scalars);
    let is_plain = task.kind != Multiplication::Mirrored && is_output(&c);
    if arithmetic == DataType::I32 {
        // Only GEMM has integer arithmetic, so it applies the scalars even to a copy.
        let d = if is_plain { c } else { staged(&mut script, c, c.data_type)? };
        multiply(&mut script, task, inputs, d, true)?;
        if !is_plain {
            script.copy(d, c)?;
        }
    } else if task.sizes()[2] == 0 {
        script.step(Formula::Sum, (scalars, |frame| Some([Factor::ZERO, frame.beta])), [Placed::NONE, c], c)?;
    } else if is_plain && !scalars.on_device && (arithmetic.part() != DataType::F64 || c.data_type == arithmetic) {
        multiply(&mut script, task, inputs, c, true)?;
    } else {
        let sums = script.scratch(arithmetic, c.sizes, task.batch())?;
        multiply(&mut script, task, inputs, sums, false)?;
        let formula = if task.kind == Multiplication::Mirrored { Formula::MirroredSum } else { Formula::Sum };
        script.step(formula, (scalars, THE_CALLS), [sums, c], c)?;
    }
    Ok(script.finish::<Product, 2>())
}

/// Whether GEMM can write the operand, or read it as real numbers if it is complex.
fn is_output(operand: &Operand) -> bool {
    operand.as_matrix().is_some_and(|matrix| !matrix.transposed)
}

/// A general copy. Members that are all one matrix stay so.
fn staged(script: &mut Script, from: Placed, data_type: DataType) -> Result<Placed> {
    let distinct = distinct(from);
    // Copying is faster along the stored columns, and real GEMM takes either order.
    let to = match from.transposed && !data_type.is_complex() {
        true => script.scratch(data_type, from.transpose().sizes, distinct.batch.count)?.transpose(),
        false => script.scratch(data_type, from.sizes, distinct.batch.count)?,
    };
    script.copy(distinct, to)?;
    Ok(repeated(to, from.batch.count))
}

fn distinct(placed: Placed) -> Placed {
    let is_shared = placed.batch.stride == 0 && !placed.batch.listed;
    if is_shared { placed.with(Operand { batch: Batch::ONE, ..placed.operand }) } else { placed }
}

fn repeated(placed: Placed, count: usize) -> Placed {
    placed.with(Operand { batch: Batch { count, ..placed.batch }, ..placed.operand })
}

/// `d = a * b`, or with `blends` `d = alpha * a * b + beta * d`, where only integer scalars may be on the device.
fn multiply(script: &mut Script, product: &Product, [a, b]: [Placed; 2], d: Placed, blends: bool) -> Result<()> {
    let arithmetic = product.arithmetic();
    let input = if arithmetic.size() > 4 { arithmetic } else { a.data_type };
    let is_overwritten = blends && product.kind == Multiplication::InPlace;
    let mut readable = |placed: Placed| {
        let is_plain = if input.is_complex() { is_output(&placed) } else { placed.as_matrix().is_some() };
        match placed.is_empty() {
            true => Ok(placed.with(Operand::dense(input, placed.sizes, placed.batch.count))),
            false if is_plain && placed.data_type == input && !is_overwritten => Ok(placed),
            false => staged(script, placed, input),
        }
    };
    let (b, factors) = (readable(b)?, if blends { THE_CALLS } else { ONE_AND_ZERO });
    if !input.is_complex() {
        let a = readable(a)?;
        return gemm(script, [a, b, d], blends && product.scalars.on_device, factors);
    }

    let (from, on_host) = (distinct(a), Scalars::on_host(input));
    let doubled = script.scratch(input, [a.sizes[0], 2 * a.sizes[1]], from.batch.count)?;
    let leading = doubled.strides[1];
    let even = doubled.with(Operand { sizes: a.sizes, strides: [1, 2 * leading], ..doubled.operand });
    script.step(Formula::Scale, (on_host, factors), [from, Placed::NONE], even)?;
    let times_i: Factors = |_| Some([Factor::Host(Complex64::I), Factor::ZERO]);
    script.step(Formula::Scale, (on_host, times_i), [even, Placed::NONE], even.skip(leading as usize))?;
    let operands = [repeated(doubled, a.batch.count), b, d].map(as_real);
    if !blends {
        return gemm(script, operands, false, ONE_AND_ZERO);
    }
    let complex_beta: Factors = |frame| (!is_real(frame.beta)).then_some([frame.beta, Factor::ZERO]);
    script.step(Formula::Scale, (on_host, complex_beta), [d, Placed::NONE], d)?;
    gemm(script, operands, false, |frame| {
        Some([Factor::ONE, if is_real(frame.beta) { frame.beta } else { Factor::ONE }])
    })
}

fn is_real(factor: Factor) -> bool {
    matches!(factor, Factor::Host(value) if value.im == 0.0)
}

/// A complex matrix as a real one with twice the rows.
fn as_real(placed: Placed) -> Placed {
    let ([rows, columns], batch) = (placed.sizes, Batch { stride: 2 * placed.batch.stride, ..placed.batch });
    let leading = placed.as_matrix().map_or(rows, |matrix| matrix.leading);
    placed.with(Operand { batch, ..Operand::matrix(placed.data_type.part(), [2 * rows, columns], 2 * leading) })
}

fn gemm(script: &mut Script, [a, b, d]: [Placed; 3], scalars_on_device: bool, factors: Factors) -> Result<()> {
    let matrix = |placed: &Placed| -> Result<Matrix> {
        placed.as_matrix().ok_or_else(|| error!(Internal, "GEMM cannot take {:?}", placed.operand))
    };
    let shape = GemmShape { a: matrix(&a)?, b: matrix(&b)?, c: matrix(&d)?, d: matrix(&d)? };
    let types = GemmTypes::new(a.data_type, d.data_type, a.data_type.accumulator())?;
    script.add(
        Gemm { shape, types, scalars_on_device, allows_tf32: false, fp16_alt: Fp16Alt::Unknown },
        &[a, b, d],
        move |frame| {
            let ([alpha, beta], d) = (factors(frame)?.map(Into::into), frame.output(&d));
            Some(GemmArgs { alpha, a: frame.input(&a), b: frame.input(&b), beta, c: *d, d })
        },
    )
}
