//! Scaled dot-product attention and its gradients, over tensors of lengths [batch, heads, length, head size].
//!
//! With the factors of [`Scales`], and `drop` for dropout with its gain:
//!
//! ```text
//! P  = softmax(score·Q·Kᵀ + mask_sign·mask)              O  = drop(P)·V
//! dS = P ∘ (dp·drop(dO·Vᵀ) - delta·rowsum(dO ∘ O))       dQ = dS·K    dK = dSᵀ·Q    dV = drop(P)ᵀ·dO
//! ```
//!
//! The mask's gradient is `mask_sign·dS`, summed where the mask is broadcast. A query that sees no key has a P of 0. A key
//! that the causal mask or a mask of -∞ hides from a query adds no term to any of these sums, whatever the values.

mod args;
mod dropout;

pub use args::{AttentionArgs, Factor, Scales};
pub use dropout::{Dropout, DropoutMask, philox};

use super::Operation;
use super::checks::{check_one_float_type, check_same_lens};
use crate::error::Result;
use crate::tensor::{DataType, Footprint, Input, Tensor};
use crate::{ensure, error};

pub const MAX_HEAD_SIZE: usize = 256;

/// Kernels keep positions, and their differences, in 32 bits.
pub const MAX_LENGTH: usize = 1 << 30;

/// Which corner of the scores the diagonal of a causal mask starts from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Causal {
    #[default]
    None,
    TopLeft,
    BottomRight,
}

/// What the forward pass saves of each row of scores: packed arrays of the accumulator's type.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub enum Statistics {
    #[default]
    None,
    /// The log-sum-exp, as PyTorch keeps it. It is 0 for a query that sees no key.
    LogSumExp,
    /// The maximum m, and 1/Σe^(s-m). They are -∞ and 0 for a query that sees no key. Their log-sum-exp
    /// would lose the sum beside a huge m, as a mask of `-FLT_MAX` makes it.
    MaxAndInverseSum,
}

impl Statistics {
    pub const fn arrays(self) -> usize {
        self as usize
    }
}

#[derive(Clone, Copy, Debug, Default)]
pub struct Settings {
    pub causal: Causal,
    pub statistics: Statistics,
    pub has_dropout: bool,
    pub has_amax: bool,
}

/// The places of the tensors in [`Attention::operands`]. The first six are also those in [`AttentionArgs::inputs`].
pub const Q: usize = 0;
pub const K: usize = 1;
pub const V: usize = 2;
pub const MASK: usize = 3;
pub const O: usize = 4;
pub const DO: usize = 5;
pub const DQ: usize = 6;
pub const DK: usize = 7;
pub const DV: usize = 8;
pub const DMASK: usize = 9;

const NAMES: [&str; 10] = ["q", "k", "v", "mask", "o", "dO", "dQ", "dK", "dV", "dMask"];
const AMAX: &str = "an amax";

/// A dimension of length 1 has a stride of 0, which also broadcasts a mask. An absent tensor has lengths of 0.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub struct Operand {
    pub lens: [usize; 4],
    pub strides: [usize; 4],
}

impl Operand {
    /// Missing dimensions are the outer ones.
    fn new(tensor: &Tensor) -> Self {
        let mut operand = Self { lens: [1; 4], strides: [0; 4] };
        for (dim, (len, stride)) in (0..4).rev().zip(tensor.dims().rev()) {
            (operand.lens[dim], operand.strides[dim]) = (len, if len == 1 { 0 } else { stride });
        }
        operand
    }

    /// Where a row starts.
    pub fn offset(&self, batch: usize, head: usize, row: usize) -> usize {
        batch * self.strides[0] + head * self.strides[1] + row * self.strides[2]
    }

    fn dims(self) -> impl Iterator<Item = (usize, usize)> {
        self.lens.into_iter().zip(self.strides)
    }

    fn span(self) -> usize {
        if self.lens[0] == 0 { 0 } else { 1 + self.dims().map(|(len, stride)| (len - 1) * stride).sum::<usize>() }
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Attention {
    pub is_backward: bool,
    pub data_type: DataType,
    /// The data's type or its accumulator's, if there is a mask.
    pub mask_type: Option<DataType>,
    pub batch: usize,
    pub heads: usize,
    /// How many consecutive heads of Q share one of K and V.
    pub group: usize,
    pub queries: usize,
    pub keys: usize,
    /// Of Q and K, and of V and O.
    pub head_sizes: [usize; 2],
    /// Query `i` sees key `j` if `j - i` is at most this.
    pub diagonal: isize,
    pub statistics: Statistics,
    pub has_dropout: bool,
    pub has_amax: bool,
    pub operands: [Operand; 10],
}

impl Attention {
    pub fn forward(settings: Settings, [q, k, v]: [&Tensor; 3], mask: Option<&Tensor>, o: &Tensor) -> Result<Self> {
        let problem = Self::new(settings, [q, k, v], mask, o)?;
        o.check_writable("o").map(|()| problem)
    }

    /// `gradients` are dO, dQ, dK and dV. The statistics must not be `None`.
    pub fn backward(
        settings: Settings,
        [q, k, v]: [&Tensor; 3],
        mask: Option<&Tensor>,
        o: &Tensor,
        gradients: [&Tensor; 4],
    ) -> Result<Self> {
        let mut problem = Self { is_backward: true, ..Self::new(settings, [q, k, v], mask, o)? };
        ensure!(settings.statistics != Statistics::None, InvalidValue, "the backward pass needs the row statistics");
        for ((at, gradient), of) in (DO..).zip(gradients).zip([("o", o), ("q", q), ("k", k), ("v", v)]) {
            check_one_float_type(&[of, (NAMES[at], gradient)])?;
            check_same_lens((NAMES[at], gradient), of)?;
            if at != DO {
                gradient.check_writable(NAMES[at])?;
            }
            problem.operands[at] = Operand::new(gradient);
        }
        Ok(problem)
    }

    /// Adds the mask's gradient to a backward pass. It has the mask's type, and broadcasts to the scores.
    pub fn with_mask_gradient(mut self, gradient: &Tensor) -> Result<Self> {
        let Some(mask_type) = self.mask_type else {
            return Err(error!(InvalidPointer, "there is a dMask, but no mask"));
        };
        let own = gradient.data_type;
        ensure!(own == mask_type, InvalidValue, "dMask is {own}, but mask is {mask_type}");
        gradient.check_writable("dMask")?;
        self.operands[DMASK] = broadcast("dMask", gradient, self.score_lens())?;
        Ok(self)
    }

    fn new(settings: Settings, [q, k, v]: [&Tensor; 3], mask: Option<&Tensor>, o: &Tensor) -> Result<Self> {
        check_one_float_type(&[("q", q), ("k", k), ("v", v), ("o", o)])?;
        let mut operands = [Operand::default(); 10];
        for (at, tensor) in [(Q, q), (K, k), (V, v), (O, o)] {
            let (name, lens) = (NAMES[at], tensor.lens());
            ensure!(lens.len() == 4, InvalidSize, "{name} has lengths {lens:?}, not [batch, heads, length, head size]");
            ensure!(lens[2] <= MAX_LENGTH, InvalidSize, "{name} has a length of {}, and 2^30 is the most", lens[2]);
            ensure!(
                lens[3] <= MAX_HEAD_SIZE,
                Unsupported,
                "{name} has a head size of {}, and 256 is the most",
                lens[3]
            );
            operands[at] = Operand::new(tensor);
        }
        let ([batch, heads, queries, head_size], [_, key_heads, keys, _]) = (operands[Q].lens, operands[K].lens);
        let value_size = operands[V].lens[3];
        for (at, wanted) in [
            (K, [batch, key_heads, keys, head_size]),
            (V, [batch, key_heads, keys, value_size]),
            (O, [batch, heads, queries, value_size]),
        ] {
            let (name, lens) = (NAMES[at], operands[at].lens);
            ensure!(lens == wanted, InvalidSize, "{name} has lengths {lens:?}, but the other tensors need {wanted:?}");
        }
        ensure!(heads % key_heads == 0, InvalidSize, "q has {heads} heads, which is no multiple of k's {key_heads}");
        if let Some(mask) = mask {
            operands[MASK] = check_mask(mask, q.data_type, [batch, heads, queries, keys])?;
        }
        Ok(Self {
            is_backward: false,
            data_type: q.data_type,
            mask_type: mask.map(|mask| mask.data_type),
            batch,
            heads,
            group: heads / key_heads,
            queries,
            keys,
            head_sizes: [head_size, value_size],
            diagonal: match settings.causal {
                Causal::None => keys as isize,
                Causal::TopLeft => 0,
                Causal::BottomRight => keys as isize - queries as isize,
            },
            statistics: settings.statistics,
            has_dropout: settings.has_dropout,
            has_amax: settings.has_amax,
            operands,
        })
    }

    pub fn has_mask_gradient(&self) -> bool {
        self.operands[DMASK].lens[0] > 0
    }

    pub fn score_lens(&self) -> [usize; 4] {
        [self.batch, self.heads, self.queries, self.keys]
    }

    pub fn key_heads(&self) -> usize {
        self.heads / self.group
    }

    /// The rows of scores in all heads.
    pub fn rows(&self) -> usize {
        self.batch * self.heads * self.queries
    }

    /// How many keys, from the first on, a query sees.
    pub fn visible_keys(&self, query: usize) -> usize {
        (query + 1).saturating_add_signed(self.diagonal).min(self.keys)
    }

    /// The operands that [`AttentionArgs::outputs`] holds.
    pub fn results(&self) -> &'static [usize] {
        if self.is_backward { &[DQ, DK, DV] } else { &[O] }
    }

    /// Everything that a call reaches, outputs first, and how many of those there are.
    fn arrays(&self, args: &AttentionArgs) -> (impl Iterator<Item = Array> + Clone, usize) {
        let tensor = move |at: usize, buffer| {
            let data_type = self.mask_type.filter(|_| at == MASK || at == DMASK).unwrap_or(self.data_type);
            Array { name: NAMES[at], buffer, size: data_type.size(), operand: self.operands[at] }
        };
        let packed = |name, buffer, data_type: DataType, len| {
            let operand = Operand { lens: [1, 1, 1, len], strides: [0, 0, 0, 1] };
            Array { name, buffer, size: data_type.size(), operand }
        };
        let results = self.results().iter().zip(args.outputs).map(move |(&at, buffer)| tensor(at, *buffer));
        let results = results.chain(self.has_mask_gradient().then(|| tensor(DMASK, *args.mask_gradient)));
        let amax = args.amax.into_iter().filter(|amax| self.has_amax && !amax.is_none());
        let saved = if self.is_backward { args.saved } else { args.statistics.map(|buffer| *buffer) };
        let saved = saved.into_iter().take(self.statistics.arrays());
        let saved = saved.map(move |at| packed("a row statistic", at, self.data_type.accumulator(), self.rows()));
        let inputs = args.inputs.into_iter().enumerate().take(if self.is_backward { DO + 1 } else { MASK + 1 });
        let inputs = inputs.filter(|&(at, _)| self.operands[at].lens[0] > 0).map(move |(at, input)| tensor(at, input));
        let outputs = results.chain(amax.map(move |amax| packed(AMAX, *amax, DataType::F32, 1)));
        let written = outputs.clone().count() + if self.is_backward { 0 } else { self.statistics.arrays() };
        (outputs.chain(saved).chain(inputs), written)
    }
}

fn check_mask(mask: &Tensor, data_type: DataType, scores: [usize; 4]) -> Result<Operand> {
    let (own, wide) = (mask.data_type, data_type.accumulator());
    ensure!(own == data_type || own == wide, InvalidValue, "mask is {own}, but must be q's type or {wide}");
    broadcast("mask", mask, scores)
}

fn broadcast(name: &str, tensor: &Tensor, scores: [usize; 4]) -> Result<Operand> {
    let operand = Operand::new(tensor);
    let fits = tensor.rank() <= 4 && operand.lens.iter().zip(scores).all(|(&len, wanted)| len == wanted || len == 1);
    let refusal =
        || error!(InvalidSize, "{name} has lengths {:?}, which do not broadcast to {scores:?}", tensor.lens());
    fits.then_some(operand).ok_or_else(refusal)
}

#[derive(Clone, Copy)]
struct Array {
    name: &'static str,
    buffer: Input,
    /// Of an element.
    size: usize,
    operand: Operand,
}

impl Array {
    fn overlaps(&self, other: &Self) -> bool {
        let footprint = |of: &Self| Footprint::new(of.buffer.address(), of.size, of.operand.dims());
        self.buffer.intersects(other.buffer) && footprint(self).overlaps(&footprint(other))
    }
}

impl Operation for Attention {
    type Args = AttentionArgs;
    const NAME: &'static str = "attention";

    fn buffers(&self, args: &Self::Args) -> impl IntoIterator<Item = (Input, usize)> {
        // An amax is a scalar, whose address must not decide whether the tensors count as aligned.
        let arrays = self.arrays(args).0.filter(|array| array.name != AMAX);
        arrays.map(|array| (array.buffer, array.operand.span() * array.size))
    }

    fn is_idempotent(_args: &Self::Args) -> bool {
        true
    }

    fn check_aliasing(&self, args: &Self::Args) -> Result<()> {
        let (mut arrays, written) = self.arrays(args);
        for _ in 0..written {
            let Some(output) = arrays.next() else { break };
            if let Some(other) = arrays.clone().find(|other| output.overlaps(other)) {
                return Err(error!(InvalidPointer, "{} is an output, but overlaps {}", output.name, other.name));
            }
        }
        Ok(())
    }
}
