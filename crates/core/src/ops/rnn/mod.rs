//! Recurrent networks.
//!
//! An [`Rnn`] is a whole pass. Forward, each of its layers is a [`Projected`], whose general solver is one GEMM for the
//! inputs of all steps and a [`Recurrence`]. That one's general solver is a GEMM and a [`CellStep`] for each step.

mod batches;
mod network;
mod problem;
mod recurrence;
mod repack;
mod spaces;

pub use batches::{Batches, Sequences, Span, TimeStep};
pub use network::{Cell, Network, Parameter, Settings};
pub use problem::{Arrangement, Pass, Rnn, RnnArgs};
pub use recurrence::{CellStep, CellStepArgs, Layer, Projected, ProjectedArgs, Recurrence, RecurrenceArgs};
pub use repack::{Repack, RepackArgs};
pub use spaces::{Saved, Spaces};
