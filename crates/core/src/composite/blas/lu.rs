//! Recursive LU, as in LAPACK's getrf2, and the solves with its factors. Nearly all the arithmetic is in GEMM and trsm.

use super::builder::{Builder, View, unscaled};
use crate::device::Device;
use crate::error::Result;
use crate::ops::blas::{Formula, Structure};
use crate::ops::lapack::{AuxiliaryKind, Decomposition, Factorization, LuSolve, RightSide};
use crate::solver::{Plan, Task};
use crate::{ensure, error};

/// Panels of at most `leaf` columns are left to other solvers.
pub fn plan_recursive_lu(
    device: &'static dyn Device,
    task: &Task<Factorization>,
    leaf: usize,
) -> Result<Plan<Factorization>> {
    let (mut builder, ([], [a, pivots, info])) = (Builder::new(device, task.aligned), View::all(task));
    let Decomposition::Lu { first } = task.kind else { return Err(error!(Unsupported, "it is not LU")) };
    ensure!(a.sizes[1] > leaf, Unsupported, "the matrix has at most {leaf} columns");
    factor(&mut builder, a, pivots, first, leaf)?;
    find_zero(&mut builder, a, info)?;
    Ok(builder.finish::<Factorization, _, _>())
}

fn factor(builder: &mut Builder, a: View, pivots: View, first: usize, leaf: usize) -> Result<()> {
    let [m, n] = a.sizes;
    if n <= leaf {
        return builder.step(Decomposition::Lu { first }, unscaled(&a), [], [a, pivots, View::NONE]);
    }
    let half = (n / 2).next_multiple_of(leaf);
    let (left, right) = (a.columns(0..half), a.columns(half..n));
    let (early, late) = (pivots.rows(0..half), pivots.rows(half..n));
    factor(builder, left, early, first, leaf)?;
    swap_rows(builder, early, right, first, false)?;
    builder.solve(left.rows(0..half).triangle(false, Structure::Unit), right.rows(0..half))?;
    builder.subtract_product([left.rows(half..m), right.rows(0..half)], right.rows(half..m))?;
    factor(builder, right.rows(half..m), late, first + half, leaf)?;
    swap_rows(builder, late, left.rows(half..m), first + half, false)
}

pub fn plan_lu_solve(device: &'static dyn Device, task: &Task<LuSolve>) -> Result<Plan<LuSolve>> {
    let (mut builder, ([a, pivots], [b, info])) = (Builder::new(device, task.aligned), View::all(task));
    if task.kind == RightSide::Identity {
        builder.step(Formula::Identity, unscaled(&b), [View::NONE; 2], [b])?;
    }
    find_zero(&mut builder, a, info)?;
    // The transpose of `P * L * U` is `Uᵀ * Lᵀ * Pᵀ`, so there the unit triangle and the swaps come last.
    let [lower, upper] =
        if a.transposed { [Structure::Zero, Structure::Unit] } else { [Structure::Unit, Structure::Zero] };
    let [before, after] = if a.transposed { [View::NONE, pivots] } else { [pivots, View::NONE] };
    swap_rows(&mut builder, before, b, 0, false)?;
    builder.solve(a.triangle(false, lower), b)?;
    builder.solve(a.triangle(true, upper), b)?;
    swap_rows(&mut builder, after, b, 0, true)?;
    Ok(builder.finish::<LuSolve, _, _>())
}

fn swap_rows(builder: &mut Builder, pivots: View, b: View, first: usize, backwards: bool) -> Result<()> {
    if pivots.is_empty() {
        return Ok(());
    }
    builder.step(AuxiliaryKind::SwapRows { first, backwards }, unscaled(&b), [pivots], [b])
}

/// `a` is not wide.
pub(super) fn find_zero(builder: &mut Builder, a: View, info: View) -> Result<()> {
    if info.is_empty() {
        return Ok(());
    }
    builder.step(AuxiliaryKind::FindZero, unscaled(&a), [a.rows(0..a.sizes[1])], [info])
}
