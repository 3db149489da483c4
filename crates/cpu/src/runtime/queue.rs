//! Host functions, the work that must follow them, and the threads that run both.
//!
//! Nothing is queued unless a host function is ahead of it. All other work runs on its caller's thread.

use std::cell::{Cell, RefCell};
use std::collections::{BTreeMap, VecDeque};
use std::mem::ManuallyDrop;
use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Condvar, Mutex, MutexGuard, Once, PoisonError};

use anyroc_core::device::Work;
use anyroc_core::error::{Error, ErrorKind, Result};
use anyroc_core::host::StandardFloats;
use anyroc_core::host::process::{self, PerProcess};
use anyroc_core::host::thread::detach;
use anyroc_core::solver::Stream;
use anyroc_core::{ensure, error};

use super::lock::{Guard, TicketLock};
use super::streams::{self, IMMEDIATE, StreamId};

/// A host function is the program's code, and expects the stack of an ordinary thread.
const STACK_BYTES: usize = 8 << 20;
const MAX_IDLE_THREADS: usize = 2;
/// A caller that is this far ahead of a stream waits, as it does when a GPU's queue is full.
const MAX_STEPS: usize = 1 << 16;

pub enum Step {
    Work(Work),
    /// It may block for any time, so it holds no lock.
    HostFunction(Work),
    Wait(Point),
    /// Some thread is running it, or the caller that queued it will.
    Taken,
}

/// The end of a step.
#[derive(Clone, Copy)]
pub struct Point {
    stream: StreamId,
    ticket: u64,
}

#[derive(Default)]
struct State {
    /// Each stream's unfinished steps, with rising tickets. No list is empty.
    steps: BTreeMap<StreamId, VecDeque<(u64, Step)>>,
    /// Each stream's first failure that has not been reported.
    failures: BTreeMap<StreamId, Error>,
    /// The threads that are not running a step.
    idle: usize,
}

#[derive(Default)]
struct Queue {
    state: Mutex<State>,
    has_work: Condvar,
    has_advanced: Condvar,
    /// Our threads hold it while they run library code, so that a fork never copies a lock that one of them holds.
    fork: TicketLock,
}

/// The child of a fork starts with an empty queue, in which every earlier point has been reached.
static QUEUE: PerProcess<Queue> = PerProcess::new(Queue::default);

thread_local!(static IS_QUEUE_THREAD: Cell<bool> = const { Cell::new(false) });

type Locked = MutexGuard<'static, State>;

fn lock() -> Locked {
    QUEUE.get().state.lock().unwrap_or_else(PoisonError::into_inner)
}

fn wait_until(state: Locked, is_done: impl Fn(&State) -> bool) -> Locked {
    QUEUE.get().has_advanced.wait_while(state, |state| !is_done(state)).unwrap_or_else(PoisonError::into_inner)
}

fn refuse_deadlock() -> Result<()> {
    ensure!(!IS_QUEUE_THREAD.get(), Unsupported, "a host function must not wait for queued work");
    Ok(())
}

impl State {
    fn has_reached(&self, point: Point) -> bool {
        self.steps.get(&point.stream).is_none_or(|steps| steps[0].0 > point.ticket)
    }

    fn ends(&self, is_chosen: impl Fn(StreamId) -> bool) -> Vec<Point> {
        let chosen = self.steps.iter().filter(|(stream, _)| is_chosen(**stream));
        chosen.map(|(&stream, steps)| Point { stream, ticket: steps[steps.len() - 1].0 }).collect()
    }

    fn append(&mut self, stream: StreamId, new: Vec<Step>) -> Result<Point> {
        static TICKETS: AtomicU64 = AtomicU64::new(1);
        let implied = self.ends(|other| other != stream && other.is_ordered_with(stream));
        let (count, steps) = (implied.len() + new.len(), self.steps.entry(stream).or_default());
        if steps.try_reserve(count).is_err() {
            self.steps.retain(|_, steps| !steps.is_empty());
            return Err(error!(OutOfMemory, "no room to queue {count} more steps"));
        }
        let first = TICKETS.fetch_add(count as u64, Relaxed);
        steps.extend((first..).zip(implied.into_iter().map(Step::Wait).chain(new)));
        stream.count_queued(count as isize);
        self.advance();
        Ok(Point { stream, ticket: first + count as u64 - 1 })
    }

    fn pop(&mut self, stream: StreamId) {
        if self.steps.get_mut(&stream).is_some_and(|steps| steps.pop_front().is_some() && steps.is_empty()) {
            self.steps.remove(&stream);
        }
        stream.count_queued(-1);
    }

    /// Ends the waits that are over, and finds a thread for each step that can run.
    fn advance(&mut self) {
        let is_over = |state: &Self, step: &Step| matches!(step, Step::Wait(point) if state.has_reached(*point));
        while let Some((&stream, _)) = self.steps.iter().find(|(_, steps)| is_over(self, &steps[0].1)) {
            self.pop(stream);
        }
        let ready = self.steps.values().filter(|steps| is_ready(&steps[0].1)).count();
        while self.idle < ready && self.start_thread() {}
        if ready > 0 {
            QUEUE.get().has_work.notify_all();
        }
        QUEUE.get().has_advanced.notify_all();
    }

    fn start_thread(&mut self) -> bool {
        static WATCH_FORKS: Once = Once::new();
        WATCH_FORKS.call_once(|| process::around_forks(pause_threads, resume_threads));
        let has_started = detach("anyroc-stream".into(), STACK_BYTES, worker_loop);
        self.idle += usize::from(has_started);
        has_started
    }

    fn take_ready(&mut self) -> Option<(StreamId, Step)> {
        let fronts = self.steps.iter_mut().map(|(&stream, steps)| (stream, &mut steps[0]));
        let (stream, (_, step)) = fronts.filter(|(_, (_, step))| is_ready(step)).min_by_key(|(_, (age, _))| *age)?;
        Some((stream, std::mem::replace(step, Step::Taken)))
    }
}

fn is_ready(step: &Step) -> bool {
    matches!(step, Step::Work(_) | Step::HostFunction(_))
}

/// Adds steps, of which there is at least one, with nothing between them.
pub fn push(stream: StreamId, steps: Vec<Step>) -> Result<Point> {
    let has_room = |state: &State| state.steps.get(&stream).is_none_or(|steps| steps.len() < MAX_STEPS);
    let mut state = wait_until(lock(), |state| has_room(state) || IS_QUEUE_THREAD.get());
    // The last thread never exits, so it can do the work of any that the system refuses to start.
    let has_thread = state.idle > 0 || !state.steps.is_empty() || !steps.iter().any(is_ready) || state.start_thread();
    ensure!(has_thread, OutOfMemory, "the system refuses to start a thread for host functions");
    state.append(stream, steps)
}

/// Work that does nothing but keep something alive for earlier work.
pub fn keep(owned: impl Send + Sync + 'static) -> Work {
    Box::new(move |_| {
        let _owned = &owned;
        Ok(())
    })
}

/// Runs `work` now, or else queues it and gives its end.
pub fn submit(stream: StreamId, work: impl Fn(Stream) -> Result<()> + Send + Sync + 'static) -> Result<Option<Point>> {
    match stream.run_inline(|| work(IMMEDIATE)) {
        Some(outcome) => outcome.map(|()| None),
        None => push(stream, vec![Step::Work(Box::new(work))]).map(Some),
    }
}

/// Runs `work` on the calling thread, once the stream's earlier work is done.
pub fn run_in_order(stream: StreamId, mut work: impl FnMut() -> Result<()>) -> Result<()> {
    /// Unblocks the stream, even after a panic.
    struct PopOnDrop(StreamId);
    impl Drop for PopOnDrop {
        fn drop(&mut self) {
            let mut state = lock();
            state.pop(self.0);
            state.advance();
        }
    }
    if let Some(outcome) = stream.run_inline(&mut work) {
        return outcome;
    }
    refuse_deadlock()?;
    let Point { ticket, .. } = push(stream, vec![Step::Taken])?;
    drop(wait_until(lock(), |state| state.steps[&stream][0].0 == ticket));
    let _turn = PopOnDrop(stream);
    let _held = stream.lock();
    work()
}

/// Waits for the queued steps of the chosen streams.
pub fn wait_for(is_chosen: impl Fn(StreamId) -> bool) -> Result<()> {
    let ends = lock().ends(is_chosen);
    ends.into_iter().try_for_each(Point::wait)
}

pub fn wait_for_device() -> Result<()> {
    wait_for(|_| true).map(|()| streams::wait_for_running(|_| true))
}

pub fn has_steps(is_chosen: impl Fn(StreamId) -> bool) -> bool {
    lock().steps.keys().copied().any(is_chosen)
}

/// Keeps a kernel's fault for the next wait, as a GPU does. Any other failure is the call's own.
pub fn defer_fault(stream: StreamId, outcome: Result<()>) -> Result<()> {
    /// An illegal address, a failed assertion and a trap.
    const FAULTS: [ErrorKind; 3] = [ErrorKind::Hip(700), ErrorKind::Hip(710), ErrorKind::Hip(719)];
    match outcome {
        Err(fault) if FAULTS.contains(&fault.kind()) => _ = lock().failures.entry(stream).or_insert(fault),
        outcome => outcome?,
    }
    Ok(())
}

/// Gives the failure of a step of one of the chosen streams, once.
pub fn report_failure(is_chosen: impl Fn(StreamId) -> bool) -> Result<()> {
    let failure = lock().failures.extract_if(.., |&stream, _| is_chosen(stream)).next();
    failure.map_or(Ok(()), |(_, error)| Err(error))
}

impl Point {
    pub fn is_reached(self) -> bool {
        lock().has_reached(self)
    }

    pub fn wait(self) -> Result<()> {
        if !self.is_reached() {
            refuse_deadlock()?;
            drop(wait_until(lock(), |state| state.has_reached(self)));
        }
        Ok(())
    }

    /// The end of an earlier step of the same push.
    pub fn earlier_by(self, steps: usize) -> Self {
        Self { ticket: self.ticket - steps as u64, ..self }
    }
}

fn worker_loop() {
    IS_QUEUE_THREAD.set(true);
    let (queue, mut state) = (QUEUE.get(), lock());
    loop {
        if let Some((stream, step)) = state.take_ready() {
            state.idle -= 1;
            drop(state);
            let outcome = catch_unwind(AssertUnwindSafe(|| run(stream, step)));
            state = lock();
            if let Err(error) = outcome.unwrap_or_else(|payload| Err(Error::from_panic(payload))) {
                state.failures.entry(stream).or_insert(error.about("a call that was queued behind a host function"));
            }
            state.idle += 1;
            state.pop(stream);
            state.advance();
        } else if state.idle > MAX_IDLE_THREADS {
            state.idle -= 1;
            return;
        } else {
            state = queue.has_work.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
    }
}

fn run(stream: StreamId, step: Step) -> Result<()> {
    let (fork, _floats) = (&QUEUE.get().fork, StandardFloats::enter());
    let held = (fork.read(), stream.lock());
    match step {
        Step::Work(work) => work(IMMEDIATE),
        Step::HostFunction(function) => {
            drop(held);
            let outcome = function(IMMEDIATE);
            // It may be the last owner of a graph, and so of that graph's memory.
            let _unforked = fork.read();
            drop(function);
            outcome
        }
        Step::Wait(_) | Step::Taken => unreachable!("only ready steps are taken"),
    }
}

thread_local!(static PAUSE: ManuallyDrop<RefCell<Option<Guard<'static>>>> = const { ManuallyDrop::new(RefCell::new(None)) });

extern "C" fn pause_threads() {
    PAUSE.with(|pause| std::mem::forget(pause.replace(Some(QUEUE.get().fork.write()))));
}

extern "C" fn resume_threads() {
    PAUSE.with(|pause| drop(pause.take()));
}
