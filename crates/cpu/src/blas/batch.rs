//! Makes a plan for a batch, strided or an array of pointers, from a plan for one batch entry.
#![allow(unsafe_code)]

use std::sync::OnceLock;

use anyroc_core::ensure;
use anyroc_core::error::Result;
use anyroc_core::ops::blas::{Args, Batch, Kind, Operand, Problem, check_disjoint};
use anyroc_core::solver::{Plan, Task};
use anyroc_core::tensor::{Input, Output};

use crate::memory::View;
use crate::pool;

/// The overhead of one entry, in bytes moved.
const ENTRY_BYTES: usize = 2048;

pub fn plan<K: Kind, const IN: usize, const OUT: usize>(
    task: &Task<Problem<K, IN, OUT>>,
    plan_entry: impl FnOnce(&Task<Problem<K, IN, OUT>>) -> Result<Plan<Problem<K, IN, OUT>>>,
) -> Result<Plan<Problem<K, IN, OUT>>> {
    let problem = task.problem;
    if problem.operands().all(|operand| operand.batch == Batch::ONE) {
        return plan_entry(task);
    }
    let single = |operand: Operand| Operand { batch: Batch::ONE, ..operand };
    let entry = Problem { inputs: problem.inputs.map(single), outputs: problem.outputs.map(single), ..problem };
    let run = plan_entry(&Task { problem: entry, aligned: false })?;
    let (count, bytes) = (problem.batch(), entry.operands().map(Operand::bytes).sum::<usize>());
    let may_overlap =
        |output: &Operand| !output.batch.pointer_array && output.batch.stride.unsigned_abs() < output.entry_span();
    // A few large entries run one at a time, each on all the threads.
    let is_few = count < 4 * pool::threads() && !count.is_multiple_of(pool::threads()) && bytes > 1 << 20;
    let threads = match is_few || problem.outputs.iter().any(may_overlap) {
        true => 1,
        false => pool::threads_for_bytes(count.saturating_mul(bytes + ENTRY_BYTES)),
    };

    Ok(Box::new(move |stream, args| {
        let buffers = args.inputs.into_iter().chain(args.outputs.map(|output| *output));
        problem.operands().zip(buffers).try_for_each(|(operand, buffer)| check_list(operand, buffer))?;
        // The pointers of a pointer array are first seen here, so aliasing is checked here.
        for index in 0..if problem.outputs[0].batch.pointer_array { count } else { 0 } {
            let output =
                ("an entry of a batch", &entry.outputs[0], entry_buffer(&problem.outputs[0], *args.outputs[0], index));
            for at in 0..IN {
                let input = ("its input", &entry.inputs[at], entry_buffer(&problem.inputs[at], args.inputs[at], index));
                check_disjoint(problem.kind, input, output)?;
            }
        }
        let first_error = OnceLock::new();
        pool::parallel_for(threads, count, |entries, _| {
            for index in entries.take_while(|_| first_error.get().is_none()) {
                let input = |at: usize| entry_buffer(&problem.inputs[at], args.inputs[at], index);
                let output = |at: usize| {
                    let place = entry_buffer(&problem.outputs[at], *args.outputs[at], index);
                    // SAFETY: each entry of an output is as writable as the caller's buffer.
                    unsafe { Output::new(place.address(), place.bytes()) }
                };
                let entry = Args { inputs: std::array::from_fn(input), outputs: std::array::from_fn(output), ..*args };
                if let Err(error) = run(stream, &entry) {
                    _ = first_error.set(error);
                }
            }
        });
        first_error.into_inner().map_or(Ok(()), |error| Err(error.after_output()))
    }))
}

/// A plan for a batch from a function that needs no planning.
pub fn plan_with<K: Kind, const IN: usize, const OUT: usize>(
    task: &Task<Problem<K, IN, OUT>>,
    run: fn(&Problem<K, IN, OUT>, &Args<IN, OUT>) -> Result<()>,
) -> Result<Plan<Problem<K, IN, OUT>>> {
    plan(task, |&Task { problem, .. }| Ok(Box::new(move |_, args| run(&problem, args))))
}

fn check_list(operand: &Operand, buffer: Input) -> Result<()> {
    if operand.batch.pointer_array && !operand.is_empty() {
        let null = (0..operand.batch.count).find(|&index| View::<usize>::new(&buffer).get(index) == 0);
        ensure!(null.is_none(), InvalidPointer, "pointer {} of a batch is null", null.unwrap_or_default());
    }
    Ok(())
}

#[inline]
fn entry_buffer(operand: &Operand, buffer: Input, index: usize) -> Input {
    let (batch, size) = (operand.batch, operand.data_type.size());
    match operand.is_empty() {
        true => Input::NONE,
        // SAFETY: the caller vouches for what the array's pointers reach, and views need no alignment.
        false if batch.pointer_array => unsafe {
            Input::new(View::<usize>::new(&buffer).get(index), operand.entry_span() * size)
        },
        false => buffer.skip(batch.origin().wrapping_add_signed(index as isize * batch.stride) * size),
    }
}
