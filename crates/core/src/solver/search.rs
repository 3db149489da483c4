//! The timed search behind MIOpen's Find.

use std::sync::Arc;
use std::time::Duration;

use super::dispatcher::{log_refusal, no_solver};
use super::{Choice, Dispatcher, Ranked, Solution, Stream, Task};
use crate::error::{Error, ErrorKind, Result};
use crate::host::thread;
use crate::log;
use crate::ops::Operation;

/// Runs some work up to a number of times, and returns the device time of one run.
pub type Stopwatch<'a> = &'a dyn Fn(&dyn Fn() -> Result<()>, u32) -> Result<Duration>;

/// Keeps one device's search results for later processes, like MIOpen's find-db. It may drop any of them.
pub trait FindDb: Sync {
    fn read(&self, key: &str) -> Option<String>;
    fn write(&self, key: &str, record: &str);
}

/// A recorded winner that takes this many times its recorded time is no longer the same plan, or no longer good.
const STALE_FACTOR: f64 = 1.3;

/// Compilers recurse deeply, and expect the stack of a main thread.
const PLANNER_STACK_BYTES: usize = 8 << 20;

/// A plan in a search.
struct Candidate<Op: Operation> {
    choice: Choice<Op>,
    variant: usize,
    /// The best so far.
    time: Option<Duration>,
}

impl<Op: Operation> Candidate<Op> {
    fn new(choice: Choice<Op>, variant: usize) -> Self {
        Self { choice, variant, time: None }
    }

    fn ranked(&self) -> Ranked {
        let solution = Solution { solver: self.choice.solver.into(), variant: self.variant };
        Ranked { solution, time: self.time.unwrap_or_default() }
    }
}

/// After each round, only the plans within this factor of the best stay in. Clear losers cost one timed run.
const MARGINS: [f64; 4] = [3.0, 1.5, 1.2, 1.0];

/// A short plan may run several times in one measurement, to amortise the timer's overhead.
const SHORTEST_MEASUREMENT: Duration = Duration::from_micros(300);
const MAX_REPEATS: u32 = 8;

impl<Op: Operation> Dispatcher<Op> {
    /// Times every solver's plans on the caller's buffers, overwriting the output, and keeps the fastest for later
    /// calls, with a ranking of them all. A task that was searched before costs one lookup.
    pub fn search(
        &self,
        stream: Stream,
        problem: Op,
        args: &Op::Args,
        stopwatch: Stopwatch,
        find_db: Option<&dyn FindDb>,
    ) -> Result<Arc<Choice<Op>>> {
        let task = Task::new(problem, args)?;
        if let Some(known) = self.searched(&task) {
            return Ok(known);
        }
        let measure = |candidate: &mut Candidate<Op>| {
            let repeats = candidate.time.map_or(1, repeats_for);
            let time = stopwatch(&|| (candidate.choice.plan)(stream, args), repeats)?;
            candidate.time = Some(candidate.time.map_or(time, |best| best.min(time)));
            Ok(())
        };
        // A deterministic problem must not have its plan chosen by timing, in this process or an earlier one.
        let find_db = find_db.filter(|_| !task.is_deterministic());
        let key = self.find_db_key(&task);
        if let Some(choice) = find_db.and_then(|find_db| self.restore(&task, &find_db.read(&key)?, &measure)) {
            return Ok(self.remember(&task, choice));
        }

        let mut lacked_memory = false;
        let choice = time_in_rounds(self.candidates(&task, stream, args, &mut lacked_memory)?, &measure)?;
        // A later process may have the memory for a better plan.
        if let Some(find_db) = find_db.filter(|_| !lacked_memory) {
            find_db.write(&key, &Vec::from_iter(choice.ranking.iter().map(Ranked::to_string)).join(" "));
        }
        Ok(self.remember(&task, choice))
    }

    fn find_db_key(&self, task: &Task<Op>) -> String {
        format!("{:?} {task:?}", self.entries().iter().map(|entry| entry.name()).collect::<Vec<_>>())
    }

    /// Drops the result of an earlier search, here and in the find database.
    pub fn forget(&self, task: &Task<Op>, find_db: Option<&dyn FindDb>) {
        self.choices().remove(task);
        let key = self.find_db_key(task);
        if let Some(find_db) = find_db.filter(|find_db| find_db.read(&key).is_some_and(|record| !record.is_empty())) {
            find_db.write(&key, "");
        }
    }

    /// The winner of an earlier search.
    pub fn searched(&self, task: &Task<Op>) -> Option<Arc<Choice<Op>>> {
        self.choices().get(task).filter(|choice| !choice.ranking.is_empty())
    }

    /// The plan that a record names, if it is still as fast as it was. It is not timed again if timing it would start a
    /// library, which takes far longer than the rest of a search.
    fn restore(&self, task: &Task<Op>, record: &str, measure: TimeOnce<Op>) -> Option<Choice<Op>> {
        let mut ranking = record.split(' ').map(str::parse).collect::<Result<Vec<Ranked>>>().ok()?;
        let Ranked { solution, time } = ranking.first()?.clone();
        let entry = self.entry(&solution).ok()?;
        if let Some(plan) = entry.deferred(task, solution.variant) {
            return Some(Choice { ranking, ..Choice::of(entry, task, plan) });
        }
        let limit = time.mul_f64(STALE_FACTOR);
        let if_fast = |choice| {
            let mut candidate = Candidate::new(choice, solution.variant);
            let is_fast = MARGINS.iter().any(|_| measure(&mut candidate).is_ok() && candidate.time <= Some(limit));
            is_fast.then_some(candidate)
        };
        // Variant 0 is usually the solver's default plan, and listing them all may compile ones that the search
        // skipped.
        let default = || if_fast(Choice::of(entry, task, entry.plan(task).ok()?));
        let default = (solution.variant == 0).then(default).flatten();
        let winner = default.or_else(|| if_fast(self.plan_solution(task, &solution).ok()?))?;
        ranking[0] = winner.ranked();
        Some(Choice { ranking, ..winner.choice })
    }

    /// The plans that survive one untimed warm-up run. There is at least one.
    fn candidates(
        &self,
        task: &Task<Op>,
        stream: Stream,
        args: &Op::Args,
        lacked_memory: &mut bool,
    ) -> Result<Vec<Candidate<Op>>> {
        if task.is_deterministic() {
            return Ok(vec![Candidate::new(self.first_to_succeed(task, |plan| plan(stream, args))?, 0)]);
        }
        let (promising, others): (Vec<_>, Vec<_>) =
            self.entries().iter().map(Box::as_ref).partition(|entry| entry.is_worth_timing(task));
        let (mut candidates, mut last_error) = (Vec::new(), None);
        for entries in [promising, others] {
            if !candidates.is_empty() {
                break;
            }
            // Planning compiles kernels and starts vendors' libraries, so each solver gets a thread if it can.
            let planned = thread::parallel_map(PLANNER_STACK_BYTES, &entries, |&entry| self.variants(entry, task));
            for (entry, variants) in entries.iter().zip(planned) {
                let mut note = |error: Error| {
                    *lacked_memory |= error.kind() == ErrorKind::OutOfMemory;
                    last_error = Some(log_refusal(entry.name(), error));
                };
                for (variant, plan) in variants.map_err(&mut note).unwrap_or_default().into_iter().enumerate() {
                    match plan(stream, args) {
                        Ok(()) => candidates.push(Candidate::new(Choice::of(*entry, task, plan), variant)),
                        Err(error) => note(error),
                    }
                }
            }
        }
        if candidates.is_empty() { Err(last_error.unwrap_or_else(no_solver::<Op>)) } else { Ok(candidates) }
    }
}

/// Times a plan once more and keeps its best time.
type TimeOnce<'a, Op> = &'a dyn Fn(&mut Candidate<Op>) -> Result<()>;

/// Times the candidates in rounds, and gives the fastest with the ranking.
fn time_in_rounds<Op: Operation>(mut candidates: Vec<Candidate<Op>>, measure: TimeOnce<Op>) -> Result<Choice<Op>> {
    let mut ranking = Vec::new();
    let mut rank = |candidate: &Candidate<Op>, outcome| {
        let ranked = candidate.ranked();
        log::info(format_args!(
            "{} variant {} {outcome} at {:?}",
            candidate.choice.solver, candidate.variant, ranked.time
        ));
        ranking.push(ranked);
    };
    for (round, margin) in MARGINS.into_iter().enumerate() {
        // Even a lone plan gets the second round, which repeats short work.
        if round > 1 && candidates.len() == 1 {
            break;
        }
        candidates.iter_mut().try_for_each(measure)?;
        candidates.sort_by_key(|candidate| candidate.time);
        let cut = candidates[0].time.map(|best| best.mul_f64(margin));
        candidates.extract_if(1.., |candidate| candidate.time > cut).for_each(|loser| rank(&loser, "loses"));
    }
    candidates[1..].iter().for_each(|tied| rank(tied, "loses"));
    rank(&candidates[0], "wins");
    // The winner came last, and must stay ahead of any that tie with it.
    ranking.rotate_right(1);
    ranking.sort_by_key(|ranked| ranked.time);
    Ok(Choice { ranking, ..candidates.swap_remove(0).choice })
}

fn repeats_for(time: Duration) -> u32 {
    (SHORTEST_MEASUREMENT.div_duration_f64(time) as u32).clamp(1, MAX_REPEATS)
}

#[cfg(test)]
mod tests {
    use std::cell::Cell;
    use std::collections::HashMap;
    use std::sync::Mutex;
    use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

    use super::*;
    use crate::solver::{Plan, Solver};
    use crate::tensor::Input;

    /// Its plans do nothing but add their microseconds, times a slowdown, to a clock.
    #[derive(Clone, Debug, PartialEq, Eq, Hash)]
    struct Wait;

    struct Clock {
        elapsed: Cell<u64>,
        slowdown: u64,
        runs: Cell<usize>,
    }

    impl Operation for Wait {
        type Args = Clock;
        const NAME: &'static str = "wait";

        fn buffers(&self, _: &Clock) -> impl IntoIterator<Item = (Input, usize)> {
            []
        }
    }

    fn taking(microseconds: u64) -> Plan<Wait> {
        Box::new(move |_, clock| {
            clock.elapsed.update(|elapsed| elapsed + microseconds * clock.slowdown);
            clock.runs.update(|runs| runs + 1);
            Ok(())
        })
    }

    impl FindDb for Mutex<HashMap<String, String>> {
        fn read(&self, key: &str) -> Option<String> {
            self.lock().unwrap().get(key).cloned()
        }

        fn write(&self, key: &str, record: &str) {
            self.lock().unwrap().insert(key.into(), record.into());
        }
    }

    /// The winner's microseconds and the number of runs, in a new process.
    fn search(find_db: &dyn FindDb, slowdown: u64) -> (u128, usize) {
        let mut dispatcher = Dispatcher::default();
        dispatcher.add(&(), Solver::exact("first", |_, _| Ok(taking(900))));
        let second = Solver::exact("second", |_, _| Ok(taking(800)));
        dispatcher.add(&(), second.with_variants(|_, _| Ok(vec![taking(800), taking(500)])));
        let clock = Clock { elapsed: Cell::new(0), slowdown, runs: Cell::new(0) };
        let stopwatch: Stopwatch = &|work, _| {
            clock.elapsed.set(0);
            work().map(|()| Duration::from_micros(clock.elapsed.get()))
        };
        let choice = dispatcher.search(Stream::NULL, Wait, &clock, stopwatch, Some(find_db)).unwrap();
        (choice.time().unwrap().as_micros(), clock.runs.get())
    }

    #[test]
    fn a_search_ranks_every_plan_and_each_can_be_planned_again_from_its_text() {
        let mut dispatcher = Dispatcher::default();
        dispatcher.add(&(), Solver::exact("first", |_, _| Ok(taking(4000))));
        let second = Solver::exact("second", |_, _| Ok(taking(800)));
        dispatcher.add(&(), second.with_variants(|_, _| Ok(vec![taking(800), taking(500)])));
        let clock = Clock { elapsed: Cell::new(0), slowdown: 1, runs: Cell::new(0) };
        let stopwatch: Stopwatch = &|work, _| {
            clock.elapsed.set(0);
            work().map(|()| Duration::from_micros(clock.elapsed.take()))
        };
        let choice = dispatcher.search(Stream::NULL, Wait, &clock, stopwatch, None).unwrap();
        let texts = Vec::from_iter(choice.ranking.iter().map(Ranked::to_string));
        assert_eq!(texts, ["second:1=500000", "second:0=800000", "first:0=4000000"]);

        let task = Task { problem: Wait, aligned: true };
        for Ranked { solution, time } in texts.iter().map(|text| text.parse().unwrap()) {
            let plan = dispatcher.plan_solution(&task, &solution).unwrap().plan;
            assert_eq!(stopwatch(&|| plan(Stream::NULL, &clock), 1).unwrap(), time);
        }
        for unknown in ["second:2", "third:0"] {
            assert!(dispatcher.plan_solution(&task, &unknown.parse().unwrap()).is_err());
        }
        // A name that means nothing here gets the winner.
        for (name, microseconds) in [("first:0", 4000), ("second:0", 800), ("second:2", 500), ("third:0", 500)] {
            let choice = dispatcher.choose_solution(&task, &name.parse().unwrap()).unwrap();
            assert_eq!(stopwatch(&|| (choice.plan)(Stream::NULL, &clock), 1).unwrap().as_micros(), microseconds);
        }
        let best_of_each = Vec::from_iter(choice.solutions(&task).iter().map(Ranked::to_string));
        assert_eq!(best_of_each, ["second:1=500000", "first:0=4000000"]);
    }

    #[test]
    fn costs_order_solvers_and_cut_the_search_of_a_distant_one() {
        let mut dispatcher = Dispatcher::default();
        let solver =
            |name| Solver::exact(name, |_, _| Ok(taking(1))).with_variants(|_, _| Ok(vec![taking(1), taking(2)]));
        dispatcher.add(&(), solver("unsuited").suited_to(|_, _| false).with_cost(|_, _| Some(10.0)));
        dispatcher.add(&(), solver("distant").with_cost(|_, _| Some(14.0)));
        dispatcher.add(&(), solver("uncosted"));
        dispatcher.add(&(), solver("close").with_cost(|_, _| Some(12.0)));
        let task = Task { problem: Wait, aligned: true };
        let describe = |entry| (dispatcher.variants(entry, &task).unwrap().len(), entry.name());
        let order = Vec::from_iter(dispatcher.in_order(&task).into_iter().map(describe));
        assert_eq!(order, [(2, "close"), (1, "distant"), (2, "uncosted"), (2, "unsuited")]);
    }

    #[test]
    fn a_record_of_a_solvers_default_plans_nothing_else() {
        let find_db = Mutex::new(HashMap::<String, String>::new());
        let search = |solver| {
            let mut dispatcher = Dispatcher::default();
            dispatcher.add(&(), solver);
            let clock = Clock { elapsed: Cell::new(0), slowdown: 1, runs: Cell::new(0) };
            let stopwatch: Stopwatch = &|work, _| work().map(|()| Duration::from_micros(clock.elapsed.take()));
            dispatcher.search(Stream::NULL, Wait, &clock, stopwatch, Some(&find_db)).unwrap().time()
        };
        let solver = || Solver::exact("only", |_, _| Ok(taking(500)));
        assert_eq!(search(solver()), Some(Duration::from_micros(500)));
        assert_eq!(search(solver().with_variants(|_, _| Ok(vec![taking(400)]))), Some(Duration::from_micros(500)));
    }

    #[test]
    fn a_record_leaves_the_start_of_a_library_to_the_first_call() {
        let find_db = Mutex::new(HashMap::<String, String>::new());
        let clock = Clock { elapsed: Cell::new(0), slowdown: 1, runs: Cell::new(0) };
        let search = || {
            let started: &AtomicBool = Box::leak(Box::default());
            let solver = Solver::exact("library", |_: &AtomicBool, _| Ok(taking(800))).with_variants(|started, _| {
                started.store(true, Relaxed);
                Ok(vec![taking(800), taking(500)])
            });
            let mut dispatcher = Dispatcher::default();
            dispatcher.add(started, solver.started_if(|started| started.load(Relaxed)));
            let stopwatch: Stopwatch = &|work, _| {
                clock.elapsed.set(0);
                work().map(|()| Duration::from_micros(clock.elapsed.take()))
            };
            let time = dispatcher.search(Stream::NULL, Wait, &clock, stopwatch, Some(&find_db)).unwrap().time();
            assert_eq!(time, Some(Duration::from_micros(500)));
            let was_started = started.load(Relaxed);
            dispatcher.run(Stream::NULL, Wait, &clock).unwrap();
            (was_started, clock.elapsed.take())
        };
        assert_eq!(search(), (true, 500));
        assert_eq!(search(), (false, 500));
        find_db.lock().unwrap().values_mut().for_each(|record| *record = "library:2=500000".into());
        assert_eq!(search(), (false, 800));
    }

    #[test]
    fn a_record_saves_the_search_unless_it_is_stale_or_damaged() {
        let find_db = Mutex::new(HashMap::<String, String>::new());
        let (time, full_search) = search(&find_db, 1);
        assert_eq!(time, 500);
        assert_eq!(search(&find_db, 1), (500, 1));
        assert_eq!(search(&find_db, 2), (1000, MARGINS.len() + full_search));
        find_db.lock().unwrap().values_mut().for_each(|record| *record = "second:7=x".into());
        assert_eq!(search(&find_db, 1), (500, full_search));
    }
}
