//! Modules: a program's own kernels, as hipRTC or `hipcc --genco` compiles them.

use std::os::unix::ffi::OsStrExt;

use anyroc_fatbin::FatBinary;

use super::hipError_t;
use super::memory::hipDeviceptr_t;
use crate::abi::current_device;
use crate::abi::prelude::*;
use crate::handles::{Function, Module, registry};

/// cbindgen:ignore
pub type hipModule_t = Token<Module>;
/// cbindgen:ignore
pub type hipFunction_t = Token<Function>;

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

/// An ELF file or a bundle says where its tables end, and the drivers read that far.
fn is_cut_short(file: &[u8]) -> bool {
    let field = |at: usize, bytes: usize| {
        file.get(at..at + bytes)
            .map_or(u128::MAX >> 64, |field| field.iter().rfold(0, |sum, &byte| sum << 8 | byte as u128))
    };
    let end_of_table = |offset, entry| field(offset, 8) + field(entry, 2) * field(entry + 2, 2);
    if file.starts_with(anyroc_fatbin::MAGIC) {
        return matches!(FatBinary::parse(file), Err(anyroc_fatbin::Error::Damaged(_)));
    }
    file.starts_with(b"\x7fELF") && end_of_table(32, 54).max(end_of_table(40, 58)) > file.len() as u128
}

/// Loads code from `hiprtcGetCode` or `hipcc --genco` onto the current device. On NVIDIA a cubin, a fatbin or PTX will do
/// too. Code that is only for other devices gives `hipErrorNoBinaryForGpu`.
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
        ensure!(
            !file.is_empty() && !is_cut_short(&file),
            Hip(hipErrorInvalidImage as u32),
            "{name:?} is cut short or damaged"
        );
        file.push(0);
        load(module, file.as_ptr() as usize)
    })
}

/// Ends a module and its functions.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipModuleUnload(module: hipModule_t) -> hipError_t {
    guard_release(|| {
        let functions = module.take("module")?.functions;
        let end =
            |token| hipFunction_t::from_bits(token).take("function").map(|ended| registry::forget_function(&ended));
        functions.lock().drain().try_for_each(|(_, token)| end(token))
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
            let loaded = image.function(&name)?;
            let token = Token::create(loaded.clone())?.bits();
            registry::name_function(&loaded, token);
            functions.insert(name.clone(), token);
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
