//! Rotary position embedding, on packed tensors.

use anyroc_core::composite::Composite;
use anyroc_core::error::Result;
use anyroc_core::ops::rope::Rope;
use anyroc_core::ops::tensors::Buffers;
use anyroc_core::solver::{Plan, Solver, Task};

use crate::jit::source::{Source, twin};
use crate::runtime::Gpu;
use crate::tile::{Divisor, vector_width};

pub const ROPE: Solver<Gpu, Rope> = Solver::exact("gpu-rope", plan);

const SOURCE: Source = Source::new("rope", "rope/rope.hip");
const THREADS: usize = 256;

twin! {
    struct Params {
        y: usize,
        x: usize,
        cos: usize,
        sin: usize,
        vectors: usize,
        period: Divisor,
    }
}

fn plan(gpu: &'static Gpu, task: &Task<Rope>) -> Result<Plan<Rope>> {
    let (mut composite, data_type) = (Composite::new(gpu), task.tensors.input(0).data_type);
    let packing = composite.pack_all(&task.tensors, task.aligned)?;
    let [len, period] = [0, 1].map(|which| task.tensors.input(which).elements());
    let width = vector_width(task.aligned, data_type.size(), [len, period]).max(2);
    let spec = SOURCE.with_threads(THREADS).alias("T", data_type).constant("WIDTH", width);
    let kernel = gpu.kernel(spec.constant("ALIGNED", task.aligned).constant("BACKWARD", task.is_backward))?;
    let (vectors, period) = (len / width, Divisor::new(period / width));
    Ok(composite.plan::<Rope>(move |run, args| {
        packing.run(run, args, |&Buffers { inputs, outputs: [y] }| {
            let [x, cos, sin] = inputs.map(|input| input.address());
            let params = Params { y: y.address(), x, cos, sin, vectors, period };
            run.launch(y, |stream| kernel.launch(stream, vectors.div_ceil(THREADS), &params))
        })
    }))
}
