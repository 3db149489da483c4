//! Our convolution solvers.

pub mod choice;
mod col2im;
mod cost;
mod depthwise;
mod depthwise_staged;
mod dgrad_fixup;
mod direct;
mod estimates;
mod few_outputs;
pub mod fused;
mod grouped;
mod grouped_wgrad;
mod halo;
mod implicit;
mod lowering;
mod naive;
mod patches;
mod per_image;
mod pointwise;
mod reduce;
pub mod repack;
mod staging;
mod stalls;
mod stem;
mod tilings;
mod tiny;
mod tma;
mod weights;

pub use col2im::COL2IM;
pub use few_outputs::FEW_OUTPUTS;
pub use grouped::GROUPED;
pub use implicit::{
    DEPTHWISE, DEPTHWISE_STAGED, DIRECT, DIRECT_WGMMA, GROUPED_WGRAD, HALO, MMA, POINTWISE, STEM, STEM_WGRAD, TILED,
    TMA, WGMMA, WGMMA_REPACKED, is_tiny,
};
pub use naive::NAIVE;
pub use patches::PATCHES;
pub use per_image::PER_IMAGE;
pub use tiny::TINY;
