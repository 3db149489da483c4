//! Weights that stay constant, which the CPU back end packs once.

use std::sync::Arc;

use anyroc_core::tensor::Input;
use anyroc_cpu::Prepared;

use crate::abi::miopen::{Described, miopenHandle_t, miopenStatus_t, miopenTensorDescriptor_t};
use crate::abi::prelude::*;
use crate::handles::{MiopenContext, Weights};

/// A filter or a matrix that the caller has promised not to change.
pub type anyroc_weights_t = Token<Weights>;

/// The weights of a call, and what is kept of them if they are constant and the device gains by that.
pub(super) type WeightsOperand = (Described<Input>, Option<Arc<Prepared>>);

/// Declares `w` constant. It is not copied, and must stay valid and unchanged until the weights are destroyed.
///
/// The CPU back end packs it in the first call that uses it, and keeps the packed copy. A GPU reads it in place. Any
/// handle on the same device, any thread and any batch size may share the weights.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_create_weights(
    handle: miopenHandle_t,
    weights: Out<anyroc_weights_t>,
    wDesc: miopenTensorDescriptor_t,
    w: In<c_void>,
) -> miopenStatus_t {
    guard(|| {
        let (device, w) = (handle.get("handle")?.device, w.described("w", wDesc)?);
        let prepared = anyroc_cpu::is_device(device).then(Arc::default);
        weights.create("weights", Weights { device, tensor: w.tensor, buffer: w.buffer, prepared })
    })
}

/// Frees the packed copies. Work that was queued or captured with the weights goes on, and still needs `w`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_destroy_weights(weights: anyroc_weights_t) -> miopenStatus_t {
    guard_release(|| weights.destroy("weights"))
}

impl anyroc_weights_t {
    pub(super) fn operand(self, context: &MiopenContext) -> Result<WeightsOperand> {
        let Weights { device, tensor, buffer, prepared } = self.get("weights")?;
        let is_own = std::ptr::addr_eq(device, context.device);
        ensure!(is_own, InvalidValue, "weights belongs to another device than handle");
        Ok((Described { tensor, buffer }, prepared))
    }
}
