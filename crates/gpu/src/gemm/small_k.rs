//! Plans `small_k.hip`, for a GEMM whose K is at most 256 bytes.

use anyroc_core::error::Result;
use anyroc_core::tensor::VECTOR_BYTES;
use anyroc_core::{ensure, error};
use num_integer::gcd;

use super::streaming;
use crate::contraction::{A, B, C, Contraction, D, Launcher, Schedule, mma};
use crate::cost::{Model, cheapest};
use crate::jit::source::{Source, twin};
use crate::runtime::Gpu;
use crate::tile::Divisor;

const SOURCE: Source = Source::new("small_k", "gemm/small_k.hip");
const MAX_WARPS: usize = 8;
const MAX_K_BYTES: usize = 256;
const MAX_SHARED_BYTES: usize = 48 << 10;

const MODEL: Model<8> = Model {
    launch: 5.0,
    added: [0.22, 0.0, 9.7e-5, 0.0, 0.0, 0.0, 0.0, 0.0],
    overlapped: [0.9, 3.1e-5, 0.0, 2.8e-4, 0.49, 2.2e-3, 0.74, 8.8e-3],
};

twin! {
    struct Extra {
        row_tiles: Divisor,
        period: Divisor,
        column_tiles: Divisor,
        warps: u32,
        groups: u32,
        alignment: u32,
        c_is_like_d: u32,
        blocks: u32,
        unused: u32,
    }
}

#[derive(Clone, Copy, Debug)]
struct Tiling {
    alignment: usize,
    period: usize,
    warps: usize,
    groups: usize,
    row_tiles: usize,
    column_tiles: usize,
}

impl Tiling {
    fn blocks(&self, op: &Contraction) -> usize {
        self.row_tiles * self.period * self.column_tiles * op.batch.len
    }
}

fn slices(op: &Contraction) -> usize {
    op.k.size().div_ceil(16).max(1)
}

/// The shared memory for eight columns of B.
fn group_bytes(op: &Contraction) -> usize {
    slices(op) * 256 * if op.types.input.size() == 4 { 3 } else { 1 }
}

/// How many blocks of the most warps the registers must allow.
fn min_blocks(op: &Contraction) -> usize {
    match slices(op) * if op.types.input.size() == 4 { 24 } else { 16 } {
        ..=24 => 3,
        25..=72 => 2,
        _ => 1,
    }
}

fn tilings(op: &Contraction) -> Vec<Tiling> {
    let (width, mut tilings) = (VECTOR_BYTES / op.types.output.size(), Vec::new());
    let starts = [op.n, op.batch].map(|each| if each.len > 1 { each.strides[D].unsigned_abs() } else { 0 });
    // Rows start at a vector, or at a sector.
    for alignment in [width, 2 * width] {
        let period = alignment / gcd(alignment, starts[0]);
        let common = if op.aligned { gcd(gcd(starts[0], starts[1]), op.origins[D].unsigned_abs()) } else { 1 };
        // A buffer is only known to start at a vector.
        let needed = (op.m.size() + alignment - gcd(common, width)).div_ceil(8 * width);
        let all_groups = op.n.len.div_ceil(8 * period);
        for (max_warps, max_groups) in
            [2, 4, MAX_WARPS].into_iter().flat_map(|warps| [2, 4, 8, 16, 32, 64].map(|groups| (warps, groups)))
        {
            let (row_tiles, column_tiles) = (needed.div_ceil(max_warps), all_groups.div_ceil(max_groups));
            let (warps, groups) = (needed.div_ceil(row_tiles), all_groups.div_ceil(column_tiles));
            let is_new = (max_warps == 2 || 2 * warps > max_warps) && (max_groups == 2 || 2 * groups > max_groups);
            if is_new && groups.next_multiple_of(4) * group_bytes(op) <= MAX_SHARED_BYTES {
                tilings.push(Tiling { alignment, period, warps, groups, row_tiles, column_tiles });
            }
        }
    }
    tilings
}

/// What the busiest SM spends on each resource.
fn terms(gpu: &Gpu, op: &Contraction, tiling: &Tiling) -> [f64; 8] {
    let (sms, size, width) = (gpu.sm_count(), op.types.input.size(), VECTOR_BYTES / op.types.output.size());
    let (blocks, slices, k) = (tiling.blocks(op), slices(op), op.k.size());
    let (per_sm, resident) = (blocks.div_ceil(sms), min_blocks(op) * MAX_WARPS / tiling.warps);
    let staged = 4 * (tiling.groups.div_ceil(4) * slices).div_ceil(tiling.warps);
    let setup = 200 + (slices * width + staged) * 12 * size;
    let main = tiling.groups * (45 + slices * if size == 4 { 30 } else { 8 });
    let [a_lines, b_lines] = [(A, op.m.channel, width), (B, op.n, tiling.period)].map(|(operand, mn, spacing)| {
        let spread = |stride: isize, count: usize| 1 + (count - 1) * (stride.unsigned_abs() * size).min(128) / 128;
        k.div_ceil(4)
            * spread(mn.strides[operand] * spacing as isize, 8)
            * spread(op.k.channel.strides[operand], k.clamp(1, 4))
    });
    let bytes = op.outputs() * op.types.output.size() + (op.m.size() + op.n.len) * k * op.batch.len * size;
    let splits_sectors = tiling.alignment == width && !op.n.strides[D].unsigned_abs().is_multiple_of(2 * width);
    // The warps at the ends of a column store single elements.
    let is_ragged = tiling.period > 1 || !op.m.size().is_multiple_of(width);
    [
        gpu.memory_time(bytes),
        (per_sm * tiling.warps * setup) as f64,
        (per_sm * tiling.warps * main) as f64,
        (per_sm * (tiling.warps * width * a_lines + tiling.groups * b_lines)) as f64,
        (per_sm.div_ceil(resident) * (staged.div_ceil(4) + slices)) as f64,
        (per_sm.div_ceil(resident) * (setup + main)) as f64,
        if splits_sectors { gpu.memory_time(bytes) } else { 0.0 },
        if is_ragged { (op.n.len * op.batch.len / sms) as f64 } else { 0.0 },
    ]
}

fn best_tiling(gpu: &Gpu, op: &Contraction) -> Result<Tiling> {
    streaming::availability(gpu)?;
    mma::check(gpu, op)?;
    let m = op.m.channel;
    ensure!(op.k.size() * op.types.input.size() <= MAX_K_BYTES, Unsupported, "k is more than {MAX_K_BYTES} bytes");
    ensure!(m.strides[C] == 1 && m.strides[D] == 1, Unsupported, "the output is not column-major");
    ensure!(op.aux.is_none(), Unsupported, "an auxiliary matrix is not supported");
    let tiling = cheapest(tilings(op), |tiling| MODEL.time(terms(gpu, op, tiling)));
    tiling.ok_or_else(|| error!(Unsupported, "no tile fits the shared memory"))
}

/// In microseconds, if the kernel takes the GEMM.
pub fn time(gpu: &Gpu, op: &Contraction) -> Option<f64> {
    best_tiling(gpu, op).ok().map(|tiling| MODEL.time(terms(gpu, op, &tiling)))
}

pub fn plan(gpu: &'static Gpu, op: &Contraction) -> Result<Launcher> {
    let tiling = best_tiling(gpu, op)?;
    let blocks = tiling.blocks(op);
    ensure!(blocks < 1 << 31, Unsupported, "it needs more than 2^31 blocks");

    let kernel = SOURCE
        .with_threads(32 * MAX_WARPS)
        .constants(["BLOCKS", "SLICES"], [min_blocks(op), slices(op)])
        .shared_bytes(tiling.groups.next_multiple_of(4) * group_bytes(op))
        .launched_with(32 * tiling.warps);
    let c_is_like_d = op.aligned && [op.n.strides, op.batch.strides, op.origins].iter().all(|of| of[C] == of[D]);
    let extra = Extra {
        row_tiles: Divisor::new(tiling.row_tiles),
        period: Divisor::new(tiling.period),
        column_tiles: Divisor::new(tiling.column_tiles),
        warps: tiling.warps as u32,
        groups: tiling.groups as u32,
        alignment: tiling.alignment as u32,
        c_is_like_d: c_is_like_d.into(),
        blocks: blocks as u32,
        unused: 0,
    };
    op.launcher(gpu, kernel, Schedule::new(1, 1, 1), blocks, extra)
}
