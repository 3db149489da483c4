//! A count of calls that Python reads, and that a call raises without touching a Python object.

use std::sync::atomic::{AtomicI64, Ordering::Relaxed};

use pyo3::prelude::*;

#[pyclass(frozen)]
#[derive(Default)]
pub struct Counter(AtomicI64);

impl Counter {
    /// Gives the sum.
    pub fn add(&self, step: i64) -> i64 {
        self.0.fetch_add(step, Relaxed) + step
    }
}

#[pymethods]
impl Counter {
    #[new]
    fn new() -> Self {
        Self::default()
    }

    #[getter]
    fn calls(&self) -> i64 {
        self.0.load(Relaxed)
    }

    #[setter]
    fn set_calls(&self, calls: i64) {
        self.0.store(calls, Relaxed);
    }
}
