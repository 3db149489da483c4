//! Draws a matmul's epilogue with its operands, and applies it from its definition.

use anyroc_core::ops::activation::Activation;
use anyroc_core::ops::blas::Matrix;
use anyroc_core::ops::elementwise::Function;
use anyroc_core::ops::matmul::{Aux, Broadcast, Factor, MatmulEpilogue, MatmulEpilogueArgs, TypedMatrix};
use anyroc_core::tensor::DataType::{self, F32, I8, I32};
use anyroc_core::tensor::{Input, Output};

use crate::elementwise::reference::{apply, is_piecewise_linear};
use crate::gemm::{Role, stored};
use crate::harness::{Data, Estimate, Operand, Placement, Random, smallest_subnormal, unit_roundoff};

/// The activations' α, β and γ.
const COEFFICIENTS: [f64; 3] = [-0.5, 1.5, 1.0];
/// No activation here is steeper than GELU.
const MAX_SLOPE: f64 = 1.13;
/// What a bounded solver's activation may lose, as a share of its input's terms.
const APPROXIMATE_TANH_ERROR: f64 = 2e-5;
/// The most roundings' worth of error that an epilogue adds.
const ROUNDINGS: f64 = 16.0;

/// How much a case may have beyond `alpha·X + beta·C`.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
pub enum Extras {
    Nothing,
    /// A bias for each row, an activation and the auxiliary matrix.
    Fusion,
    /// Also the scales that go with 8-bit matrices.
    Scales,
    Everything,
}

/// The sizes of a case's output, and how its matrices lie.
#[derive(Clone, Copy)]
pub struct Shape {
    pub sizes: [usize; 2],
    pub batch: usize,
    pub is_dense: bool,
}

impl Shape {
    pub fn matrix(self, random: &mut Random, data_type: DataType, role: Role) -> TypedMatrix {
        let (own, sizes) =
            (stored(random, self.sizes, self.batch, role, self.is_dense), self.sizes.map(|size| size as i64));
        let matrix = Matrix::new("ld", sizes, own.transposed, own.leading).unwrap();
        TypedMatrix { matrix: matrix.batched(self.batch as i64, own.batch_stride), data_type }
    }
}

pub fn vector(data_type: DataType, len: usize) -> Placement {
    Placement::new(data_type, 0, [(len, 1)])
}

/// The operands of a case, of which the first are the caller's.
pub struct Drawn {
    pub epilogue: MatmulEpilogue,
    pub operands: Vec<Operand>,
    /// Alpha and beta on the host.
    pub scalars: [f64; 2],
    /// Whether small whole numbers give exact sums.
    is_exact: bool,
    in_place: bool,
}

impl Drawn {
    pub fn new(random: &mut Random, shape: Shape, [output, scalar]: [DataType; 2], extras: Extras, data: Data) -> Self {
        let (d, mut operands) = (shape.matrix(random, output, Role::Result), Vec::new());
        let (is_any, is_exact) = (extras == Extras::Everything, data == Data::Integers);
        let other_type =
            |random: &mut Random, usual| if is_any { random.pick(&[usual, usual, F32, DataType::F16]) } else { usual };
        let factor = |random: &mut Random| match is_exact {
            true => random.pick(&[1.0, -1.0, 2.0, 3.0]),
            false => random.factor(Data::Reals, scalar),
        };
        let mut epilogue = MatmulEpilogue::plain(d, scalar);
        let mut scalars =
            [0, 1].map(|at| if random.one_in(2) { [1.0, random.pick(&[0.0, 0.0, 1.0])][at] } else { factor(random) });

        let along = |random: &mut Random, vector| random.pick(&[Broadcast::Scalar, vector]);
        let (on_device, is_narrow) = (extras != Extras::Scales && random.one_in(5), output.is_float8());
        for which in Factor::ALL {
            epilogue.factors[which as usize] = match which {
                Factor::Alpha if is_any && random.one_in(4) => {
                    Some(random.pick(&[Broadcast::PerRow, Broadcast::PerColumn]))
                }
                Factor::Alpha | Factor::Beta => on_device.then_some(Broadcast::Scalar),
                _ if extras < Extras::Scales || random.one_in(3) => None,
                Factor::ScaleA if is_any => Some(along(random, Broadcast::PerRow)),
                Factor::ScaleB if is_any => Some(along(random, Broadcast::PerColumn)),
                Factor::ScaleA | Factor::ScaleB => Some(Broadcast::Scalar),
                _ => (is_any || (is_narrow && which == Factor::ScaleD)).then_some(Broadcast::Scalar),
            };
        }
        if extras == Extras::Scales && random.one_in(3) {
            epilogue.factors[Factor::ScaleA as usize] = Some(Broadcast::PerRow);
            epilogue.factors[Factor::ScaleB as usize] = Some(Broadcast::PerColumn);
        }
        for which in Factor::ALL {
            let Some(along) = epilogue.factor(which) else { continue };
            let scalar = [Factor::Alpha, Factor::Beta].iter().position(|&own| own == which);
            let is_zero = scalar.is_some_and(|at| std::mem::replace(&mut scalars[at], 1.0) == 0.0 || random.one_in(8));
            let next = || if is_zero { 0.0 } else { factor(random) };
            operands.push(Operand::new(which.name(), vector(epilogue.factor_type(which), along.len(&d)), next));
        }

        let (has_c, wide) = (scalars[1] != 0.0, if is_narrow { DataType::Bf16 } else { output });
        let in_place = has_c && random.one_in(2) && (is_any || !is_narrow);
        let (c_type, c_role) = (other_type(random, wide), if is_any { Role::Factor } else { Role::Addend });
        epilogue.c = has_c.then(|| if in_place { d } else { shape.matrix(random, c_type, c_role) });
        if extras > Extras::Nothing {
            use Activation::*;
            let along = if is_any && random.one_in(4) { Broadcast::PerColumn } else { Broadcast::PerRow };
            epilogue.bias = (!random.one_in(4)).then(|| (other_type(random, wide), along));
            let any = random.pick(&[Gelu, Silu, Logistic, Clamp]);
            epilogue.activation = random.pick(&[Identity, Relu, GeluTanh, GeluTanh, any, any]);
            if epilogue.activation != Identity && random.one_in(3) {
                let data_type = other_type(random, if is_any { output } else { wide });
                let matrix = if random.one_in(4) {
                    shape.matrix(random, data_type, Role::Result)
                } else {
                    TypedMatrix { data_type, ..d }
                };
                let is_input = random.one_in(2);
                epilogue.bias = epilogue.bias.filter(|_| !is_input || random.one_in(4));
                epilogue.aux = Some(Aux { matrix, is_input });
            }
            epilogue.has_amax = (is_any || is_narrow) && random.one_in(2);
        }

        let mut drawn = Self { epilogue, operands, scalars, is_exact, in_place };
        let small = if is_exact { Data::Integers } else { Data::Reals };
        if let Some(c) = epilogue.c {
            let (beta, placement) = (drawn.factor(Factor::Beta)[0], Placement::rows(c.data_type, &c));
            drawn.operands.push(Operand::scaled_by(beta, "C", placement, || random.value(data)));
        }
        if let Some((data_type, along)) = epilogue.bias {
            drawn.operands.push(Operand::new("the bias", vector(data_type, along.len(&d)), || random.value(small)));
        }
        if let Some(Aux { matrix, is_input: true }) = epilogue.aux {
            let placement = Placement::rows(matrix.data_type, &matrix);
            drawn.operands.push(Operand::new("the auxiliary input", placement, || 3.0 * random.value(Data::Reals)));
        }
        drawn
    }

    fn position(&self, name: &str) -> Option<usize> {
        self.operands.iter().position(|operand| operand.name() == name)
    }

    fn values(&self, name: &str) -> Option<Vec<f64>> {
        self.position(name).map(|at| self.operands[at].values())
    }

    /// A single 1 if it is absent.
    pub fn factor(&self, which: Factor) -> Vec<f64> {
        self.values(which.name()).unwrap_or(vec![1.0])
    }

    /// Adds the outputs for `x`, which is listed matrix by matrix and row by row, and gives the estimates of `D`.
    /// `applied` are the factors that `x` holds already.
    pub fn expect(&mut self, x: &[Estimate], x_type: DataType, applied: &[Factor]) -> Vec<Estimate> {
        let (epilogue, d) = (self.epilogue, self.epilogue.d);
        let compute = epilogue.compute_type(x_type);
        let error = |magnitude: f64| ROUNDINGS * (unit_roundoff(compute) * magnitude + smallest_subnormal(compute));
        let index = |along: Option<Broadcast>, at: usize| {
            along.map_or(0, |along| [0, at / d.columns % d.rows, at % d.columns][along as usize])
        };
        let factors = Factor::ALL.map(|which| if applied.contains(&which) { Vec::new() } else { self.factor(which) });
        let product = |which: &[Factor], at| -> f64 {
            which.iter().filter_map(|&own| factors[own as usize].get(index(epilogue.factor(own), at))).product()
        };
        let scaled = |own: Estimate, by: f64| {
            Estimate::within(by * own.value, by.abs() * own.tolerance)
                .widened_if_bounded(by.abs() * own.bounded_excess())
        };
        let [c, bias, aux] = ["C", "the bias", "the auxiliary input"].map(|name| self.values(name));

        let (mut inputs, mut results) = (Vec::new(), Vec::new());
        for (at, &x) in x.iter().enumerate() {
            let alpha = self.scalars[0] * product(&[Factor::Alpha, Factor::ScaleA, Factor::ScaleB], at);
            let beta = self.scalars[1] * product(&[Factor::Beta, Factor::ScaleC], at);
            let x = if alpha == 0.0 { Estimate::exactly(0.0) } else { scaled(x, alpha) };
            let addend = c.as_ref().filter(|_| beta != 0.0).map_or(0.0, |c| beta * c[at]);
            let bias = bias.as_ref().map_or(0.0, |bias| bias[index(epilogue.bias.map(|bias| bias.1), at)]);
            let magnitude = x.value.abs() + addend.abs() + bias.abs();
            let rounding = if self.is_exact || magnitude == 0.0 { 0.0 } else { error(magnitude) };
            let input = Estimate::within(x.value + addend + bias, x.tolerance + rounding)
                .widened_if_bounded(x.bounded_excess());

            let (mode, z) = (epilogue.activation, aux.as_ref().map(|aux| aux[at]));
            let (function, arguments) = match z {
                Some(z) => {
                    let y = apply(Function::Activation(mode), [z; 3], COEFFICIENTS, 0.0).unwrap().value;
                    (Function::ActivationGradient(mode), [input.value, z, y])
                }
                None => (Function::Activation(mode), [input.value; 3]),
            };
            let result = apply(function, arguments, COEFFICIENTS, 0.0).unwrap();
            let own_error = if is_piecewise_linear(function) { 0.0 } else { error(result.magnitude.min(1e300)) };
            let slope = if is_piecewise_linear(function) { 1.0 } else { MAX_SLOPE };
            // A term may overflow in the compute type, where the reference's does not.
            let may_overflow = x.tolerance.is_infinite()
                || [x.value, addend].iter().any(|term| (1e36..f64::INFINITY).contains(&term.abs()));
            inputs.push(if may_overflow { Estimate::ANY } else { input });
            results.push(if may_overflow {
                Estimate::ANY
            } else {
                let coarse = if is_piecewise_linear(function) { 0.0 } else { APPROXIMATE_TANH_ERROR * magnitude };
                Estimate::within(result.value, slope * input.tolerance + own_error)
                    .widened_if_bounded(slope * input.bounded_excess() + coarse)
            });
        }

        let rescaled = |values: &[Estimate], which: Factor| {
            let rounding = |own: Estimate| {
                if epilogue.factor(which).is_some() && !self.is_exact { error(own.value.abs()) } else { 0.0 }
            };
            Vec::from_iter(values.iter().map(|&own| scaled(own.widened(rounding(own)), product(&[which], 0))))
        };
        let (inputs, stored) = (rescaled(&inputs, Factor::ScaleAux), rescaled(&results, Factor::ScaleD));
        if let Some(Aux { matrix, is_input: false }) = epilogue.aux {
            let operand = Operand::poisoned("the auxiliary output", Placement::rows(matrix.data_type, &matrix));
            self.operands.push(operand.expecting(as_stored(&inputs, matrix.data_type)));
        }
        if epilogue.has_amax {
            let largest = results.iter().map(|result| result.value.abs()).max_by(f64::total_cmp).unwrap();
            let tolerance = results.iter().map(|result| result.tolerance).fold(0.0, f64::max);
            let excess = results.iter().map(|result| result.bounded_excess()).fold(0.0, f64::max);
            let amax = if tolerance.is_finite() {
                Estimate::within(largest, tolerance).widened_if_bounded(excess)
            } else {
                Estimate::ANY
            };
            let data_type = epilogue.scalar.accumulator();
            self.operands
                .push(Operand::poisoned("amax", Placement::scalar(data_type)).expecting(as_stored(&[amax], data_type)));
        }
        let old = self.position("C").filter(|_| self.in_place).map(|at| self.operands.remove(at));
        let output = old.unwrap_or_else(|| Operand::poisoned("D", Placement::rows(d.data_type, &d)));
        self.operands.push(output.expecting(as_stored(&stored, d.data_type)));
        stored
    }

    /// What makes the arguments from the buffers, once [`Self::expect`] has added the outputs.
    pub fn binder(&self) -> impl Fn(&[Output]) -> MatmulEpilogueArgs + use<> {
        let names = ["C", "the bias", "the auxiliary input", "the auxiliary output", "amax"];
        let (places, factors) =
            (names.map(|name| self.position(name)), Factor::ALL.map(|own| self.position(own.name())));
        let ([alpha, beta], d) = (self.scalars, self.operands.len() - 1);
        move |buffers| {
            let [c, bias, aux_input, aux_output, amax] = places.map(|at| at.map_or(Output::NONE, |at| buffers[at]));
            let factors = factors.map(|at| at.map_or(Input::NONE, |at| *buffers[at]));
            let (c, bias, aux_input, d, coefficients) = (*c, *bias, *aux_input, buffers[d], COEFFICIENTS);
            MatmulEpilogueArgs { alpha, beta, c, d, factors, bias, coefficients, aux_input, aux_output, amax }
        }
    }
}

/// An integer holds 0 for a NaN.
fn as_stored(values: &[Estimate], data_type: DataType) -> Vec<Estimate> {
    let is_integer = matches!(data_type, I8 | I32);
    Vec::from_iter(
        values.iter().map(|&own| if is_integer && own.value.is_nan() { Estimate::exactly(0.0) } else { own }),
    )
}
