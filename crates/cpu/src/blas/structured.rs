//! Products with a triangular, symmetric or complex operand, on GEMM's microkernel. The multipliers bound them.
//!
//! A task owns a slab of the output's rows. For each chunk of the depth it packs its part of `a` into the second-level
//! cache, which is where structure is filled in and a complex column becomes two as in `product-as-gemm`, and then
//! sweeps bands of `b` across it. Tiles that lie wholly outside a triangle are never multiplied.

use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::MAX_F32_TERMS;
use anyroc_core::ops::blas::{Args, Multiplication, Operand, Product};
use anyroc_core::solver::{Plan, Solver, Task};

use super::batch;
use super::kernels::{self, Multiplier};
use super::matrix::{Elements, ElementsMut, factors, is_dense};
use super::number::{Number, with_number};
use crate::gemm::{Block, Machine, TILE_ROWS, Table, even_piece};
use crate::index::{piece_of, ranges};
use crate::memory::{Lookahead, Scratch, ViewMut};
use crate::simd::*;
use crate::{Cpu, pool};

pub const SLABS: Solver<Cpu, Product> = Solver::exact("cpu-product-slabs", |_, task: &Task<Product>| {
    let (c, is_plain) = (task.outputs[0], matches!(task.kind, Multiplication::Plain | Multiplication::InPlace));
    let is_taken = |own: &Operand| own.data_type == task.arithmetic() && (own.is_general() || own.is_full_triangle());
    ensure!(is_plain && task.sizes()[2] > 0, Unsupported, "the product is not a plain one, or k is 0");
    ensure!(task.operands().all(is_taken), Unsupported, "an operand is banded, packed or of a narrow type");
    ensure!(c.strides[0] == 1 && c.strides[1] > 0, Unsupported, "the output's columns are not dense");
    batch::plan(task, |task| with_number!(task, N => plan::<N>(task)))
})
.suited_to(|_, task| {
    // A few rows do not pay for the copy of a large `b`, which GEMM can do without.
    let ([m, n, k], a) = (task.sizes(), task.inputs[0]);
    let is_flat = a.is_general() && m <= SLAB / 2 && n.saturating_mul(k) > 1 << 16;
    task.arithmetic().is_complex() || !(is_flat || task.operands().all(Operand::is_general))
});

/// The most rows of a slab, in parts of numbers.
const SLAB: usize = 256;

/// The columns that are swept across a packed chunk together, and the fewest that a triangle cuts them to.
const BAND: usize = 8 * TILE_ROWS;
const SLIVER: usize = 2 * TILE_ROWS;

/// The multiplications, times the bytes of a part, that are worth a thread.
const GRAIN: usize = 1 << 20;

struct Work {
    problem: Product,
    wedge: Option<Wedge>,
    /// The rows in a register, in a panel and in a slab.
    lanes: usize,
    panel: usize,
    height: usize,
    /// The tasks that share a slab's columns.
    parts: usize,
    /// The most steps that are packed at once.
    chunk: usize,
    threads: usize,
    /// The copy of `b`, if the microkernel cannot read it in place or other tasks may overwrite it.
    staged: Option<Operand>,
    /// Where columns start in `b` and the output, or in `b` and the sums of a sliver.
    columns: [Table; 2],
    steps: Table,
}

fn plan<N: Number>(problem: &Product) -> Result<Plan<Product>> {
    let (machine, wedge, [m, n, k]) = (Machine::of::<N::Part>(), Wedge::of(problem), problem.sizes());
    let terms = [m, n, k].into_iter().fold(size_of::<N>() * N::PARTS, usize::saturating_mul);
    let (threads, panel) = (pool::threads_for(terms >> usize::from(wedge.is_some()), GRAIN), machine.panel / N::PARTS);
    // A packed chunk fills half of the second-level cache.
    let deepest = |height: usize| (machine.cache / 2 / (height * N::PARTS)).min(1024) / N::PARTS / BAND * BAND;

    // A task may overwrite an input only where no other task reads it. Failing that, `b` is copied.
    let (b, is_in_place) = (problem.inputs[1], problem.kind == Multiplication::InPlace);
    let owns_rows = is_in_place && !b.is_general();
    let owns_columns = is_in_place && b.is_general() && m <= deepest(m.next_multiple_of(panel));
    let is_readable = is_dense::<N>(&b) && b.strides[1] > 0 && b.is_general() && !b.conjugated;
    let staged = (!is_readable || (is_in_place && !owns_columns))
        .then(|| Operand::matrix(N::TYPE, b.sizes, machine.pitch(k * N::PARTS) / N::PARTS));

    // The slabs of a triangle make equal pairs, a long one and a short one.
    let round = if threads > 1 && wedge.is_some_and(|wedge| wedge.involves(ROWS)) { 2 * threads } else { threads };
    let even = m.div_ceil(m.div_ceil(SLAB / N::PARTS).next_multiple_of(round));
    let (height, parts) = match () {
        () if owns_rows => (even, 1),
        () if owns_columns => (m, threads),
        () => (even.max(m.min(2 * panel)), round.div_ceil(m.div_ceil(even.max(2 * panel)))),
    };
    let height = height.next_multiple_of(panel);
    let chunk = deepest(height).min(k.next_multiple_of(BAND));
    // Each chunk is added to the output, and half of the error that a sum may have is the microkernel's.
    ensure!(size_of::<N::Part>() == 8 || k <= chunk * MAX_F32_TERMS / 2, Unsupported, "k is too large for f32 sums");

    let pitch = |of: Operand| of.strides[1].unsigned_abs() * N::PARTS;
    let columns = |out: usize| Table::strided(BAND.min(n), [pitch(staged.unwrap_or(b)), out]);
    let work = Work {
        problem: *problem,
        wedge,
        lanes: (machine.tile_lanes / N::PARTS).max(1),
        panel,
        height,
        parts,
        chunk,
        threads,
        staged,
        columns: [columns(pitch(problem.outputs[0]))?, columns(machine.panel)?],
        steps: Table::strided(chunk * N::PARTS, [1, machine.panel])?,
    };
    Ok(Box::new(move |_, args| work.run::<N>(args)))
}

impl Work {
    fn run<N: Number>(&self, args: &Args<2, 1>) -> Result<()> {
        let Product { inputs, outputs: [c], scalars, .. } = &self.problem;
        let ([alpha, beta], [m, n, k]) = (factors::<N>(scalars, [args.alpha, args.beta]), self.problem.sizes());
        let c = ElementsMut::new(*c, &args.outputs[0]);
        if alpha == N::ZERO {
            c.scale(0..m, 0..n, beta);
            return Ok(());
        }
        let [a, mut b] = [0, 1].map(|at| Elements::new(inputs[at], &args.inputs[at]));
        let lens = [self.height * self.chunk * N::PARTS, self.panel * SLIVER];
        let mut scratch = Scratch::<N>::new(self.threads, lens.iter().sum())?;
        let mut copy = Scratch::<N>::new(1, self.staged.map_or(0, |map| n.saturating_mul(map.strides[1] as usize)))?;
        if let Some(map) = self.staged {
            let to = copy.view();
            self.stage(&b, to, map.strides[1] as usize);
            b = Elements::of(map, *to);
        }

        let (own, slabs, started) = (scratch.parts(), m.div_ceil(self.height), AtomicUsize::new(0));
        pool::run(self.threads, slabs * self.parts, |_, thread| {
            // The longest tasks start first, so that the threads end together.
            let task = started.fetch_add(1, Relaxed);
            let place = |axis: usize, index: usize, count: usize| match self.wedge {
                Some(wedge) if wedge.greater == axis => count - 1 - index,
                _ => index,
            };
            let rows = piece_of(m, self.height, place(ROWS, task / self.parts, slabs));
            let Some(slab) = self.trim([rows, 0..n, 0..k]) else { return };
            let width = slab[COLUMNS].len().div_ceil(self.parts).next_multiple_of(BAND);
            let left = slab[COLUMNS].start + width * place(COLUMNS, task % self.parts, self.parts);
            let columns = left..slab[COLUMNS].end.min(left + width);
            let Some(zone) = self.trim(with(&slab, COLUMNS, columns)) else { return };
            let [packed, sums] = own(thread).split(lens);
            Slab { work: self, a: &a, b: &b, c: &c, alpha, packed, sums, holds: zone.clone() }.run(zone, beta);
        });
        Ok(())
    }

    fn stage<N: Number>(&self, b: &Elements, to: ViewMut<N>, pitch: usize) {
        let [m, n, k] = self.problem.sizes();
        let threads = pool::threads_for_bytes(2 * to.len() * size_of::<N>()).min(self.threads);
        pool::run_chunks(threads, n, BAND, |columns, _| {
            if let Some([_, columns, steps]) = self.trim([0..m, columns, 0..k]) {
                let to = to.skip(columns.start * pitch + steps.start);
                b.read_block(steps, columns, to, pitch);
            }
        });
    }

    fn trim(&self, zone: Zone) -> Option<Zone> {
        match self.wedge {
            Some(wedge) => wedge.trim(zone, self.panel),
            None => zone.iter().all(|range| !range.is_empty()).then_some(zone),
        }
    }
}

struct Slab<'a, N> {
    work: &'a Work,
    a: &'a Elements<'a>,
    b: &'a Elements<'a>,
    c: &'a ElementsMut<'a>,
    alpha: N,
    packed: ViewMut<'a, N>,
    /// Room for the sums of a sliver that the output's diagonal cuts.
    sums: ViewMut<'a, N>,
    /// The rows and steps of `a` in `packed`.
    holds: Zone,
}

impl<N: Number> Slab<'_, N> {
    fn run(mut self, zone: Zone, beta: N) {
        let (work, input) = (self.work, self.work.wedge.filter(|wedge| wedge.involves(STEPS)));
        // In this order a triangular `a` reaches every row with the first chunk. A triangular `b` reaches a column
        // first with the chunk of the same number, so a column of `a` is packed before it is overwritten.
        let (backwards, opens_on_diagonal) =
            (input.is_some_and(|wedge| wedge.is_upper), input.is_some_and(|wedge| wedge.involves(COLUMNS)));
        let len = even_piece(zone[STEPS].len(), work.chunk, if opens_on_diagonal { BAND } else { 16 });
        let mut all = ranges(zone[STEPS].clone(), len);
        let steps = std::iter::from_fn(|| if backwards { all.next_back() } else { all.next() });
        for (number, chunk) in steps.filter_map(|steps| work.trim(with(&zone, STEPS, steps))).enumerate() {
            self.pack(&chunk);
            for columns in ranges(chunk[COLUMNS].clone(), BAND) {
                let opens = if opens_on_diagonal { chunk[STEPS].contains(&columns.start) } else { number == 0 };
                let mut beta = if opens { beta } else { N::ONE };
                if !beta.is_real() {
                    self.c.scale(chunk[ROWS].clone(), columns.clone(), std::mem::replace(&mut beta, N::ONE));
                }
                self.cover(with(&chunk, COLUMNS, columns), beta.parts()[0]);
            }
        }
    }

    /// Where a step of a panel starts in `packed`.
    fn place(&self, row: usize, step: usize) -> ViewMut<'_, N> {
        let ([rows, _, steps], panel) = (&self.holds, self.work.panel);
        let (panels, within) = ((row - rows.start) / panel, (row - rows.start) % panel);
        self.packed.skip((panels * steps.len() + step - steps.start) * panel * N::PARTS + within)
    }

    fn pack(&mut self, chunk: &Zone) {
        self.holds = chunk.clone();
        let (panel, pitch) = (self.work.panel, self.work.panel * N::PARTS);
        // A few steps of every panel at a time, which reads whole lines of `a` whichever way they run.
        for steps in ranges(chunk[STEPS].clone(), 32) {
            for rows in ranges(chunk[ROWS].clone(), panel) {
                if self.work.trim([rows.clone(), chunk[COLUMNS].clone(), steps.clone()]).is_none() {
                    continue;
                }
                let to = self.place(rows.start, steps.start).part(0, steps.len() * pitch);
                if rows.len() < panel {
                    // The spare lanes are multiplied too, and stale subnormals in them would be slow.
                    to.fill(N::ZERO);
                }
                self.a.read_block(rows, steps.clone(), to, pitch);
                if N::IS_COMPLEX {
                    dispatch!(simd => double(simd, self.alpha, to.cast(), pitch));
                }
            }
        }
    }

    /// Halves a zone that the diagonal cuts, down to one panel and a sliver of columns.
    fn cover(&self, zone: Zone, beta: N::Part) {
        let Some(zone) = self.work.trim(zone) else { return };
        let Some(wedge) = self.work.wedge.filter(|wedge| wedge.cuts(&zone)) else {
            return self.multiply(zone, beta, false);
        };
        for (axis, unit) in [(ROWS, self.work.panel), (COLUMNS, SLIVER)] {
            if wedge.involves(axis) && zone[axis].len() > unit {
                let Range { start, end } = zone[axis];
                let middle = start + (end - start).div_ceil(2).next_multiple_of(unit);
                // The rows that need more of `b` go first, since the others may overwrite it.
                let halves =
                    if wedge.greater == ROWS { [middle..end, start..middle] } else { [start..middle, middle..end] };
                return halves.into_iter().for_each(|half| self.cover(with(&zone, axis, half), beta));
            }
        }
        if wedge.involves(STEPS) {
            return self.multiply(zone, beta, false);
        }
        let Some(zone) = wedge.trim(zone, self.work.lanes) else { return };
        self.multiply(zone.clone(), <N::Part as Real>::ZERO, true);
        let ([rows, columns, _], beta) = (zone, N::from_parts(beta, <N::Part as Real>::ZERO));
        for (at, j) in columns.enumerate() {
            let own = self.c.map.stored_among(&rows, j);
            let sums = self.sums.part(at * self.work.panel + own.start - rows.start, own.len());
            let to = self.c.room(own.clone(), j, sums);
            kernels::blend([N::ONE, beta], || *sums, || *to, to);
            self.c.write(own.start, j, *to);
        }
    }

    /// With `aside`, the result goes to `sums`. The microkernel's rows are the output's columns, so its `a` is `b`.
    fn multiply(&self, [rows, columns, steps]: Zone, beta: N::Part, aside: bool) {
        let work = self.work;
        let block = Block {
            a: self.b.parts().skip(self.b.map.offset([steps.start, columns.start]) * N::PARTS),
            b: *self.place(rows.start, steps.start).cast(),
            out: if aside { self.sums } else { self.c.all().skip(self.c.map.offset([rows.start, columns.start])) }
                .cast(),
            rows: work.columns[usize::from(aside)].first(columns.len()),
            steps: work.steps.first(steps.len() * N::PARTS),
            columns: rows.len() * N::PARTS,
            panel_pitch: self.holds[STEPS].len() * work.panel * N::PARTS * N::PARTS,
            alpha: if N::IS_COMPLEX { <N::Part as Real>::ONE } else { self.alpha.parts()[0] },
            beta,
        };
        block.multiply(&mut Lookahead::default());
    }
}

/// Turns each pair of lines of `len` parts into alpha times the first, and `i` times that.
#[inline(always)]
fn double<N: Number, S: Simd>(simd: S, alpha: N, lines: ViewMut<N::Part>, len: usize) {
    let [re, im] = alpha.parts();
    let factors = [Multiplier::new(simd, alpha, false), Multiplier::new(simd, N::from_parts(-im, re), false)];
    for Range { start, .. } in ranges(0..lines.len(), 2 * len) {
        for at in (start..start + len).step_by(lanes::<N::Part, S>()) {
            let values = lines.load(simd, at);
            lines.store(simd, at, factors[0].times(values));
            lines.store(simd, at + len, factors[1].times(values));
        }
    }
}

pub const ROWS: usize = 0;
pub const COLUMNS: usize = 1;
pub const STEPS: usize = 2;

/// Some rows and columns of the output, and some steps along `k`.
pub type Zone = [Range<usize>; 3];

/// A term counts only if its index along one axis is at most that along another.
#[derive(Clone, Copy)]
pub struct Wedge {
    lesser: usize,
    pub greater: usize,
    pub is_upper: bool,
}

impl Wedge {
    /// A symmetric input has none, since all its terms count.
    pub fn of(product: &Product) -> Option<Self> {
        let ([a, b], [c]) = (&product.inputs, &product.outputs);
        let inputs = [(a, [ROWS, STEPS]), (b, [STEPS, COLUMNS])].into_iter().filter(|own| !own.0.is_mirrored());
        let (triangle, [down, across]) = inputs.chain([(c, [ROWS, COLUMNS])]).find(|own| !own.0.is_general())?;
        let is_upper = triangle.is_upper();
        let [lesser, greater] = if is_upper { [down, across] } else { [across, down] };
        Some(Self { lesser, greater, is_upper })
    }

    pub fn involves(self, axis: usize) -> bool {
        axis == self.lesser || axis == self.greater
    }

    /// Whether the zone holds part of the diagonal or reaches beyond it.
    pub fn cuts(self, zone: &Zone) -> bool {
        zone[self.lesser].end > zone[self.greater].start
    }

    /// The least zone with the same terms whose rows start at a multiple of `unit`, as those of `zone` must.
    pub fn trim(self, mut zone: Zone, unit: usize) -> Option<Zone> {
        let Self { lesser, greater, .. } = self;
        zone[lesser].end = zone[lesser].end.min(zone[greater].end);
        zone[greater].start = zone[greater].start.max(zone[lesser].start);
        let has_terms = zone.iter().all(|range| !range.is_empty());
        zone[ROWS].start -= zone[ROWS].start % unit;
        has_terms.then_some(zone)
    }
}

/// The zone with another range along one axis.
pub fn with(zone: &Zone, axis: usize, range: Range<usize>) -> Zone {
    let mut zone = zone.clone();
    zone[axis] = range;
    zone
}
