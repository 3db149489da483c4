//! Plans `direct.hip` and `wgrad.hip`: direct convolution on warp-level tensor cores, in any layout and geometry.

mod cost;
mod params;
mod problem;
mod search;
mod shared;
mod tiling;

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::convolution::Convolution;
use anyroc_core::solver::{Plan, Task};

use self::params::Params;
use self::problem::Correlation;
pub use self::search::for_each_tiling;
use self::tiling::Tiling;
use super::cost::Term;
use super::dgrad_fixup;
use crate::contraction::mma;
use crate::contraction::wgmma::{self, WARPGROUP_THREADS};
use crate::jit::source::Source;
use crate::runtime::Gpu;
use crate::runtime::kernel::Kernel;

const DIRECT: Source = Source::new("direct", "conv/direct/direct.hip");
const WGRAD: Source = Source::new("direct_wgrad", "conv/direct/wgrad.hip");
const HOPPER: Source = Source::new("direct_hopper", "conv/direct/hopper.hip");
const HOPPER_WGRAD: Source = Source::new("direct_hopper_wgrad", "conv/direct/hopper_wgrad.hip");
const PACK_WEIGHTS: Source = Source::new("direct_pack_weights", "conv/direct/pack_weights.hip");
const REDUCE: Source = Source::new("direct_reduce", "conv/direct/reduce.hip");

/// See `hopper.h`.
const MAX_WGMMA_N: usize = 192;

/// Of the kernels before and after the main one.
const THREADS: usize = 256;

pub fn correlation(gpu: &Gpu, task: &Task<Convolution>, uses_wgmma: bool) -> Result<Correlation> {
    let input = task.x.data_type;
    if uses_wgmma {
        wgmma::availability(gpu)?;
        ensure!(input.size() == 2, Unsupported, "{input} is not supported");
    }
    ensure!(mma::supports(gpu, input), Unsupported, "the tensor cores do not take {input}, or ANYROC_SPLIT_F32 is 0");
    let is_wide = task.groups == 1 || task.group_inputs().max(task.group_outputs()) >= 4;
    ensure!(is_wide, Unsupported, "groups of fewer than 4 channels would leave the tensor cores idle");
    Correlation::new(task)
}

impl super::tilings::Tiling for Tiling<'_> {
    fn kernel_key(&self) -> usize {
        let (accesses, store_width, sums_taps) = self.paths();
        [accesses, store_width, sums_taps.into()].into_iter().fold(self.shape.tile_n, |key, part| key * 16 + part)
    }

    fn load_kernel(&self, gpu: &'static Gpu) -> Result<()> {
        main_kernel(gpu, self).map(drop)
    }

    fn terms(&self, gpu: &Gpu) -> Vec<Term> {
        self.counts(gpu).into()
    }

    fn plan(&self, gpu: &'static Gpu, task: &Task<Convolution>) -> Result<Plan<Convolution>> {
        plan(gpu, task, self)
    }
}

fn main_kernel(gpu: &'static Gpu, tiling: &Tiling) -> Result<Kernel<Params>> {
    let (shape, data_type, is_wgrad) = (tiling.shape, tiling.problem.data_type, tiling.problem.is_wgrad());
    let (accesses, store_width, sums_taps) = tiling.paths();
    let threads = shape.warps * gpu.target.wave_size;
    let kernel = match shape.uses_wgmma {
        true => {
            let kernel = if is_wgrad { HOPPER_WGRAD } else { HOPPER }.with_threads(2 * threads);
            let n = if shape.tile_n > MAX_WGMMA_N { shape.tile_n / 2 } else { shape.tile_n };
            wgmma::with_register_instruction(kernel, data_type, n, is_wgrad)
                .constant("LOADER_THREADS", WARPGROUP_THREADS)
        }
        false => if is_wgrad { WGRAD } else { DIRECT }.with_threads(threads).constant("LOADER_THREADS", threads),
    };
    gpu.kernel(
        kernel
            .shared_bytes(tiling.shared_bytes())
            .alias("T", data_type)
            .constants(["USES_WGMMA", "SUMS_TAPS"], [shape.uses_wgmma, sums_taps])
            .constants(["ACCESSES", "STORE_WIDTH"], [accesses, store_width])
            .constants(["TILE_N", "M_FRAGS", "WARPS"], [shape.tile_n, shape.m_frags, shape.warps])
            .constants(["BLOCKS", "LOAD_REGISTERS"], [shape.blocks, shape.load_registers]),
    )
}

fn plan(gpu: &'static Gpu, task: &Task<Convolution>, tiling: &Tiling) -> Result<Plan<Convolution>> {
    let (problem, shape, params) = (tiling.problem, tiling.shape, tiling.params());
    let (is_wgrad, items) = (problem.is_wgrad(), tiling.tiles() * tiling.splits);
    let (main, blocks) = (main_kernel(gpu, tiling)?, items.min(gpu.sm_count() * shape.blocks));
    let typed = |source: Source| source.with_threads(THREADS).alias("T", problem.data_type);
    let pack = (!is_wgrad).then(|| gpu.kernel(typed(PACK_WEIGHTS))).transpose()?;
    // Another size of the layer may need it, and must not stall.
    let reduce = gpu.kernel(typed(REDUCE).constant("IS_WGRAD", is_wgrad))?;

    let stages = if is_wgrad { 0 } else { problem.groups * tiling.weight_sets() * tiling.steps() };
    let pack_blocks = (stages * tiling.k_vectors() * shape.tile_n).div_ceil(THREADS);
    let reduces = is_wgrad || tiling.splits > 1;
    let reduce_blocks = (tiling.tiles() * tiling.fragments() * 16 * tiling.output_columns().div_ceil(4))
        .div_ceil(THREADS / params.reduce_lanes as usize);
    let bytes = [stages * tiling.stage_bytes(), if reduces { items * tiling.partials() * size_of::<f32>() } else { 0 }];
    dgrad_fixup::after(gpu, task, move |run, args| {
        let [first, second] = args.inputs.map(|input| input.address());
        let mut params = params;
        (params.inputs, params.output) =
            (if is_wgrad { [second, first] } else { [first, second] }, args.output.address());
        run.launch(args.output, |stream| {
            gpu.scratch(stream, bytes, |[packed, partials]| {
                (params.packed, params.partials) = (packed.address(), if reduces { partials.address() } else { 0 });
                pack.map_or(Ok(()), |pack| pack.launch(stream, pack_blocks, &params))?;
                main.launch(stream, blocks, &params)?;
                if reduces { reduce.launch(stream, reduce_blocks, &params) } else { Ok(()) }
            })
        })
    })
}
