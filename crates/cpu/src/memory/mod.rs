//! Bounds-checked views (the only access to the caller's buffers), scratch memory and prefetching.

mod access;
pub mod cache;
mod forms;
mod prefetch;
mod scratch;
mod view;

pub use access::store_fence;
pub use forms::{Form, FormKey, Forms};
pub use prefetch::Prefetcher;
pub use scratch::{Scratch, collect, try_collect};
pub use view::{View, ViewMut};
