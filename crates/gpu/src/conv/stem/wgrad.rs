//! Plans `wgrad.hip`.

use anyroc_core::error::Result;
use anyroc_core::ops::convolution::{Convolution, Direction};
use anyroc_core::solver::{Plan, Task};
use anyroc_core::tensor::{Input, VECTOR_BYTES};
use anyroc_core::{ensure, error};

use super::patch::{Params, Patch, SIDE, check, has_row_vectors, pair, run_len};
use crate::contraction::wgmma::{self, WARPGROUP_THREADS};
use crate::conv::choice::Method;
use crate::conv::cost::Unit::{Dram, Loads, Math, Serial};
use crate::conv::cost::{Term, transfer_time};
use crate::conv::reduce::{MAX_SPLITS, Partials, Reduction};
use crate::conv::staging::{Fusion, PER_VECTOR, store_width};
use crate::conv::tilings::{self, Pick, Ranking};
use crate::jit::source::Source;
use crate::runtime::Gpu;
use crate::runtime::kernel::Kernel;
use crate::summation::{MAX_ROUNDINGS, TENSOR_CORE_TERMS};
use crate::tile::Divisor;

const SOURCE: Source = Source::new("stem_wgrad", "conv/stem/wgrad.hip");
const WARPGROUPS: usize = 3;

/// The vectors of taps whose gradients fit the registers.
const MAX_RUNS: usize = 28;

/// The wgmma's K. It cannot stop at the edge of `dy`, where `x` may be infinite, so it must divide the rows.
const STEP: usize = 16;

/// The positions that a warpgroup has in flight.
const BATCH: usize = 4 * WARPGROUP_THREADS;

#[derive(Clone, Copy)]
pub struct Tiling<'a> {
    patch: Patch<'a>,
    partials: Partials,
    splits: usize,
}

pub fn tiling<'a>(gpu: &Gpu, task: &'a Task<Convolution>, pick: Pick) -> Result<Tiling<'a>> {
    check(gpu, task, Direction::BackwardWeights, MAX_RUNS)?;
    let (y, [width, height]) = (&task.y, pair(&task.output_image()));
    let has_vectors = has_row_vectors(task) || store_width(y, task.aligned) == PER_VECTOR;
    ensure!(has_vectors && width.is_multiple_of(STEP), Unsupported, "dy's rows are not aligned multiples of {STEP}");
    let partials = Partials::by_tap(&task.w).ok_or_else(|| error!(Unsupported, "dw's taps are not evenly spaced"))?;
    let mut ranking = Ranking::new(gpu, task, Method::StemWgrad);
    for lens in
        (STEP..=width.min(256)).step_by(STEP).flat_map(|across| (1..=height.min(16)).map(move |down| [across, down]))
    {
        let patch = Patch { task, lens };
        let resident = (gpu.sm_count() / patch.channel_tiles()).max(1);
        let longest = WARPGROUPS * (MAX_ROUNDINGS * TENSOR_CORE_TERMS / (lens[0] * lens[1]));
        let splits = patch.items().div_ceil(longest).next_multiple_of(resident).min(patch.items());
        let tiling = Tiling { patch, partials, splits };
        let has_room = splits <= MAX_SPLITS && splits * partials.elements() < gpu.kept_scratch_bytes() / 4;
        if has_room && WARPGROUPS * tiling.share_bytes() <= gpu.properties.max_shared_bytes_per_block {
            ranking.add(tiling);
        }
    }
    ranking.pick(pick).copied()
}

impl tilings::Tiling for Tiling<'_> {
    fn kernel_key(&self) -> usize {
        0
    }

    fn load_kernel(&self, gpu: &'static Gpu) -> Result<()> {
        self.kernel(gpu).map(drop)
    }

    /// Counts for the busiest warpgroup.
    fn terms(&self, gpu: &Gpu) -> Vec<Term> {
        let Self { patch, splits, .. } = *self;
        let waves = (splits * patch.channel_tiles()).div_ceil(gpu.sm_count());
        let items = (waves * patch.items().div_ceil(WARPGROUPS * splits)) as f64;
        let steps = items * (patch.lens[0] / STEP * patch.lens[1]) as f64;
        let [x, y] = [&patch.task.x, &patch.task.y].map(|tensor| transfer_time(gpu, (2 * tensor.elements()) as f64));
        vec![
            (Serial, 1.0),
            (Serial, (waves * self.partials.lens[0] * self.partials.lens[1]) as f64),
            (Loads, items),
            (Loads, items * patch.positions().div_ceil(BATCH) as f64),
            (Loads, items * (patch.positions() * patch.task.group_inputs() * run_len(patch.task)) as f64),
            (Loads, steps),
            (Math, steps * (self.runs() * patch.task.filter()[1]) as f64),
            (Dram, x),
            (Dram, y),
        ]
    }

    fn plan(&self, gpu: &'static Gpu, task: &Task<Convolution>) -> Result<Plan<Convolution>> {
        let reduction = Reduction::new(gpu, task.w.data_type, self.partials, self.splits)?;
        let (kernel, blocks) = (self.kernel(gpu)?, self.splits * self.patch.channel_tiles());
        let params = Params {
            row_phases: Divisor::new(1),
            has_whole_runs: 1,
            run_step: self.patch.run_step() as u32,
            taps: task.filter()[2] as u32,
            share_bytes: self.share_bytes() as u32,
            patch_offset: self.dy_bytes() as u32,
            dy_pitch: self.dy_lines()[1] as u32,
            ..self.patch.params()
        };
        Ok(Box::new(move |stream, args| {
            let [other, x] = args.inputs.map(Input::address);
            reduction.after(stream, args.output, |partials| {
                let mut params = params;
                (params.x, params.other, params.partials) = (x, other, partials);
                kernel.launch(stream, blocks, &params)
            })
        }))
    }
}

impl Tiling<'_> {
    fn is_planar(&self) -> bool {
        store_width(&self.patch.task.y, self.patch.task.aligned) != PER_VECTOR
    }

    /// Along the filter's width.
    fn runs(&self) -> usize {
        self.patch.task.filter()[2].div_ceil(run_len(self.patch.task))
    }

    /// Their count and their pitch, which is padded to avoid bank conflicts.
    fn dy_lines(&self) -> [usize; 2] {
        let pixels = self.patch.lens[0] * self.patch.lens[1];
        if self.is_planar() { [SIDE, pixels + PER_VECTOR] } else { [pixels, SIDE + PER_VECTOR] }
    }

    fn dy_bytes(&self) -> usize {
        2 * self.dy_lines().iter().product::<usize>()
    }

    /// A warpgroup's operands, or else its sums.
    fn share_bytes(&self) -> usize {
        let sums = self.partials.lens[0] * self.partials.lens[1] * (SIDE + 4) * size_of::<f32>();
        (self.dy_bytes() + self.patch.positions() * VECTOR_BYTES).max(sums).next_multiple_of(128)
    }

    fn kernel(&self, gpu: &'static Gpu) -> Result<Kernel<Params>> {
        let (task, columns) = (self.patch.task, PER_VECTOR * self.patch.task.filter()[1]);
        let kernel = SOURCE.with_threads(WARPGROUPS * WARPGROUP_THREADS).shared_bytes(WARPGROUPS * self.share_bytes());
        let kernel = wgmma::with_register_instruction(kernel, task.x.data_type, columns, true)
            .constants(["INPUTS", "FRAGS", "COLUMNS"], [task.group_inputs(), self.runs(), columns])
            .constant("IS_PLANAR", self.is_planar());
        gpu.kernel(Fusion::NONE.specialise(kernel, task.x.data_type))
    }
}
