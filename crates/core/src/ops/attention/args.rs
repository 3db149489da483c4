//! The buffers and scalars of one call.

use super::Dropout;
use crate::tensor::{Input, Output};

/// A number on the host times up to three f32 on the device, which are read when the work runs.
#[derive(Clone, Copy, Debug)]
pub struct Factor {
    pub host: f64,
    pub device: [Input; 3],
}

impl Factor {
    pub const ONE: Self = Self::new(1.0);

    pub const fn new(host: f64) -> Self {
        Self { host, device: [Input::NONE; 3] }
    }

    pub fn times(mut self, device: &[Input]) -> Self {
        self.device[..device.len()].copy_from_slice(device);
        self
    }
}

/// The module's formulas say where each applies.
#[derive(Clone, Copy, Debug)]
pub struct Scales {
    pub score: Factor,
    /// 1 or -1.
    pub mask_sign: f64,
    pub dp: Factor,
    pub delta: Factor,
    /// What multiplies each output before its amax is taken, and what does after.
    pub outputs: [[Factor; 2]; 3],
}

impl Scales {
    /// For scores of `scale·Q·Kᵀ + mask`, and their true gradients.
    pub fn plain(scale: f64, is_backward: bool) -> Self {
        let (score, one) = (Factor::new(scale), Factor::ONE);
        let outputs = if is_backward { [score, score, one] } else { [one; 3] }.map(|before| [before, one]);
        Self { score, mask_sign: 1.0, dp: one, delta: one, outputs }
    }
}

/// No output may overlap another buffer. What the problem does not use is `NONE`.
#[derive(Clone, Copy, Debug)]
pub struct AttentionArgs {
    /// Q, K, V and the mask, and in the backward pass O and dO.
    pub inputs: [Input; 6],
    /// O; or dQ, dK and dV.
    pub outputs: [Output; 3],
    pub mask_gradient: Output,
    /// The row statistics, as the forward pass writes them and as the backward pass reads them.
    pub statistics: [Output; 2],
    pub saved: [Input; 2],
    /// One f32 each, and each optional: the largest magnitude in each output, and last that in P or in
    /// `score.host·dS`. They pass over NaN.
    pub amax: [Output; 4],
    pub scales: Scales,
    pub dropout: Dropout,
}

impl AttentionArgs {
    /// With no buffers yet.
    pub fn new(scales: Scales, dropout: Dropout) -> Self {
        Self {
            inputs: [Input::NONE; 6],
            outputs: [Output::NONE; 3],
            mask_gradient: Output::NONE,
            statistics: [Output::NONE; 2],
            saved: [Input::NONE; 2],
            amax: [Output::NONE; 4],
            scales,
            dropout,
        }
    }
}
