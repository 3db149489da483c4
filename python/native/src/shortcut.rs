//! Takes known calls of one of PyTorch's Python functions straight to their plans, past its parser and its dispatcher.

use std::mem;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use pyo3::exceptions::PyException;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyTuple, PyType};
use rustc_hash::FxHashMap;

use crate::counter::Counter;
use crate::dlpack::Exchange;
use crate::router::{Run, Watch};
use crate::signature::{Signature, bytes_of, words_of};

const MAX_SIGNATURES: usize = 4096;
/// The routes of one signature, which differ in PyTorch's state.
const MAX_ROUTES: usize = 8;

/// The arguments of a vectorcall.
pub struct Call<'py> {
    pub py: Python<'py>,
    /// The last ones have names.
    pub values: Vec<Bound<'py, PyAny>>,
    pub names: Option<Bound<'py, PyTuple>>,
}

impl<'py> Call<'py> {
    pub fn split(&self) -> PyResult<(Bound<'py, PyTuple>, Option<Bound<'py, PyDict>>)> {
        let Some(names) = &self.names else { return Ok((PyTuple::new(self.py, &self.values)?, None)) };
        let ((args, named), kwargs) = (self.values.split_at(self.values.len() - names.len()), PyDict::new(self.py));
        names.iter().zip(named).try_for_each(|(name, value)| kwargs.set_item(name, value))?;
        Ok((PyTuple::new(self.py, args)?, Some(kwargs)))
    }
}

/// Functions of nothing, each with the answer that it must give.
#[derive(FromPyObject)]
pub struct Conditions(Vec<(Py<PyAny>, Py<PyAny>)>);

impl Conditions {
    pub fn hold(&self, py: Python<'_>) -> PyResult<bool> {
        for (switch, wanted) in &self.0 {
            let answer = switch.bind(py).call0()?;
            if !answer.is(wanted) && !answer.eq(wanted)? {
                return Ok(false);
            }
        }
        Ok(true)
    }
}

/// The attributes of the object that they are made from. `_native.pyi` describes them.
#[derive(FromPyObject)]
struct Settings {
    classes: Vec<Py<PyType>>,
    singletons: Py<PyTuple>,
    conditions: Conditions,
    switch: Py<PyAny>,
    meet: Py<PyAny>,
    watch: Option<Watch>,
}

#[derive(FromPyObject)]
struct Route {
    guard: Py<PyAny>,
    conditions: Conditions,
    run: Run,
    count: Py<Counter>,
}

#[derive(Default)]
struct Entry {
    routes: Arc<[Arc<Route>]>,
    /// The calls that no route has taken, and how many of those make Python look at the next.
    misses: u64,
    patience: u64,
}

type Entries = FxHashMap<Vec<i64>, Entry>;

#[pyclass(frozen)]
pub struct Shortcuts {
    settings: Settings,
    /// No Python runs while it is locked, not even a destructor.
    entries: Mutex<Entries>,
}

#[pymethods]
impl Shortcuts {
    #[new]
    fn new(settings: Settings) -> Self {
        Self { settings, entries: Mutex::default() }
    }

    fn add(&self, key: &[u8], route: Route) {
        let _replaced = self.with_entry(&words_of(key), |entry| {
            let kept = entry.routes.iter().take(MAX_ROUTES - 1).cloned();
            let routes = [Arc::new(route)].into_iter().chain(kept).collect();
            mem::replace(&mut entry.routes, routes)
        });
    }

    fn close(&self, key: &[u8]) {
        let closed = Entry { patience: u64::MAX, ..Entry::default() };
        let _replaced = self.with_entry(&words_of(key), |entry| mem::replace(entry, closed));
    }
}

impl Shortcuts {
    fn entries(&self) -> MutexGuard<'_, Entries> {
        self.entries.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn with_entry<T>(&self, key: &[i64], work: impl FnOnce(&mut Entry) -> T) -> T {
        let _evicted;
        let mut entries = self.entries();
        if let Some(entry) = entries.get_mut(key) {
            return work(entry);
        }
        if entries.len() >= MAX_SIGNATURES {
            _evicted = mem::take(&mut *entries);
        }
        work(entries.entry(key.into()).or_insert(Entry { patience: 1, ..Entry::default() }))
    }

    /// The call's result, or `None` if it must go the usual way. That way also raises any error.
    pub fn take<'py>(&self, call: &Call<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        self.attempt(call)
            .or_else(|error| if error.is_instance_of::<PyException>(call.py) { Ok(None) } else { Err(error) })
    }

    fn attempt<'py>(&self, call: &Call<'py>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let (py, settings, exchange) = (call.py, &self.settings, Exchange::get(call.py)?);
        let tensors = Vec::from_iter(call.values.iter().filter(|value| exchange.is_tensor(value)));
        let is_plain = |tensor: &&Bound<'_, PyAny>| settings.classes.iter().any(|class| tensor.get_type().is(class));
        if !tensors.iter().all(is_plain) || !settings.conditions.hold(py)? {
            return Ok(None);
        }
        let mut signature = Signature::new(py, &[], &settings.singletons)?;
        call.values.iter().try_for_each(|value| signature.add(value))?;
        signature.add_all(call.names.iter().flatten())?;
        signature.add(&settings.switch.bind(py).call0()?)?;
        let (key, tensors) = (signature.words, PyTuple::new(py, tensors)?);
        if let Some(result) = self.follow(&key, &tensors)? {
            return Ok(Some(result));
        }
        // Other threads, and calls inside the meeting, go the usual way until it is over.
        let Some(misses) = self.with_entry(&key, |entry| {
            entry.misses += 1;
            (entry.misses > entry.patience).then(|| entry.patience = u64::MAX).map(|()| entry.misses)
        }) else {
            return Ok(None);
        };
        let (args, kwargs) = call.split()?;
        let wait: u64 =
            settings.meet.call1(py, (PyBytes::new(py, &bytes_of(&key)), misses, args, kwargs))?.extract(py)?;
        self.with_entry(&key, |entry| entry.patience = entry.misses.saturating_add(wait));
        self.follow(&key, &tensors)
    }

    fn follow<'py>(&self, key: &[i64], tensors: &Bound<'py, PyTuple>) -> PyResult<Option<Bound<'py, PyAny>>> {
        let py = tensors.py();
        let Some(routes) = self.entries().get(key).map(|entry| Arc::clone(&entry.routes)) else { return Ok(None) };
        for route in routes.iter() {
            if route.guard.bind(py).call1(tensors)?.is_truthy()? && route.conditions.hold(py)? {
                self.settings.watch.iter().try_for_each(|watch| watch.tick(py))?;
                let result = route.run.call(tensors, None)?;
                route.count.get().add(1);
                return result.cast_exact::<PyTuple>().map_or(Ok(result.clone()), |all| all.get_item(0)).map(Some);
            }
        }
        Ok(None)
    }
}
