//! The readers-writer ticket lock that keeps a stream's work from overlapping.
//!
//! The standard locks would let a thread that makes long calls back to back starve the others, and cannot wait for their
//! holders without queueing behind them.

use std::sync::atomic::Ordering::{Acquire, Relaxed, SeqCst};
use std::sync::atomic::{AtomicU32, AtomicU64};
use std::sync::{Condvar, Mutex, PoisonError};

/// Both counters have the writers in their high half and the readers in their low half.
const WRITER: u64 = 1 << 32;
const READER: u64 = 1;

/// Enough spins to outlast a tiny call on another core.
const SPINS: usize = 256;

#[derive(Default)]
pub struct TicketLock {
    requests: AtomicU64,
    releases: AtomicU64,
    sleepers: AtomicU32,
    parking: Mutex<()>,
    released: Condvar,
    /// Only one writer at a time waits with a ticket. Otherwise every handover would go to a thread that is asleep.
    turnstile: Mutex<()>,
}

pub struct Guard<'a> {
    lock: &'a TicketLock,
    role: u64,
}

impl TicketLock {
    #[inline]
    pub fn write(&self) -> Guard<'_> {
        let releases = self.releases.load(Acquire);
        if self.requests.compare_exchange(releases, releases.wrapping_add(WRITER), Acquire, Relaxed).is_err() {
            self.write_contended();
        }
        Guard { lock: self, role: WRITER }
    }

    #[cold]
    fn write_contended(&self) {
        let _turn = self.turnstile.lock();
        let ticket = self.requests.fetch_add(WRITER, Relaxed);
        self.wait_until(|releases| releases == ticket);
    }

    #[inline]
    pub fn read(&self) -> Guard<'_> {
        let writers = self.requests.fetch_add(READER, Relaxed) / WRITER;
        if self.releases.load(Acquire) / WRITER != writers {
            self.wait_until(|releases| releases / WRITER == writers);
        }
        Guard { lock: self, role: READER }
    }

    /// Whether nobody holds the lock or has a ticket for it.
    pub fn is_free(&self) -> bool {
        self.releases.load(Acquire) == self.requests.load(Relaxed)
    }

    /// Waits for the writers that have a ticket now.
    pub fn wait_for_writers(&self) {
        let writers = self.requests.load(Relaxed) / WRITER;
        self.wait_until(|releases| (releases / WRITER).wrapping_sub(writers) as i32 >= 0);
    }

    #[inline(never)]
    fn wait_until(&self, is_due: impl Fn(u64) -> bool) {
        let is_due = || is_due(self.releases.load(SeqCst));
        for _ in 0..SPINS {
            if is_due() {
                return;
            }
            std::hint::spin_loop();
        }
        self.sleepers.fetch_add(1, SeqCst);
        let parked = self.parking.lock().unwrap_or_else(PoisonError::into_inner);
        drop(self.released.wait_while(parked, |_| !is_due()));
        self.sleepers.fetch_sub(1, Relaxed);
    }

    #[cold]
    fn wake_sleepers(&self) {
        drop(self.parking.lock());
        self.released.notify_all();
    }
}

impl Drop for Guard<'_> {
    #[inline]
    fn drop(&mut self) {
        self.lock.releases.fetch_add(self.role, SeqCst);
        if self.lock.sleepers.load(SeqCst) != 0 {
            self.lock.wake_sleepers();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_writer_is_alone_even_as_the_counters_wrap() {
        let start = || AtomicU64::new(0u64.wrapping_sub(100 * WRITER + 100 * READER));
        let (lock, holders) = (TicketLock { requests: start(), releases: start(), ..Default::default() }, start());
        holders.store(0, Relaxed);
        let hold = |guard: Guard| {
            let others = holders.fetch_add(guard.role, Relaxed);
            std::thread::yield_now();
            holders.fetch_sub(guard.role, Relaxed);
            if guard.role == WRITER { others == 0 } else { others < WRITER }
        };
        std::thread::scope(|scope| {
            for _ in 0..2 {
                scope.spawn(|| assert!((0..300).all(|_| hold(lock.write()))));
                scope.spawn(|| assert!((0..300).all(|_| hold(lock.read()))));
            }
        });
        assert!(lock.is_free());
    }
}
