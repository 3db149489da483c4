//! What every back end offers: the HIP runtime's services and a catalog of solvers.
#![allow(unsafe_code)]

pub mod graph;
mod module;
mod properties;

use std::ops::{Range, RangeInclusive};
use std::sync::Arc;
use std::time::Duration;

use crate::config::CONFIG;
use crate::error::Result;
use crate::ops::command::command;
use crate::solver::{Archive, Catalog, Choice, Listed, Stopwatch, Stream, Task};
use crate::tensor::Output;
use crate::{error, log};

use graph::despite_captures;
pub use graph::{CAPTURE_UNSUPPORTED, Capture, CaptureMode, Capturing, Executable, Graph, Watch, Work};
pub use module::{Arguments, Binary, Function, Launch, Module, Modules, Program};
pub use properties::Properties;

pub type HostFunction = unsafe extern "C" fn(*mut std::ffi::c_void);

pub trait Backend: Sync {
    /// Its value of `ANYROC_BACKEND`.
    fn name(&self) -> &'static str;
    /// At least 1.
    fn device_count(&self) -> usize;
    /// `ordinal` is below the count.
    fn device(&'static self, ordinal: usize) -> Result<&'static dyn Device>;
    /// The calling thread's device. On a GPU it is the vendor's, so a framework's choice counts too.
    fn current_ordinal(&self) -> Result<usize>;
    fn set_current_ordinal(&'static self, ordinal: usize) -> Result<()>;
    /// Describes a device without starting it.
    fn properties(&self, ordinal: usize) -> Result<Properties>;
    fn can_access_peer(&self, ordinal: usize, peer: usize) -> Result<bool>;
}

/// A `hipEvent_t`: the vendor's own event on a GPU.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[repr(transparent)]
pub struct Event(pub usize);

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct StreamOptions {
    pub non_blocking: bool,
    /// Lower numbers go first. One outside the device's range is moved into it.
    pub priority: i32,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct EventOptions {
    pub untimed: bool,
    /// Whether a thread that waits for it sleeps rather than spins.
    pub blocking: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum MemoryKind {
    Device,
    /// Host memory that every device can reach at the same address.
    Pinned,
    Managed,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct PointerInfo {
    pub kind: MemoryKind,
    pub ordinal: usize,
    /// The block that holds the pointer.
    pub start: usize,
    pub bytes: usize,
}

/// Rows of bytes, `pitch` apart.
#[derive(Clone, Copy, Debug)]
pub struct Region {
    pub address: usize,
    pub pitch: usize,
}

/// `height` rows of `width` bytes, neither 0, between host or device addresses. No pitch is below the width.
#[derive(Clone, Copy, Debug)]
pub struct Transfer {
    pub to: Region,
    pub from: Region,
    pub width: usize,
    pub height: usize,
}

impl Transfer {
    pub fn linear(to: usize, from: usize, bytes: usize) -> Self {
        let [to, from] = [to, from].map(|address| Region { address, pitch: bytes });
        Self { to, from, width: bytes, height: 1 }
    }
}

/// What a program says about a range of managed memory.
#[derive(Clone, Copy, Debug)]
pub enum Hint {
    Prefetch(Stream),
    /// A `hipMemoryAdvise`.
    Advice(i32),
}

/// One device. No method changes which device is current for the caller.
pub trait Device: Capturing + Sync {
    fn ordinal(&self) -> usize;
    fn catalog(&'static self) -> &'static Catalog;
    /// Where the results of searches outlast the process, if they do.
    fn archive(&self) -> Option<&dyn Archive> {
        None
    }
    /// Queues work that displaces what the device has cached, and says whether it could.
    fn sweep_cache(&'static self, _: Stream) -> bool {
        false
    }
    /// What runs a program's own kernels, or why nothing does.
    fn modules(&'static self) -> Result<&'static dyn Modules>;
    fn synchronize(&self) -> Result<()>;
    /// Lets this device's kernels reach the memory of a peer that it can access, or ends that.
    fn set_peer_access(&self, _peer: usize, _is_enabled: bool) -> Result<()> {
        Err(error!(Unsupported, "the device has no peers"))
    }

    /// Free and total bytes.
    fn memory_info(&self) -> Result<(usize, usize)>;
    /// `bytes` is not 0. The block is aligned to at least 256 bytes.
    fn allocate(&self, kind: MemoryKind, bytes: usize) -> Result<usize>;
    /// Releases a block of any kind once the device is idle. Any other address is an `InvalidPointer`.
    ///
    /// # Safety
    /// Nothing may use the block afterwards.
    unsafe fn free(&self, address: usize) -> Result<()>;
    /// Device memory for the stream's later work. `bytes` is not 0.
    fn allocate_on(&self, stream: Stream, bytes: usize) -> Result<usize>;
    /// Releases device memory after the stream's earlier work.
    ///
    /// # Safety
    /// Nothing else may use the block afterwards.
    unsafe fn free_on(&self, stream: Stream, address: usize) -> Result<()>;
    /// Makes ordinary host memory count as pinned.
    fn register(&self, range: Range<usize>) -> Result<()>;
    fn unregister(&self, address: usize) -> Result<()>;
    /// Where the device sees an address in pinned memory.
    fn mapped_address(&self, address: usize) -> Result<usize>;
    /// Passes on a hint about managed memory and a device, or the host as -1, where that can have an effect.
    fn hint(&self, _range: Range<usize>, _ordinal: i32, _hint: Hint) {}
    /// `None` for ordinary host memory.
    fn pointer_info(&self, address: usize) -> Result<Option<PointerInfo>>;
    /// Queues a copy. Ordinary host memory on either side is done with by the time this returns. A range that runs
    /// out of a block from [`Self::allocate`] is refused.
    ///
    /// # Safety
    /// Both regions must be valid until the copy is done.
    unsafe fn copy(&self, transfer: Transfer, stream: Stream) -> Result<()>;
    /// Queues setting `height` rows of `count` elements to `element`, which has 1, 2 or 4 bytes.
    ///
    /// # Safety
    /// The region must be valid until that is done.
    unsafe fn set(&self, to: Region, element: &[u8], count: usize, height: usize, stream: Stream) -> Result<()>;
    /// Lends `work` device memory that what it queues on `stream` may use. It is aligned to 256 bytes.
    fn with_scratch(&self, stream: Stream, bytes: usize, work: &mut dyn FnMut(Output) -> Result<()>) -> Result<()>;

    /// From the most urgent to the least.
    fn stream_priorities(&self) -> Result<RangeInclusive<i32>>;
    fn create_stream(&self, options: StreamOptions) -> Result<Stream>;
    fn destroy_stream(&self, stream: Stream) -> Result<()>;
    fn stream_options(&self, stream: Stream) -> Result<StreamOptions>;
    fn synchronize_stream(&self, stream: Stream) -> Result<()>;
    fn stream_is_idle(&self, stream: Stream) -> Result<bool>;
    /// Whether work on the stream is being recorded into a graph rather than run.
    fn stream_is_capturing(&self, stream: Stream) -> Result<bool>;
    fn wait_for_event(&self, stream: Stream, event: Event) -> Result<()>;
    /// Makes the graph that the stream is capturing wait, at each launch, for the event's latest record.
    fn capture_external_wait(&self, stream: Stream, event: Event) -> Result<()>;
    /// Calls `work` with the stream to give a plan, unless that must wait for a host function. A GPU's plans only queue
    /// work, so they never must.
    fn run_inline(&self, stream: Stream, work: &dyn Fn(Stream) -> Result<()>) -> Option<Result<()>> {
        Some(work(stream))
    }
    /// The same for work that waits for its stream anyway. On the CPU it starts once the stream's earlier work is done.
    fn run_blocking(&self, stream: Stream, work: &mut dyn FnMut(Stream) -> Result<()>) -> Result<()> {
        work(stream)
    }
    /// Queues a call of `function` with `data`.
    ///
    /// # Safety
    /// That call must be safe on any thread, and as often as a graph that captures it is launched.
    unsafe fn call_host(&self, stream: Stream, function: HostFunction, data: usize) -> Result<()>;

    fn create_event(&self, options: EventOptions) -> Result<Event>;
    fn destroy_event(&self, event: Event) -> Result<()>;
    fn record_event(&self, event: Event, stream: Stream) -> Result<()>;
    fn synchronize_event(&self, event: Event) -> Result<()>;
    /// An event that was never recorded has happened.
    fn event_has_happened(&self, event: Event) -> Result<bool>;
    /// An unrecorded or untimed event is an `InvalidHandle`, and a pending one is `hipErrorNotReady`.
    fn milliseconds_between(&self, start: Event, stop: Event) -> Result<f32>;
}

impl dyn Device {
    /// Queues one call with the plan that its problem has, or gets.
    #[inline(always)]
    pub fn run<Op: Listed>(&'static self, stream: Stream, problem: Op, args: &Op::Args) -> Result<()> {
        let mut task = Task { problem, aligned: false };
        task.bind(args)?;
        self.run_task(stream, &task, args)
    }

    /// `task` must have been bound to `args`.
    #[inline(always)]
    pub fn run_task<Op: Listed>(&'static self, stream: Stream, task: &Task<Op>, args: &Op::Args) -> Result<()> {
        let run = |stream| self.catalog().of::<Op>().run_task(stream, task, args);
        let outcome = if Watch::exists() { None } else { self.run_inline(stream, &run) };
        outcome.unwrap_or_else(|| self.submit_task(stream, task, args))
    }

    /// Makes the call a closure, which can be logged, captured or queued.
    #[cold]
    #[inline(never)]
    fn submit_task<Op: Listed>(&'static self, stream: Stream, task: &Task<Op>, args: &Op::Args) -> Result<()> {
        let (dispatcher, task, args) = (self.catalog().of::<Op>(), task.clone(), args.clone());
        let work = move |stream| {
            if !CONFIG.log || log::is_within_call() {
                return dispatcher.run_task(stream, &task, &args);
            }
            let line = format!("{}  # {}", command(&task.problem, &args), dispatcher.choose(&task)?.solver);
            log::call(&line, &|| dispatcher.run_task(stream, &task, &args))
        };
        self.submit(stream, Box::new(work))
    }

    /// Makes a task's plan ahead of its first call, which may happen during a capture.
    pub fn prepare<Op: Listed>(&'static self, task: &Task<Op>) -> Result<Arc<Choice<Op>>> {
        let choose = || self.catalog().of::<Op>().choose(task);
        if Watch::exists() { despite_captures(self, choose) } else { choose() }
    }

    /// Times a problem's plans and keeps the fastest, unless that has been done.
    pub fn search<Op: Listed>(&'static self, stream: Stream, problem: Op, args: &Op::Args) -> Result<Arc<Choice<Op>>> {
        let (dispatcher, task) = (self.catalog().of::<Op>(), Task::new(problem, args)?);
        let mut choice = dispatcher.searched(&task);
        if choice.is_none() {
            self.run_blocking(stream, &mut |stream| {
                let stopwatch: Stopwatch = &|work, repeats| self.time_contender(stream, work, repeats);
                choice = Some(dispatcher.search(stream, task.problem.clone(), args, stopwatch, self.archive())?);
                Ok(())
            })?;
        }
        Ok(choice.expect("a search that succeeds has a winner"))
    }

    /// Waits for what `work` queues on `stream` and says how long the device took over it.
    pub fn time(&self, stream: Stream, work: &dyn Fn() -> Result<()>) -> Result<Duration> {
        let (start, stop) = (TimingEvent::new(self)?, TimingEvent::new(self)?);
        self.record_event(start.event, stream)?;
        work()?;
        self.record_event(stop.event, stream)?;
        self.synchronize_event(stop.event)?;
        Ok(Duration::from_secs_f32(self.milliseconds_between(start.event, stop.event)?.max(0.0) / 1e3))
    }

    /// One run's time, for a search. A GPU runs it behind a sweep of its cache, as a layer of a network finds its
    /// weights; the sweep also hides the host's time, which would otherwise decide between short plans.
    pub fn time_contender(
        &'static self,
        stream: Stream,
        work: &dyn Fn() -> Result<()>,
        repeats: u32,
    ) -> Result<Duration> {
        // Single runs of a short plan differ by more than close contenders do, so it gets the median of a few.
        const SHORT_RUN: Duration = Duration::from_micros(300);
        const SAMPLES: usize = 5;

        if !self.sweep_cache(stream) {
            return Ok(self.time(stream, &|| (0..repeats).try_for_each(|_| work()))? / repeats);
        }
        let mut times = vec![self.time(stream, work)?];
        while times[0] < SHORT_RUN && times.len() < SAMPLES && self.sweep_cache(stream) {
            times.push(self.time(stream, work)?);
        }
        times.sort_unstable();
        Ok(times[times.len() / 2])
    }
}

struct TimingEvent<'a> {
    device: &'a dyn Device,
    event: Event,
}

impl<'a> TimingEvent<'a> {
    fn new(device: &'a dyn Device) -> Result<Self> {
        Ok(Self { device, event: device.create_event(EventOptions::default())? })
    }
}

impl Drop for TimingEvent<'_> {
    fn drop(&mut self) {
        let _ = self.device.destroy_event(self.event);
    }
}
