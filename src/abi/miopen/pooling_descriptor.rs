//! Pooling descriptors, and the sizes that follow from them.

use anyroc_core::ops::pooling::{Mode, SPATIAL, Settings, Window};

use super::tensor_descriptor::{read_dims, to_ints};
use super::{miopenStatus_t, miopenTensorDescriptor_t};
use crate::abi::prelude::*;
use crate::handles::PoolingDescriptor;

/// A pooling mode with its window, and the form of max pooling's indices.
pub type miopenPoolingDescriptor_t = Token<PoolingDescriptor>;

/// What a window becomes.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum miopenPoolingMode_t {
    /// Its maximum, or the most negative finite value if it has nothing larger. NaN is passed over.
    miopenPoolingMax = 0,
    /// Its sum, divided by the number of its positions that lie in the image.
    miopenPoolingAverage = 1,
    /// Its sum, divided by the number of all its positions.
    miopenPoolingAverageInclusive = 2,
}

/// The type of max pooling's indices. Its largest value must exceed the number of positions.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum miopenIndexType_t {
    miopenIndexUint8 = 0,
    miopenIndexUint16 = 1,
    miopenIndexUint32 = 2,
    miopenIndexUint64 = 3,
}

/// What max pooling's indices count, in row-major order.
#[derive(Clone, Copy, Debug, PartialEq, VariantArray)]
#[repr(C)]
pub enum miopenPoolingWorkspaceIndexMode_t {
    /// The positions of the window.
    miopenPoolingWorkspaceIndexMask = 0,
    /// The positions of one channel of the image.
    miopenPoolingWorkspaceIndexImage = 1,
}

impl Token<PoolingDescriptor> {
    pub fn settings(self) -> Result<Settings> {
        Ok(self.get("poolDesc")?.0)
    }

    fn describe(self, mode: Enum<miopenPoolingMode_t>, [lens, pads, strides]: [&[usize]; 3]) -> Result<()> {
        let mode = [Mode::Max, Mode::Average, Mode::AverageInclusive][mode.get("mode")? as usize];
        let windows = (0..lens.len()).map(|at| Window { len: lens[at], pad: pads[at], stride: strides[at] }).collect();
        self.set(
            "poolDesc",
            PoolingDescriptor(Settings {
                mode,
                windows,
                index_type: 0,
                indexes_image: lens.len() == 3,
                propagates_nan: false,
            }),
        )
    }
}

/// The lengths, the pads and the strides.
fn columns(windows: &[Window]) -> [impl Iterator<Item = c_int>; 3] {
    [0, 1, 2].map(|at| windows.iter().map(move |window| [window.len, window.pad, window.stride][at] as c_int))
}

/// Makes a descriptor, which has no window until it is set.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenCreatePoolingDescriptor(poolDesc: Out<miopenPoolingDescriptor_t>) -> miopenStatus_t {
    guard(|| poolDesc.create("poolDesc", PoolingDescriptor::default()))
}

/// Ends a descriptor. Work that was queued with it goes on.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenDestroyPoolingDescriptor(poolDesc: miopenPoolingDescriptor_t) -> miopenStatus_t {
    guard_release(|| poolDesc.destroy("poolDesc"))
}

/// Describes 2-D pooling. Indices return to `miopenIndexUint8` and `miopenPoolingWorkspaceIndexMask`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSet2dPoolingDescriptor(
    poolDesc: miopenPoolingDescriptor_t,
    mode: Enum<miopenPoolingMode_t>,
    windowHeight: c_int,
    windowWidth: c_int,
    pad_h: c_int,
    pad_w: c_int,
    stride_h: c_int,
    stride_w: c_int,
) -> miopenStatus_t {
    guard(|| {
        let lens = [at_least(1, "windowHeight", windowHeight)?, at_least(1, "windowWidth", windowWidth)?];
        let pads = [at_least(0, "pad_h", pad_h)?, at_least(0, "pad_w", pad_w)?];
        let strides = [at_least(1, "stride_h", stride_h)?, at_least(1, "stride_w", stride_w)?];
        poolDesc.describe(mode, [&lens, &pads, &strides])
    })
}

/// Like `miopenSet2dPoolingDescriptor`, in one to three dimensions. In three, indices start as
/// `miopenPoolingWorkspaceIndexImage`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSetNdPoolingDescriptor(
    poolDesc: miopenPoolingDescriptor_t,
    mode: Enum<miopenPoolingMode_t>,
    nbDims: c_int,
    windowDimA: In<c_int>,
    padA: In<c_int>,
    stridesA: In<c_int>,
) -> miopenStatus_t {
    guard(|| {
        let count = at_least(1, "nbDims", nbDims)?;
        ensure!(count <= SPATIAL, InvalidSize, "nbDims is {count}, but must be at most {SPATIAL}");
        let (lens, pads) = (read_dims(1, "windowDimA", windowDimA, count)?, read_dims(0, "padA", padA, count)?);
        poolDesc.describe(mode, [&lens, &pads, &read_dims(1, "stridesA", stridesA, count)?])
    })
}

/// Reads back a descriptor of 2-D pooling.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGet2dPoolingDescriptor(
    poolDesc: miopenPoolingDescriptor_t,
    mode: Out<miopenPoolingMode_t>,
    windowHeight: Out<c_int>,
    windowWidth: Out<c_int>,
    pad_h: Out<c_int>,
    pad_w: Out<c_int>,
    stride_h: Out<c_int>,
    stride_w: Out<c_int>,
) -> miopenStatus_t {
    guard(|| {
        let (settings, mode) = (poolDesc.settings()?, mode.checked("mode")?);
        let count = settings.windows.len();
        ensure!(count == 2, InvalidSize, "poolDesc has {count} spatial dimensions, not 2");
        let names = ["windowHeight", "windowWidth", "pad_h", "pad_w", "stride_h", "stride_w"];
        let outs = [windowHeight, windowWidth, pad_h, pad_w, stride_h, stride_w];
        Out::write_each(names, outs, columns(&settings.windows).into_iter().flatten())?;
        mode.set(miopenPoolingMode_t::VARIANTS[settings.mode as usize]);
        Ok(())
    })
}

/// Reads back a descriptor, with at most `nbDimsRequested` entries of each array. Any result may be null.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetNdPoolingDescriptor(
    poolDesc: miopenPoolingDescriptor_t,
    nbDimsRequested: c_int,
    mode: Out<miopenPoolingMode_t>,
    nbDims: Out<c_int>,
    windowDimA: Out<c_int>,
    padA: Out<c_int>,
    stridesA: Out<c_int>,
) -> miopenStatus_t {
    guard(|| {
        let (settings, requested) = (poolDesc.settings()?, at_least(0, "nbDimsRequested", nbDimsRequested)?);
        mode.optional().set(miopenPoolingMode_t::VARIANTS[settings.mode as usize]);
        nbDims.optional().set(settings.windows.len() as c_int);
        for (array, values) in [windowDimA, padA, stridesA].into_iter().zip(columns(&settings.windows)) {
            array.optional().set_all(values.take(requested));
        }
        Ok(())
    })
}

/// Chooses the type of max pooling's indices. Call it after setting the window.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSetPoolingIndexType(
    poolDesc: miopenPoolingDescriptor_t,
    index_type: Enum<miopenIndexType_t>,
) -> miopenStatus_t {
    guard(|| {
        let index_type = index_type.get("index_type")? as u8;
        poolDesc.update("poolDesc", |descriptor| descriptor.0.index_type = index_type)
    })
}

/// Reads back the type of the indices.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetPoolingIndexType(
    poolDesc: miopenPoolingDescriptor_t,
    index_type: Out<miopenIndexType_t>,
) -> miopenStatus_t {
    guard(|| index_type.write("index_type", miopenIndexType_t::VARIANTS[usize::from(poolDesc.settings()?.index_type)]))
}

/// Chooses what max pooling's indices count. Call it after setting the window.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSetPoolingWorkSpaceIndexMode(
    poolDesc: miopenPoolingDescriptor_t,
    workspace_index: Enum<miopenPoolingWorkspaceIndexMode_t>,
) -> miopenStatus_t {
    guard(|| {
        let of_image = workspace_index.get("workspace_index")?
            == miopenPoolingWorkspaceIndexMode_t::miopenPoolingWorkspaceIndexImage;
        poolDesc.update("poolDesc", |descriptor| descriptor.0.indexes_image = of_image)
    })
}

/// Reads back what the indices count.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetPoolingWorkSpaceIndexMode(
    poolDesc: miopenPoolingDescriptor_t,
    workspace_index: Out<miopenPoolingWorkspaceIndexMode_t>,
) -> miopenStatus_t {
    guard(|| {
        let mode = miopenPoolingWorkspaceIndexMode_t::VARIANTS[usize::from(poolDesc.settings()?.indexes_image)];
        workspace_index.write("workspace_index", mode)
    })
}

/// The lengths of 2-D pooling's output: `(input + 2 * pad - window) / stride + 1`, and at least 1.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetPoolingForwardOutputDim(
    poolDesc: miopenPoolingDescriptor_t,
    tensorDesc: miopenTensorDescriptor_t,
    n: Out<c_int>,
    c: Out<c_int>,
    h: Out<c_int>,
    w: Out<c_int>,
) -> miopenStatus_t {
    guard(|| {
        let lens = poolDesc.settings()?.output_lens(&tensorDesc.tensor("tensorDesc")?.layout)?;
        ensure!(lens.len() == 4, InvalidSize, "tensorDesc has {} dimensions, not 4", lens.len());
        Out::write_each(["n", "c", "h", "w"], [n, c, h, w], to_ints("the output's lengths", &lens)?)
    })
}

/// The first `dims` lengths of the output, starting with its samples and channels.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetPoolingNdForwardOutputDim(
    poolDesc: miopenPoolingDescriptor_t,
    tensorDesc: miopenTensorDescriptor_t,
    dims: c_int,
    tensorDimArr: Out<c_int>,
) -> miopenStatus_t {
    guard(|| {
        let lens = poolDesc.settings()?.output_lens(&tensorDesc.tensor("tensorDesc")?.layout)?;
        let (count, place) = (at_least(0, "dims", dims)?, tensorDimArr.checked("tensorDimArr")?);
        ensure!(count <= lens.len(), InvalidSize, "dims is {count}, but the output has {} dimensions", lens.len());
        to_ints("the output's lengths", &lens[..count]).map(|lens| place.set_all(lens))
    })
}

/// The bytes of max pooling's indices if they are `miopenIndexUint8`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenPoolingGetWorkSpaceSize(
    yDesc: miopenTensorDescriptor_t,
    workSpaceSize: Out<usize>,
) -> miopenStatus_t {
    guard(|| workSpaceSize.write("workSpaceSize", yDesc.tensor("yDesc")?.elements()))
}

/// The bytes of max pooling's indices, or 0 for an average.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenPoolingGetWorkSpaceSizeV2(
    poolDesc: miopenPoolingDescriptor_t,
    yDesc: miopenTensorDescriptor_t,
    workSpaceSize: Out<usize>,
) -> miopenStatus_t {
    guard(|| {
        let (settings, y) = (poolDesc.settings()?, yDesc.tensor("yDesc")?);
        let bytes = if settings.mode == Mode::Max { y.elements() * settings.index_size() } else { 0 };
        workSpaceSize.write("workSpaceSize", bytes)
    })
}
