//! How long a sum one f32 accumulator may take. Its rounding errors can all have one sign, and must stay under 1e-4 of
//! the terms' magnitudes.

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::blas::Product;
use anyroc_core::ops::convolution::{Convolution, Direction};
use anyroc_core::tensor::DataType;

use crate::runtime::Gpu;

/// The maximum roundings of one of our accumulators. Each can lose 2^-24 of the sum.
pub const MAX_ROUNDINGS: usize = 1024;

/// Tensor cores truncate each 16-bit product as they add it. This many lose as much as one rounding can.
pub const TENSOR_CORE_TERMS: usize = 8;

/// The side of the tiles that a vendor's kernels are taken to have.
pub const VENDOR_TILE: usize = 128;

/// A vendor's kernel has one level of accumulators, and a sum of equal terms is off by 1e-4 after about this many.
pub fn max_vendor_terms(input: DataType, output: DataType) -> usize {
    let on_tensor_cores = MAX_ROUNDINGS * TENSOR_CORE_TERMS;
    match (input, output) {
        (DataType::F32, _) => 4096,
        (DataType::F16 | DataType::Bf16, DataType::F32) => on_tensor_cores,
        // These may be off by another half of a unit in the output's last place.
        (DataType::F16, _) => 3 * on_tensor_cores,
        (DataType::Bf16, _) => 20 * on_tensor_cores,
        _ => usize::MAX,
    }
}

/// Refuses a convolution whose sums are too long for a vendor's library. Their 16-bit kernels use split-K for
/// a wgrad until its tiles fill the GPU, but some of their f32 kernels never do.
pub fn check_vendor_convolution(gpu: &Gpu, problem: &Convolution) -> Result<()> {
    let (outputs, filter) = (problem.group_outputs(), problem.w.elements() / problem.w.lens()[0]);
    let k = match problem.direction {
        Direction::Forward => filter,
        Direction::BackwardData => (outputs * (filter / problem.group_inputs())).div_ceil(problem.phases()),
        Direction::BackwardWeights => {
            let tiles = outputs.div_ceil(VENDOR_TILE) * filter.div_ceil(VENDOR_TILE) * problem.groups;
            let splits = if problem.x.data_type.size() == 2 { (gpu.sm_count() / tiles).max(1) } else { 1 };
            problem.y.elements() / problem.y.lens()[1] / splits
        }
    };
    let max_k = max_vendor_terms(problem.x.data_type, problem.x.data_type);
    ensure!(k <= max_k, Unsupported, "it would lose digits in sums of {k} terms");
    Ok(())
}

/// Whether the vendors' f32 accumulators could lose more than 1e-4 of a sum. Their level 3 kernels give an output to
/// one thread, and their level 2 kernels share it among several.
pub fn has_long_sums(problem: &Product) -> bool {
    let [m, n, _] = problem.sizes();
    problem.arithmetic().part() == DataType::F32 && problem.terms() > if m.min(n) == 1 { 1 << 14 } else { 1 << 12 }
}
