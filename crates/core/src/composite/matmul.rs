//! The matmul solvers that every device has: its best GEMM, alone or between transforms.

use super::{Composite, Run, Scratch, Step};
use crate::device::Device;
use crate::ensure;
use crate::error::Result;
use crate::ops::blas::{Gemm, Matrix};
use crate::ops::copy::{Fill, FillArgs};
use crate::ops::fused::FusedGemm;
use crate::ops::matmul::{
    BiasGradient, Broadcast, Factor, Matmul, MatmulArgs, MatmulEpilogue, MatmulEpilogueArgs, Summed, Transform,
    TransformArgs, TypedMatrix,
};
use crate::ops::reduction::{Reduction, ReductionArgs, Rule};
use crate::solver::{Plan, Solver, Task};
use crate::tensor::{DataType, Input, Layout, Output, Scalar, Tensor, VECTOR_BYTES};

pub const fn as_gemm<D: Device>() -> Solver<D, Matmul> {
    Solver::exact("matmul-as-gemm", |device: &'static D, task| plan_gemm(device, task))
}

/// Takes one thing off the problem, and leaves the rest to the best solver for that.
pub const fn in_steps<D: Device>() -> Solver<D, Matmul> {
    Solver::exact("matmul-in-steps", |device: &'static D, task| match task.bias_gradient {
        Some(gradient) => plan_bias_gradient(device, task, gradient),
        None if task.sizes()[2] > 0 && task.check_gemm_inputs().is_err() => plan_converted(device, task),
        None => plan_transformed(device, task),
    })
}

pub const fn fused_gemm<D: Device>() -> Solver<D, FusedGemm> {
    Solver::exact("fused-gemm-as-matmul", |device: &'static D, task| plan_fused_gemm(device, task))
}

fn plan_fused_gemm(device: &'static dyn Device, task: &Task<FusedGemm>) -> Result<Plan<FusedGemm>> {
    let (without_c, with_c) = (Matmul::of_fused_gemm(task, false)?, Matmul::of_fused_gemm(task, true)?);
    // Only a call tells which of the two is needed.
    Ok(Composite::new(device).plan::<FusedGemm>(move |run, args| {
        run.call(if args.base.beta != Scalar::Host(0.0) { with_c } else { without_c }, &MatmulArgs::of_fused_gemm(args))
    }))
}

fn plan_gemm(device: &'static dyn Device, task: &Task<Matmul>) -> Result<Plan<Matmul>> {
    ensure!(!task.has_fusion(), Unsupported, "it has a bias, an activation or an auxiliary matrix");
    let mut composite = Composite::new(device);
    let gemm = composite.step(task.base_gemm()?, task.aligned)?;
    Ok(composite.plan::<Matmul>(move |run, args| run.step(&gemm, &args.base_gemm())))
}

/// The product in its accumulator's type, and then the epilogue.
fn plan_transformed(device: &'static dyn Device, task: &Task<Matmul>) -> Result<Plan<Matmul>> {
    let (mut composite, epilogue) = (Composite::new(device), task.epilogue);
    let accumulator = task.common_input().accumulator();
    let is_in_place = epilogue.c.is_none() && epilogue.d.data_type == accumulator;
    let product = if is_in_place { epilogue.d } else { epilogue.d.packed_as(accumulator, VECTOR_BYTES / 4)? };
    let x = (task.sizes()[2] > 0).then_some(product);
    let plain = Matmul { epilogue: MatmulEpilogue::plain(product, accumulator), ..task.problem };
    let gemm: Option<Step<Gemm>> = x.map(|_| composite.step(plain.base_gemm()?, task.aligned)).transpose()?;
    let scratch = composite.scratch(x.filter(|_| !is_in_place).map_or(0, |x| x.bytes()));
    let transform = composite.step(Transform { x, epilogue }, task.aligned)?;
    Ok(composite.plan::<Matmul>(move |run, args| {
        let x = if is_in_place { args.epilogue.d } else { run.buffer(scratch) };
        if let Some(gemm) = &gemm {
            run.step(gemm, &MatmulArgs { epilogue: MatmulEpilogueArgs::plain(x), ..*args }.base_gemm())?;
        }
        run.step(&transform, &TransformArgs { x: *x, epilogue: args.epilogue })
    }))
}

/// A scaled copy of a matrix in another type.
struct Conversion {
    step: Step<Transform>,
    copy: TypedMatrix,
    scratch: Scratch,
}

impl Conversion {
    /// The scale is that of a problem with these scalars.
    fn new(
        composite: &mut Composite,
        x: TypedMatrix,
        to: DataType,
        scale: Option<(DataType, Broadcast)>,
        aligned: bool,
    ) -> Result<Self> {
        let copy = x.packed_as(to, VECTOR_BYTES / to.size())?;
        let mut epilogue = MatmulEpilogue::plain(copy, scale.map_or(DataType::F32, |scale| scale.0.accumulator()));
        epilogue.factors[Factor::Alpha as usize] = scale.map(|scale| scale.1);
        let transform = Transform { x: Some(x), epilogue };
        let step = composite.step(if x.transposed { transform.transposed() } else { transform }, aligned)?;
        Ok(Self { step, copy, scratch: composite.scratch(copy.bytes()) })
    }

    fn run(&self, run: &Run, x: Input, scale: Input) -> Result<Input> {
        let mut epilogue = MatmulEpilogueArgs::plain(run.buffer(self.scratch));
        epilogue.factors[Factor::Alpha as usize] = scale;
        run.step(&self.step, &TransformArgs { x, epilogue }).map(|()| *epilogue.d)
    }
}

/// Rounds the inputs that are to be narrowed or, if there are none, widens both to one type.
fn plan_converted(device: &'static dyn Device, task: &Task<Matmul>) -> Result<Plan<Matmul>> {
    const SCALES: [usize; 2] = [Factor::ScaleA as usize, Factor::ScaleB as usize];
    let (mut composite, mut inner) = (Composite::new(device), Matmul { narrowed: [None; 2], ..task.problem });
    let narrows = task.narrowed != [None; 2];
    let mut conversions = [None, None];
    for (which, input) in [&mut inner.a, &mut inner.b].into_iter().enumerate() {
        let wanted = if narrows { task.narrowed[which] } else { Some(task.common_input()) };
        let Some(wanted) = wanted.filter(|&wanted| narrows || wanted != input.data_type) else { continue };
        let scale = inner.epilogue.factors[SCALES[which]].take_if(|_| narrows);
        let scale = scale.map(|along| (task.epilogue.scalar, along));
        let conversion = Conversion::new(&mut composite, *input, wanted, scale, task.aligned)?;
        (*input, conversions[which]) = (conversion.copy, Some(conversion));
    }
    let matmul = composite.step(inner, task.aligned)?;
    Ok(composite.plan::<Matmul>(move |run, args| {
        let mut args = *args;
        for (which, input) in [&mut args.a, &mut args.b].into_iter().enumerate() {
            if let Some(conversion) = &conversions[which] {
                let scale = &mut args.epilogue.factors[SCALES[which]];
                *input = conversion.run(
                    run,
                    *input,
                    if narrows { std::mem::replace(scale, Input::NONE) } else { Input::NONE },
                )?;
            }
        }
        run.step(&matmul, &args)
    }))
}

/// The matmul without its bias gradient, and then the sums.
fn plan_bias_gradient(
    device: &'static dyn Device,
    task: &Task<Matmul>,
    gradient: BiasGradient,
) -> Result<Plan<Matmul>> {
    let (mut composite, mut inner) = (Composite::new(device), Matmul { bias_gradient: None, ..task.problem });
    let (d, wide) = (task.epilogue.d, task.epilogue.compute_type(task.common_input().accumulator()));
    let mut rounding = None;
    if matches!(gradient.summed, Summed::D(_)) && d.data_type != wide {
        inner.epilogue.d = d.packed_as(wide, VECTOR_BYTES / 2)?;
        let transform = Transform { x: Some(inner.epilogue.d), epilogue: MatmulEpilogue::plain(d, wide) };
        rounding = Some((composite.step(transform, task.aligned)?, composite.scratch(inner.epilogue.d.bytes())));
    }
    let matmul = composite.step(inner, task.aligned)?;
    let summed = match gradient.summed {
        Summed::A(a) => a,
        Summed::B(b) => b.transposed(),
        Summed::D(Broadcast::PerColumn) => inner.epilogue.d.transposed(),
        Summed::D(_) => inner.epilogue.d,
    };
    let sums = RowSums::new(&mut composite, summed, gradient.data_type, task.aligned)?;
    Ok(composite.plan::<Matmul>(move |run, args| {
        let d = rounding.as_ref().map_or(args.epilogue.d, |(_, scratch)| run.buffer(*scratch));
        let epilogue = MatmulEpilogueArgs { d, ..args.epilogue };
        run.step(&matmul, &MatmulArgs { epilogue, bias_gradient: Output::NONE, ..*args })?;
        if let Some((rounding, _)) = &rounding {
            run.step(rounding, &TransformArgs { x: *d, epilogue: MatmulEpilogueArgs::plain(args.epilogue.d) })?;
        }
        let summed = match gradient.summed {
            Summed::A(_) => args.a,
            Summed::B(_) => args.b,
            Summed::D(_) => *d,
        };
        sums.run(run, summed, args.bias_gradient)
    }))
}

/// The sum of each row, over all matrices of a batch.
enum RowSums {
    Zeros(Step<Fill>),
    Sums(Option<Box<Conversion>>, Box<Step<Reduction>>),
}

impl RowSums {
    fn new(composite: &mut Composite, matrix: TypedMatrix, data_type: DataType, aligned: bool) -> Result<Self> {
        let sums = Tensor::new(data_type, Layout::packed(&[1, 1, matrix.rows])?);
        if matrix.is_empty() {
            return composite.step(Fill::new(&sums)?, aligned).map(Self::Zeros);
        }
        let conversion = (!matrix.data_type.is_float())
            .then(|| Conversion::new(composite, matrix, DataType::Bf16, None, aligned).map(Box::new))
            .transpose()?;
        let matrix = conversion.as_ref().map_or(matrix, |conversion| conversion.copy);
        let Matrix { batch, columns, rows, batch_stride, .. } = *matrix;
        let strides = [batch_stride.unsigned_abs(), matrix.column_stride(), matrix.row_stride()];
        let terms = Tensor::new(matrix.data_type, Layout::new(&[batch, columns, rows], &strides)?);
        let reduction = Reduction::new(Rule::SUM, &terms, &sums, ["the matrix", "the bias gradient"])?;
        Ok(Self::Sums(conversion, Box::new(composite.step(reduction, aligned)?)))
    }

    fn run(&self, run: &Run, matrix: Input, sums: Output) -> Result<()> {
        match self {
            Self::Zeros(fill) => run.step(fill, &FillArgs { bits: 0, y: sums }),
            Self::Sums(conversion, reduction) => {
                let a =
                    conversion.as_ref().map_or(Ok(matrix), |conversion| conversion.run(run, matrix, Input::NONE))?;
                run.step(reduction, &ReductionArgs { a, c: sums, indices: Output::NONE, alpha: 1.0, beta: 0.0 })
            }
        }
    }
}
