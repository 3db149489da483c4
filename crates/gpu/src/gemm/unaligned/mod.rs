//! Plans `unaligned.hip`, for a half-typed GEMM on Hopper whose large input is misaligned, or whose K needs a split.

use anyroc_core::error::Result;
use anyroc_core::{ensure, error};

use crate::contraction::{A, B, Contraction, Launcher, Loop, Schedule, mma, wgmma};
use crate::cost::{Model, cheapest};
use crate::jit::source::Source;
use crate::runtime::Gpu;
use crate::summation::TENSOR_CORE_TERMS;

const SOURCE: Source = Source::new("unaligned", "gemm/unaligned/unaligned.hip");
const THREADS: usize = 256;
const TILE_M: usize = 128;
const TILE_K: usize = 64;
const TILE_NS: [usize; 7] = [16, 32, 48, 64, 96, 128, 192];

/// The nine vectors that 64 adjacent elements may touch.
const RUN_BYTES: usize = 144;

const MODEL: Model<12> = Model {
    launch: 5.8,
    added: [0.0, 0.0, 0.0, 7.9e-4, 6.1e-5, 0.0, 0.67, 2.2e-2, 2.7, 2.0, 0.0, 9.2e-4],
    overlapped: [0.78, 0.29, 3.2e-4, 6.9e-4, 2.1e-3, 0.3, 0.96, 5.5e-3, 1.1, 0.0, 4.2e-3, 9.8e-4],
};

struct Problem<'a> {
    gpu: &'a Gpu,
    op: &'a Contraction,
    /// For A and B.
    k_major: [bool; 2],
}

impl<'a> Problem<'a> {
    fn new(gpu: &'a Gpu, op: &'a Contraction) -> Result<Self> {
        wgmma::availability(gpu)?;
        mma::check(gpu, op)?;
        ensure!(op.types.input.size() == 2, Unsupported, "{} is not supported", op.types.input);
        ensure!(op.k.size() > 0 && op.aux.is_none(), Unsupported, "k is 0, or there is an auxiliary matrix");
        let (k, k_major) = (op.k.channel, op.are_k_major());
        for (operand, rows) in [(A, op.m.channel), (B, op.n)] {
            let (inner, outer) = if k_major[operand] { (k, rows) } else { (rows, k) };
            let is_dense = inner.len == 1 || inner.strides[operand] == 1;
            ensure!(
                is_dense && (outer.len == 1 || outer.strides[operand] > 0),
                Unsupported,
                "a stride is not supported"
            );
        }
        Ok(Self { gpu, op, k_major })
    }

    /// The runs of B in a stage.
    fn b_runs(&self, tile_n: usize) -> usize {
        tile_n.next_multiple_of(if self.k_major[B] { 32 } else { 64 })
    }

    /// The blocks that fit an SM, and their stages.
    fn ring(&self, tile_n: usize) -> [usize; 2] {
        match self.b_runs(tile_n) {
            ..=64 => [2, 4],
            65..=128 => [2, 3],
            _ => [1, 4],
        }
    }

    fn schedules(&self) -> impl Iterator<Item = Schedule> {
        let (op, n) = (self.op, self.op.n.len);
        let fitted = |max: usize| TILE_NS.into_iter().find(|&tile_n| tile_n >= n.div_ceil(n.div_ceil(max)));
        let mut tile_ns = Vec::from_iter([192, 128, 64].into_iter().filter_map(fitted));
        tile_ns.dedup();
        tile_ns.into_iter().flat_map(move |tile_n| {
            let mut schedules = Vec::from([0, 1, 2, 4, 8].map(|halves| {
                let filling = halves * self.gpu.sm_count() / 2;
                let schedule = Schedule::new(TILE_M, tile_n, TILE_K).split_to_fill(op, filling, 2 * TILE_K);
                schedule.split_for_accuracy(op, TENSOR_CORE_TERMS)
            }));
            schedules.dedup_by_key(|schedule| schedule.splits(op));
            schedules
        })
    }

    /// The share of an operand's runs that start inside a vector.
    fn misaligned_share(&self, operand: usize, rows: Loop) -> f64 {
        let op = self.op;
        let loops = [if self.k_major[operand] { rows } else { op.k.channel }, op.batch];
        let starts =
            loops.iter().filter(|each| each.len > 1).fold(op.origins[operand], |all, each| all | each.strides[operand]);
        if op.aligned { 1.0 - f64::from(1 << (starts | 8).trailing_zeros()) / 8.0 } else { 1.0 }
    }

    /// What the busiest SM spends on each resource.
    fn terms(&self, schedule: Schedule) -> [f64; 12] {
        let (gpu, op, tile_n) = (self.gpu, self.op, schedule.tile_n);
        let (splits, per_sm) = (schedule.splits(op), schedule.tiles(op).div_ceil(gpu.sm_count()));
        let steps = schedule.k_per_split(op).min(op.k.size()).div_ceil(TILE_K) as f64;
        let (rounds, per_sm) = (per_sm.div_ceil(self.ring(tile_n)[0]) as f64, per_sm as f64);
        let shifted = self.misaligned_share(B, op.n).ceil() * self.b_runs(tile_n) as f64;
        let loaded = [(A, op.m.channel, TILE_M), (B, op.n, tile_n)].map(|(operand, rows, tile)| {
            rows.len.min(tile) as f64 * (1.0 + self.misaligned_share(operand, rows) / 2.0)
        });
        let inputs = (op.m.size() + op.n.len) * op.k.size() * op.batch.len * 2;
        [
            gpu.memory_time(inputs + op.outputs() * op.types.output.size()),
            per_sm * steps,
            per_sm * steps * tile_n as f64,
            per_sm * steps * shifted,
            per_sm * steps * (loaded[A] + loaded[B]),
            rounds * steps,
            rounds,
            per_sm * tile_n as f64,
            f64::from(splits > 1),
            if splits > 1 { gpu.memory_time(splits * op.outputs() * size_of::<f32>()) } else { 0.0 },
            rounds * steps * tile_n as f64,
            rounds * steps * shifted,
        ]
    }

    fn best_schedule(&self) -> Result<Schedule> {
        let best = cheapest(self.schedules(), |&schedule| MODEL.time(self.terms(schedule)));
        best.ok_or_else(|| error!(Unsupported, "D has no columns"))
    }
}

/// In microseconds, if the kernel takes the GEMM.
pub fn time(gpu: &Gpu, op: &Contraction) -> Option<f64> {
    let problem = Problem::new(gpu, op).ok()?;
    Some(MODEL.time(problem.terms(problem.best_schedule().ok()?)))
}

pub fn plan(gpu: &'static Gpu, op: &Contraction) -> Result<Launcher> {
    let problem = Problem::new(gpu, op)?;
    let schedule = problem.best_schedule()?;
    let (tile_n, [blocks, stages]) = (schedule.tile_n, problem.ring(schedule.tile_n));
    let shared_bytes = stages * ((TILE_M + problem.b_runs(tile_n)) * RUN_BYTES).next_multiple_of(1024);
    let kernel = SOURCE
        .with_threads(THREADS)
        .constants(["BLOCKS", "TILE_N", "STAGES", "SHARED_BYTES"], [blocks, tile_n, stages, shared_bytes])
        .constants(["A_K_MAJOR", "B_K_MAJOR"], problem.k_major)
        .constant("ROW_MAJOR", op.is_row_major())
        .shared_bytes(shared_bytes);
    op.launcher(gpu, kernel, schedule, schedule.tiles(op), ())
}
