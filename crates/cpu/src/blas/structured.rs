//! Products with a triangular, symmetric or complex operand, on GEMM's microkernel. FMA-bound.
//!
//! A task owns an MC block of the output's rows. For each KC block it packs its part of `a` into L2, which fills in the
//! structure and makes two real columns of a complex one (BLIS's 1m method). It then multiplies that by NC columns of
//! `b` at a time. Tiles that lie wholly outside a triangle are skipped.

use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::MAX_F32_TERMS;
use anyroc_core::ops::blas::{Multiplication, Operand, Product, Structure};
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::Output;

use super::batch;
use super::kernels::{self, Coefficient};
use super::matrix::{MatrixMut, MatrixView, factors, is_dense};
use super::number::{Number, with_number};
use crate::gemm::{Arch, MR, MacroTile, OffsetTable, block_size};
use crate::index::{nth_block, ranges};
use crate::memory::{Prefetcher, Scratch, ViewMut};
use crate::simd::*;
use crate::{Cpu, pool};

pub const STRUCTURED: Solver<Cpu, Product> = Solver::exact("cpu-product-slabs", |_, task: &Task<Product>| {
    let (c, is_plain) = (task.outputs[0], matches!(task.kind, Multiplication::Plain | Multiplication::InPlace));
    let is_taken = |own: &Operand| own.data_type == task.arithmetic() && (own.is_general() || own.is_full_triangle());
    ensure!(is_plain && task.sizes()[2] > 0, Unsupported, "the product is not a plain one, or k is 0");
    ensure!(task.operands().all(is_taken), Unsupported, "an operand is banded, packed or of a narrow type");
    ensure!(c.strides[0] == 1 && c.strides[1] > 0, Unsupported, "the output's columns are not dense");
    batch::plan(task, |task| with_number!(task, N => plan::<N>(task)))
})
.suited_to(|_, task| {
    // A small M does not pay for packing a large `b`, which GEMM can do without.
    let ([m, n, k], a) = (task.sizes(), task.inputs[0]);
    let is_flat = a.is_general() && m <= MC / 2 && n.saturating_mul(k) > 1 << 16;
    task.arithmetic().is_complex() || !(is_flat || task.operands().all(Operand::is_general))
});

/// syr2k and her2k as one product of twice the depth, which needs no n × n temporary.
pub const MIRRORED: Solver<Cpu, Product> = Solver::exact("cpu-product-mirrored", |_, task: &Task<Product>| {
    let (c, is_taken) = (task.outputs[0], |own: &Operand| own.data_type == task.arithmetic() && own.is_general());
    ensure!(
        task.kind == Multiplication::Mirrored && task.sizes()[2] > 0,
        Unsupported,
        "the product is not mirrored, or k is 0"
    );
    ensure!(task.inputs.iter().all(is_taken), Unsupported, "an input is structured or of a narrow type");
    let is_dense = c.data_type == task.arithmetic() && c.is_full_triangle() && c.strides[0] == 1 && c.strides[1] > 0;
    ensure!(is_dense, Unsupported, "the output is not a triangle with dense columns");
    batch::plan(task, |task| with_number!(task, N => plan_mirrored::<N>(task)))
})
.suited_to(|_, task| 4 * task.sizes()[2] <= task.sizes()[0]);

/// The largest MC, in real and imaginary parts.
const MC: usize = 256;

/// The columns of `b` in one call of the microkernel, and in one on the diagonal.
const NC: usize = 8 * MR;
const DIAGONAL_N: usize = 2 * MR;

/// The minimum work per thread, in multiplications times the bytes of a real or imaginary part.
const GRAIN: usize = 1 << 20;

struct Work {
    problem: Product,
    triangle: Option<Triangle>,
    /// The rows in a register, in a panel and in an MC block.
    lanes: usize,
    panel: usize,
    mc: usize,
    /// The tasks that share an MC block's columns.
    parts: usize,
    kc: usize,
    threads: usize,
    /// The copy of `b`, if the microkernel cannot read it in place or other tasks may overwrite it.
    packed_b: Option<Operand>,
    /// The offsets of columns in `b` and the output, or in `b` and the buffer for a diagonal tile.
    columns: [OffsetTable; 2],
    ks: OffsetTable,
}

fn plan<N: Number>(problem: &Product) -> Result<Plan<Product>> {
    let (work, Product { inputs, scalars, .. }) = (schedule::<N>(problem)?, *problem);
    Ok(Box::new(move |_, args| {
        let inputs = [0, 1].map(|at| MatrixView::new(inputs[at], &args.inputs[at]));
        work.run::<N>(inputs, factors(&scalars, [args.alpha, args.beta]), &args.outputs[0])
    }))
}

/// `a·b + bᵀ·aᵀ` is `[a bᵀ]` times `[b; aᵀ]`.
fn plan_mirrored<N: Number>(problem: &Product) -> Result<Plan<Product>> {
    let (Product { inputs, outputs: [c], scalars, .. }, [n, _, k]) = (*problem, problem.sizes());
    let joined = [Operand::matrix(N::TYPE, [n, 2 * k], n), Operand::matrix(N::TYPE, [2 * k, n], 2 * k)];
    let work = schedule::<N>(&Product { kind: Multiplication::Plain, inputs: joined, ..*problem })?;
    Ok(Box::new(move |_, args| {
        let ([mut alpha, beta], is_hermitian) =
            (factors::<N>(&scalars, [args.alpha, args.beta]), c.structure == Structure::Hermitian);
        let mut scratch = Scratch::<N>::new(2, 2 * n * k)?;
        let [left, right] = [0, 1].map(scratch.parts());
        if alpha != N::ZERO {
            let [a, b] = [0, 1].map(|at| MatrixView::new(inputs[at], &args.inputs[at]));
            let mirror = |of: MatrixView<'_>, rows, columns, to, pitch| {
                of.transpose().conjugate_if(is_hermitian).read_block(rows, columns, to, pitch)
            };
            a.read_block(0..n, 0..k, left, n);
            mirror(b, 0..n, 0..k, left.skip(n * k), n);
            b.read_block(0..k, 0..n, right, 2 * k);
            mirror(a, 0..k, 0..n, right.skip(k), 2 * k);
        }
        if is_hermitian && !alpha.is_real() {
            for (half, factor) in left.split([n * k; 2]).into_iter().zip([alpha, alpha.conjugate_if(true)]) {
                kernels::axpby([N::ZERO, factor], || *half, || *half, half);
            }
            alpha = N::ONE;
        }
        work.run([MatrixView::of(joined[0], *left), MatrixView::of(joined[1], *right)], [alpha, beta], &args.outputs[0])
    }))
}

fn schedule<N: Number>(problem: &Product) -> Result<Work> {
    let (arch, triangle, [m, n, k]) = (Arch::of::<N::Part>(), Triangle::of(problem), problem.sizes());
    let terms = [m, n, k].into_iter().fold(size_of::<N>() * N::PARTS, usize::saturating_mul);
    let (threads, panel) = (pool::threads_for(terms >> usize::from(triangle.is_some()), GRAIN), arch.nr / N::PARTS);
    // A packed block fills half of L2.
    let max_kc = |mc: usize| (arch.l2 / 2 / (mc * N::PARTS)).min(1024) / N::PARTS / NC * NC;

    // A task may overwrite an input only where no other task reads it. Failing that, `b` is copied.
    let (b, is_in_place) = (problem.inputs[1], problem.kind == Multiplication::InPlace);
    let owns_rows = is_in_place && !b.is_general();
    let owns_columns = is_in_place && b.is_general() && m <= max_kc(m.next_multiple_of(panel));
    let is_readable = is_dense::<N>(&b) && b.strides[1] > 0 && b.is_general() && !b.conjugated;
    let packed_b = (!is_readable || (is_in_place && !owns_columns))
        .then(|| Operand::matrix(N::TYPE, b.sizes, arch.pitch(k * N::PARTS) / N::PARTS));

    // The MC blocks of a triangle pair up, a long one with a short one, to balance the threads.
    let round =
        if threads > 1 && triangle.is_some_and(|triangle| triangle.involves(DIM_M)) { 2 * threads } else { threads };
    let even = m.div_ceil(m.div_ceil(MC / N::PARTS).next_multiple_of(round));
    let (mc, parts) = match () {
        () if owns_rows => (even, 1),
        () if owns_columns => (m, threads),
        () => (even.max(m.min(2 * panel)), round.div_ceil(m.div_ceil(even.max(2 * panel)))),
    };
    let mc = mc.next_multiple_of(panel);
    let kc = max_kc(mc).min(k.next_multiple_of(NC));
    // Each KC block is added to the output, and the microkernel takes half of a sum's error budget.
    ensure!(size_of::<N::Part>() == 8 || k <= kc * MAX_F32_TERMS / 2, Unsupported, "k is too large for f32 sums");

    let pitch = |of: Operand| of.strides[1].unsigned_abs() * N::PARTS;
    let columns = |out: usize| OffsetTable::strided(NC.min(n), [pitch(packed_b.unwrap_or(b)), out]);
    let work = Work {
        problem: *problem,
        triangle,
        lanes: (arch.fma_lanes / N::PARTS).max(1),
        panel,
        mc,
        parts,
        kc,
        threads,
        packed_b,
        columns: [columns(pitch(problem.outputs[0]))?, columns(arch.nr)?],
        ks: OffsetTable::strided(kc * N::PARTS, [1, arch.nr])?,
    };
    Ok(work)
}

impl Work {
    fn run<N: Number>(&self, [a, b]: [MatrixView; 2], [alpha, beta]: [N; 2], output: &Output) -> Result<()> {
        let (c, [m, n, k]) = (MatrixMut::new(self.problem.outputs[0], output), self.problem.sizes());
        if alpha == N::ZERO {
            c.scale(0..m, 0..n, beta);
            return Ok(());
        }
        let mut b = b;
        let lens = [self.mc * self.kc * N::PARTS, self.panel * DIAGONAL_N];
        let mut scratch = Scratch::<N>::new(self.threads, lens.iter().sum())?;
        let mut copy = Scratch::<N>::new(1, self.packed_b.map_or(0, |map| n.saturating_mul(map.strides[1] as usize)))?;
        if let Some(map) = self.packed_b {
            let to = copy.view();
            self.pack_b(&b, to, map.strides[1] as usize);
            b = MatrixView::of(map, *to);
        }

        let (own, m_blocks, started) = (scratch.parts(), m.div_ceil(self.mc), AtomicUsize::new(0));
        pool::run(self.threads, m_blocks * self.parts, |_, thread| {
            // The longest tasks start first, so that the threads end together.
            let task = started.fetch_add(1, Relaxed);
            let place = |axis: usize, index: usize, count: usize| match self.triangle {
                Some(triangle) if triangle.greater == axis => count - 1 - index,
                _ => index,
            };
            let rows = nth_block(m, self.mc, place(DIM_M, task / self.parts, m_blocks));
            let Some(block) = self.trim([rows, 0..n, 0..k]) else { return };
            let width = block[DIM_N].len().div_ceil(self.parts).next_multiple_of(NC);
            let left = block[DIM_N].start + width * place(DIM_N, task % self.parts, self.parts);
            let columns = left..block[DIM_N].end.min(left + width);
            let Some(bounds) = self.trim(with_range(&block, DIM_N, columns)) else { return };
            let [packed, sums] = own(thread).split(lens);
            McBlock { work: self, a: &a, b: &b, c: &c, alpha, packed, sums, packed_bounds: bounds.clone() }
                .run(bounds, beta);
        });
        Ok(())
    }

    fn pack_b<N: Number>(&self, b: &MatrixView, to: ViewMut<N>, pitch: usize) {
        let [m, n, k] = self.problem.sizes();
        let threads = pool::threads_for_bytes(2 * to.len() * size_of::<N>()).min(self.threads);
        pool::run_chunks(threads, n, NC, |columns, _| {
            if let Some([_, columns, ks]) = self.trim([0..m, columns, 0..k]) {
                let to = to.skip(columns.start * pitch + ks.start);
                b.read_block(ks, columns, to, pitch);
            }
        });
    }

    fn trim(&self, bounds: Bounds) -> Option<Bounds> {
        match self.triangle {
            Some(triangle) => triangle.trim(bounds, self.panel),
            None => bounds.iter().all(|range| !range.is_empty()).then_some(bounds),
        }
    }
}

struct McBlock<'a, N> {
    work: &'a Work,
    a: &'a MatrixView<'a>,
    b: &'a MatrixView<'a>,
    c: &'a MatrixMut<'a>,
    alpha: N,
    packed: ViewMut<'a, N>,
    /// The buffer for a tile that crosses the output's diagonal.
    sums: ViewMut<'a, N>,
    /// The part of `a` that is in `packed`.
    packed_bounds: Bounds,
}

impl<N: Number> McBlock<'_, N> {
    fn run(mut self, bounds: Bounds, beta: N) {
        let (work, input) = (self.work, self.work.triangle.filter(|triangle| triangle.involves(DIM_K)));
        // In this order the first KC block of a triangular `a` reaches every row. With a triangular `b`, column block
        // `i` is first written by KC block `i`, so a column of `a` is packed before it is overwritten.
        let (backwards, starts_on_diagonal) =
            (input.is_some_and(|triangle| triangle.is_upper), input.is_some_and(|triangle| triangle.involves(DIM_N)));
        let len = block_size(bounds[DIM_K].len(), work.kc, if starts_on_diagonal { NC } else { 16 });
        let mut all = ranges(bounds[DIM_K].clone(), len);
        let ks = std::iter::from_fn(|| if backwards { all.next_back() } else { all.next() });
        for (number, block) in ks.filter_map(|ks| work.trim(with_range(&bounds, DIM_K, ks))).enumerate() {
            self.pack(&block);
            for columns in ranges(block[DIM_N].clone(), NC) {
                let is_first = if starts_on_diagonal { block[DIM_K].contains(&columns.start) } else { number == 0 };
                let mut beta = if is_first { beta } else { N::ONE };
                if !beta.is_real() {
                    self.c.scale(block[DIM_M].clone(), columns.clone(), std::mem::replace(&mut beta, N::ONE));
                }
                self.split(with_range(&block, DIM_N, columns), beta.parts()[0]);
            }
        }
    }

    /// Where element `(row, step)` of `a` is in `packed`.
    fn place(&self, row: usize, step: usize) -> ViewMut<'_, N> {
        let ([rows, _, ks], panel) = (&self.packed_bounds, self.work.panel);
        let (panels, within) = ((row - rows.start) / panel, (row - rows.start) % panel);
        self.packed.skip((panels * ks.len() + step - ks.start) * panel * N::PARTS + within)
    }

    fn pack(&mut self, block: &Bounds) {
        self.packed_bounds = block.clone();
        let (panel, pitch) = (self.work.panel, self.work.panel * N::PARTS);
        // A few k of every panel at a time, which reads whole cache lines of `a`, transposed or not.
        for ks in ranges(block[DIM_K].clone(), 32) {
            for rows in ranges(block[DIM_M].clone(), panel) {
                if self.work.trim([rows.clone(), block[DIM_N].clone(), ks.clone()]).is_none() {
                    continue;
                }
                let to = self.place(rows.start, ks.start).part(0, ks.len() * pitch);
                if rows.len() < panel {
                    // The unused lanes are multiplied too, and stale subnormals there would be slow.
                    to.fill(N::ZERO);
                }
                self.a.read_block(rows, ks.clone(), to, pitch);
                if N::IS_COMPLEX {
                    dispatch!(simd => expand_complex(simd, self.alpha, to.cast(), pitch));
                }
            }
        }
    }

    /// Multiplies, and halves bounds that cross the diagonal down to one panel by [`DIAGONAL_N`] columns.
    fn split(&self, bounds: Bounds, beta: N::Part) {
        let Some(bounds) = self.work.trim(bounds) else { return };
        let Some(triangle) = self.work.triangle.filter(|triangle| triangle.crosses(&bounds)) else {
            return self.multiply(bounds, beta, false);
        };
        for (axis, unit) in [(DIM_M, self.work.panel), (DIM_N, DIAGONAL_N)] {
            if triangle.involves(axis) && bounds[axis].len() > unit {
                let Range { start, end } = bounds[axis];
                let middle = start + (end - start).div_ceil(2).next_multiple_of(unit);
                // The rows that need more of `b` go first, since the others may overwrite it.
                let halves =
                    if triangle.greater == DIM_M { [middle..end, start..middle] } else { [start..middle, middle..end] };
                return halves.into_iter().for_each(|half| self.split(with_range(&bounds, axis, half), beta));
            }
        }
        if triangle.involves(DIM_K) {
            return self.multiply(bounds, beta, false);
        }
        let Some(bounds) = triangle.trim(bounds, self.work.lanes) else { return };
        self.multiply(bounds.clone(), <N::Part as Real>::ZERO, true);
        let ([rows, columns, _], beta) = (bounds, N::from_parts(beta, <N::Part as Real>::ZERO));
        for (at, j) in columns.enumerate() {
            let own = self.c.map.stored_among(&rows, j);
            let sums = self.sums.part(at * self.work.panel + own.start - rows.start, own.len());
            let to = self.c.destination(own.clone(), j, sums);
            kernels::axpby([N::ONE, beta], || *sums, || *to, to);
            self.c.write(own.start, j, *to);
        }
    }

    /// With `to_buffer`, the result goes to `sums`. The microkernel's rows are the output's columns, so its `a` is `b`.
    fn multiply(&self, [rows, columns, ks]: Bounds, beta: N::Part, to_buffer: bool) {
        let work = self.work;
        let block = MacroTile {
            a: self.b.parts().skip(self.b.map.offset([ks.start, columns.start]) * N::PARTS),
            b: *self.place(rows.start, ks.start).cast(),
            c: if to_buffer { self.sums } else { self.c.all().skip(self.c.map.offset([rows.start, columns.start])) }
                .cast(),
            m_offsets: work.columns[usize::from(to_buffer)].first(columns.len()),
            k_offsets: work.ks.first(ks.len() * N::PARTS),
            n: rows.len() * N::PARTS,
            panel_pitch: self.packed_bounds[DIM_K].len() * work.panel * N::PARTS * N::PARTS,
            alpha: if N::IS_COMPLEX { <N::Part as Real>::ONE } else { self.alpha.parts()[0] },
            beta,
        };
        block.multiply(&mut Prefetcher::default());
    }
}

/// Replaces each pair of lines of `len` parts with alpha times the first, and `i` times that.
#[inline(always)]
fn expand_complex<N: Number, S: Simd>(simd: S, alpha: N, lines: ViewMut<N::Part>, len: usize) {
    let [re, im] = alpha.parts();
    let factors = [Coefficient::new(simd, alpha, false), Coefficient::new(simd, N::from_parts(-im, re), false)];
    for Range { start, .. } in ranges(0..lines.len(), 2 * len) {
        for at in (start..start + len).step_by(lanes::<N::Part, S>()) {
            let values = lines.load(simd, at);
            lines.store(simd, at, factors[0].times(values));
            lines.store(simd, at + len, factors[1].times(values));
        }
    }
}

pub const DIM_M: usize = 0;
pub const DIM_N: usize = 1;
pub const DIM_K: usize = 2;

/// A range of each of M, N and K.
pub type Bounds = [Range<usize>; 3];

/// The terms that a triangular operand leaves: those whose index in dimension `lesser` is at most that in `greater`.
#[derive(Clone, Copy)]
pub struct Triangle {
    lesser: usize,
    pub greater: usize,
    pub is_upper: bool,
}

impl Triangle {
    /// A symmetric input has none, since all its terms count.
    pub fn of(product: &Product) -> Option<Self> {
        let ([a, b], [c]) = (&product.inputs, &product.outputs);
        let inputs = [(a, [DIM_M, DIM_K]), (b, [DIM_K, DIM_N])].into_iter().filter(|own| !own.0.is_mirrored());
        let (operand, [down, across]) = inputs.chain([(c, [DIM_M, DIM_N])]).find(|own| !own.0.is_general())?;
        let is_upper = operand.is_upper();
        let [lesser, greater] = if is_upper { [down, across] } else { [across, down] };
        Some(Self { lesser, greater, is_upper })
    }

    pub fn involves(self, axis: usize) -> bool {
        axis == self.lesser || axis == self.greater
    }

    /// Whether the bounds hold part of the diagonal or reach beyond it.
    pub fn crosses(self, bounds: &Bounds) -> bool {
        bounds[self.lesser].end > bounds[self.greater].start
    }

    /// The tightest bounds with the same terms whose rows start at a multiple of `unit`, as those of `bounds` must.
    pub fn trim(self, mut bounds: Bounds, unit: usize) -> Option<Bounds> {
        let Self { lesser, greater, .. } = self;
        bounds[lesser].end = bounds[lesser].end.min(bounds[greater].end);
        bounds[greater].start = bounds[greater].start.max(bounds[lesser].start);
        let has_terms = bounds.iter().all(|range| !range.is_empty());
        bounds[DIM_M].start -= bounds[DIM_M].start % unit;
        has_terms.then_some(bounds)
    }
}

pub fn with_range(bounds: &Bounds, axis: usize, range: Range<usize>) -> Bounds {
    let mut bounds = bounds.clone();
    bounds[axis] = range;
    bounds
}
