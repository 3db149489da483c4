//! Plans `tma.hip` and `wgrad.hip`: half-typed implicit GEMMs on Hopper, whose operands TMA loads.

mod cost;
mod params;
mod problem;
mod search;
mod tiling;

use anyroc_core::composite::{Composite, Run, Staged};
use anyroc_core::device::Device;
use anyroc_core::error::Result;
use anyroc_core::ops::convolution::Convolution;
use anyroc_core::ops::copy::Contiguous;
use anyroc_core::solver::{Plan, Task};
use anyroc_core::tensor::{Input, Output};

use self::params::{Params, ReduceParams};
pub use self::problem::Problem;
use self::search::for_each_tiling;
use self::tiling::Tiling;
use super::choice::Method;
use super::cost::Term;
use super::dgrad_fixup;
use super::staging::{Fusion, FusionArgs};
use super::tilings::{Pick, Ranking};
use crate::contraction::wgmma::{self, WARPGROUP_THREADS};
use crate::jit::source::Source;
use crate::runtime::Gpu;
use crate::runtime::kernel::Kernel;
use crate::runtime::loading::is_deferring;
use crate::runtime::tensor_map::BoxedTensor;

const MAIN: Source = Source::new("conv_tma", "conv/tma/tma.hip");
const WGRAD: Source = Source::new("conv_tma_wgrad", "conv/tma/wgrad.hip");
const REDUCE: Source = Source::new("conv_tma_reduce", "conv/tma/reduce.hip");
const REDUCE_THREADS: usize = 256;

/// A tiling's launches.
pub struct Launches {
    gpu: &'static Gpu,
    copies: [Staged; 2],
    tensors: [BoxedTensor; 2],
    is_wgrad: bool,
    main: (Kernel<Params>, usize, Params),
    reduce: Option<(Kernel<ReduceParams>, usize, ReduceParams)>,
    partial_bytes: usize,
}

fn main_kernel(gpu: &'static Gpu, tiling: &Tiling, fusion: Fusion) -> Result<Kernel<Params>> {
    let (problem, shape, threads) = (tiling.problem, tiling.shape, 3 * WARPGROUP_THREADS);
    let (kernel, mn_major) = match problem.is_wgrad() {
        true => (WGRAD.with_threads(threads), [true; 2]),
        false => {
            let kernel = MAIN
                .with_threads(threads)
                .constant("FIXED_BYTES", tiling.fixed_bytes())
                .constants(["IS_DGRAD", "SPLITS_K"], [problem.is_dgrad(), tiling.splits > 1]);
            (kernel, [problem.is_dgrad(), false])
        }
    };
    let kernel = wgmma::with_instruction(kernel, problem.data_type, shape.columns, Some(mn_major));
    gpu.kernel(
        fusion.specialise(kernel, problem.data_type, [shape.frags, shape.columns]).shared_bytes(tiling.shared_bytes()),
    )
}

impl Launches {
    pub fn new(
        gpu: &'static Gpu,
        composite: &mut Composite,
        task: &Task<Convolution>,
        tiling: &Tiling,
        fusion: Fusion,
    ) -> Result<Self> {
        let problem = tiling.problem;
        let mut copies = [Staged::default(), Staged::default()];
        for (at, bytes) in problem.copied_bytes.into_iter().enumerate().filter(|copy| copy.1 > 0) {
            // A plan from the cache would not say that its kernel has yet to be compiled.
            if is_deferring()
                && let Ok(problem) = Contiguous::new(task.operands()[at], &problem.operands[at])
            {
                gpu.catalog().of::<Contiguous>().forget(&Task { problem, aligned: task.aligned }, None);
            }
            copies[at] = composite.stage(task.operands()[at], &problem.operands[at], bytes, task.aligned)?;
        }
        // Another size of the layer may need it, and must not stall.
        let reduce = gpu.kernel(REDUCE.with_threads(REDUCE_THREADS).alias("T", problem.data_type))?;
        let params = tiling.reduce_params();
        let blocks = (params.elements as usize / 4).div_ceil(REDUCE_THREADS / params.lanes as usize);
        Ok(Self {
            gpu,
            copies,
            tensors: tiling.boxed_tensors(),
            is_wgrad: problem.is_wgrad(),
            main: (main_kernel(gpu, tiling, fusion)?, tiling.items().min(gpu.sm_count()), tiling.params()),
            reduce: tiling.reduces().then_some((reduce, blocks, params)),
            partial_bytes: if tiling.reduces() {
                tiling.splits * tiling.partial_elements() * size_of::<f32>()
            } else {
                0
            },
        })
    }

    pub fn run(&self, run: &Run, inputs: [Input; 2], output: Output, fusion: FusionArgs) -> Result<()> {
        let [first, second] = [self.copies[0].read(run, inputs[0])?, self.copies[1].read(run, inputs[1])?];
        let [input, other] = if self.is_wgrad { [second, first] } else { [first, second] };
        let (main, blocks, mut params) = self.main;
        params.input = self.gpu.boxed_map(&self.tensors[0], input)?;
        params.other = self.gpu.boxed_map(&self.tensors[1], other)?;
        params.to = params.to.bound(output, fusion);
        run.launch(output, |stream| {
            let Some((reduce, reduce_blocks, mut reduce_params)) = self.reduce else {
                return main.launch(stream, blocks, &params);
            };
            self.gpu.scratch(stream, [self.partial_bytes], |[partials]| {
                let mut params = params;
                (params.partials, reduce_params.partials) = (partials.address(), partials.address());
                reduce_params.output = output.address();
                main.launch(stream, blocks, &params)?;
                reduce.launch(stream, reduce_blocks, &reduce_params)
            })
        })
    }
}

/// A fused epilogue needs a tiling that does not split K.
pub fn tiling<'a>(
    gpu: &Gpu,
    task: &Convolution,
    problem: &'a Problem,
    pick: Pick,
    may_split: bool,
) -> Result<Tiling<'a>> {
    let mut ranking = Ranking::new(gpu, task, Method::Tma);
    for_each_tiling(gpu, problem, |tiling| {
        if may_split || tiling.splits == 1 {
            ranking.add(tiling)
        }
    });
    ranking.pick(pick).copied()
}

impl super::tilings::Tiling for Tiling<'_> {
    fn kernel_key(&self) -> usize {
        self.shape.columns + self.shape.frags + 4 * usize::from(self.splits > 1 && !self.problem.is_wgrad())
    }

    fn load_kernel(&self, gpu: &'static Gpu) -> Result<()> {
        main_kernel(gpu, self, Fusion::NONE).map(drop)
    }

    fn terms(&self, gpu: &Gpu) -> Vec<Term> {
        self.counts(gpu).into()
    }

    fn plan(&self, gpu: &'static Gpu, task: &Task<Convolution>) -> Result<Plan<Convolution>> {
        // A larger size of the layer may have no tiling that splits K.
        if is_deferring() {
            Self { splits: 1, ..*self }.load_kernel(gpu)?;
        }
        let mut composite = Composite::new(gpu);
        let launches = Launches::new(gpu, &mut composite, task, self, Fusion::NONE)?;
        dgrad_fixup::after_steps(gpu, composite, task, move |run, args| {
            launches.run(run, args.inputs, args.output, FusionArgs::default())
        })
    }
}
