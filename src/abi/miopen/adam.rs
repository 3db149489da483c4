//! The Adam optimisers.

use anyroc_core::ops::adam::{Adam, AdamArgs, Hyperparameters, Update};
use anyroc_core::tensor::{DataType, Input, Tensor};

use super::operands::{Read, Written, input, optional_input, optional_output, output, unzip};
use super::{Described, miopenHandle_t, miopenStatus_t, miopenTensorDescriptor_t};
use crate::abi::prelude::*;

/// The tensors of any of the four calls. Each pair is an input and its output.
struct Operands {
    param: [Written; 2],
    exp_avg: [Written; 2],
    exp_avg_sq: [Written; 2],
    max_exp_avg_sq: Option<[Written; 2]>,
    step: [Written; 2],
    half_param: Option<Written>,
    grad: Read,
    grad_scale: Read,
    found_inf: Read,
}

impl Operands {
    fn run(self, handle: miopenHandle_t, update: Update, step: c_uint) -> Result<()> {
        let before = |[(descriptor, data), _]: [Written; 2]| (descriptor, *data);
        let inputs = [
            input("param", before(self.param))?,
            input("expAvg", before(self.exp_avg))?,
            input("expAvgSq", before(self.exp_avg_sq))?,
            self.max_exp_avg_sq.map_or(Ok(None), |pair| input("maxExpAvgSq", before(pair)))?,
            input("grad", self.grad)?,
            optional_input("stateStep", before(self.step))?,
            optional_input("gradScale", self.grad_scale)?,
            found_inf(self.found_inf)?,
        ];
        let outputs = [
            output("paramOut", self.param[1])?,
            output("expAvgOut", self.exp_avg[1])?,
            output("expAvgSqOut", self.exp_avg_sq[1])?,
            self.max_exp_avg_sq.map_or(Ok(None), |pair| output("maxExpAvgSqOut", pair[1]))?,
            self.half_param.map_or(Ok(None), |half| optional_output("paramOutFloat16", half))?,
            optional_output("stateStepOut", self.step[1])?,
        ];
        let (tensors, buffers) = unzip(inputs, outputs);
        handle.get("handle")?.run(Adam::new(tensors)?, &AdamArgs { buffers, update, step })
    }
}

/// It is a C `bool`, whatever type its descriptor gives, since MIOpen has none for that.
fn found_inf((descriptor, data): Read) -> Result<Option<Described<Input>>> {
    if data.is_null() {
        return Ok(None);
    }
    let tensor = Tensor { data_type: DataType::I8, ..descriptor.tensor("foundInfDesc")? };
    Ok(Some(Described { buffer: data.input("foundInf", &tensor)?, tensor }))
}

fn hyperparameters(given: [f32; 5]) -> Hyperparameters {
    let [rate, beta1, beta2, weight_decay, epsilon] = given.map(f64::from);
    Hyperparameters { rate, betas: [beta1, beta2], weight_decay, epsilon }
}

/// One step of PyTorch's Adam, or of its AdamW, in place. `grad` may have another float type than the rest.
///
/// `stateStep` is one int32, which is used plus 1 and then incremented. If it is null, `state_step` is used as it is.
/// The gradient is divided by `gradScale`, one int32. If `foundInf`, one byte, is not 0, nothing changes. Both may be
/// null, and so may `maxExpAvgSq` without `amsgrad`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenFusedAdam(
    handle: miopenHandle_t,
    paramDesc: miopenTensorDescriptor_t,
    param: Out<c_void>,
    gradDesc: miopenTensorDescriptor_t,
    grad: In<c_void>,
    expAvgDesc: miopenTensorDescriptor_t,
    expAvg: Out<c_void>,
    expAvgSqDesc: miopenTensorDescriptor_t,
    expAvgSq: Out<c_void>,
    maxExpAvgSqDesc: miopenTensorDescriptor_t,
    maxExpAvgSq: Out<c_void>,
    stateStepDesc: miopenTensorDescriptor_t,
    stateStep: Out<c_void>,
    state_step: c_uint,
    lr: f32,
    beta1: f32,
    beta2: f32,
    weight_decay: f32,
    eps: f32,
    amsgrad: Bool,
    maximize: Bool,
    adamw: Bool,
    gradScaleDesc: miopenTensorDescriptor_t,
    gradScale: In<c_void>,
    foundInfDesc: miopenTensorDescriptor_t,
    foundInf: In<c_void>,
) -> miopenStatus_t {
    guard(|| {
        let operands = Operands {
            param: [(paramDesc, param); 2],
            exp_avg: [(expAvgDesc, expAvg); 2],
            exp_avg_sq: [(expAvgSqDesc, expAvgSq); 2],
            max_exp_avg_sq: amsgrad.get().then_some([(maxExpAvgSqDesc, maxExpAvgSq); 2]),
            step: [(stateStepDesc, stateStep); 2],
            half_param: None,
            grad: (gradDesc, grad),
            grad_scale: (gradScaleDesc, gradScale),
            found_inf: (foundInfDesc, foundInf),
        };
        operands.run(
            handle,
            Update::adam(hyperparameters([lr, beta1, beta2, weight_decay, eps]), adamw.get(), maximize.get())?,
            state_step,
        )
    })
}

/// `miopenFusedAdam` with outputs of their own, which may be the inputs. `paramOutFloat16` gets the new parameters in
/// f16 or bf16, unless it is null.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenFusedAdamWithOutput(
    handle: miopenHandle_t,
    paramInDesc: miopenTensorDescriptor_t,
    paramIn: Out<c_void>,
    paramOutDesc: miopenTensorDescriptor_t,
    paramOut: Out<c_void>,
    paramOutFloat16Desc: miopenTensorDescriptor_t,
    paramOutFloat16: Out<c_void>,
    gradInDesc: miopenTensorDescriptor_t,
    gradIn: In<c_void>,
    expAvgInDesc: miopenTensorDescriptor_t,
    expAvgIn: Out<c_void>,
    expAvgOutDesc: miopenTensorDescriptor_t,
    expAvgOut: Out<c_void>,
    expAvgSqInDesc: miopenTensorDescriptor_t,
    expAvgSqIn: Out<c_void>,
    expAvgSqOutDesc: miopenTensorDescriptor_t,
    expAvgSqOut: Out<c_void>,
    maxExpAvgSqInDesc: miopenTensorDescriptor_t,
    maxExpAvgSqIn: Out<c_void>,
    maxExpAvgSqOutDesc: miopenTensorDescriptor_t,
    maxExpAvgSqOut: Out<c_void>,
    stateStepInDesc: miopenTensorDescriptor_t,
    stateStepIn: Out<c_void>,
    stateStepOutDesc: miopenTensorDescriptor_t,
    stateStepOut: Out<c_void>,
    state_step: c_uint,
    lr: f32,
    beta1: f32,
    beta2: f32,
    weight_decay: f32,
    eps: f32,
    amsgrad: Bool,
    maximize: Bool,
    adamw: Bool,
    gradScaleDesc: miopenTensorDescriptor_t,
    gradScale: In<c_void>,
    foundInfDesc: miopenTensorDescriptor_t,
    foundInf: In<c_void>,
) -> miopenStatus_t {
    guard(|| {
        let operands = Operands {
            param: [(paramInDesc, paramIn), (paramOutDesc, paramOut)],
            exp_avg: [(expAvgInDesc, expAvgIn), (expAvgOutDesc, expAvgOut)],
            exp_avg_sq: [(expAvgSqInDesc, expAvgSqIn), (expAvgSqOutDesc, expAvgSqOut)],
            max_exp_avg_sq: amsgrad
                .get()
                .then_some([(maxExpAvgSqInDesc, maxExpAvgSqIn), (maxExpAvgSqOutDesc, maxExpAvgSqOut)]),
            step: [(stateStepInDesc, stateStepIn), (stateStepOutDesc, stateStepOut)],
            half_param: Some((paramOutFloat16Desc, paramOutFloat16)),
            grad: (gradInDesc, gradIn),
            grad_scale: (gradScaleDesc, gradScale),
            found_inf: (foundInfDesc, foundInf),
        };
        operands.run(
            handle,
            Update::adam(hyperparameters([lr, beta1, beta2, weight_decay, eps]), adamw.get(), maximize.get())?,
            state_step,
        )
    })
}

/// One step of the AdamW in Hugging Face's Transformers, whose weight decay follows the update. The tensors are as in
/// `miopenFusedAdam`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenTransformersAdamW(
    handle: miopenHandle_t,
    paramDesc: miopenTensorDescriptor_t,
    param: Out<c_void>,
    gradDesc: miopenTensorDescriptor_t,
    grad: In<c_void>,
    expAvgDesc: miopenTensorDescriptor_t,
    expAvg: Out<c_void>,
    expAvgSqDesc: miopenTensorDescriptor_t,
    expAvgSq: Out<c_void>,
    stateStepDesc: miopenTensorDescriptor_t,
    stateStep: Out<c_void>,
    state_step: c_uint,
    lr: f32,
    beta1: f32,
    beta2: f32,
    weight_decay: f32,
    eps: f32,
    correct_bias: Bool,
    gradScaleDesc: miopenTensorDescriptor_t,
    gradScale: In<c_void>,
    foundInfDesc: miopenTensorDescriptor_t,
    foundInf: In<c_void>,
) -> miopenStatus_t {
    guard(|| {
        let operands = Operands {
            param: [(paramDesc, param); 2],
            exp_avg: [(expAvgDesc, expAvg); 2],
            exp_avg_sq: [(expAvgSqDesc, expAvgSq); 2],
            max_exp_avg_sq: None,
            step: [(stateStepDesc, stateStep); 2],
            half_param: None,
            grad: (gradDesc, grad),
            grad_scale: (gradScaleDesc, gradScale),
            found_inf: (foundInfDesc, foundInf),
        };
        operands.run(
            handle,
            Update::transformers(hyperparameters([lr, beta1, beta2, weight_decay, eps]), None, correct_bias.get())?,
            state_step,
        )
    })
}

/// `miopenTransformersAdamW` with the outputs of `miopenFusedAdamWithOutput`. Unless it is negative, `step_size` takes
/// the place of the corrected `lr`.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenTransformersAdamWWithOutput(
    handle: miopenHandle_t,
    paramInDesc: miopenTensorDescriptor_t,
    paramIn: Out<c_void>,
    paramOutDesc: miopenTensorDescriptor_t,
    paramOut: Out<c_void>,
    paramOutFloat16Desc: miopenTensorDescriptor_t,
    paramOutFloat16: Out<c_void>,
    gradInDesc: miopenTensorDescriptor_t,
    gradIn: In<c_void>,
    expAvgInDesc: miopenTensorDescriptor_t,
    expAvgIn: Out<c_void>,
    expAvgOutDesc: miopenTensorDescriptor_t,
    expAvgOut: Out<c_void>,
    expAvgSqInDesc: miopenTensorDescriptor_t,
    expAvgSqIn: Out<c_void>,
    expAvgSqOutDesc: miopenTensorDescriptor_t,
    expAvgSqOut: Out<c_void>,
    stateStepInDesc: miopenTensorDescriptor_t,
    stateStepIn: Out<c_void>,
    stateStepOutDesc: miopenTensorDescriptor_t,
    stateStepOut: Out<c_void>,
    state_step: c_uint,
    lr: f32,
    beta1: f32,
    beta2: f32,
    weight_decay: f32,
    eps: f32,
    step_size: f32,
    correct_bias: Bool,
    gradScaleDesc: miopenTensorDescriptor_t,
    gradScale: In<c_void>,
    foundInfDesc: miopenTensorDescriptor_t,
    foundInf: In<c_void>,
) -> miopenStatus_t {
    guard(|| {
        let operands = Operands {
            param: [(paramInDesc, paramIn), (paramOutDesc, paramOut)],
            exp_avg: [(expAvgInDesc, expAvgIn), (expAvgOutDesc, expAvgOut)],
            exp_avg_sq: [(expAvgSqInDesc, expAvgSqIn), (expAvgSqOutDesc, expAvgSqOut)],
            max_exp_avg_sq: None,
            step: [(stateStepInDesc, stateStepIn), (stateStepOutDesc, stateStepOut)],
            half_param: Some((paramOutFloat16Desc, paramOutFloat16)),
            grad: (gradInDesc, gradIn),
            grad_scale: (gradScaleDesc, gradScale),
            found_inf: (foundInfDesc, foundInf),
        };
        let given = hyperparameters([lr, beta1, beta2, weight_decay, eps]);
        let step_size = (step_size >= 0.0).then_some(step_size.into());
        operands.run(handle, Update::transformers(given, step_size, correct_bias.get())?, state_step)
    })
}
