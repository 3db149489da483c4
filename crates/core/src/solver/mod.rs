//! Solvers turn problems into plans; a dispatcher chooses among them and remembers the choice.

mod catalog;
mod dispatcher;
mod plan;
mod search;
mod solution;

pub use catalog::{Catalog, Dispatchable};
pub use dispatcher::{Choice, Dispatcher, Entry};
pub use plan::{Accuracy, Plan, Solver, Stream, Task};
pub use search::{FindDb, Stopwatch};
pub use solution::{Ranked, Solution};
