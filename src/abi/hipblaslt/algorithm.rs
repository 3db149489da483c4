//! Algorithms and the heuristic. Index 0 is the library's own choice, and the others count the device's solvers.

use anyroc_core::device::Device;
use anyroc_core::device::capture::with_relaxed_capture;
use anyroc_core::ops::matmul::Matmul;
use anyroc_core::solver::{Entry, Solution, Task};
use bytemuck::bytes_of_mut;

use super::attribute::{self, Attributes};
use super::descriptor::hipblasLtMatmulDesc_t;
use super::handle::hipblasLtHandle_t;
use super::layout::hipblasLtMatrixLayout_t;
use super::request::Request;
use crate::abi::hipblas::common::hipblasStatus_t;
use crate::abi::prelude::*;
use crate::handles::MatmulPreference;

/// cbindgen:ignore
pub(super) type hipblasLtMatmulPreference_t = Token<MatmulPreference>;

/// cbindgen:ignore
#[derive(Clone, Copy, Default)]
#[repr(C)]
pub struct hipblasLtMatmulAlgo_t {
    pub index: c_int,
    unused: [u8; 12],
    max_workspace_bytes: usize,
}

/// cbindgen:ignore
#[derive(Clone, Copy)]
#[repr(C)]
pub struct hipblasLtMatmulHeuristicResult_t {
    algo: hipblasLtMatmulAlgo_t,
    workspaceSize: usize,
    state: c_int,
    wavesCount: f32,
    reserved: [c_int; 4],
}

impl hipblasLtMatmulHeuristicResult_t {
    pub(super) fn new(index: usize) -> Self {
        let algo = hipblasLtMatmulAlgo_t { index: index as c_int, ..Default::default() };
        Self { algo, workspaceSize: 0, state: 0, wavesCount: 1.0, reserved: [0; 4] }
    }
}

pub(super) fn solvers(device: &'static dyn Device) -> &'static [Box<dyn Entry<Matmul>>] {
    device.catalog().of::<Matmul>().entries()
}

impl hipblasLtMatmulAlgo_t {
    /// `None` for the library's choice. An index that was tuned on ROCm gets that too.
    pub(super) fn solver(&self, device: &'static dyn Device) -> Option<&'static dyn Entry<Matmul>> {
        solvers(device).get(usize::try_from(self.index).ok()?.checked_sub(1)?).map(Box::as_ref)
    }

    pub(super) fn solution(&self, device: &'static dyn Device) -> Option<Solution> {
        self.solver(device).map(|solver| Solution { solver: solver.name().into(), variant: Solution::DEFAULT_VARIANT })
    }
}

impl Request {
    /// For a query, which knows no addresses.
    pub(super) fn task(&self) -> Task<Matmul> {
        Task { problem: self.column_major().0, aligned: true }
    }
}

/// Both are only kept, since no algorithm needs a workspace.
#[derive(Clone, Copy, Debug, VariantArray)]
#[repr(C)]
pub enum hipblasLtMatmulPreferenceAttributes_t {
    /// uint32_t.
    HIPBLASLT_MATMUL_PREF_SEARCH_MODE = 0,
    /// uint64_t.
    HIPBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES = 1,
    HIPBLASLT_MATMUL_PREF_MAX = 2,
}

impl Attributes for MatmulPreference {
    type Name = hipblasLtMatmulPreferenceAttributes_t;

    fn field(&mut self, name: Self::Name) -> Option<&mut [u8]> {
        match name {
            Self::Name::HIPBLASLT_MATMUL_PREF_SEARCH_MODE => Some(bytes_of_mut(&mut self.search_mode)),
            Self::Name::HIPBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES => Some(bytes_of_mut(&mut self.max_workspace_bytes)),
            Self::Name::HIPBLASLT_MATMUL_PREF_MAX => None,
        }
    }
}

/// Makes a set of preferences for the heuristic.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipblasLtMatmulPreferenceCreate(pref: Out<hipblasLtMatmulPreference_t>) -> hipblasStatus_t {
    guard(|| pref.create("pref", MatmulPreference::default()))
}

/// Ends a set of preferences.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipblasLtMatmulPreferenceDestroy(pref: hipblasLtMatmulPreference_t) -> hipblasStatus_t {
    guard_release(|| attribute::destroy("pref", pref))
}

/// Sets one preference.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipblasLtMatmulPreferenceSetAttribute(
    pref: hipblasLtMatmulPreference_t,
    attr: Enum<hipblasLtMatmulPreferenceAttributes_t>,
    buf: In<c_void>,
    sizeInBytes: usize,
) -> hipblasStatus_t {
    guard(|| attribute::set("pref", pref, attr, buf, sizeInBytes))
}

/// Gives one preference, or for a `sizeInBytes` of 0 its size.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipblasLtMatmulPreferenceGetAttribute(
    pref: hipblasLtMatmulPreference_t,
    attr: Enum<hipblasLtMatmulPreferenceAttributes_t>,
    buf: Out<c_void>,
    sizeInBytes: usize,
    sizeWritten: Out<usize>,
) -> hipblasStatus_t {
    guard(|| attribute::get("pref", pref, attr, (buf, sizeInBytes), sizeWritten))
}

/// Lists the algorithms that take a matmul, the one expected to be fastest first.
///
/// The first is the library's own choice, and asking for it alone costs nothing. For more, the solvers are planned, which
/// may compile their kernels.
#[unsafe(no_mangle)]
pub extern "C" fn anyroc_hipblasLtMatmulAlgoGetHeuristic(
    handle: hipblasLtHandle_t,
    matmulDesc: hipblasLtMatmulDesc_t,
    Adesc: hipblasLtMatrixLayout_t,
    Bdesc: hipblasLtMatrixLayout_t,
    Cdesc: hipblasLtMatrixLayout_t,
    Ddesc: hipblasLtMatrixLayout_t,
    pref: hipblasLtMatmulPreference_t,
    requestedAlgoCount: c_int,
    heuristicResultsArray: Out<hipblasLtMatmulHeuristicResult_t>,
    returnAlgoCount: Out<c_int>,
) -> hipblasStatus_t {
    guard(|| {
        let (device, request) = (handle.get("handle")?.0, Request::new(matmulDesc, [Adesc, Bdesc, Cdesc, Ddesc])?);
        pref.get("pref")?;
        let wanted = at_least(1, "requestedAlgoCount", requestedAlgoCount)?;
        let (results, count) =
            (heuristicResultsArray.checked("heuristicResultsArray")?, returnAlgoCount.checked("returnAlgoCount")?);
        let has_others = wanted > 1 && !request.problem.epilogue.d.is_empty();
        let others = if has_others {
            with_relaxed_capture(device, || Ok(runners_up(device, &request.task(), wanted - 1)))?
        } else {
            Vec::new()
        };
        count.set(1 + others.len() as c_int);
        results.set_all([0].into_iter().chain(others).map(hipblasLtMatmulHeuristicResult_t::new));
        Ok(())
    })
}

/// The indices of the solvers that take the task, after the one that the library would choose.
fn runners_up(device: &'static dyn Device, task: &Task<Matmul>, most: usize) -> Vec<usize> {
    let taking = device.catalog().of().in_order(task).into_iter().filter(|solver| solver.plan(task).is_ok());
    let places = taking.filter_map(|solver| solvers(device).iter().position(|listed| listed.name() == solver.name()));
    places.skip(1).take(most).map(|place| place + 1).collect()
}
