//! Sends a call the way that Python chose for its signature.

use pyo3::intern;
use pyo3::prelude::*;
use pyo3::types::{PyBytes, PyDict, PyString, PyTuple};

use crate::signature::Signature;

/// The attributes of the object that it is made from. `_native.pyi` describes them.
#[pyclass(frozen)]
#[derive(FromPyObject)]
pub struct Router {
    routes: Py<PyDict>,
    switches: Vec<Py<PyAny>>,
    flags: Vec<Py<PyAny>>,
    singletons: Py<PyTuple>,
    ignored: Vec<usize>,
    describe: Option<Py<PyAny>>,
    meet: Py<PyAny>,
    recover: Py<PyAny>,
    review: Py<PyAny>,
}

#[pymethods]
impl Router {
    #[new]
    fn new(settings: Self) -> Self {
        settings
    }

    #[pyo3(signature = (*args, **kwargs))]
    fn __call__<'py>(
        &self,
        args: &Bound<'py, PyTuple>,
        kwargs: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let py = args.py();
        let key = match self.key(args, kwargs) {
            Ok(key) => key,
            Err(error) => return self.recover.bind(py).call1((error.into_value(py), py.None(), args, kwargs)),
        };
        let Some(route) = self.routes.bind(py).get_item(&key)? else {
            return self.meet.bind(py).call1((key, args, kwargs));
        };
        let (run, count, watch): (Bound<'py, PyAny>, Bound<'py, PyAny>, Option<[Bound<'py, PyAny>; 2]>) =
            route.extract()?;
        if let Some([tally, account]) = watch {
            let review = self.review.bind(py);
            add(&tally, intern!(py, "calls"), 1)?;
            if add(review, intern!(py, "countdown"), -1)? <= 0 {
                review.call_method1(intern!(py, "sample"), (account,))?;
            }
        }
        match run.call(args, kwargs) {
            Ok(results) => add(&count, intern!(py, "calls"), 1).map(|_| results),
            Err(error) => self.recover.bind(py).call1((error.into_value(py), count, args, kwargs)),
        }
    }
}

impl Router {
    fn key<'py>(
        &self,
        args: &Bound<'py, PyTuple>,
        kwargs: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyBytes>> {
        let py = args.py();
        let mut signature = Signature::new(py, &self.flags, &self.singletons)?;
        if let Some(describe) = &self.describe {
            signature.add(&describe.bind(py).call1((args,))?)?;
        } else {
            let kept = args.iter().enumerate().filter(|(at, _)| !self.ignored.contains(at));
            signature.add_all(kept.map(|(_, value)| value))?;
        }
        signature.add_all(kwargs.into_iter().flatten().flat_map(|(name, value)| [name, value]))?;
        self.switches.iter().try_for_each(|switch| signature.add(&switch.bind(py).call0()?))?;
        Ok(signature.finish(py))
    }
}

/// Adds to an object's attribute, and gives the sum.
fn add<'py>(object: &Bound<'py, PyAny>, name: &Bound<'py, PyString>, step: i64) -> PyResult<i64> {
    let sum = object.getattr(name)?.extract::<i64>()? + step;
    object.setattr(name, sum).map(|()| sum)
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
