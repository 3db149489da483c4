//! A whole pass of a network over a batch of sequences.

use super::network::MAX_ELEMENTS;
use super::{Cell, Layer, Network, Recurrence, Sequences, Spaces};
use crate::ensure;
use crate::error::Result;
use crate::ops::Operation;
use crate::ops::dropout::{self, xorwow};
use crate::tensor::{Input, Output};

/// Training runs the last three in order, on one reserve. The last two share a workspace too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Pass {
    Inference,
    Training,
    BackwardData,
    BackwardWeights,
}

/// The order of the rows of `x` or `y`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Arrangement {
    /// Step after step, each with only the samples that reach it. They must be sorted by falling length.
    Packed,
    /// `[step][sample]`.
    TimeMajor { steps: usize, samples: usize },
    /// `[sample][step]`.
    BatchMajor { steps: usize, samples: usize },
}

impl Arrangement {
    pub fn rows(self, sequences: &Sequences) -> usize {
        match self {
            Self::Packed => sequences.batches.rows(),
            Self::TimeMajor { steps, samples } | Self::BatchMajor { steps, samples } => steps.saturating_mul(samples),
        }
    }

    /// The rows from step to step and from sample to sample, unless every row is where the packed order has it.
    pub fn strides(self, sequences: &Sequences) -> Option<[usize; 2]> {
        let is_full = sequences.order.is_none() && self.rows(sequences) == sequences.batches.rows();
        match self {
            Self::TimeMajor { samples, .. } if !is_full => Some([samples, 1]),
            Self::BatchMajor { steps, samples } if !is_full || steps.min(samples) > 1 => Some([1, steps]),
            _ => None,
        }
    }

    fn check(self, name: &str, sequences: &Sequences, width: usize) -> Result<()> {
        let (batches, is_sorted) = (&sequences.batches, sequences.order.is_none());
        match self {
            Self::Packed => {
                ensure!(is_sorted, InvalidValue, "{name} is not padded, so its lengths must not rise");
            }
            Self::TimeMajor { steps, samples } | Self::BatchMajor { steps, samples } => {
                let needed = (batches.steps(), if is_sorted { batches.widest() } else { sequences.samples });
                let has_room = steps >= needed.0 && samples >= needed.1;
                ensure!(
                    has_room,
                    InvalidSize,
                    "{name} has room for {steps} steps of {samples} samples, not {needed:?}"
                );
            }
        }
        let rows = self.rows(sequences);
        ensure!(rows as f64 * width as f64 <= MAX_ELEMENTS, InvalidSize, "{name} reaches beyond any address");
        Ok(())
    }
}

/// Dropout acts on the output of each layer but the last. It dereferences to its network.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Rnn {
    pub pass: Pass,
    pub network: Network,
    pub sequences: Sequences,
    /// Of `x` and `dx`, and of `y` and `dy`.
    pub arrangements: [Arrangement; 2],
    pub drops: bool,
    pub spaces: Spaces,
}

/// | Pass | `input` | `output` | `initial` | `finals` |
/// |---|---|---|---|---|
/// | Inference, training | `x` | `y` | `hx`, `cx` | `hy`, `cy` |
/// | Backward data | `dy` | `dx` | `dhy`, `dcy` | `dhx`, `dcx` |
/// | Backward weights | `x` | `dw` | | |
#[derive(Clone, Copy, Debug)]
pub struct RnnArgs {
    pub input: Input,
    pub output: Output,
    pub weights: Input,
    /// `[layer][direction][sample][hidden]`. An absent one is zeros.
    pub initial: [Input; 2],
    /// An absent one is not wanted. They may overlap the initial ones.
    pub finals: [Output; 2],
    /// The bits that the output's padding gets. Without them it is not written.
    pub marker: Option<u64>,
    pub workspace: Output,
    /// The weights' pass gets it as `saved` instead.
    pub reserve: Output,
    pub saved: Input,
    pub probability: f32,
    /// Dropout's states.
    pub generators: Output,
}

impl Rnn {
    pub fn new(
        pass: Pass,
        network: Network,
        sequences: Sequences,
        arrangements: [Arrangement; 2],
        drops: bool,
    ) -> Result<Self> {
        let (samples, widest) = (sequences.samples, sequences.batches.widest());
        ensure!(samples >= widest, InvalidSize, "the states have {samples} samples, but the first step has {widest}");
        let states = samples as f64 * network.layers as f64 * network.output() as f64;
        ensure!(states <= MAX_ELEMENTS, InvalidSize, "the states of {samples} samples reach beyond any address");
        arrangements[0].check("x", &sequences, network.input)?;
        arrangements[1].check("y", &sequences, network.output())?;
        let drops = drops && pass != Pass::Inference && network.layers > 1;
        let spaces = Spaces::new(&network, sequences.batches.rows(), drops)?;
        Ok(Self { pass, network, sequences, arrangements, drops, spaces })
    }

    pub fn rows(&self) -> usize {
        self.sequences.batches.rows()
    }

    /// The elements of `input` and of `output`.
    pub fn extents(&self) -> [usize; 2] {
        let [x, y] = [(0, self.input), (1, self.output())]
            .map(|(at, width)| self.arrangements[at].rows(&self.sequences) * width);
        match self.pass {
            Pass::Inference | Pass::Training => [x, y],
            Pass::BackwardData => [y, x],
            Pass::BackwardWeights => [x, self.elements()],
        }
    }

    /// The elements of each state: 0 for one that the pass or the cell lacks.
    pub fn state_elements(&self) -> [usize; 2] {
        let elements = self.layers * self.output() * self.sequences.samples;
        let elements = if self.pass == Pass::BackwardWeights { 0 } else { elements };
        [elements, if self.cell == Cell::Lstm { elements } else { 0 }]
    }

    /// The bytes of `generators` that the pass draws from.
    pub fn generator_bytes(&self) -> usize {
        let draws = self.drops && self.pass == Pass::Training;
        if draws { dropout::streams(self.rows() * self.output()) * size_of::<xorwow::State>() } else { 0 }
    }

    /// It is the same for every layer.
    pub fn recurrence(&self) -> Recurrence {
        let layer = Layer {
            cell: self.cell,
            data_type: self.data_type,
            hidden: self.hidden,
            directions: self.directions,
            samples: self.sequences.samples,
            has_bias: self.has_bias && self.pass != Pass::BackwardData,
            saves: self.pass == Pass::Training,
            backward: self.pass == Pass::BackwardData,
        };
        Recurrence { layer, batches: self.sequences.batches.clone() }
    }
}

impl std::ops::Deref for Rnn {
    type Target = Network;

    fn deref(&self) -> &Network {
        &self.network
    }
}

impl Operation for Rnn {
    type Args = RnnArgs;
    const NAME: &'static str = "rnn";

    fn buffers(&self, args: &Self::Args) -> impl IntoIterator<Item = (Input, usize)> {
        let (size, [input, output], [h, c]) = (self.data_type.size(), self.extents(), self.state_elements());
        let (is_training, is_last) = (self.pass != Pass::Inference, self.pass == Pass::BackwardWeights);
        let states = [(args.initial[0], h), (args.initial[1], c), (*args.finals[0], h), (*args.finals[1], c)];
        let others = [
            (args.input, input * size),
            (*args.output, output * size),
            (args.weights, if is_last { 0 } else { self.bytes() }),
            (*args.workspace, self.spaces.workspace_bytes(is_training)),
            (
                if is_last { args.saved } else { *args.reserve },
                if is_training { self.spaces.reserve_bytes() } else { 0 },
            ),
            (*args.generators, self.generator_bytes()),
        ];
        others.into_iter().chain(states.map(|(state, len)| (state, if state.is_none() { 0 } else { len * size })))
    }

    /// The data's passes read all of their input before they write any output, so those two may overlap.
    fn check_aliasing(&self, args: &Self::Args) -> Result<()> {
        let is_last = self.pass == Pass::BackwardWeights;
        let [input, h, c] = [args.input, args.initial[0], args.initial[1]];
        let exclusive = [
            ("the workspace", *args.workspace),
            ("the reserve", if is_last { args.saved } else { *args.reserve }),
            ("the weights", args.weights),
            ("the dropout states", *args.generators),
            ("the output", *args.output),
            ("the final h", *args.finals[0]),
            ("the final c", *args.finals[1]),
        ];
        for (at, &(name, buffer)) in exclusive.iter().enumerate() {
            let overlaps_input =
                (at < 2 || (at == 4 && is_last)) && [input, h, c].iter().any(|other| other.intersects(buffer));
            ensure!(!overlaps_input, InvalidPointer, "{name} overlaps an input");
            for &(other_name, other) in &exclusive[..at] {
                ensure!(!buffer.intersects(other), InvalidPointer, "{name} overlaps {other_name}");
            }
        }
        Ok(())
    }
}
