//! GEMM on tensor descriptors, as a framework has its operands.

use anyroc_core::ops::activation::Activation;
use anyroc_core::ops::blas::{Fp16Alt, Gemm, GemmArgs, GemmShape, GemmTypes, Stored};
use anyroc_core::ops::epilogue::EpilogueArgs;
use anyroc_core::ops::fused::{FusedGemm, FusedGemmArgs};
use anyroc_core::ops::matmul::{Matmul, MatmulArgs};
use anyroc_core::solver::Task;
use anyroc_core::tensor::{Input, Layout, Scalar, Tensor};

use super::convolution::anyroc_activation_t;
use super::weights::{WeightsOperand, anyroc_weights_t};
use crate::abi::miopen::operands::{Read, Written, optional_input};
use crate::abi::miopen::{miopenHandle_t, miopenStatus_t, miopenTensorDescriptor_t};
use crate::abi::prelude::*;
use crate::handles::MiopenContext;

/// The lengths and strides of a batch, its rows and its columns.
#[derive(Clone, Copy)]
struct Matrices([(usize, usize); 3]);

impl Matrices {
    fn new(name: &str, tensor: &Tensor) -> Result<Self> {
        let rank = tensor.rank();
        ensure!(rank == 2 || rank == 3, InvalidSize, "{name} has {rank} dimensions, but needs 2 or 3");
        Ok(Self::with_three_dims(tensor))
    }

    /// The tensor has at most three.
    fn with_three_dims(tensor: &Tensor) -> Self {
        let mut dims = [(1, 0); 3];
        dims.iter_mut().rev().zip(tensor.dims().rev()).for_each(|(slot, dim)| *slot = dim);
        Self(dims.map(|(len, stride)| (len, if len > 1 { stride } else { 0 })))
    }

    fn lens(self) -> [usize; 3] {
        self.0.map(|(len, _)| len)
    }

    fn transposed_if(self, transposes: bool) -> Self {
        let [batch, rows, columns] = self.0;
        if transposes { Self([batch, columns, rows]) } else { self }
    }

    /// The distance between the columns, if they are dense and apart.
    fn leading(self) -> Option<usize> {
        let [_, (rows, row_stride), (columns, column_stride)] = self.0;
        let leading = if columns > 1 { column_stride } else { rows };
        ((rows == 1 || row_stride == 1) && leading >= rows).then_some(leading)
    }

    fn stored(self, name: &str) -> Result<Stored> {
        let transposed = self.leading().is_none();
        let leading = self.transposed_if(transposed).leading();
        let leading = leading.ok_or_else(|| error!(Unsupported, "{name} has neither dense rows nor dense columns"))?;
        Ok(Stored { transposed, leading: leading as i64, batch_stride: self.0[0].1 as i64 })
    }
}

/// `d = activation(alpha * a * b + beta * c + bias)`, for float types. Half types are summed in f32.
///
/// `a` is [batch, m, k], `b` [batch, k, n], and `c` and `d` [batch, m, n]. A batch of 1 is shared, and may be left out.
/// Each matrix has dense rows or dense columns, and `c` the same ones as `d`, which it may be. `bias` broadcasts to `d`.
/// `c` and `bias` may be null. Beside half inputs, `c` and `d` may be floats.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_matmul(
    handle: miopenHandle_t,
    alpha: f64,
    aDesc: miopenTensorDescriptor_t,
    a: In<c_void>,
    bDesc: miopenTensorDescriptor_t,
    b: In<c_void>,
    beta: f64,
    cDesc: miopenTensorDescriptor_t,
    c: In<c_void>,
    biasDesc: miopenTensorDescriptor_t,
    bias: In<c_void>,
    activation: Enum<anyroc_activation_t>,
    dDesc: miopenTensorDescriptor_t,
    d: Out<c_void>,
) -> miopenStatus_t {
    guard(|| {
        let (context, b) = (handle.get("handle")?, (b.described("b", bDesc)?, None));
        multiply(&context, [alpha, beta], b, [(aDesc, a), (cDesc, c), (biasDesc, bias)], activation, (dDesc, d))
    })
}

/// `anyroc_matmul` with a constant `b`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_matmul_prepared(
    handle: miopenHandle_t,
    alpha: f64,
    aDesc: miopenTensorDescriptor_t,
    a: In<c_void>,
    weights: anyroc_weights_t,
    beta: f64,
    cDesc: miopenTensorDescriptor_t,
    c: In<c_void>,
    biasDesc: miopenTensorDescriptor_t,
    bias: In<c_void>,
    activation: Enum<anyroc_activation_t>,
    dDesc: miopenTensorDescriptor_t,
    d: Out<c_void>,
) -> miopenStatus_t {
    guard(|| {
        let context = handle.get("handle")?;
        let b = weights.operand(&context)?;
        multiply(&context, [alpha, beta], b, [(aDesc, a), (cDesc, c), (biasDesc, bias)], activation, (dDesc, d))
    })
}

fn multiply(
    context: &MiopenContext,
    [alpha, beta]: [f64; 2],
    (b, prepared): WeightsOperand,
    [a, c, bias]: [Read; 3],
    activation: Enum<anyroc_activation_t>,
    d: Written,
) -> Result<()> {
    let ((mode, coefficients), a, d) = (activation.function()?, a.1.described("a", a.0)?, d.1.described("d", d.0)?);
    let (c, bias) = (optional_input("c", c)?.filter(|_| beta != 0.0), optional_input("bias", bias)?);
    let is_in_place = c.as_ref().is_some_and(|c| c.buffer.address() == d.buffer.address());
    let (mut gemm, transposes) = problem([&a, &b, c.as_deref().unwrap_or(&d), &d])?;
    ensure!(!is_in_place || gemm.c == gemm.d, InvalidPointer, "c is d, but with other strides");
    if alpha == 0.0 {
        gemm.shape = gemm.shape.without_product();
    }

    let [first, second] = if transposes { [b.buffer, a.buffer] } else { [a.buffer, b.buffer] };
    let (beta, c) = c.map_or((0.0, *d.buffer), |c| (beta, c.buffer));
    let base = GemmArgs { alpha: Scalar::Host(alpha), a: first, b: second, beta: Scalar::Host(beta), c, d: d.buffer };
    let is_plain = bias.is_none() && mode == Activation::Identity;
    if is_plain && prepared.is_none() {
        return context.run(gemm, &base);
    }
    let stored_bias = bias.as_deref().map(|bias| as_stored(bias, &d, transposes)).transpose()?;
    let bias = bias.map_or(Input::NONE, |bias| bias.buffer);
    let args = FusedGemmArgs { base, epilogue: EpilogueArgs { bias, z: Input::NONE, z_factor: 0.0, coefficients } };
    let fused = FusedGemm::new(gemm, stored_bias.as_ref(), mode)?;
    if let Some(prepared) = prepared
        && let Ok(matmul) = Matmul::of_fused_gemm(&fused, beta != 0.0)
    {
        let args = MatmulArgs::of_fused_gemm(&args);
        let task = Task::new(matmul, &args)?;
        if let Some(choice) = prepared.matmul(&task, usize::from(!transposes))? {
            return context.run_choice(&task, &choice, &args);
        }
    }
    if is_plain { context.run(fused.base, &base) } else { context.run(fused, &args) }
}

/// The column-major GEMM, and whether it is the transposed product, as it is for a `d` with dense rows.
fn problem([a, b, c, d]: [&Tensor; 4]) -> Result<(Gemm, bool)> {
    ensure!(a.data_type.is_float(), Unsupported, "a is {}, but must be of a float type", a.data_type);
    ensure!(a.data_type == b.data_type, InvalidValue, "a is {}, but b is {}", a.data_type, b.data_type);
    ensure!(c.data_type == d.data_type, InvalidValue, "c is {}, but d is {}", c.data_type, d.data_type);
    let types = GemmTypes::new(a.data_type, d.data_type, a.data_type.accumulator())?;
    d.check_writable("d")?;

    let [a, b, d, c] = [Matrices::new("a", a)?, Matrices::new("b", b)?, Matrices::new("d", d)?, Matrices::new("c", c)?];
    let ([batch, m, n], k) = (d.lens(), a.lens()[2]);
    for (name, operand, sizes) in [("a", a, [m, k]), ("b", b, [k, n]), ("c", c, [m, n])] {
        let [own_batch, rows, columns] = operand.lens();
        let fits = [rows, columns] == sizes && (own_batch == batch || own_batch == 1);
        ensure!(fits, InvalidSize, "{name} is {own_batch} x {rows} x {columns}, but needs {batch} x {sizes:?}");
    }

    let transposes = [c, d].iter().all(|output| output.transposed_if(true).leading().is_some());
    let stored = |name, operand: Matrices| operand.transposed_if(transposes).stored(name);
    let [a, b, d, c] = [stored("a", a)?, stored("b", b)?, stored("d", d)?, stored("c", c)?];
    ensure!(!c.transposed && !d.transposed, Unsupported, "c and d must both have dense rows, or both dense columns");
    let (sizes, operands) = if transposes { ([n, m, k], [b, a, c, d]) } else { ([m, n, k], [a, b, c, d]) };
    let shape = GemmShape::new(sizes.map(|size| size as i64), batch as i64, operands)?.expect("no length is 0");
    Ok((Gemm { shape, types, scalars_on_device: false, allows_tf32: false, fp16_alt: Fp16Alt::Off }, transposes))
}

/// The bias in the dimensions of a fused GEMM's output.
fn as_stored(bias: &Tensor, d: &Tensor, transposes: bool) -> Result<Tensor> {
    let (own, wanted) = (Matrices::with_three_dims(bias), Matrices::with_three_dims(d).lens());
    let fits = bias.rank() <= 3 && own.lens().into_iter().zip(wanted).all(|(len, wanted)| len == 1 || len == wanted);
    ensure!(fits, InvalidSize, "bias has lengths {:?}, which do not broadcast to {:?}", bias.lens(), d.lens());
    let own = own.transposed_if(!transposes);
    Ok(Tensor { layout: Layout::new(&own.lens(), &own.0.map(|(_, stride)| stride))?, ..*bias })
}
