//! The limits that a program has set for its kernels.

use std::sync::atomic::{AtomicUsize, Ordering};

use anyroc_core::device::{Limit, Limits};
use anyroc_core::ensure;
use anyroc_core::error::Result;

use crate::Cpu;

/// By the limits' numbers. They start as on a GPU.
static LIMITS: [AtomicUsize; 3] = [AtomicUsize::new(1 << 10), AtomicUsize::new(1 << 20), AtomicUsize::new(8 << 20)];

impl Limits for Cpu {
    fn limit(&self, limit: Limit) -> Result<usize> {
        Ok(LIMITS[limit as usize].load(Ordering::Relaxed))
    }

    fn set_limit(&self, limit: Limit, bytes: usize) -> Result<()> {
        const MAX_STACK_BYTES: usize = 512 << 10;
        let is_refused = limit == Limit::StackBytes && bytes > MAX_STACK_BYTES;
        ensure!(!is_refused, InvalidValue, "a thread's stack has at most {MAX_STACK_BYTES} bytes");
        LIMITS[limit as usize].store(bytes, Ordering::Relaxed);
        Ok(())
    }
}
