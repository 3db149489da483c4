//! The caller's sequences and states, to and from the packed order and the types that a recurrence works on.

use std::ops::Range;

use crate::composite::{Composite, Run, Scratch, Step};
use crate::error::Result;
use crate::ops::copy::{Fill, FillArgs};
use crate::ops::elementwise::{Elementwise, ElementwiseArgs};
use crate::ops::rnn::{Batches, Repack, RepackArgs, Rnn};
use crate::solver::Task;
use crate::tensor::{DataType, Input, Layout, Output, Tensor, VECTOR_BYTES};

/// Whether every layer's part of every buffer is aligned. Their offsets are all multiples of the hidden size.
pub fn parts_are_aligned(task: &Task<Rnn>) -> bool {
    task.aligned && (task.hidden * task.data_type.size()).is_multiple_of(VECTOR_BYTES)
}

pub fn part(buffer: Output, range: Range<usize>) -> Output {
    buffer.skip(range.start).first(range.len())
}

pub fn packed(data_type: DataType, lens: &[usize]) -> Result<Tensor> {
    Ok(Tensor::new(data_type, Layout::packed(lens)?))
}

pub fn convert(run: &Run, step: &Step<Elementwise>, from: Input, output: Output) -> Result<()> {
    let inputs = [from, Input::NONE, Input::NONE];
    run.step(step, &ElementwiseArgs { inputs, output, alpha: 1.0, beta: 0.0, coefficients: [0.0; 3] })
}

/// A copy in packed order, unless the caller's buffer is in that order already.
struct Reordered(Option<(Step<Repack>, Scratch)>);

impl Reordered {
    fn new(composite: &mut Composite, repack: Option<Repack>, aligned: bool) -> Result<Self> {
        let Some(repack) = repack else { return Ok(Self(None)) };
        let scratch = composite.scratch(repack.batches.rows() * repack.row_bytes());
        Ok(Self(Some((composite.step(repack, aligned)?, scratch))))
    }

    fn read(&self, run: &Run, from: Input) -> Result<Input> {
        let Some((step, scratch)) = &self.0 else { return Ok(from) };
        run.step(step, &RepackArgs { from, to: run.buffer(*scratch) }).map(|()| *run.buffer(*scratch))
    }

    /// The buffer to write before [`Self::unpack`].
    fn target(&self, run: &Run, to: Output) -> Output {
        self.0.as_ref().map_or(to, |(_, scratch)| run.buffer(*scratch))
    }

    fn unpack(&self, run: &Run, to: Output) -> Result<()> {
        let Some((step, scratch)) = &self.0 else { return Ok(()) };
        run.step(step, &RepackArgs { from: *run.buffer(*scratch), to })
    }
}

#[derive(Clone, Copy, PartialEq)]
pub enum Side {
    X,
    Y,
}

/// `x` or `y`, or its gradient.
pub struct Rows {
    reordered: Reordered,
    /// For an output with padding.
    fill: Option<Step<Fill>>,
}

impl Rows {
    pub fn new(composite: &mut Composite, task: &Task<Rnn>, side: Side, is_input: bool) -> Result<Self> {
        let (arrangement, sequences) = (task.arrangements[side as usize], &task.sequences);
        let (width, padded_rows) =
            (if side == Side::X { task.input } else { task.output() }, arrangement.rows(sequences));
        let repack = arrangement.strides(sequences).map(|strides| Repack {
            packs: is_input,
            batches: sequences.batches.clone(),
            order: sequences.order.clone(),
            strides,
            padded_rows,
            element_size: task.data_type.size(),
            width,
        });
        let fill = (!is_input && padded_rows > task.rows())
            .then(|| composite.step(Fill::new(&packed(task.data_type, &[padded_rows, width])?)?, task.aligned));
        Ok(Self { fill: fill.transpose()?, reordered: Reordered::new(composite, repack, task.aligned)? })
    }

    pub fn read(&self, run: &Run, input: Input) -> Result<Input> {
        self.reordered.read(run, input)
    }

    /// The buffer to write before [`Self::finish`].
    pub fn target(&self, run: &Run, output: Output) -> Output {
        self.reordered.target(run, output)
    }

    pub fn finish(&self, run: &Run, output: Output, marker: Option<u64>) -> Result<()> {
        if let Some((fill, bits)) = self.fill.as_ref().zip(marker) {
            run.step(fill, &FillArgs { bits, y: output })?;
        }
        self.reordered.unpack(run, output)
    }
}

/// `h` or `c` of every layer, or its gradient.
struct State {
    scratch: Scratch,
    layer_bytes: usize,
    clear: Step<Fill>,
    /// Each has the way in and then the way out.
    conversions: [Step<Elementwise>; 2],
    reordered: [Reordered; 2],
}

impl State {
    fn new(composite: &mut Composite, task: &Task<Rnn>, data_type: DataType) -> Result<Self> {
        let (layers, samples, aligned) = (task.layers * task.directions, task.sequences.samples, task.aligned);
        let lens = [layers, samples, task.hidden];
        let (given, own) = (packed(task.data_type, &lens)?, packed(data_type, &lens)?);
        let batches = Batches::uniform(layers, samples)?;
        let repack = |packs| {
            task.sequences.order.clone().map(|order| Repack {
                packs,
                batches: batches.clone(),
                order: Some(order),
                strides: [samples, 1],
                padded_rows: layers * samples,
                element_size: task.data_type.size(),
                width: task.hidden,
            })
        };
        Ok(Self {
            scratch: composite.scratch(own.bytes()),
            layer_bytes: own.bytes() / task.layers,
            clear: composite.step(Fill::new(&own)?, true)?,
            conversions: [
                composite.step(Elementwise::convert(&given, &own)?, aligned)?,
                composite.step(Elementwise::convert(&own, &given)?, aligned)?,
            ],
            reordered: [
                Reordered::new(composite, repack(true), aligned)?,
                Reordered::new(composite, repack(false), aligned)?,
            ],
        })
    }
}

pub struct States([Option<State>; 2]);

impl States {
    pub fn new(composite: &mut Composite, task: &Task<Rnn>) -> Result<Self> {
        let (types, elements) = (task.recurrence().state_types(), task.state_elements());
        let [h, c] = [0, 1].map(|at| (elements[at] > 0).then(|| State::new(composite, task, types[at])).transpose());
        Ok(Self([h?, c?]))
    }

    pub fn load(&self, run: &Run, initial: [Input; 2]) -> Result<()> {
        self.0.iter().flatten().zip(initial).try_for_each(|(state, given)| {
            let own = run.buffer(state.scratch);
            match given.is_none() {
                true => run.step(&state.clear, &FillArgs { bits: 0, y: own }),
                false => convert(run, &state.conversions[0], state.reordered[0].read(run, given)?, own),
            }
        })
    }

    pub fn of_layer(&self, run: &Run, layer: usize) -> [Output; 2] {
        let of = |state: &State| run.buffer(state.scratch).skip(layer * state.layer_bytes).first(state.layer_bytes);
        self.0.each_ref().map(|state| state.as_ref().map_or(Output::NONE, of))
    }

    pub fn store(&self, run: &Run, finals: [Output; 2]) -> Result<()> {
        self.0.iter().flatten().zip(finals).filter(|(_, wanted)| !wanted.is_none()).try_for_each(|(state, wanted)| {
            convert(run, &state.conversions[1], *run.buffer(state.scratch), state.reordered[1].target(run, wanted))?;
            state.reordered[1].unpack(run, wanted)
        })
    }
}
