//! Running, saving and loading solutions.

use std::sync::{Arc, LazyLock};

use anyroc_core::device::Device;
use anyroc_core::error::Error;

use super::format;
use super::id::miopenTensorArgumentId_t;
use super::lowering::lower;
use super::operands::{Argument, Buffers};
use crate::abi::miopen::solver_id::solver_id;
use crate::abi::miopen::{miopenHandle_t, miopenStatus_t, miopenTensorDescriptor_t};
use crate::abi::prelude::*;
use crate::backend;
use crate::handles::{FindSolution, Operator};

/// A copy of a problem, with the names of the plans that compute it. It runs on any handle.
pub type miopenSolution_t = Token<FindSolution>;

/// A tensor or scalar for `miopenRunSolution`.
#[repr(C)]
pub struct miopenTensorArgument_t {
    id: Enum<miopenTensorArgumentId_t>,
    /// Null, or the address of a descriptor that takes the place of the problem's.
    descriptor: Out<miopenTensorDescriptor_t>,
    /// In device memory, or in host memory for a scalar.
    buffer: Out<c_void>,
}

/// What tells a device from those on which other plans may be the fastest.
pub fn model_of(device: &dyn Device) -> Arc<str> {
    static MODELS: LazyLock<Vec<Arc<str>>> = LazyLock::new(|| {
        let Ok(backend) = backend::active() else { return Vec::new() };
        let model = |ordinal| backend.properties(ordinal).map(|own| format!("{} {}", own.architecture, own.name));
        (0..backend.device_count()).map(|ordinal| model(ordinal).unwrap_or_default().into()).collect()
    });
    MODELS.get(device.ordinal()).cloned().unwrap_or_default()
}

fn read_arguments(tensors: In<miopenTensorArgument_t>, count: usize) -> Result<Vec<Argument>> {
    let ids = miopenTensorArgumentId_t::VARIANTS.len();
    ensure!(count <= ids, InvalidSize, "nInputs is {count}, but there are only {ids} ids");
    let read = |(at, given): (usize, miopenTensorArgument_t)| {
        let check = || {
            let id = miopenTensorArgumentId_t::checked(given.id, "id")?;
            let descriptor = given.descriptor.read("descriptor").ok().filter(|descriptor| descriptor.bits() != 0);
            let tensor = descriptor.map(|descriptor| descriptor.tensor_and_cast("descriptor")).transpose()?;
            Ok(Argument { id, tensor, buffer: given.buffer })
        };
        check().map_err(|error: Error| error.about(format_args!("tensors[{at}]")))
    };
    tensors.items("tensors", count)?.enumerate().map(read).collect()
}

/// Queues a solution's work, with the plans that it names. One from another model of device, or whose solver is not
/// here, gets the best plan that this device knows. The workspace may be null.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenRunSolution(
    handle: miopenHandle_t,
    solution: miopenSolution_t,
    nInputs: usize,
    tensors: In<miopenTensorArgument_t>,
    _workspace: Out<c_void>,
    _workspaceSize: usize,
) -> miopenStatus_t {
    guard(|| {
        let (context, solution) = (handle.get("handle")?, solution.get("solution")?);
        let sequence = lower(&solution.problem, Buffers::Run(&read_arguments(tensors, nInputs)?))?;
        sequence.run(&context, if solution.device == model_of(context.device) { &solution.plans } else { &[] })
    })
}

/// Ends a solution. Work that was queued with it goes on.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenDestroySolution(solution: miopenSolution_t) -> miopenStatus_t {
    guard_release(|| solution.destroy("solution"))
}

/// Makes a solution from the bytes that `miopenSaveSolution` wrote, on any device and in this or an earlier release.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenLoadSolution(
    solution: Out<miopenSolution_t>,
    data: In<c_char>,
    size: usize,
) -> miopenStatus_t {
    guard(|| {
        let loaded = format::load(data.untyped().typed().items("data", size)?, size)?;
        let invalid = |error| error!(InvalidValue, "data holds an invalid problem: {error}");
        lower(&loaded.problem, Buffers::None).map_err(invalid)?;
        solution.create("solution", loaded)
    })
}

/// Writes a solution as the number of bytes that `miopenGetSolutionSize` gives.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenSaveSolution(solution: miopenSolution_t, data: Out<c_char>) -> miopenStatus_t {
    guard(|| {
        let bytes = format::save(&solution.get("solution")?);
        data.cast().checked("data").map(|data| data.set_all(bytes))
    })
}

/// The bytes that `miopenSaveSolution` writes.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetSolutionSize(solution: miopenSolution_t, size: Out<usize>) -> miopenStatus_t {
    guard(|| size.write("size", format::save(&solution.get("solution")?).len()))
}

/// Answers 0, since the library has scratch memory of its own.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetSolutionWorkspaceSize(
    solution: miopenSolution_t,
    workspaceSize: Out<usize>,
) -> miopenStatus_t {
    guard(|| solution.get("solution").and_then(|_| workspaceSize.write("workspaceSize", 0)))
}

/// The milliseconds that the search measured, or 0 if it timed nothing.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetSolutionTime(solution: miopenSolution_t, time: Out<f32>) -> miopenStatus_t {
    guard(|| time.write("time", solution.get("solution")?.milliseconds))
}

/// The id of the solver that the solution names, or of the first if a fused problem takes several passes.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenGetSolutionSolverId(solution: miopenSolution_t, solverId: Out<u64>) -> miopenStatus_t {
    guard(|| {
        let FindSolution { problem, plans, .. } = solution.get("solution")?;
        let is_convolution = matches!(problem.0[0].operator, Operator::Convolution(_));
        solverId.write("solverId", solver_id(&plans[0].solver, is_convolution))
    })
}
