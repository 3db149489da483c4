//! The HIP runtime on the host, and the thread pool.

mod allocations;
mod capture;
mod device;
mod events;
mod graph;
mod lock;
pub mod pool;
mod queue;
pub(crate) mod streams;
