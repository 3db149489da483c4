//! What the planners of the BLAS kernels share, with the Rust mirrors of the types in `blas.h`.

use anyroc_core::error::Result;
use anyroc_core::ops::blas::{Args, Factor, Operand, Problem, Structure};
use anyroc_core::solver::Stream;
use anyroc_core::tensor::{DataType, Input, Output};
use bytemuck::Zeroable;

use crate::jit::source::{Source, Specialisation, twin};
use crate::runtime::Gpu;
use crate::tile::{Divisor, TypedPointer};

pub const THREADS: usize = 256;

/// The blocks that saturate one SM's memory bandwidth.
pub const BLOCKS_PER_SM: usize = 8;

twin! {
    struct View {
        address: usize,
        origin: usize,
        batch_stride: isize,
        sizes: [usize; 2],
        strides: [isize; 2],
        growth: [isize; 2],
        band: [usize; 2],
        flags: u64,
    }

    struct BlasScalar {
        re: f64,
        im: f64,
        pointer: TypedPointer,
        parts: u64,
    }
}

twin! {
    pub struct Params {
        a: View,
        b: View,
        c: View,
        d: View,
        e: View,
        alpha: BlasScalar,
        beta: BlasScalar,
        row_tiles: Divisor,
        column_tiles: Divisor,
        pub tiles: usize,
        kind: u64,
        /// `blas.h` lists what it means to each kernel.
        argument: usize,
        pub sequential: u64,
        partials: usize,
        pub second_launch: u64,
    }
}

impl From<&Operand> for View {
    fn from(operand: &Operand) -> Self {
        let Operand { sizes, strides, band, batch, .. } = *operand;
        let flags = [
            batch.pointer_array,
            operand.conjugated,
            operand.is_mirrored(),
            operand.structure == Structure::Hermitian,
            operand.structure == Structure::Unit,
            is_column_major(operand),
        ];
        let flags = flags.into_iter().rev().fold(0, |bits, is_set| bits << 1 | u64::from(is_set));
        let (origin, growth) = (operand.origin + batch.origin(), operand.growth.map(isize::from));
        Self { address: 0, origin, batch_stride: batch.stride, sizes, strides, growth, band, flags }
    }
}

/// Whether it is a general matrix: not banded, triangular or symmetric.
pub fn is_general(operand: &Operand) -> bool {
    operand.is_general() && operand.structure == Structure::Zero
}

pub fn is_column_major(operand: &Operand) -> bool {
    match (operand.sizes, operand.growth, operand.strides.map(isize::unsigned_abs)) {
        ([_, 1], ..) | (_, [0, -1 | 1], _) => true,
        ([1, _], ..) | (_, [-1 | 1, _], _) => false,
        (_, _, [row_stride, column_stride]) => row_stride <= column_stride.max(1),
    }
}

impl Params {
    /// With this many tiles down and across each batch entry.
    pub fn new<K, const IN: usize, const OUT: usize>(problem: &Problem<K, IN, OUT>, counts: [usize; 2]) -> Self {
        let [alpha, beta] = problem.scalars.types.map(|data_type| {
            let pointer = TypedPointer::new(Input::NONE, data_type.part());
            BlasScalar { re: 0.0, im: 0.0, pointer, parts: 1 + u64::from(data_type.is_complex()) }
        });
        let ([row_tiles, column_tiles], tiles) = (counts.map(Divisor::new), counts[0] * counts[1] * problem.batch());
        let mut params = Self { alpha, beta, row_tiles, column_tiles, tiles, ..Self::zeroed() };
        params.views().zip(problem.operands()).for_each(|(view, operand)| *view = operand.into());
        params
    }

    /// With tiles of these sizes over the first output.
    pub fn tiled<K, const IN: usize, const OUT: usize>(problem: &Problem<K, IN, OUT>, tile: [usize; 2]) -> Self {
        Self::new(problem, [0, 1].map(|axis| problem.outputs[0].sizes[axis].div_ceil(tile[axis])))
    }

    pub fn with(self, kind: u64, argument: usize) -> Self {
        Self { kind, argument, ..self }
    }

    fn views(&mut self) -> impl Iterator<Item = &mut View> {
        [&mut self.a, &mut self.b, &mut self.c, &mut self.d, &mut self.e].into_iter()
    }

    pub fn bind<const IN: usize, const OUT: usize>(mut self, args: &Args<IN, OUT>, partials: Output) -> Self {
        let buffers = args.inputs.into_iter().chain(args.outputs.map(|output| *output));
        self.views().zip(buffers).for_each(|(view, buffer)| view.address = buffer.address());
        for (scalar, factor) in [(&mut self.alpha, args.alpha), (&mut self.beta, args.beta)] {
            match factor {
                Factor::Host(value) => (scalar.re, scalar.im) = (value.re, value.im),
                Factor::Device(element) => scalar.pointer.address = element.address(),
            }
        }
        Self { partials: partials.address(), ..self }
    }
}

/// The element types of the first three operands. An unused one gets that of the first used one.
fn element_types<K, const IN: usize, const OUT: usize>(problem: &Problem<K, IN, OUT>) -> [DataType; 3] {
    let used = |operand: &&Operand| operand.sizes != [0, 0];
    let default = problem.operands().find(used).unwrap_or(&problem.outputs[0]);
    [0, 1, 2].map(|at| problem.operands().nth(at).filter(used).unwrap_or(default).data_type)
}

/// The constants that `blas.h` needs. Only pass `aligned` for kernels that gain from whole complex accesses.
pub fn specialise<K, const IN: usize, const OUT: usize>(
    source: Source,
    problem: &Problem<K, IN, OUT>,
    aligned: bool,
) -> Specialisation {
    let [a, b, c] = element_types(problem);
    let arithmetic = if a.is_complex() || c.is_complex() { problem.arithmetic() } else { problem.arithmetic().part() };
    let aligned = aligned && problem.operands().all(|operand| !operand.batch.pointer_array);
    let spec = source.with_threads(THREADS).alias("A", a).alias("B", b).alias("C", c).alias("T", arithmetic);
    spec.constant("PACKED", problem.operands().any(|operand| operand.growth != [0; 2]))
        .constant("ALIGNED_COMPLEX", aligned && problem.arithmetic().is_complex())
}

/// The plan of any problem with this many inputs and outputs.
type Plan<const IN: usize, const OUT: usize> = Box<dyn Fn(Stream, &Args<IN, OUT>) -> Result<()> + Send + Sync>;

/// Plans one launch, with `tile_threads` threads for each tile.
pub fn plan_launch<const IN: usize, const OUT: usize>(
    gpu: &'static Gpu,
    spec: Specialisation,
    params: Params,
    tile_threads: usize,
) -> Result<Plan<IN, OUT>> {
    let (blocks, kernel) = ((params.tiles * tile_threads).div_ceil(spec.threads), gpu.kernel(spec)?);
    Ok(Box::new(move |stream, args| kernel.launch(stream, blocks, &params.bind(args, Output::NONE))))
}

/// Plans two launches with a block for each tile. The first leaves `partial_bytes` of scratch memory for the second.
pub fn plan_two_launches<const IN: usize, const OUT: usize>(
    gpu: &'static Gpu,
    spec: Specialisation,
    [first, second]: [Params; 2],
    partial_bytes: usize,
) -> Result<Plan<IN, OUT>> {
    let (kernel, launches) = (gpu.kernel(spec)?, [first, Params { second_launch: 1, ..second }]);
    Ok(Box::new(move |stream, args| {
        gpu.scratch(stream, [partial_bytes], |[partials]| {
            launches.iter().try_for_each(|params| kernel.launch(stream, params.tiles, &params.bind(args, partials)))
        })
    }))
}

/// The elements of each operand that a thread loads at a time, as `vector_io.h` has it.
pub fn items_per_thread<K, const IN: usize, const OUT: usize>(problem: &Problem<K, IN, OUT>) -> usize {
    let [a, b, _] = element_types(problem);
    4 * (16 / a.size().max(b.size())).min(8)
}

/// Plans a kernel that runs down the first output's columns with `for_each_slice`.
pub fn plan_columns<K, const IN: usize, const OUT: usize>(
    gpu: &'static Gpu,
    source: Source,
    problem: &Problem<K, IN, OUT>,
    kind: u64,
) -> Result<Plan<IN, OUT>> {
    let items = items_per_thread(problem);
    let threads = problem.outputs[0].sizes[0].div_ceil(items).min(THREADS).next_power_of_two();
    let params = Params::tiled(problem, [threads * items, 1]).with(kind, threads.ilog2() as usize);
    plan_launch(gpu, specialise(source, problem, false), params, threads)
}
