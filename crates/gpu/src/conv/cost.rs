//! The form of the cost model: counts of what a plan makes the GPU do, each with a weight in nanoseconds.

use crate::runtime::Gpu;

/// What a count keeps busy. All but `Serial` work at the same time.
#[derive(Clone, Copy, Debug)]
pub enum Unit {
    Serial,
    Loads,
    Math,
    L2,
    Dram,
}

pub type Term = (Unit, f64);

/// Units overlap imperfectly, so their times add as a Euclidean norm.
pub fn nanoseconds(terms: &[Term], weights: &[f64]) -> f64 {
    let mut times = [0.0; 5];
    terms.iter().zip(weights).for_each(|(&(unit, count), weight)| times[unit as usize] += count * weight);
    times[Unit::Serial as usize] + times[1..].iter().map(|time| time * time).sum::<f64>().sqrt()
}

pub fn flag(condition: bool) -> f64 {
    f64::from(u8::from(condition))
}

/// The nanoseconds in which the memory's bus could move this many bytes.
pub fn transfer_time(gpu: &Gpu, bytes: f64) -> f64 {
    1e3 * bytes * gpu.memory_time(1)
}
