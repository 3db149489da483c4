//! A matmul's epilogue, on blocks that pass through buffers in L1.

use std::ops::Range;
use std::sync::atomic::{AtomicU64, Ordering};

use anyroc_core::ops::activation::Activation;
use anyroc_core::ops::matmul::{Broadcast, Factor, Transform, TransformArgs, TypedMatrix};
use anyroc_core::tensor::{DataType, Input, Output};

use crate::convert::{Float8, Sink, Source, UNSCALED, axis};
use crate::elementwise::{activate, activation_gradient};
use crate::gemm::Finished;
use crate::memory::{View, ViewMut};
use crate::simd::*;

/// The most elements in a buffer.
const BLOCK: usize = 1024;

/// Part of one matrix of a batch. A buffer holds it column by column.
#[derive(Clone)]
pub struct Block {
    pub entry: usize,
    pub rows: Range<usize>,
    pub columns: Range<usize>,
}

/// A block of an operand: its first element, and its strides along the rows and the columns.
type Place = (usize, [usize; 2]);

impl Block {
    fn of(&self, matrix: &TypedMatrix) -> Place {
        let strides = [matrix.row_stride(), matrix.column_stride()];
        let start = matrix.origin().wrapping_add_signed(self.entry as isize * matrix.batch_stride);
        (start + self.rows.start * strides[0] + self.columns.start * strides[1], strides)
    }

    fn of_vector(&self, along: Broadcast) -> Place {
        [(0, [0, 0]), (self.rows.start, [1, 0]), (self.columns.start, [0, 1])][along as usize]
    }

    fn read<R: Real>(&self, input: &Input, data_type: DataType, (at, [down, across]): Place, to: ViewMut<R>) {
        let (rows, source) = (self.rows.len(), Source::new(input, data_type));
        if data_type.is_float8() || down == 0 {
            for column in 0..self.columns.len() {
                let (at, to) = (at + column * across, to.part(column * rows, rows));
                let Some(format) = Float8::of(data_type) else {
                    to.fill(R::from_f64(source.get(at)));
                    continue;
                };
                let bits = View::<u8>::new(input);
                (0..rows)
                    .for_each(|row| to.set(row, R::from_f64(format.values[bits.get(at + row * down) as usize].into())));
            }
            return;
        }
        source.read(at, to, &[axis(rows, down, 1), axis(self.columns.len(), across, rows)]);
    }

    fn write<R: Real>(&self, from: View<R>, scale: f64, output: &Output, matrix: &TypedMatrix) {
        let (rows, (at, [_, across])) = (self.rows.len(), self.of(matrix));
        let Some(format) = Float8::of(matrix.data_type) else {
            let loops = [axis(rows, 1, 1), axis(self.columns.len(), rows, across)];
            return Sink::new(output, matrix.data_type, [scale, 0.0]).write(from, at, &loops);
        };
        for column in 0..self.columns.len() {
            let (from, to) =
                (from.part(column * rows, rows), ViewMut::<u8>::new(output).part(at + column * across, rows));
            (0..rows).for_each(|row| to.set(row, format.encode((from.get(row) * R::from_f64(scale)).to_f64())));
        }
    }
}

/// One call's epilogue, which the threads share.
pub struct Call<'a, R> {
    problem: &'a Transform,
    args: &'a TransformArgs,
    /// The single numbers before `X` and `C`.
    alpha: R,
    beta: R,
    /// The bits of an f64 without its sign, which order as the numbers do, with NaN last.
    amax: AtomicU64,
}

impl<'a, R: Real> Call<'a, R> {
    pub fn new(problem: &'a Transform, args: &'a TransformArgs) -> Self {
        let mut call = Self { problem, args, alpha: R::ZERO, beta: R::ZERO, amax: AtomicU64::new(0) };
        let product = |first: f64, factors: &[Factor]| {
            factors.iter().fold(R::from_f64(first), |product, &factor| product * R::from_f64(call.scalar(factor)))
        };
        let alpha = product(args.epilogue.alpha, &[Factor::Alpha, Factor::ScaleA, Factor::ScaleB]);
        (call.alpha, call.beta) = (alpha, product(args.epilogue.beta, &[Factor::Beta, Factor::ScaleC]));
        call
    }

    /// 1 for a factor that is absent or a vector.
    fn scalar(&self, factor: Factor) -> f64 {
        let (epilogue, input) = (&self.problem.epilogue, &self.args.epilogue.factors[factor as usize]);
        match epilogue.factor(factor) {
            Some(Broadcast::Scalar) => Source::new(input, epilogue.factor_type(factor)).get(0),
            _ => 1.0,
        }
    }

    /// `product` stands in for `X`.
    pub fn apply(&self, Block { entry, rows, columns }: Block, product: Option<&Finished<R>>) {
        if let Some(product) =
            product.filter(|product| product.strides[0] == 1 && rows.len() <= BLOCK && self.is_simple())
        {
            return self.apply_in_place(&Block { entry, rows, columns }, product);
        }
        let mut buffers = [[R::ZERO; BLOCK]; 3];
        let transposes = [self.problem.x, self.problem.epilogue.c].iter().flatten().any(|matrix| matrix.transposed);
        let transposes = transposes || product.is_some_and(|product| product.strides[0] != 1);
        // A transposed operand is read in whole cache lines too.
        let height = rows.len().min(if transposes { BLOCK / 16 } else { BLOCK });
        for left in columns.clone().step_by(BLOCK / height) {
            for top in rows.clone().step_by(height) {
                let columns = left..columns.end.min(left + BLOCK / height);
                let block = Block { entry, rows: top..rows.end.min(top + height), columns };
                let len = block.rows.len() * block.columns.len();
                self.apply_to_buffers(
                    &block,
                    product,
                    buffers.each_mut().map(|buffer| ViewMut::of(&mut buffer[..len])),
                );
            }
        }
    }

    /// Whether it has no more than a residual, a bias and an activation.
    fn is_simple(&self) -> bool {
        let epilogue = &self.problem.epilogue;
        let is_plain = |matrix: &TypedMatrix| !matrix.data_type.is_float8() && matrix.row_stride() == 1;
        let is_single = |factor| epilogue.factor(factor).is_none_or(|along| along == Broadcast::Scalar);
        self.alpha == R::ONE
            && [Factor::Alpha, Factor::ScaleA, Factor::ScaleB].into_iter().all(is_single)
            && epilogue.c.iter().chain([&epilogue.d]).all(is_plain)
            && epilogue.aux.is_none()
            && !epilogue.has_amax
    }

    /// Works on the sums where they are, which saves a short product much of its time.
    fn apply_in_place(&self, block: &Block, &Finished { sums, strides: [_, pitch], .. }: &Finished<R>) {
        let (epilogue, args, rows) = (&self.problem.epilogue, &self.args.epilogue, block.rows.len());
        let mut buffers = [[R::ZERO; BLOCK]; 2];
        let [bias, spare] = buffers.each_mut().map(|buffer| ViewMut::of(&mut buffer[..rows]));
        let (mode, function) = (epilogue.activation, ActivationFn::new(args.coefficients, epilogue.d.data_type));
        for (index, column) in block.columns.clone().enumerate() {
            let (values, own) =
                (sums.part(index * pitch, rows), Block { columns: column..column + 1, ..block.clone() });
            if let Some(c) = epilogue.c.as_ref().filter(|_| self.beta != R::ZERO) {
                add_scaled(values, Source::new(&args.c, c.data_type).view(own.of(c).0, 1, spare), self.beta);
            }
            if let Some((data_type, along)) = epilogue.bias {
                let place @ (_, [_, across]) = own.of_vector(along);
                if index == 0 || across > 0 {
                    own.read(&args.bias, data_type, place, bias);
                }
                add_scaled(values, *bias, R::ONE);
            }
            if mode != Activation::Identity {
                activate(mode, &function, values);
            }
        }
        let (at, [_, across]) = block.of(&epilogue.d);
        let sink = Sink::new(&args.d, epilogue.d.data_type, [self.scalar(Factor::ScaleD), 0.0]);
        sink.write(*sums, at, &[axis(rows, 1, 1), axis(block.columns.len(), pitch, across)]);
    }

    fn apply_to_buffers(&self, block: &Block, product: Option<&Finished<R>>, [values, other, spare]: [ViewMut<R>; 3]) {
        let (epilogue, args) = (&self.problem.epilogue, &self.args.epilogue);
        self.load_product(block, product, values, other);
        if let Some(c) = epilogue.c.as_ref().filter(|_| self.beta != R::ZERO) {
            block.read(&args.c, c.data_type, block.of(c), other);
            add_scaled(values, *other, self.beta);
        }
        if let Some((data_type, along)) = epilogue.bias {
            block.read(&args.bias, data_type, block.of_vector(along), other);
            add_scaled(values, *other, R::ONE);
        }

        let (mode, function) = (epilogue.activation, ActivationFn::new(args.coefficients, epilogue.d.data_type));
        let mut results = values;
        match epilogue.aux {
            Some(aux) if aux.is_input => {
                block.read(&args.aux_input, aux.matrix.data_type, block.of(&aux.matrix), other);
                activation_gradient(mode, &function, *values, [other, spare]);
                results = other;
            }
            aux => {
                if let Some(aux) = aux {
                    block.write(*values, self.scalar(Factor::ScaleAux), &args.aux_output, &aux.matrix);
                }
                if mode != Activation::Identity {
                    activate(mode, &function, values);
                }
            }
        }
        if epilogue.has_amax {
            let largest = (0..results.len()).map(|at| results.get(at).to_f64().abs().to_bits()).max();
            self.amax.fetch_max(largest.unwrap_or(0), Ordering::Relaxed);
        }
        block.write(*results, self.scalar(Factor::ScaleD), &args.d, &epilogue.d);
    }

    /// `X` with all its factors.
    fn load_product(&self, block: &Block, product: Option<&Finished<R>>, values: ViewMut<R>, other: ViewMut<R>) {
        let epilogue = &self.problem.epilogue;
        let Some(x) = self.problem.x.as_ref().filter(|_| self.alpha != R::ZERO) else { return values.fill(R::ZERO) };
        match product {
            Some(&Finished { ref ranges, sums, strides: [down, across], .. }) => {
                let at = (block.rows.start - ranges[0].start) * down + (block.columns.start - ranges[1].start) * across;
                let loops = [axis(block.rows.len(), down, 1), axis(block.columns.len(), across, block.rows.len())];
                Source::of(*sums.cast(), R::TYPE).read(at, values, &loops)
            }
            None => block.read(&self.args.x, x.data_type, block.of(x), values),
        }
        if self.alpha != R::ONE {
            other.fill(self.alpha);
            multiply(values, *other);
        }
        for factor in [Factor::Alpha, Factor::ScaleA, Factor::ScaleB] {
            if let Some(along) = epilogue.factor(factor).filter(|&along| along != Broadcast::Scalar) {
                let input = &self.args.epilogue.factors[factor as usize];
                block.read(input, epilogue.factor_type(factor), block.of_vector(along), other);
                multiply(values, *other);
            }
        }
    }

    /// After the last block.
    pub fn finish(self) {
        if self.problem.epilogue.has_amax {
            let amax = Sink::new(&self.args.epilogue.amax, self.problem.epilogue.scalar.accumulator(), UNSCALED);
            amax.set(0, f64::from_bits(self.amax.into_inner()));
        }
    }
}

fn add_scaled<R: Real>(values: ViewMut<R>, terms: View<R>, factor: R) {
    dispatch!(simd, values, terms, factor => for_each_vector!(at, count in values.len(), lanes_of::<R>(simd) => {
        let sum = terms.load_first(simd, at, count).mul_add(factor, values.load_first(simd, at, count));
        values.store_first(simd, at, count, sum);
    }))
}

/// A factor of 0 gives 0, whatever the value.
fn multiply<R: Real>(values: ViewMut<R>, factors: View<R>) {
    dispatch!(simd, values, factors => for_each_vector!(at, count in values.len(), lanes_of::<R>(simd) => {
        let (factor, zero) = (factors.load_first(simd, at, count), R::ZERO.splat(simd));
        values.store_first(simd, at, count, factor.simd_eq(zero).select(zero, factor * values.load_first(simd, at, count)));
    }))
}
