//! The parts of a recurrent network that are not GEMMs over all steps.

mod cell;
mod packed;
mod partition;
mod repack;

pub use cell::CELL;
pub use packed::{PACKED, PROJECTED};
pub use repack::REPACK;
