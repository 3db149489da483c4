//! Multi-head attention's descriptor and problem, on the attention operation.

use anyroc_core::ops::attention::{Attention, AttentionArgs, Causal, Dropout, Factor, Scales, Settings, Statistics};
use anyroc_core::tensor::{DataType, Input, Layout, Output, Scalar, Tensor};

use super::id::miopenTensorArgumentId_t::{self as Id, *};
use super::operands::Operands;
use super::problem::{create, miopenProblem_t, miopenProblemDirection_t};
use crate::abi::miopen::call::Sequence;
use crate::abi::miopen::miopenStatus_t;
use crate::abi::prelude::*;
use crate::handles::{MhaDescriptor, Operator, ProblemDirection};

/// The scale of an attention problem's scores. MIOpen has no call that destroys one.
pub type miopenMhaDescriptor_t = Token<MhaDescriptor>;

/// What `miopenTensorMhaMask` points to, in host memory.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum miopenMhaMask_t {
    miopenMhaMaskNone = 0,
    /// Query i sees the keys up to i.
    miopenMhaMaskCausal = 1,
}

/// Makes a descriptor with a scale of 1.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenCreateMhaDescriptor(mhaDesc: Out<miopenMhaDescriptor_t>) -> miopenStatus_t {
    guard(|| mhaDesc.create("mhaDesc", MhaDescriptor { scale: 1.0 }))
}

/// Sets what multiplies the scores.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSetMhaDescriptor(mhaDesc: miopenMhaDescriptor_t, scale: f32) -> miopenStatus_t {
    guard(|| mhaDesc.set("mhaDesc", MhaDescriptor { scale }))
}

/// Reads back a descriptor.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetMhaDescriptor(mhaDesc: miopenMhaDescriptor_t, scale: Out<f32>) -> miopenStatus_t {
    guard(|| scale.write("scale", mhaDesc.get("mhaDesc")?.scale))
}

/// Starts an attention problem, which cannot be fused. Forward it takes the ids from MhaK to MhaZInv. Backward it takes
/// those but for ScaleO, AmaxO and AmaxS, and those from MhaDO to MhaAmaxDS. The bias is optional, and is subtracted
/// from the scores. A run may give a null buffer for a scale, an amax, dropout's values, and forward for M and ZInv.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenCreateMhaProblem(
    problem: Out<miopenProblem_t>,
    operatorDesc: miopenMhaDescriptor_t,
    direction: Enum<miopenProblemDirection_t>,
) -> miopenStatus_t {
    guard(|| create(problem, Operator::Mha(operatorDesc.get("operatorDesc")?), direction))
}

pub fn lower(descriptor: &MhaDescriptor, operands: Operands) -> Result<Sequence> {
    let direction = operands.part.direction;
    ensure!(direction != ProblemDirection::BackwardWeights, InvalidValue, "attention has no weights");
    let is_backward = direction == ProblemDirection::Backward;
    let [q, k, v] = [miopenTensorMhaQ, miopenTensorMhaK, miopenTensorMhaV].map(|id| operands.input(id));
    let (q, k, v, o) = (q?, k?, v?, operands.output(miopenTensorMhaO)?);
    let bias = operands.has(miopenTensorMhaBias).then(|| operands.input(miopenTensorMhaBias)).transpose()?;
    let mut args = AttentionArgs::new(scales(operands, descriptor.scale.into(), is_backward)?, dropout(operands)?);
    args.inputs[..3].copy_from_slice(&[q.buffer, k.buffer, v.buffer]);
    args.inputs[3] = bias.as_ref().map_or(Input::NONE, |bias| bias.buffer);

    let has_statistics = is_backward || [miopenTensorMhaM, miopenTensorMhaZInv].iter().any(|&id| !operands.is_null(id));
    let settings = Settings {
        causal: causal(operands)?,
        statistics: if has_statistics { Statistics::MaxAndInverseSum } else { Statistics::None },
        has_dropout: !operands.is_null(miopenTensorMhaDropoutProbability),
        has_amax: true,
    };
    let amax = |id| number(operands, id, DataType::F32);
    let problem = if is_backward {
        let d_o = operands.input(miopenTensorMhaDO)?;
        let [dq, dk, dv] = [miopenTensorMhaDQ, miopenTensorMhaDK, miopenTensorMhaDV].map(|id| operands.output(id));
        let (dq, dk, dv) = (dq?, dk?, dv?);
        args.inputs[4..].copy_from_slice(&[*o.buffer, d_o.buffer]);
        args.outputs = [dq.buffer, dk.buffer, dv.buffer];
        let ids = [miopenTensorMhaAmaxDQ, miopenTensorMhaAmaxDK, miopenTensorMhaAmaxDV, miopenTensorMhaAmaxDS];
        args.amax = [amax(ids[0])?, amax(ids[1])?, amax(ids[2])?, amax(ids[3])?];
        Attention::backward(settings, [&q, &k, &v], bias.as_deref(), &o, [&d_o, &dq, &dk, &dv])?
    } else {
        args.outputs[0] = o.buffer;
        args.amax = [amax(miopenTensorMhaAmaxO)?, Output::NONE, Output::NONE, amax(miopenTensorMhaAmaxS)?];
        Attention::forward(settings, [&q, &k, &v], bias.as_deref(), &o)?
    };
    for (at, id) in [miopenTensorMhaM, miopenTensorMhaZInv].into_iter().enumerate() {
        let (tensor, wanted, rows) = (operands.tensor(id)?, problem.data_type.accumulator(), problem.rows());
        ensure!(tensor.data_type == wanted, InvalidValue, "{id:?} is {}, but must be {wanted}", tensor.data_type);
        let fits = tensor.elements() == rows && tensor.is_packed();
        ensure!(fits, InvalidSize, "{id:?} must be packed, with one element for each of the {rows} queries");
        if has_statistics {
            args.statistics[at] = operands.buffer(id, &tensor)?;
            args.saved[at] = *args.statistics[at];
        }
    }
    Ok(Sequence::of(problem, args))
}

/// One number on the device, or `NONE` if the run gives a null buffer for it.
fn number(operands: Operands, id: Id, data_type: DataType) -> Result<Output> {
    // Programs describe a seed or an offset as one int64, or as two elements of some 32-bit type.
    let described = operands.tensor(id)?;
    let fits = if data_type == DataType::I64 { described.bytes() >= 8 } else { described.data_type == data_type };
    ensure!(fits, InvalidValue, "{id:?} is {}, but must be {data_type}", described.data_type);
    if operands.is_null(id) {
        return Ok(Output::NONE);
    }
    operands.buffer(id, &Tensor::new(data_type, Layout::packed(&[1])?))
}

fn causal(operands: Operands) -> Result<Causal> {
    if !operands.is_given(miopenTensorMhaMask) {
        return Ok(Causal::None);
    }
    let mask = operands.scalar(miopenTensorMhaMask, Enum::of(miopenMhaMask_t::miopenMhaMaskNone))?;
    Ok([Causal::None, Causal::TopLeft][mask.get(miopenTensorMhaMask.name())? as usize])
}

fn dropout(operands: Operands) -> Result<Dropout> {
    let probability = *number(operands, miopenTensorMhaDropoutProbability, DataType::F32)?;
    let word = |id| number(operands, id, DataType::I64).map(|buffer| *buffer);
    Ok(Dropout {
        probability: if probability.is_none() { Scalar::Host(0.0) } else { Scalar::Device(probability) },
        host: [0; 2],
        device: [word(miopenTensorMhaDropoutSeed)?, word(miopenTensorMhaDropoutOffset)?],
    })
}

/// P and dS are never stored, so each one's scale and descale just multiply the results.
fn scales(operands: Operands, scale: f64, is_backward: bool) -> Result<Scales> {
    let product = |host: f64, ids: &[Id]| -> Result<Factor> {
        let terms = ids.iter().map(|&id| number(operands, id, DataType::F32).map(|buffer| *buffer));
        Ok(Factor::new(host).times(&terms.collect::<Result<Vec<_>>>()?))
    };
    let output = |host, before: [Id; 3], after| -> Result<_> { Ok([product(host, &before)?, product(1.0, &[after])?]) };
    let [q, k, v] = [miopenTensorMhaDescaleQ, miopenTensorMhaDescaleK, miopenTensorMhaDescaleV];
    let (of_p, of_ds, d_o) = (
        |descale| [miopenTensorMhaScaleS, miopenTensorMhaDescaleS, descale],
        |descale| [miopenTensorMhaScaleDS, miopenTensorMhaDescaleDS, descale],
        miopenTensorMhaDescaleDO,
    );
    let mut scales = Scales { score: product(scale, &[q, k])?, mask_sign: -1.0, ..Scales::plain(scale, is_backward) };
    if is_backward {
        (scales.dp, scales.delta) = (product(1.0, &[d_o, v])?, product(1.0, &[d_o, miopenTensorMhaDescaleO])?);
        scales.outputs = [
            output(scale, of_ds(k), miopenTensorMhaScaleDQ)?,
            output(scale, of_ds(q), miopenTensorMhaScaleDK)?,
            output(1.0, of_p(d_o), miopenTensorMhaScaleDV)?,
        ];
    } else {
        scales.outputs[0] = output(1.0, of_p(v), miopenTensorMhaScaleO)?;
    }
    Ok(scales)
}
