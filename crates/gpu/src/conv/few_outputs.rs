//! Forward convolution from many channels to a few, which would leave most of a tensor-core tile idle. A 1×1
//! convolution multiplies each pixel of `x` by every tap of every filter (kn2row), and `tap_sums.hip` adds them up.

use anyroc_core::composite::Composite;
use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::convolution::{Convolution, ConvolutionArgs, Direction, SPATIAL, Window, with_five_dims};
use anyroc_core::solver::{Plan, Solver, Task};
use anyroc_core::tensor::{DataType, Input, Layout, Tensor};

use super::choice::modelled;
use super::implicit::pointwise_step;
use super::lowering::first_contraction;
use super::repack::stage_filters;
use crate::contraction::{A, Contraction, Operands, Schedule, Types};
use crate::jit::source::Source;
use crate::runtime::Gpu;
use crate::summation::MAX_ROUNDINGS;

pub const FEW_OUTPUTS: Solver<Gpu, Convolution> = modelled!(
    FewOutputs,
    |gpu, task, _| plan(gpu, task),
    ranks: 1,
    suited_to: |_, _| true,
    timed_if: |_, _| true,
);

const SOURCE: Source = Source::new("tap_sums", "conv/tap_sums.hip");
const THREADS: usize = 256;
const MAX_OUTPUTS: usize = 8;

pub(super) fn check(task: &Convolution) -> Result<()> {
    let (inputs, outputs, taps) = (task.group_inputs(), task.group_outputs(), task.filter().iter().product::<usize>());
    let is_plain = task.direction == Direction::Forward && task.groups == 1 && task.x.data_type.is_float();
    let is_unstrided = task.windows.iter().all(|window| window.stride == 1);
    ensure!(is_plain && is_unstrided, Unsupported, "only ungrouped, unit-stride forward convolution is supported");
    let has_few_products = taps > 1 && outputs <= MAX_OUTPUTS && outputs * taps <= 2 * inputs;
    ensure!(has_few_products, Unsupported, "the filter is 1×1, or the products would be much larger than x");
    ensure!(taps <= MAX_ROUNDINGS, Unsupported, "the filter has more than {MAX_ROUNDINGS} taps");
    Ok(())
}

fn plan(gpu: &'static Gpu, task: &Task<Convolution>) -> Result<Plan<Convolution>> {
    check(task)?;
    let (inputs, outputs, taps) = (task.group_inputs(), task.group_outputs(), task.filter().iter().product::<usize>());
    let accumulator = task.x.data_type.accumulator();
    let products = Layout::packed(&[&[task.batch(), outputs * taps][..], &task.image()].concat())?;
    let products = with_five_dims(&Tensor::new(accumulator, products))?;
    let max_step = task.windows.iter().flat_map(|window| [window.pad, window.dilation]).max().unwrap_or(0);
    let max_offset = products.elements().max(task.y.elements()).max(max_step * taps);
    ensure!(max_offset < 1 << 29, Unsupported, "an offset needs more than 29 bits");

    let w = with_five_dims(&Tensor::new(task.w.data_type, Layout::packed(&[outputs * taps, inputs, 1])?))?;
    let pointwise = Convolution { w, y: products, windows: [Window::default(); SPATIAL], ..task.problem.clone() };
    let inner_task = Task { problem: pointwise, aligned: task.aligned };
    let op = first_contraction(&inner_task);
    let multiply = pointwise_step(gpu, inner_task, &op, task.x.data_type == DataType::F32)?;
    let (sums, schedule) = (tap_sums(task, &products), Schedule::new(THREADS, 1, 1));
    let add_up = sums.launcher(gpu, SOURCE.with_threads(THREADS), schedule, schedule.tiles(&sums), ())?;

    let mut composite = Composite::new(gpu);
    let products = composite.scratch(products.bytes());
    let (_, filters) = stage_filters(&mut composite, task, false)?;
    Ok(composite.plan::<Convolution>(move |run, args| {
        let (inputs, products) = ([args.inputs[0], filters.read(run, args.inputs[1])?], run.buffer(products));
        run.step(&multiply, &ConvolutionArgs { inputs, output: products, alpha: 1.0, beta: 0.0 })?;
        let operands = Operands::new(args.alpha, [*products, Input::NONE], args.beta, *args.output, args.output);
        run.launch(args.output, |stream| add_up(stream, &operands))
    }))
}

/// A depthwise convolution over the products, in which each tap has a plane of its own.
fn tap_sums(task: &Task<Convolution>, products: &Tensor) -> Contraction {
    let mut op =
        first_contraction(&Task { problem: Convolution { x: *products, ..task.problem.clone() }, aligned: false });
    let mut plane_step = products.strides()[1] as isize;
    for tap in &mut op.k.spatial {
        tap.strides[A] += plane_step;
        plane_step *= tap.len as isize;
    }
    op.k.channel.len = 1;
    op.batch = op.n;
    op.batch.strides[A] = plane_step;
    op.n.len = 1;
    Contraction { types: Types { input: products.data_type, ..op.types }, ..op }
}
