//! The only way from the caller's buffers to values: bounds-checked views, and scratch memory.

mod access;
pub mod cache;
mod convert;
mod floats;
mod prefetch;
mod scratch;
mod view;

pub use access::finish_streaming;
pub use convert::{add_to_f64, narrow_run, widen_run};
pub use floats::Floats;
pub use prefetch::Lookahead;
pub use scratch::{Scratch, collect, try_collect};
pub use view::{View, ViewMut, scalar};
