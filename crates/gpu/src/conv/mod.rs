//! Our convolution solvers.

mod col2im;
mod depthwise;
mod dgrad_fixup;
mod few_outputs;
pub mod fused;
mod grouped_wgrad;
mod halo;
mod implicit;
mod lowering;
mod patches;
mod pointwise;
pub mod repack;

pub use col2im::COL2IM;
pub use few_outputs::FEW_OUTPUTS;
pub use implicit::{DEPTHWISE, GROUPED_WGRAD, HALO, MMA, POINTWISE, TILED, WGMMA, WGMMA_REPACKED, is_tiny};
pub use patches::PATCHES;
