//! The form that the planners' cost models share. Their weights are fitted to timings of random problems on Hopper.

use crate::runtime::Gpu;

/// What a device that reports no memory clock is taken to move in a microsecond.
const USUAL_BYTES_PER_MICROSECOND: f64 = 1e6;

/// A time in microseconds, from the amounts of `N` kinds of work.
pub struct Model<const N: usize> {
    pub launch: f64,
    /// The time for a unit of each that nothing hides.
    pub added: [f64; N],
    /// The time that runs beside the others'. These add in quadrature, so the largest dominates.
    pub overlapped: [f64; N],
}

impl<const N: usize> Model<N> {
    pub fn time(&self, terms: [f64; N]) -> f64 {
        let times = |weights: [f64; N]| weights.into_iter().zip(terms).map(|(weight, term)| weight * term);
        self.launch
            + times(self.added).sum::<f64>()
            + times(self.overlapped).map(|time| time * time).sum::<f64>().sqrt()
    }
}

/// The first candidate with the least time.
pub fn cheapest<T>(candidates: impl IntoIterator<Item = T>, time: impl Fn(&T) -> f64) -> Option<T> {
    let timed = candidates.into_iter().map(|candidate| (time(&candidate), candidate));
    timed.min_by(|a, b| a.0.total_cmp(&b.0)).map(|(_, candidate)| candidate)
}

impl Gpu {
    /// The microseconds that this many bytes take at the memory's peak rate.
    pub(crate) fn memory_time(&self, bytes: usize) -> f64 {
        let rate = f64::from(self.properties.memory_clock_khz) * f64::from(self.properties.memory_bus_bits) / 4e3;
        bytes as f64 / if rate > 0.0 { rate } else { USUAL_BYTES_PER_MICROSECOND }
    }
}
