//! The matmul itself.

use super::algorithm::hipblasLtMatmulAlgo_t;
use super::descriptor::hipblasLtMatmulDesc_t;
use super::handle::hipblasLtHandle_t;
use super::layout::hipblasLtMatrixLayout_t;
use super::request::Request;
use crate::abi::hip::hipStream_t;
use crate::abi::hipblas::common::hipblasStatus_t;
use crate::abi::prelude::*;

/// `D = scale_d * activation(alpha * scale_a * scale_b * op(A) * op(B) + beta * scale_c * C + bias)`, rounded once.
///
/// Integers and 8-bit floats saturate. C may be D, with the same layout. An alpha of 0 leaves A and B out, and a beta
/// of 0 leaves C out. `algo` may be null, and the workspace is not used.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipblasLtMatmul(
    handle: hipblasLtHandle_t,
    matmulDesc: hipblasLtMatmulDesc_t,
    alpha: In<c_void>,
    A: In<c_void>,
    Adesc: hipblasLtMatrixLayout_t,
    B: In<c_void>,
    Bdesc: hipblasLtMatrixLayout_t,
    beta: In<c_void>,
    C: In<c_void>,
    Cdesc: hipblasLtMatrixLayout_t,
    D: Out<c_void>,
    Ddesc: hipblasLtMatrixLayout_t,
    algo: In<hipblasLtMatmulAlgo_t>,
    workspace: Out<c_void>,
    workspaceSizeInBytes: usize,
    stream: hipStream_t,
) -> hipblasStatus_t {
    guard(|| {
        let (device, mut request) = (handle.get("handle")?.0, Request::new(matmulDesc, [Adesc, Bdesc, Cdesc, Ddesc])?);
        let has_workspace = !workspace.is_null() || workspaceSizeInBytes == 0;
        ensure!(has_workspace, InvalidPointer, "workspace is null, but its size is {workspaceSizeInBytes}");
        if request.problem.epilogue.d.is_empty() {
            return Ok(());
        }
        let args = request.bind([alpha, beta], [A, B, C], D)?;
        let (problem, transposes) = request.column_major();
        let args = if transposes { args.transposed() } else { args };
        match if algo.is_null() { None } else { algo.read("algo")?.solution(device) } {
            Some(solution) => device.run_solution(stream, problem, &args, &solution),
            None => device.run(stream, problem, &args),
        }
    })
}
