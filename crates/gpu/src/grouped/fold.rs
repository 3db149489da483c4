//! Launching `kernels/fold.hip`, which sums up each group.

use anyroc_core::error::Result;
use anyroc_core::solver::Stream;
use anyroc_core::tensor::groups::Groups;
use anyroc_core::tensor::{Output, Walk};
use bytemuck::{Pod, Zeroable};

use super::sheet::{BATCH, Floats, Sheet, THREADS, Tiling};
use crate::jit::source::Specialisation;
use crate::runtime::Gpu;
use crate::runtime::kernel::Kernel;
use crate::tile::LoopNest;

/// With fewer rows, a total for each place in a plane would rival the data in size.
const MIN_ROWS: usize = 16;

/// A thread takes enough rows to pay for its block's merge, and few enough that its narrow sums stay accurate.
const STEPS: [usize; 2] = [2 * BATCH, 8 * BATCH];

/// Enough that the last ones to finish leave little of the device idle.
const BLOCKS_A_PROCESSOR: usize = 8;

/// What a call gives. The file that defines the totals says what `buffers` and `numbers` are.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Job {
    pub inputs: [usize; 2],
    pub buffers: [Floats; 7],
    pub numbers: [f64; 3],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Params {
    job: Job,
    partials: usize,
    groups: usize,
    members: usize,
    /// The logarithm of the threads that merge one group's partial totals.
    team_bits: usize,
    places: LoopNest,
    sheet: Sheet,
}

impl crate::jit::source::Twin for Params {}

pub(super) struct Fold {
    gather: (Kernel<Params>, usize),
    merge: Option<(Kernel<Params>, usize)>,
    params: Params,
    /// The partial totals that the first kernel leaves for the second.
    pub partials: usize,
}

impl Fold {
    /// `inputs` counts the layouts that are read. `places` steps through the groups, in the data and in two others.
    pub fn new(
        gpu: &'static Gpu,
        groups: &Groups,
        places: &Walk<3>,
        [element_size, inputs]: [usize; 2],
        aligned: bool,
        specialise: impl FnOnce(&Tiling) -> Specialisation,
    ) -> Result<Self> {
        let tiling = Tiling::new(groups, element_size, inputs, aligned, MIN_ROWS);
        let steps = tiling.blocks() / (gpu.sm_count() * BLOCKS_A_PROCESSOR) * BATCH;
        let tiling = tiling.with_steps(steps.clamp(STEPS[0], STEPS[1]));
        let (sheet, member) = (tiling.sheet, specialise(&tiling).define("INPUTS", inputs));
        let (count, shares) = (groups.firsts.elements(), sheet.splits * sheet.spread.value());
        let team = shares.div_ceil(BATCH).next_power_of_two().min(THREADS);
        let kernel =
            |merges, concludes| gpu.kernel(member.clone().define("MERGES", merges).define("CONCLUDES", concludes));
        let merge = (shares > 1).then(|| kernel(true, true)).transpose()?;
        Ok(Self {
            gather: (kernel(false, shares == 1)?, tiling.blocks()),
            merge: merge.map(|kernel| (kernel, count.div_ceil(THREADS / team))),
            params: Params {
                groups: count,
                members: groups.members.elements(),
                team_bits: team.ilog2() as usize,
                places: LoopNest::new(places.axes()),
                sheet,
                ..Params::zeroed()
            },
            partials: if shares > 1 { count * shares } else { 0 },
        })
    }

    pub fn launch(&self, stream: Stream, job: Job, partials: Output) -> Result<()> {
        let params = Params { job, partials: partials.address(), ..self.params };
        let mut kernels = [&self.gather].into_iter().chain(&self.merge);
        kernels.try_for_each(|(kernel, blocks)| kernel.launch(stream, *blocks, &params))
    }
}
