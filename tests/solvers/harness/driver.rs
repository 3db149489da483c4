//! Runs one case through every plan of every solver.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use anyroc_core::config::CONFIG;
use anyroc_core::device::Device;
use anyroc_core::error::{Error, ErrorKind};
use anyroc_core::log;
use anyroc_core::ops::Operation;
use anyroc_core::solver::{Accuracy, Choice, Dispatchable, Dispatcher, Entry, Task};
use anyroc_core::tensor::Output;
use anyroc_cpu::Prepared;

use super::arena::{Arena, device};
use super::estimate::Allowance;
use super::stage::{STAGE, Stage};
use super::{Operand, Random};

/// How the names start of the solvers that may run a vendor's convolution kernel.
const VENDOR_CONVOLUTIONS: [&str; 3] = ["cudnn", "miopen", "convolution-then-chain"];

type Binder<Op> = Box<dyn Fn(&[Output]) -> <Op as Operation>::Args>;

/// Gives the CPU's plan for constant weights, if it has one.
type Preparer<Op> = fn(&Prepared, &Task<Op>) -> Result<Option<Arc<Choice<Op>>>, Error>;

/// One call, with its data and the reference's answer.
pub struct Case<Op: Operation> {
    pub problem: Op,
    operands: Vec<Operand>,
    bind: Binder<Op>,
    repeatable: bool,
    vendors_spread_nan: bool,
    prepare: Option<Preparer<Op>>,
    note: String,
}

/// What one solver made of a case.
pub(super) enum Verdict {
    Right,
    Refused,
    Wrong(String),
}

impl<Op: Dispatchable> Case<Op> {
    /// `bind` makes the call's arguments from the operands' buffers, which it gets in the same order.
    pub fn new(problem: Op, operands: Vec<Operand>, bind: impl Fn(&[Output]) -> Op::Args + 'static) -> Self {
        Self {
            problem,
            operands,
            bind: Box::new(bind),
            repeatable: false,
            vendors_spread_nan: false,
            prepare: None,
            note: String::new(),
        }
    }

    /// Says whether two runs of a plan must give the same bits.
    pub fn repeatable(self, repeatable: bool) -> Self {
        Self { repeatable, ..self }
    }

    /// Says whether a vendor's kernel may put NaN in any output, as its gradients do with an input that is not finite.
    pub fn vendors_spread_nan(self, vendors_spread_nan: bool) -> Self {
        Self { vendors_spread_nan, ..self }
    }

    pub fn with_prepared(self, prepare: Preparer<Op>) -> Self {
        Self { prepare: Some(prepare), ..self }
    }

    /// Adds to a failure's message what the problem does not say, such as the scalars.
    pub fn with_note(self, note: String) -> Self {
        Self { note, ..self }
    }

    /// Each solver's name and verdict.
    pub(super) fn check_solvers(&self, random: &mut Random) -> Vec<(&'static str, Verdict)> {
        let arena = Arena::new(&self.operands, random);
        let args = (self.bind)(&arena.buffers());
        let task = Task::new(self.problem.clone(), &args).expect("the case is valid");
        let on_device = |device: &&'static dyn Device| self.check_solvers_on(*device, &task, &args, &arena);
        let mut verdicts = Vec::from_iter(STAGE.devices().iter().flat_map(on_device));
        if let Some(prepare) = self.prepare.filter(|_| *STAGE == Stage::Check && anyroc_cpu::is_device(device()))
            && let Some(choice) = prepare(&Prepared::default(), &task).expect("it can be planned")
        {
            let allowance = Allowance { accuracy: Accuracy::Bounded, spreads_nan: false };
            let run = || arena.run(|stream| (choice.plan)(stream, &args)).map_err(|error| error.to_string());
            // The first run packs the weights, and the second finds them packed.
            let outcome = run().and_then(|_| arena.check(run()?, allowance));
            let wrong = |error| Verdict::Wrong(format!("{error}\n  {}\n  {task:?}", self.note));
            verdicts.push((choice.solver, outcome.map_or_else(wrong, |()| Verdict::Right)));
        }
        verdicts
    }

    fn check_solvers_on(
        &self,
        device: &'static dyn Device,
        task: &Task<Op>,
        args: &Op::Args,
        arena: &Arena,
    ) -> Vec<(&'static str, Verdict)> {
        let dispatcher = device.catalog().of::<Op>();
        let entries = dispatcher.entries();
        assert!(!entries.is_empty(), "{} has no solver", Op::NAME);
        let check = |(position, entry): (usize, &dyn Entry<Op>)| {
            log::info(format_args!("testing {} on {task:?}", entry.name()));
            let must_take = position + 1 == entries.len() && CONFIG.skipped_solvers.is_empty();
            let outcome = catch_unwind(AssertUnwindSafe(|| self.try_solver(dispatcher, entry, task, args, arena)));
            let wrong = |error| Verdict::Wrong(format!("{error}\n  {}\n  {task:?}", self.note));
            let verdict = match outcome.unwrap_or_else(|_| Err("it panicked".into())) {
                Ok(None) => Verdict::Right,
                Ok(Some(refusal)) if must_take => wrong(format!("it is listed last, but refused: {refusal}")),
                Ok(Some(_)) => Verdict::Refused,
                Err(error) => wrong(error),
            };
            (entry.name(), verdict)
        };
        entries
            .iter()
            .map(Box::as_ref)
            .enumerate()
            .filter(|(_, entry)| entry.availability().is_ok())
            .map(check)
            .collect()
    }

    /// Gives the solver's refusal, if it has no plan.
    fn try_solver(
        &self,
        dispatcher: &Dispatcher<Op>,
        entry: &dyn Entry<Op>,
        task: &Task<Op>,
        args: &Op::Args,
        arena: &Arena,
    ) -> Result<Option<Error>, String> {
        let (mut plans, mut refusal) = (Vec::new(), None);
        match entry.plan(task) {
            Ok(plan) => plans.push(("its plan".to_string(), plan)),
            Err(error) if error.kind() == ErrorKind::Unsupported => refusal = Some(error),
            Err(error) => return Err(format!("planning failed: {error}")),
        }
        match dispatcher.variants(entry, task) {
            Ok(variants) => plans.extend((0..).map(|number| format!("variant {number}")).zip(variants)),
            Err(error) if error.kind() == ErrorKind::Unsupported => {}
            Err(error) => return Err(format!("listing variants failed: {error}")),
        }
        let refusal = refusal.filter(|_| plans.is_empty());
        let is_vendors = VENDOR_CONVOLUTIONS.iter().any(|prefix| entry.name().starts_with(prefix));
        let allowance = Allowance { accuracy: entry.accuracy(), spreads_nan: self.vendors_spread_nan && is_vendors };
        for (label, plan) in plans.into_iter().filter(|_| *STAGE >= Stage::Launch) {
            let run = || arena.run(|stream| plan(stream, args)).map_err(|error| format!("{label} failed: {error}"));
            let after = run()?;
            if *STAGE < Stage::Check {
                continue;
            }
            if self.repeatable && run()? != after {
                return Err(format!("{label} gave other bits the second time"));
            }
            arena.check(after, allowance).map_err(|error| format!("in {label}, {error}"))?;
        }
        Ok(refusal)
    }
}

/// Each operand's values after a call with the solver that the library chooses.
pub fn evaluate<Op: Dispatchable>(case: &Case<Op>) -> Vec<Vec<f64>> {
    let arena = Arena::new(&case.operands, &mut Random::new(0));
    let args = (case.bind)(&arena.buffers());
    let after = arena.run(|stream| device().run(stream, case.problem.clone(), &args));
    arena.values(&after.unwrap_or_else(|error| panic!("{error}\n  {:?}", case.problem)))
}
