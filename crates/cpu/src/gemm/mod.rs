//! GEMM, and the microkernel and cost model that convolution and BLAS share with it.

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
pub(super) use blocking::{Blocking, MAX_EXACT_I8_K, MC, Matmul, Operand};
pub(super) use cascade::{Cascade, MAX_CHAIN, MAX_ROUNDINGS};
pub(super) use cost::{Arch, block_size, block_sizes, shortlist};
pub(super) use microkernel::{MR, MacroTile};
pub(super) use offsets::{OffsetTable, Offsets};
pub(super) use solver::{BLOCKED, DOTS, SMALL, matmul};
