//! Plans `hopper.hip`.

mod operands;
mod shape;

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::attention::{Attention, DO, K, Q, V};
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::DataType;

use super::launches::Launches;
use super::params;
use super::tiling::Pass;
use crate::jit::source::{Source, twin};
use crate::runtime::Gpu;
use crate::runtime::tensor_map::TensorMap;
use operands::Operand;
use shape::Shape;

pub const WGMMA: Solver<Gpu, Attention> = Solver::bounded("gpu-attention-wgmma", plan)
    .available_if(|gpu| {
        ensure!(gpu.arch.wgmma, Unsupported, "the chip has no wgmma");
        Ok(())
    })
    .suited_to(|_, task| suits(task));

const HOPPER: Source = Source::new("attention_wgmma", "attention/hopper/hopper.hip");

twin! {
    struct Params {
        rows: [TensorMap; 2],
        columns: [TensorMap; 2],
        attention: params::Params,
        batch: u32,
        pairs: u32,
        zero: u32,
        padding: [u32; 9],
    }
}

/// A lone warpgroup cannot hide the latencies of tiny heads, and splitting f32 does not pay where few queries read a key.
fn suits(problem: &Attention) -> bool {
    let is_tiny = problem.queries <= 64 && problem.keys <= 256;
    !is_tiny && (problem.data_type != DataType::F32 || problem.queries * problem.group >= 64)
}

fn plan(gpu: &'static Gpu, task: &Task<Attention>) -> Result<Plan<Attention>> {
    ensure!(gpu.arch.wgmma, Unsupported, "the chip has no wgmma");
    ensure!(task.data_type != DataType::F64, Unsupported, "wgmma takes no f64");
    ensure!(!task.has_amax, Unsupported, "it finds no amax");
    let mut launches = Launches::new(gpu, task);
    let task = launches.task.clone();
    let shapes = Pass::all(gpu, &task).iter().map(|&pass| Ok((pass, Shape::new(gpu, &task, pass)?)));
    let shapes = shapes.collect::<Result<Vec<_>>>()?;
    let mut operand = |at| Operand::new(gpu, &task, at, &mut launches.composite);
    let (q, k, v) = (operand(Q)?, operand(K)?, operand(V)?);
    let d_o = if task.is_backward { operand(DO)? } else { q };
    let mut unsplit = [q, k, v, d_o][..3 + usize::from(task.is_backward)].to_vec();

    for (pass, shape) in shapes {
        let (tiling, items) = (shape.tiling, shape.tiling.work_items(&task, pass));
        ensure!(items < 1 << 30, Unsupported, "there are 2^30 work items");
        let kernel = launches
            .specialise(HOPPER, pass, &tiling)
            .alias("Count", "u32")
            .constants(["ROW_STAGES", "SHARED_BYTES"], [shape.row_stages, tiling.shared_bytes])
            .constants(["OVERLAPS", "LAZY"], [shape.overlaps, shape.is_lazy(&task)]);
        let (kernel, resident) = (gpu.kernel::<Params>(kernel)?, gpu.sm_count());
        let pairs = u32::from(shape.takes_pairs(gpu, &task, pass));
        let (batch, blocks) = (task.batch as u32, items.div_ceil(1 << pairs).min(resident));
        let [rows, columns] = if pass.has_key_rows() { [[k, v], [q, d_o]] } else { [[q, d_o], [k, v]] };
        let splits_first = std::mem::take(&mut unsplit);
        launches.add(
            pass,
            tiling,
            Box::new(move |run, stream, args, attention| {
                splits_first.iter().try_for_each(|operand| operand.split(run, stream, args))?;
                let maps = |[first, second]: [Operand; 2], box_rows| -> Result<_> {
                    Ok([first.map(gpu, run, args, box_rows)?, second.map(gpu, run, args, box_rows)?])
                };
                let (rows, columns) = (maps(rows, tiling.rows)?, maps(columns, tiling.columns)?);
                kernel.launch(
                    stream,
                    blocks,
                    &Params { rows, columns, attention, batch, pairs, zero: 0, padding: [0; 9] },
                )
            }),
        );
    }
    launches.plan()
}
