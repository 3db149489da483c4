//! Plans `correlate.hip` and `wgrad.hip`: half-typed, channels-last depthwise layers through shared memory.

mod tiling;

use anyroc_core::error;
use anyroc_core::error::Result;
use anyroc_core::ops::convolution::{Convolution, Direction};
use anyroc_core::solver::{Plan, Stream, Task};
use anyroc_core::tensor::{Input, Output};
use bytemuck::Zeroable;

use self::tiling::{Problem, Tiling};
use super::choice::Method;
use super::cost::Term;
use super::dgrad_fixup;
use super::reduce::{Partials, Reduction};
use super::staging::{Fusion, FusionArgs};
use super::tilings::{Pick, Ranking};
use crate::contraction::mma;
use crate::jit::source::{Source, twin};
use crate::runtime::Gpu;
use crate::runtime::kernel::Kernel;
use crate::runtime::loading::is_deferring;
use crate::tile::Divisor;

const CORRELATE: Source = Source::new("depthwise_staged", "conv/depthwise_staged/correlate.hip");
const WGRAD: Source = Source::new("depthwise_staged_wgrad", "conv/depthwise_staged/wgrad.hip");

twin! {
    struct Image {
        box_lens: [Divisor; 2],
        pieces: Divisor,
        lens: [u32; 3],
        strides: [u32; 3],
        starts: [i32; 2],
        columns: u32,
        piece_len: u32,
        box_offset: u32,
        unused: u32,
    }

    struct Params {
        x: usize,
        other: usize,
        output: usize,
        bias: usize,
        coefficients: [f64; 4],
        images: [Image; 2],
        channel_runs: Divisor,
        boxes: [Divisor; 2],
        slots: [Divisor; 2],
        box_images: u32,
        items: u32,
        parts: u32,
        channels: u32,
        stage_bytes: u32,
        w_first: i32,
        w_strides: [i32; 5],
        unused: i32,
    }
}

pub fn tiling<'a>(gpu: &Gpu, task: &'a Task<Convolution>, pick: Pick) -> Result<Tiling<'a>> {
    // Of NVIDIA's chips, those with our tensor cores have `cp.async`.
    mma::availability(gpu)?;
    let mut ranking = Ranking::new(gpu, task, Method::DepthwiseStaged);
    Problem::new(task)?.for_each_tiling(gpu, |tiling| ranking.add(tiling));
    ranking.pick(pick).copied()
}

impl super::tilings::Tiling for Tiling<'_> {
    fn kernel_key(&self) -> usize {
        self.tile.into_iter().fold(self.channels, |key, len| key * 16 + len)
    }

    fn load_kernel(&self, gpu: &'static Gpu) -> Result<()> {
        self.kernel(gpu, Fusion::NONE, self.is_ragged()).map(drop)
    }

    fn terms(&self, gpu: &Gpu) -> Vec<Term> {
        self.counts(gpu).into()
    }

    fn plan(&self, gpu: &'static Gpu, task: &Task<Convolution>) -> Result<Plan<Convolution>> {
        if !self.problem.is_wgrad() {
            let launch = self.launcher(gpu, Fusion::NONE)?;
            return dgrad_fixup::after(gpu, task, move |run, args| {
                run.launch(args.output, |stream| launch(stream, args.inputs, args.output, FusionArgs::default()))
            });
        }
        // Another size of the layer may need it, and must not stall.
        if is_deferring() {
            self.kernel(gpu, Fusion::NONE, true)?;
        }
        let partials = Partials::by_tap(&task.w).ok_or_else(|| error!(Internal, "dw's taps are not evenly spaced"))?;
        let reduction = Reduction::new(gpu, task.w.data_type, partials, self.parts)?;
        let (kernel, params) = (self.kernel(gpu, Fusion::NONE, self.is_ragged())?, self.params());
        let blocks = self.parts * self.channel_runs();
        Ok(Box::new(move |stream, args| {
            let [other, x] = args.inputs.map(Input::address);
            reduction.after(stream, args.output, |output| {
                kernel.launch(stream, blocks, &Params { x, other, output, ..params })
            })
        }))
    }
}

impl Tiling<'_> {
    fn kernel(&self, gpu: &'static Gpu, fusion: Fusion, is_ragged: bool) -> Result<Kernel<Params>> {
        let (problem, task) = (self.problem, self.problem.task);
        let kernel = if problem.is_wgrad() { WGRAD } else { CORRELATE }
            .with_threads(self.threads())
            .shared_bytes(self.shared_bytes())
            .constants(["BLOCKS", "CHANNELS", "GROUP"], [self.max_blocks(), self.channels, task.group_inputs()])
            .constants(["FILTER_W", "FILTER_H"], problem.filter)
            .constants(["STRIDE", "UPSAMPLE"], [problem.stride, problem.upsample])
            .constants(["PHASE_W", "PHASE_H"], problem.phases())
            .constants(["TILE_W", "TILE_H"], self.tile)
            .constant("IS_RAGGED", is_ragged);
        gpu.kernel(fusion.specialise(kernel, task.x.data_type))
    }

    fn params(&self) -> Params {
        let (problem, task) = (self.problem, self.problem.task);
        let image = |side: usize| {
            let start = |dim: usize| (problem.starts[dim] + problem.phases()[dim] as isize) / problem.upsample as isize;
            let [lens, strides] = [problem.images[side].lens(), problem.images[side].strides()];
            let ([width, height], pieces) = (self.box_lens()[side], self.copy(side).0);
            Image {
                box_lens: self.box_lens()[side].map(Divisor::new),
                lens: [4, 3, 0].map(|dim| lens[dim] as u32),
                strides: [4, 3, 0].map(|dim| strides[dim] as u32),
                starts: [0, 1].map(|dim| if side == 0 { start(dim) as i32 } else { 0 }),
                pieces: Divisor::new(pieces),
                columns: (width * pieces * self.slots[2]) as u32,
                piece_len: height.div_ceil(pieces) as u32,
                unused: 0,
                box_offset: (side * self.box_pixels()[0] * 2 * self.channels) as u32,
            }
        };
        let [across, down, input, output] = [4, 3, 1, 0].map(|dim| task.w.strides()[dim] as i32);
        let (group, [width, height]) = (output * task.group_outputs() as i32, problem.filter.map(|taps| taps as i32));
        let (w_first, w_strides) = match task.direction {
            Direction::BackwardData => {
                ((width - 1) * across + (height - 1) * down, [-across, -down, output, input, group])
            }
            _ => (0, [across, down, input, output, group]),
        };
        Params {
            images: [0, 1].map(image),
            channel_runs: Divisor::new(self.channel_runs()),
            boxes: self.boxes().map(Divisor::new),
            slots: [0, 1].map(|dim| Divisor::new(self.slots[dim])),
            box_images: self.slots[2] as u32,
            items: self.items() as u32,
            parts: self.parts as u32,
            channels: task.x.lens()[1] as u32,
            stage_bytes: self.stage_bytes() as u32,
            w_first,
            w_strides,
            ..Params::zeroed()
        }
    }

    /// For a forward pass or a dgrad.
    pub fn launcher(
        &self,
        gpu: &'static Gpu,
        fusion: Fusion,
    ) -> Result<impl Fn(Stream, [Input; 2], Output, FusionArgs) -> Result<()> + use<>> {
        let (kernel, params, blocks) =
            (self.kernel(gpu, fusion, false)?, self.params(), self.parts * self.channel_runs());
        Ok(move |stream, inputs: [Input; 2], y: Output, FusionArgs { bias, coefficients }| {
            let [x, other] = inputs.map(Input::address);
            kernel.launch(stream, blocks, &Params { x, other, output: y.address(), bias, coefficients, ..params })
        })
    }
}
