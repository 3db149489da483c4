//! The tilings of `streaming.hip`, and a model of their times.

use anyroc_core::error::Result;
use anyroc_core::{ensure, error};

use crate::contraction::{A, B, Contraction, D, Loop, Schedule, mma};
use crate::cost::{Model, cheapest};
use crate::runtime::Gpu;
use crate::summation::TENSOR_CORE_TERMS;
use crate::tile::runs::Strided;

pub const MAX_WARPS: usize = 8;

/// The K of one `mma`.
const SLICE: usize = 16;

/// The shared memory that the driver keeps for each block.
const RESERVED_BYTES: usize = 1 << 10;

const MODEL: Model<9> = Model {
    launch: 6.3,
    added: [0.0, 5.3e-6, 0.0, 5.1e-5, 1.3e-3, 0.0, 2.8, 9.7e-5, 0.0],
    overlapped: [0.52, 0.0, 1.3e-4, 7.2e-5, 3.0e-5, 0.34, 0.0, 0.0, 5.1e-4],
};

/// A GEMM as the kernel sees it. Arrays are over A, B and D.
pub struct Problem<'a> {
    gpu: &'a Gpu,
    op: &'a Contraction,
    /// Whether A and B are K-major, and D is row-major.
    pub is_transposed: [bool; 3],
    pub matrices: [Strided; 3],
}

/// A block's tile and its shared memory.
#[derive(Clone, Copy, Debug)]
pub struct Layout {
    /// A warp's 16 rows and 8 columns.
    pub frags: [usize; 2],
    /// Along M, N and K.
    pub warps: [usize; 3],
    /// How many tiles along M each warp takes in turn.
    passes: usize,
    /// Of one tile of A, B and D.
    pub bytes: [usize; 3],
    pub sums_bytes: usize,
    /// A thread's instructions to move those tiles.
    moves: [usize; 3],
    conflicts: [usize; 2],
}

#[derive(Clone, Copy, Debug)]
pub struct Tiling {
    pub layout: Layout,
    pub schedule: Schedule,
    pub stages: usize,
    pub blocks: usize,
    /// How many fit one SM.
    resident: usize,
    pub sums_offset: usize,
    pub shared_bytes: usize,
}

impl<'a> Problem<'a> {
    pub fn new(gpu: &'a Gpu, op: &'a Contraction) -> Result<Self> {
        mma::check(gpu, op)?;
        ensure!(op.k.size() > 0 && op.aux.is_none(), Unsupported, "k is 0, or there is an auxiliary matrix");
        let (m, n, k) = (op.m.channel, op.n, op.k.channel);
        let is_unit = |each: Loop, operand: usize| each.len == 1 || each.strides[operand] == 1;
        let pairs = [(A, m, k), (B, n, k), (D, m, n)];
        let is_dense =
            pairs.iter().all(|&(operand, first, second)| is_unit(first, operand) || is_unit(second, operand));
        ensure!(is_dense, Unsupported, "a matrix has no unit stride");
        let is_transposed = pairs.map(|(operand, first, second)| {
            !is_unit(first, operand) || (second.len > 1 && second.strides[operand] == 1 && first.len == 1)
        });
        let matrices = [0, 1, 2].map(|at| {
            let (operand, first, second) = pairs[at];
            let (inner, outer) = if is_transposed[at] { (second, first) } else { (first, second) };
            let size = if operand == D { op.types.output.size() } else { op.types.input.size() };
            let [stride, batch_stride] =
                [outer, op.batch].map(|each| each.strides[operand] * isize::from(each.len > 1));
            let starts = [stride, batch_stride, op.origins[operand]];
            let is_aligned = op.aligned && starts.iter().all(|start| start * size as isize % 16 == 0);
            let uses_ldmatrix = is_aligned && size == 2 && operand != D;
            // Otherwise eight lanes lie along the first dimension, and four along the second.
            let step = if size == 4 && operand != D { 1 } else { 2 };
            let place = |lane: usize, pitch| match (uses_ldmatrix, is_transposed[at]) {
                (true, _) => lane * pitch,
                (false, true) => lane / 4 * pitch + lane % 4 * step,
                (false, false) => lane % 4 * step * pitch + lane / 4,
            };
            Strided::new(size, [inner.len, stride as usize], is_aligned, if uses_ldmatrix { 16 } else { size }, place)
        });
        Ok(Self { gpu, op, is_transposed, matrices })
    }

    fn is_f32(&self) -> bool {
        self.op.types.input.size() == 4
    }

    pub fn uses_ldmatrix(&self, operand: usize) -> bool {
        !self.is_f32() && self.matrices[operand].is_aligned
    }

    /// How many blocks of the most warps the registers must allow.
    pub fn min_blocks(&self, [m_frags, n_frags]: [usize; 2]) -> usize {
        if m_frags * n_frags <= if self.is_f32() { 2 } else { 4 } { 3 } else { 2 }
    }

    /// The length and the number of the runs in a tile of one matrix.
    pub fn tile_of(&self, matrix: usize, schedule: &Schedule) -> [usize; 2] {
        let Schedule { tile_m, tile_n, tile_k, .. } = *schedule;
        let [first, second] = [[tile_m, tile_k], [tile_n, tile_k], [tile_m, tile_n]][matrix];
        if self.is_transposed[matrix] { [second, first] } else { [first, second] }
    }

    fn layout(&self, frags: [usize; 2], warps: [usize; 3], slices: usize, passes: usize) -> (Layout, Schedule) {
        let schedule =
            Schedule::new(16 * frags[0] * warps[0] * passes, 8 * frags[1] * warps[1], SLICE * slices * warps[2]);
        let threads = 32 * warps.iter().product::<usize>();
        // `ldmatrix` reads 16 columns of B at a time.
        let read =
            Schedule { tile_n: schedule.tile_n + 8 * (frags[1] % 2) * usize::from(self.uses_ldmatrix(B)), ..schedule };
        let bytes =
            [0, 1, 2].map(|at| self.matrices[at].bytes(self.tile_of(at, if at == B { &read } else { &schedule })));
        let moves = [0, 1, 2].map(|at| self.matrices[at].period(self.tile_of(at, &schedule), threads).1);
        let conflicts = [A, B].map(|at| self.matrices[at].conflicts(self.tile_of(at, &schedule)[0]));
        let sums_bytes = (warps[2] - 1) * schedule.tile_m * schedule.tile_n * size_of::<f32>();
        (Layout { frags, warps, passes, bytes, sums_bytes, moves, conflicts }, schedule)
    }

    fn layouts(&self) -> Vec<(Layout, Schedule)> {
        let (m, n, k) = (self.op.m.size(), self.op.n.len, self.op.k.size());
        let n_frags = if n <= 96 { n.div_ceil(8 * n.div_ceil(32)) } else { 4 };
        let mut layouts = Vec::new();
        for m_frags in [1, 2, 4] {
            let has_registers = !self.is_f32() || m_frags * n_frags <= 8;
            if !has_registers || (m_frags > 1 && 8 * m_frags >= m) || (m_frags == 1 && m > 16) {
                continue;
            }
            let needed = [m.div_ceil(16 * m_frags), n.div_ceil(8 * n_frags), k.div_ceil(SLICE)];
            let counts = |dim: usize| {
                (1..=MAX_WARPS.min(needed[dim]))
                    .filter(move |&count| count.is_power_of_two() || (dim < 2 && count == needed[dim]))
            };
            for warps in counts(0).flat_map(|m| counts(1).flat_map(move |n| counts(2).map(move |k| [m, n, k]))) {
                let total = warps.iter().product::<usize>();
                // Small blocks are for matrices that have no more tiles than that.
                let is_full = total >= MAX_WARPS / 2 || (warps[0] == needed[0] && warps[1] == needed[1]);
                let all = needed[2].div_ceil(warps[2]);
                let slices = (1..=all.min(8)).filter(|&slices| slices.is_power_of_two() || slices == all);
                if total <= MAX_WARPS && is_full {
                    layouts.extend(slices.map(|slices| self.layout([m_frags, n_frags], warps, slices, 1)));
                    let passes = [2, 4]
                        .into_iter()
                        .filter(|passes| warps[2] == 1 && all <= 4 && passes / 2 * warps[0] < needed[0]);
                    layouts.extend(passes.map(|passes| self.layout([m_frags, n_frags], warps, all, passes)));
                }
            }
        }
        layouts
    }

    fn tiling(&self, layout: Layout, schedule: Schedule, stages: usize, is_persistent: bool) -> Option<Tiling> {
        let (properties, tiles) = (&self.gpu.properties, schedule.tiles(self.op));
        let steps = schedule.k_per_split(self.op) / schedule.tile_k;
        let ring = (layout.bytes[A] + layout.bytes[B])
            * if is_persistent || layout.passes > 1 { stages } else { stages.min(steps) };
        let sums_offset = if is_persistent || layout.passes > 1 { ring } else { 0 };
        let output = if schedule.splits(self.op) > 1 { 0 } else { layout.bytes[2] };
        let shared_bytes = ring.max(sums_offset + layout.sums_bytes + output);
        let by_registers = self.min_blocks(layout.frags) * MAX_WARPS / layout.warps.iter().product::<usize>();
        let resident = by_registers.min(properties.shared_bytes_per_sm / (shared_bytes + RESERVED_BYTES));
        let capacity = resident * self.gpu.sm_count();
        let is_useful = if is_persistent { tiles > capacity } else { stages <= steps + 1 };
        let blocks = if is_persistent { capacity } else { tiles };
        (resident > 0 && shared_bytes <= properties.max_shared_bytes_per_block && is_useful).then_some(Tiling {
            layout,
            schedule,
            stages,
            blocks,
            resident,
            sums_offset,
            shared_bytes,
        })
    }

    fn tilings(&self) -> Vec<Tiling> {
        let mut tilings = Vec::new();
        for (layout, schedule) in self.layouts() {
            let terms = layout.warps[2] * if self.is_f32() { SLICE } else { TENSOR_CORE_TERMS };
            let mut last = 0;
            for per_sm in [0, 1, 2, 4] {
                let schedule = schedule.split_to_fill(self.op, per_sm * self.gpu.sm_count(), 2 * schedule.tile_k);
                let schedule = schedule.split_for_accuracy(self.op, terms);
                if std::mem::replace(&mut last, schedule.splits(self.op)) != last {
                    let options = (2..=3).flat_map(|stages| [(stages, false), (stages, true)]);
                    tilings.extend(
                        options.filter_map(|(stages, persists)| self.tiling(layout, schedule, stages, persists)),
                    );
                }
            }
        }
        tilings
    }

    /// What the busiest SM spends on each resource.
    fn terms(&self, tiling: &Tiling) -> [f64; 9] {
        let Tiling {
            layout: Layout { frags: [m_frags, n_frags], warps, passes, moves, conflicts, .. },
            schedule,
            stages,
            ..
        } = *tiling;
        let (op, sms, size) = (self.op, self.gpu.sm_count(), self.op.types.input.size());
        let (tiles, splits) = (schedule.tiles(op), schedule.splits(op));
        let k = schedule.k_per_split(op).min(op.k.size());
        let (steps, slices) = (k.div_ceil(schedule.tile_k), k.div_ceil(SLICE * warps[2]));
        let (per_sm, block_warps, accs) = (tiles.div_ceil(sms), warps.iter().product::<usize>(), 4 * m_frags * n_frags);
        let loads = [(A, 2 * m_frags), (B, n_frags)]
            .map(|(at, eights)| if self.uses_ldmatrix(at) { eights } else { 4 * eights });
        let wavefronts = [A, B].map(|at| loads[at] * if self.uses_ldmatrix(at) { 2 } else { 1 + conflicts[at] });
        let (loads, wavefronts) = (loads[A] + loads[B], wavefronts[A] + wavefronts[B]);
        let per_slice = if self.is_f32() { 30 + 11 * loads + 5 * accs / 2 } else { 15 + 2 * loads + accs / 2 };
        let main = steps * (40 + moves[A] + moves[B]) + passes * (30 + slices * per_slice);
        let ends = 350 + passes * (40 + 5 * accs) + moves[2] * if self.matrices[2].is_aligned { 1 } else { 2 };
        let traffic = [0, 1, 2].map(|at| {
            let [vectors, runs] = self.matrices[at].vectors(self.tile_of(at, &schedule));
            (vectors * 16 + 48) * runs
        });
        let bytes =
            (op.m.size() + op.n.len) * op.k.size() * size * op.batch.len + op.outputs() * op.types.output.size();
        let rounds = tiles.div_ceil(tiling.resident * sms);
        let waits = if tiling.sums_offset > 0 {
            (rounds * steps) as f64 / (stages - 1) as f64
        } else {
            (rounds * (steps.div_ceil(stages - 1) + 1)) as f64
        };
        [
            self.gpu.memory_time(bytes),
            (per_sm * (steps * (traffic[A] + traffic[B]) + traffic[2])) as f64,
            (per_sm * block_warps * main) as f64,
            (per_sm * block_warps * ends) as f64,
            (rounds * (main + ends)) as f64,
            waits,
            f64::from(splits > 1),
            if splits > 1 { (splits * op.outputs() * 4 / sms) as f64 } else { 0.0 },
            (per_sm * block_warps * passes * slices * wavefronts) as f64,
        ]
    }

    /// In microseconds.
    pub fn time(&self, tiling: &Tiling) -> f64 {
        MODEL.time(self.terms(tiling))
    }

    pub fn best_tiling(&self) -> Result<Tiling> {
        let best = cheapest(self.tilings(), |tiling| self.time(tiling));
        best.ok_or_else(|| error!(Unsupported, "no tile fits the shared memory"))
    }
}
