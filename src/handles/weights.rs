//! What a set of prepared weights holds.

use std::sync::Arc;

use anyroc_core::device::Device;
use anyroc_core::tensor::{Input, Tensor};
use anyroc_cpu::Prepared;

#[derive(Clone)]
pub struct Weights {
    pub device: &'static dyn Device,
    pub tensor: Tensor,
    /// The caller's, which it keeps unchanged.
    pub buffer: Input,
    /// On the CPU, the plans and their packed copies.
    pub prepared: Option<Arc<Prepared>>,
}
