//! Stream capture, which records work into a graph.
#![allow(unsafe_code)]

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::graph::Graph;
use super::module::{Function, ModuleLaunch};
use super::node::NodeId;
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

/// A graph, and the nodes that the next one to be captured follows.
#[derive(Clone)]
pub struct Frontier {
    pub graph: Arc<dyn Graph>,
    pub nodes: Vec<NodeId>,
}

pub trait Capturing {
    fn create_graph(&'static self) -> Result<Arc<dyn Graph>>;
    /// `stream` is not the null stream. The work goes into a new graph, unless it continues `from` a point in another.
    fn begin_capture(&self, stream: Stream, mode: CaptureMode, from: Option<Frontier>) -> Result<()>;
    /// `stream` is capturing.
    fn end_capture(&'static self, stream: Stream) -> Result<Arc<dyn Graph>>;
    /// The capture that is recording the stream's work.
    fn capture_on(&self, stream: Stream) -> Result<Option<Capture>>;
    /// The point that a stream has reached in a valid capture. The graph is the one that ending the capture gives.
    fn frontier(&'static self, stream: Stream) -> Result<Frontier>;
    /// Makes a capturing stream's next node follow these nodes of its graph instead.
    fn set_frontier(&self, stream: Stream, nodes: &[NodeId]) -> Result<()>;
    /// Sets the calling thread's mode, and gives its old one.
    fn exchange_capture_mode(&self, mode: CaptureMode) -> Result<CaptureMode>;
    /// The slow path of a library call: records it if `stream` is capturing, and otherwise runs it in stream order.
    fn submit(&self, stream: Stream, work: Work) -> Result<()>;
    /// Queues or records one of the program's kernels. A fault in it is reported by the next wait.
    ///
    /// # Safety
    /// As for [`Function::launch`].
    unsafe fn launch(&self, function: &Arc<dyn Function>, launch: ModuleLaunch, stream: Stream) -> Result<()> {
        // SAFETY: the caller vouches for the launch.
        unsafe { function.launch(launch, stream) }
    }
}

/// Runs `work` in the relaxed capture mode, so that it may allocate and load modules while a stream is capturing.
pub fn with_relaxed_capture<T>(device: &dyn Capturing, work: impl FnOnce() -> Result<T>) -> Result<T> {
    let mode = device.exchange_capture_mode(CaptureMode::Relaxed)?;
    let outcome = work();
    device.exchange_capture_mode(mode).and(outcome)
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
