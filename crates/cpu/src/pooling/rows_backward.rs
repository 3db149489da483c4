//! Backward pooling of any layout, one band of the image's rows at a time.
//!
//! The rows of `dy` and of the indices that a band needs are packed with margins of zeros. Each row of `dx` then
//! gathers from them and is written once. With a stride of 2, its even and its odd columns are a vector each.

use std::ops::Range;

use anyroc_core::error::Result;
use anyroc_core::ops::pooling::{Pooling, Window};

use super::{Call, indices, offset};
use crate::convert::{SLACK, Writer};
use crate::index::coordinates;
use crate::memory::{View, ViewMut};
use crate::simd::*;

/// The elements of a band, whose packed rows then fit L1.
const BAND: usize = 2048;

/// Rows `rows` of slice `d`, in one channel of one sample.
struct Band<'a, R> {
    call: &'a Call<'a, R>,
    plane: [usize; 2],
    d: usize,
    rows: Range<usize>,
    /// The slices and the rows of `dy` that are packed.
    windows: [Range<usize>; 2],
    pitch: usize,
    gradients: ViewMut<'a, R>,
    indices: ViewMut<'a, R>,
}

pub fn run<R: Real>(call: &Call<R>) -> Result<()> {
    let (problem, [d_axis, h_axis, w_axis]) = (call.problem, &call.problem.extents);
    let height = (BAND / w_axis.image).clamp(1, h_axis.image);
    let lens = [problem.image.lens()[0], problem.image.lens()[1], d_axis.image, h_axis.image.div_ceil(height)];
    let slices = d_axis.window.len.div_ceil(d_axis.window.stride).min(d_axis.pooled);
    let rows = (height - 1 + h_axis.window.len).div_ceil(h_axis.window.stride).min(h_axis.pooled);
    let pitch = w_axis.pooled.next_multiple_of(SLACK) + SLACK;
    let packed_len = slices * rows * pitch + SLACK;
    let buffers = [packed_len, problem.indices.map_or(0, |_| packed_len), w_axis.pooled + SLACK];
    let runs = (w_axis.image, [call.image[4], 1]);

    call.parallel_for(lens.iter().product(), runs, buffers, &|steps, worker| {
        let [gradients, indices, weights] = worker.buffers;
        gradients.fill(R::ZERO);
        call.fill_column_terms(weights);
        for [n, c, d, band] in coordinates(steps, lens) {
            let rows = band * height..h_axis.image.min((band + 1) * height);
            let windows = [
                d_axis.windows_covering(d),
                h_axis.windows_covering(rows.start).start..h_axis.windows_covering(rows.end - 1).end,
            ];
            let band = Band { call, plane: [n, c], d, rows, windows, pitch, gradients, indices };
            band.pack(*weights);
            let (band, writer) = (&band, &mut worker.values);
            match (problem.indices.is_some(), w_axis.window.stride) {
                (true, 1) => dispatch!(simd => gather::<R, _, true, 1>(simd, band, writer)),
                (true, 2) => dispatch!(simd => gather::<R, _, true, 2>(simd, band, writer)),
                (false, 1) => dispatch!(simd => gather::<R, _, false, 1>(simd, band, writer)),
                (false, 2) => dispatch!(simd => gather::<R, _, false, 2>(simd, band, writer)),
                _ => gather_scalar(band, writer),
            }
        }
    })
}

impl<R: Real> Band<'_, R> {
    /// Where a packed row starts, after its margin.
    #[inline(always)]
    fn row(&self, od: usize, oh: usize) -> usize {
        let [slices, rows] = &self.windows;
        ((od - slices.start) * rows.len() + oh - rows.start) * self.pitch + SLACK
    }

    fn pack(&self, column_weights: View<R>) {
        let (call, problem, [n, c]) = (self.call, self.call.problem, self.plane);
        let len = problem.extents[2].pooled;
        for od in self.windows[0].clone() {
            for oh in self.windows[1].clone() {
                let (at, row) = ([n, c, od, oh, 0], self.row(od, oh));
                let gradients = self.gradients.part(row, len);
                call.source().load(offset(&call.pooled, at), call.pooled[4], gradients);
                if let Some(size) = problem.indices.map(|indices| indices.size) {
                    let from = View::new(&call.args.indices);
                    indices::read(from, size, offset(&call.indices, at), call.indices[4], self.indices.part(row, len));
                } else {
                    let (row, row_weight) = (self.gradients.skip(row), R::ONE / call.row_divisor(od, oh));
                    // Whole vectors, since the zeros of a margin stay zeros.
                    dispatch!(simd, row, len, column_weights, row_weight => for at in (0..len).step_by(lanes_of::<R>(simd)) {
                        row.store(simd, at, row.load(simd, at) * (column_weights.load(simd, at) * row_weight));
                    });
                }
            }
        }
    }

    #[inline(always)]
    fn output<'w>(&self, writer: &mut Writer<'w, R>, h: usize) -> ViewMut<'w, R> {
        let [n, c] = self.plane;
        writer.run(offset(&self.call.image, [n, c, self.d, h, 0]), self.call.problem.extents[2].image)
    }

    #[inline(always)]
    fn row_index(&self, problem: &Pooling, [od, oh]: [usize; 2], h: usize) -> u32 {
        problem.index_term(0, od, self.d).wrapping_add(problem.index_term(1, oh, h))
    }
}

/// Column `STRIDE·j + phase` is position `phase + pad - STRIDE·shift` of window `j + shift`.
#[inline(always)]
fn gather<R: Real, S: Simd, const MAX: bool, const STRIDE: usize>(simd: S, band: &Band<R>, writer: &mut Writer<R>) {
    let (problem, width) = (band.call.problem, lanes::<R, S>());
    let ([_, h_axis, w_axis], gradients, stored) = (problem.extents, band.gradients, band.indices);
    let Window { len, pad, .. } = w_axis.window;
    let [len, pad, stride] = [len, pad, STRIDE].map(|size| size as isize);
    let shifts = (pad - len).div_euclid(stride) + 1..(pad + stride - 1) / stride + 1;
    let of_image = problem.indices.is_some_and(|indices| indices.of_image);
    let ramp = indices::ramp::<R, S>(simd, if of_image { STRIDE as u32 } else { 0 });
    for h in band.rows.clone() {
        let (dx, rows) = (band.output(writer, h), h_axis.windows_covering(h));
        for w in (0..w_axis.image).step_by(STRIDE * width) {
            let (j, mut sums) = ((w / STRIDE) as isize, [R::ZERO.splat(simd); STRIDE]);
            let shifts = shifts.start.max(-j - width as isize)..shifts.end.min(w_axis.pooled as isize - j);
            for od in band.windows[0].clone() {
                for oh in rows.clone() {
                    let (row, row_index) = (band.row(od, oh), band.row_index(problem, [od, oh], h));
                    for shift in shifts.clone() {
                        let (at, first_tap) = (row.wrapping_add_signed(j + shift), pad - stride * shift);
                        let gradient = gradients.load(simd, at);
                        let argmax = if MAX { stored.load(simd, at) } else { gradient };
                        let first = row_index.wrapping_add(if of_image { w as u32 } else { first_tap as u32 });
                        for (phase, sum) in sums.iter_mut().enumerate() {
                            if (0..len).contains(&(first_tap + phase as isize)) {
                                let pair = [argmax, indices::offset(ramp, first.wrapping_add(phase as u32))];
                                *sum += if MAX { indices::where_equal::<R, S>(simd, pair, gradient) } else { gradient };
                            }
                        }
                    }
                }
            }
            let (low, high) = if STRIDE == 2 { sums[0].interleave(sums[STRIDE - 1]) } else { (sums[0], sums[0]) };
            dx.store(simd, w, low);
            if STRIDE == 2 {
                dx.store(simd, w + width, high);
            }
        }
    }
}

fn gather_scalar<R: Real>(band: &Band<R>, writer: &mut Writer<R>) {
    let (problem, [_, h_axis, w_axis]) = (band.call.problem, &band.call.problem.extents);
    for h in band.rows.clone() {
        let dx = band.output(writer, h);
        dx.fill(R::ZERO);
        for (od, oh) in band.windows[0].clone().flat_map(|od| h_axis.windows_covering(h).map(move |oh| (od, oh))) {
            let (row, row_index) = (band.row(od, oh), band.row_index(problem, [od, oh], h));
            for ow in 0..w_axis.pooled {
                let (gradient, mut columns) = (band.gradients.get(row + ow), w_axis.window_range(ow));
                if problem.indices.is_some() {
                    let first = row_index.wrapping_add(problem.index_term(2, ow, columns.start));
                    let best_index = columns.start + indices::get(*band.indices, row + ow).wrapping_sub(first) as usize;
                    columns = best_index..columns.end.min(best_index + 1);
                }
                columns.for_each(|w| dx.set(w, dx.get(w) + gradient));
            }
        }
    }
}
