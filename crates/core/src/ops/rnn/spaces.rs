//! The contents of the caller's workspace and reserve. They depend on the number of rows, and not on the lengths.

use std::ops::Range;

use super::network::MAX_ELEMENTS;
use super::{Cell, Network};
use crate::ensure;
use crate::error::Result;
use crate::tensor::SCRATCH_ALIGNMENT;

/// Ranges count bytes, and start at multiples of [`SCRATCH_ALIGNMENT`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Spaces {
    layers: usize,
    /// The bytes of a layer's output, and of its wide gates.
    output: usize,
    gates: usize,
    factors: usize,
    mask: usize,
    gradients: usize,
    has_two_gradients: bool,
}

/// What a training pass keeps of one layer in the reserve. The first three are as in [`super::RecurrenceArgs`].
pub struct Saved {
    pub gates: Range<usize>,
    pub factors: Range<usize>,
    pub previous: Range<usize>,
    /// After dropout. The last layer has neither this nor a mask.
    pub output: Range<usize>,
    pub mask: Range<usize>,
}

impl Spaces {
    pub fn new(network: &Network, rows: usize, drops: bool) -> Result<Self> {
        let bound = rows as f64 * (network.input as f64 + network.layers as f64 * network.gate_count() as f64);
        ensure!(bound <= MAX_ELEMENTS, InvalidSize, "{rows} rows of this network reach beyond any address");
        let (size, wide) = (network.data_type.size(), network.data_type.accumulator().size());
        let bytes = |row_bytes: usize| (rows * row_bytes).next_multiple_of(SCRATCH_ALIGNMENT);
        Ok(Self {
            layers: network.layers,
            output: bytes(network.output() * size),
            gates: bytes(network.gate_count() * wide),
            factors: if network.cell.gates() > 1 { bytes(network.output() * wide) } else { 0 },
            mask: if drops { bytes(network.output()) } else { 0 },
            gradients: bytes(network.gate_count() * size),
            has_two_gradients: network.cell == Cell::Gru,
        })
    }

    pub fn reserve_bytes(&self) -> usize {
        self.saved(self.layers - 1).previous.end
    }

    pub fn saved(&self, layer: usize) -> Saved {
        let is_inner = usize::from(layer + 1 < self.layers);
        let start = layer * (self.gates + self.factors + 2 * self.output + self.mask);
        let lens = [self.gates, self.factors, self.output, is_inner * self.output, is_inner * self.mask];
        let [gates, factors, previous, output, mask] = consecutive(start, lens);
        Saved { gates, factors, previous, output, mask }
    }

    pub fn workspace_bytes(&self, is_training: bool) -> usize {
        let for_gradients = if is_training { self.gradients(self.layers - 1)[1].end } else { 0 };
        self.inference_gates().end.max(for_gradients)
    }

    /// In the workspace: what one layer hands the next in inference, or the one before in the backward pass.
    pub fn between_layers(&self) -> Range<usize> {
        0..if self.layers > 1 { self.output } else { 0 }
    }

    /// In the workspace.
    pub fn inference_gates(&self) -> Range<usize> {
        self.between_layers().end..self.between_layers().end + self.gates
    }

    /// In the workspace: a layer's input and recurrent gradients, which go from the data's pass to the weights'.
    pub fn gradients(&self, layer: usize) -> [Range<usize>; 2] {
        let copies = 1 + usize::from(self.has_two_gradients);
        let start = self.between_layers().end + layer * copies * self.gradients;
        let [first, second] = consecutive(start, [self.gradients; 2]);
        [first.clone(), if self.has_two_gradients { second } else { first }]
    }
}

fn consecutive<const N: usize>(mut end: usize, lens: [usize; N]) -> [Range<usize>; N] {
    lens.map(|len| {
        end += len;
        end - len..end
    })
}
