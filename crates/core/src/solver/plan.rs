//! What a back end implements.

use crate::error::Result;
use crate::ops::Operation;
use crate::tensor::VECTOR_BYTES;

/// A `hipStream_t`: the vendor's own stream on a GPU.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Stream(pub usize);

impl Stream {
    pub const NULL: Self = Self(0);
    /// Names a different stream on each thread.
    pub const PER_THREAD: Self = Self(2);

    /// Whether this is the null, legacy or per-thread stream.
    pub fn is_built_in(self) -> bool {
        self.0 <= 2
    }
}

/// The plan cache's key, and all that a plan may depend on. It dereferences to the problem.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Task<Op> {
    pub problem: Op,
    /// Whether every buffer starts at a multiple of [`VECTOR_BYTES`].
    pub aligned: bool,
}

impl<Op: Operation> Task<Op> {
    pub fn new(problem: Op, args: &Op::Args) -> Result<Self> {
        let mut task = Self { problem, aligned: false };
        task.bind(args).map(|()| task)
    }

    /// Checks that the buffers fit the problem, which is what lets a plan trust them, and notes their alignment.
    /// It works in place, because moving a problem is a large part of a tiny call.
    pub fn bind(&mut self, args: &Op::Args) -> Result<()> {
        self.problem.check_aliasing(args)?;
        self.aligned = Self::check_extents(&self.problem, args);
        Ok(())
    }

    /// Panics unless the buffers cover the problem, and says whether they are aligned.
    #[inline(always)]
    pub(crate) fn check_extents(problem: &Op, args: &Op::Args) -> bool {
        let mut address_bits = 0;
        problem.buffers(args).into_iter().for_each(|(buffer, needed)| {
            assert!(buffer.bytes() >= needed, "a {} reaches beyond one of its buffers", Op::NAME);
            address_bits |= if needed > 0 { buffer.address() } else { 0 };
        });
        address_bits % VECTOR_BYTES == 0
    }
}

impl<Op> std::ops::Deref for Task<Op> {
    type Target = Op;

    fn deref(&self) -> &Op {
        &self.problem
    }
}

/// Queues one task's work on a stream. It gets all its scratch memory before it writes any output, so that another
/// solver can take over when memory is short.
pub type Plan<Op> = Box<dyn Fn(Stream, &<Op as Operation>::Args) -> Result<()> + Send + Sync>;

/// Every solver keeps each output within 1e-4 of the sum of its own terms' magnitudes, plus the output type's rounding.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Accuracy {
    /// Also no worse than plain arithmetic in the accumulator's type, so exact where no product or partial sum rounds.
    Exact,
    /// Promises only that bound, so it may use Winograd or an FFT.
    Bounded,
}

type Planner<D, Op, Made> = fn(&'static D, &Task<Op>) -> Result<Made>;

/// One way to do an operation on a device of type `D`. It refuses a task with an `Unsupported` error that says why.
pub struct Solver<D: 'static, Op: Operation> {
    pub(super) name: &'static str,
    pub(super) accuracy: Accuracy,
    pub(super) plan: Planner<D, Op, Plan<Op>>,
    pub(super) variants: Option<Planner<D, Op, Vec<Plan<Op>>>>,
    pub(super) suits: fn(&D, &Task<Op>) -> bool,
    pub(super) is_worth_timing: fn(&D, &Task<Op>) -> bool,
    pub(super) cost: fn(&D, &Task<Op>) -> Option<f64>,
    pub(super) availability: fn(&'static D) -> Result<()>,
    pub(super) is_started: fn(&D) -> bool,
    pub(super) workspace_bytes: fn(&Task<Op>) -> usize,
}

impl<D, Op: Operation> Solver<D, Op> {
    pub const fn exact(name: &'static str, plan: Planner<D, Op, Plan<Op>>) -> Self {
        Self {
            name,
            accuracy: Accuracy::Exact,
            plan,
            variants: None,
            suits: |_, _| true,
            is_worth_timing: |_, _| true,
            cost: |_, _| None,
            availability: |_| Ok(()),
            is_started: |_| true,
            workspace_bytes: |_| 0,
        }
    }

    pub const fn bounded(name: &'static str, plan: Planner<D, Op, Plan<Op>>) -> Self {
        Self { accuracy: Accuracy::Bounded, ..Self::exact(name, plan) }
    }

    /// For a composite, on a device where one of its steps may be a bounded solver.
    pub const fn with_bounded_steps(self) -> Self {
        Self { accuracy: Accuracy::Bounded, ..self }
    }

    /// Gives a timed search several plans to try in place of the solver's default.
    pub const fn with_variants(self, variants: Planner<D, Op, Vec<Plan<Op>>>) -> Self {
        Self { variants: Some(variants), ..self }
    }

    /// Says where the solver is expected to beat those listed after it. Elsewhere it runs only if it wins a timed
    /// search, or if nothing that suits takes the task.
    pub const fn suited_to(self, suits: fn(&D, &Task<Op>) -> bool) -> Self {
        Self { suits, ..self }
    }

    /// Says where the solver could win a timed search, and so is worth a compile. Elsewhere it is
    /// timed only if no other takes the task.
    pub const fn timed_if(self, is_worth_timing: fn(&D, &Task<Op>) -> bool) -> Self {
        Self { is_worth_timing, ..self }
    }

    /// Gives a model's estimate of the time, in a unit that the operation's solvers share, or `None` for a task that the
    /// solver refuses. Solvers with an estimate are tried cheapest first, starting from the first one's place in the list.
    pub const fn with_cost(self, cost: fn(&D, &Task<Op>) -> Option<f64>) -> Self {
        Self { cost, ..self }
    }

    /// Asks a composite for a workspace, so that the plan cannot run out of memory after an earlier step has written.
    pub const fn with_workspace(self, workspace_bytes: fn(&Task<Op>) -> usize) -> Self {
        Self { workspace_bytes, ..self }
    }

    /// Says why the solver takes no task at all on this machine, such as a library that is not installed.
    pub const fn available_if(self, availability: fn(&'static D) -> Result<()>) -> Self {
        Self { availability, ..self }
    }

    /// For a library that is slow to start. If the find-db names this solver, the library starts at the first call.
    pub const fn started_if(self, is_started: fn(&D) -> bool) -> Self {
        Self { is_started, ..self }
    }
}
