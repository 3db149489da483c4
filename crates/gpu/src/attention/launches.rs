//! The launches of a call. A solver adds its kernel for each pass, and the rest is the same for all.

use anyroc_core::composite::attention::with_mask_gradient;
use anyroc_core::composite::{Composite, Run};
use anyroc_core::error::Result;
use anyroc_core::ops::attention::{Attention, AttentionArgs, DMASK, MASK};
use anyroc_core::ops::copy::{Fill, FillArgs};
use anyroc_core::solver::{Plan, Stream, Task};
use anyroc_core::tensor::{DataType, Layout, Tensor, VECTOR_BYTES};

use super::params::{Params, terms_pitch};
use super::tiling::{Pass, Tiling, with_groups_as_rows};
use crate::jit::source::{Source, Specialisation};
use crate::runtime::Gpu;

const TERMS: Source = Source::new("attention_terms", "attention/terms.hip");
const COMBINE: Source = Source::new("attention_combine", "attention/combine.hip");

/// No tile has more rows or columns.
const MAX_TILE: usize = 256;

type Queue = Box<dyn Fn(&Run, Stream, &AttentionArgs, Params) -> Result<()> + Send + Sync>;

pub struct Launches {
    gpu: &'static Gpu,
    /// As the kernels see it.
    pub task: Task<Attention>,
    pub composite: Composite,
    launches: Vec<(Pass, Tiling, Queue)>,
}

impl Launches {
    pub fn new(gpu: &'static Gpu, task: &Task<Attention>) -> Self {
        let task = Task { problem: with_groups_as_rows(task), ..*task };
        Self { gpu, task, composite: Composite::new(gpu), launches: Vec::new() }
    }

    pub fn add(&mut self, pass: Pass, tiling: Tiling, queue: Queue) {
        self.launches.push((pass, tiling, queue));
    }

    /// For a kernel with a block for each work item.
    pub fn add_kernel(&mut self, source: Source, pass: Pass, tiling: Tiling) -> Result<()> {
        let kernel = self.gpu.kernel(self.specialise(source, pass, &tiling).alias("Count", "u64"))?;
        self.add(pass, tiling, Box::new(move |_, stream, _, params| kernel.launch(stream, params.tiles, &params)));
        Ok(())
    }

    pub fn plan(mut self) -> Result<Plan<Attention>> {
        let (gpu, tiling) = (self.gpu, self.launches[0].1);
        let plain = Tiling { threads: 128, rows: 16, warp_rows: 16, columns: 32, stages: 1, shared_bytes: 0, ..tiling };
        let mut numbers = 0;
        if self.task.is_backward {
            self.add_kernel(TERMS, Pass::Dq, plain)?;
            self.launches.rotate_right(1);
            numbers = 4 * (self.task.batch * self.task.heads * terms_pitch(&self.task) + MAX_TILE);
        } else if tiling.splits > 1 {
            let kernel = gpu.kernel(self.specialise(COMBINE, Pass::Forward, &plain).alias("Count", "u64"))?;
            let rows = self.task.rows();
            let combine: Queue = Box::new(move |_, stream, _, all| kernel.launch(stream, rows, &all.with_tiles(rows)));
            self.add(Pass::Forward, tiling, combine);
            numbers = rows * tiling.splits * (2 + tiling.sizes[1]);
        }
        let Self { task, mut composite, launches, .. } = self;
        let (problem, scratch) =
            (task.problem.clone(), composite.scratch(numbers * task.data_type.accumulator().size()));
        let amax = Fill::new(&Tensor::new(DataType::F32, Layout::packed(&[1])?))?;
        let clear = task.has_amax.then(|| composite.step(amax, false)).transpose()?;
        let plan = composite.plan::<Attention>(move |run, args: &AttentionArgs| {
            for (clear, &y) in clear.iter().cycle().zip(args.amax.iter().filter(|amax| !amax.is_none())) {
                run.step(clear, &FillArgs { bits: 0, y })?;
            }
            launches.iter().try_for_each(|(pass, tiling, queue)| {
                let params = Params::new(&problem, *pass, tiling, args, run.buffer(scratch));
                run.launch(args.outputs[0], |stream| queue(run, stream, args, params))
            })
        });
        with_mask_gradient(gpu, &task, plan)
    }

    /// The constants of `params.h`, but for `Count`.
    pub fn specialise(&self, source: Source, pass: Pass, tiling: &Tiling) -> Specialisation {
        let (task, [result_0, result_1]) = (&self.task, pass.outputs());
        let [batch, head, query, key] = task.operands[MASK].strides;
        let mask_type = task.mask_type.unwrap_or(task.data_type);
        let divides = |&width: &usize| task.aligned && key == 1 && (batch | head | query).is_multiple_of(width);
        let mask_width = [8, 2].into_iter().skip(usize::from(mask_type.size() > 2)).find(divides).unwrap_or(1);
        source
            .with_threads(tiling.threads)
            .shared_bytes(tiling.shared_bytes)
            .define("TENSOR_CORES", u8::from(tiling.tensor_cores))
            .alias("T", task.data_type)
            .alias("Compute", task.data_type.accumulator())
            .alias("Mask", mask_type)
            .constants(["ROWS", "WARP_ROWS", "COLUMNS"], [tiling.rows, tiling.warp_rows, tiling.columns])
            .constants(["SIZE_0", "SIZE_1"], tiling.sizes)
            .constant("STAGES", tiling.stages)
            .constants(["BACKWARD", "KEY_ROWS"], [task.is_backward, pass.has_key_rows()])
            .constants(["WEIGHS_0", "WEIGHS_1"], [result_0.is_some(), result_1.is_some()])
            .constant("HAS_MASK", task.mask_type.is_some())
            .constant("MASK_WIDTH", mask_width)
            .constants(["HAS_DROPOUT", "HAS_AMAX"], [task.has_dropout, task.has_amax])
            .constant("STORES_DS", task.has_mask_gradient() && pass == Pass::Dq)
            .constant("SPLIT", tiling.splits > 1)
            .constant("VECTORS", has_vector_rows(task))
            .constant("FOLDS", tiling.tensor_cores && folds_scale(task))
            .constant("FLUSH_TILES", tiling.flush_tiles(task, pass))
    }
}

/// Whether tensor-core kernels scale and shift a score with one FMA.
pub fn folds_scale(problem: &Attention) -> bool {
    problem.data_type.size() == 2 && !(problem.is_backward && problem.mask_type.is_some()) && !problem.has_amax
}

/// Whether every row of every tensor but the mask and its gradient is whole, aligned vectors.
pub fn has_vector_rows(task: &Task<Attention>) -> bool {
    let width = VECTOR_BYTES / task.data_type.size();
    let tensors = task.operands[..DMASK].iter().enumerate();
    task.aligned
        && tensors.filter(|&(at, operand)| at != MASK && operand.lens[0] > 0).all(|(_, operand)| {
            let [batch, head, row, element] = operand.strides;
            element == 1 && (batch | head | row | operand.lens[3]).is_multiple_of(width)
        })
}
