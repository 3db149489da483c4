//! From a matmul's descriptors to its problem, and from its pointers to the problem's buffers.

use anyroc_core::ops::blas::Matrix;
use anyroc_core::ops::matmul::{
    Aux, BiasGradient, Broadcast, Factor, Matmul, MatmulArgs, MatmulEpilogue, MatmulEpilogueArgs, Summed, TypedMatrix,
};
use anyroc_core::tensor::{DataType, Input, Output};

use super::descriptor::{
    DEFAULT_TYPE, bits, hipblasLtEpilogue_t, hipblasLtMatmulDesc_t, hipblasLtMatmulMatrixScale_t,
    hipblasLtPointerMode_t,
};
use super::layout::{element_type, fitted, hipblasLtMatrixLayout_t, with_operation};
use crate::abi::hipblas::common::INVALID_ENUM;
use crate::abi::prelude::*;
use crate::handles::MatmulDescriptor;

pub(super) struct Request {
    descriptor: MatmulDescriptor,
    /// As the caller states it, so `D` may be transposed or empty.
    pub problem: Matmul,
}

/// How alpha and beta cover the output, where they are on the device.
pub(super) fn device_scalars(pointer_mode: c_int) -> Result<[Option<Broadcast>; 2]> {
    Ok(match Enum::<hipblasLtPointerMode_t>::from_number(pointer_mode).get("the pointer mode")? {
        hipblasLtPointerMode_t::HIPBLASLT_POINTER_MODE_HOST => [None; 2],
        hipblasLtPointerMode_t::HIPBLASLT_POINTER_MODE_DEVICE => [Some(Broadcast::Scalar); 2],
        hipblasLtPointerMode_t::HIPBLASLT_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST => [Some(Broadcast::PerRow), None],
    })
}

/// The value of alpha or beta, or 1 if it is on the device.
pub(super) fn host_value(epilogue: &MatmulEpilogue, factor: Factor, pointer: In<c_void>) -> Result<f64> {
    if epilogue.factor(factor).is_some() { Ok(1.0) } else { pointer.number(factor.name(), epilogue.scalar) }
}

pub(super) fn factor_buffer(epilogue: &MatmulEpilogue, factor: Factor, pointer: In<c_void>) -> Result<Input> {
    let Some(along) = epilogue.factor(factor) else { return Ok(Input::NONE) };
    pointer.input_range(factor.name(), epilogue.factor_type(factor), 0, along.len(&epilogue.d))
}

fn type_or(default: DataType, name: &str, number: c_int) -> Result<DataType> {
    if number == DEFAULT_TYPE { Ok(default) } else { element_type(name, number) }
}

impl MatmulDescriptor {
    fn factors(&self) -> Result<[Option<Broadcast>; 7]> {
        let mut factors = [None; 7];
        [factors[Factor::Alpha as usize], factors[Factor::Beta as usize]] = device_scalars(self.pointer_mode)?;
        for (scale, address) in Factor::SCALES.into_iter().zip(self.scales) {
            factors[scale as usize] = (address != 0).then_some(Broadcast::Scalar);
        }
        let vectors = [(Factor::ScaleA, Broadcast::PerRow), (Factor::ScaleB, Broadcast::PerColumn)];
        for ((scale, along), mode) in vectors.into_iter().zip(self.scale_modes).filter(|(_, mode)| *mode != 0) {
            let is_vector = mode == hipblasLtMatmulMatrixScale_t::HIPBLASLT_MATMUL_MATRIX_SCALE_OUTER_VEC_32F as c_int;
            ensure!(is_vector, Unsupported, "{} is by blocks, which is not supported", scale.name());
            factors[scale as usize] = factors[scale as usize].and(Some(along));
        }
        Ok(factors)
    }

    fn aux_matrix(&self, d: &TypedMatrix) -> Result<TypedMatrix> {
        let (name, (rows, columns)) = ("the auxiliary leading dimension", d.stored_sizes());
        let leading = if self.aux_leading == 0 { rows as i64 } else { self.aux_leading };
        let stride =
            if self.aux_batch_stride == 0 { leading.saturating_mul(columns as i64) } else { self.aux_batch_stride };
        let matrix = Matrix::new(name, [d.rows as i64, d.columns as i64], d.transposed, leading)?;
        let matrix = matrix.batched(d.batch as i64, stride).check_span(name)?;
        Ok(TypedMatrix { matrix, data_type: type_or(d.data_type, "the auxiliary type", self.aux_type)? })
    }

    fn narrowed(&self, which: usize, stored: DataType) -> Result<Option<DataType>> {
        let (own, default) = (self.compute_inputs[which], self.default_compute_inputs[which]);
        let wanted = type_or(stored, "a compute input type", if own == DEFAULT_TYPE { default } else { own })?;
        Ok((wanted.size() < stored.size()).then_some(wanted))
    }
}

impl Request {
    /// As in ROCm, `D` gives m and n, and `op(A)` gives k.
    pub fn new(descriptor: hipblasLtMatmulDesc_t, layouts: [hipblasLtMatrixLayout_t; 4]) -> Result<Self> {
        let descriptor = descriptor.get("matmulDesc")?;
        let matrices = |at: usize, name| layouts[at].read(name, |layout| layout.matrices(name));
        let [a, b, c, d] = [matrices(0, "Adesc")?, matrices(1, "Bdesc")?, matrices(2, "Cdesc")?, matrices(3, "Ddesc")?];
        let a = with_operation(a, "TRANSA", descriptor.operations[0])?;
        let b = with_operation(b, "TRANSB", descriptor.operations[1])?;
        let [m, n, k] = [d.rows, d.columns, a.columns];
        let [a, b, c] = [fitted("op(A)", a, [m, k], &d)?, fitted("op(B)", b, [k, n], &d)?, fitted("C", c, [m, n], &d)?];
        // A wider C beside an 8-bit D is how programs that come from cuBLASLt ask for one.
        let is_like_d = c.data_type == d.data_type || d.data_type.is_float8();
        ensure!(is_like_d, Hipblas(INVALID_ENUM), "C is {}, but D is {}", c.data_type, d.data_type);
        d.check_writable("D")?;

        let kind = match descriptor.epilogue {
            // Its number up to ROCm 7.2.0.
            1024 => hipblasLtEpilogue_t::HIPBLASLT_EPILOGUE_SIGMOID_EXT,
            number => Enum::from_number(number).get("the epilogue")?,
        };
        let has = |bit| kind as i32 & bit != 0;
        let bias_type = || type_or(d.data_type, "the bias's type", descriptor.bias_type);
        let mut epilogue = MatmulEpilogue {
            c: Some(c),
            factors: descriptor.factors()?,
            bias: has(bits::BIAS).then(bias_type).transpose()?.map(|data_type| (data_type, Broadcast::PerRow)),
            activation: kind.activation(),
            has_amax: descriptor.amax != 0,
            ..MatmulEpilogue::plain(d, descriptor.scalar)
        };
        if has(bits::AUX) {
            let (matrix, is_input) = (descriptor.aux_matrix(&d)?, has(bits::DGELU));
            if !is_input {
                matrix.check_writable("the auxiliary matrix")?;
            }
            epilogue.aux = Some(Aux { matrix, is_input });
        }
        if !has(bits::AUX) || has(bits::DGELU) {
            epilogue.factors[Factor::ScaleAux as usize] = None;
        }
        let summed = match () {
            () if has(bits::BGRADA) => Some(Summed::A(a)),
            () if has(bits::BGRADB) => Some(Summed::B(b)),
            () => has(bits::BGRAD).then_some(Summed::D(Broadcast::PerRow)),
        };
        let problem = Matmul {
            a,
            b,
            narrowed: [descriptor.narrowed(0, a.data_type)?, descriptor.narrowed(1, b.data_type)?],
            allows_tf32: descriptor.allows_tf32 && a.data_type == DataType::F32,
            epilogue,
            bias_gradient: summed
                .map(|summed| bias_type().map(|data_type| BiasGradient { summed, data_type }))
                .transpose()?,
        };
        problem.check_types().map(|()| Self { descriptor, problem })
    }

    /// Leaves out of the problem what an alpha or beta of 0 on the host multiplies.
    pub fn drop_zero_terms(&mut self, alpha: f64, beta: f64) {
        let Matmul { a, b, epilogue, .. } = &mut self.problem;
        if alpha == 0.0 {
            (a.matrix.columns, b.matrix.rows) = (0, 0);
        }
        if beta == 0.0 {
            (epilogue.c, epilogue.factors[Factor::ScaleC as usize]) = (None, None);
        }
    }

    /// The output is not empty.
    pub fn bind(
        &mut self,
        [alpha, beta]: [In<c_void>; 2],
        [a, b, c]: [In<c_void>; 3],
        d: Out<c_void>,
    ) -> Result<MatmulArgs> {
        let mut args = MatmulEpilogueArgs::plain(d.matrices("D", &self.problem.epilogue.d)?);
        args.alpha = host_value(&self.problem.epilogue, Factor::Alpha, alpha)?;
        args.beta = host_value(&self.problem.epilogue, Factor::Beta, beta)?;
        self.drop_zero_terms(args.alpha, args.beta);

        let (Self { descriptor, problem }, epilogue) = (&*self, &self.problem.epilogue);
        let scales = Factor::SCALES.into_iter().zip(descriptor.scales.map(|address| *Out::kept(address)));
        for (factor, pointer) in [(Factor::Alpha, alpha), (Factor::Beta, beta)].into_iter().chain(scales) {
            args.factors[factor as usize] = factor_buffer(epilogue, factor, pointer)?;
        }
        if let Some(matrix) = &epilogue.c {
            args.c = c.matrices("C", matrix)?;
        }
        let (bias, aux) = (Out::kept(descriptor.bias), Out::kept(descriptor.aux));
        if let Some((data_type, _)) = epilogue.bias {
            args.bias = bias.input_range("the bias", data_type, 0, epilogue.d.rows)?;
        }
        match &epilogue.aux {
            Some(Aux { matrix, is_input: true }) => args.aux_input = (*aux).matrices("the auxiliary matrix", matrix)?,
            Some(Aux { matrix, .. }) => args.aux_output = aux.matrices("the auxiliary matrix", matrix)?,
            None => {}
        }
        if epilogue.has_amax {
            args.amax = Out::kept(descriptor.amax).output_range("amax", epilogue.scalar.accumulator(), 0, 1)?;
        }
        let [first, second] = descriptor.activation_arguments.map(f64::from);
        args.coefficients = [first, second, 0.0];
        let bias_gradient = match problem.bias_gradient {
            Some(gradient) => {
                bias.output_range("the bias gradient", gradient.data_type, 0, problem.bias_gradient_len())?
            }
            None => Output::NONE,
        };
        let inputs = problem.inputs();
        Ok(MatmulArgs {
            a: a.matrices("A", &inputs[0])?,
            b: b.matrices("B", &inputs[1])?,
            epilogue: args,
            bias_gradient,
        })
    }

    /// The problem as solvers take it, and whether that is the transposed one.
    pub fn column_major(&self) -> (Matmul, bool) {
        if self.problem.epilogue.d.transposed { (self.problem.transposed(), true) } else { (self.problem, false) }
    }
}
