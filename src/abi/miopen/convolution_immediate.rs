//! Convolution in immediate mode. Each problem has one solution: the best plan that the library knows for it.

use anyroc_core::ops::convolution::Direction::{BackwardData, BackwardWeights, Forward};

use super::convolution_descriptor::miopenConvolutionDescriptor_t;
use super::convolution_request::Request;
use super::solver_id::{SOLUTION_ID, algorithm_of, miopenConvAlgorithm_t};
use super::{miopenHandle_t, miopenStatus_t, miopenTensorDescriptor_t};
use crate::abi::prelude::*;

/// A way to run a convolution. Its id stays valid across handles and processes.
#[repr(C)]
pub struct miopenConvSolution_t {
    /// Milliseconds, or 0 if no Find has timed the problem.
    time: f32,
    workspace_size: usize,
    solution_id: u64,
    algorithm: miopenConvAlgorithm_t,
}

impl Request {
    fn count_solutions(&self, count: Out<usize>) -> Result<()> {
        self.problem(false)?;
        count.write("solutionCount", 1)
    }

    fn list_solutions(&self, capacity: usize, count: Out<usize>, solutions: Out<miopenConvSolution_t>) -> Result<()> {
        at_least(1, "maxSolutionCount", capacity)?;
        let (count, solutions) = (count.checked("solutionCount")?, solutions.checked("solutions")?);
        let (time, algorithm) = (self.prepare()?, miopenConvAlgorithm_t::miopenConvolutionAlgoGEMM);
        solutions.set(miopenConvSolution_t { time, workspace_size: 0, solution_id: SOLUTION_ID, algorithm });
        count.set(1);
        Ok(())
    }

    fn solution(&self, id: u64) -> Result<&Self> {
        // The id of a Find 2.0 solver stands for the same one.
        ensure!(
            algorithm_of(id).is_some(),
            InvalidValue,
            "solution_id is {id}, but the only solution is {SOLUTION_ID}"
        );
        Ok(self)
    }
}

/// Checks the problem and answers 1.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenConvolutionForwardGetSolutionCount(
    handle: miopenHandle_t,
    wDesc: miopenTensorDescriptor_t,
    xDesc: miopenTensorDescriptor_t,
    convDesc: miopenConvolutionDescriptor_t,
    yDesc: miopenTensorDescriptor_t,
    solutionCount: Out<usize>,
) -> miopenStatus_t {
    guard(|| Request::new(Forward, handle, convDesc, [xDesc, wDesc, yDesc])?.count_solutions(solutionCount))
}

/// Lists the problem's one solution.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenConvolutionForwardGetSolution(
    handle: miopenHandle_t,
    wDesc: miopenTensorDescriptor_t,
    xDesc: miopenTensorDescriptor_t,
    convDesc: miopenConvolutionDescriptor_t,
    yDesc: miopenTensorDescriptor_t,
    maxSolutionCount: usize,
    solutionCount: Out<usize>,
    solutions: Out<miopenConvSolution_t>,
) -> miopenStatus_t {
    guard(|| {
        let request = Request::new(Forward, handle, convDesc, [xDesc, wDesc, yDesc])?;
        request.list_solutions(maxSolutionCount, solutionCount, solutions)
    })
}

/// Checks the problem and answers 0, since the library has scratch memory of its own.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenConvolutionForwardGetSolutionWorkspaceSize(
    handle: miopenHandle_t,
    wDesc: miopenTensorDescriptor_t,
    xDesc: miopenTensorDescriptor_t,
    convDesc: miopenConvolutionDescriptor_t,
    yDesc: miopenTensorDescriptor_t,
    solution_id: u64,
    workSpaceSize: Out<usize>,
) -> miopenStatus_t {
    guard(|| {
        let request = Request::new(Forward, handle, convDesc, [xDesc, wDesc, yDesc])?;
        request.solution(solution_id)?.write_workspace_size(workSpaceSize)
    })
}

/// Plans the problem and compiles its kernels ahead of its first run.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenConvolutionForwardCompileSolution(
    handle: miopenHandle_t,
    wDesc: miopenTensorDescriptor_t,
    xDesc: miopenTensorDescriptor_t,
    convDesc: miopenConvolutionDescriptor_t,
    yDesc: miopenTensorDescriptor_t,
    solution_id: u64,
) -> miopenStatus_t {
    guard(|| Request::new(Forward, handle, convDesc, [xDesc, wDesc, yDesc])?.solution(solution_id)?.prepare().map(drop))
}

/// `y = convolution(x, w)`. The workspace may be null.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenConvolutionForwardImmediate(
    handle: miopenHandle_t,
    wDesc: miopenTensorDescriptor_t,
    w: In<c_void>,
    xDesc: miopenTensorDescriptor_t,
    x: In<c_void>,
    convDesc: miopenConvolutionDescriptor_t,
    yDesc: miopenTensorDescriptor_t,
    y: Out<c_void>,
    _workSpace: Out<c_void>,
    _workSpaceSize: usize,
    solution_id: u64,
) -> miopenStatus_t {
    guard(|| {
        let request = Request::new(Forward, handle, convDesc, [xDesc, wDesc, yDesc])?;
        request.solution(solution_id)?.run_unscaled((x, w, y))
    })
}

/// Like `miopenConvolutionForwardGetSolutionCount`, for a backward-data pass.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenConvolutionBackwardDataGetSolutionCount(
    handle: miopenHandle_t,
    dyDesc: miopenTensorDescriptor_t,
    wDesc: miopenTensorDescriptor_t,
    convDesc: miopenConvolutionDescriptor_t,
    dxDesc: miopenTensorDescriptor_t,
    solutionCount: Out<usize>,
) -> miopenStatus_t {
    guard(|| Request::new(BackwardData, handle, convDesc, [dyDesc, wDesc, dxDesc])?.count_solutions(solutionCount))
}

/// Like `miopenConvolutionForwardGetSolution`, for a backward-data pass.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenConvolutionBackwardDataGetSolution(
    handle: miopenHandle_t,
    dyDesc: miopenTensorDescriptor_t,
    wDesc: miopenTensorDescriptor_t,
    convDesc: miopenConvolutionDescriptor_t,
    dxDesc: miopenTensorDescriptor_t,
    maxSolutionCount: usize,
    solutionCount: Out<usize>,
    solutions: Out<miopenConvSolution_t>,
) -> miopenStatus_t {
    guard(|| {
        let request = Request::new(BackwardData, handle, convDesc, [dyDesc, wDesc, dxDesc])?;
        request.list_solutions(maxSolutionCount, solutionCount, solutions)
    })
}

/// Like `miopenConvolutionForwardGetSolutionWorkspaceSize`, for a backward-data pass.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenConvolutionBackwardDataGetSolutionWorkspaceSize(
    handle: miopenHandle_t,
    dyDesc: miopenTensorDescriptor_t,
    wDesc: miopenTensorDescriptor_t,
    convDesc: miopenConvolutionDescriptor_t,
    dxDesc: miopenTensorDescriptor_t,
    solution_id: u64,
    workSpaceSize: Out<usize>,
) -> miopenStatus_t {
    guard(|| {
        let request = Request::new(BackwardData, handle, convDesc, [dyDesc, wDesc, dxDesc])?;
        request.solution(solution_id)?.write_workspace_size(workSpaceSize)
    })
}

/// Like `miopenConvolutionForwardCompileSolution`, for a backward-data pass.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenConvolutionBackwardDataCompileSolution(
    handle: miopenHandle_t,
    dyDesc: miopenTensorDescriptor_t,
    wDesc: miopenTensorDescriptor_t,
    convDesc: miopenConvolutionDescriptor_t,
    dxDesc: miopenTensorDescriptor_t,
    solution_id: u64,
) -> miopenStatus_t {
    guard(|| {
        let request = Request::new(BackwardData, handle, convDesc, [dyDesc, wDesc, dxDesc])?;
        request.solution(solution_id)?.prepare().map(drop)
    })
}

/// Like `miopenConvolutionForwardImmediate`, for a backward-data pass.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenConvolutionBackwardDataImmediate(
    handle: miopenHandle_t,
    dyDesc: miopenTensorDescriptor_t,
    dy: In<c_void>,
    wDesc: miopenTensorDescriptor_t,
    w: In<c_void>,
    convDesc: miopenConvolutionDescriptor_t,
    dxDesc: miopenTensorDescriptor_t,
    dx: Out<c_void>,
    _workSpace: Out<c_void>,
    _workSpaceSize: usize,
    solution_id: u64,
) -> miopenStatus_t {
    guard(|| {
        let request = Request::new(BackwardData, handle, convDesc, [dyDesc, wDesc, dxDesc])?;
        request.solution(solution_id)?.run_unscaled((dy, w, dx))
    })
}

/// Like `miopenConvolutionForwardGetSolutionCount`, for a backward-weights pass.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenConvolutionBackwardWeightsGetSolutionCount(
    handle: miopenHandle_t,
    dyDesc: miopenTensorDescriptor_t,
    xDesc: miopenTensorDescriptor_t,
    convDesc: miopenConvolutionDescriptor_t,
    dwDesc: miopenTensorDescriptor_t,
    solutionCount: Out<usize>,
) -> miopenStatus_t {
    guard(|| Request::new(BackwardWeights, handle, convDesc, [dyDesc, xDesc, dwDesc])?.count_solutions(solutionCount))
}

/// Like `miopenConvolutionForwardGetSolution`, for a backward-weights pass.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenConvolutionBackwardWeightsGetSolution(
    handle: miopenHandle_t,
    dyDesc: miopenTensorDescriptor_t,
    xDesc: miopenTensorDescriptor_t,
    convDesc: miopenConvolutionDescriptor_t,
    dwDesc: miopenTensorDescriptor_t,
    maxSolutionCount: usize,
    solutionCount: Out<usize>,
    solutions: Out<miopenConvSolution_t>,
) -> miopenStatus_t {
    guard(|| {
        let request = Request::new(BackwardWeights, handle, convDesc, [dyDesc, xDesc, dwDesc])?;
        request.list_solutions(maxSolutionCount, solutionCount, solutions)
    })
}

/// Like `miopenConvolutionForwardGetSolutionWorkspaceSize`, for a backward-weights pass.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenConvolutionBackwardWeightsGetSolutionWorkspaceSize(
    handle: miopenHandle_t,
    dyDesc: miopenTensorDescriptor_t,
    xDesc: miopenTensorDescriptor_t,
    convDesc: miopenConvolutionDescriptor_t,
    dwDesc: miopenTensorDescriptor_t,
    solution_id: u64,
    workSpaceSize: Out<usize>,
) -> miopenStatus_t {
    guard(|| {
        let request = Request::new(BackwardWeights, handle, convDesc, [dyDesc, xDesc, dwDesc])?;
        request.solution(solution_id)?.write_workspace_size(workSpaceSize)
    })
}

/// Like `miopenConvolutionForwardCompileSolution`, for a backward-weights pass.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenConvolutionBackwardWeightsCompileSolution(
    handle: miopenHandle_t,
    dyDesc: miopenTensorDescriptor_t,
    xDesc: miopenTensorDescriptor_t,
    convDesc: miopenConvolutionDescriptor_t,
    dwDesc: miopenTensorDescriptor_t,
    solution_id: u64,
) -> miopenStatus_t {
    guard(|| {
        let request = Request::new(BackwardWeights, handle, convDesc, [dyDesc, xDesc, dwDesc])?;
        request.solution(solution_id)?.prepare().map(drop)
    })
}

/// Like `miopenConvolutionForwardImmediate`, for a backward-weights pass.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_miopenConvolutionBackwardWeightsImmediate(
    handle: miopenHandle_t,
    dyDesc: miopenTensorDescriptor_t,
    dy: In<c_void>,
    xDesc: miopenTensorDescriptor_t,
    x: In<c_void>,
    convDesc: miopenConvolutionDescriptor_t,
    dwDesc: miopenTensorDescriptor_t,
    dw: Out<c_void>,
    _workSpace: Out<c_void>,
    _workSpaceSize: usize,
    solution_id: u64,
) -> miopenStatus_t {
    guard(|| {
        let request = Request::new(BackwardWeights, handle, convDesc, [dyDesc, xDesc, dwDesc])?;
        request.solution(solution_id)?.run_unscaled((dy, x, dw))
    })
}
