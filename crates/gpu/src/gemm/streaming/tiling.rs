//! The tilings of `streaming.hip`, and a model of their times.

use anyroc_core::error;
use anyroc_core::error::Result;

use super::layout::{MAX_WARPS, Problem, SLICE, Shape};
use crate::contraction::{A, B, Contraction, Loop, Schedule};
use crate::cost::{Model, cheapest};
use crate::summation::TENSOR_CORE_TERMS;

/// The shared memory that the driver keeps for each block.
const RESERVED_BYTES: usize = 1 << 10;

/// The kernel's `Steps`.
const STEPS_BYTES: usize = 144;

const MODEL: Model<12> = Model {
    launch: 6.4,
    added: [0.0, 7.1e-7, 9.3e-6, 5.0e-5, 1.7e-3, 8.4e-2, 2.3, 1.0e-4, 1.5e-4, 0.0, 0.16, 0.0],
    overlapped: [0.41, 1.0e-5, 1.5e-4, 1.4e-5, 4.8e-4, 0.28, 0.92, 4.0e-5, 0.0, 3.4e-4, 0.65, 3.9e-3],
};

#[derive(Clone, Copy, Debug)]
pub struct Tiling {
    pub shape: Shape,
    pub schedule: Schedule,
    pub stages: usize,
    pub blocks: usize,
    /// How many fit one SM.
    resident: usize,
    pub is_persistent: bool,
    /// Of one tile of A, B and D.
    pub bytes: [usize; 3],
    pub sums_offset: usize,
    pub d_offset: usize,
    pub shared_bytes: usize,
    /// A thread's instructions to move a tile of A, B and D.
    moves: [usize; 3],
    conflicts: [usize; 2],
}

impl Problem<'_> {
    /// The contraction whose batch entries are the tiles' groups of entries.
    pub fn grouped(&self, shape: &Shape) -> Contraction {
        let (batch, entries) = (self.op.batch, shape.tasks[2]);
        let batch = Loop::new(batch.len.div_ceil(entries), batch.strides.map(|stride| stride * entries as isize));
        Contraction { batch, ..*self.op }
    }

    fn add_tilings(&self, shape: Shape, tilings: &mut Vec<Tiling>) {
        let (gpu, op) = (self.gpu, &self.grouped(&shape));
        let bytes = [0, 1, 2].map(|at| self.bytes(at, &shape));
        if bytes.iter().sum::<usize>() > gpu.properties.max_shared_bytes_per_block {
            return;
        }
        let moves = [0, 1, 2].map(|at| self.matrices[at].period(self.tile_of(at, &shape), 32 * shape.warps()).1);
        let conflicts = [A, B].map(|at| self.matrices[at].conflicts(self.tile_of(at, &shape)[0]));
        let sums_bytes = (shape.k_warps - 1) * shape.owners * 128 * shape.frags[0] * shape.frags[1] * size_of::<f32>();
        let by_registers = self.min_blocks(shape.frags) * MAX_WARPS / shape.warps();

        let mut last = 0;
        for per_sm in [0, 1, 2, 3, 4] {
            let unsplit = Schedule::new(shape.tile_m(), shape.tile_n(), shape.tile_k);
            let mut schedule = unsplit.split_to_fill(op, per_sm * gpu.sm_count(), 2 * shape.tile_k);
            if !self.is_f32() {
                schedule = schedule.split_for_accuracy(op, shape.k_warps * TENSOR_CORE_TERMS);
            }
            if std::mem::replace(&mut last, schedule.splits(op)) == last {
                continue;
            }
            let (tiles, steps) = (schedule.tiles(op), schedule.k_per_split(op) / shape.tile_k);
            for (stages, is_persistent) in (2..=3).flat_map(|stages| [(stages, false), (stages, true)]) {
                let ring = (bytes[A] + bytes[B]) * if is_persistent { stages } else { stages.min(steps) };
                let sums_offset = if is_persistent || shape.passes() > 1 { ring } else { 0 };
                let d_offset = sums_offset + sums_bytes;
                let shared_bytes = STEPS_BYTES + ring.max(d_offset + if last > 1 { 0 } else { bytes[2] });
                let resident = by_registers.min(gpu.properties.shared_bytes_per_sm / (shared_bytes + RESERVED_BYTES));
                let blocks = if is_persistent { resident * gpu.sm_count() } else { tiles };
                let is_useful = if is_persistent { tiles > blocks } else { stages <= steps + 1 };
                if resident > 0 && shared_bytes <= gpu.properties.max_shared_bytes_per_block && is_useful {
                    tilings.push(Tiling {
                        shape,
                        schedule,
                        stages,
                        blocks,
                        resident,
                        is_persistent,
                        bytes,
                        sums_offset,
                        d_offset,
                        shared_bytes,
                        moves,
                        conflicts,
                    });
                }
            }
        }
    }

    fn tilings(&self) -> Vec<Tiling> {
        let mut tilings = Vec::new();
        self.shapes().into_iter().for_each(|shape| self.add_tilings(shape, &mut tilings));
        tilings
    }

    /// What the busiest SM spends on each resource.
    fn terms(&self, tiling: &Tiling) -> [f64; 12] {
        let Tiling { shape, schedule, stages, moves, conflicts, .. } = *tiling;
        let ([m_frags, n_frags], passes) = (shape.frags, shape.passes());
        let (op, sms, size) = (self.op, self.gpu.sm_count(), self.op.types.input.size());
        let (tiles, splits) = (schedule.tiles(&self.grouped(&shape)), schedule.splits(op));
        let k = schedule.k_per_split(op).min(op.k.size());
        let (steps, slices) = (k.div_ceil(schedule.tile_k), k.div_ceil(SLICE * shape.k_warps));
        let (per_sm, block_warps, accs) = (tiles.div_ceil(sms), shape.warps(), 4 * m_frags * n_frags);
        let loads = [(A, 2 * m_frags), (B, n_frags)]
            .map(|(at, eights)| if self.uses_ldmatrix(at) { eights } else { 4 * eights / self.widths[at] });
        let wavefronts = [A, B].map(|at| loads[at] * if self.uses_ldmatrix(at) { 2 } else { 1 + conflicts[at] });
        let (loads, wavefronts) = (loads[A] + loads[B], wavefronts[A] + wavefronts[B]);
        let per_slice = 15 + 2 * loads + if self.is_f32() { accs } else { accs / 2 };
        let main = steps * (80 + moves[A] + moves[B]) + passes * (30 + slices * per_slice);
        let ends = 150 + passes * (80 + 5 * accs) + moves[2] * if self.matrices[2].is_aligned { 1 } else { 2 };
        let traffic = [0, 1, 2].map(|at| {
            let [vectors, runs] = self.matrices[at].vectors(self.tile_of(at, &shape));
            (vectors * 16 + 48) * runs
        });
        let bytes =
            (op.m.size() + op.n.len) * op.k.size() * size * op.batch.len + op.outputs() * op.types.output.size();
        let rounds = tiles.div_ceil(tiling.resident * sms);
        let waits = if tiling.is_persistent {
            (rounds * steps) as f64 / (stages - 1) as f64
        } else {
            (rounds * (steps.div_ceil(stages - 1) + 1)) as f64
        };
        // Widening takes the same pipe as the f64 products.
        let per_four = accs + 2 * (2 * m_frags + n_frags);
        let products = per_sm * shape.tasks.iter().product::<usize>() * k.div_ceil(4) * per_four;
        let is_ragged = splits == 1 && !self.matrices[2].is_aligned;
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
            if self.is_f32() { products as f64 } else { 0.0 },
            self.gpu.memory_time(op.outputs() * op.types.output.size()),
            if is_ragged { (per_sm * self.matrices[2].vectors(self.tile_of(2, &shape))[1]) as f64 } else { 0.0 },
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
