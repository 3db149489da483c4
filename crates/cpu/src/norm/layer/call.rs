//! One call's operands, and the two steps on some columns of some rows: sum them, then write them.

use std::ops::Range;

use anyroc_core::ops::norm::{ADDEND, DY, MEAN, Norm, NormTensors, RSTD, Shape, X};
use anyroc_core::ops::tensors::Buffers;
use anyroc_core::tensor::Walk;

use super::kernels::{MAX_RUN, Moments, Parameter, Run, Standardiser, Streaming, Sums};
use crate::convert::{Sink, Source};
use crate::index::ranges;
use crate::memory::cache::{self, LINE};
use crate::memory::{View, ViewMut};
use crate::simd::*;

/// A row further away than this would leave L2 before its turn.
const MAX_PREFETCH_BYTES: usize = 256 << 10;

/// Short rows take each step in batches, so that the latencies of their reductions overlap.
pub const MAX_BATCH: usize = 16;
const BATCH_BYTES: usize = 4 << 10;

pub fn batch_rows(shape: Shape, element_size: usize) -> usize {
    (BATCH_BYTES / element_size / shape.len).clamp(1, MAX_BATCH)
}

/// Accumulators for the gradients of the weight and the bias, where they are wanted.
pub type Gradients<'a, R> = [Option<ViewMut<'a, R>>; 2];

pub struct Call<'a, T: Element> {
    shape: Shape,
    is_centred: bool,
    rows: &'a Walk<4>,
    tensors: Run<'a, T>,
    /// The weight and the bias.
    parameters: [Option<View<'a, T::Real>>; 2],
    /// The mean and `rstd` that a backward pass reads.
    saved: [Option<Source<'a>>; 2],
    /// The two optional outputs.
    pub extras: [Option<Sink<'a>>; 2],
    pub output: Sink<'a>,
    streaming: Streaming,
    epsilon: f64,
}

impl<'a, T: Element> Call<'a, T> {
    pub fn new(
        (problem, tensors, rows): (&Norm, &NormTensors, &'a Walk<4>),
        Buffers { inputs, outputs }: &'a Buffers<7, 3>,
        parameters: [Option<View<'a, T::Real>>; 2],
        epsilon: f64,
    ) -> Self {
        let source = |which: usize| Some(Source::new(&inputs[which], tensors.inputs[which]?.data_type));
        let sink = |which: usize| Some(Sink::of(ViewMut::new(&outputs[which]), tensors.outputs[which]?.data_type));
        let (shape, x) = (problem.shape, View::new(&inputs[X]));
        // Non-temporal stores pay only for whole cache lines.
        let run = if shape.spatial > 1 { shape.spatial } else { shape.len };
        let steps = rows.axes().iter().filter(|axis| axis.len > 1).fold(run, |bits, axis| bits | axis.strides[0]);
        let fills_lines = (outputs[0].address() | (steps * size_of::<T>())).is_multiple_of(LINE);
        let is_large = cache::overflows(shape.rows * shape.len * size_of::<T>());
        let output = Sink::of(ViewMut::new(&outputs[0]), T::TYPE).non_temporal_if(fills_lines && is_large, inputs);
        let next_row = rows.axes()[0].strides[1] * batch_rows(shape, size_of::<T>());
        let ahead = if next_row * size_of::<T>() <= MAX_PREFETCH_BYTES { next_row } else { 0 };
        let (addend, dy) = (source(ADDEND).map(Source::typed), source(DY).map_or(x, Source::typed));
        Self {
            shape,
            is_centred: problem.is_centred(),
            rows,
            tensors: Run { x, addend, dy, output: output.typed() },
            parameters,
            saved: [source(MEAN), source(RSTD)],
            extras: [sink(1), sink(2)],
            output,
            streaming: Streaming {
                ahead: ahead.max(cache::prefetch_distance::<T>()),
                non_temporal: output.non_temporal,
            },
            epsilon,
        }
    }

    #[inline(always)]
    fn row(&self, row: usize) -> Run<'a, T> {
        let [to_output, to_x, to_addend, to_dy] = match self.rows.axes() {
            [only] => only.strides.map(|stride| row * stride),
            _ => self.rows.offsets(row),
        };
        let len = self.shape.len;
        let Run { x, addend, dy, output } = self.tensors;
        let addend = addend.map(|addend| addend.part(to_addend, len));
        Run { x: x.part(to_x, len), addend, dy: dy.part(to_dy, len), output: output.part(to_output, len) }
    }

    /// Cuts some columns where the channel changes, if channels are runs. Each piece comes with its first parameter.
    #[inline(always)]
    fn pieces(&self, row: usize, mut columns: Range<usize>) -> impl Iterator<Item = (Range<usize>, usize)> {
        let Shape { groups, channels, spatial, .. } = self.shape;
        let first = if groups > 1 { row % groups * channels } else { 0 };
        let mut channel = if spatial > 1 { columns.start / spatial } else { columns.start };
        std::iter::from_fn(move || {
            let piece = columns.start..if spatial > 1 { columns.end.min((channel + 1) * spatial) } else { columns.end };
            (columns.start, channel) = (piece.end, channel + 1);
            (!piece.is_empty()).then_some((piece, first + channel - 1))
        })
    }

    /// The weight (0) or the bias (1) along a piece.
    #[inline(always)]
    fn parameter(&self, which: usize, first: usize, len: usize) -> Parameter<'a, T::Real> {
        match self.parameters[which] {
            Some(values) if self.shape.spatial == 1 => Parameter::Each(values.part(first, len)),
            Some(values) => Parameter::All(values.get(first)),
            None => Parameter::All([T::Real::ONE, T::Real::ZERO][which]),
        }
    }

    /// Of each row from `first_row` on.
    #[inline(never)]
    pub fn moments(&self, first_row: usize, columns: Range<usize>, moments: &mut [Sums]) {
        dispatch!(simd => for (row, moments) in (first_row..).zip(moments) {
            let (run, mut total) = (self.row(row), Moments::default());
            for piece in ranges(columns.clone(), MAX_RUN) {
                total = total.merge(run.part(piece.start, piece.len()).moments(simd, self.is_centred));
            }
            *moments = total.into();
        });
    }

    /// `moments` are those of whole rows. Their first columns also store the statistics.
    #[inline(never)]
    pub fn normalise(&self, first_row: usize, columns: Range<usize>, moments: &[Sums]) {
        let zero = T::Real::ZERO;
        let mut standardisers = [Standardiser { mean: zero, rstd: zero, shift: zero }; MAX_BATCH];
        let mut statistics = [[0.0; MAX_BATCH]; 2];
        for ((row, standardiser), &sums) in standardisers.iter_mut().enumerate().zip(moments) {
            let Moments { count, pivot, correction, squares } = sums.into();
            let (mean, rstd) = (pivot + correction, (count / (squares + count * self.epsilon)).sqrt());
            (statistics[0][row], statistics[1][row]) = (mean, rstd);
            let mean = T::Real::from_f64(mean);
            let [rstd, shift] = [rstd, (mean.to_f64() - pivot - correction) * rstd].map(T::Real::from_f64);
            *standardiser = Standardiser { mean, rstd, shift };
        }
        for (sink, values) in self.extras.iter().zip(&statistics).filter(|_| columns.start == 0) {
            sink.inspect(|sink| sink.store(View::of(&values[..moments.len()]), first_row, 1));
        }
        dispatch!(simd => for (row, &standardiser) in (first_row..).zip(&standardisers[..moments.len()]) {
            let run = self.row(row);
            for (piece, first) in self.pieces(row, columns.clone()) {
                let parameters = [self.parameter(0, first, piece.len()), self.parameter(1, first, piece.len())];
                run.part(piece.start, piece.len()).normalise(simd, standardiser, parameters, self.streaming);
            }
        });
    }

    /// Sets the last two of each row's `Sums` to its saved mean and `rstd`.
    #[inline(never)]
    fn load_saved(&self, first_row: usize, sums: &mut [Sums]) {
        for (row, sums) in (first_row..).zip(sums) {
            [sums[2], sums[3]] = self.saved.map(|source| source.map_or(0.0, |source| source.get(row)));
        }
    }

    #[inline(always)]
    fn saved([.., mean, rstd]: Sums) -> Standardiser<T::Real> {
        Standardiser { mean: T::Real::from_f64(mean), rstd: T::Real::from_f64(rstd), shift: T::Real::ZERO }
    }

    /// Each row's `Σ weight·dy·x̂`, `Σ weight·dy`, mean and `rstd`. It also adds the columns' terms to the parameters'
    /// gradients.
    #[inline(never)]
    pub fn gradient_sums(
        &self,
        first_row: usize,
        columns: Range<usize>,
        gradients: Gradients<T::Real>,
        all: &mut [Sums],
    ) {
        self.load_saved(first_row, all);
        dispatch!(simd => for (row, totals) in (first_row..).zip(all) {
            let (run, standardiser) = (self.row(row), Self::saved(*totals));
            totals[..2].fill(0.0);
            for (piece, first) in self.pieces(row, columns.clone()) {
                let (is_channel, mut sums) = (self.shape.spatial > 1, [0.0; 2]);
                for part in ranges(piece.clone(), MAX_RUN) {
                    let (at, len) = (first + part.start - piece.start, part.len());
                    let (weight, each) = match is_channel {
                        true => (Parameter::All(T::Real::ONE), [None; 2]),
                        false => (self.parameter(0, at, len), gradients.map(|all| Some(all?.part(at, len)))),
                    };
                    let more = run.part(part.start, len).gradient_sums(simd, standardiser, weight, each);
                    sums = [sums[0] + more[0], sums[1] + more[1]];
                }
                let weight = self.parameters[0].filter(|_| is_channel).map_or(1.0, |all| all.get(first).to_f64());
                for which in 0..2 {
                    totals[which] += weight * sums[which];
                    if let Some(all) = gradients[which].filter(|_| is_channel) {
                        all.set(first, T::Real::from_f64(all.get(first).to_f64() + sums[which]));
                    }
                }
            }
        });
    }

    /// `all` has the sums of whole rows.
    #[inline(never)]
    pub fn data_gradient(&self, first_row: usize, columns: Range<usize>, all: &[Sums]) {
        let share = 1.0 / self.shape.len as f64;
        dispatch!(simd => for (row, &sums) in (first_row..).zip(all) {
            let means = [sums[0], if self.is_centred { sums[1] } else { 0.0 }].map(|sum| T::Real::from_f64(sum * share));
            let (run, standardiser) = (self.row(row), Self::saved(sums));
            for (piece, first) in self.pieces(row, columns.clone()) {
                let weight = self.parameter(0, first, piece.len());
                run.part(piece.start, piece.len()).data_gradient(simd, standardiser, weight, means, self.streaming);
            }
        });
    }
}
