//! Convolution in all three directions. Every plan here gives the same bits on every run.

mod algorithm;
mod channels;
mod col2im;
mod depthwise;
mod direct;
mod direct_wgrad;
mod fused;
mod geometry;
mod naive;
mod packing;
mod padding;
mod patch;
mod planar;
mod pointwise;
mod solvers;
mod split_k;
mod winograd;

use algorithm::{Layout, Planned};

pub(super) use fused::FUSED;
pub(super) use solvers::SOLVERS;
