//! Weights that the caller promises not to change, so that they are packed once and not on every call.

use std::sync::{Arc, Mutex, PoisonError};

use anyroc_core::error::Result;
use anyroc_core::ops::Operation;
use anyroc_core::ops::fused::FusedConvolution;
use anyroc_core::ops::matmul::Matmul;
use anyroc_core::solver::{Choice, Plan, Task};

use crate::memory::Forms;
use crate::{CPU, conv, matmul};

/// A model with changing input sizes makes a plan for each, and the least recently used one is dropped.
const MAX_PLANS: usize = 64;

type Plans<Op> = Mutex<Vec<(Task<Op>, Arc<Choice<Op>>)>>;

/// The plans for one tensor. Each packs it when it first runs, so every call must pass that same tensor.
#[derive(Default)]
pub struct Prepared {
    forms: Arc<Forms>,
    convolutions: Plans<FusedConvolution>,
    matmuls: [Plans<Matmul>; 2],
}

impl Prepared {
    pub fn convolution(&self, task: &Task<FusedConvolution>) -> Result<Arc<Choice<FusedConvolution>>> {
        choose(&self.convolutions, task, "cpu-conv-prepared", || conv::plan_prepared(&CPU, task, &self.forms))
    }

    /// `side` is 0 if the weights are `A`, and 1 for `B`. There is no plan for a problem that would gain nothing.
    pub fn matmul(&self, task: &Task<Matmul>, side: usize) -> Result<Option<Arc<Choice<Matmul>>>> {
        let plan = || matmul::plan_prepared(task, side, &self.forms);
        matmul::gains_by_preparing(task, side)
            .then(|| choose(&self.matmuls[side], task, "cpu-matmul-prepared", plan))
            .transpose()
    }
}

fn choose<Op: Operation>(
    plans: &Plans<Op>,
    task: &Task<Op>,
    name: &'static str,
    plan: impl FnOnce() -> Result<Plan<Op>>,
) -> Result<Arc<Choice<Op>>> {
    let mut plans = plans.lock().unwrap_or_else(PoisonError::into_inner);
    let entry = match plans.iter().rposition(|known| known.0 == *task) {
        Some(place) => plans.remove(place),
        None => (task.clone(), Arc::new(Choice::new(name, plan()?))),
    };
    if plans.len() == MAX_PLANS {
        plans.remove(0);
    }
    let choice = Arc::clone(&entry.1);
    plans.push(entry);
    Ok(choice)
}
