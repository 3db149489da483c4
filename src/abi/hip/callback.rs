//! Host functions in the order of a stream. They must make no HIP call.

use super::graph::capture::refuse_capture;
use super::{check_flags, hipError_t, hipStream_t};
use crate::abi::current_device;
use crate::abi::prelude::*;

pub type hipHostFn_t = Option<unsafe extern "C" fn(userData: *mut c_void)>;
pub type hipStreamCallback_t =
    Option<unsafe extern "C" fn(stream: hipStream_t, status: hipError_t, userData: *mut c_void)>;

struct Pending {
    callback: hipStreamCallback_t,
    stream: hipStream_t,
    data: *mut c_void,
}

/// # Safety
/// `pending` must be a boxed [`Pending`], which this takes.
unsafe extern "C" fn call_back(pending: *mut c_void) {
    // SAFETY: the box is given up to us, and the C caller vouched for its callback.
    unsafe {
        let Pending { callback, stream, data } = *Box::from_raw(pending.cast());
        callback.inspect(|callback| callback(stream, hipError_t::hipSuccess, data));
    }
}

/// Calls `fn` after the stream's earlier work and before its later work. It runs on another thread, and a graph can hold it.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipLaunchHostFunc(
    stream: hipStream_t,
    r#fn: hipHostFn_t,
    userData: Out<c_void>,
) -> hipError_t {
    guard(|| {
        let function = r#fn.ok_or_else(|| error!(InvalidPointer, "fn is null"))?;
        // SAFETY: the C caller vouches for its function and its data.
        unsafe { current_device()?.call_host(stream, function, userData.address()) }
    })
}

/// The older form of `hipLaunchHostFunc`, which a graph cannot hold. `flags` must be 0.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipStreamAddCallback(
    stream: hipStream_t,
    callback: hipStreamCallback_t,
    userData: Out<c_void>,
    flags: c_uint,
) -> hipError_t {
    guard(|| {
        let device = current_device()?;
        ensure!(callback.is_some(), InvalidPointer, "callback is null");
        check_flags(flags, 0).and_then(|()| refuse_capture(device, stream))?;
        let pending = Box::into_raw(Box::new(Pending { callback, stream, data: userData.address() as *mut c_void }));
        // SAFETY: outside a capture the function is called once, or never if it could not be queued.
        unsafe { device.call_host(stream, call_back, pending as usize).inspect_err(|_| drop(Box::from_raw(pending))) }
    })
}
