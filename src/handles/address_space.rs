//! The addresses that a program has reserved, and the memory that it has mapped there.
#![allow(unsafe_code)]

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use anyroc_core::device::{Access, Device, Physical};
use anyroc_core::error::Result;
use anyroc_core::{ensure, error};

use super::Object;

pub type PhysicalMemory = Arc<Pages>;

pub struct Pages {
    pub device: &'static dyn Device,
    pub bytes: usize,
    /// The program's `hipMemAllocationProp`.
    pub properties: [u64; 4],
    inner: Box<dyn Physical>,
    /// Its handle, and how many releases that takes.
    handle: Mutex<(usize, usize)>,
}

impl Pages {
    pub fn create(device: &'static dyn Device, bytes: usize, properties: [u64; 4]) -> Result<PhysicalMemory> {
        Ok(Arc::new(Self {
            device,
            bytes,
            properties,
            inner: device.create_physical(bytes)?,
            handle: Mutex::default(),
        }))
    }

    /// Gives its handle, which then needs one more release.
    pub fn retain(self: &Arc<Self>) -> Result<usize> {
        let (token, count) = &mut *self.handle.lock().unwrap_or_else(PoisonError::into_inner);
        if *count == 0 {
            *token = PhysicalMemory::table().insert(Arc::clone(self))?;
        }
        *count += 1;
        Ok(*token)
    }

    pub fn release(&self) -> Result<()> {
        let (token, count) = &mut *self.handle.lock().unwrap_or_else(PoisonError::into_inner);
        *count = count.saturating_sub(1);
        if *count == 0 { PhysicalMemory::table().remove(*token, "handle").map(drop) } else { Ok(()) }
    }
}

pub struct Mapping {
    end: usize,
    pub memory: PhysicalMemory,
    /// By device.
    pub access: BTreeMap<usize, Access>,
}

/// Both are by their starts.
pub struct AddressSpace {
    reservations: BTreeMap<usize, (usize, &'static dyn Device)>,
    mappings: BTreeMap<usize, Mapping>,
}

static HAS_RESERVATIONS: AtomicBool = AtomicBool::new(false);

pub fn address_space() -> MutexGuard<'static, AddressSpace> {
    static SPACE: Mutex<AddressSpace> =
        Mutex::new(AddressSpace { reservations: BTreeMap::new(), mappings: BTreeMap::new() });
    SPACE.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Refuses a range that starts in a reservation, unless it is all mapped and some device has that access.
pub fn check_access(name: &str, range: Range<usize>, needed: Access) -> Result<()> {
    if !HAS_RESERVATIONS.load(Ordering::Relaxed) {
        return Ok(());
    }
    let (space, mut at) = (address_space(), range.start);
    while at < range.end && space.reservation_end(range.start).is_some() {
        let mapping = space.mapping_at(at).map_err(|error| error.about(name))?;
        let is_allowed = mapping.access.values().any(|&access| access >= needed);
        ensure!(is_allowed, InvalidPointer, "{name}: hipMemSetAccess has not allowed that at {at:#x}");
        at = mapping.end;
    }
    Ok(())
}

impl AddressSpace {
    fn reservation_end(&self, address: usize) -> Option<usize> {
        self.reservations.range(..=address).next_back().map(|(_, &(end, _))| end).filter(|&end| address < end)
    }

    pub fn mapping_at(&self, address: usize) -> Result<&Mapping> {
        let nearest = self.mappings.range(..=address).next_back().map(|(_, mapping)| mapping);
        nearest
            .filter(|mapping| address < mapping.end)
            .ok_or_else(|| error!(InvalidPointer, "{address:#x} is not mapped"))
    }

    fn has_mappings_in(&self, range: &Range<usize>) -> bool {
        self.mappings.range(..range.end).next_back().is_some_and(|(_, mapping)| mapping.end > range.start)
    }

    /// The mappings that make up a range, which is not empty.
    fn whole_mappings(&self, range: Range<usize>) -> Result<Vec<Range<usize>>> {
        let (mut found, mut at) = (Vec::new(), range.start);
        while let Some(mapping) = self.mappings.get(&at).filter(|_| at < range.end) {
            found.push(at..mapping.end);
            at = mapping.end;
        }
        ensure!(at == range.end, InvalidPointer, "{range:x?} is not made of whole mappings");
        Ok(found)
    }

    pub fn reserve(
        &mut self,
        device: &'static dyn Device,
        bytes: usize,
        alignment: usize,
        hint: usize,
    ) -> Result<usize> {
        let start = device.reserve(bytes, alignment, hint)?;
        self.reservations.insert(start, (start + bytes, device));
        HAS_RESERVATIONS.store(true, Ordering::Relaxed);
        Ok(start)
    }

    pub fn unreserve(&mut self, range: Range<usize>) -> Result<()> {
        let known = self.reservations.get(&range.start).filter(|(end, _)| *end == range.end);
        let &(_, device) = known.ok_or_else(|| error!(InvalidPointer, "{range:x?} is not a whole reservation"))?;
        ensure!(!self.has_mappings_in(&range), InvalidValue, "a part of {range:x?} is still mapped");
        // SAFETY: both conditions have just been checked.
        unsafe { device.unreserve(range.clone())? };
        self.reservations.remove(&range.start);
        Ok(())
    }

    pub fn map(&mut self, range: Range<usize>, memory: PhysicalMemory, offset: usize) -> Result<()> {
        let (granularity, bytes) = (memory.device.granularity(false)?, memory.bytes);
        let is_aligned = [range.start, range.len(), offset].iter().all(|part| part.is_multiple_of(granularity));
        ensure!(is_aligned, InvalidSize, "ptr, size and offset must be multiples of {granularity}");
        let fits = offset.checked_add(range.len()).is_some_and(|end| end <= bytes);
        ensure!(fits, InvalidSize, "{} bytes from offset {offset} leave the memory's {bytes}", range.len());
        // Reservations that touch serve as one.
        let ends = std::iter::successors(self.reservation_end(range.start), |&end| self.reservation_end(end));
        ensure!(ends.last().is_some_and(|end| range.end <= end), InvalidPointer, "{range:x?} is not reserved");
        ensure!(!self.has_mappings_in(&range), InvalidPointer, "a part of {range:x?} is mapped already");
        // SAFETY: the range is reserved and free.
        unsafe { memory.inner.map(range.clone(), offset)? };
        self.mappings.insert(range.start, Mapping { end: range.end, memory, access: BTreeMap::new() });
        Ok(())
    }

    /// # Safety
    /// Nothing may use the range afterwards.
    pub unsafe fn unmap(&mut self, range: Range<usize>) -> Result<()> {
        self.whole_mappings(range)?.into_iter().try_for_each(|part| {
            // SAFETY: the part is a whole mapping, which the caller gives up.
            unsafe { self.mappings[&part.start].memory.device.unmap(part.clone())? };
            self.mappings.remove(&part.start);
            Ok(())
        })
    }

    pub fn set_access(&mut self, range: Range<usize>, device: &dyn Device, access: Access) -> Result<()> {
        self.whole_mappings(range)?.into_iter().try_for_each(|part| {
            // SAFETY: the part is mapped.
            unsafe { device.set_access(part.clone(), access)? };
            self.mappings.entry(part.start).and_modify(|mapping| _ = mapping.access.insert(device.ordinal(), access));
            Ok(())
        })
    }
}
