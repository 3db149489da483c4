//! Dividing a contraction into tiles and launching a kernel over them.

use anyroc_core::error::Result;
use anyroc_core::solver::Stream;
use anyroc_core::tensor::{Input, Output};
use bytemuck::{Pod, Zeroable};

use super::{Contraction, Loop, Space, Window};
use crate::jit::source::{Source, Specialisation};
use crate::runtime::Gpu;
use crate::runtime::kernel::Kernel;
use crate::tile::{Divisor, ScalarParam};

const FINISH: Source = Source::new("finish", "contraction/split_k_reduce.hip");
const FINISH_THREADS: usize = 256;

/// What changes from call to call.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Operands {
    addresses: [usize; 4],
    alpha: ScalarParam,
    beta: ScalarParam,
    bias: usize,
    coefficients: [f64; 4],
    staged: usize,
}

impl Operands {
    pub fn new(
        alpha: impl Into<ScalarParam>,
        [a, b]: [Input; 2],
        beta: impl Into<ScalarParam>,
        c: Input,
        d: Output,
    ) -> Self {
        Self { addresses: [a, b, c, *d].map(Input::address), alpha: alpha.into(), beta: beta.into(), ..Self::zeroed() }
    }

    /// For a contraction that has a [`super::Fusion`]. The coefficients end with the activation's ε.
    pub fn with_fusion(self, bias: Input, coefficients: [f64; 4]) -> Self {
        Self { bias: bias.address(), coefficients, ..self }
    }

    /// For [`Contraction::transposed`].
    pub fn transposed(mut self) -> Self {
        self.addresses.swap(super::A, super::B);
        self
    }
}

/// A contraction that is ready to run.
pub type Job = Box<dyn Fn(Stream, &Operands) -> Result<()> + Send + Sync>;

/// Runs `prepare`, which lays `B` out in `bytes` of scratch memory, and then `multiply`, which reads it there.
pub fn with_staged_b(gpu: &'static Gpu, bytes: usize, prepare: Job, multiply: Job) -> Job {
    Box::new(move |stream, &operands| {
        gpu.scratch(stream, [bytes], |[staged]| {
            let operands = Operands { staged: staged.address(), ..operands };
            prepare(stream, &operands).and_then(|()| multiply(stream, &operands))
        })
    })
}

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
struct Params {
    operands: Operands,
    partial_sums: usize,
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
    tiles: usize,
    columns_first: usize,
}

impl crate::jit::source::Twin for Params {}

/// The twin of a kernel's `Params` that derives from `Contraction`.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
struct Extended<Extra> {
    contraction: Params,
    extra: Extra,
}

impl<Extra: Pod> crate::jit::source::Twin for Extended<Extra> {}

/// How a kernel divides the work.
#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    pub rows: usize,
    pub columns: usize,
    /// A part of the depth is a multiple of this.
    pub depth_step: usize,
    /// Into how many parts, at most, the depth is split.
    pub splits: usize,
}

impl Schedule {
    pub const fn whole(rows: usize, columns: usize, depth_step: usize) -> Self {
        Self { rows, columns, depth_step, splits: 1 }
    }

    /// Splits the depth, into parts no shorter than `least_depth`, while there are fewer tiles than wanted.
    pub fn filling(self, contraction: &Contraction, wanted_tiles: usize, least_depth: usize) -> Self {
        let splits = (wanted_tiles / self.tiles(contraction)).min(contraction.depth.size() / least_depth);
        Self { splits: splits.max(1), ..self }
    }

    /// Splits the depth further if an accumulator that rounds once for every `terms` would lose accuracy.
    pub fn accurate(self, contraction: &Contraction, terms: usize) -> Self {
        Self { splits: self.splits.max(contraction.depth.size().div_ceil(contraction.max_depth(terms))), ..self }
    }

    /// How many parts of the depth are not empty, and how long each is.
    pub fn parts(&self, contraction: &Contraction) -> (usize, usize) {
        let depth = contraction.depth.size().max(1);
        let part = depth.div_ceil(self.splits).next_multiple_of(self.depth_step);
        (depth.div_ceil(part), part)
    }

    pub fn tiles(&self, contraction: &Contraction) -> usize {
        let whole = contraction.rows.size().div_ceil(self.rows) * contraction.columns.len.div_ceil(self.columns);
        whole * contraction.batch.len * self.parts(contraction).0
    }
}

impl Contraction {
    /// The defines that `contraction.hip` needs.
    fn specialise(&self, member: Specialisation) -> Specialisation {
        let bias = self.fusion.and_then(|fusion| fusion.bias);
        let member = match self.fusion {
            Some(fusion) => {
                member.define("FUSED", format_args!("{:?}", fusion.activation)).define("HAS_BIAS", bias.is_some())
            }
            None => member,
        };
        member
            .define("Bias", bias.unwrap_or(self.types.output))
            .define("In", self.types.input)
            .define("Out", self.types.output)
            .define("Sum", self.types.input.accumulator())
            .define("Stored", self.types.scalar)
            .define("Blend", self.types.blend)
            .define("WINDOWED", self.window.is_some())
    }

    fn params(&self, schedule: Schedule) -> Params {
        let (splits, depth_a_split) = schedule.parts(self);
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
            row_tiles: Divisor::new(self.rows.size().div_ceil(schedule.rows)),
            column_tiles: Divisor::new(self.columns.len.div_ceil(schedule.columns)),
            splits: Divisor::new(splits),
            row_count: Divisor::new(self.rows.size()),
            depth_a_split,
            tiles: schedule.tiles(self),
            columns_first: self.columns_first().into(),
        }
    }

    /// Launches `member`, and then adds up the parts if the depth was split. `extra` is what the kernel's parameters
    /// have beyond the contraction.
    pub fn job<Extra: Pod + Send + Sync>(
        &self,
        gpu: &'static Gpu,
        member: Specialisation,
        schedule: Schedule,
        blocks: usize,
        extra: Extra,
    ) -> Result<Job> {
        let kernel = gpu.kernel(self.specialise(member))?;
        let params = self.params(schedule);
        let splits = schedule.parts(self).0;
        let finish = (splits > 1).then(|| self.finishing_kernel(gpu, splits)).transpose()?;
        let sums = if splits > 1 { splits * self.outputs() } else { 0 };
        let scratch_bytes = sums * self.types.input.accumulator().size();
        Ok(Box::new(move |stream, &operands| {
            gpu.scratch(stream, [scratch_bytes], |[sums]| {
                let contraction = Params { operands, partial_sums: sums.address(), ..params };
                kernel.launch(stream, blocks, &Extended { contraction, extra })?;
                finish.map_or(Ok(()), |(kernel, blocks)| kernel.launch(stream, blocks, &contraction))
            })
        }))
    }

    /// The end of a split-K whose partial sums come from elsewhere, as `splits` dense copies of `D`.
    pub fn reduction(
        &self,
        gpu: &'static Gpu,
        splits: usize,
    ) -> Result<impl Fn(Stream, &Operands, Input) -> Result<()> + use<>> {
        let (kernel, blocks) = self.finishing_kernel(gpu, splits)?;
        let params = Params { splits: Divisor::new(splits), ..self.params(Schedule::whole(1, 1, 1)) };
        Ok(move |stream, &operands: &Operands, sums: Input| {
            kernel.launch(stream, blocks, &Params { operands, partial_sums: sums.address(), ..params })
        })
    }

    /// The kernel and its number of blocks.
    fn finishing_kernel(&self, gpu: &'static Gpu, splits: usize) -> Result<(Kernel<Params>, usize)> {
        let lanes = match (splits, self.outputs()) {
            (..16, _) | (_, 65536..) => 1,
            (_, ..64) => 64,
            (96.., ..16384) => 32,
            _ => 8,
        };
        let kernel = gpu.kernel(self.specialise(FINISH.with_threads(FINISH_THREADS)).define("LANES", lanes))?;
        Ok((kernel, self.outputs().div_ceil(FINISH_THREADS / lanes)))
    }
}
