//! Stream capture through the vendor's graphs.
#![allow(unsafe_code)]

use std::any::Any;
use std::collections::HashMap;
use std::ptr::null;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError, RwLock};

use anyroc_core::device::capture::{self, CAPTURE_UNJOINED, SlowPath, second_capture, with_relaxed_capture};
use anyroc_core::device::{Capture, CaptureMode, Capturing, Frontier, Graph, NodeId, Work};
use anyroc_core::error::{Error, ErrorKind, Result};
use anyroc_core::host::thread::this_thread;
use anyroc_core::solver::Stream;
use anyroc_core::{error, log};

use super::Gpu;
use super::graph::{GpuGraph, Owner};
use super::node::list_start;
use super::quarantine::live_stream;
use crate::sys::Dialect;
use crate::sys::graphs::SET_CAPTURE_DEPENDENCIES;
use crate::sys::runtime::CAPTURE_INVALIDATED;

pub(super) struct ActiveCapture {
    id: u64,
    /// Its graph, if the program has that before the end.
    graph: Option<Arc<GpuGraph>>,
    _watch: SlowPath,
}

/// The captures begun through us, by stream and, for the per-thread stream, by thread.
#[derive(Default)]
pub(crate) struct ActiveCaptures(Mutex<HashMap<(Stream, usize), ActiveCapture>>);

/// A wait for the device invalidates any capture. So none may begin between the check for them and the wait.
static CAPTURE_START: RwLock<()> = RwLock::new(());

impl ActiveCaptures {
    /// Runs `wait` unless there is a capture, and keeps one from beginning meanwhile.
    pub(super) fn if_none(&self, wait: impl FnOnce() -> Result<()>) -> Result<()> {
        let _start = CAPTURE_START.read().unwrap_or_else(PoisonError::into_inner);
        if self.is_empty() { wait() } else { Ok(()) }
    }

    fn lock(&self) -> MutexGuard<'_, HashMap<(Stream, usize), ActiveCapture>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn key(stream: Stream) -> (Stream, usize) {
        (stream, if stream == Stream::PER_THREAD { this_thread() } else { 0 })
    }

    fn id_on(&self, stream: Stream) -> Option<u64> {
        self.lock().get(&Self::key(stream)).map(|capture| capture.id)
    }

    pub(super) fn remove(&self, stream: Stream) -> Option<ActiveCapture> {
        self.lock().remove(&Self::key(stream))
    }

    pub(crate) fn is_empty(&self) -> bool {
        !SlowPath::is_active() || self.lock().is_empty()
    }
}

impl Gpu {
    /// Forgets a capture that has ended without a graph.
    pub(super) fn abandon(&self, capture: ActiveCapture) {
        capture.graph.inspect(|graph| graph.set_owner(Owner::Nobody));
        self.scratch_pool.on_graph_destroy(capture.id);
    }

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
    fn create_graph(&'static self) -> Result<Arc<dyn Graph>> {
        let api = self.vendor.extensions().graphs.get()?;
        // SAFETY: the call writes one handle.
        Ok(GpuGraph::new(self, self.get(|_, graph| unsafe { (api.create)(graph, 0) })?, Owner::Us))
    }

    fn begin_capture(&self, stream: Stream, mode: CaptureMode, from: Option<Frontier>) -> Result<()> {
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
        let _start = CAPTURE_START.write().unwrap_or_else(PoisonError::into_inner);
        let graph = match from {
            Some(Frontier { graph, nodes }) => {
                let (api, handle) = (self.vendor.extensions().capture_into.get()?, GpuGraph::of(&*graph)?.handle()?);
                // SAFETY: the stream is the vendor's, and the nodes are the graph's.
                self.call(|_| unsafe {
                    (api.begin)(stream.0, handle, list_start(&nodes), 0, nodes.len(), mode as i32)
                })?;
                (graph as Arc<dyn Any + Send + Sync>).downcast().ok()
            }
            // SAFETY: the stream is the vendor's.
            None => self.call(|api| unsafe { (api.begin_capture)(stream.0, mode as i32) }).map(|()| None)?,
        };
        if let Some(Capture { id, .. }) = self.capture_on(stream)? {
            let capture = ActiveCapture { id, graph, _watch: SlowPath::enter() };
            self.active_captures.lock().insert(ActiveCaptures::key(stream), capture);
        }
        Ok(())
    }

    fn end_capture(&'static self, stream: Stream) -> Result<Arc<dyn Graph>> {
        let reported = self.capture_on(stream)?.map_or(0, |capture| capture.id);
        let capture = self.active_captures.id_on(stream).unwrap_or(reported);
        // SAFETY: the stream is the vendor's, and the call writes one handle.
        let handle = self.get(|api, graph| unsafe { (api.end_capture)(stream.0, graph) });
        let kind = handle.as_ref().err().map(Error::kind);
        if matches!(kind, Some(ErrorKind::Hip(capture::CAPTURE_INVALIDATED | CAPTURE_UNJOINED)))
            && self.capture_on(stream)?.is_some()
        {
            self.clear_failed_capture(stream).unwrap_or_else(log::info);
        }
        let has_ended = self.capture_on(stream)?.is_none();
        let active = has_ended.then(|| self.active_captures.remove(stream)).flatten();
        match (handle, active) {
            (Ok(handle), active) => {
                let graph =
                    active.and_then(|active| active.graph).unwrap_or_else(|| GpuGraph::new(self, handle, Owner::Us));
                graph.set_owner(Owner::Us);
                graph.keep_scratch(capture);
                Ok(graph)
            }
            (Err(error), Some(active)) => Err(error).inspect_err(|_| self.abandon(active)),
            (Err(error), None) if has_ended => Err(error).inspect_err(|_| self.scratch_pool.on_graph_destroy(capture)),
            (Err(error), None) => Err(error),
        }
    }

    fn frontier(&'static self, Stream(stream): Stream) -> Result<Frontier> {
        let api = self.vendor.extensions().graphs.get()?;
        let (mut id, mut handle, mut list, mut count) = (0, 0, null(), 0);
        // SAFETY: the stream is the vendor's. The call writes one value to each place, and lends a list of `count` nodes.
        let nodes = unsafe {
            self.call(|_| (api.frontier)(stream, &mut 0, &mut id, &mut handle, &mut list, &mut count))?;
            (0..count).map(|at| NodeId(*list.add(at))).collect()
        };
        let mut captures = self.active_captures.lock();
        let active = captures.values_mut().find(|capture| capture.id == id);
        let active =
            active.ok_or_else(|| error!(Unsupported, "another library began the capture, and has its graph"))?;
        let graph = active.graph.get_or_insert_with(|| GpuGraph::new(self, handle, Owner::Capture)).clone();
        Ok(Frontier { graph, nodes })
    }

    fn set_frontier(&self, Stream(stream): Stream, nodes: &[NodeId]) -> Result<()> {
        let (api, list) = (self.vendor.extensions().graphs.get()?, list_start(nodes).cast_mut());
        // SAFETY: the stream is the vendor's, and the call only reads the list.
        self.call(|_| unsafe { (api.set_frontier)(stream, list, nodes.len(), SET_CAPTURE_DEPENDENCIES) })
    }

    fn capture_on(&self, stream: Stream) -> Result<Option<Capture>> {
        live_stream(stream)?;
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
        live_stream(stream)?;
        with_relaxed_capture(self, || work(stream))
    }
}
