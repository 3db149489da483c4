//! Flushing the L2 cache between the timed runs of a search.
#![allow(unsafe_code)]

use anyroc_core::error::Result;
use anyroc_core::solver::Stream;
use anyroc_core::tensor::DataType;

use crate::contraction::{Contraction, Loop, Operands, Types};
use crate::gemm::skinny;
use crate::runtime::Gpu;

const ROW_ELEMENTS: usize = 2048;
const ROW_BYTES: usize = ROW_ELEMENTS * size_of::<f32>();

/// Writes a block of twice the cache's size, and reads it back as a matrix times its first row. Without the reading,
/// the next kernel would pay for writing the block out, which hides small differences between plans.
pub fn flush(gpu: &'static Gpu, stream: Stream) -> Result<()> {
    let rows = (2 * gpu.properties.l2_bytes).div_ceil(ROW_BYTES);
    let (m, k) = (Loop::new(rows, [ROW_ELEMENTS as isize, 0, 1, 1]), Loop::new(ROW_ELEMENTS, [1, 1, 0, 0]));
    let gemv = Contraction::gemm(Types::uniform(DataType::F32), [m, Loop::UNIT, k, Loop::UNIT], [0; 4], true);
    let read = skinny::plan(gpu, &gemv)?;
    gpu.scratch(stream, [rows * ROW_BYTES, rows * size_of::<f32>()], |[block, sums]| {
        // SAFETY: the scratch block has this many bytes, and stays ours until the stream has used it.
        gpu.call(|api| unsafe { (api.set_8)(block.address(), 0, rows * ROW_BYTES, stream.0) })?;
        read(stream, &Operands::new(1.0, [*block; 2], 0.0, *sums, sums))
    })
}
