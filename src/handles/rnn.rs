//! What dropout, RNN and sequence descriptors hold. Each default is a newly created descriptor.

use std::sync::Arc;

use anyroc_core::ops::rnn::{Arrangement, Cell, Sequences, Settings};
use anyroc_core::tensor::DataType;

#[derive(Clone, Copy, Default)]
pub struct DropoutDescriptor {
    pub probability: f32,
    /// The caller's state buffer. The address may be 0.
    pub states: usize,
    pub state_bytes: usize,
    pub seed: u64,
    pub uses_mask: bool,
    /// It is kept only to be read back.
    pub evolves: bool,
}

#[derive(Clone, Copy)]
pub struct RnnDescriptor {
    pub settings: Settings,
    /// The bits of a dropout descriptor's token, or 0. Each call reads that descriptor anew.
    pub dropout: usize,
    /// A `miopenRNNAlgo_t`, which is kept only to be read back.
    pub algorithm: usize,
    pub is_padded: bool,
}

impl Default for RnnDescriptor {
    fn default() -> Self {
        let (cell, data_type) = (Cell::Tanh, DataType::F32);
        let settings =
            Settings { cell, data_type, hidden: 0, layers: 1, directions: 1, has_bias: false, skips_input: false };
        Self { settings, dropout: 0, algorithm: 0, is_padded: false }
    }
}

/// Empty until it is set.
#[derive(Clone, Default)]
pub struct SequenceDescriptor(pub Option<Arc<SequenceTensor>>);

pub struct SequenceTensor {
    pub data_type: DataType,
    pub arrangement: Arrangement,
    pub max_steps: usize,
    pub width: usize,
    pub lengths: Vec<u32>,
    pub marker: Option<u64>,
    /// The lengths in packed order, unless all are 0.
    pub sequences: Option<Sequences>,
}
