//! The size of an RNN's weights, and its single matrices and biases.
//!
//! In every call `layer` counts directions too, as `layer * directions + direction`. Ids below the number of gates are
//! those of the input, and the rest are recurrent.

use anyroc_core::ops::copy::{Contiguous, ContiguousArgs};
use anyroc_core::ops::rnn::{Network, Parameter};
use anyroc_core::tensor::{Layout, Tensor};

use super::rnn_descriptor::miopenRNNDescriptor_t;
use super::tensor_descriptor::miopenDataType_t;
use super::{miopenHandle_t, miopenStatus_t, miopenTensorDescriptor_t};
use crate::abi::prelude::*;
use crate::handles::TensorDescriptor;

fn network(rnnDesc: miopenRNNDescriptor_t, xDesc: miopenTensorDescriptor_t) -> Result<Network> {
    let own = rnnDesc.get("rnnDesc")?;
    Network::new(own.settings, own.step_sizes("xDesc", xDesc)?[1])
}

fn typed_network(
    handle: miopenHandle_t,
    rnnDesc: miopenRNNDescriptor_t,
    xDesc: miopenTensorDescriptor_t,
    dtype: Enum<miopenDataType_t>,
) -> Result<Network> {
    let (_, network, given) = (handle.get("handle")?, network(rnnDesc, xDesc)?, dtype.get("dtype")?.data_type());
    ensure!(given == network.data_type, InvalidValue, "dtype is {given}, but rnnDesc has {}", network.data_type);
    Ok(network)
}

fn parameter(rnnDesc: miopenRNNDescriptor_t, layer: c_int, (name, id): (&str, c_int)) -> Result<Parameter> {
    rnnDesc.get("rnnDesc")?.settings.parameter(at_least(0, "layer", layer)?, (name, at_least(0, name, id)?))
}

/// One matrix or bias, or none for the bias of a network without any.
struct Located {
    network: Network,
    place: Option<(usize, Tensor)>,
    /// Of the data argument and its descriptor.
    names: [&'static str; 2],
}

impl Located {
    fn matrix(
        rnnDesc: miopenRNNDescriptor_t,
        layer: c_int,
        xDesc: miopenTensorDescriptor_t,
        id: c_int,
    ) -> Result<Self> {
        let network = network(rnnDesc, xDesc)?;
        let place = network.matrix(parameter(rnnDesc, layer, ("paramID", id))?);
        ensure!(
            place.is_some(),
            InvalidValue,
            "paramID is {id}, but the first layer has no input matrices in skip mode"
        );
        Ok(Self { network, place, names: ["layerParam", "paramDesc"] })
    }

    fn bias(rnnDesc: miopenRNNDescriptor_t, layer: c_int, xDesc: miopenTensorDescriptor_t, id: c_int) -> Result<Self> {
        let network = network(rnnDesc, xDesc)?;
        Ok(Self {
            network,
            place: network.bias(parameter(rnnDesc, layer, ("biasID", id))?),
            names: ["layerBias", "biasDesc"],
        })
    }

    fn describe(&self, descriptor: miopenTensorDescriptor_t, offset: Out<usize>) -> Result<()> {
        let Some((start, tensor)) = self.place else { return Ok(()) };
        descriptor.set(self.names[1], TensorDescriptor::new(Some(tensor))).map(|()| offset.optional().set(start))
    }

    fn get(
        &self,
        handle: miopenHandle_t,
        (wDesc, w): (miopenTensorDescriptor_t, In<c_void>),
        (descriptor, to): (miopenTensorDescriptor_t, Out<c_void>),
    ) -> Result<()> {
        let (context, _, _) = (handle.get("handle")?, wDesc.get("wDesc")?, descriptor.get(self.names[1])?);
        let Some((start, tensor)) = self.place else { return Ok(()) };
        if !to.is_null() {
            let x = w.input_range("w", tensor.data_type, 0, self.network.elements())?;
            let (x, y) = (x.skip(start * tensor.data_type.size()), to.output(self.names[0], &tensor)?);
            context.run(Contiguous::new(&tensor, &tensor)?, &ContiguousArgs { x, y })?;
        }
        descriptor.set(self.names[1], TensorDescriptor::new(Some(tensor)))
    }

    fn set(
        &self,
        handle: miopenHandle_t,
        (wDesc, w): (miopenTensorDescriptor_t, Out<c_void>),
        (descriptor, from): (miopenTensorDescriptor_t, In<c_void>),
    ) -> Result<()> {
        let (context, _, [name, descriptor_name]) = (handle.get("handle")?, wDesc.get("wDesc")?, self.names);
        let Some((start, own)) = self.place else { return Ok(()) };
        let given = descriptor.tensor(descriptor_name)?;
        let (data_type, lens) = (own.data_type, own.lens());
        ensure!(
            given.data_type == data_type,
            InvalidValue,
            "{name} is {}, but rnnDesc has {data_type}",
            given.data_type
        );
        let significant = |lens: &[usize]| lens.iter().copied().filter(|&len| len > 1).collect::<Vec<_>>();
        let layout = given.reshaped(lens).filter(|_| significant(given.lens()) == significant(lens));
        let layout =
            layout.ok_or_else(|| error!(InvalidSize, "{name} has lengths {:?}, not {lens:?}", given.lens()))?;
        let y = w.output_range("w", data_type, 0, self.network.elements())?.skip(start * data_type.size());
        let args = ContiguousArgs { x: from.input(name, &given)?, y };
        context.run(Contiguous::new(&Tensor { layout, ..given }, &own)?, &args)
    }
}

/// The bytes of all weights and biases. Each layer's input matrices [direction][gate][hidden][width] are followed by its
/// recurrent ones [direction][gate][hidden][hidden]. The biases come after the last layer, as
/// [layer][input, recurrent][direction][gate][hidden]. `xDesc` describes one step, as [batch][width].
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetRNNParamsSize(
    handle: miopenHandle_t,
    rnnDesc: miopenRNNDescriptor_t,
    xDesc: miopenTensorDescriptor_t,
    numBytes: Out<usize>,
    dtype: Enum<miopenDataType_t>,
) -> miopenStatus_t {
    guard(|| numBytes.write("numBytes", typed_network(handle, rnnDesc, xDesc, dtype)?.bytes()))
}

/// Sets `wDesc` to a packed matrix with as many elements as the weights and biases have.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetRNNParamsDescriptor(
    handle: miopenHandle_t,
    rnnDesc: miopenRNNDescriptor_t,
    xDesc: miopenTensorDescriptor_t,
    wDesc: miopenTensorDescriptor_t,
    dtype: Enum<miopenDataType_t>,
) -> miopenStatus_t {
    guard(|| {
        let network = typed_network(handle, rnnDesc, xDesc, dtype)?;
        let layout = Layout::packed(&[network.elements() / network.gate_count(), network.gate_count()])?;
        wDesc.set("wDesc", TensorDescriptor::new(Some(Tensor::new(network.data_type, layout))))
    })
}

/// The bytes of one matrix: 0 for one that skip mode leaves out. Here and below, `layer` counts directions too, and the
/// ids of the input's gates come before those of the recurrent ones.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetRNNLayerParamSize(
    handle: miopenHandle_t,
    rnnDesc: miopenRNNDescriptor_t,
    layer: c_int,
    xDesc: miopenTensorDescriptor_t,
    paramID: c_int,
    numBytes: Out<usize>,
) -> miopenStatus_t {
    guard(|| {
        let (_, network) = (handle.get("handle")?, network(rnnDesc, xDesc)?);
        let matrix = network.matrix(parameter(rnnDesc, layer, ("paramID", paramID))?);
        numBytes.write("numBytes", matrix.map_or(0, |(_, tensor)| tensor.bytes()))
    })
}

/// The bytes of one bias, even if the network has none.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetRNNLayerBiasSize(
    handle: miopenHandle_t,
    rnnDesc: miopenRNNDescriptor_t,
    layer: c_int,
    biasID: c_int,
    numBytes: Out<usize>,
) -> miopenStatus_t {
    guard(|| {
        let (_, settings) = (handle.get("handle")?, rnnDesc.get("rnnDesc")?.settings);
        parameter(rnnDesc, layer, ("biasID", biasID))?;
        numBytes.write("numBytes", settings.hidden * settings.data_type.size())
    })
}

/// Describes one matrix in `paramDesc`, and copies it to `layerParam` unless that is null.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetRNNLayerParam(
    handle: miopenHandle_t,
    rnnDesc: miopenRNNDescriptor_t,
    layer: c_int,
    xDesc: miopenTensorDescriptor_t,
    wDesc: miopenTensorDescriptor_t,
    w: In<c_void>,
    paramID: c_int,
    paramDesc: miopenTensorDescriptor_t,
    layerParam: Out<c_void>,
) -> miopenStatus_t {
    guard(|| Located::matrix(rnnDesc, layer, xDesc, paramID)?.get(handle, (wDesc, w), (paramDesc, layerParam)))
}

/// The same for a bias. It does nothing if the network has none.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetRNNLayerBias(
    handle: miopenHandle_t,
    rnnDesc: miopenRNNDescriptor_t,
    layer: c_int,
    xDesc: miopenTensorDescriptor_t,
    wDesc: miopenTensorDescriptor_t,
    w: In<c_void>,
    biasID: c_int,
    biasDesc: miopenTensorDescriptor_t,
    layerBias: Out<c_void>,
) -> miopenStatus_t {
    guard(|| Located::bias(rnnDesc, layer, xDesc, biasID)?.get(handle, (wDesc, w), (biasDesc, layerBias)))
}

/// Describes one matrix in `paramDesc`, and gives its offset in elements unless `layerParamOffset` is null.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetRNNLayerParamOffset(
    rnnDesc: miopenRNNDescriptor_t,
    layer: c_int,
    xDesc: miopenTensorDescriptor_t,
    paramID: c_int,
    paramDesc: miopenTensorDescriptor_t,
    layerParamOffset: Out<usize>,
) -> miopenStatus_t {
    guard(|| Located::matrix(rnnDesc, layer, xDesc, paramID)?.describe(paramDesc, layerParamOffset))
}

/// The same for a bias. It does nothing if the network has none.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetRNNLayerBiasOffset(
    rnnDesc: miopenRNNDescriptor_t,
    layer: c_int,
    xDesc: miopenTensorDescriptor_t,
    biasID: c_int,
    biasDesc: miopenTensorDescriptor_t,
    layerBiasOffset: Out<usize>,
) -> miopenStatus_t {
    guard(|| Located::bias(rnnDesc, layer, xDesc, biasID)?.describe(biasDesc, layerBiasOffset))
}

/// Copies a [hidden][width] matrix with any strides into the weights, so that `miopenGetRNNLayerParam` gives it back.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSetRNNLayerParam(
    handle: miopenHandle_t,
    rnnDesc: miopenRNNDescriptor_t,
    layer: c_int,
    xDesc: miopenTensorDescriptor_t,
    wDesc: miopenTensorDescriptor_t,
    w: Out<c_void>,
    paramID: c_int,
    paramDesc: miopenTensorDescriptor_t,
    layerParam: In<c_void>,
) -> miopenStatus_t {
    guard(|| Located::matrix(rnnDesc, layer, xDesc, paramID)?.set(handle, (wDesc, w), (paramDesc, layerParam)))
}

/// The same for a bias. It does nothing if the network has none.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSetRNNLayerBias(
    handle: miopenHandle_t,
    rnnDesc: miopenRNNDescriptor_t,
    layer: c_int,
    xDesc: miopenTensorDescriptor_t,
    wDesc: miopenTensorDescriptor_t,
    w: Out<c_void>,
    biasID: c_int,
    biasDesc: miopenTensorDescriptor_t,
    layerBias: In<c_void>,
) -> miopenStatus_t {
    guard(|| Located::bias(rnnDesc, layer, xDesc, biasID)?.set(handle, (wDesc, w), (biasDesc, layerBias)))
}
