//! The activation functions: MIOpen's, and those of transformers.

/// With α, β and γ from the descriptor, each mode's `y`, then its `dx`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Activation {
    /// `x`; `dy`.
    Identity,
    /// `1 / (1 + e^-x)`; `dy·y·(1 - y)`.
    Logistic,
    /// `β·tanh(αx)`; `dy·α·(β - y²/β)`, or 0 if `|β| ≤ ε`.
    Tanh,
    /// `max(x, 0)`, propagating NaN; `dy` if `x > 0`, else 0.
    Relu,
    /// `ln(1 + e^x)`; `dy·t/(t + 1)` with `t = e^min(x, 50)`.
    SoftRelu,
    /// `|x|`; `dy` if `x > 0`, else `-dy`.
    Abs,
    /// `v^γ` with `v = α + βx`; `dy·βγ·y/v`. Both are 0 if `v ≤ ε`.
    Power,
    /// `min(α, max(x, 0))`, propagating NaN; `dy` if `0 < x ≤ α`, else 0.
    ClippedRelu,
    /// `x` if `x > 0`, else `αx`; `dy` if `x > 0`, else `α·dy`.
    LeakyRelu,
    /// `x` if `x > 0`, else `α(e^x - 1)`; `dy` if `x > 0`, else `dy·(y + α)`.
    Elu,
    /// `max(α, min(β, x))`, propagating NaN; `dy` if `α < x ≤ β`, else 0.
    Clamp,
    /// `x·Φ(x)`, with the standard normal distribution function Φ; `dy` times its derivative.
    Gelu,
    /// GELU with `Φ(x) ≈ (1 + tanh(√(2/π)·(x + 0.044715x³))) / 2`; likewise.
    GeluTanh,
    /// `x / (1 + e^-x)`, also called Swish; likewise.
    Silu,
}

impl Activation {
    /// MIOpen's come first, in the order of its enum.
    pub const ALL: [Self; 14] = [
        Self::Identity,
        Self::Logistic,
        Self::Tanh,
        Self::Relu,
        Self::SoftRelu,
        Self::Abs,
        Self::Power,
        Self::ClippedRelu,
        Self::LeakyRelu,
        Self::Elu,
        Self::Clamp,
        Self::Gelu,
        Self::GeluTanh,
        Self::Silu,
    ];

    /// The ε of the formulas above, which MIOpen takes from the element type.
    pub fn epsilon(data_type: crate::tensor::DataType) -> f64 {
        if data_type == crate::tensor::DataType::F16 { 1e-4 } else { 1e-6 }
    }
}
