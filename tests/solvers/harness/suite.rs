//! The tests of one operation, and the count of cases that each of its solvers took.

use std::collections::BTreeMap;
use std::io::Write;
use std::sync::{Mutex, PoisonError};

use anyroc_core::solver::Dispatchable;

use super::arena::device;
use super::driver::Verdict;
use super::{Case, Random};

/// Declares an operation's tests, each as `name: cases, generator;`. They run side by side, and the last to finish
/// checks that every solver took some case.
#[macro_export]
macro_rules! suite {
    ($($name:ident: $cases:expr, $generate:expr;)+) => {
        static SUITE: $crate::harness::Suite = $crate::harness::Suite::new([$(stringify!($name)),+].len());
        $(#[test]
        fn $name() {
            SUITE.run(stringify!($name), $cases, &$generate);
        })+
    };
}

type Counts = BTreeMap<&'static str, usize>;

/// The tests that have yet to finish, and the counts of the others.
pub struct Suite(Mutex<(usize, Counts)>);

impl Suite {
    pub const fn new(tests: usize) -> Self {
        Self(Mutex::new((tests, Counts::new())))
    }

    /// A wrong solver does not stop the test, so one run shows the first failure of each.
    pub fn run<Op: Dispatchable>(&self, test: &str, cases: usize, generate: &dyn Fn(&mut Random) -> Case<Op>) {
        let (mut counts, mut failures) = (Counts::new(), BTreeMap::new());
        for (seed, mut random) in Random::series(test, cases) {
            for (solver, verdict) in generate(&mut random).check_solvers(&mut random) {
                *counts.entry(solver).or_default() += usize::from(!matches!(verdict, Verdict::Refused));
                if let Verdict::Wrong(error) = verdict {
                    failures.entry(solver).or_insert((0, format!("ANYROC_TEST_SEED={seed}: {error}"))).0 += 1;
                }
            }
        }
        println!("{}", summary(test, &counts));
        let mut errors: Vec<_> = failures
            .iter()
            .map(|(solver, (count, first))| format!("{solver} failed {count} of {} cases. {first}", counts[solver]))
            .collect();
        if let Some(totals) = self.finish(counts) {
            // Straight to stderr, which the test runner does not hide.
            let _ = writeln!(std::io::stderr(), "{}", summary(Op::NAME, &totals));
            for entry in device().catalog().of::<Op>().entries() {
                if let Err(reason) = entry.availability() {
                    let _ = writeln!(std::io::stderr(), "skipped solver {}: {reason}", entry.name());
                }
            }
            // Which solutions MIOpen has depends on the card, and on who built it.
            let idle = totals.iter().filter(|(solver, count)| **count == 0 && !solver.starts_with("miopen"));
            let idle = idle.filter(|_| Random::scale() >= 1.0);
            errors.extend(idle.map(|(solver, _)| format!("{solver} took no case in any test of {}", Op::NAME)));
        }
        assert!(errors.is_empty(), "{}", errors.join("\n\n"));
    }

    /// Gives the totals to the last test.
    fn finish(&self, counts: Counts) -> Option<Counts> {
        let (unfinished, totals) = &mut *self.0.lock().unwrap_or_else(PoisonError::into_inner);
        counts.into_iter().for_each(|(solver, count)| *totals.entry(solver).or_default() += count);
        *unfinished -= 1;
        (*unfinished == 0).then(|| totals.clone())
    }
}

fn summary(subject: &str, counts: &Counts) -> String {
    let counts: Vec<_> = counts.iter().map(|(solver, count)| format!("{solver} {count}")).collect();
    format!("cases of {subject}: {}", counts.join(", "))
}
