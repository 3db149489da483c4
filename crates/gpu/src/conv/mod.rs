//! Our convolution solvers.

mod col2im;
mod few_outputs;
pub(super) mod fused;
mod implicit;
mod lowering;
mod patches;
pub mod repack;

pub(super) use col2im::COL2IM;
pub(super) use few_outputs::FEW_OUTPUTS;
pub use implicit::is_tiny;
pub(super) use implicit::{HALO, MATRIX_UNITS, MATRIX_UNITS_REPACKED, POINTWISE, SLABS, STENCIL, TILED, WAVES};
pub(super) use patches::PATCHES;
