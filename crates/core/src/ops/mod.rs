//! One problem type an operation. A problem is valid by construction and free of pointers, so it is the cache key.
//!
//! Every operation writes `alpha * result + beta * old output` where it has those scalars, and never reads the old
//! output when beta is 0.

pub mod activation;
pub mod adam;
pub mod attention;
pub mod batch_norm;
pub mod blas;
pub mod chain;
mod checks;
pub mod command;
pub mod convolution;
pub mod copy;
pub mod ctc;
pub mod dropout;
pub mod elementwise;
pub mod epilogue;
pub mod formula_sum;
pub mod fused;
pub mod fusion;
pub mod kthvalue;
pub mod lapack;
pub mod lrn;
pub mod matmul;
pub mod multi_margin;
pub mod norm;
pub mod pooling;
pub mod reduction;
pub mod rnn;
pub mod rope;
pub mod scatter_add;
pub mod softmax;
pub mod tensors;

use std::fmt::Debug;
use std::hash::Hash;

use crate::error::Result;
use crate::tensor::{Input, Output};

/// The most terms that one f32 accumulator takes. Each addition loses up to 2⁻²⁴ of the sum so far, so this many stay
/// within 1e-4 of the terms' magnitudes. Longer sums are split, or kept in f64.
pub const MAX_F32_TERMS: usize = 1024;

pub trait Operation: Clone + Debug + Eq + Hash + Send + Sync + 'static {
    /// What may change from call to call under one plan: buffers and scalars.
    type Args;

    const NAME: &'static str;

    /// Every tensor operand of a call, with the bytes that the problem spans in it.
    fn buffers(&self, args: &Self::Args) -> impl IntoIterator<Item = (Input, usize)>;

    /// The buffer that a call writes, if there is just one.
    fn output(_args: &Self::Args) -> Option<Output> {
        None
    }

    /// Whether the call reads nothing that it writes, so that it can start over after a partial run.
    fn is_idempotent(_args: &Self::Args) -> bool {
        false
    }

    /// Passes a call the workspace that its solver asks for.
    fn with_workspace(args: Self::Args, _workspace: Output) -> Self::Args {
        args
    }

    /// Whether every run must give the same bits, so that a timing must not choose the solver.
    fn is_deterministic(&self) -> bool {
        false
    }

    /// If the problem demands an exact solver, the same problem without that demand.
    fn relaxed(&self) -> Option<Self> {
        None
    }

    /// Refuses buffers that alias in a way that the operation cannot honour.
    fn check_aliasing(&self, _args: &Self::Args) -> Result<()> {
        Ok(())
    }
}
