//! The data gradient as a GEMM and col2im. The GEMM multiplies each pixel of `dy` by every tap of every input channel,
//! so few channels still fill its tiles and a stride costs no launches. col2im then adds up each element's products.

use anyroc_core::composite::{Composite, Run, Step};
use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::convolution::{Convolution, ConvolutionArgs, Direction, SPATIAL, Window, with_five_dims};
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::{DataType, Layout, Output, Tensor, VECTOR_BYTES};
use bytemuck::Zeroable;
use num_integer::Integer;

use super::choice::modelled;
use super::implicit::pointwise_step;
use super::lowering::{channels_last, first_contraction};
use super::repack::stage_filters;
use crate::cost::cheapest;
use crate::jit::source::{Source, twin};
use crate::runtime::Gpu;
use crate::runtime::kernel::Kernel;
use crate::summation::MAX_ROUNDINGS;
use crate::tile::Divisor;

pub const COL2IM: Solver<Gpu, Convolution> = modelled!(
    Col2im,
    |gpu, task, _| plan(gpu, task),
    ranks: 1,
    suited_to: |_, task| expected_gain(task) > 1.2,
    timed_if: |_, task| expected_gain(task) > 0.6,
);

const SOURCE: Source = Source::new("col2im", "conv/col2im.hip");
const THREADS: usize = 256;
const MAX_REPEATS: usize = 8;

/// The kernel's offsets and coordinates have 32 bits.
const MAX_INDEX: usize = 1 << 29;

twin! {
    struct Dimension {
        len: Divisor,
        gcd: Divisor,
        stride: Divisor,
        dilation: Divisor,
        pad: u32,
        pixels: u32,
        taps: u32,
        inverse: u32,
        dx_stride: usize,
        pixel_stride: usize,
        tap_stride: usize,
    }
}

twin! {
    struct Params {
        products: usize,
        dx: usize,
        alpha: f64,
        beta: f64,
        dims: [Dimension; SPATIAL],
        channels: Divisor,
        group_channels: Divisor,
        dx_image_stride: usize,
        dx_channel_stride: usize,
        image_stride: usize,
        group_stride: usize,
        channel_stride: usize,
        count: usize,
        repeats_images: u32,
        repeat_len: u32,
        repeat_step: u32,
        repeat_stride: u32,
        dx_repeat_stride: usize,
    }
}

/// The expected speed-up over an implicit GEMM, from an H100's times in nanoseconds and rates per nanosecond.
fn expected_gain(task: &Convolution) -> f64 {
    const LAUNCH: f64 = 4000.0;
    const BYTES: f64 = 2500.0;
    const GATHERED_ELEMENTS: f64 = 200.0;
    if task.direction != Direction::BackwardData {
        return 0.0;
    }
    // Two rates of multiplication, and the cost of a tile's loads of A as an addition to N.
    let (implicit_rate, gemm_rate, loading) = match task.x.data_type.size() {
        2 => (3e5, 1.2e5, 48.0),
        4 => (6e4, 4e4, 48.0),
        _ => (1e4, 1e4, 0.0),
    };
    let padded = |len: f64| (len / 32.0).ceil() * 32.0;
    let volume = |lens: [usize; SPATIAL]| lens.iter().map(|&len| len as f64).product::<f64>();
    let (inputs, outputs, taps) = (task.group_inputs() as f64, task.group_outputs() as f64, volume(task.filter()));
    let [x_pixels, y_pixels] =
        [task.image(), task.output_image()].map(|lens| volume(lens) * (task.batch() * task.groups) as f64);

    let k = outputs * taps / volume(task.windows.map(|window| window.stride));
    // A vendor's 16-bit kernels take all the phases at once.
    let vendor_takes_it = task.x.data_type.size() == 2 && task.group_inputs().is_multiple_of(8);
    let launches = if vendor_takes_it { 1 } else { task.phases() };
    let implicit = launches as f64 * LAUNCH + x_pixels * padded(k) * (padded(inputs) + loading) / implicit_rate;
    let gemm = y_pixels * padded(outputs) * padded(inputs * taps) / gemm_rate;
    let traffic = 2.0 * y_pixels * inputs * taps * task.x.data_type.accumulator().size() as f64 / BYTES;
    implicit / (2.0 * LAUNCH + gemm + traffic + x_pixels * inputs / GATHERED_ELEMENTS)
}

fn plan(gpu: &'static Gpu, task: &Task<Convolution>) -> Result<Plan<Convolution>> {
    ensure!(task.direction == Direction::BackwardData, Unsupported, "only backward-data is supported");
    let images = task.batch();
    let products =
        (task.y.elements() / images / task.group_outputs()).saturating_mul(task.w.elements() / task.w.lens()[0]);
    let max_products = MAX_INDEX.min(gpu.kept_scratch_bytes() / 2 / task.x.data_type.accumulator().size());
    let max_images = (max_products / products).min(MAX_INDEX / (task.x.elements() / images));
    let is_small = |window: &Window| window.pad.max(window.stride).max(window.dilation) < MAX_INDEX;
    ensure!(max_images > 0 && task.windows.iter().all(is_small), Unsupported, "one image has too many products");

    let mut composite = Composite::new(gpu);
    let (w, filters) = stage_filters(&mut composite, task, task.w.is_packed())?;
    let chunk = images.div_ceil(images.div_ceil(max_images));
    let whole = Chunk::new(gpu, task, &w, chunk)?;
    let rest = (!images.is_multiple_of(chunk)).then(|| Chunk::new(gpu, task, &w, images % chunk)).transpose()?;
    let [dy_step, dx_step] = [&task.y, &task.x].map(|tensor| tensor.strides()[0] * tensor.data_type.size());
    let products = composite.scratch(whole.product_bytes);
    Ok(composite.plan::<Convolution>(move |run, args| {
        let w = filters.read(run, args.inputs[1])?;
        (0..images).step_by(chunk).try_for_each(|first| {
            let (dy, dx) = (args.inputs[0].skip(first * dy_step), args.output.skip(first * dx_step));
            let part = rest.as_ref().filter(|_| first + chunk > images).unwrap_or(&whole);
            part.run(run, &ConvolutionArgs { inputs: [dy, w], output: dx, ..*args }, run.buffer(products))
        })
    }))
}

/// The products that an element of `dx` may have.
pub(super) fn most_terms(task: &Convolution) -> usize {
    let along = |dim: usize| {
        let Window { stride, dilation, .. } = task.windows[dim];
        let gcd = stride.gcd(&dilation);
        task.filter()[dim].div_ceil(stride / gcd).min(task.output_image()[dim].div_ceil(dilation / gcd))
    };
    (0..SPATIAL).map(along).product()
}

/// Adjacent elements of `dx` read adjacent pixels if the stride is small, and adjacent taps if it is large.
pub(super) fn has_planar_products(task: &Convolution) -> bool {
    let has_channel_runs = (channels_last(&task.w) || !task.w.is_packed()) && task.group_inputs() >= 8;
    task.windows[2].stride < 8
        && task.output_image()[2] >= if channels_last(&task.x) { 8 } else { 3 }
        && !has_channel_runs
}

/// The two launches for as many images as have their products in scratch memory at once.
struct Chunk {
    multiply: Step<Convolution>,
    gather: Kernel<Params>,
    params: Params,
    product_bytes: usize,
}

impl Chunk {
    fn new(gpu: &'static Gpu, task: &Task<Convolution>, w: &Tensor, images: usize) -> Result<Self> {
        let (data_type, columns) = (task.x.data_type, w.elements() / w.lens()[0]);
        let lens = [&[images, task.groups * columns][..], &task.output_image()].concat();
        let layout = if has_planar_products(task) { Layout::packed(&lens) } else { Layout::channels_last(&lens) }?;
        let products = with_five_dims(&Tensor::new(data_type.accumulator(), layout))?;

        let dy = Layout::new(&[&[images], &task.y.lens()[1..]].concat(), task.y.strides())?;
        let pointwise = Convolution {
            x: products,
            w: with_five_dims(&Tensor::new(data_type, Layout::packed(&[w.lens()[0], columns, 1])?))?,
            y: Tensor::new(data_type, dy),
            windows: [Window::default(); SPATIAL],
            ..task.problem.clone()
        };
        let is_step_aligned =
            images == task.batch() || task.y.strides()[0].is_multiple_of(VECTOR_BYTES / data_type.size());
        let inner_task = Task { problem: pointwise, aligned: task.aligned && is_step_aligned };
        let gemm = first_contraction(&inner_task).simplified();
        let multiply = pointwise_step(gpu, inner_task, &gemm, true)?;

        let is_used = |dim: usize| task.image()[dim] * task.output_image()[dim] * task.filter()[dim] > 1;
        let unused = (0..SPATIAL - 1).take_while(|&dim| !is_used(dim) && task.windows[dim].pad == 0).count();
        let repeats = Repeats::new(gpu, task, images);
        let kernel = SOURCE
            .with_threads(THREADS)
            .alias("T", data_type)
            .alias("Acc", products.data_type)
            .alias("Total", if most_terms(task) > MAX_ROUNDINGS { DataType::F64 } else { products.data_type })
            .constants(["RANK", "REPEATS"], [SPATIAL - unused, repeats.count])
            .constant("CHANNELS_LAST", channels_last(&task.x));
        let params = params(task, w, &products, repeats);
        Ok(Self { multiply, gather: gpu.kernel(kernel)?, params, product_bytes: products.bytes() })
    }

    fn run(&self, run: &Run, args: &ConvolutionArgs, products: Output) -> Result<()> {
        run.step(&self.multiply, &ConvolutionArgs { inputs: args.inputs, output: products, alpha: 1.0, beta: 0.0 })?;
        let (products, dx) = (products.address(), args.output.address());
        let params = Params { products, dx, alpha: args.alpha, beta: args.beta, ..self.params };
        run.launch(args.output, |stream| self.gather.launch(stream, params.count.div_ceil(THREADS), &params))
    }
}

/// The images or channels that one thread takes.
#[derive(Clone, Copy)]
pub(super) struct Repeats {
    count: usize,
    are_images: bool,
    /// How many there are, and how many threads share them.
    len: usize,
    step: usize,
}

impl Repeats {
    pub(super) fn new(gpu: &Gpu, task: &Convolution, images: usize) -> Self {
        let along = |count: usize, are_images: bool| {
            let len = if are_images { images } else { task.x.lens()[1] };
            Self { count, are_images, len, step: len.div_ceil(count) }
        };
        // Adjacent threads must still take whole sectors, and there must be enough to fill the GPU.
        let has_channels = task.groups == 1 && (!channels_last(&task.x) || task.x.lens()[1] >= 16 * MAX_REPEATS);
        let is_large = task.x.elements() / task.batch() * images >= 2048 * gpu.sm_count();
        let has_few_terms = most_terms(task) <= 2 * MAX_REPEATS;
        let mut all = Vec::from([along(1, true)]);
        all.extend(
            [true, false]
                .into_iter()
                .filter(|&images| is_large && has_few_terms && (images || has_channels))
                .map(|images| along(MAX_REPEATS, images)),
        );
        cheapest(all, |repeats| repeats.threads_per_element() * (1.0 + repeats.count as f64 / 16.0))
            .expect("there is one")
    }

    pub(super) fn threads_per_element(&self) -> f64 {
        self.step as f64 / self.len as f64
    }
}

/// A product's column is its weight's offset within a filter of `w`.
fn params(task: &Convolution, w: &Tensor, products: &Tensor, repeats: Repeats) -> Params {
    let (dx, column_stride) = (&task.x, products.strides()[1]);
    let dimension = |dim: usize| {
        let Window { pad, stride, dilation, .. } = task.windows[dim - 2];
        let euclid = (dilation as isize).extended_gcd(&(stride as isize));
        let gcd = euclid.gcd as usize;
        let inverse = euclid.x.rem_euclid((stride / gcd) as isize) as u32;
        let [len, gcd, stride, dilation] = [dx.lens()[dim], gcd, stride / gcd, dilation / gcd].map(Divisor::new);
        let [pad, pixels, taps] = [pad, products.lens()[dim], w.lens()[dim]].map(|count| count as u32);
        let [dx_stride, pixel_stride] = [dx, products].map(|tensor| tensor.strides()[dim]);
        let tap_stride = w.strides()[dim] * column_stride;
        Dimension { len, gcd, stride, dilation, pad, pixels, taps, inverse, dx_stride, pixel_stride, tap_stride }
    };
    let (repeated, channel_stride) = (usize::from(!repeats.are_images), w.strides()[1] * column_stride);
    Params {
        repeats_images: repeats.are_images.into(),
        repeat_len: repeats.len as u32,
        repeat_step: repeats.step as u32,
        repeat_stride: (repeats.step * [products.strides()[0], channel_stride][repeated]) as u32,
        dx_repeat_stride: repeats.step * dx.strides()[repeated],
        dims: [4, 3, 2].map(dimension),
        channels: Divisor::new([dx.lens()[1], repeats.step][repeated]),
        group_channels: Divisor::new(task.group_inputs()),
        dx_image_stride: dx.strides()[0],
        dx_channel_stride: dx.strides()[1],
        image_stride: products.strides()[0],
        group_stride: w.elements() / w.lens()[0] * column_stride,
        channel_stride,
        count: dx.elements() / task.batch() * products.lens()[0] / repeats.len * repeats.step,
        ..Params::zeroed()
    }
}
