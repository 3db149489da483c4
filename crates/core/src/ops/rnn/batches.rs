//! Sequences of unequal lengths in packed order: step after step, each with the samples that reach it, longest first.

use std::sync::Arc;

use crate::error::Result;
use crate::{ensure, error};

/// Consecutive steps with the same batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Span {
    pub first_step: usize,
    pub first_row: usize,
    pub steps: usize,
    pub batch: usize,
}

/// The batch of each step. There is at least one step, and no batch is 0 or larger than the one before.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Batches(Arc<[Span]>);

/// The rows of one step, and of the step that a pass visited just before it. Either count may be 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct TimeStep {
    pub row: usize,
    pub count: usize,
    pub previous_row: usize,
    pub previous_count: usize,
}

impl Batches {
    /// From pairs of a number of steps and their batch.
    pub fn new(pairs: impl IntoIterator<Item = Result<(usize, usize)>>) -> Result<Self> {
        let (mut spans, mut first_step, mut first_row) = (Vec::<Span>::new(), 0usize, 0usize);
        for pair in pairs {
            let (steps, batch) = pair?;
            match spans.last_mut() {
                _ if steps == 0 || batch == 0 => continue,
                Some(last) if batch > last.batch => {
                    return Err(error!(
                        InvalidSize,
                        "the batch rises from {} to {batch} at step {first_step}", last.batch
                    ));
                }
                Some(last) if batch == last.batch => last.steps += steps,
                _ => spans.push(Span { first_step, first_row, steps, batch }),
            }
            let rows = steps.checked_mul(batch).and_then(|rows| rows.checked_add(first_row));
            first_row = rows.ok_or_else(|| error!(InvalidSize, "the sequences have too many steps"))?;
            first_step += steps;
        }
        ensure!(!spans.is_empty(), InvalidSize, "no sequence has a step");
        Ok(Self(spans.into()))
    }

    pub fn uniform(steps: usize, batch: usize) -> Result<Self> {
        Self::new([Ok((steps, batch))])
    }

    pub fn spans(&self) -> &[Span] {
        &self.0
    }

    /// The first step's batch.
    pub fn widest(&self) -> usize {
        self.0[0].batch
    }

    pub fn steps(&self) -> usize {
        self.0.last().map_or(0, |last| last.first_step + last.steps)
    }

    pub fn rows(&self) -> usize {
        self.0.last().map_or(0, |last| last.first_row + last.steps * last.batch)
    }

    /// The first row and the batch of a step.
    pub fn at(&self, step: usize) -> (usize, usize) {
        let span = self.0[self.0.partition_point(|span| span.first_step <= step) - 1];
        (span.first_row + (step - span.first_step) * span.batch, span.batch)
    }

    /// The `index`th step that a pass visits. The one after the last has no rows of its own.
    pub fn visit(&self, index: usize, is_descending: bool) -> TimeStep {
        let steps = self.steps();
        let rows = |index: usize| match index < steps {
            true => self.at(if is_descending { steps - 1 - index } else { index }),
            false => (0, 0),
        };
        let ((row, count), (previous_row, previous_count)) = (rows(index), rows(index.wrapping_sub(1)));
        TimeStep { row, count, previous_row, previous_count }
    }
}

/// A batch of sequences in the caller's order.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Sequences {
    pub batches: Batches,
    /// It counts samples without a step too, whose final states are their initial ones.
    pub samples: usize,
    /// The caller's number for each sample of the packed order, unless the two are the same.
    pub order: Option<Arc<[u32]>>,
}

impl Sequences {
    /// Samples of equal length keep their order.
    pub fn of_lengths(lengths: &[u32]) -> Result<Self> {
        let mut order = Vec::new();
        order.try_reserve_exact(lengths.len()).map_err(|_| error!(OutOfMemory, "no room to sort the samples"))?;
        order.extend((0..).take(lengths.len()));
        order.sort_unstable_by_key(|&sample: &u32| (std::cmp::Reverse(lengths[sample as usize]), sample));
        let length = |rank: usize| order.get(rank).map_or(0, |&sample| lengths[sample as usize] as usize);
        let batches =
            Batches::new((1..=order.len()).rev().map(|batch| Ok((length(batch - 1) - length(batch), batch))))?;
        Ok(Self { batches, samples: lengths.len(), order: (!order.is_sorted()).then(|| order.into()) })
    }
}
