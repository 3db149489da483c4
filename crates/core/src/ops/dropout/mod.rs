//! Dropout with MIOpen's masks, and the seeding of its generators.

pub mod xorwow;

use super::Operation;
use super::checks::check_alike;
use crate::ensure;
use crate::error::Result;
use crate::tensor::{Axis, DataType, Input, Output, Tensor, Walk};
use xorwow::{MAX_STATES, State};

/// Starts state `i` at subsequence `i` of a seed.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Seeding {
    /// From 1 to [`MAX_STATES`].
    pub states: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct SeedingArgs {
    pub seed: u64,
    pub states: Output,
}

impl Seeding {
    /// As many states as fit, if any does.
    pub fn within(bytes: usize) -> Option<Self> {
        Some(Self { states: MAX_STATES.min(bytes / size_of::<State>()) }).filter(|seeding| seeding.states > 0)
    }

    pub fn bytes(&self) -> usize {
        self.states * size_of::<State>()
    }
}

impl Operation for Seeding {
    type Args = SeedingArgs;
    const NAME: &'static str = "seeding";

    fn buffers(&self, args: &Self::Args) -> impl IntoIterator<Item = (Input, usize)> {
        [(*args.states, self.bytes())]
    }
}

/// `y = x / (1 - p)` where the mask keeps an element, and 0 elsewhere. The gradient is the same function.
///
/// The mask has a byte for each element in row-major order, 1 for kept. Element `e` of a drawn one takes the next
/// number of state `e mod streams()`.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Dropout {
    pub data_type: DataType,
    /// `y`, then `x`, in the order of the mask.
    pub walk: Walk<2>,
    /// Whether the mask is drawn rather than read.
    pub draws: bool,
}

/// Whether a draw stores the states that it ends with.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Advance {
    Never,
    /// Only those that are marked as used.
    IfUsed,
    /// It also marks every state of the buffer as used.
    Always,
}

/// `y` may be `x`.
#[derive(Clone, Copy, Debug)]
pub struct DropoutArgs {
    pub x: Input,
    pub y: Output,
    /// From 0 to 1.
    pub probability: f32,
    /// A draw need not be given one.
    pub mask: Output,
    pub states: Output,
    pub advance: Advance,
}

impl Dropout {
    pub fn new(x: (&str, &Tensor), y: (&str, &Tensor), draws: bool) -> Result<Self> {
        check_alike(y, &[x])?;
        let axes = y.1.dims().zip(x.1.strides()).map(|((len, stride), &other)| Axis { len, strides: [stride, other] });
        let axes: Vec<_> = axes.collect();
        Ok(Self { data_type: y.1.data_type, walk: Walk::in_order(axes.into_iter().rev()), draws })
    }

    pub fn elements(&self) -> usize {
        self.walk.elements()
    }

    /// The states that a draw reads.
    pub fn streams(&self) -> usize {
        streams(self.elements())
    }
}

/// The states that a mask of this many elements is drawn from.
pub fn streams(elements: usize) -> usize {
    MAX_STATES.min(elements.next_multiple_of(256))
}

impl DropoutArgs {
    /// What multiplies a kept element. With a probability of 1 none is kept.
    pub fn scale(&self) -> Option<f64> {
        (self.probability < 1.0).then(|| 1.0 / (1.0 - f64::from(self.probability)))
    }

    /// The least number that keeps its element, or 2³² if none does. MIOpen's test is `(number + 1)·2⁻³² > p` in f32.
    pub fn threshold(&self) -> u64 {
        let unit = 0.5f32.powi(32);
        let drops_first = |count: u64| count <= 1 << 32 && (count - 1) as f32 * unit + unit <= self.probability;
        (0..=32).rev().fold(0, |count, bit| if drops_first(count | 1 << bit) { count | 1 << bit } else { count })
    }
}

impl Operation for Dropout {
    type Args = DropoutArgs;
    const NAME: &'static str = "dropout";

    fn buffers(&self, args: &Self::Args) -> impl IntoIterator<Item = (Input, usize)> {
        let bytes = |which| self.walk.span(which) * self.data_type.size();
        [
            (*args.y, bytes(0)),
            (args.x, bytes(1)),
            (*args.mask, if self.draws && args.mask.is_none() { 0 } else { self.elements() }),
            (*args.states, if self.draws { self.streams() * size_of::<State>() } else { 0 }),
        ]
    }

    fn check_aliasing(&self, args: &Self::Args) -> Result<()> {
        let (size, is_same) = (self.data_type.size(), args.x.address() == args.y.address() && self.walk.coincide(0, 1));
        let is_safe = is_same || !self.walk.overlap((0, size, *args.y), (1, size, args.x));
        ensure!(is_safe, InvalidPointer, "the output overlaps the input, but with other strides or another start");
        let others = [args.x, *args.y, *args.states];
        ensure!(
            !others.iter().any(|other| other.intersects(*args.mask)),
            InvalidPointer,
            "the mask overlaps another operand"
        );
        ensure!(!args.states.intersects(*args.y), InvalidPointer, "the output overlaps the states");
        Ok(())
    }
}
