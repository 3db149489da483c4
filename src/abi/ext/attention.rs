//! Scaled dot-product attention and its gradients.

use anyroc_core::ops::attention::{Attention, AttentionArgs, Causal, Dropout, Scales, Settings, Statistics};
use anyroc_core::tensor::{DataType, Input, Scalar};

use crate::abi::miopen::{Described, miopenHandle_t, miopenStatus_t, miopenTensorDescriptor_t};
use crate::abi::prelude::*;

/// Which keys a query sees. It applies beside any additive mask.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum anyroc_causal_t {
    /// All of them.
    ANYROC_CAUSAL_NONE = 0,
    /// Query i sees the keys up to i, as with PyTorch's `is_causal`.
    ANYROC_CAUSAL_TOP_LEFT = 1,
    /// Query i sees the keys up to i + keys - queries, as when the first keys come from a cache.
    ANYROC_CAUSAL_BOTTOM_RIGHT = 2,
}

/// What both passes of attention must agree on. With only `scale` set, there is no causal mask and no dropout.
#[repr(C)]
pub struct anyroc_attention_options_t {
    /// It multiplies the scores, and is usually 1 / sqrt(head size).
    pub scale: f64,
    pub causal: Enum<anyroc_causal_t>,
    /// The probability that a weight is dropped, from 0 to 1.
    pub dropout: f64,
    /// These choose the dropout mask, which is the same on every back end. Each offset gives an independent one.
    pub seed: u64,
    pub offset: u64,
    /// Each is null, or a value in device memory that is added to the one above when the work runs. So a graph can
    /// have a new mask on every launch.
    pub device_seed: In<u64>,
    pub device_offset: In<u64>,
    /// If not 0, `stats` is one array: each query's log-sum-exp as PyTorch keeps it, which is 0 if it sees no key.
    pub log_sum_exp: c_int,
}

/// `o = dropout(softmax(scale * q * transpose(k) + mask)) * v`, in memory that is linear in the lengths.
///
/// `q` is [batch, heads, queries, size], `k` [batch, key heads, keys, size], `v` [batch, key heads, keys, value size] and
/// `o` [batch, heads, queries, value size], with any strides. The key heads divide the heads, and both sizes are at most
/// 256. A query that sees no key gives zeros.
///
/// `mask` may be null. It broadcasts to [batch, heads, queries, keys], and has `q`'s type or that of `stats`.
/// `stats` may be null. It gets two packed [batch, heads, queries] arrays, of floats or, for double tensors, doubles:
/// each query's largest score m, and then its 1 / sum(exp(score - m)).
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_attention_forward(
    handle: miopenHandle_t,
    options: In<anyroc_attention_options_t>,
    qDesc: miopenTensorDescriptor_t,
    q: In<c_void>,
    kDesc: miopenTensorDescriptor_t,
    k: In<c_void>,
    vDesc: miopenTensorDescriptor_t,
    v: In<c_void>,
    maskDesc: miopenTensorDescriptor_t,
    mask: In<c_void>,
    oDesc: miopenTensorDescriptor_t,
    o: Out<c_void>,
    stats: Out<c_void>,
) -> miopenStatus_t {
    guard(|| {
        let (context, (mut settings, mut args)) = (handle.get("handle")?, options.read("options")?.checked(false)?);
        let (q, k, v) = (q.described("q", qDesc)?, k.described("k", kDesc)?, v.described("v", vDesc)?);
        let (mask, o) = (optional_mask(maskDesc, mask)?, o.described("o", oDesc)?);
        if stats.is_null() {
            settings.statistics = Statistics::None;
        }
        let problem = Attention::forward(settings, [&q, &k, &v], mask.as_deref(), &o)?;
        if !stats.is_null() {
            let (wide, rows) = (problem.data_type.accumulator(), problem.rows());
            let all = stats.output_range("stats", wide, 0, problem.statistics.arrays() * rows)?;
            args.statistics = [all.first(rows * wide.size()), all.skip(rows * wide.size())];
        }
        args.inputs[..4].copy_from_slice(&[q.buffer, k.buffer, v.buffer, mask.map_or(Input::NONE, |at| at.buffer)]);
        args.outputs[0] = o.buffer;
        context.run(problem, &args)
    })
}

/// Overwrites `dQ`, `dK` and `dV` with the gradients for `dO`. The arguments up to `stats` are those of the forward pass.
/// Every run gives the same bits.
///
/// `dMask` may be null. It gets the mask's gradient, in the mask's type. It broadcasts to [batch, heads, queries, keys], and
/// is summed where it does. With it, the call takes scratch memory for all the scores.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_attention_backward(
    handle: miopenHandle_t,
    options: In<anyroc_attention_options_t>,
    qDesc: miopenTensorDescriptor_t,
    q: In<c_void>,
    kDesc: miopenTensorDescriptor_t,
    k: In<c_void>,
    vDesc: miopenTensorDescriptor_t,
    v: In<c_void>,
    maskDesc: miopenTensorDescriptor_t,
    mask: In<c_void>,
    oDesc: miopenTensorDescriptor_t,
    o: In<c_void>,
    stats: In<c_void>,
    dODesc: miopenTensorDescriptor_t,
    dO: In<c_void>,
    dQDesc: miopenTensorDescriptor_t,
    dQ: Out<c_void>,
    dKDesc: miopenTensorDescriptor_t,
    dK: Out<c_void>,
    dVDesc: miopenTensorDescriptor_t,
    dV: Out<c_void>,
    dMaskDesc: miopenTensorDescriptor_t,
    dMask: Out<c_void>,
) -> miopenStatus_t {
    guard(|| {
        let (context, (settings, mut args)) = (handle.get("handle")?, options.read("options")?.checked(true)?);
        let (q, k, v) = (q.described("q", qDesc)?, k.described("k", kDesc)?, v.described("v", vDesc)?);
        let (mask, o, dO) = (optional_mask(maskDesc, mask)?, o.described("o", oDesc)?, dO.described("dO", dODesc)?);
        let (dQ, dK, dV) = (dQ.described("dQ", dQDesc)?, dK.described("dK", dKDesc)?, dV.described("dV", dVDesc)?);
        let mut problem = Attention::backward(settings, [&q, &k, &v], mask.as_deref(), &o, [&dO, &dQ, &dK, &dV])?;
        if !dMask.is_null() {
            let dMask = dMask.described("dMask", dMaskDesc)?;
            (problem, args.mask_gradient) = (problem.with_mask_gradient(&dMask)?, dMask.buffer);
        }
        let (wide, rows) = (problem.data_type.accumulator(), problem.rows());
        let all = stats.input_range("stats", wide, 0, problem.statistics.arrays() * rows)?;
        args.saved = [all, all.skip(rows * wide.size())];
        args.inputs = [q.buffer, k.buffer, v.buffer, mask.map_or(Input::NONE, |at| at.buffer), o.buffer, dO.buffer];
        args.outputs = [dQ.buffer, dK.buffer, dV.buffer];
        context.run(problem, &args)
    })
}

fn optional_mask(descriptor: miopenTensorDescriptor_t, mask: In<c_void>) -> Result<Option<Described<Input>>> {
    (!mask.is_null()).then(|| mask.described("mask", descriptor)).transpose()
}

impl anyroc_attention_options_t {
    fn checked(&self, is_backward: bool) -> Result<(Settings, AttentionArgs)> {
        let &Self { scale, dropout, .. } = self;
        ensure!(scale.is_finite(), InvalidValue, "scale is {scale}, but must be finite");
        ensure!((0.0..=1.0).contains(&dropout), InvalidValue, "dropout is {dropout}, but must be from 0 to 1");
        let causal = [Causal::None, Causal::TopLeft, Causal::BottomRight][self.causal.get("causal")? as usize];
        let on_device = |name, value: In<u64>| match value.is_null() {
            true => Ok(Input::NONE),
            false => value.untyped().input_range(name, DataType::I64, 0, 1),
        };
        let device = [on_device("device_seed", self.device_seed)?, on_device("device_offset", self.device_offset)?];
        let statistics = if self.log_sum_exp != 0 { Statistics::LogSumExp } else { Statistics::MaxAndInverseSum };
        let settings = Settings { causal, statistics, has_dropout: dropout > 0.0, has_amax: false };
        let dropout = Dropout { probability: Scalar::Host(dropout), host: [self.seed, self.offset], device };
        Ok((settings, AttentionArgs::new(Scales::plain(scale, is_backward), dropout)))
    }
}
