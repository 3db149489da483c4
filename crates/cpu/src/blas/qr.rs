//! Householder QR. A panel takes one reflector at a time, and is bound by loads from L2.

use anyroc_core::composite::blas::{plan_blocked_qr, plan_least_squares};
use anyroc_core::error::Result;
use anyroc_core::ops::MAX_F32_TERMS;
use anyroc_core::ops::blas::Args;
use anyroc_core::ops::lapack::{Factorization, LeastSquares};
use anyroc_core::solver::Solver;
use num_complex::Complex64;

use super::batch;
use super::kernels::{DotProduct, weighted_sum};
use super::lu::divide;
use super::number::Number;
use crate::Cpu;
use crate::index::ranges;
use crate::memory::{View, ViewMut};
use crate::simd::*;

/// The columns of a panel.
const LEAF: usize = 16;

/// Up to this many elements, applying reflectors in blocks would cost more than it saves.
const MAX_SMALL_ELEMENTS: usize = 64 * 64;

pub const BLOCKED: Solver<Cpu, Factorization> =
    Solver::exact("cpu-qr-blocked", |cpu: &Cpu, task| batch::plan(task, |entry| plan_blocked_qr(cpu, entry, LEAF)))
        .suited_to(|_, task| task.outputs[0].sizes.iter().product::<usize>() > MAX_SMALL_ELEMENTS);

pub const LEAST_SQUARES: Solver<Cpu, LeastSquares> =
    Solver::exact("cpu-least-squares", |cpu, task| batch::plan(task, |entry| plan_least_squares(cpu, entry)));

pub fn factor<N: Number>(problem: &Factorization, args: &Args<0, 3>) -> Result<()> {
    let ([map, tau_map, _], [a, taus]) = (problem.outputs, [0, 1].map(|at| ViewMut::<N>::new(&args.outputs[at])));
    let [m, n] = map.sizes;
    for j in 0..m.min(n) {
        let from_row_j = |column: usize| a.part(map.offset([j, column]), m - j);
        let (tau, v) = (make_reflector(from_row_j(j)), *from_row_j(j).skip(1));
        taus.set(tau_map.offset([j, 0]), tau);
        for c in (j + 1..n).map(from_row_j).take_while(|_| tau != N::ZERO) {
            let (head, tail) = (c.get(0), c.skip(1));
            let weight = tau.conjugate_if(true) * (head + conjugated_dot(v, *tail));
            c.set(0, head - weight);
            weighted_sum([(N::ONE, *tail), (-weight, v)], tail);
        }
    }
    Ok(())
}

/// larfg: turns `x` into beta and the reflector's tail, and gives tau.
fn make_reflector<N: Number>(x: ViewMut<N>) -> N {
    let (alpha, tail) = (x.get(0).to_wide(), x.skip(1));
    let parts = || (0..tail.len() * N::PARTS).map(|at| tail.cast::<N::Part>().get(at).to_f64());
    if alpha.im == 0.0 && parts().all(|part| part == 0.0) {
        return N::ZERO;
    }
    // A power of two near the largest part keeps the squares in range.
    let peak = parts().chain([alpha.re, alpha.im]).map(|part| part.abs().to_bits()).max().unwrap_or(0);
    let unit = f64::from_bits((peak >> 52).clamp(1, 2045) << 52);
    let (alpha, scale) = (alpha / unit, 1.0 / unit);
    let beta = -(alpha.norm_sqr() + parts().map(|part| (part * scale).powi(2)).sum::<f64>()).sqrt().copysign(alpha.re);
    // In two steps, since `alpha - beta` may overflow where beta does not.
    divide(tail, N::from_wide(unit.into()));
    divide(tail, N::from_wide(alpha - beta));
    x.set(0, N::from_wide((beta * unit).into()));
    N::from_wide((beta - alpha) / beta)
}

fn conjugated_dot<N: Number>(x: View<N>, y: View<N>) -> N {
    let (x, y, mut total) = (x.cast::<N::Part>(), y.cast::<N::Part>(), Complex64::ZERO);
    dispatch!(simd, x, y => for block in ranges(0..x.len(), MAX_F32_TERMS) {
        let ([x, y], mut sums) = ([x, y].map(|own| own.part(block.start, block.len())), DotProduct::<N, _>::new(simd));
        for_each_vector!(at, count in block.len(), lanes_of::<N::Part>(simd) => {
            sums.add(x.load_first(simd, at, count), y.load_first(simd, at, count))
        });
        total += DotProduct::totals(simd, [sums], true)[0].to_wide();
    });
    N::from_wide(total)
}
