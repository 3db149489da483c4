//! Our convolution solvers.

mod implicit;
pub mod repack;

pub(super) use implicit::TILED;
