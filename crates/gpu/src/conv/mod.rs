//! Our convolution solvers.

mod col2im;
mod depthwise;
mod few_outputs;
pub(super) mod fused;
mod grouped_wgrad;
mod halo;
mod implicit;
mod lowering;
mod patches;
mod pointwise;
pub mod repack;

pub(super) use col2im::COL2IM;
pub(super) use few_outputs::FEW_OUTPUTS;
pub use implicit::is_tiny;
pub(super) use implicit::{HALO, MATRIX_UNITS, MATRIX_UNITS_REPACKED, POINTWISE, SLABS, STENCIL, TILED, WAVES};
pub(super) use patches::PATCHES;
