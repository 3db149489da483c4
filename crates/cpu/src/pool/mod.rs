//! The thread pool. The caller works too, and never waits for a worker that has not started.
//!
//! Each thread begins on its own even share of the tasks, so that it gets the same data from call to call, and then
//! steals from the others.
//!
//! Concurrent jobs share the workers. A job starts with those that are idle, up to its even share, and gets more when
//! another job ends. Workers and callers together are kept within the thread count.
//!
//! A host that has threads of its own, such as OpenMP's, can run the jobs on those. Each caller then gets its own team.
#![allow(unsafe_code)]

mod placement;
#[cfg(test)]
mod tests;

use std::any::Any;
use std::cell::Cell;
use std::ffi::{c_uint, c_void};
use std::ops::Range;
use std::panic::{self, AssertUnwindSafe};
use std::ptr::null_mut;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::atomic::{AtomicPtr, AtomicUsize};
use std::sync::{Arc, LazyLock, Mutex, PoisonError};
use std::thread;
use std::time::{Duration, Instant};

use anyroc_core::config::CONFIG;
use anyroc_core::host::process::PerProcess;
use anyroc_core::host::thread::{Parker, detach, this_thread};
use anyroc_core::host::{StandardFloats, affinity};

use self::placement::{Placement, current_cpu};

const MAX_THREADS: usize = 1024;
const STACK_BYTES: usize = 2 << 20;

/// How long an idle worker spins and yields before it parks. It spans the gap between the layers of a network.
const YIELD_TIME: Duration = Duration::from_micros(500);

/// How long a waiting thread spins before it yields. On a busy machine, a yield can take milliseconds.
const SPIN_TIME: Duration = Duration::from_micros(50);

/// Calls a function with its argument on at most so many threads, and returns when all have. It is `GOMP_parallel`.
pub type Fork = unsafe extern "C" fn(unsafe extern "C" fn(*mut c_void), *mut c_void, c_uint, c_uint);

/// 0 and null unless the host has set them.
static HOST_THREADS: AtomicUsize = AtomicUsize::new(0);
static HOST_FORK: AtomicPtr<()> = AtomicPtr::new(null_mut());

/// Gives later jobs this many threads, or the default for 0, and runs them through `fork` or else on our own.
///
/// # Safety
/// `fork` must do what [`Fork`] says, from any thread, for as long as it is set.
pub unsafe fn set_host_threads(threads: usize, fork: Option<Fork>) {
    HOST_THREADS.store(threads.min(MAX_THREADS), Relaxed);
    HOST_FORK.store(fork.map_or(null_mut(), |fork| fork as *mut ()), Release);
}

/// The most threads that a job can have, the caller included. The host may change it at any time.
pub fn threads() -> usize {
    static THREADS: LazyLock<usize> =
        LazyLock::new(|| CONFIG.threads.unwrap_or_else(affinity::cpu_count).min(MAX_THREADS));
    match HOST_THREADS.load(Relaxed) {
        0 => *THREADS,
        threads => threads,
    }
}

/// The threads worth using when each should get at least `grain` of the `work`.
#[inline]
pub fn threads_for(work: usize, grain: usize) -> usize {
    if work / 2 < grain { 1 } else { threads().min(work / grain) }
}

/// Calls `work(task, thread)` once for each task. Calls that overlap in time have different `thread`s, all below
/// `threads`, so that number can pick a part of the scratch memory. A panic in a task comes back to the caller.
#[inline]
pub fn run(threads: usize, tasks: usize, work: impl Fn(usize, usize) + Sync) {
    run_by_thread(threads, tasks, |tasks, thread| tasks.for_each(|task| work(task, thread)));
}

/// Like [`run`], but calls `work` once per thread, so that it can keep things from one of its tasks to the next.
#[inline]
pub fn run_by_thread(threads: usize, tasks: usize, work: impl Fn(Tasks, usize) + Sync) {
    if threads < 2 || tasks < 2 || !run_parallel(threads.min(tasks), tasks, &work) {
        work(Tasks { cursors: &[], tasks, victim: 0, unvisited: 0..tasks }, 0);
    }
}

/// Covers `0..len` with ranges of `chunk` and a shorter last one, as [`run`] does with tasks.
#[inline]
pub fn run_chunks(threads: usize, len: usize, chunk: usize, work: impl Fn(Range<usize>, usize) + Sync) {
    run(threads, len.div_ceil(chunk), |task, thread| work(task * chunk..len.min((task + 1) * chunk), thread));
}

/// Handing work to another thread takes about as long as moving this many bytes.
pub const GRAIN_BYTES: usize = 96 << 10;

/// The threads worth using for a bandwidth-bound job that reads and writes this many bytes.
pub fn threads_for_bytes(bytes: usize) -> usize {
    threads_for(bytes, GRAIN_BYTES)
}

/// Covers `0..count` with a few ranges per thread, so that the others can steal from one that falls behind.
#[inline]
pub fn parallel_for(threads: usize, count: usize, work: impl Fn(Range<usize>, usize) + Sync) {
    if threads == 1 { work(0..count, 0) } else { run_chunks(threads, count, count.div_ceil(8 * threads), work) }
}

/// The `index`th of `parts` nearly equal ranges that cover `0..len`.
#[inline]
pub fn share(len: usize, parts: usize, index: usize) -> Range<usize> {
    let start = |index: usize| len / parts * index + index.min(len % parts);
    start(index)..start(index + 1)
}

/// Keeps its value off the cache lines of its neighbours.
#[derive(Default)]
#[repr(align(128))]
struct CachePadded<T>(T);

/// Claims tasks for one thread. They mostly come in runs of consecutive numbers.
pub struct Tasks<'a> {
    cursors: &'a [CachePadded<AtomicUsize>],
    tasks: usize,
    victim: usize,
    /// The shares still to visit, or the tasks themselves for a thread that works alone.
    unvisited: Range<usize>,
}

impl Iterator for Tasks<'_> {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        if self.cursors.is_empty() { self.unvisited.next() } else { self.claim() }
    }
}

impl Tasks<'_> {
    fn claim(&mut self) -> Option<usize> {
        while !self.unvisited.is_empty() {
            let (cursor, end) = (&self.cursors[self.victim].0, share(self.tasks, self.cursors.len(), self.victim).end);
            if cursor.load(Relaxed) < end
                && let task = cursor.fetch_add(1, Relaxed)
                && task < end
            {
                return Some(task);
            }
            self.victim = (self.victim + 1) % self.cursors.len();
            self.unvisited.start += 1;
        }
        None
    }
}

struct Job<'a> {
    work: &'a (dyn Fn(Tasks, usize) + Sync),
    tasks: usize,
    /// The next task of each thread's share.
    cursors: &'a [CachePadded<AtomicUsize>],
    panic: Mutex<Option<Box<dyn Any + Send>>>,
    caller_cpu: Option<usize>,
}

impl<'a> Job<'a> {
    fn new(work: &'a (dyn Fn(Tasks, usize) + Sync), tasks: usize, cursors: &'a [CachePadded<AtomicUsize>]) -> Self {
        for (victim, cursor) in cursors.iter().enumerate() {
            cursor.0.store(share(tasks, cursors.len(), victim).start, Relaxed);
        }
        Self { work, tasks, cursors, panic: Mutex::new(None), caller_cpu: current_cpu() }
    }

    fn run_tasks(&self, thread: usize) {
        let tasks =
            Tasks { cursors: self.cursors, tasks: self.tasks, victim: thread, unvisited: 0..self.cursors.len() };
        let outcome = panic::catch_unwind(AssertUnwindSafe(|| (self.work)(tasks, thread)));
        if let (Err(cause), Ok(mut slot)) = (outcome, self.panic.lock()) {
            *slot = Some(cause);
        }
    }
}

#[derive(Default)]
struct Worker {
    mailbox: CachePadded<Mailbox>,
    parker: Parker,
}

#[derive(Default)]
struct Mailbox {
    /// 0, or the address of a job on offer, to which the worker adds [`TAKEN`] while it runs it.
    job: AtomicUsize,
    /// The worker's number within that job.
    thread: AtomicUsize,
}

const TAKEN: usize = 1;

/// A running job, and the thread numbers that it has yet to fill.
struct Vacancy {
    job: usize,
    threads: Range<usize>,
}

/// Only the holder of its lock makes offers.
#[derive(Default)]
struct Pool {
    workers: Arc<[Arc<Worker>]>,
    jobs: Vec<Vacancy>,
}

static POOL: PerProcess<Mutex<Pool>> = PerProcess::new(Mutex::default);

/// Does nothing and returns false if the host's threads are in use.
fn run_parallel(threads: usize, tasks: usize, work: &(dyn Fn(Tasks, usize) + Sync)) -> bool {
    // SAFETY: the word is null or a `Fork`, which is how an `Option` of one is laid out.
    if let Some(fork) = unsafe { std::mem::transmute::<*mut (), Option<Fork>>(HOST_FORK.load(Acquire)) } {
        return run_on_host(fork, threads, tasks, work);
    }
    let (threads, pool) = (threads.min(self::threads()), || POOL.get().lock().unwrap_or_else(PoisonError::into_inner));
    let cursors = Vec::from_iter((0..threads).map(|_| CachePadded::default()));
    let job = Job::new(work, tasks, &cursors);
    let offer = (&raw const job).expose_provenance();
    pool().start(Vacancy { job: offer, threads: 1..threads });
    job.run_tasks(0);
    let workers = pool().close(offer);
    for mailbox in workers.iter().map(|worker| &worker.mailbox.0.job) {
        if mailbox.load(Acquire) & !TAKEN == offer && mailbox.compare_exchange(offer, 0, Acquire, Acquire).is_err() {
            wait_until(|| mailbox.load(Acquire) != offer + TAKEN, thread::yield_now);
        }
    }
    pool().finish(offer);
    job.panic.into_inner().unwrap_or_default().is_none_or(|cause| panic::resume_unwind(cause))
}

thread_local! {
    static IS_IN_HOST_JOB: Cell<bool> = const { Cell::new(false) };
}

/// Does nothing and returns false within another job.
fn run_on_host(fork: Fork, threads: usize, tasks: usize, work: &(dyn Fn(Tasks, usize) + Sync)) -> bool {
    struct Team<'a> {
        job: Job<'a>,
        caller: usize,
        next_thread: AtomicUsize,
    }

    unsafe extern "C" fn join(team: *mut c_void) {
        // SAFETY: the team below outlives the fork.
        let Team { job, caller, next_thread } = unsafe { &*team.cast::<Team>() };
        let thread = if this_thread() == *caller { 0 } else { next_thread.fetch_add(1, Relaxed) };
        if thread < job.cursors.len() {
            let _floats = StandardFloats::enter();
            IS_IN_HOST_JOB.set(true);
            job.run_tasks(thread);
            IS_IN_HOST_JOB.set(false);
        }
    }

    let all = self::threads();
    if all < 2 || IS_IN_HOST_JOB.get() {
        return false;
    }
    let cursors = Vec::from_iter((0..threads.min(all)).map(|_| CachePadded::default()));
    let team = Team { job: Job::new(work, tasks, &cursors), caller: this_thread(), next_thread: AtomicUsize::new(1) };
    // SAFETY: the host vouches for `fork`. Every job asks for all threads, since libgomp ends those that a team omits.
    unsafe { fork(join, (&raw const team).cast_mut().cast(), all as c_uint, 0) };
    team.job.panic.into_inner().unwrap_or_default().is_none_or(|cause| panic::resume_unwind(cause))
}

impl Pool {
    fn start(&mut self, vacancy: Vacancy) {
        self.grow_to(if self.jobs.is_empty() { vacancy.threads.end } else { threads() });
        self.jobs.push(vacancy);
        self.make_offers();
    }

    /// Ends the offers for a job, and gives the workers that may have one.
    fn close(&mut self, job: usize) -> Arc<[Arc<Worker>]> {
        self.jobs.iter_mut().filter(|vacancy| vacancy.job == job).for_each(|vacancy| vacancy.threads.end = 0);
        Arc::clone(&self.workers)
    }

    fn finish(&mut self, job: usize) {
        self.jobs.retain(|vacancy| vacancy.job != job);
        if !self.jobs.is_empty() {
            self.make_offers();
        }
    }

    /// Each idle worker goes to the job with the fewest threads. A lone job so always gets the same workers in order.
    fn make_offers(&mut self) {
        let is_idle = |worker: &&Arc<Worker>| worker.mailbox.0.job.load(Acquire) == 0;
        let busy =
            if self.jobs.len() > 1 { self.workers.len() - self.workers.iter().filter(is_idle).count() } else { 0 };
        let (room, share) = (threads().saturating_sub(self.jobs.len() + busy), threads().div_ceil(self.jobs.len()));
        for worker in self.workers.iter().filter(is_idle).take(room) {
            let open = self.jobs.iter_mut().filter(|vacancy| vacancy.threads.start < vacancy.threads.end.min(share));
            let Some(Vacancy { job, threads }) = open.min_by_key(|vacancy| vacancy.threads.start) else { return };
            worker.mailbox.0.thread.store(threads.start, Relaxed);
            worker.mailbox.0.job.store(*job, Release);
            worker.parker.unpark();
            threads.start += 1;
        }
    }

    /// There are fewer threads if the system refuses to start one.
    fn grow_to(&mut self, threads: usize) {
        if self.workers.len() + 1 >= threads {
            return;
        }
        let started = (self.workers.len() + 1..threads).map_while(|index| {
            let worker = Arc::<Worker>::default();
            let own = Arc::clone(&worker);
            detach(format!("anyroc-{index}"), STACK_BYTES, move || worker_loop(&own)).then_some(worker)
        });
        self.workers = self.workers.iter().cloned().chain(started).collect();
    }
}

fn worker_loop(Worker { mailbox: CachePadded(mailbox), parker }: &Worker) {
    let mut placement = Placement::default();
    loop {
        wait_until(|| mailbox.job.load(Relaxed) != 0, || parker.park());
        let offer = mailbox.job.load(Relaxed);
        if offer != 0 && mailbox.job.compare_exchange(offer, offer + TAKEN, Acquire, Relaxed).is_ok() {
            // SAFETY: the caller keeps a job alive until it has withdrawn the offer or seen the mailbox emptied.
            let job = unsafe { &*std::ptr::with_exposed_provenance::<Job>(offer) };
            if let Some(cpu) = job.caller_cpu {
                placement.avoid(cpu);
            }
            job.run_tasks(mailbox.thread.load(Relaxed));
            mailbox.job.store(0, Release);
        }
    }
}

/// Spins, then yields between its spins, and at last calls `park` between them.
fn wait_until(done: impl Fn() -> bool, park: impl Fn()) {
    let spin = |_| {
        std::hint::spin_loop();
        done()
    };
    let mut since = None;
    while !(0..128).any(spin) {
        match since.get_or_insert_with(Instant::now).elapsed() {
            waited if waited >= YIELD_TIME => park(),
            waited if waited >= SPIN_TIME => thread::yield_now(),
            _ => {}
        }
    }
}
