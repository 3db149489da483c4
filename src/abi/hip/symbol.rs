//! The `__device__`, `__constant__` and `__managed__` variables of a program, which it names by their host addresses.

use super::copy::{copy, hipMemcpyKind};
use super::hipError_t::{self, hipErrorInvalidMemcpyDirection};
use super::hipStream_t;
use crate::abi::current_device;
use crate::abi::prelude::*;
use crate::abi::transfer::Order::{self, Now, QueuedOn};
use crate::handles::registry;

fn variable(symbol: In<c_void>) -> Result<(usize, usize)> {
    registry::variable(symbol.address(), current_device()?)
}

/// `bytes` of a variable from `offset` on, for a copy that writes them or else reads them.
pub fn part_of(
    symbol: In<c_void>,
    [offset, bytes]: [usize; 2],
    kind: Enum<hipMemcpyKind>,
    is_written: bool,
) -> Result<Out<c_void>> {
    use hipMemcpyKind::{hipMemcpyDeviceToHost, hipMemcpyHostToDevice, hipMemcpyHostToHost};
    let (address, size) = variable(symbol)?;
    let fits = offset.checked_add(bytes).is_some_and(|end| end <= size);
    ensure!(fits, InvalidSize, "{bytes} bytes from offset {offset} leave the variable's {size}");
    let backwards = if is_written { hipMemcpyDeviceToHost } else { hipMemcpyHostToDevice };
    let is_wrong = [backwards, hipMemcpyHostToHost].map(Enum::of).contains(&kind);
    ensure!(!is_wrong, Hip(hipErrorInvalidMemcpyDirection as u32), "kind is {kind}, but the variable is on the device");
    // SAFETY: the range is within the variable, which lasts as long as its code.
    Ok(unsafe { Out::from_address(address + offset) })
}

pub fn copy_to(
    symbol: In<c_void>,
    src: In<c_void>,
    part: [usize; 2],
    kind: Enum<hipMemcpyKind>,
    order: Order,
) -> Result<()> {
    copy(part_of(symbol, part, kind, true)?, src, part[1], kind, order)
}

pub fn copy_from(
    dst: Out<c_void>,
    symbol: In<c_void>,
    part: [usize; 2],
    kind: Enum<hipMemcpyKind>,
    order: Order,
) -> Result<()> {
    copy(dst, *part_of(symbol, part, kind, false)?, part[1], kind, order)
}

/// A variable's address on the current device.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGetSymbolAddress(devPtr: Out<*mut c_void>, symbol: In<c_void>) -> hipError_t {
    guard(|| devPtr.write("devPtr", variable(symbol)?.0 as *mut c_void))
}

/// A variable's size.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipGetSymbolSize(size: Out<usize>, symbol: In<c_void>) -> hipError_t {
    guard(|| size.write("size", variable(symbol)?.1))
}

/// `hipMemcpy` to a variable, from `offset` on.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemcpyToSymbol(
    symbol: In<c_void>,
    src: In<c_void>,
    sizeBytes: usize,
    offset: usize,
    kind: Enum<hipMemcpyKind>,
) -> hipError_t {
    guard(|| copy_to(symbol, src, [offset, sizeBytes], kind, Now))
}

/// Like `hipMemcpyToSymbol`, but queued on `stream`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemcpyToSymbolAsync(
    symbol: In<c_void>,
    src: In<c_void>,
    sizeBytes: usize,
    offset: usize,
    kind: Enum<hipMemcpyKind>,
    stream: hipStream_t,
) -> hipError_t {
    guard(|| copy_to(symbol, src, [offset, sizeBytes], kind, QueuedOn(stream)))
}

/// `hipMemcpy` from a variable, from `offset` on.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemcpyFromSymbol(
    dst: Out<c_void>,
    symbol: In<c_void>,
    sizeBytes: usize,
    offset: usize,
    kind: Enum<hipMemcpyKind>,
) -> hipError_t {
    guard(|| copy_from(dst, symbol, [offset, sizeBytes], kind, Now))
}

/// Like `hipMemcpyFromSymbol`, but queued on `stream`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemcpyFromSymbolAsync(
    dst: Out<c_void>,
    symbol: In<c_void>,
    sizeBytes: usize,
    offset: usize,
    kind: Enum<hipMemcpyKind>,
    stream: hipStream_t,
) -> hipError_t {
    guard(|| copy_from(dst, symbol, [offset, sizeBytes], kind, QueuedOn(stream)))
}
