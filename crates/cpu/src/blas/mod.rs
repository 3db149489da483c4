//! BLAS, apart from real GEMM.
//!
//! A solver here is written for one member of a batch and one [`number::Number`], and [`members`] makes a plan of it.
//! It sees operands as dense runs, which [`elements`] lends in place or gathers from any type and storage, and does
//! its arithmetic with the vector loops of [`runs`] and [`lines`], or with GEMM's microkernel.

mod combine;
mod convert;
mod elements;
mod givens;
mod lines;
mod matrix_vector;
mod members;
mod number;
mod outer;
mod reduce;
mod rotate;
mod runs;
mod slabs;
mod solve;
mod tropical;
mod vectors;
mod zone;

use anyroc_core::composite::blas::{plan_as_gemm, product_in_halves, solve_in_halves};
use anyroc_core::ops::blas::Product;
use anyroc_core::solver::{Catalog, Solver};

use crate::Cpu;

/// Member by member, which keeps the copies in the cache and lets GEMM read the members of a list in place.
const AS_GEMM: Solver<Cpu, Product> = Solver::exact("cpu-product", |cpu, task| match task.is_tropical() {
    true => tropical::plan(task),
    false => members::plan(task, |member| plan_as_gemm(cpu, member)),
});

pub(super) fn add_solvers(cpu: &'static Cpu, catalog: &mut Catalog) {
    catalog.add(cpu, vectors::DENSE);
    catalog.add(cpu, combine::TILES);
    catalog.add(cpu, reduce::DENSE_DOT);
    catalog.add(cpu, reduce::PARTS);
    catalog.add(cpu, rotate::PIECES);
    catalog.add(cpu, givens::SCALAR);

    catalog.add(cpu, matrix_vector::LINES);
    catalog.add(cpu, outer::COLUMNS);
    catalog.add(cpu, slabs::SLABS);
    catalog.add(cpu, product_in_halves::<_, 128>());
    catalog.add(cpu, AS_GEMM);

    catalog.add(cpu, solve_in_halves::<_, { solve::MAX_PANEL_ROWS }>());
    catalog.add(cpu, solve::PANELS);
    catalog.add(cpu, solve::LINES);
}
