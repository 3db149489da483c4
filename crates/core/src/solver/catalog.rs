//! The list of operations, with one dispatcher for each.

use super::{Dispatcher, Solver};
use crate::ops::{self, Operation};

/// An operation that a [`Catalog`] has a dispatcher for.
pub trait Dispatchable: Operation<Args: Clone + Send + Sync> {
    fn within(catalog: &Catalog) -> &Dispatcher<Self>;
    fn within_mut(catalog: &mut Catalog) -> &mut Dispatcher<Self>;
}

macro_rules! catalog {
    ($($field:ident: $operation:ty,)*) => {
        /// One device's dispatchers.
        #[derive(Default)]
        pub struct Catalog {
            $($field: Dispatcher<$operation>,)*
        }

        $(impl Dispatchable for $operation {
            fn within(catalog: &Catalog) -> &Dispatcher<Self> {
                &catalog.$field
            }

            fn within_mut(catalog: &mut Catalog) -> &mut Dispatcher<Self> {
                &mut catalog.$field
            }
        })*
    };
}

catalog! {
    convolution: ops::convolution::Convolution,
    fused_convolution: ops::fused::FusedConvolution,
    fused_gemm: ops::fused::FusedGemm,
    matmul: ops::matmul::Matmul,
    transform: ops::matmul::Transform,
    chain: ops::chain::Chain,
    batch_norm: ops::batch_norm::BatchNorm,
    norm: ops::norm::Norm,
    adam: ops::adam::Adam,
    formula_sum: ops::formula_sum::FormulaSum,
    kthvalue: ops::kthvalue::Kthvalue,
    multi_margin: ops::multi_margin::MultiMargin,
    rope: ops::rope::Rope,
    scatter_add: ops::scatter_add::ScatterAdd,
    reduction: ops::reduction::Reduction,
    elementwise: ops::elementwise::Elementwise,
    attention: ops::attention::Attention,
    pooling: ops::pooling::Pooling,
    softmax: ops::softmax::Softmax,
    lrn: ops::lrn::Lrn,
    seeding: ops::dropout::Seeding,
    dropout: ops::dropout::Dropout,
    rnn: ops::rnn::Rnn,
    projected_recurrence: ops::rnn::Projected,
    recurrence: ops::rnn::Recurrence,
    cell_step: ops::rnn::CellStep,
    repack: ops::rnn::Repack,
    ctc: ops::ctc::Ctc,
    contiguous: ops::copy::Contiguous,
    fill: ops::copy::Fill,
    gemm: ops::blas::Gemm,
    combine: ops::blas::Combine,
    product: ops::blas::Product,
    solve: ops::blas::Solve,
    reduce: ops::blas::Reduce,
    rotate: ops::blas::Rotate,
    givens: ops::blas::Givens,
    factorization: ops::lapack::Factorization,
    lu_solve: ops::lapack::LuSolve,
    least_squares: ops::lapack::LeastSquares,
    auxiliary: ops::lapack::Auxiliary,
}

impl Catalog {
    /// Lists a solver after those that its operation already has.
    pub fn add<D: Sync, Op: Dispatchable>(&mut self, device: &'static D, solver: Solver<D, Op>) {
        Op::within_mut(self).add(device, solver);
    }

    pub fn of<Op: Dispatchable>(&self) -> &Dispatcher<Op> {
        Op::within(self)
    }
}
