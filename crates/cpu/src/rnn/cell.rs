//! The element-wise part of a step, on a tile of samples and units. The exponentials bound the forward pass.

use std::ops::Range;

use anyroc_core::ops::rnn::{Cell, CellStep, CellStepArgs, Layer, RecurrenceArgs, TimeStep};
use anyroc_core::solver::Solver;

use crate::memory::{View, ViewMut};
use crate::simd::*;
use crate::{Cpu, pool};

pub const CELL: Solver<Cpu, CellStep> = Solver::exact("cpu-rnn-cell", |_, task| {
    let (layer, kernel) = (task.problem.0, kernel(&task.problem.0));
    Ok(Box::new(move |_, args: &CellStepArgs| {
        let (samples, wide) = (layer.touched(args.step), layer.wide_type().size());
        let (pitch, products) = (layer.product_sizes()[0], View::new(&args.products));
        pool::parallel_for(
            pool::threads_for_bytes(samples * layer.gate_count() * wide * COST),
            samples,
            |samples, _| {
                let products = products.skip(products.len().min(samples.start * pitch * wide));
                let (direction, step, units, pitches) =
                    (args.direction, args.step, 0..layer.hidden, [pitch, layer.hidden]);
                kernel(
                    &layer,
                    &args.layer,
                    &Tile { direction, step, samples, units, products, inputs: None, pitches, next: None },
                );
            },
        );
        Ok(())
    }))
});

/// A gate costs about as much as moving this many.
const COST: usize = 8;

/// Its views hold the compute type, as bytes so that one function pointer fits every type.
pub struct Tile<'a> {
    pub direction: usize,
    pub step: TimeStep,
    pub samples: Range<usize>,
    pub units: Range<usize>,
    /// The recurrent products, from the tile's first sample and unit on.
    pub products: View<'a, u8>,
    /// The input's products in the same layout, if they are not in the layer's gates.
    pub inputs: Option<View<'a, u8>>,
    /// Their distances from sample to sample and from gate to gate.
    pub pitches: [usize; 2],
    /// Where a copy of what the next step multiplies goes, with a row of this pitch for each sample of the layer.
    pub next: Option<(ViewMut<'a, u8>, usize)>,
}

pub type Kernel = fn(&Layer, &RecurrenceArgs, &Tile);

pub fn kernel(layer: &Layer) -> Kernel {
    with_float!(layer.data_type, T => match layer.backward {
        false => |layer, args, tile| dispatch!(simd => Row::<T, _>::new(simd, layer, args, tile).each(tile, false)),
        true => |layer, args, tile| dispatch!(simd => Row::<T, _>::new(simd, layer, args, tile).each(tile, true)),
    })
}

/// One sample of a tile. It holds copies, since the compiler would reload anything borrowed after every store.
struct Row<'a, T: Element, S> {
    simd: S,
    layer: Layer,
    step: TimeStep,
    sample: usize,
    len: usize,
    /// The offset of its first unit in arrays with a value for each unit, with one for each gate, and in the states.
    unit: usize,
    gate: usize,
    state: usize,
    /// The same in the biases, the products and the next operand.
    bias: usize,
    product: usize,
    operand: usize,
    /// From gate to gate in the products, and from an input bias to its recurrent one.
    gate_pitch: usize,
    bias_pitch: usize,
    products: View<'a, T::Real>,
    inputs: Option<View<'a, T::Real>>,
    next: Option<ViewMut<'a, T::Real>>,
    biases: View<'a, T>,
    gates: ViewMut<'a, T::Real>,
    factors: ViewMut<'a, T::Real>,
    previous: ViewMut<'a, T>,
    y: ViewMut<'a, T>,
    dy: View<'a, T>,
    input_gradients: ViewMut<'a, T>,
    recurrent_gradients: ViewMut<'a, T>,
    /// Its type depends on the pass.
    h: ViewMut<'a, u8>,
    c: ViewMut<'a, T::Real>,
}

/// The units of a row that one vector holds.
#[derive(Clone, Copy)]
struct Lanes<S> {
    simd: S,
    at: usize,
    count: usize,
}

impl<S: Simd> Lanes<S> {
    #[inline(always)]
    fn load<T: Element>(self, from: View<T>, start: usize) -> Vector<T::Real, S> {
        from.load_first(self.simd, start + self.at, self.count)
    }

    #[inline(always)]
    fn store<T: Element>(self, to: ViewMut<T>, start: usize, values: Vector<T::Real, S>) {
        to.store_first(self.simd, start + self.at, self.count, values);
    }
}

/// The units of a row that several whole vectors hold. They share their bounds checks, and hide each other's latency.
#[derive(Clone, Copy)]
struct Group<S> {
    simd: S,
    at: usize,
}

type Vectors<R, S> = [Vector<R, S>; 4];

/// A group's vectors from an expression for one. Those beyond `$count` are never used.
macro_rules! vectors {
    ($count:expr, $index:ident => $value:expr) => {{
        let $index = 0;
        let mut all = [$value; 4];
        unroll!([1 2 3] $index => if $index < $count { all[$index] = $value });
        all
    }};
}

impl<S: Simd> Group<S> {
    /// As many as a block of the product has.
    const VECTORS: usize = if S::u8s::LEN == 64 { 4 } else { 2 };

    #[inline(always)]
    fn len<T: Element>() -> usize {
        Self::VECTORS * lanes::<T, S>()
    }

    #[inline(always)]
    fn load<T: Element>(self, from: View<T>, start: usize) -> Vectors<T::Real, S> {
        let from = from.part(start + self.at, Self::len::<T>());
        vectors!(Self::VECTORS, at => from.load(self.simd, at * lanes::<T, S>()))
    }

    #[inline(always)]
    fn store<T: Element>(self, to: ViewMut<T>, start: usize, values: Vectors<T::Real, S>) {
        let to = to.part(start + self.at, Self::len::<T>());
        unroll!(4, at => if at < Self::VECTORS { to.store(self.simd, at * lanes::<T, S>(), values[at]) });
    }
}

impl<'a, T: Element, S: Simd> Row<'a, T, S> {
    #[inline(always)]
    fn new(simd: S, layer: &Layer, args: &'a RecurrenceArgs, tile: &Tile<'a>) -> Self {
        let (sample, first, direction) = (tile.samples.start, tile.units.start, tile.direction);
        let start = ((tile.step.row + sample) * layer.directions + direction) * layer.hidden;
        Self {
            simd,
            layer: *layer,
            step: tile.step,
            sample,
            len: tile.units.len(),
            unit: start + first,
            gate: start * layer.cell.gates() + first,
            state: (direction * layer.samples + sample) * layer.hidden + first,
            bias: direction * layer.gate_count() + first,
            product: 0,
            operand: tile.next.map_or(0, |(_, pitch)| sample * pitch + first),
            gate_pitch: tile.pitches[1],
            bias_pitch: layer.directions * layer.gate_count(),
            products: tile.products.cast(),
            inputs: tile.inputs.map(View::cast),
            next: tile.next.map(|(next, _)| next.cast()),
            biases: View::new(&args.biases),
            gates: ViewMut::new(&args.gates),
            factors: ViewMut::new(&args.factors),
            previous: ViewMut::new(&args.previous),
            y: ViewMut::new(&args.y),
            dy: View::new(&args.dy),
            input_gradients: ViewMut::new(&args.input_gradients),
            recurrent_gradients: ViewMut::new(&args.recurrent_gradients),
            h: ViewMut::new(&args.states[0]),
            c: ViewMut::new(&args.states[1]),
        }
    }

    /// Runs this sample and the tile's others.
    #[inline(always)]
    fn each(mut self, tile: &Tile, backward: bool) {
        let (width, gates) = (self.layer.directions * self.layer.hidden, self.layer.cell.gates());
        let (product_pitch, operand_pitch) = (tile.pitches[0], tile.next.map_or(0, |(_, pitch)| pitch));
        for _ in tile.samples.clone() {
            if backward {
                self.backward()
            } else {
                self.forward()
            }
            self.sample += 1;
            self.unit += width;
            self.gate += width * gates;
            self.state += self.layer.hidden;
            self.product += product_pitch;
            self.operand += operand_pitch;
        }
    }

    #[inline(always)]
    fn lanes(&self, at: usize) -> Lanes<S> {
        Lanes { simd: self.simd, at, count: lanes::<T, S>().min(self.len - at) }
    }

    #[inline(always)]
    fn product(&self, lanes: Lanes<S>, gate: usize) -> Vector<T::Real, S> {
        lanes.load(self.products, self.product + gate * self.gate_pitch)
    }

    /// The next product gets the values as the stored type has them.
    #[inline(always)]
    fn pass_on(&self, lanes: Lanes<S>, gate: usize, values: Vector<T::Real, S>) {
        if let Some(next) = self.next {
            let rounded = T::widen_vector(self.simd, T::narrow_vector(self.simd, values));
            lanes.store(next, self.operand + gate * self.layer.hidden, rounded);
        }
    }

    /// A gate's input and recurrent terms, each with its bias.
    #[inline(always)]
    fn terms(&self, lanes: Lanes<S>, gate: usize) -> [Vector<T::Real, S>; 2] {
        let (layer, biases) = (&self.layer, self.biases);
        let input = match self.inputs {
            Some(inputs) => lanes.load(inputs, self.product + gate * self.gate_pitch),
            None => self.saved_gate(lanes, gate),
        };
        if !layer.has_bias {
            return [input, self.product(lanes, gate)];
        }
        let start = self.bias + gate * layer.hidden;
        let recurrent = lanes.load(biases, start + self.bias_pitch);
        [input + lanes.load(biases, start), self.product(lanes, gate) + recurrent]
    }

    #[inline(always)]
    fn sum(&self, lanes: Lanes<S>, gate: usize) -> Vector<T::Real, S> {
        let [input, recurrent] = self.terms(lanes, gate);
        input + recurrent
    }

    #[inline(always)]
    fn save(&self, lanes: Lanes<S>, gates: &[Vector<T::Real, S>], factor: Option<Vector<T::Real, S>>) {
        if self.layer.saves {
            for (gate, &values) in gates.iter().enumerate() {
                lanes.store(self.gates, self.gate + gate * self.layer.hidden, values);
            }
            if let Some(factor) = factor {
                lanes.store(self.factors, self.unit, factor);
            }
        }
    }

    #[inline(always)]
    fn forward(&self) {
        let (h_state, c_state) = (self.h.cast::<T>(), self.c);
        let (zero, one) = (T::Real::ZERO.splat(self.simd), T::Real::ONE.splat(self.simd));
        let whole = if self.layer.cell == Cell::Lstm { self.len - self.len % Group::<S>::len::<T>() } else { 0 };
        for at in (0..whole).step_by(Group::<S>::len::<T>()) {
            self.forward_lstm(Group { simd: self.simd, at });
        }
        for at in (whole..self.len).step_by(lanes::<T, S>()) {
            let lanes = self.lanes(at);
            let previous = lanes.load(*h_state, self.state);
            let h = match self.layer.cell {
                Cell::Relu | Cell::Tanh => {
                    let sum = self.sum(lanes, 0);
                    let h = if self.layer.cell == Cell::Relu { sum.at_least(zero) } else { sum.tanh() };
                    self.save(lanes, &[h], None);
                    h
                }
                Cell::Lstm => {
                    let (i, f) = (self.sum(lanes, 0).logistic(), self.sum(lanes, 1).logistic());
                    let (o, g) = (self.sum(lanes, 2).logistic(), self.sum(lanes, 3).tanh());
                    let old = lanes.load(*c_state, self.state);
                    let c = f.mul_add(old, i * g);
                    lanes.store(c_state, self.state, c);
                    self.save(lanes, &[i, f, o, g], Some(old));
                    o * c.tanh()
                }
                Cell::Gru => {
                    let (z, r) = (self.sum(lanes, 0).logistic(), self.sum(lanes, 1).logistic());
                    let [input, recurrent] = self.terms(lanes, 2);
                    let n = r.mul_add(recurrent, input).tanh();
                    self.save(lanes, &[z, r, n], Some(recurrent));
                    z.mul_add(previous, (one - z) * n)
                }
            };
            if self.layer.saves {
                lanes.store(self.previous, self.unit, previous);
            }
            lanes.store(h_state, self.state, h);
            lanes.store(self.y, self.unit, h);
            self.pass_on(lanes, 0, h);
        }
    }

    /// What [`Self::sum`] gives for each vector of a group.
    #[inline(always)]
    fn sums(&self, group: Group<S>, gate: usize) -> Vectors<T::Real, S> {
        let (product, within) = (self.product + gate * self.gate_pitch, gate * self.layer.hidden);
        let (inputs, start) = self.inputs.map_or((*self.gates, self.gate + within), |inputs| (inputs, product));
        let (mut input, mut recurrent) = (group.load(inputs, start), group.load(self.products, product));
        if self.layer.has_bias {
            let first = group.load(self.biases, self.bias + within);
            let second = group.load(self.biases, self.bias + within + self.bias_pitch);
            unroll!(4, at => (input[at], recurrent[at]) = (input[at] + first[at], recurrent[at] + second[at]));
        }
        vectors!(Group::<S>::VECTORS, at => input[at] + recurrent[at])
    }

    /// The LSTM of [`Self::forward`], for a whole group.
    #[inline(always)]
    fn forward_lstm(&self, group: Group<S>) {
        let (h_state, count) = (self.h.cast::<T>(), Group::<S>::VECTORS);
        let old = group.load(*self.c, self.state);
        let mut gates = [old; 4];
        for (gate, values) in gates[..3].iter_mut().enumerate() {
            let sums = self.sums(group, gate);
            *values = vectors!(count, at => sums[at].logistic());
        }
        let sums = self.sums(group, 3);
        gates[3] = vectors!(count, at => sums[at].tanh());
        let c = vectors!(count, at => gates[1][at].mul_add(old[at], gates[0][at] * gates[3][at]));
        let h = vectors!(count, at => gates[2][at] * c[at].tanh());
        if self.layer.saves {
            unroll!(4, gate => group.store(self.gates, self.gate + gate * self.layer.hidden, gates[gate]));
            group.store(self.factors, self.unit, old);
            group.store(self.previous, self.unit, group.load(*h_state, self.state));
        }
        group.store(self.c, self.state, c);
        group.store(h_state, self.state, h);
        group.store(self.y, self.unit, h);
        if let Some(next) = self.next {
            group.store(
                next,
                self.operand,
                vectors!(count, at => T::widen_vector(self.simd, T::narrow_vector(self.simd, h[at]))),
            );
        }
    }

    #[inline(always)]
    fn saved_gate(&self, lanes: Lanes<S>, gate: usize) -> Vector<T::Real, S> {
        lanes.load(*self.gates, self.gate + gate * self.layer.hidden)
    }

    /// Stores the gradients of a gate's two terms, which differ only in a GRU.
    #[inline(always)]
    fn emit(&self, lanes: Lanes<S>, gate: usize, input: Vector<T::Real, S>, recurrent: Vector<T::Real, S>) {
        let start = self.gate + gate * self.layer.hidden;
        lanes.store(self.input_gradients, start, input);
        if self.layer.cell == Cell::Gru {
            lanes.store(self.recurrent_gradients, start, recurrent);
        }
        self.pass_on(lanes, gate, recurrent);
    }

    /// The state of `h` keeps the part of its gradient that does not pass through the recurrent weights.
    #[inline(always)]
    fn backward(&self) {
        let step = self.step;
        let (h_state, c_state) = (self.h.cast::<T::Real>(), self.c);
        let (zero, one) = (T::Real::ZERO.splat(self.simd), T::Real::ONE.splat(self.simd));
        for at in (0..self.len).step_by(lanes::<T, S>()) {
            let lanes = self.lanes(at);
            let mut dh = lanes.load(*h_state, self.state);
            if self.sample < step.previous_count {
                dh += self.product(lanes, 0);
            }
            if self.sample >= step.count {
                lanes.store(h_state, self.state, dh);
                continue;
            }
            dh += lanes.load(self.dy, self.unit);
            let first = self.saved_gate(lanes, 0);
            let direct = match self.layer.cell {
                Cell::Relu | Cell::Tanh => {
                    let is_relu = self.layer.cell == Cell::Relu;
                    let gradient =
                        if is_relu { first.simd_gt(zero).select(dh, zero) } else { dh * (one - first * first) };
                    self.emit(lanes, 0, gradient, gradient);
                    zero
                }
                Cell::Lstm => {
                    let (i, f, o, g) =
                        (first, self.saved_gate(lanes, 1), self.saved_gate(lanes, 2), self.saved_gate(lanes, 3));
                    let old = lanes.load(*self.factors, self.unit);
                    let squashed = f.mul_add(old, i * g).tanh();
                    let dc = (dh * o).mul_add(one - squashed * squashed, lanes.load(*c_state, self.state));
                    lanes.store(c_state, self.state, dc * f);
                    let (di, df) = (dc * g * (i * (one - i)), dc * old * (f * (one - f)));
                    let (d_o, dg) = (dh * squashed * (o * (one - o)), dc * i * (one - g * g));
                    unroll!(4, gate => self.emit(lanes, gate, [di, df, d_o, dg][gate], [di, df, d_o, dg][gate]));
                    zero
                }
                Cell::Gru => {
                    let (z, r, n) = (first, self.saved_gate(lanes, 1), self.saved_gate(lanes, 2));
                    let dn = dh * (one - z) * (one - n * n);
                    let dz = dh * (lanes.load(*self.previous, self.unit) - n) * (z * (one - z));
                    let dr = dn * lanes.load(*self.factors, self.unit) * (r * (one - r));
                    self.emit(lanes, 0, dz, dz);
                    self.emit(lanes, 1, dr, dr);
                    self.emit(lanes, 2, dn, dn * r);
                    dh * z
                }
            };
            lanes.store(h_state, self.state, direct);
        }
    }
}
