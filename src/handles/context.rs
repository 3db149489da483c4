//! What a MIOpen or rocBLAS handle holds. Each belongs to the device that was current when it was made.

use std::ffi::c_void;
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering};

use anyroc_core::device::capture::with_relaxed_capture;
use anyroc_core::device::{Device, Event};
use anyroc_core::error::Result;
use anyroc_core::solver::{Choice, Dispatchable, Stream, Task};
use anyroc_gpu::HostAllocator;

/// What Find does about earlier searches, in the order of MIOpen's enum.
#[derive(Clone, Copy, PartialEq)]
pub enum TuningPolicy {
    None,
    DbUpdate,
    Search,
    SearchDbUpdate,
    DbClean,
}

/// A program's own source of device memory.
#[derive(Clone, Copy)]
pub struct Allocator {
    pub allocate: unsafe extern "C" fn(*mut c_void, usize) -> *mut c_void,
    /// Without it, a block goes back as one from `hipMalloc` does.
    pub free: Option<unsafe extern "C" fn(*mut c_void, *mut c_void)>,
    pub context: usize,
}

#[derive(Clone)]
pub struct MiopenContext {
    pub device: &'static dyn Device,
    pub stream: Stream,
    pub tuning_policy: TuningPolicy,
    pub allocator: Option<Allocator>,
    pub scratch_allocator: Option<HostAllocator>,
    /// Whether calls make their plans and queue nothing.
    pub is_dry_run: bool,
    /// While profiling is on, the bits of the last call's milliseconds.
    kernel_time: Option<Arc<AtomicU32>>,
}

impl MiopenContext {
    pub fn new(device: &'static dyn Device, stream: Stream) -> Self {
        Self {
            device,
            stream,
            tuning_policy: TuningPolicy::None,
            allocator: None,
            scratch_allocator: None,
            is_dry_run: false,
            kernel_time: None,
        }
    }

    /// Queues one operation on the handle's stream. With profiling on, it also waits for it and notes its time.
    #[inline(always)]
    pub fn run<Op: Dispatchable>(&self, problem: Op, args: &Op::Args) -> Result<()> {
        let mut task = Task { problem, aligned: false };
        task.bind(args)?;
        let _scratch = self.scratch_allocator.map(|allocator| allocator.enter(self.stream));
        match &self.kernel_time {
            _ if self.is_dry_run => self.plan(&task),
            None => self.device.run_task(self.stream, &task, args),
            Some(time) => self.profile(time, &|| self.device.run_task(self.stream, &task, args)),
        }
    }

    /// The same with a plan of the caller's, or the usual one if that runs out of memory.
    pub fn run_choice<Op: Dispatchable>(
        &self,
        task: &Task<Op>,
        choice: &Arc<Choice<Op>>,
        args: &Op::Args,
    ) -> Result<()> {
        self.run_all(&|| self.device.run_choice(self.stream, task.clone(), Arc::clone(choice), args))
    }

    /// The same for work of several operations, which it queues straight on the device.
    pub fn run_all(&self, work: &dyn Fn() -> Result<()>) -> Result<()> {
        let _scratch = self.scratch_allocator.map(|allocator| allocator.enter(self.stream));
        match &self.kernel_time {
            _ if self.is_dry_run => Ok(()),
            None => work(),
            Some(time) => self.profile(time, work),
        }
    }

    /// Another thread may be capturing through the vendor's own interface, which would forbid loading a kernel.
    #[cold]
    fn plan<Op: Dispatchable>(&self, task: &Task<Op>) -> Result<()> {
        with_relaxed_capture(self.device, || self.device.catalog().of::<Op>().choose(task).map(drop))?;
        // A convolution may have left its compiles running.
        anyroc_gpu::finish_compiles();
        Ok(())
    }

    /// Whether Find times its plans, given whether the caller's other settings ask for that.
    pub fn times_plans(&self, is_wanted: bool) -> Result<bool> {
        let is_wanted = match self.tuning_policy {
            TuningPolicy::None => is_wanted,
            policy => policy != TuningPolicy::DbClean,
        };
        Ok(is_wanted && !self.is_dry_run && !self.device.stream_is_capturing(self.stream)?)
    }

    /// Settles on a task's plan under the tuning policy. With `args` it times the plans on those buffers.
    pub fn find<Op: Dispatchable>(&self, task: &Task<Op>, args: Option<&Op::Args>) -> Result<Arc<Choice<Op>>> {
        let starts_over = matches!(self.tuning_policy, TuningPolicy::DbUpdate | TuningPolicy::SearchDbUpdate);
        if (starts_over && args.is_some()) || self.tuning_policy == TuningPolicy::DbClean {
            self.device.catalog().of().forget(task, self.device.find_db());
        }
        match args {
            Some(args) => self.device.search(self.stream, task.problem.clone(), args),
            None => self.device.prepare(task),
        }
    }

    #[cold]
    fn profile(&self, time: &AtomicU32, work: &dyn Fn() -> Result<()>) -> Result<()> {
        if self.device.stream_is_capturing(self.stream)? {
            return work();
        }
        // Another stream's capture would forbid the wait, after the output has been written.
        let elapsed = with_relaxed_capture(self.device, || self.device.time(self.stream, work))?;
        time.store((elapsed.as_secs_f32() * 1e3).to_bits(), Ordering::Relaxed);
        Ok(())
    }

    pub fn set_profiling(&mut self, enabled: bool) {
        self.kernel_time = enabled.then(|| self.kernel_time.take().unwrap_or_default());
    }

    /// 0 unless profiling is on.
    pub fn kernel_milliseconds(&self) -> f32 {
        self.kernel_time.as_ref().map_or(0.0, |time| f32::from_bits(time.load(Ordering::Relaxed)))
    }
}

#[derive(Clone, Copy)]
pub struct BlasContext {
    pub device: &'static dyn Device,
    pub stream: Stream,
    pub scalars_on_device: bool,
    pub allows_atomics: bool,
    pub allows_tf32: bool,
    /// Whether routines are being asked how much workspace they need, rather than to run.
    pub in_size_query: bool,
    /// The most that callers have said they need during that query.
    pub queried_bytes: usize,
    /// The size of workspace and the performance metric that the caller last set. They are only given back.
    pub workspace_bytes: usize,
    pub performance_metric: u8,
    /// What to record before and after each routine.
    pub events: Option<[Event; 2]>,
}

impl BlasContext {
    pub fn new(device: &'static dyn Device) -> Self {
        Self {
            device,
            stream: Stream::NULL,
            scalars_on_device: false,
            allows_atomics: false,
            allows_tf32: false,
            in_size_query: false,
            queried_bytes: 0,
            workspace_bytes: 0,
            performance_metric: 0,
            events: None,
        }
    }

    /// Queues one operation on the handle's stream.
    #[inline(always)]
    pub fn run<Op: Dispatchable>(&self, problem: Op, args: &Op::Args) -> Result<()> {
        self.device.run(self.stream, problem, args)
    }
}

/// Device memory that a library built on rocBLAS has allocated through it.
#[derive(Clone)]
pub struct BlasAllocation {
    pub device: &'static dyn Device,
    /// 0 if every part is empty.
    pub block: usize,
    /// The address of each part, or 0 for an empty one.
    pub parts: Arc<[usize]>,
}
