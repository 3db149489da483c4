//! Puts shortcuts in front of built-in functions, which stay the same objects.
//!
//! Dynamo, TorchScript, FX and `__torch_function__` all know PyTorch's functions by identity, so no wrapper can stand in.
//! But a built-in that takes its arguments as a tuple leaves its vectorcall slot empty, and CPython looks there first.

use std::sync::{Mutex, MutexGuard, PoisonError};
use std::{mem, ptr, slice};

use pyo3::prelude::*;
use pyo3::types::{PyCFunction, PyTuple};
use pyo3::{ffi, intern};

use crate::shortcut::{Call, Shortcuts};

type Object = *mut ffi::PyObject;
type Vectorcall = unsafe extern "C" fn(function: Object, values: *const Object, count: usize, names: Object) -> Object;

/// The top bit of a vectorcall's count is a flag.
const COUNT_MASK: usize = usize::MAX >> 1;
/// The words of a `PyCFunctionObject`, whose last is the slot, in every CPython from 3.8 on that has the GIL.
const FUNCTION_WORDS: usize = 7;

type Hooks = Vec<(Py<PyCFunction>, Py<Shortcuts>)>;

/// No Python runs while it is locked.
fn hooks() -> MutexGuard<'static, Hooks> {
    static HOOKS: Mutex<Hooks> = Mutex::new(Vec::new());
    HOOKS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Takes the place of the function's earlier shortcuts. It does nothing to a function of any other form.
#[pyfunction]
pub fn hook(function: &Bound<'_, PyAny>, shortcuts: Option<Py<Shortcuts>>) -> PyResult<()> {
    let Ok(function) = function.cast_exact::<PyCFunction>() else { return Ok(()) };
    let bytes: usize = function.get_type().getattr(intern!(function.py(), "__basicsize__"))?.extract()?;
    // SAFETY: the object is a built-in function.
    let takes_tuple = unsafe { ffi::PyCFunction_GetFlags(function.as_ptr()) } & ffi::METH_VARARGS != 0;
    if bytes != FUNCTION_WORDS * size_of::<usize>() || !takes_tuple {
        return Ok(());
    }
    let mut hooks = hooks();
    let earlier = hooks.iter().position(|(own, _)| own.is(function)).map(|at| hooks.swap_remove(at));
    // SAFETY: the word lies inside the object, and the GIL keeps other threads from it.
    let slot = unsafe { &mut *function.as_ptr().cast::<Option<Vectorcall>>().add(FUNCTION_WORDS - 1) };
    if earlier.is_some() || slot.is_none() {
        *slot = shortcuts.is_some().then_some(call as Vectorcall);
        hooks.extend(shortcuts.map(|shortcuts| (function.clone().unbind(), shortcuts)));
    }
    drop(hooks);
    Ok(())
}

unsafe extern "C" fn call(function: Object, values: *const Object, count: usize, names: Object) -> Object {
    Python::attach(|py| {
        // SAFETY: by the protocol, `names` is null or a tuple, and a value follows the positional ones for each name.
        // All live until the call returns.
        let call = unsafe {
            let names = Bound::from_borrowed_ptr_or_opt(py, names).map(|names| names.cast_into_unchecked::<PyTuple>());
            let total = (count & COUNT_MASK) + names.as_ref().map_or(0, |names| names.len());
            let values = if total == 0 { &[] } else { slice::from_raw_parts(values, total) };
            Call { values: values.iter().map(|&value| Bound::from_borrowed_ptr(py, value)).collect(), names, py }
        };
        let shortcuts = hooks().iter().find(|(own, _)| own.as_ptr() == function).map(|(_, own)| own.clone_ref(py));
        let taken = shortcuts.map_or(Ok(None), |shortcuts| shortcuts.get().take(&call));
        let result = taken.and_then(|taken| match taken {
            Some(result) => Ok(result.into_ptr()),
            // SAFETY: `hook` has seen that this is a built-in that takes a tuple, so its type's `tp_call` goes straight to
            // its C function.
            None => call.split().map(|(args, kwargs)| unsafe {
                let slot = ffi::PyType_GetSlot(ffi::Py_TYPE(function), ffi::Py_tp_call);
                let kwargs = kwargs.as_ref().map_or(ptr::null_mut(), Bound::as_ptr);
                mem::transmute::<*mut _, ffi::ternaryfunc>(slot)(function, args.as_ptr(), kwargs)
            }),
        });
        result.unwrap_or_else(|error| {
            error.restore(py);
            ptr::null_mut()
        })
    })
}
