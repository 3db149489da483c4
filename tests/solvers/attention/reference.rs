//! Attention in f64, one row of scores at a time, with a bound on each result's error.

use anyroc_core::ops::attention::{Attention, DMASK, Statistics, philox};
use anyroc_core::tensor::DataType;

use crate::harness::{Estimate, Sum, smallest_subnormal, unit_roundoff};

/// A call's values. Tensors are row-major, and the mask is as large as the scores.
#[derive(Clone, Default)]
pub struct Values {
    /// Q, K, V, the mask, O and dO.
    pub tensors: [Vec<f64>; 6],
    pub saved: [Vec<f64>; 2],
    pub scale: f64,
    pub score: f64,
    pub mask_sign: f64,
    pub dp: f64,
    pub delta: f64,
    pub outputs: [[f64; 2]; 3],
    pub probability: f64,
    pub seed_and_offset: [u64; 2],
}

/// A number with its possible error, and the further error of tensor cores that take weights in a half type.
#[derive(Clone, Copy, Default)]
pub struct Bounded {
    pub value: f64,
    error: f64,
    narrowing: f64,
    /// It has a term that is 0 times an infinity or NaN, or may be once rounded, and a solver may leave that out.
    is_open: bool,
}

impl Bounded {
    fn new(value: f64, error: f64) -> Self {
        Self { value, error, narrowing: 0.0, is_open: false }
    }

    pub fn times(self, factor: f64) -> Self {
        Self {
            value: self.value * factor,
            error: self.error * factor.abs(),
            narrowing: self.narrowing * factor.abs(),
            is_open: self.is_open || (factor == 0.0 && !self.value.is_finite()),
        }
    }

    fn add_row(sums: &mut [Self], weight: Self, row: &[f64]) {
        let may_vanish = weight.value.abs() <= weight.error + weight.narrowing;
        for (sum, &factor) in sums.iter_mut().zip(row) {
            sum.add(weight.times(factor));
            sum.is_open |= may_vanish && !factor.is_finite();
        }
    }

    fn add(&mut self, term: Self) {
        (self.value, self.error) = (self.value + term.value, self.error + term.error);
        (self.narrowing, self.is_open) = (self.narrowing + term.narrowing, self.is_open || term.is_open);
    }

    fn largest(self, other: Self) -> Self {
        Self {
            value: self.value.max(other.value.abs()),
            error: self.error.max(other.error),
            narrowing: self.narrowing.max(other.narrowing),
            is_open: false,
        }
    }

    /// An infinity may give NaN. In a gradient it is subtracted from itself, so there the reverse is allowed too.
    pub fn estimate(self, is_gradient: bool) -> Estimate {
        match self.value.is_finite() {
            _ if self.is_open => Estimate::ANY,
            true => Estimate::within(self.value, self.error).widened_if_bounded(self.narrowing),
            false if is_gradient => Estimate::NOT_FINITE,
            false => Estimate::exactly(self.value).or_nan_if(true),
        }
    }
}

#[derive(Default)]
pub struct Results {
    /// O; or dQ, dK and dV.
    pub outputs: Vec<Vec<Bounded>>,
    /// The maximum and the inverse sum.
    pub statistics: [Vec<Bounded>; 2],
    pub amax: [Bounded; 4],
    pub mask_gradient: Vec<Bounded>,
}

/// Dropout's factor for one weight.
fn dropout(problem: &Attention, values: &Values, [head, query, key]: [usize; 3]) -> f64 {
    if values.probability == 0.0 {
        return 1.0;
    }
    let block = (head * problem.queries.div_ceil(16) + query / 16) * problem.keys.div_ceil(16) + key / 16;
    let ([seed, offset], counter) = (values.seed_and_offset, 32 * block + query % 8 * 4 + key % 8 / 2);
    let word = philox::<7>([offset, counter as u64], seed)[query / 8 % 2 + key / 8 % 2 * 2];
    let bits = (word >> (key % 2 * 16)) as u16;
    if f64::from(bits) >= (values.probability * 65536.0).floor() { 1.0 / (1.0 - values.probability) } else { 0.0 }
}

/// The backward pass takes O and the statistics as they are given, as a solver must.
pub fn reference(problem: &Attention, values: &Values, is_backward: bool) -> Results {
    let &Attention { queries, keys, group, head_sizes: [size, value_size], data_type, .. } = problem;
    let [q, k, v, mask, o, d_o] = &values.tensors;
    let (unit, wide) = (unit_roundoff(data_type.accumulator()), data_type.accumulator());
    let share = |terms: usize| (16.0 + 2.0 * (terms as f64).sqrt()) * unit;
    // Smaller weights may count as 0.
    let negligible = if wide == DataType::F32 { 1e-34 } else { 1e-300 };
    let narrowed = |weight: Bounded, gain: f64| {
        // One rounding to nearest, of the weight before its gain. It loses at most the whole of it.
        let largest = weight.value.abs() + weight.error;
        let rounding =
            (largest * unit_roundoff(data_type)).max(gain * smallest_subnormal(data_type) / 2.0).min(largest);
        let error = weight.error + weight.value.abs() * share(keys.max(queries * group)) + gain * negligible;
        Bounded { error, narrowing: if data_type == wide { 0.0 } else { rounding }, ..weight }
    };
    let lens = if is_backward { vec![q.len(), k.len(), v.len()] } else { vec![problem.rows() * value_size] };
    let outputs = lens.into_iter().map(|len| vec![Bounded::default(); len]).collect();
    let gradient_lens = problem.operands[DMASK].lens;
    let mask_gradient = vec![Bounded::default(); gradient_lens.iter().product()];
    let mut results = Results { outputs, mask_gradient, ..Results::default() };
    let span = |row: usize, size: usize| row * size..(row + 1) * size;

    for row in 0..problem.rows() {
        let (head, query) = (row / queries, row % queries);
        let first_key = head / group * keys;
        let bias = |key: usize| if mask.is_empty() { 0.0 } else { values.mask_sign * mask[row * keys + key] };
        let score = |&key: &usize| {
            let product = Sum::of_products(&q[span(row, size)], &k[span(first_key + key, size)]);
            let value = values.score * product.value + bias(key);
            let error = share(size) * (values.score * product.magnitude).abs() + 2.0 * unit * value.abs();
            Bounded::new(value, if value.is_finite() { error } else { 0.0 })
        };
        let is_visible =
            |&key: &usize| key as isize - query as isize <= problem.diagonal && bias(key) != f64::NEG_INFINITY;
        let visible = Vec::from_iter((0..keys).filter(is_visible));
        let scores: Vec<_> = visible.iter().map(score).collect();
        let maximum = scores.iter().fold(f64::NEG_INFINITY, |maximum, score| maximum.max(score.value));
        let shift = if is_backward { values.saved[0][row] } else { maximum };
        let exponential = |score: &Bounded| {
            let distance = if shift == f64::NEG_INFINITY { score.value } else { score.value - shift };
            let value = distance.exp();
            let error = score.error + unit * (8.0 + 4.0 * distance.abs());
            // An infinity in Q or K may give a score of NaN in place of -∞.
            let is_open = score.value == f64::NEG_INFINITY;
            Bounded { is_open, ..Bounded::new(value, if value > 0.0 { value * error.exp_m1() } else { 0.0 }) }
        };
        let exponentials: Vec<_> = scores.iter().map(exponential).collect();

        if !is_backward {
            let total: f64 = exponentials.iter().map(|term| term.value).sum();
            let inverse = if total == 0.0 { 0.0 } else { 1.0 / total };
            let drift = exponentials.iter().map(|term| term.error).sum::<f64>() * inverse + share(keys);
            let near = scores.iter().filter(|score| score.value + score.error >= maximum - 1.0);
            let uncertainty = near.fold(0.0, |uncertainty, score| score.error.max(uncertainty));
            let is_open = total.is_finite() && exponentials.iter().any(|term| term.is_open);
            let inverse_sum = Bounded { is_open, ..Bounded::new(inverse, inverse * (drift + uncertainty)) };
            let saved = match problem.statistics {
                Statistics::LogSumExp if total == 0.0 => Bounded::default(),
                Statistics::LogSumExp => {
                    let value = maximum + total.ln();
                    Bounded::new(value, uncertainty + drift + 2.0 * unit * (value.abs() + total.ln()))
                }
                _ => Bounded::new(maximum, uncertainty),
            };
            results.statistics[0].push(Bounded { is_open: is_open || total.is_nan(), ..saved });
            results.statistics[1].push(inverse_sum);
            results.amax[3] = results.amax[3].largest(inverse_sum);
            for (&key, term) in visible.iter().zip(&exponentials) {
                let gain = dropout(problem, values, [head, query, key]);
                let weight = Bounded { is_open, ..Bounded::new(term.value, term.error + term.value * drift) };
                let weight = narrowed(weight.times(inverse).times(gain), inverse * gain);
                let (sums, terms) = (span(row, value_size), span(first_key + key, value_size));
                Bounded::add_row(&mut results.outputs[0][sums], weight, &v[terms]);
            }
            continue;
        }

        let gradient = &d_o[span(row, value_size)];
        let delta = Sum::of_products(gradient, &o[span(row, value_size)]);
        for (&key, term) in visible.iter().zip(&exponentials) {
            let (p, at) = (term.times(values.saved[1].get(row).map_or(1.0, |&factor| factor)), first_key + key);
            let gain = dropout(problem, values, [head, query, key]);
            let dp = Sum::of_products(gradient, &v[span(at, value_size)]);
            let difference = values.dp * gain * dp.value - values.delta * delta.value;
            let magnitude = (values.dp * gain * dp.magnitude).abs() + (values.delta * delta.magnitude).abs();
            let error = (p.error + negligible) * difference.abs() + p.value * share(value_size) * magnitude;
            let is_open = p.is_open || (gain == 0.0 && !dp.value.is_finite());
            let ds = Bounded { is_open, ..Bounded::new(p.value * difference, error) };
            if problem.has_mask_gradient() {
                let place = [head / problem.heads, head % problem.heads, query, key].into_iter().zip(gradient_lens);
                let error = error + ds.value.abs() * share(mask.len() / results.mask_gradient.len());
                let sum = &mut results.mask_gradient[place.fold(0, |at, (index, len)| at * len + index % len)];
                sum.add(Bounded { error, ..ds }.times(values.mask_sign));
            }
            results.amax[3] = results.amax[3].largest(ds.times(values.scale));
            Bounded::add_row(&mut results.outputs[0][span(row, size)], narrowed(ds, 1.0), &k[span(at, size)]);
            Bounded::add_row(&mut results.outputs[1][span(at, size)], narrowed(ds, 1.0), &q[span(row, size)]);
            Bounded::add_row(&mut results.outputs[2][span(at, value_size)], narrowed(p.times(gain), gain), gradient);
        }
    }

    for ((output, amax), [before, after]) in results.outputs.iter_mut().zip(&mut results.amax).zip(values.outputs) {
        for sum in output {
            *amax = amax.largest(sum.times(before));
            *sum = sum.times(before * after);
        }
    }
    results
}
