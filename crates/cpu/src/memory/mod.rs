//! The only way from the caller's buffers to values: bounds-checked views, and scratch memory.

mod access;
mod convert;
mod floats;
mod lookahead;
mod multiplier;
mod scratch;
mod view;
#[cfg(target_arch = "x86_64")]
mod zmm;

pub use access::finish_streaming;
pub use convert::{add_to_f64, narrow_run, widen_run};
pub use floats::Floats;
pub use lookahead::Lookahead;
pub(crate) use multiplier::with_multiplier;
pub use multiplier::{Multiplier, width};
pub use scratch::{Scratch, collect, try_collect};
pub use view::{View, ViewMut, scalar};
