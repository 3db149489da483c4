//! A graph on the host is the list of the calls that were recorded. A launch makes them in that order, which keeps
//! every order that streams and events can ask for.

use std::sync::{Arc, PoisonError};

use anyroc_core::device::{Executable, Graph};
use anyroc_core::error::Result;
use anyroc_core::solver::Stream;

use super::capture::{self, Node, Recorded};
use super::events;
use super::queue::{self, Step};
use super::streams::{self, IMMEDIATE};

impl Recorded {
    fn step(&self, index: usize) -> Option<Step> {
        let nodes = Arc::clone(&self.nodes);
        let work = Box::new(move |_| nodes[index].run());
        match self.nodes[index] {
            Node::Work(_) => Some(Step::Work(work)),
            Node::HostFunction(_) => Some(Step::HostFunction(work)),
            Node::Wait(event) => events::pending_end(event).map(Step::Wait),
        }
    }
}

impl Node {
    fn run(&self) -> Result<()> {
        match self {
            Self::Work(work) | Self::HostFunction(work) => work(IMMEDIATE),
            Self::Wait(_) => Ok(()),
        }
    }

    fn can_run_inline(&self) -> bool {
        match self {
            Self::Work(_) => true,
            Self::HostFunction(_) => false,
            Self::Wait(event) => events::pending_end(*event).is_none(),
        }
    }
}

impl Graph for Recorded {
    fn instantiate(self: Arc<Self>, _frees_on_launch: bool) -> Result<Arc<dyn Executable>> {
        Ok(self)
    }
}

impl Executable for Recorded {
    fn launch(&self, stream: Stream) -> Result<()> {
        let stream = streams::checked(stream)?;
        capture::refuse_implicit_wait(stream)?;
        let mut last_launch = self.last_launch.lock().unwrap_or_else(PoisonError::into_inner);
        let unfinished = last_launch.filter(|end| !end.is_reached());
        if unfinished.is_none()
            && self.nodes.iter().all(Node::can_run_inline)
            && let Some(outcome) = stream.run_inline(|| self.nodes.iter().try_for_each(Node::run))
        {
            return outcome;
        }
        let own = (0..self.nodes.len()).filter_map(|index| self.step(index));
        let steps = Vec::from_iter(unfinished.map(Step::Wait).into_iter().chain(own));
        if !steps.is_empty() {
            *last_launch = Some(queue::push(stream, steps)?);
        }
        Ok(())
    }
}
