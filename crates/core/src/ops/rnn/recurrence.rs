//! The sequential part of one layer, in both directions.
//!
//! Arrays are in the layer's type, except for those that are said to be *wide*, which are in its accumulator's.

use super::{Batches, Cell, TimeStep};
use crate::ops::Operation;
use crate::tensor::{DataType, Input, Output};

/// One pass over one layer, apart from the lengths of the sequences.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Layer {
    pub cell: Cell,
    pub data_type: DataType,
    pub hidden: usize,
    pub directions: usize,
    /// The samples that the states have.
    pub samples: usize,
    pub has_bias: bool,
    /// Whether a forward pass saves what the backward one needs.
    pub saves: bool,
    pub backward: bool,
}

/// No two buffers overlap, except as `recurrent_gradients` says. Those that a pass does not use may be absent.
#[derive(Clone, Copy, Debug)]
pub struct RecurrenceArgs {
    /// `[direction][gate][hidden][hidden]`.
    pub weights: Input,
    /// `[input, recurrent][direction][gate][hidden]`.
    pub biases: Input,
    /// Wide, `[row][direction][gate][hidden]`. It holds the input's products, and a pass that saves replaces them by
    /// the gates' values.
    pub gates: Output,
    /// Saved, wide, `[row][direction][hidden]`: an LSTM's previous `c`, or what a GRU's reset gate multiplies.
    pub factors: Output,
    /// Saved, `[row][direction][hidden]`: the previous `h`.
    pub previous: Output,
    /// `[row][direction][hidden]`.
    pub y: Output,
    pub dy: Input,
    /// Like `gates`, but not wide: the gradients of the input's products.
    pub input_gradients: Output,
    /// Those of the recurrent products. Only in a GRU is it another buffer than the last.
    pub recurrent_gradients: Output,
    /// `h` and an LSTM's `c`, or their gradients, as `[direction][sample][hidden]`. They go from their initial values
    /// to their final ones. All are wide but `h` itself.
    pub states: [Output; 2],
}

impl Layer {
    pub fn wide_type(&self) -> DataType {
        self.data_type.accumulator()
    }

    pub fn state_types(&self) -> [DataType; 2] {
        [if self.backward { self.wide_type() } else { self.data_type }, self.wide_type()]
    }

    /// The gates of one direction's units.
    pub fn gate_count(&self) -> usize {
        self.cell.gates() * self.hidden
    }

    /// N and K of a step's product: the previous `h` times the weights, or the gates' gradients times them.
    pub fn product_sizes(&self) -> [usize; 2] {
        if self.backward { [self.hidden, self.gate_count()] } else { [self.gate_count(), self.hidden] }
    }

    /// The samples that a step has a recurrent product for.
    pub fn multiplied(&self, step: TimeStep) -> usize {
        if self.backward { step.previous_count } else { step.count }
    }

    /// The samples whose states a step changes.
    pub fn touched(&self, step: TimeStep) -> usize {
        step.count.max(self.multiplied(step))
    }

    fn buffers(&self, rows: usize, args: &RecurrenceArgs) -> [(Input, usize); 11] {
        let (size, wide, gates) = (self.data_type.size(), self.wide_type().size(), self.directions * self.gate_count());
        let (units, state) = (rows * self.directions * self.hidden, self.directions * self.samples * self.hidden);
        let (forward, has_saved) = (!self.backward, self.saves || self.backward);
        [
            (args.weights, gates * self.hidden * size, true),
            (args.biases, 2 * gates * size, forward && self.has_bias),
            (*args.gates, rows * gates * wide, true),
            (*args.factors, units * wide, has_saved && self.cell.gates() > 1),
            (*args.previous, units * size, has_saved),
            (*args.y, units * size, forward),
            (args.dy, units * size, self.backward),
            (*args.input_gradients, rows * gates * size, self.backward),
            (*args.recurrent_gradients, rows * gates * size, self.backward),
            (*args.states[0], state * self.state_types()[0].size(), true),
            (*args.states[1], state * wide, self.cell == Cell::Lstm),
        ]
        .map(|(buffer, bytes, is_used)| (buffer, if is_used { bytes } else { 0 }))
    }
}

/// It dereferences to its layer.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Recurrence {
    pub layer: Layer,
    /// None is above the layer's samples.
    pub batches: Batches,
}

impl Recurrence {
    /// A backward pass ends with a step without rows, which adds the last product to the gradient of the initial `h`.
    pub fn iterations(&self) -> usize {
        self.batches.steps() + usize::from(self.backward)
    }

    pub fn step(&self, direction: usize, iteration: usize) -> TimeStep {
        self.batches.visit(iteration, (direction == 1) != self.backward)
    }
}

impl std::ops::Deref for Recurrence {
    type Target = Layer;

    fn deref(&self) -> &Layer {
        &self.layer
    }
}

impl Operation for Recurrence {
    type Args = RecurrenceArgs;
    const NAME: &'static str = "recurrence";

    fn buffers(&self, args: &Self::Args) -> impl IntoIterator<Item = (Input, usize)> {
        self.layer.buffers(self.batches.rows(), args)
    }
}

/// A forward recurrence together with the product that makes its gates' input terms. It dereferences to the recurrence.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Projected {
    pub recurrence: Recurrence,
    /// The columns of `x`.
    pub width: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct ProjectedArgs {
    /// `[row][width]`. It may be the layer's `y`.
    pub x: Input,
    /// `[direction][gate][hidden][width]`.
    pub weights: Input,
    /// Its `gates` are not read, and are left with any values unless the pass saves.
    pub layer: RecurrenceArgs,
}

impl std::ops::Deref for Projected {
    type Target = Recurrence;

    fn deref(&self) -> &Recurrence {
        &self.recurrence
    }
}

impl Operation for Projected {
    type Args = ProjectedArgs;
    const NAME: &'static str = "projected recurrence";

    fn buffers(&self, args: &Self::Args) -> impl IntoIterator<Item = (Input, usize)> {
        let (rows, row_bytes) = (self.batches.rows(), self.width * self.data_type.size());
        let own = [(args.x, rows * row_bytes), (args.weights, self.directions * self.gate_count() * row_bytes)];
        self.layer.buffers(rows, &args.layer).into_iter().chain(own)
    }
}

/// The element-wise part of one step in one direction.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct CellStep(pub Layer);

#[derive(Clone, Copy, Debug)]
pub struct CellStepArgs {
    pub layer: RecurrenceArgs,
    pub direction: usize,
    pub step: TimeStep,
    /// Wide, with a row for each sample that [`Layer::multiplied`] counts.
    pub products: Input,
}

impl Operation for CellStep {
    type Args = CellStepArgs;
    const NAME: &'static str = "cell";

    fn buffers(&self, args: &Self::Args) -> impl IntoIterator<Item = (Input, usize)> {
        let (layer, step) = (&self.0, args.step);
        assert!(args.direction < layer.directions && layer.touched(step) <= layer.samples);
        let products = (args.products, layer.multiplied(step) * layer.product_sizes()[0] * layer.wide_type().size());
        layer.buffers(step.row + step.count, &args.layer).into_iter().chain([products])
    }
}
