//! Matrix-vector products for any storage and structure. They are bandwidth-bound, so the matrix is read once, several
//! stored lines (columns, or rows if it is transposed) at a time.
//!
//! Where it can, a task owns a band of the output and keeps its sums in L1. Otherwise each task has a whole vector of
//! partial sums, and those are added in a fixed order. Long f32 sums go in blocks, which are added in f64.

use std::ops::Range;

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::MAX_F32_TERMS;
use anyroc_core::ops::blas::{Args, Multiplication, Operand, Product, Structure};
use anyroc_core::solver::{Plan, Solver};
use anyroc_core::tensor::DataType;

use super::fused::FusedColumns;
use super::matrix::{MatrixMut, MatrixView, factors, runs_along_rows};
use super::number::{Number, with_runs};
use super::{batch, kernels};
use crate::index::ranges;
use crate::memory::{Scratch, View, ViewMut};
use crate::simd::*;
use crate::{Cpu, pool};

pub const LINES: Solver<Cpu, Product> = Solver::exact("cpu-matrix-vector", |_, task| {
    let ([m, n, k], stored) = (task.sizes(), task.inputs[0].data_type);
    let is_plain = matches!(task.kind, Multiplication::Plain | Multiplication::InPlace);
    ensure!(is_plain && stored.part().is_float(), Unsupported, "the product is not a plain one of floats");
    ensure!(task.arithmetic() == stored.accumulator(), Unsupported, "the compute type is wider than the inputs'");
    ensure!(m.min(n) == 1 && k > 0 && task.outputs[0].is_general(), Unsupported, "the output is not a vector");
    batch::plan(task, |task| Ok(with_runs!(stored, N, T => plan::<N, T>(task))))
});

/// The size of the sums of one band.
const BAND_BYTES: usize = 16 << 10;

struct Work {
    problem: Product,
    /// Which input is the matrix.
    matrix_at: usize,
    /// The matrix with its lines as columns.
    lines: Operand,
    is_axpy: bool,
    is_dot: bool,
    /// Whether the lines are conjugated in the axpy, and in the dot product.
    conjugated: [bool; 2],
    threads: usize,
    /// The length of a band of the output.
    height: usize,
    /// The region of `lines` for each task that has a vector of partial sums.
    parts: Vec<Region>,
    /// The terms in a block, if the sums are long.
    block: Option<usize>,
}

/// Some rows and columns of the stored matrix.
type Region = [Range<usize>; 2];

/// Adds the products of a region.
type Kernel<N> = fn(&Work, &Operands<N>, Region);

fn plan<N: Number, T: Element<Real = N::Part>>(problem: &Product) -> Plan<Product> {
    let (work, kernel): (_, Kernel<N>) = (Work::new(problem, BAND_BYTES / size_of::<N>()), multiply::<N, T>);
    Box::new(move |_, args| work.run(args, kernel))
}

impl Work {
    fn new(problem: &Product, band: usize) -> Self {
        let matrix_at = usize::from(problem.sizes()[1] > 1);
        let problem = if matrix_at == 1 { problem.transpose() } else { *problem };
        let (a, mirrored) = (problem.inputs[0], problem.inputs[0].is_mirrored());
        // A line must be dense, so a strided vector has a line for each element.
        let has_step = |axis: usize| a.sizes[axis] > 1 && (a.strides[axis] != 1 || a.growth[axis] != 0);
        let along_rows = has_step(0) || (!has_step(1) && runs_along_rows(&a));
        let (lines, is_hermitian) = (if along_rows { a.transpose() } else { a }, a.structure == Structure::Hermitian);
        let conjugated = [along_rows, !along_rows].map(|is_mirror| a.conjugated != (is_hermitian && is_mirror));

        let ([len, count], rows) = (lines.sizes, a.sizes[0]);
        let longest = len.min(lines.band[0] + lines.band[1] + 1);
        let threads = pool::threads_for_bytes(longest.saturating_mul(count).saturating_mul(a.data_type.size()));
        // Tasks get whole lines where there are enough of them, which keeps their reads long.
        let cuts_lines = lines.is_general() && len > 8 * count;
        let owns_bands = !mirrored && (threads == 1 || cuts_lines != along_rows || longest < band / 8 && len > band);
        let part = |at| match cuts_lines {
            true => [lines.transpose().share(threads, at, 16), 0..count],
            false => [0..len, lines.share(threads, at, 16)],
        };
        let parts = (0..if owns_bands { 0 } else { threads }).map(part).collect();
        let bands = rows.div_ceil(band).max(if owns_bands && threads > 1 { 4 * threads } else { 1 });
        let height = rows.div_ceil(bands).next_multiple_of(if along_rows { 8 } else { 64 }).min(rows);
        let (is_axpy, is_dot) = (!along_rows || mirrored, along_rows || mirrored);
        // An axpy adds one term to an accumulator for every four or eight lines. A dot product goes band by band, with
        // as many terms in each lane.
        let block = if is_axpy { 4 * MAX_F32_TERMS } else { band * MAX_F32_TERMS / 4 };
        let is_long = problem.arithmetic().part() == DataType::F32 && problem.terms() > block;
        let block = is_long.then_some(block);
        Self { problem, matrix_at, lines, is_axpy, is_dot, conjugated, threads, height, parts, block }
    }

    /// Sets the sums to the products of some rows and columns of the lines.
    fn sum<N: Number>(&self, kernel: Kernel<N>, operands: &Operands<N>, bounds: Region, totals: ViewMut<f64>) {
        operands.sums.fill(N::ZERO);
        let Some(block) = self.block else { return kernel(self, operands, bounds) };
        let depth = usize::from(self.is_axpy);
        kernels::sum_in_blocks(ranges(bounds[depth].clone(), block), operands.sums, totals, |terms| {
            let mut bounds = bounds.clone();
            bounds[depth] = terms;
            kernel(self, operands, bounds);
        });
    }

    fn run<N: Number>(&self, args: &Args<2, 1>, kernel: Kernel<N>) -> Result<()> {
        let [alpha, beta] = factors::<N>(&self.problem.scalars, [args.alpha, args.beta]);
        if (alpha, beta) == (N::ZERO, N::ONE) {
            return Ok(());
        }
        let ([rows, _, depth], parts) = (self.problem.sizes(), if alpha == N::ZERO { 0 } else { self.parts.len() });
        let [pitch, x_len, height] = [rows, depth, self.height].map(|len| len.next_multiple_of(16));
        let totals_len = self.block.map_or(0, |_| 2 * if parts > 0 { pitch } else { height });
        let lens = [parts * pitch, x_len, self.threads * 2 * height, self.threads * totals_len];
        let mut scratch = Scratch::<N>::new(1, lens.iter().sum())?;
        let [partial, x_buffer, own, totals] = scratch.view().split(lens);
        let totals = |thread: usize| totals.part(thread * totals_len, totals_len).cast();
        let given = MatrixView::new(self.problem.inputs[1], &args.inputs[1 - self.matrix_at]);
        let mut x = *x_buffer;
        match self.problem.kind {
            _ if alpha == N::ZERO => {}
            Multiplication::InPlace => given.read_into(0..depth, 0, x_buffer),
            _ => x = given.read(0..depth, 0, x_buffer),
        }
        let a = MatrixView::new(self.lines, &args.inputs[self.matrix_at]);
        let y = MatrixMut::new(self.problem.outputs[0], &args.outputs[0]);

        let part = |at: usize, rows: &Range<usize>| partial.part(at * pitch + rows.start, rows.len());
        pool::run(self.threads, parts, |at, thread| {
            let operands = Operands { a: &a, x, sums: part(at, &(0..rows)), top: 0 };
            self.sum(kernel, &operands, self.parts[at].clone(), totals(thread));
        });
        pool::run_chunks(self.threads, rows, self.height, |rows, thread| {
            let [mut sums, buffer] = own.skip(thread * 2 * height).split([rows.len(); 2]);
            if parts > 0 {
                sums = part(0, &rows);
                (1..parts).for_each(|at| kernels::weighted_sum([(N::ONE, *sums), (N::ONE, *part(at, &rows))], sums));
            } else if alpha != N::ZERO {
                let bounds = if self.is_axpy { [rows.clone(), 0..depth] } else { [0..depth, rows.clone()] };
                self.sum(kernel, &Operands { a: &a, x, sums, top: rows.start }, bounds, totals(thread));
            }
            let to = y.destination(rows.clone(), 0, buffer);
            kernels::axpby([alpha, beta], || *sums, || y.read(rows.clone(), 0, buffer), to);
            y.write(rows.start, 0, *to);
        });
        Ok(())
    }
}

struct Operands<'a, N> {
    a: &'a MatrixView<'a>,
    x: View<'a, N>,
    sums: ViewMut<'a, N>,
    /// The output index of the first sum.
    top: usize,
}

fn multiply<N: Number, T: Element<Real = N::Part>>(work: &Work, operands: &Operands<N>, [down, across]: Region) {
    let (&Operands { a, x, sums, top }, [below, above]) = (operands, work.lines.band);
    let task = Band { map: &work.lines, parts: a.parts::<T>(), x, sums, top, conjugated: work.conjugated };
    let reached = down.start.max(across.start.saturating_sub(above))..down.end.min(across.end + below);
    for rows in ranges(reached, BAND_BYTES / size_of::<N>()) {
        let lines = across.start.max(rows.start.saturating_sub(below))..across.end.min(rows.end + above);
        match (work.is_axpy, work.is_dot) {
            (true, false) => dispatch!(simd => task.band::<_, true, false>(simd, rows, lines)),
            (false, _) => dispatch!(simd => task.band::<_, false, true>(simd, rows, lines)),
            _ if const { size_of::<T>() >= 4 } => dispatch!(simd => task.band::<_, true, true>(simd, rows, lines)),
            _ => unreachable!("no symmetric matrix has a half type"),
        }
    }
}

#[derive(Clone, Copy)]
struct Band<'a, N, T> {
    map: &'a Operand,
    parts: View<'a, T>,
    x: View<'a, N>,
    sums: ViewMut<'a, N>,
    top: usize,
    conjugated: [bool; 2],
}

impl<N: Number, T: Element<Real = N::Part>> Band<'_, N, T> {
    /// The stored part of a line within some rows, without a diagonal element that is handled separately.
    #[inline(always)]
    fn within(self, line: usize, rows: &Range<usize>) -> Range<usize> {
        let stored = if self.map.structure == Structure::Zero {
            self.map.stored_rows(line)
        } else {
            self.map.rows_off_diagonal(line)
        };
        stored.start.max(rows.start).min(rows.end)..stored.end.min(rows.end).max(rows.start)
    }

    #[inline(always)]
    fn band<S: Simd, const AXPY: bool, const DOT: bool>(self, simd: S, rows: Range<usize>, lines: Range<usize>) {
        let count = 8 / N::PARTS;
        let groups = lines.len() / count;
        // Lines far apart prefetch better in hardware, but in a triangle only neighbours share most rows.
        let (next, apart) = if self.map.is_general() { (1, groups) } else { (count, 1) };
        for first in (0..groups).map(|group| lines.start + group * next) {
            if const { N::IS_COMPLEX } {
                self.group::<S, AXPY, DOT, 4>(simd, &rows, first, [next, apart]);
            } else {
                self.group::<S, AXPY, DOT, 8>(simd, &rows, first, [next, apart]);
            }
        }
        for line in lines.start + groups * count..lines.end {
            self.group::<S, AXPY, DOT, 1>(simd, &rows, line, [1, 0]);
        }
    }

    /// Lines that are `apart`, from `first` on. The next group starts `next` lines further on.
    #[inline(always)]
    fn group<S: Simd, const AXPY: bool, const DOT: bool, const COUNT: usize>(
        self,
        simd: S,
        band: &Range<usize>,
        first: usize,
        [next, apart]: [usize; 2],
    ) {
        let (map, line) = (self.map, |which: usize| first + which * apart);
        let (mut rows, mut common) = (band.clone(), band.clone());
        if !map.is_general() {
            let [head, tail] = [self.within(first, band), self.within(line(COUNT - 1), band)];
            // Starting at a multiple of the register width keeps the loads aligned, if the lines are.
            let start = head.start - (head.start - band.start) % (lanes::<T, S>() / N::PARTS).max(1);
            (rows, common) = (start..tail.end.max(start), tail.start..head.end);
        }
        let place = |row: usize| row.saturating_sub(rows.start) * N::PARTS;
        let mut totals = [N::ZERO; COUNT];
        if !rows.is_empty() {
            // Strides grow only in packed storage, whose groups are neighbours.
            let growth = isize::from(map.growth[1]);
            let stride = map.strides[1] + growth * first as isize;
            let (mut at, mut step) = (map.offset([rows.start, first]), stride * apart as isize);
            let (mut lines, mut factors) = ([self.parts; COUNT], [N::ZERO; COUNT]);
            for which in 0..COUNT {
                lines[which] = self.parts.part(at * N::PARTS, rows.len() * N::PARTS);
                factors[which] = if AXPY { self.x.get(line(which)) } else { N::ZERO };
                (at, step) = (at.wrapping_add_signed(step), step + growth);
            }
            let sums = if AXPY { self.sums.skip(rows.start - self.top) } else { self.sums };
            let x = if DOT { self.x.skip(rows.start) } else { self.x };
            let (common, next) =
                (place(common.start)..place(common.end), (stride as usize).wrapping_mul(next * N::PARTS));
            totals = FusedColumns { lines, common, next, conjugated: self.conjugated }.multiply::<N, S, AXPY, DOT>(
                simd,
                (factors, sums),
                x,
                inlined!(|which| {
                    let own = self.within(line(which), band);
                    place(own.start)..place(own.end)
                }),
            );
        }
        let add = |at: usize, value: N| self.sums.set(at - self.top, self.sums.get(at - self.top) + value);
        #[allow(clippy::needless_range_loop, reason = "a loop of constant length keeps the arrays in registers")]
        for which in 0..if DOT { COUNT } else { 0 } {
            add(line(which), totals[which]);
        }
        if map.structure != Structure::Zero {
            for at in first.max(band.start)..band.end.min(first + COUNT) {
                add(at, self.diagonal(at) * self.x.get(at));
            }
        }
    }

    #[inline(always)]
    fn diagonal(self, at: usize) -> N {
        if self.map.structure == Structure::Unit {
            return N::ONE;
        }
        let parts = self.parts.part(self.map.offset([at, at]) * N::PARTS, N::PARTS);
        let value = N::from_parts(parts.get(0).widen(), parts.get(N::PARTS - 1).widen());
        if self.map.structure == Structure::Hermitian {
            value.real_part()
        } else {
            value.conjugate_if(self.map.conjugated)
        }
    }
}
