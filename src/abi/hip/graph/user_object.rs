//! User objects: a program's resources, which last for as long as a graph or an instance may use them.

use super::{graph_at, hipGraph_t};
use crate::abi::hip::callback::hipHostFn_t;
use crate::abi::hip::{as_invalid_value, check_flags, hipError_t};
use crate::abi::prelude::*;
use crate::handles::graph::{Reference, UserObject};

/// cbindgen:ignore
pub type hipUserObject_t = Token<UserObject>;

#[repr(C)]
pub enum hipUserObjectFlags {
    hipUserObjectNoDestructorSync = 1,
}

#[repr(C)]
pub enum hipUserObjectRetainFlags {
    /// The graph takes the caller's references, rather than new ones.
    hipGraphUserObjectMove = 1,
}

fn references(object: hipUserObject_t, count: c_uint) -> Result<u64> {
    object.get("object").map_err(as_invalid_value)?;
    Ok(at_least(1, "count", count as c_int)? as u64)
}

/// Makes an object whose last reference calls `destroy` with `ptr`. `flags` must be `hipUserObjectNoDestructorSync`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipUserObjectCreate(
    object_out: Out<hipUserObject_t>,
    ptr: Out<c_void>,
    destroy: hipHostFn_t,
    initialRefcount: c_uint,
    flags: c_uint,
) -> hipError_t {
    guard(|| {
        let only = hipUserObjectFlags::hipUserObjectNoDestructorSync as c_uint;
        ensure!(flags == only, InvalidValue, "flags is {flags:#x}, but must be hipUserObjectNoDestructorSync");
        let destroy = destroy.ok_or_else(|| error!(InvalidPointer, "destroy is null"))?;
        let count = at_least(1, "initialRefcount", initialRefcount as c_int)? as u64;
        // SAFETY: the C caller vouches for its destructor.
        object_out.create("object_out", unsafe { UserObject::new(destroy, ptr.address(), count) })
    })
}

/// Adds references that the caller holds.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipUserObjectRetain(object: hipUserObject_t, count: c_uint) -> hipError_t {
    guard(|| UserObject::retain(object.bits(), references(object, count)?))
}

/// Ends references that the caller holds. As in HIP, asking for more than there are has no effect.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipUserObjectRelease(object: hipUserObject_t, count: c_uint) -> hipError_t {
    guard_release(|| UserObject::release(object.bits(), references(object, count)?))
}

/// Gives a graph references, which its clones and instances copy.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphRetainUserObject(
    graph: hipGraph_t,
    object: hipUserObject_t,
    count: c_uint,
    flags: c_uint,
) -> hipError_t {
    guard(|| {
        check_flags(flags, hipUserObjectRetainFlags::hipGraphUserObjectMove as c_uint)?;
        let (graph, token, count) = (graph_at("graph", graph)?, object.bits(), references(object, count)?);
        UserObject::retain(token, if flags == 0 { count } else { 0 })?;
        graph.notes.lock().objects.push(Reference { token, count });
        Ok(())
    })
}

/// Ends references that a graph holds.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGraphReleaseUserObject(
    graph: hipGraph_t,
    object: hipUserObject_t,
    count: c_uint,
) -> hipError_t {
    guard_release(|| {
        let (graph, count) = (graph_at("graph", graph)?, references(object, count)?);
        // The destructor runs after the lock has been released.
        let ended = Reference::split_off(&mut graph.notes.lock().objects, object.bits(), count);
        drop(ended);
        Ok(())
    })
}
