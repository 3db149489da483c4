//! Serialisable identities of plans.

use std::fmt;
use std::str::FromStr;
use std::time::Duration;

use crate::error;
use crate::error::{Error, Result};

/// A solver and the number of one of its variants for a task. Its text is `solver:variant`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Solution {
    pub solver: String,
    pub variant: usize,
}

impl Solution {
    /// The variant that stands for the solver's default plan, which needs no search.
    pub const DEFAULT_VARIANT: usize = usize::MAX;
}

/// A solution with the best time that a search measured for it. Its text is `solver:variant=nanoseconds`.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Ranked {
    pub solution: Solution,
    pub time: Duration,
}

impl fmt::Display for Solution {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}:{}", self.solver, self.variant)
    }
}

impl fmt::Display for Ranked {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{}={}", self.solution, self.time.as_nanos())
    }
}

impl FromStr for Solution {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        split_number(text, ':').map(|(solver, variant)| Self { solver: solver.into(), variant })
    }
}

impl FromStr for Ranked {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self> {
        let (solution, nanoseconds) = split_number(text, '=')?;
        Ok(Self { solution: solution.parse()?, time: Duration::from_nanos(nanoseconds) })
    }
}

fn split_number<N: FromStr>(text: &str, separator: char) -> Result<(&str, N)> {
    let parts = text.rsplit_once(separator).and_then(|(head, number)| Some((head, number.parse().ok()?)));
    parts.ok_or_else(|| error!(InvalidValue, "{text:?} does not name a solution"))
}
