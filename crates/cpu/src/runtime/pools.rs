//! Memory pools on the host. A pool keeps freed blocks up to its release threshold, which spares their page faults.

use std::sync::{Arc, LazyLock, Mutex, MutexGuard, PoisonError};

use anyroc_core::device::{Access, MemoryKind, Pool, PoolAttribute, Pools, Usage};
use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::solver::Stream;

use super::allocations::{Allocation, Block};
use super::node::HostNode;
use super::{capture, streams};
use crate::Cpu;

pub static DEFAULT: LazyLock<Arc<HostPool>> = LazyLock::new(|| HostPool::new(0));
static OF_GRAPHS: LazyLock<Arc<HostPool>> = LazyLock::new(|| HostPool::new(0));

pub struct HostPool {
    max_bytes: usize,
    state: Mutex<State>,
}

#[derive(Default)]
struct State {
    idle: Vec<Block>,
    /// By the attributes' numbers.
    values: [u64; 9],
}

/// It goes back to its pool when the last work that uses it is done.
struct Loan {
    pool: Arc<HostPool>,
    block: Option<Block>,
    bytes: usize,
}

impl State {
    fn value(&mut self, attribute: PoolAttribute) -> &mut u64 {
        &mut self.values[attribute as usize]
    }

    fn count(&mut self, [current, peak]: [PoolAttribute; 2], bytes: usize) {
        *self.value(current) += bytes as u64;
        *self.value(peak) = self.values[peak as usize].max(self.values[current as usize]);
    }

    fn trim(&mut self, kept_bytes: u64) {
        while *self.value(PoolAttribute::Reserved) > kept_bytes
            && let Some(block) = self.idle.pop()
        {
            *self.value(PoolAttribute::Reserved) -= block.bytes() as u64;
        }
    }
}

impl Drop for Loan {
    fn drop(&mut self) {
        let mut state = self.pool.lock();
        *state.value(PoolAttribute::Used) -= self.bytes as u64;
        state.idle.extend(self.block.take());
        let threshold = *state.value(PoolAttribute::ReleaseThreshold);
        state.trim(threshold);
    }
}

impl HostPool {
    fn new(max_bytes: usize) -> Arc<Self> {
        let mut state = State::default();
        state.values[PoolAttribute::FollowsEvents as usize..=PoolAttribute::AddsDependencies as usize].fill(1);
        Arc::new(Self { max_bytes: if max_bytes == 0 { usize::MAX } else { max_bytes }, state: Mutex::new(state) })
    }

    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn lend(self: &Arc<Self>, bytes: usize) -> Result<Allocation> {
        use PoolAttribute::{PeakReserved, PeakUsed, Reserved, Used};
        let mut state = self.lock();
        let room = self.max_bytes - *state.value(Used) as usize;
        ensure!(bytes <= room, OutOfMemory, "{bytes} bytes are more than the {room} that the pool has left");
        let block = match state.idle.iter().rposition(|block| (block.bytes() / 2..=block.bytes()).contains(&bytes)) {
            Some(index) => state.idle.swap_remove(index),
            None => Block::new(bytes).inspect(|_| state.count([Reserved, PeakReserved], bytes))?,
        };
        state.count([Used, PeakUsed], bytes);
        let (start, loan) = (block.address, Loan { pool: Arc::clone(self), block: Some(block), bytes });
        Ok(Allocation::owned_by(Arc::new(loan), MemoryKind::Device, start, bytes))
    }
}

pub fn allocate_for_graph(bytes: usize) -> Result<Allocation> {
    let mut block = OF_GRAPHS.lend(bytes)?;
    block.is_of_graph = true;
    Ok(block)
}

impl Usage for HostPool {
    fn attribute(&self, attribute: PoolAttribute) -> Result<u64> {
        Ok(*self.lock().value(attribute))
    }

    fn set_attribute(&self, attribute: PoolAttribute, value: u64) -> Result<()> {
        *self.lock().value(attribute) = value;
        Ok(())
    }

    fn trim(&self, kept_bytes: usize) -> Result<()> {
        self.lock().trim(kept_bytes as u64);
        Ok(())
    }
}

impl Pool for HostPool {
    fn allocate(self: Arc<Self>, stream: Stream, bytes: usize) -> Result<usize> {
        let stream = streams::checked(stream)?;
        if !capture::should_record(stream)? {
            return capture::refuse_unsafe_call().and_then(|()| Ok(self.lend(bytes)?.list()));
        }
        let block = allocate_for_graph(bytes)?;
        capture::record(stream, HostNode::Allocate(block.clone())).map(|()| block.list())
    }

    /// There is no other device.
    fn set_access(&self, _peer: usize, _access: Access) -> Result<()> {
        Ok(())
    }
}

impl Pools for Cpu {
    fn default_pool(&self) -> Result<Arc<dyn Pool>> {
        Ok(DEFAULT.clone())
    }

    fn create_pool(&self, max_bytes: usize) -> Result<Arc<dyn Pool>> {
        Ok(HostPool::new(max_bytes))
    }

    fn graph_memory(&self) -> Arc<dyn Usage> {
        OF_GRAPHS.clone()
    }
}
