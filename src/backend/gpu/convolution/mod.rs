//! Our convolution solvers.

mod few_outputs;
pub(super) mod fused;
mod implicit;
mod patches;
pub mod repack;

pub(super) use few_outputs::FEW_OUTPUTS;
pub(super) use implicit::{HALO, MATRIX_UNITS, MATRIX_UNITS_REPACKED, SLABS, STENCIL, TILED, WAVES};
pub(super) use patches::PATCHES;
