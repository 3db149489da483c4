//! The only way from the caller's buffers to values: bounds-checked views, and scratch memory.

mod access;
mod scratch;
mod view;

pub use access::finish_streaming;
pub use scratch::Scratch;
pub use view::{View, ViewMut, scalar};
