//! Modules: a program's own kernels, as hipRTC compiles them. The CPU back end runs none.

use std::os::unix::ffi::OsStrExt;

use anyroc_core::device::{Arguments, ModuleLaunch};
use anyroc_gpu::sys::hip::LAUNCH_END;
use anyroc_gpu::sys::runtime::{LAUNCH_BUFFER, LAUNCH_BUFFER_SIZE};

use super::memory::hipDeviceptr_t;
use super::{hipError_t, hipStream_t};
use crate::abi::current_device;
use crate::abi::prelude::*;
use crate::handles::{Function, Module};

/// cbindgen:ignore
pub type hipModule_t = Token<Module>;
/// cbindgen:ignore
pub type hipFunction_t = Token<Function>;

/// cbindgen:ignore
#[repr(C)]
pub struct dim3([u32; 3]);

#[derive(Clone, Copy, Debug, PartialEq, VariantArray)]
#[repr(C)]
pub enum hipFunction_attribute {
    HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK = 0,
    HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES = 1,
    HIP_FUNC_ATTRIBUTE_CONST_SIZE_BYTES = 2,
    HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES = 3,
    HIP_FUNC_ATTRIBUTE_NUM_REGS = 4,
    HIP_FUNC_ATTRIBUTE_PTX_VERSION = 5,
    HIP_FUNC_ATTRIBUTE_BINARY_VERSION = 6,
    HIP_FUNC_ATTRIBUTE_CACHE_MODE_CA = 7,
    HIP_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES = 8,
    HIP_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT = 9,
    /// How many there are.
    HIP_FUNC_ATTRIBUTE_MAX = 10,
}

/// As in HIP, the options of `hipModuleLoadDataEx` have no effect.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum hipJitOption {
    hipJitOptionMaxRegisters = 0,
    hipJitOptionThreadsPerBlock = 1,
    hipJitOptionWallTime = 2,
    hipJitOptionInfoLogBuffer = 3,
    hipJitOptionInfoLogBufferSizeBytes = 4,
    hipJitOptionErrorLogBuffer = 5,
    hipJitOptionErrorLogBufferSizeBytes = 6,
    hipJitOptionOptimizationLevel = 7,
    hipJitOptionTargetFromContext = 8,
    hipJitOptionTarget = 9,
    hipJitOptionFallbackStrategy = 10,
    hipJitOptionGenerateDebugInfo = 11,
    hipJitOptionLogVerbose = 12,
    hipJitOptionGenerateLineInfo = 13,
    hipJitOptionCacheMode = 14,
    hipJitOptionSm3xOpt = 15,
    hipJitOptionFastCompile = 16,
}

fn load(module: Out<hipModule_t>, image: usize) -> Result<()> {
    module.required("module")?;
    // SAFETY: the C caller vouches for its image, and a file's has a closing 0 and room for the size that it claims.
    let image = unsafe { current_device()?.modules()?.load(image)? };
    module.create("module", Module { image, functions: Default::default() })
}

/// An ELF file says where its tables end, and the drivers read that far.
fn is_cut_short(file: &[u8]) -> bool {
    let field = |at: usize, bytes: usize| {
        file.get(at..at + bytes)
            .map_or(u128::MAX >> 64, |field| field.iter().rfold(0, |sum, &byte| sum << 8 | byte as u128))
    };
    let end_of_table = |offset, entry| field(offset, 8) + field(entry, 2) * field(entry + 2, 2);
    file.starts_with(b"\x7fELF") && end_of_table(32, 54).max(end_of_table(40, 58)) > file.len() as u128
}

fn arguments(kernelParams: Out<*mut c_void>, extra: Out<*mut c_void>) -> Result<Arguments> {
    if extra.is_null() {
        return Ok(Arguments::Pointers(kernelParams.address()));
    }
    ensure!(kernelParams.is_null(), InvalidValue, "kernelParams and extra are both given, but one must be null");
    let mut words = extra.cast::<In<usize>>().items("extra", 5)?;
    let (mut buffer, mut size) = (None, None);
    while let Some(key) = words.next().map(In::address).filter(|key| ![0, LAUNCH_END].contains(key)) {
        match key {
            LAUNCH_BUFFER => buffer = words.next(),
            LAUNCH_BUFFER_SIZE => size = words.next(),
            _ => return Err(error!(InvalidValue, "extra has the key {key:#x}, which is no HIP_LAUNCH_PARAM")),
        }
    }
    match (buffer, size) {
        (None, None) => Ok(Arguments::Pointers(0)),
        (Some(buffer), Some(size)) => match size.read("the size in extra")? {
            0 => Ok(Arguments::Pointers(0)),
            bytes => Ok(Arguments::Packed { address: buffer.required("the buffer in extra")?, bytes }),
        },
        _ => Err(error!(InvalidValue, "extra must give both the buffer and its size")),
    }
}

/// Loads code from `hiprtcGetCode` onto the current device. On NVIDIA a cubin, a fatbin or PTX will do too, and code for
/// an AMD GPU gives `hipErrorNoBinaryForGpu`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipModuleLoadData(module: Out<hipModule_t>, image: In<c_void>) -> hipError_t {
    guard(|| load(module, image.required("image")?))
}

/// The same as `hipModuleLoadData`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipModuleLoadDataEx(
    module: Out<hipModule_t>,
    image: In<c_void>,
    _numOptions: c_uint,
    _options: Out<Enum<hipJitOption>>,
    _optionValues: Out<*mut c_void>,
) -> hipError_t {
    guard(|| load(module, image.required("image")?))
}

/// Like `hipModuleLoadData`, from a file.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipModuleLoad(module: Out<hipModule_t>, fname: In<c_char>) -> hipError_t {
    use hipError_t::{hipErrorFileNotFound, hipErrorInvalidImage};
    guard(|| {
        let name = fname.text("fname")?;
        let file = std::fs::read(std::ffi::OsStr::from_bytes(name.as_bytes()));
        let mut file = file.map_err(|error| error!(Hip(hipErrorFileNotFound as u32), "{name:?}: {error}"))?;
        ensure!(!file.is_empty() && !is_cut_short(&file), Hip(hipErrorInvalidImage as u32), "{name:?} is cut short");
        file.push(0);
        load(module, file.as_ptr() as usize)
    })
}

/// Ends a module and its functions.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipModuleUnload(module: hipModule_t) -> hipError_t {
    guard_release(|| {
        let functions = module.take("module")?.functions;
        functions.lock().drain().try_for_each(|(_, token)| hipFunction_t::from_bits(token).destroy("function"))
    })
}

/// A kernel by its symbol: the name of one that is `extern "C"`, or else what `hiprtcGetLoweredName` gives.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipModuleGetFunction(
    function: Out<hipFunction_t>,
    module: hipModule_t,
    kname: In<c_char>,
) -> hipError_t {
    guard(|| {
        let (place, name) = (function.checked("function")?, kname.text("kname")?);
        let Module { image, functions } = module.get("module")?;
        let mut functions = functions.lock();
        if !functions.contains_key(&name) {
            // An unload that came before the lock would never end a new function.
            module.get("module")?;
            functions.insert(name.clone(), Token::create(image.function(&name)?)?.bits());
        }
        place.set(Token::from_bits(functions[&name]));
        Ok(())
    })
}

/// The address and size of a `__device__` or `__constant__` variable. Either result may be null.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipModuleGetGlobal(
    dptr: Out<hipDeviceptr_t>,
    bytes: Out<usize>,
    hmod: hipModule_t,
    name: In<c_char>,
) -> hipError_t {
    guard(|| {
        let (address, size) = hmod.get("hmod")?.image.global(&name.text("name")?)?;
        dptr.cast::<usize>().optional().set(address);
        bytes.optional().set(size);
        Ok(())
    })
}

/// Queues a kernel. Its arguments are either listed, with a pointer to each in `kernelParams`, or packed like a struct
/// that `extra` describes with the `HIP_LAUNCH_PARAM` keys.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipModuleLaunchKernel(
    f: hipFunction_t,
    gridDimX: c_uint,
    gridDimY: c_uint,
    gridDimZ: c_uint,
    blockDimX: c_uint,
    blockDimY: c_uint,
    blockDimZ: c_uint,
    sharedMemBytes: c_uint,
    stream: hipStream_t,
    kernelParams: Out<*mut c_void>,
    extra: Out<*mut c_void>,
) -> hipError_t {
    guard(|| {
        let (function, arguments) = (f.get("f")?, arguments(kernelParams, extra)?);
        let (grid, block) = ([gridDimX, gridDimY, gridDimZ], [blockDimX, blockDimY, blockDimZ]);
        // SAFETY: the C caller vouches for its kernel and the arguments.
        unsafe { function.launch(ModuleLaunch { grid, block, shared_bytes: sharedMemBytes, arguments }, stream) }
    })
}

/// Always `hipErrorNotSupported`. It launches a kernel that AMD's compiler built into the program, which only AMD's own
/// runtime can.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipLaunchKernel(
    _function_address: In<c_void>,
    _numBlocks: dim3,
    _dimBlocks: dim3,
    _args: Out<*mut c_void>,
    _sharedMemBytes: usize,
    _stream: hipStream_t,
) -> hipError_t {
    guard(|| {
        Err(error!(
            Unsupported,
            "a kernel that was compiled into the program cannot run; compile it with hipRTC instead"
        ))
    })
}

/// One figure about a kernel, as its vendor counts it.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipFuncGetAttribute(
    value: Out<c_int>,
    attrib: Enum<hipFunction_attribute>,
    hfunc: hipFunction_t,
) -> hipError_t {
    guard(|| {
        let is_count = attrib.get("attrib")? == hipFunction_attribute::HIP_FUNC_ATTRIBUTE_MAX;
        ensure!(!is_count, InvalidValue, "attrib is {attrib}, which only counts the attributes");
        value.write("value", hfunc.get("hfunc")?.attribute(attrib.number())?)
    })
}

/// How many blocks of this size one SM or compute unit runs at a time.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(
    numBlocks: Out<c_int>,
    f: hipFunction_t,
    blockSize: c_int,
    dynSharedMemPerBlk: usize,
) -> hipError_t {
    guard(|| {
        at_least(1, "blockSize", blockSize)?;
        numBlocks.write("numBlocks", f.get("f")?.resident_blocks(blockSize, dynSharedMemPerBlk)?)
    })
}

/// The block size that keeps the most threads running, and the least grid that then fills the device. A limit of 0 is none.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipModuleOccupancyMaxPotentialBlockSize(
    gridSize: Out<c_int>,
    blockSize: Out<c_int>,
    f: hipFunction_t,
    dynSharedMemPerBlk: usize,
    blockSizeLimit: c_int,
) -> hipError_t {
    guard(|| {
        at_least(0, "blockSizeLimit", blockSizeLimit)?;
        let (grid, block) = f.get("f")?.best_occupancy(dynSharedMemPerBlk, blockSizeLimit)?;
        Out::write_each(["gridSize", "blockSize"], [gridSize, blockSize], [grid, block])
    })
}
