//! RNN descriptors.

use anyroc_core::ops::rnn::{Cell, Settings};

use super::dropout::miopenDropoutDescriptor_t;
use super::miopenStatus_t;
use super::tensor_descriptor::miopenDataType_t;
use crate::abi::prelude::*;
use crate::handles::RnnDescriptor;

/// The cell, sizes and options of a recurrent network.
pub type miopenRNNDescriptor_t = Token<RnnDescriptor>;

/// The cell.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum miopenRNNMode_t {
    miopenRNNRELU = 0,
    miopenRNNTANH = 1,
    /// The gates' order is i, f, o, g.
    miopenLSTM = 2,
    /// The gates' order is z, r, n. The reset gate multiplies the recurrent product and its bias.
    miopenGRU = 3,
}

/// How `x` enters the first layer.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum miopenRNNInputMode_t {
    /// Through input matrices.
    miopenRNNlinear = 0,
    /// As it is, into every gate. Its width must be the hidden size.
    miopenRNNskip = 1,
}

/// It has no effect.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum miopenRNNAlgo_t {
    miopenRNNdefault = 0,
    miopenRNNfundamental = 1,
    miopenRNNroundedDynamic = 2,
}

/// With two directions, each row of a layer's output holds the forward one and then the reverse one.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum miopenRNNDirectionMode_t {
    miopenRNNunidirection = 0,
    miopenRNNbidirection = 1,
}

/// Whether each gate has an input bias and a recurrent bias.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum miopenRNNBiasMode_t {
    miopenRNNNoBias = 0,
    miopenRNNwithBias = 1,
}

/// How the calls with a descriptor for each step lay out `x` and `y`.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum miopenRNNPaddingMode_t {
    /// Each step has just its own batch's rows.
    miopenRNNIONotPadded = 0,
    /// Each step has as many rows as the first. The spare ones are neither read nor written.
    miopenRNNIOWithPadding = 1,
}

/// Makes a descriptor, which must be set before it is used.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenCreateRNNDescriptor(rnnDesc: Out<miopenRNNDescriptor_t>) -> miopenStatus_t {
    guard(|| rnnDesc.create("rnnDesc", RnnDescriptor::default()))
}

/// Ends a descriptor, but not its dropout descriptor. Work that was queued with it goes on.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenDestroyRNNDescriptor(rnnDesc: miopenRNNDescriptor_t) -> miopenStatus_t {
    guard_release(|| rnnDesc.destroy("rnnDesc"))
}

/// `miopenSetRNNDescriptor_V2` without dropout.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSetRNNDescriptor(
    rnnDesc: miopenRNNDescriptor_t,
    hsize: c_int,
    nlayers: c_int,
    inMode: Enum<miopenRNNInputMode_t>,
    direction: Enum<miopenRNNDirectionMode_t>,
    rnnMode: Enum<miopenRNNMode_t>,
    biasMode: Enum<miopenRNNBiasMode_t>,
    algo: Enum<miopenRNNAlgo_t>,
    dataType: Enum<miopenDataType_t>,
) -> miopenStatus_t {
    guard(|| rnnDesc.set("rnnDesc", describe([hsize, nlayers], inMode, direction, rnnMode, biasMode, algo, dataType)?))
}

/// Describes a network of any float type, and resets the padding mode. `dropoutDesc` may be null. It is not copied, so
/// it must outlive the calls that use `rnnDesc`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSetRNNDescriptor_V2(
    rnnDesc: miopenRNNDescriptor_t,
    hsize: c_int,
    nlayers: c_int,
    dropoutDesc: miopenDropoutDescriptor_t,
    inMode: Enum<miopenRNNInputMode_t>,
    direction: Enum<miopenRNNDirectionMode_t>,
    rnnMode: Enum<miopenRNNMode_t>,
    biasMode: Enum<miopenRNNBiasMode_t>,
    algo: Enum<miopenRNNAlgo_t>,
    dataType: Enum<miopenDataType_t>,
) -> miopenStatus_t {
    guard(|| {
        let plain = describe([hsize, nlayers], inMode, direction, rnnMode, biasMode, algo, dataType)?;
        let own = RnnDescriptor { dropout: dropoutDesc.bits(), ..plain };
        own.dropout_descriptor()?;
        rnnDesc.set("rnnDesc", own)
    })
}

fn describe(
    [hsize, nlayers]: [c_int; 2],
    inMode: Enum<miopenRNNInputMode_t>,
    direction: Enum<miopenRNNDirectionMode_t>,
    rnnMode: Enum<miopenRNNMode_t>,
    biasMode: Enum<miopenRNNBiasMode_t>,
    algo: Enum<miopenRNNAlgo_t>,
    dataType: Enum<miopenDataType_t>,
) -> Result<RnnDescriptor> {
    let data_type = dataType.get("dataType")?.data_type();
    ensure!(data_type.is_float(), InvalidValue, "dataType is {data_type}, but must be f16, bf16, f32 or f64");
    let settings = Settings {
        cell: Cell::ALL[rnnMode.get("rnnMode")? as usize],
        data_type,
        hidden: at_least(1, "hsize", hsize)?,
        layers: at_least(1, "nlayers", nlayers)?,
        directions: 1 + direction.get("direction")? as usize,
        has_bias: matches!(biasMode.get("biasMode")?, miopenRNNBiasMode_t::miopenRNNwithBias),
        skips_input: matches!(inMode.get("inMode")?, miopenRNNInputMode_t::miopenRNNskip),
    };
    Ok(RnnDescriptor { settings, algorithm: algo.get("algo")? as usize, ..RnnDescriptor::default() })
}

/// Reads back a descriptor. Any result may be null.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetRNNDescriptor(
    rnnDesc: miopenRNNDescriptor_t,
    rnnMode: Out<miopenRNNMode_t>,
    algoMode: Out<miopenRNNAlgo_t>,
    inputMode: Out<miopenRNNInputMode_t>,
    dirMode: Out<miopenRNNDirectionMode_t>,
    biasMode: Out<miopenRNNBiasMode_t>,
    hiddenSize: Out<c_int>,
    layer: Out<c_int>,
) -> miopenStatus_t {
    guard(|| {
        let own = rnnDesc.get("rnnDesc")?;
        read_back(&own, [hiddenSize, layer], inputMode, dirMode, rnnMode, biasMode, algoMode);
        Ok(())
    })
}

/// The same, with the type and the dropout descriptor, which is null if none was set.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetRNNDescriptor_V2(
    rnnDesc: miopenRNNDescriptor_t,
    hiddenSize: Out<c_int>,
    layer: Out<c_int>,
    dropoutDesc: Out<miopenDropoutDescriptor_t>,
    inputMode: Out<miopenRNNInputMode_t>,
    dirMode: Out<miopenRNNDirectionMode_t>,
    rnnMode: Out<miopenRNNMode_t>,
    biasMode: Out<miopenRNNBiasMode_t>,
    algoMode: Out<miopenRNNAlgo_t>,
    dataType: Out<miopenDataType_t>,
) -> miopenStatus_t {
    guard(|| {
        let own = rnnDesc.get("rnnDesc")?;
        read_back(&own, [hiddenSize, layer], inputMode, dirMode, rnnMode, biasMode, algoMode);
        dropoutDesc.optional().set(Token::from_bits(own.dropout));
        dataType.optional().set(miopenDataType_t::of(own.settings.data_type));
        Ok(())
    })
}

fn read_back(
    RnnDescriptor { settings, algorithm, .. }: &RnnDescriptor,
    [hiddenSize, layer]: [Out<c_int>; 2],
    inputMode: Out<miopenRNNInputMode_t>,
    dirMode: Out<miopenRNNDirectionMode_t>,
    rnnMode: Out<miopenRNNMode_t>,
    biasMode: Out<miopenRNNBiasMode_t>,
    algoMode: Out<miopenRNNAlgo_t>,
) {
    hiddenSize.optional().set(settings.hidden as c_int);
    layer.optional().set(settings.layers as c_int);
    inputMode.optional().set(miopenRNNInputMode_t::VARIANTS[usize::from(settings.skips_input)]);
    dirMode.optional().set(miopenRNNDirectionMode_t::VARIANTS[settings.directions - 1]);
    rnnMode.optional().set(miopenRNNMode_t::VARIANTS[settings.cell as usize]);
    biasMode.optional().set(miopenRNNBiasMode_t::VARIANTS[usize::from(settings.has_bias)]);
    algoMode.optional().set(miopenRNNAlgo_t::VARIANTS[*algorithm]);
}

/// Sets the padding mode, until the descriptor is set again.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSetRNNPaddingMode(
    rnnDesc: miopenRNNDescriptor_t,
    paddingMode: Enum<miopenRNNPaddingMode_t>,
) -> miopenStatus_t {
    guard(|| {
        let is_padded = matches!(paddingMode.get("paddingMode")?, miopenRNNPaddingMode_t::miopenRNNIOWithPadding);
        rnnDesc.update("rnnDesc", |own| own.is_padded = is_padded)
    })
}

/// Reads back the padding mode.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetRNNPaddingMode(
    rnnDesc: miopenRNNDescriptor_t,
    paddingMode: Out<miopenRNNPaddingMode_t>,
) -> miopenStatus_t {
    guard(|| {
        let is_padded = rnnDesc.get("rnnDesc")?.is_padded;
        paddingMode.write("paddingMode", miopenRNNPaddingMode_t::VARIANTS[usize::from(is_padded)])
    })
}
