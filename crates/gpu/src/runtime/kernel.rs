//! Specialising, loading and launching our kernels.
//!
//! A kernel takes one struct, `Params`, which a `#[repr(C)]` struct mirrors here. Its grid has one dimension, and it
//! loops over its share of the work, so that no size meets a grid limit.
#![allow(unsafe_code)]

use std::collections::HashMap;
use std::ffi::CString;
use std::fmt::{Display, Write};
use std::marker::PhantomData;
use std::sync::{Arc, Mutex, PoisonError};

use anyroc_core::error::Result;
use anyroc_core::solver::Stream;
use anyroc_core::{ensure, log};
use bytemuck::NoUninit;
use once_cell::sync::OnceCell;

use super::Gpu;
use crate::sys::Handle;
use crate::sys::runtime::{FUNCTION_STATIC_SHARED_BYTES, Runtime};

/// A family of kernels: its name and the files, after the prelude, that make up its source.
#[derive(Clone, Copy)]
pub struct Source {
    pub name: &'static str,
    pub files: &'static [&'static str],
}

/// `kernel_source!("name", "helper", "body")` names files in `kernels/`.
macro_rules! kernel_source {
    ($name:literal, $($file:literal),+) => {
        $crate::runtime::kernel::Source {
            name: $name,
            files: &[$(concat!(
                "#line 1 \"", $file, ".hip\"\n",
                include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/src/kernels/", $file, ".hip"))
            )),+],
        }
    };
}
pub(crate) use kernel_source;

const PRELUDE: Source = kernel_source!("prelude", "prelude");

/// One member of a family. Only values from a small set may be defined, since each new one costs a compile.
#[derive(Clone)]
pub struct Specialisation {
    source: Source,
    defines: String,
    threads: usize,
    shared_bytes: usize,
}

impl Source {
    pub fn with_threads(self, threads: usize) -> Specialisation {
        let blank = Specialisation { source: self, defines: String::new(), threads, shared_bytes: 0 };
        blank.define("ENTRY", format_args!("anyroc_{}", self.name)).define("THREADS", threads)
    }
}

impl Specialisation {
    pub fn define(mut self, name: &str, value: impl Display) -> Self {
        let _ = writeln!(self.defines, "#define {name} {value}");
        self
    }

    /// The size of the kernel's `DYNAMIC_SHARED` array.
    pub fn shared_bytes(self, shared_bytes: usize) -> Self {
        Self { shared_bytes, ..self }
    }

    fn text(&self, params_bytes: usize) -> String {
        let check =
            format!("static_assert(sizeof(Params) == {params_bytes}, \"Params differs from its Rust twin\");\n");
        [PRELUDE.files, &[&self.defines], self.source.files, &[&check]].concat().concat()
    }
}

/// A device's kernels by their defines. They are never unloaded, so a captured graph cannot lose one.
#[derive(Default)]
pub(crate) struct Loaded(Mutex<HashMap<String, Arc<OnceCell<Handle>>>>);

#[derive(Clone, Copy)]
pub struct Kernel<Params> {
    gpu: &'static Gpu,
    function: Handle,
    threads: u32,
    shared_bytes: u32,
    params: PhantomData<fn(Params)>,
}

impl Gpu {
    pub(crate) fn kernel<Params: NoUninit>(&'static self, member: Specialisation) -> Result<Kernel<Params>> {
        let (shared_bytes, limit) = (member.shared_bytes, self.properties.max_shared_bytes_per_block);
        ensure!(
            shared_bytes <= limit,
            Unsupported,
            "it needs {shared_bytes} bytes of shared memory, and a block has {limit}"
        );
        let cell = Arc::clone(
            self.loaded.0.lock().unwrap_or_else(PoisonError::into_inner).entry(member.defines.clone()).or_default(),
        );
        let function = *cell.get_or_try_init(|| self.load(&member, size_of::<Params>()))?;
        Ok(Kernel {
            gpu: self,
            function,
            threads: member.threads as u32,
            shared_bytes: shared_bytes as u32,
            params: PhantomData,
        })
    }

    fn load(&self, member: &Specialisation, params_bytes: usize) -> Result<Handle> {
        let (name, _entered) = (member.source.name, self.enter()?);
        let code = self.vendor.compiler().compile_cached(name, &member.text(params_bytes), &self.target)?;
        let entry = CString::new(format!("anyroc_{name}")).unwrap_or_default();
        // SAFETY: the code is a whole image from the vendor's compiler, and each call writes one handle.
        let function = unsafe {
            let module = self.get(|api, module| (api.module_load)(module, code.as_ptr().cast()))?;
            self.get(|api, function| (api.module_function)(function, module, entry.as_ptr()))?
        };
        if member.shared_bytes > 0 {
            // SAFETY: the function is ours, and the call writes one int.
            let fixed = self
                .get(|api, bytes| unsafe { (api.function_attribute)(bytes, FUNCTION_STATIC_SHARED_BYTES, function) })?;
            self.vendor.allow_shared_memory(function, self.properties.max_shared_bytes_per_block - fixed as usize)?;
        }
        log::info(format_args!("loaded kernel {name}"));
        Ok(function)
    }
}

impl<Params: NoUninit> Kernel<Params> {
    pub fn launch(&self, stream: Stream, blocks: usize, params: &Params) -> Result<()> {
        // AMD counts a grid's threads in 32 bits.
        let blocks = blocks.clamp(1, (u32::MAX / self.threads) as usize) as u32;
        let Self { function, threads, shared_bytes, .. } = *self;
        let (params, overlaps) = (bytemuck::bytes_of(params), self.gpu.properties.capability[0] >= 9);
        let launch = Launch { function, blocks, threads, shared_bytes, stream, params, overlaps };
        let _entered = self.gpu.enter()?;
        // SAFETY: the compiler checked the size of the parameters. A kernel stays within the extents of its problem,
        // and `Task::new` has checked that the buffers cover those.
        unsafe { self.gpu.vendor.launch(&launch) }
    }
}

pub struct Launch<'a> {
    pub function: Handle,
    pub blocks: u32,
    pub threads: u32,
    pub shared_bytes: u32,
    pub stream: Stream,
    pub params: &'a [u8],
    /// On NVIDIA, whether it may start before the kernel ahead of it has ended, because it begins by waiting for that.
    pub overlaps: bool,
}

impl Launch<'_> {
    /// # Safety
    /// As for [`super::Vendor::launch`].
    pub unsafe fn plainly(&self, runtime: &Runtime) -> Result<()> {
        let Self { function, blocks, threads, shared_bytes, stream: Stream(stream), params, .. } = *self;
        let (arguments, extra) = (&mut [params.as_ptr().cast_mut().cast()], std::ptr::null_mut());
        // SAFETY: the driver copies the one argument, and the caller vouches for the rest.
        runtime.check(unsafe {
            (runtime.launch)(function, blocks, 1, 1, threads, 1, 1, shared_bytes, stream, arguments.as_mut_ptr(), extra)
        })
    }
}
