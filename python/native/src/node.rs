//! The two passes of a shortcut's node of autograd, whose usual cases run no Python.

use std::mem;
use std::sync::{Mutex, MutexGuard, PoisonError};

use pyo3::exceptions::PyException;
use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyTuple, PyType};
use rustc_hash::FxHashSet;

use crate::counter::Counter;
use crate::dlpack::Exchange;
use crate::replay::Replay;
use crate::shortcut::Conditions;

/// Autocast casts a weight once for all its uses, and a shortcut once for each. So it gives way beyond this many.
const MAX_USES: usize = 4;

/// The attributes of the object that a node is made from. `_native.pyi` describes them.
#[derive(FromPyObject)]
struct Settings {
    forward: Py<Replay>,
    backward: Py<Replay>,
    outputs: usize,
    weight: Option<usize>,
    conditions: Conditions,
    dy_class: Py<PyType>,
    dy_lengths: Vec<i64>,
    dy_strides: Vec<i64>,
    is_lazy: Py<PyAny>,
    count: Py<Counter>,
    give_way: Py<PyAny>,
    unusual_backward: Py<PyAny>,
}

/// The forward passes since the last backward one, and the weights that they have cast.
type Uses = (usize, FxHashSet<usize>);

#[pyclass(frozen)]
pub struct Node {
    settings: Settings,
    uses: Mutex<Uses>,
}

#[pymethods]
impl Node {
    #[new]
    fn new(settings: Settings) -> Self {
        Self { settings, uses: Mutex::default() }
    }

    #[pyo3(signature = (context, *tensors))]
    fn forward<'py>(&self, context: &Bound<'py, PyAny>, tensors: &Bound<'py, PyTuple>) -> PyResult<Bound<'py, PyAny>> {
        let (py, Settings { forward, outputs, weight, give_way, .. }) = (context.py(), &self.settings);
        let results = forward.get().__call__(tensors, None)?.cast_into::<PyTuple>()?;
        context.setattr(intern!(py, "to_save"), results.get_slice(*outputs, results.len()))?;
        if let Some(weight) = *weight
            && self.is_overused(tensors.get_item(weight)?.as_ptr() as usize)
        {
            give_way.call0(py)?;
        }
        if *outputs == 1 {
            return results.get_item(0);
        }
        context.setattr(intern!(py, "materialize_grads"), false)?;
        Ok(results.get_slice(0, *outputs).into_any())
    }

    #[pyo3(signature = (context, *gradients))]
    fn backward<'py>(
        &self,
        context: &Bound<'py, PyAny>,
        gradients: &Bound<'py, PyTuple>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, settings) = (context.py(), &self.settings);
        if settings.weight.is_some() && mem::take(&mut self.uses().0) > 0 {
            self.uses().1.clear();
        }
        let (dy, saved) = (gradients.get_item(0)?, context.getattr(intern!(py, "saved_tensors"))?);
        if gradients.iter().skip(1).all(|other| other.is_none()) && self.is_usual(&dy)? {
            let operands = Vec::from_iter([dy].into_iter().chain(saved.cast::<PyTuple>()?));
            match settings.backward.get().__call__(&PyTuple::new(py, operands)?, None) {
                Err(error) if error.is_instance_of::<PyException>(py) => {}
                results => return results.inspect(|_| _ = settings.count.get().add(1)),
            }
        }
        settings.unusual_backward.bind(py).call1((context, saved, gradients))
    }
}

impl Node {
    fn uses(&self) -> MutexGuard<'_, Uses> {
        self.uses.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn is_overused(&self, weight: usize) -> bool {
        let (uses, weights) = &mut *self.uses();
        weights.insert(weight);
        *uses += 1;
        *uses > MAX_USES * weights.len()
    }

    fn is_usual(&self, dy: &Bound<'_, PyAny>) -> PyResult<bool> {
        let (py, settings) = (dy.py(), &self.settings);
        Ok(dy.get_type().is(&settings.dy_class)
            && settings.conditions.hold(py)?
            && Exchange::get(py)?.has_layout(dy, &settings.dy_lengths, &settings.dy_strides)
            && !settings.is_lazy.bind(py).call1((dy,))?.is_truthy()?)
    }
}
