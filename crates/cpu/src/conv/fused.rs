//! A convolution with a bias, residual and activation epilogue, applied to each block while it is still in the cache.

use std::sync::Arc;

use anyroc_core::composite::Composite;
use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::fused::{FusedConvolution, FusedConvolutionArgs};
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::Walk;

use super::{Runner, bind, preferred_runner};
use crate::Cpu;
use crate::convert::{Loop, PostOps, Sink, Source, axis};
use crate::memory::{Forms, Scratch, View, ViewMut};
use crate::simd::*;

pub const FUSED: Solver<Cpu, FusedConvolution> =
    Solver::bounded("cpu-conv-fused", |cpu, task: &Task<FusedConvolution>| {
        check(task)?;
        let runner = preferred_runner(cpu, &task.base, None)?;
        Ok(with_float!(task.y.data_type, T => plan::<T>(task.problem.clone(), runner)))
    });

fn check(FusedConvolution { y, epilogue, .. }: &FusedConvolution) -> Result<()> {
    let is_linear = piecewise_linear(epilogue.activation, [0.0; 3]).is_some();
    ensure!(is_linear, Unsupported, "the activation is not piecewise linear");
    ensure!(epilogue.z.is_none_or(|z| z.strides() == y.strides()), Unsupported, "z and y have different strides");
    let by_channel = epilogue.bias.is_none_or(|bias| {
        bias.elements() == bias.lens()[1] && bias.data_type.accumulator() == y.data_type.accumulator()
    });
    ensure!(by_channel, Unsupported, "the bias varies by more than the channel, or has another precision");
    Ok(())
}

/// For a constant filter. An epilogue that cannot be fused is a second pass.
pub fn plan_prepared(
    cpu: &'static Cpu,
    task: &Task<FusedConvolution>,
    forms: &Arc<Forms>,
) -> Result<Plan<FusedConvolution>> {
    let (problem, runner) = (task.problem.clone(), preferred_runner(cpu, &task.base, Some(forms))?);
    if problem.y.data_type.is_float() && !problem.epilogue.is_identity() && check(&problem).is_ok() {
        return Ok(with_float!(problem.y.data_type, T => plan::<T>(problem, runner)));
    }
    let mut composite = Composite::new(cpu);
    let mut chain = || composite.step(problem.epilogue.as_chain(&problem.y)?, task.aligned);
    let chain = (!problem.epilogue.is_identity()).then(&mut chain).transpose()?;
    Ok(composite.plan::<FusedConvolution>(move |run, args| {
        let (inputs, sink) = bind(&problem.base, &args.base);
        run.launch(args.base.output, |_| runner(inputs, sink))?;
        chain.as_ref().map_or(Ok(()), |chain| run.step(chain, &args.epilogue.as_chain(args.base.output)))
    }))
}

fn plan<T: Element>(problem: FusedConvolution, runner: Runner) -> Plan<FusedConvolution> {
    Box::new(move |_, FusedConvolutionArgs { base, epilogue: args }| {
        let mut bias = Scratch::<T::Real>::new(1, problem.y.lens()[1])?;
        let bias = bias.view();
        match &problem.epilogue.bias {
            Some(tensor) => Source::new(&args.bias, tensor.data_type).load(0, tensor.strides()[1], bias),
            None => bias.fill(-T::Real::ZERO),
        }
        let z = problem.epilogue.z.map(|_| (View::new(&args.z), T::Real::from_f64(args.z_factor)));
        let linear = piecewise_linear(problem.epilogue.activation, args.coefficients).expect("checked by the solver");
        let (inputs, sink) = bind(&problem.base, base);
        let epilogue = Epilogue::<T> { y: sink.typed(), bias: *bias, z, linear: linear.map(T::Real::from_f64) };
        let post_ops =
            PostOps { bias: *bias, residual: z.map(|z| z.0.cast()), numbers: [args.z_factor, linear[1], linear[2]] };
        let post_ops = (size_of::<T>() == size_of::<T::Real>() && linear[0] == 1.0).then(|| post_ops.cast());
        let residual = problem.epilogue.z.map(|_| Source::new(&args.z, T::TYPE));
        runner(inputs, Sink { epilogue: Some(&|at, loops| epilogue.apply(at, loops)), residual, post_ops, ..sink })
    })
}

#[derive(Clone, Copy)]
struct Epilogue<'a, T: Element> {
    y: ViewMut<'a, T>,
    bias: View<'a, T::Real>,
    z: Option<(View<'a, T>, T::Real)>,
    linear: [T::Real; 3],
}

impl<T: Element> Epilogue<'_, T> {
    /// `start` and `loops` give offsets in `y`, and channels.
    fn apply(self, start: [usize; 2], loops: &[Loop]) {
        let walk = Walk::from_axes(loops.iter().copied());
        let (line, rest) = match walk.axes() {
            [line, rest @ ..] if line.strides[0] == 1 => (*line, rest),
            all => (axis(1, 1, 0), all),
        };
        let (lines, planes) = rest.split_first().map_or((axis(1, 0, 0), rest), |(lines, planes)| (*lines, planes));
        for plane in 0..planes.iter().map(|axis| axis.len).product() {
            let offsets = walk.offsets(plane * lines.len * line.len);
            dispatch!(simd => for index in 0..lines.len {
                self.apply_line(simd, [0, 1].map(|side| start[side] + offsets[side] + index * lines.strides[side]), line);
            });
        }
    }

    #[inline(always)]
    fn apply_line<S: Simd>(self, simd: S, [start, channel]: [usize; 2], line: Loop) {
        let (y, [slope, low, high]) = (self.y.part(start, line.len), self.linear);
        let first_bias = self.bias.get(channel).splat(simd);
        for_each_vector!(at, count in line.len, lanes::<T, S>() => {
            let bias = if line.strides[1] == 0 { first_bias } else { self.bias.load_first(simd, channel + at, count) };
            let mut value = y.load_first(simd, at, count) + bias;
            if let Some((z, factor)) = self.z {
                value = z.load_first(simd, start + at, count).mul_add(factor, value);
            }
            value = value.simd_lt(T::Real::ZERO).select(value * slope, value);
            y.store_first(simd, at, count, value.at_most(high.splat(simd)).at_least(low.splat(simd)));
        });
    }
}
