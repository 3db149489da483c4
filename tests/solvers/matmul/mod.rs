mod epilogue;

use anyroc_core::ops::matmul::{BiasGradient, Broadcast, Factor, Matmul, MatmulArgs, Summed, Transform, TransformArgs};
use anyroc_core::tensor::DataType::{self, Bf8, Bf16, E4M3, E5M2, F8, F16, F32, F64, I8, I32};
use anyroc_core::tensor::{Input, Output};

use self::epilogue::{Drawn, Extras, Shape, vector};
use crate::gemm::{self, Role, products};
use crate::harness::{Case, Data, Estimate, Factors, Operand, Placement, Random, Sum, device, round_to};

/// Hopper's tensor cores keep 14 bits as they add up to 128 products of 8-bit floats.
const NATIVE_FP8_ERROR: f64 = 128.0 / 8192.0;

const FLOAT8S: [DataType; 4] = [F8, Bf8, E4M3, E5M2];

/// What a test fixes. `types` are those of `A`, `B`, `D` and the scalars, and `sizes` are m, n, k and the batch.
struct Kind {
    types: [DataType; 4],
    sizes: [usize; 4],
    extras: Extras,
    is_dense: bool,
    /// Whether `A` is transposed and `B` is not, as in a linear layer.
    is_k_major: bool,
}

fn case(
    random: &mut Random,
    Kind { types: [a, b, output, scalar], sizes, extras, is_dense, is_k_major }: Kind,
) -> Case<Matmul> {
    let [m, n, k, batch] = sizes;
    let shape = |sizes| Shape { sizes, batch, is_dense };
    let [a, b] = [(a, [m, k], true), (b, [k, n], false)].map(|(data_type, sizes, transposed)| {
        loop {
            let matrix = shape(sizes).matrix(random, data_type, Role::Factor);
            if !is_k_major || matrix.transposed == transposed {
                break matrix;
            }
        }
    });
    let narrowed = [a, b].map(|input| {
        let narrower = if input.data_type == F32 { [F16, Bf16, F8] } else { [F8, Bf8, E4M3] };
        (extras == Extras::Everything && input.data_type.size() > 1 && scalar == F32 && random.one_in(6))
            .then(|| random.pick(&narrower))
    });
    let factors = match narrowed {
        [None, None] if a.data_type == b.data_type && output.is_float() => Factors::draw(
            random,
            if a.data_type.is_float8() { F16 } else { a.data_type },
            [batch * m * k, batch * k * n],
            k,
        ),
        _ if scalar == I32 || random.one_in(2) => Factors::both(Data::Integers),
        _ => Factors::both(Data::NonNegative),
    };
    let mut drawn = Drawn::new(random, shape([m, n]), [output, scalar], extras, factors.addend());
    let mut problem = Matmul { a, b, narrowed, allows_tf32: false, epilogue: drawn.epilogue, bias_gradient: None };
    if extras > Extras::Nothing
        && drawn.epilogue.bias.is_none()
        && random.one_in(2)
        && factors.is_finite()
        && !factors.is_extreme()
    {
        let of_d = Summed::D(if random.one_in(4) { Broadcast::PerColumn } else { Broadcast::PerRow });
        let summed = if drawn.epilogue.aux.is_some() { of_d } else { random.pick(&[Summed::A(a), Summed::B(b), of_d]) };
        problem.bias_gradient = Some(BiasGradient {
            summed,
            data_type: if output.is_float() { random.pick(&[output, output, F32]) } else { F32 },
        });
    }

    let placements = [Placement::rows(a.data_type, &a), Placement::columns(b.data_type, &b)];
    let inputs = [0, 1].map(|at| {
        let values = factors.values(random, at, &[batch, sizes[at], k], |index| index / k);
        Operand::from_values(["A", "B"][at], placements[at].clone(), &values)
    });
    let stored = inputs.each_ref().map(Operand::values);
    let (mut multiplied, mut applied) = (stored.clone(), Vec::new());
    for (at, scale) in [Factor::ScaleA, Factor::ScaleB].into_iter().enumerate() {
        let (Some(narrow), scales) = (narrowed[at], drawn.factor(scale)) else { continue };
        for (index, value) in multiplied[at].iter_mut().enumerate() {
            *value = round_to(narrow, round_to(F32, *value * scales[index / k % scales.len()]));
        }
        applied.push(scale);
    }

    let input = problem.common_input();
    let has_native = |solver: &str| solver.ends_with("-fp8");
    let is_native = [0, 1].iter().all(|&at| narrowed[at].unwrap_or([a, b][at].data_type).is_float8())
        && factors.addend() != Data::Integers
        && device()
            .catalog()
            .of::<Matmul>()
            .entries()
            .iter()
            .any(|solver| has_native(solver.name()) && solver.availability().is_ok());
    let x = Vec::from_iter(products(&multiplied[0], &multiplied[1], sizes).into_iter().map(|sum| {
        let Estimate { value, tolerance, .. } = factors.estimate(sum, input, k, false);
        Estimate::within(value, tolerance).widened_if_bounded(if is_native {
            NATIVE_FP8_ERROR * sum.magnitude
        } else {
            0.0
        })
    }));
    let results = drawn.expect(&x, input.accumulator(), &applied);

    let (bind, first) = (drawn.binder(), drawn.operands.len());
    drawn.operands.extend(inputs);
    drawn.operands.extend(problem.bias_gradient.map(|BiasGradient { summed, data_type }| {
        let exactly = |values: &[f64]| Vec::from_iter(values.iter().copied().map(Estimate::exactly));
        let sums = match summed {
            Summed::A(_) => sums(&exactly(&stored[0]), k, m),
            Summed::B(_) => sums(&exactly(&stored[1]), k, n),
            Summed::D(Broadcast::PerRow) => sums(&results, n, m),
            Summed::D(_) => sums(&results, 1, n),
        };
        Operand::poisoned("the bias gradient", vector(data_type, sums.len())).expecting(sums)
    }));
    Case::new(problem, drawn.operands, move |at| {
        let [a, b] = if k == 0 { [Input::NONE; 2] } else { [*at[first], *at[first + 1]] };
        MatmulArgs { a, b, epilogue: bind(at), bias_gradient: at.get(first + 2).copied().unwrap_or(Output::NONE) }
    })
    .with_prepared(|prepared, task| prepared.matmul(task, task.sizes()[2] % 2))
    .with_note(format!("{factors:?}, alpha and beta {:?}", drawn.scalars))
}

/// `count` sums, which take turns at runs of the terms.
fn sums(terms: &[Estimate], run: usize, count: usize) -> Vec<Estimate> {
    let mut sums = vec![(Sum::default(), 0.0, 0.0); count];
    for (at, term) in terms.iter().enumerate() {
        let (sum, tolerance, excess) = &mut sums[at / run % count];
        sum.add(term.value);
        (*tolerance, *excess) = (*tolerance + term.tolerance, *excess + term.bounded_excess());
    }
    Vec::from_iter(sums.into_iter().map(|(sum, more, excess)| {
        sum.estimate(Data::NonNegative, F32, terms.len() / count).widened(more).widened_if_bounded(excess)
    }))
}

/// One input and output type, in any shape.
fn uniform(random: &mut Random, data_type: DataType, extras: Extras) -> Case<Matmul> {
    let (types, sizes) = ([data_type, data_type, data_type, data_type.accumulator()], gemm::sizes(random));
    let is_dense = random.one_in(2);
    case(random, Kind { types, sizes, extras, is_dense, is_k_major: false })
}

/// Few enough columns for every kernel with a fused epilogue.
fn tiny_case(random: &mut Random) -> Case<Matmul> {
    let (data_type, sizes) = (random.pick(&[F32, F16]), [32, 8, 32, 3].map(|max| random.size(1, max)));
    let extras = random.pick(&[Extras::Nothing, Extras::Fusion, Extras::Fusion]);
    case(
        random,
        Kind { types: [data_type, data_type, data_type, F32], sizes, extras, is_dense: true, is_k_major: false },
    )
}

/// Sizes that the fastest kernels and the vendors' take.
fn aligned(random: &mut Random, inputs: &[DataType], outputs: &[DataType], extras: Extras) -> Case<Matmul> {
    let (a, output) = (random.pick(inputs), random.pick(outputs));
    let (b, step) = (if a.is_float8() { random.pick(inputs) } else { a }, 16 / a.size());
    let max_sizes =
        random.pick(&[[500, 500, 300], [1000, 200, 200], [200, 1000, 200], [100, 100, 3000], [2000, 16, 2000]]);
    // The vendors get only large products with half-typed outputs.
    let share = if random.one_in(6) { 0.7 } else { 0.1 };
    let [m, n, k] = max_sizes.map(|max| random.spread((max as f64 * share) as usize, max).next_multiple_of(step));
    let (is_k_major, output) =
        (a.is_float8() || random.one_in(2), if output.size() == 2 && a.size() == 2 { a } else { output });
    let sizes =
        [m, if is_k_major && !a.is_float8() { n - random.between(0, 7) } else { n }, k, random.pick(&[1, 1, 1, 2])];
    case(random, Kind { types: [a, b, output, F32], sizes, extras, is_dense: true, is_k_major })
}

/// What every kernel for the tensor cores fuses.
fn linear_case(random: &mut Random) -> Case<Matmul> {
    loop {
        let case = aligned(random, &[F16, Bf16], &[F16], Extras::Fusion);
        if case.problem.base_gemm().is_ok() && case.problem.epilogue.bias.is_some() {
            return case;
        }
    }
}

/// The same with a small K and no auxiliary matrix.
fn shallow_case(random: &mut Random) -> Case<Matmul> {
    loop {
        let (sizes, is_dense) = ([200, 90, 48, 2].map(|max| random.size(2, max)), random.one_in(2));
        let kind = Kind { types: [F16, F16, F16, F32], sizes, extras: Extras::Fusion, is_dense, is_k_major: false };
        let case = case(random, kind);
        let epilogue = case.problem.epilogue;
        if case.problem.base_gemm().is_ok() && epilogue.bias.is_some() && epilogue.aux.is_none() {
            return case;
        }
    }
}

fn mixed_case(random: &mut Random) -> Case<Matmul> {
    let mut any = |others: &[DataType]| {
        let narrow = random.pick(&FLOAT8S);
        let wide = random.pick(others);
        random.pick(&[narrow, wide])
    };
    let types = [any(&[F16, Bf16, F32, I8]), any(&[F16, Bf16, F32]), any(&[F16, Bf16, F32, I8]), F32];
    let types = random.pick(&[types, types, types, types, [I8, I8, I32, I32], [I8, I8, I8, I32], [F32, F64, F64, F64]]);
    let (sizes, is_dense) = ([150, 150, 100, 3].map(|max| random.size(1, max)), random.one_in(2));
    case(random, Kind { types, sizes, extras: Extras::Everything, is_dense, is_k_major: false })
}

crate::suite! {
    f32: 30, |random| uniform(random, F32, Extras::Fusion);
    wide_or_half: 20, |random| { let data_type = random.pick(&[F64, F16, Bf16]); uniform(random, data_type, Extras::Fusion) };
    tiny: 40, tiny_case;
    linear: 40, linear_case;
    linear_shallow: 40, shallow_case;
    aligned_halves: 20, |random| { let extras = random.pick(&[Extras::Fusion, Extras::Everything]); aligned(random, &[F16, Bf16], &[F16, F16, F16, F32], extras) };
    aligned_fp8: 20, |random| { let inputs = random.pick(&[[E4M3, E4M3], [E4M3, E5M2], [F8, Bf8]]); aligned(random, &inputs, &[Bf16, F16, F32, inputs[0]], Extras::Scales) };
    mixed: 60, mixed_case;
}

mod transform {
    use super::*;

    fn case(random: &mut Random) -> Case<Transform> {
        let [input, output] = [(); 2].map(|()| random.pick(&[F32, F32, F16, Bf16, F64, I8, I32, F8, Bf8, E4M3, E5M2]));
        let (step, scalar) = (random.pick(&[1, 4, 16]), random.pick(&[F32, F32, F64, F16]));
        let sizes = [(); 2].map(|()| random.size(1, 300).next_multiple_of(step));
        let shape = Shape { sizes, batch: random.pick(&[1, 1, 3]), is_dense: step > 1 };
        let data = random.squarable_data(F16, sizes[0] * sizes[1]);
        let (data, extras) =
            (random.pick(&[data, Data::Reals, Data::Integers]), random.pick(&[Extras::Nothing, Extras::Everything]));
        let (mut drawn, matrix) =
            (Drawn::new(random, shape, [output, scalar], extras, data), shape.matrix(random, input, Role::Factor));

        let x = Operand::new("X", Placement::rows(input, &matrix), || random.value(data));
        let has_x = !random.one_in(10);
        let terms =
            Vec::from_iter(x.values().into_iter().map(|value| Estimate::exactly(if has_x { value } else { 0.0 })));
        drawn.expect(&terms, if has_x { input } else { F32 }, &[]);
        let (problem, bind) = (Transform { x: has_x.then_some(matrix), epilogue: drawn.epilogue }, drawn.binder());
        drawn.operands.push(x);
        Case::new(problem, drawn.operands, move |at| TransformArgs { x: *at[at.len() - 1], epilogue: bind(at) })
            .with_note(format!("{data:?}, alpha and beta {:?}", drawn.scalars))
    }

    crate::suite! {
        any: 100, case;
    }
}
