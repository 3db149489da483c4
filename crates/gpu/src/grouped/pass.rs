//! Launching `kernels/pass.hip`, which maps each element by its group's coefficients, and the chains that it runs.

use anyroc_core::error::Result;
use anyroc_core::ops::activation::Activation;
use anyroc_core::ops::chain::{Affine, Chain, MAX_STAGES};
use anyroc_core::solver::{Plan, Solver, Stream, Task};
use anyroc_core::tensor::groups::{Groups, by_number};
use anyroc_core::tensor::{DataType, Layout, Tensor};
use bytemuck::{Pod, Zeroable};

use super::sheet::{BATCH, Floats, Sheet, Tiling};
use crate::jit::source::Source;
use crate::runtime::Gpu;
use crate::runtime::kernel::Kernel;
use crate::tile::LoopNest;

pub(crate) const CHAIN: Solver<Gpu, Chain> = Solver::exact("gpu-chain", plan_chain);

const SOURCE: Source = Source::new("pass", "grouped/pass.hip");

/// A group's centre, scale, shift and weight.
pub(super) const ENTRY_LEN: usize = 4;

/// Where a stage's entries come from.
#[derive(Clone, Copy, Debug)]
pub(super) enum Origin {
    Identity,
    Bias,
    Scale,
    Normalize,
    /// Ready ones, in the order of the groups.
    Table,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct StageParams {
    parameters: [Floats; 4],
    factors: [f64; 2],
    epsilon: f64,
    /// The activation's α, β, γ and ε.
    coefficients: [f64; 4],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Job {
    /// `y`, `x` and `z`.
    pub addresses: [usize; 3],
    pub table: usize,
    pub alpha: f64,
    pub beta: f64,
    pub z_factor: f64,
    pub stages: [StageParams; MAX_STAGES],
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Params {
    job: Job,
    /// Steps through the groups, in each stage's parameters.
    places: LoopNest,
    sheet: Sheet,
}

impl crate::jit::source::Twin for Params {}

pub(super) struct Pass {
    kernel: Kernel<Params>,
    blocks: usize,
    params: Params,
}

impl Pass {
    /// Each stage comes with the layout of its parameters.
    pub fn new(
        gpu: &'static Gpu,
        numbers: &Layout,
        (y, x, z): (&Tensor, &Layout, Option<&Layout>),
        stages: &[(Origin, Activation, &Layout)],
        aligned: bool,
    ) -> Result<Self> {
        let (groups, compute_type) = (Groups::new(numbers, [y, x, z.unwrap_or(x)]), y.data_type.accumulator());
        let tiling = Tiling::new(&groups, y.data_type.size(), 3, aligned, BATCH / 2);
        let places = by_number::<MAX_STAGES>(numbers, std::array::from_fn(|at| stages.get(at).unwrap_or(&stages[0]).2));
        let list = stages.iter().map(|(origin, mode, _)| format!("{{Origin::{origin:?}, Activation::{mode:?}}},"));
        // Each run of 32 entries is followed by a gap.
        let slots = tiling.groups_in_a_block() + tiling.groups_in_a_block() / 32;
        let member = tiling
            .specialise(SOURCE, y.data_type, compute_type)
            .define("STAGE_LIST", list.collect::<String>())
            .define("STAGE_COUNT", stages.len())
            .define("HAS_Z", z.is_some())
            .shared_bytes(slots * ENTRY_LEN * compute_type.size());
        let params = Params { job: Job::zeroed(), places: LoopNest::new(places.axes()), sheet: tiling.sheet };
        Ok(Self { kernel: gpu.kernel(member)?, blocks: tiling.blocks(), params })
    }

    pub fn launch(&self, stream: Stream, job: Job) -> Result<()> {
        self.kernel.launch(stream, self.blocks, &Params { job, ..self.params })
    }
}

fn plan_chain(gpu: &'static Gpu, task: &Task<Chain>) -> Result<Plan<Chain>> {
    let numbers = task.y.packed_alike(&task.parameter_lens());
    let stages = Vec::from_iter(task.stages.iter().map(|stage| {
        let origin = match stage.affine {
            Affine::Identity => Origin::Identity,
            Affine::Bias { .. } => Origin::Bias,
            Affine::Scale { .. } => Origin::Scale,
            Affine::Normalize(_) => Origin::Normalize,
        };
        (origin, stage.activation, stage.affine.layout().unwrap_or(&numbers))
    }));
    let pass = Pass::new(gpu, &numbers, (&task.y, &task.x, task.z.as_deref()), &stages, task.aligned)?;
    let type_of = |tensor: Option<Tensor>| tensor.map_or(DataType::F32, |tensor| tensor.data_type);
    let types = Vec::from_iter(task.stages.iter().map(|stage| stage.affine.tensors().map(type_of)));
    let least = Activation::epsilon(task.y.data_type);
    Ok(Box::new(move |stream, args| {
        let addresses = [*args.y, args.x, args.z].map(|buffer| buffer.address());
        let mut job = Job { addresses, alpha: args.alpha, beta: args.beta, z_factor: args.z_factor, ..Job::zeroed() };
        for ((params, stage), types) in job.stages.iter_mut().zip(&args.stages).zip(&types) {
            let parameters = std::array::from_fn(|which| Floats::new(stage.parameters[which], types[which]));
            let [alpha, beta, gamma] = stage.coefficients;
            let (factors, epsilon) = (stage.factors, stage.epsilon);
            *params = StageParams { parameters, factors, epsilon, coefficients: [alpha, beta, gamma, least] };
        }
        pass.launch(stream, job)
    }))
}
