//! Stream capture through the vendor's graphs.
#![allow(unsafe_code)]

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyroc_core::device::graph::{self, CAPTURE_UNJOINED, SlowPath, second_capture, with_relaxed_capture};
use anyroc_core::device::{Capture, CaptureMode, Capturing, Executable, Graph, Work};
use anyroc_core::error::{Error, ErrorKind, Result};
use anyroc_core::host::thread::this_thread;
use anyroc_core::log;
use anyroc_core::solver::Stream;

use super::Gpu;
use crate::sys::runtime::{CAPTURE_INVALIDATED, GRAPH_FREES_ON_LAUNCH};
use crate::sys::{Dialect, Handle};

/// The ids of the captures begun through us, by stream and, for the per-thread stream, by thread.
#[derive(Default)]
pub(crate) struct ActiveCaptures(Mutex<HashMap<(Stream, usize), (u64, SlowPath)>>);

impl ActiveCaptures {
    fn lock(&self) -> MutexGuard<'_, HashMap<(Stream, usize), (u64, SlowPath)>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn key(stream: Stream) -> (Stream, usize) {
        (stream, if stream == Stream::PER_THREAD { this_thread() } else { 0 })
    }

    fn id_on(&self, stream: Stream) -> Option<u64> {
        self.lock().get(&Self::key(stream)).map(|(id, _)| *id)
    }

    pub(crate) fn remove(&self, stream: Stream) -> Option<u64> {
        self.lock().remove(&Self::key(stream)).map(|(id, _)| id)
    }

    pub(crate) fn is_empty(&self) -> bool {
        !SlowPath::is_active() || self.lock().is_empty()
    }
}

impl Gpu {
    /// After a failed capture, HIP leaves its streams marked as capturing, and they refuse all work. Only ending a
    /// valid capture clears that. The query invalidates a capture that is still marked active, so that another can
    /// begin.
    fn clear_failed_capture(&self, Stream(stream): Stream) -> Result<()> {
        // SAFETY: the stream is the vendor's, and the graph is ours until it is destroyed here.
        unsafe {
            let _ = self.call(|api| (api.stream_query)(stream));
            self.call(|api| (api.begin_capture)(stream, CaptureMode::Relaxed as i32))?;
            let graph = self.get(|api, graph| (api.end_capture)(stream, graph))?;
            self.call(|api| (api.graph_destroy)(graph))
        }
    }
}

impl Capturing for Gpu {
    fn begin_capture(&self, stream: Stream, mode: CaptureMode) -> Result<()> {
        match self.capture_on(stream)? {
            // Another library's capture has failed and ended.
            Some(Capture { invalidated: true, .. })
                if self.target.dialect == Dialect::Hip && self.active_captures.id_on(stream).is_none() =>
            {
                self.clear_failed_capture(stream)?
            }
            Some(_) => return Err(second_capture()),
            None => {}
        }
        // SAFETY: the stream is the vendor's.
        self.call(|api| unsafe { (api.begin_capture)(stream.0, mode as i32) })?;
        let active_captures =
            self.capture_on(stream)?.map(|capture| (ActiveCaptures::key(stream), (capture.id, SlowPath::enter())));
        self.active_captures.lock().extend(active_captures);
        Ok(())
    }

    fn end_capture(&'static self, stream: Stream) -> Result<Arc<dyn Graph>> {
        let reported = self.capture_on(stream)?.map_or(0, |capture| capture.id);
        let capture = self.active_captures.id_on(stream).unwrap_or(reported);
        // SAFETY: the stream is the vendor's, and the call writes one handle.
        let handle = self.get(|api, graph| unsafe { (api.end_capture)(stream.0, graph) });
        let kind = handle.as_ref().err().map(Error::kind);
        if matches!(kind, Some(ErrorKind::Hip(graph::CAPTURE_INVALIDATED | CAPTURE_UNJOINED)))
            && self.capture_on(stream)?.is_some()
        {
            self.clear_failed_capture(stream).unwrap_or_else(log::info);
        }
        if self.capture_on(stream)?.is_none() {
            self.active_captures.remove(stream);
            if handle.is_err() {
                self.scratch_pool.on_graph_destroy(capture);
            }
        }
        Ok(Arc::new(CapturedGraph { gpu: self, handle: handle?, capture }))
    }

    fn capture_on(&self, stream: Stream) -> Result<Option<Capture>> {
        if stream == Stream::NULL {
            return Ok(None);
        }
        // SAFETY: the stream is the vendor's, and the call writes an int and a u64.
        let (status, id) = self.get(|api, (status, id)| unsafe { (api.capture_info)(stream.0, status, id) })?;
        Ok((status != 0).then_some(Capture { id, invalidated: status == CAPTURE_INVALIDATED }))
    }

    fn exchange_capture_mode(&self, mode: CaptureMode) -> Result<CaptureMode> {
        let mut number = mode as i32;
        // SAFETY: the call reads and writes one int.
        self.call(|api| unsafe { (api.exchange_capture_mode)(&mut number) })?;
        let modes = [CaptureMode::ThreadLocal, CaptureMode::Relaxed];
        Ok(modes.into_iter().find(|&mode| mode as i32 == number).unwrap_or_default())
    }

    /// A problem's first call loads kernels and starts vendor libraries, which would otherwise invalidate the capture.
    fn submit(&self, stream: Stream, work: Work) -> Result<()> {
        with_relaxed_capture(self, || work(stream))
    }
}

struct CapturedGraph {
    gpu: &'static Gpu,
    handle: Handle,
    capture: u64,
}

impl Graph for CapturedGraph {
    fn instantiate(self: Arc<Self>, frees_on_launch: bool) -> Result<Arc<dyn Executable>> {
        let flags = if frees_on_launch { GRAPH_FREES_ON_LAUNCH } else { 0 };
        // SAFETY: the graph is ours, and the call writes one handle.
        let handle = self.gpu.get(|api, handle| unsafe { (api.graph_instantiate)(handle, self.handle, flags) })?;
        Ok(Arc::new(GraphExec { graph: self, handle }))
    }
}

impl Drop for CapturedGraph {
    fn drop(&mut self) {
        // SAFETY: the graph is ours and is not used again.
        let _ = self.gpu.call(|api| unsafe { (api.graph_destroy)(self.handle) });
        self.gpu.scratch_pool.on_graph_destroy(self.capture);
    }
}

struct GraphExec {
    graph: Arc<CapturedGraph>,
    handle: Handle,
}

impl Executable for GraphExec {
    fn launch(&self, stream: Stream) -> Result<()> {
        let CapturedGraph { gpu, capture, .. } = *self.graph;
        // SAFETY: the instance is ours, and the stream is the vendor's.
        gpu.call(|api| unsafe { (api.graph_launch)(self.handle, stream.0) })?;
        gpu.scratch_pool.on_graph_launch(gpu, capture, stream)
    }
}

impl Drop for GraphExec {
    fn drop(&mut self) {
        // SAFETY: the instance is ours and is not used again. The driver lets a launch that is under way finish.
        let _ = self.graph.gpu.call(|api| unsafe { (api.instance_destroy)(self.handle) });
    }
}
