//! Blocked Householder QR, and least squares with its factors.
//!
//! A block of reflectors is applied as the UT transform, which needs no routine beyond BLAS. With `Y = V * diag(tau)ᴴ`,
//! their product is `I - V * M⁻¹ * Yᴴ`, where `M` is the unit upper triangle of `Yᴴ * V`. For its conjugate transpose,
//! `tau` is not conjugated and the triangle is the lower one.

use super::builder::{Builder, Factors, View, unscaled};
use super::lu::find_zero;
use crate::device::Device;
use crate::ensure;
use crate::error::Result;
use crate::ops::blas::{Factor, Formula, Multiplication, Operand, Scalars, Structure};
use crate::ops::lapack::{Decomposition, Factorization, LeastSquares};
use crate::solver::{Plan, Task};

/// The most reflectors that are applied together. More make GEMM faster, but `M` costs their square.
const BLOCK: usize = 128;

/// Scratch memory for applying blocks of reflectors.
struct Workspace {
    v: View,
    y: View,
    m: View,
    /// `M⁻¹ * Yᴴ * c`.
    w: View,
}

impl Workspace {
    /// For the reflectors of `a`, and targets of up to `columns` columns.
    fn new(builder: &mut Builder, a: &Operand, columns: usize) -> Result<Self> {
        let (rows, width) = (a.sizes[0], BLOCK.min(a.sizes[0]).min(a.sizes[1]));
        let mut scratch = |sizes| builder.scratch(a.data_type, sizes, a.batch.count);
        let (v, y) = (scratch([rows, width])?, scratch([rows, width])?);
        Ok(Self { v, y, m: scratch([width, width])?, w: scratch([width, columns])? })
    }

    /// Multiplies `c` by the reflectors that are stored below the diagonal of `panel`, or by their adjoint.
    fn reflect(&self, builder: &mut Builder, [panel, tau]: [View; 2], c: View, is_adjoint: bool) -> Result<()> {
        let ([rows, width], scalars) = (panel.sizes, unscaled(&c));
        let [v, y] = [self.v, self.y].map(|whole| whole.block(0..rows, 0..width));
        let (m, w) = (self.m.block(0..width, 0..width), self.w.block(0..width, 0..c.sizes[1]));
        builder.copy(panel.rows(0..width).triangle(false, Structure::Unit), v.rows(0..width))?;
        if rows > width {
            builder.copy(panel.rows(width..rows), v.rows(width..rows))?;
        }
        let factors = if is_adjoint { tau.transpose() } else { tau.adjoint() };
        let repeated = factors.with(Operand { sizes: v.sizes, strides: [0, 1], ..factors.operand });
        builder.step(Formula::Times, scalars, [v, repeated], [y])?;
        builder.multiply(Multiplication::Plain, scalars, [y.adjoint(), v], m)?;
        builder.multiply(Multiplication::Plain, scalars, [y.adjoint(), c], w)?;
        builder.solve(m.triangle(!is_adjoint, Structure::Unit), w)?;
        builder.subtract_product([v, w], c)
    }

    /// A block is itself factored by halves.
    fn factor(&self, builder: &mut Builder, mut a: View, mut tau: View, leaf: usize) -> Result<()> {
        while a.sizes[1] > leaf {
            let ([m, n], count) = (a.sizes, tau.sizes[0]);
            let width = if count <= leaf { count } else { BLOCK.min((count / 2).next_multiple_of(leaf)) };
            let reflectors = [a.columns(0..width), tau.rows(0..width)];
            self.factor(builder, reflectors[0], reflectors[1], leaf)?;
            self.reflect(builder, reflectors, a.columns(width..n), true)?;
            if width == count {
                return Ok(());
            }
            (a, tau) = (a.block(width..m, width..n), tau.rows(width..count));
        }
        builder.step(Decomposition::Qr, unscaled(&a), [], [a, tau, View::NONE])
    }
}

/// Panels of at most `leaf` columns are left to other solvers.
pub fn plan_blocked_qr(
    device: &'static dyn Device,
    task: &Task<Factorization>,
    leaf: usize,
) -> Result<Plan<Factorization>> {
    let (mut builder, ([], [a, tau, _])) = (Builder::new(device, task.aligned), View::all(task));
    ensure!(task.kind == Decomposition::Qr, Unsupported, "it is not QR");
    ensure!(a.sizes[1] > leaf, Unsupported, "the matrix has at most {leaf} columns");
    Workspace::new(&mut builder, &a, a.sizes[1])?.factor(&mut builder, a, tau, leaf)?;
    Ok(builder.finish::<Factorization, _, _>())
}

pub fn plan_least_squares(device: &'static dyn Device, task: &Task<LeastSquares>) -> Result<Plan<LeastSquares>> {
    let (mut builder, ([], [a, b, info])) = (Builder::new(device, task.aligned), View::all(task));
    // The LQ factors of a wide matrix are the adjoint of its adjoint's QR factors.
    let tall = if task.is_wide() { builder.scratch(a.data_type, a.adjoint().sizes, task.batch())? } else { a };
    let [m, n] = tall.sizes;
    let tau = builder.scratch(a.data_type, [n, 1], task.batch())?;
    if task.is_wide() {
        builder.copy(a.adjoint(), tall)?;
    }
    builder.step(Decomposition::Qr, unscaled(&a), [], [tall, tau, View::NONE])?;
    if task.is_wide() {
        builder.copy(tall.adjoint(), a)?;
    }
    find_zero(&mut builder, tall, info)?;

    let (workspace, r) =
        (Workspace::new(&mut builder, &tall, b.sizes[1])?, tall.rows(0..n).triangle(true, Structure::Zero));
    let reflect = |builder: &mut Builder, first: usize| {
        let columns = first..n.min(first + BLOCK);
        let reflectors = [tall.block(first..m, columns.clone()), tau.rows(columns)];
        workspace.reflect(builder, reflectors, b.rows(first..m), task.is_overdetermined())
    };
    if task.is_overdetermined() {
        (0..n).step_by(BLOCK).try_for_each(|first| reflect(&mut builder, first))?;
        builder.solve(r, b.rows(0..n))?;
    } else {
        builder.solve(r.adjoint(), b.rows(0..n))?;
        if m > n {
            let zeros: Factors = |_| Some([Factor::ZERO; 2]);
            builder.step(Formula::Sum, (Scalars::on_host(b.data_type), zeros), [View::NONE; 2], [b.rows(n..m)])?;
        }
        (0..n).step_by(BLOCK).rev().try_for_each(|first| reflect(&mut builder, first))?;
    }
    Ok(builder.finish::<LeastSquares, _, _>())
}
