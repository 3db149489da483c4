//! The blocks that the caller has from `hipMalloc` and its relatives, so that a tensor which leaves one is refused.
//!
//! Every operand of every call is checked, so a range that has passed leaves a fingerprint in a table that is read
//! without a lock. A new block changes all fingerprints, since it may lie where a range passed before.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{PoisonError, RwLock};

use anyroc_core::ensure;
use anyroc_core::error::Result;

use super::current_device;

const FINGERPRINTS: usize = 2048;
const GOLDEN_RATIO: u64 = 0x9e37_79b9_7f4a_7c15;

/// Each block's start and end.
static BLOCKS: RwLock<BTreeMap<usize, usize>> = RwLock::new(BTreeMap::new());
static PASSED: [AtomicU64; FINGERPRINTS] = [const { AtomicU64::new(0) }; FINGERPRINTS];
/// 0 until there is a block.
static SALT: AtomicU64 = AtomicU64::new(0);

pub fn add(start: usize, bytes: usize) {
    let mut blocks = BLOCKS.write().unwrap_or_else(PoisonError::into_inner);
    // A framework may have released some of ours through the vendor's own interface.
    while let Some((&stale, _)) = blocks.range(..start + bytes).next_back().filter(|(_, end)| **end > start) {
        blocks.remove(&stale);
    }
    blocks.insert(start, start + bytes);
    SALT.fetch_add(GOLDEN_RATIO, Relaxed);
}

pub fn starts() -> Vec<usize> {
    BLOCKS.read().unwrap_or_else(PoisonError::into_inner).keys().copied().collect()
}

/// Forgets a block while `release` gives it back, unless that fails.
pub fn remove(start: usize, release: impl FnOnce() -> Result<()>) -> Result<()> {
    let end = BLOCKS.write().unwrap_or_else(PoisonError::into_inner).remove(&start);
    release().inspect_err(|_| end.into_iter().for_each(|end| add(start, end - start)))
}

/// Refuses a range that is reached from a pointer into a block, and does not stay inside that block.
#[inline(always)]
pub fn check(name: &str, pointer: usize, range: Range<usize>) -> Result<()> {
    let salt = SALT.load(Relaxed);
    if salt == 0 {
        return Ok(());
    }
    let extent = ((pointer - range.start).rotate_left(32) ^ range.len()) as u64;
    let product = u128::from(pointer as u64 ^ salt) * u128::from(extent ^ GOLDEN_RATIO);
    let fingerprint = (product >> 64) as u64 ^ product as u64;
    let slot = &PASSED[fingerprint as usize % FINGERPRINTS];
    if slot.load(Relaxed) == fingerprint {
        return Ok(());
    }
    look_up(name, pointer, range).map(|()| slot.store(fingerprint, Relaxed))
}

#[cold]
fn look_up(name: &str, pointer: usize, range: Range<usize>) -> Result<()> {
    let blocks = BLOCKS.read().unwrap_or_else(PoisonError::into_inner);
    let nearest = blocks.range(..=pointer).next_back().map(|(&start, &end)| start..end);
    drop(blocks);
    let is_exceeded =
        |block: &Range<usize>| pointer < block.end && (range.start < block.start || range.end > block.end);
    let Some(ours) = nearest.filter(is_exceeded) else { return Ok(()) };
    // The device's answer takes precedence, for the same reason as in `add`.
    let Some(block) = current_device()?.pointer_info(pointer)?.filter(|block| block.start == ours.start) else {
        return Ok(());
    };
    let (below, above, offset) = (pointer - range.start, range.end - pointer, pointer - block.start);
    ensure!(below <= offset, InvalidSize, "{name} reaches {below} bytes back, but its allocation starts {offset} back");
    let room = block.bytes - offset;
    ensure!(above <= room, InvalidSize, "{name}: {above} bytes run past the end of its allocation, {room} bytes on");
    Ok(())
}
