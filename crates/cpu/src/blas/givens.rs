//! rotg and rotmg, computed in f64.

use anyroc_core::error::Result;
use anyroc_core::ops::blas::{Args, Givens, GivensKind};
use anyroc_core::solver::Solver;
use num_complex::Complex64;

use super::batch;
use super::matrix::{MatrixMut, MatrixView};
use crate::Cpu;

pub const SCALAR: Solver<Cpu, Givens> = Solver::exact("cpu-givens", |_, task| batch::plan_with(task, construct));

const FIRST: [usize; 2] = [0, 0];

fn construct(problem: &Givens, args: &Args<1, 4>) -> Result<()> {
    let outputs = [0, 1, 2, 3].map(|at| MatrixMut::new(problem.outputs[at], &args.outputs[at]));
    if problem.kind == GivensKind::Plane {
        let [a, b] = [0, 1].map(|at| outputs[at].get::<Complex64>(FIRST));
        let is_complex = outputs[0].map.data_type.is_complex();
        let values = if is_complex { complex_rotg(a, b) } else { real_rotg(a.re, b.re).map(Complex64::from) };
        outputs.iter().zip(values).for_each(|(output, value)| output.set(FIRST, value));
        return Ok(());
    }
    let mut state = [0, 1, 2].map(|at| outputs[at].get(FIRST));
    let (flag, matrix) = rotmg(&mut state, MatrixView::new(problem.inputs[0], &args.inputs[0]).get(FIRST));
    outputs.iter().zip(state).for_each(|(output, value)| output.set(FIRST, value));
    outputs[3].set(FIRST, flag);
    // The entries that a flag implies are not written.
    let written: &[usize] = match flag {
        -1.0 => &[0, 1, 2, 3],
        0.0 => &[1, 2],
        1.0 => &[0, 3],
        _ => &[],
    };
    written.iter().for_each(|&at| outputs[3].set([1 + at, 0], matrix[at]));
    Ok(())
}

/// `[r, z, c, s]`, where `z` holds enough to recover `c` and `s`.
fn real_rotg(a: f64, b: f64) -> [f64; 4] {
    if a == 0.0 && b == 0.0 {
        return [0.0, 0.0, 1.0, 0.0];
    }
    let a_leads = a.abs() > b.abs();
    let r = a.hypot(b).copysign(if a_leads { a } else { b });
    let (c, s) = (a / r, b / r);
    let inverse = if c == 0.0 { 1.0 } else { 1.0 / c };
    [r, if a_leads { s } else { inverse }, c, s]
}

/// `[r, b, c, s]`.
fn complex_rotg(a: Complex64, b: Complex64) -> [Complex64; 4] {
    if a == Complex64::ZERO {
        return [b, b, Complex64::ZERO, Complex64::ONE];
    }
    let (norm, phase) = (a.norm().hypot(b.norm()), a / a.norm());
    [phase * norm, b, (a.norm() / norm).into(), phase * (b.conj() / norm)]
}

/// Updates `[d1, d2, x1]`, and gives the flag and the matrix, column by column.
fn rotmg(state: &mut [f64; 3], y1: f64) -> (f64, [f64; 4]) {
    const GAMMA: f64 = 4096.0;
    let [d1, d2, x1] = *state;
    let (p1, p2) = (d1 * x1, d2 * y1);
    let (q1, q2) = (p1 * x1, p2 * y1);
    if d1 >= 0.0 && p2 == 0.0 {
        return (-2.0, [0.0; 4]);
    }
    let x_leads = q1.abs() > q2.abs();
    let (mut flag, mut h) =
        if x_leads { (0.0, [1.0, -y1 / x1, p2 / p1, 1.0]) } else { (1.0, [p1 / p2, -1.0, 1.0, x1 / y1]) };
    let u = h[0] * h[3] - h[1] * h[2];
    if d1 < 0.0 || if x_leads { u <= 0.0 } else { q2 < 0.0 } {
        *state = [0.0; 3];
        return (-1.0, [0.0; 4]);
    }
    *state = if x_leads { [d1 / u, d2 / u, x1 * u] } else { [d2 / u, d1 / u, y1 * u] };
    // Each weight is brought within a factor of gamma squared of 1, and its row of the matrix makes up for that.
    for row in 0..2 {
        while state[row].is_finite() && state[row] != 0.0 {
            let scale = match state[row].abs() {
                size if size <= GAMMA.powi(-2) => 1.0 / GAMMA,
                size if size >= GAMMA.powi(2) => GAMMA,
                _ => break,
            };
            (flag, h[row], h[row + 2]) = (-1.0, h[row] * scale, h[row + 2] * scale);
            state[row] /= scale * scale;
            state[2] *= if row == 0 { scale } else { 1.0 };
        }
    }
    (flag, h)
}
