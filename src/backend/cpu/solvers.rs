//! The CPU's solvers, each operation's in order of preference with the general one last.

use super::Cpu;
use crate::solver::Catalog;

pub(super) fn catalog(cpu: &'static Cpu) -> Catalog {
    let mut catalog = Catalog::default();

    // Convolution and GEMM.

    // Operations that memory bounds.

    catalog
}
