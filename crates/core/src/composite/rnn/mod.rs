//! Recurrent networks on any device, which needs only its GEMM, a cell and a few copies.

mod gemm;
mod layers;
mod projected;
mod staging;
mod steps;
mod weights;

use crate::device::Device;
use crate::ops::rnn::{Pass, Projected, Recurrence, Rnn};
use crate::solver::Solver;

pub const fn by_layers<D: Device>() -> Solver<D, Rnn> {
    Solver::exact("rnn-by-layers", |device: &'static D, task| match task.pass {
        Pass::Inference | Pass::Training => layers::forward(device, task),
        Pass::BackwardData => layers::backward(device, task),
        Pass::BackwardWeights => weights::plan(device, task),
    })
}

pub const fn gemm_then_recurrence<D: Device>() -> Solver<D, Projected> {
    Solver::exact("rnn-gemm-then-recurrence", |device: &'static D, task| projected::plan(device, task))
}

pub const fn by_steps<D: Device>() -> Solver<D, Recurrence> {
    Solver::exact("rnn-by-steps", |device: &'static D, task| steps::plan(device, task))
}
