//! The CTC loss, one sample a task.
//!
//! The forward sweep reads each row of `x` once: it writes the row's softmax as its gradient, and keeps the emissions
//! and the lattice. The backward sweep then corrects the gradient of the few classes that the labels have.

mod lattice;

use anyroc_core::error::Result;
use anyroc_core::ops::MAX_F32_TERMS;
use anyroc_core::ops::ctc::{Ctc, CtcArgs, Integers};
use anyroc_core::solver::Solver;

use crate::convert::{Sink, Source, UNSCALED};
use crate::memory::{Scratch, View, ViewMut};
use crate::simd::*;
use crate::{Cpu, pool};
use lattice::{ONE, ZERO, emissions_len, row_len};

pub const CTC: Solver<Cpu, Ctc> = Solver::exact("cpu-ctc", |_, task| {
    let (problem, run) =
        (task.problem.clone(), with_real!(task.x.data_type.accumulator(), R => run::<R> as fn(&_, &_) -> _));
    Ok(Box::new(move |_, args| run(&problem, args)))
});

/// A state of the lattice takes about as long as moving this many bytes.
const BYTES_PER_STATE: usize = 64;

fn view(integers: &Integers) -> View<'_, i32> {
    match integers {
        Integers::Host(values) => View::of(values),
        Integers::Device(buffer) => View::new(buffer),
    }
}

fn run<R: Real>(problem: &Ctc, args: &CtcArgs) -> Result<()> {
    let ([steps, samples, classes], max_labels) = (problem.lens(), problem.max_labels);
    let step_bytes = 2 * classes * size_of::<R>() + row_len(max_labels) * BYTES_PER_STATE;
    let threads = pool::threads_for_bytes((steps * samples).saturating_mul(step_bytes)).min(samples);
    let doubles_len = Workspace::lens(steps, max_labels, classes).into_iter().fold(0, usize::saturating_add);
    let (mut doubles, mut rows) =
        (Scratch::<f64>::new(threads, doubles_len)?, Scratch::<R>::new(threads, 2 * classes)?);
    let mut indices = Scratch::<usize>::new(threads + 1, samples.max(2 * emissions_len(max_labels)))?;
    let (doubles, rows, indices) = (doubles.parts(), rows.parts(), indices.parts());

    let (all_labels, label_lens, starts) = (view(&args.labels), view(&args.label_lens), indices(threads));
    (0..samples).fold(0, |start, sample| {
        starts.set(sample, start);
        start + label_lens.get(sample).max(0) as usize
    });
    pool::run(threads, samples, |number, thread| {
        let within = |len: i32, max: usize| usize::try_from(len).ok().filter(|&len| len <= max);
        let loss = || {
            let room = all_labels.len().checked_sub(starts.get(number))?;
            let count = within(label_lens.get(number), max_labels.min(room))?;
            let [slot_classes, distinct] = indices(thread).split([emissions_len(count); 2]);
            slot_classes.fill(problem.blank);
            for at in 0..count {
                slot_classes.set(at + 1, within(all_labels.get(starts.get(number) + at), classes - 1)?);
            }
            let steps = within(view(&args.step_lens).get(number), steps)?;
            let workspace = Workspace::new(doubles(thread), steps, count, classes);
            let sample = Sample { problem, args, number, steps, labels: count, classes: *slot_classes, workspace };
            (0..steps).for_each(|step| sample.read_step(step, rows(thread)));
            let total = sample.sweep_forward();
            sample.sweep_backward(total, distinct);
            Some(0.0 - lattice::logarithm(total))
        };
        Sink::new(&args.losses, problem.x.data_type, UNSCALED).set(number, loss().unwrap_or(f64::NAN));
    });
    Ok(())
}

#[derive(Clone, Copy)]
struct Workspace<'a> {
    /// A row for each step, with one before the first and one after the last.
    forward: ViewMut<'a, f64>,
    /// Two rows, used in turn.
    backward: ViewMut<'a, f64>,
    emissions: ViewMut<'a, f64>,
    /// Emissions that are all 1.
    ones: ViewMut<'a, f64>,
    shares: ViewMut<'a, f64>,
    skips: ViewMut<'a, f64>,
    by_class: ViewMut<'a, f64>,
}

impl<'a> Workspace<'a> {
    fn lens(steps: usize, labels: usize, classes: usize) -> [usize; 7] {
        let (row, slots) = (row_len(labels), emissions_len(labels));
        [(steps + 2).saturating_mul(row), 2 * row, steps.saturating_mul(slots), slots, slots, labels + 1, classes]
    }

    fn new(memory: ViewMut<'a, f64>, steps: usize, labels: usize, classes: usize) -> Self {
        let [forward, backward, emissions, ones, shares, skips, by_class] =
            memory.split(Self::lens(steps, labels, classes));
        Self { forward, backward, emissions, ones, shares, skips, by_class }
    }
}

struct Sample<'a> {
    problem: &'a Ctc,
    args: &'a CtcArgs,
    number: usize,
    steps: usize,
    labels: usize,
    /// The class of each place in a step's emissions.
    classes: View<'a, usize>,
    workspace: Workspace<'a>,
}

impl<'a> Sample<'a> {
    fn row(&self, rows: ViewMut<'a, f64>, index: usize) -> ViewMut<'a, f64> {
        rows.part(index * row_len(self.labels), row_len(self.labels))
    }

    fn emissions(&self, step: usize) -> ViewMut<'a, f64> {
        self.workspace.emissions.part(step * self.classes.len(), self.classes.len())
    }

    /// The gradient, with the start and the stride of a step's row.
    fn gradient(&self, step: usize) -> (Sink<'a>, usize, usize) {
        let Ctc { gradients, .. } = self.problem;
        let start = step * gradients.strides()[0] + self.number * gradients.strides()[1];
        (Sink::new(&self.args.gradients, gradients.data_type, UNSCALED), start, gradients.strides()[2])
    }

    /// Finds the logarithms of a step's emissions, and writes the gradient of the classes that no path has.
    fn read_step<R: Real>(&self, step: usize, buffers: ViewMut<R>) {
        let (Ctc { x, applies_softmax, .. }, emissions) = (self.problem, self.emissions(step));
        let ([buffer, powers], source) = (buffers.split([x.lens()[2]; 2]), Source::new(&self.args.x, x.data_type));
        let row = source.view(step * x.strides()[0] + self.number * x.strides()[1], x.strides()[2], buffer);
        let (max, sum) = if *applies_softmax {
            dispatch!(simd => exponentials(simd, row, powers))
        } else {
            powers.fill(R::ZERO);
            (0.0, 1.0)
        };
        let logarithm = sum.ln();
        (0..emissions.len()).for_each(|at| emissions.set(at, row.get(self.classes.get(at)).to_f64() - max - logarithm));
        [0, self.labels + 1].into_iter().for_each(|unused| emissions.set(unused, f64::NEG_INFINITY));
        let (mut sink, start, stride) = self.gradient(step);
        sink.alpha = sum.recip();
        sink.store(*powers, start, stride);
    }

    /// Gives the packed probability of the labels.
    fn sweep_forward(&self) -> f64 {
        let Workspace { forward, emissions, ones, skips, .. } = self.workspace;
        (0..skips.len()).for_each(|at| skips.set(at, (self.classes.get(at) != self.classes.get(at + 1)).into()));
        ones.fill(ONE);
        self.row(forward, 0).fill(ZERO);
        forward.set(0, ONE);
        dispatch!(simd => {
            lattice::pack_logarithms(simd, emissions);
            for step in 0..=self.steps {
                let emitted = if step == 0 { ones } else { self.emissions(step - 1) };
                lattice::advance(simd, [*self.row(forward, step), *emitted, *skips], self.row(forward, step + 1), false);
            }
        });
        // A path ends in the last label or the last blank, which are the two that lead to that blank.
        self.row(forward, self.steps + 1).get(self.labels)
    }

    fn sweep_backward(&self, total: f64, distinct: ViewMut<usize>) {
        let Workspace { forward, backward, ones, shares, skips, by_class, .. } = self.workspace;
        let total = if lattice::logarithm(total).is_finite() { total } else { f64::NAN };
        // The first place of each class. `by_class` marks those that have been seen.
        let (places, mut count) = ((1..=self.labels).chain([self.labels + 2]), 0);
        places.clone().for_each(|place| by_class.set(self.classes.get(place), 1.0));
        for place in places.clone().filter(|&place| by_class.get(self.classes.get(place)) != 0.0) {
            by_class.set(self.classes.get(place), 0.0);
            distinct.set(count, place);
            count += 1;
        }
        self.row(backward, self.steps % 2).fill(ZERO);
        self.row(backward, self.steps % 2).set(self.labels, ONE);
        dispatch!(simd => for step in (0..self.steps).rev() {
            let (row, emissions) = (self.row(backward, step % 2), self.emissions(step));
            let emitted = if step + 1 == self.steps { ones } else { self.emissions(step + 1) };
            lattice::advance(simd, [*self.row(backward, (step + 1) % 2), *emitted, *skips], row, true);
            // The gradient by a probability leaves that probability out, and so is defined where it is 0.
            let weights = if self.problem.applies_softmax { emissions } else { ones };
            lattice::posteriors(simd, [*self.row(forward, step + 1), *row, *weights], total, shares);
            for place in places.clone() {
                by_class.set(self.classes.get(place), by_class.get(self.classes.get(place)) + shares.get(place));
            }
            let (sink, start, stride) = self.gradient(step);
            for at in 0..count {
                let (place, class) = (distinct.get(at), self.classes.get(distinct.get(at)));
                let probability = if self.problem.applies_softmax { lattice::plain(emissions.get(place)) } else { 0.0 };
                sink.set(start + class * stride, probability - by_class.get(class));
                by_class.set(class, 0.0);
            }
        });
    }
}

/// Writes `e^(x - max)`, and gives the maximum and the sum.
#[inline(always)]
fn exponentials<R: Real, S: Simd>(simd: S, x: View<R>, powers: ViewMut<R>) -> (f64, f64) {
    let (lowest, zero) = (R::from_f64(f64::NEG_INFINITY).splat(simd), R::ZERO.splat(simd));
    let mut maxima = lowest;
    for_each_vector!(at, count in x.len(), lanes::<R, S>() => {
        maxima = maxima.at_least(x.load_first(simd, at, count).first_or(count, lowest));
    });
    let (max, mut total) = (maxima.reduce_max(), 0.0);
    for start in (0..x.len()).step_by(MAX_F32_TERMS) {
        let mut sums = zero;
        for_each_vector!(at, count in MAX_F32_TERMS.min(x.len() - start), lanes::<R, S>() => {
            let power = (x.load_first(simd, start + at, count) - max).first_or(count, lowest).exp_of_negative();
            powers.store_first(simd, start + at, count, power);
            sums += power;
        });
        total += sums.reduce_sum().to_f64();
    }
    (max.to_f64(), total)
}
