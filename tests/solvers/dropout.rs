use anyroc_core::ops::dropout::{Advance, Dropout, DropoutArgs};
use anyroc_core::tensor::DataType::{self, I8, I32};
use anyroc_core::tensor::{Output, Tensor};

use crate::harness::{Case, Data, Estimate, Operand, Placement, Random, unit_roundoff};

/// A state's ten words: the Weyl counter is the first, the xorshift words start at the fifth, and the last marks use.
type Words = [u32; 10];

fn shift(x: &mut [u32]) {
    let t = x[0] ^ (x[0] >> 2);
    x.rotate_left(1);
    x[4] = (x[3] ^ (x[3] << 4)) ^ (t ^ (t << 1));
}

fn words_operand(states: &[Words]) -> Operand {
    let mut words = states.as_flattened().iter();
    Operand::from_bits("the states", Placement::new(I32, 0, [(words.len(), 1)]), || (*words.next().unwrap()).into())
}

fn bits(states: &[Words]) -> Vec<u64> {
    states.as_flattened().iter().map(|&word| word.into()).collect()
}

/// Random states, and what draws have made of them.
pub struct Generators {
    before: Vec<Words>,
    now: Vec<Words>,
}

impl Generators {
    /// At least enough for a mask of `elements`.
    pub fn new(random: &mut Random, elements: usize) -> Self {
        let (count, is_used) = ((elements.next_multiple_of(256) + random.pick(&[0, 300])).min(16384), random.one_in(2));
        let state = |_| std::array::from_fn(|word| if word == 9 { is_used.into() } else { random.bits() as u32 });
        let before: Vec<_> = (0..count).map(state).collect();
        Self { now: before.clone(), before }
    }

    pub fn draw(&mut self, elements: usize, probability: f32, advance: Advance) -> Vec<bool> {
        let (mut states, streams) = (self.now.clone(), elements.next_multiple_of(256).min(16384));
        let keeps = |element: usize| {
            let state = &mut states[element % streams];
            shift(&mut state[4..9]);
            state[0] = state[0].wrapping_add(362_437);
            2.328_306_4e-10 + state[0].wrapping_add(state[8]) as f32 * 2.328_306_4e-10 > probability
        };
        let mask = (0..elements).map(keeps).collect();
        for (now, mut drawn) in self.now.iter_mut().zip(states) {
            if advance == Advance::Always || (advance == Advance::IfUsed && now[9] == 1) {
                drawn[9] = 1;
                *now = drawn;
            }
        }
        mask
    }

    pub fn operand(&self) -> Operand {
        words_operand(&self.before).expecting_bits(bits(&self.now))
    }
}

fn case(random: &mut Random, draws: bool) -> Case<Dropout> {
    let (data_type, rank, size) = (random.pick(&DataType::FLOATS), random.between(1, 6), random.spread(1, 120_000));
    let (lens, arrangement, in_place) = (random.lens(rank, size), random.pick(&[0, 0, 2]), random.one_in(4));
    let y = Tensor::new(data_type, random.image_layout(arrangement, &lens, true));
    let x = if in_place { y } else { Tensor::new(data_type, random.image_layout(arrangement, &lens, false)) };
    let (elements, probability) = (y.elements(), random.pick(&[0.0, 0.1, 0.5, 0.5, 0.9, 0.999, 1.0]));
    let data = if random.one_in(3) { Data::NonFinite { nan: true, one_in: 5 } } else { Data::Reals };
    let input = Operand::new("x", Placement::tensor(&x), || random.value(data));

    let (mut generators, advance) =
        (Generators::new(random, elements), random.pick(&[Advance::Never, Advance::IfUsed, Advance::Always]));
    let kept = if draws {
        generators.draw(elements, probability, advance)
    } else {
        (0..elements).map(|_| random.one_in(2)).collect()
    };
    let (bytes, placement) = (kept.iter().map(|&keeps| u64::from(keeps)), Placement::new(I8, 0, [(elements, 1)]));
    let mask = match (draws, bytes.clone()) {
        (true, _) => Operand::poisoned("the mask", placement).expecting_bits(bytes.collect()),
        (false, mut bytes) => Operand::from_bits("the mask", placement, || bytes.next().unwrap()),
    };
    let results = input.values().into_iter().zip(&kept).map(|(x, &keeps)| {
        let y = if keeps && probability < 1.0 { x / (1.0 - f64::from(probability)) } else { 0.0 };
        Estimate::within(y, 3.0 * unit_roundoff(data_type.accumulator()) * y.abs())
    });
    let mut operands = vec![generators.operand()];
    match in_place {
        true => operands.push(input.expecting(results)),
        false => operands.extend([Operand::poisoned("y", Placement::tensor(&y)).expecting(results), input]),
    }
    let has_mask = !draws || !random.one_in(3);
    operands.extend(has_mask.then_some(mask));
    let args = move |at: &[Output]| {
        let mask = if has_mask { at[at.len() - 1] } else { Output::NONE };
        DropoutArgs { x: *at[if in_place { 1 } else { 2 }], y: at[1], probability, mask, states: at[0], advance }
    };
    Case::new(Dropout::new(("x", &x), ("y", &y), draws).unwrap(), operands, args)
        .with_note(format!("p {probability}, {advance:?}"))
}

crate::suite! {
    drawn_masks: 50, |random| case(random, true);
    given_masks: 30, |random| case(random, false);
}

mod seeding {
    use std::sync::LazyLock;

    use anyroc_core::ops::dropout::xorwow::State;
    use anyroc_core::ops::dropout::{Seeding, SeedingArgs};

    use super::*;

    /// The image of each bit under a linear map.
    type Matrix = Vec<[u32; 5]>;

    fn apply(matrix: &Matrix, vector: &[u32]) -> [u32; 5] {
        let images = matrix.iter().enumerate().filter(|(bit, _)| vector[bit / 32] >> (bit % 32) & 1 == 1);
        images.fold([0; 5], |sum, (_, image)| std::array::from_fn(|word| sum[word] ^ image[word]))
    }

    /// 2⁶⁷ steps by squaring the step's matrix, which shares nothing with the library's jump polynomials.
    static SUBSEQUENCE: LazyLock<Matrix> = LazyLock::new(|| {
        let mut step: Matrix =
            (0..160).map(|bit| std::array::from_fn(|word| u32::from(word == bit / 32) << (bit % 32))).collect();
        step.iter_mut().for_each(|image| shift(image));
        (0..67).fold(step, |matrix, _| matrix.iter().map(|image| apply(&matrix, image)).collect())
    });

    fn case(random: &mut Random, count: usize) -> Case<Seeding> {
        let seed = random.bits();
        let next = |state: &Words| {
            let mut next = *state;
            next[4..9].copy_from_slice(&apply(&SUBSEQUENCE, &state[4..9]));
            Some(next)
        };
        let states: Vec<_> =
            std::iter::successors(Some(bytemuck::cast(State::seeded(seed))), next).take(count).collect();
        let operand = words_operand(&vec![[7; 10]; count]).expecting_bits(bits(&states));
        Case::new(Seeding::within(40 * count).unwrap(), vec![operand], move |at| SeedingArgs { seed, states: at[0] })
    }

    crate::suite! {
        every_state: 1, |random| case(random, 16384);
        some_states: 4, |random| { let count = random.spread(1, 3000); case(random, count) };
    }
}
