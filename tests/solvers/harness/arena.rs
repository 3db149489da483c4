//! A case's operands in one block of device memory, with guard zones around each, and a stream to work on.
#![allow(unsafe_code)]

use std::ffi::CStr;
use std::ops::Range;

use anyroc::backend;
use anyroc_core::device::{Device, MemoryKind, StreamOptions, Transfer};
use anyroc_core::error::Result;
use anyroc_core::solver::Stream;
use anyroc_core::tensor::{Output, VECTOR_BYTES};

use super::estimate::Allowance;
use super::{Operand, Random};

const GUARD_BYTES: usize = 2048;

pub fn device() -> &'static dyn Device {
    backend::active().and_then(|backend| backend.device(0)).expect("a back end starts")
}

pub(super) struct Arena<'a> {
    operands: &'a [Operand],
    /// Each operand's bytes within the block.
    places: Vec<Range<usize>>,
    /// The block as each run finds it.
    image: Vec<u8>,
    address: usize,
    stream: Stream,
}

impl<'a> Arena<'a> {
    pub(super) fn new(operands: &'a [Operand], random: &mut Random) -> Self {
        let (mut image, mut places) = (Vec::new(), Vec::new());
        let aligned = !random.one_in(4);
        for operand in operands {
            let alignment = if aligned || random.one_in(3) { VECTOR_BYTES } else { operand.element_size() };
            let start = image.len() + GUARD_BYTES + if random.one_in(2) { 0 } else { alignment * random.between(1, 7) };
            let end = start + operand.bytes();
            image.resize((end + GUARD_BYTES).next_multiple_of(256), operand.filler());
            operand.write(&mut image[start..end]);
            places.push(start..end);
        }
        let address = device().allocate(MemoryKind::Device, image.len()).expect("the case fits on the device");
        for (operand, place) in operands.iter().zip(&places) {
            let Some(target) = operand.target else { continue };
            for pointer in image[place.clone()].as_chunks_mut().0 {
                *pointer = (address + places[target].start + usize::from_le_bytes(*pointer)).to_le_bytes();
            }
        }
        let stream = device().create_stream(StreamOptions { non_blocking: true, priority: 0 }).expect("a new stream");
        Self { operands, places, image, address, stream }
    }

    /// In the order of the operands.
    pub(super) fn buffers(&self) -> Vec<Output> {
        // SAFETY: each range is aligned for its elements and lies in the block, which only `run` uses.
        self.places.iter().map(|place| unsafe { Output::new(self.address + place.start, place.len()) }).collect()
    }

    /// The block after `work`. Only the stream orders the three steps, so work that strays from it shows.
    pub(super) fn run(&self, work: impl FnOnce(Stream) -> Result<()>) -> Result<Vec<u8>> {
        let (device, bytes) = (device(), self.image.len());
        let mut after = vec![0; bytes];
        // SAFETY: both sides hold `bytes`, and the copy is done with host memory when it returns.
        unsafe { device.copy(Transfer::linear(self.address, self.image.as_ptr() as usize, bytes), self.stream) }?;
        let closed = PoisonedGuards::of(self);
        work(self.stream)?;
        drop(closed);
        // SAFETY: as above.
        unsafe { device.copy(Transfer::linear(after.as_mut_ptr() as usize, self.address, bytes), self.stream) }?;
        device.synchronize_stream(self.stream)?;
        Ok(after)
    }

    pub(super) fn values(&self, after: &[u8]) -> Vec<Vec<f64>> {
        self.operands
            .iter()
            .zip(&self.places)
            .map(|(operand, place)| operand.values_in(&after[place.clone()]))
            .collect()
    }

    /// Says what is wrong with the block after a run.
    pub(super) fn check(&self, mut after: Vec<u8>, allowance: Allowance) -> Result<(), String> {
        for (operand, place) in self.operands.iter().zip(&self.places) {
            operand.check_and_undo(&mut after[place.clone()], allowance)?;
        }
        if after == self.image {
            return Ok(());
        }
        let changed = after.iter().zip(&self.image).take_while(|(after, before)| after == before).count();
        let nearest = self.places.iter().rposition(|place| place.start <= changed + GUARD_BYTES).unwrap_or(0);
        let (name, place) = (self.operands[nearest].name, &self.places[nearest]);
        let byte = changed as isize - place.start as isize;
        Err(format!("byte {byte} of {name}, which has {}, is no part of an output but changed", place.len()))
    }
}

/// While it lasts, AddressSanitizer reports any access to the guard zones. They cannot show a read by themselves.
struct PoisonedGuards<'a>(&'a Arena<'a>);

impl<'a> PoisonedGuards<'a> {
    fn of(arena: &'a Arena) -> Self {
        mark(c"__asan_poison_memory_region", arena.address, arena.image.len());
        arena.places.iter().for_each(|place| mark(UNPOISON, arena.address + place.start, place.len()));
        Self(arena)
    }
}

impl Drop for PoisonedGuards<'_> {
    fn drop(&mut self) {
        mark(UNPOISON, self.0.address, self.0.image.len());
    }
}

const UNPOISON: &CStr = c"__asan_unpoison_memory_region";

/// Calls one of AddressSanitizer's functions on a range, if the program has it.
fn mark(function: &CStr, address: usize, bytes: usize) {
    // SAFETY: both functions have this type, and change only the sanitizer's record of the range.
    unsafe {
        let found: Option<unsafe extern "C" fn(usize, usize)> =
            std::mem::transmute(libc::dlsym(libc::RTLD_DEFAULT, function.as_ptr()));
        found.inspect(|function| function(address, bytes));
    }
}

impl Drop for Arena<'_> {
    fn drop(&mut self) {
        // An error that makes these fail was reported by the run that caused it.
        let _ = device().destroy_stream(self.stream);
        // SAFETY: the buffers are not used after their arena.
        let _ = unsafe { device().free(self.address) };
    }
}

#[test]
fn a_wrong_element_and_any_stray_write_are_errors() {
    use anyroc_core::device::Region;
    use anyroc_core::solver::Accuracy;
    use anyroc_core::tensor::DataType;

    use super::Placement;

    let placement = Placement::new(DataType::I8, 0, [(2, 2)]);
    let operands =
        [Operand::poisoned("x", placement.clone()), Operand::poisoned("y", placement).expecting_bits(vec![7; 2])];
    let arena = Arena::new(&operands, &mut Random::new(0));
    let [x, y] = [0, 1].map(|at| arena.buffers()[at].address());
    let verdict = |addresses: &[usize]| {
        // SAFETY: every address is in the block.
        let write = |stream, address| unsafe { device().set(Region { address, pitch: 1 }, &[7], 1, 1, stream) };
        let after = arena.run(|stream| addresses.iter().try_for_each(|&address| write(stream, address)));
        arena.check(after.unwrap(), Allowance { accuracy: Accuracy::Exact, spreads_nan: false })
    };
    assert_eq!(verdict(&[y, y + 2]), Ok(()));
    assert!(verdict(&[y]).unwrap_err().contains("1 of 2 elements of y"));
    for (stray, place) in [(y + 1, "byte 1 of y"), (y - 1, "byte -1 of y"), (y + 3, "byte 3 of y"), (x, "byte 0 of x")]
    {
        assert!(verdict(&[y, y + 2, stray]).unwrap_err().contains(place), "{place}");
    }
}
