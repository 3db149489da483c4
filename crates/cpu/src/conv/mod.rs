//! Convolution in all three directions. Every plan here gives the same bits on every run.

mod algorithm;
mod channels;
mod col2im;
mod depthwise;
mod direct;
mod direct_weights;
mod flow;
mod fused;
mod padding;
mod patch;
mod planar;
mod pointwise;
mod reduction;
mod solvers;
mod stage;
mod strips;
mod untabled;
mod winograd;

use algorithm::{Layout, Planned};

pub(super) use fused::FUSED;
pub(super) use solvers::SOLVERS;
