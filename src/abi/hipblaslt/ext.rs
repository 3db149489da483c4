//! Four functions of the C++ namespace `hipblaslt_ext`, under their symbols in the Itanium ABI with libstdc++.
//! `hipblaslt-ext.hpp` declares them.

use std::ffi::CStr;

use anyroc_core::device::capture::with_relaxed_capture;
use anyroc_core::ops::matmul::Factor;

use super::algorithm::{hipblasLtMatmulAlgo_t, hipblasLtMatmulHeuristicResult_t, solvers};
use super::descriptor::hipblasLtMatmulDesc_t;
use super::handle::hipblasLtHandle_t;
use super::layout::{element_type, hipblasLtMatrixLayout_t};
use super::request::{Request, host_value};
use crate::abi::hipblas::common::{hipblasComputeType_t, hipblasOperation_t, hipblasStatus_t};
use crate::abi::prelude::*;

/// A `std::vector<T>`.
#[repr(C)]
pub struct Vector<T> {
    begin: In<T>,
    end: usize,
    capacity_end: usize,
}

/// The program's own function if it has one in sight, and otherwise the C library's, which the usual one calls.
///
/// # Safety
/// `F` must be the type of both.
unsafe fn operator<F: Copy>(symbol: &CStr, otherwise: F) -> F {
    // SAFETY: the name ends in nul, and the caller vouches for the type.
    unsafe {
        let found = libc::dlsym(libc::RTLD_DEFAULT, symbol.as_ptr());
        if found.is_null() { otherwise } else { std::mem::transmute_copy(&found) }
    }
}

impl Out<Vector<hipblasLtMatmulHeuristicResult_t>> {
    /// Replaces the elements with the algorithms of these indices.
    fn assign(self, indices: &[usize]) -> Result<()> {
        type New = unsafe extern "C" fn(usize, *const u8) -> *mut c_void;
        type Delete = unsafe extern "C" fn(*mut c_void);
        unsafe extern "C" fn malloc(bytes: usize, _: *const u8) -> *mut c_void {
            // SAFETY: any size may be asked for.
            unsafe { libc::malloc(bytes) }
        }

        let (old, bytes) =
            (self.read("heuristicResults")?, indices.len() * size_of::<hipblasLtMatmulHeuristicResult_t>());
        let (mut begin, mut capacity_end) = (old.begin.address(), old.capacity_end);
        if capacity_end.wrapping_sub(begin) < bytes {
            // SAFETY: these are the `operator new` that does not throw and `operator delete`, with which a vector's
            // allocator pairs its own calls. The old block is the vector's, or null.
            unsafe {
                let block = operator::<New>(c"_ZnwmRKSt9nothrow_t", malloc)(bytes, &0);
                ensure!(!block.is_null(), OutOfMemory, "the host is out of memory");
                operator::<Delete>(c"_ZdlPv", libc::free)(begin as *mut c_void);
                (begin, capacity_end) = (block as usize, block as usize + bytes);
            }
        }
        let elements = Out::kept(begin).typed_mut();
        elements.optional().set_all(indices.iter().copied().map(hipblasLtMatmulHeuristicResult_t::new));
        self.write("heuristicResults", Vector { begin: *elements, end: begin + bytes, capacity_end })
    }
}

#[unsafe(export_name = "anyroc__ZN13hipblaslt_ext11getAllAlgosEPvNS_8GemmTypeE18hipblasOperation_tS2_11hipDataTypeS3_S3_S3_20hipblasComputeType_tRSt6vectorI33_hipblasLtMatmulHeuristicResult_tSaIS6_EE")]
pub extern "C" fn anyroc_getAllAlgos(
    handle: hipblasLtHandle_t,
    typeGemm: c_int,
    opA: Enum<hipblasOperation_t>,
    opB: Enum<hipblasOperation_t>,
    typeA: c_int,
    typeB: c_int,
    typeC: c_int,
    typeD: c_int,
    typeCompute: Enum<hipblasComputeType_t>,
    heuristicResults: Out<Vector<hipblasLtMatmulHeuristicResult_t>>,
) -> hipblasStatus_t {
    guard(|| {
        let device = handle.get("handle")?.0;
        ensure!(typeGemm != 2, Unsupported, "grouped GEMM is not supported");
        ensure!(typeGemm == 1, InvalidValue, "typeGemm is {typeGemm}, which is not a GemmType");
        opA.listed("opA").and(opB.listed("opB")).and(typeCompute.listed("typeCompute"))?;
        for (name, number) in [("typeA", typeA), ("typeB", typeB), ("typeC", typeC), ("typeD", typeD)] {
            element_type(name, number)?;
        }
        let available = solvers(device).iter().zip(1..).filter(|(solver, _)| solver.availability().is_ok());
        heuristicResults.assign(&Vec::from_iter([0].into_iter().chain(available.map(|(_, index)| index))))
    })
}

#[unsafe(export_name = "anyroc__ZN13hipblaslt_ext16getIndexFromAlgoER22_hipblasLtMatmulAlgo_t")]
pub extern "C" fn anyroc_getIndexFromAlgo(algo: In<hipblasLtMatmulAlgo_t>) -> c_int {
    algo.read("algo").map_or(-1, |algo| algo.index.max(-1))
}

/// As in ROCm, an index out of range is refused, but those in range are still listed.
#[unsafe(export_name = "anyroc__ZN13hipblaslt_ext17getAlgosFromIndexEPvRSt6vectorIiSaIiEERS1_I33_hipblasLtMatmulHeuristicResult_tSaIS5_EE")]
pub extern "C" fn anyroc_getAlgosFromIndex(
    handle: hipblasLtHandle_t,
    algoIndex: In<Vector<c_int>>,
    heuristicResults: Out<Vector<hipblasLtMatmulHeuristicResult_t>>,
) -> hipblasStatus_t {
    guard(|| {
        let (last, given) = (solvers(handle.get("handle")?.0).len(), algoIndex.read("algoIndex")?);
        let count = given.end.saturating_sub(given.begin.address()) / size_of::<c_int>();
        let indices = if count > 0 { Vec::from_iter(given.begin.items("algoIndex", count)?) } else { Vec::new() };
        let known = Vec::from_iter(
            indices.iter().filter_map(|&index| usize::try_from(index).ok().filter(|&index| index <= last)),
        );
        heuristicResults.assign(&known)?;
        ensure!(known.len() == count, InvalidValue, "algoIndex holds an index that is not from 0 to {last}");
        Ok(())
    })
}

#[unsafe(export_name = "anyroc__ZN13hipblaslt_ext21matmulIsAlgoSupportedEPvP27hipblasLtMatmulDescOpaque_tPKvP29hipblasLtMatrixLayoutOpaque_tS6_S4_S6_S6_R22_hipblasLtMatmulAlgo_tRm")]
pub extern "C" fn anyroc_matmulIsAlgoSupported(
    handle: hipblasLtHandle_t,
    matmulDesc: hipblasLtMatmulDesc_t,
    alpha: In<c_void>,
    Adesc: hipblasLtMatrixLayout_t,
    Bdesc: hipblasLtMatrixLayout_t,
    beta: In<c_void>,
    Cdesc: hipblasLtMatrixLayout_t,
    Ddesc: hipblasLtMatrixLayout_t,
    algo: In<hipblasLtMatmulAlgo_t>,
    workspaceSizeInBytes: Out<usize>,
) -> hipblasStatus_t {
    guard(|| {
        let (device, mut request) = (handle.get("handle")?.0, Request::new(matmulDesc, [Adesc, Bdesc, Cdesc, Ddesc])?);
        let epilogue = request.problem.epilogue;
        request
            .drop_zero_terms(host_value(&epilogue, Factor::Alpha, alpha)?, host_value(&epilogue, Factor::Beta, beta)?);
        if let Some(solver) = algo.read("algo")?.solver(device).filter(|_| !epilogue.d.is_empty()) {
            let outcome = with_relaxed_capture(device, || solver.plan(&request.task()));
            outcome
                .map(drop)
                .map_err(|error| error!(InvalidValue, "{} does not take this matmul: {error}", solver.name()))?;
        }
        workspaceSizeInBytes.write("workspaceSizeInBytes", 0)
    })
}
