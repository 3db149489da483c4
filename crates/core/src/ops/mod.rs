//! One problem type an operation. A problem is valid by construction and free of pointers, so it is the cache key.
//!
//! Every operation writes `alpha * result + beta * old output` where it has those scalars, and never reads the old
//! output when beta is 0.

pub mod activation;
pub mod batch_norm;
pub mod blas;
pub mod chain;
pub mod command;
pub mod convolution;
pub mod copy;
pub mod elementwise;
pub mod fused_convolution;
pub mod fusion;
pub mod lrn;
mod operands;
pub mod pooling;
pub mod reduction;
pub mod softmax;

use std::fmt::Debug;
use std::hash::Hash;

use crate::error::Result;
use crate::tensor::Input;

/// The most terms that one f32 accumulator takes. Each addition loses up to 2⁻²⁴ of the sum so far, so this many stay
/// within 1e-4 of the terms' magnitudes. Longer sums are split, or kept in f64.
pub const MAX_F32_TERMS: usize = 1024;

pub trait Operation: Clone + Debug + Eq + Hash + Send + Sync + 'static {
    /// What may change from call to call under one plan: buffers and scalars.
    type Args;

    const NAME: &'static str;

    /// Every tensor operand of a call, with the bytes that the problem reaches in it.
    fn buffers(&self, args: &Self::Args) -> impl IntoIterator<Item = (Input, usize)>;

    /// Whether every run must give the same bits, so that a timing must not choose the solver.
    fn is_deterministic(&self) -> bool {
        false
    }

    /// If the problem asks for an exact solver, the same one without that.
    fn relaxed(&self) -> Option<Self> {
        None
    }

    /// Refuses buffers that alias in a way that the operation cannot honour.
    fn check_aliasing(&self, _args: &Self::Args) -> Result<()> {
        Ok(())
    }
}
