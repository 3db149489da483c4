//! Dropout, and the seeding of its generators.
//!
//! A task owns a run of generators, which it steps side by side in vectors, and every piece of the tensor that draws
//! from them. Memory bounds the speed.

use anyroc_core::ops::dropout::xorwow::{State, WEYL_STEP, xorshift};
use anyroc_core::ops::dropout::{Advance, Dropout, DropoutArgs, Seeding, SeedingArgs};
use anyroc_core::solver::Solver;

use crate::convert::{Sink, Source, UNSCALED};
use crate::memory::{View, ViewMut};
use crate::simd::*;
use crate::{Cpu, pool};

pub const SEEDING: Solver<Cpu, Seeding> = Solver::exact("cpu-seeding", |_, task| {
    let count = task.states;
    Ok(Box::new(move |_, args: &SeedingArgs| {
        let states = ViewMut::<State>::new(&args.states);
        pool::parallel_for(pool::threads_for(count, RUN), count, |range, _| {
            let first = State::seeded(args.seed).skip_subsequences(range.start);
            let all = std::iter::successors(Some(first), |state| Some(state.skip_subsequences(1)));
            range.zip(all).for_each(|(at, state)| states.set(at, state));
        });
        Ok(())
    }))
});

pub const DROPOUT: Solver<Cpu, Dropout> = Solver::exact("cpu-dropout", |_, task| {
    let problem = task.problem.clone();
    with_real!(task.data_type, R => Ok(Box::new(move |_, args| {
        run::<R>(&problem, args);
        Ok(())
    })))
});

/// The generators of a task, and so the elements of a piece.
const RUN: usize = 512;

fn run<R: Real>(problem: &Dropout, args: &DropoutArgs) {
    let (elements, streams) = (problem.elements(), problem.streams());
    let (threads, mask) = (pool::threads_for_bytes(elements * size_of::<R>() * 3), ViewMut::<u8>::new(&args.mask));
    if !problem.draws {
        return pool::parallel_for(threads, elements.div_ceil(RUN), |pieces, _| {
            let mut kept = [0; RUN];
            for first in pieces.map(|piece| piece * RUN) {
                let kept = &mut kept[..RUN.min(elements - first)];
                let from = *mask.part(first, kept.len());
                ViewMut::of(kept).copy_from(0, from);
                apply::<R>(problem, args, first, kept);
            }
        });
    }
    let (states, threshold) = (ViewMut::<State>::new(&args.states), args.threshold());
    pool::run_chunks(threads, streams, RUN, |own, _| {
        let (mut generators, mut kept) = (Generators::load(*states.part(own.start, own.len())), [0; RUN]);
        for first in (own.start..elements).step_by(streams) {
            let kept = &mut kept[..own.len().min(elements - first)];
            dispatch!(_simd => generators.draw(threshold, kept));
            if !mask.is_empty() {
                mask.copy_from(first, View::of(kept));
            }
            apply::<R>(problem, args, first, kept);
        }
        if args.advance != Advance::Never {
            generators.store(states.part(own.start, own.len()), args.advance);
        }
    });
    for at in (streams..states.len()).filter(|&at| args.advance == Advance::Always && states.get(at).is_used == 0) {
        states.set(at, State { is_used: 1, ..states.get(at) });
    }
}

/// Each word of the states, as an array over the generators.
struct Generators {
    weyl: [u32; RUN],
    x: [[u32; RUN]; 5],
}

impl Generators {
    fn load(states: View<State>) -> Self {
        let mut all = Self { weyl: [0; RUN], x: [[0; RUN]; 5] };
        for (at, state) in (0..states.len()).map(|at| (at, states.get(at))) {
            all.weyl[at] = state.weyl;
            all.x.iter_mut().zip(state.x).for_each(|(words, word)| words[at] = word);
        }
        all
    }

    fn store(&self, states: ViewMut<State>, advance: Advance) {
        for (at, state) in (0..states.len()).map(|at| (at, states.get(at))) {
            if advance == Advance::Always || state.is_used != 0 {
                states.set(
                    at,
                    State { weyl: self.weyl[at], x: self.x.each_ref().map(|words| words[at]), is_used: 1, ..state },
                );
            }
        }
    }

    /// Steps a generator for each element of `kept`.
    #[inline(always)]
    fn draw(&mut self, threshold: u64, kept: &mut [u8]) {
        let ([a, b, c, d, e], any, least) = (&mut self.x, threshold <= u32::MAX.into(), threshold as u32);
        for at in 0..kept.len().min(RUN) {
            let newest = xorshift(a[at], e[at]);
            (a[at], b[at], c[at], d[at], e[at]) = (b[at], c[at], d[at], e[at], newest);
            self.weyl[at] = self.weyl[at].wrapping_add(WEYL_STEP);
            kept[at] = u8::from(any & (newest.wrapping_add(self.weyl[at]) >= least));
        }
    }
}

/// Computes the elements from `first` on, a run of the innermost loop at a time.
fn apply<R: Real>(problem: &Dropout, args: &DropoutArgs, mut first: usize, mut kept: &[u8]) {
    let (source, sink) = (Source::new(&args.x, problem.data_type), Sink::new(&args.y, problem.data_type, UNSCALED));
    let (inner, scale, mut values) = (problem.walk.axes()[0], args.scale().map(R::from_f64), [R::ZERO; RUN]);
    while !kept.is_empty() {
        let (len, [to, from]) = (kept.len().min(inner.len - first % inner.len), problem.walk.offsets(first));
        let values = &mut values[..len];
        source.load(from, inner.strides[1], ViewMut::of(values));
        match scale {
            Some(scale) => dispatch!(_simd => for (value, &keeps) in values.iter_mut().zip(kept) {
                *value = if keeps != 0 { *value * scale } else { R::ZERO };
            }),
            None => values.fill(R::ZERO),
        }
        sink.store(View::of(values), to, inner.strides[0]);
        (first, kept) = (first + len, &kept[len..]);
    }
}
