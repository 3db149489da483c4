//! Dividing a contraction into tiles and launching a kernel over them.

use bytemuck::{Pod, Zeroable};

use super::{Contraction, Loop, Space, Window};
use crate::backend::gpu::Gpu;
use crate::backend::gpu::kernel::{Kernel, Source, Specialisation, kernel_source};
use crate::backend::gpu::nest::{Divisor, Scalar};
use crate::error::Result;
use crate::solver::Stream;
use crate::tensor::{Input, Output};

const FINISH: Source = kernel_source!("finish", "contraction", "finish");
const FINISH_THREADS: usize = 256;

/// What changes from call to call.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Operands {
    pub addresses: [usize; 4],
    alpha: Scalar,
    beta: Scalar,
}

impl Operands {
    pub fn new(alpha: impl Into<Scalar>, [a, b]: [Input; 2], beta: impl Into<Scalar>, c: Input, d: Output) -> Self {
        Self { addresses: [a, b, c, *d].map(Input::address), alpha: alpha.into(), beta: beta.into() }
    }

    /// For [`Contraction::transposed`].
    pub fn transposed(mut self) -> Self {
        self.addresses.swap(super::A, super::B);
        self
    }
}

/// A contraction that is ready to run.
pub type Job = Box<dyn Fn(Stream, &Operands) -> Result<()> + Send + Sync>;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct LoopParams {
    len: Divisor,
    strides: [isize; 4],
    step: isize,
}

impl From<Loop> for LoopParams {
    fn from(Loop { len, strides, step }: Loop) -> Self {
        Self { len: Divisor::new(len), strides, step }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct SpaceParams {
    spatial: [LoopParams; 3],
    channel: LoopParams,
    channel_first: usize,
    size: usize,
}

impl From<Space> for SpaceParams {
    fn from(space: Space) -> Self {
        Self {
            spatial: space.spatial.map(Into::into),
            channel: space.channel.into(),
            channel_first: space.channel_first.into(),
            size: space.size(),
        }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Params {
    pub operands: Operands,
    pub partial_sums: usize,
    rows: SpaceParams,
    depth: SpaceParams,
    columns: LoopParams,
    batch: LoopParams,
    origins: [isize; 4],
    window_start: [isize; 3],
    window_lens: [usize; 3],
    row_tiles: Divisor,
    column_tiles: Divisor,
    splits: Divisor,
    row_count: Divisor,
    depth_a_split: usize,
    pub tiles: usize,
}

/// How a kernel divides the work.
#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    pub rows: usize,
    pub columns: usize,
    /// A part of the depth is a multiple of this.
    pub depth_step: usize,
    /// The depth is split, into parts no shorter than `least_depth`, while there are fewer tiles than this.
    pub wanted_tiles: usize,
    pub least_depth: usize,
}

impl Contraction {
    /// The defines that `contraction.hip` needs.
    pub fn specialise(&self, member: Specialisation) -> Specialisation {
        member
            .define("In", self.types.input)
            .define("Out", self.types.output)
            .define("Sum", self.types.input.accumulator())
            .define("Stored", self.types.scalar)
            .define("Blend", self.types.blend)
            .define("WINDOWED", self.window.is_some())
    }

    pub fn params(&self, schedule: Schedule) -> Params {
        let (rows, depth) = (self.rows.size(), self.depth.size());
        let (row_tiles, column_tiles) = (rows.div_ceil(schedule.rows), self.columns.len.div_ceil(schedule.columns));
        let whole_tiles = row_tiles * column_tiles * self.batch.len;
        let splits = (schedule.wanted_tiles / whole_tiles).min(depth / schedule.least_depth).max(1);
        let depth_a_split = depth.div_ceil(splits).max(1).next_multiple_of(schedule.depth_step);
        let splits = depth.div_ceil(depth_a_split).max(1);
        let window = self.window.unwrap_or(Window { start: [0; 3], lens: [1; 3] });
        Params {
            operands: Operands::zeroed(),
            partial_sums: 0,
            rows: self.rows.into(),
            depth: self.depth.into(),
            columns: self.columns.into(),
            batch: self.batch.into(),
            origins: self.origins,
            window_start: window.start,
            window_lens: window.lens,
            row_tiles: Divisor::new(row_tiles),
            column_tiles: Divisor::new(column_tiles),
            splits: Divisor::new(splits),
            row_count: Divisor::new(rows),
            depth_a_split,
            tiles: whole_tiles * splits,
        }
    }

    /// Launches `member` over the tiles, and then adds up the parts if the depth was split.
    pub fn job(
        &self,
        gpu: &'static Gpu,
        member: Specialisation,
        schedule: Schedule,
        tiles_a_block: usize,
    ) -> Result<Job> {
        let kernel = gpu.kernel(self.specialise(member))?;
        let params = self.params(schedule);
        let finisher = Finisher::new(gpu, self, &params)?;
        Ok(Box::new(move |stream, &operands| {
            gpu.scratch(stream, [finisher.scratch_bytes], |[sums]| {
                let params = Params { operands, partial_sums: sums.address(), ..params };
                kernel.launch(stream, params.tiles.div_ceil(tiles_a_block), &params)?;
                finisher.launch(stream, &params)
            })
        }))
    }
}

/// Adds up partial sums, if there are any.
pub struct Finisher {
    kernel: Option<(Kernel<Params>, usize)>,
    pub scratch_bytes: usize,
}

impl Finisher {
    pub fn new(gpu: &'static Gpu, contraction: &Contraction, params: &Params) -> Result<Self> {
        let (splits, outputs) = (params.splits.value(), contraction.outputs());
        if splits == 1 {
            return Ok(Self { kernel: None, scratch_bytes: 0 });
        }
        let lanes = match splits {
            ..16 => 1,
            _ if outputs < 64 => 64,
            _ => 8,
        };
        let kernel = gpu.kernel(contraction.specialise(FINISH.with_threads(FINISH_THREADS)).define("LANES", lanes))?;
        let scratch_bytes = splits * outputs * contraction.types.input.accumulator().size();
        Ok(Self { kernel: Some((kernel, outputs.div_ceil(FINISH_THREADS / lanes))), scratch_bytes })
    }

    pub fn launch(&self, stream: Stream, params: &Params) -> Result<()> {
        self.kernel.map_or(Ok(()), |(kernel, blocks)| kernel.launch(stream, blocks, params))
    }
}
