//! Cache parameters, and the access order of bandwidth-bound kernels.
//!
//! One core cannot saturate the memory bus: its bandwidth depends on the cache lines that it has in flight. The
//! hardware prefetcher runs only so far ahead on each access stream, so a thread interleaves several.

use std::ops::Range;
use std::sync::LazyLock;

use crate::pool::{self, GRAIN_BYTES};
use crate::system_number;

pub const LINE: usize = 64;

/// The usual prefetch distance.
pub const PREFETCH_BYTES: usize = 1024;

pub fn l1_bytes() -> usize {
    static KIB: LazyLock<usize> = LazyLock::new(|| system_number("/sys/devices/system/cpu/cpu0/cache/index0/size", ""));
    KIB.max(32) << 10
}

/// Whether an output is too large to stay in the caches. Non-temporal stores then save reading each line first.
pub fn overflows(bytes: usize) -> bool {
    bytes >= if is_amd() { pool::threads().max(8) << 21 } else { pool::threads().max(4) << 20 }
}

/// Whether a call's tensors, of this many bytes in all, are likely to come from memory rather than from L3.
pub fn exceeds_l3(bytes: usize) -> bool {
    // A large L3 is shared with many other cores.
    static ROOM: LazyLock<usize> = LazyLock::new(|| {
        (system_number("/sys/devices/system/cpu/cpu0/cache/index3/size", "") << 9).clamp(4 << 20, 32 << 20)
    });
    bytes >= *ROOM
}

/// Whether they are worth prefetching for a copy. AMD's hardware streams from L3 faster alone.
pub fn needs_prefetch(bytes: usize) -> bool {
    !is_amd() || exceeds_l3(bytes)
}

/// The access streams that a thread interleaves, a power of two. AMD's cores do best with one.
static SEQUENCES: LazyLock<usize> = LazyLock::new(|| if is_amd() { 1 } else { 4 });

/// The prefetch distance in elements, for a kernel that uses [`pieces`]. Fewer streams need a longer distance.
#[inline(always)]
pub fn prefetch_distance<T>() -> usize {
    (4 * PREFETCH_BYTES / size_of::<T>()) >> SEQUENCES.trailing_zeros()
}

pub fn is_amd() -> bool {
    // The last four letters of "AuthenticAMD". In a virtual machine, asking takes microseconds.
    static IS_AMD: LazyLock<bool> = LazyLock::new(|| {
        #[cfg(target_arch = "x86_64")]
        return std::arch::x86_64::__cpuid(0).ecx == u32::from_le_bytes(*b"cAMD");
        #[cfg(not(target_arch = "x86_64"))]
        false
    });
    *IS_AMD
}

/// The range's numbers, round-robin from its equal parts.
#[inline(always)]
pub fn interleaved(range: Range<usize>) -> impl Iterator<Item = usize> {
    let shift = SEQUENCES.trailing_zeros();
    let (start, part) = (range.start, range.len() >> shift);
    (0..range.len())
        .map(move |at| start + if at < part << shift { at % (1 << shift) * part + (at >> shift) } else { at })
}

/// Covers a run of `T` with pieces, interleaved if it is long enough to come from memory.
#[inline(always)]
pub fn pieces<T>(len: usize) -> impl Iterator<Item = Range<usize>> {
    let piece = if len * size_of::<T>() < GRAIN_BYTES { GRAIN_BYTES.next_power_of_two() } else { PREFETCH_BYTES };
    let shift = (piece / size_of::<T>()).ilog2();
    interleaved(0..len.div_ceil(1 << shift)).map(move |number| number << shift..len.min((number + 1) << shift))
}

/// Whether element `at` is a whole number of cache lines into its row, for work done once per line.
#[inline(always)]
pub fn starts_line<T>(at: usize) -> bool {
    (at * size_of::<T>()).is_multiple_of(LINE)
}

/// The elements from `pointer` to the next start of a cache line.
#[inline(always)]
pub fn to_line_start<T>(pointer: *const T) -> usize {
    pointer.addr().wrapping_neg() % LINE / size_of::<T>()
}
