//! Chooses the kernel and the block of a skinny GEMM, and what is packed, by a cost model.

use anyroc_core::tensor::DataType;

use super::{shallow, tiny};
use crate::convert::{Loop, axis};
use crate::gemm::{Arch, Cascade, MAX_CHAIN, MC, MR, Matmul, Operand, SplitK, block_size};
use crate::memory::cache::LINE;
use crate::pool;
use crate::simd::Real;

/// The cache lines that a block of several batch entries may take, and those of packed operands that fit L1.
const BATCH_LINES: [usize; 2] = [512, 2048];
const L1_LINES: usize = 512;

/// The rows of a panel that the microkernel can keep coming.
const MAX_STREAMS: usize = 128;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Kernel {
    /// The lanes run along N: in [`tiny`], in [`shallow`], or in the usual microkernel.
    Tiny,
    Shallow,
    Outer,
    /// The lanes run along K.
    Inner,
}

#[derive(Clone, Copy, Debug)]
pub struct Blocking {
    pub matmul: Matmul,
    /// Whether `matmul` is the transpose of the one asked for.
    pub swapped: bool,
    pub kernel: Kernel,
    /// A whole block, with the strides that its operands have where they are packed.
    pub block: Matmul,
    /// Whether `a`, `b` and `c` go through scratch memory.
    pub packs: [bool; 3],
    pub split_k: SplitK,
}

impl Matmul {
    pub(super) fn operands(&self) -> [Operand; 3] {
        [self.a, self.b, self.c]
    }

    /// The loops over one of the operands of this block, with the strides of `from` and of `to`.
    pub(super) fn loops(&self, which: usize, [from, to]: [Operand; 2]) -> [Loop; 3] {
        let lens = [[self.m, self.k], [self.n, self.k], [self.m, self.n]][which];
        let batch = axis(self.batch, from.batch_stride.unsigned_abs(), to.batch_stride.unsigned_abs());
        [axis(lens[0], from.strides[0], to.strides[0]), axis(lens[1], from.strides[1], to.strides[1]), batch]
    }
}

impl Blocking {
    /// The cheapest, if any block fits the cache.
    pub fn best<R: Real>(matmul: Matmul, kernels: &[Kernel]) -> Option<Self> {
        let (arch, mut best) = (Arch::of::<R>(), None::<Self>);
        for (matmul, swapped) in [(matmul, false), (matmul.transposed(), true)] {
            for &kernel in kernels.iter().filter(|&&kernel| kernel != Kernel::Shallow || matmul.k <= shallow::MAX_K) {
                for sizes in block_options(&matmul, kernel, arch) {
                    let option = Self::new(matmul, swapped, kernel, sizes, R::TYPE, arch);
                    best = best.filter(|best| best.split_k.cycles <= option.split_k.cycles).or(Some(option));
                }
            }
        }
        best
    }

    /// The blocks along the batch, M, N and K.
    pub fn counts(&self) -> [usize; 4] {
        counts(&self.matmul, &self.block)
    }

    /// The scratch memory that an operand takes if it is packed.
    pub fn packed_len(&self, which: usize) -> usize {
        self.block.batch * self.block.operands()[which].batch_stride as usize
    }

    fn new(
        matmul: Matmul,
        swapped: bool,
        kernel: Kernel,
        [batch, m, n, k]: [usize; 4],
        real: DataType,
        arch: Arch,
    ) -> Self {
        // Short rows are packed without gaps, which a permutation fills the fastest.
        let pitch = |len: usize| match len.div_ceil(arch.line) {
            1 => len,
            lines @ ..=4 => lines * arch.line,
            _ => arch.pitch(len),
        };
        let packed = |lens: [usize; 2], is_row_major: bool| match is_row_major {
            true => {
                Operand { origin: 0, batch_stride: (lens[0] * pitch(lens[1])) as isize, strides: [pitch(lens[1]), 1] }
            }
            false => {
                Operand { origin: 0, batch_stride: (lens[1] * pitch(lens[0])) as isize, strides: [1, pitch(lens[0])] }
            }
        };
        let (Matmul { a, b, c, .. }, is_inner) = (matmul, kernel == Kernel::Inner);
        let block = Matmul {
            batch,
            m,
            n,
            k,
            a: packed([m, k], is_inner || a.strides[1] == 1),
            b: packed([n, k], is_inner),
            c: packed([m, n], !is_inner || c.strides[1] == 1),
            ..matmul
        };
        let (is_native, is_whole) = (matmul.input == real, matmul.output == Some(real) && k == matmul.k);
        let packs = match is_inner {
            true => [a.strides[1] != 1, !is_native || b.strides[1] != 1, !is_whole],
            false => {
                [!is_native, !is_native || (b.strides[0] != 1 && n > 1), !is_whole || (c.strides[1] != 1 && n > 1)]
            }
        };

        let counts = counts(&matmul, &block);
        let tasks = counts[..3].iter().fold(1, |tasks: usize, &count| tasks.saturating_mul(count));
        let (mut cycles, mut packed_len) = ([300.0, 0.0], 0);
        for (which, own) in matmul.operands().into_iter().enumerate() {
            let layout = block.operands()[which];
            let (loops, mut cost) = (block.loops(which, if which == 2 { [layout, own] } else { [own, layout] }), 0.0);
            if packs[which] {
                packed_len += batch * layout.batch_stride as usize;
                cost += arch.nest_cost(&loops) * if is_native { 1.0 } else { 1.5 };
            }
            let bytes = if which == 2 { real.size() } else { matmul.input.size() };
            cost += fetch_cost(block.loops(which, [own; 2]), bytes, arch) * if packs[which] { 1.5 } else { 1.0 };
            // Consecutive blocks may share an operand.
            let uses =
                if which < 2 && counts[3] == 1 { counts[2 - which].min(tasks.div_ceil(pool::threads())) } else { 1 };
            cycles[usize::from(which == 2)] += cost / uses as f64;
        }
        let tiles = (m.div_ceil(MR) * n.div_ceil(arch.nr)) as f64;
        // Where an operand's rows lie far apart, each k is a stream, and a page, of its own.
        let is_scattered =
            |which: usize| !is_inner && !packs[which] && matmul.operands()[which].strides[1] > 8 * arch.line;
        let slowdown = match kernel {
            _ if is_scattered(0) && k > MAX_STREAMS / 4 && m > MC => 1.6,
            Kernel::Tiny if is_scattered(1) && k > MAX_STREAMS / 4 => 1.6,
            Kernel::Outer if is_scattered(1) && k > MAX_STREAMS && m > MR => 1.3,
            _ => 1.0,
        };
        cycles[0] += slowdown
            * batch as f64
            * match kernel {
                Kernel::Tiny => {
                    let [height, vectors] = tiny::tile_size([m, n], arch.fma_lanes, 8 * arch.nr / arch.fma_lanes);
                    let (tiles, sums) =
                        (m.div_ceil(height) * n.div_ceil(vectors * arch.fma_lanes), (height * vectors) as f64);
                    15.0 + tiles as f64 * (8.0 + 1.2 * sums + k as f64 * (1.5 + 0.5 * sums).max(3.0))
                }
                // Every few rows read all of `b`, which has to share L1 with them.
                Kernel::Shallow => {
                    shallow::cycles([m, n, k], arch) * if 2 * n * k > L1_LINES * arch.line { 1.6 } else { 1.0 }
                }
                Kernel::Outer => 100.0 + arch.gemm_cost(m, n, k) + 10.0 * tiles,
                Kernel::Inner => {
                    // Several tiles share their rows, unless those overflow L1.
                    let penalty = if n > 4 && MR * k * matmul.input.size() > L1_LINES * LINE { 1.3 } else { 1.0 };
                    60.0 + penalty * arch.inner_cost(m, n, k.div_ceil(arch.lanes))
                }
            };
        let penalty = if packed_len > L1_LINES * arch.line { 1.1 } else { 1.0 };
        let (chain, len) =
            (if is_inner { k.div_ceil(arch.lanes) + 4 } else { k }, batch * block.c.batch_stride as usize);
        let costs = cycles.map(|cycles| cycles * penalty);
        let split_k =
            SplitK::new(tasks, counts[3], if packs[2] { len } else { 0 }, Cascade::new(chain, 1), costs, arch);
        Self { matmul, swapped, kernel, block, packs, split_k }
    }
}

fn counts(all: &Matmul, block: &Matmul) -> [usize; 4] {
    [all.batch.div_ceil(block.batch), all.m.div_ceil(block.m), all.n.div_ceil(block.n), all.k.div_ceil(block.k)]
}

/// The cycles to bring a block to the cache. Each run of it that lies apart waits for memory anew.
fn fetch_cost(mut loops: [Loop; 3], bytes: usize, arch: Arch) -> f64 {
    loops.sort_unstable_by_key(|axis| axis.strides[0]);
    let (mut run, mut runs) = (1, 1);
    for Loop { len, strides: [stride, _] } in loops.into_iter().filter(|axis| axis.len > 1) {
        if runs == 1 && stride <= run + arch.line { run += (len - 1) * stride } else { runs *= len }
    }
    60.0 + runs as f64 * (40.0 + 0.4 * arch.fetch_cost(run * bytes * arch.line / LINE))
}

/// Blocks as batch entries, M, N and K. They are whole entries, or whole along M or N.
fn block_options(matmul: &Matmul, kernel: Kernel, arch: Arch) -> Vec<[usize; 4]> {
    let Matmul { batch, m, n, k, .. } = *matmul;
    let footprint = |[m, n, k]: [usize; 3]| m.saturating_add(n).saturating_mul(k).saturating_add(m.saturating_mul(n));
    let cuts = |len: usize, sizes: [usize; 4], unit: usize| sizes.map(|max| block_size(len, max, unit));
    let [ks, rows, columns] = match kernel {
        Kernel::Inner => [cuts(k, [8192, 2048, 1024, 256], arch.line), cuts(m, [12, 48, 192, 768], MR), [n; 4]],
        _ => [
            cuts(k, [MAX_CHAIN, 384, 128, 32], 1),
            cuts(m, [48, 192, 768, 3072], MR),
            cuts(n, [128, 512, 1024, 4096], arch.nr),
        ],
    };
    let mut options = Vec::new();
    for k in ks.into_iter().filter(|&own| own <= MAX_CHAIN * arch.lanes / 2 && (own == k || kernel != Kernel::Tiny)) {
        options
            .extend(rows.map(|m| [1, m, n, k]).into_iter().chain(columns.map(|n| [1, m, n, k])).chain([[1, m, n, k]]));
    }
    // A copy's loops cannot have negative strides.
    if ks[0] == k && matmul.operands().iter().all(|operand| operand.batch_stride >= 0) {
        for lines in BATCH_LINES {
            let most = (lines * arch.line / footprint([m, n, k])).min(batch.div_ceil(pool::threads()));
            options.push([block_size(batch, most, 1), m, n, k]);
        }
    }
    options.retain(|&[_, m, n, k]| {
        footprint([m, n, k]) <= arch.l2 / 4 && (kernel != Kernel::Inner || k <= MAX_CHAIN * arch.lanes / 2)
    });
    // Many short streams of `b` suit the blocked GEMM, which reads fewer at a time.
    options.retain(|&[_, _, own_n, own_k]| own_n == n || own_k == k || matmul.b.strides[0] != 1);
    options.sort_unstable();
    options.dedup();
    options
}
