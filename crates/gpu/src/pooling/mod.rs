//! Pooling: one kernel for small 2-D windows, one for any window, and a separate path for global averages.

mod global;

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::pooling::{Extent, Pooling, Window};
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::{DataType, Layout, VECTOR_BYTES};
use bytemuck::Zeroable;

use crate::jit::source::{Source, Specialisation, twin};
use crate::runtime::Gpu;
use crate::tile::{Divisor, bits_type, vector_width};

pub(super) use global::GLOBAL_AVERAGE;
pub(super) const STRIPS: Solver<Gpu, Pooling> = Solver::exact("gpu-pooling-strips", plan_strips);
pub(super) const PIXELS: Solver<Gpu, Pooling> =
    Solver::exact("gpu-pooling-pixels", |gpu, task| plan(gpu, task, PIXELS_SOURCE.with_threads(THREADS), [1, 1]));

const STRIPS_SOURCE: Source = Source::new("pooling_strips", "pooling/strips.hip");
const PIXELS_SOURCE: Source = Source::new("pooling_pixels", "pooling/pixels.hip");
const THREADS: usize = 256;

/// The limit on the window and stride of `strips.hip`, which bounds its registers and the number of its variants.
const MAX_WINDOW: usize = 3;

twin! {
    struct Axis {
        window: usize,
        pad: usize,
        image: usize,
        pooled: usize,
        index_step: usize,
        stride: Divisor,
    }

    struct Params {
        input: usize,
        output: usize,
        indices: usize,
        alpha: f64,
        beta: f64,
        empty_result: f64,
        tiles: usize,
        tile_counts: [Divisor; 4],
        image: [usize; 5],
        pooled: [usize; 5],
        index_strides: [usize; 5],
        axes: [Axis; 3],
    }
}

/// The image, the pooled tensor, and the indices if there are any.
fn layouts(problem: &Pooling) -> Vec<&Layout> {
    let indices = problem.indices.as_ref().map(|indices| &indices.layout);
    [&problem.image, &problem.pooled].into_iter().chain(indices).collect()
}

/// The widest vector along `dim` that suits all these layouts and divides `run`.
fn width_along(task: &Task<Pooling>, dim: usize, layouts: &[&Layout], run: usize) -> usize {
    let is_dense = layouts.iter().all(|layout| layout.strides()[dim] == 1);
    let dims = layouts.iter().flat_map(|layout| layout.dims().enumerate());
    let steps = dims.map(|(at, (len, stride))| if at == dim { len } else { stride * usize::from(len > 1) });
    vector_width(task.aligned && is_dense, task.data_type.size(), steps.chain([run]))
}

fn plan_strips(gpu: &'static Gpu, task: &Task<Pooling>) -> Result<Plan<Pooling>> {
    let [depth, height, width] = task.extents;
    let is_small = |window: Window| window.len <= MAX_WINDOW && window.stride <= MAX_WINDOW && window.pad < window.len;
    ensure!(depth.window == Window::default() && depth.image == 1, Unsupported, "it is not 2-D");
    ensure!(is_small(height.window) && is_small(width.window), Unsupported, "the window is not small");
    let (layouts, stride) = (layouts(task), width.window.stride);
    let (mut run, mut widths) = (1, [1, 1]);
    if task.input_and_output()[1].strides()[1] != 1 {
        run = (VECTOR_BYTES / task.data_type.size() / stride.min(2)).max(1);
        widths = [width_along(task, 4, &layouts[..1], run * stride), width_along(task, 4, &layouts[1..], run)];
    }
    let mut spec = STRIPS_SOURCE.with_threads(THREADS).constant("RUN", run);
    spec = spec.constant("IMAGE_WIDTH", widths[0]).constant("POOLED_WIDTH", widths[1]);
    for (side, window) in [("H", height.window), ("W", width.window)] {
        for (name, value) in [("WINDOW", window.len), ("PAD", window.pad), ("STRIDE", window.stride)] {
            spec = spec.constant(&format!("{name}_{side}"), value);
        }
    }
    plan(gpu, task, spec, if task.backward { [height.window.stride, run * stride] } else { [1, run] })
}

/// `tile` is the rows and columns of the output that a thread computes.
fn plan(gpu: &'static Gpu, task: &Task<Pooling>, spec: Specialisation, tile: [usize; 2]) -> Result<Plan<Pooling>> {
    let (layouts, output) = (layouts(task), task.input_and_output()[1]);
    let (channels, lens) = (width_along(task, 1, &layouts, 0), output.lens());
    let counts = [lens[1] / channels, lens[2], lens[3].div_ceil(tile[0]), lens[4].div_ceil(tile[1])];
    let tiles = lens[0] * counts.iter().product::<usize>();

    // Out-of-bounds offsets are never dereferenced, but computing them must not overflow.
    let max_offset = |at: &&Layout| at.span() + 2 * (VECTOR_BYTES * at.strides()[4] + MAX_WINDOW * at.strides()[3]);
    let max_coordinates =
        task.extents.map(|at| at.image + at.window.len + 2 * (at.window.pad + at.window.stride) + 2 * VECTOR_BYTES);
    let fits_i32 = layouts.iter().map(max_offset).chain(max_coordinates).chain([tiles]).all(|size| size < 1 << 31);
    let spec = spec
        .variant("MODE", "PoolingMode", task.mode)
        .constant("BACKWARD", task.backward)
        .constant("PROPAGATES_NAN", task.propagates_nan)
        .alias("T", task.data_type)
        .alias("Compute", if task.has_long_sums() { DataType::F64 } else { task.data_type.accumulator() })
        .constant("INDEXED", task.indices.is_some())
        .alias("Index", bits_type(task.indices.map_or(1, |indices| indices.size)))
        .constant("IMAGE_INDICES", task.indices.is_some_and(|indices| indices.of_image))
        .alias("Int", if fits_i32 { "i32" } else { "i64" })
        .alias("Unsigned", if fits_i32 { "u32" } else { "u64" })
        .constant("CHANNELS", channels)
        .constant("CHANNELS_LAST", output.strides()[1] == 1)
        .constant("HAS_DEPTH", lens[2] > 1);
    let axes = std::array::from_fn(|dim| {
        let Extent { image, pooled, window: Window { len, pad, stride }, .. } = task.extents[dim];
        let index_step = task.indices.map_or(0, |indices| indices.steps[dim] as usize);
        Axis { window: len, pad, image, pooled, index_step, stride: Divisor::new(stride) }
    });
    let (kernel, tile_counts) = (gpu.kernel(spec)?, counts.map(Divisor::new));
    let mut params = Params { empty_result: task.empty_result(), tiles, tile_counts, axes, ..Params::zeroed() };
    let strides = [&mut params.image, &mut params.pooled, &mut params.index_strides];
    strides.into_iter().zip(layouts).for_each(|(strides, layout)| strides.copy_from_slice(layout.strides()));
    Ok(Box::new(move |stream, args| {
        let [input, output, indices] = [args.input, *args.output, *args.indices].map(|buffer| buffer.address());
        let params = Params { input, output, indices, alpha: args.alpha, beta: args.beta, ..params };
        kernel.launch(stream, tiles.div_ceil(THREADS), &params)
    }))
}
