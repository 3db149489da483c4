//! Elementwise functions, block by block.
//!
//! Most kernels see only dense runs of f32 or f64. An operand in any other form passes through a buffer in the first-level
//! cache: it is packed, then widened, and the output goes the same way back. So the code grows with the number of
//! functions plus the number of types, not with their product.

mod convert;
mod kernels;

use std::ops::Range;

use anyroc_core::error::Result;
use anyroc_core::ops::activation::Activation;
use anyroc_core::ops::elementwise::{Elementwise, ElementwiseArgs, Function};
use anyroc_core::solver::{Plan, Solver};
use anyroc_core::tensor::{Axis, DataType};

use crate::copy::{Block, BlockCopy, Blocks, block_copy, cached_and_streaming};
use crate::memory::cache::{self, LINE};
use crate::memory::{Scratch, View, ViewMut, finish_streaming};
use crate::simd::Activator;
use crate::{Cpu, pool};
use convert::{Compute, Conversions};
use kernels::{Kernel, Runs};

pub const BLOCKS: Solver<Cpu, Elementwise> = Solver::exact("cpu-elementwise", |_, task| {
    plan(task, cache::overflows(task.walk.elements() * task.output_type.size()))
})
.with_variants(|_, task| cached_and_streaming(task, plan));

/// The elements of a block. Its five buffers fit the first-level cache.
const BLOCK: usize = 1024;

/// A thread's buffers: one for each input, then these.
const RESULT: usize = 3;
const PACKED: usize = 4;

fn plan(problem: &Elementwise, may_stream: bool) -> Result<Plan<Elementwise>> {
    fn boxed<R: Compute>(work: Work<R>) -> Plan<Elementwise> {
        Box::new(move |_, args| work.run(args))
    }
    Ok(match problem.compute_type() {
        DataType::F64 => boxed(Work::<f64>::new(problem, may_stream)),
        _ => boxed(Work::<f32>::new(problem, may_stream)),
    })
}

/// What moves one stored type.
struct Storage<R> {
    data_type: DataType,
    copy: BlockCopy,
    conversions: Conversions<R>,
}

impl<R: Compute> Storage<R> {
    fn new(data_type: DataType) -> Self {
        Self { data_type, copy: block_copy(data_type.size()), conversions: R::conversions(data_type) }
    }
}

struct Work<R> {
    function: Function,
    kernel: Kernel<R>,
    input: Storage<R>,
    output: Storage<R>,
    blocks: Blocks<4>,
    threads: usize,
    may_stream: bool,
    /// A kernel that can take the caller's buffers whole, and their elements.
    direct: Option<(Kernel<R>, usize)>,
}

/// What one call adds.
struct Call<'a, R> {
    inputs: [View<'a, u8>; 3],
    output: ViewMut<'a, u8>,
    activator: Activator<R>,
    scalars: [R; 2],
    streaming: bool,
}

/// The offset and sizes of the block that an input gave last, and where that lies in the compute type.
type Held<'a> = Option<([usize; 3], View<'a, u8>)>;

impl<R: Compute> Work<R> {
    fn new(problem: &Elementwise, may_stream: bool) -> Self {
        let &Elementwise { function, input_type, output_type, ref walk, .. } = problem;
        let threads = pool::threads_for_bytes(walk.elements() * size_of::<R>() * cost(function));
        let is_dense = matches!(walk.axes(), [Axis { strides: [1, 1, 1, 1], .. }]);
        let direct = R::direct_kernel(function, input_type).filter(|_| is_dense && input_type == output_type);
        Self {
            function,
            kernel: kernels::kernel(function),
            input: Storage::new(input_type),
            output: Storage::new(output_type),
            blocks: Blocks::new(walk, BLOCK, output_type.size()),
            threads,
            may_stream,
            direct: direct.map(|kernel| (kernel, walk.elements())),
        }
    }

    fn run(&self, args: &ElementwiseArgs) -> Result<()> {
        let in_place = args.inputs.iter().any(|input| input.address() == args.output.address());
        let call = Call {
            inputs: args.inputs.each_ref().map(View::new),
            output: ViewMut::new(&args.output),
            activator: Activator::new(args.coefficients, self.input.data_type),
            scalars: [args.alpha, args.beta].map(R::from_f64),
            // An output that is also read is in the cache already.
            streaming: self.may_stream && !in_place && args.beta == 0.0,
        };
        if let Some((kernel, len)) = self.direct
            && call.scalars == [R::ONE, R::ZERO]
        {
            let size = self.output.data_type.size();
            share_run(self.threads, args.output.address(), len, size, |part| {
                let (start, streaming) = (part.start * size, call.streaming);
                let inputs = call.inputs.map(|input| input.skip(start.min(input.len())));
                kernel(
                    &call.activator,
                    &Runs { inputs, output: call.output.part(start, part.len() * size), streaming },
                );
                if streaming {
                    finish_streaming();
                }
            });
            return Ok(());
        }
        let mut scratch = Scratch::new(self.threads, (PACKED + 1) * BLOCK)?;
        let buffers = scratch.parts();
        pool::parallel_for(self.threads, self.blocks.count(), |indices, thread| {
            let mut held = [None; 3];
            for block in cache::interleaved(indices).filter_map(|index| self.blocks.get(index, args.output.address())) {
                self.run_block(&call, &block, buffers(thread), &mut held);
            }
            if call.streaming {
                finish_streaming();
            }
        });
        Ok(())
    }

    #[inline]
    fn run_block<'a>(&self, call: &Call<'a, R>, block: &Block<4>, buffers: ViewMut<'a, R>, held: &mut [Held<'a>; 3]) {
        let buffer = |number: usize| buffers.part(number * BLOCK, block.elements());
        let (mut inputs, reads) = (call.inputs, kernels::reads(self.function));
        for at in 0..3 {
            // A repeated input, such as a bias, often gives the same block as last time.
            let key = [block.offsets[at + 1], block.run.len, block.rows.len];
            inputs[at] = match held[at] {
                _ if !reads[at] => continue,
                Some((last, loaded)) if last == key => loaded,
                _ => self.load(call.inputs[at], block, at + 1, buffer(at), buffer(PACKED).cast()).cast(),
            };
            held[at] = Some((key, inputs[at]));
        }

        let Storage { data_type, copy, conversions } = &self.output;
        let (is_packed, streaming) = (block.is_packed(0), call.streaming);
        let in_output = call.output.skip(block.offsets[0] * data_type.size());
        let is_final = *data_type == R::TYPE && call.scalars == [R::ONE, R::ZERO];
        if is_final && is_packed {
            let output = in_output.part(0, block.elements() * size_of::<R>());
            return (self.kernel)(&call.activator, &Runs { inputs, output, streaming });
        }
        let mut result = inputs[0].cast();
        if self.function != Function::Convert {
            (self.kernel)(&call.activator, &Runs { inputs, output: buffer(RESULT).cast(), streaming: false });
            result = *buffer(RESULT);
        }
        if is_packed {
            return (conversions.narrow)(result, in_output, call.scalars, streaming);
        }
        let mut packed = result.cast();
        if !is_final {
            if call.scalars[1] != R::ZERO {
                copy(*call.output, buffer(PACKED).cast(), &block.packing(0), false);
            }
            (conversions.narrow)(result, buffer(PACKED).cast(), call.scalars, false);
            packed = *buffer(PACKED).cast();
        }
        copy(packed, call.output, &block.unpacking(), streaming);
    }

    /// The block of layout `which` as a dense run of the compute type, in the caller's memory if it lies so there.
    #[inline]
    fn load<'a>(
        &self,
        input: View<'a, u8>,
        block: &Block<4>,
        which: usize,
        buffer: ViewMut<'a, R>,
        spare: ViewMut<'a, u8>,
    ) -> View<'a, R> {
        let Storage { data_type, copy, conversions } = &self.input;
        let is_wide = *data_type == R::TYPE;
        let mut packed = input.skip(block.offsets[which] * data_type.size());
        if !block.is_packed(which) {
            let target = if is_wide { buffer.cast() } else { spare };
            copy(input, target, &block.packing(which), false);
            packed = *target;
        }
        if is_wide {
            return packed.cast().part(0, buffer.len());
        }
        (conversions.widen)(packed, buffer);
        *buffer
    }
}

/// Applies an activation in place to a run of the compute type.
pub fn activate<R: crate::simd::Real>(mode: Activation, activator: &Activator<R>, run: ViewMut<R>) {
    let runs = Runs { inputs: [*run.cast(); 3], output: run.cast(), streaming: false };
    kernels::activation_kernel::<R>(mode)(activator, &runs);
}

/// An element's time, as the number of elements that could be read or written in it.
fn cost(function: Function) -> usize {
    use Activation::{Elu, Logistic, Power, SoftRelu, Tanh};
    match function {
        Function::Activation(Logistic | Tanh | SoftRelu | Power | Elu) | Function::ActivationGradient(SoftRelu) => 8,
        _ => 1 + function.input_count(),
    }
}

/// Splits `len` elements of `size` bytes at `address` among threads, at cache line boundaries.
#[inline]
fn share_run(threads: usize, address: usize, len: usize, size: usize, work: impl Fn(Range<usize>) + Sync) {
    if threads == 1 && len * size < pool::GRAIN_BYTES {
        return work(0..len);
    }
    let (head, line) = ((address.wrapping_neg() % LINE / size).min(len), LINE / size);
    work(0..head);
    pool::parallel_for(threads, (len - head).div_ceil(line), |lines, _| {
        work(head + lines.start * line..len.min(head + lines.end * line));
    });
}
