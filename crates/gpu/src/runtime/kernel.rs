//! Launching our kernels.
//!
//! A kernel takes one struct, `Params`, which is mirrored in Rust. Its grid is 1-D and it uses a grid-stride loop, so
//! no problem size hits a grid limit.
#![allow(unsafe_code)]

use std::marker::PhantomData;

use anyroc_core::device::Streams;
use anyroc_core::ensure;
use anyroc_core::error::{ErrorKind, Result};
use anyroc_core::solver::Stream;

use super::Gpu;
use super::loading::LazyKernel;
use crate::jit::source::{Specialisation, Twin};
use crate::sys::{Dialect, Handle};

const COOPERATIVE_LAUNCH_TOO_LARGE: u32 = 720;

#[derive(Clone, Copy)]
pub struct Kernel<Params> {
    gpu: &'static Gpu,
    code: &'static LazyKernel,
    threads: u32,
    shared_bytes: u32,
    params: PhantomData<fn(Params)>,
}

impl Gpu {
    pub(crate) fn kernel<Params: Twin>(&'static self, kernel: Specialisation) -> Result<Kernel<Params>> {
        let (shared_bytes, limit) = (kernel.shared_bytes, self.properties.max_shared_bytes_per_block);
        ensure!(
            shared_bytes <= limit,
            Unsupported,
            "it needs {shared_bytes} bytes of shared memory, and a block has {limit}"
        );
        let (threads, shared_bytes) = (kernel.threads as u32, shared_bytes as u32);
        let code = self.lazy_kernel(kernel, Specialisation::translation_unit::<Params>)?;
        Ok(Kernel { gpu: self, code, threads, shared_bytes, params: PhantomData })
    }
}

impl<Params: Twin> Kernel<Params> {
    pub fn launch(&self, stream: Stream, blocks: usize, params: &Params) -> Result<()> {
        let mode = if self.gpu.arch.dependent_launch { LaunchMode::Dependent } else { LaunchMode::Plain };
        self.launch_as(mode, stream, blocks, params)
    }

    /// Launches blocks that all run at once, and so may wait for each other. It returns false, having queued nothing,
    /// where the driver cannot promise that, such as in a process that has only some of the SMs.
    pub fn launch_cooperative(&self, stream: Stream, blocks: usize, params: &Params) -> Result<bool> {
        // Not every HIP runtime captures such a launch.
        if self.gpu.target.dialect == Dialect::Hip && self.gpu.stream_is_capturing(stream)? {
            return Ok(false);
        }
        match self.launch_as(LaunchMode::Cooperative, stream, blocks, params) {
            Err(error)
                if matches!(error.kind(), ErrorKind::Unsupported | ErrorKind::Hip(COOPERATIVE_LAUNCH_TOO_LARGE)) =>
            {
                self.gpu.vendor.clear_last_error();
                Ok(false)
            }
            outcome => outcome.map(|()| true),
        }
    }

    fn launch_as(&self, mode: LaunchMode, stream: Stream, blocks: usize, params: &Params) -> Result<()> {
        // AMD counts a grid's threads in 32 bits.
        let blocks = blocks.clamp(1, (u32::MAX / self.threads) as usize) as u32;
        let (Self { threads, shared_bytes, .. }, function) = (*self, self.code.function(self.gpu)?);
        let launch =
            Launch { function, blocks, threads, shared_bytes, stream, params: bytemuck::bytes_of(params), mode };
        let _context = self.gpu.enter()?;
        // SAFETY: the compiler checked the layout of the parameters. A kernel stays within the extents of its problem,
        // and `Task::bind` or the composite has checked that the buffers cover those.
        unsafe { self.gpu.vendor.launch(&launch) }
    }
}

/// The arguments of one launch of one of our kernels.
pub struct Launch<'a> {
    pub function: Handle,
    pub blocks: u32,
    pub threads: u32,
    pub shared_bytes: u32,
    pub stream: Stream,
    pub params: &'a [u8],
    pub mode: LaunchMode,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum LaunchMode {
    Plain,
    /// Programmatic dependent launch on NVIDIA: it may start before the previous kernel ends, since it waits itself.
    Dependent,
    Cooperative,
}
