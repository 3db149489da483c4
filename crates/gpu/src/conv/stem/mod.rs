//! The half-typed forward pass and wgrad of a network's first layer, on Hopper.

pub mod forward;
mod patch;
pub mod wgrad;
