//! An allocator for the library's scratch memory, over the tensors of PyTorch's stable C ABI.

use std::cell::RefCell;
use std::ffi::c_void;
use std::{mem, ptr};

use pyo3::prelude::*;

type Tensor = *mut c_void;
type Empty = unsafe extern "C" fn(i64, *const i64, *const i64, i32, i32, i32, *mut Tensor) -> i32;
type Data = unsafe extern "C" fn(Tensor, *mut *mut c_void) -> i32;
type Delete = unsafe extern "C" fn(Tensor) -> i32;

thread_local! {
    /// The library gives each block back on the same thread, the latest first.
    static LENT: RefCell<Vec<Tensor>> = const { RefCell::new(Vec::new()) };
}

struct Source {
    functions: [usize; 3],
    /// PyTorch's numbers for the type of a byte, the kind of device and the device.
    kind: [i32; 3],
}

/// The arguments of `anyroc_set_scratch_allocator` after the handle. They last as long as the process.
#[pyfunction]
pub fn scratch_allocator(functions: [usize; 3], kind: [i32; 3]) -> [usize; 3] {
    let source = Box::into_raw(Box::new(Source { functions, kind }));
    [allocate as *const () as usize, free as *const () as usize, source as usize]
}

extern "C" fn allocate(source: &Source, bytes: usize) -> *mut c_void {
    let ([empty, data, _], [element, kind, index]) = (source.functions, source.kind);
    let (mut tensor, mut address) = (ptr::null_mut(), ptr::null_mut());
    // SAFETY: the addresses are those of `aoti_torch_empty_strided` and `aoti_torch_get_data_ptr`.
    unsafe {
        if mem::transmute::<usize, Empty>(empty)(1, &(bytes as i64), &1, element, kind, index, &mut tensor) == 0 {
            mem::transmute::<usize, Data>(data)(tensor, &mut address);
            LENT.with_borrow_mut(|lent| lent.push(tensor));
        }
    }
    address
}

extern "C" fn free(source: &Source, _: *mut c_void) {
    if let Some(tensor) = LENT.with_borrow_mut(Vec::pop) {
        // SAFETY: the address is that of `aoti_torch_delete_tensor_object`, and nothing else has the tensor.
        unsafe { mem::transmute::<usize, Delete>(source.functions[2])(tensor) };
    }
}
