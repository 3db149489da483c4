//! Flash attention on the GEMM microkernel, whose multipliers bound the speed.
//!
//! Scores are computed transposed, a tile of keys by a panel of queries. So K and V are the microkernel's `a` and need
//! no packing, each product leaves the next one's `b` packed, and the softmax needs no reduction across lanes.

mod backward;
mod call;
mod forward;
mod kernels;
mod tiling;
mod totals;

use anyroc_core::composite::attention::with_mask_gradient;
use anyroc_core::error::Result;
use anyroc_core::ops::attention::Attention;
use anyroc_core::solver::{Plan, Solver};

use crate::Cpu;
use crate::simd::*;
use call::Call;
use tiling::Tiling;

pub const FLASH: Solver<Cpu, Attention> = Solver::exact("cpu-attention", |cpu, task| {
    with_mask_gradient(cpu, task, with_real!(task.data_type, R => plan::<R>(task))?)
});

fn plan<R: Real>(problem: &Attention) -> Result<Plan<Attention>> {
    let tiling = Tiling::new::<R>(problem)?;
    Ok(Box::new(move |_, args| {
        let call = Call::<R>::new(&tiling, args);
        if tiling.problem.is_backward { backward::run(&call) } else { forward::run(&call) }?;
        call.store_amax();
        Ok(())
    }))
}
