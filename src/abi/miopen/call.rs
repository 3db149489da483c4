//! Calls of any operation, for the fusion plans and Find 2.0, whose operations are known only at run time.

use anyroc_core::composite::{Composite, Run};
use anyroc_core::solver::{Dispatchable, Ranked, Solution, Task};
use anyroc_core::tensor::Output;

use crate::abi::prelude::*;
use crate::handles::MiopenContext;

/// A problem with its arguments.
pub trait Call {
    fn check_aliasing(&self) -> Result<()>;
    /// At least one solution, the fastest first. Unless it is timed, the buffers are not looked at.
    fn solutions(&self, context: &MiopenContext, is_timed: bool) -> Result<Vec<Ranked>>;
    fn run(&self, run: &Run, solution: Option<&Solution>) -> Result<()>;
}

impl<Op: Dispatchable> Call for (Op, Op::Args) {
    fn check_aliasing(&self) -> Result<()> {
        self.0.check_aliasing(&self.1)
    }

    fn solutions(&self, context: &MiopenContext, is_timed: bool) -> Result<Vec<Ranked>> {
        let (mut task, args) = (Task { problem: self.0.clone(), aligned: true }, is_timed.then_some(&self.1));
        args.map(|args| task.bind(args)).transpose()?;
        Ok(context.find(&task, args)?.solutions(&task))
    }

    fn run(&self, run: &Run, solution: Option<&Solution>) -> Result<()> {
        match solution {
            Some(solution) => run.call_solution(self.0.clone(), &self.1, solution),
            None => run.call(self.0.clone(), &self.1),
        }
    }
}

type Calls = Vec<Box<dyn Call>>;

/// Calls that run in order, and may pass results on in scratch memory.
pub struct Sequence {
    pub scratch_bytes: usize,
    bind: Box<dyn Fn(Output) -> Calls>,
}

impl Sequence {
    /// `bind` gets the scratch memory, which is empty if the calls will not run.
    pub fn new(scratch_bytes: usize, bind: impl Fn(Output) -> Calls + 'static) -> Self {
        Self { scratch_bytes, bind: Box::new(bind) }
    }

    pub fn of<Op: Dispatchable>(problem: Op, args: Op::Args) -> Self {
        Self::new(0, move |_| vec![Box::new((problem.clone(), args.clone()))])
    }

    pub fn calls(&self, scratch: Output) -> Calls {
        (self.bind)(scratch)
    }

    /// Queues the calls. Those beyond the end of `solutions` get their usual plans.
    pub fn run(&self, context: &MiopenContext, solutions: &[Solution]) -> Result<()> {
        let mut composite = Composite::new(context.device);
        let scratch = composite.scratch(self.scratch_bytes);
        let body = |run: &Run| {
            let calls = self.calls(run.buffer(scratch));
            // Every refusal comes before the first write.
            calls.iter().try_for_each(|call| call.check_aliasing())?;
            calls.iter().enumerate().try_for_each(|(at, call)| call.run(run, solutions.get(at)))
        };
        context.run_all(&|| composite.run(context.stream, &body))
    }
}
