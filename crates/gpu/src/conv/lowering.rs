//! A convolution's three directions as contractions.

use std::array::from_fn;
use std::iter::once;

use anyroc_core::ops::convolution::{Convolution, Direction, Window};
use anyroc_core::solver::Task;
use anyroc_core::tensor::{DataType, Tensor};

use crate::contraction::{self, A, B, C, Contraction, D, Loop, Space, Types};

/// One spatial dimension of the three tensors.
#[derive(Clone, Copy)]
struct Dimension {
    window: Window,
    /// Each as a length and a stride.
    x: (usize, isize),
    w: (usize, isize),
    y: (usize, isize),
}

/// A loop that steps through `A`, `B` and the output.
fn stepping(len: usize, [a, b, output]: [isize; 3]) -> Loop {
    Loop::new(len, [a, b, output, output])
}

fn stride(tensor: &Tensor, dim: usize) -> isize {
    tensor.strides()[dim] as isize
}

/// The only contraction of a problem that has one phase.
pub(super) fn first_contraction(task: &Task<Convolution>) -> Contraction {
    contractions(task).next().expect("a convolution has at least one phase")
}

pub(super) fn contractions(task: &Task<Convolution>) -> Box<dyn Iterator<Item = Contraction>> {
    let Convolution { x, w, y, .. } = &task.problem;
    let dims: [Dimension; 3] = from_fn(|dim| {
        let [x, w, y] = [x, w, y].map(|tensor| (tensor.lens()[4 - dim], stride(tensor, 4 - dim)));
        Dimension { window: task.windows[2 - dim], x, w, y }
    });
    let (inputs, outputs) = (task.group_inputs(), task.group_outputs());
    let [x_group, w_group, y_group] =
        [(x, 1, inputs), (w, 0, outputs), (y, 1, outputs)].map(|(tensor, dim, len)| stride(tensor, dim) * len as isize);
    let (input, output) = (task.operands()[0].data_type, task.operands()[2].data_type);
    let blend = if output.is_float() { output.accumulator() } else { DataType::F64 };

    // The loops over y's pixels and w's taps as they move through x. `slot` is where the other tensor's stride goes.
    let through_x = |step: fn(&Window) -> usize, other: fn(&Dimension) -> (usize, isize), slot: usize| {
        dims.map(|dim| {
            let (len, step) = (other(&dim).0, step(&dim.window) as isize);
            let mut strides = [step.wrapping_mul(dim.x.1), 0, 0];
            strides[slot] = other(&dim).1;
            Loop { step, ..stepping(len, strides) }
        })
    };
    let pixels = |slot, channel| Space {
        spatial: through_x(|window| window.stride, |dim| dim.y, slot),
        channel,
        channel_first: false,
    };
    let taps = |slot, channel| Space {
        spatial: through_x(|window| window.dilation, |dim| dim.w, slot),
        channel,
        channel_first: channels_last(x),
    };
    let start = dims.map(|dim| -(dim.window.pad as isize));
    let forward = Contraction {
        types: Types { input, output, scalar: blend, blend },
        rows: pixels(2, stepping(task.batch(), [stride(x, 0), 0, stride(y, 0)])),
        depth: taps(1, stepping(inputs, [stride(x, 1), stride(w, 1), 0])),
        columns: stepping(outputs, [0, stride(w, 0), stride(y, 1)]),
        batch: stepping(task.groups, [x_group, w_group, y_group]),
        origins: [(0..3).fold(0, |sum: isize, dim| sum.wrapping_add(start[dim].wrapping_mul(dims[dim].x.1))), 0, 0, 0],
        window: Some(contraction::Window { start, lens: dims.map(|dim| dim.x.0) }),
        aligned: task.aligned,
        fusion: None,
    };

    match task.direction {
        Direction::Forward => Box::new(once(forward)),
        Direction::BackwardWeights => Box::new(once(Contraction {
            rows: taps(2, stepping(inputs, [stride(x, 1), 0, stride(w, 1)])),
            depth: pixels(1, stepping(task.batch(), [stride(x, 0), stride(y, 0), 0])),
            columns: stepping(outputs, [0, stride(y, 1), stride(w, 0)]),
            batch: stepping(task.groups, [x_group, y_group, w_group]),
            ..forward
        })),
        Direction::BackwardData => {
            let blank = Contraction {
                rows: Space {
                    channel_first: false,
                    ..Space::linear(stepping(task.batch(), [stride(y, 0), 0, stride(x, 0)]))
                },
                depth: Space {
                    channel_first: channels_last(y),
                    ..Space::linear(stepping(outputs, [stride(y, 1), stride(w, 0), 0]))
                },
                columns: stepping(inputs, [0, stride(w, 1), stride(x, 1)]),
                batch: stepping(task.groups, [y_group, w_group, x_group]),
                origins: [0; 4],
                window: Some(contraction::Window { start: [0; 3], lens: dims.map(|dim| dim.y.0) }),
                ..forward
            };
            let along = |dim: usize| move |part| phases(part, dim, dims[dim]);
            Box::new(along(0)(blank).flat_map(along(1)).flat_map(along(2)))
        }
    }
}

pub(super) fn channels_last(tensor: &Tensor) -> bool {
    tensor.strides()[1] == 1
}

/// Inputs that are a stride apart meet the same taps, so each such phase of the data gradient is a unit-stride
/// correlation of `y` with those taps. This fills in one dimension of `part` for each phase.
fn phases(
    part: Contraction,
    dim: usize,
    Dimension { window, x, w, y }: Dimension,
) -> impl Iterator<Item = Contraction> {
    let Window { pad, stride, dilation, .. } = window;
    let tap_period = stride / num_integer::gcd(stride, dilation);
    let tap_step = -((tap_period * dilation / stride) as isize);
    (0..stride.min(x.0)).map(move |phase| {
        let shift = |tap: usize| (phase + pad) as isize - (tap * dilation) as isize;
        let first_tap = (0..tap_period.min(w.0)).find(|&tap| shift(tap) % stride as isize == 0).unwrap_or(w.0);
        let start = shift(first_tap) / stride as isize;

        let mut part = part;
        part.rows.spatial[dim] =
            Loop { step: 1, ..stepping((x.0 - phase).div_ceil(stride), [y.1, 0, x.1.wrapping_mul(stride as isize)]) };
        let tap_strides = [y.1.wrapping_mul(tap_step), w.1.wrapping_mul(tap_period as isize), 0];
        part.depth.spatial[dim] =
            Loop { step: tap_step, ..stepping((w.0 - first_tap).div_ceil(tap_period), tap_strides) };
        part.origins[A] = part.origins[A].wrapping_add(start.wrapping_mul(y.1));
        part.origins[B] += first_tap as isize * w.1;
        part.origins[D] += phase as isize * x.1;
        part.origins[C] = part.origins[D];
        part.window.iter_mut().for_each(|window| window.start[dim] = start);
        part
    })
}
