//! What a HIP compiler's own code calls: to register a fat binary as it is loaded, and for `<<<…>>>`.

use std::cell::RefCell;

use anyroc_core::log;
use tinyvec::ArrayVec;

use super::launch::dim3;
use super::{hipError_t, hipStream_t};
use crate::abi::current_device;
use crate::abi::prelude::*;
use crate::handles::registry::{Binary, Registration};

/// "HIPF".
const WRAPPER_MAGIC: u32 = 0x4849_5046;
const MAX_DEPTH: usize = 32;

/// cbindgen:ignore
#[repr(C)]
struct Wrapper {
    magic: u32,
    version: u32,
    image: In<c_void>,
}

#[derive(Clone, Copy, Default)]
struct Configuration {
    grid: dim3,
    block: dim3,
    shared_bytes: usize,
    stream: hipStream_t,
}

thread_local! {
    /// A launch's arguments may launch kernels themselves. It has no destructor, so it still works at exit.
    static PUSHED: RefCell<ArrayVec<[Configuration; MAX_DEPTH]>> = RefCell::default();
}

fn binary(modules: Out<*mut c_void>) -> Result<Registration> {
    Token::from_bits(modules.address()).get("modules")
}

/// Nothing checks these calls, so a failure is printed.
fn warn_of(outcome: Result<()>) -> Result<()> {
    outcome.inspect_err(|error| log::warn(format_args!("the program's device code cannot be registered: {error}")))
}

/// Registers the device code of a program or library. The compiler makes this call and the next four itself.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc___hipRegisterFatBinary(data: In<c_void>) -> *mut *mut c_void {
    let mut token = 0;
    anyroc_cpu::pad_allocations();
    let _: hipError_t = guard(|| {
        warn_of(data.typed().read("data").and_then(|Wrapper { magic, version, image }| {
            ensure!(magic == WRAPPER_MAGIC && version == 1, InvalidValue, "data is not the wrapper of a fat binary");
            // SAFETY: the compiler has put the image beside the code that will unregister it.
            token = Token::create(unsafe { Binary::new(image.required("the fat binary")?) })?.bits();
            Ok(())
        }))
    });
    token as *mut *mut c_void
}

/// Lets `hostFunction` stand for a kernel of a fat binary.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc___hipRegisterFunction(
    modules: Out<*mut c_void>,
    hostFunction: In<c_void>,
    _deviceFunction: Out<c_char>,
    deviceName: In<c_char>,
    _threadLimit: c_uint,
    _tid: Out<c_void>,
    _bid: Out<c_void>,
    _blockDim: Out<dim3>,
    _gridDim: Out<dim3>,
    _wSize: Out<c_int>,
) {
    let _: hipError_t = guard(|| {
        binary(modules)?.add_kernel(hostFunction.required("hostFunction")?, deviceName.text("deviceName")?);
        Ok(())
    });
}

/// Lets `var` stand for a `__device__` or `__constant__` variable of a fat binary.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc___hipRegisterVar(
    modules: Out<*mut c_void>,
    var: Out<c_void>,
    _hostVar: Out<c_char>,
    deviceVar: Out<c_char>,
    _ext: c_int,
    _size: usize,
    _constant: c_int,
    _global: c_int,
) {
    let _: hipError_t = guard(|| {
        binary(modules)?.add_variable(var.required("var")?, deviceVar.text("deviceVar")?);
        Ok(())
    });
}

/// Gives a `__managed__` variable its memory. That starts the back end, since the host may use the variable at once.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc___hipRegisterManagedVar(
    modules: Out<*mut c_void>,
    pointer: Out<*mut c_void>,
    init_value: Out<c_void>,
    name: In<c_char>,
    size: usize,
    align: c_uint,
) {
    let register = || {
        // The host can go on with the initial value's own memory if there is no other.
        pointer.write("pointer", init_value.required("init_value")? as *mut c_void)?;
        let (name, layout) = (name.text("name")?, [size, align.max(1) as usize]);
        let address = binary(modules)?.add_managed(current_device()?, pointer.address(), name, layout)?;
        // SAFETY: the block is new and has that size.
        let block = unsafe { Out::from_address(address) };
        block.bytes().optional().set_all(init_value.bytes().items("init_value", size)?);
        pointer.write("pointer", address as *mut c_void)
    };
    let _: hipError_t = guard(|| warn_of(register()));
}

/// Ends a fat binary's kernels and variables, at `dlclose` or at exit.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc___hipUnregisterFatBinary(modules: Out<*mut c_void>) {
    let _: hipError_t =
        guard_release(|| Token::<Registration>::from_bits(modules.address()).take("modules").map(Binary::unregister));
}

/// Keeps what stands between `<<<` and `>>>` until the kernel's host function asks for it.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc___hipPushCallConfiguration(
    gridDim: dim3,
    blockDim: dim3,
    sharedMem: usize,
    stream: hipStream_t,
) -> hipError_t {
    let configuration = Configuration { grid: gridDim, block: blockDim, shared_bytes: sharedMem, stream };
    guard_release(|| {
        let has_room = PUSHED.with_borrow_mut(|pushed| pushed.try_push(configuration)).is_none();
        ensure!(has_room, Unsupported, "launches are nested more than {MAX_DEPTH} deep in each other's arguments");
        Ok(())
    })
}

/// Takes back the calling thread's latest `__hipPushCallConfiguration`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc___hipPopCallConfiguration(
    gridDim: Out<dim3>,
    blockDim: Out<dim3>,
    sharedMem: Out<usize>,
    stream: Out<hipStream_t>,
) -> hipError_t {
    guard_release(|| {
        let (shared_bytes, own_stream) = (sharedMem.checked("sharedMem")?, stream.checked("stream")?);
        let latest = PUSHED.with_borrow_mut(ArrayVec::pop);
        // The host function launches whatever this returns, and an empty grid is refused.
        let given = latest.unwrap_or_default();
        Out::write_each(["gridDim", "blockDim"], [gridDim, blockDim], [given.grid, given.block])?;
        shared_bytes.set(given.shared_bytes);
        own_stream.set(given.stream);
        let missing = hipError_t::hipErrorMissingConfiguration as u32;
        ensure!(latest.is_some(), Hip(missing), "a kernel was called without <<<…>>>");
        Ok(())
    })
}
