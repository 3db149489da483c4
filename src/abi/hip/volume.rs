//! Pitched memory in three dimensions, and the copies that a struct describes. Widths are in bytes.

use anyroc_core::device::{Access, Device, Region, Transfer, Volume};

use super::copy::{ANY_KIND, copy_rows, hipMemcpyKind, set_rows};
use super::hipError_t::{self, hipErrorInvalidMemcpyDirection, hipErrorInvalidPitchValue};
use super::hipStream_t;
use super::memory::{allocate_rows, hipDeviceptr_t, hipMemoryType};
use crate::abi::current_device;
use crate::abi::prelude::*;
use crate::abi::transfer::Order::{self, Now, QueuedOn};
use crate::handles::address_space::check_access;

/// cbindgen:ignore
pub type hipArray_t = usize;

/// Rows that are `pitch` bytes apart, in slices of `ysize` rows.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct hipPitchedPtr {
    ptr: Out<c_void>,
    pitch: usize,
    xsize: usize,
    ysize: usize,
}

#[derive(Clone, Copy)]
#[repr(C)]
pub struct hipExtent {
    width: usize,
    height: usize,
    depth: usize,
}

#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct hipPos {
    x: usize,
    y: usize,
    z: usize,
}

/// There are no arrays, so those fields must be null here and in the next two structs.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct hipMemcpy3DParms {
    srcArray: hipArray_t,
    srcPos: hipPos,
    srcPtr: hipPitchedPtr,
    dstArray: hipArray_t,
    dstPos: hipPos,
    dstPtr: hipPitchedPtr,
    extent: hipExtent,
    kind: Enum<hipMemcpyKind>,
}

#[repr(C)]
pub struct hip_Memcpy2D {
    srcXInBytes: usize,
    srcY: usize,
    srcMemoryType: Enum<hipMemoryType>,
    srcHost: In<c_void>,
    srcDevice: hipDeviceptr_t,
    srcArray: hipArray_t,
    srcPitch: usize,
    dstXInBytes: usize,
    dstY: usize,
    dstMemoryType: Enum<hipMemoryType>,
    dstHost: Out<c_void>,
    dstDevice: hipDeviceptr_t,
    dstArray: hipArray_t,
    dstPitch: usize,
    WidthInBytes: usize,
    Height: usize,
}

#[repr(C)]
pub struct HIP_MEMCPY3D {
    srcXInBytes: usize,
    srcY: usize,
    srcZ: usize,
    srcLOD: usize,
    srcMemoryType: Enum<hipMemoryType>,
    srcHost: In<c_void>,
    srcDevice: hipDeviceptr_t,
    srcArray: hipArray_t,
    srcPitch: usize,
    srcHeight: usize,
    dstXInBytes: usize,
    dstY: usize,
    dstZ: usize,
    dstLOD: usize,
    dstMemoryType: Enum<hipMemoryType>,
    dstHost: Out<c_void>,
    dstDevice: hipDeviceptr_t,
    dstArray: hipArray_t,
    dstPitch: usize,
    dstHeight: usize,
    WidthInBytes: usize,
    Height: usize,
    Depth: usize,
}

fn pitched(address: usize, pitch: usize, ysize: usize) -> hipPitchedPtr {
    // SAFETY: the address is one that the C caller has lent, or lies in the same memory.
    hipPitchedPtr { ptr: unsafe { Out::from_address(address) }, pitch, xsize: pitch, ysize }
}

impl hipExtent {
    fn is_empty(self) -> bool {
        [self.width, self.height, self.depth].contains(&0)
    }
}

impl hipPitchedPtr {
    /// The first slice of a box that is not empty, and the rows from one slice to the next. The whole box is checked
    /// here, so that no part of it is written if another is wrong.
    fn locate(
        self,
        name: &str,
        hipPos { x, y, z }: hipPos,
        extent: hipExtent,
        needed: Access,
    ) -> Result<(Region, usize)> {
        let (Self { pitch, ysize, .. }, hipExtent { width, height, depth }) = (self, extent);
        let base = self.ptr.required(name)?;
        ensure!(
            width <= pitch,
            Hip(hipErrorInvalidPitchValue as u32),
            "{name}'s pitch is {pitch}, below the width of {width}"
        );
        ensure!(x <= pitch - width, InvalidSize, "{name}: {width} bytes from {x} leave a row of {pitch}");
        let rows = if depth > 1 || z > 0 { ysize } else { y.saturating_add(height) };
        ensure!(
            y.saturating_add(height) <= rows,
            InvalidSize,
            "{name}: {height} rows from {y} leave a slice of {rows}"
        );
        let at = |x: usize, y: usize, z: usize| {
            z.checked_mul(rows)?.checked_add(y)?.checked_mul(pitch)?.checked_add(x)?.checked_add(base)
        };
        let range =
            at(x, y, z).zip(z.checked_add(depth - 1).and_then(|z| at(x + width, y.checked_add(height - 1)?, z)));
        let (start, end) = range.ok_or_else(|| error!(InvalidSize, "{name}: the extent leaves the address space"))?;
        check_extent(current_device()?, name, base, start..end, needed)
            .map(|()| (Region { address: start, pitch }, rows))
    }
}

/// Refuses a range that leaves the allocation of `base`, or that is not mapped for such use.
pub fn check_extent(
    device: &dyn Device,
    name: &str,
    base: usize,
    range: std::ops::Range<usize>,
    needed: Access,
) -> Result<()> {
    let room = device.pointer_info(base)?.map_or(isize::MAX as usize, |block| block.start + block.bytes - base);
    let bytes = range.end - base;
    ensure!(bytes <= room, InvalidSize, "{name}: {bytes} bytes run past the end of its allocation, {room} bytes on");
    check_access(name, range, needed)
}

impl hipMemcpy3DParms {
    pub fn linear(dst: Out<c_void>, src: In<c_void>, bytes: usize, kind: Enum<hipMemcpyKind>) -> Self {
        Self { kind, ..Self::from(Volume::from(Transfer::linear(dst.address(), src.address(), bytes))) }
    }

    /// Its bytes, for a node to keep.
    pub fn words(self) -> [usize; 20] {
        let side = |hipPos { x, y, z }, to: hipPitchedPtr| [0, x, y, z, to.ptr.address(), to.pitch, to.xsize, to.ysize];
        let (from, to, extent) = (side(self.srcPos, self.srcPtr), side(self.dstPos, self.dstPtr), self.extent);
        let rest = [extent.width, extent.height, extent.depth, self.kind.number() as usize];
        let mut words = from.into_iter().chain(to).chain(rest);
        std::array::from_fn(|_| words.next().unwrap_or(0))
    }

    /// `None` if it copies nothing.
    pub fn volume(self) -> Result<Option<Volume>> {
        let Self { extent: extent @ hipExtent { width, height, depth }, .. } = self;
        ensure!(self.srcArray == 0 && self.dstArray == 0, Unsupported, "the copy names an array, and there are none");
        self.kind.get("kind").map_err(|error| error!(Hip(hipErrorInvalidMemcpyDirection as u32), "{error}"))?;
        if extent.is_empty() {
            return Ok(None);
        }
        let (to, to_rows) = self.dstPtr.locate("dst", self.dstPos, extent, Access::ReadWrite)?;
        let (from, from_rows) = self.srcPtr.locate("src", self.srcPos, extent, Access::Read)?;
        Ok(Some(Volume { first: Transfer { to, from, width, height }, depth, slice_rows: [to_rows, from_rows] }))
    }

    pub fn submit(self, order: Order) -> Result<()> {
        self.volume()?.into_iter().flat_map(Volume::slices).try_for_each(|Transfer { to, from, width, height }| {
            let [to, from] = [to, from].map(|region| (pitched(region.address, 0, 0).ptr, region.pitch));
            copy_rows(to, (*from.0, from.1), [width, height], ANY_KIND, order)
        })
    }
}

impl From<Volume> for hipMemcpy3DParms {
    fn from(Volume { first: Transfer { to, from, width, height }, depth, slice_rows }: Volume) -> Self {
        Self {
            srcArray: 0,
            srcPos: hipPos::default(),
            srcPtr: pitched(from.address, from.pitch, slice_rows[1]),
            dstArray: 0,
            dstPos: hipPos::default(),
            dstPtr: pitched(to.address, to.pitch, slice_rows[0]),
            extent: hipExtent { width, height, depth },
            kind: ANY_KIND,
        }
    }
}

/// One side of a copy in the driver's form, where a pitch or a height of 0 means no gaps.
fn side(
    kind: Enum<hipMemoryType>,
    [host, device]: [usize; 2],
    [pitch, rows]: [usize; 2],
    extent: hipExtent,
) -> Result<hipPitchedPtr> {
    let address = match kind.get("the memory type")? {
        hipMemoryType::hipMemoryTypeArray => {
            return Err(error!(Unsupported, "the copy names an array, and there are none"));
        }
        hipMemoryType::hipMemoryTypeHost | hipMemoryType::hipMemoryTypeUnregistered => host,
        _ => device,
    };
    Ok(pitched(address, if pitch == 0 { extent.width } else { pitch }, if rows == 0 { extent.height } else { rows }))
}

fn copy_3d(pCopy: In<HIP_MEMCPY3D>, order: Order) -> Result<()> {
    let p = pCopy.read("pCopy")?;
    let extent = hipExtent { width: p.WidthInBytes, height: p.Height, depth: p.Depth };
    let from = side(p.srcMemoryType, [p.srcHost.address(), p.srcDevice.address()], [p.srcPitch, p.srcHeight], extent)?;
    let to = side(p.dstMemoryType, [p.dstHost.address(), p.dstDevice.address()], [p.dstPitch, p.dstHeight], extent)?;
    copy_box((to, [p.dstXInBytes, p.dstY, p.dstZ]), (from, [p.srcXInBytes, p.srcY, p.srcZ]), extent, order)
}

fn copy_2d(pCopy: In<hip_Memcpy2D>, order: Order) -> Result<()> {
    let p = pCopy.read("pCopy")?;
    let extent = hipExtent { width: p.WidthInBytes, height: p.Height, depth: 1 };
    let from = side(p.srcMemoryType, [p.srcHost.address(), p.srcDevice.address()], [p.srcPitch, 0], extent)?;
    let to = side(p.dstMemoryType, [p.dstHost.address(), p.dstDevice.address()], [p.dstPitch, 0], extent)?;
    copy_box((to, [p.dstXInBytes, p.dstY, 0]), (from, [p.srcXInBytes, p.srcY, 0]), extent, order)
}

fn copy_box(
    to: (hipPitchedPtr, [usize; 3]),
    from: (hipPitchedPtr, [usize; 3]),
    extent: hipExtent,
    order: Order,
) -> Result<()> {
    let [(dstPtr, dstPos), (srcPtr, srcPos)] = [to, from].map(|(pointer, [x, y, z])| (pointer, hipPos { x, y, z }));
    hipMemcpy3DParms { srcArray: 0, srcPos, srcPtr, dstArray: 0, dstPos, dstPtr, extent, kind: ANY_KIND }.submit(order)
}

pub fn set_box(pointer: hipPitchedPtr, value: c_int, extent: hipExtent, order: Order) -> Result<()> {
    if extent.is_empty() {
        return Ok(());
    }
    let (to, rows) = pointer.locate("pitchedDevPtr", hipPos::default(), extent, Access::ReadWrite)?;
    let first = Transfer { to, from: to, width: extent.width, height: extent.height };
    Volume { first, depth: extent.depth, slice_rows: [rows; 2] }.slices().try_for_each(
        |Transfer { to, width, height, .. }| {
            set_rows((pitched(to.address, 0, 0).ptr, to.pitch), &[value as u8], [width, height], order)
        },
    )
}

/// Like `hipMallocPitch`, for `depth` slices of rows.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMalloc3D(pitchedDevPtr: Out<hipPitchedPtr>, extent: hipExtent) -> hipError_t {
    guard(|| {
        let (place, ptr) = (pitchedDevPtr.checked("pitchedDevPtr")?, pitchedDevPtr.untyped().typed_mut());
        let pitch = allocate_rows(ptr, extent.width, extent.height.saturating_mul(extent.depth))?;
        place.set(hipPitchedPtr {
            xsize: extent.width,
            ..pitched(ptr.read("pitchedDevPtr")? as usize, pitch, extent.height)
        });
        Ok(())
    })
}

/// Copies a box between pitched blocks, and waits.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemcpy3D(p: In<hipMemcpy3DParms>) -> hipError_t {
    guard(|| p.read("p")?.submit(Now))
}

/// Like `hipMemcpy3D`, but queued on `stream`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemcpy3DAsync(p: In<hipMemcpy3DParms>, stream: hipStream_t) -> hipError_t {
    guard(|| p.read("p")?.submit(QueuedOn(stream)))
}

/// `hipMemcpy3D` in the driver's form.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipDrvMemcpy3D(pCopy: In<HIP_MEMCPY3D>) -> hipError_t {
    guard(|| copy_3d(pCopy, Now))
}

/// Like `hipDrvMemcpy3D`, but queued on `stream`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipDrvMemcpy3DAsync(pCopy: In<HIP_MEMCPY3D>, stream: hipStream_t) -> hipError_t {
    guard(|| copy_3d(pCopy, QueuedOn(stream)))
}

/// `hipMemcpy2D` in the driver's form.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemcpyParam2D(pCopy: In<hip_Memcpy2D>) -> hipError_t {
    guard(|| copy_2d(pCopy, Now))
}

/// Another name for `hipMemcpyParam2D`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipDrvMemcpy2DUnaligned(pCopy: In<hip_Memcpy2D>) -> hipError_t {
    guard(|| copy_2d(pCopy, Now))
}

/// Like `hipMemcpyParam2D`, but queued on `stream`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemcpyParam2DAsync(pCopy: In<hip_Memcpy2D>, stream: hipStream_t) -> hipError_t {
    guard(|| copy_2d(pCopy, QueuedOn(stream)))
}

/// Sets the bytes of a box, and waits.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemset3D(pitchedDevPtr: hipPitchedPtr, value: c_int, extent: hipExtent) -> hipError_t {
    guard(|| set_box(pitchedDevPtr, value, extent, Now))
}

/// Like `hipMemset3D`, but queued on `stream`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipMemset3DAsync(
    pitchedDevPtr: hipPitchedPtr,
    value: c_int,
    extent: hipExtent,
    stream: hipStream_t,
) -> hipError_t {
    guard(|| set_box(pitchedDevPtr, value, extent, QueuedOn(stream)))
}
