//! MIOpen's handle and descriptors, owned.
#![allow(unsafe_code)]

use std::ffi::{CStr, c_int};
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::backend::gpu::Gpu;
use crate::backend::rocm::libraries::Install;
use crate::backend::rocm::rocblas::check_kernels;
use crate::backend::{Device, Event, EventOptions, StreamOptions};
use crate::error;
use crate::error::Result;
use crate::ops::convolution::Direction;
use crate::solver::Stream;
use crate::sys::miopen::{self as api, Convolving, Miopen};
use crate::sys::{Dialect, Handle};

pub(super) struct Started {
    pub(super) gpu: &'static Gpu,
    pub(super) api: Miopen,
    directions: [Convolving; 3],
    /// Whether the GEMMs that MIOpen hands to rocBLAS can run. Otherwise they would abort the process.
    pub(super) has_gemm: bool,
    /// Follows the last such GEMM. They share one workspace, so each waits for the one before on any stream.
    pub(super) last_gemm: Event,
    /// Where searches run.
    pub(super) own_stream: Stream,
    /// One handle, since each has its own compiled kernels.
    session: Mutex<Session>,
}

pub(super) struct Session {
    pub(super) handle: Handle,
    stream: Stream,
}

impl Started {
    pub(super) fn new(gpu: &'static Gpu, install: &Install) -> Result<Self> {
        let library = install.miopen()?;
        let direction = |position: usize| Convolving::load(&library, position);
        let started = Self {
            gpu,
            api: Miopen::load(&library, Dialect::Hip)?,
            directions: [direction(0)?, direction(1)?, direction(2)?],
            has_gemm: check_kernels(&install.rocblas()?, gpu).is_ok(),
            last_gemm: gpu.create_event(EventOptions { untimed: true, blocking: false })?,
            own_stream: gpu.create_stream(StreamOptions { non_blocking: true, priority: 0 })?,
            session: Mutex::new(Session { handle: 0, stream: Stream::NULL }),
        };
        let _entered = gpu.enter()?;
        // SAFETY: the call writes one handle.
        started.check(unsafe { (started.api.create)(&mut started.session().handle, Stream::NULL.0) })?;
        Ok(started)
    }

    pub(super) fn direction(&self, direction: Direction) -> &Convolving {
        match direction {
            Direction::Forward => &self.directions[0],
            Direction::BackwardData => &self.directions[1],
            Direction::BackwardWeights => &self.directions[2],
        }
    }

    /// The handle, for calls that queue nothing. The device must be current.
    pub(super) fn session(&self) -> MutexGuard<'_, Session> {
        self.session.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn session_on(&self, stream: Stream) -> Result<MutexGuard<'_, Session>> {
        let mut session = self.session();
        // MIOpen reads all the device's properties again whenever it is given a stream.
        if session.stream != stream {
            // SAFETY: the handle is alive, and the lock makes it ours.
            self.check(unsafe { (self.api.set_stream)(session.handle, stream.0) })?;
            session.stream = stream;
        }
        Ok(session)
    }

    /// Any failure of MIOpen's leaves the problem to another solver.
    pub(super) fn check(&self, status: c_int) -> Result<()> {
        if status == 0 {
            return Ok(());
        }
        // SAFETY: the library has a static C string for every number.
        let text = unsafe { CStr::from_ptr((self.api.status_string)(status)) }.to_string_lossy();
        Err(match status {
            api::ALLOC_FAILED => error!(OutOfMemory, "MIOpen says {text}"),
            _ => error!(Unsupported, "MIOpen says {text}"),
        })
    }

    pub(super) fn descriptor(
        &self,
        create: unsafe extern "C" fn(*mut Handle) -> c_int,
        destroy: unsafe extern "C" fn(Handle) -> c_int,
    ) -> Result<Descriptor> {
        let mut handle = 0;
        // SAFETY: the call writes one handle.
        self.check(unsafe { create(&mut handle) })?;
        Ok(Descriptor { handle, destroy })
    }
}

pub(super) struct Descriptor {
    pub(super) handle: Handle,
    destroy: unsafe extern "C" fn(Handle) -> c_int,
}

impl Drop for Descriptor {
    fn drop(&mut self) {
        // SAFETY: the descriptor is ours and is not used again.
        unsafe { (self.destroy)(self.handle) };
    }
}
