//! The k-th smallest value, on packed rows.

use anyroc_core::composite::Composite;
use anyroc_core::error::Result;
use anyroc_core::ops::kthvalue::Kthvalue;
use anyroc_core::ops::tensors::Buffers;
use anyroc_core::solver::{Plan, Solver, Task};

use crate::jit::source::{Source, twin};
use crate::runtime::Gpu;
use crate::tile::{bits_type, row_team};

pub const KTHVALUE: Solver<Gpu, Kthvalue> = Solver::exact("gpu-kthvalue", plan);

const SOURCE: Source = Source::new("kthvalue", "kthvalue/kthvalue.hip");

twin! {
    struct Params {
        x: usize,
        values: usize,
        indices: usize,
        rows: usize,
        len: usize,
        rank: usize,
    }
}

fn plan(gpu: &'static Gpu, task: &Task<Kthvalue>) -> Result<Plan<Kthvalue>> {
    let (mut composite, data_type) = (Composite::new(gpu), task.tensors.input(0).data_type);
    let packing = composite.pack_all(&task.tensors, task.aligned)?;
    let (rows, len, rank) = (task.rows(), task.len, task.rank);
    let (team, threads) = row_team(len);
    let spec = SOURCE.with_threads(threads).alias("T", data_type).alias("Bits", bits_type(data_type.size()));
    let kernel = gpu.kernel(spec.alias("Count", if len < 1 << 31 { "u32" } else { "u64" }).constant("TEAM", team))?;
    Ok(composite.plan::<Kthvalue>(move |run, args| {
        packing.run(run, args, |&Buffers { inputs: [x], outputs: [values, indices] }| {
            let params =
                Params { x: x.address(), values: values.address(), indices: indices.address(), rows, len, rank };
            run.launch(values, |stream| kernel.launch(stream, rows.div_ceil(threads / team), &params))
        })
    }))
}
