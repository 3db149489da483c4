//! Stream capture on the host. It refuses what a GPU refuses, so that a program which works here works there.
#![allow(unsafe_code)]

use std::any::Any;
use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyroc_core::device::capture::{
    CAPTURE_ISOLATION, CAPTURE_UNJOINED, SlowPath, invalidated_capture, second_capture,
};
use anyroc_core::device::{
    CAPTURE_UNSUPPORTED, Capture, CaptureMode, Capturing, Frontier, Function, Graph, ModuleLaunch, NodeId, Work,
};
use anyroc_core::error::{Error, Result};
use anyroc_core::host::thread::this_thread;
use anyroc_core::solver::Stream;
use anyroc_core::{ensure, error};

use super::allocations::Block;
use super::graph::{HostGraph, locked};
use super::node::{HostNode, KernelCall};
use super::queue;
use super::streams::{self, StreamId};
use crate::Cpu;

const MERGE: u32 = 902;
const UNMATCHED: u32 = 903;
const IMPLICIT: u32 = 906;
const CAPTURED_EVENT: u32 = 907;
const WRONG_THREAD: u32 = 908;

thread_local!(static MODE: Cell<CaptureMode> = const { Cell::new(CaptureMode::Global) });

/// A point in a capture.
#[derive(Clone)]
pub struct CapturePoint {
    capture: u64,
    follows: Vec<NodeId>,
}

struct Recording {
    id: u64,
    origin: StreamId,
    mode: CaptureMode,
    thread: usize,
    /// Each stream that has joined, with the nodes that its next one follows.
    streams: BTreeMap<StreamId, Vec<NodeId>>,
    graph: Arc<HostGraph>,
    invalidated: bool,
    _watch: SlowPath,
}

fn recordings() -> MutexGuard<'static, Vec<Recording>> {
    static RECORDINGS: Mutex<Vec<Recording>> = Mutex::new(Vec::new());
    RECORDINGS.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Gives `None` if the stream is not capturing.
fn with_recording<T>(stream: StreamId, work: impl FnOnce(&mut Recording) -> T) -> Option<T> {
    let mut recordings = SlowPath::is_active().then(recordings)?;
    recordings.iter_mut().find(|recording| recording.streams.contains_key(&stream)).map(work)
}

/// Invalidates the chosen captures, and says whether there are any.
fn invalidate(is_chosen: impl Fn(&Recording) -> bool) -> bool {
    let mark_invalid = |recording: &mut Recording| recording.invalidated = true;
    SlowPath::is_active()
        && recordings().iter_mut().filter(|recording| is_chosen(recording)).map(mark_invalid).count() > 0
}

/// The null stream waits for blocking streams, which is not possible for work that is only being recorded.
pub fn refuse_implicit_wait(stream: StreamId) -> Result<()> {
    let is_awaited = |recording: &Recording| recording.streams.keys().any(|stream| stream.is_blocking());
    let is_refused = stream == StreamId::NULL && invalidate(is_awaited);
    ensure!(!is_refused, Hip(IMPLICIT), "the null stream would have to wait for a blocking stream that is capturing");
    Ok(())
}

/// For the calls that the capture modes restrict: those that allocate, free, query or wait.
pub fn refuse_unsafe_call() -> Result<()> {
    let forbids = |recording: &Recording| match (MODE.get(), recording.mode) {
        (CaptureMode::Relaxed, _) | (_, CaptureMode::Relaxed) => false,
        (CaptureMode::Global, CaptureMode::Global) => true,
        _ => recording.thread == this_thread(),
    };
    ensure!(!invalidate(forbids), Hip(CAPTURE_UNSUPPORTED), "a stream is capturing, in a mode that forbids this call");
    Ok(())
}

pub fn refuse_wait(stream: StreamId) -> Result<()> {
    let is_capturing = invalidate(|recording| recording.streams.contains_key(&stream));
    ensure!(!is_capturing, Hip(CAPTURE_UNSUPPORTED), "the stream is capturing, so its work cannot be waited for");
    refuse_implicit_wait(stream).and_then(|()| refuse_unsafe_call())
}

pub fn refuse_device_wait() -> Result<()> {
    ensure!(!invalidate(|_| true), Hip(CAPTURE_UNSUPPORTED), "a stream is capturing, so its work cannot be waited for");
    Ok(())
}

/// Invalidates the capture of an event that the host has queried.
pub fn captured_event(mark: &CapturePoint) -> Error {
    invalidate(|recording| recording.id == mark.capture);
    error!(Hip(CAPTURED_EVENT), "the event was last recorded on a capturing stream")
}

/// Invalidates the capture of a stream that was to wait for work outside it.
pub fn isolated(stream: StreamId) -> Error {
    invalidate(|recording| recording.streams.contains_key(&stream));
    error!(
        Hip(CAPTURE_ISOLATION),
        "the event was recorded outside the stream's capture, which needs hipEventWaitExternal"
    )
}

/// Whether new work on the stream is to be recorded.
pub fn should_record(stream: StreamId) -> Result<bool> {
    refuse_implicit_wait(stream).map(|()| is_capturing(stream))
}

pub fn is_capturing(stream: StreamId) -> bool {
    with_recording(stream, |_| ()).is_some()
}

/// The stream's current point, if it is capturing.
pub fn mark(stream: StreamId) -> Result<Option<CapturePoint>> {
    let point =
        |recording: &mut Recording| CapturePoint { capture: recording.id, follows: recording.streams[&stream].clone() };
    refuse_implicit_wait(stream).map(|()| with_recording(stream, point))
}

/// Works on the stream's capture, unless that has been invalidated.
fn with_valid<T>(stream: StreamId, work: impl FnOnce(&mut Recording) -> T) -> Result<T> {
    let outcome = with_recording(stream, |recording| (!recording.invalidated).then(|| work(recording)));
    outcome.flatten().ok_or_else(invalidated_capture)
}

/// Adds a node to the stream's capture.
pub fn record(stream: StreamId, node: HostNode) -> Result<()> {
    with_valid(stream, |recording| {
        let id = recording.graph.push(&recording.streams[&stream], node);
        recording.streams.insert(stream, vec![id]);
    })
}

/// Gives scratch memory to the graph that the stream is capturing.
pub fn keep(stream: StreamId, block: Block) -> Result<()> {
    let scratch = with_valid(stream, |recording| Arc::clone(&recording.graph.lock().scratch[0]))?;
    locked(&scratch).blocks.push(block);
    Ok(())
}

/// Makes the stream's later work follow a point, and so join that capture, if it is still going on.
pub fn follow(stream: StreamId, mark: &CapturePoint) -> Result<()> {
    let is_in_another = with_recording(stream, |recording| recording.id != mark.capture) == Some(true);
    let mut recordings = recordings();
    let Some(recording) = recordings.iter_mut().find(|recording| recording.id == mark.capture) else { return Ok(()) };
    ensure!(!is_in_another, Hip(MERGE), "the stream and the event belong to different captures");
    ensure!(stream != StreamId::NULL, Hip(CAPTURE_UNSUPPORTED), "the null stream cannot join a capture");
    let own = recording.streams.entry(stream).or_default();
    let new = Vec::from_iter(mark.follows.iter().filter(|id| !own.contains(id)));
    own.extend(new);
    Ok(())
}

/// Drops the capture that a destroyed stream began.
pub fn abandon(stream: StreamId) {
    recordings().retain(|recording| recording.origin != stream);
}

impl Capturing for Cpu {
    fn create_graph(&self) -> Result<Arc<dyn Graph>> {
        Ok(Arc::new(HostGraph::default()))
    }

    fn begin_capture(&self, stream: Stream, mode: CaptureMode, from: Option<Frontier>) -> Result<()> {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        let (id, origin) = (NEXT.fetch_add(1, Ordering::Relaxed), streams::checked(stream)?);
        if is_capturing(origin) {
            return Err(second_capture());
        }
        let (graph, nodes) = match from {
            Some(Frontier { graph, nodes }) => ((graph as Arc<dyn Any + Send + Sync>).downcast().ok(), nodes),
            None => (Some(Arc::default()), Vec::new()),
        };
        let graph = graph.ok_or_else(|| error!(InvalidValue, "the graph is of another back end"))?;
        recordings().push(Recording {
            id,
            origin,
            mode,
            thread: this_thread(),
            streams: [(origin, nodes)].into(),
            graph,
            invalidated: false,
            _watch: SlowPath::enter(),
        });
        Ok(())
    }

    fn end_capture(&self, stream: Stream) -> Result<Arc<dyn Graph>> {
        let (stream, mut recordings) = (StreamId::from(stream), recordings());
        let position = recordings.iter().position(|recording| recording.origin == stream);
        let position = position.ok_or_else(|| error!(Hip(UNMATCHED), "the capture began on another stream"))?;
        let Recording { mode, thread, .. } = recordings[position];
        let may_end = mode == CaptureMode::Relaxed || thread == this_thread();
        ensure!(may_end, Hip(WRONG_THREAD), "another thread began the capture, and not in the relaxed mode");
        let recording = recordings.swap_remove(position);
        if recording.invalidated {
            return Err(invalidated_capture());
        }
        let followed = recording.graph.ancestors(&recording.streams[&stream]);
        let is_joined = recording.streams.values().flatten().all(|id| followed.contains(id));
        ensure!(
            is_joined,
            Hip(CAPTURE_UNJOINED),
            "the stream has not waited for the work of another that joined its capture"
        );
        Ok(recording.graph)
    }

    fn capture_on(&self, stream: Stream) -> Result<Option<Capture>> {
        let describe = |recording: &mut Recording| Capture { id: recording.id, invalidated: recording.invalidated };
        Ok(with_recording(streams::checked(stream)?, describe))
    }

    fn frontier(&self, stream: Stream) -> Result<Frontier> {
        let stream = streams::checked(stream)?;
        with_valid(stream, |own| Frontier { graph: own.graph.clone(), nodes: own.streams[&stream].clone() })
    }

    fn set_frontier(&self, stream: Stream, nodes: &[NodeId]) -> Result<()> {
        let stream = streams::checked(stream)?;
        with_valid(stream, |recording| _ = recording.streams.insert(stream, nodes.to_vec()))
    }

    fn exchange_capture_mode(&self, mode: CaptureMode) -> Result<CaptureMode> {
        Ok(MODE.replace(mode))
    }

    fn submit(&self, stream: Stream, work: Work) -> Result<()> {
        let stream = StreamId::from(stream);
        match should_record(stream)? {
            true => record(stream, HostNode::Library(Arc::new(work))),
            false => queue::submit(stream, work).map(drop),
        }
    }

    unsafe fn launch(&self, function: &Arc<dyn Function>, launch: ModuleLaunch, stream: Stream) -> Result<()> {
        let id = streams::checked(stream)?;
        // SAFETY: the caller vouches for the launch.
        unsafe {
            match should_record(id)? {
                true => record(id, HostNode::Kernel(KernelCall::new(function, launch)?)),
                false => queue::defer_fault(id, function.launch(launch, stream)),
            }
        }
    }
}
