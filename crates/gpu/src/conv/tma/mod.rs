//! Plans `tma.hip` and `wgrad.hip`: half-typed implicit GEMMs on Hopper, whose operands TMA loads.

mod cost;
mod params;
mod problem;
mod search;
mod tiling;

use anyroc_core::composite::{Composite, Run, Staging};
use anyroc_core::device::Device;
use anyroc_core::error::Result;
use anyroc_core::ops::convolution::Convolution;
use anyroc_core::ops::copy::Contiguous;
use anyroc_core::solver::{Plan, Task};
use anyroc_core::tensor::{Input, Output};

use self::params::Params;
pub use self::problem::Problem;
use self::search::for_each_tiling;
use self::tiling::Tiling;
use super::choice::Method;
use super::cost::Term;
use super::dgrad_fixup;
use super::reduce::Reduction;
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

/// A tiling's launches.
pub struct Launches {
    gpu: &'static Gpu,
    copies: Staging,
    tensors: [BoxedTensor; 3],
    stores_boxes: bool,
    is_wgrad: bool,
    main: (Kernel<Params>, usize, Params),
    reduction: Option<Reduction>,
}

fn main_kernel(gpu: &'static Gpu, tiling: &Tiling, fusion: Fusion) -> Result<Kernel<Params>> {
    let (problem, shape, threads) = (tiling.problem, tiling.shape, 3 * WARPGROUP_THREADS);
    let (kernel, mn_major) = match problem.is_wgrad() {
        true => (WGRAD.with_threads(threads), [true; 2]),
        false => {
            let kernel = MAIN
                .with_threads(threads)
                .constant("FIXED_BYTES", tiling.fixed_bytes())
                .constant("STORES_BOXES", tiling.stores_boxes)
                .constants(["IS_DGRAD", "SPLITS_K"], [problem.is_dgrad(), tiling.splits > 1]);
            (kernel, [problem.is_dgrad(), false])
        }
    };
    let kernel = wgmma::with_instruction(kernel, problem.data_type, shape.columns, Some(mn_major));
    let kernel = kernel.constants(["FRAGS", "COLUMNS"], [shape.frags, shape.columns]);
    gpu.kernel(fusion.specialise(kernel, problem.data_type).shared_bytes(tiling.shared_bytes()))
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
        let mut copies = Staging::default();
        for (at, bytes) in problem.copied_bytes.into_iter().enumerate().filter(|copy| copy.1 > 0) {
            let [own, staged] = [task.operands()[at], &problem.operands[at]];
            let (from, to) = if at < 2 { (own, staged) } else { (staged, own) };
            // A plan from the cache would not say that its kernel has yet to be compiled.
            if is_deferring()
                && let Ok(problem) = Contiguous::new(from, to)
            {
                gpu.catalog().of::<Contiguous>().forget(&Task { problem, aligned: task.aligned }, None);
            }
            copies.0[at] = composite.stage(from, to, bytes, task.aligned)?;
        }
        // Another size of the layer may need it, and must not stall.
        let reduction = Reduction::new(gpu, problem.data_type, tiling.partials(), tiling.splits)?;
        Ok(Self {
            gpu,
            copies,
            tensors: tiling.boxed_tensors(),
            is_wgrad: problem.is_wgrad(),
            main: (main_kernel(gpu, tiling, fusion)?, tiling.items().min(gpu.sm_count()), tiling.params()),
            stores_boxes: tiling.stores_boxes,
            reduction: tiling.reduces().then_some(reduction),
        })
    }

    pub fn run(&self, run: &Run, inputs: [Input; 2], output: Output, fusion: FusionArgs) -> Result<()> {
        self.copies.run(run, inputs, output, |inputs, output| self.multiply(run, inputs, output, fusion))
    }

    fn multiply(&self, run: &Run, [first, second]: [Input; 2], output: Output, fusion: FusionArgs) -> Result<()> {
        let [input, other] = if self.is_wgrad { [second, first] } else { [first, second] };
        let (main, blocks, mut params) = self.main;
        params.input = self.gpu.boxed_map(&self.tensors[0], input)?;
        params.other = self.gpu.boxed_map(&self.tensors[1], other)?;
        params.to = params.to.bound(output, fusion);
        if self.stores_boxes {
            params.output = self.gpu.boxed_map(&self.tensors[2], *output)?;
        }
        run.launch(output, |stream| match self.reduction {
            Some(reduction) => reduction.after(stream, output, |partials| {
                let mut params = params;
                params.partials = partials;
                main.launch(stream, blocks, &params)
            }),
            None => main.launch(stream, blocks, &params),
        })
    }
}

/// A fused epilogue needs a tiling that does not split K.
pub fn tiling<'a>(
    gpu: &Gpu,
    task: &Convolution,
    variants: &'a [Problem],
    pick: Pick,
    may_split: bool,
) -> Result<Tiling<'a>> {
    let mut ranking = Ranking::new(gpu, task, Method::Tma);
    for problem in variants {
        for_each_tiling(gpu, problem, |tiling| {
            if may_split || tiling.splits == 1 {
                ranking.add(tiling)
            }
        });
    }
    ranking.pick(pick).copied()
}

impl super::tilings::Tiling for Tiling<'_> {
    fn kernel_key(&self) -> usize {
        let epilogue = usize::from(self.splits > 1 && !self.problem.is_wgrad()) + 2 * usize::from(self.stores_boxes);
        4 * (self.shape.columns + self.shape.frags) + epilogue
    }

    fn load_kernel(&self, gpu: &'static Gpu) -> Result<()> {
        main_kernel(gpu, self, Fusion::NONE).map(drop)
    }

    fn terms(&self, gpu: &Gpu) -> Vec<Term> {
        self.counts(gpu).into()
    }

    fn plan(&self, gpu: &'static Gpu, task: &Task<Convolution>) -> Result<Plan<Convolution>> {
        // A larger size of the layer may have no tiling that splits K, and no later size copies its result.
        if is_deferring() {
            let stores_boxes = self.stores_boxes && self.problem.copied_bytes[2] == 0;
            Self { splits: 1, stages: [1; 2], stores_boxes, ..*self }.load_kernel(gpu)?;
        }
        let mut composite = Composite::new(gpu);
        let launches = Launches::new(gpu, &mut composite, task, self, Fusion::NONE)?;
        dgrad_fixup::after_steps(gpu, composite, task, move |run, args| {
            launches.run(run, args.inputs, args.output, FusionArgs::default())
        })
    }
}
