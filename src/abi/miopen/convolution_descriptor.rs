//! Convolution descriptors and output sizes.

use anyroc_core::ops::convolution::{Geometry, SPATIAL, Window};
use anyroc_core::tensor::Dims;

use super::tensor_descriptor::{read_dims, to_ints};
use super::{miopenStatus_t, miopenTensorDescriptor_t};
use crate::abi::prelude::*;
use crate::handles::ConvolutionDescriptor;

/// Padding, stride and dilation in one to three dimensions, with groups and options.
pub type miopenConvolutionDescriptor_t = Token<ConvolutionDescriptor>;

#[derive(Clone, Copy, Debug, PartialEq, VariantArray)]
#[repr(C)]
pub enum miopenConvolutionMode_t {
    /// Cross-correlation, with a filter of lengths (K, C / groups, ...).
    miopenConvolution = 0,
    /// Its transpose, with a filter of lengths (C, K / groups, ...).
    miopenTranspose = 1,
    /// An old name for `miopenConvolution`. The group count alone makes groups.
    miopenGroupConv = 2,
    /// An old name for `miopenConvolution`.
    miopenDepthwise = 3,
}

#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum miopenConvolutionAttrib_t {
    /// On gfx90a, 1 keeps subnormal f16 inputs and lets all inputs be cut to bf16, and 0 lets subnormal ones be flushed.
    /// The default, -1, is 1 for both gradients and 0 otherwise. Other devices always keep them.
    MIOPEN_CONVOLUTION_ATTRIB_FP16_ALT_IMPL = 0,
    /// 1 asks for the same bits on every run; 0 is the default.
    MIOPEN_CONVOLUTION_ATTRIB_DETERMINISTIC = 1,
    /// 0 or 1. It is kept and has no effect: a cast to an 8-bit float rounds to nearest, and never stochastically.
    MIOPEN_CONVOLUTION_ATTRIB_FP8_ROUNDING_MODE = 2,
}

/// How hard Find looks. The fast mode times nothing; every other one times each solver once for a problem.
#[derive(Clone, Copy, Debug, PartialEq, VariantArray)]
#[repr(C)]
pub enum miopenConvolutionFindMode_t {
    miopenConvolutionFindModeNormal = 1,
    miopenConvolutionFindModeFast = 2,
    miopenConvolutionFindModeHybrid = 3,
    miopenConvolutionFindModeDynamicHybrid = 5,
    miopenConvolutionFindModeTrustVerify = 6,
    miopenConvolutionFindModeTrustVerifyFull = 7,
}

impl miopenConvolutionMode_t {
    fn of(geometry: &Geometry) -> Self {
        if geometry.transposed { Self::miopenTranspose } else { Self::miopenConvolution }
    }
}

impl miopenConvolutionFindMode_t {
    pub fn of(descriptor: &ConvolutionDescriptor) -> Self {
        let chosen = descriptor.find_mode.and_then(|number| Enum::from_number(number).known());
        chosen.unwrap_or(Self::miopenConvolutionFindModeDynamicHybrid)
    }

    pub fn is_fast(descriptor: &ConvolutionDescriptor) -> bool {
        Self::of(descriptor) == Self::miopenConvolutionFindModeFast
    }
}

impl Token<ConvolutionDescriptor> {
    fn initialize(
        self,
        c_mode: Enum<miopenConvolutionMode_t>,
        [pads, strides, dilations]: [&[usize]; 3],
    ) -> Result<()> {
        let window = |at: usize| Window { pad: pads[at], stride: strides[at], dilation: dilations[at], output_pad: 0 };
        let transposed = c_mode.get("c_mode")? == miopenConvolutionMode_t::miopenTranspose;
        self.set("convDesc", ConvolutionDescriptor::new((0..pads.len()).map(window), transposed))
    }

    fn set_output_pads(self, pads: &[usize]) -> Result<()> {
        self.update("convDesc", |ConvolutionDescriptor { geometry, .. }| {
            check_dimensions(geometry, pads.len())?;
            geometry.windows.iter_mut().zip(pads).for_each(|(window, &pad)| window.output_pad = pad);
            Ok(())
        })?
    }

    fn output_lens(self, x: miopenTensorDescriptor_t, w: miopenTensorDescriptor_t) -> Result<Dims> {
        let geometry = self.get("convDesc")?.geometry;
        geometry.output_lens(&x.tensor("inputTensorDesc")?.layout, &w.tensor("filterDesc")?.layout)
    }
}

fn check_dimensions(geometry: &Geometry, expected: usize) -> Result<()> {
    let count = geometry.windows.len();
    ensure!(count == expected, InvalidSize, "convDesc has {count} spatial dimensions, not {expected}");
    Ok(())
}

fn spatial_count(spatialDim: c_int) -> Result<usize> {
    let count = at_least(1, "spatialDim", spatialDim)?;
    ensure!(count <= SPATIAL, InvalidSize, "spatialDim is {count}, but must be at most {SPATIAL}");
    Ok(count)
}

/// The pads, the strides and the dilations.
fn columns(windows: &[Window]) -> [impl Iterator<Item = c_int>; 3] {
    [0, 1, 2].map(|at| windows.iter().map(move |window| [window.pad, window.stride, window.dilation][at] as c_int))
}

/// Makes a descriptor of a 2-D convolution with no padding and unit strides.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenCreateConvolutionDescriptor(
    convDesc: Out<miopenConvolutionDescriptor_t>,
) -> miopenStatus_t {
    guard(|| convDesc.create("convDesc", ConvolutionDescriptor::default()))
}

/// Ends a descriptor. Work that was queued with it goes on.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenDestroyConvolutionDescriptor(convDesc: miopenConvolutionDescriptor_t) -> miopenStatus_t {
    guard_release(|| convDesc.destroy("convDesc"))
}

/// Describes a 2-D convolution. ReduceLoops, output padding, attributes and the find mode return to their defaults.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenInitConvolutionDescriptor(
    convDesc: miopenConvolutionDescriptor_t,
    c_mode: Enum<miopenConvolutionMode_t>,
    pad_h: c_int,
    pad_w: c_int,
    stride_h: c_int,
    stride_w: c_int,
    dilation_h: c_int,
    dilation_w: c_int,
) -> miopenStatus_t {
    guard(|| {
        let pads = [at_least(0, "pad_h", pad_h)?, at_least(0, "pad_w", pad_w)?];
        let strides = [at_least(1, "stride_h", stride_h)?, at_least(1, "stride_w", stride_w)?];
        let dilations = [at_least(1, "dilation_h", dilation_h)?, at_least(1, "dilation_w", dilation_w)?];
        convDesc.initialize(c_mode, [&pads, &strides, &dilations])
    })
}

/// Like `miopenInitConvolutionDescriptor`, in one to three spatial dimensions.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenInitConvolutionNdDescriptor(
    convDesc: miopenConvolutionDescriptor_t,
    spatialDim: c_int,
    padA: In<c_int>,
    strideA: In<c_int>,
    dilationA: In<c_int>,
    c_mode: Enum<miopenConvolutionMode_t>,
) -> miopenStatus_t {
    guard(|| {
        let count = spatial_count(spatialDim)?;
        let (pads, strides) = (read_dims(0, "padA", padA, count)?, read_dims(1, "strideA", strideA, count)?);
        convDesc.initialize(c_mode, [&pads, &strides, &read_dims(1, "dilationA", dilationA, count)?])
    })
}

/// The number of spatial dimensions.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetConvolutionSpatialDim(
    convDesc: miopenConvolutionDescriptor_t,
    spatialDim: Out<c_int>,
) -> miopenStatus_t {
    guard(|| spatialDim.write("spatialDim", convDesc.get("convDesc")?.geometry.windows.len() as c_int))
}

/// Reads back a 2-D descriptor.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetConvolutionDescriptor(
    convDesc: miopenConvolutionDescriptor_t,
    c_mode: Out<miopenConvolutionMode_t>,
    pad_h: Out<c_int>,
    pad_w: Out<c_int>,
    stride_h: Out<c_int>,
    stride_w: Out<c_int>,
    dilation_h: Out<c_int>,
    dilation_w: Out<c_int>,
) -> miopenStatus_t {
    guard(|| {
        let (geometry, c_mode) = (convDesc.get("convDesc")?.geometry, c_mode.checked("c_mode")?);
        check_dimensions(&geometry, 2)?;
        let names = ["pad_h", "pad_w", "stride_h", "stride_w", "dilation_h", "dilation_w"];
        let values = columns(&geometry.windows).into_iter().flatten();
        Out::write_each(names, [pad_h, pad_w, stride_h, stride_w, dilation_h, dilation_w], values)?;
        c_mode.set(miopenConvolutionMode_t::of(&geometry));
        Ok(())
    })
}

/// Reads back the first `requestedSpatialDim` dimensions of a descriptor. `spatialDim` and `c_mode` may be null.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetConvolutionNdDescriptor(
    convDesc: miopenConvolutionDescriptor_t,
    requestedSpatialDim: c_int,
    spatialDim: Out<c_int>,
    padA: Out<c_int>,
    strideA: Out<c_int>,
    dilationA: Out<c_int>,
    c_mode: Out<miopenConvolutionMode_t>,
) -> miopenStatus_t {
    guard(|| {
        let geometry = convDesc.get("convDesc")?.geometry;
        let (wanted, count) = (at_least(0, "requestedSpatialDim", requestedSpatialDim)?, geometry.windows.len());
        ensure!(wanted <= count, InvalidSize, "requestedSpatialDim is {wanted}, but convDesc has only {count}");
        if wanted > 0 {
            let arrays = [padA.checked("padA")?, strideA.checked("strideA")?, dilationA.checked("dilationA")?];
            arrays
                .into_iter()
                .zip(columns(&geometry.windows[..wanted]))
                .for_each(|(array, values)| array.set_all(values));
        }
        spatialDim.optional().set(count as c_int);
        c_mode.optional().set(miopenConvolutionMode_t::of(&geometry));
        Ok(())
    })
}

/// Splits the channels into independent groups. As many groups as channels make a depthwise convolution.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSetConvolutionGroupCount(
    convDesc: miopenConvolutionDescriptor_t,
    groupCount: c_int,
) -> miopenStatus_t {
    guard(|| {
        let groups = at_least(1, "groupCount", groupCount)?;
        convDesc.update("convDesc", |descriptor| descriptor.geometry.groups = groups)
    })
}

/// The number of groups.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetConvolutionGroupCount(
    convDesc: miopenConvolutionDescriptor_t,
    groupCount: Out<c_int>,
) -> miopenStatus_t {
    guard(|| groupCount.write("groupCount", convDesc.get("convDesc")?.geometry.groups as c_int))
}

/// Lengthens the output of a transposed 2-D convolution. Each amount must be less than its stride by the time of use.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSetTransposeConvOutputPadding(
    convDesc: miopenConvolutionDescriptor_t,
    adj_h: c_int,
    adj_w: c_int,
) -> miopenStatus_t {
    guard(|| convDesc.set_output_pads(&[at_least(0, "adj_h", adj_h)?, at_least(0, "adj_w", adj_w)?]))
}

/// Like `miopenSetTransposeConvOutputPadding`, in the descriptor's number of dimensions.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSetTransposeConvNdOutputPadding(
    convDesc: miopenConvolutionDescriptor_t,
    spatialDim: c_int,
    adjA: In<c_int>,
) -> miopenStatus_t {
    guard(|| convDesc.set_output_pads(&read_dims(0, "adjA", adjA, spatial_count(spatialDim)?)?))
}

/// Sets one of the options in `miopenConvolutionAttrib_t`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSetConvolutionAttribute(
    convDesc: miopenConvolutionDescriptor_t,
    attr: Enum<miopenConvolutionAttrib_t>,
    value: c_int,
) -> miopenStatus_t {
    use miopenConvolutionAttrib_t::*;
    guard(|| {
        convDesc.update("convDesc", |descriptor| {
            match (attr.get("attr")?, value) {
                (MIOPEN_CONVOLUTION_ATTRIB_FP16_ALT_IMPL, -1..=1) => {
                    descriptor.geometry.fp16_alt = (value >= 0).then_some(value == 1)
                }
                (MIOPEN_CONVOLUTION_ATTRIB_DETERMINISTIC, 0..=1) => descriptor.geometry.deterministic = value == 1,
                (MIOPEN_CONVOLUTION_ATTRIB_FP8_ROUNDING_MODE, 0..=1) => descriptor.f8_rounding = value,
                _ => return Err(error!(InvalidValue, "value is {value}, which {attr} does not take")),
            }
            Ok(())
        })?
    })
}

/// Reads back one of the options in `miopenConvolutionAttrib_t`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetConvolutionAttribute(
    convDesc: miopenConvolutionDescriptor_t,
    attr: Enum<miopenConvolutionAttrib_t>,
    value: Out<c_int>,
) -> miopenStatus_t {
    use miopenConvolutionAttrib_t::*;
    guard(|| {
        let descriptor = convDesc.get("convDesc")?;
        let current = match attr.get("attr")? {
            MIOPEN_CONVOLUTION_ATTRIB_FP16_ALT_IMPL => descriptor.geometry.fp16_alt.map_or(-1, c_int::from),
            MIOPEN_CONVOLUTION_ATTRIB_DETERMINISTIC => descriptor.geometry.deterministic.into(),
            MIOPEN_CONVOLUTION_ATTRIB_FP8_ROUNDING_MODE => descriptor.f8_rounding,
        };
        value.write("value", current)
    })
}

/// Says how hard Find looks for this convolution.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSetConvolutionFindMode(
    convDesc: miopenConvolutionDescriptor_t,
    findMode: Enum<miopenConvolutionFindMode_t>,
) -> miopenStatus_t {
    guard(|| {
        let mode = findMode.get("findMode")?;
        convDesc.update("convDesc", |descriptor| descriptor.find_mode = Some(mode as c_int))
    })
}

/// `miopenSetConvolutionFindMode` as MIGraphX calls it. It also takes 4, a retired mode that means the default.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenHiddenSetConvolutionFindMode(
    convDesc: miopenConvolutionDescriptor_t,
    findMode: c_int,
) -> miopenStatus_t {
    guard(|| {
        ensure!((1..=7).contains(&findMode), InvalidValue, "findMode is {findMode}, but must be from 1 to 7");
        convDesc.update("convDesc", |descriptor| descriptor.find_mode = Some(findMode))
    })
}

/// How hard Find looks for this convolution.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetConvolutionFindMode(
    convDesc: miopenConvolutionDescriptor_t,
    findMode: Out<miopenConvolutionFindMode_t>,
) -> miopenStatus_t {
    guard(|| findMode.write("findMode", miopenConvolutionFindMode_t::of(&convDesc.get("convDesc")?)))
}

/// The lengths of a 2-D convolution's output.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetConvolutionForwardOutputDim(
    convDesc: miopenConvolutionDescriptor_t,
    inputTensorDesc: miopenTensorDescriptor_t,
    filterDesc: miopenTensorDescriptor_t,
    n: Out<c_int>,
    c: Out<c_int>,
    h: Out<c_int>,
    w: Out<c_int>,
) -> miopenStatus_t {
    guard(|| {
        let lens = convDesc.output_lens(inputTensorDesc, filterDesc)?;
        ensure!(lens.len() == 4, InvalidSize, "convDesc has {} spatial dimensions, not 2", lens.len() - 2);
        Out::write_each(["n", "c", "h", "w"], [n, c, h, w], to_ints("an output length", &lens)?)
    })
}

/// The number of dimensions of a convolution's output, and their lengths.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetConvolutionNdForwardOutputDim(
    convDesc: miopenConvolutionDescriptor_t,
    inputTensorDesc: miopenTensorDescriptor_t,
    filterDesc: miopenTensorDescriptor_t,
    nDim: Out<c_int>,
    outputTensorDimA: Out<c_int>,
) -> miopenStatus_t {
    guard(|| {
        let lens = to_ints("an output length", &convDesc.output_lens(inputTensorDesc, filterDesc)?)?;
        let array = outputTensorDimA.checked("outputTensorDimA")?;
        nDim.write("nDim", lens.len() as c_int)?;
        array.set_all(lens);
        Ok(())
    })
}
