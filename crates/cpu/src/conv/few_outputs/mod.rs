//! Groups with too few output channels to fill a register: the lanes are input channels instead.
//!
//! With the channels innermost, the taps along the width lie end to end, so that a *run* of lanes spans all of them.

mod forward;
mod wgrad;

pub use forward::FewOutputs;
pub use wgrad::FewOutputsWgrad;

use anyroc_core::ensure;
use anyroc_core::error::Result;

use super::geometry::Conv;
use super::packing::Packing;
use crate::gemm::Arch;

fn check(conv: &Conv, arch: Arch) -> Result<()> {
    ensure!(conv.oc < 4 * arch.line, Unsupported, "each group has enough output channels to fill registers");
    Ok(())
}

/// The taps of a run, if each has so many channels.
fn joined_taps(conv: &Conv, input: &Packing, channels: usize) -> usize {
    let width = conv.filter()[2];
    if (1..width).all(|tap| input.tap(tap) == tap * channels + input.tap(0)) { width } else { 1 }
}
