//! What a kernel needs, and how many of its blocks a device holds.

use anyroc_core::device::Properties;

use super::hipError_t::{self, hipErrorInvalidDeviceFunction};
use super::module::hipFunction_t;
use super::settings::{hipFuncCache_t, hipSharedMemConfig};
use super::{check_flags, hipStream_t};
use crate::abi::current_device;
use crate::abi::guard::intern;
use crate::abi::prelude::*;
use crate::backend;
use crate::handles::{Function, registry};
use hipFunction_attribute::*;

pub const hipOccupancyDefault: c_uint = 0x0;
/// Accepted, and without effect.
pub const hipOccupancyDisableCachingOverride: c_uint = 0x1;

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

#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum hipFuncAttribute {
    /// Only checked, since a kernel may take all of a block's shared memory without asking.
    hipFuncAttributeMaxDynamicSharedMemorySize = 8,
    /// In percent, or -1.
    hipFuncAttributePreferredSharedMemoryCarveout = 9,
}

/// All the figures of `hipFunction_attribute`.
#[repr(C)]
pub struct hipFuncAttributes {
    binaryVersion: c_int,
    cacheModeCA: c_int,
    constSizeBytes: usize,
    localSizeBytes: usize,
    maxDynamicSharedSizeBytes: c_int,
    maxThreadsPerBlock: c_int,
    numRegs: c_int,
    preferredShmemCarveout: c_int,
    ptxVersion: c_int,
    sharedSizeBytes: usize,
}

/// The kernel, on the current device, of a host function. As in HIP, a `hipFunction_t` will do too.
pub fn kernel_at(name: &str, pointer: In<c_void>) -> Result<Function> {
    let address = pointer.address();
    match registry::kernel(address) {
        Some(kernel) => kernel.function(address, current_device()?),
        None => hipFunction_t::from_bits(address).get(name).map_err(|_| unknown_kernel(name, address)),
    }
}

fn unknown_kernel(name: &str, address: usize) -> anyroc_core::error::Error {
    error!(Hip(hipErrorInvalidDeviceFunction as u32), "{name} is {address:#x}, which no fat binary has registered")
}

fn current_properties() -> Result<Properties> {
    let backend = backend::active()?;
    backend.properties(backend.current_ordinal()?)
}

fn max_dynamic_shared(function: &Function, device: &Properties) -> Result<usize> {
    let fixed = function.attribute(HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES as c_int)?;
    Ok(device.max_shared_bytes_per_block.saturating_sub(fixed as usize))
}

fn resident_blocks(
    numBlocks: Out<c_int>,
    function: Function,
    threads: c_int,
    shared: usize,
    flags: c_uint,
) -> Result<()> {
    check_flags(flags, hipOccupancyDefault | hipOccupancyDisableCachingOverride)?;
    at_least(1, "blockSize", threads)?;
    numBlocks.write("numBlocks", function.resident_blocks(threads, shared)?)
}

fn best_occupancy(results: [Out<c_int>; 2], function: Function, shared: usize, limit: c_int) -> Result<()> {
    at_least(0, "blockSizeLimit", limit)?;
    let Properties { wave_size, sm_count, .. } = current_properties()?;
    let allowed = function.attribute(HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK as c_int)?;
    let (limit, mut best) = (if limit == 0 { allowed } else { limit.min(allowed) }, (0, 0));
    for threads in (1..=limit / wave_size).map(|warps| warps * wave_size).chain([limit]) {
        let blocks = function.resident_blocks(threads, shared)?;
        if blocks * threads >= best.0 * best.1 {
            best = (blocks, threads);
        }
    }
    Out::write_each(["gridSize", "blockSize"], results, [best.0 * sm_count, best.1])
}

/// The `hipFunction_t`, on the current device, of a kernel that was compiled into the program.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGetFuncBySymbol(functionPtr: Out<hipFunction_t>, symbolPtr: In<c_void>) -> hipError_t {
    guard(|| {
        let (place, stub) = (functionPtr.checked("functionPtr")?, symbolPtr.address());
        let kernel = registry::kernel(stub).ok_or_else(|| unknown_kernel("symbolPtr", stub))?;
        kernel.token(stub, current_device()?).map(|token| place.set(Token::from_bits(token)))
    })
}

/// The symbol of a kernel that was compiled into the program, or null. The text is never freed.
#[unsafe(no_mangle)]
#[rustfmt::skip]
pub extern "C" fn anyroc_hipKernelNameRefByPtr(
    hostFunction: In<c_void>,
    _stream: hipStream_t,
) -> *const c_char {
    registry::kernel(hostFunction.address()).map_or(std::ptr::null(), |kernel| intern(&kernel.name.to_string_lossy()))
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

/// All the figures about a kernel that was compiled into the program.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipFuncGetAttributes(attr: Out<hipFuncAttributes>, func: In<c_void>) -> hipError_t {
    guard(|| {
        let (place, function) = (attr.checked("attr")?, kernel_at("func", func)?);
        let int = |attribute: hipFunction_attribute| function.attribute(attribute as c_int);
        place.set(hipFuncAttributes {
            binaryVersion: int(HIP_FUNC_ATTRIBUTE_BINARY_VERSION)?,
            cacheModeCA: int(HIP_FUNC_ATTRIBUTE_CACHE_MODE_CA)?,
            constSizeBytes: int(HIP_FUNC_ATTRIBUTE_CONST_SIZE_BYTES)? as usize,
            localSizeBytes: int(HIP_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES)? as usize,
            maxDynamicSharedSizeBytes: int(HIP_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES)?,
            maxThreadsPerBlock: int(HIP_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK)?,
            numRegs: int(HIP_FUNC_ATTRIBUTE_NUM_REGS)?,
            preferredShmemCarveout: int(HIP_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT)?,
            ptxVersion: int(HIP_FUNC_ATTRIBUTE_PTX_VERSION)?,
            sharedSizeBytes: int(HIP_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES)? as usize,
        });
        Ok(())
    })
}

/// Says how a kernel will use shared memory.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipFuncSetAttribute(
    func: In<c_void>,
    attr: Enum<hipFuncAttribute>,
    value: c_int,
) -> hipError_t {
    guard(|| {
        let function = kernel_at("func", func)?;
        match attr.get("attr")? {
            hipFuncAttribute::hipFuncAttributeMaxDynamicSharedMemorySize => {
                let limit = max_dynamic_shared(&function, &current_properties()?)?;
                ensure!(
                    at_least(0, "value", value)? <= limit,
                    InvalidValue,
                    "value is {value}, but {limit} bytes are left"
                );
            }
            hipFuncAttribute::hipFuncAttributePreferredSharedMemoryCarveout => {
                ensure!((-1..=100).contains(&value), InvalidValue, "value is {value}, but must be from -1 to 100");
                function.hint_carveout(value);
            }
        }
        Ok(())
    })
}

/// Checked, and without effect, as on AMD's GPUs.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipFuncSetCacheConfig(func: In<c_void>, config: Enum<hipFuncCache_t>) -> hipError_t {
    guard(|| kernel_at("func", func).and(config.get("config")).map(drop))
}

/// Checked, and without effect, as on AMD's GPUs.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipFuncSetSharedMemConfig(func: In<c_void>, config: Enum<hipSharedMemConfig>) -> hipError_t {
    guard(|| kernel_at("func", func).and(config.get("config")).map(drop))
}

/// How many blocks of this size one SM or compute unit runs at a time.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipModuleOccupancyMaxActiveBlocksPerMultiprocessor(
    numBlocks: Out<c_int>,
    f: hipFunction_t,
    blockSize: c_int,
    dynSharedMemPerBlk: usize,
) -> hipError_t {
    guard(|| resident_blocks(numBlocks, f.get("f")?, blockSize, dynSharedMemPerBlk, 0))
}

/// The same, with a `hipOccupancy` flag.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipModuleOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    numBlocks: Out<c_int>,
    f: hipFunction_t,
    blockSize: c_int,
    dynSharedMemPerBlk: usize,
    flags: c_uint,
) -> hipError_t {
    guard(|| resident_blocks(numBlocks, f.get("f")?, blockSize, dynSharedMemPerBlk, flags))
}

/// The same for a kernel that was compiled into the program.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipOccupancyMaxActiveBlocksPerMultiprocessor(
    numBlocks: Out<c_int>,
    f: In<c_void>,
    blockSize: c_int,
    dynSharedMemPerBlk: usize,
) -> hipError_t {
    guard(|| resident_blocks(numBlocks, kernel_at("f", f)?, blockSize, dynSharedMemPerBlk, 0))
}

/// The same, with a `hipOccupancy` flag.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
    numBlocks: Out<c_int>,
    f: In<c_void>,
    blockSize: c_int,
    dynSharedMemPerBlk: usize,
    flags: c_uint,
) -> hipError_t {
    guard(|| resident_blocks(numBlocks, kernel_at("f", f)?, blockSize, dynSharedMemPerBlk, flags))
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
    guard(|| best_occupancy([gridSize, blockSize], f.get("f")?, dynSharedMemPerBlk, blockSizeLimit))
}

/// The same, with a `hipOccupancy` flag.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipModuleOccupancyMaxPotentialBlockSizeWithFlags(
    gridSize: Out<c_int>,
    blockSize: Out<c_int>,
    f: hipFunction_t,
    dynSharedMemPerBlk: usize,
    blockSizeLimit: c_int,
    flags: c_uint,
) -> hipError_t {
    guard(|| {
        check_flags(flags, hipOccupancyDisableCachingOverride)?;
        best_occupancy([gridSize, blockSize], f.get("f")?, dynSharedMemPerBlk, blockSizeLimit)
    })
}

/// The same for a kernel that was compiled into the program.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipOccupancyMaxPotentialBlockSize(
    gridSize: Out<c_int>,
    blockSize: Out<c_int>,
    f: In<c_void>,
    dynSharedMemPerBlk: usize,
    blockSizeLimit: c_int,
) -> hipError_t {
    guard(|| best_occupancy([gridSize, blockSize], kernel_at("f", f)?, dynSharedMemPerBlk, blockSizeLimit))
}

/// The most dynamic shared memory with which one SM or compute unit still runs `numBlocks` such blocks at a time.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipOccupancyAvailableDynamicSMemPerBlock(
    dynamicSmemSize: Out<usize>,
    f: In<c_void>,
    numBlocks: c_int,
    blockSize: c_int,
) -> hipError_t {
    guard(|| {
        at_least(1, "numBlocks", numBlocks).and(at_least(1, "blockSize", blockSize))?;
        let function = kernel_at("f", f)?;
        let (mut fits, mut exceeds) = (0, max_dynamic_shared(&function, &current_properties()?)? + 1);
        while exceeds - fits > 1 {
            let middle = fits.midpoint(exceeds);
            *(if function.resident_blocks(blockSize, middle)? >= numBlocks { &mut fits } else { &mut exceeds }) =
                middle;
        }
        dynamicSmemSize.write("dynamicSmemSize", fits)
    })
}
