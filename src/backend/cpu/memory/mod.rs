//! The only way from the caller's buffers to values: bounds-checked views, and scratch memory.

mod access;
mod convert;
mod floats;
mod lookahead;
mod scratch;
mod view;

pub use access::finish_streaming;
pub use convert::{narrow_run, widen_run};
pub use floats::Floats;
pub use lookahead::Lookahead;
pub use scratch::{Scratch, collect, try_collect};
pub use view::{View, ViewMut, scalar};
