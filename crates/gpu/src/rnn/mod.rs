//! The parts of a recurrent network that are not GEMMs over all steps.

mod cell;
mod persistent;
mod repack;

pub(super) use cell::CELL;
pub(super) use persistent::PERSISTENT;
pub(super) use repack::REPACK;
