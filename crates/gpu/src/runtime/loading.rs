//! Compiling and loading our kernels: each when a planner asks for it, or those of a whole plan together.
#![allow(unsafe_code)]

use std::cell::RefCell;
use std::collections::HashMap;
use std::ffi::CString;
use std::mem::ManuallyDrop;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Mutex, PoisonError};

use anyroc_core::error::Result;
use anyroc_core::host::thread;
use anyroc_core::log;
use once_cell::sync::OnceCell;

use super::{Gpu, background};
use crate::jit::source::Specialisation;
use crate::sys::Handle;
use crate::sys::runtime::FUNCTION_STATIC_SHARED_BYTES;

/// Compilers recurse deeply, and expect the stack of a main thread.
pub(super) const COMPILER_STACK_BYTES: usize = 8 << 20;

/// The threads that compile at once.
pub(super) const MAX_COMPILERS: usize = 8;

/// A device's kernels by their constants. They are never unloaded, so a captured graph cannot lose one.
#[derive(Default)]
pub(crate) struct KernelCache(Mutex<HashMap<String, &'static LazyKernel>>);

pub struct LazyKernel {
    specialisation: Specialisation,
    translation_unit: fn(&Specialisation) -> String,
    /// Whether the disk cache lacked it, so that a layer's every new size need not ask again.
    is_absent: AtomicBool,
    code: OnceCell<Vec<u8>>,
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

/// Whether a planner asks only for kernels that are compiled, or on their way.
pub fn needs_no_compile<T>(planner: impl FnOnce() -> T) -> bool {
    defer_compiles(planner).1.into_iter().all(background::has_started)
}

pub fn is_deferring() -> bool {
    MISSING.with(|missing| missing.borrow().is_some())
}

impl LazyKernel {
    #[inline]
    pub(super) fn function(&self, gpu: &Gpu) -> Result<Handle> {
        self.function.get_or_try_init(|| self.load(gpu, self.code(gpu)?)).copied()
    }

    /// Compiles the kernel, or waits for the thread that does.
    #[cold]
    pub(super) fn code(&self, gpu: &Gpu) -> Result<&[u8]> {
        let (name, text) = (self.specialisation.source.name, || (self.translation_unit)(&self.specialisation));
        self.code
            .get_or_try_init(|| gpu.vendor.compiler().compile_cached(name, &text(), &gpu.target))
            .map(Vec::as_slice)
    }

    pub(super) fn has_code(&self) -> bool {
        self.code.get().is_some()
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
                is_absent: AtomicBool::new(false),
                code: OnceCell::new(),
                function: OnceCell::new(),
            }))
        };
        let kernel = *all.entry(specialisation.constants.clone()).or_insert_with(new);
        drop(all);
        if kernel.function.get().is_some() || kernel.has_code() || !is_deferring() {
            return kernel.function(self).map(|_| kernel);
        }
        let look_up = || {
            let code = self.vendor.compiler().cached(&translation_unit(&specialisation), &self.target);
            kernel.is_absent.store(code.is_none(), Ordering::Relaxed);
            code
        };
        match (!kernel.is_absent.load(Ordering::Relaxed)).then(look_up).flatten() {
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
            let codes = thread::parallel_map(COMPILER_STACK_BYTES, batch, |kernel| kernel.code(self).map(drop));
            // Only this thread may have the capture mode that allows loading.
            batch.iter().zip(codes).try_for_each(|(kernel, code)| code.and_then(|()| kernel.function(self).map(drop)))
        })
    }
}
