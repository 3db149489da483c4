//! Keeps a worker off its caller's CPU.
//!
//! If no CPU is idle, Linux often wakes a thread on that of its waker, and then sees nothing to balance. That happens for
//! 200 ms after every parallel region of LLVM's or Intel's OpenMP, whose workers spin meanwhile but would yield.
#![allow(unsafe_code)]

use std::time::{Duration, Instant};

/// Where all CPUs are really busy, moving more often would only cost time.
const MIN_STAY: Duration = Duration::from_millis(5);

pub fn current_cpu() -> Option<usize> {
    // SAFETY: the call takes nothing.
    usize::try_from(unsafe { libc::sched_getcpu() }).ok()
}

/// When this thread last moved.
#[derive(Default)]
pub struct Placement(Option<Instant>);

impl Placement {
    /// Moves this thread if it is on `cpu` and may use another. Its affinity is the same afterwards.
    pub fn avoid(&mut self, cpu: usize) {
        if current_cpu() != Some(cpu)
            || cpu >= libc::CPU_SETSIZE as usize
            || self.0.is_some_and(|last| last.elapsed() < MIN_STAY)
        {
            return;
        }
        self.0 = Some(Instant::now());
        // SAFETY: a set is plain bits, `cpu` is within it, and each call gets the set's own size.
        unsafe {
            let (mut allowed, size): (libc::cpu_set_t, _) = (std::mem::zeroed(), size_of::<libc::cpu_set_t>());
            if libc::sched_getaffinity(0, size, &raw mut allowed) == 0 && libc::CPU_COUNT(&allowed) > 1 {
                let mut others = allowed;
                libc::CPU_CLR(cpu, &mut others);
                libc::sched_setaffinity(0, size, &raw const others);
                libc::sched_setaffinity(0, size, &raw const allowed);
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn moving_keeps_the_affinity() {
        let allowed = || {
            std::fs::read_to_string("/proc/thread-self/status")
                .unwrap()
                .lines()
                .find(|line| line.starts_with("Cpus_allowed:"))
                .map(String::from)
        };
        let (before, mut placement) = (allowed(), Placement::default());
        while placement.0.is_none() {
            placement.avoid(current_cpu().unwrap());
        }
        assert!(before.is_some());
        assert_eq!(allowed(), before);
    }
}
