//! hipBLASLt's two operations: a GEMM of mixed types with an epilogue, and that epilogue on a matrix that is given.

mod epilogue;
mod operand;
mod transform;

pub use epilogue::{Aux, Broadcast, Factor, MatmulEpilogue, MatmulEpilogueArgs};
pub use operand::TypedMatrix;
pub use transform::{Transform, TransformArgs};

use super::Operation;
use super::activation::Activation;
use super::blas::{Fp16Alt, Gemm, GemmArgs, GemmShape, GemmTypes};
use super::fused::{FusedGemm, FusedGemmArgs};
use crate::ensure;
use crate::error::Result;
use crate::tensor::{DataType, Input, Output, Scalar, Tensor};

/// What a bias gradient sums, over the whole batch too.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Summed {
    /// Over k. The matrix is here since an alpha of 0 leaves the product without it.
    A(TypedMatrix),
    B(TypedMatrix),
    /// `D` before it is rounded, to one sum for each row or each column.
    D(Broadcast),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct BiasGradient {
    pub summed: Summed,
    pub data_type: DataType,
}

/// The epilogue of `A·B`, for each matrix of a batch. Only k may be 0, and an alpha of 0 on the host comes with that.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Matmul {
    pub a: TypedMatrix,
    pub b: TypedMatrix,
    /// Narrower types that `A` and `B` are rounded to, after their scales and before they are multiplied.
    pub narrowed: [Option<DataType>; 2],
    /// Whether the caller lets f32 inputs be rounded to 10 bits of mantissa.
    pub allows_tf32: bool,
    pub epilogue: MatmulEpilogue,
    pub bias_gradient: Option<BiasGradient>,
}

#[derive(Clone, Copy, Debug)]
pub struct MatmulArgs {
    pub a: Input,
    pub b: Input,
    pub epilogue: MatmulEpilogueArgs,
    pub bias_gradient: Output,
}

impl Matmul {
    /// The same work, for [`MatmulArgs::of_gemm`].
    pub fn of_gemm(gemm: &Gemm, has_c: bool) -> Self {
        let GemmTypes { input, output, scalar } = gemm.types;
        let [a, b] = [gemm.a, gemm.b].map(|matrix| TypedMatrix { matrix, data_type: input });
        let [c, d] = [gemm.c, gemm.d].map(|matrix| TypedMatrix { matrix, data_type: output });
        let mut epilogue = MatmulEpilogue { c: has_c.then_some(c), ..MatmulEpilogue::plain(d, scalar) };
        for factor in [Factor::Alpha, Factor::Beta] {
            epilogue.factors[factor as usize] = gemm.scalars_on_device.then_some(Broadcast::Scalar);
        }
        Self { a, b, narrowed: [None; 2], allows_tf32: gemm.allows_tf32, epilogue, bias_gradient: None }
    }

    pub fn of_fused_gemm(FusedGemm { base, epilogue, .. }: &FusedGemm, has_c: bool) -> Result<Self> {
        let ([m, n, _], plain) = (base.sizes(), Self::of_gemm(base, has_c));
        let is_vector =
            |bias: Tensor| bias.is_packed() && [[1, 1, m], [1, n, 1]].iter().any(|lens| lens == bias.lens());
        let is_taken = epilogue.bias.is_none_or(is_vector) && epilogue.z.is_none();
        ensure!(is_taken, Unsupported, "the bias is not a packed vector, or there is a z");
        let along = |bias: Tensor| if bias.lens() == [1, 1, m] { Broadcast::PerRow } else { Broadcast::PerColumn };
        let bias = epilogue.bias.map(|bias| (bias.data_type, along(bias)));
        Ok(Self { epilogue: MatmulEpilogue { bias, activation: epilogue.activation, ..plain.epilogue }, ..plain })
    }

    /// Refuses types that have no meaning together.
    pub fn check_types(&self) -> Result<()> {
        let scalar = self.epilogue.scalar;
        for (name, input) in [("A", self.a.data_type), ("B", self.b.data_type)] {
            let is_valid =
                input == DataType::I8 || (scalar != DataType::I32 && (input.is_float() || input.is_float8()));
            ensure!(is_valid, Unsupported, "{name} is {input}, which no matmul with {scalar} scalars takes");
        }
        for narrow in self.narrowed.into_iter().flatten() {
            ensure!(narrow.is_float() || narrow.is_float8(), Unsupported, "an input cannot be rounded to {narrow}");
        }
        if let Some(BiasGradient { data_type, .. }) = self.bias_gradient {
            ensure!(data_type.is_float(), Unsupported, "the bias gradient is {data_type}, but must be a float type");
        }
        self.epilogue.check_types()
    }

    /// `[m, n, k]`.
    pub fn sizes(&self) -> [usize; 3] {
        [self.a.rows, self.b.columns, self.a.columns]
    }

    /// The same problem as `Dᵀ = Bᵀ·Aᵀ`, for [`MatmulArgs::transposed`].
    pub fn transposed(self) -> Self {
        let bias_gradient = self.bias_gradient.map(|gradient| {
            let summed = match gradient.summed {
                Summed::A(a) => Summed::B(a.transposed()),
                Summed::B(b) => Summed::A(b.transposed()),
                Summed::D(along) => Summed::D(along.transposed()),
            };
            BiasGradient { summed, ..gradient }
        });
        let (a, b, [narrow_a, narrow_b]) = (self.b.transposed(), self.a.transposed(), self.narrowed);
        Self { a, b, narrowed: [narrow_b, narrow_a], epilogue: self.epilogue.transposed(), bias_gradient, ..self }
    }

    /// The narrowest input type of a [`Gemm`] that holds every value of `A` and of `B`.
    pub fn common_input(&self) -> DataType {
        use DataType::{Bf16, F16, F32, F64, I8};
        let has = |data_type| [self.a.data_type, self.b.data_type].contains(&data_type);
        match () {
            () if has(F64) || self.epilogue.scalar == F64 => F64,
            () if has(F32) || (has(F16) && has(Bf16)) => F32,
            () if has(F16) => F16,
            () if self.a.data_type == I8 && self.b.data_type == I8 => I8,
            () => Bf16,
        }
    }

    /// Refuses inputs that a [`Gemm`] cannot read as they are.
    pub fn check_gemm_inputs(&self) -> Result<()> {
        let is_direct = [self.a.data_type, self.b.data_type] == [self.common_input(); 2] && self.narrowed == [None; 2];
        ensure!(is_direct, Unsupported, "A or B must be converted first");
        Ok(())
    }

    /// `alpha·A·B + beta·C`, if the rest of the epilogue is no more than a bias, an activation and the auxiliary matrix.
    pub fn base_gemm(&self) -> Result<Gemm> {
        self.check_gemm_inputs()?;
        let epilogue @ MatmulEpilogue { d, scalar, .. } = &self.epilogue;
        let (c, on_device) = (epilogue.c.unwrap_or(*d), epilogue.factor(Factor::Alpha));
        let is_unscaled = Factor::SCALES.iter().all(|&scale| epilogue.factor(scale).is_none())
            && on_device == epilogue.factor(Factor::Beta)
            && !epilogue.has_amax;
        ensure!(is_unscaled && self.bias_gradient.is_none(), Unsupported, "it has scales, an amax or a bias gradient");
        ensure!(c.data_type == d.data_type && !c.transposed, Unsupported, "C and D differ in type or order");
        Ok(Gemm {
            shape: GemmShape { a: *self.a, b: *self.b, c: *c, d: **d },
            types: GemmTypes::new(self.a.data_type, d.data_type, *scalar)?,
            scalars_on_device: on_device.is_some(),
            allows_tf32: self.allows_tf32,
            fp16_alt: Fp16Alt::Off,
        })
    }

    /// Whether [`Self::base_gemm`] leaves anything to do.
    pub fn has_fusion(&self) -> bool {
        let MatmulEpilogue { bias, activation, aux, .. } = self.epilogue;
        bias.is_some() || activation != Activation::Identity || aux.is_some()
    }

    pub fn bias_gradient_len(&self) -> usize {
        match self.bias_gradient.map(|gradient| gradient.summed) {
            None => 0,
            Some(Summed::A(_)) => self.a.rows,
            Some(Summed::B(_)) => self.b.columns,
            Some(Summed::D(along)) => along.len(&self.epilogue.d),
        }
    }

    /// `A` and `B` as far as the product or the bias gradient reads them.
    pub fn inputs(&self) -> [TypedMatrix; 2] {
        match self.bias_gradient.map(|gradient| gradient.summed) {
            Some(Summed::A(a)) => [a, self.b],
            Some(Summed::B(b)) => [self.a, b],
            _ => [self.a, self.b],
        }
    }
}

impl MatmulArgs {
    #[inline]
    pub fn of_gemm(gemm: &GemmArgs) -> Self {
        let mut epilogue = MatmulEpilogueArgs { c: gemm.c, ..MatmulEpilogueArgs::plain(gemm.d) };
        epilogue.set_scalars(gemm.alpha, gemm.beta);
        Self { a: gemm.a, b: gemm.b, epilogue, bias_gradient: Output::NONE }
    }

    /// It has a `C` unless beta is 0.
    pub fn of_fused_gemm(FusedGemmArgs { base, epilogue }: &FusedGemmArgs) -> Self {
        let mut args = Self::of_gemm(base);
        (args.epilogue.bias, args.epilogue.coefficients) = (epilogue.bias, epilogue.coefficients);
        args.epilogue.c = if base.beta != Scalar::Host(0.0) { base.c } else { Input::NONE };
        args
    }

    pub fn transposed(self) -> Self {
        Self { a: self.b, b: self.a, epilogue: self.epilogue.transposed(), ..self }
    }

    /// For [`Matmul::base_gemm`].
    #[inline]
    pub fn base_gemm(&self) -> GemmArgs {
        let Self { a, b, epilogue, .. } = self;
        let scalar = |factor: Factor, value| match epilogue.factors[factor as usize] {
            element if element.is_none() => Scalar::Host(value),
            element => Scalar::Device(element),
        };
        let (alpha, beta) = (scalar(Factor::Alpha, epilogue.alpha), scalar(Factor::Beta, epilogue.beta));
        GemmArgs { alpha, a: *a, b: *b, beta, c: epilogue.c_or_d(), d: epilogue.d }
    }
}

impl Operation for Matmul {
    type Args = MatmulArgs;
    const NAME: &'static str = "matmul";

    fn is_idempotent(args: &MatmulArgs) -> bool {
        args.epilogue.c.address() != args.epilogue.d.address()
    }

    fn buffers(&self, args: &MatmulArgs) -> impl IntoIterator<Item = (Input, usize)> {
        let [a, b] = self.inputs();
        let sums = self.bias_gradient.map_or(0, |gradient| gradient.data_type.size() * self.bias_gradient_len());
        let own = [(args.a, a.bytes()), (args.b, b.bytes()), (*args.bias_gradient, sums)];
        own.into_iter().chain(self.epilogue.buffers(&args.epilogue))
    }

    fn check_aliasing(&self, args: &MatmulArgs) -> Result<()> {
        let [a, b] = self.inputs();
        let inputs = [("A", args.a, Some(&a)), ("B", args.b, Some(&b))];
        self.epilogue.check_aliasing(&args.epilogue, &inputs, args.bias_gradient)
    }
}
