//! The planner of `reduce_2d.h`, which reduces each group of a tensor with an operation's own accumulator.

use anyroc_core::error::Result;
use anyroc_core::solver::Stream;
use anyroc_core::tensor::reduce_loops::ReduceLoops;
use anyroc_core::tensor::{Input, Output, Walk};

use super::tiling::{Grid2d, THREADS, Tiling, UNROLL};
use crate::jit::source::{Specialisation, Twin, twin};
use crate::runtime::Gpu;
use crate::runtime::kernel::Kernel;
use crate::tile::LoopNest;

/// With fewer rows, a partial result for each position in a plane would be nearly as large as the data.
const MIN_ROWS: usize = 16;

/// Enough to amortise the block reduction.
const MIN_ROWS_PER_THREAD: usize = 2 * UNROLL;

/// A thread's f32 sum takes at most this many vectors' worth of terms, and so stays accurate.
const MAX_VECTORS_PER_SUM: usize = 8 * UNROLL;

twin! {
    pub struct Reduce2d {
        inputs: [usize; 2],
        partials: usize,
        groups: usize,
        group_len: usize,
        /// The threads that merge one group's partial results in the second launch.
        log2_merge_threads: usize,
        group_nest: LoopNest,
        grid: Grid2d,
    }
}

pub struct Reduce2dPlan<Params> {
    /// One or two kernels, each with its number of blocks.
    launches: Vec<(Kernel<Params>, usize)>,
    reduction: Reduce2d,
    /// The number of partial results that need scratch memory.
    pub partials: usize,
}

impl<Params: Twin> Reduce2dPlan<Params> {
    /// The first `inputs` layouts of `groups` are read. `group_nest` gives the kernel's `finalize` its offsets.
    pub fn new(
        gpu: &'static Gpu,
        (groups, group_nest): (&ReduceLoops, &Walk<3>),
        [element_size, inputs]: [usize; 2],
        aligned: bool,
        specialise: impl FnOnce(&Tiling) -> Specialisation,
    ) -> Result<Self> {
        let tiling = Tiling::new(groups, element_size, inputs, aligned, MIN_ROWS);
        // One wave of the kernel's `MIN_BLOCKS`, since a block's reduction costs as much as many rows.
        let (steps, vector_columns) = (tiling.grid.row_tiles, tiling.vector_columns());
        let wave = gpu.sm_count() * if vector_columns * inputs * element_size.max(4) > 32 { 2 } else { 3 };
        let rows = steps.div_ceil((wave / (tiling.blocks() / steps)).max(1)) * UNROLL;
        let tiling = tiling.with_rows_per_thread(rows.clamp(MIN_ROWS_PER_THREAD, MAX_VECTORS_PER_SUM * vector_columns));
        let (grid, spec) = (tiling.grid, specialise(&tiling).constant("INPUTS", inputs));
        let (count, splits) = (groups.kept.elements(), grid.row_tiles * grid.group_columns.value());
        let merge_threads = splits.div_ceil(UNROLL).next_power_of_two().min(THREADS);
        let launch = |is_second: bool, blocks| {
            let spec = spec.clone().constant("SECOND_LAUNCH", is_second);
            gpu.kernel(spec.constant("FINALIZES", is_second || splits == 1)).map(|kernel| (kernel, blocks))
        };
        let second = (splits > 1).then(|| launch(true, count.div_ceil(THREADS / merge_threads))).transpose()?;
        let launches = [launch(false, tiling.blocks())?].into_iter().chain(second).collect();
        let reduction = Reduce2d {
            inputs: [0; 2],
            partials: 0,
            groups: count,
            group_len: groups.reduced.elements(),
            log2_merge_threads: merge_threads.ilog2() as usize,
            group_nest: LoopNest::new(group_nest.axes()),
            grid,
        };
        Ok(Self { launches, reduction, partials: if splits > 1 { count * splits } else { 0 } })
    }

    /// The part of `Params` that belongs to the reduction.
    pub fn bind(&self, inputs: [Input; 2], partials: Output) -> Reduce2d {
        Reduce2d { inputs: inputs.map(|input| input.address()), partials: partials.address(), ..self.reduction }
    }

    pub fn launch(&self, stream: Stream, params: &Params) -> Result<()> {
        self.launches.iter().try_for_each(|(kernel, blocks)| kernel.launch(stream, *blocks, params))
    }
}
