//! The terms of each solver's estimated time. Those of a solver that has many tilings are in its folder.

use anyroc_core::ops::convolution::{Convolution, Direction, SPATIAL, Window};
use anyroc_core::solver::Task;
use anyroc_core::tensor::{DataType, Tensor, VECTOR_BYTES};

use super::choice::Method;
use super::col2im::{Repeats, has_planar_products, most_terms};
use super::cost::Unit::{Dram, Loads, Math, Serial};
use super::cost::{self, Term, flag, transfer_time};
use super::dgrad_fixup::pads_dy;
use super::implicit::{
    check_groups, check_halo, check_pointwise, gains_from_repacking, is_tiny, suits_vendor_groups, without_upsampling,
};
use super::lowering::{channels_last, contractions, first_contraction};
use super::tilings::{Pick, with_tiling};
use super::weights::{Class, weights};
use super::{depthwise, few_outputs, grouped_wgrad, halo, patches, per_image, tiny, tma};
use crate::contraction::{Contraction, wgmma};
use crate::runtime::Gpu;
use crate::summation::{check_vendor_convolution, max_vendor_terms};

/// A strided dgrad's phases differ little, so only so many are looked at.
const SAMPLED_PHASES: usize = 8;

/// Outside the shapes that it is tuned for, cuDNN's first engine is now and then tens of times slower than expected.
const VENDOR_MARGIN: f64 = 1.4;

/// Within them, it is now and then twice as slow.
const REGULAR_VENDOR_MARGIN: f64 = 1.3;

/// Its f32 engines differ less.
const F32_VENDOR_MARGIN: f64 = 1.25;

/// What our f32 estimates are multiplied by on a chip whose tensor cores are a quarter as fast, beside its FMA units, as
/// Hopper's. It is a guess, since the products are only a part of the time.
const SLOW_BF16X3: f64 = 2.5;

pub fn counts(gpu: &Gpu, task: &Task<Convolution>, method: Method, pick: Pick) -> Option<(Class, Vec<Term>)> {
    let terms = match method.has_tilings() {
        true => with_tiling(gpu, task, method, pick, |tiling| tiling.terms(gpu)).ok(),
        false => terms(gpu, task, method),
    };
    Some((class(task, method), terms?))
}

pub fn needs_no_copies(gpu: &Gpu, task: &Task<Convolution>) -> bool {
    task.aligned
        && tma::Problem::variants(gpu, task).is_ok_and(|variants| variants[0].operands.each_ref() == task.operands())
}

pub fn nanoseconds(gpu: &Gpu, task: &Task<Convolution>, method: Method, pick: Pick) -> Option<f64> {
    let (class, terms) = counts(gpu, task, method, pick)?;
    let time = cost::nanoseconds(&terms, weights(method, class)?);
    let is_wide = task.group_inputs().min(task.group_outputs()) >= 48;
    let factor = match (method, class) {
        (Method::Patches | Method::PerImage | Method::Grouped | Method::Depthwise | Method::Tiny, _)
        | (_, Class::Matrix) => 1.0,
        // Our `mma` kernels are seldom so far ahead on wide layers that the risk matters.
        (Method::Cudnn | Method::CudnnRepacked, _) if is_wide && (!gpu.arch.wgmma || Method::Tma.is_skipped()) => 1.0,
        (_, Class::Regular) => REGULAR_VENDOR_MARGIN,
        (Method::Cudnn, Class::F32) => F32_VENDOR_MARGIN,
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
                && task.groups == 1
                && filter.into_iter().zip(task.windows).all(is_usual)
                && fill_tiles([inputs, outputs], multiple)
        }
        _ => false,
    };
    let is_vendor = method == Method::Cudnn || (method == Method::Patches && channels_last(&task.x));
    match task.x.data_type {
        DataType::F32 => Class::F32,
        _ if is_vendor && is_aligned_matrix(task) => Class::Matrix,
        _ if is_regular => Class::Regular,
        _ => Class::Half,
    }
}

/// Whether the convolution is a GEMM, or a batch of them, whose images' rows are whole vectors.
fn is_aligned_matrix(task: &Convolution) -> bool {
    let rows = match channels_last(&task.x) {
        true => [task.group_inputs(), task.group_outputs()],
        false => [task.image().iter().product(); 2],
    };
    task.groups == 1
        && task.filter() == [1; SPATIAL]
        && task.image() == task.output_image()
        && rows.iter().all(|len| len.is_multiple_of(8))
}

fn volume(lens: [usize; SPATIAL]) -> f64 {
    lens.iter().map(|&len| len as f64).product()
}

/// The M, N and K of the implicit GEMM, with a dgrad's phases and the groups among the pixels.
fn gemm_sizes(task: &Convolution) -> [f64; 3] {
    let (inputs, outputs, taps) = (task.group_inputs() as f64, task.group_outputs() as f64, volume(task.filter()));
    let images = (task.batch() * task.groups) as f64;
    let [x_pixels, y_pixels] = [task.image(), task.output_image()].map(|lens| volume(lens) * images);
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
    let has_output_vectors = task.operands()[2].lens()[1].is_multiple_of(VECTOR_BYTES / task.x.data_type.size());
    let (sms, fixes_up) = (gpu.sm_count() as f64, flag(pads_dy(task)));
    let mut terms = vec![(Serial, 1.0), (Dram, x + w + y - written), (Dram, written)];
    terms.extend_from_slice(&match method {
        Method::Direct
        | Method::DirectWgmma
        | Method::Tma
        | Method::Stem
        | Method::StemWgrad
        | Method::DepthwiseStaged
        | Method::Grouped => return None,
        Method::Wgmma | Method::WgmmaRepacked => {
            let is_repacked = method == Method::WgmmaRepacked;
            (check_groups(task).is_ok() && (!is_repacked || gains_from_repacking(task))).then_some(())?;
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
                (
                    Math,
                    task.operands()[2].elements() as f64 / sms * flag(!is_wgrad && !is_planar && !has_output_vectors),
                ),
            ]
        }
        Method::Halo => {
            (check_halo(task).is_ok() && task.phases() <= SAMPLED_PHASES).then_some(())?;
            let cycles = contractions(task).map(|op| halo::cycles(gpu, &op)).sum::<Option<f64>>()?;
            // It then moves single elements, which the threads of a warp take from different sectors.
            let [reads_elements, writes_elements] = [0, 2].map(|at| {
                let len = task.operands()[at].lens()[1];
                flag(!is_planar && !len.is_multiple_of(8)) * len.min(32) as f64
            });
            vec![
                (Serial, task.phases() as f64 - 1.0),
                (Serial, fixes_up),
                (Math, cycles),
                (Math, cycles * reads_elements),
                (Math, cycles * writes_elements),
                (Math, cycles * flag(is_planar && task.phases() > 1)),
            ]
        }
        Method::Pointwise => {
            let op = check_pointwise(task).ok().map(|()| first_contraction(task))?;
            // Without vectors of channels it is several times slower than the direct kernels.
            (wgmma::check_unsplit_halves(gpu, &op).is_ok() && !op.is_padded() && (is_planar || is_aligned))
                .then_some(())?;
            let is_unit_stride = task.image() == task.output_image();
            let is_multiple = |len: f64| !is_planar || (is_unit_stride && volume(task.image()) % len == 0.0);
            let has_vectors = is_multiple(2.0);
            let work = products(gpu, sizes, [128.0, 128.0, 64.0], false);
            vec![
                (Math, work),
                (Math, work * flag(!has_vectors)),
                (Dram, (x + y) * flag(!has_vectors)),
                (Serial, sizes[2]),
                (Math, work * flag(!is_multiple(8.0))),
                (Serial, sizes[2] * flag(!inputs.is_multiple_of(8))),
                (Math, work * flag(!is_unit_stride)),
            ]
        }
        Method::Col2im | Method::FewOutputs => {
            let is_col2im = method == Method::Col2im;
            (if is_col2im { is_dgrad } else { few_outputs::check(task).is_ok() }).then_some(())?;
            let [source, result] = if is_col2im { [&task.y, &task.x] } else { [&task.x, &task.y] };
            let [k, n] = [source, result].map(|tensor| (tensor.lens()[1] / task.groups) as f64);
            let threads = if is_col2im { Repeats::new(gpu, task, task.batch()).threads_per_element() } else { 1.0 };
            let gemm = [source.elements() as f64 / k, n * taps, k];
            vec![
                (Serial, products(gpu, gemm, [128.0, 32.0, if is_half { 64.0 } else { 32.0 }], true)),
                (Serial, products(gpu, gemm, [128.0, 128.0, 32.0], true)),
                (Serial, transfer_time(gpu, gemm[0] * gemm[1] * 4.0)),
                (Serial, result.elements() as f64 / sms * threads),
                (Serial, w),
                (Serial, written),
                (Serial, transfer_time(gpu, gemm[0] * gemm[1] * 4.0) * flag(is_planar && task.phases() > 1)),
                // The gather's adjacent threads then read different sectors.
                (Serial, gemm[0] * gemm[1] / sms * flag(is_col2im && has_planar_products(task) != is_planar)),
                (Serial, gemm[0] * gemm[1] / sms * flag(is_col2im && !is_planar && inputs % 8 != 0)),
                // A warp takes as long as its element with the most terms.
                (Serial, result.elements() as f64 / sms * threads * most_terms(task) as f64 * flag(is_col2im)),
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
                // A sum that is too long for cuBLAS is split.
                (Serial, (x + y) * flag(sizes[2] > max_vendor_terms(task.x.data_type, task.x.data_type) as f64)),
                (Math, products(gpu, sizes, [128.0, 32.0, 32.0], true)),
                (Serial, windows * flag(!is_matrix && is_wgrad)),
                (Serial, y * flag(is_odd && !is_wgrad)),
            ]
        }
        Method::Tiny => {
            let [rounds, products] = tiny::counts(task)?;
            vec![(Serial, rounds), (Loads, products / sms)]
        }
        Method::PerImage => {
            let results = (task.batch() * per_image::partials(gpu, task).ok()?.elements()) as f64;
            let (plane, images) = (volume(task.image()), task.batch() as f64);
            let tiles = |side: f64| (inputs as f64 / side).ceil() * (outputs as f64 / side).ceil() * images;
            let is_misaligned = flag(is_half && plane % 8.0 != 0.0);
            vec![
                (Serial, transfer_time(gpu, 4.0 * results)),
                (Serial, is_misaligned),
                (Dram, (x + y) * is_misaligned),
                (Loads, (tiles(64.0) / sms).ceil() * plane.min(8192.0)),
                (Math, tiles(64.0) * plane / sms),
                (Math, tiles(64.0) * plane / sms * is_misaligned),
                (Math, tiles(128.0) * plane / sms),
            ]
        }
        Method::Depthwise => {
            let (unstrided, upsample) = without_upsampling(task);
            (task.groups > 1 && unstrided.phases() <= SAMPLED_PHASES).then_some(())?;
            let of_phase = |op: Contraction| match op.k.size() {
                0 => Some(op.outputs() as f64),
                _ => depthwise::Direct::new(&op, is_wgrad, upsample).ok()?.warp_instructions(),
            };
            let instructions = contractions(&unstrided).map(of_phase).sum::<Option<f64>>()? / sms;
            // Adjacent threads then take different sectors.
            let lanes = depthwise::Direct::new(&first_contraction(&unstrided), is_wgrad, upsample)
                .ok()
                .and_then(|direct| direct.best_lanes());
            let sectors = flag(!is_planar) * (16.0 / lanes.unwrap_or(1) as f64 - 1.0).max(0.0);
            vec![
                (Serial, unstrided.phases() as f64 - 1.0),
                (Serial, fixes_up),
                (Serial, flag(is_wgrad)),
                (Serial, (inputs as f64 * taps) * flag(is_wgrad)),
                (Serial, (task.w.elements() as f64) / sms),
                (Dram, written * (unstrided.phases() - 1) as f64),
                (Math, instructions),
                (Math, instructions * flag(is_planar)),
                (Math, instructions * sectors),
                (Math, instructions * flag(is_wgrad)),
                (Math, instructions * flag(inputs > 1)),
            ]
        }
        Method::GroupedWgrad => {
            let [products, vectors, elements] =
                grouped_wgrad::counts(gpu, &is_wgrad.then(|| first_contraction(task))?)?;
            let weights = task.w.elements() as f64;
            vec![
                (Serial, weights / sms),
                (Serial, weights / task.groups as f64),
                (Math, products / sms),
                (Loads, vectors / sms),
                (Loads, elements / sms),
                (Loads, sizes[2] / sms),
                (Loads, sizes[2] / sms * flag(task.output_image()[1] == 1)),
            ]
        }
        Method::Cudnn | Method::CudnnRepacked => {
            let is_repacked = method == Method::CudnnRepacked;
            let takes_it = !task.scaled && !is_tiny(gpu, task) && check_vendor_convolution(gpu, task).is_ok();
            (takes_it && (task.groups == 1 || suits_vendor_groups(task))).then_some(())?;
            // Its tensor-core kernels want aligned channels-last tensors, and it has to copy others.
            let is_in_place = if is_planar { !is_repacked && is_aligned_matrix(task) } else { is_aligned };
            let copies = flag(is_half && !is_in_place);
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
                (Math, work * flag(is_planar)),
                (Math, work * flag(is_wgrad)),
                (Math, work * flag(task.phases() > 1)),
                (Math, live * products(gpu, sizes, [128.0, 64.0, 64.0], is_wgrad)),
                (Math, sizes[0] * taps * flag(!is_wgrad) / sms),
                // It takes a GEMM for each image.
                (Loads, volume(task.image()) * flag(is_wgrad && is_planar && is_in_place)),
            ]
        }
    });
    Some(terms)
}
