//! Stream capture: work that is recorded once and launched many times.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use crate::error;
use crate::error::{Error, Result};
use crate::solver::Stream;

pub const CAPTURE_UNSUPPORTED: u32 = 900;
pub const CAPTURE_INVALIDATED: u32 = 901;
pub const CAPTURE_UNJOINED: u32 = 904;
pub const CAPTURE_ISOLATION: u32 = 905;
const ILLEGAL_STATE: u32 = 401;

pub fn invalidated_capture() -> Error {
    error!(Hip(CAPTURE_INVALIDATED), "an earlier call that cannot be captured has invalidated the capture")
}

pub fn second_capture() -> Error {
    error!(Hip(ILLEGAL_STATE), "stream is capturing already")
}

/// A checked call that queues its work on the stream that it is given.
pub type Work = Box<dyn Fn(Stream) -> Result<()> + Send + Sync>;

/// Which calls a capture forbids. CUDA and HIP use the same numbers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[repr(i32)]
pub enum CaptureMode {
    #[default]
    Global = 0,
    ThreadLocal = 1,
    Relaxed = 2,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capture {
    /// Unique in the process. A GPU gives no id for an invalidated capture.
    pub id: u64,
    /// Set by a call that cannot be captured.
    pub invalidated: bool,
}

pub trait Capturing {
    /// `stream` is not the null stream.
    fn begin_capture(&self, stream: Stream, mode: CaptureMode) -> Result<()>;
    /// `stream` is capturing.
    fn end_capture(&'static self, stream: Stream) -> Result<Arc<dyn Graph>>;
    /// The capture that is recording the stream's work.
    fn capture_on(&self, stream: Stream) -> Result<Option<Capture>>;
    /// Sets the calling thread's mode, and gives its old one.
    fn exchange_capture_mode(&self, mode: CaptureMode) -> Result<CaptureMode>;
    /// The slow path of a library call: records it if `stream` is capturing, and otherwise runs it in stream order.
    fn submit(&self, stream: Stream, work: Work) -> Result<()>;
}

/// Runs `work` in the relaxed capture mode, so that it may allocate and load modules while a stream is capturing.
pub fn with_relaxed_capture<T>(device: &dyn Capturing, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let mode = device.exchange_capture_mode(CaptureMode::Relaxed)?;
    let outcome = work();
    device.exchange_capture_mode(mode).and(outcome)
}

pub trait Graph: Send + Sync {
    /// With `frees_on_launch`, a launch first releases what the one before allocated and did not free.
    fn instantiate(self: Arc<Self>, frees_on_launch: bool) -> Result<Arc<dyn Executable>>;
}

/// A `hipGraphExec_t`. It keeps whatever its graph owns alive.
pub trait Executable: Send + Sync {
    fn launch(&self, stream: Stream) -> Result<()>;
}

static SLOW_PATHS: AtomicUsize = AtomicUsize::new(0);

/// While one exists, library calls take the slow path that captures and logs. The fast path pays one load for both.
pub struct SlowPath(());

impl SlowPath {
    pub fn enter() -> Self {
        SLOW_PATHS.fetch_add(1, Ordering::Relaxed);
        Self(())
    }

    /// A relaxed load is enough: handing a capturing stream to another thread already synchronises with it.
    #[inline]
    pub fn is_active() -> bool {
        SLOW_PATHS.load(Ordering::Relaxed) != 0
    }
}

impl Drop for SlowPath {
    fn drop(&mut self) {
        SLOW_PATHS.fetch_sub(1, Ordering::Relaxed);
    }
}
