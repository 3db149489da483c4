//! Twins of the types in `blas.hip`, and a kernel that is ready to run on a problem's buffers.

use anyroc_core::error::Result;
use anyroc_core::ops::blas::{Args, Factor, Operand, Problem, Rest};
use anyroc_core::solver::Stream;
use anyroc_core::tensor::{DataType, Output};
use bytemuck::{Pod, Zeroable};

use crate::jit::source::{Source, Specialisation};
use crate::runtime::Gpu;
use crate::runtime::kernel::Kernel;
use crate::tile::Divisor;

pub const THREADS: usize = 256;

/// The blocks that keep one processor's memory traffic up.
pub const BLOCKS_A_PROCESSOR: usize = 8;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct View {
    address: usize,
    origin: usize,
    batch_stride: isize,
    sizes: [usize; 2],
    strides: [isize; 2],
    growth: [isize; 2],
    band: [usize; 2],
    traits: u64,
}

impl From<&Operand> for View {
    fn from(operand: &Operand) -> Self {
        let Operand { sizes, strides, band, batch, .. } = *operand;
        let traits = [
            batch.listed,
            operand.conjugated,
            operand.is_mirrored(),
            operand.rest == Rest::Hermitian,
            operand.rest == Rest::Unit,
            has_adjacent_rows(operand),
        ];
        let traits = traits.into_iter().rev().fold(0, |bits, is_set| bits << 1 | u64::from(is_set));
        let (origin, growth) = (operand.origin + batch.origin(), operand.growth.map(isize::from));
        Self { address: 0, origin, batch_stride: batch.stride, sizes, strides, growth, band, traits }
    }
}

/// Whether every element is stored, and stands for itself.
pub fn is_plain(operand: &Operand) -> bool {
    operand.is_general() && operand.rest == Rest::Zero
}

/// Whether memory runs down the columns rather than along the rows.
pub fn has_adjacent_rows(operand: &Operand) -> bool {
    match (operand.sizes, operand.growth, operand.strides.map(isize::unsigned_abs)) {
        ([_, 1], ..) | (_, [0, -1 | 1], _) => true,
        ([1, _], ..) | (_, [-1 | 1, _], _) => false,
        (_, _, [down, across]) => down <= across.max(1),
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct FactorParams {
    value: [f64; 2],
    address: usize,
    format: u64,
    parts: u64,
}

impl From<DataType> for FactorParams {
    fn from(data_type: DataType) -> Self {
        let format = match data_type.part() {
            DataType::F16 => 0,
            DataType::Bf16 => 1,
            DataType::F32 => 2,
            DataType::F64 => 3,
            _ => 4,
        };
        Self { format, parts: 1 + u64::from(data_type.is_complex()), ..Self::zeroed() }
    }
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub struct Params {
    views: [View; 5],
    factors: [FactorParams; 2],
    row_tiles: Divisor,
    column_tiles: Divisor,
    tiles: usize,
    kind: u64,
    extent: usize,
    mode: u64,
    parts: usize,
    finishing: u64,
}

impl crate::jit::source::Twin for Params {}

impl Params {
    /// With this many tiles down and across each member of the batch.
    pub fn new<K, const IN: usize, const OUT: usize>(
        problem: &Problem<K, IN, OUT>,
        [down, across]: [usize; 2],
    ) -> Self {
        let mut params = Self {
            factors: problem.scalars.types.map(Into::into),
            row_tiles: Divisor::new(down),
            column_tiles: Divisor::new(across),
            tiles: down * across * problem.batch(),
            ..Self::zeroed()
        };
        params.views.iter_mut().zip(problem.operands()).for_each(|(view, operand)| *view = operand.into());
        params
    }

    /// With tiles of these sizes over the first output.
    pub fn tiled<K, const IN: usize, const OUT: usize>(problem: &Problem<K, IN, OUT>, tile: [usize; 2]) -> Self {
        Self::new(problem, [0, 1].map(|axis| problem.outputs[0].sizes[axis].div_ceil(tile[axis])))
    }

    pub fn of_kind(self, kind: u64) -> Self {
        Self { kind, ..self }
    }

    pub fn with_extent(self, extent: usize) -> Self {
        Self { extent, ..self }
    }

    pub fn with_mode(self, mode: bool) -> Self {
        Self { mode: mode.into(), ..self }
    }

    fn bind<const IN: usize, const OUT: usize>(&mut self, args: &Args<IN, OUT>) {
        let buffers = args.inputs.into_iter().chain(args.outputs.map(|output| *output));
        self.views.iter_mut().zip(buffers).for_each(|(view, buffer)| view.address = buffer.address());
        for (params, factor) in self.factors.iter_mut().zip([args.alpha, args.beta]) {
            match factor {
                Factor::Host(value) => params.value = [value.re, value.im],
                Factor::Device(element) => params.address = element.address(),
            }
        }
    }
}

/// The element types of the first three operands. One that is not used gets that of the first which is.
fn element_types<K, const IN: usize, const OUT: usize>(problem: &Problem<K, IN, OUT>) -> [DataType; 3] {
    let used = |operand: &&Operand| operand.sizes != [0, 0];
    let stand_in = problem.operands().find(used).unwrap_or(&problem.outputs[0]);
    [0, 1, 2].map(|place| problem.operands().nth(place).filter(used).unwrap_or(stand_in).data_type)
}

/// The defines that `blas.hip` needs.
pub fn specialise<K, const IN: usize, const OUT: usize>(
    source: Source,
    problem: &Problem<K, IN, OUT>,
) -> Specialisation {
    let [a, b, c] = element_types(problem);
    let arithmetic = if a.is_complex() || c.is_complex() { problem.arithmetic() } else { problem.arithmetic().part() };
    let member = source.with_threads(THREADS).define("A", a).define("B", b).define("C", c).define("T", arithmetic);
    member.define("PACKED", problem.operands().any(|operand| operand.growth != [0; 2]))
}

/// The plan of any problem with this many inputs and outputs.
type Plan<const IN: usize, const OUT: usize> = Box<dyn Fn(Stream, &Args<IN, OUT>) -> Result<()> + Send + Sync>;

pub struct Launch {
    gpu: &'static Gpu,
    kernel: Kernel<Params>,
    params: Params,
    blocks: usize,
    max_blocks: usize,
    /// The parameters of a second launch, and the bytes that the first leaves for it.
    finish: Option<(Params, usize)>,
}

impl Launch {
    /// With a block for each tile.
    pub fn new(gpu: &'static Gpu, member: Specialisation, params: Params) -> Result<Self> {
        Ok(Self {
            gpu,
            kernel: gpu.kernel(member)?,
            params,
            blocks: params.tiles,
            max_blocks: usize::MAX,
            finish: None,
        })
    }

    pub fn with_threads_a_tile(self, threads: usize) -> Self {
        Self { blocks: (self.params.tiles * threads).div_ceil(THREADS), ..self }
    }

    pub fn with_max_blocks(self, max_blocks: usize) -> Self {
        Self { max_blocks, ..self }
    }

    pub fn finished_by(self, params: Params, part_bytes: usize) -> Self {
        Self { finish: Some((Params { finishing: 1, ..params }, part_bytes)), ..self }
    }

    pub fn run<const IN: usize, const OUT: usize>(&self, stream: Stream, args: &Args<IN, OUT>) -> Result<()> {
        let Some((_, part_bytes)) = self.finish else { return self.run_first(stream, args, Output::NONE) };
        self.gpu.scratch(stream, [part_bytes], |[parts]| {
            self.run_first(stream, args, parts)?;
            self.run_second(stream, args, parts)
        })
    }

    pub fn run_first<const IN: usize, const OUT: usize>(
        &self,
        stream: Stream,
        args: &Args<IN, OUT>,
        parts: Output,
    ) -> Result<()> {
        self.launch(stream, self.params, self.blocks, args, parts)
    }

    /// The launch of [`Self::finished_by`].
    pub fn run_second<const IN: usize, const OUT: usize>(
        &self,
        stream: Stream,
        args: &Args<IN, OUT>,
        parts: Output,
    ) -> Result<()> {
        self.finish.map_or(Ok(()), |(params, _)| self.launch(stream, params, params.tiles, args, parts))
    }

    fn launch<const IN: usize, const OUT: usize>(
        &self,
        stream: Stream,
        mut params: Params,
        blocks: usize,
        args: &Args<IN, OUT>,
        parts: Output,
    ) -> Result<()> {
        params.bind(args);
        params.parts = parts.address();
        self.kernel.launch(stream, blocks.min(self.max_blocks), &params)
    }

    pub fn into_plan<const IN: usize, const OUT: usize>(self) -> Plan<IN, OUT> {
        Box::new(move |stream, args| self.run(stream, args))
    }
}

/// The elements that a thread of `blas_lines.hip` takes from each operand at a time.
pub fn share_of_line<K, const IN: usize, const OUT: usize>(problem: &Problem<K, IN, OUT>) -> usize {
    let [a, b, _] = element_types(problem);
    4 * (16 / a.size().max(b.size())).min(8)
}

/// A launch of a kernel that goes down the first output's columns with `for_each_share`.
pub fn along_lines<K, const IN: usize, const OUT: usize>(
    gpu: &'static Gpu,
    source: Source,
    problem: &Problem<K, IN, OUT>,
    kind: u64,
) -> Result<Launch> {
    let share = share_of_line(problem);
    let lanes = problem.outputs[0].sizes[0].div_ceil(share).min(THREADS).next_power_of_two();
    let params = Params::tiled(problem, [lanes * share, 1]).of_kind(kind).with_extent(lanes.ilog2() as usize);
    Ok(Launch::new(gpu, specialise(source, problem), params)?.with_threads_a_tile(lanes))
}
