//! Stream capture on the host. It refuses what a GPU refuses, so that a program which works here works there.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyroc_core::device::graph::{CAPTURE_ISOLATION, CAPTURE_UNJOINED, SlowPath, invalidated_capture, second_capture};
use anyroc_core::device::{CAPTURE_UNSUPPORTED, Capture, CaptureMode, Capturing, Event, Graph, Work};
use anyroc_core::error::{Error, Result};
use anyroc_core::host::thread::this_thread;
use anyroc_core::solver::Stream;
use anyroc_core::{ensure, error};

use super::queue::{self, Point};
use super::streams::{self, StreamId};
use crate::Cpu;

const MERGE: u32 = 902;
const UNMATCHED: u32 = 903;
const IMPLICIT: u32 = 906;
const CAPTURED_EVENT: u32 = 907;
const WRONG_THREAD: u32 = 908;

thread_local!(static MODE: Cell<CaptureMode> = const { Cell::new(CaptureMode::Global) });

/// A point in a capture, as a vector clock: for each stream, the node count at its last node that this point follows.
#[derive(Clone)]
pub struct CapturePoint {
    capture: u64,
    follows: BTreeMap<StreamId, usize>,
}

pub enum Node {
    Work(Work),
    HostFunction(Work),
    Wait(Event),
}

pub struct Recorded {
    pub nodes: Arc<Vec<Node>>,
    /// The end of the last launch that was queued. Launches share the graph's scratch memory, so each follows the last.
    pub last_launch: Mutex<Option<Point>>,
}

struct Recording {
    id: u64,
    origin: StreamId,
    mode: CaptureMode,
    thread: usize,
    /// The current point of each stream that has joined.
    streams: BTreeMap<StreamId, CapturePoint>,
    nodes: Vec<Node>,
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
    refuse_implicit_wait(stream).map(|()| with_recording(stream, |recording| recording.streams[&stream].clone()))
}

/// Adds a node to the stream's capture.
pub fn record(stream: StreamId, node: Node) -> Result<()> {
    let add = |recording: &mut Recording| {
        recording.nodes.push(node);
        let count = recording.nodes.len();
        recording.streams.entry(stream).and_modify(|mark| _ = mark.follows.insert(stream, count));
        !recording.invalidated
    };
    if with_recording(stream, add) == Some(true) { Ok(()) } else { Err(invalidated_capture()) }
}

/// Does `work` in the stream's order, or at each launch of the graph that the stream is capturing.
pub fn submit(stream: StreamId, work: impl Fn(Stream) -> Result<()> + Send + Sync + 'static) -> Result<()> {
    if should_record(stream)? {
        record(stream, Node::Work(Box::new(work)))
    } else {
        queue::submit(stream, work).map(drop)
    }
}

/// Makes the stream's later work follow a point, and so join that capture, if it is still going on.
pub fn follow(stream: StreamId, mark: &CapturePoint) -> Result<()> {
    let is_in_another = with_recording(stream, |recording| recording.id != mark.capture) == Some(true);
    let mut recordings = recordings();
    let Some(recording) = recordings.iter_mut().find(|recording| recording.id == mark.capture) else { return Ok(()) };
    ensure!(!is_in_another, Hip(MERGE), "the stream and the event belong to different captures");
    ensure!(stream != StreamId::NULL, Hip(CAPTURE_UNSUPPORTED), "the null stream cannot join a capture");
    let own = recording.streams.entry(stream).or_insert_with(|| mark.clone());
    for (&other, &count) in &mark.follows {
        own.follows.entry(other).and_modify(|known| *known = count.max(*known)).or_insert(count);
    }
    Ok(())
}

/// Drops the capture that a destroyed stream began.
pub fn abandon(stream: StreamId) {
    recordings().retain(|recording| recording.origin != stream);
}

impl Capturing for Cpu {
    fn begin_capture(&self, stream: Stream, mode: CaptureMode) -> Result<()> {
        static NEXT: AtomicU64 = AtomicU64::new(1);
        let (id, origin) = (NEXT.fetch_add(1, Ordering::Relaxed), streams::checked(stream)?);
        if is_capturing(origin) {
            return Err(second_capture());
        }
        recordings().push(Recording {
            id,
            origin,
            mode,
            thread: this_thread(),
            streams: [(origin, CapturePoint { capture: id, follows: BTreeMap::new() })].into(),
            nodes: Vec::new(),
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
        let end = &recording.streams[&stream];
        let is_joined = recording.streams.iter().all(|(other, mark)| mark.follows.get(other) == end.follows.get(other));
        ensure!(
            is_joined,
            Hip(CAPTURE_UNJOINED),
            "the stream has not waited for the work of another that joined its capture"
        );
        Ok(Arc::new(Recorded { nodes: Arc::new(recording.nodes), last_launch: Mutex::new(None) }))
    }

    fn capture_on(&self, stream: Stream) -> Result<Option<Capture>> {
        let describe = |recording: &mut Recording| Capture { id: recording.id, invalidated: recording.invalidated };
        Ok(with_recording(streams::checked(stream)?, describe))
    }

    fn exchange_capture_mode(&self, mode: CaptureMode) -> Result<CaptureMode> {
        Ok(MODE.replace(mode))
    }

    fn submit(&self, stream: Stream, work: Work) -> Result<()> {
        submit(stream.into(), work)
    }
}
