//! Dividing a contraction into tiles and splits of K, and launching a kernel over them.

use anyroc_core::error::Result;
use anyroc_core::solver::Stream;
use anyroc_core::tensor::{Input, Output};
use bytemuck::{Pod, Zeroable};

use super::{Aux, Contraction, Image, Loop, Space};
use crate::jit::source::{Source, Specialisation, Twin, twin};
use crate::runtime::Gpu;
use crate::tile::{Divisor, ScalarParam};

const REDUCE: Source = Source::new("split_k_reduce", "contraction/split_k_reduce.hip");
const REDUCE_THREADS: usize = 256;

twin! {
    /// What changes from call to call.
    pub struct Operands {
        a: usize,
        b: usize,
        c: usize,
        d: usize,
        alpha: ScalarParam,
        beta: ScalarParam,
        bias: usize,
        aux: usize,
        coefficients: [f64; 4],
        packed_b: usize,
        partials: usize,
    }
}

impl Operands {
    pub fn new<S: Into<ScalarParam>>(alpha: S, [a, b]: [Input; 2], beta: S, c: Input, d: Output) -> Self {
        let [a, b, c, d] = [a, b, c, *d].map(Input::address);
        Self { a, b, c, d, alpha: alpha.into(), beta: beta.into(), ..Self::zeroed() }
    }

    /// The coefficients are the activation's alpha, beta, gamma and epsilon.
    pub fn with_fusion(self, bias: Input, coefficients: [f64; 4]) -> Self {
        Self { bias: bias.address(), coefficients, ..self }
    }

    pub fn with_aux(self, aux: Input) -> Self {
        Self { aux: aux.address(), ..self }
    }

    /// For [`Contraction::transposed`].
    pub fn transposed(self) -> Self {
        Self { a: self.b, b: self.a, ..self }
    }
}

/// Queues the kernels of a planned contraction.
pub type Launcher = Box<dyn Fn(Stream, &Operands) -> Result<()> + Send + Sync>;

/// A kernel's `plan` function.
pub type Planner = fn(&'static Gpu, &Contraction) -> Result<Launcher>;

/// Runs `pack`, which packs `B` into `bytes` of scratch memory, and then `multiply`, which reads it there.
pub fn with_packed_b(gpu: &'static Gpu, bytes: usize, pack: Launcher, multiply: Launcher) -> Launcher {
    Box::new(move |stream, &operands| {
        gpu.scratch(stream, [bytes], |[packed]| {
            let operands = Operands { packed_b: packed.address(), ..operands };
            pack(stream, &operands).and_then(|()| multiply(stream, &operands))
        })
    })
}

twin! {
    struct LoopParams {
        len: Divisor,
        strides: [isize; 4],
        step: isize,
    }
}

twin! {
    struct SpaceParams {
        spatial: [LoopParams; 3],
        channel: LoopParams,
        channel_innermost: usize,
        size: usize,
    }
}

twin! {
    struct Geometry {
        m: SpaceParams,
        k: SpaceParams,
        n: LoopParams,
        batch: LoopParams,
        origins: [isize; 4],
        image_start: [isize; 3],
        image_lens: [usize; 3],
        m_tiles: Divisor,
        n_tiles: Divisor,
        splits: Divisor,
        m_divisor: Divisor,
        k_per_split: usize,
        tiles: usize,
        row_major: usize,
    }
}

/// A kernel's `Params`: the fields of `Contraction` in `contraction.h`, and then those that the kernel adds.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, packed)]
struct Params<Extra>(Operands, Geometry, Extra);

impl<Extra: Twin + Pod> Twin for Params<Extra> {
    fn assert_fields(path: &str, offset: usize, text: &mut String) {
        Operands::assert_fields(path, offset, text);
        Geometry::assert_fields(path, offset + std::mem::offset_of!(Self, 1), text);
        Extra::assert_fields(path, offset + std::mem::offset_of!(Self, 2), text);
    }
}

/// A kernel's tile shape, and its split-K.
#[derive(Clone, Copy, Debug)]
pub struct Schedule {
    pub tile_m: usize,
    pub tile_n: usize,
    /// A split's length is a multiple of this.
    pub tile_k: usize,
    pub max_splits: usize,
}

impl Schedule {
    pub const fn new(tile_m: usize, tile_n: usize, tile_k: usize) -> Self {
        Self { tile_m, tile_n, tile_k, max_splits: 1 }
    }

    /// Splits K, into lengths of at least `min_k`, while there are fewer tiles than wanted.
    pub fn split_to_fill(self, op: &Contraction, wanted_tiles: usize, min_k: usize) -> Self {
        Self { max_splits: (wanted_tiles / self.tiles(op)).min(op.k.size() / min_k).max(1), ..self }
    }

    /// Splits K further if an accumulator that rounds once for every `terms` would lose accuracy.
    pub fn split_for_accuracy(self, op: &Contraction, terms: usize) -> Self {
        Self { max_splits: self.max_splits.max(op.k.size().div_ceil(op.max_k(terms))), ..self }
    }

    pub fn k_per_split(&self, op: &Contraction) -> usize {
        op.k.size().max(1).div_ceil(self.max_splits).next_multiple_of(self.tile_k)
    }

    pub fn splits(&self, op: &Contraction) -> usize {
        op.k.size().max(1).div_ceil(self.k_per_split(op))
    }

    /// Counts each split of each batch entry.
    pub fn tiles(&self, op: &Contraction) -> usize {
        op.m.size().div_ceil(self.tile_m) * op.n.len.div_ceil(self.tile_n) * op.batch.len * self.splits(op)
    }
}

impl Contraction {
    /// Adds the constants of `contraction.h`.
    fn specialise(&self, kernel: Specialisation) -> Specialisation {
        kernel
            .alias("In", self.types.input)
            .alias("Out", self.types.output)
            .alias("Bias", self.bias.unwrap_or(self.types.output))
            .alias("Acc", self.types.input.accumulator())
            .alias("Compute", self.types.compute)
            .alias("Scalar", self.types.scalar)
            .constants(
                ["IM2COL", "HAS_BIAS", "BIAS_ALONG_M"],
                [self.image.is_some(), self.bias.is_some(), self.bias_along_m],
            )
            .constants(["WRITES_AUX", "READS_AUX"], [Aux::Written, Aux::Read].map(|aux| self.aux == Some(aux)))
            .variant("ACTIVATION", "Activation", self.activation)
    }

    fn geometry(&self, schedule: Schedule) -> Geometry {
        let of_loop = |Loop { len, strides, step }| LoopParams { len: Divisor::new(len), strides, step };
        let [m, k] = [self.m, self.k].map(|space: Space| SpaceParams {
            spatial: space.spatial.map(of_loop),
            channel: of_loop(space.channel),
            channel_innermost: space.channel_innermost.into(),
            size: space.size(),
        });
        let image = self.image.unwrap_or(Image { start: [0; 3], lens: [1; 3] });
        Geometry {
            m,
            k,
            n: of_loop(self.n),
            batch: of_loop(self.batch),
            origins: self.origins,
            image_start: image.start,
            image_lens: image.lens,
            m_tiles: Divisor::new(m.size.div_ceil(schedule.tile_m)),
            n_tiles: Divisor::new(self.n.len.div_ceil(schedule.tile_n)),
            splits: Divisor::new(schedule.splits(self)),
            m_divisor: Divisor::new(m.size),
            k_per_split: schedule.k_per_split(self),
            tiles: schedule.tiles(self),
            row_major: self.is_row_major().into(),
        }
    }

    /// Launches `kernel`, and then the split-K reduction if there is one. `extra` is the kernel's own parameters.
    pub fn launcher<Extra: Twin + Pod + Send + Sync>(
        &self,
        gpu: &'static Gpu,
        kernel: Specialisation,
        schedule: Schedule,
        blocks: usize,
        extra: Extra,
    ) -> Result<Launcher> {
        let (kernel, geometry, splits) =
            (gpu.kernel(self.specialise(kernel))?, self.geometry(schedule), schedule.splits(self));
        let reduce = (splits > 1).then(|| self.split_k_reduction(gpu, splits)).transpose()?;
        let bytes = if splits > 1 { splits * self.outputs() * self.types.input.accumulator().size() } else { 0 };
        Ok(Box::new(move |stream, &operands| {
            gpu.scratch(stream, [bytes], |[partials]| {
                let operands = Operands { partials: partials.address(), ..operands };
                kernel.launch(stream, blocks, &Params(operands, geometry, extra))?;
                reduce.as_ref().map_or(Ok(()), |reduce| reduce(stream, &operands, *partials))
            })
        }))
    }

    /// Adds up partials that are `splits` dense copies of `D`, and applies the epilogue.
    pub fn split_k_reduction(
        &self,
        gpu: &'static Gpu,
        splits: usize,
    ) -> Result<impl Fn(Stream, &Operands, Input) -> Result<()> + use<>> {
        let lanes = match (splits, self.outputs()) {
            (..16, _) | (_, 65536..) => 1,
            (_, ..64) => 64,
            (96.., ..16384) => 32,
            _ => 8,
        };
        let kernel = gpu.kernel(self.specialise(REDUCE.with_threads(REDUCE_THREADS)).constant("LANES", lanes))?;
        let blocks = self.outputs().div_ceil(REDUCE_THREADS / lanes);
        let geometry = Geometry { splits: Divisor::new(splits), ..self.geometry(Schedule::new(1, 1, 1)) };
        Ok(move |stream, &operands: &Operands, partials: Input| {
            kernel.launch(stream, blocks, &Params(Operands { partials: partials.address(), ..operands }, geometry, ()))
        })
    }
}
