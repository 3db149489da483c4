//! The parts of a recurrent network that are not GEMMs over all steps.

mod cell;
mod fused;
mod persistent;
mod repack;
mod tiling;

pub(super) use cell::CELL;
pub(super) use fused::FUSED_STEP;
pub(super) use persistent::PERSISTENT;
pub(super) use repack::REPACK;
