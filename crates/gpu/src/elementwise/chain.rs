//! Chains: fused stages of bias, scale or normalisation for each channel, each followed by an activation.

use anyroc_core::error::Result;
use anyroc_core::ops::activation::Activation;
use anyroc_core::ops::chain::{Affine, Chain, MAX_STAGES};
use anyroc_core::solver::{Plan, Solver, Stream, Task};
use anyroc_core::tensor::reduce_loops::{ReduceLoops, kept_loops};
use anyroc_core::tensor::{DataType, Input, Layout, Output, Tensor};
use bytemuck::Zeroable;

use crate::jit::source::{Source, twin};
use crate::reduce::tiling::{Grid2d, Tiling, UNROLL};
use crate::runtime::Gpu;
use crate::runtime::kernel::Kernel;
use crate::tile::{LoopNest, TypedPointer};

pub const CHAIN: Solver<Gpu, Chain> = Solver::exact("gpu-chain", plan_chain);

const SOURCE: Source = Source::new("chain", "elementwise/chain.hip");

/// The length of a group's entry in a table: its centre, scale, shift, and weight of `z`.
pub const ENTRY_LEN: usize = 4;

/// A stage's affine map, as in `tile/ops.h`.
#[derive(Clone, Copy, Debug)]
pub enum AffineOp {
    Identity,
    Bias,
    Scale,
    Normalize,
    /// Precomputed entries, in the order of the groups.
    Table,
    /// A second stage with entries of its own, which reads `x` again. Its `z` has gone back through its activation, whose
    /// input is the first stage's result.
    Gradient,
}

twin! {
    pub struct StageParams {
        parameters: [TypedPointer; 4],
        factors: [f64; 2],
        epsilon: f64,
        /// The activation's α, β, γ and ε.
        pub coefficients: [f64; 4],
    }

    pub struct Params {
        pub y: usize,
        pub x: usize,
        pub z: usize,
        pub table: usize,
        pub gradient_table: usize,
        pub alpha: f64,
        pub beta: f64,
        pub z_factor: f64,
        pub stages: [StageParams; MAX_STAGES],
        /// Maps a group to its offset in each stage's parameters.
        pub group_nest: LoopNest,
        pub grid: Grid2d,
    }
}

pub struct ChainKernel {
    kernel: Kernel<Params>,
    blocks: usize,
    params: Params,
}

impl ChainKernel {
    /// `numbering` gives each element its group. Each stage comes with the layout of its parameters.
    pub fn new(
        gpu: &'static Gpu,
        numbering: &Layout,
        (y, x, z): (&Tensor, &Layout, Option<&Layout>),
        stages: &[(AffineOp, Activation, &Layout)],
        aligned: bool,
    ) -> Result<Self> {
        let (groups, compute_type) = (ReduceLoops::new(numbering, [y, x, z.unwrap_or(x)]), y.data_type.accumulator());
        let tiling = Tiling::new(&groups, y.data_type.size(), 3, aligned, UNROLL / 2);
        let nest =
            kept_loops::<MAX_STAGES>(numbering, std::array::from_fn(|at| stages.get(at).unwrap_or(&stages[0]).2));
        let affine = String::from_iter(stages.iter().map(|stage| format!("AffineOp::{:?},", stage.0)));
        let activations = String::from_iter(stages.iter().map(|stage| format!("Activation::{:?},", stage.1)));
        // The kernel pads its table by one slot in 32.
        let slots = tiling.max_groups_per_block() + tiling.max_groups_per_block() / 32;
        let spec = tiling
            .specialise(SOURCE, y.data_type, compute_type)
            .constant("STAGES", format_args!("ChainStages{{{}, {{{affine}}}, {{{activations}}}}}", stages.len()))
            .constant("HAS_Z", z.is_some())
            .shared_bytes(slots * ENTRY_LEN * compute_type.size());
        let params = Params { group_nest: LoopNest::new(nest.axes()), grid: tiling.grid, ..Params::zeroed() };
        Ok(Self { kernel: gpu.kernel(spec)?, blocks: tiling.blocks(), params })
    }

    pub fn bind(&self, y: Output, [x, z]: [Input; 2], [alpha, beta]: [f64; 2]) -> Params {
        Params { y: y.address(), x: x.address(), z: z.address(), alpha, beta, ..self.params }
    }

    pub fn launch(&self, stream: Stream, params: &Params) -> Result<()> {
        self.kernel.launch(stream, self.blocks, params)
    }
}

fn plan_chain(gpu: &'static Gpu, task: &Task<Chain>) -> Result<Plan<Chain>> {
    let numbering = task.y.packed_alike(&task.parameter_lens());
    let stages = Vec::from_iter(task.stages.iter().map(|stage| {
        let affine = match stage.affine {
            Affine::Identity => AffineOp::Identity,
            Affine::Bias { .. } => AffineOp::Bias,
            Affine::Scale { .. } => AffineOp::Scale,
            Affine::Normalize(_) => AffineOp::Normalize,
        };
        (affine, stage.activation, stage.affine.layout().unwrap_or(&numbering))
    }));
    let kernel = ChainKernel::new(gpu, &numbering, (&task.y, &task.x, task.z.as_deref()), &stages, task.aligned)?;
    let type_of = |tensor: Option<Tensor>| tensor.map_or(DataType::F32, |tensor| tensor.data_type);
    let types = Vec::from_iter(task.stages.iter().map(|stage| stage.affine.tensors().map(type_of)));
    let threshold = Activation::epsilon(task.y.data_type);
    Ok(Box::new(move |stream, args| {
        let mut params = kernel.bind(args.y, [args.x, args.z], [args.alpha, args.beta]);
        params.z_factor = args.z_factor;
        for ((slot, stage), types) in params.stages.iter_mut().zip(&args.stages).zip(&types) {
            let parameters = std::array::from_fn(|which| TypedPointer::new(stage.parameters[which], types[which]));
            let [alpha, beta, gamma] = stage.coefficients;
            let (factors, epsilon) = (stage.factors, stage.epsilon);
            *slot = StageParams { parameters, factors, epsilon, coefficients: [alpha, beta, gamma, threshold] };
        }
        kernel.launch(stream, &params)
    }))
}
