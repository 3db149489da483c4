//! A plan that runs other plans in sequence.
//!
//! A planner reserves scratch memory and plans [`Step`]s on a [`Composite`], and then gives it the body of the call.
//! That body queues the steps through a [`Run`], which checks each one's buffers and tracks whether output has been
//! written.

use std::cell::Cell;
use std::sync::Arc;

use crate::device::Device;
use crate::error::{ErrorKind, Result};
use crate::ops::Operation;
use crate::solver::{Choice, Dispatchable, Plan, Solution, Stream, Task};
use crate::tensor::{Output, SCRATCH_ALIGNMENT};

/// A part of a composite's scratch memory. The default is empty.
#[derive(Clone, Copy, Default)]
pub struct Scratch {
    offset: usize,
    bytes: usize,
}

/// A nested problem with its plan.
#[derive(Clone)]
pub struct Step<Op: Operation> {
    task: Task<Op>,
    choice: Arc<Choice<Op>>,
    workspace: Scratch,
    /// Whether the dispatcher chose the plan, and so can choose another.
    is_replaceable: bool,
}

impl<Op: Operation> Step<Op> {
    /// A step with a plan that the caller has made for `task`.
    pub fn with_plan(task: Task<Op>, plan: Plan<Op>) -> Self {
        Self { task, choice: Arc::new(Choice::new("", plan)), workspace: Scratch::default(), is_replaceable: false }
    }
}

#[derive(Clone, Copy)]
pub struct Composite {
    device: &'static dyn Device,
    scratch_bytes: usize,
}

impl Composite {
    pub fn new(device: &'static dyn Device) -> Self {
        Self { device, scratch_bytes: 0 }
    }

    /// Reserves scratch memory. A call allocates all of it at once, before its first step.
    pub fn scratch(&mut self, bytes: usize) -> Scratch {
        let offset = self.scratch_bytes.checked_next_multiple_of(SCRATCH_ALIGNMENT).unwrap_or(usize::MAX);
        if bytes == 0 {
            return Scratch::default();
        }
        self.scratch_bytes = offset.saturating_add(bytes);
        Scratch { offset, bytes }
    }

    /// Plans a step now, so that no call compiles, and reserves its workspace. `aligned` promises aligned buffers.
    pub fn step<Op: Dispatchable>(&mut self, problem: Op, aligned: bool) -> Result<Step<Op>> {
        let task = Task { problem, aligned };
        let choice = self.device.catalog().of().choose(&task)?;
        Ok(Step { workspace: self.scratch(choice.workspace_bytes), task, choice, is_replaceable: true })
    }

    /// The plan that calls `body`.
    pub fn plan<Op: Operation>(self, body: impl Fn(&Run, &Op::Args) -> Result<()> + Send + Sync + 'static) -> Plan<Op> {
        Box::new(move |stream, args| self.execute(stream, Op::is_idempotent(args), &|run| body(run, args)))
    }

    /// Calls `body` once, for a sequence that is not worth keeping as a plan.
    pub fn run(self, stream: Stream, body: &dyn Fn(&Run) -> Result<()>) -> Result<()> {
        self.execute(stream, false, body)
    }

    fn execute(self, stream: Stream, is_idempotent: bool, body: &dyn Fn(&Run) -> Result<()>) -> Result<()> {
        let has_written = Cell::new(false);
        let mut run = |scratch| body(&Run { device: self.device, stream, scratch, has_written: &has_written });
        let outcome = match self.scratch_bytes {
            0 => run(Output::NONE),
            bytes => self.device.with_scratch(stream, bytes, &mut run),
        };
        outcome.map_err(|error| if has_written.get() && !is_idempotent { error.after_output() } else { error })
    }
}

/// One call of a composite.
pub struct Run<'a> {
    device: &'static dyn Device,
    stream: Stream,
    scratch: Output,
    has_written: &'a Cell<bool>,
}

impl Run<'_> {
    pub fn buffer(&self, scratch: Scratch) -> Output {
        if scratch.bytes == 0 { Output::NONE } else { self.scratch.skip(scratch.offset).first(scratch.bytes) }
    }

    /// Queues a planned step. If its plan fails for lack of memory or support, the dispatcher tries the others.
    pub fn step<Op: Dispatchable>(&self, step: &Step<Op>, args: &Op::Args) -> Result<()> {
        let is_aligned = Task::check_extents(&step.task.problem, args);
        assert!(is_aligned || !step.task.aligned, "a nested {} was planned for aligned buffers", Op::NAME);
        let with_workspace =
            (step.workspace.bytes > 0).then(|| Op::with_workspace(args.clone(), self.buffer(step.workspace)));
        self.track::<Op>(args, || match (step.choice.plan)(self.stream, with_workspace.as_ref().unwrap_or(args)) {
            Err(error)
                if step.is_replaceable && matches!(error.kind(), ErrorKind::OutOfMemory | ErrorKind::Unsupported) =>
            {
                self.device.run(self.stream, step.task.problem.clone(), args)
            }
            outcome => outcome,
        })
    }

    /// Queues a problem with the plan that the dispatcher has for it now, which a search may have replaced.
    pub fn call<Op: Dispatchable>(&self, problem: Op, args: &Op::Args) -> Result<()> {
        self.track::<Op>(args, || self.device.run(self.stream, problem, args))
    }

    /// Queues a problem with the plan that a solution names.
    pub fn call_solution<Op: Dispatchable>(&self, problem: Op, args: &Op::Args, solution: &Solution) -> Result<()> {
        self.track::<Op>(args, || self.device.run_solution(self.stream, problem, args, solution))
    }

    /// Queues a kernel of the planner's own, which writes `output`.
    pub fn launch(&self, output: Output, work: impl FnOnce(Stream) -> Result<()>) -> Result<()> {
        work(self.stream).inspect(|()| self.note_write(Some(output)))
    }

    fn track<Op: Operation>(&self, args: &Op::Args, work: impl FnOnce() -> Result<()>) -> Result<()> {
        work().inspect(|()| self.note_write(Op::output(args)))
    }

    fn note_write(&self, output: Option<Output>) {
        if !output.is_some_and(|output| output.intersects(*self.scratch)) {
            self.has_written.set(true);
        }
    }
}
