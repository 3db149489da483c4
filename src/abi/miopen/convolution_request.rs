//! The one path behind every convolution entry point, in all three directions.

use anyroc_core::ops::convolution::{Convolution, ConvolutionArgs, Direction};
use anyroc_core::solver::{Choice, Task};
use anyroc_core::tensor::{DataType, Tensor};

use super::convolution_descriptor::{miopenConvolutionDescriptor_t, miopenConvolutionFindMode_t};
use super::{cast, miopenHandle_t, miopenTensorDescriptor_t};
use crate::abi::prelude::*;
use crate::handles::{ConvolutionDescriptor, MiopenContext};

/// Every value runs the best plan that the library knows for the problem.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum miopenConvFwdAlgorithm_t {
    miopenConvolutionFwdAlgoGEMM = 0,
    miopenConvolutionFwdAlgoDirect = 1,
    miopenConvolutionFwdAlgoFFT = 2,
    miopenConvolutionFwdAlgoWinograd = 3,
    miopenConvolutionFwdAlgoImplicitGEMM = 5,
}

/// Every value runs the best plan that the library knows for the problem.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum miopenConvBwdDataAlgorithm_t {
    miopenConvolutionBwdDataAlgoGEMM = 0,
    miopenConvolutionBwdDataAlgoDirect = 1,
    miopenConvolutionBwdDataAlgoFFT = 2,
    miopenConvolutionBwdDataAlgoWinograd = 3,
    miopenTransposeBwdDataAlgoGEMM = 4,
    miopenConvolutionBwdDataAlgoImplicitGEMM = 5,
}

/// Every value runs the best plan that the library knows for the problem.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum miopenConvBwdWeightsAlgorithm_t {
    miopenConvolutionBwdWeightsAlgoGEMM = 0,
    miopenConvolutionBwdWeightsAlgoDirect = 1,
    miopenConvolutionBwdWeightsAlgoWinograd = 3,
    miopenConvolutionBwdWeightsAlgoImplicitGEMM = 5,
}

/// The two inputs and the output, as the caller passed them.
pub type Pointers = (In<c_void>, In<c_void>, Out<c_void>);

/// A convolution call whose handle and descriptors have been looked up.
pub struct Request {
    pub context: MiopenContext,
    direction: Direction,
    descriptor: ConvolutionDescriptor,
    /// In the order of [`operand_names`].
    tensors: [Tensor; 3],
    /// Those of the two inputs.
    casts: [Option<DataType>; 2],
}

/// Whether a valid `algo` is the direct one, which has the same number in every direction.
pub fn is_direct<Algorithm: VariantArray + Copy>(algo: Enum<Algorithm>) -> Result<bool> {
    algo.get("algo").map(|_| algo.number() == miopenConvFwdAlgorithm_t::miopenConvolutionFwdAlgoDirect as c_int)
}

/// The two inputs, then the output.
fn operand_names(direction: Direction) -> [&'static str; 3] {
    match direction {
        Direction::Forward => ["x", "w", "y"],
        Direction::BackwardData => ["dy", "w", "dx"],
        Direction::BackwardWeights => ["dy", "x", "dw"],
    }
}

impl Request {
    /// The descriptors are those of `x`, `w`, `y`; of `dy`, `w`, `dx`; or of `dy`, `x`, `dw`.
    #[inline]
    pub fn new(
        direction: Direction,
        handle: miopenHandle_t,
        convDesc: miopenConvolutionDescriptor_t,
        descriptors: [miopenTensorDescriptor_t; 3],
    ) -> Result<Self> {
        let (context, descriptor) = (handle.get("handle")?, convDesc.get("convDesc")?);
        let names = operand_names(direction);
        let tensor = |at: usize| descriptors[at].tensor_and_cast(format_args!("{}Desc", names[at]));
        let (first, second, output) = (tensor(0)?, tensor(1)?, tensor(2)?);
        Ok(Self { context, direction, descriptor, tensors: [first.0, second.0, output.0], casts: [first.1, second.1] })
    }

    pub fn problem(&self, scaled: bool) -> Result<Convolution> {
        let [first, second, output] = &self.tensors;
        let x_w_y = match self.direction {
            Direction::Forward => [first, second, output],
            Direction::BackwardData => [output, second, first],
            Direction::BackwardWeights => [second, output, first],
        };
        Convolution::new(self.direction, &self.descriptor.geometry, x_w_y, scaled)
    }

    fn swaps_inputs(&self) -> bool {
        self.direction == Direction::BackwardWeights && self.descriptor.geometry.transposed
    }

    pub fn args(&self, (first, second, output): Pointers, alpha: f64, beta: f64) -> Result<ConvolutionArgs> {
        let names = operand_names(self.direction);
        let mut inputs = [first.input(names[0], &self.tensors[0])?, second.input(names[1], &self.tensors[1])?];
        if self.swaps_inputs() {
            inputs.reverse();
        }
        Ok(ConvolutionArgs { inputs, output: output.output(names[2], &self.tensors[2])?, alpha, beta })
    }

    /// Runs the convolution. Any valid `algo` gets the best plan that we know, which for the direct one must be exact.
    pub fn run<Algorithm: VariantArray + Copy>(
        &self,
        algo: Enum<Algorithm>,
        alpha: In<c_void>,
        beta: In<c_void>,
        pointers: Pointers,
    ) -> Result<()> {
        let exact = is_direct(algo)?;
        let (alpha, beta) = (alpha.factor("alpha", &self.tensors[2])?, beta.factor("beta", &self.tensors[2])?);
        let mut problem = self.problem((alpha, beta) != (1.0, 0.0))?;
        problem.exact = exact;
        self.queue(problem, &self.args(pointers, alpha, beta)?)
    }

    pub fn run_unscaled(&self, pointers: Pointers) -> Result<()> {
        self.queue(self.problem(false)?, &self.args(pointers, 1.0, 0.0)?)
    }

    #[inline]
    fn queue(&self, problem: Convolution, args: &ConvolutionArgs) -> Result<()> {
        if self.casts == [None; 2] {
            return self.context.run(problem, args);
        }
        let order = if self.swaps_inputs() { [1, 0] } else { [0, 1] };
        cast::convolution(problem, *args, order.map(|at| (self.tensors[at], self.casts[at])))?.run(&self.context, &[])
    }

    /// The caller's workspace is never used, since solvers take scratch memory from the device's own pool.
    pub fn write_workspace_size(&self, workSpaceSize: Out<usize>) -> Result<()> {
        self.problem(false)?;
        workSpaceSize.write("workSpaceSize", 0)
    }

    /// Settles on the fastest plan, and gives its milliseconds, or 0 where nothing may be timed.
    pub fn search(&self, pointers: Pointers) -> Result<f32> {
        let (problem, args) = (self.problem(false)?, self.args(pointers, 1.0, 0.0)?);
        let is_timed = self.context.times_plans(!miopenConvolutionFindMode_t::is_fast(&self.descriptor))?;
        Ok(settled(&*self.context.find(&Task::new(problem, &args)?, is_timed.then_some(&args))?))
    }

    /// Makes the plan that a call on aligned buffers will use, and gives its milliseconds, or 0 if it was never timed.
    pub fn prepare(&self) -> Result<f32> {
        Ok(settled(&*self.context.device.prepare(&Task { problem: self.problem(false)?, aligned: true })?))
    }
}

/// The plan's milliseconds, once no later call can have to wait for its kernels.
fn settled(choice: &Choice<Convolution>) -> f32 {
    anyroc_gpu::finish_compiles();
    choice.time().unwrap_or_default().as_secs_f32() * 1e3
}
