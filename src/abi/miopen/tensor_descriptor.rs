//! Tensor descriptors.

use std::fmt::Display;

use anyroc_core::error::Error;
use anyroc_core::tensor::{DataType, Dims, Layout, MAX_RANK, Tensor};

use super::{cast, miopenStatus_t};
use crate::abi::prelude::*;
use crate::handles::TensorDescriptor;

/// An element type with one to eight lengths and strides. Strides count elements, and an input's may be 0.
pub type miopenTensorDescriptor_t = Token<TensorDescriptor>;

/// An element type. The two 8-bit floats can only be copied and set.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum miopenDataType_t {
    miopenHalf = 0,
    miopenFloat = 1,
    miopenInt32 = 2,
    miopenInt8 = 3,
    miopenBFloat16 = 5,
    miopenDouble = 6,
    miopenFloat8_fnuz = 7,
    miopenBFloat8_fnuz = 8,
    miopenInt64 = 9,
}

/// The order of dimensions in memory, outermost first. The forms that end in c4 and c8 are not implemented.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum miopenTensorLayout_t {
    miopenTensorNCHW = 0,
    miopenTensorNHWC = 1,
    miopenTensorCHWN = 2,
    miopenTensorNCHWc4 = 3,
    miopenTensorNCHWc8 = 4,
    miopenTensorCHWNc4 = 5,
    miopenTensorCHWNc8 = 6,
    miopenTensorNCDHW = 7,
    miopenTensorNDHWC = 8,
}

impl miopenDataType_t {
    pub fn data_type(self) -> DataType {
        match self {
            Self::miopenHalf => DataType::F16,
            Self::miopenFloat => DataType::F32,
            Self::miopenInt32 => DataType::I32,
            Self::miopenInt8 => DataType::I8,
            Self::miopenBFloat16 => DataType::Bf16,
            Self::miopenDouble => DataType::F64,
            Self::miopenFloat8_fnuz => DataType::F8,
            Self::miopenBFloat8_fnuz => DataType::Bf8,
            Self::miopenInt64 => DataType::I64,
        }
    }

    pub fn of(data_type: DataType) -> Self {
        *Self::VARIANTS.iter().find(|variant| variant.data_type() == data_type).expect("MIOpen names every type")
    }
}

impl miopenTensorLayout_t {
    fn order(self) -> Result<&'static [usize]> {
        Ok(match self {
            Self::miopenTensorNCHW => &[0, 1, 2, 3],
            Self::miopenTensorNHWC => &[0, 2, 3, 1],
            Self::miopenTensorCHWN => &[1, 2, 3, 0],
            Self::miopenTensorNCDHW => &[0, 1, 2, 3, 4],
            Self::miopenTensorNDHWC => &[0, 2, 3, 4, 1],
            _ => return Err(error!(Unsupported, "tensorLayout is {self:?}, but elements cannot be vectors")),
        })
    }
}

impl Token<TensorDescriptor> {
    /// What a descriptor that has been set says.
    #[inline]
    pub fn tensor(self, name: impl Display + Copy) -> Result<Tensor> {
        self.with_tensor(name, |tensor| Ok(*tensor))
    }

    #[inline]
    pub fn with_tensor<R>(self, name: impl Display + Copy, read: impl FnOnce(&Tensor) -> Result<R>) -> Result<R> {
        self.read(name, |descriptor| read(descriptor.tensor.as_ref().ok_or_else(|| never_set(name))?))
    }

    /// The tensor, and the type that a convolution rounds it to.
    #[inline]
    pub fn tensor_and_cast(self, name: impl Display + Copy) -> Result<(Tensor, Option<DataType>)> {
        self.read(name, |descriptor| Ok((descriptor.tensor.ok_or_else(|| never_set(name))?, descriptor.cast)))
    }

    /// Refuses a cast type, for an input of a fused convolution.
    pub fn check_no_cast(self, name: &str) -> Result<()> {
        cast::check_none(name, self.tensor_and_cast(name)?.1)
    }

    fn describe(self, dataType: Enum<miopenDataType_t>, layout: Layout) -> Result<()> {
        let tensor = Some(Tensor::new(dataType.get("dataType")?.data_type(), layout));
        self.set("tensorDesc", TensorDescriptor::new(tensor))
    }
}

fn never_set(name: impl Display) -> Error {
    error!(InvalidValue, "{name} was created but never set")
}

/// A C integer type that holds lengths or strides.
pub trait Integer: TryInto<usize> + Copy + Display {}
impl<T: TryInto<usize> + Copy + Display> Integer for T {}

fn named_dims(least: usize, names: [&str; 4], values: [c_int; 4]) -> Result<Dims> {
    names.into_iter().zip(values).map(|(name, value)| at_least(least, name, value)).collect()
}

/// Reads an array of sizes. `count` is at most [`MAX_RANK`].
pub fn read_dims(least: usize, name: &str, array: In<impl Integer>, count: usize) -> Result<Dims> {
    array
        .items(name, count)?
        .enumerate()
        .map(|(at, value)| at_least(least, format_args!("{name}[{at}]"), value))
        .collect()
}

/// Sizes as C `int`s.
pub fn to_ints(name: &str, dims: &[usize]) -> Result<tinyvec::ArrayVec<[c_int; MAX_RANK]>> {
    dims.iter().map(|&size| to_int(name, size)).collect()
}

fn read_lens((name, lens): (&str, In<impl Integer>), (rank_name, rank): (&str, c_int)) -> Result<Dims> {
    ensure!(rank > 0, InvalidRank, "{rank_name} is {rank}, but must be at least 1");
    ensure!(!lens.is_null(), InvalidRank, "{name} is null");
    ensure!(rank as usize <= MAX_RANK, InvalidSize, "{rank_name} is {rank}, but must be at most {MAX_RANK}");
    read_dims(1, name, lens, rank as usize)
}

fn read_layout<T: Integer>(nbDims: c_int, dimsA: In<T>, stridesA: In<T>) -> Result<Layout> {
    let lens = read_lens(("dimsA", dimsA), ("nbDims", nbDims))?;
    match stridesA.is_null() {
        true => Layout::packed(&lens),
        false => Layout::new(&lens, &read_dims(0, "stridesA", stridesA, lens.len())?),
    }
}

/// Makes a descriptor, which must be set before it is used.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenCreateTensorDescriptor(tensorDesc: Out<miopenTensorDescriptor_t>) -> miopenStatus_t {
    guard(|| tensorDesc.create("tensorDesc", TensorDescriptor::default()))
}

/// Ends a descriptor. Work that was queued with it goes on.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenDestroyTensorDescriptor(tensorDesc: miopenTensorDescriptor_t) -> miopenStatus_t {
    guard_release(|| tensorDesc.destroy("tensorDesc"))
}

/// Describes a packed NCHW tensor.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSet4dTensorDescriptor(
    tensorDesc: miopenTensorDescriptor_t,
    dataType: Enum<miopenDataType_t>,
    n: c_int,
    c: c_int,
    h: c_int,
    w: c_int,
) -> miopenStatus_t {
    guard(|| tensorDesc.describe(dataType, Layout::packed(&named_dims(1, ["n", "c", "h", "w"], [n, c, h, w])?)?))
}

/// Describes a four-dimensional tensor with any strides.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSet4dTensorDescriptorEx(
    tensorDesc: miopenTensorDescriptor_t,
    dataType: Enum<miopenDataType_t>,
    n: c_int,
    c: c_int,
    h: c_int,
    w: c_int,
    nStride: c_int,
    cStride: c_int,
    hStride: c_int,
    wStride: c_int,
) -> miopenStatus_t {
    guard(|| {
        let lens = named_dims(1, ["n", "c", "h", "w"], [n, c, h, w])?;
        let strides =
            named_dims(0, ["nStride", "cStride", "hStride", "wStride"], [nStride, cStride, hStride, wStride])?;
        tensorDesc.describe(dataType, Layout::new(&lens, &strides)?)
    })
}

/// Describes a tensor of one to eight dimensions. A null `stridesA` means packed, with the last dimension innermost.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSetTensorDescriptor(
    tensorDesc: miopenTensorDescriptor_t,
    dataType: Enum<miopenDataType_t>,
    nbDims: c_int,
    dimsA: In<c_int>,
    stridesA: In<c_int>,
) -> miopenStatus_t {
    guard(|| tensorDesc.describe(dataType, read_layout(nbDims, dimsA, stridesA)?))
}

/// Like `miopenSetTensorDescriptor`, with 64-bit lengths and strides.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSetTensorDescriptorV2(
    tensorDesc: miopenTensorDescriptor_t,
    dataType: Enum<miopenDataType_t>,
    nbDims: c_int,
    dimsA: In<usize>,
    stridesA: In<usize>,
) -> miopenStatus_t {
    guard(|| tensorDesc.describe(dataType, read_layout(nbDims, dimsA, stridesA)?))
}

/// Describes a packed tensor in a named layout. `lens` is in N, C, (D,) H, W order whatever the layout.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSetNdTensorDescriptorWithLayout(
    tensorDesc: miopenTensorDescriptor_t,
    dataType: Enum<miopenDataType_t>,
    tensorLayout: Enum<miopenTensorLayout_t>,
    lens: In<c_int>,
    num_lens: c_int,
) -> miopenStatus_t {
    guard(|| {
        let lens = read_lens(("lens", lens), ("num_lens", num_lens))?;
        let order = tensorLayout.get("tensorLayout")?.order()?;
        ensure!(
            lens.len() == order.len(),
            InvalidSize,
            "num_lens is {num_lens}, but {tensorLayout} has {}",
            order.len()
        );
        tensorDesc.describe(dataType, Layout::packed_in_order(&lens, order.iter().copied())?)
    })
}

/// Has a convolution round the elements of this input to the nearest of an 8-bit float type, and saturate. Fused
/// convolutions refuse that, and other calls ignore it. A cast to a type that holds every value of the tensor's changes
/// nothing, and setting the descriptor again ends the cast.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSetTensorCastType(
    tensorDesc: miopenTensorDescriptor_t,
    cast_type: Enum<miopenDataType_t>,
) -> miopenStatus_t {
    guard(|| {
        let (own, wanted) = (tensorDesc.tensor("tensorDesc")?.data_type, cast_type.get("cast_type")?.data_type());
        let cast = cast::effective(own, wanted)?;
        tensorDesc.update("tensorDesc", |descriptor| descriptor.cast = cast)
    })
}

/// Reads back a four-dimensional descriptor.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGet4dTensorDescriptor(
    tensorDesc: miopenTensorDescriptor_t,
    dataType: Out<miopenDataType_t>,
    n: Out<c_int>,
    c: Out<c_int>,
    h: Out<c_int>,
    w: Out<c_int>,
    nStride: Out<c_int>,
    cStride: Out<c_int>,
    hStride: Out<c_int>,
    wStride: Out<c_int>,
) -> miopenStatus_t {
    guard(|| {
        let (tensor, dataType) = (tensorDesc.tensor("tensorDesc")?, dataType.checked("dataType")?);
        ensure!(tensor.rank() == 4, InvalidSize, "tensorDesc has {} dimensions, not 4", tensor.rank());
        let values = to_ints("a length or stride", &[tensor.lens(), tensor.strides()].concat())?;
        let names = ["n", "c", "h", "w", "nStride", "cStride", "hStride", "wStride"];
        Out::write_each(names, [n, c, h, w, nStride, cStride, hStride, wStride], values)?;
        dataType.set(miopenDataType_t::of(tensor.data_type));
        Ok(())
    })
}

/// The number of dimensions, which is 0 until the descriptor is set.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetTensorDescriptorSize(
    tensorDesc: miopenTensorDescriptor_t,
    size: Out<c_int>,
) -> miopenStatus_t {
    guard(|| size.write("size", tensorDesc.get("tensorDesc")?.tensor.map_or(0, |tensor| tensor.rank() as c_int)))
}

/// Reads back a descriptor. Each array takes one `int` a dimension, and any of the three pointers may be null.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetTensorDescriptor(
    tensorDesc: miopenTensorDescriptor_t,
    dataType: Out<miopenDataType_t>,
    dimsA: Out<c_int>,
    stridesA: Out<c_int>,
) -> miopenStatus_t {
    guard(|| {
        let tensor = tensorDesc.tensor("tensorDesc")?;
        let wanted = |name, array: Out<c_int>, dims| to_ints(name, if array.is_null() { &[] } else { dims });
        let (lens, strides) = (wanted("dimsA", dimsA, tensor.lens())?, wanted("stridesA", stridesA, tensor.strides())?);
        dataType.optional().set(miopenDataType_t::of(tensor.data_type));
        dimsA.optional().set_all(lens);
        stridesA.optional().set_all(strides);
        Ok(())
    })
}

/// The bytes from the tensor's first element to the end of its last, gaps included.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetTensorNumBytes(
    tensorDesc: miopenTensorDescriptor_t,
    numBytes: Out<usize>,
) -> miopenStatus_t {
    guard(|| numBytes.write("numBytes", tensorDesc.tensor("tensorDesc")?.bytes()))
}
