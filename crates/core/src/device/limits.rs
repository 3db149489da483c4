//! A device's settings for the kernels that it runs.

use crate::error::Result;

/// CUDA and HIP use the same numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[repr(i32)]
pub enum Limit {
    /// Of each thread.
    StackBytes = 0,
    PrintfBytes = 1,
    HeapBytes = 2,
}

pub trait Limits {
    fn limit(&self, limit: Limit) -> Result<usize>;
    fn set_limit(&self, limit: Limit, bytes: usize) -> Result<()>;
    /// Passes on one of the `hipDeviceSchedule` flags, which say how a thread waits, where that can have an effect.
    fn hint_schedule(&self, _flags: u32) {}
}
