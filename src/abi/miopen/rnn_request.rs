//! What both families of RNN calls share: from checked descriptors and the caller's pointers to a pass.

use std::fmt::Display;

use anyroc_core::ops::rnn::{Arrangement, Batches, Cell, Network, Pass, Rnn, RnnArgs, Sequences, Spaces};
use anyroc_core::tensor::{Input, Output};

use super::dropout::miopenDropoutDescriptor_t;
use super::{miopenHandle_t, miopenTensorDescriptor_t};
use crate::abi::prelude::*;
use crate::handles::{DropoutDescriptor, RnnDescriptor};

impl RnnDescriptor {
    pub fn dropout_descriptor(&self) -> Result<DropoutDescriptor> {
        match self.dropout {
            0 => Ok(DropoutDescriptor::default()),
            bits => miopenDropoutDescriptor_t::from_bits(bits).get("dropoutDesc"),
        }
    }

    /// The batch and the width of one step.
    pub fn step_sizes(&self, name: impl Display + Copy, descriptor: miopenTensorDescriptor_t) -> Result<[usize; 2]> {
        descriptor.with_tensor(name, |step| {
            let (given, own) = (step.data_type, self.settings.data_type);
            ensure!(given == own, InvalidValue, "{name} is {given}, but rnnDesc has {own}");
            match *step.lens() {
                [batch, width, ..] if batch * width == step.elements() => Ok([batch, width]),
                ref lens => Err(error!(InvalidSize, "{name} has lengths {lens:?}, but must be [batch, width]")),
            }
        })
    }
}

/// A call's network and sequences.
pub struct Shape {
    pub network: Network,
    pub sequences: Sequences,
    pub arrangements: [Arrangement; 2],
    /// The rows that the workspace and the reserve are sized for.
    pub sized_rows: usize,
    pub dropout: DropoutDescriptor,
}

/// An array of descriptors, one for each step.
pub type Steps<'a> = (&'a str, In<miopenTensorDescriptor_t>);

impl Shape {
    /// Every array of `outputs` must match `x`.
    pub fn of_steps(own: &RnnDescriptor, count: c_int, x: Steps, outputs: &[Steps]) -> Result<Self> {
        let count = at_least(1, "sequenceLen", count)?;
        let (batches, width) = read_steps(own, x, count)?;
        let network = Network::new(own.settings, width)?;
        for &(name, y) in outputs {
            let (its_batches, width) = read_steps(own, (name, y), count)?;
            ensure!(its_batches == batches, InvalidSize, "{name} has other batches than {}", x.0);
            ensure!(width == network.output(), InvalidSize, "{name} has width {width}, not {}", network.output());
        }
        let (samples, sized_rows) = (batches.widest(), batches.rows());
        let arrangement =
            if own.is_padded { Arrangement::TimeMajor { steps: count, samples } } else { Arrangement::Packed };
        let sequences = Sequences { batches, samples, order: None };
        Ok(Self { network, sequences, arrangements: [arrangement; 2], sized_rows, dropout: own.dropout_descriptor()? })
    }

    pub fn spaces(&self) -> Result<Spaces> {
        Spaces::new(&self.network, self.sized_rows, self.dropout.probability > 0.0)
    }

    /// Each descriptor must exist and have the first one's rank. Those whose state is passed must also fit it, and the
    /// first of them gives the number of samples if `may_grow`.
    pub fn check_states(&mut self, states: &[State], may_grow: bool) -> Result<()> {
        let (network, mut rank, mut may_grow) = (&self.network, None, may_grow);
        for &State { name, descriptor, is_passed, is_cell } in states {
            let tensor = descriptor.tensor(name)?;
            let (own, first) = (tensor.rank(), *rank.get_or_insert(tensor.rank()));
            ensure!(own == first, InvalidSize, "{name} has {own} dimensions, but {} has {first}", states[0].name);
            if !is_passed || (is_cell && network.cell != Cell::Lstm) {
                continue;
            }
            let (given, wanted) = (tensor.data_type, network.data_type);
            ensure!(given == wanted, InvalidValue, "{name} is {given}, but rnnDesc has {wanted}");
            if std::mem::take(&mut may_grow) {
                self.sequences.samples = self.sequences.samples.max(tensor.lens().get(1).copied().unwrap_or(0));
            }
            let wanted = [network.layers * network.directions, self.sequences.samples, network.hidden];
            let fits = tensor.lens().starts_with(&wanted) && tensor.lens()[3..].iter().all(|&len| len == 1);
            ensure!(fits, InvalidSize, "{name} has lengths {:?}, not {wanted:?}", tensor.lens());
        }
        Ok(())
    }

    pub fn run(self, handle: miopenHandle_t, pass: Pass, call: &Call) -> Result<()> {
        let (context, spaces, dropout) = (handle.get("handle")?, self.spaces()?, self.dropout);
        let rnn = Rnn::new(pass, self.network, self.sequences, self.arrangements, dropout.probability > 0.0)?;
        let (data_type, wide, [input, output]) = (rnn.data_type, rnn.data_type.accumulator(), rnn.extents());
        let [input_name, output_name, state_names @ ..] = match pass {
            Pass::Inference | Pass::Training => ["x", "y", "hx", "cx", "hy", "cy"],
            Pass::BackwardData => ["dy", "dx", "dhy", "dcy", "dhx", "dcx"],
            Pass::BackwardWeights => ["x", "dw", "", "", "", ""],
        };
        let is_training = pass != Pass::Inference;
        let mut args = RnnArgs {
            input: call.input.input_range(input_name, data_type, 0, input)?,
            output: call.output.output_range(output_name, data_type, 0, output)?,
            weights: call.weights.map_or(Ok(Input::NONE), |w| w.input_range("w", data_type, 0, rnn.elements()))?,
            initial: [Input::NONE; 2],
            finals: [Output::NONE; 2],
            marker: call.marker,
            workspace: call.workspace.0.space(
                "workSpace",
                wide,
                call.workspace.1,
                spaces.workspace_bytes(is_training),
            )?,
            reserve: Output::NONE,
            saved: Input::NONE,
            probability: dropout.probability,
            generators: match rnn.generator_bytes() {
                0 => Output::NONE,
                needed => dropout.generators(needed)?,
            },
        };
        match call.reserve {
            Reserve::Written(at, bytes) if is_training => {
                args.reserve = at.space("reserveSpace", wide, bytes, spaces.reserve_bytes())?
            }
            Reserve::Read(at, bytes) => args.saved = at.space("reserveSpace", wide, bytes, spaces.reserve_bytes())?,
            _ => {}
        }
        let states =
            call.states.iter().flat_map(|(initial, finals)| initial.iter().zip(finals).zip(rnn.state_elements()));
        for (at, ((initial, last), elements)) in states.enumerate().filter(|(_, (_, elements))| *elements > 0) {
            if !initial.is_null() {
                args.initial[at] = initial.input_range(state_names[at], data_type, 0, elements)?;
            }
            if !last.is_null() {
                args.finals[at] = last.output_range(state_names[2 + at], data_type, 0, elements)?;
            }
        }
        context.run(rnn, &args)
    }
}

fn read_steps(own: &RnnDescriptor, (name, array): Steps, count: usize) -> Result<(Batches, usize)> {
    let mut first_width = None;
    let steps = array.items(name, count)?.enumerate().map(|(step, descriptor)| {
        let [batch, width] = own.step_sizes(format_args!("[{step}]"), descriptor)?;
        let first = *first_width.get_or_insert(width);
        ensure!(width == first, InvalidSize, "[{step}] has width {width}, but [0] has {first}");
        Ok((1, batch))
    });
    Ok((Batches::new(steps).map_err(|error| error.about(name))?, first_width.unwrap_or(0)))
}

/// A state's descriptor.
pub struct State {
    name: &'static str,
    descriptor: miopenTensorDescriptor_t,
    is_passed: bool,
    is_cell: bool,
}

impl State {
    /// `pointers` are those that it describes.
    pub fn h(name: &'static str, descriptor: miopenTensorDescriptor_t, pointers: &[In<c_void>]) -> Self {
        Self { name, descriptor, is_passed: pointers.iter().any(|pointer| !pointer.is_null()), is_cell: false }
    }

    pub fn c(name: &'static str, descriptor: miopenTensorDescriptor_t, pointers: &[In<c_void>]) -> Self {
        Self { is_cell: true, ..Self::h(name, descriptor, pointers) }
    }
}

/// A pointer and its bytes.
#[derive(Clone, Copy)]
pub enum Reserve {
    Absent,
    Written(Out<c_void>, usize),
    Read(In<c_void>, usize),
}

/// The initial `h` and `c`, and the final ones.
type StatePointers = ([In<c_void>; 2], [Out<c_void>; 2]);

/// A call's pointers, in the roles that [`RnnArgs`] gives them.
pub struct Call {
    pub input: In<c_void>,
    pub output: Out<c_void>,
    pub weights: Option<In<c_void>>,
    pub states: Option<StatePointers>,
    pub marker: Option<u64>,
    pub workspace: (Out<c_void>, usize),
    pub reserve: Reserve,
}
