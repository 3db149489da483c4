//! A call's signature as bytes: all that its plan, its errors and its results' layouts can depend on.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyBytes, PyFloat, PyInt, PyList, PyString, PyTuple};

use crate::dlpack::Exchange;

const USUAL_BYTES: usize = 1024;

/// Starts each value, so that different calls cannot spell the same bytes.
#[repr(u8)]
enum Tag {
    Singleton,
    Integer,
    Float,
    Text,
    Open,
    Close,
    Tensor,
}

pub struct Signature<'a> {
    bytes: Vec<u8>,
    exchange: &'static Exchange,
    /// Functions of a tensor, whose answers count as part of its layout.
    flags: &'a [Py<PyAny>],
    /// The classes whose objects are known by their addresses.
    singletons: &'a Py<PyTuple>,
}

impl<'a> Signature<'a> {
    pub fn new(py: Python<'_>, flags: &'a [Py<PyAny>], singletons: &'a Py<PyTuple>) -> PyResult<Self> {
        Ok(Self { bytes: Vec::with_capacity(USUAL_BYTES), exchange: Exchange::get(py)?, flags, singletons })
    }

    /// It fails for a value that it cannot tell from others.
    pub fn add(&mut self, value: &Bound<'_, PyAny>) -> PyResult<()> {
        if value.is_none() || value.is_exact_instance_of::<PyBool>() {
            self.push(Tag::Singleton, value.as_ptr() as u64);
        } else if value.is_exact_instance_of::<PyInt>() {
            self.push(Tag::Integer, value.extract::<i64>()? as u64);
        } else if let Ok(list) = value.cast_exact::<PyList>() {
            self.add_all(list.iter())?;
        } else if self.exchange.is_tensor(value) {
            self.bytes.push(Tag::Tensor as u8);
            let bytes = &mut self.bytes;
            self.exchange
                .with_layout(value, |numbers| numbers.iter().for_each(|one| bytes.extend(one.to_ne_bytes())))?;
            for flag in self.flags {
                self.bytes.push(flag.bind(value.py()).call1((value,))?.is_truthy()?.into());
            }
        } else if let Ok(number) = value.cast_exact::<PyFloat>() {
            self.push(Tag::Float, number.value().to_bits());
        } else if let Ok(text) = value.cast_exact::<PyString>() {
            let text = text.to_str()?;
            self.push(Tag::Text, text.len() as u64);
            self.bytes.extend(text.bytes());
        } else if let Ok(tuple) = value.cast::<PyTuple>() {
            self.add_all(tuple.iter())?;
        } else if value.is_instance(self.singletons.bind(value.py()))? {
            self.push(Tag::Singleton, value.as_ptr() as u64);
        } else {
            return Err(PyTypeError::new_err(format!("an argument is a {}", value.get_type().name()?)));
        }
        Ok(())
    }

    pub fn add_all<'py>(&mut self, mut values: impl Iterator<Item = Bound<'py, PyAny>>) -> PyResult<()> {
        self.bytes.push(Tag::Open as u8);
        values.try_for_each(|value| self.add(&value))?;
        self.bytes.push(Tag::Close as u8);
        Ok(())
    }

    pub fn finish(self, py: Python<'_>) -> Bound<'_, PyBytes> {
        PyBytes::new(py, &self.bytes)
    }

    fn push(&mut self, tag: Tag, word: u64) {
        self.bytes.push(tag as u8);
        self.bytes.extend(word.to_ne_bytes());
    }
}
