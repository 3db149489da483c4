//! The BLAS routines of levels 1 and 2.

use super::Gpu;
use super::contraction::{Contraction, Loop, Operands, Space, Types, skinny};
use super::elementwise::{Formula, Params, Sweep};
use crate::backend::Device;
use crate::error::Result;
use crate::ops::blas::{Axpy, Dot, Gemv, Scal, Vector};
use crate::ops::copy::{Fill, FillArgs};
use crate::solver::{Plan, Solver, Task};
use crate::tensor::{Axis, DataType, Input, Layout, Tensor};

pub(super) const SCAL: Solver<Gpu, Scal> = Solver::exact("gpu-scal", plan_scal);
pub(super) const DOT: Solver<Gpu, Dot> = Solver::exact("gpu-dot", plan_dot);
pub(super) const GEMV: Solver<Gpu, Gemv> = Solver::exact("gpu-gemv", plan_gemv);
pub(super) const AXPY: Solver<Gpu, Axpy> = Solver::exact("gpu-axpy", plan_axpy);

fn formula(function: &str, data_type: DataType) -> Formula {
    Formula::numeric(function, 1, [data_type, data_type, data_type.accumulator()])
}

fn plan_scal(gpu: &'static Gpu, task: &Task<Scal>) -> Result<Plan<Scal>> {
    let axis = Axis { len: task.x.len, strides: [task.x.step.unsigned_abs(); 2] };
    let sweep = Sweep::new(gpu, &formula("Convert", task.data_type), &[axis], task.aligned)?;
    Ok(Box::new(move |stream, args| {
        sweep.launch(stream, &Params { addresses: [args.x.address(); 4], alpha: args.alpha.into(), ..sweep.params })
    }))
}

fn plan_axpy(gpu: &'static Gpu, task: &Task<Axpy>) -> Result<Plan<Axpy>> {
    let Axpy { data_type, x, y, .. } = task.problem;
    if y.step == 0 {
        return plan_gathering_axpy(gpu, task);
    }
    // The sweep goes up through y, and so down through x if the two steps differ in sign.
    let opposed = x.step.signum() == -y.step.signum();
    let axis = Axis { len: y.len, strides: [y.step.unsigned_abs(), x.step.unsigned_abs()] };
    let mut sweep = Sweep::new(gpu, &formula("Axpy", data_type), &[axis], task.aligned && !opposed)?;
    let mut x_start = 0;
    if opposed {
        sweep.params.nest.strides[0][1] *= -1;
        x_start = x.bytes(data_type) - data_type.size();
    }
    Ok(Box::new(move |stream, args| {
        let addresses = [args.y.address(), args.x.address() + x_start, 0, 0];
        sweep.launch(stream, &Params { addresses, alpha: args.alpha.into(), beta: 1.0.into(), ..sweep.params })
    }))
}

/// With a step of 0, `y` takes the dot product of `x` and a repeated 1.
fn plan_gathering_axpy(gpu: &'static Gpu, task: &Task<Axpy>) -> Result<Plan<Axpy>> {
    let data_type = task.data_type;
    let job = skinny::job(gpu, &dot(data_type, task.x, task.y, task.aligned))?;
    let element = Task { problem: Fill::new(&Tensor::new(data_type, Layout::packed(&[1])?))?, aligned: true };
    let fill = gpu.catalog().of::<Fill>().choose(&element)?;
    let bits = match data_type {
        DataType::F16 => half::f16::ONE.to_bits().into(),
        DataType::Bf16 => half::bf16::ONE.to_bits().into(),
        DataType::F32 => 1f32.to_bits().into(),
        _ => 1f64.to_bits(),
    };
    Ok(Box::new(move |stream, args| {
        gpu.scratch(stream, [data_type.size()], |[one]| {
            (fill.plan)(stream, &FillArgs { bits, y: one })?;
            job(stream, &Operands::new(args.alpha, [args.x, *one], 1.0, *args.y, args.y))
        })
    }))
}

fn dot(data_type: DataType, x: Vector, y: Vector, aligned: bool) -> Contraction {
    Contraction {
        types: Types::uniform(data_type),
        rows: Space::linear(Loop::UNIT),
        depth: Space::linear(Loop::new(x.len, [x.step, y.step, 0, 0])),
        columns: Loop::UNIT,
        batch: Loop::UNIT,
        origins: [x.origin() as isize, y.origin() as isize, 0, 0],
        window: None,
        fusion: None,
        aligned,
    }
}

fn plan_dot(gpu: &'static Gpu, task: &Task<Dot>) -> Result<Plan<Dot>> {
    let job = skinny::job(gpu, &dot(task.data_type, task.x, task.y, task.aligned))?;
    Ok(Box::new(move |stream, args| job(stream, &Operands::new(1.0, [args.x, args.y], 0.0, Input::NONE, args.result))))
}

fn plan_gemv(gpu: &'static Gpu, task: &Task<Gemv>) -> Result<Plan<Gemv>> {
    let Gemv { data_type, a, x, y, scales_only, .. } = task.problem;
    let product = Contraction {
        rows: Space::linear(Loop::new(y.len, [a.row_stride() as isize, 0, y.step, y.step])),
        depth: Space::linear(Loop::new(
            if scales_only { 0 } else { x.len },
            [a.column_stride() as isize, x.step, 0, 0],
        )),
        origins: [0, x.origin(), y.origin(), y.origin()].map(|origin| origin as isize),
        ..dot(data_type, x, y, task.aligned)
    };
    let job = skinny::job(gpu, &product)?;
    Ok(Box::new(move |stream, args| {
        job(stream, &Operands::new(args.alpha, [args.a, args.x], args.beta, *args.y, args.y))
    }))
}
