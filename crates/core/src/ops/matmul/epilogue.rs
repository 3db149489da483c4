//! What turns a matrix `X`, such as a product, into `D`:
//!
//! ```text
//! T = alpha·scale_a·scale_b·X + beta·scale_c·C + bias
//! U = activation(T), and aux = scale_aux·T        or, for a gradient, U = T·activation′(aux)
//! D = scale_d·U, and amax = max |U|
//! ```
//!
//! Nothing is rounded on the way. An alpha of 0 ignores `X`, and a beta of 0 ignores `C`. Integer and 8-bit outputs saturate.

use super::operand::{Named, TypedMatrix, check_apart};
use crate::ensure;
use crate::error::Result;
use crate::ops::activation::Activation;
use crate::ops::blas::Matrix;
use crate::tensor::{DataType, Input, Output, Scalar};

/// How a packed vector covers each matrix of a batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Broadcast {
    Scalar,
    PerRow,
    PerColumn,
}

impl Broadcast {
    pub fn len(self, matrix: &Matrix) -> usize {
        [1, matrix.rows, matrix.columns][self as usize]
    }

    pub fn transposed(self) -> Self {
        [Self::Scalar, Self::PerColumn, Self::PerRow][self as usize]
    }
}

/// A factor in device memory. Only the first three may be vectors.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Factor {
    Alpha,
    ScaleA,
    ScaleB,
    Beta,
    ScaleC,
    ScaleD,
    ScaleAux,
}

impl Factor {
    pub const ALL: [Self; 7] =
        [Self::Alpha, Self::ScaleA, Self::ScaleB, Self::Beta, Self::ScaleC, Self::ScaleD, Self::ScaleAux];
    pub const SCALES: [Self; 5] = [Self::ScaleA, Self::ScaleB, Self::ScaleC, Self::ScaleD, Self::ScaleAux];

    pub fn name(self) -> &'static str {
        ["alpha", "A's scale", "B's scale", "beta", "C's scale", "D's scale", "the auxiliary scale"][self as usize]
    }
}

/// The auxiliary matrix, which has the sizes and the order of `D`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Aux {
    pub matrix: TypedMatrix,
    /// Whether it is read for the activation's gradient. Otherwise it is written.
    pub is_input: bool,
}

/// Solvers may assume that `D` is not transposed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct MatmulEpilogue {
    /// Absent where beta is 0 on the host.
    pub c: Option<TypedMatrix>,
    pub d: TypedMatrix,
    /// The type of alpha and beta. The scales and amax have its accumulator's.
    pub scalar: DataType,
    /// Each [`Factor`], where it is present.
    pub factors: [Option<Broadcast>; 7],
    pub bias: Option<(DataType, Broadcast)>,
    pub activation: Activation,
    pub aux: Option<Aux>,
    pub has_amax: bool,
}

/// What the problem lacks is `NONE`. `c` may be `d`, with the same layout.
#[derive(Clone, Copy, Debug)]
pub struct MatmulEpilogueArgs {
    /// They multiply the factors of the same names, and so are 1 where those are present.
    pub alpha: f64,
    pub beta: f64,
    pub c: Input,
    pub d: Output,
    pub factors: [Input; 7],
    pub bias: Input,
    /// The activation's α, β and γ.
    pub coefficients: [f64; 3],
    pub aux_input: Input,
    pub aux_output: Output,
    pub amax: Output,
}

impl MatmulEpilogue {
    /// `D = alpha·X`.
    pub fn plain(d: TypedMatrix, scalar: DataType) -> Self {
        let activation = Activation::Identity;
        Self { c: None, d, scalar, factors: [None; 7], bias: None, activation, aux: None, has_amax: false }
    }

    pub fn factor(&self, factor: Factor) -> Option<Broadcast> {
        self.factors[factor as usize]
    }

    pub fn factor_type(&self, factor: Factor) -> DataType {
        if matches!(factor, Factor::Alpha | Factor::Beta) { self.scalar } else { self.scalar.accumulator() }
    }

    fn types(&self) -> impl Iterator<Item = DataType> {
        let matrices = [self.c, Some(self.d), self.aux.map(|aux| aux.matrix)];
        matrices.into_iter().flatten().map(|matrix| matrix.data_type).chain(self.bias.map(|bias| bias.0))
    }

    pub fn check_types(&self) -> Result<()> {
        for data_type in self.types() {
            ensure!(!data_type.is_complex() && data_type != DataType::I64, Unsupported, "{data_type} is not supported");
        }
        Ok(())
    }

    /// The type of the arithmetic on an `X` of this type: f32 if that holds every operand, and else f64.
    pub fn compute_type(&self, x: DataType) -> DataType {
        let is_wide = self.types().chain([x, self.scalar]).any(|own| matches!(own, DataType::F64 | DataType::I32));
        if is_wide { DataType::F64 } else { DataType::F32 }
    }

    /// For `Xᵀ`, with the scales of `A` and `B` exchanged.
    pub fn transposed(self) -> Self {
        let mut factors = self.factors.map(|factor| factor.map(Broadcast::transposed));
        factors.swap(Factor::ScaleA as usize, Factor::ScaleB as usize);
        Self {
            c: self.c.map(TypedMatrix::transposed),
            d: self.d.transposed(),
            factors,
            bias: self.bias.map(|(data_type, along)| (data_type, along.transposed())),
            aux: self.aux.map(|aux| Aux { matrix: aux.matrix.transposed(), ..aux }),
            ..self
        }
    }

    /// Leaves out single numbers, whose alignment does not matter.
    pub(super) fn buffers(&self, args: &MatmulEpilogueArgs) -> [(Input, usize); 7] {
        let vector = |factor: Factor| {
            let along = self.factor(factor).filter(|&along| along != Broadcast::Scalar);
            (
                args.factors[factor as usize],
                along.map_or(0, |along| along.len(&self.d) * self.factor_type(factor).size()),
            )
        };
        [
            (args.c, self.c.map_or(0, |c| c.bytes())),
            (*args.d, self.d.bytes()),
            (args.aux(), self.aux.map_or(0, |aux| aux.matrix.bytes())),
            (args.bias, self.bias.map_or(0, |(data_type, along)| along.len(&self.d) * data_type.size())),
            vector(Factor::Alpha),
            vector(Factor::ScaleA),
            vector(Factor::ScaleB),
        ]
    }

    /// `inputs` and `bias_gradient` are the operation's other operands.
    pub(super) fn check_aliasing(
        &self,
        args: &MatmulEpilogueArgs,
        inputs: &[Named],
        bias_gradient: Output,
    ) -> Result<()> {
        let aux = self.aux.as_ref().map(|aux| &aux.matrix);
        let outputs = [
            ("D", *args.d, Some(&self.d)),
            ("the auxiliary matrix", *args.aux_output, aux),
            ("amax", *args.amax, None),
            ("the bias gradient", *bias_gradient, None),
        ];
        for (at, &output) in outputs.iter().enumerate().filter(|(_, output)| !output.1.is_none()) {
            check_apart(output, ("C", args.c, self.c.as_ref()), at == 0)?;
            check_apart(output, ("the bias", args.bias, None), false)?;
            check_apart(output, ("the auxiliary matrix", args.aux_input, aux), false)?;
            for factor in Factor::ALL {
                check_apart(output, (factor.name(), args.factors[factor as usize], None), false)?;
            }
            inputs.iter().chain(&outputs[..at]).try_for_each(|&other| check_apart(output, other, false))?;
        }
        Ok(())
    }
}

impl MatmulEpilogueArgs {
    /// For [`MatmulEpilogue::plain`], with an alpha of 1.
    pub fn plain(d: Output) -> Self {
        Self {
            alpha: 1.0,
            beta: 0.0,
            c: Input::NONE,
            d,
            factors: [Input::NONE; 7],
            bias: Input::NONE,
            coefficients: [0.0; 3],
            aux_input: Input::NONE,
            aux_output: Output::NONE,
            amax: Output::NONE,
        }
    }

    /// Puts each in its place for the host or for the device.
    #[inline]
    pub fn set_scalars(&mut self, alpha: Scalar, beta: Scalar) {
        let parts = |scalar| match scalar {
            Scalar::Host(value) => (value, Input::NONE),
            Scalar::Device(input) => (1.0, input),
        };
        (self.alpha, self.factors[Factor::Alpha as usize]) = parts(alpha);
        (self.beta, self.factors[Factor::Beta as usize]) = parts(beta);
    }

    pub fn transposed(mut self) -> Self {
        self.factors.swap(Factor::ScaleA as usize, Factor::ScaleB as usize);
        self
    }

    pub fn aux(&self) -> Input {
        if self.aux_input.is_none() { *self.aux_output } else { self.aux_input }
    }

    /// For an interface that always takes a `C`.
    pub fn c_or_d(&self) -> Input {
        if self.c.is_none() { *self.d } else { self.c }
    }
}
