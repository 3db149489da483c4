//! GEMM, and the microkernel and copies that convolution shares with it.

mod blocked;
mod blocking;
mod cascade;
mod cost;
mod dots;
pub mod fma;
mod microkernel;
mod offsets;
mod small;
mod solver;

pub(super) use blocked::{Blocked, add_parts, pack_panels};
pub(super) use blocking::{BAND, Blocking, EXACT_I8_DEPTH, Operand, Product};
pub(super) use cascade::{Cascade, MAX_CHAIN, MAX_ROUNDINGS};
pub(super) use cost::{Machine, even_piece, pieces, shortlist};
pub(super) use microkernel::{Block, TILE_ROWS};
pub(super) use offsets::{Entries, Table};
pub(super) use solver::{BLOCKED, DOTS, SMALL};
