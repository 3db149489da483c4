//! Which solver a GEMM gets on NVIDIA's tensor cores: the one whose model gives the least time.

use anyroc_core::ops::blas::Gemm;
use anyroc_core::solver::Task;
use anyroc_core::tensor::{DataType, VECTOR_BYTES};

use super::{
    contraction, padding, small_k, split_k, streaming, streaming_contraction, tma, unaligned, unaligned_contraction,
    wgmma_contraction,
};
use crate::arch::TensorCores;
use crate::contraction::{mma, wgmma};
use crate::cost::Model;
use crate::runtime::Gpu;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Method {
    SmallK,
    Streaming,
    Wgmma,
    Tma,
    Unaligned,
    SplitK,
    Padded,
    Vendor,
}

/// Below this many elements in all three matrices, a launch takes longer than any solver's work.
const MIN_ELEMENTS: usize = 1 << 19;

/// The streaming kernel wins only where one size is at most this. Where the vendor has aligned halves, it is less.
const MAX_STREAMING_SIZE: usize = 200;
const MAX_ALIGNED_STREAMING_SIZE: usize = 64;

/// What the vendor's time is multiplied by. It needs no compile, so it wins a near tie on aligned halves. On others it
/// is now and then far slower than its model.
const ALIGNED_MARGIN: f64 = 0.85;
const OTHER_MARGIN: f64 = 1.1;

/// With so few rows, the small-K kernel is often slower than its model.
const FEW_ROWS: usize = 48;
const FEW_ROWS_MARGIN: f64 = 1.4;

/// The microseconds that the passes after a split-K's first take.
const SPLIT_K_TIME: f64 = 6.0;
const F32_SPLIT_K_TIME: f64 = 10.0;

const VENDOR_F32: Model<10> = Model {
    launch: 7.0,
    added: [0.0, 4.2e-3, 0.0, 0.0, 0.0, 5.3e-3, 0.0, 0.54, 0.0, 0.0],
    overlapped: [1.1, 6.2e-4, 4.5e-6, 1.9e-2, 2.7e-2, 8.0e-3, 0.0, 0.21, 0.0, 1.0],
};
const VENDOR_ALIGNED: Model<10> = Model {
    launch: 7.1,
    added: [2.4e-2, 0.0, 0.0, 0.13, 0.0, 4.9e-4, 0.0, 0.0, 0.0, 0.0],
    overlapped: [0.9, 1.2e-3, 1.0e-7, 8.3e-2, 1.1e-3, 5.3e-5, 0.0, 0.0, 0.0, 0.0],
};
const VENDOR_MISALIGNED: Model<10> = Model {
    launch: 7.7,
    added: [0.75, 0.0, 0.0, 0.19, 0.0, 6.4e-4, 0.0, 0.0, 0.0, 0.38],
    overlapped: [0.15, 6.6e-3, 4.5e-8, 0.17, 6.2e-3, 5.5e-4, 1.2, 0.0, 0.0, 0.42],
};
const PADDED: Model<10> = Model {
    launch: 9.9,
    added: [0.6, 1.5e-4, 0.0, 0.23, 0.0, 9.1e-5, 0.0, 2.4, 0.0, 2.0],
    overlapped: [0.36, 1.3e-3, 4.4e-8, 3.3e-2, 0.0, 9.1e-4, 2.9, 0.0, 3.9, 0.46],
};

/// Over the time of the planner's cycles, and the memory times of everything, of a misaligned D and of the smaller input.
const WGMMA: Model<4> = Model { launch: 8.4, added: [5.1e-2, 0.39, 0.0, 1.3], overlapped: [0.92, 6.5e-2, 2.9, 0.0] };
const CYCLES_PER_MICROSECOND: f64 = 1750.0;

fn bytes(gemm: &Gemm) -> [usize; 3] {
    let ([m, n, k], types) = (gemm.sizes(), gemm.types);
    [[m, k, types.input.size()], [n, k, types.input.size()], [m, n, types.output.size()]]
        .map(|factors| factors.into_iter().fold(gemm.batch(), usize::saturating_mul))
}

/// Whether the models decide. Other chips have another balance between f32 and tensor cores than Hopper.
pub fn is_modelled(gpu: &Gpu, task: &Task<Gemm>) -> bool {
    let (input, elements) =
        (task.types.input, bytes(task).into_iter().fold(0, usize::saturating_add) / task.types.input.size());
    let has_model = input != DataType::F32 || (gpu.arch.wgmma && !task.allows_tf32);
    let is_matrix = task.sizes().into_iter().all(|size| size > 0) && task.a.rows.min(task.b.columns) > 1;
    let has_kernels = gpu.arch.tensor_cores == Some(TensorCores::MmaSync) && mma::supports(gpu, input);
    has_kernels && has_model && is_matrix && (MIN_ELEMENTS..1 << 40).contains(&elements)
}

/// The work of a tiled kernel whose tiles are not known here.
fn terms(gpu: &Gpu, task: &Task<Gemm>) -> [f64; 10] {
    let ([m, n, k], batch, sms, bytes) = (task.sizes(), task.batch(), gpu.sm_count() as f64, bytes(task));
    let operands = [(task.a, task.types.input), (task.b, task.types.input), (task.d, task.types.output)];
    let [a, b, d] =
        operands.map(|(matrix, data_type)| usize::from(!task.aligned || !padding::is_aligned(&matrix, data_type)));
    let (tiles, steps) = ((m.div_ceil(64) * n.div_ceil(64) * batch) as f64 / sms, k.next_multiple_of(32) as f64);
    [
        gpu.memory_time(bytes.iter().sum()),
        tiles * steps,
        (m.max(n).next_multiple_of(128) * m.min(n).next_multiple_of(32) * batch) as f64 * steps / sms,
        tiles,
        // A block goes through all of K, unless the product is single and has few tiles.
        if batch > 1 { k as f64 } else { 0.0 },
        if batch > 1 { 0.0 } else { k as f64 * tiles.min(1.0).sqrt() },
        gpu.memory_time(a * bytes[0] + b * bytes[1]),
        gpu.memory_time(d * bytes[2]),
        gpu.memory_time(bytes[0].min(bytes[1])),
        d as f64,
    ]
}

/// Padding K in one input takes a copy of the other too.
fn padded_time(gpu: &Gpu, task: &Task<Gemm>, mut terms: [f64; 10]) -> f64 {
    let ([a, b, _], k_bytes) = (bytes(task), task.sizes()[2] * task.types.input.size());
    if !k_bytes.is_multiple_of(VECTOR_BYTES) && (task.a.transposed || !task.b.transposed) {
        terms[6] = gpu.memory_time(a + b);
    }
    PADDED.time(terms)
}

/// In microseconds, and infinite where the method cannot win. `None` if the models do not decide.
pub fn time(gpu: &Gpu, task: &Task<Gemm>, method: Method) -> Option<f64> {
    if !is_modelled(gpu, task) {
        return None;
    }
    let ([m, n, k], terms) = (task.sizes(), terms(gpu, task));
    let (is_f32, is_misaligned) = (task.types.input == DataType::F32, padding::is_misaligned(task));
    let is_short = k <= split_k::max_vendor_k(task);
    let padded = (!is_f32 && is_misaligned).then(|| padded_time(gpu, task, terms));
    let vendor = if is_f32 {
        VENDOR_F32
    } else if is_misaligned {
        VENDOR_MISALIGNED
    } else {
        VENDOR_ALIGNED
    }
    .time(terms);
    let max_size = if is_f32 || is_misaligned || !is_short { MAX_STREAMING_SIZE } else { MAX_ALIGNED_STREAMING_SIZE };
    let time = match method {
        Method::SmallK => {
            small_k::time(gpu, &contraction(task)).map(|time| time * if m <= FEW_ROWS { FEW_ROWS_MARGIN } else { 1.0 })
        }
        Method::Streaming if m.min(n).min(k) <= max_size => streaming::time(gpu, &streaming_contraction(task).0),
        Method::Wgmma if is_f32 => wgmma::cycles(gpu, &wgmma_contraction(gpu, task).0)
            .map(|cycles| WGMMA.time([cycles / CYCLES_PER_MICROSECOND, terms[0], terms[7], terms[8]])),
        Method::Tma if m >= 32 && n.min(k) >= 16 => tma::time(gpu, task),
        Method::Unaligned => unaligned::time(gpu, &unaligned_contraction(gpu, task).0),
        Method::SplitK if !is_short => {
            Some(vendor.min(padded.unwrap_or(vendor)) + if is_f32 { F32_SPLIT_K_TIME } else { SPLIT_K_TIME })
        }
        Method::Padded if is_short || split_k::may_split_itself(gpu, task) => padded,
        Method::Vendor if is_short || split_k::may_split_itself(gpu, task) => {
            Some(vendor * if is_f32 || is_misaligned { OTHER_MARGIN } else { ALIGNED_MARGIN })
        }
        _ => None,
    };
    Some(time.unwrap_or(f64::INFINITY))
}

/// Whether the models decide, and for this method.
pub fn is_fastest(gpu: &Gpu, task: &Task<Gemm>, method: Method) -> bool {
    let others = [
        Method::Vendor,
        Method::Padded,
        Method::Wgmma,
        Method::Tma,
        Method::Unaligned,
        Method::SmallK,
        Method::Streaming,
    ];
    let own = time(gpu, task, method).filter(|own| own.is_finite());
    own.is_some() && others.into_iter().all(|other| other == method || own <= time(gpu, task, other))
}
