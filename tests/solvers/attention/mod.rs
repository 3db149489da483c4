mod reference;

use anyroc_core::ops::attention::{
    Attention, AttentionArgs, Causal, DO, Dropout, Factor, K, MASK, O, Q, Scales, Settings, Statistics, V,
};
use anyroc_core::tensor::DataType::{self, Bf16, F16, F32, F64, I64};
use anyroc_core::tensor::{Input, Layout, Output, Scalar, Tensor};

use crate::harness::{Case, Data, Operand, Placement, Random, check_gradient, evaluate, largest};
use reference::{Bounded, Values, reference};

const NAMES: [&str; 9] = ["q", "k", "v", "mask", "o", "dO", "dQ", "dK", "dV"];

/// The f32 numbers on the device: the factors of `scales`, and last the dropout probability.
const SCALARS: usize = 8;

/// Everything about a call but its tensors' values.
#[derive(Clone)]
struct Call {
    settings: Settings,
    /// In the order of `NAMES`. The mask is broadcast already.
    tensors: [Tensor; 9],
    has_mask: bool,
    mask_gradient: Option<Tensor>,
    scale: f64,
    probability: f64,
    seed_and_offset: [u64; 2],
    /// As in MIOpen's MHA: factors and dropout's settings are on the device, and the mask is subtracted.
    scalars: Option<[f64; SCALARS]>,
}

fn draw_layout(random: &mut Random, arrangement: usize, lens: [usize; 4], is_output: bool) -> Layout {
    match arrangement {
        0 => Layout::packed(&lens).unwrap(),
        1 => Layout::packed_in_order(&lens, [0, 2, 1, 3].into_iter()).unwrap(),
        _ => random.image_layout(2, &lens, is_output),
    }
}

#[derive(Clone, Copy)]
enum Lengths {
    /// Any that keep the multiplications in the scores between these two.
    Work(usize, usize),
    /// Few queries and many keys, which a GPU splits among blocks.
    Decoding,
    /// Enough of both for a GPU's largest tiles.
    Prefill,
    /// Half-typed rows that are whole vectors, as in real models.
    Aligned,
    /// The same with no mask, dropout or statistics, which a vendor's kernel takes.
    Inference,
    /// Aligned, with a mask of the data's type that is whole vectors and mostly has one value.
    Padded,
}

impl Lengths {
    /// The queries and the keys, where each pair of them costs `cost` multiplications.
    fn draw(self, random: &mut Random, cost: usize) -> [usize; 2] {
        let scores = match self {
            Self::Work(least, most) => (random.spread(least, most) / cost).max(4),
            Self::Decoding => return [random.pick(&[1, 1, 1, 3, 20]), random.size(256, 700)],
            Self::Aligned | Self::Inference => return [random.spread(1, 300), random.spread(1, 300)],
            Self::Padded => return [random.spread(1, 200), 8 * random.between(16, 40)],
            Self::Prefill => return [random.size(129, 270), random.size(65, 200)],
        };
        let side = scores.isqrt();
        let queries = match random.between(0, 4) {
            0 => random.size(1, 8),
            1 => random.size(side, (8 * side).min(scores)),
            _ => random.size(side.div_ceil(2), 2 * side),
        };
        let most = (scores / queries).clamp(1, 2000);
        [queries, if random.one_in(4) { queries.min(2 * side) } else { random.size(most.div_ceil(3), most) }]
    }
}

impl Call {
    fn draw(random: &mut Random, data_type: DataType, lengths: Lengths) -> Self {
        let size =
            if random.one_in(2) { random.pick(&[32, 40, 64, 64, 80, 128, 128, 256]) } else { random.size(1, 256) };
        let other_size = random.size(1, 256).next_multiple_of(if size % 8 == 0 { random.pick(&[1, 8, 8]) } else { 1 });
        let value_size = if random.one_in(3) { other_size } else { size };
        let [batch, key_heads, group] = [[1, 1, 2], [1, 2, 3], [1, 1, 3]].map(|choices| random.pick(&choices));
        let ([size, value_size], [batch, key_heads, group]) = match lengths {
            Lengths::Work(..) => ([size, value_size], [batch, key_heads, group]),
            Lengths::Decoding => ([size, value_size], [1, key_heads.min(2), group]),
            Lengths::Aligned | Lengths::Inference | Lengths::Padded => {
                ([size, value_size].map(|size| size.next_multiple_of(8)), [1, key_heads.min(2), group.min(2)])
            }
            Lengths::Prefill => ([size, value_size].map(|size| size.min(32)), [2, 3, 1]),
        };
        let [queries, keys] = lengths.draw(random, batch * key_heads * group * size.max(value_size).max(16));
        let is_aligned = matches!(lengths, Lengths::Aligned | Lengths::Inference | Lengths::Padded);
        let (heads, arrangement) = (key_heads * group, random.between(0, if is_aligned { 1 } else { 2 }));
        let [q, o] = [size, value_size].map(|size| [batch, heads, queries, size]);
        let [k, v] = [size, value_size].map(|size| [batch, key_heads, keys, size]);
        let mut tensors =
            [q, k, v, q, o, o, q, k, v].map(|lens| Tensor::new(data_type, Layout::packed(&lens).unwrap()));
        for (at, tensor) in tensors.iter_mut().enumerate() {
            tensor.layout = draw_layout(random, arrangement, tensor.lens().try_into().unwrap(), at == O || at > DO);
        }
        let scores = [batch, heads, queries, keys];
        let stored = scores.map(|len| if random.one_in(3) { 1 } else { len });
        let layout = draw_layout(random, arrangement, stored, false).broadcast_to(&scores).unwrap();
        tensors[MASK] = Tensor::new(random.pick(&[data_type, data_type.accumulator()]), layout);

        let probability = random.pick(&[0.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.125, 0.125, 0.75, 1.0]);
        let is_scaled = !is_aligned && random.one_in(4);
        let mut scalars = [(); SCALARS].map(|()| random.factor(Data::Reals, F32));
        scalars[SCALARS - 1] = probability;
        let settings = Settings {
            causal: random.pick(&[Causal::None, Causal::None, Causal::TopLeft, Causal::BottomRight]),
            statistics: Statistics::MaxAndInverseSum,
            has_dropout: probability > 0.0 || is_scaled,
            has_amax: is_scaled,
        };
        let has_mask = random.one_in(3);
        let mask_gradient = Tensor::new(tensors[MASK].data_type, draw_layout(random, arrangement, stored, true));
        Self {
            settings,
            tensors,
            has_mask,
            mask_gradient: (has_mask && random.one_in(2)).then_some(mask_gradient),
            scale: random.pick(&[1.0, 1.0, 4.0, 30.0, -2.0]) / (size as f64).sqrt(),
            probability,
            seed_and_offset: [random.bits(), random.bits()],
            scalars: is_scaled.then_some(scalars),
        }
    }

    fn problem(&self, is_backward: bool) -> Attention {
        let [q, k, v, mask, o, d_o, dq, dk, dv] = &self.tensors;
        let mask = self.has_mask.then_some(mask);
        let problem = match is_backward {
            true => Attention::backward(self.settings, [q, k, v], mask, o, [d_o, dq, dk, dv]),
            false => Attention::forward(self.settings, [q, k, v], mask, o),
        };
        let gradient = self.mask_gradient.filter(|_| is_backward);
        gradient.into_iter().fold(problem.unwrap(), |problem, gradient| problem.with_mask_gradient(&gradient).unwrap())
    }

    /// `scalar` gives the buffer of each number on the device.
    fn scales(&self, is_backward: bool, scalar: impl Fn(usize) -> Input) -> Scales {
        let plain = Scales::plain(self.scale, is_backward);
        if self.scalars.is_none() {
            return plain;
        }
        let [a, b, c, d, e, f, g] = std::array::from_fn(scalar);
        let output = |at: usize, after| [plain.outputs[at][0].times(&[c, d, e][at..]), Factor::ONE.times(&[after])];
        Scales {
            score: plain.score.times(&[a, b]),
            mask_sign: -1.0,
            dp: Factor::ONE.times(&[f]),
            delta: Factor::ONE.times(&[g]),
            outputs: [output(0, g), output(1, a), output(2, b)],
        }
    }

    /// The same scales as numbers, with no tensors yet.
    fn values(&self, is_backward: bool) -> Values {
        let [a, b, c, d, e, f, g, _] = self.scalars.unwrap_or([1.0; SCALARS]);
        let scale = if is_backward { self.scale } else { 1.0 };
        Values {
            scale: self.scale,
            score: self.scale * a * b,
            mask_sign: if self.scalars.is_some() { -1.0 } else { 1.0 },
            dp: f,
            delta: g,
            outputs: [[scale * c * d * e, g], [scale * d * e, a], [e, b]],
            probability: self.probability,
            seed_and_offset: self.seed_and_offset,
            ..Values::default()
        }
    }

    fn operand(&self, at: usize, values: &[f64]) -> Operand {
        Operand::from_values(NAMES[at], Placement::tensor(&self.tensors[at]), values)
    }

    fn output(&self, at: usize) -> Operand {
        Operand::poisoned(NAMES[at], Placement::tensor(&self.tensors[at]))
    }

    fn statistic(&self) -> Placement {
        let problem = self.problem(false);
        Placement::new(problem.data_type.accumulator(), 0, [(problem.rows(), 1)])
    }

    /// `operands` are the tensors in the order of `NAMES` as far as the pass has them, the statistics, any amaxes, and
    /// any dMask.
    fn with(&self, is_backward: bool, mut operands: Vec<Operand>) -> Case<Attention> {
        let (call, problem, count) = (self.clone(), self.problem(is_backward), operands.len());
        let scalars = self.scalars.unwrap_or([0.0; SCALARS]);
        operands.push(Operand::from_values("the scalars", Placement::new(F32, 0, [(SCALARS, 1)]), &scalars));
        let mut words = self.seed_and_offset.into_iter().map(|word| word.wrapping_sub(5));
        operands.push(Operand::from_bits("the seed", Placement::new(I64, 0, [(2, 1)]), || words.next().unwrap()));
        let (results, arrays) = (problem.results(), self.settings.statistics.arrays());
        let gradients = usize::from(problem.has_mask_gradient());
        let bind = move |at: &[Output]| {
            let (scalar, words) = (|number: usize| *at[count].skip(4 * number), at[count + 1]);
            let dropout = match call.scalars {
                Some(_) => {
                    let probability = Scalar::Device(scalar(SCALARS - 1));
                    Dropout { probability, host: [5; 2], device: [*words, *words.skip(8)] }
                }
                None => {
                    Dropout { probability: Scalar::Host(call.probability), host: call.seed_and_offset, ..Dropout::NONE }
                }
            };
            let mut args = AttentionArgs::new(call.scales(is_backward, scalar), dropout);
            let (statistics, amax) = at[results[results.len() - 1] + 1..count - gradients].split_at(arrays);
            args.mask_gradient = if gradients > 0 { at[count - 1] } else { Output::NONE };
            (0..results[0]).for_each(|input| args.inputs[input] = *at[input]);
            (0..results.len()).for_each(|output| args.outputs[output] = at[results[output]]);
            args.statistics[..arrays].copy_from_slice(statistics);
            args.saved = args.statistics.map(|statistic| *statistic);
            amax.iter().zip([3, 0, 1, 2]).for_each(|(&buffer, place)| args.amax[place] = buffer);
            args
        };
        let note = format!("scale {}, dropout {}, scalars {:?}", self.scale, self.probability, self.scalars);
        Case::new(problem, operands, bind).with_note(note)
    }
}

/// Masks of small numbers, of -∞ here and there, or of -∞ over whole rows and long stretches, or of padding.
fn draw_mask(random: &mut Random, call: &Call, is_padded: bool) -> Vec<f64> {
    let (tensor, kind) = (&call.tensors[MASK], random.between(0, 3));
    let (keys, hidden) = (tensor.lens()[3], if call.scalars.is_some() { f64::INFINITY } else { f64::NEG_INFINITY });
    if is_padded {
        let (len, seen, padding) =
            (random.between(1, keys), random.pick(&[0.0, 0.0, 1.5]), random.pick(&[hidden, -30.0]));
        // One other value, which must keep its part of a tile from passing for uniform.
        let odd = random.between(0, tensor.elements() - 1);
        return Vec::from_iter((0..tensor.elements()).map(|at| {
            if at == odd {
                4.0
            } else if at % keys < len {
                seen
            } else {
                padding
            }
        }));
    }
    let mut first_seen = 0;
    let value = |at: usize| {
        if at.is_multiple_of(keys) {
            first_seen = random.between(0, keys + keys / 4);
        }
        match kind {
            1 if random.one_in(3) => hidden,
            2 if at % keys < first_seen => hidden,
            3 => -200.0 + 20.0 * random.value(Data::Reals),
            _ => 3.0 * random.value(Data::Reals),
        }
    };
    (0..tensor.elements()).map(value).collect()
}

fn with_non_finite(random: &mut Random, mut values: Vec<f64>) -> Vec<f64> {
    for _ in 0..random.pick(&[1, 1, 3, 20]) {
        let place = random.between(0, values.len() - 1);
        values[place] = random.pick(&[f64::NAN, f64::INFINITY, f64::NEG_INFINITY]);
    }
    values
}

/// Fills the rows of K or V that no query sees as the unused part of a cache may be.
fn fill_unseen_keys(random: &mut Random, problem: &Attention, values: &mut Values, at: usize) {
    let (keys, rows, huge) = (problem.keys, problem.group * problem.queries, largest(problem.data_type));
    let [.., mask, _, _] = &values.tensors;
    let is_seen = |key_row: usize| {
        let key = key_row % keys;
        (key_row / keys * rows..).take(rows).any(|row| {
            let is_masked = !mask.is_empty() && values.mask_sign * mask[row * keys + key] == f64::NEG_INFINITY;
            key < problem.visible_keys(row % problem.queries) && !is_masked
        })
    };
    let seen = Vec::from_iter((0..problem.batch * problem.key_heads() * keys).map(is_seen));
    for (row, _) in values.tensors[at].chunks_mut(problem.head_sizes[at - K]).zip(seen).filter(|(_, seen)| !seen) {
        row.fill_with(|| random.pick(&[f64::NAN, f64::INFINITY, huge, -huge, 1.0]));
    }
}

fn case(random: &mut Random, is_backward: bool, types: &[DataType], lengths: Lengths) -> Case<Attention> {
    let data_type = random.pick(types);
    let mut call = Call::draw(random, data_type, lengths);
    if matches!(lengths, Lengths::Inference) {
        call = Call { settings: Settings::default(), has_mask: false, probability: 0.0, ..call };
    }
    let is_padded = matches!(lengths, Lengths::Padded);
    if is_padded {
        let scores: [usize; 4] = call.tensors[MASK].lens().try_into().unwrap();
        let stored = Layout::packed(&[scores[0], 1, random.pick(&[1, scores[2]]), scores[3]]).unwrap();
        call.tensors[MASK] = Tensor::new(data_type, stored.broadcast_to(&scores).unwrap());
        call = Call { has_mask: true, mask_gradient: None, ..call };
    }
    if !is_backward && call.scalars.is_none() && random.one_in(3) {
        call.settings.statistics = Statistics::None;
    } else if call.scalars.is_none() && random.one_in(3) {
        call.settings.statistics = Statistics::LogSumExp;
    }
    let (problem, mut values) = (call.problem(is_backward), call.values(false));
    // Larger numbers would overflow a half-typed dS, and hard scores leave no weight with a useful bound.
    let hard = [Data::NonNegative, Data::Rectified, random.constant(), Data::LogNormal { sigma: 1.0 }];
    let outliers = Data::Outliers { value: if is_backward { 100.0 } else { 1e4 }, one_in: 300 };
    let mut operands = Vec::new();
    for at in [Q, K, V, MASK] {
        let data = match at {
            V if random.one_in(4) => outliers,
            _ if random.one_in(5) => random.pick(&hard),
            _ => Data::Reals,
        };
        let drawn = if at == MASK {
            draw_mask(random, &call, is_padded)
        } else {
            random.values(data, call.tensors[at].elements())
        };
        operands.push(call.operand(at, &drawn));
    }
    let spoils = call.scalars.is_none() && random.one_in(3);
    let spoiled = spoils.then(|| random.pick(&[Q, K, V, V, if is_backward { DO } else { K }]));
    if let Some(at) = spoiled.filter(|&at| at != DO) {
        operands[at] = call.operand(at, &with_non_finite(random, operands[at].values()));
    }
    (0..MASK + usize::from(call.has_mask)).for_each(|at| values.tensors[at] = operands[at].values());
    if random.one_in(2) {
        for at in [K, V].into_iter().filter(|&at| call.tensors[at].check_writable("").is_ok()) {
            fill_unseen_keys(random, &problem, &mut values, at);
            operands[at] = call.operand(at, &values.tensors[at]);
        }
    }
    let expect = |operand: Operand, results: &[Bounded]| {
        operand.expecting(results.iter().map(|result| result.estimate(is_backward)))
    };

    let mut results = reference(&problem, &values, false);
    let statistics = Vec::from_iter(&results.statistics[..call.settings.statistics.arrays()]);
    if is_backward {
        let plain = |results: &[Bounded]| Vec::from_iter(results.iter().map(|result| result.value));
        operands.push(call.operand(O, &plain(&results.outputs[0])));
        let d_o = random.values(Data::Reals, call.tensors[DO].elements());
        operands.push(call.operand(DO, &if spoiled == Some(DO) { with_non_finite(random, d_o) } else { d_o }));
        let saved = statistics.iter().map(|saved| Operand::from_values("a statistic", call.statistic(), &plain(saved)));
        let saved: Vec<_> = saved.collect();
        values = Values { tensors: values.tensors, ..call.values(true) };
        [O, DO].into_iter().for_each(|at| values.tensors[at] = operands[at].values());
        saved.iter().enumerate().for_each(|(at, saved)| values.saved[at] = saved.values());
        results = reference(&problem, &values, true);
        operands.extend((DO + 1..).zip(&results.outputs).map(|(at, results)| expect(call.output(at), results)));
        operands.extend(saved);
    } else {
        operands.push(expect(call.output(O), &results.outputs[0]));
        operands
            .extend(statistics.iter().map(|saved| expect(Operand::poisoned("a statistic", call.statistic()), saved)));
    }
    for at in [3, 0, 1, 2].into_iter().take(if call.settings.has_amax { 1 + results.outputs.len() } else { 0 }) {
        operands
            .push(Operand::poisoned("an amax", Placement::scalar(F32)).expecting([results.amax[at].estimate(false)]));
    }
    if let Some(gradient) = call.mask_gradient.filter(|_| is_backward) {
        operands.push(expect(Operand::poisoned("dMask", Placement::tensor(&gradient)), &results.mask_gradient));
    }
    call.with(is_backward, operands).repeatable(random.one_in(4))
}

const MEDIUM: Lengths = Lengths::Work(2000, 3_000_000);
const LONG: Lengths = Lengths::Work(10_000_000, 30_000_000);

crate::suite! {
    forward_wide: 60, |random| case(random, false, &[F32, F32, F64], MEDIUM);
    forward_halves: 60, |random| case(random, false, &[F16, Bf16], MEDIUM);
    backward_wide: 40, |random| case(random, true, &[F32, F32, F64], MEDIUM);
    backward_halves: 40, |random| case(random, true, &[F16, Bf16], MEDIUM);
    forward_decoding: 60, |random| case(random, false, &DataType::FLOATS, Lengths::Decoding);
    forward_prefill: 10, |random| case(random, false, &[F32, F16, Bf16], Lengths::Prefill);
    backward_prefill: 6, |random| case(random, true, &[F32, F16, Bf16], Lengths::Prefill);
    forward_aligned: 30, |random| case(random, false, &[F16, Bf16], Lengths::Aligned);
    backward_aligned: 20, |random| case(random, true, &[F16, Bf16], Lengths::Aligned);
    forward_padded: 12, |random| case(random, false, &[F16, Bf16], Lengths::Padded);
    backward_padded: 8, |random| case(random, true, &[F16, Bf16], Lengths::Padded);
    inference: 12, |random| case(random, false, &[F16, Bf16], Lengths::Inference);
    long_forward: 10, |random| case(random, false, &DataType::FLOATS, LONG);
    long_backward: 6, |random| case(random, true, &DataType::FLOATS, LONG);
}

#[test]
fn gradients_match_finite_differences() {
    for (seed, mut random) in Random::series("attention gradients", 10) {
        let mut call = Call {
            scalars: None,
            mask_gradient: None,
            scale: 0.3,
            ..Call::draw(&mut random, F64, Lengths::Work(10_000, 20_000))
        };
        call.settings = Settings { has_amax: false, ..call.settings };
        // Each element must be free to move on its own.
        (Q..=V).for_each(|at| call.tensors[at] = call.tensors[DO + 1 + at]);
        call.tensors[DO] = call.tensors[O];
        let (mask, [q, k, v]) = (draw_mask(&mut random, &call, false), [Q, K, V].map(|at| call.tensors[at].elements()));
        let inputs = |x: &[f64]| {
            let parts = [&x[..q], &x[q..q + k], &x[q + k..], &mask];
            Vec::from_iter(parts.into_iter().enumerate().map(|(at, values)| call.operand(at, values)))
        };
        let forward = |x: &[f64]| {
            let mut operands = inputs(x);
            operands.push(call.output(O));
            operands.extend(["m", "1 / sum"].map(|name| Operand::poisoned(name, call.statistic())));
            evaluate(&call.with(false, operands))
        };
        let x = random.values(Data::Reals, q + k + v);
        let backward = |d_o: &[f64]| {
            let (saved, mut operands) = (forward(&x), inputs(&x));
            operands.extend([call.operand(O, &saved[O]), call.operand(DO, d_o)]);
            operands.extend((DO + 1..NAMES.len()).map(|at| call.output(at)));
            operands.extend([1, 2].map(|at| Operand::from_values("a statistic", call.statistic(), &saved[O + at])));
            evaluate(&call.with(true, operands))[DO + 1..NAMES.len()].concat()
        };
        check_gradient(&mut random, &x, |x| forward(x).swap_remove(O), backward)
            .unwrap_or_else(|error| panic!("ANYROC_TEST_SEED={seed}: {error}"));
    }
}
