//! The terms of each solver's estimated time. The direct kernels' are in `direct/cost.rs`.

use anyroc_core::ops::convolution::{Convolution, Direction, SPATIAL, Window};
use anyroc_core::solver::Task;
use anyroc_core::tensor::{DataType, Tensor};

use super::choice::Method;
use super::cost::Unit::{Dram, Math, Serial};
use super::cost::{self, Term, transfer_time};
use super::dgrad_fixup::pads_dy;
use super::implicit::{check_halo, check_pointwise, gains_from_repacking, is_tiny};
use super::lowering::{channels_last, contractions, first_contraction};
use super::weights::{Class, weights};
use super::{direct, few_outputs, halo, patches};
use crate::contraction::wgmma;
use crate::runtime::Gpu;
use crate::summation::check_vendor_convolution;

/// A strided dgrad's phases differ little, so only so many are looked at.
const SAMPLED_PHASES: usize = 8;

/// Outside the shapes that it is tuned for, cuDNN's first engine is now and then tens of times slower than expected.
const VENDOR_MARGIN: f64 = 1.5;

/// What our f32 estimates are multiplied by on a chip whose tensor cores are a quarter as fast, beside its FMA units, as
/// Hopper's. It is a guess, since the products are only a part of the time.
const SLOW_BF16X3: f64 = 2.5;

pub fn nanoseconds(gpu: &Gpu, task: &Task<Convolution>, method: Method) -> Option<f64> {
    let class = class(task, method);
    let time = match method {
        Method::Direct | Method::DirectWgmma => direct::nanoseconds(gpu, task, method == Method::DirectWgmma)?,
        _ => cost::nanoseconds(&terms(gpu, task, method)?, weights(method, class)),
    };
    let factor = match (method, class) {
        (Method::Patches, _) | (_, Class::Regular) => 1.0,
        (Method::Cudnn | Method::CudnnRepacked, _) => VENDOR_MARGIN,
        (_, Class::F32) if !gpu.arch.fast_bf16x3 => SLOW_BF16X3,
        _ => 1.0,
    };
    Some(time * factor)
}

fn class(task: &Convolution, method: Method) -> Class {
    let (inputs, outputs, filter) = (task.group_inputs(), task.group_outputs(), task.filter());
    let fill_tiles = |lens: [usize; 2], multiple| lens.iter().all(|&len| len >= 32 && len.is_multiple_of(multiple));
    let is_regular = match method {
        Method::Patches => fill_tiles([inputs * filter.iter().product::<usize>(), outputs], 8),
        Method::Cudnn | Method::CudnnRepacked => {
            let is_usual = |(taps, window): (usize, Window)| {
                window.stride <= 2 && (taps == 1 || (taps == 3 && window.dilation == 1))
            };
            let multiple = if task.direction == Direction::BackwardWeights { 32 } else { 8 };
            task.is_2d()
                && filter.into_iter().zip(task.windows).all(is_usual)
                && fill_tiles([inputs, outputs], multiple)
        }
        _ => false,
    };
    match task.x.data_type {
        DataType::F32 => Class::F32,
        _ if is_regular => Class::Regular,
        _ => Class::Half,
    }
}

fn volume(lens: [usize; SPATIAL]) -> f64 {
    lens.iter().map(|&len| len as f64).product()
}

fn flag(condition: bool) -> f64 {
    f64::from(u8::from(condition))
}

/// The M, N and K of the implicit GEMM, with a dgrad's phases side by side in M.
fn gemm_sizes(task: &Convolution) -> [f64; 3] {
    let (inputs, outputs, taps) = (task.group_inputs() as f64, task.group_outputs() as f64, volume(task.filter()));
    let [x_pixels, y_pixels] = [task.image(), task.output_image()].map(|lens| volume(lens) * task.batch() as f64);
    match task.direction {
        Direction::Forward => [y_pixels, outputs, inputs * taps],
        Direction::BackwardData => [x_pixels, inputs, outputs * (taps / task.phases() as f64).max(1.0)],
        Direction::BackwardWeights => [inputs * taps, outputs, y_pixels],
    }
}

/// The products of the busiest SM, in thousands, with tiles of this shape.
fn products(gpu: &Gpu, sizes: [f64; 3], tile: [f64; 3], splits_k: bool) -> f64 {
    let [m, n, k] = [0, 1, 2].map(|dim| (sizes[dim] / tile[dim]).ceil());
    let waves = m * n / gpu.sm_count() as f64;
    (if splits_k { waves } else { waves.ceil() }) * k * tile.iter().product::<f64>() / 1e3
}

fn terms(gpu: &Gpu, task: &Task<Convolution>, method: Method) -> Option<Vec<Term>> {
    let is_half = task.x.data_type != DataType::F32;
    let [is_dgrad, is_wgrad] = [Direction::BackwardData, Direction::BackwardWeights].map(|each| task.direction == each);
    let pass = |tensor: &Tensor| transfer_time(gpu, (tensor.elements() * tensor.data_type.size()) as f64);
    let ([x, w, y], written) = ([&task.x, &task.w, &task.y].map(pass), pass(task.operands()[2]));
    let (sizes, taps, is_planar) = (gemm_sizes(task), volume(task.filter()), !channels_last(&task.x));
    let [inputs, outputs] = [task.group_inputs(), task.group_outputs()];
    let is_aligned = inputs.is_multiple_of(8) && outputs.is_multiple_of(8);
    let (sms, fixes_up) = (gpu.sm_count() as f64, flag(pads_dy(task)));
    let mut terms = vec![(Serial, 1.0), (Dram, x + w + y - written), (Dram, written)];
    terms.extend_from_slice(&match method {
        Method::Direct | Method::DirectWgmma => return None,
        Method::Wgmma | Method::WgmmaRepacked => {
            let is_repacked = method == Method::WgmmaRepacked;
            (!is_repacked || gains_from_repacking(task)).then_some(())?;
            let sample = contractions(task).take(SAMPLED_PHASES).map(|op| wgmma::cycles(gpu, &op));
            let phases = task.phases() as f64;
            let cycles = sample.sum::<Option<f64>>()? * (phases / SAMPLED_PHASES as f64).max(1.0);
            // Each phase then writes a part of every sector.
            let passes = if is_dgrad && is_planar && !is_repacked { task.windows[2].stride - 1 } else { 0 };
            vec![
                (Serial, phases - 1.0),
                (Serial, fixes_up),
                (Serial, if is_repacked { x + w + y } else { 0.0 }),
                (Dram, written * passes as f64),
                (Math, if is_wgrad { 0.0 } else { cycles }),
                (Math, if is_wgrad { cycles } else { 0.0 }),
                (Math, products(gpu, sizes, [64.0, 32.0, 32.0], true) * flag(!is_planar && !is_aligned)),
            ]
        }
        Method::Halo => {
            (check_halo(task).is_ok() && task.phases() <= SAMPLED_PHASES).then_some(())?;
            let cycles = contractions(task).map(|op| halo::cycles(gpu, &op)).sum::<Option<f64>>()?;
            vec![(Serial, task.phases() as f64 - 1.0), (Serial, fixes_up), (Math, cycles)]
        }
        Method::Pointwise => {
            let op = check_pointwise(task).ok().map(|()| first_contraction(task))?;
            (wgmma::check_unsplit_halves(gpu, &op).is_ok() && !op.is_padded()).then_some(())?;
            let is_unit_stride = task.image() == task.output_image();
            let has_vectors = if is_planar { is_unit_stride && volume(task.image()) % 2.0 == 0.0 } else { is_aligned };
            let work = products(gpu, sizes, [128.0, 128.0, 64.0], false);
            vec![
                (Math, work),
                (Math, work * flag(!has_vectors)),
                (Dram, (x + y) * flag(!has_vectors)),
                (Serial, sizes[2]),
            ]
        }
        Method::Col2im | Method::FewOutputs => {
            let is_col2im = method == Method::Col2im;
            (if is_col2im { is_dgrad } else { few_outputs::check(task).is_ok() }).then_some(())?;
            let [source, result] = if is_col2im { [&task.y, &task.x] } else { [&task.x, &task.y] };
            let [k, n] = [source, result].map(|tensor| tensor.lens()[1] as f64);
            let gemm = [source.elements() as f64 / k, n * taps, k];
            vec![
                (Serial, products(gpu, gemm, [128.0, 32.0, if is_half { 64.0 } else { 32.0 }], true)),
                (Serial, products(gpu, gemm, [128.0, 128.0, 32.0], true)),
                (Serial, transfer_time(gpu, gemm[0] * gemm[1] * 4.0)),
                (Serial, result.elements() as f64 / sms),
                (Serial, w),
            ]
        }
        Method::Patches => {
            (patches::check(task).is_ok() && !is_tiny(gpu, task)).then_some(())?;
            let is_matrix = !is_planar && taps == 1.0 && task.image() == task.output_image();
            let windows = x * taps * volume(task.output_image()) / volume(task.image());
            let is_odd = is_half && !(outputs.is_multiple_of(8) && (inputs as f64 * taps) % 8.0 == 0.0);
            vec![
                (Serial, flag(!is_matrix) + flag(is_planar)),
                (Serial, windows * flag(!is_matrix) + y * flag(is_planar)),
                (Serial, flag(is_odd)),
                (Serial, (windows + w + y) * flag(is_odd)),
                (Serial, flag(is_wgrad)),
                (Math, products(gpu, sizes, [128.0, 32.0, 32.0], true)),
            ]
        }
        Method::Cudnn | Method::CudnnRepacked => {
            let is_repacked = method == Method::CudnnRepacked;
            let takes_it = !task.scaled && !is_tiny(gpu, task) && check_vendor_convolution(gpu, task).is_ok();
            takes_it.then_some(())?;
            // Its tensor-core kernels want aligned channels-last tensors, and it has to copy others.
            let is_matrix = taps == 1.0 && task.image() == task.output_image() && volume(task.image()) % 8.0 == 0.0;
            let copies = flag(is_half && (!is_aligned || (is_planar && (is_repacked || !is_matrix))));
            // It skips the phases of a dgrad that have no taps.
            let live = (taps / task.phases() as f64).min(1.0);
            let work = live * products(gpu, sizes, [128.0, 64.0, 64.0], true);
            vec![
                (Serial, copies),
                (Serial, copies * (x + w + y)),
                (Serial, flag(is_wgrad)),
                (Math, work),
                (Math, work * flag(!is_aligned)),
                (Math, work * flag(!task.is_2d())),
                (Math, work * flag(task.phases() > 1)),
                (Math, live * products(gpu, sizes, [128.0, 64.0, 64.0], is_wgrad)),
                (Math, sizes[0] * taps * flag(!is_wgrad) / sms),
            ]
        }
    });
    Some(terms)
}
