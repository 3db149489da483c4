//! A convolution whose bias, residual and activation are applied to each block while it is still in the cache.

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::activation::Activation;
use anyroc_core::ops::fused::{FusedConvolution, FusedConvolutionArgs};
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::Walk;

use super::algorithm::bind;
use super::solvers::cheapest_runner;
use crate::Cpu;
use crate::convert::{Loop, Source, axis};
use crate::memory::{Scratch, View, ViewMut};
use crate::simd::*;

pub const FUSED: Solver<Cpu, FusedConvolution> =
    Solver::bounded("cpu-conv-fused", |_, task: &Task<FusedConvolution>| {
        let y = &task.y;
        ensure!(
            pieces(task.epilogue.activation, [0.0; 3]).is_some(),
            Unsupported,
            "the activation is not piecewise linear"
        );
        ensure!(task.epilogue.z.is_none_or(|z| z.strides() == y.strides()), Unsupported, "z is laid out unlike y");
        let by_channel = task.epilogue.bias.is_none_or(|bias| {
            bias.elements() == bias.lens()[1] && bias.data_type.accumulator() == y.data_type.accumulator()
        });
        ensure!(by_channel, Unsupported, "the bias varies by more than the channel, or has another precision");
        with_float!(y.data_type, T => plan::<T>(task))
    });

/// An activation as a slope for negative values, a least value and a greatest one.
fn pieces(activation: Activation, [alpha, beta, _]: [f64; 3]) -> Option<[f64; 3]> {
    let all = f64::INFINITY;
    match activation {
        Activation::Identity => Some([1.0, -all, all]),
        Activation::Relu => Some([1.0, 0.0, all]),
        Activation::ClippedRelu => Some([1.0, alpha.min(0.0), alpha]),
        Activation::LeakyRelu => Some([alpha, -all, all]),
        Activation::Clamp => Some([1.0, alpha, beta]),
        _ => None,
    }
}

fn plan<T: Element>(problem: &FusedConvolution) -> Result<Plan<FusedConvolution>> {
    let (problem, runner) = (problem.clone(), cheapest_runner(&problem.base)?);
    Ok(Box::new(move |_, args: &FusedConvolutionArgs| {
        let channels = problem.y.lens()[1];
        let mut bias = Scratch::<T::Real>::new(1, channels)?;
        let bias = bias.view();
        match &problem.epilogue.bias {
            Some(tensor) => Source::new(&args.epilogue.bias, tensor.data_type).read(
                0,
                bias,
                &[axis(channels, tensor.strides()[1], 1)],
            ),
            None => bias.fill(-T::Real::ZERO),
        }
        let (inputs, sink) = bind(&problem.base, &args.base);
        let epilogue = Epilogue::<T> {
            y: sink.typed(),
            bias: *bias,
            z: problem.epilogue.z.map(|_| (View::new(&args.epilogue.z), T::Real::from_f64(args.epilogue.z_factor))),
            pieces: pieces(problem.epilogue.activation, args.epilogue.coefficients)
                .expect("checked by the solver")
                .map(T::Real::from_f64),
        };
        runner(inputs, sink.with_epilogue(&|at, loops| epilogue.apply(at, loops)))
    }))
}

#[derive(Clone, Copy)]
struct Epilogue<'a, T: Element> {
    y: ViewMut<'a, T>,
    bias: View<'a, T::Real>,
    z: Option<(View<'a, T>, T::Real)>,
    pieces: [T::Real; 3],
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
        let (y, [slope, least, greatest]) = (self.y.part(start, line.len), self.pieces);
        let first_bias = self.bias.get(channel).splat(simd);
        for_each_vector!(at, count in line.len, lanes::<T, S>() => {
            let bias = if line.strides[1] == 0 { first_bias } else { self.bias.load_first(simd, channel + at, count) };
            let mut value = y.load_first(simd, at, count) + bias;
            if let Some((z, factor)) = self.z {
                value = z.load_first(simd, start + at, count).mul_add(factor, value);
            }
            value = value.simd_lt(T::Real::ZERO).select(value * slope, value);
            y.store_first(simd, at, count, value.at_most(greatest.splat(simd)).at_least(least.splat(simd)));
        });
    }
}
