//! A convolution's three directions as implicit GEMMs. The groups are the batch.
//!
//! | | M | N | K | A | B |
//! |---|---|---|---|---|---|
//! | forward | pixels of y | output channels | taps, input channels | x | w |
//! | dgrad | pixels of x | input channels | taps, output channels | y | w |
//! | wgrad | taps, input channels | output channels | pixels of y | x | y |

use std::array::from_fn;
use std::iter::once;

use anyroc_core::ops::activation::Activation;
use anyroc_core::ops::convolution::{Convolution, Direction, Window};
use anyroc_core::solver::Task;
use anyroc_core::tensor::{DataType, Tensor};

use crate::contraction::{A, B, C, Contraction, D, Image, Loop, Space, Types};

/// One spatial dimension of the three tensors.
#[derive(Clone, Copy)]
struct Dimension {
    window: Window,
    /// Each as a length and a stride.
    x: (usize, isize),
    w: (usize, isize),
    y: (usize, isize),
}

/// A loop with these strides in `A`, `B` and the output.
fn strided(len: usize, [a, b, output]: [isize; 3]) -> Loop {
    Loop::new(len, [a, b, output, output])
}

fn stride(tensor: &Tensor, dim: usize) -> isize {
    tensor.strides()[dim] as isize
}

/// The only contraction of a problem that has one phase.
pub(super) fn first_contraction(task: &Task<Convolution>) -> Contraction {
    contractions(task).next().expect("a convolution has at least one phase")
}

/// One for each phase. Only a strided dgrad has several.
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
    let compute = if output.is_float() { output.accumulator() } else { DataType::F64 };

    // The loops over y's pixels and w's taps as they move through x. `slot` is where the other tensor's stride goes.
    let through_x = |step: fn(&Window) -> usize, other: fn(&Dimension) -> (usize, isize), slot: usize| {
        dims.map(|dim| {
            let (len, step) = (other(&dim).0, step(&dim.window) as isize);
            let mut strides = [step.wrapping_mul(dim.x.1), 0, 0];
            strides[slot] = other(&dim).1;
            Loop { step, ..strided(len, strides) }
        })
    };
    let pixels = |slot, channel| Space {
        spatial: through_x(|window| window.stride, |dim| dim.y, slot),
        channel,
        channel_innermost: false,
    };
    let taps = |slot, channel| Space {
        spatial: through_x(|window| window.dilation, |dim| dim.w, slot),
        channel,
        channel_innermost: channels_last(x),
    };
    let start = dims.map(|dim| -(dim.window.pad as isize));
    let forward = Contraction {
        types: Types { input, output, scalar: compute, compute },
        m: pixels(2, strided(task.batch(), [stride(x, 0), 0, stride(y, 0)])),
        k: taps(1, strided(inputs, [stride(x, 1), stride(w, 1), 0])),
        n: strided(outputs, [0, stride(w, 0), stride(y, 1)]),
        batch: strided(task.groups, [x_group, w_group, y_group]),
        origins: [(0..3).fold(0, |sum: isize, dim| sum.wrapping_add(start[dim].wrapping_mul(dims[dim].x.1))), 0, 0, 0],
        image: Some(Image { start, lens: dims.map(|dim| dim.x.0) }),
        aligned: task.aligned,
        bias: None,
        bias_along_m: false,
        activation: Activation::Identity,
        aux: None,
    };

    match task.direction {
        Direction::Forward => Box::new(once(forward)),
        Direction::BackwardWeights => Box::new(once(Contraction {
            m: taps(2, strided(inputs, [stride(x, 1), 0, stride(w, 1)])),
            k: pixels(1, strided(task.batch(), [stride(x, 0), stride(y, 0), 0])),
            n: strided(outputs, [0, stride(y, 1), stride(w, 0)]),
            batch: strided(task.groups, [x_group, y_group, w_group]),
            ..forward
        })),
        Direction::BackwardData => {
            let [m, k] = [
                (strided(task.batch(), [stride(y, 0), 0, stride(x, 0)]), false),
                (strided(outputs, [stride(y, 1), stride(w, 0), 0]), channels_last(y)),
            ]
            .map(|(channel, channel_innermost)| Space { channel_innermost, ..Space::linear(channel) });
            let n = strided(inputs, [0, stride(w, 1), stride(x, 1)]);
            let batch = strided(task.groups, [y_group, w_group, x_group]);
            let image = Some(Image { start: [0; 3], lens: dims.map(|dim| dim.y.0) });
            let base = Contraction { m, n, k, batch, origins: [0; 4], image, ..forward };
            let along = |dim: usize| move |part| phases(part, dim, dims[dim]);
            Box::new(along(0)(base).flat_map(along(1)).flat_map(along(2)))
        }
    }
}

pub(super) fn channels_last(tensor: &Tensor) -> bool {
    tensor.strides()[1] == 1
}

/// Elements of `x` that are a stride apart use the same taps, so each such phase of the dgrad is a unit-stride
/// correlation of `y` with those taps. This fills in one dimension of `part` for each phase.
fn phases(part: Contraction, dim: usize, tensors: Dimension) -> impl Iterator<Item = Contraction> {
    let Dimension { window, x, w, y } = tensors;
    let Window { pad, stride, dilation, .. } = window;
    let tap_period = stride / num_integer::gcd(stride, dilation);
    let tap_step = -((tap_period * dilation / stride) as isize);
    (0..stride.min(x.0)).map(move |phase| {
        let shift = |tap: usize| (phase + pad) as isize - (tap * dilation) as isize;
        let first_tap = (0..tap_period.min(w.0)).find(|&tap| shift(tap) % stride as isize == 0).unwrap_or(w.0);
        let start = shift(first_tap) / stride as isize;

        let mut part = part;
        part.m.spatial[dim] =
            Loop { step: 1, ..strided((x.0 - phase).div_ceil(stride), [y.1, 0, x.1.wrapping_mul(stride as isize)]) };
        let tap_strides = [y.1.wrapping_mul(tap_step), w.1.wrapping_mul(tap_period as isize), 0];
        part.k.spatial[dim] = Loop { step: tap_step, ..strided((w.0 - first_tap).div_ceil(tap_period), tap_strides) };
        part.origins[A] = part.origins[A].wrapping_add(start.wrapping_mul(y.1));
        part.origins[B] += first_tap as isize * w.1;
        part.origins[D] += phase as isize * x.1;
        part.origins[C] = part.origins[D];
        part.image.iter_mut().for_each(|image| image.start[dim] = start);
        part
    })
}
