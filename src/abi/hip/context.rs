//! Contexts, which HIP keeps for sources that came from CUDA's driver interface. Each only names a device.

use std::cell::RefCell;

use tinyvec::ArrayVec;

use super::device::{hipDevice_t, ordinal};
use super::hipError_t::{self, hipErrorInvalidContext};
use crate::abi::current_device;
use crate::abi::prelude::*;
use crate::backend;

/// cbindgen:ignore
pub type hipCtx_t = usize;

/// A context is this plus its device's number, far from small integers and from every address.
const FIRST_CONTEXT: usize = 0x4 << 56;
const MAX_DEPTH: usize = 32;

thread_local! {
    /// The devices that were current before each push. A full list forgets its oldest.
    static BELOW: RefCell<ArrayVec<[u16; MAX_DEPTH]>> = RefCell::default();
}

fn device_of(ctx: hipCtx_t) -> Result<usize> {
    let ordinal = ctx.wrapping_sub(FIRST_CONTEXT);
    let is_known = ordinal < backend::active()?.device_count();
    ensure!(is_known, Hip(hipErrorInvalidContext as u32), "ctx is {ctx:#x}, which hipCtxGetCurrent never gave");
    Ok(ordinal)
}

fn push(ordinal: usize) -> Result<()> {
    let backend = backend::active()?;
    let previous = backend.current_ordinal()?;
    backend.set_current_ordinal(ordinal)?;
    BELOW.with_borrow_mut(|below| {
        if below.len() == MAX_DEPTH {
            below.remove(0);
        }
        below.push(previous as u16);
    });
    Ok(())
}

/// Gives the context that was current, unless none was pushed.
fn pop() -> Result<Option<hipCtx_t>> {
    let backend = backend::active()?;
    let current = FIRST_CONTEXT + backend.current_ordinal()?;
    let below = BELOW.with_borrow_mut(ArrayVec::pop);
    below.map(|ordinal| backend.set_current_ordinal(ordinal.into()).map(|()| current)).transpose()
}

/// The context of the calling thread's current device. Each device has one.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipCtxGetCurrent(ctx: Out<hipCtx_t>) -> hipError_t {
    guard(|| ctx.write("ctx", FIRST_CONTEXT + backend::active()?.current_ordinal()?))
}

/// Makes a context's device current. A null context changes nothing.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipCtxSetCurrent(ctx: hipCtx_t) -> hipError_t {
    guard(|| if ctx == 0 { Ok(()) } else { backend::active()?.set_current_ordinal(device_of(ctx)?) })
}

/// Makes a context's device current until `hipCtxPopCurrent`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipCtxPushCurrent(ctx: hipCtx_t) -> hipError_t {
    guard(|| push(device_of(ctx)?))
}

/// Undoes the thread's latest push, and gives the context that was current, unless `ctx` is null.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipCtxPopCurrent(ctx: Out<hipCtx_t>) -> hipError_t {
    guard(|| {
        let popped = pop()?.ok_or_else(|| error!(Hip(hipErrorInvalidContext as u32), "no context has been pushed"))?;
        ctx.optional().set(popped);
        Ok(())
    })
}

/// Pushes a device's context, and gives it. `flags` has no effect.
#[unsafe(no_mangle)]
#[rustfmt::skip]
pub extern "C" fn anyroc_hipCtxCreate(
    ctx: Out<hipCtx_t>,
    _flags: c_uint,
    device: hipDevice_t,
) -> hipError_t {
    guard(|| {
        let (place, ordinal) = (ctx.checked("ctx")?, ordinal("device", device)?);
        push(ordinal).map(|()| place.set(FIRST_CONTEXT + ordinal))
    })
}

/// Pops a context if it is current. Its device keeps all that was made on it.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipCtxDestroy(ctx: hipCtx_t) -> hipError_t {
    guard_release(|| if device_of(ctx)? == backend::active()?.current_ordinal()? { pop().map(drop) } else { Ok(()) })
}

/// The same as `hipGetDevice`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipCtxGetDevice(device: Out<hipDevice_t>) -> hipError_t {
    guard(|| device.write("device", backend::active()?.current_ordinal()? as c_int))
}

/// The same as `hipDeviceSynchronize`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipCtxSynchronize() -> hipError_t {
    guard_release(|| current_device()?.synchronize().and_then(|()| super::status::report_deferred()))
}

/// A device's context.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipDevicePrimaryCtxRetain(pctx: Out<hipCtx_t>, dev: hipDevice_t) -> hipError_t {
    guard(|| pctx.write("pctx", FIRST_CONTEXT + ordinal("dev", dev)?))
}

/// Only checks the device, whose context lasts as long as the process.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipDevicePrimaryCtxRelease(dev: hipDevice_t) -> hipError_t {
    guard_release(|| ordinal("dev", dev).map(drop))
}
