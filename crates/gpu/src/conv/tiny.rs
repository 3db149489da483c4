//! Plans `tiny.hip`, for 1×1 convolutions as small as those of a squeeze-and-excitation block.

use anyroc_core::error::Result;
use anyroc_core::ops::convolution::{Convolution, Direction};
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::{DataType, Layout, Tensor};
use anyroc_core::{ensure, error};
use bytemuck::Zeroable;

use super::choice::modelled;
use crate::jit::source::{Source, twin};
use crate::runtime::Gpu;
use crate::summation::MAX_ROUNDINGS;
use crate::tile::Divisor;

pub const TINY: Solver<Gpu, Convolution> =
    modelled!(Tiny, |gpu, task, _| plan(gpu, task), ranks: 1, suited_to: |_, _| false, timed_if: |_, _| true);

const SOURCE: Source = Source::new("conv_tiny", "conv/tiny.hip");
const THREADS: usize = 128;
const MAX_PRODUCTS: usize = 1 << 22;

/// A thread's terms in flight.
const BATCH: usize = 5;

twin! {
    struct Params {
        inputs: [usize; 2],
        output: usize,
        rows: Divisor,
        outputs: u32,
        terms: u32,
        lane_bits: u32,
        unused: u32,
        strides: [u32; 2],
        term_strides: [u32; 2],
        output_strides: [u32; 2],
    }
}

/// The length and stride of a tensor's second dimension, and of all the others as one.
fn as_matrix(tensor: &Tensor) -> Option<[(usize, usize); 2]> {
    let [lens, strides] = [tensor.lens(), tensor.strides()].map(|all| [0, 2, 3, 4].map(|dim| all[dim]));
    let flat = Layout::new(&lens, &strides).ok()?.reshaped(&[lens.iter().product()])?;
    (tensor.span() < 1 << 31).then_some([(tensor.lens()[1], tensor.strides()[1]), flat.dims().next()?])
}

fn params(task: &Convolution) -> Result<Params> {
    let is_product = task.groups == 1 && task.filter() == [1; 3] && task.image() == task.output_image();
    let is_plain = !task.scaled && task.windows.iter().all(|window| window.pad == 0);
    ensure!(is_product && is_plain, Unsupported, "it is not a plain product of matrices");
    let data_type = task.x.data_type;
    ensure!(
        matches!(data_type, DataType::F32 | DataType::F16 | DataType::Bf16),
        Unsupported,
        "{data_type} is not supported"
    );
    let matrix = |tensor| as_matrix(tensor).ok_or_else(|| error!(Unsupported, "the pixels are not evenly spaced"));
    let ([x_channels, x_pixels], [w_inputs, w_outputs], [y_channels, y_pixels]) =
        (matrix(&task.x)?, matrix(&task.w)?, matrix(&task.y)?);
    // The output's dimensions in the inputs, the terms in the inputs, and the former in the output.
    let dims = match task.direction {
        Direction::Forward => [[x_pixels, w_outputs], [x_channels, w_inputs], [y_pixels, y_channels]],
        Direction::BackwardData => [[y_pixels, w_inputs], [y_channels, w_outputs], [x_pixels, x_channels]],
        Direction::BackwardWeights => [[y_channels, x_channels], [y_pixels, x_pixels], [w_outputs, w_inputs]],
    };
    let (outputs, terms) = (task.operands()[2].elements(), dims[1][0].0);
    ensure!(
        outputs.saturating_mul(terms) <= MAX_PRODUCTS && terms <= 4 * MAX_ROUNDINGS,
        Unsupported,
        "it is too large"
    );
    let [strides, term_strides, output_strides] = dims.map(|pair| pair.map(|(_, stride)| stride as u32));
    let (rows, lane_bits) = (Divisor::new(dims[0][0].0), terms.div_ceil(BATCH).next_power_of_two().min(32).ilog2());
    Ok(Params {
        rows,
        outputs: outputs as u32,
        terms: terms as u32,
        lane_bits,
        strides,
        term_strides,
        output_strides,
        ..Params::zeroed()
    })
}

/// If it takes the task: a thread's rounds of loads, and all the products.
pub(super) fn counts(task: &Convolution) -> Option<[f64; 2]> {
    let Params { outputs, terms, lane_bits, .. } = params(task).ok()?;
    Some([terms.div_ceil((BATCH as u32) << lane_bits), outputs * terms].map(f64::from))
}

fn plan(gpu: &'static Gpu, task: &Task<Convolution>) -> Result<Plan<Convolution>> {
    let params = params(task)?;
    let kernel = gpu.kernel(SOURCE.with_threads(THREADS).alias("T", task.x.data_type))?;
    let blocks = ((params.outputs as usize) << params.lane_bits).div_ceil(THREADS);
    Ok(Box::new(move |stream, args| {
        let mut params = params;
        (params.inputs, params.output) = (args.inputs.map(|input| input.address()), args.output.address());
        kernel.launch(stream, blocks, &params)
    }))
}
