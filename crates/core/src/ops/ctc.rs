//! The connectionist temporal classification (CTC) loss and its gradient.
//!
//! Both back ends run the forward-backward recursion on probabilities with a mantissa and an unbounded exponent. That
//! has the range of logarithms, and a sum needs no `exp` or `ln`. In memory such a number `m·2^e`, with `m` in [1, 2),
//! is the one f64 `e + m - 1`, a piecewise-linear logarithm.

use std::sync::Arc;

use super::Operation;
use super::checks::{check_alike, check_in_place};
use crate::ensure;
use crate::error::Result;
use crate::tensor::{Input, Output, Tensor};

/// Each sample's loss is `-ln` of the probability of its labels. Gradient rows past its last step are not written.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Ctc {
    /// Its lengths are the steps, the samples and the classes.
    pub x: Tensor,
    pub gradients: Tensor,
    /// One of the classes.
    pub blank: usize,
    /// Whether `x` holds logits, and the gradient is by them. Otherwise it holds log-probabilities, and the gradient is
    /// by the probabilities.
    pub applies_softmax: bool,
    /// The most labels that a sample has, which is at most the number of steps.
    pub max_labels: usize,
}

/// An array of i32.
#[derive(Clone, Debug)]
pub enum Integers {
    Host(Arc<[i32]>),
    Device(Input),
}

/// Solvers do not trust the integers, since nobody may have seen those on the device. A sample whose lengths or labels
/// are out of range gets a NaN loss and no gradient. One whose labels have probability 0 gets an infinite loss.
#[derive(Clone, Debug)]
pub struct CtcArgs {
    pub x: Input,
    /// The samples' labels, one sample after another.
    pub labels: Integers,
    pub label_lens: Integers,
    pub step_lens: Integers,
    /// One for each sample, of the type of `x`.
    pub losses: Output,
    /// It may be `x`.
    pub gradients: Output,
}

impl Integers {
    pub fn count(&self) -> usize {
        match self {
            Self::Host(values) => values.len(),
            Self::Device(buffer) => buffer.bytes() / size_of::<i32>(),
        }
    }

    fn on_device(&self) -> Input {
        if let Self::Device(buffer) = self { *buffer } else { Input::NONE }
    }
}

impl Ctc {
    /// As in MIOpen, `blank` is clamped into range. Until [`Self::with_max_labels`], a sample may have any that fit.
    pub fn new(x: &Tensor, gradients: &Tensor, blank: i32, applies_softmax: bool) -> Result<Self> {
        ensure!(x.rank() == 3, InvalidSize, "probs has {} dimensions, but needs steps, samples and classes", x.rank());
        check_alike(("gradients", gradients), &[("probs", x)])?;
        let (blank, max_labels) = ((blank.max(0) as usize).min(x.lens()[2] - 1), x.lens()[0].min(i32::MAX as usize));
        Ok(Self { x: *x, gradients: *gradients, blank, applies_softmax, max_labels })
    }

    pub fn with_max_labels(self, max_labels: usize) -> Self {
        Self { max_labels: max_labels.min(self.max_labels), ..self }
    }

    /// The steps, the samples and the classes.
    pub fn lens(&self) -> [usize; 3] {
        [0, 1, 2].map(|dim| self.x.lens()[dim])
    }

    /// Refuses a sample's steps or number of labels. `name` is that of the caller's array.
    pub fn check_len(&self, name: &str, sample: usize, len: i32) -> Result<()> {
        let steps = self.lens()[0];
        let fits = usize::try_from(len).is_ok_and(|len| len <= steps);
        ensure!(fits, InvalidValue, "{name}[{sample}] is {len}, but must be from 0 to the {steps} steps of probs");
        Ok(())
    }

    /// Refuses labels that are no classes, or that no path of `steps` steps spells.
    pub fn check_labels(&self, sample: usize, labels: &[i32], steps: usize) -> Result<()> {
        let classes = self.lens()[2];
        for &label in labels {
            let is_class = usize::try_from(label).is_ok_and(|label| label < classes);
            ensure!(is_class, InvalidValue, "sample {sample} has the label {label}, but there are {classes} classes");
        }
        let (count, repeats) = (labels.len(), labels.windows(2).filter(|pair| pair[0] == pair[1]).count());
        ensure!(
            count + repeats <= steps,
            InvalidValue,
            "sample {sample} has {count} labels with {repeats} repeats, which do not fit its {steps} steps"
        );
        Ok(())
    }
}

impl Operation for Ctc {
    type Args = CtcArgs;
    const NAME: &'static str = "ctc";

    fn buffers(&self, args: &Self::Args) -> impl IntoIterator<Item = (Input, usize)> {
        let samples = self.lens()[1];
        assert!(args.label_lens.count() >= samples && args.step_lens.count() >= samples, "a sample has no lengths");
        let losses = (*args.losses, samples * self.x.data_type.size());
        [(args.x, self.x.bytes()), (*args.gradients, self.gradients.bytes()), losses]
    }

    fn check_aliasing(&self, args: &Self::Args) -> Result<()> {
        check_in_place("probs", (args.x, &self.x), (args.gradients, &self.gradients))?;
        let is_apart = !args.losses.intersects(args.x) && !args.losses.intersects(*args.gradients);
        ensure!(is_apart, InvalidPointer, "losses overlaps probs or gradients");
        // How far the labels reach may be unknown, so only their start counts.
        let starts = [&args.labels, &args.label_lens, &args.step_lens].map(|array| array.on_device().address());
        let holds = |output: Output, start: usize| start.wrapping_sub(output.address()) < output.bytes();
        let clashes = starts.iter().any(|&start| holds(args.losses, start) || holds(args.gradients, start));
        ensure!(!clashes, InvalidPointer, "an output overlaps the labels or the lengths");
        Ok(())
    }
}
