//! Chooses a GEMM's task sizes, KC and packing, by a cost model.

use anyroc_core::tensor::DataType;

use super::cascade::Cascade;
use super::cost::{Arch, block_size, block_sizes, shortlist};
use super::dot::Dot;
use super::microkernel::MR;
use super::panels::Panels;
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
    /// `None` if the sums go to a [`super::Consumer`] and must never be stored in `c`.
    pub output: Option<DataType>,
    /// Whether `a`, and whether `b`, is prepared weights that the whole batch shares.
    pub is_constant: [bool; 2],
}

impl Matmul {
    /// The same work with `a` and `b` exchanged.
    pub fn transposed(self) -> Self {
        let is_constant = [self.is_constant[1], self.is_constant[0]];
        Self { m: self.n, n: self.m, a: self.b, b: self.a, c: self.c.transposed(), is_constant, ..self }
    }
}

const MAX_KC: usize = 1024;

/// The share of L2 that words of `b` may take, if that saves a second pass.
const L2_PERCENT: usize = 55;

/// The steps of the microkernel for each tile's rows that make an MC block long enough to pay for its setup.
const MIN_BLOCK_STEPS: usize = 256;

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
    pub mc: usize,
    /// The unit that takes every block whose data allows it. The FMA kernel takes the others.
    pub dot: Option<Dot>,
    /// Whether `b` is packed once, for all calls.
    pub has_constant_b: bool,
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
        let dot = Dot::of(matmul.input, matmul.is_constant.contains(&true));
        for (matmul, swapped) in [(matmul, false), (matmul.transposed(), true)] {
            let Matmul { m, n, k, .. } = matmul;
            let small_output = (matmul.batch * m).saturating_mul(n) <= arch.l2 / 4;
            let max_splits = if small_output && matmul.input != DataType::I8 { pool::threads() } else { 1 };
            for splits in [1, max_splits.div_ceil(4), max_splits, if max_splits > 2 { 2 * max_splits } else { 1 }] {
                for n in block_sizes(n, arch.l2 / 128, arch.nr) {
                    for m in block_sizes(m, 4096, MR).into_iter().filter(|_| matmul.input != DataType::I8) {
                        options.extend(Self::new(matmul, swapped, [m, n, k.div_ceil(splits)], real, arch));
                    }
                }
                let Some(dot) = dot else { continue };
                // A split falls between whole tiles of words.
                let k = k.div_ceil(splits).next_multiple_of(64).min(k);
                for n in block_sizes(n, arch.l2 / 128, dot.tile_columns()) {
                    for m in block_sizes(m, 4096, if dot.is_amx() { 32 } else { MR }) {
                        options.extend(Self::with_dot(matmul, swapped, [m, n, k], dot, arch));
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

    /// The layout of packed `b` for the preferred kernel.
    pub fn panels(&self, arch: Arch) -> Panels {
        Panels::new(self.dot, if self.has_constant_b { self.matmul.k } else { self.kc }, arch)
    }

    /// Whether each MC block is finished by one pass, so that the accumulators need hold no more.
    pub fn has_one_pass(&self) -> bool {
        self.kc >= self.matmul.k
    }

    fn tasks(&self) -> usize {
        let [row_tasks, column_tasks, splits] = self.counts();
        (self.matmul.batch * splits).saturating_mul(row_tasks * column_tasks)
    }

    /// How many tasks of a thread share one packing of `b`, if they can.
    fn uses_of_b(&self) -> f64 {
        let shares_b = self.matmul.b.batch_stride == 0 && self.n == self.matmul.n;
        let neighbours = self.counts()[0].saturating_mul(if shares_b { self.matmul.batch } else { 1 });
        if self.has_one_pass() { neighbours.min(self.tasks().div_ceil(pool::threads())) as f64 } else { 1.0 }
    }

    fn with_dot(matmul: Matmul, swapped: bool, [m, n, k]: [usize; 3], dot: Dot, arch: Arch) -> Option<Self> {
        let (Matmul { a, b, c, .. }, columns) = (matmul, n.next_multiple_of(dot.nr()));
        let words_in = |room: usize| room / columns / dot.parts();
        let fits_whole = k == matmul.k && dot.words(k) <= words_in(arch.l2 * L2_PERCENT / 100).min(MAX_KC);
        let kc = if fits_whole { k } else { block_size(k, words_in(arch.l2 / 3).min(MAX_KC / 2) * dot.per_word(), 64) };
        let (words, unit) = (dot.words(kc), if dot.is_amx() { 32 } else { MC / 2 });
        // Packed `a` and its accumulators should fit L1.
        let mc = (512 * arch.line / (words * dot.parts() + n) / unit).clamp(1, 8) * unit;
        let has_constant_b = matmul.is_constant[1];
        let (packs_a, reuses_a, packs_b, writes_c, dot_unit) = (true, false, true, false, Some(dot));
        let mut blocking = Self {
            matmul,
            swapped,
            m,
            n,
            k,
            kc,
            mc,
            dot: dot_unit,
            has_constant_b,
            packs_a,
            reuses_a,
            packs_b,
            writes_c,
            threads: 1,
            cycles: 0.0,
        };
        if !blocking.has_one_pass() && m * n > arch.l2 / 2 {
            return None;
        }
        let passes = k.div_ceil(kc) as f64;
        let fetch = |rows: usize| arch.copy_cost(rows * k * matmul.input.size() / 4, false);
        let pack = |rows: usize, transposing| fetch(rows) + passes * dot.pack_cost(rows, kc, transposing);
        let products = dot.cost([m, n, words], dot.run(words)) + 400.0 * m.div_ceil(mc) as f64;
        let b_cost = match has_constant_b {
            true => 0.6 * arch.copy_cost(n * dot.words(k) * dot.parts(), false),
            // Short rows that lie far apart each pay the full memory latency.
            false => {
                pack(n, b.strides[0] != 1)
                    + if b.strides[1] == 1 && passes > 1.0 { 30.0 * passes * n as f64 } else { 0.0 }
            }
        };
        let write = (0.6 + 0.6 * f64::from(k < matmul.k)) * arch.copy_cost(m * n, c.strides[1] != 1);
        // Each transposed block leaves only part of a cache line in each column of `c`.
        let write = write * if c.strides[1] != 1 { 2.5 } else { 1.0 };
        let cycles = 600.0 + passes * products + pack(m, a.strides[1] != 1) + b_cost / blocking.uses_of_b() + write;
        (blocking.threads, blocking.cycles) = Arch::parallelize(blocking.tasks(), cycles);
        Some(blocking)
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
        let has_constant_b = matmul.is_constant[1];
        let packs_b = has_constant_b || !native || !b_is_n_major || (m > 3 * MR && !b_is_compact);
        let a_is_compact = a.strides[1] <= 4 * arch.line || fits_l1(a.strides[1]);
        let packs_a = !native || (!a_is_k_major && (n > 8 * arch.line || !a_is_compact));
        let max_kc = match () {
            // Each k is then its own stream, and the hardware prefetcher tracks only a few.
            () if !packs_b && n > arch.nr && !b_is_compact => 12,
            () if (!packs_b && n > arch.fma_lanes) || (!packs_a && !a_is_k_major) => 128,
            () => (arch.l2 * 2 / 5 / n.next_multiple_of(arch.nr)).min(MAX_KC),
        };
        let kc = block_size(k, max_kc, arch.line.min(max_kc));
        let writes_c = matmul.output == Some(real)
            && (c.strides[1] == 1 || n == 1)
            && k == matmul.k
            && !Cascade::new(kc, 1).needs_totals(k.div_ceil(kc));
        if !writes_c && kc < matmul.k && m * n > arch.l2 / 2 {
            return None;
        }
        let mc = MC * (MIN_BLOCK_STEPS * arch.nr / (kc * n.next_multiple_of(arch.fma_lanes))).clamp(1, 8);
        // A last block of a few rows would have short tiles, and no time to prefetch its share.
        let mc = if (1..=MC / 4).contains(&(m % mc)) && m > mc { m.div_ceil(m / mc).next_multiple_of(MR) } else { mc };
        // Reading it back from L3 is faster than transposing it again, as long as all threads' copies fit.
        let reuses_a = packs_a
            && !a_is_k_major
            && k == matmul.k
            && n < matmul.n
            && m > MC
            && m * k <= 8 * arch.l2 / pool::threads().max(2);
        let mut blocking = Self {
            matmul,
            swapped,
            m,
            n,
            k,
            kc,
            mc,
            dot: None,
            has_constant_b,
            packs_a,
            reuses_a,
            packs_b,
            writes_c,
            threads: 1,
            cycles: 0.0,
        };

        let ([_, column_tasks, splits], tasks) = (blocking.counts(), blocking.tasks());
        let passes = k.div_ceil(kc) as f64;
        let mut cycles = 300.0 + passes * (arch.gemm_cost(m, n, kc) + 300.0 * m.div_ceil(mc) as f64);
        // So shallow a tile cannot hide its setup behind its FMAs.
        cycles += if k <= 8 { (30 * m.div_ceil(MR) * n.div_ceil(arch.nr)) as f64 } else { 0.0 };
        let copy = |lens: [usize; 2], from: [usize; 2], to: [usize; 2]| {
            arch.fetch_cost(lens[0] * lens[1]) + arch.nest_cost(&[0, 1].map(|dim| axis(lens[dim], from[dim], to[dim])))
        };
        // Even without a copy, each operand has to reach the cache.
        let (fetch, pack) = (0.4 * arch.copy_cost(m * k, false), copy([m, k], a.strides, [arch.pitch(k), 1]));
        let consecutive = |neighbours: usize| neighbours.min(tasks.div_ceil(pool::threads())) as f64;
        cycles += if reuses_a {
            fetch + pack / consecutive(column_tasks)
        } else if packs_a {
            pack
        } else {
            fetch
        };
        cycles += arch.copy_cost(m * n, false) * 0.4 * passes;
        let reuses = if reuses_a { 1.0 } else { blocking.uses_of_b() };
        // Short rows that lie far apart each pay the full memory latency.
        let is_scattered = b_is_n_major && n < matmul.n && matmul.n * k > arch.l2;
        let latency = 1.0 + if is_scattered { 16.0 * arch.line as f64 / n as f64 } else { 0.0 };
        cycles += match has_constant_b {
            true => 0.4 * arch.copy_cost(n * k, false) / reuses,
            false if packs_b => latency * copy([n, k], b.strides, [1, n.next_multiple_of(arch.nr)]) / reuses,
            false => latency * 0.4 * arch.copy_cost(n * k, false),
        };
        if !writes_c {
            cycles += 2.5 * splits.min(2) as f64 * copy([m, n], [arch.pitch(n), 1], c.strides);
        }
        (blocking.threads, blocking.cycles) = Arch::parallelize(tasks, cycles);
        Some(blocking)
    }
}
