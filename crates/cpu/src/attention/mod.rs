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
mod words;

use anyroc_core::composite::attention::with_mask_gradient;
use anyroc_core::error;
use anyroc_core::error::Result;
use anyroc_core::ops::attention::Attention;
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::DataType;

use crate::Cpu;
use crate::gemm::dot::Dot;
use crate::simd::*;
use call::Call;
use tiling::Tiling;

/// With bf16 inputs it rounds the weights to that type, as tensor cores do.
pub const DOT: Solver<Cpu, Attention> = Solver::bounded("cpu-attention-dot", |cpu, task: &Task<Attention>| {
    let dot = Dot::of(task.data_type, false).filter(|dot| !dot.is_integer());
    let dot = dot.ok_or_else(|| error!(Unsupported, "no dot-product unit takes {}", task.data_type))?;
    with_mask_gradient(cpu, task, plan::<f32>(task, Some(dot))?)
})
.suited_to(|_, task| {
    // Packing K and V must pay.
    let is_large = task.queries * task.group >= 48 && task.keys >= 32 && task.head_sizes[0] >= 32;
    is_large && Dot::of(task.data_type, false).is_some_and(Dot::beats_fma)
})
.available_if(|_| {
    Dot::of(DataType::Bf16, false).map(drop).ok_or_else(|| error!(Unsupported, "the processor has no bf16 products"))
});

pub const FLASH: Solver<Cpu, Attention> = Solver::exact("cpu-attention", |cpu, task| {
    with_mask_gradient(cpu, task, with_real!(task.data_type, R => plan::<R>(task, None))?)
});

fn plan<R: Real>(problem: &Attention, dot: Option<Dot>) -> Result<Plan<Attention>> {
    let tiling = Tiling::new::<R>(problem, dot)?;
    Ok(Box::new(move |_, args| {
        let call = Call::<R>::new(&tiling, args);
        if tiling.problem.is_backward { backward::run(&call) } else { forward::run(&call) }?;
        call.store_amax();
        Ok(())
    }))
}
