//! A call's signature as words: all that its plan, its errors and its results' layouts can depend on.

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyFloat, PyInt, PyList, PyString, PyTuple};

use crate::dlpack::Exchange;

const USUAL_WORDS: usize = 120;

/// Starts each value, so that different calls cannot spell the same words. A singleton's address stands without one.
enum Tag {
    Integer,
    Float,
    Text,
    Open,
    Close,
    Tensor,
}

/// Python keeps a signature as bytes.
pub fn bytes_of(words: &[i64]) -> Vec<u8> {
    words.iter().flat_map(|word| word.to_ne_bytes()).collect()
}

pub fn words_of(bytes: &[u8]) -> Vec<i64> {
    bytes.as_chunks().0.iter().map(|&word| i64::from_ne_bytes(word)).collect()
}

pub struct Signature<'a> {
    pub words: Vec<i64>,
    pub has_f32: bool,
    exchange: &'static Exchange,
    /// Functions of a tensor, whose answers, `True` or `False`, count as part of its layout.
    flags: &'a [Py<PyAny>],
    /// The classes whose objects are known by their addresses.
    singletons: &'a Py<PyTuple>,
}

impl<'a> Signature<'a> {
    pub fn new(py: Python<'_>, flags: &'a [Py<PyAny>], singletons: &'a Py<PyTuple>) -> PyResult<Self> {
        let exchange = Exchange::get(py)?;
        Ok(Self { words: Vec::with_capacity(USUAL_WORDS), has_f32: false, exchange, flags, singletons })
    }

    /// It fails for a value that it cannot tell from others.
    pub fn add(&mut self, value: &Bound<'_, PyAny>) -> PyResult<()> {
        if value.is_none() || value.is_exact_instance_of::<PyBool>() {
            self.words.push(value.as_ptr() as i64);
        } else if value.is_exact_instance_of::<PyInt>() {
            self.words.extend([Tag::Integer as i64, value.extract()?]);
        } else if let Ok(list) = value.cast_exact::<PyList>() {
            self.add_all(list.iter())?;
        } else if let Ok(number) = value.cast_exact::<PyFloat>() {
            self.words.extend([Tag::Float as i64, number.value().to_bits() as i64]);
        } else if let Ok(text) = value.cast_exact::<PyString>() {
            let text = text.to_str()?;
            self.words.extend([Tag::Text as i64, text.len() as i64]);
            self.words.extend(text.bytes().map(i64::from));
        } else if self.exchange.is_tensor(value) {
            self.words.push(Tag::Tensor as i64);
            self.has_f32 |= self.exchange.add_layout(value, &mut self.words)?;
            for flag in self.flags {
                self.words.push(flag.bind(value.py()).call1((value,))?.as_ptr() as i64);
            }
        } else if let Ok(tuple) = value.cast::<PyTuple>() {
            self.add_all(tuple.iter())?;
        } else if value.is_instance(self.singletons.bind(value.py()))? {
            self.words.push(value.as_ptr() as i64);
        } else {
            return Err(PyTypeError::new_err(format!("an argument is a {}", value.get_type().name()?)));
        }
        Ok(())
    }

    pub fn add_all<'py>(&mut self, mut values: impl Iterator<Item = Bound<'py, PyAny>>) -> PyResult<()> {
        self.words.push(Tag::Open as i64);
        values.try_for_each(|value| self.add(&value))?;
        self.words.push(Tag::Close as i64);
        Ok(())
    }
}
