//! GEMM, and the microkernel and copies that convolution shares with it.

mod blocked;
mod blocking;
mod cost;
mod kernel;
mod small;
mod solver;
mod table;
mod transfer;

pub(super) use blocked::{Blocked, add_parts, piece_of};
pub(super) use blocking::{EXACT_I8_DEPTH, Operand, Product};
pub(super) use cost::{Machine, cheapest, even_piece, pieces};
pub(super) use kernel::Block;
pub(super) use solver::{BLOCKED, SMALL};
pub(super) use table::Table;
pub(super) use transfer::{Loop, Sink, Source, axis};
