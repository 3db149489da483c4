//! Recursive trmm, trsm and syrk: a large triangle splits into two half-sized ones and a general off-diagonal block.
//!
//! The halves are planned as problems of their own, so they are halved again, and nearly all the arithmetic ends up in
//! large general products.

use std::ops::Range;

use super::builder::{ALPHA_AND_BETA, Builder, Factors, View};
use crate::device::Device;
use crate::ensure;
use crate::error::Result;
use crate::ops::blas::{Factor, Formula, Multiplication, Operand, Product, Scalars, Solve, Substitution};
use crate::solver::{Plan, Solver, Task};

/// For trmm, and for products whose output is a triangle. A triangle of at most `LEAF` rows is left to other solvers.
pub const fn product_in_halves<D: Device, const LEAF: usize>() -> Solver<D, Product> {
    Solver::exact("product-in-halves", |device: &'static D, task| plan_product(device, task, LEAF))
}

pub const fn solve_in_halves<D: Device, const LEAF: usize>() -> Solver<D, Solve> {
    Solver::exact("solve-in-halves", |device: &'static D, task| plan_solve(device, task, LEAF))
}

/// The rows and the columns of a triangle's stored off-diagonal block.
fn off_diagonal_block(triangle: &Operand, leaf: usize) -> Result<[Range<usize>; 2]> {
    let n = triangle.sizes[0];
    ensure!(
        triangle.is_full_triangle() && n > leaf,
        Unsupported,
        "no operand is a triangle in full storage with over {leaf} rows"
    );
    let middle = (n / 2).next_multiple_of(leaf);
    Ok(if triangle.is_upper() { [0..middle, middle..n] } else { [middle..n, 0..middle] })
}

fn rows(view: View, rows: &Range<usize>) -> View {
    view.rows(rows.clone())
}

fn columns(view: View, columns: &Range<usize>) -> View {
    view.columns(columns.clone())
}

fn block(view: View, rows: &Range<usize>, columns: &Range<usize>) -> View {
    view.block(rows.clone(), columns.clone())
}

fn plan_product(device: &'static dyn Device, task: &Task<Product>, leaf: usize) -> Result<Plan<Product>> {
    let (mut builder, ([a, b], [c])) = (Builder::new(device, task.aligned), View::all(task));
    let (own, plain) = ((task.scalars, ALPHA_AND_BETA), Multiplication::Plain);
    ensure!(task.sizes()[2] > 0, Unsupported, "k is 0");
    if task.kind == plain {
        let [high, low] = off_diagonal_block(&c, leaf)?;
        for (m, n) in [(&high, &high), (&high, &low), (&low, &low)] {
            builder.multiply(plain, own, [rows(a, m), columns(b, n)], block(c, m, n))?;
        }
        return Ok(builder.finish::<Product, _, _>());
    }

    ensure!(task.kind == Multiplication::InPlace, Unsupported, "{:?} products are not supported", task.kind);
    let [a, b, c] = if a.is_general() { [b, a, c].map(View::transpose) } else { [a, b, c] };
    // The rows that need both halves of `b` go first, while the other half is not yet overwritten.
    let [first, last] = off_diagonal_block(&a, leaf)?;
    let adding: Factors = |call| Some([call.alpha, Factor::ONE]);
    builder.multiply(task.kind, own, [block(a, &first, &first), rows(b, &first)], rows(c, &first))?;
    builder.multiply(plain, (task.scalars, adding), [block(a, &first, &last), rows(b, &last)], rows(c, &first))?;
    builder.multiply(task.kind, own, [block(a, &last, &last), rows(b, &last)], rows(c, &last))?;
    Ok(builder.finish::<Product, _, _>())
}

fn plan_solve(device: &'static dyn Device, task: &Task<Solve>, leaf: usize) -> Result<Plan<Solve>> {
    let (mut builder, ([a], [b])) = (Builder::new(device, task.aligned), View::all(task));
    let ([last, first], on_host) = (off_diagonal_block(&a, leaf)?, Scalars::on_host(b.data_type));
    if task.scalars.on_device {
        // Scaling comes last, so that an alpha of 0 also clears any NaN.
        builder.solve(a, b)?;
        builder.step(Formula::Sum, (task.scalars, |call| Some([call.alpha, Factor::ZERO])), [b, View::NONE], [b])?;
        return Ok(builder.finish::<Solve, _, _>());
    }
    let (solved, rest) = (rows(b, &first), rows(b, &last));
    let subtracting: Factors = |call| Some([Factor::real(-1.0), call.alpha]);
    builder.step(Substitution, (on_host, ALPHA_AND_BETA), [block(a, &first, &first)], [solved])?;
    builder.multiply(Multiplication::Plain, (on_host, subtracting), [block(a, &last, &first), solved], rest)?;
    builder.solve(block(a, &last, &last), rest)?;
    Ok(builder.finish::<Solve, _, _>())
}
