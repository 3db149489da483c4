//! A tensor's layout and address, from the table of C functions that its class exports for DLPack.

use std::ffi::{c_int, c_void};
use std::mem::MaybeUninit;
use std::slice;

use pyo3::exceptions::PyTypeError;
use pyo3::prelude::*;
use pyo3::sync::PyOnceLock;
use pyo3::types::PyType;
use pyo3::{ffi, intern};

const MAJOR_VERSION: u32 = 1;
/// A `DLDataType`: its code, its bits and one lane.
const F32: u32 = u32::from_le_bytes([2, 32, 1, 0]);

/// `DLTensor`.
#[repr(C)]
struct Raw {
    data: *mut c_void,
    device: [i32; 2],
    rank: i32,
    element: u32,
    shape: *const i64,
    strides: *const i64,
    byte_offset: u64,
}

type Describe = unsafe extern "C" fn(tensor: *mut ffi::PyObject, raw: *mut Raw) -> c_int;

/// The start of `DLPackExchangeAPI`.
#[repr(C)]
struct Table {
    version: [u32; 2],
    older: *const Table,
    owning: [*const c_void; 3],
    describe: Option<Describe>,
}

pub struct Exchange {
    class: Py<PyType>,
    describe: Describe,
}

impl Exchange {
    pub fn get(py: Python<'_>) -> PyResult<&'static Self> {
        static EXCHANGE: PyOnceLock<Exchange> = PyOnceLock::new();
        EXCHANGE.get_or_try_init(py, || {
            let class = py.import("torch")?.getattr("Tensor")?.cast_into::<PyType>()?;
            let capsule = class.getattr(intern!(py, "__dlpack_c_exchange_api__"))?;
            // SAFETY: the call checks that the object is a capsule of this name.
            let first = unsafe { ffi::PyCapsule_GetPointer(capsule.as_ptr(), c"dlpack_exchange_api".as_ptr()) };
            let mut table = first.cast_const().cast::<Table>();
            // SAFETY: the tables last as long as the process, and every version starts with these two fields.
            let describe = unsafe {
                while !table.is_null() && (*table).version[0] != MAJOR_VERSION {
                    table = (*table).older;
                }
                table.as_ref().and_then(|table| table.describe)
            };
            let missing = || PyErr::take(py).unwrap_or(PyTypeError::new_err("PyTorch has no DLPack 1 exchange table"));
            Ok(Self { class: class.unbind(), describe: describe.ok_or_else(missing)? })
        })
    }

    pub fn is_tensor(&self, value: &Bound<'_, PyAny>) -> bool {
        // SAFETY: both objects are alive, and the second is a type.
        unsafe { ffi::PyObject_TypeCheck(value.as_ptr(), self.class.as_ptr().cast()) != 0 }
    }

    /// Adds the numbers that name the device, the type, the rank and any misalignment, the lengths and the strides. Gives
    /// whether it is f32.
    pub fn add_layout(&self, tensor: &Bound<'_, PyAny>, words: &mut Vec<i64>) -> PyResult<bool> {
        let raw = self.raw(tensor)?;
        let pair = |high: i32, low: u32| i64::from(high) << 32 | i64::from(low);
        words.extend([pair(raw.device[0], raw.device[1] as u32), pair(raw.rank, raw.element)]);
        let bytes = usize::from(raw.element.to_le_bytes()[1] / 8).max(1);
        words.push((!(raw.data as usize + raw.byte_offset as usize).is_multiple_of(bytes)).into());
        for numbers in [raw.shape, raw.strides].into_iter().filter(|_| raw.rank > 0) {
            // SAFETY: each array has a number for every dimension, and stays as it is until Python runs again.
            words.extend(unsafe { slice::from_raw_parts(numbers, raw.rank as usize) });
        }
        Ok(raw.element == F32)
    }

    /// The stride of a dimension of length 1 means nothing. A tensor without plain data has no layout.
    pub fn has_layout(&self, tensor: &Bound<'_, PyAny>, lengths: &[i64], strides: &[i64]) -> bool {
        self.raw(tensor).is_ok_and(|raw| {
            // SAFETY: each array has a number for every dimension.
            let dim = |at: usize| unsafe { (*raw.shape.add(at), *raw.strides.add(at)) };
            let mut dims = (0..raw.rank as usize).map(dim).zip(lengths.iter().zip(strides));
            raw.rank as usize == lengths.len()
                && dims.all(|(own, (&length, &stride))| own.0 == length && (length == 1 || own.1 == stride))
        })
    }

    pub fn address(&self, tensor: &Bound<'_, PyAny>) -> PyResult<usize> {
        self.raw(tensor).map(|raw| raw.data as usize + raw.byte_offset as usize)
    }

    fn raw(&self, tensor: &Bound<'_, PyAny>) -> PyResult<Raw> {
        if !self.is_tensor(tensor) {
            return Err(PyTypeError::new_err(format!("{tensor:?} is no tensor")));
        }
        let mut raw = MaybeUninit::uninit();
        // SAFETY: the object is of the table's class. The function fills `raw`, or else raises an exception.
        unsafe {
            match (self.describe)(tensor.as_ptr(), raw.as_mut_ptr()) {
                0 => Ok(raw.assume_init()),
                _ => Err(PyErr::fetch(tensor.py())),
            }
        }
    }
}
