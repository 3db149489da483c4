//! Sends a call the way that Python chose for its signature.

use std::mem;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyTuple};
use rustc_hash::FxHashMap;

use crate::counter::Counter;
use crate::replay::Replay;
use crate::signature::{Signature, bytes_of, words_of};

/// The attributes of the object that a router is made from. `_native.pyi` describes them.
#[derive(FromPyObject)]
struct Settings {
    switches: Vec<Py<PyAny>>,
    f32_switches: Vec<Py<PyAny>>,
    flags: Vec<Py<PyAny>>,
    singletons: Py<PyTuple>,
    ignored: Vec<usize>,
    describe: Option<Py<PyAny>>,
    meet: Py<PyAny>,
    recover: Py<PyAny>,
    watch: Option<Watch>,
}

#[derive(FromPyObject)]
pub enum Run {
    Replay(Py<Replay>),
    Python(Py<PyAny>),
}

impl Run {
    pub fn call<'py>(
        &self,
        args: &Bound<'py, PyTuple>,
        kwargs: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        match self {
            Self::Replay(replay) => replay.get().__call__(args, kwargs),
            Self::Python(function) => function.bind(args.py()).call(args, kwargs),
        }
    }
}

/// A countdown, and the function to call at its end.
#[derive(FromPyObject)]
pub struct Watch(Py<Counter>, Py<PyAny>);

impl Watch {
    pub fn tick(&self, py: Python<'_>) -> PyResult<()> {
        if self.0.get().add(-1) <= 0 { self.1.call0(py).map(drop) } else { Ok(()) }
    }
}

struct Route {
    run: Run,
    count: Py<Counter>,
    tally: Option<Py<Counter>>,
}

type Routes = FxHashMap<Vec<i64>, Arc<Route>>;

#[pyclass(frozen)]
pub struct Router {
    settings: Settings,
    /// No Python runs while it is locked, not even a destructor.
    routes: Mutex<Routes>,
}

#[pymethods]
impl Router {
    #[new]
    fn new(settings: Settings) -> Self {
        Self { settings, routes: Mutex::default() }
    }

    fn add(&self, key: &[u8], run: Run, count: Py<Counter>, tally: Option<Py<Counter>>) {
        let _replaced = self.routes().insert(words_of(key), Arc::new(Route { run, count, tally }));
    }

    fn clear(&self) {
        let _all = mem::take(&mut *self.routes());
    }

    fn __len__(&self) -> usize {
        self.routes().len()
    }

    #[pyo3(signature = (*args, **kwargs))]
    fn __call__<'py>(
        &self,
        args: &Bound<'py, PyTuple>,
        kwargs: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let (py, Settings { meet, recover, watch, .. }) = (args.py(), &self.settings);
        let key = match self.key(args, kwargs) {
            Ok(key) => key,
            Err(error) => return recover.bind(py).call1((error.into_value(py), py.None(), args, kwargs)),
        };
        let Some(route) = self.routes().get(&key).cloned() else {
            return meet.bind(py).call1((PyBytes::new(py, &bytes_of(&key)), args, kwargs));
        };
        if let (Some(tally), Some(watch)) = (&route.tally, watch) {
            tally.get().add(1);
            watch.tick(py)?;
        }
        let results = route.run.call(args, kwargs).inspect(|_| _ = route.count.get().add(1));
        results.or_else(|error| recover.bind(py).call1((error.into_value(py), &route.count, args, kwargs)))
    }
}

impl Router {
    fn routes(&self) -> MutexGuard<'_, Routes> {
        self.routes.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn key<'py>(&self, args: &Bound<'py, PyTuple>, kwargs: Option<&Bound<'py, PyDict>>) -> PyResult<Vec<i64>> {
        let (py, settings) = (args.py(), &self.settings);
        let mut signature = Signature::new(py, &settings.flags, &settings.singletons)?;
        if let Some(describe) = &settings.describe {
            signature.add(&describe.bind(py).call1((args,))?)?;
        } else {
            let kept = args.iter().enumerate().filter(|(at, _)| !settings.ignored.contains(at));
            signature.add_all(kept.map(|(_, value)| value))?;
        }
        signature.add_all(kwargs.into_iter().flatten().flat_map(|(name, value)| [name, value]))?;
        let of_f32 = if signature.has_f32 { &settings.f32_switches[..] } else { &[] };
        settings.switches.iter().chain(of_f32).try_for_each(|switch| signature.add(&switch.bind(py).call0()?))?;
        Ok(signature.words)
    }
}

/// A kernel for PyTorch's dispatcher, whose first argument is the call's set of dispatch keys.
#[pyclass(frozen)]
pub struct KeyedRouter {
    routers: Vec<(u64, Py<Router>)>,
    other: Py<PyAny>,
}

#[pymethods]
impl KeyedRouter {
    #[new]
    fn new(routers: Vec<(u64, Py<Router>)>, other: Py<PyAny>) -> Self {
        Self { routers, other }
    }

    #[pyo3(signature = (*args, **kwargs))]
    fn __call__<'py>(
        &self,
        args: &Bound<'py, PyTuple>,
        kwargs: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let keys: u64 = args.get_item(0)?.call_method0(intern!(args.py(), "raw_repr"))?.extract()?;
        match self.routers.iter().find(|(own, _)| *own == keys) {
            Some((_, router)) => router.get().__call__(&args.get_slice(1, args.len()), kwargs),
            None => self.other.bind(args.py()).call(args, kwargs),
        }
    }
}
