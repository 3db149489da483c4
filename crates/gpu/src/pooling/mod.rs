//! Pooling: one kernel for small 2-D windows, one for any window, and global averages apart.

mod global;

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::pooling::{Pooling, Window};
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::{DataType, Layout, VECTOR_BYTES};
use bytemuck::{Pod, Zeroable};

use crate::jit::source::{Source, Specialisation};
use crate::runtime::Gpu;
use crate::tile::{Divisor, bits_type, vector_width};

pub(super) use global::GLOBAL_AVERAGE;
pub(super) const STRIPS: Solver<Gpu, Pooling> = Solver::exact("gpu-pooling-strips", plan_strips);
pub(super) const PIXELS: Solver<Gpu, Pooling> = Solver::exact("gpu-pooling-pixels", plan_pixels);

const STRIPS_SOURCE: Source = Source::new("pooling_strips", "pooling/strips.hip");
const PIXELS_SOURCE: Source = Source::new("pooling_pixels", "pooling/pixels.hip");
const THREADS: usize = 256;

/// A strip's window and stride are at most this, which bounds both its registers and the number of kernels.
const SMALL: usize = 3;

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Extent {
    /// The window, the pad, the image's length, the pooled length, and what a step adds to an index.
    sizes: [usize; 5],
    stride: Divisor,
}

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Params {
    /// The input, the output and the indices.
    addresses: [usize; 3],
    scalars: [f64; 2],
    empty_result: f64,
    pieces: usize,
    counts: [Divisor; 4],
    /// Of the image, the pooled tensor and the indices.
    strides: [[usize; 5]; 3],
    extents: [Extent; 3],
}

impl crate::jit::source::Twin for Params {}

/// The image, the pooled tensor, and the indices if there are any.
fn layouts(problem: &Pooling) -> Vec<&Layout> {
    [&problem.image, &problem.pooled]
        .into_iter()
        .chain(problem.indices.as_ref().map(|indices| &indices.layout))
        .collect()
}

/// The elements that one access can move along a dimension of all these layouts, as a divisor of `run`.
fn width_along(task: &Task<Pooling>, dim: usize, layouts: &[&Layout], run: usize) -> usize {
    let is_dense = layouts.iter().all(|layout| layout.strides()[dim] == 1);
    let dims = layouts.iter().flat_map(|layout| layout.dims().enumerate());
    let steps = dims.map(|(at, (len, stride))| if at == dim { len } else { stride * usize::from(len > 1) });
    vector_width(task.aligned && is_dense, task.data_type.size(), steps.chain([run]))
}

fn plan_pixels(gpu: &'static Gpu, task: &Task<Pooling>) -> Result<Plan<Pooling>> {
    plan(gpu, task, PIXELS_SOURCE.with_threads(THREADS), [1, 1])
}

fn plan_strips(gpu: &'static Gpu, task: &Task<Pooling>) -> Result<Plan<Pooling>> {
    let [deep, high, wide] = task.extents;
    let is_small = |window: Window| window.len <= SMALL && window.stride <= SMALL && window.pad < window.len;
    ensure!(deep.window == Window::default() && deep.image == 1, Unsupported, "it is not 2-D");
    ensure!(is_small(high.window) && is_small(wide.window), Unsupported, "the window is not small");
    let (layouts, stride) = (layouts(task), wide.window.stride);
    let (mut run, mut widths) = (1, [1, 1]);
    if task.flow()[1].strides()[1] != 1 {
        run = (VECTOR_BYTES / task.data_type.size() / stride.min(2)).max(1);
        widths = [width_along(task, 4, &layouts[..1], run * stride), width_along(task, 4, &layouts[1..], run)];
    }
    let mut member = STRIPS_SOURCE.with_threads(THREADS).define("RUN", run);
    member = member.define("IMAGE_WIDTH", widths[0]).define("POOLED_WIDTH", widths[1]);
    for (side, window) in [("H", high.window), ("W", wide.window)] {
        for (name, value) in [("WINDOW", window.len), ("PAD", window.pad), ("STRIDE", window.stride)] {
            member = member.define(&format!("{name}_{side}"), value);
        }
    }
    plan(gpu, task, member, if task.backward { [high.window.stride, run * stride] } else { [1, run] })
}

/// A thread's piece of the output has these rows and columns.
fn plan(gpu: &'static Gpu, task: &Task<Pooling>, member: Specialisation, piece: [usize; 2]) -> Result<Plan<Pooling>> {
    let (layouts, output) = (layouts(task), task.flow()[1]);
    let (lanes, lens) = (width_along(task, 1, &layouts, 0), output.lens());
    let counts = [lens[1] / lanes, lens[2], lens[3].div_ceil(piece[0]), lens[4].div_ceil(piece[1])];
    let pieces = lens[0] * counts.iter().product::<usize>();

    // Offsets of elements that do not exist are never followed, but the arithmetic must leave room for them.
    let farthest =
        |layout: &&Layout| layout.span() + 2 * VECTOR_BYTES * layout.strides()[4] + 2 * SMALL * layout.strides()[3];
    let reaches =
        task.extents.map(|at| at.image + at.window.len + 2 * (at.window.pad + at.window.stride) + 2 * VECTOR_BYTES);
    let is_narrow = layouts.iter().map(farthest).chain(reaches).chain([pieces]).all(|size| size < 1 << 31);
    let member = member
        .define("MODE_NAME", format_args!("{:?}", task.mode))
        .define("BACKWARD", task.backward)
        .define("T", task.data_type)
        .define("Compute", if task.has_long_sums() { DataType::F64 } else { task.data_type.accumulator() })
        .define("INDEXED", task.indices.is_some())
        .define("Index", bits_type(task.indices.map_or(1, |indices| indices.size)))
        .define("OF_IMAGE", task.indices.is_some_and(|indices| indices.of_image))
        .define("Int", if is_narrow { "i32" } else { "i64" })
        .define("Unsigned", if is_narrow { "u32" } else { "u64" })
        .define("LANES", lanes)
        .define("CHANNELS_LAST", output.strides()[1] == 1)
        .define("DEEP", lens[2] > 1);
    let extents = std::array::from_fn(|dim| {
        let (extent, step) = (task.extents[dim], task.indices.map_or(0, |indices| indices.steps[dim] as usize));
        let Window { len, pad, stride } = extent.window;
        Extent { sizes: [len, pad, extent.image, extent.pooled, step], stride: Divisor::new(stride) }
    });
    let mut params = Params {
        empty_result: task.empty_result(),
        pieces,
        counts: counts.map(Divisor::new),
        extents,
        ..Params::zeroed()
    };
    params.strides.iter_mut().zip(layouts).for_each(|(strides, layout)| strides.copy_from_slice(layout.strides()));
    let kernel = gpu.kernel(member)?;
    Ok(Box::new(move |stream, args| {
        let addresses = [args.input, *args.output, *args.indices].map(|buffer| buffer.address());
        kernel.launch(
            stream,
            pieces.div_ceil(THREADS),
            &Params { addresses, scalars: [args.alpha, args.beta], ..params },
        )
    }))
}
