//! A kernel for products so shallow or so small that the microkernel's setup would take longer than their FMAs.
//!
//! A tile is up to eight rows by one or two registers. It takes strides rather than tables, and masks its loads.
#![allow(unsafe_code)]

use std::ops::Range;

use crate::gemm::Matmul;
use crate::gemm::fma::{Fma, dispatch_fma, fma_lanes};
use crate::memory::{Prefetcher, View, ViewMut};
use crate::simd::*;

/// How many bytes ahead long rows of `c` are prefetched. A store that misses and crosses a line is slow on Intel's cores.
const C_AHEAD: usize = 512;

#[derive(Clone, Copy)]
pub struct Matrices<'a, R> {
    pub a: View<'a, R>,
    pub b: View<'a, R>,
    pub c: ViewMut<'a, R>,
    pub scales: [R; 2],
}

/// The rows of a tile, as even as can be, and its registers.
pub fn tile_size([m, n]: [usize; 2], lanes: usize, registers: usize) -> [usize; 2] {
    let vectors = if n > lanes { 2 } else { 1 };
    [m.div_ceil(m.div_ceil(if vectors == 2 && registers < 32 { 6 } else { 8 })), vectors]
}

/// `b` and `c` must have stride 1 along N.
pub fn multiply<R: Real>(matmul: &Matmul, all: &Matrices<R>, queue: &mut Prefetcher) {
    dispatch_fma!(fma => all.multiply(fma, matmul, queue))
}

/// Eight rows from two addresses and two strides, all of which stay in registers. They count bytes.
#[derive(Clone, Copy)]
struct Rows {
    halves: [usize; 2],
    strides: [usize; 2],
}

impl Rows {
    #[inline(always)]
    fn new(stride: usize) -> Self {
        Self { halves: [0, 4 * stride], strides: [stride, opaque_add(stride, 2 * stride)] }
    }

    #[inline(always)]
    fn advanced<const ROWS: usize>(self, by: usize) -> Self {
        let [first, second] = self.halves;
        Self { halves: [opaque_add(first, by), if ROWS > 4 { opaque_add(second, by) } else { 0 }], ..self }
    }

    #[inline(always)]
    fn address(self, row: usize) -> usize {
        let [one, three] = self.strides;
        self.halves[row / 4].wrapping_add([0, one, 2 * one, three][row % 4])
    }
}

impl<R: Real> Matrices<'_, R> {
    #[inline(always)]
    fn multiply<F: Fma>(&self, fma: F, matmul: &Matmul, queue: &mut Prefetcher) {
        let [height, vectors] = tile_size([matmul.m, matmul.n], fma_lanes::<R, F>(), F::REGISTERS);
        let whole = matmul.m / height * height;
        for (rows, height) in [(0..whole, height), (whole..matmul.m, matmul.m - whole)] {
            macro_rules! by_size {
                ($($rows:literal)*) => {
                    match (height, vectors) {
                        $(($rows, 1) => self.call::<F, $rows, 1>(fma, matmul, rows, queue),
                        ($rows, _) if const { $rows <= 6 || F::REGISTERS == 32 } => self.call::<F, $rows, 2>(fma, matmul, rows, queue),)*
                        _ => {}
                    }
                };
            }
            by_size!(1 2 3 4 5 6 7 8)
        }
    }

    /// `rows` has whole tiles.
    #[inline(never)]
    fn call<F: Fma, const ROWS: usize, const VECTORS: usize>(
        &self,
        fma: F,
        matmul: &Matmul,
        rows: Range<usize>,
        queue: &mut Prefetcher,
    ) {
        fma.enter(inlined!(|| {
            let (Matmul { batch, m, n, k, a, b, c, .. }, width, size) =
                (*matmul, VECTORS * fma_lanes::<R, F>(), size_of::<R>());
            let (each, mut lines) = (queue.share().div_ceil(batch * (m / ROWS) * n.div_ceil(width)), &[][..]);
            let reach =
                |strides: [usize; 2], lens: [usize; 2]| (lens[0] - 1) * strides[0] + (lens[1] - 1) * strides[1] + 1;
            let reach = [reach(a.strides, [m, k]), reach([1, b.strides[1]], [n, k]), reach([c.strides[0], 1], [m, n])];
            let [a_row, c_row] = [a, c].map(|operand| operand.strides[0].wrapping_mul(size));
            let steps = [a, b].map(|operand| operand.strides[1].wrapping_mul(size));
            for entry in 0..batch {
                let own = Self {
                    a: self.a.part(a.at(entry, [0; 2]), reach[0]),
                    b: self.b.part(b.at(entry, [0; 2]), reach[1]),
                    c: self.c.part(c.at(entry, [0; 2]), reach[2]),
                    ..*self
                };
                let start = inlined!(|view: View<R>, row: usize| Rows::new(row)
                    .advanced::<ROWS>(view.as_ptr().addr() + rows.start * row));
                let (mut a_rows, mut c_rows) = (start(own.a, a_row), start(*own.c, c_row));
                for _ in 0..rows.len() / ROWS {
                    let mut first = 0;
                    while first < n {
                        if each > 0 {
                            if lines.is_empty() {
                                lines = queue.take(fma.portable(), usize::MAX);
                            }
                            let now;
                            (now, lines) = lines.split_at(each.min(lines.len()));
                            now.iter().copied().for_each(Prefetcher::issue);
                        }
                        let rows = [a_rows, c_rows.advanced::<ROWS>(first * size)];
                        if n > 2 * C_AHEAD / size {
                            unroll!(16, at => if at < ROWS * VECTORS {
                                let address = rows[1].address(at / VECTORS) + at % VECTORS * F::BYTES + C_AHEAD;
                                // SAFETY: the view is empty.
                                unsafe { own.c.at_address(address, 0) }.prefetch(0);
                            });
                        }
                        // SAFETY: the views reach the last row and column, at the last k.
                        unsafe { own.tile::<F, ROWS, VECTORS>(fma, rows, first..n.min(first + width), k, steps) };
                        first = opaque_add(first, width);
                    }
                    (a_rows, c_rows) = (a_rows.advanced::<ROWS>(ROWS * a_row), c_rows.advanced::<ROWS>(ROWS * c_row));
                }
            }
        }))
    }

    /// `steps` are the bytes from one k to the next in `a` and `b`.
    ///
    /// # Safety
    /// The views must hold the tile's rows and columns, for every k.
    #[inline(always)]
    unsafe fn tile<F: Fma, const ROWS: usize, const VECTORS: usize>(
        self,
        fma: F,
        [mut a, c]: [Rows; 2],
        columns: Range<usize>,
        k: usize,
        steps: [usize; 2],
    ) {
        let (lanes, [alpha, beta], zero) = (fma_lanes::<R, F>(), self.scales, fma.splat(R::ZERO));
        let counts = [columns.len().min(lanes), columns.len().saturating_sub(lanes).min(lanes)];
        let (mut acc, mut b) = ([[zero; VECTORS]; ROWS], self.b.as_ptr().addr() + columns.start * size_of::<R>());
        // SAFETY: the caller promises that all of these are in bounds, unless they are empty.
        unsafe {
            for _ in 0..k {
                let mut line = [zero; VECTORS];
                for vector in 0..VECTORS {
                    line[vector] =
                        fma.load_first(self.b.at_address(b + vector * F::BYTES, counts[vector]), 0, counts[vector]);
                }
                unroll!(8, row => if row < ROWS {
                    let factor = self.a.at_address(a.address(row), 1).get(0);
                    for vector in 0..VECTORS {
                        acc[row][vector] = fma.barrier::<R>(fma.mul_add(line[vector], factor, acc[row][vector]));
                    }
                });
                (a, b) = (a.advanced::<ROWS>(steps[0]), opaque_add(b, steps[1]));
            }
            let c = inlined!(|row: usize, vector: usize| self
                .c
                .at_address(c.address(row) + vector * F::BYTES, counts[vector]));
            if alpha != R::ONE || beta != R::ZERO {
                unroll!(16, at => if at < ROWS * VECTORS {
                    let (sum, old) = (&mut acc[at / VECTORS][at % VECTORS], *c(at / VECTORS, at % VECTORS));
                    *sum = *sum * alpha;
                    if beta != R::ZERO {
                        *sum = fma.mul_add(fma.load_first(old, 0, old.len()), beta, *sum);
                    }
                });
            }
            unroll!(16, at => if at < ROWS * VECTORS {
                fma.store_first(c(at / VECTORS, at % VECTORS), 0, counts[at % VECTORS], acc[at / VECTORS][at % VECTORS]);
            });
        }
    }
}
