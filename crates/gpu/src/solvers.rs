//! A GPU's solvers, each operation's in order of preference with the general one last.

use anyroc_core::solver::Catalog;

use crate::copy::{permute, shifted_rows, transpose};
use crate::runtime::{Gpu, Solvers};
use crate::{attention, blas, conv, ctc, dropout, elementwise, gemm, lrn, matmul, norm, pooling, reduce, rnn, softmax};

pub const SOLVERS: Solvers = Solvers { catalog, flush_l2: crate::l2_flush::flush };

fn catalog(gpu: &'static Gpu) -> Catalog {
    let mut catalog = Catalog::default();

    // Solvers listed before the vendor's win where they are suited. Those after it are the fallbacks.
    catalog.add(gpu, conv::GROUPED_WGRAD);
    catalog.add(gpu, conv::DEPTHWISE);
    catalog.add(gpu, conv::GROUPED);
    catalog.add(gpu, conv::FEW_OUTPUTS);
    catalog.add(gpu, conv::PATCHES);
    catalog.add(gpu, conv::COL2IM);
    catalog.add(gpu, conv::HALO);
    catalog.add(gpu, conv::POINTWISE);
    catalog.add(gpu, conv::WGMMA_REPACKED);
    catalog.add(gpu, conv::WGMMA);
    catalog.add(gpu, gemm::SKINNY);
    catalog.add(gpu, gemm::SMALL);
    catalog.add(gpu, gemm::SMALL_K);
    catalog.add(gpu, gemm::STREAMING);
    catalog.add(gpu, gemm::MMA);
    catalog.add(gpu, gemm::WGMMA);
    catalog.add(gpu, gemm::TMA);
    catalog.add(gpu, gemm::UNALIGNED);
    catalog.add(gpu, gemm::split_k::SPLIT_K);
    catalog.add(gpu, anyroc_core::composite::matmul::as_gemm());
    catalog.add(gpu, matmul::SKINNY);
    catalog.add(gpu, matmul::SMALL);
    catalog.add(gpu, matmul::SMALL_K);
    catalog.add(gpu, matmul::STREAMING);
    catalog.add(gpu, matmul::UNALIGNED);
    catalog.add(gpu, matmul::MMA);
    catalog.add(gpu, matmul::WGMMA);
    catalog.add(gpu, blas::UPDATE);
    catalog.add(gpu, blas::GEMV);
    catalog.add(gpu, blas::AS_GEMM);
    catalog.add(gpu, blas::PRODUCT_IN_HALVES);
    catalog.add(gpu, blas::SOLVE_IN_HALVES);
    catalog.add(gpu, attention::WGMMA);

    gpu.vendor.add_solvers(gpu, &mut catalog);

    catalog.add(gpu, conv::MMA);
    catalog.add(gpu, conv::TINY);
    catalog.add(gpu, conv::STEM);
    catalog.add(gpu, conv::STEM_WGRAD);
    catalog.add(gpu, conv::TMA);
    catalog.add(gpu, conv::DIRECT_WGMMA);
    catalog.add(gpu, conv::DIRECT);
    catalog.add(gpu, conv::DEPTHWISE_STAGED);
    catalog.add(gpu, conv::PER_IMAGE);
    catalog.add(gpu, conv::NAIVE);
    catalog.add(gpu, conv::TILED);
    catalog.add(gpu, gemm::MMA_PADDED);
    catalog.add(gpu, gemm::TILED);
    catalog.add(gpu, matmul::TMA);
    catalog.add(gpu, matmul::TILED);
    catalog.add(gpu, matmul::IN_STEPS);
    catalog.add(gpu, matmul::TRANSFORM);
    catalog.add(gpu, blas::MATVEC);
    catalog.add(gpu, blas::DIRECT);
    catalog.add(gpu, blas::SUBSTITUTION);
    catalog.add(gpu, blas::COMBINE_COLUMNS);
    catalog.add(gpu, blas::COMBINE_TILES);
    catalog.add(gpu, blas::REDUCE);
    catalog.add(gpu, blas::ROTATE);
    catalog.add(gpu, blas::GIVENS);
    crate::lapack::add_solvers(gpu, &mut catalog);

    catalog.add(gpu, elementwise::CHAIN);
    catalog.add(gpu, norm::BATCH_NORM);
    catalog.add(gpu, norm::group::GROUP_NORM);
    catalog.add(gpu, norm::layer::NORM);
    catalog.add(gpu, crate::adam::ADAM);
    catalog.add(gpu, crate::kthvalue::KTHVALUE);
    catalog.add(gpu, crate::multi_margin::MULTI_MARGIN);
    catalog.add(gpu, crate::rope::ROPE);
    catalog.add(gpu, crate::scatter_add::SCATTER_ADD);
    catalog.add(gpu, anyroc_core::composite::losses::formula_then_sum());
    catalog.add(gpu, reduce::REDUCTION);
    catalog.add(gpu, conv::fused::DEPTHWISE_STAGED);
    catalog.add(gpu, conv::fused::DEPTHWISE);
    catalog.add(gpu, conv::fused::STEM);
    catalog.add(gpu, conv::fused::TMA);
    catalog.add(gpu, conv::fused::HALO);
    catalog.add(gpu, conv::fused::POINTWISE);
    catalog.add(gpu, conv::fused::WGMMA);
    catalog.add(gpu, anyroc_core::composite::fusion::convolution_then_chain());
    catalog.add(gpu, anyroc_core::composite::matmul::fused_gemm().with_bounded_steps());
    catalog.add(gpu, anyroc_core::composite::fusion::gemm_then_chain());

    catalog.add(gpu, pooling::GLOBAL_AVERAGE);
    catalog.add(gpu, pooling::STRIPS);
    catalog.add(gpu, pooling::PIXELS);
    catalog.add(gpu, softmax::SOFTMAX);
    catalog.add(gpu, lrn::LRN);
    catalog.add(gpu, attention::MMA);
    catalog.add(gpu, attention::FMA);
    catalog.add(gpu, ctc::CTC);

    catalog.add(gpu, transpose::INTERLEAVED);
    catalog.add(gpu, transpose::VECTORS);
    catalog.add(gpu, transpose::ELEMENTS);
    catalog.add(gpu, permute::PERMUTE);
    catalog.add(gpu, shifted_rows::SHIFTED_ROWS);
    catalog.add(gpu, elementwise::COPY_ROWS);
    catalog.add(gpu, elementwise::FILL);
    catalog.add(gpu, anyroc_core::composite::broadcast::as_chain().suited_to(elementwise::has_ragged_rows));
    catalog.add(gpu, elementwise::ELEMENTWISE);

    catalog.add(gpu, dropout::SEEDING);
    catalog.add(gpu, dropout::DROPOUT);
    catalog.add(gpu, rnn::REPACK);
    catalog.add(gpu, rnn::CELL);
    catalog.add(gpu, rnn::PERSISTENT);
    catalog.add(gpu, anyroc_core::composite::rnn::by_steps());
    catalog.add(gpu, anyroc_core::composite::rnn::gemm_then_recurrence());
    catalog.add(gpu, anyroc_core::composite::rnn::by_layers());

    catalog
}
