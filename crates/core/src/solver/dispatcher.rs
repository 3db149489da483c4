//! One operation's solvers on one device, and the plans chosen so far.

use std::cell::Cell;
use std::collections::HashSet;
use std::sync::{Arc, OnceLock};
use std::time::Duration;

use once_cell::sync::OnceCell;
use quick_cache::sync::Cache;

use super::{Accuracy, Plan, Ranked, Solution, Solver, Stream, Task};
use crate::config::CONFIG;
use crate::error::{Error, ErrorKind, Result};
use crate::host::memory;
use crate::ops::Operation;
use crate::{error, log};

const CACHED_PLANS: usize = 2048;

/// A search times only the default plan of a solver whose estimated cost is over this many times the lowest.
const MAX_COST_RATIO: f64 = 1.3;

/// A solver bound to its device.
pub trait Entry<Op: Operation>: Send + Sync {
    fn name(&self) -> &'static str;
    fn accuracy(&self) -> Accuracy;
    fn availability(&self) -> Result<()>;
    fn suits(&self, task: &Task<Op>) -> bool;
    fn is_worth_timing(&self, task: &Task<Op>) -> bool;
    fn cost(&self, task: &Task<Op>) -> Option<f64>;
    fn workspace_bytes(&self, task: &Task<Op>) -> usize;
    /// The solver's default plan: the one that its heuristics expect to be fastest.
    fn plan(&self, task: &Task<Op>) -> Result<Plan<Op>>;
    /// Every plan that is worth timing.
    fn variants(&self, task: &Task<Op>) -> Result<Vec<Plan<Op>>>;
    /// If the solver's library has yet to start, a plan that makes one of its variants when it first runs.
    fn deferred(&self, task: &Task<Op>, variant: usize) -> Option<Plan<Op>>;
}

impl<D: Sync, Op: Operation> Entry<Op> for (&'static D, Solver<D, Op>) {
    fn name(&self) -> &'static str {
        self.1.name
    }

    fn accuracy(&self) -> Accuracy {
        self.1.accuracy
    }

    fn availability(&self) -> Result<()> {
        (self.1.availability)(self.0)
    }

    fn suits(&self, task: &Task<Op>) -> bool {
        (self.1.suits)(self.0, task)
    }

    fn is_worth_timing(&self, task: &Task<Op>) -> bool {
        (self.1.is_worth_timing)(self.0, task)
    }

    fn cost(&self, task: &Task<Op>) -> Option<f64> {
        (self.1.cost)(self.0, task)
    }

    fn workspace_bytes(&self, task: &Task<Op>) -> usize {
        (self.1.workspace_bytes)(task)
    }

    fn plan(&self, task: &Task<Op>) -> Result<Plan<Op>> {
        (self.1.plan)(self.0, task)
    }

    fn variants(&self, task: &Task<Op>) -> Result<Vec<Plan<Op>>> {
        match self.1.variants {
            Some(variants) => variants(self.0, task),
            None => Ok(vec![self.plan(task)?]),
        }
    }

    fn deferred(&self, task: &Task<Op>, variant: usize) -> Option<Plan<Op>> {
        let (entry, task, made) = ((self.0, Solver { ..self.1 }), task.clone(), OnceCell::new());
        let plan: Plan<Op> = Box::new(move |stream, args| {
            let make = || {
                let plan = entry.variants(&task)?.into_iter().nth(variant);
                plan.ok_or_else(|| error!(Unsupported, "it no longer has a variant {variant}"))
            };
            made.get_or_try_init(make)?(stream, args)
        });
        (!(self.1.is_started)(self.0)).then_some(plan)
    }
}

pub struct Choice<Op: Operation> {
    pub solver: &'static str,
    pub plan: Plan<Op>,
    pub workspace_bytes: usize,
    /// What a search has timed, the fastest first, which is this plan. Empty without a search.
    pub ranking: Vec<Ranked>,
    /// Whether it won because another solver ran out of memory. It is then not cached.
    pub(super) is_temporary: bool,
}

impl<Op: Operation> Choice<Op> {
    pub fn new(solver: &'static str, plan: Plan<Op>) -> Self {
        Self { solver, plan, workspace_bytes: 0, ranking: Vec::new(), is_temporary: false }
    }

    pub(super) fn of(entry: &dyn Entry<Op>, task: &Task<Op>, plan: Plan<Op>) -> Self {
        Self { workspace_bytes: entry.workspace_bytes(task), ..Self::new(entry.name(), plan) }
    }

    /// The best plan of each solver that was timed, the fastest first. Without a search it is this plan alone.
    pub fn solutions(&self, task: &Task<Op>) -> Vec<Ranked> {
        // A deterministic task's search times only the default plan.
        if self.ranking.is_empty() || task.is_deterministic() {
            let solution = Solution { solver: self.solver.into(), variant: Solution::DEFAULT_VARIANT };
            return vec![Ranked { solution, time: self.time().unwrap_or_default() }];
        }
        let mut solvers = HashSet::new();
        self.ranking.iter().filter(|ranked| solvers.insert(&ranked.solution.solver)).cloned().collect()
    }

    /// Known once a search has timed the plan.
    pub fn time(&self) -> Option<Duration> {
        self.ranking.first().map(|best| best.time)
    }
}

/// A task, the place of a solver in the list, and one of its variants.
type SolutionKey<Op> = (Task<Op>, usize, usize);

pub struct Dispatcher<Op: Operation> {
    entries: Vec<Box<dyn Entry<Op>>>,
    choices: OnceLock<Cache<Task<Op>, Arc<Choice<Op>>>>,
    solutions: OnceLock<Cache<SolutionKey<Op>, Arc<Choice<Op>>>>,
}

impl<Op: Operation> Default for Dispatcher<Op> {
    fn default() -> Self {
        Self { entries: Vec::new(), choices: OnceLock::new(), solutions: OnceLock::new() }
    }
}

impl<Op: Operation> Dispatcher<Op> {
    pub(super) fn add<D: Sync>(&mut self, device: &'static D, solver: Solver<D, Op>) {
        if !CONFIG.skipped_solvers.iter().any(|prefix| solver.name.starts_with(prefix)) {
            self.entries.push(Box::new((device, solver)));
        }
    }

    /// In order of preference. The last takes every task.
    pub fn entries(&self) -> &[Box<dyn Entry<Op>>] {
        &self.entries
    }

    pub(super) fn choices(&self) -> &Cache<Task<Op>, Arc<Choice<Op>>> {
        self.choices.get_or_init(|| Cache::new(CACHED_PLANS))
    }

    /// The solvers that may take the task, in the order in which they are tried.
    pub fn in_order(&self, task: &Task<Op>) -> Vec<&dyn Entry<Op>> {
        let needs_exact = task.relaxed().is_some();
        let allowed = self.entries.iter().filter(|entry| !needs_exact || entry.accuracy() == Accuracy::Exact);
        let mut first_costed = None;
        let mut keyed = Vec::from_iter(allowed.enumerate().map(|(place, entry)| {
            let cost = entry.cost(task);
            let place = if cost.is_some() { *first_costed.get_or_insert(place) } else { place };
            ((!entry.suits(task), place), cost.unwrap_or(0.0), &**entry)
        }));
        keyed.sort_by(|a, b| a.0.cmp(&b.0).then(a.1.total_cmp(&b.1)));
        keyed.into_iter().map(|(.., entry)| entry).collect()
    }

    /// The plans of one solver that a search times.
    pub fn variants(&self, entry: &dyn Entry<Op>, task: &Task<Op>) -> Result<Vec<Plan<Op>>> {
        let mut costs = self.entries.iter().filter_map(|other| other.cost(task));
        match entry.cost(task) {
            Some(own) if costs.any(|other| own > MAX_COST_RATIO * other) => Ok(vec![entry.plan(task)?]),
            _ => entry.variants(task),
        }
    }

    /// The plan that an earlier call or search chose, or else that of the first solver to take the task.
    pub fn choose(&self, task: &Task<Op>) -> Result<Arc<Choice<Op>>> {
        // A search cannot know which algorithm the caller will ask for, so its choice counts wherever it may.
        if let Some(problem) = task.relaxed()
            && let Some(choice) = self.choices().get(&Task { problem, aligned: task.aligned })
            && self.entries.iter().any(|entry| entry.name() == choice.solver && entry.accuracy() == Accuracy::Exact)
        {
            return Ok(choice);
        }
        match self.choices().get(task) {
            Some(choice) => Ok(choice),
            None => Ok(self.remember(task, self.first_to_succeed(task, |_| Ok(()))?)),
        }
    }

    #[inline(always)]
    pub fn run(&self, stream: Stream, problem: Op, args: &Op::Args) -> Result<()> {
        let mut task = Task { problem, aligned: false };
        task.bind(args)?;
        self.run_task(stream, &task, args)
    }

    /// `task` must have been bound to `args`.
    pub(crate) fn run_task(&self, stream: Stream, task: &Task<Op>, args: &Op::Args) -> Result<()> {
        match (self.choose(task)?.plan)(stream, args) {
            Err(error) if error.kind() == ErrorKind::OutOfMemory => self.retry(stream, task, args, error).map(drop),
            // A vendor library may find only now that it cannot build one of its kernels.
            Err(error) if error.kind() == ErrorKind::Unsupported => {
                self.remember(task, self.retry(stream, task, args, error)?);
                Ok(())
            }
            outcome => outcome,
        }
    }

    /// Runs the first plan that works. A plan that fails with the output partly written ends the search.
    #[cold]
    fn retry(&self, stream: Stream, task: &Task<Op>, args: &Op::Args, error: Error) -> Result<Choice<Op>> {
        let final_error = Cell::new(None);
        let working = self.first_to_succeed(task, |plan| match plan(stream, args) {
            Err(error) if !matches!(error.kind(), ErrorKind::OutOfMemory | ErrorKind::Unsupported) => {
                final_error.set(Some(error));
                Ok(())
            }
            outcome => outcome,
        });
        final_error.take().map_or(working.map_err(|_| error), Err)
    }

    #[cold]
    pub(super) fn first_to_succeed(
        &self,
        task: &Task<Op>,
        attempt: impl Fn(&Plan<Op>) -> Result<()>,
    ) -> Result<Choice<Op>> {
        let (mut last_error, mut shortage) = (None, None);
        for entry in self.in_order(task) {
            match entry.plan(task).and_then(|plan| attempt(&plan).map(|()| plan)) {
                Ok(plan) => return Ok(Choice { is_temporary: shortage.is_some(), ..Choice::of(entry, task, plan) }),
                Err(error) if error.kind() == ErrorKind::OutOfMemory => {
                    shortage = Some(log_refusal(entry.name(), error))
                }
                Err(error) => last_error = Some(log_refusal(entry.name(), error)),
            }
        }
        Err(shortage.or(last_error).unwrap_or_else(no_solver::<Op>))
    }

    /// Plans a solution that a search has named, perhaps in another process.
    pub fn plan_solution(&self, task: &Task<Op>, solution: &Solution) -> Result<Choice<Op>> {
        let entry = self.entry(solution)?;
        let plan = match solution.variant {
            Solution::DEFAULT_VARIANT => Some(entry.plan(task)?),
            variant => entry.variants(task)?.into_iter().nth(variant),
        };
        Ok(Choice::of(entry, task, plan.ok_or_else(|| error!(Unsupported, "there is no solution {solution}"))?))
    }

    /// The plan that a solution names. Where this device has no such plan for the task, it is the usual choice.
    pub fn choose_solution(&self, task: &Task<Op>, solution: &Solution) -> Result<Arc<Choice<Op>>> {
        let Some(place) = self.entries.iter().position(|entry| entry.name() == solution.solver) else {
            return self.choose(task);
        };
        let cache = self.solutions.get_or_init(|| Cache::new(CACHED_PLANS));
        let key = (task.clone(), place, solution.variant);
        if let Some(choice) = cache.get(&key) {
            return Ok(choice);
        }
        let winner = self.searched(task).filter(|choice| choice.ranking[0].solution == *solution);
        let choice = match winner.map_or_else(|| self.plan_solution(task, solution).map(Arc::new), Ok) {
            Ok(choice) => choice,
            Err(error) if error.kind() == ErrorKind::OutOfMemory => return self.choose(task),
            Err(error) => {
                log_refusal(&solution.solver, error);
                self.choose(task)?
            }
        };
        if !choice.is_temporary && !memory::is_exhausted() {
            cache.insert(key, Arc::clone(&choice));
        }
        Ok(choice)
    }

    /// Runs a plan of the caller's choosing, or the first that works if it fails for lack of memory or support.
    pub(crate) fn run_choice(
        &self,
        stream: Stream,
        task: &Task<Op>,
        choice: &Choice<Op>,
        args: &Op::Args,
    ) -> Result<()> {
        match (choice.plan)(stream, args) {
            Err(error) if matches!(error.kind(), ErrorKind::OutOfMemory | ErrorKind::Unsupported) => {
                self.retry(stream, task, args, error).map(drop)
            }
            outcome => outcome,
        }
    }

    pub(super) fn entry(&self, solution: &Solution) -> Result<&dyn Entry<Op>> {
        let entry = self.entries.iter().find(|entry| entry.name() == solution.solver);
        entry.map(Box::as_ref).ok_or_else(|| error!(Unsupported, "the device has no solver {}", solution.solver))
    }

    /// Makes `choice` the task's plan for later calls.
    pub fn remember(&self, task: &Task<Op>, choice: Choice<Op>) -> Arc<Choice<Op>> {
        log::info(format_args!("{} takes {:?}", choice.solver, task.problem));
        let choice = Arc::new(choice);
        if !choice.is_temporary && !memory::is_exhausted() {
            self.choices().insert(task.clone(), Arc::clone(&choice));
        }
        choice
    }
}

pub(super) fn log_refusal(solver: &str, error: Error) -> Error {
    let error = error.about(solver);
    log::info(&error);
    error
}

pub(super) fn no_solver<Op: Operation>() -> Error {
    error!(Unsupported, "no solver for {} is left; see ANYROC_SKIP_SOLVERS", Op::NAME)
}
