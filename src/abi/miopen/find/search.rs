//! `miopenFindSolutions`, and the memory that it times its plans on.

use std::cell::RefCell;
use std::time::Duration;

use anyroc_core::device::{MemoryKind, Region};
use anyroc_core::solver::Ranked;
use anyroc_core::tensor::{DataType, Output, Tensor};

use super::id::miopenTensorArgumentId_t as Id;
use super::lowering::lower;
use super::operands::Buffers;
use super::options::miopenFindOptions_t;
use super::problem::miopenProblem_t;
use super::solution::{miopenSolution_t, model_of};
use crate::abi::miopen::convolution_descriptor::miopenConvolutionFindMode_t;
use crate::abi::miopen::{miopenHandle_t, miopenStatus_t};
use crate::abi::prelude::*;
use crate::handles::{Allocator, FindOptions, FindProblem, FindSolution, MiopenContext, Operator, Part};

/// Times the problem's plans, and gives the best of each solver, the fastest first. Each must be destroyed. `options`
/// and `numSolutions` may be null.
///
/// A repeated search only looks the ranking up. Nothing is timed while the stream is being captured, or in a
/// convolution's fast find mode; a problem that was never timed then has one solution, with a time of 0.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenFindSolutions(
    handle: miopenHandle_t,
    problem: miopenProblem_t,
    options: miopenFindOptions_t,
    solutions: Out<miopenSolution_t>,
    numSolutions: Out<usize>,
    maxSolutions: usize,
) -> miopenStatus_t {
    guard(|| {
        let (context, problem) = (handle.get("handle")?, problem.get("problem")?);
        let options = if options.bits() == 0 { FindOptions::default() } else { options.get("options")? };
        let solutions = if maxSolutions == 0 { solutions.optional() } else { solutions.checked("solutions")? };
        // This makes every check of the problem before anything is allocated.
        lower(&problem, Buffers::None)?;
        let found = if maxSolutions == 0 { Vec::new() } else { search(&context, &problem, &options)? };
        let mut tokens = Vec::new();
        let create = |solution| Token::create(solution).map(|token| tokens.push(token));
        if let Err(error) = found.into_iter().take(maxSolutions).try_for_each(create) {
            tokens.into_iter().for_each(|token| _ = token.destroy("a solution"));
            return Err(error);
        }
        numSolutions.optional().set(tokens.len());
        solutions.set_all(tokens);
        Ok(())
    })
}

fn search(context: &MiopenContext, problem: &FindProblem, options: &FindOptions) -> Result<Vec<FindSolution>> {
    let is_fast = |part: &Part| matches!(&part.operator, Operator::Convolution(descriptor) if miopenConvolutionFindMode_t::is_fast(descriptor));
    let is_timed = context.times_plans(options.tunes || !problem.0.iter().any(is_fast))?;
    let memory = SearchMemory { context, blocks: RefCell::default() };
    let buffer = |id: Id, tensor: &Tensor| match options.buffers.get(&(id as u32)).filter(|&&address| address != 0) {
        // SAFETY: the C caller has lent this buffer to every search with these options.
        Some(&address) => unsafe { Out::from_address(address) }.output(id.name(), tensor),
        None => memory.allocate(tensor.data_type, tensor.span()),
    };
    let sequence = lower(problem, if is_timed { Buffers::Search(&buffer) } else { Buffers::None })?;
    let has_scratch = is_timed && sequence.scratch_bytes > 0;
    let scratch =
        has_scratch.then(|| memory.allocate(DataType::F64, sequence.scratch_bytes.div_ceil(8))).transpose()?;
    let calls = sequence.calls(scratch.unwrap_or(Output::NONE));
    if is_timed {
        calls.iter().try_for_each(|call| call.check_aliasing())?;
    }
    let rankings = calls.iter().map(|call| call.solutions(context, is_timed)).collect::<Result<Vec<_>>>()?;

    // The solutions differ in the plan of the slowest call.
    let varied = (0..rankings.len()).max_by_key(|&at| rankings[at][0].time).expect("a problem comes to some call");
    let solution = |ranked: &Ranked| {
        let chosen =
            || rankings.iter().enumerate().map(|(at, ranking)| if at == varied { ranked } else { &ranking[0] });
        FindSolution {
            problem: problem.clone(),
            plans: chosen().map(|ranked| ranked.solution.clone()).collect(),
            milliseconds: chosen().map(|ranked| ranked.time).sum::<Duration>().as_secs_f32() * 1e3,
            device: model_of(context.device),
        }
    };
    Ok(rankings[varied].iter().map(solution).collect())
}

/// Blocks from the handle's allocator, which go back when the search ends.
struct SearchMemory<'a> {
    context: &'a MiopenContext,
    blocks: RefCell<Vec<usize>>,
}

impl SearchMemory<'_> {
    /// Zeros, since a plan's time may depend a little on its data.
    fn allocate(&self, data_type: DataType, elements: usize) -> Result<Output> {
        let (MiopenContext { device, stream, allocator, .. }, bytes) =
            (self.context, elements.saturating_mul(data_type.size()));
        let address = match allocator {
            // SAFETY: the C caller gave this function for this use.
            Some(own) => unsafe { (own.allocate)(own.context as *mut c_void, bytes) as usize },
            None => device.allocate(MemoryKind::Device, bytes)?,
        };
        ensure!(address != 0, OutOfMemory, "the handle's allocator gave null for {bytes} bytes");
        self.blocks.borrow_mut().push(address);
        // SAFETY: the block is ours until `self` is dropped, which waits for the stream.
        let block =
            unsafe { Out::from_address(address) }.output_range("the allocator's block", data_type, 0, elements)?;
        // SAFETY: the same.
        unsafe { device.set(Region { address, pitch: bytes }, &[0], bytes, 1, *stream) }.map(|()| block)
    }
}

impl Drop for SearchMemory<'_> {
    fn drop(&mut self) {
        let (MiopenContext { device, stream, allocator, .. }, blocks) = (self.context, self.blocks.take());
        if !blocks.is_empty() {
            // An error here is an earlier call's, and the stream is idle after it too.
            let _ = device.synchronize_stream(*stream);
        }
        for address in blocks {
            match allocator {
                // SAFETY: the C caller gave this function for the blocks of its allocator.
                Some(Allocator { free: Some(free), context, .. }) => unsafe {
                    free(*context as *mut c_void, address as *mut c_void)
                },
                // SAFETY: nothing uses the block any more.
                _ => drop(unsafe { device.free(address) }),
            }
        }
    }
}
