//! GEMM, and the microkernel and copies that convolution shares with it.

mod blocked;
mod blocking;
mod cascade;
mod cost;
mod dots;
mod kernel;
mod nest;
mod small;
mod solver;
mod table;
mod transfer;

pub(super) use blocked::{Blocked, add_parts, pack_panels, piece_of};
pub(super) use blocking::{BAND, Blocking, EXACT_I8_DEPTH, Operand, Product};
pub(super) use cascade::{Cascade, MAX_CHAIN, MAX_ROUNDINGS};
pub(super) use cost::{Machine, even_piece, pieces, shortlist};
pub(super) use kernel::{Block, TILE_ROWS};
pub(super) use nest::{Loop, axis};
pub(super) use solver::{BLOCKED, DOTS, SMALL};
pub(super) use table::{Entries, Table};
pub(super) use transfer::{Sink, Source};
