//! rocBLAS as solvers. One handle serves a device, and each call lends it a stream and a workspace of ours.
#![allow(unsafe_code)]

mod kernels;
mod routines;

use std::ffi::{CStr, c_int};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

pub(super) use self::kernels::check_kernels;
use super::libraries::Install;
use crate::backend::gpu::Gpu;
use crate::error::Result;
use crate::ops::Operation;
use crate::solver::{Catalog, Plan, Solver, Stream, Task};
use crate::sys::rocblas::{self as api, Vectors};
use crate::sys::{Dialect, Handle};
use crate::tensor::{DataType, Output, Scalar, VECTOR_BYTES};
use crate::{ensure, error};

/// The library on one device, opened when a call first needs it.
struct Rocblas {
    gpu: &'static Gpu,
    install: &'static Install,
    started: OnceLock<Result<Started>>,
}

struct Started {
    gpu: &'static Gpu,
    api: api::Rocblas,
    vectors: [Vectors; 2],
    handle: Mutex<Handle>,
}

/// An operation that one call of rocBLAS does.
trait Routine: Operation {
    /// Refuses what rocBLAS cannot take or gets wrong.
    fn check(&self) -> Result<()>;
    /// Arguments for a size query, which touches neither buffer.
    fn stand_ins(scalar: Scalar, buffers: [Output; 2]) -> Self::Args;
    fn modes(&self, args: &Self::Args) -> Modes;
    /// # Safety
    /// The buffers must cover the problem, unless the handle is in a size query.
    unsafe fn call(&self, library: &Started, handle: Handle, args: &Self::Args) -> c_int;
}

#[derive(Default)]
struct Modes {
    scalars_on_device: bool,
    allows_tf32: bool,
}

pub(super) fn add_solvers(gpu: &'static Gpu, install: &'static Install, catalog: &mut Catalog) {
    use crate::ops::blas::{Axpy, Dot, Gemm, Gemv, Scal};
    let rocblas = Box::leak(Box::new(Rocblas { gpu, install, started: OnceLock::new() }));
    catalog.add(rocblas, solver::<Gemm>());
    catalog.add(rocblas, solver::<Gemv>());
    catalog.add(rocblas, solver::<Dot>());
    catalog.add(rocblas, solver::<Axpy>());
    catalog.add(rocblas, solver::<Scal>());
}

fn solver<Op: Routine>() -> Solver<Rocblas, Op> {
    Solver::exact("rocblas", plan).available_if(|rocblas| rocblas.started().map(drop))
}

fn plan<Op: Routine>(rocblas: &'static Rocblas, task: &Task<Op>) -> Result<Plan<Op>> {
    task.check()?;
    let (library, problem) = (rocblas.started()?, task.problem.clone());
    let workspace_bytes = library.workspace_bytes(&problem)?;
    ensure!(
        workspace_bytes <= library.gpu.kept_scratch_bytes(),
        Unsupported,
        "it needs {workspace_bytes} bytes of workspace"
    );
    Ok(Box::new(move |stream, args| library.run(stream, &problem, args, workspace_bytes)))
}

impl Rocblas {
    fn started(&self) -> Result<&Started> {
        let started = self.started.get_or_init(|| Started::new(self.gpu, self.install));
        started.as_ref().map_err(|fault| error!(Unsupported, "{fault}"))
    }
}

impl Started {
    fn new(gpu: &'static Gpu, install: &Install) -> Result<Self> {
        let library = install.rocblas()?;
        check_kernels(&library, gpu)?;
        let vectors = [Vectors::load(&library, 0usize)?, Vectors::load(&library, 1usize)?];
        let started = Self { gpu, api: api::Rocblas::load(&library, Dialect::Hip)?, vectors, handle: Mutex::new(0) };
        let _entered = gpu.enter()?;
        let mut handle = 0;
        // SAFETY: the first call writes the handle that the others take.
        unsafe {
            started.check((started.api.create)(&mut handle))?;
            started.check((started.api.set_atomics_mode)(handle, api::NO_ATOMICS))?;
            // Frees the workspace that a new handle takes for itself, which streams could not share.
            started.check((started.api.set_workspace)(handle, 0, 0))?;
        }
        Ok(Self { handle: Mutex::new(handle), ..started })
    }

    fn vectors(&self, data_type: DataType) -> &Vectors {
        &self.vectors[usize::from(data_type == DataType::F64)]
    }

    fn check(&self, status: c_int) -> Result<()> {
        if matches!(status, 0 | api::PERF_DEGRADED | api::SIZE_INCREASED | api::SIZE_UNCHANGED) {
            return Ok(());
        }
        // SAFETY: the library has a static C string for every number.
        let text = unsafe { CStr::from_ptr((self.api.status_string)(status)) }.to_string_lossy();
        Err(match status {
            api::MEMORY_ERROR => error!(OutOfMemory, "rocBLAS says {text}"),
            _ => error!(Unsupported, "rocBLAS says {text}"),
        })
    }

    fn handle_in(&self, modes: Modes) -> Result<MutexGuard<'_, Handle>> {
        let handle = self.handle.lock().unwrap_or_else(PoisonError::into_inner);
        let pointers = if modes.scalars_on_device { api::SCALARS_ON_DEVICE } else { api::SCALARS_ON_HOST };
        let math = if modes.allows_tf32 { api::XF32_MATH } else { api::DEFAULT_MATH };
        // SAFETY: the handle is alive, and the lock makes it ours.
        unsafe {
            self.check((self.api.set_pointer_mode)(*handle, pointers))?;
            self.check((self.api.set_math_mode)(*handle, math))?;
        }
        Ok(handle)
    }

    /// The query also fails if rocBLAS has no kernel for the problem.
    fn workspace_bytes<Op: Routine>(&self, problem: &Op) -> Result<usize> {
        // SAFETY: the ranges are empty. rocBLAS only compares their addresses and checks their alignment.
        let buffers = [1, 2].map(|place| unsafe { Output::new(place * VECTOR_BYTES, 0) });
        let args = Op::stand_ins(Scalar::Host(2.0), buffers);
        let _entered = self.gpu.enter()?;
        let (handle, mut bytes) = (self.handle_in(problem.modes(&args))?, 0);
        // SAFETY: the call is made within a size query, and the query's end writes one size.
        unsafe {
            self.check((self.api.start_size_query)(*handle))?;
            let status = problem.call(self, *handle, &args);
            self.check((self.api.stop_size_query)(*handle, &mut bytes))?;
            self.check(status).map(|()| bytes)
        }
    }

    fn run<Op: Routine>(&self, stream: Stream, problem: &Op, args: &Op::Args, workspace_bytes: usize) -> Result<()> {
        let _entered = self.gpu.enter()?;
        self.gpu.scratch(stream, [workspace_bytes], |[workspace]| {
            let handle = self.handle_in(problem.modes(args))?;
            // SAFETY: the workspace is lent for this stream's work, and the task's buffers cover the problem.
            unsafe {
                self.check((self.api.set_workspace)(*handle, workspace.address(), workspace_bytes))?;
                self.check((self.api.set_stream)(*handle, stream.0))?;
                self.check(problem.call(self, *handle, args))
            }
        })
    }
}
