//! Running a problem on a device: inline on the fast path, or as a closure that is logged, captured or queued.

use std::sync::Arc;

use super::Device;
use super::capture::{SlowPath, with_relaxed_capture};
use crate::config::CONFIG;
use crate::error::Result;
use crate::log;
use crate::ops::command::command;
use crate::solver::{Choice, Dispatchable, Solution, Stream, Task};

impl dyn Device {
    /// Queues one call with its problem's cached plan, which the first call makes.
    #[inline(always)]
    pub fn run<Op: Dispatchable>(&'static self, stream: Stream, problem: Op, args: &Op::Args) -> Result<()> {
        let mut task = Task { problem, aligned: false };
        task.bind(args)?;
        self.run_task(stream, &task, args)
    }

    /// `task` must have been bound to `args`.
    #[inline(always)]
    pub fn run_task<Op: Dispatchable>(&'static self, stream: Stream, task: &Task<Op>, args: &Op::Args) -> Result<()> {
        let run = |stream| self.catalog().of::<Op>().run_task(stream, task, args);
        let outcome = if SlowPath::is_active() { None } else { self.run_inline(stream, &run) };
        outcome.unwrap_or_else(|| self.submit_task(stream, task, args))
    }

    /// Makes the call a closure, which can be logged, captured or queued.
    #[cold]
    #[inline(never)]
    fn submit_task<Op: Dispatchable>(&'static self, stream: Stream, task: &Task<Op>, args: &Op::Args) -> Result<()> {
        let (dispatcher, task, args) = (self.catalog().of::<Op>(), task.clone(), args.clone());
        let work = move |stream| {
            if !CONFIG.log || log::is_within_call() {
                return dispatcher.run_task(stream, &task, &args);
            }
            let line = format!("{}  # {}", command(&task.problem, &args), dispatcher.choose(&task)?.solver);
            log::call(&line, &|| dispatcher.run_task(stream, &task, &args))
        };
        self.submit(stream, Box::new(work))
    }

    /// Queues one call with the plan that a solution names, or else with the usual one.
    pub fn run_solution<Op: Dispatchable>(
        &'static self,
        stream: Stream,
        problem: Op,
        args: &Op::Args,
        solution: &Solution,
    ) -> Result<()> {
        let (dispatcher, task) = (self.catalog().of::<Op>(), Task::new(problem, args)?);
        let choose = || dispatcher.choose_solution(&task, solution);
        let choice = if SlowPath::is_active() { with_relaxed_capture(self, choose) } else { choose() }?;
        self.run_choice(stream, task, choice, args)
    }

    /// Queues one call with a plan of the caller's. `task` must have been bound to `args`.
    pub fn run_choice<Op: Dispatchable>(
        &'static self,
        stream: Stream,
        task: Task<Op>,
        choice: Arc<Choice<Op>>,
        args: &Op::Args,
    ) -> Result<()> {
        let dispatcher = self.catalog().of::<Op>();
        let run = |stream| dispatcher.run_choice(stream, &task, &choice, args);
        if !SlowPath::is_active()
            && let Some(outcome) = self.run_inline(stream, &run)
        {
            return outcome;
        }
        let args = args.clone();
        let work = move |stream| {
            let run = || dispatcher.run_choice(stream, &task, &choice, &args);
            if !CONFIG.log || log::is_within_call() {
                return run();
            }
            log::call(&format!("{}  # {}", command(&task.problem, &args), choice.solver), &run)
        };
        self.submit(stream, Box::new(work))
    }

    /// Makes a task's plan ahead of its first call, which may happen during a capture.
    pub fn prepare<Op: Dispatchable>(&'static self, task: &Task<Op>) -> Result<Arc<Choice<Op>>> {
        let choose = || self.catalog().of::<Op>().choose(task);
        if SlowPath::is_active() { with_relaxed_capture(self, choose) } else { choose() }
    }
}
