//! The constants and parameters of `epilogue.h`.

use anyroc_core::composite::{Composite, Run, Step};
use anyroc_core::error::Result;
use anyroc_core::ops::activation::Activation;
use anyroc_core::ops::copy::{Fill, FillArgs};
use anyroc_core::ops::matmul::{Broadcast, MatmulEpilogue, MatmulEpilogueArgs, TypedMatrix};
use anyroc_core::tensor::{DataType, Input, Layout, Tensor, VECTOR_BYTES};
use bytemuck::Zeroable;

use crate::jit::source::{Specialisation, twin};

twin! {
    pub struct Matrices {
        first: usize,
        leading: usize,
        batch_stride: isize,
    }

    pub struct EpilogueParams {
        c: Matrices,
        d: Matrices,
        aux: Matrices,
        factors: [usize; 7],
        bias: usize,
        amax: usize,
        alpha: u64,
        beta: u64,
        coefficients: [u64; 4],
        rows: usize,
        columns: usize,
    }
}

impl Matrices {
    pub fn new(matrix: Option<&TypedMatrix>, buffer: Input) -> Self {
        matrix.map_or(Self::zeroed(), |matrix| Self {
            first: buffer.address() + matrix.origin() * matrix.data_type.size(),
            leading: matrix.leading,
            batch_stride: matrix.batch_stride,
        })
    }
}

/// Whether vectors of `width` elements cover the stored columns, in accesses that are aligned if the buffer is.
pub fn has_vectors(matrix: &TypedMatrix, width: usize) -> bool {
    let alignment = width.min(VECTOR_BYTES / matrix.data_type.size());
    let is_aligned = (matrix.leading | matrix.batch_stride.unsigned_abs()).is_multiple_of(alignment);
    is_aligned && matrix.stored_sizes().0.is_multiple_of(width)
}

pub fn matrices(epilogue: &MatmulEpilogue) -> impl Iterator<Item = TypedMatrix> + Clone + use<> {
    [epilogue.c, Some(epilogue.d), epilogue.aux.map(|aux| aux.matrix)].into_iter().flatten()
}

pub fn specialise(
    kernel: Specialisation,
    epilogue: &MatmulEpilogue,
    compute: DataType,
    width: usize,
) -> Specialisation {
    let broadcast =
        |along: Option<Broadcast>| along.map_or("Broadcast::None".into(), |along| format!("Broadcast::{along:?}"));
    let (output, reads_aux) = (epilogue.d.data_type, epilogue.aux.map(|aux| aux.is_input));
    kernel
        .alias("Out", output)
        .alias("Addend", epilogue.c.map_or(output, |c| c.data_type))
        .alias("Bias", epilogue.bias.map_or(output, |bias| bias.0))
        .alias("Aux", epilogue.aux.map_or(output, |aux| aux.matrix.data_type))
        .alias("Scalar", epilogue.scalar)
        .alias("Scale", epilogue.scalar.accumulator())
        .alias("Compute", compute)
        .constant("WIDTH", width)
        .constant("FACTORS", format_args!("Broadcasts{{{{{}}}}}", epilogue.factors.map(broadcast).join(", ")))
        .constant("BIAS", broadcast(epilogue.bias.map(|bias| bias.1)))
        .variant("ACTIVATION", "Activation", epilogue.activation)
        .constants(["HAS_C", "HAS_AMAX"], [epilogue.c.is_some(), epilogue.has_amax])
        .constants(["READS_AUX", "WRITES_AUX"], [reads_aux == Some(true), reads_aux == Some(false)])
}

/// The activation's α, β, γ and ε.
pub fn coefficients(epilogue: &MatmulEpilogue, args: &MatmulEpilogueArgs) -> [f64; 4] {
    let [alpha, beta, gamma] = args.coefficients;
    [alpha, beta, gamma, Activation::epsilon(epilogue.d.data_type)]
}

/// An epilogue, with the step that clears its amax.
pub struct Planned {
    epilogue: MatmulEpilogue,
    compute: DataType,
    clear_amax: Option<Step<Fill>>,
}

impl Planned {
    pub fn new(composite: &mut Composite, epilogue: &MatmulEpilogue, compute: DataType) -> Result<Self> {
        let amax = Fill::new(&Tensor::new(epilogue.scalar.accumulator(), Layout::packed(&[1])?))?;
        Ok(Self {
            epilogue: *epilogue,
            compute,
            clear_amax: epilogue.has_amax.then(|| composite.step(amax, false)).transpose()?,
        })
    }

    /// Queues what must come before the kernel, and gives that its parameters.
    pub fn begin(&self, run: &Run, args: &MatmulEpilogueArgs) -> Result<EpilogueParams> {
        self.clear_amax.iter().try_for_each(|fill| run.step(fill, &FillArgs { bits: 0, y: args.amax }))?;
        let MatmulEpilogue { c, d, aux, .. } = &self.epilogue;
        let bits =
            |value: f64| if self.compute == DataType::F64 { value.to_bits() } else { (value as f32).to_bits().into() };
        Ok(EpilogueParams {
            c: Matrices::new(c.as_ref(), args.c),
            d: Matrices::new(Some(d), *args.d),
            aux: Matrices::new(aux.as_ref().map(|aux| &aux.matrix), args.aux()),
            factors: args.factors.map(Input::address),
            bias: args.bias.address(),
            amax: args.amax.address(),
            alpha: bits(args.alpha),
            beta: bits(args.beta),
            coefficients: coefficients(&self.epilogue, args).map(bits),
            rows: d.rows,
            columns: d.columns,
        })
    }
}
