//! Runs a plan's steps on a call's arguments.
//!
//! Steps name values by their places in one list: the arguments, the keyword arguments, the plan's constants, and then
//! what each Python function has returned.

use std::ffi::c_int;
use std::mem;

use pyo3::exceptions::{PyIndexError, PyValueError};
use pyo3::prelude::*;
use pyo3::types::{PyDict, PyTuple};

use crate::dlpack::Exchange;

const MAX_WORDS: usize = 32;
const MAX_DOUBLES: usize = 4;

/// 64-bit Linux passes doubles apart from integers and pointers, gives each of those a whole register or stack slot, and
/// leaves the stack to the caller. So this one type can call every function of the library.
#[rustfmt::skip]
type Function = unsafe extern "C" fn(
    f64, f64, f64, f64,
    usize, usize, usize, usize, usize, usize, usize, usize, usize, usize, usize, usize, usize, usize, usize, usize,
    usize, usize, usize, usize, usize, usize, usize, usize, usize, usize, usize, usize, usize, usize, usize, usize,
) -> c_int;

/// A function of the library. Its first word is the handle.
#[derive(FromPyObject)]
struct Launch {
    function: usize,
    words: Vec<usize>,
    doubles: Vec<f64>,
    /// Each is a place in `words`, and the tensor whose address is added there, or that address.
    addresses: Vec<(usize, usize)>,
    /// Each is a place in `doubles`, and the number that goes there.
    numbers: Vec<(usize, usize)>,
    /// Raises the library's last error.
    fail: Py<PyAny>,
}

#[derive(FromPyObject)]
enum Step {
    /// A Python function and its constant arguments.
    Make(Py<PyAny>, Py<PyTuple>),
    /// A Python function and the places of its arguments.
    Apply(Py<PyAny>, Vec<usize>),
    Launch(Launch),
}

#[derive(FromPyObject)]
enum Results {
    One(usize),
    Several(Vec<usize>),
}

#[pyclass(frozen)]
pub struct Replay {
    constants: Vec<Py<PyAny>>,
    steps: Vec<Step>,
    results: Results,
    /// The handle is `handles[current()]`.
    handles: Py<PyAny>,
    current: Py<PyAny>,
}

struct Values<'py>(Vec<Bound<'py, PyAny>>);

impl<'py> Values<'py> {
    fn get(&self, place: usize) -> PyResult<&Bound<'py, PyAny>> {
        self.0.get(place).ok_or_else(|| PyIndexError::new_err("the plan was made for more arguments"))
    }

    fn tuple(&self, py: Python<'py>, places: &[usize]) -> PyResult<Bound<'py, PyTuple>> {
        places.iter().try_for_each(|&place| self.get(place).map(drop))?;
        PyTuple::new(py, places.iter().map(|&place| &self.0[place]))
    }
}

#[pymethods]
impl Replay {
    #[new]
    fn new(
        constants: Vec<Py<PyAny>>,
        steps: Vec<Step>,
        results: Results,
        handles: Py<PyAny>,
        current: Py<PyAny>,
    ) -> PyResult<Self> {
        let fits = |launch: &Launch| launch.words.len() <= MAX_WORDS && launch.doubles.len() <= MAX_DOUBLES;
        if steps.iter().any(|step| matches!(step, Step::Launch(launch) if !fits(launch))) {
            return Err(PyValueError::new_err("a function has too many arguments"));
        }
        Ok(Self { constants, steps, results, handles, current })
    }

    #[pyo3(signature = (*args, **kwargs))]
    pub fn __call__<'py>(
        &self,
        args: &Bound<'py, PyTuple>,
        kwargs: Option<&Bound<'py, PyDict>>,
    ) -> PyResult<Bound<'py, PyAny>> {
        let py = args.py();
        let mut values = Values(Vec::with_capacity(MAX_WORDS));
        values.0.extend(args.iter());
        values.0.extend(kwargs.into_iter().flatten().map(|(_, value)| value));
        values.0.extend(self.constants.iter().map(|constant| constant.bind(py).clone()));
        let handle = self.handles.bind(py).get_item(self.current.bind(py).call0()?)?.extract()?;
        for step in &self.steps {
            match step {
                Step::Make(function, constants) => values.0.push(function.bind(py).call1(constants.bind(py))?),
                Step::Apply(function, places) => values.0.push(function.bind(py).call1(values.tuple(py, places)?)?),
                Step::Launch(launch) => launch.run(py, handle, &values)?,
            }
        }
        match &self.results {
            Results::One(place) => values.get(*place).cloned(),
            Results::Several(places) => values.tuple(py, places).map(Bound::into_any),
        }
    }
}

impl Launch {
    fn run(&self, py: Python<'_>, handle: usize, values: &Values<'_>) -> PyResult<()> {
        let (mut w, mut d, exchange) = ([0; MAX_WORDS], [0.0; MAX_DOUBLES], Exchange::get(py)?);
        w[..self.words.len()].copy_from_slice(&self.words);
        d[..self.doubles.len()].copy_from_slice(&self.doubles);
        w[0] = handle;
        for &(at, place) in &self.addresses {
            let value = values.get(place)?;
            w[at] += if exchange.is_tensor(value) { exchange.address(value)? } else { value.extract()? };
        }
        for &(at, place) in &self.numbers {
            d[at] = values.get(place)?.extract()?;
        }
        // SAFETY: the planner bound these words to this function, for tensors of the signature that the router has found
        // these to have. `values` keeps them alive.
        #[rustfmt::skip]
        let status = py.detach(|| unsafe {
            mem::transmute::<usize, Function>(self.function)(
                d[0], d[1], d[2], d[3],
                w[0], w[1], w[2], w[3], w[4], w[5], w[6], w[7], w[8], w[9], w[10], w[11], w[12], w[13], w[14], w[15],
                w[16], w[17], w[18], w[19], w[20], w[21], w[22], w[23], w[24], w[25], w[26], w[27], w[28], w[29], w[30],
                w[31],
            )
        });
        if status == 0 { Ok(()) } else { self.fail.call0(py).map(drop) }
    }
}
