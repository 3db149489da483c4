//! A network's sizes, and where its weights and biases lie.

use crate::ensure;
use crate::error::Result;
use crate::tensor::{DataType, Layout, Tensor};

/// Leaves room to multiply any count of elements by a few gates and an element size.
pub(super) const MAX_ELEMENTS: f64 = (1u64 << 52) as f64;

/// `a` is the input's product and bias, and `b` the previous output's. The gates are listed in the order of memory.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Cell {
    /// `h = max(a + b, 0)`.
    Relu,
    /// `h = tanh(a + b)`.
    Tanh,
    /// `i, f, o = σ(a + b)`, `g = tanh(a + b)`, `c = f·c + i·g` and `h = o·tanh(c)`.
    Lstm,
    /// `z, r = σ(a + b)`, `n = tanh(a + r·b)` and `h = (1 - z)·n + z·h`.
    Gru,
}

impl Cell {
    /// In the order of MIOpen's enum.
    pub const ALL: [Self; 4] = [Self::Relu, Self::Tanh, Self::Lstm, Self::Gru];

    pub const fn gates(self) -> usize {
        match self {
            Self::Relu | Self::Tanh => 1,
            Self::Lstm => 4,
            Self::Gru => 3,
        }
    }
}

/// What an RNN descriptor says.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Settings {
    pub cell: Cell,
    pub data_type: DataType,
    pub hidden: usize,
    pub layers: usize,
    /// 1 or 2.
    pub directions: usize,
    pub has_bias: bool,
    /// The first layer has no input matrices, and `x` feeds every gate.
    pub skips_input: bool,
}

/// Each layer's input matrices `[direction][gate][hidden][width]` and recurrent ones `[direction][gate][hidden][hidden]`
/// lie together. All the biases follow, as `[layer][input, recurrent][direction][gate][hidden]`. It dereferences to its
/// settings.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Network {
    pub settings: Settings,
    /// The width of `x`.
    pub input: usize,
}

/// One gate's matrix or bias.
#[derive(Clone, Copy, Debug)]
pub struct Parameter {
    pub layer: usize,
    pub direction: usize,
    pub is_recurrent: bool,
    pub gate: usize,
}

impl Settings {
    /// `layer` counts directions too, and the input gates' ids come first. `id_name` is for the message.
    pub fn parameter(&self, layer: usize, (id_name, id): (&str, usize)) -> Result<Parameter> {
        let (gates, layers) = (self.cell.gates(), self.layers * self.directions);
        ensure!(layer < layers, InvalidValue, "layer is {layer}, but there are {layers}, counting directions");
        ensure!(id < 2 * gates, InvalidValue, "{id_name} is {id}, but must be below {}", 2 * gates);
        let (layer, direction) = (layer / self.directions, layer % self.directions);
        Ok(Parameter { layer, direction, is_recurrent: id >= gates, gate: id % gates })
    }

    /// The width of each layer's output.
    pub fn output(&self) -> usize {
        self.directions * self.hidden
    }

    /// The gates of all of a layer's units.
    pub fn gate_count(&self) -> usize {
        self.output() * self.cell.gates()
    }
}

impl Network {
    pub fn new(settings: Settings, input: usize) -> Result<Self> {
        let Settings { hidden, layers, data_type, .. } = settings;
        ensure!(hidden > 0 && layers > 0, InvalidValue, "rnnDesc was created but never set");
        ensure!(data_type.is_float(), InvalidValue, "the type is {data_type}, but must be f16, bf16, f32 or f64");
        ensure!(input > 0, InvalidSize, "x has no width");
        ensure!(
            !settings.skips_input || input == hidden,
            InvalidSize,
            "x has width {input}, but must have the hidden size {hidden} in skip mode"
        );
        let bound = 8.0 * hidden as f64 * (input as f64 + layers as f64 * (3.0 * hidden as f64 + 2.0));
        ensure!(bound <= MAX_ELEMENTS, InvalidSize, "{layers} layers of {hidden} units have too many weights");
        Ok(Self { settings, input })
    }

    /// The columns of a layer's input matrices: 0 where it has none.
    pub fn width(&self, layer: usize) -> usize {
        match layer {
            0 if self.skips_input => 0,
            0 => self.input,
            _ => self.output(),
        }
    }

    /// The offset of a layer's input matrices. Here and below, offsets count elements.
    pub fn input_weights(&self, layer: usize) -> usize {
        let columns = |layer| self.width(layer) + self.hidden;
        layer.checked_sub(1).map_or(0, |between| self.gate_count() * (columns(0) + between * columns(1)))
    }

    pub fn recurrent_weights(&self, layer: usize) -> usize {
        self.input_weights(layer) + self.gate_count() * self.width(layer)
    }

    pub fn biases(&self, layer: usize) -> usize {
        self.input_weights(self.layers) + if self.has_bias { 2 * layer * self.gate_count() } else { 0 }
    }

    /// The weights and biases together.
    pub fn elements(&self) -> usize {
        self.biases(self.layers)
    }

    pub fn bytes(&self) -> usize {
        self.elements() * self.data_type.size()
    }

    /// A matrix's offset and shape, unless skip mode leaves it out.
    pub fn matrix(&self, at: Parameter) -> Option<(usize, Tensor)> {
        let (start, columns) = match at.is_recurrent {
            true => (self.recurrent_weights(at.layer), self.hidden),
            false => (self.input_weights(at.layer), self.width(at.layer)),
        };
        let tensor = Tensor::new(self.data_type, Layout::packed(&[self.hidden, columns]).ok()?);
        Some((start + self.first_unit(at) * columns, tensor))
    }

    /// A bias's offset and shape, if the network has any.
    pub fn bias(&self, at: Parameter) -> Option<(usize, Tensor)> {
        let tensor = Tensor::new(self.data_type, Layout::packed(&[self.hidden]).ok().filter(|_| self.has_bias)?);
        Some((self.biases(at.layer) + usize::from(at.is_recurrent) * self.gate_count() + self.first_unit(at), tensor))
    }

    fn first_unit(&self, at: Parameter) -> usize {
        (at.direction * self.cell.gates() + at.gate) * self.hidden
    }
}

impl std::ops::Deref for Network {
    type Target = Settings;

    fn deref(&self) -> &Settings {
        &self.settings
    }
}
