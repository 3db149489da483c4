//! Copies and fills of the caller's memory, which HIP and rocBLAS share.

use anyroc_core::device::{Access, Device, Region, Transfer};
use anyroc_core::solver::Stream;
use anyroc_core::tensor::{Input, Output};

use super::prelude::*;
use crate::handles::address_space::check_access;

/// Rows of bytes that a pointer argument starts.
#[derive(Clone, Copy)]
pub struct Rows<P> {
    pub name: &'static str,
    pub pointer: P,
    pub pitch: usize,
}

/// When a copy or fill runs.
#[derive(Clone, Copy)]
pub enum Order {
    /// On the null stream, and the call waits for it.
    Now,
    /// On a stream, and the call waits for it.
    AwaitedOn(Stream),
    QueuedOn(Stream),
}

impl Order {
    fn submit(self, device: &dyn Device, work: impl Fn(Stream) -> Result<()>) -> Result<()> {
        match self {
            Self::Now => Self::AwaitedOn(Stream::NULL).submit(device, work),
            Self::AwaitedOn(stream) => {
                device.run_blocking(stream, &mut |stream| work(stream).and_then(|()| device.synchronize_stream(stream)))
            }
            Self::QueuedOn(stream) => work(stream),
        }
    }
}

/// Copies `height` rows of `width` bytes, neither 0 and with no pitch below the width.
pub fn copy(
    device: &dyn Device,
    to: Rows<Out<c_void>>,
    from: Rows<In<c_void>>,
    [width, height]: [usize; 2],
    order: Order,
) -> Result<()> {
    let to = region(to.name, *to.pointer, to.pitch, [width, height], Access::ReadWrite)?;
    let from = region(from.name, from.pointer, from.pitch, [width, height], Access::Read)?;
    let transfer = match to.pitch == width && from.pitch == width {
        true => Transfer::linear(to.address, from.address, width * height),
        false => Transfer { to, from, width, height },
    };
    // SAFETY: the C caller lends both regions until the copy is done.
    order.submit(device, |stream| unsafe { device.copy(transfer, stream) })
}

/// Sets `height` rows of `count` elements, neither 0 and with no pitch below a row.
pub fn fill(
    device: &dyn Device,
    to: Rows<Out<c_void>>,
    element: &[u8],
    [count, height]: [usize; 2],
    order: Order,
) -> Result<()> {
    let Rows { name, pointer, pitch } = to;
    let to = region(name, *pointer, pitch, [count.saturating_mul(element.len()), height], Access::ReadWrite)?;
    let (address, size) = (to.address, element.len());
    ensure!(address % size == 0, InvalidSize, "{name} is {address:#x}, which is not aligned to {size} bytes");
    // SAFETY: the C caller lends the region until the fill is done.
    order.submit(device, |stream| unsafe { device.set(to, element, count, height, stream) })
}

/// Queues clearing a checked buffer.
pub fn clear(device: &dyn Device, buffer: Output, stream: Stream) -> Result<()> {
    let to = Region { address: buffer.address(), pitch: buffer.bytes() };
    // SAFETY: an output stays writable until the call's work is done.
    unsafe { device.set(to, &[0], buffer.bytes(), 1, stream) }
}

/// Waits for `stream` and reads `bytes` from the start of a checked buffer.
pub fn download(device: &dyn Device, buffer: Input, bytes: &mut [u8], stream: Stream) -> Result<()> {
    assert!(bytes.len() <= buffer.bytes());
    let transfer = Transfer::linear(bytes.as_mut_ptr() as usize, buffer.address(), bytes.len());
    // SAFETY: an input stays readable until the call's work is done, and the wait keeps the copy within the borrow.
    Order::AwaitedOn(stream).submit(device, |stream| unsafe { device.copy(transfer, stream) })
}

/// Waits for `stream` and copies `bytes` from the start of a checked buffer to the caller's memory, which is not null.
pub fn download_to(device: &dyn Device, buffer: Input, to: Out<c_void>, bytes: usize, stream: Stream) -> Result<()> {
    assert!(bytes <= buffer.bytes());
    let transfer = Transfer::linear(to.address(), buffer.address(), bytes);
    // SAFETY: the C caller lends room for its results, and an input stays readable until the call's work is done.
    Order::AwaitedOn(stream).submit(device, |stream| unsafe { device.copy(transfer, stream) })
}

fn region(
    name: &str,
    pointer: In<c_void>,
    pitch: usize,
    [width, height]: [usize; 2],
    needed: Access,
) -> Result<Region> {
    let address = pointer.required(name)?;
    let end = pitch.checked_mul(height - 1).and_then(|rows| rows.checked_add(width)?.checked_add(address));
    ensure!(
        end.is_some_and(|end| end - address <= isize::MAX as usize),
        InvalidSize,
        "{name} is {address:#x}, and {height} rows of {width} bytes, {pitch} apart, leave the address space"
    );
    check_access(name, address..end.unwrap_or(address), needed).map(|()| Region { address, pitch })
}
