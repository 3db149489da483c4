//! The timed search behind MIOpen's Find.

use std::sync::Arc;
use std::time::Duration;

use super::dispatcher::{no_solver, passed_over};
use super::{Choice, Dispatcher, Stream, Task};
use crate::error::Result;
use crate::log;
use crate::ops::Operation;

/// Runs some work and says how long the device took over it.
pub type Stopwatch<'a> = &'a dyn Fn(&dyn Fn() -> Result<()>) -> Result<Duration>;

/// After each round, only the plans within this factor of the best stay in. Clear losers cost one timed run.
const MARGINS: [f64; 4] = [3.0, 1.5, 1.2, 1.0];

/// A short plan runs several times in one measurement, so that the clock's own cost does not decide.
const SHORTEST_MEASUREMENT: Duration = Duration::from_micros(300);
const MOST_REPEATS: u32 = 8;

impl<Op: Operation> Dispatcher<Op> {
    /// Times every solver's plans on the caller's buffers, overwriting the output, and keeps the fastest for later
    /// calls. A task that was searched before costs one lookup.
    pub fn search(
        &self,
        stream: Stream,
        problem: Op,
        args: &Op::Args,
        stopwatch: Stopwatch,
    ) -> Result<Arc<Choice<Op>>> {
        let task = Task::new(problem, args)?;
        if let Some(known) = self.choices().get(&task).filter(|choice| choice.time.is_some()) {
            return Ok(known);
        }
        let mut field = self.contenders(&task, stream, args)?;
        for margin in MARGINS {
            for choice in &mut field {
                let repeats = choice.time.map_or(1, repeats_for);
                let time = stopwatch(&|| (0..repeats).try_for_each(|_| (choice.plan)(stream, args)))? / repeats;
                choice.time = Some(choice.time.map_or(time, |best| best.min(time)));
            }
            field.sort_by_key(|choice| choice.time);
            let cut = field[0].time.map(|best| best.mul_f64(margin).max(best));
            for loser in field.extract_if(1.., |choice| choice.time > cut) {
                log::info(format_args!("{} loses at {:?}", loser.solver, loser.time.unwrap_or_default()));
            }
            if field.len() == 1 {
                break;
            }
        }
        log::info(format_args!("{} wins at {:?}", field[0].solver, field[0].time.unwrap_or_default()));
        Ok(self.remember(&task, field.swap_remove(0)))
    }

    /// The plans that get through one untimed run. There is at least one.
    fn contenders(&self, task: &Task<Op>, stream: Stream, args: &Op::Args) -> Result<Vec<Choice<Op>>> {
        if task.is_deterministic() {
            return Ok(vec![self.first_to_succeed(task, |plan| plan(stream, args))?]);
        }
        let (mut field, mut last_fault) = (Vec::new(), None);
        for entry in self.entries() {
            let mut note = |fault| last_fault = Some(passed_over(entry.name(), fault));
            for plan in entry.variants(task).map_err(&mut note).unwrap_or_default() {
                match plan(stream, args) {
                    Ok(()) => field.push(Choice { solver: entry.name(), plan, time: None }),
                    Err(fault) => note(fault),
                }
            }
        }
        if field.is_empty() { Err(last_fault.unwrap_or_else(no_solver::<Op>)) } else { Ok(field) }
    }
}

fn repeats_for(time: Duration) -> u32 {
    (SHORTEST_MEASUREMENT.div_duration_f64(time) as u32).clamp(1, MOST_REPEATS)
}
