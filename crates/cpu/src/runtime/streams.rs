//! The CPU's streams, and the locks that their work runs under.
//!
//! Work holds its stream's lock as a writer. That of a blocking stream also holds the null stream's as a reader, so it
//! overlaps the work of other blocking streams and never the null stream's.

use std::cell::Cell;
use std::collections::BTreeMap;
use std::ffi::c_void;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::{Acquire, Release};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError};

use anyroc_core::device::{StreamOptions, Streams};
use anyroc_core::error::Result;
use anyroc_core::host::process::PerProcess;
use anyroc_core::host::thread::TlsDestructor;
use anyroc_core::solver::Stream;
use anyroc_core::{ensure, error};

use super::lock::{Guard, TicketLock};

const HIP_CONTEXT_IS_DESTROYED: u32 = 709;

/// A stream's number is this tag, a serial number, the index of its slot and a flag. So a call finds its slot without
/// a lookup, and the number is far from small integers and from every address.
const TAG: usize = 0x5 << 56;
const TAG_MASK: usize = 0xff << 56;
const SERIAL_SHIFT: u32 = 22;
const SLOT_SHIFT: u32 = 4;
const NON_BLOCKING: usize = 4;

const SLOTS: usize = 1 << (SERIAL_SHIFT - SLOT_SHIFT);
const SLOTS_PER_PAGE: usize = 256;

/// Work on this stream runs at once, unordered with any other. Plans get it, so that their nested calls run inline.
pub const IMMEDIATE: Stream = Stream(TAG | 8);

/// A stream, with the null and legacy streams merged and the per-thread stream resolved.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub struct StreamId(usize);

/// Cache-padded, since each may be another thread's.
#[derive(Default)]
#[repr(align(128))]
struct Slot {
    lock: TicketLock,
    /// The stream's steps in the queue.
    queued: AtomicUsize,
}

/// The child of a fork starts afresh, since it has none of the threads that hold locks or run queued steps.
struct Slots {
    null: Slot,
    queued_on_blocking: AtomicUsize,
    pages: Vec<OnceLock<Vec<Slot>>>,
}

#[inline]
fn slots() -> &'static Slots {
    static ALL: PerProcess<Slots> = PerProcess::new(|| Slots {
        null: Slot::default(),
        queued_on_blocking: AtomicUsize::new(0),
        pages: (0..SLOTS / SLOTS_PER_PAGE).map(|_| OnceLock::new()).collect(),
    });
    ALL.get()
}

impl Slots {
    #[inline]
    fn at(&self, index: usize) -> &Slot {
        let new_page = || (0..SLOTS_PER_PAGE).map(|_| Slot::default()).collect();
        &self.pages[index / SLOTS_PER_PAGE].get_or_init(new_page)[index % SLOTS_PER_PAGE]
    }

    #[inline]
    fn of(&self, id: StreamId) -> &Slot {
        if id == StreamId::NULL { &self.null } else { self.at(id.index()) }
    }
}

/// The counters and locks that a call on one stream touches, looked up once.
struct SlotRefs {
    own: &'static Slot,
    /// The count of queued steps on the streams that it implicitly waits for, or its own count if there are none.
    implied: &'static AtomicUsize,
    null_lock: Option<&'static TicketLock>,
}

pub type Guards = (Guard<'static>, Option<Guard<'static>>);

impl SlotRefs {
    #[inline(always)]
    fn lock(&self) -> Guards {
        (self.own.lock.write(), self.null_lock.map(TicketLock::read))
    }

    #[inline(always)]
    fn is_behind_queue(&self) -> bool {
        self.own.queued.load(Acquire) | self.implied.load(Acquire) != 0
    }
}

impl From<Stream> for StreamId {
    /// A handle keeps whatever stream it is given, and one that was never ours counts as the null stream.
    #[inline]
    fn from(stream: Stream) -> Self {
        match stream {
            _ if stream.0 & TAG_MASK == TAG => Self(stream.0),
            Stream::PER_THREAD => own_stream(),
            _ => Self::NULL,
        }
    }
}

impl StreamId {
    pub const NULL: Self = Self(0);
    pub const IMMEDIATE: Self = Self(IMMEDIATE.0);

    fn index(self) -> usize {
        (self.0 >> SLOT_SHIFT) % SLOTS
    }

    /// Whether it waits for the null stream, and the null stream for it.
    pub fn is_blocking(self) -> bool {
        self != Self::NULL && self != Self::IMMEDIATE && self.0 & NON_BLOCKING == 0
    }

    /// Whether the work of the two streams runs in the order in which it was queued.
    pub fn is_ordered_with(self, other: Self) -> bool {
        self == other || self.includes(other) || other.includes(self)
    }

    /// Whether a query or a wait for this stream covers the work of `other`.
    pub fn includes(self, other: Self) -> bool {
        self == other || (self == Self::NULL && other.is_blocking())
    }

    #[inline(always)]
    fn locate(self) -> SlotRefs {
        let slots = slots();
        let own = slots.of(self);
        match self {
            Self::NULL => SlotRefs { own, implied: &slots.queued_on_blocking, null_lock: None },
            _ if self.is_blocking() => SlotRefs { own, implied: &slots.null.queued, null_lock: Some(&slots.null.lock) },
            _ => SlotRefs { own, implied: &own.queued, null_lock: None },
        }
    }

    pub fn lock(self) -> Guards {
        self.locate().lock()
    }

    /// Whether the queue has steps that new work must follow.
    pub fn is_behind_queue(self) -> bool {
        self != Self::IMMEDIATE && self.locate().is_behind_queue()
    }

    pub fn count_queued(self, change: isize) {
        let slots = slots();
        slots.of(self).queued.fetch_add(change as usize, Release);
        if self.is_blocking() {
            slots.queued_on_blocking.fetch_add(change as usize, Release);
        }
    }

    /// Runs `work` on the calling thread, unless it must follow steps in the queue.
    #[inline]
    pub fn run_inline<T>(self, work: impl FnOnce() -> T) -> Option<T> {
        if self == Self::IMMEDIATE {
            return Some(work());
        }
        // The first test avoids waiting for the lock behind queued work. The second sees a newly queued step.
        let stream = self.locate();
        if stream.is_behind_queue() {
            return None;
        }
        let _held = stream.lock();
        (!stream.is_behind_queue()).then(work)
    }

    /// Whether some thread is running work that the stream includes.
    pub fn is_running(self) -> bool {
        !slots().of(self).lock.is_free()
    }

    /// Waits for the work that the stream includes and that is running now.
    pub fn wait_for_running(self) {
        match self {
            Self::NULL if self.is_running() => wait_for_running(|other| self.includes(other)),
            _ => slots().of(self).lock.wait_for_writers(),
        }
    }
}

/// Waits for the work that is running now on the chosen streams.
pub fn wait_for_running(is_chosen: impl Fn(StreamId) -> bool) {
    let is_awaited = |id: &StreamId| is_chosen(*id) && id.is_running();
    let busy = Vec::from_iter(registry().live.keys().copied().chain([StreamId::NULL]).filter(is_awaited));
    busy.into_iter().for_each(|id| slots().of(id).lock.wait_for_writers());
}

struct Registry {
    live: BTreeMap<StreamId, StreamOptions>,
    /// The slots of destroyed streams, whose work may still be going on.
    vacated: Vec<usize>,
    serial: usize,
}

fn registry() -> MutexGuard<'static, Registry> {
    static REGISTRY: Mutex<Registry> = Mutex::new(Registry { live: BTreeMap::new(), vacated: Vec::new(), serial: 0 });
    REGISTRY.lock().unwrap_or_else(PoisonError::into_inner)
}

pub fn create(options: StreamOptions) -> Result<Stream> {
    let registry = &mut *registry();
    let is_idle = |slot: &Slot| slot.queued.load(Acquire) == 0 && slot.lock.is_free();
    let index = match registry.vacated.iter().rposition(|&index| is_idle(slots().at(index))) {
        Some(position) => registry.vacated.swap_remove(position),
        None => registry.live.len() + registry.vacated.len(),
    };
    ensure!(index < SLOTS, OutOfMemory, "there are {SLOTS} streams already");
    registry.serial += 1;
    let flag = if options.non_blocking { NON_BLOCKING } else { 0 };
    let number = TAG | ((registry.serial << SERIAL_SHIFT) & !TAG_MASK) | (index << SLOT_SHIFT) | flag;
    registry.live.insert(StreamId(number), options);
    Ok(Stream(number))
}

/// The stream's queued steps still run.
pub fn destroy(stream: Stream, abandon_capture: fn(StreamId)) -> Result<()> {
    options(stream)?;
    ensure!(!stream.is_built_in() && stream != IMMEDIATE, InvalidHandle, "stream {} is built in", stream.0);
    let id = StreamId::from(stream);
    // Once the stream is unlisted, a wait for the device would miss another thread's call on it.
    id.wait_for_running();
    abandon_capture(id);
    let registry = &mut *registry();
    registry.vacated.extend(registry.live.remove(&id).map(|_| id.index()));
    Ok(())
}

pub fn options(stream: Stream) -> Result<StreamOptions> {
    if stream.is_built_in() || stream == IMMEDIATE {
        return Ok(StreamOptions::default());
    }
    let options = registry().live.get(&StreamId(stream.0)).copied();
    let unknown = || error!(Hip(HIP_CONTEXT_IS_DESTROYED), "stream {:#x} was destroyed or never created", stream.0);
    options.ok_or_else(unknown)
}

/// Refuses a stream that does not exist.
pub fn checked(stream: Stream) -> Result<StreamId> {
    options(stream).map(|_| stream.into())
}

thread_local!(static OWN: Cell<Stream> = const { Cell::new(Stream::NULL) });

/// The per-thread stream is a blocking stream that ends with its thread. If none can be made, the null stream serves.
fn own_stream() -> StreamId {
    static AT_THREAD_END: TlsDestructor = TlsDestructor::new(destroy_own);
    extern "C" fn destroy_own(_: *mut c_void) {
        let _ = crate::CPU.destroy_stream(OWN.take());
    }
    if OWN.get() == Stream::NULL {
        OWN.set(create(StreamOptions::default()).unwrap_or_default());
        AT_THREAD_END.register();
    }
    StreamId(OWN.get().0)
}
