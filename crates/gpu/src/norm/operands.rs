//! The small operands of layer, RMS and group norm: their statistics, and their parameters' gradients.

use anyroc_core::composite::{Composite, Run, Scratch};
use anyroc_core::error::Result;
use anyroc_core::ops::norm::{DY, MEAN, Norm, NormTensors, RSTD};
use anyroc_core::ops::tensors::Buffers;
use anyroc_core::solver::Task;
use anyroc_core::tensor::{DataType, Input, Tensor};
use bytemuck::Zeroable;

use crate::jit::source::{Source, twin};
use crate::runtime::Gpu;
use crate::runtime::kernel::Kernel;
use crate::tile::{Divisor, TypedPointer};

/// It is null if the operand is absent.
pub fn typed(buffer: Input, tensor: Option<Tensor>) -> TypedPointer {
    tensor.map_or(TypedPointer::new(Input::NONE, DataType::F32), |tensor| TypedPointer::new(buffer, tensor.data_type))
}

/// The mean and `rstd`, which a forward pass writes and a backward pass reads.
pub fn statistics(tensors: &NormTensors, Buffers { inputs, outputs }: &Buffers<7, 3>) -> [TypedPointer; 2] {
    match tensors.inputs[DY] {
        Some(_) => [MEAN, RSTD].map(|which| typed(inputs[which], tensors.inputs[which])),
        None => [1, 2].map(|which| typed(*outputs[which], tensors.outputs[which])),
    }
}

const SUMS: Source = Source::new("norm_gradient_sums", "norm/gradient_sums.hip");
const THREADS: usize = 256;
/// The loads that a thread has in flight.
const LOADS: usize = 10;

twin! {
    struct Params {
        terms: [usize; 2],
        sums: [TypedPointer; 2],
        outer: usize,
        parameters: usize,
        blocks: usize,
        inner: Divisor,
    }
}

/// The launch that finishes `dw` and `db`, where they are wanted.
pub struct GradientSums {
    /// Where each one's terms are, and its type.
    wanted: [Option<(Scratch, DataType)>; 2],
    data_type: DataType,
    launch: Option<(Kernel<Params>, Params)>,
}

impl GradientSums {
    /// A kernel leaves `outer × parameters × inner` terms for each, in `booked` or else in scratch memory of their own.
    pub fn new(
        (gpu, composite): (&'static Gpu, &mut Composite),
        task: &Task<Norm>,
        data_type: DataType,
        [outer, inner]: [usize; 2],
        booked: Option<[Scratch; 2]>,
    ) -> Result<Self> {
        let parameters = task.shape.parameters();
        let wanted = [0, 1].map(|which| {
            let own = || composite.scratch(outer * parameters * inner * data_type.size());
            task.gradients()[which]
                .then(|| (booked.map_or_else(own, |booked| booked[which]), task.tensors.output(1 + which).data_type))
        });
        let lanes = [1, 16].into_iter().find(|lanes| outer * inner <= LOADS * lanes).unwrap_or(32);
        let spec = SUMS.with_threads(THREADS).alias("Compute", data_type).constant("HAS_INNER", inner > 1);
        let (blocks, inner) = (parameters.div_ceil(THREADS / lanes), Divisor::new(inner));
        let params = Params { outer, parameters, blocks, inner, ..Params::zeroed() };
        let kernel = || gpu.kernel(spec.constants(["LANES", "LOADS"], [lanes, LOADS]));
        let kernel = wanted.iter().any(Option::is_some).then(kernel).transpose()?;
        Ok(Self { wanted, data_type, launch: kernel.map(|kernel| (kernel, params)) })
    }

    /// For a kernel that has only one term for each parameter, and stores that through `typed_terms`.
    pub fn unneeded(task: &Task<Norm>) -> Self {
        let wanted =
            [1, 2].map(|which| task.tensors.outputs[which].map(|gradient| (Scratch::default(), gradient.data_type)));
        Self { wanted, data_type: DataType::F32, launch: None }
    }

    /// The terms' addresses, or 0.
    pub fn terms(&self, run: &Run) -> [usize; 2] {
        self.wanted.map(|sum| sum.map_or(0, |(terms, _)| run.buffer(terms).address()))
    }

    /// The same with their type. Single terms go straight to the gradients.
    pub fn typed_terms(&self, run: &Run, buffers: &Buffers<7, 3>) -> [TypedPointer; 2] {
        match self.launch {
            Some(_) => self
                .wanted
                .map(|sum| TypedPointer::new(sum.map_or(Input::NONE, |sum| *run.buffer(sum.0)), self.data_type)),
            None => self.gradients(buffers),
        }
    }

    fn gradients(&self, buffers: &Buffers<7, 3>) -> [TypedPointer; 2] {
        [0, 1].map(|which| {
            TypedPointer::new(*buffers.outputs[1 + which], self.wanted[which].map_or(DataType::F32, |sum| sum.1))
        })
    }

    pub fn finish(&self, run: &Run, buffers: &Buffers<7, 3>) -> Result<()> {
        let Some((kernel, params)) = self.launch else { return Ok(()) };
        let params = Params { terms: self.terms(run), sums: self.gradients(buffers), ..params };
        run.launch(buffers.outputs[0], |stream| kernel.launch(stream, 2 * params.blocks, &params))
    }
}
