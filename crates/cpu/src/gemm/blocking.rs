//! Chooses a GEMM's task sizes, KC and packing, by a cost model.

use anyroc_core::tensor::DataType;

use super::cascade::Cascade;
use super::cost::{Arch, block_size, block_sizes, shortlist};
use super::microkernel::MR;
use crate::convert::{Loop, axis};
use crate::pool;
use crate::simd::Real;

/// One operand of a [`Matmul`].
#[derive(Clone, Copy, Debug)]
pub struct Operand {
    pub origin: usize,
    pub batch_stride: isize,
    pub strides: [usize; 2],
}

impl Operand {
    pub fn transposed(self) -> Self {
        Self { strides: [self.strides[1], self.strides[0]], ..self }
    }

    /// The loops that read a block of these sizes.
    pub fn loops(&self, lens: [usize; 2]) -> [Loop; 2] {
        [0, 1].map(|dim| axis(lens[dim], self.strides[dim], 0))
    }

    #[inline(always)]
    pub fn at(&self, entry: usize, [first, second]: [usize; 2]) -> usize {
        let start = self.origin.wrapping_add_signed(entry as isize * self.batch_stride);
        start + first * self.strides[0] + second * self.strides[1]
    }
}

/// `c[m][n] = Σ a[m][k] * b[n][k]` for each batch entry. No size is 0.
#[derive(Clone, Copy, Debug)]
pub struct Matmul {
    pub batch: usize,
    pub m: usize,
    pub n: usize,
    pub k: usize,
    pub a: Operand,
    pub b: Operand,
    pub c: Operand,
    pub input: DataType,
    pub output: DataType,
}

impl Matmul {
    /// The same work with `a` and `b` exchanged.
    pub fn transposed(self) -> Self {
        Self { m: self.n, n: self.m, a: self.b, b: self.a, c: self.c.transposed(), ..self }
    }
}

/// An f32 holds any sum of this many products of i8 values exactly.
pub const MAX_EXACT_I8_K: usize = 1024;

/// The rows of `a` that are packed or prefetched together.
pub const MC: usize = 8 * MR;

#[derive(Clone, Copy, Debug)]
pub struct Blocking {
    pub matmul: Matmul,
    /// Whether `matmul` is the transpose of the one asked for.
    pub swapped: bool,
    /// A task's maximum M, N (BLIS's NC) and K.
    pub m: usize,
    pub n: usize,
    pub k: usize,
    pub kc: usize,
    pub packs_a: bool,
    /// Whether a thread packs all of a task's `a`, and reuses it for the next tasks along N.
    pub reuses_a: bool,
    pub packs_b: bool,
    /// Whether the microkernel writes the caller's output.
    pub writes_c: bool,
    pub threads: usize,
    pub cycles: f64,
}

impl Blocking {
    /// The blockings worth timing for compute type `R`, cheapest first.
    pub fn shortlist<R: Real>(matmul: Matmul) -> Vec<Self> {
        let (real, arch, mut options) = (R::TYPE, Arch::of::<R>(), Vec::new());
        for (matmul, swapped) in [(matmul, false), (matmul.transposed(), true)] {
            let Matmul { m, n, k, .. } = matmul;
            let small_output = (matmul.batch * m).saturating_mul(n) <= arch.l2 / 4;
            let max_splits = if small_output && matmul.input != DataType::I8 { pool::threads() } else { 1 };
            for splits in [1, max_splits.div_ceil(4), max_splits, if max_splits > 2 { 2 * max_splits } else { 1 }] {
                for n in block_sizes(n, arch.l2 / 128, arch.nr) {
                    for m in block_sizes(m, 4096, MR) {
                        options.extend(Self::new(matmul, swapped, [m, n, k.div_ceil(splits)], real, arch));
                    }
                }
            }
        }
        shortlist(options, |option| option.cycles)
    }

    /// The tasks along M, N and K.
    pub fn counts(&self) -> [usize; 3] {
        let Matmul { m, n, k, .. } = self.matmul;
        [m.div_ceil(self.m), n.div_ceil(self.n), k.div_ceil(self.k)]
    }

    fn new(matmul: Matmul, swapped: bool, task: [usize; 3], real: DataType, arch: Arch) -> Option<Self> {
        let (Matmul { a, b, c, .. }, [m, n, k]) = (matmul, task);
        let native = matmul.input == real;
        let (a_is_k_major, b_is_n_major) = (a.strides[1] == 1 || k == 1, b.strides[0] == 1 || n == 1);
        let fits_l1 = |stride: usize| stride.saturating_mul(k) <= 256 * arch.line;
        // Rows of `b` that lie close together are as good as packed, unless a large M pays for aligning them. A narrow
        // microkernel gains more from a packed `b`, whose offsets it need not look up.
        let few_rows = m <= if arch.nr > arch.line { 3 * MC } else { MC };
        let b_is_compact = (b.strides[1] <= 16 * arch.line && few_rows) || fits_l1(b.strides[1]);
        let packs_b = !native || !b_is_n_major || (m > 3 * MR && !b_is_compact);
        let a_is_compact = a.strides[1] <= 4 * arch.line || fits_l1(a.strides[1]);
        let packs_a = !native || (!a_is_k_major && (n > 8 * arch.line || !a_is_compact));
        let max_kc = match () {
            // Each k is then its own stream, and the hardware prefetcher tracks only a few.
            () if !packs_b && n > arch.nr && !b_is_compact => 12,
            () if (!packs_b && n > arch.fma_lanes) || (!packs_a && !a_is_k_major) => 128,
            () => (arch.l2 * 2 / 5 / n.next_multiple_of(arch.nr)).min(MAX_EXACT_I8_K),
        };
        let kc = block_size(k, max_kc, arch.line.min(max_kc));
        let writes_c = matmul.output == real
            && (c.strides[1] == 1 || n == 1)
            && k == matmul.k
            && !Cascade::new(kc, 1).needs_totals(k.div_ceil(kc));
        if !writes_c && m * n > arch.l2 / 2 {
            return None;
        }
        // Reading it back from L3 is faster than transposing it again, as long as all threads' copies fit.
        let reuses_a = packs_a
            && !a_is_k_major
            && k == matmul.k
            && n < matmul.n
            && m > MC
            && m * k <= 8 * arch.l2 / pool::threads().max(2);
        let mut blocking =
            Self { matmul, swapped, m, n, k, kc, packs_a, reuses_a, packs_b, writes_c, threads: 1, cycles: 0.0 };

        let [row_tasks, column_tasks, splits] = blocking.counts();
        let tasks = (matmul.batch * splits).saturating_mul(row_tasks * column_tasks);
        let passes = k.div_ceil(kc) as f64;
        let mut cycles = 100.0 + passes * arch.gemm_cost(m, n, kc);
        // Even without a copy, each operand has to reach the cache.
        let (fetch, pack) = (0.4 * arch.copy_cost(m * k, false), arch.copy_cost(m * k, !a_is_k_major));
        let consecutive = |neighbours: usize| neighbours.min(tasks.div_ceil(pool::threads())) as f64;
        cycles += if reuses_a {
            fetch + pack / consecutive(column_tasks)
        } else if packs_a {
            pack
        } else {
            fetch
        };
        cycles += arch.copy_cost(m * n, false) * 0.4 * passes;
        let reuses = if passes == 1.0 && !reuses_a { consecutive(row_tasks) } else { 1.0 };
        // Short rows that lie far apart each pay the full memory latency.
        let is_scattered = b_is_n_major && n < matmul.n && matmul.n * k > arch.l2;
        let latency = 1.0 + if is_scattered { 16.0 * arch.line as f64 / n as f64 } else { 0.0 };
        cycles += latency * arch.copy_cost(n * k, !b_is_n_major) * if packs_b { 1.0 / reuses } else { 0.4 };
        if !writes_c {
            let writes = if matmul.input == DataType::I8 { passes } else { splits.min(2) as f64 };
            cycles += 2.5 * writes * arch.copy_cost(m * n, c.strides[1] != 1);
        }
        (blocking.threads, blocking.cycles) = Arch::parallelize(tasks, cycles);
        Some(blocking)
    }
}
