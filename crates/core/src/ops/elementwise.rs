//! `output = alpha * function(inputs) + beta * output`, element by element.

use super::Operation;
use super::activation::Activation;
use super::checks::{check_float, check_same_lens, check_same_type};
use crate::error::Result;
use crate::tensor::{DataType, Input, Layout, Output, Tensor, Walk};
use crate::{ensure, error};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Function {
    /// Input `x`, converted to the output's type. Integers round to the nearest even and saturate; NaN gives 0.
    Convert,
    /// Input `x`. The coefficients are α, β and γ.
    Activation(Activation),
    /// Inputs `dy`, `x` and `y`. The coefficients are α, β and γ.
    ActivationGradient(Activation),
    /// `op(c₀·a, c₁·b)` of inputs `a` and `b`, with coefficients `c`.
    Binary(BinaryOp),
    Formula(Formula),
}

/// Functions without coefficients. σ is the logistic function.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Formula {
    /// `a·σ(b)`. With `dy` for `a`, it is also the gradient of `a`.
    Glu,
    /// `dy·a·σ(b)·σ(-b)`, the gradient of `b`.
    GluGateGradient,
    /// `ln(1 + e^(-x·t))`.
    SoftMargin,
    /// `-dy·t·σ(-x·t)`, of inputs `dy`, `x` and `t`.
    SoftMarginGradient,
    /// `dy` if `x > 0`, or else `dy·slope`, of inputs `dy`, `x` and `slope`.
    PreluGradient,
    /// 0 if `x > 0`, or else `dy·x`: a term of the slope's gradient.
    PreluSlopeGradient,
    /// The nearest of MIOpen's 8-bit floats with 3 bits of fraction, ties to even. It saturates, and an infinity gives NaN.
    RoundToF8,
    /// The same with 2 bits.
    RoundToBf8,
}

impl Formula {
    pub const ALL: [Self; 8] = [
        Self::Glu,
        Self::GluGateGradient,
        Self::SoftMargin,
        Self::SoftMarginGradient,
        Self::PreluGradient,
        Self::PreluSlopeGradient,
        Self::RoundToF8,
        Self::RoundToBf8,
    ];

    pub const fn input_count(self) -> usize {
        match self {
            Self::RoundToF8 | Self::RoundToBf8 => 1,
            Self::Glu | Self::SoftMargin | Self::PreluSlopeGradient => 2,
            _ => 3,
        }
    }
}

/// `Min` and `Max` propagate NaN.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum BinaryOp {
    Add,
    Mul,
    Min,
    Max,
}

impl Function {
    pub fn input_count(self) -> usize {
        match self {
            Self::Convert | Self::Activation(_) => 1,
            Self::Binary(_) => 2,
            Self::ActivationGradient(_) => 3,
            Self::Formula(formula) => formula.input_count(),
        }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Elementwise {
    pub function: Function,
    /// The two types are the same float type, except in [`Function::Convert`] and after [`Self::widened`].
    pub input_type: DataType,
    pub output_type: DataType,
    /// The output, then the inputs. Those that the function lacks repeat the output's strides.
    pub walk: Walk<4>,
}

/// An input may be the output itself.
#[derive(Clone, Copy, Debug)]
pub struct ElementwiseArgs {
    pub inputs: [Input; 3],
    pub output: Output,
    pub alpha: f64,
    pub beta: f64,
    pub coefficients: [f64; 3],
}

impl ElementwiseArgs {
    /// With no scaling and no coefficients.
    pub fn plain(inputs: [Input; 3], output: Output) -> Self {
        Self { inputs, output, alpha: 1.0, beta: 0.0, coefficients: [0.0; 3] }
    }
}

impl Elementwise {
    pub fn convert(x: &Tensor, y: &Tensor) -> Result<Self> {
        for (name, tensor) in [("x", x), ("y", y)] {
            let narrow = tensor.data_type.is_float8();
            ensure!(!narrow, Unsupported, "{name} is {}, which can only be copied or set", tensor.data_type);
        }
        check_same_lens(("x", x), ("y", y))?;
        y.check_writable("y")?;
        let walk = Walk::new([y, x, y, y].map(|tensor| &tensor.layout));
        Ok(Self { function: Function::Convert, input_type: x.data_type, output_type: y.data_type, walk })
    }

    #[inline(always)]
    pub fn activation(mode: Activation, x: &Tensor, y: &Tensor) -> Result<Self> {
        Self::over_floats(Function::Activation(mode), ("y", y), &[("x", x)])
    }

    #[inline(always)]
    pub fn activation_gradient(mode: Activation, dy: &Tensor, x: &Tensor, y: &Tensor, dx: &Tensor) -> Result<Self> {
        Self::over_floats(Function::ActivationGradient(mode), ("dx", dx), &[("dy", dy), ("x", x), ("y", y)])
    }

    /// `b` is broadcast along its dimensions of length 1. So is `a`, unless it has as many elements as `c`.
    pub fn binary(op: BinaryOp, a: &Tensor, b: &Tensor, c: &Tensor) -> Result<Self> {
        let broadcast = |name: &str, tensor: &Tensor| match tensor.broadcast_to(c.lens()) {
            Some(layout) => Ok(Tensor { layout, ..*tensor }),
            None => Err(error!(
                InvalidSize,
                "{name} has lengths {:?}, which do not broadcast to {:?}",
                tensor.lens(),
                c.lens()
            )),
        };
        let a = if a.elements() == c.elements() { *a } else { broadcast("A", a)? };
        Self::over_floats(Function::Binary(op), ("C", c), &[("A", &a), ("B", &broadcast("B", b)?)])
    }

    /// Each tensor comes with its argument's name.
    pub fn formula(formula: Formula, inputs: &[(&str, &Tensor)], output: (&str, &Tensor)) -> Result<Self> {
        assert_eq!(inputs.len(), formula.input_count());
        inputs.iter().try_for_each(|&input| check_same_lens(input, output))?;
        Self::over_floats(Function::Formula(formula), output, inputs)
    }

    /// With the output in the type that sums of it are kept in.
    pub fn widened(self) -> Self {
        Self { output_type: self.output_type.accumulator(), ..self }
    }

    #[inline(always)]
    fn over_floats(function: Function, (name, output): (&str, &Tensor), inputs: &[(&str, &Tensor)]) -> Result<Self> {
        let data_type = output.data_type;
        // Tensors that are all alike and dense pass every check, and are by far the commonest.
        let is_dense = output.is_packed() || output.is_channels_last();
        let walk = match is_dense && data_type.is_float() && inputs.iter().all(|(_, input)| *input == output) {
            true => Walk::dense(output.elements()),
            false => Self::checked_walk((name, output), inputs)?,
        };
        Ok(Self { function, input_type: data_type, output_type: data_type, walk })
    }

    fn checked_walk((name, output): (&str, &Tensor), inputs: &[(&str, &Tensor)]) -> Result<Walk<4>> {
        for &(input_name, input) in inputs {
            check_same_type((input_name, input), (name, output))?;
            // MIOpen answers "not implemented" to this mistake.
            ensure!(
                input.elements() == output.elements(),
                Unsupported,
                "{input_name} has {} elements, but {name} has {}",
                input.elements(),
                output.elements()
            );
        }
        check_float((name, output))?;
        output.check_writable(name)?;
        let layouts: [&Layout; 4] =
            std::array::from_fn(|at| &inputs.get(at.wrapping_sub(1)).map_or(output, |input| input.1).layout);
        walk_in_index_order(layouts).ok_or_else(|| {
            error!(InvalidSize, "the inputs and {name} differ in lengths, and their strides allow no common shape")
        })
    }

    /// f64 where f32 would lose digits of either type.
    pub fn compute_type(&self) -> DataType {
        let wide = |data_type| matches!(data_type, DataType::F64 | DataType::I32 | DataType::I64);
        if wide(self.input_type) || wide(self.output_type) { DataType::F64 } else { DataType::F32 }
    }
}

/// MIOpen pairs the elements of tensors whose lengths differ, so long as their counts agree.
fn walk_in_index_order(layouts: [&Layout; 4]) -> Option<Walk<4>> {
    if layouts.iter().all(|layout| layout.lens() == layouts[0].lens()) {
        return Some(Walk::new(layouts));
    }
    layouts.iter().find_map(|model| {
        let [a, b, c, d] = layouts.map(|layout| layout.reshaped(model.lens()));
        Some(Walk::new([&a?, &b?, &c?, &d?]))
    })
}

impl Operation for Elementwise {
    type Args = ElementwiseArgs;
    const NAME: &'static str = "elementwise";

    fn buffers(&self, args: &Self::Args) -> impl IntoIterator<Item = (Input, usize)> {
        let inputs = (0..self.function.input_count())
            .map(|at| (args.inputs[at], self.walk.span(at + 1) * self.input_type.size()));
        inputs.chain([(*args.output, self.walk.span(0) * self.output_type.size())])
    }

    fn check_aliasing(&self, args: &Self::Args) -> Result<()> {
        for (at, input) in args.inputs[..self.function.input_count()].iter().enumerate() {
            let [size, output_size] = [self.input_type, self.output_type].map(DataType::size);
            let is_same =
                input.address() == args.output.address() && self.walk.coincide(0, at + 1) && size == output_size;
            ensure!(
                is_same || !self.walk.overlap((0, output_size, *args.output), (at + 1, size, *input)),
                InvalidPointer,
                "the output overlaps an input, but with other strides, another start or another element size"
            );
        }
        Ok(())
    }
}
