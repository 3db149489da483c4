//! Strided batches of complex matrices of a few rows and columns. Packing them for GEMM would cost more than their products.

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::blas::{Args, Multiplication, Operand, Product};
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::DataType;
use num_complex::{Complex32, Complex64};

use super::matrix::factors;
use super::number::Number;
use crate::memory::{View, ViewMut};
use crate::{Cpu, pool};

const MAX_SIDE: usize = 5;

pub const TINY: Solver<Cpu, Product> = Solver::exact("cpu-product-tiny", |_, task: &Task<Product>| {
    let (c, is_small) = (task.outputs[0], task.sizes().iter().all(|size| (1..=MAX_SIDE).contains(size)));
    ensure!(task.kind == Multiplication::Plain && is_small, Unsupported, "it is not a plain product of tiny matrices");
    let is_taken = |own: &Operand| {
        own.data_type == c.data_type && own.is_general() && own.growth == [0; 2] && !own.batch.pointer_array
    };
    ensure!(
        task.operands().all(is_taken),
        Unsupported,
        "an operand is structured, of another type or in a pointer array"
    );
    ensure!(c.data_type == task.arithmetic() && c.data_type.is_complex(), Unsupported, "the operands are not complex");
    let (problem, run) = (task.problem, if c.data_type == DataType::C32 { run::<Complex32> } else { run::<Complex64> });
    Ok(Box::new(move |_, args: &_| run(&problem, args)) as Plan<Product>)
});

fn run<N: Number>(problem: &Product, args: &Args<2, 1>) -> Result<()> {
    let (c, scales) = (problem.outputs[0], factors::<N>(&problem.scalars, [args.alpha, args.beta]));
    let (inputs, output) = (args.inputs.each_ref().map(View::<N>::new), ViewMut::<N>::new(&args.outputs[0]));
    let may_overlap = c.batch.stride.unsigned_abs() < c.entry_span();
    let threads = if may_overlap { 1 } else { pool::threads_for(problem.batch(), 256) };
    pool::parallel_for(threads, problem.batch(), |entries, _| match problem.sizes() {
        [2, 2, 2] => entries.for_each(|entry| multiply(problem, [2; 3], entry, inputs, output, scales)),
        [3, 3, 3] => entries.for_each(|entry| multiply(problem, [3; 3], entry, inputs, output, scales)),
        sizes => entries.for_each(|entry| multiply(problem, sizes, entry, inputs, output, scales)),
    });
    Ok(())
}

#[inline(always)]
fn multiply<N: Number>(
    Product { inputs, outputs: [c], .. }: &Product,
    [m, n, k]: [usize; 3],
    entry: usize,
    views: [View<N>; 2],
    output: ViewMut<N>,
    [alpha, beta]: [N; 2],
) {
    let start =
        |of: &Operand| (of.batch.origin() + of.offset([0, 0])).wrapping_add_signed(entry as isize * of.batch.stride);
    let starts = [start(&inputs[0]), start(&inputs[1]), start(c)];
    let at = |start: usize, of: &Operand, i: usize, j: usize| {
        start.wrapping_add_signed(i as isize * of.strides[0] + j as isize * of.strides[1])
    };
    let get = |which: usize, i, j| {
        views[which].get(at(starts[which], &inputs[which], i, j)).conjugate_if(inputs[which].conjugated)
    };
    // A factor of 1 must leave an infinity as it is.
    let scaled = |value: N, factor: N| if factor == N::ONE { value } else { value * factor };
    let mut sums = [[N::ZERO; MAX_SIDE]; MAX_SIDE];
    for (j, column) in sums.iter_mut().enumerate().take(if alpha == N::ZERO { 0 } else { n }) {
        for (i, sum) in column.iter_mut().enumerate().take(m) {
            *sum = scaled(
                (1..k).fold(get(0, i, 0) * get(1, 0, j), |sum, step| sum + get(0, i, step) * get(1, step, j)),
                alpha,
            );
        }
    }
    for (j, column) in sums.iter().enumerate().take(n) {
        for (i, &sum) in column.iter().enumerate().take(m) {
            let slot = output.part(at(starts[2], c, i, j), 1);
            slot.set(0, if beta == N::ZERO { sum } else { sum + scaled(slot.get(0), beta) });
        }
    }
}
