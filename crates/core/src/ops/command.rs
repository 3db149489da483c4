//! A call as a line of the log. Convolutions and GEMMs are written as the command lines of AMD's two benchmark
//! programs, which `anyroc bench` replays. Flags of our own cover what theirs cannot express.

use std::any::Any;
use std::fmt::Write;

use super::Operation;
use super::blas::{Args, Batch, Factor, Gemm, GemmArgs, Multiplication, Operand, Product};
use super::convolution::{Convolution, ConvolutionArgs, Direction, with_five_dims};
use super::fused::{FusedConvolution, FusedConvolutionArgs};
use crate::tensor::{DataType, Layout, Scalar, Tensor};

/// MIOpenDriver's word for a convolution of each type.
pub const CONVOLUTIONS: [(&str, DataType); 5] = [
    ("conv", DataType::F32),
    ("convfp16", DataType::F16),
    ("convbfp16", DataType::Bf16),
    ("convfp64", DataType::F64),
    ("convint8", DataType::I8),
];

/// rocblas-bench's word for each type.
pub const PRECISIONS: [(&str, DataType); 8] = [
    ("f32_r", DataType::F32),
    ("f16_r", DataType::F16),
    ("bf16_r", DataType::Bf16),
    ("f64_r", DataType::F64),
    ("f32_c", DataType::C32),
    ("f64_c", DataType::C64),
    ("i8_r", DataType::I8),
    ("i32_r", DataType::I32),
];

const DEVICE_SCALARS: &str = " --device_scalars";

pub fn command<Op: Operation>(problem: &Op, args: &Op::Args) -> String {
    fn written<Op: Operation>(
        (problem, args): (&dyn Any, &dyn Any),
        write: fn(&Op, &Op::Args) -> Option<String>,
    ) -> Option<String> {
        write(problem.downcast_ref()?, args.downcast_ref()?)
    }
    let call: (&dyn Any, &dyn Any) = (problem, args);
    let fused = |fused: &FusedConvolution, args: &FusedConvolutionArgs| convolution(&fused.base, &args.base);
    let line = written(call, convolution)
        .or_else(|| written(call, fused))
        .or_else(|| written(call, gemm))
        .or_else(|| written(call, product));
    line.unwrap_or_else(|| format!("call of {}: {problem:?}", Op::NAME))
}

fn flag(is_set: bool, text: &str) -> &str {
    if is_set { text } else { "" }
}

fn word_for(words: &[(&'static str, DataType)], data_type: DataType) -> Option<&'static str> {
    words.iter().find(|(_, known)| *known == data_type).map(|(word, _)| *word)
}

fn convolution(problem: &Convolution, args: &ConvolutionArgs) -> Option<String> {
    let Convolution { x, w, y, windows: [along_d, along_h, along_w], groups, .. } = problem;
    let ([depth, height, width], [filter_d, filter_h, filter_w]) = (problem.image(), problem.filter());
    let mut line = format!("MIOpenDriver {}", word_for(&CONVOLUTIONS, x.data_type)?);
    let mut add =
        |flags: &[(&str, usize)]| flags.iter().try_for_each(|(flag, value)| write!(line, " {flag} {value}")).ok();
    add(&[("-n", problem.batch()), ("-c", x.lens()[1]), ("-H", height), ("-W", width), ("-k", w.lens()[0])])?;
    add(&[("-y", filter_h), ("-x", filter_w), ("-p", along_h.pad), ("-q", along_w.pad)])?;
    add(&[("-u", along_h.stride), ("-v", along_w.stride), ("-l", along_h.dilation), ("-j", along_w.dilation)])?;
    if !problem.is_2d() {
        add(&[("--spatial_dim", 3), ("--in_d", depth), ("--fil_d", filter_d), ("--pad_d", along_d.pad)])?;
        add(&[("--conv_stride_d", along_d.stride), ("--dilation_d", along_d.dilation)])?;
    }
    let direction = match problem.direction {
        Direction::Forward => 1,
        Direction::BackwardData => 2,
        Direction::BackwardWeights => 4,
    };
    add(&[("-g", *groups), ("-F", direction)])?;
    line += flag(problem.deterministic, " --deterministic 1");

    for (name, tensor) in [("in", x), ("fil", w), ("out", y)] {
        line += &layout_flag(name, tensor, problem.is_2d());
    }
    if x.data_type == DataType::I8 && y.data_type != DataType::I32 {
        write!(line, " --out_type {}", word_for(&PRECISIONS, y.data_type)?).ok()?;
    }
    if problem.scaled {
        write!(line, " --alpha {} --beta {}", args.alpha, args.beta).ok()?;
    }
    Some(line)
}

fn layout_flag(name: &str, tensor: &Tensor, is_2d: bool) -> String {
    let is = |layout: crate::error::Result<Layout>| {
        layout.and_then(|layout| with_five_dims(&Tensor { layout, ..*tensor })).is_ok_and(|other| other == *tensor)
    };
    if is(Layout::packed(tensor.lens())) {
        return String::new();
    }
    if is(Layout::channels_last(tensor.lens())) {
        return format!(" --{name}_layout {}", if is_2d { "NHWC" } else { "NDHWC" });
    }
    let strides = tensor.strides().iter().enumerate().filter(|&(dim, _)| dim != 2 || !is_2d);
    format!(" --{name}_strides {}", strides.map(|(_, stride)| stride.to_string()).collect::<Vec<_>>().join(":"))
}

fn gemm(problem: &Gemm, args: &GemmArgs) -> Option<String> {
    let factor = |scalar| match scalar {
        Scalar::Host(value) => Factor::real(value),
        Scalar::Device(element) => Factor::Device(element),
    };
    let operand = |matrix: super::blas::Matrix, data_type| {
        let sizes = if matrix.transposed { [matrix.columns, matrix.rows] } else { [matrix.rows, matrix.columns] };
        let batch = Batch::strided(matrix.batch, matrix.batch_stride);
        let stored = Operand { batch, ..Operand::matrix(data_type, sizes, matrix.leading) };
        if matrix.transposed { stored.transpose() } else { stored }
    };
    let ([a, b], types) = ([problem.a, problem.b].map(|matrix| operand(matrix, problem.types.input)), problem.types);
    let [c, d] = [problem.c, problem.d].map(|matrix| operand(matrix, types.output));
    let is_out_of_place = !args.c.is_none() && args.c.address() != args.d.address();
    let line = rocblas_bench([a, b, c, d], types.scalar, [args.alpha, args.beta].map(factor), is_out_of_place)?;
    Some(line + flag(problem.allows_tf32, " --math_mode 1") + flag(problem.scalars_on_device, DEVICE_SCALARS))
}

/// Only a complex or pointer-array GEMM comes as a product. Any other would replay as a [`Gemm`], which has other
/// solvers.
fn product(problem: &Product, args: &Args<2, 1>) -> Option<String> {
    let ([a, b], [c]) = (problem.inputs, problem.outputs);
    let is_plain =
        problem.kind == Multiplication::Plain && !c.transposed && (c.data_type.is_complex() || c.batch.pointer_array);
    let line =
        is_plain.then(|| rocblas_bench([a, b, c, c], problem.scalars.types[0], [args.alpha, args.beta], false))??;
    Some(line + flag(problem.scalars.on_device, DEVICE_SCALARS))
}

/// `None` unless every operand is a plain matrix.
fn rocblas_bench(
    operands: [Operand; 4],
    compute: DataType,
    factors: [Factor; 2],
    is_out_of_place: bool,
) -> Option<String> {
    let [a, b, _, d] = operands;
    let mut leading_dims = [0; 4];
    for (leading, operand) in leading_dims.iter_mut().zip(operands) {
        let [inner, outer] = if operand.transposed { [1, 0] } else { [0, 1] };
        let is_plain = operand.is_general() && operand.origin == 0 && operand.strides[inner] == 1;
        (is_plain && (operand.transposed || !operand.conjugated)).then_some(())?;
        *leading = operand.strides[outer].max(operand.sizes[inner] as isize);
    }
    let is_strided = d.batch.count > 1 && !d.batch.pointer_array;
    let form = if is_strided {
        "_strided_batched"
    } else if d.batch.pointer_array {
        "_batched"
    } else {
        ""
    };
    let is_extended = is_out_of_place || a.data_type != d.data_type || compute != d.data_type;
    let letter = |operand: Operand| {
        if operand.conjugated {
            'C'
        } else if operand.transposed {
            'T'
        } else {
            'N'
        }
    };
    let ([m, n], k) = (d.sizes, a.sizes[1]);

    let mut line = format!("rocblas-bench -f gemm{form}");
    match is_extended {
        true => write!(line, "_ex --compute_type {}", word_for(&PRECISIONS, compute)?).ok()?,
        false => write!(line, " -r {}", word_for(&PRECISIONS, compute)?).ok()?,
    }
    write!(line, " --transposeA {} --transposeB {} -m {m} -n {n} -k {k}", letter(a), letter(b)).ok()?;
    for (name, factor) in ["alpha", "beta"].into_iter().zip(factors) {
        match factor {
            Factor::Host(value) if value.im == 0.0 => write!(line, " --{name} {}", value.re).ok()?,
            Factor::Host(value) => write!(line, " --{name} {} --{name}i {}", value.re, value.im).ok()?,
            Factor::Device(_) => {}
        }
    }
    for ((name, operand), leading) in "abcd".chars().zip(operands).zip(leading_dims).take(3 + usize::from(is_extended))
    {
        if is_extended {
            write!(line, " --{name}_type {}", word_for(&PRECISIONS, operand.data_type)?).ok()?;
        }
        write!(line, " --ld{name} {leading}").ok()?;
        if is_strided {
            write!(line, " --stride_{name} {}", operand.batch.stride).ok()?;
        }
    }
    if !form.is_empty() {
        write!(line, " --batch_count {}", d.batch.count).ok()?;
    }
    Some(line + flag(is_out_of_place, " --outofplace"))
}
