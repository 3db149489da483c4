//! The parts of a recurrent network that are not GEMMs over all steps.

mod cell;
mod packed;
mod repack;

pub use cell::CELL;
pub use packed::PACKED;
pub use repack::REPACK;
