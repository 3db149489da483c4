//! rot, rotm and swap: a 2 × 2 matrix applied to two vectors. It is bandwidth-bound.

use anyroc_core::error::Result;
use anyroc_core::ops::blas::{Args, Factor, Rotate, Rotation};
use anyroc_core::solver::Solver;

use super::batch;
use super::kernels::Coefficient;
use super::matrix::{MatrixMut, MatrixView, factors, is_dense};
use super::number::{Number, with_number};
use crate::memory::{Scratch, View, ViewMut, cache};
use crate::simd::*;
use crate::{Cpu, pool};

pub const PIECES: Solver<Cpu, Rotate> =
    Solver::exact("cpu-rotate", |_, task| batch::plan_with(task, with_number!(task, N => rotate::<N>)));

/// The matrix, row by row, unless the call changes nothing.
fn matrix<N: Number>(problem: &Rotate, args: &Args<1, 2>) -> Option<[N; 4]> {
    let real = |value: f64| N::from_wide(value.into());
    match (problem.kind, args.alpha, args.beta) {
        (Rotation::Swap, ..) => Some([N::ZERO, N::ONE, N::ONE, N::ZERO]),
        (Rotation::Matrix, Factor::Host(top), Factor::Host(bottom)) => {
            Some([top.re, top.im, bottom.re, bottom.im].map(real))
        }
        (Rotation::Modified, ..) => {
            let parameters = MatrixView::new(problem.inputs[0], &args.inputs[0]);
            Rotation::modified_matrix(std::array::from_fn(|at| parameters.get([at, 0]))).map(|all| all.map(real))
        }
        _ => {
            let [c, s] = factors::<N>(&problem.scalars, [args.alpha, args.beta]);
            Some([c.real_part(), s, -s.conjugate_if(true), c.real_part()])
        }
    }
}

fn rotate<N: Number>(problem: &Rotate, args: &Args<1, 2>) -> Result<()> {
    let Some(matrix) = matrix::<N>(problem, args) else { return Ok(()) };
    let [x, y] = [0, 1].map(|at| MatrixMut::new(problem.outputs[at], &args.outputs[at]));
    let (len, swaps) = (x.map.sizes[0], problem.kind == Rotation::Swap);
    let threads = pool::threads_for_bytes(len.saturating_mul(4 * size_of::<N>()));
    let (threads, piece, buffer) = match () {
        () if x.map.strides[0] == 0 || y.map.strides[0] == 0 => (1, 1, 1),
        () if problem.outputs.iter().all(is_dense::<N>) => {
            (threads, len.div_ceil(8 * threads).next_multiple_of(1024), 0)
        }
        () => (threads, 512, 512),
    };
    let mut scratch = Scratch::<N>::new(threads, 2 * buffer)?;
    let own = scratch.parts();
    pool::parallel_for(threads, len.div_ceil(piece), |numbers, thread| {
        let [first, second] = own(thread).split([buffer; 2]);
        for rows in numbers.map(|number| number * piece..len.min((number + 1) * piece)) {
            let from = [x.read(rows.clone(), 0, first), y.read(rows.clone(), 0, second)];
            let to = [x.destination(rows.clone(), 0, first), y.destination(rows.clone(), 0, second)];
            if matrix.iter().all(|entry| entry.is_real()) {
                mix(matrix.map(|entry| entry.parts()[0]), swaps, from.map(View::cast), to.map(ViewMut::cast));
            } else {
                mix(matrix, swaps, from, to);
            }
            x.write(rows.start, 0, *to[0]);
            y.write(rows.start, 0, *to[1]);
        }
    });
    Ok(())
}

#[inline(never)]
fn mix<N: Number>(matrix: [N; 4], swaps: bool, from: [View<N>; 2], to: [ViewMut<N>; 2]) {
    let (from, to) = (from.map(View::cast::<N::Part>), to.map(ViewMut::cast::<N::Part>));
    dispatch!(simd, from, to, swaps => {
        let mut entries = [Coefficient::new(simd, N::ZERO, false); 4];
        for at in 0..4 {
            entries[at] = Coefficient::new(simd, matrix[at], false);
        }
        let distance = cache::prefetch_distance::<N::Part>();
        for piece in cache::pieces::<N::Part>(to[0].len()) {
            let (start, len) = (piece.start, piece.len());
            let (from, to) = (from.map(|run| run.part(start, len)), to.map(|run| run.part(start, len)));
            for_each_vector!(at, count in len, lanes_of::<N::Part>(simd) => {
                from.iter().for_each(|run| run.prefetch(at + distance));
                let (x, y) = (from[0].load_first(simd, at, count), from[1].load_first(simd, at, count));
                to[0].store_first(simd, at, count, if swaps { y } else { entries[0].add_to(entries[1].times(y), x) });
                to[1].store_first(simd, at, count, if swaps { x } else { entries[3].add_to(entries[2].times(x), y) });
            });
        }
    });
}
