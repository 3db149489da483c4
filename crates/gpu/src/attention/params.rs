//! The Rust twins of `params.h`.

use anyroc_core::ops::attention::{self, Attention, AttentionArgs, DO, Dropout, K, MASK, O, Q, V};
use anyroc_core::tensor::{Input, Output};
use bytemuck::Zeroable;

use super::tiling::{Pass, Tiling};
use crate::jit::source::twin;
use crate::tile::{Divisor, ScalarParam};

twin! {
    struct Strided {
        data: usize,
        strides: [usize; 4],
    }
}

twin! {
    struct Factor {
        host: f64,
        device: [usize; 3],
    }
}

twin! {
    struct DropoutParams {
        probability: ScalarParam,
        host: [u64; 2],
        device: [usize; 2],
    }
}

twin! {
    struct Result {
        tensor: Strided,
        factors: [Factor; 2],
        amax: usize,
    }
}

twin! {
    pub struct Params {
        q: Strided,
        k: Strided,
        v: Strided,
        mask: Strided,
        o: Strided,
        d_o: Strided,
        results: [Result; 2],
        statistics: [usize; 2],
        terms: usize,
        ds: usize,
        partials: usize,
        weights_amax: usize,
        score: Factor,
        dp: Factor,
        delta: Factor,
        mask_sign: f64,
        dropout: DropoutParams,
        pub tiles: usize,
        heads: usize,
        terms_pitch: usize,
        row_tiles: Divisor,
        row_heads: Divisor,
        group: Divisor,
        splits: Divisor,
        queries: i32,
        keys: i32,
        sizes: [i32; 2],
        diagonal: isize,
        split_keys: usize,
    }
}

impl From<attention::Factor> for Factor {
    fn from(factor: attention::Factor) -> Self {
        Self { host: factor.host, device: factor.device.map(Input::address) }
    }
}

impl From<Dropout> for DropoutParams {
    fn from(Dropout { probability, host, device }: Dropout) -> Self {
        Self { probability: probability.into(), host, device: device.map(Input::address) }
    }
}

/// Each head's `QueryTerms` start at a whole vector.
pub fn terms_pitch(problem: &Attention) -> usize {
    problem.queries.next_multiple_of(2)
}

impl Params {
    /// `scratch` holds the backward pass's terms, or a split forward pass's partial results.
    pub fn new(problem: &Attention, pass: Pass, tiling: &Tiling, args: &AttentionArgs, scratch: Output) -> Self {
        let strided =
            |at: usize, buffer: Input| Strided { data: buffer.address(), strides: problem.operands[at].strides };
        let [q, k, v, mask, o, d_o] = [Q, K, V, MASK, O, DO].map(|at| strided(at, args.inputs[at]));
        let result = |output: usize| Result {
            tensor: strided(problem.results()[output], *args.outputs[output]),
            factors: args.scales.outputs[output].map(Factor::from),
            amax: args.amax[output].address(),
        };
        let statistics = if problem.is_backward { args.saved } else { args.statistics.map(|array| *array) };
        let [heads, rows] = pass.rows(problem);
        Self {
            q,
            k,
            v,
            mask,
            o,
            d_o,
            results: pass.outputs().map(|output| output.map_or(Result::zeroed(), result)),
            statistics: [0, 1].map(|at| if at < problem.statistics.arrays() { statistics[at].address() } else { 0 }),
            terms: scratch.address(),
            ds: args.mask_gradient.address(),
            partials: scratch.address(),
            weights_amax: args.amax[3].address(),
            score: args.scales.score.into(),
            dp: args.scales.dp.into(),
            delta: args.scales.delta.into(),
            mask_sign: args.scales.mask_sign,
            dropout: args.dropout.into(),
            tiles: tiling.work_items(problem, pass),
            heads: problem.heads,
            terms_pitch: terms_pitch(problem),
            row_tiles: Divisor::new(rows.div_ceil(tiling.rows)),
            row_heads: Divisor::new(heads),
            group: Divisor::new(problem.group),
            splits: Divisor::new(tiling.splits),
            split_keys: tiling.split_keys(problem),
            queries: problem.queries as i32,
            keys: problem.keys as i32,
            sizes: problem.head_sizes.map(|size| size as i32),
            diagonal: problem.diagonal,
        }
    }

    pub fn with_tiles(self, tiles: usize) -> Self {
        Self { tiles, ..self }
    }
}
