//! Elementwise functions, block by block.
//!
//! Most kernels see only dense runs of f32 or f64, and [`crate::convert`] takes any other operand through a buffer in
//! L1. So the code grows with the number of functions plus the number of types, not with their product.

mod kernels;

use std::ops::Range;

use anyroc_core::error::Result;
use anyroc_core::ops::activation::Activation;
use anyroc_core::ops::elementwise::{Elementwise, ElementwiseArgs, Function};
use anyroc_core::solver::{Plan, Solver};
use anyroc_core::tensor::{Axis, DataType};

use crate::convert::{Sink, Source};
use crate::copy::{Block, Blocks, nt_variants};
use crate::memory::cache::{self, LINE};
use crate::memory::{Scratch, View, ViewMut};
use crate::simd::*;
use crate::{Cpu, pool};
use kernels::{Kernel, Runs};

pub const BLOCKS: Solver<Cpu, Elementwise> = Solver::exact("cpu-elementwise", |_, task| {
    plan(task, cache::overflows(task.walk.elements() * task.output_type.size()))
})
.with_variants(|_, task| nt_variants(task, plan));

/// The elements of a block. Its five buffers fit L1.
const BLOCK: usize = 1024;

/// A thread's buffers: one for each input, then these.
const RESULT: usize = 3;
const SPARE: usize = 4;

fn plan(problem: &Elementwise, allow_nt: bool) -> Result<Plan<Elementwise>> {
    with_real!(problem.compute_type(), R => {
        let work = Work::<R>::new(problem, allow_nt);
        Ok(Box::new(move |_, args| work.run(args)))
    })
}

struct Work<R> {
    function: Function,
    kernel: Kernel<R>,
    /// Of the inputs and the output.
    types: [DataType; 2],
    blocks: Blocks<4>,
    threads: usize,
    allow_nt: bool,
    /// A kernel that can run on the caller's buffers whole, and their length.
    direct: Option<(Kernel<R>, usize)>,
}

/// The offset and sizes of the block that an input gave last, and its values in the compute type.
type Cached<'a> = Option<([usize; 3], View<'a, u8>)>;

impl<R: Real> Work<R> {
    fn new(problem: &Elementwise, allow_nt: bool) -> Self {
        let &Elementwise { function, input_type, output_type, ref walk, .. } = problem;
        let threads = pool::threads_for_bytes(walk.elements() * size_of::<R>() * cost(function));
        let is_dense = matches!(walk.axes(), [Axis { strides: [1, 1, 1, 1], .. }]) && input_type == output_type;
        let direct = kernels::direct(function, input_type).filter(|_| is_dense).map(|kernel| (kernel, walk.elements()));
        let (types, blocks) = ([input_type, output_type], Blocks::new(walk, BLOCK, output_type.size()));
        Self { function, kernel: kernels::kernel(function), types, blocks, threads, allow_nt, direct }
    }

    fn run(&self, args: &ElementwiseArgs) -> Result<()> {
        let ([input_type, output_type], address) = (self.types, args.output.address());
        let sink = Sink::new(&args.output, output_type, [args.alpha, args.beta]);
        let sink = sink.non_temporal_if(self.allow_nt, &args.inputs);
        let activation = ActivationFn::new(args.coefficients, input_type);
        if let (Some((kernel, len)), None) = (self.direct, sink.scales::<R>()) {
            let (size, inputs) = (output_type.size(), args.inputs.each_ref().map(View::<u8>::new));
            share_run(self.threads, address, len, size, |part| {
                let (start, non_temporal) = (part.start * size, sink.non_temporal);
                let inputs = inputs.map(|input| input.skip(start.min(input.len())));
                kernel(&activation, &Runs { inputs, output: sink.bytes.part(start, part.len() * size), non_temporal });
                sink.fence();
            });
            return Ok(());
        }
        let sources = args.inputs.each_ref().map(|input| Source::new(input, input_type));
        let mut scratch = Scratch::new(self.threads, (SPARE + 1) * BLOCK)?;
        let buffers = scratch.parts();
        pool::parallel_for(self.threads, self.blocks.count(), |indices, thread| {
            let mut cached = [None; 3];
            for block in self.blocks.interleaved(indices, address) {
                self.run_block((&sources, &sink), &activation, &block, buffers(thread), &mut cached);
            }
            sink.fence();
        });
        Ok(())
    }

    #[inline]
    fn run_block<'a>(
        &self,
        (sources, sink): (&[Source<'a>; 3], &Sink),
        activation: &ActivationFn<R>,
        block: &Block<4>,
        buffers: ViewMut<'a, R>,
        cached: &mut [Cached<'a>; 3],
    ) {
        let buffer = |number: usize| buffers.part(number * BLOCK, block.elements());
        let (mut inputs, reads) = ([View::of(&[]); 3], kernels::reads(self.function));
        for at in 0..3 {
            // A broadcast input, such as a bias, often gives the same block as last time.
            let key = [block.offsets[at + 1], block.run.len, block.rows.len];
            inputs[at] = match cached[at] {
                _ if !reads[at] => continue,
                Some((last, loaded)) if last == key => loaded,
                _ => sources[at].view_block(block, at + 1, [buffer(at), buffer(SPARE)]).cast(),
            };
            cached[at] = Some((key, inputs[at]));
        }
        if sink.is_plain::<R>() && block.is_packed(0) {
            let output = sink.bytes.cast::<R>().part(block.offsets[0], block.elements()).cast();
            return (self.kernel)(activation, &Runs { inputs, output, non_temporal: sink.non_temporal });
        }
        let mut result = inputs[0].cast();
        if self.function != Function::Convert {
            (self.kernel)(activation, &Runs { inputs, output: buffer(RESULT).cast(), non_temporal: false });
            result = *buffer(RESULT);
        }
        sink.store_block(result, block, buffer(SPARE));
    }
}

/// Applies an activation in place to a run of the compute type.
pub fn activate<R: Real>(mode: Activation, activation: &ActivationFn<R>, run: ViewMut<R>) {
    let runs = Runs { inputs: [*run.cast(); 3], output: run.cast(), non_temporal: false };
    kernels::activation_kernel::<R>(mode)(activation, &runs);
}

/// Takes `dy` back through an activation whose input is `x`, and leaves the result there. `spare` is as long as `x`.
pub fn activation_gradient<R: Real>(
    mode: Activation,
    activation: &ActivationFn<R>,
    dy: View<R>,
    [x, spare]: [ViewMut<R>; 2],
) {
    let run = |function, inputs: [View<R>; 3], output: ViewMut<R>| {
        let runs = Runs { inputs: inputs.map(View::cast), output: output.cast(), non_temporal: false };
        kernels::kernel::<R>(function)(activation, &runs);
    };
    if gradient_reads(mode)[2] {
        run(Function::Activation(mode), [*x; 3], spare);
    }
    run(Function::ActivationGradient(mode), [dy, *x, *spare], x);
}

/// The compute cost of one element, in element reads or writes.
fn cost(function: Function) -> usize {
    use Activation::{Elu, Logistic, Power, SoftRelu, Tanh};
    match function {
        Function::Activation(Logistic | Tanh | SoftRelu | Power | Elu) | Function::ActivationGradient(SoftRelu) => 8,
        Function::Formula(_) => 8,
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
