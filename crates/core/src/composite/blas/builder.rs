//! A [`Composite`] of BLAS problems on sub-matrices of a call's operands and on scratch matrices.

use std::ops::Range;

use crate::composite::{Composite, Run, Scratch};
use crate::device::Device;
use crate::ensure;
use crate::error::Result;
use crate::ops::Operation;
use crate::ops::blas::{
    Args, Factor, Formula, Kind, Multiplication, Operand, Problem, Scalars, Structure, Substitution,
};
use crate::solver::{Dispatchable, Plan};
use crate::tensor::{DataType, Input, Output, VECTOR_BYTES};

#[derive(Clone, Copy)]
enum Slot {
    Input(usize),
    Output(usize),
    Scratch(Scratch),
}

/// An operand in one of the call's buffers or in scratch memory. Its address is known only when the call runs.
#[derive(Clone, Copy)]
pub struct View {
    pub operand: Operand,
    slot: Slot,
    byte_offset: usize,
}

impl View {
    pub const NONE: Self = Self { operand: Operand::NONE, slot: Slot::Output(0), byte_offset: 0 };

    /// The inputs and the outputs of a problem.
    pub fn all<K, const IN: usize, const OUT: usize>(problem: &Problem<K, IN, OUT>) -> ([Self; IN], [Self; OUT]) {
        let view = |operand, slot| Self { operand, slot, byte_offset: 0 };
        (
            std::array::from_fn(|at| view(problem.inputs[at], Slot::Input(at))),
            std::array::from_fn(|at| view(problem.outputs[at], Slot::Output(at))),
        )
    }

    /// The same memory, seen as another operand.
    pub fn with(self, operand: Operand) -> Self {
        Self { operand, ..self }
    }

    pub fn skip(self, elements: usize) -> Self {
        Self { byte_offset: self.byte_offset + elements * self.data_type.size(), ..self }
    }

    pub fn block(self, rows: Range<usize>, columns: Range<usize>) -> Self {
        let (operand, offset) = self.operand.block(rows, columns);
        self.with(operand).skip(offset)
    }

    /// Of an unused operand, this is unused too.
    pub fn rows(self, rows: Range<usize>) -> Self {
        if self.is_empty() { self } else { self.block(rows, 0..self.sizes[1]) }
    }

    pub fn columns(self, columns: Range<usize>) -> Self {
        self.block(0..self.sizes[0], columns)
    }

    pub fn transpose(self) -> Self {
        self.with(self.operand.transpose())
    }

    /// The conjugate transpose.
    pub fn adjoint(self) -> Self {
        self.with(self.operand.transpose().conjugate())
    }

    pub fn triangle(self, upper: bool, structure: Structure) -> Self {
        self.with(self.operand.triangle(upper, structure))
    }
}

impl std::ops::Deref for View {
    type Target = Operand;

    fn deref(&self) -> &Operand {
        &self.operand
    }
}

/// The scalars and memory of one call.
pub struct Call<'a> {
    pub alpha: Factor,
    pub beta: Factor,
    inputs: &'a [Input],
    outputs: &'a [Output],
    run: &'a Run<'a>,
}

impl Call<'_> {
    pub fn input(&self, view: &View) -> Input {
        match view.slot {
            _ if view.is_empty() => Input::NONE,
            Slot::Input(index) => self.inputs[index].skip(view.byte_offset),
            _ => *self.output(view),
        }
    }

    pub fn output(&self, view: &View) -> Output {
        match view.slot {
            _ if view.is_empty() => Output::NONE,
            Slot::Input(_) => unreachable!("a step writes an input"),
            Slot::Output(index) => self.outputs[index].skip(view.byte_offset),
            Slot::Scratch(scratch) => self.run.buffer(scratch).skip(view.byte_offset),
        }
    }
}

/// Gives a step its alpha and beta, or nothing if the call can do without the step.
pub type Factors = fn(&Call) -> Option<[Factor; 2]>;

pub const ONE_AND_ZERO: Factors = |_| Some([Factor::ONE, Factor::ZERO]);
pub const ALPHA_AND_BETA: Factors = |call| Some([call.alpha, call.beta]);

/// An alpha of 1 and a beta of 0 for arithmetic on an operand's type.
pub fn unscaled(operand: &Operand) -> (Scalars, Factors) {
    (Scalars::on_host(operand.data_type.accumulator()), ONE_AND_ZERO)
}

type Step = Box<dyn Fn(&Call) -> Result<()> + Send + Sync>;

pub struct Builder {
    composite: Composite,
    aligned: bool,
    steps: Vec<Step>,
}

impl Builder {
    pub fn new(device: &'static dyn Device, aligned: bool) -> Self {
        Self { composite: Composite::new(device), aligned, steps: Vec::new() }
    }

    /// Reserves scratch memory for a batch of general matrices.
    pub fn scratch(&mut self, data_type: DataType, sizes: [usize; 2], count: usize) -> Result<View> {
        let leading = padded(sizes[0], data_type);
        let bytes = [leading, sizes[1], count].into_iter().fold(data_type.size(), usize::saturating_mul);
        ensure!(
            bytes < 1 << 56,
            OutOfMemory,
            "cannot allocate {count} matrices of {} × {} elements",
            sizes[0],
            sizes[1]
        );
        let operand = Operand { sizes, ..Operand::dense(data_type, [leading, sizes[1]], count) };
        Ok(View { operand, slot: Slot::Scratch(self.composite.scratch(bytes)), byte_offset: 0 })
    }

    /// Adds a problem on some operands. A call for which `args` gives nothing skips it.
    pub fn add<Op: Dispatchable>(
        &mut self,
        problem: Op,
        operands: &[View],
        args: impl Fn(&Call) -> Option<Op::Args> + Send + Sync + 'static,
    ) -> Result<()> {
        let is_aligned = |view: &View| {
            let is_scratch = view.is_empty() || matches!(view.slot, Slot::Scratch(_));
            view.byte_offset.is_multiple_of(VECTOR_BYTES) && (self.aligned || is_scratch)
        };
        let step = self.composite.step(problem, operands.iter().all(is_aligned))?;
        self.steps.push(Box::new(move |call| args(call).map_or(Ok(()), |args| call.run.step(&step, &args))));
        Ok(())
    }

    pub fn step<K: Kind, const IN: usize, const OUT: usize>(
        &mut self,
        kind: K,
        (scalars, factors): (Scalars, Factors),
        inputs: [View; IN],
        outputs: [View; OUT],
    ) -> Result<()>
    where
        Problem<K, IN, OUT>: Dispatchable<Args = Args<IN, OUT>>,
    {
        let operand = |view: View| view.operand;
        let problem = Problem { kind, inputs: inputs.map(operand), outputs: outputs.map(operand), scalars };
        self.add(problem, &[&inputs[..], &outputs].concat(), move |call| {
            let [alpha, beta] = factors(call)?;
            let inputs = inputs.each_ref().map(|input| call.input(input));
            Some(Args { alpha, beta, inputs, outputs: outputs.each_ref().map(|output| call.output(output)) })
        })
    }

    pub fn copy(&mut self, from: View, to: View) -> Result<()> {
        self.step(Formula::Copy, unscaled(&to), [from, View::NONE], [to])
    }

    /// `b = triangle⁻¹ * b`.
    pub fn solve(&mut self, triangle: View, b: View) -> Result<()> {
        self.step(Substitution, unscaled(&b), [triangle], [b])
    }

    /// `c -= a * b`.
    pub fn subtract_product(&mut self, factors: [View; 2], c: View) -> Result<()> {
        let subtracting: Factors = |_| Some([Factor::real(-1.0), Factor::ONE]);
        self.multiply(Multiplication::Plain, (Scalars::on_host(c.data_type), subtracting), factors, c)
    }

    /// Adds a product. One with a transposed output is computed as `cᵀ = bᵀ * aᵀ`.
    pub fn multiply(
        &mut self,
        kind: Multiplication,
        scalars: (Scalars, Factors),
        [a, b]: [View; 2],
        c: View,
    ) -> Result<()> {
        match c.transposed {
            true => self.step(kind, scalars, [b.transpose(), a.transpose()], [c.transpose()]),
            false => self.step(kind, scalars, [a, b], [c]),
        }
    }

    pub fn finish<Op: Operation<Args = Args<IN, OUT>>, const IN: usize, const OUT: usize>(self) -> Plan<Op> {
        self.composite.plan::<Op>(move |run, args| {
            let call = Call { alpha: args.alpha, beta: args.beta, inputs: &args.inputs, outputs: &args.outputs, run };
            self.steps.iter().try_for_each(|step| step(&call))
        })
    }
}

/// A leading dimension of whole vectors, and not a large power of two, which would cause cache conflict misses.
fn padded(rows: usize, data_type: DataType) -> usize {
    let (size, bytes) = (data_type.size(), rows.saturating_mul(data_type.size()));
    match bytes {
        0..256 => rows,
        _ if bytes.next_multiple_of(128).is_multiple_of(2048) => (bytes.next_multiple_of(128) + 128) / size,
        _ => bytes.next_multiple_of(128) / size,
    }
}
