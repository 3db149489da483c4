//! The six BLAS problems, and LAPACK's. The reference lays out each storage by BLAS's own formulas, and computes on full matrices.

mod combine;
mod lapack;
mod product;
mod reduce;
mod rotations;
mod solve;
mod stored;

use anyroc_core::tensor::DataType::{self, C32, C64, F32, F64};

const FOUR_TYPES: [DataType; 4] = [F32, F64, C32, C64];
