//! Compiling and loading our kernels: each when a planner asks for it, or those of a whole plan together.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::CString;
use std::mem::ManuallyDrop;
use std::sync::{Mutex, PoisonError};

use anyroc_core::error::Result;
use anyroc_core::host::thread;
use anyroc_core::log;
use once_cell::sync::OnceCell;

use super::Gpu;
use crate::jit::source::Specialisation;
use crate::sys::Handle;
use crate::sys::runtime::FUNCTION_STATIC_SHARED_BYTES;

/// Compilers recurse deeply, and expect the stack of a main thread.
const COMPILER_STACK_BYTES: usize = 8 << 20;

/// The threads that compile at once.
const MAX_COMPILERS: usize = 8;

/// A device's kernels by their constants. They are never unloaded, so a captured graph cannot lose one.
#[derive(Default)]
pub(crate) struct KernelCache(Mutex<HashMap<String, &'static LazyKernel>>);

pub struct LazyKernel {
    specialisation: Specialisation,
    translation_unit: fn(&Specialisation) -> String,
    function: OnceCell<Handle>,
}

/// Kernels that a plan needs, and that have yet to be compiled.
pub type Missing = Vec<&'static LazyKernel>;

// It has no destructor, since registering one can end the process. It is `None` outside `defer_compiles`.
thread_local!(static MISSING: ManuallyDrop<RefCell<Option<Missing>>> = const { ManuallyDrop::new(RefCell::new(None)) });

/// Puts back the list of an outer `defer_compiles`, even after a panic.
struct Outer(Option<Missing>);

impl Drop for Outer {
    fn drop(&mut self) {
        MISSING.with(|missing| missing.replace(self.0.take()));
    }
}

/// Runs a planner without compiling, and lists the kernels that neither the process nor the disk cache has. Any that
/// [`Gpu::compile_together`] does not get is compiled at its first launch.
pub fn defer_compiles<T>(planner: impl FnOnce() -> T) -> (T, Missing) {
    let _outer = Outer(MISSING.with(|missing| missing.replace(Some(Vec::new()))));
    (planner(), MISSING.with(|missing| missing.take()).unwrap_or_default())
}

pub fn is_deferring() -> bool {
    MISSING.with(|missing| missing.borrow().is_some())
}

impl LazyKernel {
    #[inline]
    pub(super) fn function(&self, gpu: &Gpu) -> Result<Handle> {
        self.function.get_or_try_init(|| self.compile(gpu)).copied()
    }

    #[cold]
    fn compile(&self, gpu: &Gpu) -> Result<Handle> {
        let (name, text) = (self.specialisation.source.name, (self.translation_unit)(&self.specialisation));
        self.load(gpu, &gpu.vendor.compiler().compile_cached(name, &text, &gpu.target)?)
    }

    fn load(&self, gpu: &Gpu, code: &[u8]) -> Result<Handle> {
        let name = self.specialisation.source.name;
        let entry = CString::new(format!("anyroc_{name}")).unwrap_or_default();
        // SAFETY: the code is a whole image from the vendor's compiler, and each call writes one handle.
        let function = unsafe {
            let module = gpu.get(|api, module| (api.module_load)(module, code.as_ptr().cast()))?;
            gpu.get(|api, function| (api.module_function)(function, module, entry.as_ptr()))?
        };
        if self.specialisation.shared_bytes > 0 {
            // SAFETY: the function is ours, and the call writes one int.
            let fixed = gpu
                .get(|api, bytes| unsafe { (api.function_attribute)(bytes, FUNCTION_STATIC_SHARED_BYTES, function) })?;
            let _context = gpu.enter()?;
            gpu.vendor.allow_shared_memory(function, gpu.properties.max_shared_bytes_per_block - fixed as usize)?;
        }
        log::info(format_args!("loaded kernel {name}"));
        Ok(function)
    }
}

impl Gpu {
    /// The kernel is loaded, unless its compile is deferred.
    pub(super) fn lazy_kernel(
        &self,
        specialisation: Specialisation,
        translation_unit: fn(&Specialisation) -> String,
    ) -> Result<&'static LazyKernel> {
        let mut all = self.loaded.0.lock().unwrap_or_else(PoisonError::into_inner);
        let new = || {
            &*Box::leak(Box::new(LazyKernel {
                specialisation: specialisation.clone(),
                translation_unit,
                function: OnceCell::new(),
            }))
        };
        let kernel = *all.entry(specialisation.constants.clone()).or_insert_with(new);
        drop(all);
        if kernel.function.get().is_some() || !is_deferring() {
            return kernel.function(self).map(|_| kernel);
        }
        match self.vendor.compiler().cached(&translation_unit(&specialisation), &self.target) {
            Some(code) => _ = kernel.function.get_or_try_init(|| kernel.load(self, &code))?,
            None => MISSING.with(|missing| missing.borrow_mut().iter_mut().for_each(|list| list.push(kernel))),
        }
        Ok(kernel)
    }

    /// Compiles and loads the kernels, on several threads.
    pub(crate) fn compile_together(&self, mut kernels: Missing) -> Result<()> {
        kernels.sort_by_key(|&kernel| std::ptr::from_ref(kernel));
        kernels.dedup_by_key(|kernel| std::ptr::from_ref(*kernel));
        kernels.chunks(MAX_COMPILERS).try_for_each(|batch| {
            let texts = |kernel: &LazyKernel| {
                (kernel.specialisation.source.name, (kernel.translation_unit)(&kernel.specialisation))
            };
            let compile =
                |(name, text): &(&str, String)| self.vendor.compiler().compile_cached(name, text, &self.target);
            let codes =
                thread::parallel_map(COMPILER_STACK_BYTES, &Vec::from_iter(batch.iter().copied().map(texts)), compile);
            // Only this thread may have the capture mode that allows loading.
            batch
                .iter()
                .zip(codes)
                .try_for_each(|(kernel, code)| kernel.function.get_or_try_init(|| kernel.load(self, &code?)).map(drop))
        })
    }
}
