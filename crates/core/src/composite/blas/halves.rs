//! A problem with a large triangle as two with half the triangle, and a general product for the block between them.
//!
//! The halves are planned as problems of their own, so they are halved again, and nearly all the arithmetic ends up in
//! large general products.

use std::ops::Range;

use super::script::{Factors, ONE_AND_ZERO, Placed, Script, THE_CALLS};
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

/// The rows and the columns of the stored block between a triangle's halves.
fn corner(triangle: &Operand, leaf: usize) -> Result<[Range<usize>; 2]> {
    let n = triangle.sizes[0];
    ensure!(
        triangle.is_full_triangle() && n > leaf,
        Unsupported,
        "no operand is a triangle in full storage with over {leaf} rows"
    );
    let middle = (n / 2).next_multiple_of(leaf);
    Ok(if triangle.is_upper() { [0..middle, middle..n] } else { [middle..n, 0..middle] })
}

fn rows(placed: Placed, rows: &Range<usize>) -> Placed {
    placed.block(rows.clone(), 0..placed.sizes[1])
}

fn columns(placed: Placed, columns: &Range<usize>) -> Placed {
    placed.block(0..placed.sizes[0], columns.clone())
}

fn block(placed: Placed, rows: &Range<usize>, columns: &Range<usize>) -> Placed {
    placed.block(rows.clone(), columns.clone())
}

fn plan_product(device: &'static dyn Device, task: &Task<Product>, leaf: usize) -> Result<Plan<Product>> {
    let (mut script, ([a, b], c)) = (Script::new(device, task.aligned), Placed::all(task));
    let (own, plain) = ((task.scalars, THE_CALLS), Multiplication::Plain);
    ensure!(task.sizes()[2] > 0, Unsupported, "k is 0");
    if task.kind == plain {
        let [high, low] = corner(&c, leaf)?;
        for (down, across) in [(&high, &high), (&high, &low), (&low, &low)] {
            script.multiply(plain, own, [rows(a, down), columns(b, across)], block(c, down, across))?;
        }
        return Ok(script.finish::<Product, 2>());
    }

    ensure!(task.kind == Multiplication::InPlace, Unsupported, "the product is {:?}", task.kind);
    let [a, b, c] = if a.is_general() { [b, a, c].map(Placed::transpose) } else { [a, b, c] };
    // The rows that need both halves of `b` go first, while the other half is not yet overwritten.
    let [first, last] = corner(&a, leaf)?;
    let adding: Factors = |frame| Some([frame.alpha, Factor::ONE]);
    script.multiply(task.kind, own, [block(a, &first, &first), rows(b, &first)], rows(c, &first))?;
    script.multiply(plain, (task.scalars, adding), [block(a, &first, &last), rows(b, &last)], rows(c, &first))?;
    script.multiply(task.kind, own, [block(a, &last, &last), rows(b, &last)], rows(c, &last))?;
    Ok(script.finish::<Product, 2>())
}

fn plan_solve(device: &'static dyn Device, task: &Task<Solve>, leaf: usize) -> Result<Plan<Solve>> {
    let (mut script, ([a], b)) = (Script::new(device, task.aligned), Placed::all(task));
    let ([last, first], on_host) = (corner(&a, leaf)?, Scalars::on_host(b.data_type));
    if task.scalars.on_device {
        // Scaling comes last, so that an alpha of 0 also wipes out any NaN.
        script.step(Substitution, (on_host, ONE_AND_ZERO), [a], b)?;
        script.step(Formula::Sum, (task.scalars, |frame| Some([frame.alpha, Factor::ZERO])), [b, Placed::NONE], b)?;
        return Ok(script.finish::<Solve, 1>());
    }
    let (solved, rest) = (rows(b, &first), rows(b, &last));
    let subtracting: Factors = |frame| Some([Factor::real(-1.0), frame.alpha]);
    script.step(Substitution, (on_host, THE_CALLS), [block(a, &first, &first)], solved)?;
    script.multiply(Multiplication::Plain, (on_host, subtracting), [block(a, &last, &first), solved], rest)?;
    script.step(Substitution, (on_host, ONE_AND_ZERO), [block(a, &last, &last)], rest)?;
    Ok(script.finish::<Solve, 1>())
}
