//! The CPU's solvers, each operation's in order of preference with the general one last.

use anyroc_core::solver::Catalog;

use crate::Cpu;

pub fn catalog(cpu: &'static Cpu) -> Catalog {
    let mut catalog = Catalog::default();

    // Convolution and GEMM.
    crate::conv::add_solvers(cpu, &mut catalog);
    catalog.add(cpu, crate::gemm::SMALL);
    catalog.add(cpu, crate::gemm::DOTS);
    catalog.add(cpu, crate::gemm::BLOCKED);

    // Operations that memory bounds.
    catalog.add(cpu, anyroc_core::composite::broadcast::as_chain());
    catalog.add(cpu, crate::elementwise::BLOCKS);
    catalog.add(cpu, crate::copy::TILES);
    catalog.add(cpu, crate::copy::ROWS);
    catalog.add(cpu, crate::copy::FILL);
    crate::blas::add_solvers(cpu, &mut catalog);

    // Operations on groups of elements.
    catalog.add(cpu, crate::chain::CHAIN);
    catalog.add(cpu, crate::norm::BATCH_NORM);
    catalog.add(cpu, crate::reduce::REDUCTION);
    catalog.add(cpu, crate::pooling::PLANES);
    catalog.add(cpu, crate::pooling::CHANNELS);
    catalog.add(cpu, crate::pooling::STRIPS);
    catalog.add(cpu, crate::pooling::ROWS);
    catalog.add(cpu, crate::softmax::TILES);
    catalog.add(cpu, crate::softmax::PIECES);
    catalog.add(cpu, crate::lrn::LINES);
    catalog.add(cpu, anyroc_core::composite::fusion::convolution_then_chain());
    catalog.add(cpu, anyroc_core::composite::fusion::gemm_then_chain());

    catalog
}
