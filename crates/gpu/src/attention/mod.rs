//! Flash attention: one kernel, with its products on tensor cores or by FMA.

mod params;
mod tiling;

use anyroc_core::composite::Composite;
use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::attention::{Attention, AttentionArgs, MASK};
use anyroc_core::ops::copy::{Fill, FillArgs};
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::{DataType, Layout, Tensor, VECTOR_BYTES};

use crate::contraction::mma;
use crate::jit::source::{Source, Specialisation};
use crate::runtime::Gpu;
use params::Params;
use tiling::{Pass, Tiling, padded_sizes, with_groups_as_rows};

/// It is bounded because weights of a half type are rounded to that type for their product.
pub(super) const MMA: Solver<Gpu, Attention> = Solver::bounded("gpu-attention-mma", |gpu, task: &Task<Attention>| {
    ensure!(mma::supports(gpu, task.data_type), Unsupported, "the tensor cores take no {}", task.data_type);
    plan(gpu, task, Tiling::for_mma)
})
.available_if(mma::availability);

pub(super) const FMA: Solver<Gpu, Attention> =
    Solver::exact("gpu-attention", |gpu, task| plan(gpu, task, Tiling::for_fma));

const FLASH: Source = Source::new("attention", "attention/flash.hip");
const COMBINE: Source = Source::new("attention_combine", "attention/combine.hip");
const COMBINE_THREADS: usize = 128;

type Tiler = fn(&Gpu, &Attention, Pass) -> Result<Tiling>;

fn plan(gpu: &'static Gpu, task: &Task<Attention>, tiler: Tiler) -> Result<Plan<Attention>> {
    let (mut composite, task) = (Composite::new(gpu), Task { problem: with_groups_as_rows(task), ..*task });
    let tilings = Pass::all(gpu, &task).iter().map(|&pass| Ok((pass, tiler(gpu, &task, pass)?.filling(gpu, &task))));
    let mut launches = Vec::new();
    // The numbers of a `QueryTerms`, or of a `Partial` for each part.
    let mut query_scratch = if task.is_backward { 4 } else { 0 };
    for (pass, tiling) in tilings.collect::<Result<Vec<_>>>()? {
        let flash = FLASH.with_threads(tiling.threads).shared_bytes(tiling.shared_bytes);
        launches.push((pass, tiling, None, gpu.kernel::<Params>(specialise(flash, &task, pass, &tiling))?));
        if tiling.splits > 1 {
            let combine = specialise(COMBINE.with_threads(COMBINE_THREADS), &task, pass, &tiling);
            launches.push((pass, tiling, Some(task.rows()), gpu.kernel(combine)?));
            query_scratch = tiling.splits * (2 + padded_sizes(&task)[1]);
        }
    }
    let scratch = composite.scratch(task.rows() * query_scratch * task.data_type.accumulator().size());
    let amax = Fill::new(&Tensor::new(DataType::F32, Layout::packed(&[1])?))?;
    let clear = task.has_amax.then(|| composite.step(amax, false)).transpose()?;
    Ok(composite.plan::<Attention>(move |run, args: &AttentionArgs| {
        for (clear, &y) in clear.iter().cycle().zip(args.amax.iter().filter(|amax| !amax.is_none())) {
            run.step(clear, &FillArgs { bits: 0, y })?;
        }
        launches.iter().try_for_each(|(pass, tiling, blocks, kernel)| {
            let params = Params::new(&task, *pass, tiling, args, run.buffer(scratch));
            let params = params.with_tiles(blocks.unwrap_or(params.tiles));
            run.launch(args.outputs[0], |stream| kernel.launch(stream, params.tiles, &params))
        })
    }))
}

fn specialise(kernel: Specialisation, task: &Task<Attention>, pass: Pass, tiling: &Tiling) -> Specialisation {
    let ([size_0, size_1], [result_0, result_1]) = (padded_sizes(task), pass.outputs());
    kernel
        .define("TENSOR_CORES", u8::from(tiling.tensor_cores))
        .alias("T", task.data_type)
        .alias("Compute", task.data_type.accumulator())
        .alias("Mask", task.mask_type.unwrap_or(task.data_type))
        .constant("ROWS", tiling.rows)
        .constant("COLUMNS", tiling.columns)
        .constant("SIZE_0", size_0)
        .constant("SIZE_1", size_1)
        .constant("STAGES", tiling.stages)
        .constant("BACKWARD", task.is_backward)
        .constant("KEY_ROWS", pass.has_key_rows())
        .constant("WEIGHS_0", result_0.is_some())
        .constant("WEIGHS_1", result_1.is_some())
        .constant("HAS_MASK", task.mask_type.is_some())
        .constant("HAS_DROPOUT", task.has_dropout)
        .constant("HAS_AMAX", task.has_amax)
        .constant("SPLIT", tiling.splits > 1)
        .constant("VECTORS", has_vector_rows(task))
}

/// Whether every row of every tensor but the mask is whole, aligned vectors.
fn has_vector_rows(task: &Task<Attention>) -> bool {
    let width = VECTOR_BYTES / task.data_type.size();
    let mut tensors = task.operands.iter().enumerate().filter(|&(at, operand)| at != MASK && operand.lens[0] > 0);
    task.aligned
        && tensors.all(|(_, operand)| {
            let [batch, head, row, element] = operand.strides;
            element == 1 && (batch | head | row | operand.lens[3]).is_multiple_of(width)
        })
}
