//! The operands of a case in device memory. Their elements are small integers, so that sums are exact, and follow from
//! their offsets, so that the reference needs no copy of them.
#![allow(unsafe_code)]

use std::cell::{Ref, RefCell};

use anyroc_core::device::{Device, MemoryKind, Transfer};
use anyroc_core::error::Result;
use anyroc_core::solver::Stream;
use anyroc_core::tensor::{DataType, Output};
use anyroc_core::{ensure, error};
use half::{bf16, f16};
use num_complex::Complex64;

pub struct Array {
    pub data_type: DataType,
    pub len: usize,
    pub content: Content,
}

#[derive(Clone, Copy)]
pub enum Content {
    /// Filled by [`value`].
    Random,
    /// NaN, so that a result which was never written shows.
    Unwritten,
    All(Complex64),
    /// Addresses in an earlier array, `step` bytes apart.
    Pointers {
        array: usize,
        step: usize,
    },
}

impl Array {
    fn bytes(&self) -> usize {
        self.len * self.data_type.size()
    }
}

/// Mixes the bits of a number, by Fibonacci hashing.
pub fn hash(number: usize) -> usize {
    let mixed = number.wrapping_mul(0x9e37_79b9_7f4a_7c15);
    (mixed ^ mixed >> 32).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 32
}

/// Which of the numbers from -2 to 2 a real element, or a part of a complex one, is.
fn digit(array: usize, part: usize) -> usize {
    (hash(4 * part + array) * 5) >> 32
}

fn fill_with_digits<const BYTES: usize>(host: &mut [u8], array: usize, digits: &[Vec<u8>; 5]) {
    let parts = host.as_chunks_mut::<BYTES>().0.iter_mut().enumerate();
    parts.for_each(|(part, bytes)| bytes.copy_from_slice(&digits[digit(array, part)][..BYTES]));
}

pub fn value(array: usize, offset: usize, data_type: DataType) -> Complex64 {
    let part = |at| digit(array, at) as f64 - 2.0;
    if data_type.is_complex() { Complex64::new(part(2 * offset), part(2 * offset + 1)) } else { part(offset).into() }
}

fn encode(number: f64, data_type: DataType) -> Vec<u8> {
    match data_type {
        DataType::F16 => f16::from_f64(number).to_ne_bytes().into(),
        DataType::Bf16 => bf16::from_f64(number).to_ne_bytes().into(),
        DataType::F32 => (number as f32).to_ne_bytes().into(),
        DataType::I8 => (number.round_ties_even() as i8).to_ne_bytes().into(),
        DataType::I32 => (number.round_ties_even() as i32).to_ne_bytes().into(),
        _ => number.to_ne_bytes().into(),
    }
}

fn encode_whole(number: Complex64, data_type: DataType) -> Vec<u8> {
    let parts = [number.re, number.im].into_iter().take(1 + usize::from(data_type.is_complex()));
    parts.flat_map(|part| encode(part, data_type.part())).collect()
}

/// The element at an offset of an array in host memory.
pub fn decode(bytes: &[u8], offset: usize, data_type: DataType) -> Complex64 {
    use bytemuck::pod_read_unaligned as read;
    let part = |at: usize| {
        let bytes = &bytes[at * data_type.part().size()..][..data_type.part().size()];
        match data_type.part() {
            DataType::F16 => read::<f16>(bytes).to_f64(),
            DataType::Bf16 => read::<bf16>(bytes).to_f64(),
            DataType::F32 => read::<f32>(bytes).into(),
            DataType::I8 => read::<i8>(bytes).into(),
            DataType::I32 => read::<i32>(bytes).into(),
            _ => read::<f64>(bytes),
        }
    };
    if data_type.is_complex() { Complex64::new(part(2 * offset), part(2 * offset + 1)) } else { part(offset).into() }
}

pub fn rounded(number: Complex64, data_type: DataType) -> Complex64 {
    decode(&encode_whole(number, data_type), 0, data_type)
}

/// Buffers that tell the arrays apart, and must not be run on.
pub fn placeholders(arrays: &[Array]) -> Vec<Output> {
    // SAFETY: they only serve to write a call's command line.
    (1..=arrays.len()).map(|at| unsafe { Output::new(at, 1) }).collect()
}

fn zeroed(bytes: usize) -> Result<Vec<u8>> {
    bytemuck::try_zeroed_vec(bytes).map_err(|()| error!(OutOfMemory, "the host cannot provide {bytes} bytes"))
}

pub struct Buffers<'a> {
    device: &'a dyn Device,
    arrays: &'a [Array],
    pub blocks: Vec<Output>,
    /// Room for any one array. Fresh pages for each copy would take longer than the copy.
    host: RefCell<Vec<u8>>,
}

impl<'a> Buffers<'a> {
    pub fn new(device: &'a dyn Device, arrays: &'a [Array]) -> Result<Self> {
        // The host holds a copy of one array at a time, in the same memory if the device is the CPU.
        let largest = arrays.iter().map(Array::bytes).max().unwrap_or(0);
        let (needed, (free, _)) = (arrays.iter().map(Array::bytes).sum::<usize>() + largest, device.memory_info()?);
        ensure!(
            needed <= free,
            OutOfMemory,
            "it needs {} MiB of memory, and {} MiB are free",
            needed >> 20,
            free >> 20
        );
        let mut buffers = Self { device, arrays, blocks: Vec::new(), host: zeroed(largest)?.into() };
        for (at, array) in arrays.iter().enumerate() {
            let address = device.allocate(MemoryKind::Device, array.bytes().max(1))?;
            // SAFETY: the block is aligned, and ours until it is dropped.
            buffers.blocks.push(unsafe { Output::new(address, array.bytes()) });
            buffers.fill(at)?;
        }
        Ok(buffers)
    }

    /// Gives an array its first content.
    pub fn fill(&self, at: usize) -> Result<()> {
        let Array { data_type, content, .. } = self.arrays[at];
        let mut host = self.host.borrow_mut();
        let host = &mut host[..self.arrays[at].bytes()];
        match content {
            Content::Random => {
                let digits = [-2.0, -1.0, 0.0, 1.0, 2.0].map(|number| encode(number, data_type.part()));
                match data_type.part().size() {
                    1 => fill_with_digits::<1>(host, at, &digits),
                    2 => fill_with_digits::<2>(host, at, &digits),
                    4 => fill_with_digits::<4>(host, at, &digits),
                    _ => fill_with_digits::<8>(host, at, &digits),
                }
            }
            Content::Unwritten => host.fill(0xff),
            Content::All(number) => {
                let element = encode_whole(number, data_type);
                host.chunks_exact_mut(element.len()).for_each(|bytes| bytes.copy_from_slice(&element));
            }
            Content::Pointers { array, step } => {
                let addresses = (self.blocks[array].address()..).step_by(step.max(1));
                host.as_chunks_mut()
                    .0
                    .iter_mut()
                    .zip(addresses)
                    .for_each(|(bytes, address)| *bytes = address.to_ne_bytes());
            }
        }
        self.copy(self.blocks[at].address(), host.as_ptr() as usize, host.len())
    }

    pub fn download(&self, at: usize) -> Result<Ref<'_, [u8]>> {
        let bytes = self.arrays[at].bytes();
        self.copy(self.host.borrow_mut().as_mut_ptr() as usize, self.blocks[at].address(), bytes)?;
        Ok(Ref::map(self.host.borrow(), |host| &host[..bytes]))
    }

    fn copy(&self, to: usize, from: usize, bytes: usize) -> Result<()> {
        if bytes > 0 {
            // SAFETY: one side is a whole block and the other a vector of at least its size, which is done with on return.
            unsafe { self.device.copy(Transfer::linear(to, from, bytes), Stream::NULL)? };
        }
        Ok(())
    }
}

impl Drop for Buffers<'_> {
    fn drop(&mut self) {
        // SAFETY: the blocks are ours and are not used again.
        self.blocks.iter().for_each(|block| drop(unsafe { self.device.free(block.address()) }));
    }
}
