//! Plans `naive.hip`, which compiles in a fraction of the time that the fast kernels take. See `stalls.rs`.

use anyroc_core::error::Result;
use anyroc_core::ops::convolution::{Convolution, Direction, Window};
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::DataType;
use anyroc_core::{ensure, error};
use bytemuck::Zeroable;

use crate::jit::source::{Source, twin};
use crate::runtime::Gpu;
use crate::tile::Divisor;

/// It is listed so that it can be skipped and tested, and is never a task's lasting choice.
pub const NAIVE: Solver<Gpu, Convolution> =
    Solver::exact(NAME, |_, _| Err(error!(Unsupported, "it only stands in for kernels that are being compiled")))
        .with_variants(|gpu, task| Ok(vec![plan(gpu, task)?]))
        .suited_to(|_, _| false)
        .timed_if(|_, _| false);

pub(super) const NAME: &str = "gpu-conv-naive";
const SOURCE: Source = Source::new("conv_naive", "conv/naive.hip");
const SIDE: usize = 32;

/// Of one SM. Each takes about a microsecond, and a call should take far less than the compile that it bridges.
const MAX_STEPS: usize = 40_000;

twin! {
    struct Axis {
        rows: Divisor,
        terms: Divisor,
        phases: Divisor,
        row_step: u32,
        term_step: u32,
        start: u32,
        len: u32,
        row_stride: u32,
        term_stride: u32,
        output_stride: u32,
        other_stride: u32,
    }

    struct Params {
        image: usize,
        other: usize,
        output: usize,
        axes: [Axis; 4],
        column_tiles: Divisor,
        tiles: u32,
        rows: u32,
        columns: u32,
        terms: u32,
        other_stride: u32,
        output_stride: u32,
    }
}

fn params(gpu: &Gpu, task: &Convolution) -> Result<Params> {
    let Convolution { x, w, y, direction, .. } = task;
    let is_float = matches!(x.data_type, DataType::F32 | DataType::F16 | DataType::Bf16);
    ensure!(is_float && task.groups == 1 && !task.scaled, Unsupported, "only plain, ungrouped layers are supported");
    let reach = |(dim, window): (usize, &Window)| {
        let lens = [(task.output_image()[dim], window.stride), (task.filter()[dim], window.dilation), (1, window.pad)];
        lens.map(|(len, step)| len.saturating_mul(step))
    };
    let counts = [x, w, y].map(|tensor| tensor.span().max(tensor.elements()));
    let is_small = task.windows.iter().enumerate().flat_map(reach).chain(counts).all(|count| count < 1 << 29);
    ensure!(is_small, Unsupported, "an offset is too large");

    // The dimension of the rows in the image and the output, and that of the terms in the image and the other input.
    let ([image, other, output], [row_dims, term_dims]) = match direction {
        Direction::Forward => ([x, w, y], [[0, 0], [1, 1]]),
        Direction::BackwardData => ([y, w, x], [[0, 0], [1, 0]]),
        Direction::BackwardWeights => ([x, y, w], [[1, 1], [0, 0]]),
    };
    let axis = |[in_output, in_other]: [usize; 2]| Axis {
        rows: Divisor::new(output.lens()[in_output]),
        terms: Divisor::new(other.lens()[in_other]),
        output_stride: output.strides()[in_output] as u32,
        other_stride: other.strides()[in_other] as u32,
        ..Axis::zeroed()
    };
    let [width, height, depth] = [4, 3, 2].map(|dim| {
        let Window { pad, stride, dilation, .. } = task.windows[dim - 2];
        let [pad, step, dilation] = [pad, stride, dilation].map(|len| len as u32);
        let (phases, [row_step, term_step, start]) = match direction {
            Direction::Forward => (1, [step, dilation, pad.wrapping_neg()]),
            Direction::BackwardData => (stride, [1, dilation.wrapping_neg(), pad]),
            Direction::BackwardWeights => (1, [dilation, step, pad.wrapping_neg()]),
        };
        let (phases, len, row_stride) = (Divisor::new(phases), image.lens()[dim] as u32, image.strides()[dim] as u32);
        Axis { phases, row_step, term_step, start, len, row_stride, ..axis([dim; 2]) }
    });
    let [row_stride, term_stride] = [row_dims[0], term_dims[0]].map(|dim| image.strides()[dim] as u32);
    let columns = output.lens()[1 - row_dims[1]];
    let (rows, terms) = (output.elements() / columns, other.elements() / columns);
    let tiles = rows.div_ceil(SIDE) * columns.div_ceil(SIDE);
    ensure!(tiles.div_ceil(gpu.sm_count()) * terms.div_ceil(SIDE) <= MAX_STEPS, Unsupported, "it would take too long");
    Ok(Params {
        axes: [width, height, depth, Axis { row_stride, term_stride, ..axis([row_dims[1], term_dims[1]]) }],
        column_tiles: Divisor::new(columns.div_ceil(SIDE)),
        tiles: tiles as u32,
        rows: rows as u32,
        columns: columns as u32,
        terms: terms as u32,
        other_stride: other.strides()[1 - term_dims[1]] as u32,
        output_stride: output.strides()[1 - row_dims[1]] as u32,
        ..Params::zeroed()
    })
}

pub(super) fn plan(gpu: &'static Gpu, task: &Task<Convolution>) -> Result<Plan<Convolution>> {
    let (params, is_wgrad) = (params(gpu, task)?, task.direction == Direction::BackwardWeights);
    let kernel = gpu.kernel(SOURCE.with_threads(SIDE * SIDE).alias("T", task.x.data_type))?;
    Ok(Box::new(move |stream, args| {
        let [image, other] = [is_wgrad, !is_wgrad].map(|is_second| args.inputs[usize::from(is_second)].address());
        kernel.launch(stream, params.tiles as usize, &Params { image, other, output: args.output.address(), ..params })
    }))
}
