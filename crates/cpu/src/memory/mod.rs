//! The only way from the caller's buffers to values: bounds-checked views, and scratch memory.

mod access;
pub mod cache;
mod prefetch;
mod scratch;
mod view;

pub use access::store_fence;
pub use prefetch::Prefetcher;
pub use scratch::{Scratch, collect, try_collect};
pub use view::{View, ViewMut};
