//! A [`Composite`] of BLAS problems on sub-matrices of a call's operands and on scratch matrices.

use std::ops::Range;

use crate::composite::{Composite, Run, Scratch};
use crate::device::Device;
use crate::ensure;
use crate::error::Result;
use crate::ops::Operation;
use crate::ops::blas::{Args, Factor, Formula, Kind, Multiplication, Operand, Problem, Scalars};
use crate::solver::{Listed, Plan};
use crate::tensor::{DataType, Input, Output, VECTOR_BYTES};

#[derive(Clone, Copy)]
enum Slot {
    Input(usize),
    Output,
    Scratch(Scratch),
}

/// An operand, and where in a call's memory its buffer starts.
#[derive(Clone, Copy)]
pub struct Placed {
    pub operand: Operand,
    slot: Slot,
    bytes_in: usize,
}

impl Placed {
    pub const NONE: Self = Self { operand: Operand::NONE, slot: Slot::Output, bytes_in: 0 };

    /// The inputs and the output of a problem.
    pub fn all<K, const IN: usize>(problem: &Problem<K, IN, 1>) -> ([Self; IN], Self) {
        let placed = |operand, slot| Self { operand, slot, bytes_in: 0 };
        (
            std::array::from_fn(|at| placed(problem.inputs[at], Slot::Input(at))),
            placed(problem.outputs[0], Slot::Output),
        )
    }

    /// The same memory, seen as another operand.
    pub fn with(self, operand: Operand) -> Self {
        Self { operand, ..self }
    }

    pub fn skip(self, elements: usize) -> Self {
        Self { bytes_in: self.bytes_in + elements * self.data_type.size(), ..self }
    }

    pub fn block(self, rows: Range<usize>, columns: Range<usize>) -> Self {
        let (operand, offset) = self.operand.block(rows, columns);
        self.with(operand).skip(offset)
    }

    pub fn transpose(self) -> Self {
        self.with(self.operand.transpose())
    }
}

impl std::ops::Deref for Placed {
    type Target = Operand;

    fn deref(&self) -> &Operand {
        &self.operand
    }
}

/// The scalars and memory of one call.
pub struct Frame<'a> {
    pub alpha: Factor,
    pub beta: Factor,
    inputs: &'a [Input],
    output: Output,
    run: &'a Run<'a>,
}

impl Frame<'_> {
    pub fn input(&self, placed: &Placed) -> Input {
        match placed.slot {
            _ if placed.is_empty() => Input::NONE,
            Slot::Input(index) => self.inputs[index].skip(placed.bytes_in),
            _ => *self.output(placed),
        }
    }

    pub fn output(&self, placed: &Placed) -> Output {
        match placed.slot {
            Slot::Input(_) => unreachable!("a step writes an input"),
            Slot::Output => self.output.skip(placed.bytes_in),
            Slot::Scratch(scratch) => self.run.buffer(scratch).skip(placed.bytes_in),
        }
    }
}

/// Gives a step its alpha and beta, or nothing if the call can do without the step.
pub type Factors = fn(&Frame) -> Option<[Factor; 2]>;

pub const ONE_AND_ZERO: Factors = |_| Some([Factor::ONE, Factor::ZERO]);
pub const THE_CALLS: Factors = |frame| Some([frame.alpha, frame.beta]);

type Step = Box<dyn Fn(&Frame) -> Result<()> + Send + Sync>;

pub struct Script {
    composite: Composite,
    aligned: bool,
    steps: Vec<Step>,
}

impl Script {
    pub fn new(device: &'static dyn Device, aligned: bool) -> Self {
        Self { composite: Composite::new(device), aligned, steps: Vec::new() }
    }

    /// Room for a batch of general matrices.
    pub fn scratch(&mut self, data_type: DataType, sizes: [usize; 2], count: usize) -> Result<Placed> {
        let leading = padded(sizes[0], data_type);
        let bytes = [leading, sizes[1], count].into_iter().fold(data_type.size(), usize::saturating_mul);
        ensure!(bytes < 1 << 56, OutOfMemory, "no room for {count} matrices of {} × {} elements", sizes[0], sizes[1]);
        let operand = Operand { sizes, ..Operand::dense(data_type, [leading, sizes[1]], count) };
        Ok(Placed { operand, slot: Slot::Scratch(self.composite.scratch(bytes)), bytes_in: 0 })
    }

    /// Adds a problem on some operands. A call for which `args` gives nothing skips it.
    pub fn add<Op: Listed>(
        &mut self,
        problem: Op,
        operands: &[Placed],
        args: impl Fn(&Frame) -> Option<Op::Args> + Send + Sync + 'static,
    ) -> Result<()> {
        let is_aligned = |placed: &Placed| {
            let is_ours = placed.is_empty() || matches!(placed.slot, Slot::Scratch(_));
            placed.bytes_in.is_multiple_of(VECTOR_BYTES) && (self.aligned || is_ours)
        };
        let step = self.composite.step(problem, operands.iter().all(is_aligned))?;
        self.steps.push(Box::new(move |frame| args(frame).map_or(Ok(()), |args| frame.run.step(&step, &args))));
        Ok(())
    }

    pub fn step<K: Kind, const IN: usize>(
        &mut self,
        kind: K,
        (scalars, factors): (Scalars, Factors),
        inputs: [Placed; IN],
        output: Placed,
    ) -> Result<()>
    where
        Problem<K, IN, 1>: Listed<Args = Args<IN, 1>>,
    {
        let problem = Problem { kind, inputs: inputs.map(|input| input.operand), outputs: [output.operand], scalars };
        self.add(problem, &[&inputs[..], &[output]].concat(), move |frame| {
            let [alpha, beta] = factors(frame)?;
            let inputs = inputs.each_ref().map(|input| frame.input(input));
            Some(Args { alpha, beta, inputs, outputs: [frame.output(&output)] })
        })
    }

    pub fn copy(&mut self, from: Placed, to: Placed) -> Result<()> {
        let scalars = (Scalars::on_host(to.data_type.accumulator()), ONE_AND_ZERO);
        self.step(Formula::Copy, scalars, [from, Placed::NONE], to)
    }

    /// A product, turned so that its output is not transposed.
    pub fn multiply(
        &mut self,
        kind: Multiplication,
        scalars: (Scalars, Factors),
        [a, b]: [Placed; 2],
        c: Placed,
    ) -> Result<()> {
        match c.transposed {
            true => self.step(kind, scalars, [b.transpose(), a.transpose()], c.transpose()),
            false => self.step(kind, scalars, [a, b], c),
        }
    }

    pub fn finish<Op: Operation<Args = Args<IN, 1>>, const IN: usize>(self) -> Plan<Op> {
        self.composite.plan::<Op>(move |run, args| {
            let frame =
                Frame { alpha: args.alpha, beta: args.beta, inputs: &args.inputs, output: args.outputs[0], run };
            self.steps.iter().try_for_each(|step| step(&frame))
        })
    }
}

/// A leading dimension of whole vectors, and not a large power of two, which would crowd a few sets of a cache.
fn padded(rows: usize, data_type: DataType) -> usize {
    let (size, bytes) = (data_type.size(), rows.saturating_mul(data_type.size()));
    match bytes {
        0..256 => rows,
        _ if bytes.next_multiple_of(128).is_multiple_of(2048) => (bytes.next_multiple_of(128) + 128) / size,
        _ => bytes.next_multiple_of(128) / size,
    }
}
