//! GEMM, and the microkernel and cost model that convolution and BLAS share with it.

mod blocked;
mod blocking;
mod cascade;
mod cost;
pub mod dot;
mod dot_blocks;
pub mod fma;
mod inner;
mod integer_dots;
mod microkernel;
mod offsets;
mod panels;
pub mod quads;
pub mod skinny;
mod solver;
mod split_k;

pub(super) use blocked::{Blocked, Consumer, Finished, add_parts};
pub(super) use blocking::{Blocking, MC, Matmul, Operand};
pub(super) use cascade::{Cascade, MAX_CHAIN, MAX_ROUNDINGS};
pub(super) use cost::{Arch, block_size, block_sizes, shortlist};
pub(super) use inner::InnerProducts;
pub(super) use microkernel::{MR, MacroTile, prefetch_capacity};
pub(super) use offsets::{OffsetTable, Offsets};
pub(super) use panels::{Panels, pack_in_parallel, pack_panels};
pub(super) use solver::{BLOCKED, DOTS, SMALL, matmul};
pub(super) use split_k::{KBlock, SplitK, Update};
